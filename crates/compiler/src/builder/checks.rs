//! Guesses, the guards that protect them, and the checks that Java demands.
//!
//! The runtime logs each guess that fails by its method, bci and reason. No logged guess is made again, so a method
//! can be recompiled only as often as it has guesses.

use calix_classfile::Kind;
use calix_code::{Action, Reason, Speculation, Stub};
use calix_ir::{Node, Op, Stamp, Test};

use super::Builder;
use super::facts::Proof;

/// A method in which this many guesses of one kind have failed is not guessed about in that way at all.
const MAX_FAILURES: usize = 12;
/// How likely a check that has failed before is to pass.
pub(super) const MOSTLY: f32 = 0.99;

impl Builder<'_> {
    /// Whether the current instruction may make a guess of this kind.
    pub(super) fn may_guess(&self, reason: Reason) -> bool {
        let method = self.at.method.id;
        match self.host.failures(method, reason) {
            0 => true,
            count => count < MAX_FAILURES && !self.host.has_failed(Speculation { method, bci: self.at.bci }, reason),
        }
    }

    /// Guesses that the test passes, and gives the check. Ask [`Self::may_guess`] first.
    pub(super) fn guard(&mut self, test: Test, reason: Reason) -> Option<Node> {
        self.guard_for(test, reason, Action::Recompile)
    }

    pub(super) fn guard_for(&mut self, test: Test, reason: Reason, action: Action) -> Option<Node> {
        if self.decide(test) == Some(true) {
            return Some(self.proof_of(test));
        }
        let state = self.state_before();
        self.guard_with(test, reason, action, state)
    }

    pub(super) fn guard_with(&mut self, test: Test, reason: Reason, action: Action, state: Node) -> Option<Node> {
        if self.decide(test) == Some(false) {
            self.e.append(Op::Deoptimize { reason, action }, &[], Some(state), Stamp::VOID);
            return None;
        }
        let guard = self.e.guard(test, reason, action, state);
        self.assume(self.region, test, Proof::Guard(guard));
        Some(guard)
    }

    /// Leaves the current instruction to a lower tier.
    pub(super) fn deoptimize(&mut self, reason: Reason, action: Action) {
        let state = self.state_before();
        self.e.append(Op::Deoptimize { reason, action }, &[], Some(state), Stamp::VOID);
    }

    /// A test that Java demands. It is a guard until it has failed; from then on `thrower` makes the exception.
    pub(super) fn check(&mut self, test: Test, reason: Reason, thrower: Stub, arguments: &[Node]) -> Option<Node> {
        if self.decide(test) == Some(true) || self.may_guess(reason) {
            return self.guard(test, reason);
        }
        self.remark(format_args!("compiled the throw: {reason} has failed here"));
        let failed = self.split_off(test, MOSTLY);
        self.aside(failed, |builder| builder.fail_check(reason, thrower, arguments));
        self.e.current()?;
        Some(self.proof_of(test))
    }

    pub(super) fn null_check(&mut self, object: Node) -> Option<Node> {
        if self.e.stamp(object).is_non_null() {
            return Some(object);
        }
        let is_null = self.e.is_null(object);
        let check = self.check(!is_null, Reason::NullCheck, Stub::ThrowNullPointer, &[])?;
        Some(self.refine(object, Stamp::NON_NULL, check))
    }

    pub(super) fn pop_non_null(&mut self) -> Option<Node> {
        let object = self.pop(Kind::Reference);
        self.null_check(object)
    }

    /// Ends the path if the current instruction is not linked: a lower tier links it, or throws the error.
    pub(super) fn resolved<T>(&mut self, entry: Option<T>) -> Option<T> {
        if entry.is_none() {
            self.remark(format_args!("left to a lower tier: not linked"));
            let cannot_link = self.host.has_thrown(self.at.method.id, self.at.bci);
            self.deoptimize(Reason::Unresolved, if cannot_link { Action::Keep } else { Action::Recompile });
        }
        entry
    }
}
