//! Compiling the function of a Truffle language: the interpreter is run on a constant tree of nodes.
//!
//! The builder folds and inlines as it always does. What differs is the policy: every call that can be bound is
//! inlined, whatever its size, up to the boundaries that the language has marked. Its author steers the rest through
//! [`directives`], and by marking the loops that are to [`explode`].

mod arrays;
mod budget;
mod cycles;
mod directives;
pub(super) mod explode;
mod slots;

use calix_classfile::VmAnnotations;
use calix_code::{Action, ClassId, FieldId, MethodId, ObjectId, Reason};
use calix_ir::{Access, Constant, Kind, Node, Op, Order, Place, Property, RemarkKind, Stamp};
use calix_layout::thread::GUEST_WORK;
use rustc_hash::FxHashMap;

use self::directives::Directive;
use self::explode::Explosion;
use super::Builder;
use super::activation::Activation;
use super::calls::Invocation;
use super::inlining::{Inlined, Site};
use crate::{Bailout, Guest, GuestCall, Implementation, Treatment};

const MAX_DEPTH: usize = 1000;
/// A longer method of the JDK is called.
const MAX_LIBRARY_SIZE: usize = 200;
const MAX_LIBRARY_DEPTH: usize = 12;

pub(super) struct Evaluation<'a> {
    pub guest: &'a dyn Guest,
    /// The guest functions around the current path, the root first, with their numbers.
    functions: Vec<(ObjectId, u32)>,
    /// The final fields of the objects whose constructors have returned. Frames and their descriptors depend on it.
    finals: FxHashMap<(Node, FieldId), Node>,
    /// By method id, for those that have been called.
    roles: Vec<Option<Role>>,
    /// By the `Location` that stands for each.
    properties: FxHashMap<ObjectId, Property>,
    /// How many blocks and calls have been taken up.
    steps: u64,
    /// Set once the evaluation is known not to end.
    failure: Option<Bailout>,
}

/// What a call of a method comes to.
#[derive(Clone, Copy)]
struct Role {
    directive: Option<Directive>,
    treatment: Treatment,
}

impl<'a> Evaluation<'a> {
    pub fn new(guest: &'a dyn Guest) -> Self {
        Self {
            guest,
            functions: vec![(guest.target(), 0)],
            finals: FxHashMap::default(),
            roles: Vec::new(),
            properties: FxHashMap::default(),
            steps: 0,
            failure: None,
        }
    }

    pub fn final_value(&self, object: Node, field: FieldId) -> Option<Node> {
        self.finals.get(&(object, field)).copied()
    }
}

impl<'a> Builder<'a> {
    fn evaluation(&mut self) -> &mut Evaluation<'a> {
        self.evaluation.as_mut().expect("a guest function is being compiled")
    }

    fn role_of(&mut self, method: MethodId) -> Role {
        if let Some(&Some(role)) = self.evaluation().roles.get(method.index()) {
            return role;
        }
        let role = Role { directive: self.directive_for(method), treatment: self.evaluation().guest.treatment(method) };
        let roles = &mut self.evaluation().roles;
        roles.resize(roles.len().max(method.index() + 1), None);
        *roles[method.index()].insert(role)
    }

    /// The root's receiver.
    pub(super) fn guest_target(&mut self) -> Option<Node> {
        let target = self.evaluation.as_ref()?.guest.target();
        Some(self.e.constant(Constant::Object(target)))
    }

    /// Guest code does not poll for Truffle's safepoints, so a thread that has work to do may not enter it.
    pub(super) fn require_no_guest_work(&mut self, state: Node) {
        let work = self.load_guest_work();
        let has_none = self.is_zero(work);
        self.guard_with(has_none, Reason::Transfer, Action::Keep, state);
    }

    pub(super) fn load_guest_work(&mut self) -> Node {
        let access = Access { order: Order::Opaque, ..Access::plain(Place::Thread(GUEST_WORK), Kind::Int) };
        self.e.append(Op::Load(access), &[], None, Stamp::int_range(0, 1))
    }

    /// Offers the state behind an effect to the guards that follow it. A store into a new object is seldom one.
    pub(super) fn checkpoint_after_effect(&mut self) {
        let Some(&last) = self.e.current().and_then(|block| self.e.block(block).nodes.last()) else { return };
        let is_into_new =
            || self.e.inputs(last).first().is_some_and(|&base| self.e.op(self.e.uncast(base)).is_allocation());
        let is_effect = match self.e.op(last) {
            Op::Store { .. } => !is_into_new(),
            op => matches!(op, Op::Call { .. } | Op::Leaf { .. } | Op::Atomic(..)),
        };
        if is_effect {
            let state = self.state_before();
            self.e.append(Op::Checkpoint, &[], Some(state), Stamp::VOID);
        }
    }

    /// Ends the path if the class is an exception that compiled code does not make.
    pub(super) fn refuse_slow_exception(&mut self, class: ClassId) -> Option<()> {
        if self.evaluation.as_ref().is_some_and(|evaluation| evaluation.guest.is_slow_exception(class)) {
            self.deoptimize(Reason::Transfer, Action::Keep);
            return None;
        }
        Some(())
    }

    /// Inlines the invocation, and tells whether it did.
    pub(super) fn evaluate_call(&mut self, invocation: &mut Invocation) -> bool {
        self.inline_guest_function(invocation);
        let treatment = self.role_of(invocation.method).treatment;
        let is_wanted = match treatment {
            Treatment::Boundary => false,
            Treatment::Library => self.inlines_library_method(invocation),
            Treatment::Inline | Treatment::Explode(_) => true,
        };
        let Some(method) = is_wanted.then(|| self.analysis(invocation.method).ok()).flatten() else { return false };
        if self.callers.len() >= MAX_DEPTH {
            self.give_up("the calls are nested too deeply, as in a recursion that constants do not end");
        }
        self.cast_array_arguments(invocation);
        if self.e.remarks.listening && !method.info.access.is_static() {
            let receiver = self.as_object(invocation.arguments[0]).map(|receiver| (self.e.position, receiver));
            self.e.remarks.receivers.extend(receiver);
        }
        let inlined = Inlined { method, site: Site::ROOT, frequency: 1.0 };
        self.inline(inlined, Explosion::of(treatment), &invocation.arguments);
        true
    }

    fn inlines_library_method(&self, invocation: &Invocation) -> bool {
        let info = self.host.method(invocation.method);
        let Implementation::Bytecode(body) = info.implementation else { return false };
        if info.annotations.intersects(VmAnnotations::FORCE_INLINE | VmAnnotations::DONT_INLINE) {
            return !info.annotations.contains(VmAnnotations::DONT_INLINE);
        }
        let guest = self.evaluation.as_ref().expect("a guest function is being compiled").guest;
        let is_library = |at: &&Activation<'_>| guest.treatment(at.method.id) == Treatment::Library;
        let callers: Vec<_> = self.callers.iter().chain([&self.at]).rev().take_while(is_library).collect();
        // The deeper the JDK goes, the less it has to do with what the language asked for.
        body.code.len() <= MAX_LIBRARY_SIZE >> (callers.len() / 2).min(3)
            && callers.len() < MAX_LIBRARY_DEPTH
            && callers.iter().all(|at| at.method.id != invocation.method)
    }

    /// Turns a direct call of a guest function into the method that interprets it here, if Truffle agrees.
    fn inline_guest_function(&mut self, invocation: &mut Invocation) {
        let info = self.host.method(invocation.method);
        if info.name != b"callDirect" || self.host.class(info.holder).name != directives::CALL_TARGET.as_bytes() {
            return;
        }
        let Some(callee) = self.as_object(invocation.arguments[0]) else { return };
        let (node, nodes) = (self.as_object(invocation.arguments[1]), self.e.node_count());
        let Evaluation { guest, functions, .. } = self.evaluation();
        let &(_, caller) = functions.last().expect("the root is a function");
        let (guest, number) = (*guest, guest.admit(GuestCall { callee, node, caller, nodes }));
        if let Some(number) = number {
            functions.push((callee, number));
            invocation.method = guest.inlined_call();
        }
        if self.e.remarks.listening {
            let kind = if number.is_some() { RemarkKind::GuestInlined } else { RemarkKind::GuestNotInlined };
            self.e.remarks.add_as(kind, self.e.position, format_args!("{}", guest.last_verdict()));
        }
    }

    /// Notes the end of an inlined method.
    pub(super) fn leave_evaluated(&mut self, callee: &mut Activation<'_>) {
        let Some(evaluation) = &mut self.evaluation else { return };
        if callee.method.id == evaluation.guest.inlined_call()
            && callee.first_argument.is_some_and(|target| {
                evaluation.functions[1..].last().is_some_and(|&(function, _)| self.e.op(target) == Op::Object(function))
            })
        {
            evaluation.functions.pop();
        } else if callee.method.info.name == b"<init>"
            && let ([exit], Some(object)) = (&mut callee.returns[..], callee.first_argument)
        {
            evaluation
                .finals
                .extend(exit.flow.memory.take_lasting(object).map(|(field, value)| ((object, field), value)));
        }
    }
}
