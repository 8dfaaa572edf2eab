//! Java exceptions as Rust values.

mod backtrace;
mod implicit;
mod throw;

pub use backtrace::{Backtrace, TraceFrame};
pub use throw::{Thrown, Throws};
