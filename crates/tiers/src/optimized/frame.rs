//! An activation of optimized code, read through the site at which it has stopped.

use std::ops::ControlFlow;

use calix_code::{Holding, Location, Site, SiteKind, Value};
use calix_heap::RootVisitor;
use calix_layout::space::REFERENCE_SHIFT;
use calix_runtime::{JavaFrame, Obj, Thread};

use super::{Code, stubs};
use crate::lower::program::Program;
use crate::walker::{self, RawFrame};

/// What a preserving stub, or the `Deoptimize` stub, keeps just below its return address.
#[repr(C)]
pub struct SavedRegisters {
    pub general: [u64; 16],
    pub float: [u64; 16],
    /// 1 if the carry flag was set. Only the `Deoptimize` stub writes it.
    pub carry: u64,
}

/// A frame on the stack of the calling thread or of a stopped one.
#[derive(Clone, Copy)]
pub struct Frame {
    sp: usize,
    pub(super) code: &'static Code,
    pub(super) site: Site<'static>,
}

impl Frame {
    /// # Safety
    /// An activation of `code` is at `sp`, has stopped at `return_address`, and stays there while this is used.
    #[inline]
    pub unsafe fn at(sp: usize, return_address: usize, code: &'static Code) -> Frame {
        let offset = (return_address - code.start) as u32;
        // The fault handler makes up a return address one byte into the access, where no call can end.
        let site = code.sites.at_return(offset).or_else(|| code.sites.at_fault(offset - 1));
        Frame { sp, code, site: site.unwrap_or_else(|| panic!("{} has no site at offset {offset}", code.entry)) }
    }

    /// The optimized frames of the calling thread or of a stopped one, newest first.
    pub(super) fn all_of(thread: &Thread) -> impl Iterator<Item = Frame> {
        walker::frames(thread).filter_map(|frame| match frame {
            RawFrame::Optimized(frame) => Some(frame),
            _ => None,
        })
    }

    /// The frame that has called the runtime.
    pub(super) fn caller(t: &Thread) -> Frame {
        Frame::all_of(t).next().filter(|frame| frame.sp == t.last_java_sp()).expect("optimized code called")
    }

    #[inline]
    pub fn sp(self) -> usize {
        self.sp
    }

    /// The size without the return address.
    #[inline]
    pub fn size(self) -> usize {
        self.code.frame_size
    }

    /// The address of the word that holds the return address into the caller.
    pub(super) fn end(self) -> usize {
        self.sp + self.size()
    }

    /// Visits the activations in this frame, innermost first.
    pub fn java_frames(self, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()> {
        self.site.frames().try_for_each(|frame| {
            let method = self.code.tables.methods[frame.method.index()];
            let held = || frame.values().locks.iter().filter(|lock| lock.holding != Holding::Elided).count() as u32;
            // Away from calls, a frame may keep the lock of a method that was inlined into it.
            let may_hold = self.site.kind() != SiteKind::Call
                || Program::existing(method).is_none_or(|program| program.uses_monitors);
            let locks = if may_hold { held() } else { 0 };
            visit(JavaFrame { method, bci: frame.bci, locks })
        })
    }

    /// What is wrong, if the frame stands in a loop that waits for a field which it no longer reads.
    pub fn endless_wait(self) -> Option<String> {
        let here = self.site.frames().next().map(|frame| (frame.method, frame.bci));
        self.code.endless_waits.iter().find(|wait| Some(wait.poll) == here).map(|wait| wait.description.clone())
    }

    pub fn visit_references(self, visit: RootVisitor<'_>) {
        for reference in self.site.references() {
            // SAFETY: the map says that the word holds a reference or null, and its thread is stopped.
            let word = unsafe { &mut *self.word(reference.location).cast::<usize>() };
            if reference.compressed {
                let mut address = (*word as u32 as usize) << REFERENCE_SHIFT;
                visit(&mut address);
                *word = address >> REFERENCE_SHIFT;
            } else {
                visit(word);
            }
        }
    }

    /// The bits of a value that the site names, other than a virtual object.
    pub(super) fn bits(self, t: &Thread, value: Value) -> u64 {
        match value {
            Value::Dead | Value::Null => 0,
            Value::Primitive(location) | Value::Reference(location) => self.read(location),
            Value::Compressed(location) => u64::from(self.read(location) as u32) << REFERENCE_SHIFT,
            Value::Lanes { slot, first, count } => self.read(Location::Slot(slot)) >> first & u64::MAX >> (64 - count),
            Value::Constant(bits) => bits as u64,
            Value::Object(id) => Obj::address_of(self.code.tables.objects[id.index()].get(t)) as u64,
            Value::Virtual(_) => unreachable!("a virtual object is in no frame"),
        }
    }

    /// The bits at a location that the site names.
    fn read(self, location: Location) -> u64 {
        // SAFETY: a site names registers only where a stub has saved them.
        unsafe { self.word(location).read() }
    }

    /// Makes the frame deoptimize as soon as control returns to it.
    pub(super) fn doom(self) {
        if !self.is_doomed() {
            // SAFETY: word 0 of the frame is kept for this, and the walker looks there when it meets the stub.
            unsafe { self.word(Location::Slot(0)).write(self.return_slot().replace(stubs::get().doomed as u64)) };
        }
    }

    pub(super) fn is_doomed(self) -> bool {
        // SAFETY: a stopped frame has a return address below it.
        unsafe { self.return_slot().read() as usize == stubs::get().doomed }
    }

    /// Where the address is at which this frame goes on.
    fn return_slot(self) -> *mut u64 {
        (self.sp as *mut u64).wrapping_sub(1)
    }

    fn word(self, location: Location) -> *mut u64 {
        let saved = self.return_slot().cast::<SavedRegisters>().wrapping_sub(1).cast::<u64>();
        let floats = saved.wrapping_byte_add(std::mem::offset_of!(SavedRegisters, float));
        match location {
            Location::Slot(slot) => (self.sp as *mut u64).wrapping_add(slot as usize),
            Location::Register(register) => saved.wrapping_add(register.into()),
            Location::FloatRegister(register) => floats.wrapping_add(register.into()),
        }
    }
}
