//! Simplifies the whole graph until nothing more comes of it, then removes dead code and joins blocks.
//!
//! A sweep goes over the blocks in reverse postorder, so one is enough unless a change reaches a loop's back edge.

use calix_ir::{
    Access, Block, Comparison, Editor, Graph, Inputs, Kind, Node, Op, Place, Refresher, Stamp, Test, sized_map,
};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::dead_code;

/// Each sweep leaves a valid graph, so stopping early only misses a gain.
const MAX_SWEEPS: usize = 6;
/// The most phis that are searched for the values which flow into one.
const MAX_WEB: usize = 12;
/// How many merges of constants a load looks through.
const MAX_MERGES: u32 = 3;

pub fn run(e: &mut Editor) -> bool {
    let mut order = dead_code::remove_unreachable(e);
    for sweeps in 1.. {
        let mut sweep =
            Sweep { refresher: Refresher::new(e), is_visited: sized_map(e.block_count()), lost_edge: false };
        e.may_loop = false;
        order.iter().for_each(|&block| sweep.block(e, block));
        if order.iter().all(|&block| sweep.is_visited[block] || e.predecessors(block).is_empty()) {
            e.settle();
        }
        if sweep.lost_edge {
            order = dead_code::remove_unreachable(e);
        }
        let is_complete = order.iter().all(|&block| sweep.is_visited[block]);
        if is_complete && (sweeps >= MAX_SWEEPS || !order.iter().any(|&block| has_improvable_phi(e, block))) {
            break;
        }
    }
    dead_code::remove_unused(e, &order);
    dead_code::join_blocks(e, &order);
    false
}

struct Sweep {
    refresher: Refresher,
    is_visited: SecondaryMap<Block, bool>,
    lost_edge: bool,
}

impl Sweep {
    fn block(&mut self, e: &mut Editor, block: Block) {
        if block != Graph::ENTRY && !e.predecessors(block).iter().any(|&from| self.is_visited[from]) {
            // A block that keeps a later predecessor may be the side entry of an irreducible cycle.
            if e.predecessors(block).is_empty() {
                e.unlink_successors(block);
            }
            return;
        }
        self.simplify_phis(e, block);
        self.is_visited[block] = true;
        let mut index = 0;
        while let Some(&node) = e.block(block).nodes.get(index) {
            if e.op(node) != Op::Forward {
                self.refresher.visit(e, node);
                self.simplify_fixed(e, block, index, node);
            }
            index += 1;
        }
        if let &[next] = e.successors(block) {
            e.may_loop |= self.is_visited[next];
            let edge = e.predecessor_index(next, block);
            for index in 0..e.block(next).phis.len() {
                let phi = e.block(next).phis[index];
                if e.op(phi) == Op::Phi {
                    let input = self.refresher.value(e, e.input(phi, edge));
                    e.set_operand(phi, edge, input);
                }
            }
        }
    }

    fn simplify_phis(&mut self, e: &mut Editor, block: Block) {
        for index in 0..e.block(block).phis.len() {
            let phi = e.block(block).phis[index];
            if e.op(phi) != Op::Phi {
                continue;
            }
            let (stamp, only) = analyze_phi(e, phi);
            e.set_stamp(phi, stamp);
            let mut earlier = e.block(block).phis[..index].iter().rev().take(MAX_WEB).copied();
            let twin = earlier.find(|&other| e.op(other) == Op::Phi && e.inputs(other) == e.inputs(phi));
            if let Some(value) = e.only_value(stamp).or(only).or(twin) {
                e.position = e.position(phi);
                let value = e.cast_in(block, value, stamp);
                e.replace(phi, value);
            }
        }
    }

    fn simplify_fixed(&mut self, e: &mut Editor, block: Block, index: usize, node: Node) {
        let outcome = |e: &Editor| e.decided(Test { condition: e.input(node, 0), expects: true });
        match e.op(node) {
            Op::Guard { expects, reason, action } => match outcome(e) {
                Some(value) if value == expects => {
                    let check = e.no_check();
                    e.replace(node, check);
                }
                Some(_) => {
                    let state = e.state(node);
                    e.rewrite(node, Op::Deoptimize { reason, action }, &[], state);
                    e.block_mut(block).nodes.truncate(index + 1);
                    e.unlink_successors(block);
                    self.lost_edge = true;
                }
                None => {}
            },
            Op::Branch => {
                if let Some(value) = outcome(e) {
                    take_only(e, block, usize::from(!value));
                    self.lost_edge = true;
                }
            }
            Op::Switch(id) => match (e.as_integer(e.input(node, 0)), e.cases(id)) {
                (key @ Some(_), _) | (key, []) => {
                    let successor = key.map_or(0, |key| e.switch_successor(id, key as i32));
                    take_only(e, block, successor);
                    self.lost_edge = true;
                }
                (_, &[case]) if case.successor == 1 && e.successors(block).len() == 2 => {
                    let key = e.int(case.key);
                    let test = e.compare(Comparison::Equal, e.input(node, 0), key);
                    e.rewrite(node, Op::Branch, &[test.condition], None);
                    if test.expects {
                        e.block_mut(block).successors.swap(0, 1);
                    }
                    self.simplify_fixed(e, block, index, node);
                }
                _ => {}
            },
            Op::Load(access) => {
                let address = Inputs::from_slice(e.inputs(node));
                e.position = e.position(node);
                if let Some(constant) = load_from_constants(e, access, &address, MAX_MERGES) {
                    e.replace(node, constant);
                }
            }
            Op::Store { access, .. } if access.kind.size_log2() < Kind::Int.size_log2() => {
                let mask = (1 << (8 << access.kind.size_log2())) - 1;
                if let Some(wide) = e.same_under_mask(e.input(node, access.place.arity()), mask) {
                    e.set_operand(node, access.place.arity(), wide);
                }
            }
            _ => {}
        }
    }
}

/// The value of a load that is a constant on each path, as when a boolean is boxed and unboxed again.
fn load_from_constants(e: &mut Editor, access: Access, address: &[Node], merges: u32) -> Option<Node> {
    let phi = e.uncast(*address.first()?);
    if e.op(phi) != Op::Phi || merges == 0 || !matches!(access.place, Place::Field { .. }) {
        return e.constant_load(access, address);
    }
    let objects = Inputs::from_slice(e.inputs(phi));
    objects
        .iter()
        .all(|&object| matches!(e.op(e.uncast(object)), Op::Object(_) | Op::Select | Op::Phi))
        .then_some(())?;
    let values: Option<Inputs> =
        objects.iter().map(|&object| load_from_constants(e, access, &[object], merges - 1)).collect();
    let block = e.block_of(phi)?;
    Some(e.merge(block, &values?))
}

/// Turns the terminator of a block into a jump to one of its successors.
pub fn take_only(graph: &mut Graph, block: Block, successor: usize) {
    let taken = graph.successors(block)[successor];
    for other in graph.block(block).successors.clone().into_iter().filter(|&other| other != taken) {
        graph.unlink(block, other);
    }
    graph.block_mut(taken).probability = 1.0;
    graph.rewrite(graph.terminator(block), Op::Jump, &[], None);
}

fn has_improvable_phi(e: &Editor, block: Block) -> bool {
    e.block(block).phis.iter().any(|&phi| {
        e.op(phi) == Op::Phi && {
            let (stamp, only) = analyze_phi(e, phi);
            // Ranges can shrink by one in each sweep, so only a reference's stamp is worth another.
            only.is_some() || (matches!(stamp, Stamp::Ref(_)) && stamp != e.stamp(phi))
        }
    })
}

/// The stamp of a phi, from the values that flow into it through other phis, and that value if there is only one.
fn analyze_phi(e: &Editor, phi: Node) -> (Stamp, Option<Node>) {
    let mut others = e.inputs(phi).iter().map(|&input| e.resolve(input)).filter(|&input| e.uncast(input) != phi);
    let Some(first) = others.next() else { return (e.stamp(phi), None) };
    let mut only = others.try_fold(first, |only, other| match e.uncast(other) {
        _ if other == only => Some(only),
        bare => (bare == e.uncast(only)).then_some(bare),
    });

    let mut web = SmallVec::<[Node; MAX_WEB]>::from_slice(&[phi]);
    let (mut union, mut searched) = (None::<Stamp>, 0);
    let mut sources = SmallVec::<[Node; 2]>::new();
    while let Some(&member) = web.get(searched) {
        searched += 1;
        for input in e.inputs(member).iter().map(|&input| e.resolve(input)) {
            if e.uncast(input) == phi || web.contains(&input) {
                continue;
            }
            // A phi whose stamp is narrower knows something that its inputs may not show.
            if e.op(input) == Op::Phi && web.len() < MAX_WEB && e.stamp(input) == e.stamp(phi) {
                web.push(input);
                continue;
            }
            union = Some(union.map_or(e.stamp(input), |union| union.union(e.stamp(input), e.oracle)));
            if sources.len() < 2 && !sources.contains(&e.uncast(input)) {
                sources.push(e.uncast(input));
            }
        }
    }
    if let (None, &[source]) = (only, &sources[..]) {
        only = Some(source);
    }
    (union.and_then(|union| union.intersect(e.stamp(phi), e.oracle)).unwrap_or(e.stamp(phi)), only)
}
