//! Hands an element that one iteration stores to the next, which would load it. The stores stay.
//!
//! ```text
//! for (..) a[i] = a[i - 1] + x   =>   p = a[first - 1]; for (..) a[i] = p += x
//! ```
//!
//! Stencils and dynamic programs are bound by this chain, and its way through memory is the longest part.

use calix_ir::{Access, Block, Control, Editor, Inputs, Node, Op, Place, RemarkKind, Stamp, Substitution};
use rustc_hash::FxHashMap;

use super::linear::Linear;
use super::loads::forward;
use super::loops::Entry;

const MIN_TRIPS: f32 = 4.0;
/// A load that runs in a smaller part of the iterations is no bottleneck.
const MIN_SHARE: f32 = 0.3;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let mut changed = false;
    for (id, data) in control.loops.iter().filter(|(_, data)| control.is_reducible && data.is_innermost) {
        let Some(mut entry) = Entry::of(e, &control, id).filter(|_| data.trips >= MIN_TRIPS) else { continue };
        for load in entry.nodes(e).collect::<Vec<_>>() {
            if let Some(element) = Element::read_by(e, &mut entry, load)
                && element.is_stored_ahead(e, &entry)
            {
                changed |= element.carry(e, &entry).is_some();
            }
        }
    }
    changed
}

/// What a load reads, in an array that the loop keeps.
struct Element {
    load: Node,
    access: Access,
    index: Linear,
    /// How far the index moves in an iteration.
    step: i32,
}

/// What a node does to the element of this iteration and to that of the next.
#[derive(PartialEq)]
enum Effect {
    None,
    StoresNext(Node),
    MayChangeNext,
    MayChangeEither,
}

impl Element {
    fn read_by(e: &Editor, entry: &mut Entry, load: Node) -> Option<Self> {
        let Op::Load(access @ Access { place: Place::Element, .. }) = e.op(load) else { return None };
        let (array, control) = (e.input(load, 0), entry.control);
        let fits = !access.order.is_ordered()
            && control.frequency(e.block_of(load)?) >= control.frequency(entry.header) * MIN_SHARE
            && entry.is_invariant(e, array);
        let (index, mut step) = (fits.then(|| Linear::of(e, e.input(load, 1)))?, 0i32);
        for &(term, is_subtracted) in &index.terms {
            let stride = if entry.is_invariant(e, term) { 0 } else { entry.stride(e, term)? };
            step = step.wrapping_add(if is_subtracted { -stride } else { stride } as i32);
        }
        (step != 0).then_some(Self { load, access, index, step })
    }

    fn effect_of(&self, e: &Editor, node: Node) -> Effect {
        match e.op(node) {
            op if !op.kills().is_some_and(|alias| alias.overlaps(self.access.alias())) => Effect::None,
            Op::Store { access, .. } if access == self.access => {
                let is_same_array = e.uncast(e.input(node, 0)) == e.uncast(e.input(self.load, 0));
                match Linear::of(e, e.input(node, 1)).distance_from(&self.index) {
                    None | Some(0) => Effect::MayChangeEither,
                    Some(distance) if distance != self.step => Effect::None,
                    _ if is_same_array => Effect::StoresNext(e.resolve(e.input(node, access.place.arity()))),
                    _ => Effect::MayChangeNext,
                }
            }
            _ => Effect::MayChangeEither,
        }
    }

    /// Whether each iteration leaves a known value for the next, which nothing changes up to the load.
    fn is_stored_ahead(&self, e: &Editor, entry: &Entry) -> bool {
        let mut earlier = entry.nodes(e).take_while(|&node| node != self.load);
        if earlier.any(|node| self.effect_of(e, node) == Effect::MayChangeEither) {
            return false;
        }
        let mut at_end: FxHashMap<Block, bool> = FxHashMap::default();
        for &block in entry.control.body(entry.id) {
            let at_start = block != entry.header && e.predecessors(block).iter().all(|from| at_end[from]);
            let is_known =
                e.block(block).nodes.iter().fold(at_start, |is_known, &node| match self.effect_of(e, node) {
                    Effect::None => is_known,
                    effect => matches!(effect, Effect::StoresNext(_)),
                });
            at_end.insert(block, is_known);
        }
        entry.latches(e).all(|latch| at_end[&latch])
    }

    fn carry(&self, e: &mut Editor, entry: &Entry) -> Option<()> {
        let (position, edges) = (e.position(self.load), e.predecessors(entry.header).len());
        e.position = position;
        let first = self.load_first(e, entry)?;
        let stamp = Stamp::of(e.ty(first));
        let carried = e.new_phi(entry.header, &Inputs::from_elem(first, edges), stamp, position);
        let mut at_end: FxHashMap<Block, Option<Node>> = FxHashMap::default();
        for &block in entry.control.body(entry.id) {
            let incoming: Option<Inputs> = e.predecessors(block).iter().map(|from| *at_end.get(from)?).collect();
            let at_start = incoming.map(|values| e.merge(block, &values));
            let value = e.block(block).nodes.iter().fold(at_start, |value, &node| match self.effect_of(e, node) {
                Effect::None => value,
                Effect::StoresNext(stored) => Some(stored),
                _ => None,
            });
            at_end.insert(block, value);
        }
        for latch in entry.latches(e).collect::<Vec<_>>() {
            let edge = e.predecessor_index(entry.header, latch);
            e.set_operand(carried, edge, at_end[&latch].expect("each iteration stores it"));
        }
        let text = format_args!("removed a load: the iteration before has stored the value");
        e.remark_as(RemarkKind::LoadRemoved, self.load, text);
        let block = e.block_of(self.load).expect("a load is fixed");
        let place = e.block(block).nodes.iter().position(|&node| node == self.load).expect("it is in its block");
        forward(e, block, place, self.load, carried, self.access);
        Some(())
    }

    /// The first iteration might not have made the load, so that its index is in bounds is a guess.
    fn load_first(&self, e: &mut Editor, entry: &Entry) -> Option<Node> {
        let mut on_entry = Substitution::default();
        e.block(entry.header).phis.iter().for_each(|&phi| on_entry.insert(phi, entry.first_value(e, phi)));
        let (array, index) = (e.resolve(e.input(self.load, 0)), self.index.build(e, |e, term| on_entry.value(e, term)));
        let (check, stamp, position) =
            (entry.guess_in_bounds(e, self.load, array, index)?, e.stamp(self.load), e.position);
        let first = e.new_node(Op::Load(self.access), &[array, index, check], None, stamp, position);
        entry.add(e, first);
        Some(first)
    }
}
