//! On-stack replacement: optimized code takes over an activation that is busy in a loop.

use std::cell::RefCell;

use calix_runtime::{ClassRef, Counter, Obj, Thread};

use super::history::{self, Status};
use super::{Entry, queue, stubs};
use crate::listener::EventKind;
use crate::lower::frame::LowerFrame;

/// What the stub needs to pop the lower frame and call the code in its place. The thread's `STUB_RESULT` points to it.
#[repr(C)]
pub(crate) struct Handover {
    pub frame_size: usize,
    pub code: usize,
    /// The locals, the operand stack and the held monitors. The code reads them before it polls.
    pub values: *const u64,
}

thread_local! {
    static HANDOVER: RefCell<Handover> =
        const { RefCell::new(Handover { frame_size: 0, code: 0, values: std::ptr::null() }) };
}

/// Asks for code that starts at the loop header where `frame` stands.
///
/// If there is some, returns the address to jump to, with the stack pointer at the frame and no safepoint before.
pub fn osr(t: &mut Thread, frame: LowerFrame) -> Option<usize> {
    let entry = Entry { method: frame.method(), osr_bci: Some(frame.bci()), guest: None };
    if let Status::Uncompiled = history::status(entry) {
        queue::submit(t, entry, slot_classes(t, frame));
    }
    let Status::Current(code) = history::status(entry) else { return None };
    Counter::OsrEntries.increment();
    entry.tell(code.id, || EventKind::EnteredLoop);
    HANDOVER.with_borrow_mut(|handover| {
        let values = &mut *t.scratch.borrow_mut();
        values.clear();
        values.extend(slots(frame));
        let monitors = t.entered_monitors().skip(frame.lock_depth().unwrap_or(usize::MAX));
        values.extend(monitors.map(|object| object.address() as u64));
        *handover =
            Handover { frame_size: frame.program().frame_size as usize, code: code.start, values: values.as_ptr() };
        t.set_stub_result(std::ptr::from_ref(handover) as u64);
    });
    Some(stubs::get().osr)
}

fn slots(frame: LowerFrame) -> impl Iterator<Item = u64> {
    let count = usize::from(frame.program().max_locals) + frame.stack_depth();
    // SAFETY: those slots are in the frame.
    (0..count).map(move |index| unsafe { frame.slot(index).read() })
}

fn slot_classes(t: &Thread, frame: LowerFrame) -> Vec<Option<ClassRef>> {
    let maps = frame.program().reference_maps();
    let references: Vec<usize> = maps.before(frame.bci()).expect("the loop is reachable").references().collect();
    let class_of = |(index, bits): (usize, u64)| {
        // SAFETY: the map says that the slot holds a reference.
        references.contains(&index).then(|| unsafe { Obj::from_address(t, bits as usize) })?.map(Obj::class)
    };
    slots(frame).enumerate().map(class_of).collect()
}
