//! What the loop phases know about a loop: its entry, what it writes, what does not change in it, and how it counts.

use calix_code::{Action, Reason};
use calix_ir::{
    Alias, Block, Comparison, Control, Conversion, Editor, Graph, Loop, Node, Op, Position, Property, Stamp,
    Substitution, Test, Type,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// The memory that a loop may change, as this thread sees it.
#[derive(Clone, Default)]
pub struct Kills(Vec<(Alias, Property)>);

impl Kills {
    pub fn of_loops(graph: &Graph, control: &Control) -> SecondaryMap<Loop, Self> {
        let mut kills: SecondaryMap<Loop, Self> = SecondaryMap::new();
        for &block in &control.order {
            let Some(innermost) = control.innermost_loop(block) else { continue };
            for killed in graph.block(block).nodes.iter().filter_map(|&node| Self::by(graph.op(node))) {
                let mut around = Some(innermost);
                while let Some(each) = around.filter(|&each| !kills[each].0.contains(&killed)) {
                    kills[each].0.push(killed);
                    around = control.loops[each].parent;
                }
            }
        }
        kills
    }

    pub fn of(graph: &Graph, nodes: &[Node]) -> Self {
        let killed: FxHashSet<_> = nodes.iter().filter_map(|&node| Self::by(graph.op(node))).collect();
        Self(killed.into_iter().collect())
    }

    fn by(op: Op) -> Option<(Alias, Property)> {
        Some((op.kills()?, if let Op::Store { access, .. } = op { access.property } else { Property::UNKNOWN }))
    }

    /// Only a store to its own alias class, as in a constructor, disturbs an immutable load.
    pub fn disturbs(&self, alias: Alias, property: Property, is_immutable: bool) -> bool {
        let mut near = self.0.iter().filter(|killed| !killed.1.differs_from(property));
        near.any(|&(killed, _)| if is_immutable { killed == alias } else { killed.overlaps(alias) })
    }
}

/// A loop with one entry, ahead of which nodes can be put.
pub struct Entry<'a> {
    pub control: &'a Control,
    pub id: Loop,
    pub header: Block,
    pub preheader: Block,
    /// The poll that has the state on entry to the header.
    poll: Option<Node>,
    is_invariant: FxHashMap<Node, bool>,
}

impl<'a> Entry<'a> {
    pub fn of(graph: &Graph, control: &'a Control, id: Loop) -> Option<Self> {
        let header = control.loops[id].header;
        let mut entries = graph.predecessors(header).iter().copied().filter(|&from| !control.contains(id, from));
        let preheader = entries.next().filter(|_| entries.next().is_none())?;
        let first = graph.block(header).nodes.iter().copied().find(|&node| graph.op(node) != Op::Anchor);
        let poll = first.filter(|&node| graph.op(node) == Op::Poll);
        Some(Self { control, id, header, preheader, poll, is_invariant: FxHashMap::default() })
    }

    /// The value that a phi of the header has in the first iteration.
    pub fn first_value(&self, graph: &Graph, phi: Node) -> Node {
        graph.resolve(graph.input(phi, graph.predecessor_index(self.header, self.preheader)))
    }

    /// Whether a node can be had before the loop. The answer for a floating node is remembered, so what it depends on
    /// must have had its turn to move.
    pub fn is_invariant(&mut self, graph: &Graph, node: Node) -> bool {
        let node = graph.resolve(node);
        if let Some(block) = graph.block_of(node) {
            return !self.control.contains(self.id, block);
        } else if graph.operands(node).is_empty() {
            return true;
        } else if let Some(&known) = self.is_invariant.get(&node) {
            return known;
        }
        let is_invariant = graph.operands(node).iter().all(|&operand| self.is_invariant(graph, operand));
        self.is_invariant.insert(node, is_invariant);
        is_invariant
    }

    /// Whether a block of the loop runs about as often as the loop is entered, or more, so that work moved out of it
    /// is not wasted.
    pub fn is_worth_leaving(&self, block: Block) -> bool {
        self.control.frequency(block) >= self.control.frequency(self.preheader) * 0.9
    }

    /// Whether a guard may be moved ahead of the loop. It would fail there even if the loop never reached it, so the
    /// move is a speculation, which is logged under the site of the guard.
    pub fn may_speculate(&self, e: &Editor, guard: Node) -> bool {
        self.poll.is_some() && !e.oracle.has_failed(e.speculation(guard), Reason::LoopPredicate)
    }

    /// Puts a guard ahead of the loop.
    pub fn add_guard(&self, e: &mut Editor, test: Test, position: Position) -> Node {
        let mut on_entry = Substitution::default();
        for &phi in &e.block(self.header).phis {
            on_entry.insert(phi, self.first_value(e, phi));
        }
        for &anchor in e.block(self.header).nodes.clone().iter().take_while(|&&node| Some(node) != self.poll) {
            let before = e.new_node(Op::Anchor, &[], None, Stamp::VOID, position);
            self.add(e, before);
            on_entry.insert(anchor, before);
        }
        let state = self.poll.and_then(|poll| e.state(poll)).map(|state| on_entry.value(e, state));
        let op = Op::Guard { expects: test.expects, reason: Reason::LoopPredicate, action: Action::Recompile };
        let guard = e.new_node(op, &[test.condition], state, Stamp::VOID, position);
        self.add(e, guard);
        guard
    }

    /// The check that lets an element be read ahead of the loop, on behalf of a load in it.
    pub fn guess_in_bounds(&self, e: &mut Editor, load: Node, array: Node, index: Node) -> Option<Node> {
        e.stamp(array).reference().class.filter(|_| self.may_speculate(e, load))?;
        let (length, position) = (e.array_length(array), e.position(load));
        let in_bounds = e.compare(Comparison::Below, index, length);
        match e.decided(in_bounds) {
            Some(is_in_bounds) => is_in_bounds.then(|| e.no_check()),
            None => Some(self.add_guard(e, in_bounds, position)),
        }
    }

    /// Puts a fixed node ahead of the loop.
    pub fn add(&self, graph: &mut Graph, node: Node) {
        graph.insert_before_end(self.preheader, node);
    }

    pub fn trips(&self) -> f32 {
        self.control.loops[self.id].trips
    }

    /// The blocks that jump back to the header.
    pub fn latches<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Block> + use<'g> {
        let preheader = self.preheader;
        graph.predecessors(self.header).iter().copied().filter(move |&from| from != preheader)
    }

    pub fn nodes<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Node> + use<'g, 'a> {
        self.control.body(self.id).iter().flat_map(|&block| graph.block(block).nodes.iter().copied())
    }

    /// The floating nodes that the loop computes, other than for frame states; each after its inputs.
    pub fn varying_values(&mut self, graph: &Graph) -> Vec<Node> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let phis = self.control.body(self.id).iter().flat_map(|&block| graph.block(block).phis.iter().copied());
        for user in self.nodes(graph).chain(phis) {
            self.find_varying(graph, user, &mut seen, &mut found);
        }
        found
    }

    fn find_varying(&mut self, graph: &Graph, user: Node, seen: &mut FxHashSet<Node>, found: &mut Vec<Node>) {
        for input in graph.inputs(user).iter().map(|&input| graph.resolve(input)) {
            if graph.op(input).floats() && !self.is_invariant(graph, input) && seen.insert(input) {
                self.find_varying(graph, input, seen, found);
                found.push(input);
            }
        }
    }

    /// Roughly the number of instructions in one iteration.
    pub fn size(&mut self, graph: &Graph) -> usize {
        let weight = |node| match graph.op(node) {
            Op::Anchor | Op::Cast | Op::Jump | Op::Forward | Op::Poll | Op::Checkpoint | Op::Fence(_) => 0,
            Op::KeepAlive => 0,
            op if op.is_condition() => 0,
            op if op.is_safepoint() => 10,
            _ => 1,
        };
        self.varying_values(graph).into_iter().chain(self.nodes(graph)).map(weight).sum()
    }

    /// The constant that every back edge adds to an int phi of the header.
    pub fn stride(&self, graph: &Graph, phi: Node) -> Option<i64> {
        self.stride_of(graph, phi, Type::Int)
    }

    fn stride_of(&self, graph: &Graph, phi: Node, ty: Type) -> Option<i64> {
        if graph.op(phi) != Op::Phi || graph.block_of(phi) != Some(self.header) || graph.ty(phi) != ty {
            return None;
        }
        let edges = graph.inputs(phi).iter().zip(graph.predecessors(self.header));
        let mut steps = edges.filter(|&(_, &from)| from != self.preheader).map(|(&next, _)| {
            let (base, step) = graph.split_offset(graph.uncast(next));
            (graph.uncast(base) == phi && step != 0).then_some(step)
        });
        let stride = steps.next()??;
        steps.all(|step| step == Some(stride)).then_some(stride)
    }

    /// The tests of an int counter against a limit that every iteration must pass to repeat, the earliest first.
    pub fn counters(&mut self, graph: &Graph) -> Vec<Counter> {
        self.counters_of(graph, Type::Int)
    }

    pub fn counters_of(&mut self, graph: &Graph, ty: Type) -> Vec<Counter> {
        let control = self.control;
        let mut block = self.latches(graph).reduce(|a, b| control.common_dominator(a, b)).unwrap_or(self.header);
        let mut counters = Vec::new();
        while block != self.header {
            if let &[from] = graph.predecessors(block)
                && graph.op(graph.terminator(from)) == Op::Branch
            {
                let test = Test {
                    condition: graph.input(graph.terminator(from), 0),
                    expects: graph.successors(from)[0] == block,
                };
                counters.extend(self.counter(graph, test, block, ty));
            }
            block = control.dominator(block);
        }
        counters.reverse();
        counters
    }

    fn counter(&mut self, graph: &Graph, test: Test, body: Block, ty: Type) -> Option<Counter> {
        if graph.op(test.condition) != Op::Compare(Comparison::Less) {
            return None;
        }
        let [x, y] = graph.args(test.condition);
        let limit_is_right = self.is_invariant(graph, y);
        let (value, limit) = if limit_is_right { (x, y) } else { (y, x) };
        let (base, offset) = graph.split_offset(graph.uncast(value));
        let phi = graph.uncast(base);
        let stride = self.stride_of(graph, phi, ty)?;
        let stays_below = limit_is_right == test.expects;
        (self.is_invariant(graph, limit) && stays_below == (stride > 0)).then_some(Counter {
            phi,
            stride,
            offset,
            limit,
            is_inclusive: !test.expects,
            body,
        })
    }
}

/// An int that moves by a constant towards a limit: the loop goes on while `phi + offset` has not passed it.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Node,
    pub stride: i64,
    pub offset: i64,
    pub limit: Node,
    /// The loop goes on at the limit itself.
    pub is_inclusive: bool,
    /// The block that follows the passed test.
    pub body: Block,
}

impl Counter {
    /// What to add to the limit to get the last value of the phi that can pass the test.
    pub fn slack(self) -> i64 {
        if self.is_inclusive { -self.offset } else { -self.offset - self.stride.signum() }
    }

    /// Whether the tested value must reach the limit before it wraps, so that the loop ends.
    pub fn is_finite(self, graph: &Graph) -> bool {
        let limit = graph.range(self.limit);
        i32::try_from(if self.stride > 0 { limit.max } else { limit.min } + self.overshoot()).is_ok()
    }

    /// The same as a test, for a limit whose range does not tell.
    pub fn ends(self, e: &mut Editor) -> Test {
        let end = e.long(i64::from(if self.stride > 0 { i32::MAX } else { i32::MIN }) - self.overshoot());
        let limit = e.convert(Conversion::Numeric, self.limit, Type::Long);
        !if self.stride > 0 { e.compare(Comparison::Less, end, limit) } else { e.compare(Comparison::Less, limit, end) }
    }

    /// How far from the limit the first value that fails the test may lie.
    fn overshoot(self) -> i64 {
        self.slack() + self.offset + self.stride
    }
}
