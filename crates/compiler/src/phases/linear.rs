//! Indices as sums, so that neighbouring elements are recognized however the source spells them.

use calix_ir::{Binary, Editor, Graph, Node, Op};
use smallvec::SmallVec;

const MAX_DEPTH: u32 = 4;

/// An int as a sum of values and a constant, modulo 2^32.
#[derive(Clone, Default)]
pub struct Linear {
    /// In order, each with whether it is subtracted.
    pub terms: SmallVec<[(Node, bool); 4]>,
    offset: i32,
}

impl Linear {
    pub fn of(graph: &Graph, index: Node) -> Self {
        let mut sum = Self::default();
        sum.add(graph, index, false, MAX_DEPTH);
        sum.terms.sort_unstable();
        sum
    }

    /// How far this lies above another, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i32> {
        (self.terms == other.terms).then(|| self.offset.wrapping_sub(other.offset))
    }

    /// The sum of what `value_of` gives for each term.
    pub fn build(&self, e: &mut Editor, mut value_of: impl FnMut(&mut Editor, Node) -> Node) -> Node {
        let offset = e.int(self.offset);
        self.terms.iter().fold(offset, |sum, &(term, is_subtracted)| {
            let term = value_of(e, term);
            e.binary(if is_subtracted { Binary::Sub } else { Binary::Add }, sum, term)
        })
    }

    fn add(&mut self, graph: &Graph, node: Node, is_subtracted: bool, depth: u32) {
        let node = graph.uncast(node);
        match (graph.op(node), graph.inputs(node)) {
            (Op::Const(value), _) => {
                self.offset = self.offset.wrapping_add(if is_subtracted { -value } else { value } as i32);
            }
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[x, y]) if depth > 0 => {
                self.add(graph, x, is_subtracted, depth - 1);
                self.add(graph, y, is_subtracted != (op == Binary::Sub), depth - 1);
            }
            _ => self.terms.push((node, is_subtracted)),
        }
    }
}
