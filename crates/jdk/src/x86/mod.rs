//! What this crate knows of x86-64 and its System V calling convention.

mod c_call;
mod callback;
mod context;
mod recovery;
mod variadic;

pub(crate) use c_call::{CArguments, CResult};
pub(crate) use callback::{CallerRegisters, callback_entry};
pub(crate) use context::SignalContext;
pub(crate) use recovery::{abandon_attempt, attempt, on_stack};
pub(crate) use variadic::{VaList, variadic_entry};

/// Libraries take it as the mark of AMD's processors.
pub(crate) fn has_sse4a() -> bool {
    is_x86_feature_detected!("sse4a")
}
