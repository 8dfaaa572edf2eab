//! What each lane computes by itself.

use calix_ir::{Binary, Bounded, Comparison, Lane, Node, Op, Species, Type, Unary, Vector};

use super::{Selector, sign, sized, view};
use crate::lir::Value;
use crate::x86::operation::Source;
use crate::x86::packed::Extra;
use crate::x86::{Cpu, VectorOp as V};

/// How far all lanes shift.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Constant(u32),
    /// In the low word of a vector.
    Variable(Value),
}

impl Selector<'_> {
    pub(super) fn lanewise_unary(&mut self, op: Unary, s: Species, x: Value) -> Value {
        const QUIETLY: u8 = 8;
        let round = |mode: u8| sized(s, &[V::ROUNDPS, V::ROUNDPD]).with(mode | QUIETLY);
        match op {
            Unary::Neg | Unary::Not if op == Unary::Not || s.lane.is_floating() => {
                let flipped = self.splat(s, if op == Unary::Not { -1 } else { sign(s) });
                self.xor(s, x, flipped)
            }
            Unary::Neg => {
                let zero = self.splat(s, 0);
                self.lanewise(Binary::Sub, s, zero, x)
            }
            Unary::Abs if s.lane.is_floating() => self.keep_bits(s, x, !sign(s)),
            Unary::Abs if s.lane == Lane::I64 && self.cpu < Cpu::V4 => {
                let negated = self.lanewise_unary(Unary::Neg, s, x);
                self.lanewise(Binary::Max, s, x, negated)
            }
            Unary::Abs => self.apply(sized(s, &[V::PABSB, V::PABSW, V::PABSD, V::PABSQ]), s, x),
            Unary::Sqrt => self.apply(sized(s, &[V::SQRTPS, V::SQRTPD]), s, x),
            Unary::Rint => self.apply(round(0), s, x),
            Unary::Floor => self.apply(round(1), s, x),
            Unary::Ceil => self.apply(round(2), s, x),
            Unary::BitCount => self.count_bits(s, x),
            Unary::LeadingZeros => self.apply(sized(s, &[V::PLZCNTD, V::PLZCNTQ]), s, x),
            Unary::TrailingZeros => {
                let ones = self.splat(s, -1);
                let less_one = self.lanewise(Binary::Add, s, x, ones);
                let trailing = self.combine(V::PANDN, s, x, less_one);
                self.count_bits(s, trailing)
            }
            Unary::ReverseBytes => self.shuffle_bytes(s, x, |byte| byte ^ i64::from(s.lane.size() - 1)),
            _ => unreachable!("{op} has no vector form"),
        }
    }

    /// Without an instruction for it, a table gives the count of each half of a byte.
    fn count_bits(&mut self, s: Species, x: Value) -> Value {
        if self.cpu == Cpu::V4 {
            return self.apply(sized(s, &[V::POPCNTB, V::POPCNTW, V::POPCNTD, V::POPCNTQ]), s, x);
        }
        let bytes = view(s, Lane::I8);
        let counts = self.table(bytes, |nibble| (nibble % 16).count_ones().into());
        let halves = [self.keep_bits(bytes, x, 15), self.shift_lanes(Binary::UShr, bytes, x, Count::Constant(4))];
        let [low, high] = halves.map(|half| self.combine(V::PSHUFB, s, counts, half));
        let in_bytes = self.combine(V::PADDB, s, low, high);
        let sums: &[_] = match s.lane {
            Lane::I8 => &[],
            Lane::I16 => &[(V::PMADDUBSW, Lane::I8, 1)],
            Lane::I32 => &[(V::PMADDUBSW, Lane::I8, 1), (V::PMADDWD, Lane::I16, 1)],
            _ => &[(V::PSADBW, Lane::I8, 0)],
        };
        sums.iter().fold(in_bytes, |parts, &(op, lane, operand)| {
            let operand = self.splat(view(s, lane), operand);
            self.combine(op, s, parts, operand)
        })
    }

    /// An operation that is one instruction may take a load.
    pub(super) fn lanewise_nodes(&mut self, op: Binary, s: Species, x: Node, y: Node) -> Value {
        use Binary::*;
        if let Some(value) = self.product_of_ints(op, s, x, y).or_else(|| self.clamp(op, s, x, y)) {
            return value;
        }
        let Some(instruction) = self.instruction_for(op, s) else {
            let (x, y) = (self.value(x), self.value(y));
            return self.lanewise(op, s, x, y);
        };
        let (left, right) = self.vector_pair(x, y, matches!(op, Add | Mul | Min | Max | And | Or | Xor));
        self.combine(instruction, s, left, right)
    }

    /// `mask ? kept op y : kept` is one instruction with AVX-512, which halves a loop's chain of dependencies.
    pub(super) fn masked_arithmetic(&mut self, mask: Value, computed: Node, kept: Node) -> Option<Value> {
        use Binary::*;
        let (Op::Vector(Vector::Binary(op @ (Add | Sub | Mul | Div | Min | Max))), &[x, y]) = self.private(computed)?
        else {
            return None;
        };
        let other = if x == kept { y } else { (y == kept && !matches!(op, Sub | Div)).then_some(x)? };
        let s = self.graph.species(kept);
        let instruction = self.instruction_for(op, s).filter(|_| self.cpu == Cpu::V4)?;
        let (kept, other) = (self.value(kept), self.value(other));
        Some(self.instruction(instruction, s, s.vector(), Some(kept), other.into(), Extra::Merging(mask)))
    }

    /// The instructions for `min` and `max` give their second operand for a NaN or two zeros. That is Java's result too,
    /// if the first is a constant that is neither.
    fn clamp(&mut self, op: Binary, s: Species, x: Node, limit: Node) -> Option<Value> {
        let infinity =
            if s.lane == Lane::F32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() as i64 };
        let is_plain = s.lane.is_floating() && (1..=infinity).contains(&(self.graph.as_splat(limit)? & !sign(s)));
        let forms = match op {
            Binary::Min if is_plain => [V::MINPS, V::MINPD],
            Binary::Max if is_plain => [V::MAXPS, V::MAXPD],
            _ => return None,
        };
        let (limit, x) = (self.value(limit), self.value(x));
        Some(self.combine(sized(s, &forms), s, limit, x))
    }

    /// A product of longs that were ints takes one cheap instruction.
    fn product_of_ints(&mut self, op: Binary, s: Species, x: Node, y: Node) -> Option<Value> {
        let graph = self.graph;
        let fits_int = |node| match graph.op(node) {
            Op::Vector(Vector::Convert) => !graph.species(graph.input(node, 0)).lane.is_floating(),
            _ => graph.as_splat(node).is_some_and(|bits| i32::try_from(bits).is_ok()),
        };
        (op == Binary::Mul && s.lane == Lane::I64 && fits_int(x) && fits_int(y)).then(|| {
            let (x, y) = (self.value(x), self.value(y));
            self.combine(V::PMULDQ, s, x, y)
        })
    }

    pub(super) fn lanewise(&mut self, op: Binary, s: Species, x: Value, y: Value) -> Value {
        match (self.instruction_for(op, s), op) {
            (Some(instruction), _) => self.combine(instruction, s, x, y),
            (None, Binary::Min | Binary::Max) if s.lane.is_floating() => self.floating_extreme(op, s, x, y),
            (None, Binary::Min | Binary::Max) => {
                let is_less = self.compare_lanes(Comparison::Less, true, s, x, y);
                if op == Binary::Min { self.blend(s, is_less, x, y) } else { self.blend(s, is_less, y, x) }
            }
            (None, Binary::Mul) if s.lane == Lane::I8 => self.multiply_bytes(s, x, y),
            (None, Binary::Mul) => self.multiply_longs(s, x, y),
            (None, Binary::Shr) => self.shift_signed(s, x, |this, bits| this.lanewise(Binary::UShr, s, bits, y)),
            (None, _) => unreachable!("{op} has no vector form"),
        }
    }

    fn instruction_for(&self, op: Binary, s: Species) -> Option<V> {
        use Binary::*;
        let lacks_longs = s.lane == Lane::I64 && self.cpu < Cpu::V4;
        let forms: &[V] = match (op, s.lane.is_floating()) {
            (Add, true) => &[V::ADDPS, V::ADDPD],
            (Sub, true) => &[V::SUBPS, V::SUBPD],
            (Mul, true) => &[V::MULPS, V::MULPD],
            (Div, true) => &[V::DIVPS, V::DIVPD],
            (_, true) => return None,
            (Mul | Min | Max | Shr, _) if lacks_longs => return None,
            (Add, _) => &[V::PADDB, V::PADDW, V::PADDD, V::PADDQ],
            (Sub, _) => &[V::PSUBB, V::PSUBW, V::PSUBD, V::PSUBQ],
            (Mul, _) if s.lane != Lane::I8 => &[V::PMULLW, V::PMULLD, V::PMULLQ],
            (Min, _) => &[V::PMINSB, V::PMINSW, V::PMINSD, V::PMINSQ],
            (Max, _) => &[V::PMAXSB, V::PMAXSW, V::PMAXSD, V::PMAXSQ],
            (And, _) => &[V::PAND; 4],
            (Or, _) => &[V::POR; 4],
            (Xor, _) => &[V::PXOR; 4],
            (Shl, _) => &[V::PSLLVW, V::PSLLVD, V::PSLLVQ],
            (Shr, _) => &[V::PSRAVW, V::PSRAVD, V::PSRAVQ],
            (UShr, _) => &[V::PSRLVW, V::PSRLVD, V::PSRLVQ],
            (RotateLeft, _) => &[V::PROLVD, V::PROLVQ],
            _ => return None,
        };
        Some(sized(s, forms))
    }

    /// The machine's own gives its second operand for zeros, so it is asked both ways. A sum hands a NaN on.
    fn floating_extreme(&mut self, op: Binary, s: Species, x: Value, y: Value) -> Value {
        const SIGN_OF_THE_CHOSEN: u8 = 4;
        let is_min = op == Binary::Min;
        let ordered = if self.cpu == Cpu::V4 {
            self.combine(sized(s, &[V::RANGEPS, V::RANGEPD]).with(SIGN_OF_THE_CHOSEN | u8::from(!is_min)), s, x, y)
        } else {
            let extreme = sized(s, if is_min { &[V::MINPS, V::MINPD] } else { &[V::MAXPS, V::MAXPD] });
            let (one, other) = (self.combine(extreme, s, x, y), self.combine(extreme, s, y, x));
            self.combine(if is_min { V::ORPS } else { V::ANDPS }, s, one, other)
        };
        let (has_nan, sum) = (self.unordered(s, x, y), self.lanewise(Binary::Add, s, x, y));
        self.blend(s, has_nan, sum, ordered)
    }

    /// The even and the odd bytes are multiplied apart, as words.
    fn multiply_bytes(&mut self, s: Species, x: Value, y: Value) -> Value {
        let words = view(s, Lane::I16);
        let even = self.combine(V::PMULLW, s, x, y);
        let (x, y) = (self.shift_lanes(Binary::UShr, words, x, Count::Constant(8)), self.keep_bits(words, y, 0xff00));
        let (even, odd) = (self.keep_bits(words, even, 0xff), self.combine(V::PMULLW, s, x, y));
        self.combine(V::POR, s, even, odd)
    }

    /// From three products of halves.
    fn multiply_longs(&mut self, s: Species, x: Value, y: Value) -> Value {
        let [one, other] = [(x, y), (y, x)].map(|(high, low)| {
            let high = self.shift_lanes(Binary::UShr, s, high, Count::Constant(32));
            self.combine(V::PMULUDQ, s, high, low)
        });
        let crossed = self.combine(V::PADDQ, s, one, other);
        let high = self.shift_lanes(Binary::Shl, s, crossed, Count::Constant(32));
        let low = self.combine(V::PMULUDQ, s, x, y);
        self.combine(V::PADDQ, s, high, low)
    }

    pub(super) fn multiply_add(&mut self, s: Species, x: Node, y: Node, addend: Value) -> Value {
        let (left, right) = self.vector_pair(x, y, true);
        self.instruction(
            sized(s, &[V::FMADD231PS, V::FMADD231PD]),
            s,
            s.vector(),
            Some(left),
            right,
            Extra::Start(addend),
        )
    }

    pub(super) fn bounded(&mut self, op: Bounded, s: Species, x: Value, y: Value) -> Value {
        let narrow = |forms: [V; 2]| forms[usize::from(s.lane == Lane::I16)];
        let instruction = match op {
            Bounded::UnsignedMin => sized(s, &[V::PMINUB, V::PMINUW, V::PMINUD, V::PMINUQ]),
            Bounded::UnsignedMax => sized(s, &[V::PMAXUB, V::PMAXUW, V::PMAXUD, V::PMAXUQ]),
            Bounded::SaturatingAdd => narrow([V::PADDSB, V::PADDSW]),
            Bounded::SaturatingSub => narrow([V::PSUBSB, V::PSUBSW]),
            Bounded::UnsignedSaturatingAdd => narrow([V::PADDUSB, V::PADDUSW]),
            Bounded::UnsignedSaturatingSub => narrow([V::PSUBUSB, V::PSUBUSW]),
        };
        self.combine(instruction, s, x, y)
    }

    pub(super) fn shift_node(&mut self, op: Binary, s: Species, x: Value, count: Node) -> Value {
        let count = match self.small_integer(count) {
            Some(count) => Count::Constant(count as u32 % s.lane.bits()),
            None => Count::Variable(self.scalar_to_vector(count, Type::Int)),
        };
        self.shift_lanes(op, s, x, count)
    }

    pub(super) fn shift_lanes(&mut self, op: Binary, s: Species, x: Value, count: Count) -> Value {
        if op == Binary::Shr && (s.lane == Lane::I8 || s.lane == Lane::I64 && self.cpu < Cpu::V4) {
            return self.shift_signed(s, x, |this, bits| this.shift_lanes(Binary::UShr, s, bits, count));
        } else if s.lane == Lane::I8 {
            return self.shift_bytes(op, s, x, count);
        }
        let (variable, constant) = match op {
            Binary::Shl => ([V::PSLLW, V::PSLLD, V::PSLLQ], [V::PSLLW_CONSTANT, V::PSLLD_CONSTANT, V::PSLLQ_CONSTANT]),
            Binary::Shr => ([V::PSRAW, V::PSRAD, V::PSRAQ], [V::PSRAW_CONSTANT, V::PSRAD_CONSTANT, V::PSRAQ_CONSTANT]),
            _ => ([V::PSRLW, V::PSRLD, V::PSRLQ], [V::PSRLW_CONSTANT, V::PSRLD_CONSTANT, V::PSRLQ_CONSTANT]),
        };
        match count {
            Count::Constant(count) => self.apply(sized(s, &constant).with(count as u8), s, x),
            Count::Variable(count) => self.combine(sized(s, &variable), s, x, Source::Value(count)),
        }
    }

    /// Shifts words, and drops the bits that have crossed from one byte to the other.
    fn shift_bytes(&mut self, op: Binary, s: Species, x: Value, count: Count) -> Value {
        let (words, is_left) = (view(s, Lane::I16), op == Binary::Shl);
        let shifted = self.shift_lanes(op, words, x, count);
        if let Count::Constant(count) = count {
            return self.keep_bits(s, shifted, if is_left { 0xff << count } else { 0xff >> count });
        }
        let clean_byte = if is_left { 0x00ff } else { 0xff00 };
        let (clean, other) = (self.keep_bits(words, shifted, clean_byte), self.keep_bits(words, x, !clean_byte));
        let other = self.shift_lanes(op, words, other, count);
        self.combine(V::POR, s, clean, other)
    }

    /// `x >> n` is `((x >>> n) ^ m) - m`, where `m` is what the unsigned shift makes of the sign bit.
    fn shift_signed(&mut self, s: Species, x: Value, unsigned: impl Fn(&mut Self, Value) -> Value) -> Value {
        let sign = self.splat(s, sign(s));
        let (shifted, moved_sign) = (unsigned(self, x), unsigned(self, sign));
        let flipped = self.xor(s, shifted, moved_sign);
        self.lanewise(Binary::Sub, s, flipped, moved_sign)
    }
}
