//! Removes counted loops that have no effect. What they count is multiplied out.
//!
//! ```text
//! for (i = 0; i < n; i++) x += k   =>   i = max(n, 0); x += i * k
//! ```
//!
//! Such loops are left where a body has dissolved. The phis start with the values that they would have in the last
//! iteration, and only that one runs.

use calix_ir::{Binary, Control, Conversion, Division, Editor, Graph, Node, Op, RemarkKind, Type, sized_map};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::loops::{Counter, Entry};
use super::simplify;

/// A loop with one way through it, whose only effect is its poll.
struct Idle<'a> {
    entry: Entry<'a>,
    counter: Counter,
    /// The phis that grow by the same amount in each iteration, with that amount.
    steps: Vec<(Node, Node)>,
}

pub fn run(e: &mut Editor) -> bool {
    // The loop around one that has gone may be idle now.
    while e.may_loop && skip_innermost(e) {
        simplify::run(e);
    }
    false
}

fn skip_innermost(e: &mut Editor) -> bool {
    let control = Control::compute(e);
    let innermost = control.loops.iter().filter(|(_, data)| control.is_reducible && data.is_innermost);
    let mut loops: Vec<_> = innermost.filter_map(|(id, _)| Idle::of(e, Entry::of(e, &control, id)?)).collect();
    if !loops.is_empty() {
        let is_needed = needed(e, &control, &loops);
        loops.retain(|idle| !idle.irregular_phis(e).any(|phi| is_needed[phi]));
    }
    loops.iter().for_each(|idle| idle.skip(e));
    !loops.is_empty()
}

/// The values that are used, other than by the polls of loops that can go.
fn needed(graph: &Graph, control: &Control, loops: &[Idle]) -> SecondaryMap<Node, bool> {
    let mut is_needed = sized_map(graph.node_count());
    let mut loop_of = FxHashMap::default();
    for idle in loops {
        loop_of.extend(idle.entry.nodes(graph).chain(idle.irregular_phis(graph)).map(|node| (node, idle)));
    }
    let fixed = control.order.iter().flat_map(|&block| graph.block(block).nodes.iter().copied());
    let is_excused = |node| graph.op(node) == Op::Poll && loop_of.contains_key(&node);
    let mut pending: Vec<Node> = fixed.filter(|&node| !graph.op(node).is_removable() && !is_excused(node)).collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_needed[node], true) {
            pending.extend(graph.operands(node));
            // This loop stays, with its poll.
            if let Some(idle) = loop_of.get(&node).filter(|_| graph.op(node) == Op::Phi) {
                pending.extend(idle.entry.nodes(graph));
            }
        }
    }
    is_needed
}

impl<'a> Idle<'a> {
    fn of(graph: &Graph, mut entry: Entry<'a>) -> Option<Self> {
        let is_idle = |op: Op| op.is_removable() || matches!(op, Op::Poll | Op::Jump | Op::Branch);
        let branches = entry.nodes(graph).filter(|&node| graph.op(node) == Op::Branch).count();
        if branches != 1 || !entry.nodes(graph).all(|node| is_idle(graph.op(node))) {
            return None;
        }
        let counter = entry.counters(graph).pop().filter(|counter| counter.is_finite(graph))?;
        let phis = graph.block(entry.header).phis.iter();
        let steps = phis.filter_map(|&phi| Some((phi, step_of(graph, &mut entry, phi)?))).collect();
        Some(Self { entry, counter, steps }).filter(|idle| !idle.irregular_phis(graph).any(|phi| phi == counter.phi))
    }

    fn irregular_phis(&self, graph: &Graph) -> impl Iterator<Item = Node> {
        let phis = graph.block(self.entry.header).phis.iter().copied();
        phis.filter(|&phi| self.steps.iter().all(|step| step.0 != phi))
    }

    fn skip(&self, e: &mut Editor) {
        let tester = e.predecessors(self.counter.body)[0];
        let branch = e.terminator(tester);
        e.remark_as(RemarkKind::LoopUnrolled, branch, format_args!("removed a loop that only counts"));
        e.position = e.position(branch);
        let (trips, way_in) = (self.trips(e), e.predecessor_index(self.entry.header, self.entry.preheader));
        for &(phi, step) in &self.steps {
            let times = if e.ty(phi) == Type::Int { e.convert(Conversion::Numeric, trips, Type::Int) } else { trips };
            let (first, growth) = (self.entry.first_value(e, phi), e.binary(Binary::Mul, times, step));
            let last = e.binary(Binary::Add, first, growth);
            e.set_operand(phi, way_in, last);
        }
        for poll in self.entry.nodes(e).filter(|&node| e.op(node) == Op::Poll).collect::<Vec<_>>() {
            e.rewrite(poll, Op::Anchor, &[], None);
        }
        let exit = usize::from(e.successors(tester)[0] == self.counter.body);
        simplify::take_only(e, tester, exit);
    }

    /// How often the counter's test passes, as a long.
    fn trips(&self, e: &mut Editor) -> Node {
        let Counter { phi, stride, offset, limit, is_inclusive, .. } = self.counter;
        let first = e.binary_with(Binary::Add, self.entry.first_value(e, phi), offset);
        let [first, limit] = [first, limit].map(|end| e.convert(Conversion::Numeric, end, Type::Long));
        let (low, high) = if stride > 0 { (first, limit) } else { (limit, first) };
        let distance = e.binary(Binary::Sub, high, low);
        let rounded_up = e.binary_with(Binary::Add, distance, stride.abs() - 1 + i64::from(is_inclusive));
        let (span, stride, no_check) = (e.binary_with(Binary::Max, rounded_up, 0), e.long(stride.abs()), e.no_check());
        e.divide(Division::Quotient, span, stride, no_check)
    }
}

/// What the loop's one back edge adds to an integer phi, if that does not vary.
fn step_of(graph: &Graph, entry: &mut Entry, phi: Node) -> Option<Node> {
    let latch = entry.latches(graph).next()?;
    let next = graph.uncast(graph.input(phi, graph.predecessor_index(entry.header, latch)));
    if graph.op(next) != Op::Binary(Binary::Add) || !matches!(graph.ty(phi), Type::Int | Type::Long) {
        return None;
    }
    let [x, y] = graph.args(next);
    let (_, step) = [(x, y), (y, x)].into_iter().find(|&(base, _)| graph.uncast(base) == phi)?;
    entry.is_invariant(graph, step).then_some(step)
}
