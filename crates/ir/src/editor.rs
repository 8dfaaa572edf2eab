//! The one way to add to a graph: whatever is asked for is simplified and numbered first.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut, Not};

use calix_code::{Action, Dependency, MethodId, Reason};
use rustc_hash::FxHasher;

use crate::{
    Access, Binary, Block, Case, Comparison, Constant, Conversion, Division, Frame, Graph, Kind, Node, Op, Oracle,
    Position, PositionData, Remarks, Stamp, Summaries, Type, Unary,
};

/// A graph under construction or change.
///
/// Fixed nodes go to the end of the current block. After a terminator, or a guard that always fails, there is none
/// until [`Self::switch_to`]; fixed nodes that are asked for meanwhile are made, but put nowhere.
pub struct Editor<'a> {
    pub graph: Graph,
    pub oracle: &'a dyn Oracle,
    /// Without them, every call is taken to publish its arguments.
    pub summaries: Option<&'a dyn Summaries>,
    /// The method through which the graph calls guest functions, if it does.
    pub guest_call: Option<MethodId>,
    /// What phases have come to rely on.
    pub dependencies: Vec<Dependency>,
    pub remarks: Remarks,
    /// Given to every new node.
    pub position: Position,
    /// The newest position, and how many nodes and remarks there were when it was made.
    newest_position: Option<(Position, [usize; 2])>,
    current: Option<Block>,
    /// An open-addressed table of the floating nodes, with their hashes.
    numbered: Vec<Option<(u32, Node)>>,
    numbered_count: usize,
    /// The ints from zero on, which are asked for most.
    small_ints: [Option<Node>; 16],
}

/// A condition node, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub condition: Node,
    /// The value of the condition for which the test passes.
    pub expects: bool,
}

impl Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        Self { expects: !self.expects, ..self }
    }
}

impl<'a> Editor<'a> {
    /// Starts in the entry block.
    pub fn new(graph: Graph, oracle: &'a dyn Oracle) -> Self {
        let (position, current) = (Graph::START, Some(Graph::ENTRY));
        let numbered = vec![None; 512];
        Self {
            graph,
            oracle,
            summaries: None,
            guest_call: None,
            dependencies: Vec::new(),
            remarks: Remarks::default(),
            position,
            newest_position: None,
            current,
            numbered,
            numbered_count: 0,
            small_ints: [None; _],
        }
    }

    /// Gives new nodes another position. Most bytecodes of an interpreter leave nothing, and their entries serve again.
    pub fn move_to(&mut self, data: PositionData) -> Position {
        let counts = [self.node_count(), self.remarks.heard.len()];
        if self.newest_position == Some((self.position, counts)) && data.caller != Some(self.position) {
            self.graph.set_position_data(self.position, data);
        } else {
            self.position = self.graph.new_position(data);
        }
        self.newest_position = Some((self.position, counts));
        self.position
    }

    /// Leaves a remark at the position of a node.
    #[inline]
    pub fn remark(&mut self, node: Node, text: fmt::Arguments<'_>) {
        self.remarks.add(self.graph.position(node), text);
    }

    /// The one floating node with these parts, unsimplified. Its stamp is brought up to date.
    pub(crate) fn intern(&mut self, op: Op, inputs: &[Node], state: Option<Node>, stamp: Stamp) -> Node {
        let mut hasher = FxHasher::default();
        (op, inputs, state).hash(&mut hasher);
        let hash = hasher.finish() as u32;
        let mut slot = hash as usize & (self.numbered.len() - 1);
        while let Some((other_hash, other)) = self.numbered[slot] {
            if other_hash == hash
                && self.op(other) == op
                && self.inputs(other) == inputs
                && self.state(other) == state
                && if op == Op::Cast { self.stamp(other) == stamp } else { self.ty(other) == stamp.ty() }
            {
                self.graph.set_stamp(other, stamp);
                return other;
            }
            slot = (slot + 1) & (self.numbered.len() - 1);
        }
        let node = self.graph.new_node(op, inputs, state, stamp, self.position);
        self.numbered[slot] = Some((hash, node));
        self.numbered_count += 1;
        if self.numbered_count * 2 > self.numbered.len() {
            self.grow_table();
        }
        node
    }

    fn grow_table(&mut self) {
        let mut table = vec![None; self.numbered.len() * 4];
        for &(hash, node) in self.numbered.iter().flatten() {
            let mut slot = hash as usize & (table.len() - 1);
            while table[slot].is_some() {
                slot = (slot + 1) & (table.len() - 1);
            }
            table[slot] = Some((hash, node));
        }
        self.numbered = table;
    }
}

/// Floating nodes. [`Editor::pure`] and [`Editor::test`] make those that have no method here.
impl Editor<'_> {
    pub fn constant(&mut self, constant: Constant) -> Node {
        let (op, stamp) = match constant {
            Constant::Int(value) => return self.int(value),
            Constant::Long(value) => return self.long(value),
            Constant::Float(value) => (Op::Const(value.to_bits().into()), Stamp::of(Type::Float)),
            Constant::Double(value) => (Op::Const(value.to_bits() as i64), Stamp::of(Type::Double)),
            Constant::Null => (Op::Const(0), Stamp::NULL),
            Constant::Object(object) => (Op::Object(object), Stamp::exactly(self.oracle.class_of(object))),
            Constant::NoMetadata => (Op::Const(0), Stamp::of(Type::Meta)),
            Constant::Class(class) => (Op::Class(class), Stamp::of(Type::Meta)),
            Constant::Method(method) => (Op::Method(method), Stamp::of(Type::Meta)),
        };
        self.intern(op, &[], None, stamp)
    }

    /// An int or a long, from the low bits of `value`.
    pub fn integer(&mut self, ty: Type, value: i64) -> Node {
        let value = ty.wrap(value);
        let index = usize::try_from(value).ok().filter(|&index| ty == Type::Int && index < self.small_ints.len());
        if let Some(known) = index.and_then(|index| self.small_ints[index]) {
            return known;
        }
        let node = self.intern(Op::Const(value), &[], None, Stamp::Integer(crate::IntStamp::constant(ty, value)));
        index.into_iter().for_each(|index| self.small_ints[index] = Some(node));
        node
    }

    /// A number of any type, from its bits.
    pub fn number(&mut self, ty: Type, bits: i64) -> Node {
        if ty.is_integer() { self.integer(ty, bits) } else { self.intern(Op::Const(bits), &[], None, Stamp::of(ty)) }
    }

    pub fn int(&mut self, value: i32) -> Node {
        self.integer(Type::Int, value.into())
    }

    pub fn long(&mut self, value: i64) -> Node {
        self.integer(Type::Long, value)
    }

    pub fn null(&mut self) -> Node {
        self.constant(Constant::Null)
    }

    /// The value of a fresh field of a type.
    pub fn zero(&mut self, ty: Type) -> Node {
        match ty {
            Type::Int | Type::Long => self.integer(ty, 0),
            Type::Ref => self.null(),
            Type::Vector(_) | Type::Mask(_) => self.splat(ty, 0),
            _ => self.intern(Op::Const(0), &[], None, Stamp::of(ty)),
        }
    }

    /// What a frame state holds for a dead slot, or for the second slot of a long or double.
    pub fn undefined(&mut self) -> Node {
        self.intern(Op::Undefined, &[], None, Stamp::VOID)
    }

    /// A test that always or never passes.
    pub fn truth(&mut self, value: bool) -> Test {
        Test { condition: self.constant_condition(true), expects: value }
    }

    pub fn constant_condition(&mut self, value: bool) -> Node {
        self.intern(Op::Truth(value), &[], None, Stamp::CONDITION)
    }

    /// The outcome of a test, if it is constant.
    #[inline]
    pub fn decided(&self, test: Test) -> Option<bool> {
        if let Op::Truth(value) = self.op(test.condition) { Some(value == test.expects) } else { None }
    }

    pub fn unary(&mut self, op: Unary, x: Node) -> Node {
        let counts = matches!(op, Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount);
        self.pure(Op::Unary(op), &[x], if counts { Type::Int } else { self.ty(x) })
    }

    pub fn binary(&mut self, op: Binary, x: Node, y: Node) -> Node {
        self.pure(Op::Binary(op), &[x, y], self.ty(x))
    }

    /// An integer operation with a constant on the right.
    pub fn binary_with(&mut self, op: Binary, x: Node, y: i64) -> Node {
        let shifts = matches!(op, Binary::Shl | Binary::Shr | Binary::UShr | Binary::RotateLeft);
        let y = self.integer(if shifts { Type::Int } else { self.ty(x) }, y);
        self.binary(op, x, y)
    }

    pub fn divide(&mut self, op: Division, x: Node, y: Node, check: Node) -> Node {
        self.pure(Op::Divide(op), &[x, y, check], self.ty(x))
    }

    pub fn convert(&mut self, conversion: Conversion, x: Node, to: Type) -> Node {
        self.pure(Op::Convert(conversion), &[x], to)
    }

    /// The value that a load would give after `x` was stored with this kind.
    pub fn narrow(&mut self, kind: Kind, x: Node) -> Node {
        match kind {
            Kind::Boolean => self.binary_with(Binary::And, x, 0xff),
            Kind::Byte => self.unary(Unary::ToByte, x),
            Kind::Char => self.unary(Unary::ToChar, x),
            Kind::Short => self.unary(Unary::ToShort, x),
            _ => x,
        }
    }

    pub fn select(&mut self, test: Test, passed: Node, failed: Node) -> Node {
        let (x, y) = if test.expects { (passed, failed) } else { (failed, passed) };
        self.pure(Op::Select, &[test.condition, x, y], self.ty(x))
    }

    /// The int 1 if the test passes, else 0.
    pub fn materialize(&mut self, test: Test) -> Node {
        let (one, zero) = (self.int(1), self.int(0));
        self.select(test, one, zero)
    }

    /// The int -1, 0 or 1, as `lcmp`, `fcmpl` and their like give. `unordered`, -1 or 1, is the result for NaN.
    /// A later comparison of it with a constant becomes one of `x` with `y`.
    pub fn three_way(&mut self, x: Node, y: Node, unordered: i32) -> Node {
        self.pure(Op::ThreeWay { unordered: unordered as i8 }, &[x, y], Type::Int)
    }

    pub fn array_length(&mut self, array: Node) -> Node {
        self.pure(Op::ArrayLength, &[array], Type::Int)
    }

    pub fn class_of(&mut self, object: Node) -> Node {
        self.pure(Op::ClassOf, &[object], Type::Meta)
    }

    pub fn compare(&mut self, comparison: Comparison, x: Node, y: Node) -> Test {
        self.test(Op::Compare(comparison), &[x, y])
    }

    pub fn is_null(&mut self, x: Node) -> Test {
        self.test(Op::IsNull, &[x])
    }

    /// An [`Op::Virtual`] or an [`Op::VirtualAgain`].
    pub fn virtual_object(&mut self, op: Op, values: &[Node]) -> Node {
        self.intern(op, values, None, Stamp::NON_NULL)
    }

    /// `values` are the locals, the stack and the locks.
    pub fn frame_state(&mut self, frame: Frame, values: &[Node], caller: Option<Node>) -> Node {
        self.intern(Op::State(frame), values, caller, Stamp::VOID)
    }
}

/// Fixed nodes and control flow.
impl Editor<'_> {
    /// The block that fixed nodes go to, or `None` in dead code.
    #[inline]
    pub fn current(&self) -> Option<Block> {
        self.current
    }

    /// Goes on in a block that has no terminator yet.
    pub fn switch_to(&mut self, block: Block) {
        self.current = Some(block);
    }

    /// Leaves the current block unfinished, to go on in it later.
    pub fn leave(&mut self) -> Option<Block> {
        self.current.take()
    }

    /// Adds a fixed node as it is. A terminator that has no successors may be added so too.
    pub fn append(&mut self, op: Op, inputs: &[Node], state: Option<Node>, stamp: Stamp) -> Node {
        let node = self.graph.new_node(op, inputs, state, stamp, self.position);
        if let Some(block) = self.current {
            self.graph.push(block, node);
        }
        if op.is_terminator() {
            self.current = None;
        }
        node
    }

    /// A check that stands for all that is known at the end of the current block.
    pub fn anchor_here(&mut self) -> Node {
        match self.current.and_then(|block| self.block(block).nodes.last()) {
            Some(&last) if self.op(last) == Op::Anchor => last,
            _ => self.append(Op::Anchor, &[], None, Stamp::VOID),
        }
    }

    /// The check for what holds everywhere, or follows from the stamps of a node's other inputs.
    pub fn no_check(&mut self) -> Node {
        self.graph.anchor(Graph::ENTRY)
    }

    /// Deoptimizes unless the test passes, and gives the check. One that always fails ends the block.
    pub fn guard(&mut self, test: Test, reason: Reason, action: Action, state: Node) -> Node {
        match self.decided(test) {
            Some(true) => self.no_check(),
            Some(false) => {
                self.append(Op::Deoptimize { reason, action }, &[], Some(state), Stamp::VOID);
                self.anchor_here()
            }
            None => {
                let op = Op::Guard { expects: test.expects, reason, action };
                self.append(op, &[test.condition], Some(state), Stamp::VOID)
            }
        }
    }

    /// Reads memory, unless the value is a constant.
    pub fn load(&mut self, access: Access, address: &[Node], stamp: Stamp) -> Node {
        match self.constant_load(access, address) {
            Some(constant) => constant,
            None => self.append(Op::Load(access), address, None, stamp),
        }
    }

    pub fn store(&mut self, access: Access, address: &[Node], value: Node) -> Node {
        let barrier = access.kind == Kind::Ref && !matches!(access.place, crate::Place::Thread(_));
        let mut inputs = crate::Inputs::from_slice(address);
        inputs.push(value);
        self.append(Op::Store { access, barrier }, &inputs, None, Stamp::VOID)
    }

    /// Ends the block, as the last predecessor so far of `target`. The caller extends the target's phis.
    pub fn jump(&mut self, target: Block) {
        if let Some(block) = self.current {
            self.append(Op::Jump, &[], None, Stamp::VOID);
            self.graph.link(block, target);
        }
    }

    /// Ends the block, and gives new blocks for `[passed, failed]`. Ask [`Self::decided`] first: this folds nothing.
    pub fn branch(&mut self, test: Test, probability_of_passing: f32) -> [Block; 2] {
        let likelihood = if test.expects { probability_of_passing } else { 1.0 - probability_of_passing };
        let blocks = self.split(Op::Branch, &[test.condition], None, Stamp::VOID, &[likelihood, 1.0 - likelihood]).1;
        if test.expects { [blocks[0], blocks[1]] } else { [blocks[1], blocks[0]] }
    }

    /// Ends the block, and gives a new block for each probability; the first is the default. This folds nothing.
    pub fn switch(&mut self, key: Node, cases: &[Case], probabilities: &[f32]) -> Vec<Block> {
        let op = Op::Switch(self.graph.new_switch(cases));
        self.split(op, &[key], None, Stamp::VOID, probabilities).1.into_vec()
    }

    /// Ends the block with a terminator, such as a call with an exception edge, that leads to one new block for each
    /// probability.
    pub fn split(
        &mut self,
        op: Op,
        inputs: &[Node],
        state: Option<Node>,
        stamp: Stamp,
        probabilities: &[f32],
    ) -> (Node, smallvec::SmallVec<[Block; 2]>) {
        let from = self.current;
        let node = self.append(op, inputs, state, stamp);
        let successors = probabilities.iter().map(|&probability| {
            let block = self.graph.new_block();
            self.graph.block_mut(block).probability = probability;
            if let Some(from) = from {
                self.graph.link(from, block);
            }
            block
        });
        (node, successors.collect())
    }

    /// The value that is `values[i]` after predecessor `i` of a block that has all its predecessors.
    pub fn merge(&mut self, block: Block, values: &[Node]) -> Node {
        let first = values[0];
        if values.iter().all(|&value| value == first) {
            return first;
        }
        let stamp = values[1..].iter().fold(self.stamp(first), |all, &value| all.union(self.stamp(value), self.oracle));
        let bare = self.uncast(first);
        if values.iter().all(|&value| self.uncast(value) == bare) {
            return self.cast_in(block, bare, stamp);
        }
        self.graph.new_phi(block, values, stamp, self.position)
    }

    /// `value` with a stamp that holds from the start of `block`.
    pub fn cast_in(&mut self, block: Block, value: Node, stamp: Stamp) -> Node {
        if self.stamp(value).implies(stamp, self.oracle) {
            return value;
        }
        let anchor = self.graph.anchor(block);
        self.cast(value, stamp, anchor)
    }
}

impl Deref for Editor<'_> {
    type Target = Graph;

    #[inline]
    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Editor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}
