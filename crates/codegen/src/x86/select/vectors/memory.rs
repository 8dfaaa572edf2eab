//! Loads and stores of vectors.

use calix_ir::{Binary, Kind, Node, Op, Place, Species, Type, VectorAccess};

use super::{Selector, sized, width};
use crate::lir::{Value, ValueKind};
use crate::x86::operation::{Address, Operation, Source};
use crate::x86::packed::{Extra, Indexed, Packed, PackedStore};
use crate::x86::{Cpu, S64, Size, VectorOp as V};

impl Selector<'_> {
    pub(in crate::x86::select) fn vector_load(&mut self, node: Node, access: VectorAccess) {
        let (s, inputs) = (self.graph.species(node), access.split(self.graph.inputs(node)));
        let (address, mask) = (self.vector_address(access, inputs.address), self.mask_of_access(s, inputs.mask));
        let from = Source::Memory(address);
        let value = match (inputs.indices, mask, s.size()) {
            (Some(indices), ..) => {
                let kind = self.kind_of_lanes(s.vector());
                let to = self.temporary(kind);
                self.gather_or_scatter(s, to, false, address, indices, mask);
                to
            }
            (_, Some(mask), _) if self.cpu == Cpu::V4 => {
                let op = sized(s, &[V::MOVDQU8, V::MOVDQU16, V::MOVDQU32, V::MOVDQU64]);
                self.instruction(op, s, s.vector(), None, from, Extra::Zeroing(mask))
            }
            (_, Some(mask), _) => self.combine(V::MASKMOVPS, s, mask, from),
            (.., size @ (1 | 2)) => {
                let (kind, to) = (if size == 1 { Kind::Boolean } else { Kind::Char }, self.temporary(ValueKind::Plain));
                self.emit(Operation::Load { kind, to, address });
                self.move_in(to, Type::Int)
            }
            (.., 4) => self.apply(V::MOVD, s, from),
            (.., 8) => self.apply(V::MOVQ, s, from),
            _ => self.apply(V::MOVUPS, s, from),
        };
        self.alias(node, value);
    }

    pub(in crate::x86::select) fn vector_store(&mut self, node: Node, access: VectorAccess) {
        let inputs = access.split(self.graph.inputs(node));
        let stored = inputs.value.expect("a store has a value");
        let (s, value) = (self.graph.species(stored), self.value(stored));
        let (address, mask) = (self.vector_address(access, inputs.address), self.mask_of_access(s, inputs.mask));
        let op = match (inputs.indices, mask, s.size()) {
            (Some(indices), ..) => return self.gather_or_scatter(s, value, true, address, indices, mask),
            (_, Some(_), _) if self.cpu == Cpu::V4 => {
                sized(s, &[V::MOVDQU8_OUT, V::MOVDQU16_OUT, V::MOVDQU32_OUT, V::MOVDQU64_OUT])
            }
            (_, Some(_), _) => V::MASKMOVPS_OUT,
            (.., size @ (1 | 2)) => {
                let value = self.instruction(V::MOVD_OUT, s, Type::Int, None, value.into(), Extra::None).into();
                return self.emit(Operation::Store { size: Size::from_log2(size.ilog2() as u8), address, value });
            }
            (.., 4) => V::MOVD_OUT,
            (.., 8) => V::MOVQ_OUT,
            _ => V::MOVUPS_OUT,
        };
        self.emit(Operation::PackedStore(PackedStore { op, width: width(s), address, value, mask }));
    }

    fn mask_of_access(&mut self, s: Species, mask: Option<Node>) -> Option<Value> {
        let mask = self.value(mask?);
        Some(self.exact_mask(s, mask))
    }

    /// The pointer into the object lives only up to the next instruction.
    fn gather_or_scatter(
        &mut self,
        s: Species,
        value: Value,
        stores: bool,
        address: Address,
        indices: Node,
        mask: Option<Value>,
    ) {
        let op = sized(s, if stores { &[V::PSCATTERDD, V::PSCATTERDQ] } else { &[V::PGATHERDD, V::PGATHERDQ] });
        let (mask, indices) = (mask.unwrap_or_else(|| self.full_mask(s)), self.value(indices));
        let (base, scale) = (self.temporary(ValueKind::Plain), s.lane.size() as u8);
        self.emit(Operation::Lea { size: S64, to: base, address });
        self.emit(Operation::Indexed(Indexed { op, width: width(s), value, stores, base, indices, scale, mask }));
    }

    /// The accesses of a vector loop share their offsets, so this looks through the shared parts too.
    fn vector_address(&mut self, access: VectorAccess, inputs: &[Node]) -> Address {
        if access.first.place == Place::Element {
            return self.element(inputs[0], inputs[1], access.first.kind);
        }
        let (mut index, mut scale, mut displacement) = (inputs[1], 1, 0i32);
        if self.small_integer(index).is_some() {
            return self.raw_address(inputs[0], index);
        }
        while let Some((Op::Binary(op), &[x, y])) = self.parts(index)
            && let Some(constant) = self.small_integer(y)
        {
            let moved = constant.checked_mul(scale).and_then(|step| displacement.checked_add(step));
            match (op, moved) {
                (Binary::Add, Some(moved)) => displacement = moved,
                (Binary::Shl, _) if (1..=3).contains(&constant) && scale << constant <= 8 => scale <<= constant,
                _ => break,
            }
            index = x;
        }
        self.indexed(inputs[0], index, scale as u8, displacement)
    }

    /// The operands of an instruction; the right one is a load if either can be.
    pub(super) fn vector_pair(&mut self, x: Node, y: Node, commutes: bool) -> (Value, Source) {
        let fills_register = self.graph.species(x).size() >= 16;
        for (kept, absorbed) in [(x, y), (y, x)].into_iter().take(1 + usize::from(commutes)) {
            if fills_register && let Some(loaded) = self.absorb_vector_load(absorbed) {
                return (self.value(kept), loaded);
            }
        }
        (self.value(x), Source::Value(self.value(y)))
    }

    /// Takes the last instruction back, if it is a whole load that only gives this node to its one user.
    pub(super) fn absorb_vector_load(&mut self, node: Node) -> Option<Source> {
        let &Operation::Packed(Packed { to, right: loaded @ Source::Memory(_), .. }) =
            self.operations[self.block_start..].last()?
        else {
            return None;
        };
        let is_whole = matches!(self.private(node)?.0, Op::VectorLoad(access) if !access.is_masked);
        (is_whole && self.value(node) == to && self.cpu >= Cpu::V3 && self.null_check.is_none()).then(|| {
            self.absorb_load();
            loaded
        })
    }
}
