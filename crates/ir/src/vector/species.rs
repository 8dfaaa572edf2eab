//! The types of vectors and masks.

use std::fmt;

use crate::{Kind, Type, named_enum};

named_enum! {
    /// What one lane holds. Integers have no sign until an operation gives them one.
    pub enum Lane {
        I8,
        I16,
        I32,
        I64,
        F32,
        F64,
    }
}

impl Lane {
    /// The lane that has the bits of an element, unless that is a pointer.
    pub fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Ref | Kind::Meta => None,
            Kind::Float => Some(Self::F32),
            Kind::Double => Some(Self::F64),
            _ => Some(Self::integer(1 << kind.size_log2())),
        }
    }

    /// The integer of 1, 2, 4 or 8 bytes.
    pub fn integer(size: u32) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][size.ilog2() as usize]
    }

    /// How it lies in memory, as a signed number.
    pub fn kind(self) -> Kind {
        [Kind::Byte, Kind::Short, Kind::Int, Kind::Long, Kind::Float, Kind::Double][self as usize]
    }

    /// The type of one lane as a scalar.
    pub fn ty(self) -> Type {
        self.kind().ty()
    }

    /// In bytes.
    pub fn size(self) -> u32 {
        1 << self.kind().size_log2()
    }

    pub fn bits(self) -> u32 {
        8 * self.size()
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The low bits of `value`, held as in [`Op::Const`](crate::Op::Const).
    pub fn wrap(self, value: i64) -> i64 {
        let spare = 64 - self.bits();
        if self.is_floating() { self.unsigned(value) as i64 } else { value << spare >> spare }
    }

    /// Zero-extends the low bits of `value`.
    pub fn unsigned(self, value: i64) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits())
    }

    /// Lanes as they lie in memory.
    pub fn encode(self, lanes: &[i64]) -> Vec<u8> {
        lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(self.size() as usize)).collect()
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<i64> {
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | i64::from(byte));
        bytes.chunks(self.size() as usize).map(|bytes| self.wrap(number(bytes))).collect()
    }
}

/// A kind of lane, and how many there are: a power of two up to 64. It is written `I32x8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Species {
    pub lane: Lane,
    count: u8,
}

impl Species {
    pub fn new(lane: Lane, count: u32) -> Self {
        assert!(count.is_power_of_two() && count <= 64, "no vector has {count} lanes");
        Self { lane, count: count as u8 }
    }

    /// The number of lanes.
    pub fn count(self) -> u32 {
        self.count.into()
    }

    /// In bytes.
    pub fn size(self) -> u32 {
        self.lane.size() * self.count()
    }

    /// As many lanes of another kind.
    pub fn with(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    /// As many integers of the same size.
    pub fn integral(self) -> Self {
        self.with(Lane::integer(self.lane.size()))
    }

    pub fn vector(self) -> Type {
        Type::Vector(self)
    }

    /// The type of its masks, which vectors of floats share with those of integers.
    pub fn mask(self) -> Type {
        Type::Mask(self.integral())
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let (lane, count) = name.split_once('x')?;
        let count = count.parse().ok().filter(|&count: &u32| count.is_power_of_two() && count <= 64)?;
        Some(Self::new(Lane::from_name(lane)?, count))
    }
}

impl fmt::Display for Species {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.lane, self.count)
    }
}
