//! Lanes that change places, and scalars that come in and go out.

use calix_ir::{Binary, Comparison, Lane, Node, Species, Type};

use super::arithmetic::Count;
use super::{Selector, sized, view};
use crate::lir::{Value, ValueKind};
use crate::x86::operation::{Operation, Source};
use crate::x86::packed::Extra;
use crate::x86::{Cpu, S32, Size, VectorOp as V};

const BROADCASTS: [V; 4] = [V::PBROADCASTB, V::PBROADCASTW, V::PBROADCASTD, V::PBROADCASTQ];

impl Selector<'_> {
    pub(super) fn broadcast_node(&mut self, scalar: Node, s: Species) -> Value {
        if let Some((kind, address, None)) = self.last_load(scalar)
            && Lane::of(kind) == Some(s.lane)
            && self.cpu >= Cpu::V3
        {
            self.absorb_load();
            return self.apply(sized(s, &BROADCASTS), s, Source::Memory(address));
        }
        let scalar = self.value(scalar);
        self.broadcast(s, scalar)
    }

    pub(super) fn broadcast(&mut self, s: Species, scalar: Value) -> Value {
        let from_general =
            [V::PBROADCASTB_GENERAL, V::PBROADCASTW_GENERAL, V::PBROADCASTD_GENERAL, V::PBROADCASTQ_GENERAL];
        let lowest = match (s.lane.is_floating(), self.cpu) {
            (true, _) => scalar,
            (false, Cpu::V4) => return self.apply(sized(s, &from_general), s, scalar),
            (false, _) => self.move_in(scalar, s.lane.ty()),
        };
        match self.cpu {
            Cpu::V2 => self.shuffle_bytes(s, lowest, |byte| byte % i64::from(s.lane.size())),
            _ => self.apply(sized(s, &BROADCASTS), s, lowest),
        }
    }

    pub(super) fn scalar_to_vector(&mut self, scalar: Node, ty: Type) -> Value {
        let scalar = self.value(scalar);
        self.move_in(scalar, ty)
    }

    /// An int or a long, with zeros above it.
    pub(super) fn move_in(&mut self, scalar: Value, ty: Type) -> Value {
        self.apply(if ty == Type::Long { V::MOVQ } else { V::MOVD }, Species::new(Lane::I64, 2), scalar)
    }

    /// Moves bytes within each 16. `source` is given the number of a byte in the whole register.
    pub(super) fn shuffle_bytes(&mut self, s: Species, x: Value, source: impl Fn(i64) -> i64) -> Value {
        let order = self.table(view(s, Lane::I8), |byte| source(byte) % 16);
        self.combine(V::PSHUFB, s, x, order)
    }

    pub(super) fn upper_half(&mut self, s: Species, x: Value) -> Value {
        let op = match s.size() {
            64 => V::EXTRACTI64X4.with(1),
            32 => V::EXTRACTI128.with(1),
            size => V::PSRLDQ.with(size as u8 / 2),
        };
        self.instruction(op, s, Species::new(s.lane, s.count() / 2).vector(), None, x.into(), Extra::None)
    }

    pub(super) fn extract(&mut self, s: Species, mut x: Value, index: u32) -> Value {
        let (offset, narrow) = (index * s.lane.size(), Species::new(Lane::I8, 16));
        if offset >= 16 {
            x = self.instruction(
                V::EXTRACTI128.with(offset as u8 / 16),
                s,
                narrow.vector(),
                None,
                x.into(),
                Extra::None,
            );
        }
        if !offset.is_multiple_of(16) {
            x = self.apply(V::PSRLDQ.with(offset as u8 % 16), narrow, x);
        }
        let op = match s.lane.ty() {
            Type::Int => V::MOVD_OUT,
            Type::Long => V::MOVQ_OUT,
            _ => V::MOVUPS,
        };
        let from = self.instruction(op, narrow, s.lane.ty(), None, x.into(), Extra::None);
        if s.lane.size() >= 4 {
            return from;
        }
        let (to, from_size) = (self.temporary(ValueKind::Plain), Size::from_log2(s.lane.kind().size_log2()));
        self.emit(Operation::Extend { signed: true, from_size, size: S32, to, from });
        to
    }

    pub(super) fn reduce(&mut self, op: Binary, s: Species, x: Value) -> Value {
        if s.count() == 1 {
            return self.extract(s, x, 0);
        }
        let (half, upper) = (Species::new(s.lane, s.count() / 2), self.upper_half(s, x));
        let combined = self.lanewise(op, half, x, upper);
        self.reduce(op, half, combined)
    }

    pub(super) fn permute(&mut self, s: Species, x: Value, indices: Node) -> Value {
        let (size, last) = (i64::from(s.lane.size()), i64::from(s.count() - 1));
        if let Some(lanes) = self.graph.as_lanes(indices) {
            let source = |byte: i64| (lanes[((byte / size) & last) as usize] & last) * size + byte % size;
            if (0..s.size().into()).all(|byte| source(byte) / 16 == byte / 16) {
                return self.shuffle_bytes(s, x, source);
            }
        }
        let unit = match (s.size(), self.cpu) {
            (..=16, _) => Lane::I8,
            (_, Cpu::V4) => s.integral().lane,
            _ if s.lane.size() >= 4 => Lane::I32,
            _ => Lane::I8,
        };
        let (units, order) = (view(s, unit), self.indices_of_units(s.integral(), unit, indices));
        if s.size() <= 16 {
            return self.combine(V::PSHUFB, s, x, order);
        } else if self.cpu == Cpu::V4 || unit == Lane::I32 {
            return self.combine(sized(units, &[V::PERMB, V::PERMW, V::PERMD, V::PERMQ]), s, order, x);
        }
        // Bytes do not cross the middle, so each is taken from a register with its half on both sides.
        let [lower, upper] = [0b01_00_01_00, 0b11_10_11_10].map(|words| {
            let doubled = self.apply(V::PERMQ_CONSTANT.with(words), s, x);
            self.combine(V::PSHUFB, s, doubled, order)
        });
        let middle = self.splat(units, 16);
        let is_lower = self.compare_lanes(Comparison::Less, true, units, order, middle);
        self.blend(units, is_lower, lower, upper)
    }

    /// Turns the indices of lanes into those of the units that lanes are made of.
    fn indices_of_units(&mut self, s: Species, unit: Lane, indices: Node) -> Value {
        let (units, last) = (view(s, unit), i64::from(s.count() - 1));
        let [size, parts] = [s.lane.size(), s.lane.size() / unit.size()].map(i64::from);
        if let Some(lanes) = self.graph.as_lanes(indices) {
            return self.table(units, |at| (lanes[((at / parts) & last) as usize] & last) * parts + at % parts);
        }
        let indices = self.value(indices);
        if parts == 1 && s.size() > 16 && (self.cpu == Cpu::V4 || unit == Lane::I32) {
            return indices;
        }
        let wrapped = self.keep_bits(s, indices, last);
        if parts == 1 {
            return wrapped;
        }
        let first = self.shift_lanes(Binary::Shl, s, wrapped, Count::Constant(parts.ilog2()));
        let repeated = self.shuffle_bytes(s, first, |byte| byte / size * size + byte % i64::from(unit.size()));
        let steps = self.table(units, |at| at % parts);
        self.lanewise(Binary::Add, units, repeated, steps)
    }

    pub(super) fn permute_two(&mut self, s: Species, x: Value, y: Value, indices: Value) -> Value {
        let op = sized(s, &[V::PERMI2B, V::PERMI2W, V::PERMI2D, V::PERMI2Q]);
        self.instruction(op, s, s.vector(), Some(x), y.into(), Extra::Start(indices))
    }

    pub(super) fn pack_chosen(&mut self, compresses: bool, s: Species, x: Value, mask: Value) -> Value {
        let compressions = [V::PCOMPRESSB, V::PCOMPRESSW, V::PCOMPRESSD, V::PCOMPRESSQ];
        let forms = if compresses { compressions } else { [V::PEXPANDB, V::PEXPANDW, V::PEXPANDD, V::PEXPANDQ] };
        let mask = self.exact_mask(s, mask);
        self.instruction(sized(s, &forms), s, s.vector(), None, x.into(), Extra::Zeroing(mask))
    }
}
