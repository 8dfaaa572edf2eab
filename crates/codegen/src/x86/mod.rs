//! x86-64: the macro assembler that every tier uses, and the optimizing compiler's back end.

pub mod abi;
mod assembler;
mod cpu;
mod disassembler;
mod emit;
mod operands;
mod operation;
mod packed;
mod routines;
mod select;
mod sequences;

pub use assembler::{Alu, Assembler, Code, FloatOp, Label, Position, Shift, VectorOp, Width};
pub use cpu::Cpu;
pub use disassembler::{disassemble, measure_access};
pub(crate) use emit::emit;
pub use operands::Reg::*;
pub use operands::Size::*;
pub use operands::{Cond, Imm, Mem, Operand, Precision, Reg, Size, Xmm, XmmOrMem};
pub(crate) use select::select;
