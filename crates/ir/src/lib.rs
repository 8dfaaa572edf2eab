//! The graph of the optimizing compiler. It knows neither bytecode nor machines.
//!
//! A skeleton of blocks holds, in order, every node that has an effect, reads mutable memory or may deoptimize. Pure
//! values float: they are simplified and numbered as an [`Editor`] makes them, and get a place only in a [`Schedule`].

#![forbid(unsafe_code)]

mod access;
mod check;
mod control;
mod editor;
mod evaluate;
mod fold;
mod graph;
mod locks;
mod memory;
mod op;
mod oracle;
mod refresh;
mod remark;
mod schedule;
mod simplify;
mod stamp;
mod summary;
mod text;
mod vector;

pub use access::{Access, Atomic, Kind, Place, Property};
pub use control::{Control, Loop, LoopData};
pub use editor::{Editor, Test};
pub use evaluate::{Callees, Heap, Object, Outcome, evaluate};
pub use fold::{compress_bits, expand_bits};
pub use graph::{Block, BlockData, Graph, Inputs, Node, Position, PositionData, Settings, Undo};
pub use memory::{Alias, Order, Rules};
pub use op::{
    Binary, Callee, Case, Comparison, Conversion, Division, Frame, LeafEffect, OnThrow, Op, Shape, ShapeId, Slot,
    SwitchId, Unary,
};
pub use oracle::{ClassFacts, Constant, Oracle};
pub use refresh::{Refresher, Substitution};
pub use remark::{Named, Remark, RemarkKind, Remarks, Subject};
pub use schedule::{Schedule, ScheduledBlock};
pub use simplify::infer;
pub use stamp::{IntStamp, Nullness, RefStamp, Stamp, Type};
pub use summary::{Escape, Leak, Role, Summaries, Summary};
pub use text::parse;
pub use vector::{AccessInputs, Bounded, Lane, LanesId, Species, Vector, VectorAccess, VectorUnit};

use calix_code::named_enum;
use cranelift_entity::{EntityRef, SecondaryMap};

/// A side table that already has room for `count` keys.
pub fn sized_map<K: EntityRef, V: Clone + Default>(count: usize) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::new();
    map.resize(count);
    map
}
