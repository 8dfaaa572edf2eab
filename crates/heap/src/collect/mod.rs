//! The two collections. Both stop the world.

mod full;
mod references;
mod window;
mod young;

use std::ops::Range;

pub(crate) use self::full::{LiveMap, collect_fully};
pub(crate) use self::young::{Survival, Tenuring, collect_young};
use crate::cards::Cards;
use crate::parallel::Crew;
use crate::roots::{ReferencePolicy, Roots};

/// What either collection works with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub cards: Cards,
    pub roots: &'a dyn Roots,
    pub policy: &'a dyn ReferencePolicy,
    pub crew: &'a Crew,
}

/// Cuts `range` into parts of `size` bytes, of which the last may be shorter.
fn parts(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}
