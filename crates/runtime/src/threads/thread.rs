//! The thread record, and the token that proves a thread to be in the VM.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::marker::PhantomPinned;
use std::mem::offset_of;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use calix_heap::{RootVisitor, Tlab};
use calix_layout::method::MAX_ARGUMENTS;
use calix_layout::thread as layout;

use super::continuation::MountRecord;
use super::lock_stack::LockStack;
use super::lockers::Locker;
use super::monitor::Stall;
use super::parker::Parker;
use super::safepoint;
use super::stack::StackBounds;
use super::stalls::StallCounts;
use crate::memory::Allocator;
use crate::objects::handle::HandleStack;
use crate::objects::hash::HashGenerator;
use crate::{Obj, RootWord};

/// A thread that the VM knows.
///
/// A reference to one's own `Thread` proves that no collection is running. Whatever may collect takes it mutably, and
/// an [`Obj`] borrows it, so a stale pointer does not compile.
#[repr(C)]
pub struct Thread {
    pub(crate) tlab: UnsafeCell<Tlab>,
    pub(super) poll_limit: AtomicUsize,
    pub(super) stack_limit: usize,
    last_java_sp: Cell<usize>,
    pub(super) locks: LockStack,
    pub(super) current: RootWord,
    pub(super) carrier: RootWord,
    scoped_value_cache: RootWord,
    stub_result: Cell<u64>,
    stub_arguments: [Cell<u64>; layout::STUB_ARGUMENT_COUNT],
    arguments: [Cell<u64>; MAX_ARGUMENTS],
    /// See [`layout::POLL_COUNTDOWN`].
    pub poll_countdown: Cell<i64>,
    guest_locals: RootWord,
    guest_work: AtomicUsize,
    pub(super) locker: Locker,

    /// The function table of this thread's `JNIEnv`. The address of this field is the `JNIEnv*`.
    pub jni_functions: Cell<usize>,
    /// Words that the engine leaves for the stub that has called it. Java code may run while the OS thread ends, when
    /// a thread-local would be gone.
    pub scratch: RefCell<Vec<u64>>,
    pub(super) is_safe: AtomicBool,
    /// See [`Thread::note_fault`].
    pub(super) has_faulted: AtomicBool,
    pub(crate) pending: RootWord,
    pub(crate) handles: HandleStack,
    pub(crate) allocator: Allocator,
    pub(crate) hashes: HashGenerator,
    /// The monitors entered through JNI, which outlive the native frame and so stay off the lock stack.
    pub(super) native_locks: RefCell<Vec<RootWord>>,
    /// The continuations that the thread runs, outermost first.
    pub(super) mounts: RefCell<Vec<MountRecord>>,
    pub(super) parker: &'static Parker,
    pub(super) stall: Cell<Option<Stall>>,
    pub(super) stall_counts: StallCounts,
    pub(super) stack: StackBounds,
    os_id: i32,
    /// Generated code and stopping threads reach the record too, so `&mut Thread` must not promise uniqueness.
    _shared: PhantomPinned,
}

const _: () = {
    assert!(offset_of!(Thread, tlab) == layout::ALLOCATION_TOP as usize);
    assert!(offset_of!(Thread, poll_limit) == layout::POLL_LIMIT as usize);
    assert!(offset_of!(Thread, stack_limit) == layout::STACK_LIMIT as usize);
    assert!(offset_of!(Thread, last_java_sp) == layout::LAST_JAVA_SP as usize);
    assert!(offset_of!(Thread, locks) == layout::LOCK_TOP as usize);
    assert!(offset_of!(Thread, current) == layout::CURRENT_THREAD as usize);
    assert!(offset_of!(Thread, carrier) == layout::CARRIER_THREAD as usize);
    assert!(offset_of!(Thread, scoped_value_cache) == layout::SCOPED_VALUE_CACHE as usize);
    assert!(offset_of!(Thread, stub_result) == layout::STUB_RESULT as usize);
    assert!(offset_of!(Thread, stub_arguments) == layout::STUB_ARGUMENTS as usize);
    assert!(offset_of!(Thread, arguments) == layout::ARGUMENTS as usize);
    assert!(offset_of!(Thread, poll_countdown) == layout::POLL_COUNTDOWN as usize);
    assert!(offset_of!(Thread, guest_locals) == layout::GUEST_LOCALS as usize);
    assert!(offset_of!(Thread, guest_work) == layout::GUEST_WORK as usize);
    assert!(offset_of!(Thread, locker) == layout::LOCKER as usize);
    assert!(offset_of!(Thread, jni_functions) == layout::SIZE);
};

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(ptr::null_mut()) };
}

impl Thread {
    /// Makes the calling OS thread known to the VM, and enters the VM.
    pub fn attach() -> &'static mut Thread {
        assert!(CURRENT.get().is_null(), "this thread is attached already");
        let stack = StackBounds::of_this_thread();
        let thread = Box::leak(Box::new(Thread {
            tlab: UnsafeCell::default(),
            poll_limit: AtomicUsize::new(stack.java_limit()),
            stack_limit: stack.java_limit(),
            last_java_sp: Cell::new(0),
            locks: LockStack::new(),
            current: RootWord::default(),
            carrier: RootWord::default(),
            scoped_value_cache: RootWord::default(),
            stub_result: Cell::new(0),
            stub_arguments: Default::default(),
            arguments: [const { Cell::new(0) }; MAX_ARGUMENTS],
            poll_countdown: Cell::new(0),
            guest_locals: RootWord::default(),
            guest_work: AtomicUsize::new(0),
            locker: Locker::new(),
            jni_functions: Cell::new(0),
            scratch: RefCell::default(),
            is_safe: AtomicBool::new(false),
            has_faulted: AtomicBool::new(false),
            pending: RootWord::default(),
            handles: HandleStack::default(),
            allocator: Allocator::default(),
            hashes: HashGenerator::new(),
            native_locks: RefCell::default(),
            mounts: RefCell::default(),
            parker: Parker::take(),
            stall: Cell::new(None),
            stall_counts: StallCounts::default(),
            stack,
            // SAFETY: `gettid` has no preconditions.
            os_id: unsafe { libc::gettid() },
            _shared: PhantomPinned,
        }));
        CURRENT.set(thread);
        safepoint::register(thread);
        thread
    }

    /// Leaves the VM for good, and frees the record.
    pub fn detach(&'static mut self) {
        self.release_monitors();
        self.retire_allocation_buffer();
        safepoint::unregister(self);
        CURRENT.set(ptr::null_mut());
        self.parker.give_back();
        // SAFETY: `attach` leaked this box, no list holds it any more, and `self` was the only token.
        drop(unsafe { Box::from_raw(self) });
    }

    /// The calling thread's record, if it is attached. It may be in any state; a signal handler may ask too.
    pub fn current() -> Option<NonNull<Thread>> {
        NonNull::new(CURRENT.get())
    }

    /// The kernel's id of the thread.
    pub fn os_id(&self) -> i32 {
        self.os_id
    }

    /// The stack pointer of the newest Java frame, or zero if there is none.
    pub fn last_java_sp(&self) -> usize {
        self.last_java_sp.get()
    }

    /// Moves the anchor of stack walks.
    ///
    /// # Safety
    /// `sp` is zero or the stack pointer of a complete Java frame of this thread, with its return address below it.
    pub unsafe fn set_last_java_sp(&self, sp: usize) {
        self.last_java_sp.set(sp);
    }

    /// An argument that optimized code gave a preserving stub.
    pub fn stub_argument(&self, index: usize) -> u64 {
        self.stub_arguments[index].get()
    }

    pub fn set_stub_result(&self, bits: u64) {
        self.stub_result.set(bits);
    }

    /// The area through which a call passes the argument slots that have no register.
    pub fn outgoing_arguments(&self) -> &[Cell<u64>; MAX_ARGUMENTS] {
        &self.arguments
    }

    pub fn scoped_value_cache(&self) -> Option<Obj<'_>> {
        self.scoped_value_cache.get(self)
    }

    pub fn set_scoped_value_cache(&self, cache: Option<Obj<'_>>) {
        self.scoped_value_cache.set(cache);
    }

    pub fn guest_locals(&self) -> Option<Obj<'_>> {
        self.guest_locals.get(self)
    }

    pub fn set_guest_locals(&self, locals: Option<Obj<'_>>) {
        self.guest_locals.set(locals);
    }

    pub fn has_guest_work(&self) -> bool {
        self.guest_work.load(Ordering::SeqCst) != 0
    }

    pub fn set_guest_work(&self, has_work: bool) {
        self.guest_work.store(has_work.into(), Ordering::SeqCst);
    }

    /// Visits the roots in the record itself, which leaves out the frames.
    pub(crate) fn visit_own_roots(&self, visit: RootVisitor<'_>) {
        for word in [&self.current, &self.carrier, &self.scoped_value_cache, &self.guest_locals, &self.pending] {
            word.visit(visit);
        }
        self.handles.visit(visit);
        self.locks.visit(visit);
        self.mounts.borrow().iter().for_each(|mount| mount.visit(visit));
        self.native_locks.borrow().iter().for_each(|word| word.visit(visit));
    }
}
