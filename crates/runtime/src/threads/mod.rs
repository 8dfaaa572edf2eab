//! Threads: their records, how they stop and sleep, and their monitors.

mod dump;
mod fault;
mod futex;
mod java_thread;
mod lifecycle;
mod lock_stack;
mod monitor;
mod parker;
mod safepoint;
mod stack;
mod thread;
pub mod transition;

pub use java_thread::{JavaThread, ThreadStatus};
pub use lifecycle::{ThreadCounts, thread_counts};
pub use monitor::Stall;
pub use safepoint::World;
pub use stack::{spawn, stack_size_for};
pub use thread::Thread;
