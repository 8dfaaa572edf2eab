//! Threads: their records, how they stop and sleep, and their monitors.

mod continuation;
mod dump;
mod fault;
mod futex;
mod java_stack;
mod java_thread;
mod lifecycle;
mod lock_stack;
mod lockers;
mod monitor;
mod parker;
mod patience;
mod queues;
mod safepoint;
mod spinning;
mod stack;
mod stack_chunk;
pub mod stalls;
mod thread;
pub mod transition;
mod virtual_thread;

pub use continuation::{Continuation, FramePlace, Mount, Pinned, Progress};
pub use java_stack::{Activity, JavaStack};
pub use java_thread::{JavaThread, ThreadStatus};
pub use lifecycle::{ThreadCounts, thread_counts};
pub use monitor::Stall;
pub use safepoint::World;
pub use stack::{spawn, stack_size_for};
pub use stack_chunk::StackChunk;
pub use thread::Thread;
pub use virtual_thread::VirtualThread;
