//! Exceptions: the edges of calls, and the search for a handler through the inlined methods.

use calix_classfile::analysis::Catch;
use calix_code::{Action, ClassId, Reason, Resume, Stub};
use calix_ir::{Callee, Node, OnThrow, Op, Stamp};
use smallvec::smallvec;

use super::Builder;
use super::flow::Outcome;
use super::frame::Frame;
use crate::KnownClass;

/// How likely a call that has thrown before is to throw.
const THROW_PROBABILITY: f32 = 0.01;
/// Up to this many exceptions from an inlined method look for their handlers one by one, each with its own class.
const MAX_SEPARATE_THROWS: usize = 3;

impl Builder<'_> {
    /// Whether an exception at the current instruction may have work to do before it leaves the compiled code.
    pub(super) fn handles_exceptions(&self) -> bool {
        let at = &self.at;
        at.callers_handle_exceptions || !at.frame.locks.is_empty() || !at.method.blocks[at.block].catches.is_empty()
    }

    /// A call that is not inlined. The path goes on after its normal return.
    pub(super) fn emit_call(&mut self, callee: Callee, arguments: &[Node], state: Node, result: Stamp) -> Node {
        let has_thrown = || self.host.has_thrown(self.at.method.id, self.at.bci);
        let on_throw = if !self.handles_exceptions() {
            OnThrow::Unwind
        } else if has_thrown() || !self.may_guess(Reason::UnexpectedException) {
            OnThrow::Edge
        } else {
            OnThrow::Deoptimize
        };
        self.emit(Op::Call { callee, on_throw }, arguments, state, result, THROW_PROBABILITY)
    }

    /// Ends the path with the exception of a failed check, which `thrower` makes.
    pub(super) fn fail_check(&mut self, check: Reason, thrower: Stub, arguments: &[Node]) {
        match self.host.exception_class(check).filter(|&class| self.is_caught_and_dropped(class)) {
            Some(class) => {
                self.remark(format_args!("made no exception: its handler does not look at it"));
                // It has no message or stack trace, and serves only to find the handler.
                let blank = self.allocate(class);
                self.throw(blank);
            }
            None => self.throw_from_stub(thrower, arguments),
        }
    }

    /// Whether an exception of exactly this class would come to an inlined handler that makes no use of it, through
    /// none but handlers that throw it again.
    fn is_caught_and_dropped(&self, class: ClassId) -> bool {
        let activations: Vec<_> = self.callers.iter().chain([&self.at]).collect();
        // Each place that throws it, by the index of its activation.
        let (mut places, mut done) = (vec![(self.callers.len(), self.at.block)], 0);
        while let Some(&(depth, block)) = places.get(done) {
            let method = &activations[depth].method;
            let caught_by = |catch: &Catch| match catch.catch_type {
                0 => Some(true),
                index => self.host.resolved_class(method.id, index).map(|caught| self.host.is_subtype(class, caught)),
            };
            let next = match method.blocks[block].catches.iter().find(|catch| caught_by(catch) != Some(false)) {
                Some(catch) => caught_by(catch)
                    .and_then(|_| method.rethrows_of(self.host, catch.block))
                    .map(|blocks| blocks.into_iter().map(|block| (depth, block)).collect()),
                None => depth.checked_sub(1).map(|caller| vec![(caller, activations[caller].block)]),
            };
            let Some(mut next): Option<Vec<_>> = next else { return false };
            next.retain(|place| !places.contains(place));
            places.append(&mut next);
            done += 1;
        }
        true
    }

    fn throw_from_stub(&mut self, stub: Stub, arguments: &[Node]) {
        let on_throw = if self.handles_exceptions() { OnThrow::Edge } else { OnThrow::Unwind };
        let state = self.state_before();
        self.emit(Op::Call { callee: Callee::Stub(stub), on_throw }, arguments, state, Stamp::VOID, 1.0);
        self.e.append(Op::Unreachable, &[], None, Stamp::VOID);
    }

    fn emit(&mut self, call: Op, arguments: &[Node], state: Node, result: Stamp, throw_probability: f32) -> Node {
        if !call.is_terminator() {
            return self.effect(call, arguments, Some(state), result);
        }
        self.forget_what_is_killed_by(call);
        let probabilities = [1.0 - throw_probability, throw_probability];
        let (node, successors) = self.e.split(call, arguments, Some(state), result, &probabilities);
        let (returned, threw) = (self.flow_into(successors[0]), self.flow_into(successors[1]));
        self.resume(threw);
        let stamp = Stamp::instance(self.host.known_class(KnownClass::Throwable), self.e.oracle).non_null();
        let exception = self.e.append(Op::Exception, &[], None, stamp);
        self.throw(exception);
        self.resume(returned);
        node
    }

    /// Throws, at the current call, what has come out of an inlined method.
    pub(super) fn throw_all(&mut self, throws: Vec<Outcome>) {
        // A guest language's jumps are exceptions, which must each find their handler without a test.
        if throws.len() <= MAX_SEPARATE_THROWS || self.evaluation.is_some() {
            for Outcome { flow, value } in throws {
                self.resume(flow);
                self.throw(value);
            }
        } else if let Some(exception) = self.merge_outcomes(throws) {
            self.throw(exception);
        }
    }

    /// Ends the path by throwing an exception, which is not null, at the current instruction.
    pub(super) fn throw(&mut self, exception: Node) {
        let method = self.at.method.clone();
        for &catch in &method.blocks[self.at.block].catches {
            if catch.catch_type == 0 {
                return self.enter_handler(catch, exception);
            }
            let Some(class) = self.host.resolved_class(method.id, catch.catch_type) else {
                let action = if self.may_guess(Reason::Unresolved) { Action::Recompile } else { Action::Keep };
                return self.throw_in_lower_tier(exception, Reason::Unresolved, action);
            };
            let is_caught = self.e.test(Op::InstanceOf { class, or_null: false }, &[exception]);
            let caught = self.split_off(!is_caught, if self.has_caught(catch) { 0.25 } else { 0.999 });
            self.aside(caught, |builder| builder.enter_handler(catch, exception));
            if self.e.current().is_none() {
                return;
            }
        }
        self.release_locks();
        if self.at.callers_handle_exceptions {
            let outcome = self.outcome(exception);
            self.at.throws.extend(outcome);
        } else {
            self.e.append(Op::Unwind, &[exception], None, Stamp::VOID);
        }
    }

    fn has_caught(&self, catch: Catch) -> bool {
        let method = &self.at.method;
        !method.is_profiled() || self.host.catches(method.id, method.blocks[catch.block].start) != Some(0)
    }

    fn enter_handler(&mut self, catch: Catch, exception: Node) {
        if self.has_caught(catch) || !self.may_guess(Reason::Unreached) {
            let frame = Frame { stack: smallvec![self.refined(exception)], ..self.at.frame.clone() };
            return self.go_to_block(catch.block, frame);
        }
        let handler = self.at.method.blocks[catch.block].start;
        self.remark(format_args!("left out the handler at bci {handler}: never reached"));
        self.throw_in_lower_tier(exception, Reason::Unreached, Action::Recompile);
    }

    fn throw_in_lower_tier(&mut self, exception: Node, reason: Reason, action: Action) {
        let state = self.state(self.at.bci, Resume::Rethrow, &[exception]);
        self.e.append(Op::Deoptimize { reason, action }, &[], Some(state), Stamp::VOID);
    }
}
