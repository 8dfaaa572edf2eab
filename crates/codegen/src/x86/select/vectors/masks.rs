//! Comparisons, and what is done with their masks.

use calix_ir::{Binary, Comparison, Lane, Node, Op, Species, Type, Unary, Vector};

use super::{Selector, sign, sized, view};
use crate::lir::{Value, ValueKind};
use crate::x86::operation::{Arithmetic, Operation, Source};
use crate::x86::packed::Extra;
use crate::x86::{Alu, Cpu, S32, VectorOp as V};

/// The bit of a predicate that negates it.
const NEGATED: u8 = 4;
const UNORDERED: u8 = 3;

impl Selector<'_> {
    /// The lanes for which the comparison has the value `expects`.
    pub(super) fn compare_lanes(
        &mut self,
        comparison: Comparison,
        expects: bool,
        s: Species,
        x: Value,
        y: Value,
    ) -> Value {
        let predicate = match comparison {
            Comparison::Equal => 0,
            Comparison::Less | Comparison::Below => 1,
            Comparison::LessOrEqual => 2,
        } | if expects { 0 } else { NEGATED };
        let (op, x, y) = match comparison {
            _ if s.lane.is_floating() => (sized(s, &[V::CMPPS, V::CMPPD]).with(predicate), x, y),
            Comparison::Below if self.cpu == Cpu::V4 => {
                (sized(s, &[V::PCMPUB, V::PCMPUW, V::PCMPUD, V::PCMPUQ]).with(predicate), x, y)
            }
            _ if self.cpu == Cpu::V4 => (sized(s, &[V::PCMPB, V::PCMPW, V::PCMPD, V::PCMPQ]).with(predicate), x, y),
            _ if !expects => {
                let holds = self.compare_lanes(comparison, true, s, x, y);
                return self.lanewise_unary(Unary::Not, s, holds);
            }
            Comparison::Equal => (sized(s, &[V::PCMPEQB, V::PCMPEQW, V::PCMPEQD, V::PCMPEQQ]), x, y),
            Comparison::Below => {
                let sign = self.splat(s, sign(s));
                let (x, y) = (self.xor(s, x, sign), self.xor(s, y, sign));
                return self.compare_lanes(Comparison::Less, true, s, x, y);
            }
            _ => (sized(s, &[V::PCMPGTB, V::PCMPGTW, V::PCMPGTD, V::PCMPGTQ]), y, x),
        };
        self.make_mask(op, s, x, y)
    }

    /// The lanes in which either is NaN.
    pub(super) fn unordered(&mut self, s: Species, x: Value, y: Value) -> Value {
        self.make_mask(sized(s, &[V::CMPPS, V::CMPPD]).with(UNORDERED), s, x, y)
    }

    fn make_mask(&mut self, op: V, s: Species, x: Value, y: Value) -> Value {
        self.instruction(if self.cpu == Cpu::V4 { op.evex() } else { op }, s, s.mask(), Some(x), y.into(), Extra::None)
    }

    pub(super) fn mask_not(&mut self, mask: Node, s: Species) -> Value {
        if let Some((Op::Vector(Vector::Compare(comparison)), &[x, y])) = self.private(mask) {
            let (compared, x, y) = (self.graph.species(x), self.value(x), self.value(y));
            return self.compare_lanes(comparison, false, compared, x, y);
        }
        let mask = self.value(mask);
        match self.cpu {
            Cpu::V4 => self.instruction(V::KNOTQ, s, s.mask(), None, mask.into(), Extra::None),
            _ => self.lanewise_unary(Unary::Not, s, mask),
        }
    }

    pub(super) fn mask_binary(&mut self, op: Binary, s: Species, x: Node, y: Node) -> Value {
        let inverted = |node| self.operand_of(node, Vector::Unary(Unary::Not));
        let (forms, x, y) = match (op, inverted(x), inverted(y)) {
            (Binary::And, Some(x), _) => ([V::PANDN, V::KANDNQ], x, y),
            (Binary::And, _, Some(y)) => ([V::PANDN, V::KANDNQ], y, x),
            (Binary::And, ..) => ([V::PAND, V::KANDQ], x, y),
            (Binary::Or, ..) => ([V::POR, V::KORQ], x, y),
            _ => ([V::PXOR, V::KXORQ], x, y),
        };
        let (x, y) = (self.value(x), self.value(y));
        self.instruction(forms[usize::from(self.cpu == Cpu::V4)], s, s.mask(), Some(x), y.into(), Extra::None)
    }

    pub(super) fn blend(&mut self, s: Species, mask: Value, if_true: Value, if_false: Value) -> Value {
        let zero = self.splat(s, 0);
        let op = match self.cpu {
            Cpu::V4 => sized(s, &[V::PBLENDMB, V::PBLENDMW, V::PBLENDMD, V::PBLENDMQ]),
            _ if if_false == zero => return self.combine(V::PAND, s, mask, if_true),
            _ if if_true == zero => return self.combine(V::PANDN, s, mask, if_false),
            Cpu::V3 => V::PBLENDVB,
            Cpu::V2 => {
                let difference = self.xor(s, if_true, if_false);
                let change = self.combine(V::PAND, s, difference, mask);
                return self.xor(s, change, if_false);
            }
        };
        self.instruction(op, s, s.vector(), Some(if_false), if_true.into(), Extra::Chooser(mask))
    }

    pub(super) fn convert_mask(&mut self, from: Species, to: Species, mask: Value) -> Value {
        if self.cpu == Cpu::V4 { mask } else { self.convert_lanes(from.integral(), to.integral(), mask) }
    }

    /// The same mask, false in the lanes that its register has beyond those of the species.
    pub(super) fn exact_mask(&mut self, s: Species, mask: Value) -> Value {
        if s.size() >= 16 {
            return mask;
        }
        let all = self.full_mask(s);
        let op = if self.cpu == Cpu::V4 { V::KANDQ } else { V::PAND };
        self.instruction(op, s, s.mask(), Some(mask), all.into(), Extra::None)
    }

    pub(super) fn full_mask(&mut self, s: Species) -> Value {
        self.constant_lanes(s.mask(), &vec![-1; s.count() as usize])
    }

    pub(super) fn mask_to_bits(&mut self, s: Species, node: Node) -> Value {
        let mask = self.value(node);
        let (op, read, mask, is_exact) = match s.lane {
            _ if self.cpu == Cpu::V4 => {
                let is_compared = |node| matches!(self.graph.op(node), Op::Vector(Vector::Compare(_)));
                (V::KMOVQ_TO_GENERAL, s, mask, s.count() == 64 || is_compared(node) && s.size() >= 16)
            }
            Lane::I32 => (V::MOVMSKPS, s, mask, s.size() >= 16),
            Lane::I64 => (V::MOVMSKPD, s, mask, s.size() >= 16),
            _ => (V::PMOVMSKB, s.with(Lane::I8), self.convert_mask(s, s.with(Lane::I8), mask), s.count() >= 16),
        };
        let bits = self.instruction(op, read, Type::Long, None, mask.into(), Extra::None);
        if is_exact {
            return bits;
        }
        let (to, right) = (self.temporary(ValueKind::Plain), Source::Imm((u32::MAX >> (32 - s.count())).into()));
        self.emit(Operation::Integer { operation: Arithmetic::Alu(Alu::And), size: S32, to, left: bits, right });
        to
    }

    /// Without mask registers, each byte of a lane gets the byte that has the lane's bit, and tests that.
    pub(super) fn bits_to_mask(&mut self, s: Species, bits: Value) -> Value {
        if self.cpu == Cpu::V4 {
            return self.instruction(V::KMOVQ_FROM_GENERAL, s, s.mask(), None, bits.into(), Extra::None);
        }
        let (bytes, size) = (view(s, Lane::I8), i64::from(s.lane.size()));
        let everywhere = self.broadcast(view(s, Lane::I32), bits);
        let spread = self.shuffle_bytes(s, everywhere, |byte| byte / size / 8);
        let own_bit = self.table(bytes, |byte| 1 << (byte / size % 8));
        let tested = self.combine(V::PAND, s, spread, own_bit);
        self.combine(V::PCMPEQB, s, tested, own_bit)
    }
}
