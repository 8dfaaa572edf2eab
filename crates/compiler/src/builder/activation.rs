//! One run of a method, at the root or inlined: how it starts and how it ends.

use std::collections::BTreeMap;
use std::rc::Rc;

use calix_classfile::BasicType;
use calix_classfile::analysis::BlockId;
use calix_code::Resume;
use calix_ir::{Graph, Node, Op, Order, Position, PositionData, Stamp};

use super::Builder;
use super::analysis::Analysis;
use super::blocks::{Key, OpenLoop, Paths};
use super::calls::CallInProgress;
use super::flow::Outcome;
use super::frame::Frame;
use super::guest::explode::Explosion;
use super::inlining::{Inlined, Site};
use super::vector_api::Realm;

pub(super) struct Activation<'a> {
    pub method: Rc<Analysis<'a>>,
    pub site: Site,
    pub realm: Realm,
    /// The nodes below this number were made before it began.
    pub first_node: usize,
    /// How often it runs, where 1 is as often as the root's hot code.
    pub frequency: f32,
    /// The position of the call that it is inlined at.
    pub caller: Option<Position>,
    /// The state of that call, once something has needed it.
    pub caller_state: Option<Node>,
    /// Whether an exception that leaves it may find work to do in a caller.
    pub callers_handle_exceptions: bool,
    /// For the root of a guest function: its call target as a value. Every state holds that in the receiver's place,
    /// since the code's constants live only as long as the target does.
    pub owner: Option<Node>,
    /// Without casts.
    pub first_argument: Option<Node>,

    /// The paths that have come to blocks which are not built yet.
    pub waiting: BTreeMap<Key, Paths>,
    /// Present if its loops are built once for each iteration.
    pub explosion: Option<Box<Explosion>>,
    /// Set while other results of the last call wait for their turn.
    pub has_siblings: bool,
    pub open_loops: Vec<OpenLoop>,
    pub returns: Vec<Outcome>,
    pub throws: Vec<Outcome>,
    pub wrote_final_field: bool,

    /// The block that is being built, and which copy of it.
    pub block: BlockId,
    pub key: Key,
    pub frame: Frame,
    pub bci: u32,
    pub next_bci: u32,
    pub position: Position,
    /// The slots that the current instruction has popped, the topmost first.
    pub operands: Vec<Node>,
    /// The state that executes the current instruction again, once it is made.
    pub state_before: Option<Node>,
    pub call: Option<CallInProgress>,
}

impl<'a> Activation<'a> {
    pub fn root(method: Rc<Analysis<'a>>) -> Self {
        Self {
            method,
            site: Site::ROOT,
            realm: Realm::Ordinary,
            first_node: 0,
            frequency: 1.0,
            caller: None,
            caller_state: None,
            callers_handle_exceptions: false,
            owner: None,
            first_argument: None,
            waiting: BTreeMap::new(),
            explosion: None,
            has_siblings: false,
            open_loops: Vec::new(),
            returns: Vec::new(),
            throws: Vec::new(),
            wrote_final_field: false,
            block: BlockId::ENTRY,
            key: Key::default(),
            frame: Frame::default(),
            bci: 0,
            next_bci: 0,
            position: Graph::START,
            operands: Vec::new(),
            state_before: None,
            call: None,
        }
    }
}

impl<'a> Builder<'a> {
    /// Suspends the current method at its call, and starts another on the current path.
    pub(super) fn inline(
        &mut self,
        Inlined { method, site, frequency }: Inlined<'a>,
        explosion: Option<Box<Explosion>>,
        arguments: &[Node],
    ) {
        self.call_tree.charge(self.at.site, self.e.node_count());
        let realm = self.realm_of(method.id);
        let callee = Activation {
            explosion,
            site,
            realm,
            first_node: self.e.node_count(),
            frequency,
            caller: Some(self.at.position),
            // Most methods of a guest's interpreter fold away, as do those of the Vector API. Elsewhere, the states are
            // part of what a call costs.
            caller_state: (self.evaluation.is_none() && realm != Realm::VectorApi).then(|| self.state_during_call()),
            callers_handle_exceptions: self.handles_exceptions(),
            first_argument: arguments.first().map(|&argument| self.e.uncast(argument)),
            ..Activation::root(method)
        };
        self.callers.push(std::mem::replace(&mut self.at, callee));
        self.move_to(0, 0);
        self.bind_arguments(arguments);
        self.begin_method();
    }

    pub(super) fn bind_arguments(&mut self, arguments: &[Node]) {
        self.at.frame.locals = vec![self.undefined; self.at.method.body.max_locals.into()];
        let mut slot = 0;
        for &argument in arguments {
            self.at.frame.locals[slot] = argument;
            slot += self.e.ty(argument).slots();
        }
    }

    /// Takes the lock of a synchronized method, and goes to the first block.
    pub(super) fn begin_method(&mut self) {
        let info = self.at.method.info;
        if info.access.is_synchronized() {
            let object = if info.access.is_static() { self.mirror(info.holder) } else { self.at.frame.locals[0] };
            let state = self.state(0, Resume::Entry, &[]);
            self.lock(self.refined(object), state);
        }
        self.enter_first_block();
    }

    /// Makes the instruction at `bci` the current one.
    pub(super) fn move_to(&mut self, bci: u32, next_bci: u32) {
        self.at.position = self.e.move_to(PositionData { method: self.at.method.id, bci, caller: self.at.caller });
        (self.at.bci, self.at.next_bci, self.at.state_before) = (bci, next_bci, None);
        self.at.operands.clear();
    }

    pub(super) fn lock(&mut self, object: Node, state: Node) {
        self.effect(Op::MonitorEnter, &[object], Some(state), Stamp::VOID);
        self.at.frame.locks.push(object);
    }

    /// Releases the locks of the innermost method on a path that leaves it.
    pub(super) fn release_locks(&mut self) {
        for &object in self.at.frame.locks.iter().rev() {
            self.e.append(Op::MonitorExit, &[object], None, Stamp::VOID);
        }
    }

    pub(super) fn return_from_method(&mut self, value: Option<Node>) -> Option<()> {
        if self.callers.is_empty() {
            self.offer_checkpoint(value.as_slice());
        }
        let result = self.at.method.info.descriptor.result().basic_type();
        let value = value.map(|value| self.narrow_to(result, value));
        if self.at.wrote_final_field {
            let frozen = self.at.first_argument.filter(|&object| matches!(self.e.op(object), Op::New(_)));
            self.e.append(Op::Fence(Order::Freeze), frozen.as_slice(), None, Stamp::VOID);
        }
        self.release_locks();
        if self.callers.is_empty() {
            self.e.append(Op::Return, value.as_slice(), None, Stamp::VOID);
        } else {
            let outcome = self.outcome(value.unwrap_or(self.undefined));
            self.at.returns.extend(outcome);
        }
        None
    }

    /// The int in range that a field or a result of this type holds for `value`.
    pub(super) fn narrow_to(&mut self, basic_type: BasicType, value: Node) -> Node {
        match basic_type {
            BasicType::Boolean => self.e.binary_with(calix_ir::Binary::And, value, 1),
            _ => self.e.narrow(super::types::memory_kind(basic_type), value),
        }
    }

    /// Ends an inlined method whose blocks are all built, and hands its exits to the call.
    pub(super) fn return_to(&mut self, caller: Activation<'a>) {
        self.close_cycles();
        let mut callee = std::mem::replace(&mut self.at, caller);
        self.leave_evaluated(&mut callee);
        self.e.position = self.at.position;
        self.account_for(&callee);
        self.call_in_progress().results.extend(callee.returns);
        self.throw_all(callee.throws);
    }
}
