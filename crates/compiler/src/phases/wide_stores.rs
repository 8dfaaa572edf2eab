//! Joins the stores of a number's bytes, or of constants, to neighbouring elements.
//!
//! ```text
//! b[i] = (byte) (x >> 8); b[i + 1] = (byte) x   =>   the two bytes at b[i] = reverseBytes((short) x)
//! ```
//!
//! The wide store takes the place of the last. A bounds check between the stores then comes before all of them, so it
//! takes the frame state of the first store's check. After a failure, the stores stay apart.

use calix_code::{Action, Reason};
use calix_ir::{
    Access, Binary, Block, Comparison, Conversion, Editor, Kind, Node, Op, Order, Place, RemarkKind, Type, Unary,
};
use smallvec::SmallVec;

use super::linear::Linear;

pub fn run(e: &mut Editor) -> bool {
    let mut changed = false;
    for block in e.reverse_postorder() {
        for start in 0..e.block(block).nodes.len() {
            let pieces = pieces_from(e, block, start);
            let mut kinds = [Kind::Long, Kind::Int, Kind::Short].into_iter();
            changed |= kinds.any(|kind| join(e, block, &pieces, kind).is_some());
        }
    }
    changed
}

/// The store of one byte.
struct Piece {
    /// Its place in the block.
    place: usize,
    store: Node,
    /// From the index of the first piece.
    distance: i32,
    /// Its bounds check, if that comes right before it.
    guard: Option<Node>,
}

fn is_byte_store(op: Op) -> bool {
    matches!(op, Op::Store { access, .. } if access == Access::plain(Place::Element, Kind::Byte))
}

fn is_field_store(op: Op) -> bool {
    matches!(op, Op::Store { access: Access { place: Place::Field { .. }, order: Order::Plain, .. }, .. })
}

/// The stores to one array that follow each other with nothing between them but their own checks, or else stores to fields.
fn pieces_from(e: &Editor, block: Block, start: usize) -> SmallVec<[Piece; 8]> {
    let (nodes, mut pieces) = (&e.block(block).nodes, SmallVec::<[Piece; 8]>::new());
    if !is_byte_store(e.op(nodes[start])) {
        return pieces;
    }
    let (array, first) = (e.uncast(e.input(nodes[start], 0)), Linear::of(e, e.input(nodes[start], 1)));
    let makes_code = |&(_, &node): &(usize, &Node)| !matches!(e.op(node), Op::Anchor | Op::Forward);
    let mut before = nodes[..start].iter().enumerate().rfind(makes_code).map(|(_, &node)| node);
    let mut has_stored_field = false;
    for (place, &store) in nodes.iter().enumerate().skip(start).filter(makes_code) {
        // Later checks move, which they cannot do across a store to a field.
        let has_later_checks = pieces.iter().skip(1).any(|piece| piece.guard.is_some());
        if before.is_none() && !has_stored_field && matches!(e.op(store), Op::Guard { .. }) {
            before = Some(store);
            continue;
        } else if before.is_none() && !has_later_checks && is_field_store(e.op(store)) {
            has_stored_field = true;
            continue;
        } else if !is_byte_store(e.op(store)) || e.uncast(e.input(store, 0)) != array || pieces.len() == 8 {
            break;
        }
        let guard = before.filter(|&guard| is_bounds_check(e, guard, store));
        let Some(distance) = Linear::of(e, e.input(store, 1)).distance_from(&first) else { break };
        if place > start && guard != before {
            break;
        }
        pieces.push(Piece { place, store, distance, guard });
        before = None;
    }
    pieces
}

fn is_bounds_check(e: &Editor, guard: Node, store: Node) -> bool {
    matches!(e.op(guard), Op::Guard { expects: true, reason: Reason::BoundsCheck, .. })
        && e.resolve(e.input(store, 2)) == guard
        && e.op(e.input(guard, 0)) == Op::Compare(Comparison::Below)
        && e.uncast(e.input(e.input(guard, 0), 0)) == e.uncast(e.input(store, 1))
}

fn join(e: &mut Editor, block: Block, pieces: &[Piece], kind: Kind) -> Option<()> {
    let pieces = pieces.get(..1 << kind.size_log2())?;
    let mut in_order: SmallVec<[&Piece; 8]> = pieces.iter().collect();
    in_order.sort_by_key(|piece| piece.distance);
    in_order.windows(2).all(|pair| pair[0].distance.checked_add(1) == Some(pair[1].distance)).then_some(())?;
    let later_guards = || pieces[1..].iter().filter_map(|piece| piece.guard);
    let may_move =
        |guard| pieces[0].guard.is_some() && !e.oracle.has_failed(e.speculation(guard), Reason::LoopPredicate);
    later_guards().all(may_move).then_some(())?;

    let last = &pieces[pieces.len() - 1];
    e.position = e.position(last.store);
    let bytes: SmallVec<[Node; 8]> = in_order.iter().map(|piece| e.uncast(e.input(piece.store, 3))).collect();
    let value = whole_value(e, &bytes, kind)?;
    for guard in later_guards() {
        let op = Op::Guard { expects: true, reason: Reason::LoopPredicate, action: Action::Recompile };
        let (condition, state) = (e.input(guard, 0), pieces[0].guard.and_then(|first| e.state(first)));
        // The checks of the two ends cover what lies between them.
        if [in_order[0].guard, in_order[pieces.len() - 1].guard].contains(&Some(guard)) {
            e.rewrite(guard, op, &[condition], state);
        } else {
            postpone(e, block, guard, last.place);
        }
    }
    let index = e.convert(Conversion::ZeroExtend, e.input(in_order[0].store, 1), Type::Long);
    let (array, offset) = (e.input(last.store, 0), e.binary_with(Binary::Add, index, Kind::Byte.array_base().into()));
    e.remark_as(RemarkKind::StoreRemoved, last.store, format_args!("joined {} stores of bytes", pieces.len()));
    pieces[..pieces.len() - 1].iter().for_each(|piece| e.rewrite(piece.store, Op::Anchor, &[], None));
    let store = Op::Store { access: Access::plain(Place::InArray(Kind::Byte), kind), barrier: false };
    e.rewrite(last.store, store, &[array, offset, value], None);
    Some(())
}

/// Removes a guard that holds from the node at `place` on, and keeps what depends on it below there.
fn postpone(e: &mut Editor, block: Block, guard: Node, place: usize) {
    let position = e.position;
    let anchor = e.new_node(Op::Anchor, &[], None, calix_ir::Stamp::VOID, position);
    e.insert(block, place + 1, anchor);
    e.replace(guard, anchor);
}

/// The value whose bytes, from the lowest on, these are.
fn whole_value(e: &mut Editor, bytes: &[Node], kind: Kind) -> Option<Node> {
    if let Some(constant) = bytes.iter().try_rfold(0, |whole, &byte| Some(whole << 8 | e.as_integer(byte)? & 0xff)) {
        return Some(e.integer(kind.ty(), constant));
    }
    let parts: SmallVec<[(Node, i64); 8]> = bytes.iter().map(|&byte| source_of(e, byte)).collect();
    let (source, lowest) = *parts.iter().min_by_key(|part| part.1)?;
    let (expected, bits) =
        (|| (lowest..).step_by(8).map(|shift| (source, shift)).take(bytes.len()), 8 * bytes.len() as i64);
    let is_reversed = parts.iter().rev().copied().eq(expected());
    (lowest + bits <= e.ty(source).bits().into() && (is_reversed || parts.iter().copied().eq(expected())))
        .then_some(())?;
    let value = e.binary_with(Binary::UShr, source, lowest);
    let value = e.convert(Conversion::Numeric, value, kind.ty());
    if !is_reversed {
        return Some(value);
    }
    let reversed = e.unary(Unary::ReverseBytes, value);
    Some(e.binary_with(Binary::UShr, reversed, i64::from(kind.ty().bits()) - bits))
}

/// The number in which the lowest byte of a value lies, and at which bit.
fn source_of(e: &Editor, mut byte: Node) -> (Node, i64) {
    loop {
        byte = match (e.op(byte), e.inputs(byte)) {
            _ if let Some(inner) = e.same_under_mask(byte, 0xff) => e.uncast(inner),
            (Op::Convert(Conversion::Numeric), &[wide]) if e.ty(wide) == Type::Long => e.uncast(wide),
            (Op::Binary(Binary::Shr | Binary::UShr), &[source, shift]) if let Some(shift) = e.as_integer(shift) => {
                return (e.uncast(source), shift);
            }
            _ => return (byte, 0),
        };
    }
}
