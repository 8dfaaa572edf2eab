//! Partial escape analysis: an object is allocated only on the paths where it escapes.
//!
//! ```text
//! p = new Point(a, b); if (rare) sink = p; return p.x   =>   if (rare) sink = new Point(a, b); return a
//! ```
//!
//! A walk over the blocks keeps each new object *virtual*: its stores are remembered, its loads and locks answered, and
//! frame states describe it instead of pointing to it. The first real use *materializes* it there. The method is that of
//! Stadler et al., "Partial Escape Analysis and Scalar Replacement for Java".
//!
//! An allocation needs a state that executes it again. A late one takes that of the last allocation, poll or checkpoint, which is
//! right as long as nothing visible has happened since.
//!
//! The walk is optimistic, above all at loop headers, and leaves the graph alone. When a hope fails it notes the
//! [`Lessons`] and is run again; only a walk with no failure is committed.

mod access;
mod liveness;
mod loops;
mod merge;
mod objects;
mod states;
mod values;

use std::rc::Rc;

use calix_code::ClassId;
use calix_ir::{Block, Control, Editor, Inputs, Node, Op, Place, RemarkKind, Slot, Stamp, sized_map};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::liveness::last_uses;
use self::loops::{Header, Writes};
use self::objects::Objects;

const MAX_WALKS: usize = 8;

pub fn run(e: &mut Editor) -> bool {
    let mut lessons = Lessons::default();
    if !lessons.survey(e) {
        return false;
    }
    let control = Control::compute(e);
    if !control.is_reducible {
        return false;
    }
    e.no_check();
    let last_use = last_uses(e, &control);
    let (nodes, blocks) = (e.node_count(), e.block_count());
    for _ in 0..MAX_WALKS * effort(e).min(4) {
        let mut walk = Walk {
            e,
            control: &control,
            lessons: &mut lessons,
            last_use: last_use.clone(),
            meaning: sized_map(nodes),
            varying: FxHashMap::default(),
            at_end: sized_map(blocks),
            headers: FxHashMap::default(),
            plan: Plan { nodes: sized_map(blocks), ..Plan::default() },
            varying_epoch: 0,
            epochs: 0,
            failed: false,
        };
        control.order.iter().for_each(|&block| walk.block(block));
        if !walk.failed {
            let plan = walk.plan;
            return plan.commit(e);
        }
    }
    false
}

/// What the limits are multiplied by.
fn effort(e: &Editor) -> usize {
    if e.settings.has_guest_frames { 64 } else { 1 }
}

/// What earlier walks have found out.
#[derive(Default)]
struct Lessons {
    /// Allocations that stay where they are.
    kept: FxHashSet<Node>,
    /// Objects that must be real before the loop with this header.
    real_before: FxHashSet<(Block, Node)>,
    /// Objects that change in the loop with this header in a way that its stores do not show.
    changing: FxHashSet<(Block, Node)>,
    writes: FxHashMap<Block, Writes>,
    /// The fields of each class that are written. An object's values are in this order.
    fields: FxHashMap<ClassId, Vec<Slot>>,
    /// The objects that each hollow frame state names.
    names: FxHashMap<Node, Rc<[Node]>>,
}

impl Lessons {
    /// Learns what is plain to see, and says whether any allocation is left to try.
    fn survey(&mut self, e: &Editor) -> bool {
        let mut has_candidate = false;
        for block in e.reverse_postorder() {
            for &node in e.block(block).nodes.iter().rev() {
                let is_allocation = |node| e.op(node).is_allocation();
                let escaping = match (e.op(node), e.inputs(node)) {
                    (Op::Store { access, .. }, [base, .., value]) => {
                        let base = e.uncast(*base);
                        if let (Op::New(class), Place::Field { field, offset }) = (e.op(base), access.place)
                            && e.stamp(e.input(node, 0)) == e.stamp(base)
                        {
                            self.field_index(class, Slot { offset, kind: access.kind, field: Some(field) });
                        }
                        let is_real =
                            self.kept.contains(&base) || matches!(e.op(base), Op::Parameter(_) | Op::Object(_));
                        if is_real { std::slice::from_ref(value) } else { &[] }
                    }
                    (Op::Call { .. } | Op::Return | Op::Unwind | Op::Atomic(..), inputs) => inputs,
                    _ => &[],
                };
                // A guest's arguments are best allocated late, after their boxes, when no store needs a barrier.
                let escaping = if e.settings.has_guest_frames { &[] } else { escaping };
                let escaping = escaping.iter().map(|&input| e.uncast(input));
                self.kept.extend(escaping.filter(|&input| is_allocation(input) && e.block_of(input) == Some(block)));
                has_candidate |= is_allocation(node) && !self.kept.contains(&node);
            }
        }
        has_candidate
    }

    fn field_index(&mut self, class: ClassId, slot: Slot) -> usize {
        let fields = self.fields.entry(class).or_default();
        fields.iter().position(|&other| other == slot).unwrap_or_else(|| {
            fields.push(slot);
            fields.len() - 1
        })
    }
}

/// An object goes by the node that allocated it, its *name*. Objects that merge take the name of the first.
struct Walk<'a, 'e> {
    e: &'a mut Editor<'e>,
    control: &'a Control,
    lessons: &'a mut Lessons,
    /// The rank of the last block that needs a node or, for a name, any node that means the object.
    last_use: SecondaryMap<Node, u32>,
    meaning: SecondaryMap<Node, Meaning>,
    /// The copies of floating nodes that depend on which objects are virtual, and the epoch for which they hold.
    varying: FxHashMap<Node, Node>,
    varying_epoch: u32,
    /// The number of epochs so far.
    epochs: u32,
    /// `None` for a block that cannot run.
    at_end: SecondaryMap<Block, Option<Objects>>,
    headers: FxHashMap<Block, Header>,
    plan: Plan,
    failed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Meaning {
    /// A fixed node means itself; a floating one has not been met.
    #[default]
    Unknown,
    Value(Node),
    Object(Node),
}

/// The changes that a walk would make.
#[derive(Default)]
struct Plan {
    /// Each block's fixed nodes, less its terminator.
    nodes: SecondaryMap<Block, Inputs>,
    operands: Vec<(Node, usize, Node)>,
    new_phis: Vec<(Block, Node)>,
    dropped_phis: FxHashSet<Node>,
    /// Blocks whose terminator takes only this successor, or that end in this deoptimization.
    decided: SecondaryMap<Block, Option<Result<usize, Node>>>,
    visited: Vec<Block>,
    removed: Vec<Node>,
    /// Comparisons of references that were decided.
    comparisons: Vec<Node>,
}

impl Plan {
    fn commit(mut self, e: &mut Editor) -> bool {
        if self.removed.is_empty() {
            return false;
        }
        for &allocation in &self.removed {
            e.remark(allocation, format_args!("an object is allocated only where it escapes, if anywhere"));
        }
        self.comparisons.sort_unstable();
        self.comparisons.dedup();
        for &comparison in &self.comparisons {
            e.remark_as(RemarkKind::ComparisonFolded, comparison, format_args!("== folded: one side has not escaped"));
        }
        for &(node, index, operand) in &self.operands {
            e.set_operand(node, index, operand);
        }
        for &block in &self.visited {
            let terminator = e.terminator(block);
            let data = e.block_mut(block);
            data.nodes.clear();
            data.phis.retain(|phi| !self.dropped_phis.contains(phi));
            std::mem::take(&mut self.nodes[block]).into_iter().chain([terminator]).for_each(|node| e.push(block, node));
        }
        for &(block, phi) in &self.new_phis {
            e.push_phi(block, phi);
        }
        for (block, decision) in self.visited.iter().filter_map(|&block| Some((block, self.decided[block]?))) {
            match decision {
                Ok(successor) => super::simplify::take_only(e, block, successor),
                Err(deoptimization) => {
                    e.block_mut(block).nodes.pop();
                    e.push(block, deoptimization);
                    e.unlink_successors(block);
                }
            }
        }
        super::dead_code::remove_unreachable(e);
        true
    }
}

impl Walk<'_, '_> {
    fn block(&mut self, block: Block) {
        let Some(mut objects) = self.enter(block) else { return };
        self.plan.visited.push(block);
        for index in 0..self.e.block(block).nodes.len() {
            let node = self.e.block(block).nodes[index];
            self.e.position = self.e.position(node);
            if self.virtualize(&mut objects, block, node) {
                continue;
            }
            let operands = self.keep(&mut objects, block, node);
            let op = self.e.op(node);
            match (op, operands.first().map(|&first| self.e.op(first))) {
                (Op::Branch, Some(Op::Truth(value))) => self.plan.decided[block] = Some(Ok(usize::from(!value))),
                (Op::Guard { expects, reason, action }, Some(Op::Truth(value))) if value != expects => {
                    let exit =
                        self.new_node(Op::Deoptimize { reason, action }, &[], operands.last().copied(), Stamp::VOID);
                    self.plan.decided[block] = Some(Err(exit));
                    return;
                }
                _ if !op.is_terminator() => self.plan.nodes[block].push(node),
                _ => {}
            }
        }
        self.at_end[block] = Some(objects);
        if let &[next] = self.e.successors(block)
            && self.headers.contains_key(&next)
        {
            self.close_loop(block, next);
        }
    }

    /// The objects at the start of a block, or `None` if it cannot run.
    fn enter(&mut self, block: Block) -> Option<Objects> {
        match *self.e.predecessors(block) {
            [] => Some(Objects::default()),
            [from] if self.e.block(block).phis.is_empty() => {
                let is_taken = self.plan.decided[from]
                    .is_none_or(|decision| decision.is_ok_and(|side| self.e.successors(from)[side] == block));
                let mut objects = self.at_end[from].as_ref().filter(|_| is_taken)?.clone();
                objects.forget_dead(|name| self.last_use[name] >= self.control.rank(block));
                Some(objects)
            }
            _ if self.control.loop_at(block).is_some() => self.open_loop(block),
            _ => self.merge(block),
        }
    }

    fn new_node(&mut self, op: Op, inputs: &[Node], state: Option<Node>, stamp: Stamp) -> Node {
        self.e.graph.new_node(op, inputs, state, stamp, self.e.position)
    }

    fn new_epoch(&mut self) -> u32 {
        self.epochs += 1;
        self.epochs
    }

    /// Leaves the allocation where it is in the next walk. The rest of this one only looks for more lessons.
    fn give_up(&mut self, name: Node) {
        self.lessons.kept.insert(name);
        self.failed = true;
    }
}
