//! The uses that need a box as an object, and the choice of where to allocate it.

use calix_code::Resume;
use calix_ir::{Block, Control, Editor, Node, Op, sized_map};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Boxes;

/// An operand of a fixed node or a phi.
pub struct Use {
    pub user: Node,
    pub operand: usize,
    /// Where an allocation for it would stand: in this block, before this node, which has this index.
    pub block: Block,
    pub before: Node,
    pub order: usize,
    /// A state from which execution could be repeated up to there.
    pub resume: Option<Node>,
}

pub struct Uses {
    by_box: FxHashMap<Node, Vec<Use>>,
    /// The boxes that must be one object from their definition on: they are locked, or a floating node needs them.
    pinned: FxHashSet<Node>,
    resume_at_end: SecondaryMap<Block, Option<Node>>,
    is_searched: SecondaryMap<Node, bool>,
}

impl Uses {
    pub(super) fn find(e: &Editor, control: &Control, boxes: &Boxes) -> Self {
        let mut uses = Self {
            by_box: FxHashMap::default(),
            pinned: FxHashSet::default(),
            resume_at_end: sized_map(e.block_count()),
            is_searched: sized_map(e.node_count()),
        };
        for &block in &control.order {
            // A predecessor that comes later has no state yet.
            let mut incoming = e.predecessors(block).iter().map(|&from| uses.resume_at_end[from]);
            let mut resume = incoming.next().flatten().filter(|&first| incoming.all(|other| other == Some(first)));
            for (order, &node) in e.block(block).nodes.iter().enumerate().filter(|&(_, &it)| e.op(it) != Op::Forward) {
                for operand in 0..e.operands(node).len() {
                    uses.add(e, boxes, Use { user: node, operand, block, before: node, order, resume });
                }
                resume = resume_after(e, node, resume);
            }
            uses.resume_at_end[block] = resume;
        }
        for &block in &control.order {
            for &phi in e.block(block).phis.iter().filter(|phi| !boxes.contents.contains_key(phi)) {
                uses.add_inputs(e, boxes, phi);
            }
        }
        uses
    }

    /// The boxes to allocate where they are defined. For a phi, that means to take objects on its edges.
    pub(super) fn choose_early(&mut self, e: &Editor, control: &Control, boxes: &Boxes) -> FxHashSet<Node> {
        let (mut early, mut pending) = (FxHashSet::default(), boxes.all.clone());
        while let Some(node) = pending.pop() {
            if !early.contains(&node) && self.is_better_early(e, control, boxes, node) {
                early.insert(node);
                if e.op(node) == Op::Phi {
                    self.add_inputs(e, boxes, node);
                    pending.extend(e.inputs(node).iter().filter_map(|&input| Some(boxes.under(e, input)?.0)));
                }
            }
        }
        early
    }

    pub fn take(&mut self, node: Node) -> Vec<Use> {
        self.by_box.remove(&node).unwrap_or_default()
    }

    fn is_better_early(&self, e: &Editor, control: &Control, boxes: &Boxes, node: Node) -> bool {
        let cost = |each: &Use| each.resume.map_or(f32::INFINITY, |_| control.frequency(each.block));
        self.pinned.contains(&node)
            || self.by_box.get(&node).is_some_and(|uses| {
                // Rounding must not decide between places that run equally often.
                0.99 * frequency_of_packs(e, control, boxes, node) <= uses.iter().map(cost).sum()
            })
    }

    fn add_inputs(&mut self, e: &Editor, boxes: &Boxes, phi: Node) {
        for (operand, &block) in e.predecessors(e.block_of(phi).expect("a phi has a block")).iter().enumerate() {
            let (before, resume) = (e.terminator(block), self.resume_at_end[block]);
            self.add(e, boxes, Use { user: phi, operand, block, before, order: usize::MAX, resume });
        }
    }

    fn add(&mut self, e: &Editor, boxes: &Boxes, each: Use) {
        let value = e.operands(each.user)[each.operand];
        match (boxes.under(e, value), e.op(each.user)) {
            (Some((node, _)), Op::MonitorEnter | Op::MonitorExit) => drop(self.pinned.insert(node)),
            (Some((node, _)), _) => self.by_box.entry(node).or_default().push(each),
            (None, _) => self.search(e, boxes, value),
        }
    }

    /// Pins the boxes that a floating node computes with.
    fn search(&mut self, e: &Editor, boxes: &Boxes, node: Node) {
        let node = e.uncast(node);
        if !e.op(node).floats() || std::mem::replace(&mut self.is_searched[node], true) {
            return;
        }
        for &operand in e.operands(node) {
            match boxes.under(e, operand) {
                Some(_) if matches!(e.op(node), Op::State(_) | Op::Virtual { .. }) => {}
                Some((operand, _)) => drop(self.pinned.insert(operand)),
                None => self.search(e, boxes, operand),
            }
        }
    }
}

/// How often the `Pack`s run that a box is or, as a phi, may get.
fn frequency_of_packs(e: &Editor, control: &Control, boxes: &Boxes, node: Node) -> f32 {
    let (mut pending, mut seen, mut total) = (vec![node], FxHashSet::from_iter([node]), 0.0);
    while let Some(node) = pending.pop() {
        if e.op(node) == Op::Phi {
            let inputs = e.inputs(node).iter().filter_map(|&input| Some(boxes.under(e, input)?.0));
            pending.extend(inputs.filter(|&input| seen.insert(input)));
        } else {
            total += control.frequency(e.block_of(node).expect("a `Pack` is fixed"));
        }
    }
    total
}

fn resume_after(e: &Editor, node: Node, resume: Option<Node>) -> Option<Node> {
    let initializes = || {
        let object = e.inputs(node).first().map(|&object| e.uncast(object));
        object.is_some_and(|object| e.op(object).is_allocation() && e.state(object) == resume)
    };
    match e.op(node) {
        op if op.offers_resumption() => {
            e.state(node).filter(|&state| matches!(e.op(state), Op::State(frame) if frame.resume == Resume::Reexecute))
        }
        Op::Store { .. } if initializes() => resume,
        op => resume.filter(|_| op.is_repeatable()),
    }
}
