//! Allocation, barriers and the collector: generational, moving, precise and parallel. `docs/collector.md` has the design.
//!
//! The crate knows an object only by the `Shape` of its class, and the VM only through [`Roots`] and
//! [`ReferencePolicy`].

mod cache_trial;
mod cards;
mod collect;
mod copy;
mod frozen;
mod heap;
mod memory;
mod object;
mod parallel;
mod policy;
mod roots;
mod spaces;
#[cfg(test)]
mod tests;
mod tlab;
mod verify;
mod x86;

pub use cards::{dirty_card, dirty_cards};
pub use copy::{copy_primitives, copy_references};
pub use frozen::Frozen;
pub use heap::{Collection, Config, Effort, Heap, Pauses, Statistics, Urgency, Usage, is_young};
pub use object::object_size;
pub use parallel::Crew;
pub use roots::{Marking, ReferencePolicy, RootVisitor, Roots};
pub use tlab::{Tlab, TlabHistory};
