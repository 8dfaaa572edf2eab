//! The frame of the interpreter and of baseline code.
//!
//! ```text
//! sp + 0    the program      sp + 4    the site, and its state
//! sp + 8    the lock stack's size in bytes at entry, if the method uses monitors
//! sp + 16   the locals, then the operand stack from the bottom up, then one spare slot
//! sp + size the return address
//! ```
//!
//! Both tiers write the site before they call anything, and keep nothing in registers over a call. So a frame does not
//! tell which tier runs it, and either can take it over.

use calix_heap::RootVisitor;
use calix_layout::method::REGISTER_ARGUMENTS;
use calix_runtime::MethodRef;
use calix_runtime::metadata::Ptr;

use super::program::{Format, Marker, Program, Site};
use crate::{walker, x86};

pub const PROGRAM: i32 = 0;
pub const SITE: i32 = 4;
pub const LOCK_MARK: i32 = 8;
pub const LOCALS: i32 = 16;
pub const SLOT_SIZE: i32 = 8;

/// How much of the operand stack is in the frame. It is kept in the low bits of the site's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// All of it: the instruction has had no effect yet.
    Before = 0,
    /// All but the arguments of the call.
    Calling = 1,
    /// None. Or-ing this in turns any state into it.
    Throwing = 3,
}

/// How a rebuilt frame goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// From the start of the method, before a synchronized one has locked.
    Start,
    /// By running the instruction, whose operands are on the stack.
    Execute,
    /// By a return from the call that the instruction makes, with a result or an exception.
    AfterCall,
    /// By throwing, at the instruction, the exception in the result register.
    Throw,
}

/// A frame on the stack of the calling thread or of a stopped one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct LowerFrame {
    sp: usize,
}

impl LowerFrame {
    /// # Safety
    /// A complete frame is at `sp`, and stays there while this is used.
    pub unsafe fn at(sp: usize) -> Self {
        Self { sp }
    }

    /// Writes a frame's fixed part; the caller then fills the locals and the operand stack. `lock_depth` is the number
    /// of entries on the lock stack that belong to the callers.
    ///
    /// Also returns the address where the frame goes on. It is entered by a jump or a return, and serves as a return
    /// address for the walker.
    ///
    /// # Safety
    /// The `program.frame_size` bytes at `sp` are the caller's to write. They may be copied to the stack later.
    pub unsafe fn build(
        sp: usize,
        program: &'static Program,
        bci: u32,
        how: Resume,
        lock_depth: usize,
    ) -> (Self, usize) {
        let frame = Self { sp };
        let site = if how == Resume::Start { &program.entry().site } else { program.site_at(bci) };
        let entries = &x86::stubs().interpreter;
        let (state, address) = match how {
            Resume::Start | Resume::Execute => (State::Before, entries.resume),
            Resume::AfterCall if site.opcode.format() == Format::Dispatch => {
                (State::Calling, entries.after_dispatched_call)
            }
            Resume::AfterCall => (State::Calling, entries.after_direct_call),
            Resume::Throw => (State::Throwing, entries.throw),
        };
        frame.write(PROGRAM, program.address());
        frame.write(LOCK_MARK, lock_depth * size_of::<usize>());
        frame.set_site(site, state);
        (frame, address)
    }

    /// The size of a frame with this many locals and stack slots, without the return address.
    pub const fn size_for(slots: usize) -> usize {
        // The interpreter stores every argument register without counting them.
        let slots = if slots < REGISTER_ARGUMENTS { REGISTER_ARGUMENTS } else { slots + 1 };
        (LOCALS as usize + slots * SLOT_SIZE as usize) | 8
    }

    pub fn sp(self) -> usize {
        self.sp
    }

    pub fn program(self) -> &'static Program {
        // SAFETY: the prologue has stored the program's address.
        unsafe { Ptr::<Program>::from_address(self.read(PROGRAM)).get() }
    }

    pub fn method(self) -> MethodRef {
        self.program().method
    }

    pub fn site(self) -> &'static Site {
        // SAFETY: the site is stored before any call, and Rust only sees a frame that calls.
        unsafe { Ptr::<Site>::from_address(self.read::<u32>(SITE) & !(State::Throwing as u32)).get() }
    }

    pub fn bci(self) -> u32 {
        self.site().bci.into()
    }

    pub(crate) fn set_site(self, site: &'static Site, state: State) {
        self.write(SITE, site.address() | state as u32);
    }

    /// The number of operand stack slots that are in the frame.
    pub fn stack_depth(self) -> usize {
        let site = self.site();
        match self.read::<u32>(SITE) & State::Throwing as u32 {
            state if state == State::Before as u32 => site.depth.into(),
            state if state == State::Calling as u32 => (site.depth - site.operand).into(),
            _ => 0,
        }
    }

    /// The number of entries on the lock stack that belong to the callers, unless the method uses no monitors.
    pub fn lock_depth(self) -> Option<usize> {
        let is_noted = self.program().uses_monitors && !self.site().is(Marker::Enter);
        is_noted.then(|| self.read::<usize>(LOCK_MARK) / size_of::<usize>())
    }

    pub(crate) fn shift_lock_depth(self, change: isize) {
        self.write(LOCK_MARK, self.read::<isize>(LOCK_MARK).wrapping_add(change * size_of::<usize>() as isize));
    }

    /// The address of a slot. The locals come first, so stack slot `n` is `max_locals + n`.
    pub fn slot(self, index: usize) -> *mut u64 {
        debug_assert!(Self::size_for(index) <= self.program().frame_size as usize);
        (self.sp + LOCALS as usize + index * SLOT_SIZE as usize) as *mut u64
    }

    /// The address of an operand stack slot; zero is the deepest.
    pub fn stack_slot(self, index: usize) -> *mut u64 {
        self.slot(usize::from(self.program().max_locals) + index)
    }

    /// The address of the operand stack slot `distance` below the top; 1 is the top one.
    pub fn operand(self, distance: usize) -> *mut u64 {
        self.stack_slot(usize::from(self.site().depth) - distance)
    }

    pub(crate) fn visit_references(self, visit: RootVisitor<'_>) {
        let program = self.program();
        // SAFETY: the slot holds a reference or null, and its thread is stopped.
        let mut visit_slot = |index| visit(unsafe { &mut *self.slot(index).cast() });
        if self.site().is_in_prologue() {
            // The map of bci 0 may have lost an argument to a loop that starts there.
            return walker::reference_arguments(program.method).for_each(visit_slot);
        }
        let end = usize::from(program.max_locals) + self.stack_depth();
        let maps = program.reference_maps();
        let map = maps.before(self.bci()).expect("a frame stands at a reachable instruction");
        map.references().filter(|&index| index < end).for_each(&mut visit_slot);
    }

    fn read<T>(self, offset: i32) -> T {
        // SAFETY: the fixed part of the frame is there, by the constructors' contract.
        unsafe { ((self.sp + offset as usize) as *const T).read() }
    }

    fn write<T>(self, offset: i32, value: T) {
        // SAFETY: as for `read`.
        unsafe { ((self.sp + offset as usize) as *mut T).write(value) }
    }
}
