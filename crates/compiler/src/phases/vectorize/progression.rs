//! Integers that move by a constant in each iteration.

use calix_ir::{Binary, Conversion, Editor, Node, Op, Type, Unary};
use rustc_hash::FxHashMap;

use crate::phases::loops::Entry;

/// With no larger a step, what an int can count does not come near the end of the longs.
const MAX_STEP: u64 = 1 << 24;

/// `first + step * iteration`, which wraps as its type does. `first` can be had ahead of the loop.
#[derive(Clone, Copy, PartialEq)]
pub struct Progression {
    pub first: Node,
    pub step: i64,
}

#[derive(Default)]
pub struct Progressions {
    known: FxHashMap<Node, Option<Progression>>,
    /// The ints that were taken not to wrap, since they became longs.
    pub widened: Vec<Progression>,
}

impl Progressions {
    /// Notes a phi of the header that is one, and gives its step.
    pub fn add_phi(&mut self, e: &Editor, entry: &Entry, phi: Node, next: Node) -> Option<i64> {
        let (base, step) = e.split_offset(e.uncast(next));
        let counts = e.ty(phi).is_integer() && e.uncast(base) == phi && step.unsigned_abs() <= MAX_STEP;
        self.known.insert(phi, counts.then(|| Progression { first: entry.first_value(e, phi), step }));
        counts.then_some(step)
    }

    pub fn of(&mut self, e: &mut Editor, entry: &mut Entry, node: Node) -> Option<Progression> {
        let bare = e.uncast(node);
        if !e.ty(node).is_integer() {
            return None;
        } else if let Some(first) = invariant(e, entry, node) {
            return Some(Progression { first, step: 0 });
        } else if let Some(&known) = self.known.get(&bare) {
            return known;
        }
        let found = self.derive(e, entry, bare).filter(|found| found.step.unsigned_abs() <= MAX_STEP);
        self.known.insert(bare, found);
        found
    }

    fn derive(&mut self, e: &mut Editor, entry: &mut Entry, node: Node) -> Option<Progression> {
        use Binary::*;
        let (op, ty) = (e.op(node), e.ty(node));
        if !matches!(op, Op::Binary(Add | Sub | Mul | Shl) | Op::Unary(Unary::Neg) | Op::Convert(Conversion::Numeric)) {
            return None;
        }
        let x = self.of(e, entry, e.input(node, 0))?;
        let Op::Binary(op) = op else {
            if e.is_widened_int(node) && !self.widened.contains(&x) {
                self.widened.push(x);
            }
            let step = if op == Op::Unary(Unary::Neg) { -x.step } else { x.step };
            return Some(Progression { first: e.pure(op, &[x.first], ty), step });
        };
        let y = self.of(e, entry, e.input(node, 1))?;
        let constant = e.as_integer(y.first).filter(|_| y.step == 0);
        let step = match op {
            Add => x.step + y.step,
            Sub => x.step - y.step,
            Mul => x.step.checked_mul(constant?)?,
            _ => x.step.checked_mul(1 << (constant? & i64::from(ty.bits() - 1)))?,
        };
        Some(Progression { first: e.binary(op, x.first, y.first), step })
    }
}

/// The node, or what is under its casts, if that can be had ahead of the loop.
pub fn invariant(e: &Editor, entry: &mut Entry, mut node: Node) -> Option<Node> {
    while !entry.is_invariant(e, node) {
        node = matches!(e.op(node), Op::Cast | Op::Forward).then(|| e.input(node, 0))?;
    }
    Some(node)
}

pub fn widen(e: &mut Editor, integer: Node) -> Node {
    e.convert(Conversion::Numeric, integer, Type::Long)
}
