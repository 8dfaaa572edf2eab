//! What is read from x86-64 instructions, and how outside tools name this machine.

mod decode;
mod stack;

use gimli::{Register, X86_64};

pub use decode::{Instruction, Role, decode};
pub use stack::{Depth, SizedFrame, Stack, follow_stack};

pub const ELF_MACHINE: u16 = 62;
pub const STACK_POINTER: Register = X86_64::RSP;
pub const RETURN_ADDRESS: Register = X86_64::RA;
/// The byte that a debugger puts at a breakpoint.
pub const BREAKPOINT: u8 = 0xcc;
