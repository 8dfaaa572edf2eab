//! Vectors and masks.
//!
//! A vector of less than 16 bytes lies at the bottom of its register, and the bytes above it are undefined. With
//! AVX-512 a mask is the low bits of a mask register, whose other bits are undefined too. Without, it is a vector whose
//! true lanes have all bits set.

mod arithmetic;
mod conversions;
mod masks;
mod memory;
mod movement;

use calix_ir::{Binary, Lane, Node, Op, Species, Type, Unary, Vector};

use super::Selector;
use crate::lir::{Constant, Value, ValueKind};
use crate::x86::operation::{Operation, Source};
use crate::x86::packed::{Extra, Packed};
use crate::x86::{Cpu, VectorOp, Width};

impl Selector<'_> {
    pub(super) fn vector(&mut self, node: Node, op: Vector) {
        let (graph, inputs) = (self.graph, self.graph.inputs(node));
        let (from, to) = (graph.ty(inputs[0]), graph.ty(node));
        let s = from.species().or(to.species()).expect("the operation has lanes");
        let result = to.species().unwrap_or(s);
        let values: smallvec::SmallVec<[Value; 3]> = inputs.iter().map(|&input| self.value(input)).collect();
        let value = match (op, &values[..]) {
            (Vector::Broadcast, _) => self.broadcast_node(inputs[0], s),
            (Vector::Unary(Unary::Not), _) if to.is_mask() => self.mask_not(inputs[0], s),
            (Vector::Binary(op), _) if to.is_mask() => self.mask_binary(op, s, inputs[0], inputs[1]),
            (Vector::Unary(op), &[x]) => self.lanewise_unary(op, s, x),
            (Vector::Binary(op), _) => self.lanewise_nodes(op, s, inputs[0], inputs[1]),
            (Vector::Shift(op), &[x, _]) => self.shift_node(op, s, x, inputs[1]),
            (Vector::Bounded(op), &[x, y]) => self.bounded(op, s, x, y),
            (Vector::FusedMultiplyAdd, &[.., addend]) => self.multiply_add(s, inputs[0], inputs[1], addend),
            (Vector::Compare(comparison), &[x, y]) => self.compare_lanes(comparison, true, s, x, y),
            (Vector::Blend, &[mask, ..]) if let Some(merged) = self.masked_arithmetic(mask, inputs[1], inputs[2]) => {
                merged
            }
            (Vector::Blend, &[mask, x, y]) => self.blend(result, mask, x, y),
            (Vector::Convert, &[mask]) if to.is_mask() => self.convert_mask(s, result, mask),
            (Vector::Convert, _) => self.convert_node(inputs[0], result, true),
            (Vector::ZeroExtend, _) => self.convert_node(inputs[0], result, false),
            (Vector::Reinterpret, &[x]) => self.resize(s, result, x),
            (Vector::Permute, &[x, _]) => self.permute(s, x, inputs[1]),
            (Vector::PermuteTwo, &[x, y, indices]) => self.permute_two(s, x, y, indices),
            (Vector::Compress | Vector::Expand, &[x, mask]) => self.pack_chosen(op == Vector::Compress, s, x, mask),
            (Vector::Extract(index), &[x]) => self.extract(s, x, index.into()),
            (Vector::Reduce(op), &[x]) => self.reduce(op, s, x),
            (Vector::MaskToBits, _) => self.mask_to_bits(s, inputs[0]),
            (Vector::BitsToMask, &[bits]) => self.bits_to_mask(s, bits),
            _ => unreachable!("{op} has other inputs"),
        };
        self.alias(node, value);
    }

    pub(super) fn kind_of_lanes(&mut self, ty: Type) -> ValueKind {
        self.function.has_vectors = true;
        match ty {
            Type::Mask(_) if self.cpu == Cpu::V4 => ValueKind::Mask,
            _ => ValueKind::Vector { words: width(ty.species().expect("the type has lanes")).bytes() as u8 / 8 },
        }
    }

    /// Whatever lies above the lanes is zero.
    pub(super) fn constant_lanes(&mut self, ty: Type, lanes: &[i64]) -> Value {
        let kind = self.kind_of_lanes(ty);
        if kind == ValueKind::Mask {
            let bits = lanes.iter().rev().fold(0, |bits, &lane| bits << 1 | lane & 1);
            return self.constant(Constant::Bits(bits), kind);
        }
        let mut bytes = ty.species().expect("the type has lanes").lane.encode(lanes);
        bytes.resize(8 * kind.words() as usize, 0);
        let known = self.function.vectors.iter().find(|entry| *entry.1 == bytes).map(|entry| entry.0);
        let id = known.unwrap_or_else(|| self.function.vectors.push(bytes));
        self.constant(Constant::Vector(id), kind)
    }

    fn splat(&mut self, s: Species, bits: i64) -> Value {
        self.table(s, |_| bits)
    }

    /// A constant, from the number of each lane.
    fn table(&mut self, s: Species, lane: impl Fn(i64) -> i64) -> Value {
        self.constant_lanes(s.vector(), &Vec::from_iter((0..s.count().into()).map(lane)))
    }

    /// An instruction with one source, whose width and result suit the species.
    fn apply(&mut self, op: VectorOp, s: Species, x: impl Into<Source>) -> Value {
        self.instruction(op, s, s.vector(), None, x.into(), Extra::None)
    }

    /// The same with two.
    fn combine(&mut self, op: VectorOp, s: Species, x: Value, y: impl Into<Source>) -> Value {
        self.instruction(op, s, s.vector(), Some(x), y.into(), Extra::None)
    }

    /// The species gives the width of the instruction, and `result` the type of its value.
    fn instruction(
        &mut self,
        op: VectorOp,
        s: Species,
        result: Type,
        left: Option<Value>,
        right: Source,
        extra: Extra,
    ) -> Value {
        let kind = self.kind_of(result);
        let to = self.temporary(kind);
        // A slot is not aligned as SSE would need.
        let is_vector =
            matches!(right, Source::Value(right) if matches!(self.function.kind(right), ValueKind::Vector { .. }));
        let takes_memory = is_vector && op.reads_memory() && self.cpu >= Cpu::V3;
        self.emit(Operation::Packed(Packed { op, width: width(s), to, left, right, takes_memory, extra }));
        to
    }

    /// The input of a node that does `op`, if nothing else uses that node.
    fn operand_of(&self, node: Node, op: Vector) -> Option<Node> {
        self.private(node).filter(|found| found.0 == Op::Vector(op)).map(|found| found.1[0])
    }

    fn xor(&mut self, s: Species, x: Value, y: Value) -> Value {
        self.lanewise(Binary::Xor, s.integral(), x, y)
    }

    /// `x & bits`, in each lane.
    fn keep_bits(&mut self, s: Species, x: Value, bits: i64) -> Value {
        let bits = self.splat(s, bits);
        self.combine(VectorOp::PAND, s, x, bits)
    }
}

fn width(s: Species) -> Width {
    Width::holding(s.size())
}

/// The whole register of a vector, as other lanes.
fn view(s: Species, lane: Lane) -> Species {
    Species::new(lane, width(s).bytes() as u32 / lane.size())
}

/// The form for the size of the lanes. The last is for 8 bytes, and each before it for half as many.
fn sized(s: Species, forms: &[VectorOp]) -> VectorOp {
    let mut by_size = [8, 4, 2, 1].into_iter().zip(forms.iter().rev());
    *by_size.find(|form| form.0 == s.lane.size()).expect("the operation is supported").1
}

/// The top bit of a lane.
fn sign(s: Species) -> i64 {
    1 << (s.lane.bits() - 1)
}
