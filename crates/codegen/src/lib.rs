//! The assembler, and the way from a graph to machine code.
//!
//! Instruction selection turns a scheduled graph into [`lir`], the [`allocator`] places its values, and emission
//! writes the blocks in the order of [`block_order`]. Only the first and the last step know the machine.

#![forbid(unsafe_code)]

mod allocator;
mod block_order;
mod lir;
mod moves;
mod site_table;
pub mod x86;

use calix_code::CompiledMethod;
use calix_ir::{Graph, Oracle, Schedule};

pub use x86::Cpu;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub cpu: Cpu,
    /// Checks the register allocation and the reference maps, and panics if they are wrong.
    pub verify: bool,
    /// Each poll also counts the thread's `POLL_COUNTDOWN` down, and calls its stub when that runs out.
    pub count_polls: bool,
    /// Fills in [`CompiledMethod::origins`].
    pub origins: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { cpu: Cpu::host(), verify: false, count_polls: false, origins: false }
    }
}

/// Makes the machine code of a graph. The caller fills in the dependencies.
pub fn generate(graph: &Graph, schedule: &Schedule, oracle: &dyn Oracle, options: Options) -> CompiledMethod {
    let (function, operations) = x86::select(graph, schedule, oracle, options.cpu);
    let allocation = allocator::allocate(&function, x86::abi::allocatable(options.cpu, function.has_vectors));
    if options.verify {
        allocator::check(&function, &allocation);
    }
    x86::emit(&function, &operations, &allocation, options)
}
