//! Puts the newest chunk of the innermost continuation back on the stack.
//!
//! The frames will lie where this code runs. So, as in deoptimization, they are made ready in a buffer, which the stub
//! copies after Rust has returned. Nothing here reaches a safepoint.

use std::cell::Cell;

use calix_runtime::threads::{Mount, StackChunk};
use calix_runtime::{Obj, Thread};

use crate::optimized::deoptimize::Replacement;
use crate::walker::{self, RawFrame, WORD};
use crate::x86::continuations::MOUNT_FRAME_SIZE;

/// Called by the mount frame's stub, when nothing of its continuation is on the stack.
///
/// `next` comes with what the last frame has returned, and with the stub's own address for frames to return to.
pub extern "C" fn proceed(t: &mut Thread, next: &mut Replacement, barrier: u64) {
    let mount = t.innermost_mount();
    let Some(chunk) = mount.continuation.tail() else {
        (next.sp, next.word_count) = (mount.sp + MOUNT_FRAME_SIZE, 0);
        return t.finish_continuation();
    };
    mount.continuation.set_tail(chunk.parent());
    let buffer = &mut *t.scratch.borrow_mut();
    buffer.clear();
    buffer.extend(mount.continuation.awaited_monitor().map(|_| super::resume_blocked() as u64));
    let first_frame = buffer.len() + chunk.first_frame();
    buffer.extend(chunk.words().iter().map(Cell::get));
    buffer.push(barrier);
    let sp = mount.sp - buffer.len() * WORD;
    revive(t, mount, chunk, buffer, first_frame, sp);
    // SAFETY: the frames are complete, and will be there before the next safepoint.
    unsafe { t.set_last_java_sp(sp + first_frame * WORD) };
    (next.sp, next.words, next.word_count) = (sp, buffer.as_ptr(), buffer.len());
}

/// Brings the frames in `words`, which go to `sp`, up to date with what has happened while they were frozen.
fn revive(t: &Thread, mount: Mount<'_>, chunk: StackChunk<'_>, words: &mut [u64], first_frame: usize, sp: usize) {
    let (start, mut references) = (words.as_mut_ptr() as usize, chunk.references());
    // SAFETY: the words are a copy of whole frames, and end with the return address of the oldest.
    for frame in unsafe { walker::frames_in(start + first_frame * WORD..start + size_of_val(words) - WORD) } {
        frame.visit_references(&mut |word| *word = Obj::address_of(references.next().expect("each was saved")));
        frame.shift_locks(mount.lock_depth as isize);
        if let RawFrame::Optimized(frame) = frame {
            frame.doom_if_outdated(t, sp.wrapping_sub(start));
        }
    }
}
