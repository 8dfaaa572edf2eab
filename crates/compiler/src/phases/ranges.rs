//! Joins the tests of a value's two bounds into one, which is often predictable where neither half is.
//!
//! ```text
//! if (c >= '0' && c <= '9')   =>   if (c - '0' <u 10)
//! ```

use calix_ir::{Binary, Block, Comparison, Editor, Graph, Node, Op, Test};

use super::selects::end_of_arm;
use super::simplify::take_only;

/// A test that fails less often costs nothing, and may be what counts a loop.
const MIN_FAILURES: f32 = 0.02;

pub fn run(e: &mut Editor) -> bool {
    let mut changed = false;
    for block in e.reverse_postorder() {
        changed |= (0..2).any(|first| (0..2).any(|second| join(e, block, [first, second]).is_some()));
    }
    changed
}

/// `sides` are the successors, of `block` and of that successor, to which a value within the bounds goes.
fn join(e: &mut Editor, block: Block, sides: [usize; 2]) -> Option<()> {
    let first = Bound::at(e, block, sides[0])?;
    let inner =
        Some(first.passed).filter(|&inner| e.block(inner).nodes.len() == 1 && e.block(inner).phis.is_empty())?;
    let second = Bound::at(e, inner, sides[1])?;
    let ((first_end, merge), (second_end, other)) = (end_of_arm(e, first.failed)?, end_of_arm(e, second.failed)?);
    (merge == other).then_some(())?;
    let edges = [first_end, second_end].map(|end| e.predecessor_index(merge, end));
    e.block(merge).phis.iter().all(|&phi| e.input(phi, edges[0]) == e.input(phi, edges[1])).then_some(())?;

    let branch = e.terminator(inner);
    e.position = e.position(branch);
    let within =
        if first.test.expects { between(e, second.test, first.test) } else { between(e, first.test, second.test) }?;
    e.remark(branch, format_args!("joined the tests of two bounds"));
    let probability = e.block(inner).probability * e.block(second.passed).probability;
    e.set_operand(branch, 0, within.condition);
    if within.expects != second.test.expects {
        e.block_mut(inner).successors.swap(0, 1);
    }
    e.block_mut(second.passed).probability = probability;
    e.block_mut(second.failed).probability = 1.0 - probability;
    take_only(e, block, sides[0]);
    e.unlink(first_end, merge);
    Some(())
}

/// A branch on a signed comparison of integers.
struct Bound {
    test: Test,
    passed: Block,
    failed: Block,
}

impl Bound {
    fn at(graph: &Graph, block: Block, side: usize) -> Option<Self> {
        let branch = Some(graph.terminator(block)).filter(|&branch| graph.op(branch) == Op::Branch)?;
        let (condition, successors) = (graph.input(branch, 0), graph.successors(block));
        let (passed, failed) = (successors[side], successors[1 - side]);
        let fits = graph.op(condition) == Op::Compare(Comparison::Less)
            && graph.ty(graph.input(condition, 0)).is_integer()
            && graph.block(failed).probability >= MIN_FAILURES;
        fits.then_some(Self { test: Test { condition, expects: side == 0 }, passed, failed })
    }
}

/// One test for `!(x < low)` and `x < high`.
fn between(e: &mut Editor, at_least: Test, below: Test) -> Option<Test> {
    let ([x, low], [same, high]): ([Node; 2], [Node; 2]) = (e.args(at_least.condition), e.args(below.condition));
    let low = e.as_integer(low).filter(|_| x == same && !at_least.expects && below.expects)?;
    // The distance between the bounds is then exact as an unsigned number.
    (e.range(high).min >= low).then_some(())?;
    let [offset, size] = [x, high].map(|value| e.binary_with(Binary::Sub, value, low));
    Some(e.compare(Comparison::Below, offset, size))
}
