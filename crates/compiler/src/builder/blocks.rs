//! The order in which blocks of bytecode are built, and their loops.
//!
//! A block may be built more than once. Its [`Key`] tells, for each loop around it, which *pass* of that loop is
//! meant. Keys sort so that every edge leads forward, except those that close a loop; the least waiting key has
//! therefore met all its forward predecessors.
//!
//! A path that comes into a loop other than by its header is in a pass of its own, which ends when it reaches the
//! header. So the graph is reducible whatever the bytecode, and an on-stack replacement in an inner loop finishes the
//! iterations that it found, then enters the outer loops in the usual way.

use calix_classfile::analysis::BlockId;
use calix_classfile::bytecode::opcode::IRETURN;
use calix_code::{Action, Reason};
use calix_ir::{Block, Node, Op, Position, Stamp};
use smallvec::SmallVec;

use super::Builder;
use super::flow::Flow;
use super::frame::Frame;
use crate::LoopExplosion;

/// The loops around a block from the outermost in, then the block itself; each by its place in the method's order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(MethodCopy, SmallVec<[(u16, Pass); 4]>);

/// Zero, unless what follows the method's loops is built for each of their iterations.
type MethodCopy = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    /// From a side entry up to the header. It runs once.
    Partial,
    /// From the header on. Only a loop that is unrolled has more than the first, which is number 0.
    Whole(u16),
}

pub(super) struct Path {
    pub flow: Flow,
    pub frame: Frame,
}

pub(super) type Paths = SmallVec<[Path; 1]>;

/// A loop whose header is built, and which may get more back edges.
pub(super) struct OpenLoop {
    key: Key,
    header: Block,
    position: Position,
    /// By slot of the frame.
    phis: Vec<(usize, Node)>,
}

impl Builder<'_> {
    /// Ends the current path by going to the block that starts at `bci`.
    pub(super) fn go_to(&mut self, bci: u32) {
        self.go_to_block(self.at.method.blocks.containing(bci), self.at.frame.clone());
    }

    /// As [`Self::go_to`], for the only path that leaves an instruction. If no other could join it, it does not end:
    /// the instruction at `bci` comes next. Most blocks of a guest's interpreter are reached so.
    pub(super) fn proceed_to(&mut self, bci: u32) {
        if self.evaluation.is_some()
            && self.at.waiting.is_empty()
            && self.at.explosion.is_none()
            && !self.at.has_siblings
        {
            let (block, loops) = (self.at.method.blocks.containing(bci), &self.at.method.loops);
            if !loops.is_header(block) && loops.innermost(block) == loops.innermost(self.at.block) {
                (self.at.block, self.at.next_bci) = (block, bci);
                return;
            }
        }
        self.go_to(bci);
    }

    /// Starts a method at its first block.
    pub(super) fn enter_first_block(&mut self) {
        if self.evaluation.is_some() && self.at.explosion.is_none() && !self.at.method.loops.is_header(BlockId::ENTRY) {
            self.build_instructions(0);
        } else {
            self.go_to_block(BlockId::ENTRY, self.at.frame.clone());
        }
    }

    pub(super) fn go_to_block(&mut self, block: BlockId, mut frame: Frame) {
        if self.e.current().is_none() || self.return_at_once(block, &frame) {
            return;
        }
        if self.evaluation.is_some() && self.invalidate_at_once(block, &frame) {
            return;
        }
        let mut key = self.key_of_successor(block);
        if self.at.method.loops.is_header(block)
            && let Some(open) = self.at.open_loops.iter().rfind(|open| open.key == key)
        {
            return self.close_loop(open.header, open.position, &open.phis.clone(), frame);
        }
        let live = self.at.method.liveness.at_entry(block);
        for (_, local) in frame.locals.iter_mut().enumerate().filter(|&(slot, _)| !live.contains(slot)) {
            *local = self.undefined;
        }
        if self.at.explosion.is_some() && !self.unrolls_loops() {
            let from = (!self.at.key.1.is_empty()).then_some((self.at.key.0, self.at.block));
            let Some(copy) = self.copy_for(block, &frame, from) else { return };
            key = Key(copy, key.1.pop().into_iter().collect());
        }
        let path = self.suspend().map(|flow| Path { flow, frame });
        self.at.waiting.entry(key).or_default().extend(path);
    }

    fn close_loop(&mut self, header: Block, position: Position, phis: &[(usize, Node)], mut frame: Frame) {
        if self.keep_box_classes(position, phis, &mut frame).is_some() {
            self.e.jump(header);
            phis.iter().for_each(|&(slot, phi)| self.e.add_input(phi, *frame.slot(slot)));
        }
    }

    /// Keeps apart the paths to a shared `ireturn` of an inlined method, since the caller may branch on its result.
    fn return_at_once(&mut self, block: BlockId, frame: &Frame) -> bool {
        let returns_int = self.at.method.body.code[self.at.method.blocks[block].start as usize] == IRETURN;
        let applies = returns_int && !self.callers.is_empty() && frame.locks.is_empty();
        if applies {
            self.return_from_method(frame.stack.last().copied());
        }
        applies
    }

    /// Keeps apart the paths into the slow case of a guest node, so that each can become a guard.
    fn invalidate_at_once(&mut self, block: BlockId, frame: &Frame) -> bool {
        let start = self.at.method.blocks[block].start;
        let applies = self.invalidates_at(start);
        if applies {
            let own_frame = std::mem::replace(&mut self.at.frame, frame.clone());
            let (exit, state) =
                (Op::Deoptimize { reason: Reason::Transfer, action: Action::Recompile }, self.state_at(start));
            self.e.append(exit, &[], Some(state), Stamp::VOID);
            self.at.frame = own_frame;
        }
        applies
    }

    fn key_of_successor(&self, block: BlockId) -> Key {
        let method = &self.at.method;
        let place = |block| method.loops.position(block).expect("the block is reachable") as u16;
        let current_loops = self.at.key.1.split_last().map_or(&[][..], |(_, loops)| loops);
        let mut key: SmallVec<_> = method.loops_around(block).map(|header| (place(header), Pass::Partial)).collect();
        key.reverse();
        for (depth, (header, pass)) in key.iter_mut().enumerate() {
            *pass = match current_loops.get(depth).filter(|current| current.0 == *header) {
                Some(&(_, Pass::Whole(number))) => {
                    Pass::Whole(number + u16::from(*header == place(block) && self.unrolls_loops()))
                }
                _ if *header == place(block) => Pass::Whole(0),
                _ => Pass::Partial,
            };
        }
        key.push((place(block), Pass::Whole(0)));
        Key(0, key)
    }

    fn unrolls_loops(&self) -> bool {
        self.at.explosion.as_ref().is_some_and(|explosion| explosion.kind == LoopExplosion::Body)
    }

    /// Merges the paths that wait at a block, and builds it up to its end or its first call.
    pub(super) fn build_block(&mut self, key: Key, mut paths: Paths) {
        let &(place, _) = key.1.last().expect("a key ends with its block");
        let block = self.at.method.loops.order()[usize::from(place)];
        let start = self.at.method.blocks[block].start;
        (self.at.block, self.at.key) = (block, key);
        self.move_to(start, start);
        self.agree_on_box_classes(&mut paths, start);
        self.merge_paths(paths);
        if self.at.method.loops.is_header(block) && self.at.explosion.is_none() {
            self.open_loop();
        } else if self.at.method.loops.is_header(block) && self.unrolls_loops() {
            self.count_iteration();
        }
        self.build_instructions(start);
    }

    fn merge_paths(&mut self, paths: Paths) {
        let (flows, mut frames): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
            paths.into_iter().map(|path| (path.flow, path.frame)).unzip();
        let merge = self.merge(flows.into_iter());
        if frames.len() > 1 {
            for slot in 0..frames[0].slots().count() {
                let values: SmallVec<[Node; 4]> = frames.iter_mut().map(|frame| *frame.slot(slot)).collect();
                *frames[0].slot(slot) = self.merge_values(&merge, &values);
            }
        }
        self.at.frame = frames.swap_remove(0);
    }

    /// Starts a loop, with a phi for each slot that it may change.
    fn open_loop(&mut self) {
        self.guess_classes_on_entry();
        let header = self.e.new_block();
        self.e.jump(header);
        self.e.switch_to(header);
        let method = self.at.method.clone();
        let assigned = method.loops.assigned_locals(method.body, &method.blocks, self.at.block);
        let (locals, stack) = (self.at.frame.locals.len(), self.at.frame.stack.len());
        let mut phis = Vec::new();
        for slot in assigned.iter().chain(locals..locals + stack) {
            let value = *self.at.frame.slot(slot);
            if value != self.undefined {
                let value = self.refined(value);
                let stamp = self.stamp_in_loop(value);
                let phi = self.e.graph.new_phi(header, &[value], stamp, self.e.position);
                *self.at.frame.slot(slot) = phi;
                phis.push((slot, phi));
            }
        }
        self.at.open_loops.push(OpenLoop { key: self.at.key.clone(), header, position: self.at.position, phis });
        // The body of a constructor's loop could store to a final field once more.
        if method.info.name == b"<init>" {
            self.memory = Default::default();
        }
        self.memory.forget_mutable();
        let state = self.state_at(self.at.bci);
        self.e.append(Op::Poll, &[], Some(state), Stamp::VOID);
    }
}
