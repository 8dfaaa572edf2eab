//! Replaces a branch whose arms only choose between cheap values by selects.
//!
//! ```text
//! if (a < b) x = a + 1; else x = b;   =>   x = select(a < b, a + 1, b)
//! ```
//!
//! A select makes its user wait for the condition, which a predicted branch does not. So a branch goes only if it is
//! likely to be mispredicted, or if the select is trivial.

use calix_ir::{Block, Editor, Graph, Node, Op, Test};
use cranelift_entity::SecondaryMap;

use super::dead_code::count_uses;
use super::simplify::take_only;

/// A branch whose rarer side has less than this share is predicted well.
const UNPREDICTABLE: f32 = 0.15;
/// The most selects, and operations that now run on both paths.
const MAX_COST: u32 = 5;

pub fn run(e: &mut Editor) -> bool {
    let order = e.reverse_postorder();
    let mut uses = None;
    let mut changed = false;
    for &block in order.iter().rev() {
        if let Some(diamond) = Diamond::at(e, block) {
            let uses = uses.get_or_insert_with(|| count_uses(e, &order));
            if diamond.is_worthwhile(e, uses) {
                diamond.convert(e, block);
                changed = true;
            }
        }
    }
    changed
}

struct Diamond {
    test: Test,
    arms: [Block; 2],
    /// The last block of each arm. An arm that was itself a diamond has two.
    ends: [Block; 2],
    merge: Block,
}

impl Diamond {
    fn at(graph: &Graph, block: Block) -> Option<Self> {
        let branch = graph.terminator(block);
        let arms: [Block; 2] = graph.successors(block).try_into().ok().filter(|_| graph.op(branch) == Op::Branch)?;
        let ((first, merge), (second, other)) = (end_of_arm(graph, arms[0])?, end_of_arm(graph, arms[1])?);
        let test = Test { condition: graph.input(branch, 0), expects: true };
        (merge == other).then_some(Self { test, arms, ends: [first, second], merge })
    }

    /// Each phi with the different values that the arms give it.
    fn choices(&self, graph: &Graph) -> Vec<(Node, [Node; 2])> {
        let edges = self.ends.map(|end| graph.predecessor_index(self.merge, end));
        let choices = graph.block(self.merge).phis.iter().map(|&phi| (phi, edges.map(|edge| graph.input(phi, edge))));
        choices.filter(|(_, [x, y])| x != y).collect()
    }

    fn is_worthwhile(&self, e: &mut Editor, uses: &SecondaryMap<Node, u32>) -> bool {
        let choices = self.choices(e);
        let is_simple = matches!(e.op(self.test.condition), Op::Compare(_) | Op::IsNull);
        match choices[..] {
            [] => return true,
            _ if !is_simple => return false,
            [(phi, [x, y])] if e.as_integer(x).is_some() && e.as_integer(y).is_some() && e.ty(phi).is_integer() => {
                return true;
            }
            _ => {}
        }
        let cost: u32 = choices.iter().map(|&(_, [x, y])| 1 + own_cost(e, uses, x) + own_cost(e, uses, y)).sum();
        cost <= MAX_COST && self.arms.iter().all(|&arm| e.block(arm).probability >= UNPREDICTABLE)
    }

    fn convert(&self, e: &mut Editor, block: Block) {
        e.remark(e.terminator(block), format_args!("replaced a branch by selects"));
        let edge = e.predecessor_index(self.merge, self.ends[0]);
        for (phi, [x, y]) in self.choices(e) {
            e.position = e.position(phi);
            let select = e.select(self.test, x, y);
            e.set_operand(phi, edge, select);
        }
        take_only(e, block, 0);
        e.unlink(self.ends[1], self.merge);
    }
}

/// The last of the empty blocks from `start` on, and the merge that they lead to.
pub fn end_of_arm(graph: &Graph, start: Block) -> Option<(Block, Block)> {
    let mut end = start;
    loop {
        let data = graph.block(end);
        let (&[next], [], [_]) = (&data.successors[..], &data.phis[..], &data.nodes[..]) else { return None };
        if graph.predecessors(next).len() > 1 {
            return Some((end, next));
        }
        end = next;
    }
}

/// The cost of the operations that only this use of a value needs. A condition's inputs are left out.
fn own_cost(graph: &Graph, uses: &SecondaryMap<Node, u32>, node: Node) -> u32 {
    let op = graph.op(node);
    let cost = match op {
        _ if uses[node] > 1 || !op.floats() || op.is_constant() => return 0,
        Op::Divide(_) => return MAX_COST,
        _ if graph.ty(node).is_floating() => return MAX_COST,
        Op::Cast => 0,
        _ => 1,
    };
    cost + graph.inputs(node).iter().map(|&input| own_cost(graph, uses, input)).sum::<u32>()
}
