//! The one walk over a thread's stack, which serves the collector, stack traces and deoptimization.
//!
//! A frame's return address lies below it, and the blob of that address tells how the frame is laid out and how large it
//! is. An entry frame leads past the Rust frames above it, to the Java frame that last left Java.

use std::ops::{ControlFlow, Range};

use calix_classfile::Kind;
use calix_heap::RootVisitor;
use calix_runtime::threads::{Continuation, JavaStack, StackChunk};
use calix_runtime::{JavaFrame, MethodRef, Thread};

use crate::code_space::{Blob, BlobKind};
use crate::lower::frame::LowerFrame;
use crate::native::NativeFrame;
use crate::x86::continuations::MOUNT_FRAME_SIZE;
use crate::{continuations, optimized};

pub const WORD: usize = size_of::<usize>();

/// A frame of Java code as the machine has it. An optimized one may hold several activations.
#[derive(Clone, Copy)]
pub enum RawFrame {
    Lower(LowerFrame),
    Native(NativeFrame),
    Optimized(optimized::Frame),
}

/// Any frame of generated code.
pub enum Record {
    Java(RawFrame),
    /// Rust or native code has called the frames so far.
    Entry,
    /// The frames so far are a continuation's.
    Mount,
}

impl RawFrame {
    pub fn sp(&self) -> usize {
        match self {
            Self::Lower(frame) => frame.sp(),
            Self::Native(frame) => frame.sp(),
            Self::Optimized(frame) => frame.sp(),
        }
    }

    /// The size without the return address.
    #[inline]
    pub fn size(&self) -> usize {
        match self {
            Self::Lower(frame) => frame.program().frame_size as usize,
            Self::Native(frame) => frame.size(),
            Self::Optimized(frame) => frame.size(),
        }
    }

    /// Visits each reference once, always in the same order.
    pub fn visit_references(&self, visit: RootVisitor<'_>) {
        match self {
            Self::Lower(frame) => frame.visit_references(visit),
            Self::Native(frame) => frame.visit_references(visit),
            Self::Optimized(frame) => frame.visit_references(visit),
        }
    }

    /// The callers now have `change` more entries on the lock stack.
    pub fn shift_locks(&self, change: isize) {
        if let Self::Lower(frame) = self {
            frame.shift_lock_depth(change);
        }
    }
}

/// The frames on the stack of the calling thread or of a stopped one, newest first.
pub fn frames(thread: &Thread) -> impl Iterator<Item = RawFrame> {
    records(thread).filter_map(Record::into_java)
}

pub fn records(thread: &Thread) -> impl Iterator<Item = Record> {
    // SAFETY: a thread that is outside Java code keeps its anchor and the frames above it intact.
    unsafe { records_in(thread.last_java_sp()..usize::MAX) }
}

/// The frames in a chunk. Their references are stale.
pub fn frozen_frames(chunk: StackChunk<'_>) -> impl Iterator<Item = RawFrame> {
    let words = chunk.words()[chunk.first_frame()..].as_ptr_range();
    // SAFETY: a chunk holds whole frames, which do not depend on their address, and stays put while it is borrowed.
    unsafe { frames_in(words.start as usize..words.end as usize) }
}

/// # Safety
/// Whole frames fill `range`, the first has its return address below it, and they stay there while they are used.
pub unsafe fn frames_in(range: Range<usize>) -> impl Iterator<Item = RawFrame> {
    // SAFETY: the caller's promise.
    unsafe { records_in(range) }.filter_map(Record::into_java)
}

/// # Safety
/// As for [`frames_in`], except that the frames may end early, with an entry frame that leads to zero.
unsafe fn records_in(Range { start: mut sp, end }: Range<usize>) -> impl Iterator<Item = Record> {
    // SAFETY: only words of those frames are read.
    let word = |address: usize| unsafe { (address as *const usize).read() };
    std::iter::from_fn(move || {
        let mut displaced = None;
        while sp != 0 && sp < end {
            let return_address = displaced.take().unwrap_or_else(|| word(sp - WORD));
            // SAFETY: the blob that a frame returns into tells its kind.
            let frame = unsafe {
                match Blob::containing(return_address).map(|blob| blob.kind) {
                    Some(BlobKind::Interpreter | BlobKind::Baseline(_)) => RawFrame::Lower(LowerFrame::at(sp)),
                    Some(BlobKind::Native) => RawFrame::Native(NativeFrame::at(sp)),
                    Some(BlobKind::Optimized(code)) => {
                        RawFrame::Optimized(optimized::Frame::at(sp, return_address, code))
                    }
                    Some(BlobKind::Displaced) => {
                        displaced = Some(word(sp));
                        continue;
                    }
                    Some(BlobKind::Entry) => {
                        sp = word(sp);
                        return Some(Record::Entry);
                    }
                    Some(BlobKind::Mount) => {
                        sp += MOUNT_FRAME_SIZE + WORD;
                        return Some(Record::Mount);
                    }
                    Some(BlobKind::Stub) | None => panic!("no Java frame returns to {return_address:#x}"),
                }
            };
            sp += frame.size() + WORD;
            return Some(Record::Java(frame));
        }
        None
    })
}

impl Record {
    #[inline]
    fn into_java(self) -> Option<RawFrame> {
        if let Record::Java(frame) = self { Some(frame) } else { None }
    }
}

/// Visits every activation, inlined, native and frozen ones too.
pub fn walk(stack: &JavaStack<'_>, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()> {
    let mut walk = Walk { lock_depth: stack.lock_depth(), visit };
    visit_parts(stack, |part| match part {
        Part::Frame(frame) => walk.frame(frame, 0),
        Part::Frozen(continuation, lock_base) => walk.frozen(continuation, lock_base),
    })
}

/// A piece of a `JavaStack`.
pub enum Part<'t> {
    Frame(RawFrame),
    /// The frames that a continuation has in the heap, and the depth of the lock stack from which they count.
    Frozen(Continuation<'t>, usize),
}

/// Visits the pieces, newest first.
#[inline]
pub fn visit_parts<'t>(stack: &JavaStack<'t>, mut visit: impl FnMut(Part<'t>) -> ControlFlow<()>) -> ControlFlow<()> {
    let (thread, levels) = match stack {
        JavaStack::Mounted(thread, levels) => (*thread, levels),
        JavaStack::Unmounted(continuation) => return visit(Part::Frozen(*continuation, 0)),
    };
    let mut level = 0;
    for record in records(thread) {
        match record {
            Record::Java(frame) if level >= levels.start => visit(Part::Frame(frame))?,
            Record::Java(_) | Record::Entry => {}
            Record::Mount => {
                if let Some(mount) = thread.mounts().nth(level).filter(|_| level >= levels.start) {
                    visit(Part::Frozen(mount.continuation, mount.lock_depth))?;
                }
                level += 1;
                if level == levels.end {
                    break;
                }
            }
        }
    }
    ControlFlow::Continue(())
}

struct Walk<'a> {
    /// The entries of the lock stack that belong to the next frame and its callers.
    lock_depth: usize,
    visit: &'a mut dyn FnMut(JavaFrame) -> ControlFlow<()>,
}

impl Walk<'_> {
    fn frozen(&mut self, continuation: Continuation<'_>, lock_base: usize) -> ControlFlow<()> {
        let chunks = std::iter::successors(continuation.tail(), |chunk| chunk.parent());
        chunks.flat_map(frozen_frames).try_for_each(|frame| self.frame(frame, lock_base))
    }

    /// A frozen frame counts the entries of the lock stack from `lock_base`.
    #[inline]
    fn frame(&mut self, frame: RawFrame, lock_base: usize) -> ControlFlow<()> {
        match frame {
            RawFrame::Lower(frame) => {
                let locks = frame.lock_depth().map_or(0, |outer| self.lock_depth.saturating_sub(lock_base + outer));
                self.activation(JavaFrame { method: frame.method(), bci: frame.bci(), locks: locks as u32 })
            }
            RawFrame::Native(frame) if continuations::is_switch(frame.method()) => ControlFlow::Continue(()),
            RawFrame::Native(frame) => {
                self.activation(JavaFrame { method: frame.method(), bci: 0, locks: frame.locks() })
            }
            RawFrame::Optimized(frame) => frame.java_frames(&mut |inlined| self.activation(inlined)),
        }
    }

    #[inline]
    fn activation(&mut self, frame: JavaFrame) -> ControlFlow<()> {
        self.lock_depth = self.lock_depth.saturating_sub(frame.locks as usize);
        (self.visit)(frame)
    }
}

pub fn visit_roots(thread: &Thread, visit: RootVisitor<'_>) {
    frames(thread).for_each(|frame| frame.visit_references(visit));
}

/// The argument slots of a method that hold references.
pub(crate) fn reference_arguments(method: MethodRef) -> impl Iterator<Item = usize> {
    let receiver = (!method.is_static()).then_some(Kind::Reference);
    let kinds = receiver.into_iter().chain(method.signature().parameters().filter_map(|parameter| parameter.kind()));
    let mut next = 0;
    kinds.filter_map(move |kind| {
        let slot = next;
        next += usize::from(kind.slots());
        (kind == Kind::Reference).then_some(slot)
    })
}
