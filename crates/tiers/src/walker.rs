//! The one walk over a thread's stack, which serves the collector, stack traces and deoptimization.
//!
//! A frame's return address lies below it, and the blob of that address tells how the frame is laid out and how large it
//! is. An entry frame leads past the Rust frames above it, to the Java frame that last left Java.

use std::ops::ControlFlow;

use calix_classfile::Kind;
use calix_heap::RootVisitor;
use calix_runtime::{JavaFrame, MethodRef, Thread};

use crate::code_space::{Blob, BlobKind};
use crate::lower::frame::LowerFrame;
use crate::native::NativeFrame;
use crate::optimized;

/// A frame of Java code as the machine has it. An optimized one may hold several activations.
pub enum RawFrame {
    Lower(LowerFrame),
    Native(NativeFrame),
    Optimized(optimized::Frame),
}

/// The frames of the calling thread or of a stopped one, newest first.
pub fn frames(thread: &Thread) -> impl Iterator<Item = RawFrame> {
    const WORD: usize = size_of::<usize>();
    let mut sp = thread.last_java_sp();
    // SAFETY: a thread that is outside Java code keeps its anchor and the frames above it intact.
    let word = |address: usize| unsafe { (address as *const usize).read() };
    std::iter::from_fn(move || {
        let mut displaced = None;
        while sp != 0 {
            let return_address = displaced.take().unwrap_or_else(|| word(sp - WORD));
            // SAFETY: the blob that a frame returns into tells its kind.
            let (frame, size) = unsafe {
                match Blob::containing(return_address).map(|blob| blob.kind) {
                    Some(BlobKind::Interpreter | BlobKind::Baseline(_)) => {
                        let frame = LowerFrame::at(sp);
                        (RawFrame::Lower(frame), frame.program().frame_size as usize)
                    }
                    Some(BlobKind::Native) => {
                        let frame = NativeFrame::at(sp);
                        (RawFrame::Native(frame), frame.size())
                    }
                    Some(BlobKind::Optimized(code)) => {
                        let frame = optimized::Frame::at(sp, return_address, code);
                        let size = frame.size();
                        (RawFrame::Optimized(frame), size)
                    }
                    Some(BlobKind::Displaced) => {
                        displaced = Some(word(sp));
                        continue;
                    }
                    Some(BlobKind::Entry) => {
                        sp = word(sp);
                        continue;
                    }
                    Some(BlobKind::Stub) | None => panic!("no Java frame returns to {return_address:#x}"),
                }
            };
            sp += size + WORD;
            return Some(frame);
        }
        None
    })
}

/// Visits every activation, inlined and native ones too.
pub fn walk(thread: &Thread, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()> {
    // The entries of the lock stack that belong to this frame and its callers.
    let mut lock_depth = thread.lock_depth();
    for frame in frames(thread) {
        let own_locks =
            |frame: LowerFrame| frame.lock_depth().map_or(0, |outer| lock_depth.saturating_sub(outer) as u32);
        let single = match frame {
            RawFrame::Lower(frame) => JavaFrame { method: frame.method(), bci: frame.bci(), locks: own_locks(frame) },
            RawFrame::Native(frame) => JavaFrame { method: frame.method(), bci: 0, locks: frame.locks() },
            RawFrame::Optimized(frame) => {
                frame.java_frames(&mut |inlined| {
                    lock_depth = lock_depth.saturating_sub(inlined.locks as usize);
                    visit(inlined)
                })?;
                continue;
            }
        };
        lock_depth = lock_depth.saturating_sub(single.locks as usize);
        visit(single)?;
    }
    ControlFlow::Continue(())
}

pub fn visit_roots(thread: &Thread, visit: RootVisitor<'_>) {
    for frame in frames(thread) {
        match frame {
            RawFrame::Lower(frame) => frame.visit_references(visit),
            RawFrame::Native(frame) => frame.visit_references(visit),
            RawFrame::Optimized(frame) => frame.visit_references(visit),
        }
    }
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
