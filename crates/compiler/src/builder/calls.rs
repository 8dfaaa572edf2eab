//! Calls, from the instruction to the merge of their results.
//!
//! Dispatch splits a call's path into one for each *target*. These are then taken one at a time: each is expanded as
//! an intrinsic, inlined, or called. The instruction after the call goes on where their results meet.

use calix_classfile::bytecode::{Instruction, InvokeKind, decode};
use calix_classfile::{BasicType, Kind, MethodDescriptor};
use calix_code::{FieldId, MethodId};
use calix_ir::{Callee, Constant, Node, Stamp};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Builder;
use super::flow::{Flow, Outcome};
use super::types::memory_kind;
use crate::{Call, Dispatch, FieldAccess};

/// One node for each argument, whatever its size; the receiver is the first.
pub(super) type Arguments = SmallVec<[Node; 6]>;

/// What the constant pools have answered, by method and index. An interpreter's methods are built thousands of times.
#[derive(Default)]
pub(super) struct Links {
    calls: FxHashMap<(MethodId, u16, InvokeKind), Option<Call>>,
    signatures: FxHashMap<(MethodId, u16), Signature>,
    pub fields: FxHashMap<(MethodId, u16, FieldAccess), Option<FieldId>>,
}

struct Signature {
    kinds: SmallVec<[Kind; 8]>,
    has_result: bool,
}

pub(super) struct CallInProgress {
    pub targets: Vec<Target>,
    pub results: Vec<Outcome>,
    /// The paths on which the intrinsic that is being expanded has given up.
    pub detours: Vec<Flow>,
    has_result: bool,
}

/// A path on which the method to run is known.
pub(super) struct Target {
    pub flow: Flow,
    pub invocation: Invocation,
    /// Cleared for the path on which an intrinsic has given up.
    pub may_be_intrinsic: bool,
}

#[derive(Clone)]
pub(super) struct Invocation {
    pub method: MethodId,
    pub arguments: Arguments,
    /// The part of the instruction's calls that come here.
    pub share: f32,
}

impl Builder<'_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Option<()> {
        let call = self.resolved_call(kind, index);
        let call = self.resolved(call)?;
        if kind == InvokeKind::Static {
            self.require_initialized(self.host.method(call.method).holder)?;
        }
        self.begin_call(call, index, kind.has_receiver())
    }

    pub(super) fn resolved_call(&mut self, kind: InvokeKind, index: u16) -> Option<Call> {
        let (host, from) = (self.host, self.at.method.id);
        *self.links.calls.entry((from, index, kind)).or_insert_with(|| host.resolved_call(from, index, kind))
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Option<()> {
        let call = self.resolved(self.host.resolved_call_site(self.at.method.id, self.at.bci, index))?;
        self.begin_call(call, index, false)
    }

    fn begin_call(&mut self, call: Call, index: u16, has_receiver: bool) -> Option<()> {
        let Signature { kinds, has_result } = self.signature(index);
        let mut arguments: Arguments = kinds.into_iter().rev().map(|kind| self.pop(kind)).collect();
        if has_receiver {
            arguments.push(self.pop_non_null()?);
        }
        arguments.reverse();
        if has_receiver && call.dispatch == Dispatch::Direct {
            self.guess_box_class(call.method, &mut arguments)?;
        }
        arguments.extend(call.appendix.map(|appendix| self.e.constant(Constant::Object(appendix))));
        self.at.call =
            Some(CallInProgress { targets: Vec::new(), results: Vec::new(), detours: Vec::new(), has_result });
        self.dispatch(call, arguments, 1.0);
        None
    }

    fn signature(&mut self, index: u16) -> Signature {
        let (host, from) = (self.host, self.at.method.id);
        let read = || {
            let descriptor = host.descriptors(from).descriptor(index).and_then(MethodDescriptor::new);
            let descriptor = descriptor.expect("a linked call has a descriptor");
            let kinds = descriptor.parameters().filter_map(|parameter| parameter.kind()).collect();
            Signature { kinds, has_result: descriptor.result().kind().is_some() }
        };
        let known = self.links.signatures.entry((from, index)).or_insert_with(read);
        Signature { kinds: SmallVec::from_slice(&known.kinds), ..*known }
    }

    pub(super) fn call_in_progress(&mut self) -> &mut CallInProgress {
        self.at.call.as_mut().expect("the current instruction is a call")
    }

    /// Ends the current path by making it a target of the call.
    pub(super) fn add_target(&mut self, invocation: Invocation) {
        let target = self.suspend().map(|flow| Target { flow, invocation, may_be_intrinsic: true });
        self.call_in_progress().targets.extend(target);
    }

    /// Ends the current path with a result of the call; a dead slot stands for none.
    pub(super) fn add_result(&mut self, value: Node) {
        let outcome = self.outcome(value);
        self.call_in_progress().results.extend(outcome);
    }

    /// Takes the call's next target or, after the last, goes on behind it.
    pub(super) fn continue_call(&mut self) {
        let targets = &mut self.call_in_progress().targets;
        if targets.is_empty() {
            return self.finish_call();
        }
        // The likeliest target was added first, and has first claim on the budget.
        let Target { flow, mut invocation, may_be_intrinsic } = targets.remove(0);
        self.resume(flow);
        invocation.arguments.iter_mut().for_each(|argument| *argument = self.refined(*argument));
        let is_guest = self.evaluation.is_some();
        if is_guest && self.follow_directive(&invocation)
            || self.follow_handle(&invocation)
            || may_be_intrinsic && self.expand_intrinsic(&invocation)
        {
            return;
        }
        if is_guest && self.evaluate_call(&mut invocation) {
            return;
        }
        match (!is_guest).then(|| self.choose_inlining(&invocation)).flatten() {
            Some(inlined) => {
                self.cast_array_arguments(&mut invocation);
                self.inline(inlined, None, &invocation.arguments);
            }
            None => self.call(Callee::Direct(invocation.method), &invocation),
        }
    }

    /// A loop's phi has no class while the loop is built, and intrinsics need that of an array.
    pub(super) fn cast_array_arguments(&mut self, invocation: &mut Invocation) {
        let info = self.host.method(invocation.method);
        if !info.raw_descriptor.contains(&b'[') {
            return;
        }
        let parameters = invocation.arguments.iter_mut().skip(usize::from(!info.access.is_static()));
        for (argument, declared) in parameters.zip(info.descriptor.parameters()) {
            if declared.component().is_some() && self.e.stamp(*argument).reference().class.is_none() {
                let (stamp, check) = (self.declared_stamp(info.holder, declared), self.e.no_check());
                *argument = self.refine(*argument, stamp, check);
            }
        }
    }

    /// Ends the current path with a call that is not inlined.
    pub(super) fn call(&mut self, callee: Callee, invocation: &Invocation) {
        let info = self.host.method(invocation.method);
        let result = match info.descriptor.result().basic_type() {
            BasicType::Boolean => Stamp::int_range(0, 1),
            BasicType::Reference | BasicType::Void => self.declared_stamp(info.holder, info.descriptor.result()),
            primitive => Stamp::of_kind(memory_kind(primitive)),
        };
        self.offer_checkpoint(&invocation.arguments);
        let state = self.state_during_call();
        let value = self.emit_call(callee, &invocation.arguments, state, result);
        self.add_result(value);
    }

    fn finish_call(&mut self) {
        let CallInProgress { mut results, has_result, .. } = self.at.call.take().expect("a call is in progress");
        let next = self.at.next_bci;
        if !has_result {
            results.iter_mut().for_each(|result| result.value = self.undefined);
        } else if results.len() > 1 && self.decides_on_result(next) {
            // Each constant result goes its own way, so an inlined predicate branches straight to its consequence.
            self.at.has_siblings = true;
            for constant in [0, 1] {
                let same = results.extract_if(.., |result| self.e.as_integer(result.value) == Some(constant)).collect();
                let frame = self.at.frame.clone();
                self.go_on_after_call(same, true, next);
                self.at.frame = frame;
            }
            self.at.has_siblings = false;
        }
        self.go_on_after_call(results, has_result, next);
    }

    fn go_on_after_call(&mut self, results: Vec<Outcome>, has_result: bool, next: u32) {
        let results = self.agree_on_result_class(results);
        if let Some(value) = self.merge_outcomes(results) {
            if has_result {
                self.push(value);
            }
            self.build_instructions(next);
        }
    }

    /// Whether the instruction at `bci` does no more with an int than to branch on it, or to hand it to a caller.
    fn decides_on_result(&self, bci: u32) -> bool {
        match decode(self.at.method.body.code, bci).map(|decoded| decoded.instruction) {
            Ok(Instruction::IfZero { kind: Kind::Int, .. }) => true,
            Ok(Instruction::Return(Some(Kind::Int))) => !self.callers.is_empty() && self.at.frame.locks.is_empty(),
            _ => false,
        }
    }
}
