//! Vector instructions, in the VEX encoding wherever the machine has it: mixing it with SSE's is slow.

use super::encoding::{Opcode, Rm};
use super::float::packed;
use super::{Assembler, FloatOp};
use crate::x86::abi::FLOAT_SCRATCH;
use crate::x86::{Cpu, Mem, Precision, Reg, Size, Xmm, XmmOrMem};

/// The size of a vector. The wider one needs [`Cpu::V3`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    V128,
    V256,
}

impl Width {
    pub const fn bytes(self) -> i32 {
        16 << self as i32
    }
}

/// An instruction under its SSE name. Without AVX, a whole vector in memory must be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorOp(Opcode);

impl VectorOp {
    pub const ANDPS: Self = Self(Opcode::new(0, 1, 0x54));
    pub const ORPS: Self = Self(Opcode::new(0, 1, 0x56));
    pub const XORPS: Self = Self(Opcode::new(0, 1, 0x57));
    pub const PAND: Self = Self(Opcode::new(0x66, 1, 0xdb));
    pub const PADDD: Self = Self(Opcode::new(0x66, 1, 0xfe));
    pub const PMULLD: Self = Self(Opcode::new(0x66, 2, 0x40));
    pub const PCMPEQB: Self = Self(Opcode::new(0x66, 1, 0x74));
    pub const PCMPEQW: Self = Self(Opcode::new(0x66, 1, 0x75));
    pub const PCMPEQD: Self = Self(Opcode::new(0x66, 1, 0x76));
    pub const PACKUSWB: Self = Self(Opcode::new(0x66, 1, 0x67));
    pub const PSHUFB: Self = Self(Opcode::new(0x66, 2, 0x00));
    pub const POR: Self = Self(Opcode::new(0x66, 1, 0xeb));
    pub const PXOR: Self = Self(Opcode::new(0x66, 1, 0xef));
    pub const PADDB: Self = Self(Opcode::new(0x66, 1, 0xfc));
    pub const PADDW: Self = Self(Opcode::new(0x66, 1, 0xfd));
    pub const PADDQ: Self = Self(Opcode::new(0x66, 1, 0xd4));
    pub const PSUBB: Self = Self(Opcode::new(0x66, 1, 0xf8));
    pub const PSUBW: Self = Self(Opcode::new(0x66, 1, 0xf9));
    pub const PSUBD: Self = Self(Opcode::new(0x66, 1, 0xfa));
    pub const PSUBQ: Self = Self(Opcode::new(0x66, 1, 0xfb));
    pub const PMULLW: Self = Self(Opcode::new(0x66, 1, 0xd5));
    pub const PMULUDQ: Self = Self(Opcode::new(0x66, 1, 0xf4));
    pub const PMINSD: Self = Self(Opcode::new(0x66, 2, 0x39));
    pub const PMAXSD: Self = Self(Opcode::new(0x66, 2, 0x3d));
    pub const PCMPEQQ: Self = Self(Opcode::new(0x66, 2, 0x29));
    pub const PCMPGTD: Self = Self(Opcode::new(0x66, 1, 0x66));
    pub const PCMPGTQ: Self = Self(Opcode::new(0x66, 2, 0x37));
    pub const PUNPCKLDQ: Self = Self(Opcode::new(0x66, 1, 0x62));
    pub const PUNPCKLQDQ: Self = Self(Opcode::new(0x66, 1, 0x6c));

    // These need AVX2.
    pub const PERMD: Self = Self(Opcode::new(0x66, 2, 0x36));
    pub const PSLLVD: Self = Self(Opcode::new(0x66, 2, 0x47));
    pub const PSLLVQ: Self = Self(Opcode::new(0x66, 2, 0x47).sized(Size::S64));
    pub const PSRLVD: Self = Self(Opcode::new(0x66, 2, 0x45));
    pub const PSRLVQ: Self = Self(Opcode::new(0x66, 2, 0x45).sized(Size::S64));
    pub const PSRAVD: Self = Self(Opcode::new(0x66, 2, 0x46));

    // These have one source.
    pub const MOVAPS: Self = Self(Opcode::new(0, 1, 0x28));
    pub const PABSD: Self = Self(Opcode::new(0x66, 2, 0x1e));
    pub const CVTDQ2PS: Self = Self(Opcode::new(0, 1, 0x5b));
    pub const CVTDQ2PD: Self = Self(Opcode::new(0xf3, 1, 0xe6));
    pub const CVTPS2PD: Self = Self(Opcode::new(0, 1, 0x5a));
    pub const CVTPD2PS: Self = Self(Opcode::new(0x66, 1, 0x5a));
    pub const PMOVSXWD: Self = Self(Opcode::new(0x66, 2, 0x23));
    pub const PMOVSXDQ: Self = Self(Opcode::new(0x66, 2, 0x25));
    pub const PMOVZXDQ: Self = Self(Opcode::new(0x66, 2, 0x35));
    pub const PTEST: Self = Self(Opcode::new(0x66, 2, 0x17));
    pub const PMOVZXBW: Self = Self(Opcode::new(0x66, 2, 0x30));
    pub const PMOVZXBD: Self = Self(Opcode::new(0x66, 2, 0x31));
    pub const PMOVSXBD: Self = Self(Opcode::new(0x66, 2, 0x21));
    pub const PMOVZXWD: Self = Self(Opcode::new(0x66, 2, 0x33));

    pub fn float(operation: FloatOp, precision: Precision) -> Self {
        Self(packed(precision, operation as u8))
    }

    pub fn square_root(precision: Precision) -> Self {
        Self(packed(precision, 0x51))
    }

    /// The byte of the predicate must follow.
    pub fn compare(precision: Precision) -> Self {
        Self(packed(precision, 0xc2))
    }

    /// Adds the product of its sources to its target. Needs [`Cpu::V3`].
    pub fn fused_multiply_add(precision: Precision) -> Self {
        Self(Opcode::new(0x66, 2, 0xb8).sized(precision.size()))
    }

    /// Fills a vector with the lowest lane of its one source. Needs [`Cpu::V3`].
    pub fn broadcast(size: Size) -> Self {
        Self(Opcode::new(0x66, 2, [0x78, 0x79, 0x58, 0x59][size as usize]))
    }
}

impl Assembler {
    pub fn vector(&mut self, operation: VectorOp, width: Width, to: Xmm, left: Xmm, right: impl Into<XmmOrMem>) {
        self.three_operands(operation.0, width, to, left, right.into().into());
    }

    pub fn vector_unary(&mut self, operation: VectorOp, width: Width, to: Xmm, from: impl Into<XmmOrMem>) {
        self.two_operands(operation.0, width, to.0, from.into().into());
    }

    /// `pmovmskb`: gathers the top bit of each byte.
    pub fn byte_signs(&mut self, width: Width, to: Reg, from: Xmm) {
        self.two_operands(Opcode::new(0x66, 1, 0xd7), width, to as u8, from.into());
    }

    /// `pshufd`: each pair of bits in `order` picks a lane.
    pub fn shuffle_ints(&mut self, to: Xmm, from: Xmm, order: u8) {
        self.two_operands(Opcode::new(0x66, 1, 0x70), Width::V128, to.0, from.into());
        self.bytes.push(order);
    }

    /// Fills the narrower vector with copies of an integer.
    pub fn broadcast(&mut self, size: Size, to: Xmm, from: Reg) {
        self.bits_to_xmm(size.max(Size::S32), to, from);
        if self.cpu >= Cpu::V3 {
            return self.vector_unary(VectorOp::broadcast(size), Width::V128, to, to);
        }
        let order = self.constant(u128::from_le_bytes(std::array::from_fn(|byte| byte as u8 % (size.bits() / 8))));
        self.vector(VectorOp::PSHUFB, Width::V128, to, to, order);
    }

    /// Fills a vector of this width with copies of its lowest 128 bits.
    pub fn repeat_halves(&mut self, width: Width, register: Xmm) {
        if width == Width::V256 {
            self.vex(Opcode::new(0x66, 3, 0x38), width, register.0, register.0, register.into());
            self.bytes.push(1);
        }
    }

    /// Takes each byte from `if_set` where the top bit of the mask's is set. Needs [`Cpu::V3`].
    pub fn blend(&mut self, width: Width, to: Xmm, mask: Xmm, if_set: Xmm, if_clear: Xmm) {
        self.vex(Opcode::new(0x66, 3, 0x4c), width, to.0, if_clear.0, if_set.into());
        self.bytes.push(mask.0 << 4);
    }

    /// `vextracti128`
    pub fn upper_half(&mut self, to: Xmm, from: Xmm) {
        self.vex(Opcode::new(0x66, 3, 0x39), Width::V256, from.0, 0, to.into());
        self.bytes.push(1);
    }

    /// The address need not be aligned.
    pub fn load_vector(&mut self, width: Width, to: Xmm, from: Mem) {
        self.two_operands(Opcode::new(0, 1, 0x10), width, to.0, from.into());
    }

    /// The address need not be aligned.
    pub fn store_vector(&mut self, width: Width, to: Mem, from: Xmm) {
        self.two_operands(Opcode::new(0, 1, 0x11), width, from.0, to.into());
    }

    /// Ends a stretch of code that used the wider vectors.
    pub fn vzeroupper(&mut self) {
        if self.cpu >= Cpu::V3 {
            self.raw(&[0xc5, 0xf8, 0x77]);
        }
    }

    pub(super) fn two_operands(&mut self, opcode: Opcode, width: Width, field: u8, rm: Rm) {
        match self.cpu {
            Cpu::V3 | Cpu::V4 => self.vex(opcode, width, field, 0, rm),
            Cpu::V2 => self.legacy(opcode, field, rm),
        }
    }

    pub(super) fn three_operands(&mut self, opcode: Opcode, width: Width, to: Xmm, left: Xmm, mut right: Rm) {
        if self.cpu >= Cpu::V3 {
            return self.vex(opcode, width, to.0, left.0, right);
        }
        if to != left && matches!(right, Rm::Register(number) if number == to.0) {
            self.copy_xmm(FLOAT_SCRATCH, to);
            right = FLOAT_SCRATCH.into();
        }
        self.copy_xmm(to, left);
        self.legacy(opcode, to.0, right);
    }
}
