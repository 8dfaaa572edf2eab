//! Moves invariant guards and loads ahead of their loops, inner loops first. The scheduler does so for pure values.
//!
//! ```text
//! for (..) sum += this.a[i]   =>   a = this.a; guard a != null; for (..) sum += a[i]
//! ```
//!
//! A load can move once the checks under its inputs have. A guard that moves deoptimizes to the start of the loop, so
//! the lower tier still throws at the right point.

use calix_ir::{Access, Binary, Comparison, Control, Editor, Graph, Node, Op, Order, Place, RemarkKind, Test};
use rustc_hash::FxHashMap;

use super::loops::{Entry, Kills};

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let kills = Kills::of_loops(e, &control);
    let mut changed = false;
    for id in control.loops.keys().rev() {
        if let Some(mut entry) = Entry::of(e, &control, id) {
            changed |= hoist_from(e, &mut entry, &kills[id]);
            changed |= control.loops[id].is_innermost && reassociate(e, &mut entry);
        }
    }
    changed
}

fn hoist_from(e: &mut Editor, entry: &mut Entry, kills: &Kills) -> bool {
    let mut guards: FxHashMap<Test, Node> = FxHashMap::default();
    let mut changed = false;
    for &block in entry.control.body(entry.id) {
        if entry.control.innermost_loop(block) != Some(entry.id) || !entry.is_worth_leaving(block) {
            continue;
        }
        for node in e.block(block).nodes.clone() {
            match e.op(node) {
                Op::Guard { expects, reason, .. }
                    if entry.is_invariant(e, e.input(node, 0)) && entry.may_speculate(e, node) =>
                {
                    e.remark_as(
                        RemarkKind::CheckHoisted,
                        node,
                        format_args!("{} moved ahead of the loop", reason.check()),
                    );
                    let (test, position) = (Test { condition: e.input(node, 0), expects }, e.position(node));
                    let ahead = *guards.entry(test).or_insert_with(|| entry.add_guard(e, test, position));
                    e.replace(node, ahead);
                }
                Op::Load(access)
                    if can_move(e, entry, kills, node, access) || check_ahead(e, entry, kills, node, access) =>
                {
                    let place = e.named_place(access.place);
                    e.remark_as(RemarkKind::LoadHoisted, node, format_args!("load of {place} moved ahead of the loop"));
                    entry.add(e, node);
                }
                _ => continue,
            }
            changed = true;
        }
        let mut nodes = std::mem::take(&mut e.block_mut(block).nodes);
        nodes.retain(|node| e.block_of(*node) == Some(block));
        e.block_mut(block).nodes = nodes;
    }
    changed
}

/// `(varying + a) + b => varying + (a + b)`, which leaves one operation in the loop. A constant `b` is free in an
/// address, and stays.
fn reassociate(e: &mut Editor, entry: &mut Entry) -> bool {
    let mut changed = false;
    for node in entry.varying_values(e) {
        let Op::Binary(op @ (Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)) = e.op(node) else {
            continue;
        };
        let mut split = |e: &Editor, node: Node| {
            let [x, y] = e.args(node).map(|input| e.resolve(input));
            [(x, y), (y, x)].into_iter().find(|&(_, other)| entry.is_invariant(e, other))
        };
        if e.ty(node).is_integer()
            && let Some((inner, b)) =
                split(e, node).filter(|&(inner, b)| e.op(inner) == Op::Binary(op) && !e.op(b).is_constant())
            && let Some((varying, a)) = split(e, inner)
        {
            e.position = e.position(node);
            let both = e.binary(op, a, b);
            // The simplifier would take `(x + m) + (y + n)` apart again.
            if e.split_offset(varying).1 == 0 || e.split_offset(both).1 == 0 {
                let new = e.binary(op, varying, both);
                e.replace(node, new);
                changed = true;
            }
        }
    }
    changed
}

fn can_move(e: &mut Editor, entry: &mut Entry, kills: &Kills, load: Node, access: Access) -> bool {
    !kills.disturbs(access.alias(), access.property, access.order == Order::Immutable)
        && is_safe_ahead(e, entry, load, access)
}

/// Gives an invariant element a bounds check of its own ahead of the loop, if it has none since tests in the loop imply
/// it. That is the lot of `rows[i - 1]` next to `rows[i]`.
fn check_ahead(e: &mut Editor, entry: &mut Entry, kills: &Kills, load: Node, access: Access) -> bool {
    let (Place::Element, &[array, index, _]) = (access.place, e.inputs(load)) else { return false };
    let [array, index] = [e.resolve(array), e.uncast(index)];
    if access.order.is_ordered()
        || kills.disturbs(access.alias(), access.property, access.order == Order::Immutable)
        || ![array, index].iter().all(|&input| entry.is_invariant(e, input))
        || e.op(e.resolve(e.input(load, 2))) != Op::Anchor
    {
        return false;
    }
    e.position = e.position(load);
    let check = entry.guess_in_bounds(e, load, array, index);
    check.map(|check| e.rewrite(load, Op::Load(access), &[array, index, check], None)).is_some()
}

/// Whether a load reads one place in every iteration, and could read it before the loop.
pub fn is_safe_ahead(e: &mut Editor, entry: &mut Entry, load: Node, access: Access) -> bool {
    !access.order.is_ordered()
        && e.inputs(load).iter().all(|&input| entry.is_invariant(e, input))
        && match access.place {
            // The class in the stamp is what proves that the object has the field.
            Place::Field { .. } => e.stamp(e.input(load, 0)).reference().class.is_some(),
            Place::Element => e.stamp(e.input(load, 0)).reference().class.is_some() && is_checked(e, load),
            Place::Thread(_) => true,
            Place::InArray(_) | Place::Raw => false,
        }
}

/// Whether the index is in bounds wherever the load's inputs are available. A bounds check that was folded may have
/// relied on a cast of the length, which is no input.
fn is_checked(e: &mut Editor, load: Node) -> bool {
    let [array, index, check] = e.args(load).map(|input| e.resolve(input));
    if e.op(check) != Op::Anchor || e.block_of(check) != Some(Graph::ENTRY) {
        return true;
    }
    let length = e.array_length(array);
    let in_bounds = e.compare(Comparison::Below, index, length);
    e.decided(in_bounds) == Some(true)
}
