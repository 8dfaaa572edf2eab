//! The levels of processor, and what each can do with vectors.

use calix_ir::{Binary, Bounded, Lane, Species, Type, Unary, Vector, VectorAccess, VectorUnit};

/// The instructions that code may use, by the microarchitecture levels of the System V ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cpu {
    /// SSE4.2 and POPCNT.
    V2,
    /// Also AVX2, BMI1, BMI2, FMA and LZCNT.
    V3,
    /// Also AVX-512, with the extensions that came with Ice Lake and Zen 4. The processors that have AVX-512 without
    /// them lower their clock for it, and count as `V3`.
    V4,
}

macro_rules! has {
    ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
}

impl Cpu {
    pub const ALL: [Self; 3] = [Self::V2, Self::V3, Self::V4];

    /// The level of this machine.
    pub fn host() -> Self {
        let has_v4 = has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
            && has!("avx512vbmi", "avx512vbmi2", "avx512vpopcntdq", "avx512bitalg");
        match (has!("avx2", "bmi1", "bmi2", "fma", "lzcnt"), has_v4) {
            (false, _) => Self::V2,
            (true, false) => Self::V3,
            (true, true) => Self::V4,
        }
    }

    /// What is left of it under `-XX:UseAVX`. The first AVX has no wide integers, and counts as none.
    pub fn with_avx(self, level: u8) -> Self {
        self.min(Self::ALL[usize::from(level.clamp(1, 3)) - 1])
    }

    pub fn vector_unit(self) -> &'static dyn VectorUnit {
        match self {
            Self::V2 => &Self::V2,
            Self::V3 => &Self::V3,
            Self::V4 => &Self::V4,
        }
    }

    fn converts(self, from: Lane, to: Lane) -> bool {
        let crosses = from.is_floating() != to.is_floating();
        self == Self::V4 || !crosses || ![from, to].contains(&Lane::I64)
    }
}

/// It has what takes one instruction, or a short idiom.
impl VectorUnit for Cpu {
    fn size(&self) -> u32 {
        16 << *self as u32
    }

    fn computes(&self, op: Vector, from: Type, to: Type) -> bool {
        use {Binary::*, Unary::*};
        let Some(species) = from.species().or(to.species()) else { return false };
        let lane = species.lane;
        match op {
            Vector::FusedMultiplyAdd => *self >= Self::V3,
            Vector::Unary(Unary::LeadingZeros) => *self == Self::V4 && lane.size() >= 4,
            Vector::Unary(Unary::TrailingZeros) => *self == Self::V4,
            Vector::Binary(Binary::Shl | Binary::Shr | Binary::UShr) => match lane.size() {
                1 => false,
                2 => *self == Self::V4,
                _ => *self >= Self::V3,
            },
            Vector::Binary(Binary::RotateLeft) => *self == Self::V4 && lane.size() >= 4,
            Vector::Binary(Binary::MulHigh | Binary::UMulHigh | Binary::CompressBits | Binary::ExpandBits) => false,
            Vector::Bounded(Bounded::UnsignedMin | Bounded::UnsignedMax) => *self == Self::V4 || lane != Lane::I64,
            Vector::Bounded(_) => lane.size() <= 2,
            Vector::Convert => to.species().is_some_and(|to| self.converts(lane, to.lane)),
            Vector::PermuteTwo => *self == Self::V4 && species.size() >= 16,
            Vector::Compress | Vector::Expand => *self == Self::V4,
            Vector::Unary(Neg | Not | Abs | BitCount | ReverseBytes | Sqrt | Floor | Ceil | Rint) => true,
            Vector::Binary(Add | Sub | Mul | Div | Min | Max | And | Or | Xor) => true,
            Vector::Unary(ToByte | ToShort | ToChar) => false,
            Vector::Broadcast | Vector::Shift(_) | Vector::Compare(_) | Vector::Blend | Vector::ZeroExtend => true,
            Vector::Reinterpret | Vector::Permute | Vector::Extract(_) | Vector::Reduce(_) => true,
            Vector::MaskToBits | Vector::BitsToMask => true,
        }
    }

    fn loads(&self, access: VectorAccess, species: Species) -> bool {
        let is_wide = species.lane.size() >= 4;
        match (access.is_indexed, access.is_masked) {
            (true, _) => *self >= Self::V3 && is_wide,
            (_, true) => *self == Self::V4 || *self == Self::V3 && is_wide,
            _ => true,
        }
    }

    fn stores(&self, access: VectorAccess, species: Species) -> bool {
        self.loads(access, species) && (!access.is_indexed || *self == Self::V4)
    }

    fn masks_cheaply(&self) -> bool {
        *self == Self::V4
    }
}
