//! Reads the locals and operands of all frames of a stack, for `LiveStackFrame`.

use std::cell::Cell;
use std::ops::ControlFlow;

use calix_runtime::threads::{JavaStack, StackChunk};
use calix_runtime::{FrameContents, Obj, Slot, Thread};

use crate::continuations;
use crate::lower::frame::LowerFrame;
use crate::walker::{self, Part, RawFrame, WORD};

/// One entry for each activation that [`walker::walk`] visits. Nothing here reaches a safepoint.
pub fn of_stack(t: &Thread, stack: &JavaStack<'_>) -> Vec<FrameContents> {
    let mut all = Vec::new();
    let _ = walker::visit_parts(stack, |part| {
        match part {
            Part::Frame(frame) => all.extend(of_frame(t, frame)),
            Part::Frozen(continuation, _) => {
                let chunks = std::iter::successors(continuation.tail(), |chunk| chunk.parent());
                all.extend(chunks.flat_map(|chunk| of_chunk(t, chunk)));
            }
        }
        ControlFlow::Continue(())
    });
    all
}

/// The references in a chunk's words are stale, so this reads a copy that has the current ones.
fn of_chunk(t: &Thread, chunk: StackChunk<'_>) -> Vec<FrameContents> {
    let (mut words, mut references) = (chunk.words().iter().map(Cell::get).collect::<Vec<_>>(), chunk.references());
    let copy = words.as_mut_ptr_range();
    // SAFETY: the words are a copy of whole frames, and outlive their use.
    let frames = unsafe { walker::frames_in(copy.start as usize + chunk.first_frame() * WORD..copy.end as usize) };
    let read = |frame: RawFrame| {
        frame.visit_references(&mut |word| *word = Obj::address_of(references.next().expect("each was saved")));
        of_frame(t, frame)
    };
    frames.flat_map(read).collect()
}

fn of_frame(t: &Thread, frame: RawFrame) -> Vec<FrameContents> {
    match frame {
        RawFrame::Lower(frame) => vec![of_lower_frame(t, frame)],
        RawFrame::Native(frame) if continuations::is_switch(frame.method()) => Vec::new(),
        RawFrame::Native(_) => vec![FrameContents::default()],
        RawFrame::Optimized(frame) => frame.contents(t),
    }
}

fn of_lower_frame(t: &Thread, frame: LowerFrame) -> FrameContents {
    let max_locals = usize::from(frame.program().max_locals);
    // SAFETY: the frame has this many slots.
    let read = |index| Slot::Bits(unsafe { frame.slot(index).read() });
    let mut locals: Vec<_> = (0..max_locals + frame.stack_depth()).map(read).collect();
    frame.visit_references(&mut |word| {
        let index = (std::ptr::from_mut(word) as usize - frame.slot(0) as usize) / WORD;
        // SAFETY: the frame's map says that the word holds a reference or null.
        locals[index] = Slot::Reference(t.nullable(unsafe { Obj::from_address(t, *word) }));
    });
    FrameContents { operands: locals.split_off(max_locals), locals }
}
