//! Uses of a class whose initializer has not finished.
//!
//! At first such a use is left to a lower tier. If the class is no further when the method is compiled again, its
//! initializer is running hot code, or has failed. That code asks the VM at each use, as the lower tiers do, and
//! deoptimizes once the class is initialized, so that its constants get folded after all. Code that is compiled
//! ahead of time tests the class's state, and calls the VM only if that is needed.

use calix_code::{Action, ClassId, Reason, Stub};
use calix_ir::{Access, Callee, Comparison, Constant, Kind, Node, Op, Order, Place, Stamp, Test};
use calix_layout::class::{INITIALIZED, STATE};

use super::Builder;
use super::facts::{Fact, Proof};

/// How likely a class is to be initialized at one of its uses.
const NEARLY_ALWAYS: f32 = 0.9999;

impl Builder<'_> {
    pub(super) fn require_initialized(&mut self, class: ClassId) -> Option<()> {
        if self.host.class(class).is_initialized || self.is_in_static_method_of(class) {
            return Some(());
        }
        let record = self.e.constant(Constant::Class(class));
        if self.facts.recall(self.region, record).is_some() {
            return Some(());
        } else if self.host.is_ahead_of_time() {
            self.initialize_if_needed(class, record);
            return Some(());
        } else if self.may_guess(Reason::Uninitialized) {
            self.remark(format_args!("left to a lower tier: {} is not initialized", self.e.named(class)));
            self.deoptimize(Reason::Uninitialized, Action::Recompile);
            return None;
        }
        self.guard_while_uninitialized(class)?;
        let state = self.state_before();
        let call = self.emit_call(Callee::Stub(Stub::InitializeClass), &[record], state, Stamp::VOID);
        self.facts.learn(self.region, record, Fact::Outcome(true, Proof::Guard(call)));
        Some(())
    }

    /// For a static final field that is read while its class is initialized, by code that will outlive that.
    pub(super) fn await_constant_of(&mut self, class: ClassId) -> Option<()> {
        let runs_once = self.callers.first().unwrap_or(&self.at).method.info.name == b"<clinit>";
        if runs_once || self.host.is_ahead_of_time() || self.host.class(class).is_initialized {
            Some(())
        } else {
            self.guard_while_uninitialized(class)
        }
    }

    /// Whoever called such a method has seen to its class.
    fn is_in_static_method_of(&self, class: ClassId) -> bool {
        let mut methods = self.callers.iter().chain([&self.at]).map(|at| &at.method.info);
        methods.any(|method| method.holder == class && method.access.is_static())
    }

    fn initialize_if_needed(&mut self, class: ClassId, record: Node) {
        let is_initialized = self.is_initialized(class, Order::Acquire);
        let (first_use, mut paths) = (self.split_off(is_initialized, NEARLY_ALWAYS), Vec::new());
        paths.extend(self.suspend());
        self.aside(first_use, |builder| {
            let state = builder.state_before();
            builder.emit_call(Callee::Stub(Stub::InitializeClass), &[record], state, Stamp::VOID);
            paths.extend(builder.suspend());
        });
        self.merge(paths.into_iter());
        let proof = Proof::Block(self.e.current().expect("the paths have met"));
        self.facts.learn(self.region, record, Fact::Outcome(true, proof));
    }

    fn guard_while_uninitialized(&mut self, class: ClassId) -> Option<()> {
        let is_initialized = self.is_initialized(class, Order::Plain);
        self.guard(!is_initialized, Reason::Initialized).map(drop)
    }

    fn is_initialized(&mut self, class: ClassId, order: Order) -> Test {
        let address = [self.e.constant(Constant::Class(class)), self.e.long(STATE.into())];
        let access = Access { order, ..Access::plain(Place::Raw, Kind::Byte) };
        let state = self.effect(Op::Load(access), &address, None, Stamp::of_kind(access.kind));
        let initialized = self.e.int(INITIALIZED.into());
        self.e.compare(Comparison::Equal, state, initialized)
    }
}
