use crate::{Access, Editor, Node, Op, Stamp, Test, Type};

impl Editor<'_> {
    /// The simplest node for a pure value of type `ty`.
    pub fn pure(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        self.intern(op, inputs, None, Stamp::of(ty))
    }

    /// The simplest test for a condition.
    pub fn test(&mut self, op: Op, inputs: &[Node]) -> Test {
        Test { condition: self.intern(op, inputs, None, Stamp::CONDITION), expects: true }
    }

    /// `value`, known to be within `stamp` from `check` on.
    pub fn cast(&mut self, value: Node, stamp: Stamp, check: Node) -> Node {
        self.intern(Op::Cast, &[value, check], None, stamp)
    }

    /// The value of a load, if it is a constant.
    pub fn constant_load(&mut self, _: Access, _: &[Node]) -> Option<Node> {
        None
    }
}
