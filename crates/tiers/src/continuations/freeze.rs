//! Copies the frames of the innermost continuation into chunks.

use calix_runtime::threads::{Pinned, StackChunk};
use calix_runtime::{Handle, Obj, Thread};
use smallvec::SmallVec;

use crate::walker::{self, RawFrame, Record, WORD};
use crate::x86::continuations::words_below;

/// A chunk ends with the frame that takes it to this many bytes. A yield from a deep stack then copies only what was
/// thawed since the last one, and a shallow stack is still one chunk.
const CHUNK_SIZE: usize = 1024;

/// Gives the newest chunk, and leaves the stack and the continuation as they are.
pub fn freeze(t: &mut Thread) -> Result<Handle, Pinned> {
    let mut frames = SmallVec::<[RawFrame; 16]>::new();
    for record in own_records(t) {
        let Record::Java(frame) = record else { return Err(Pinned::NativeFrame) };
        frames.push(frame);
    }
    // Truffle reads and deoptimizes frames that it finds on the stack, and so does a new class that breaks an elision.
    let must_thaw_at_once = t.guest_locals().is_some()
        || frames.iter().any(|frame| matches!(frame, RawFrame::Optimized(frame) if frame.has_private_locks(t)));

    let mut parent = t.nullable(t.innermost_mount().continuation.tail().map(|tail| tail.0));
    let mut pieces = SmallVec::<[&[RawFrame]; 4]>::new();
    let mut rest = &frames[..];
    while let Some(first) = rest.first() {
        let is_beyond = |frame: &RawFrame| !must_thaw_at_once && frame.sp() - first.sp() >= CHUNK_SIZE;
        let length = rest.iter().position(is_beyond).unwrap_or(rest.len());
        pieces.extend(rest.split_off(..length));
    }
    for (index, piece) in pieces.iter().enumerate().rev() {
        let first_frame = if index == 0 { words_below(&piece[0]) } else { 1 };
        parent = Some(new_chunk(t, parent, piece, first_frame).ok_or(Pinned::OutOfMemory)?);
    }
    Ok(parent.expect("a frame has called the runtime"))
}

pub fn has_native_frames(t: &Thread) -> bool {
    own_records(t).any(|record| matches!(record, Record::Entry))
}

fn own_records(t: &Thread) -> impl Iterator<Item = Record> {
    walker::records(t).take_while(|record| !matches!(record, Record::Mount))
}

/// The copy starts `first_frame` words below the newest frame, and leaves out the return address of the oldest.
fn new_chunk(t: &mut Thread, parent: Option<Handle>, frames: &[RawFrame], first_frame: usize) -> Option<Handle> {
    let mut references = SmallVec::<[Option<Handle>; 64]>::new();
    for frame in frames {
        // SAFETY: the frame's map says that the word holds a reference or null.
        frame.visit_references(&mut |&mut word| references.push(t.nullable(unsafe { Obj::from_address(t, word) })));
    }
    for frame in frames {
        match frame {
            RawFrame::Optimized(frame) => references.push(Some(frame.keeper(t)?)),
            _ => references.extend(frame.anchors().map(|anchor| anchor.handle(t))),
        }
    }

    let (start, oldest) = (frames[0].sp() - first_frame * WORD, frames.last().expect("a piece has a frame"));
    let word_count = (oldest.sp() + oldest.size() - start) / WORD;
    let chunk = t.new_stack_chunk(parent, word_count, first_frame, &references)?;
    let words = StackChunk(chunk.obj(t)).words();
    // SAFETY: the frames take that many words of the stack, and the array is new.
    unsafe { words.as_ptr().cast::<u64>().cast_mut().copy_from_nonoverlapping(start as *const u64, word_count) };
    let lock_depth = t.innermost_mount().lock_depth;
    if lock_depth != 0 {
        walker::frozen_frames(StackChunk(chunk.obj(t))).for_each(|frame| frame.shift_locks(-(lock_depth as isize)));
    }
    Some(chunk)
}
