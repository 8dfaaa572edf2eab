//! The slots of a method, and the frame states that are made from them.

use calix_classfile::Kind;
use calix_classfile::bytecode::Shuffle;
use calix_code::Resume;
use calix_ir::{Editor, Node};
use smallvec::SmallVec;

use super::Builder;
use super::activation::Activation;

/// A `long` or `double` is followed by a dead slot.
#[derive(Clone, Default)]
pub(super) struct Frame {
    pub locals: Vec<Node>,
    pub stack: SmallVec<[Node; 8]>,
    /// In the order of entry, that of a synchronized method first.
    pub locks: SmallVec<[Node; 2]>,
}

impl Frame {
    pub fn slots(&self) -> impl Iterator<Item = Node> {
        self.locals.iter().chain(&self.stack).chain(&self.locks).copied()
    }

    pub fn slot(&mut self, index: usize) -> &mut Node {
        let (stack_start, locks_start) = (self.locals.len(), self.locals.len() + self.stack.len());
        if index < stack_start {
            &mut self.locals[index]
        } else if index < locks_start {
            &mut self.stack[index - stack_start]
        } else {
            &mut self.locks[index - locks_start]
        }
    }
}

impl Builder<'_> {
    pub(super) fn push(&mut self, value: Node) {
        self.at.frame.stack.push(value);
        if self.e.ty(value).slots() == 2 {
            self.at.frame.stack.push(self.undefined);
        }
    }

    /// Pops a value, with all that is known of it by now.
    pub(super) fn pop(&mut self, kind: Kind) -> Node {
        if kind.slots() == 2 {
            self.pop_slot();
        }
        let value = self.pop_slot();
        if kind == Kind::Reference { self.refined(value) } else { value }
    }

    fn pop_slot(&mut self) -> Node {
        let slot = self.at.frame.stack.pop().expect("verified code pops only what it has pushed");
        self.at.operands.push(slot);
        slot
    }

    pub(super) fn shuffle(&mut self, shuffle: Shuffle) {
        let (count, pattern) = shuffle.pattern();
        let stack = &mut self.at.frame.stack;
        let taken: SmallVec<[Node; 4]> = stack.drain(stack.len() - count..).collect();
        stack.extend(pattern.iter().map(|&index| taken[index]));
    }

    pub(super) fn set_local(&mut self, local: u16, value: Node) {
        self.at.frame.locals[usize::from(local)] = value;
    }

    /// The state that executes the current instruction again. The instruction must not have pushed anything yet.
    pub(super) fn state_before(&mut self) -> Node {
        if let Some(state) = self.at.state_before {
            return state;
        }
        let mut stack = self.at.frame.stack.clone();
        stack.extend(self.at.operands.iter().rev().copied());
        let state = self.state(self.at.bci, Resume::Reexecute, &stack);
        *self.at.state_before.insert(state)
    }

    /// The state that goes on at `bci` with the slots as they are.
    pub(super) fn state_at(&mut self, bci: u32) -> Node {
        self.state(bci, Resume::Reexecute, &self.at.frame.stack.clone())
    }

    /// The state of the current call once it has taken its arguments.
    pub(super) fn state_during_call(&mut self) -> Node {
        self.state(self.at.bci, Resume::DuringCall, &self.at.frame.stack.clone())
    }

    /// A state of the innermost method, without the locals that are dead at `bci`.
    pub(super) fn state(&mut self, bci: u32, resume: Resume, stack: &[Node]) -> Node {
        if self.at.caller_state.is_none() && !self.callers.is_empty() {
            let first = self.callers.iter().rposition(|caller| caller.caller_state.is_some()).unwrap_or(0);
            let mut state = self.callers[first].caller_state;
            for caller in &mut self.callers[first..] {
                caller.caller_state = state;
                state = Some(caller.state(
                    &mut self.e,
                    self.undefined,
                    caller.bci,
                    Resume::DuringCall,
                    &caller.frame.stack,
                ));
            }
            self.at.caller_state = state;
        }
        self.at.state(&mut self.e, self.undefined, bci, resume, stack)
    }
}

impl Activation<'_> {
    /// Its caller's state must have been made.
    fn state(&self, e: &mut Editor, undefined: Node, bci: u32, resume: Resume, stack: &[Node]) -> Node {
        let (method, frame) = (&self.method, &self.frame);
        let live = (resume != Resume::Entry).then(|| method.liveness.before(&method.blocks, bci));
        let is_live = |slot| live.as_ref().is_none_or(|live| live.contains(slot));
        let locals = frame.locals.iter().enumerate().map(|(slot, &x)| if is_live(slot) { x } else { undefined });
        let slots = locals.chain(stack.iter().chain(&frame.locks).copied());
        let mut values: SmallVec<[Node; 32]> = slots.map(|value| e.uncast(value)).collect();
        if let Some(owner) = self.owner {
            values[0] = owner;
        }
        let (locals, stack) = (frame.locals.len() as u16, stack.len() as u16);
        let shape = calix_ir::Frame { method: method.id, bci, locals, stack, resume, elided: 0, surplus: 0 };
        e.frame_state(shape, &values, self.caller_state)
    }
}
