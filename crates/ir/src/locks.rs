//! The monitors that frame states list.

use calix_code::Holding;

use crate::{Frame, Graph, Inputs, Node, Op};

impl Frame {
    /// No lock past this many in one frame can be marked as elided.
    pub const MAX_ELIDED: usize = u16::BITS as usize;

    /// How lock `index` of the frame's `count` is held, unless its object is virtual.
    pub fn holding(self, index: usize, count: usize) -> Holding {
        if index + usize::from(self.surplus) >= count {
            Holding::Surplus
        } else if index < Self::MAX_ELIDED && self.elided >> index & 1 != 0 {
            Holding::Elided
        } else {
            Holding::Taken
        }
    }
}

impl Graph {
    /// The shape of a node that is a frame state.
    pub fn frame(&self, state: Node) -> Frame {
        let Op::State(frame) = self.op(state) else { unreachable!("{state} is no frame state") };
        frame
    }

    /// The objects of one frame's locks, oldest first, and whether each is on the thread's lock stack.
    pub fn locks(&self, state: Node) -> impl Iterator<Item = (Node, bool)> {
        let frame = self.frame(state);
        let objects = &self.inputs(state)[usize::from(frame.locals) + usize::from(frame.stack)..];
        objects.iter().enumerate().map(move |(index, &object)| {
            let object = self.uncast(object);
            let is_virtual = matches!(self.op(object), Op::Virtual { .. } | Op::VirtualAgain(_));
            (object, !is_virtual && frame.holding(index, objects.len()) != Holding::Elided)
        })
    }

    /// What the frames of a state have on the lock stack, oldest first.
    pub fn lock_stack(&self, state: Node) -> Inputs {
        let state = self.resolve(state);
        let mut stack = self.state(state).map(|caller| self.lock_stack(caller)).unwrap_or_default();
        stack.extend(self.locks(state).filter_map(|(object, is_taken)| is_taken.then_some(object)));
        stack
    }
}
