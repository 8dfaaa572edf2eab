//! Shortens the chain of integer operations that leads from one iteration to the next, which bounds a loop's speed.
//!
//! ```text
//! h = (h * 31 + a) * 31 + b   =>   h = h * 961 + (a * 31 + b)
//! ```

use calix_ir::{Binary, Control, Editor, Node, Op, Unary};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::dead_code::count_uses;
use super::loops::Entry;

const MIN_TRIPS: f32 = 4.0;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let (mut uses, mut changed) = (None, false);
    for id in control.loops.keys().filter(|&id| control.loops[id].is_innermost && control.loops[id].trips >= MIN_TRIPS)
    {
        let Some(mut entry) = Entry::of(e, &control, id) else { continue };
        let is_carried = |&phi: &Node| e.op(phi) == Op::Phi && e.ty(phi).is_integer() && entry.stride(e, phi).is_none();
        let mut on_chain: FxHashSet<Node> = e.block(entry.header).phis.iter().copied().filter(is_carried).collect();
        if on_chain.is_empty() {
            continue;
        }
        let mut values = entry.varying_values(e);
        values.retain(|&node| {
            e.inputs(node).iter().any(|&input| on_chain.contains(&e.resolve(input))) && on_chain.insert(node)
        });
        let uses = uses.get_or_insert_with(|| count_uses(e, &control.order));
        let mut chains = Chains { uses, on_chain, absorbed: FxHashSet::default() };
        values.into_iter().rev().for_each(|node| changed |= chains.shorten(e, node));
    }
    changed
}

struct Chains<'a> {
    uses: &'a SecondaryMap<Node, u32>,
    /// What depends on a carried value.
    on_chain: FxHashSet<Node>,
    /// Operations that became part of a later one.
    absorbed: FxHashSet<Node>,
}

/// One operation on the chain, as `factor * earlier ± other`.
struct Link {
    earlier: Node,
    factor: i64,
    /// The operand that is not on the chain, and whether it is subtracted.
    other: Option<(Node, bool)>,
}

impl Chains<'_> {
    fn link(&self, e: &Editor, node: Node) -> Option<Link> {
        let (Op::Binary(op), true) = (e.op(node), e.ty(node).is_integer()) else { return None };
        let [x, y] = e.args(node).map(|input| e.resolve(input));
        Some(match (op, self.on_chain.contains(&x), self.on_chain.contains(&y)) {
            (Binary::Add | Binary::Sub, true, false) => {
                Link { earlier: x, factor: 1, other: Some((y, op == Binary::Sub)) }
            }
            (Binary::Add, false, true) => Link { earlier: y, factor: 1, other: Some((x, false)) },
            (Binary::Mul, true, false) => Link { earlier: x, factor: e.as_integer(y)?, other: None },
            _ => return None,
        })
    }

    fn shorten(&mut self, e: &mut Editor, node: Node) -> bool {
        let mut links: Vec<Link> = self.link(e, node).filter(|_| !self.absorbed.contains(&node)).into_iter().collect();
        while let Some(inner) = links.last().map(|link| link.earlier).filter(|&inner| self.uses[inner] == 1)
            && let Some(link) = self.link(e, inner)
        {
            self.absorbed.insert(inner);
            links.push(link);
        }
        let ty = e.ty(node);
        let factor = ty.wrap(links.iter().fold(1, |factor: i64, link| factor.wrapping_mul(link.factor)));
        // A shift and a subtraction, side by side, are quicker than a multiplication.
        let shift =
            Some(factor.wrapping_add(1)).filter(|&power| power > 4 && power.count_ones() == 1).map(i64::trailing_zeros);
        let is_as_short_as_can_be = match &links[..] {
            [] | [_] => true,
            [Link { other: Some(_), .. }, Link { other: None, .. }] => shift.is_none(),
            _ => false,
        };
        if is_as_short_as_can_be {
            return false;
        }
        e.position = e.position(node);
        let (start, mut rest) = (links[links.len() - 1].earlier, e.integer(ty, 0));
        for link in links.iter().rev() {
            rest = e.binary_with(Binary::Mul, rest, link.factor);
            if let Some((other, is_subtracted)) = link.other {
                let other = if is_subtracted { e.unary(Unary::Neg, other) } else { other };
                rest = e.binary(Binary::Add, rest, other);
            }
        }
        let scaled = match shift {
            Some(shift) => {
                rest = e.binary(Binary::Sub, rest, start);
                e.binary_with(Binary::Shl, start, shift.into())
            }
            None => e.binary_with(Binary::Mul, start, factor),
        };
        let new = e.binary(Binary::Add, scaled, rest);
        if new != node {
            e.replace(node, new);
        }
        new != node
    }
}
