//! The instructions of the low-level form that work on vectors and masks.
//!
//! Nearly all are a [`Packed`], which is one machine instruction. Selection spells longer idioms out in those, so the
//! allocator finds their temporaries and keeps their constants in registers where it can.

use super::operation::{Address, Source};
use super::{VectorOp, Width};
use crate::lir::Value;

/// `to = left op right`, or `to = op right`. The values may be in any bank that suits the instruction.
#[derive(Clone, Copy)]
pub struct Packed {
    pub op: VectorOp,
    pub width: Width,
    pub to: Value,
    pub left: Option<Value>,
    pub right: Source,
    /// A vector in memory may stand for `right`.
    pub takes_memory: bool,
    pub extra: Extra,
}

/// One more input.
#[derive(Clone, Copy)]
pub enum Extra {
    None,
    /// What the target must hold at first.
    Start(Value),
    /// The mask of a blend: a mask register, or without AVX-512 a vector.
    Chooser(Value),
    /// A mask register, whose false lanes become zero.
    Zeroing(Value),
    /// A mask register, whose false lanes stay those of `left`.
    Merging(Value),
}

/// The mask is a mask register, or without AVX-512 a vector.
#[derive(Clone, Copy)]
pub struct PackedStore {
    pub op: VectorOp,
    pub width: Width,
    pub address: Address,
    pub value: Value,
    pub mask: Option<Value>,
}

/// A gather or a scatter.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub op: VectorOp,
    pub width: Width,
    /// It is a result unless the instruction `stores`.
    pub value: Value,
    pub stores: bool,
    pub base: Value,
    pub indices: Value,
    pub scale: u8,
    pub mask: Value,
}
