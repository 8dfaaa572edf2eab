//! Ranges and known bits of integers. An int is held sign-extended, so one rule serves both widths.

use crate::{Binary, Comparison, Division, Type, Unary};

/// The integers from `min` to `max` that have all the bits of `ones` and none outside `maybe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntStamp {
    pub ty: Type,
    pub min: i64,
    pub max: i64,
    pub ones: i64,
    pub maybe: i64,
}

impl IntStamp {
    #[inline]
    pub fn full(ty: Type) -> Self {
        let min = i64::MIN >> (64 - ty.bits());
        Self { ty, min, max: !min, ones: 0, maybe: -1 }
    }

    #[inline]
    pub fn constant(ty: Type, value: i64) -> Self {
        Self { ty, min: value, max: value, ones: value, maybe: value }
    }

    pub fn range(ty: Type, min: i64, max: i64) -> Self {
        Self { min, max, ..Self::full(ty) }.tightened().expect("the range is not empty")
    }

    /// The given range if the type can hold it, and otherwise, since the values wrap, every value.
    fn wrapping(ty: Type, min: i128, max: i128) -> Self {
        let full = Self::full(ty);
        if min < full.min.into() || max > full.max.into() { full } else { Self::range(ty, min as i64, max as i64) }
    }

    fn with_bits(self, ones: i64, maybe: i64) -> Self {
        let (ones, maybe) = (self.ones | self.ty.wrap(ones), self.maybe & self.ty.wrap(maybe));
        Self { ones, maybe, ..self }.tightened().unwrap_or(self)
    }

    /// Lets the range and the bits teach each other; `None` if they contradict.
    fn tightened(mut self) -> Option<Self> {
        let sign = Self::full(self.ty).min;
        self.min = self.min.max(self.ones | (self.maybe & sign));
        self.max = self.max.min(self.maybe & (self.ones | !sign));
        let differing = u64::MAX.checked_shr((self.min ^ self.max).leading_zeros()).unwrap_or(0) as i64;
        self.ones |= self.min & !differing;
        self.maybe &= self.min | differing;
        (self.min <= self.max && self.ones & !self.maybe == 0).then_some(self)
    }

    #[inline]
    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value) && value & self.ones == self.ones && value & !self.maybe == 0
    }

    pub fn union(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { ty: self.ty, min, max, ones: self.ones & other.ones, maybe: self.maybe | other.maybe }
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        Self { ty: self.ty, min, max, ones: self.ones | other.ones, maybe: self.maybe & other.maybe }.tightened()
    }

    /// The values that are also in a range, which may be empty or reach beyond the type.
    pub fn within(self, min: i128, max: i128) -> Option<Self> {
        let (min, max) = (min.max(self.min.into()), max.min(self.max.into()));
        (min <= max).then_some(Self { min: min as i64, max: max as i64, ..self })?.tightened()
    }

    /// The result of Java's cast to another integer type.
    pub fn converted(self, ty: Type) -> Self {
        Self::wrapping(ty, self.min.into(), self.max.into()).with_bits(self.ones, self.maybe)
    }

    /// The result of zero-extending an int.
    pub fn zero_extended(self) -> Self {
        let (min, max) = self.unsigned_range();
        Self::range(Type::Long, min as i64, max as i64).with_bits(self.ones & 0xffff_ffff, self.maybe & 0xffff_ffff)
    }

    fn unsigned_range(self) -> (u64, u64) {
        let (min, max) = if (self.min < 0) == (self.max < 0) { (self.min, self.max) } else { (0, -1) };
        (self.ty.unsigned(min), self.ty.unsigned(max))
    }

    /// The least and greatest result of `Add`, `Sub` or `Mul` if nothing wrapped.
    fn exact_range(self, op: Binary, other: Self) -> (i128, i128) {
        let [a, b, c, d] = [self.min, self.max, other.min, other.max].map(i128::from);
        match op {
            Binary::Add => (a + c, b + d),
            Binary::Sub => (a - d, b - c),
            _ => ((a * c).min(a * d).min(b * c).min(b * d), (a * c).max(a * d).max(b * c).max(b * d)),
        }
    }

    /// Whether `Add`, `Sub` or `Mul` overflows, if that is the same for all values.
    pub fn overflows(self, op: Binary, other: Self) -> Option<bool> {
        let ((min, max), full) = (self.exact_range(op, other), Self::full(self.ty));
        if min >= full.min.into() && max <= full.max.into() {
            Some(false)
        } else {
            (max < full.min.into() || min > full.max.into()).then_some(true)
        }
    }

    /// The outcome of a comparison, if it is the same for all values.
    pub fn compare(self, comparison: Comparison, other: Self) -> Option<bool> {
        fn less<T: Ord>(a: (T, T), b: (T, T)) -> Option<bool> {
            if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
        }
        match comparison {
            Comparison::Equal if self.intersect(other).is_none() => Some(false),
            Comparison::Equal => self.as_constant().zip(other.as_constant()).map(|(a, b)| a == b),
            Comparison::Less => less((self.min, self.max), (other.min, other.max)),
            Comparison::LessOrEqual => other.compare(Comparison::Less, self).map(|greater| !greater),
            Comparison::Below => less(self.unsigned_range(), other.unsigned_range()),
        }
    }

    pub fn unary(self, op: Unary) -> Self {
        let ty = self.ty;
        let narrowed = |min: i64, max: i64| {
            if self.min >= min && self.max <= max { self } else { Self::range(Type::Int, min, max) }
        };
        match op {
            Unary::Neg => Self::constant(ty, 0).binary(Binary::Sub, self),
            Unary::Not => Self { ty, min: !self.max, max: !self.min, ones: !self.maybe, maybe: !self.ones },
            Unary::Abs => Self::wrapping(ty, 0, i128::from(self.min).abs().max(i128::from(self.max).abs())),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount => Self::range(Type::Int, 0, ty.bits().into()),
            Unary::ToByte => narrowed(i8::MIN.into(), i8::MAX.into()),
            Unary::ToShort => narrowed(i16::MIN.into(), i16::MAX.into()),
            Unary::ToChar => narrowed(0, u16::MAX.into()),
            Unary::ReverseBytes | Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint => Self::full(ty),
        }
    }

    pub fn binary(self, op: Binary, other: Self) -> Self {
        let (ty, full) = (self.ty, Self::full(self.ty));
        let low_zeros = |count: u32| (-1i64).checked_shl(count).unwrap_or(0);
        let zeros = (self.maybe.trailing_zeros(), other.maybe.trailing_zeros());
        let count = other.as_constant().map(|count| count as u32 & (ty.bits() - 1));
        match (op, count) {
            (Binary::Add | Binary::Sub | Binary::Mul, _) => {
                let (min, max) = self.exact_range(op, other);
                let zeros = if op == Binary::Mul { zeros.0 + zeros.1 } else { zeros.0.min(zeros.1) };
                Self::wrapping(ty, min, max).with_bits(0, low_zeros(zeros))
            }
            (Binary::Min, _) => Self::range(ty, self.min.min(other.min), self.max.min(other.max)),
            (Binary::Max, _) => Self::range(ty, self.min.max(other.min), self.max.max(other.max)),
            (Binary::And, _) => {
                let bound = |stamp: Self| if stamp.min >= 0 { stamp.max } else { full.max };
                Self { max: bound(self).min(bound(other)), ..full }
                    .with_bits(self.ones & other.ones, self.maybe & other.maybe)
            }
            (Binary::Or, _) => full.with_bits(self.ones | other.ones, self.maybe | other.maybe),
            (Binary::Xor, _) => {
                let unknown = (self.ones ^ self.maybe) | (other.ones ^ other.maybe);
                full.with_bits((self.ones ^ other.ones) & !unknown, (self.ones ^ other.ones) | unknown)
            }
            (Binary::Shl, Some(n)) => Self::wrapping(ty, i128::from(self.min) << n, i128::from(self.max) << n)
                .with_bits(self.ones << n, self.maybe << n),
            (Binary::Shl, None) => full.with_bits(0, low_zeros(zeros.0)),
            (Binary::Shr, Some(n)) => {
                Self::range(ty, self.min >> n, self.max >> n).with_bits(self.ones >> n, self.maybe >> n)
            }
            (Binary::Shr, None) => Self::range(ty, self.min.min(0), self.max.max(0)),
            (Binary::UShr, Some(0)) => self,
            (Binary::UShr, Some(n)) => {
                let ((min, max), shift) = (self.unsigned_range(), |bits: u64| (bits >> n) as i64);
                Self::range(ty, shift(min), shift(max))
                    .with_bits(shift(ty.unsigned(self.ones)), shift(ty.unsigned(self.maybe)))
            }
            (Binary::UShr, None) if self.min >= 0 => Self::range(ty, 0, self.max),
            (Binary::CompressBits, _) => full.with_bits(0, !low_zeros(ty.unsigned(other.maybe).count_ones())),
            (Binary::ExpandBits, _) => full.with_bits(0, other.maybe),
            (Binary::UShr | Binary::RotateLeft | Binary::MulHigh | Binary::UMulHigh | Binary::Div, _) => full,
        }
    }

    /// The result of a division that does not throw.
    pub fn divide(self, op: Division, divisor: Self) -> Self {
        let ty = self.ty;
        let is_signed = matches!(op, Division::Quotient | Division::Remainder) || (self.min >= 0 && divisor.min >= 0);
        match op {
            Division::Quotient | Division::UnsignedQuotient if is_signed && divisor.min >= 0 => {
                let (least, most) = (divisor.min.max(1), divisor.max.max(1));
                Self::range(ty, (self.min / least).min(self.min / most), (self.max / least).max(self.max / most))
            }
            Division::Remainder | Division::UnsignedRemainder if is_signed => {
                let most = (divisor.min.unsigned_abs().max(divisor.max.unsigned_abs()).max(1) - 1) as i64;
                Self::range(ty, self.min.clamp(-most, 0), self.max.clamp(0, most))
            }
            Division::UnsignedRemainder if divisor.min >= 0 => Self::range(ty, 0, divisor.max.max(1) - 1),
            _ => Self::full(ty),
        }
    }
}
