//! x86-64: the macro assembler that every tier uses, and the optimizing compiler's back end.

pub mod abi;
mod assembler;
mod disassembler;
mod emit;
mod operands;
mod operation;
mod routines;
mod select;
mod sequences;

pub use assembler::{Alu, Assembler, Code, FloatOp, Label, Position, Shift, VectorOp, Width};
pub use disassembler::{disassemble, measure_access};
pub(crate) use emit::emit;
pub use operands::Reg::*;
pub use operands::Size::*;
pub use operands::{Cond, Imm, Mem, Operand, Precision, Reg, Size, Xmm, XmmOrMem};
pub(crate) use select::select;

/// The instructions that code may use, by the microarchitecture levels of the System V ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    /// SSE4.2 and POPCNT.
    V2,
    /// Also AVX2, BMI1, BMI2, FMA and LZCNT.
    V3,
}

impl Cpu {
    /// Whether the back end can make code of [`Op::Vector`](calix_ir::Op::Vector).
    pub fn has_vector_loops(self) -> bool {
        self == Self::V3
    }

    /// The level of this machine.
    pub fn host() -> Self {
        let v3 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("lzcnt");
        if v3 { Self::V3 } else { Self::V2 }
    }
}
