//! Objects, allocation, barriers and the collector.

mod cards;
mod roots;
mod tlab;

pub use cards::{dirty_card, dirty_cards};
pub use roots::{ReferencePolicy, RootVisitor, Roots};
pub use tlab::{Tlab, TlabHistory};
