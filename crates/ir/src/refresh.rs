//! Brings the users of replaced nodes up to date.

use cranelift_entity::SecondaryMap;

use crate::{Editor, Inputs, Node, Op, Test, sized_map};

/// One pass over a graph, which must visit a node after those that dominate it. Each floating node that the visited
/// nodes use is simplified once more, from its operands as they now are.
#[derive(Default)]
pub struct Refresher {
    is_fresh: SecondaryMap<Node, bool>,
}

impl Refresher {
    pub fn new(editor: &mut Editor) -> Self {
        // Simplification may ask for it, which must not disturb a walk over the entry block.
        editor.no_check();
        Self { is_fresh: sized_map(editor.node_count()) }
    }

    /// Updates the operands of a fixed node.
    pub fn visit(&mut self, e: &mut Editor, node: Node) {
        self.visit_inputs(e, node);
        if let Some(state) = e.state(node) {
            let (index, state) = (e.inputs(node).len(), self.value(e, state));
            e.set_operand(node, index, state);
        }
    }

    /// Leaves the state alone.
    pub fn visit_inputs(&mut self, e: &mut Editor, node: Node) {
        for index in 0..e.inputs(node).len() {
            let old = e.input(node, index);
            let new = if e.op(old).is_condition() { self.condition_of(e, node, old) } else { self.value(e, old) };
            e.set_operand(node, index, new);
        }
    }

    /// The condition that a guard or branch should now have. The node is turned round if that is a negation.
    fn condition_of(&mut self, e: &mut Editor, node: Node, old: Node) -> Node {
        let test = self.test(e, old);
        if !test.expects {
            match e.op(node) {
                Op::Guard { expects, reason, action } => {
                    e.set_op(node, Op::Guard { expects: !expects, reason, action })
                }
                _ => {
                    let block = e.block_of(node).expect("a branch is fixed");
                    e.block_mut(block).successors.swap(0, 1);
                }
            }
        }
        test.condition
    }

    /// What now stands for a node that is no condition.
    #[inline]
    pub fn value(&mut self, e: &mut Editor, node: Node) -> Node {
        if self.is_fresh[node] && !matches!(e.op(node), Op::Forward) { node } else { self.refresh(e, node) }
    }

    fn refresh(&mut self, e: &mut Editor, node: Node) -> Node {
        let node = e.resolve(node);
        let op = e.op(node);
        let is_stale = !self.is_fresh[node] && op.floats() && !op.is_constant();
        let new = if is_stale { self.rebuild(e, node, op) } else { node };
        if new != node {
            e.replace(node, new);
        }
        self.is_fresh[new] = true;
        new
    }

    fn rebuild(&mut self, e: &mut Editor, node: Node, op: Op) -> Node {
        if matches!(op, Op::Select) {
            let [condition, x, y] = e.args(node);
            let (test, x, y) = (self.test(e, condition), self.value(e, x), self.value(e, y));
            e.position = e.position(node);
            return e.select(test, x, y);
        }
        let Some(mut operands) = self.changed_operands(e, node, matches!(op, Op::State(_) | Op::Virtual { .. })) else {
            return node;
        };
        let caller = e.state(node).and_then(|_| operands.pop());
        e.remake(node, &operands, caller)
    }

    fn test(&mut self, e: &mut Editor, condition: Node) -> Test {
        match self.changed_operands(e, condition, false) {
            Some(inputs) => e.test(e.op(condition), &inputs),
            None => Test { condition, expects: true },
        }
    }

    /// The operands that a floating node should have, unless it is sure to be as simple as it was. A node that
    /// `describes` values has no use for their stamps, and should not keep the checks of casts alive.
    fn changed_operands(&mut self, e: &mut Editor, node: Node, describes: bool) -> Option<Inputs> {
        let mut changed = e.is_unsettled(node).then(|| Inputs::from_slice(e.operands(node)));
        for index in 0..e.operands(node).len() {
            let old = e.operands(node)[index];
            let new = self.value(e, if describes { e.uncast(old) } else { old });
            let new = if describes { e.uncast(new) } else { new };
            if new != old || (!describes && e.is_unsettled(new)) {
                changed.get_or_insert_with(|| Inputs::from_slice(e.operands(node)))[index] = new;
            }
        }
        e.position = e.position(node);
        changed
    }
}

impl Editor<'_> {
    /// The simplest node that does what a floating one, other than a condition, does, but with other operands.
    pub fn remake(&mut self, node: Node, inputs: &[Node], state: Option<Node>) -> Node {
        match self.op(node) {
            Op::State(frame) => self.frame_state(frame, inputs, state),
            op @ (Op::Virtual { .. } | Op::VirtualAgain(_)) => self.virtual_object(op, inputs),
            Op::Cast => self.cast(inputs[0], self.stamp(node), inputs[1]),
            op => self.pure(op, inputs, self.ty(node)),
        }
    }
}

/// Copies expressions, with some nodes exchanged for others.
#[derive(Default)]
pub struct Substitution {
    copies: rustc_hash::FxHashMap<Node, Node>,
}

impl Substitution {
    /// All exchanges must be given before an expression that has `old` in it is copied.
    pub fn insert(&mut self, old: Node, new: Node) {
        self.copies.insert(old, new);
    }

    /// What a phi or fixed node was exchanged for, or the node itself.
    pub fn get(&self, node: Node) -> Node {
        self.copies.get(&node).copied().unwrap_or(node)
    }

    pub fn value(&mut self, e: &mut Editor, node: Node) -> Node {
        let node = e.resolve(node);
        let op = e.op(node);
        if op.is_constant() {
            return node;
        } else if let Some(&copy) = self.copies.get(&node) {
            return copy;
        } else if !op.floats() {
            return node;
        }
        let mut inputs = Inputs::from_slice(e.inputs(node));
        let copy = if op == Op::Select {
            let test = self.test(e, Test { condition: inputs[0], expects: true });
            let (x, y) = (self.value(e, inputs[1]), self.value(e, inputs[2]));
            e.position = e.position(node);
            e.select(test, x, y)
        } else {
            inputs.iter_mut().for_each(|input| *input = self.value(e, *input));
            let state = e.state(node).map(|state| self.value(e, state));
            e.position = e.position(node);
            if inputs[..] == *e.inputs(node) && state == e.state(node) { node } else { e.remake(node, &inputs, state) }
        };
        self.copies.insert(node, copy);
        copy
    }

    pub fn test(&mut self, e: &mut Editor, test: Test) -> Test {
        let mut inputs = Inputs::from_slice(e.inputs(test.condition));
        inputs.iter_mut().for_each(|input| *input = self.value(e, *input));
        let copy = e.test(e.op(test.condition), &inputs);
        if test.expects { copy } else { !copy }
    }
}
