//! `jdk.internal.vm.Continuation`: mounting one on a thread, and taking it off again.
//!
//! The engine copies the frames. This module moves the rest of what belongs to a virtual thread and lies in the
//! thread record while it runs: its monitors and Truffle's state. `docs/virtual-threads.md` has the design.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use calix_heap::RootVisitor;

use super::StackChunk;
use crate::{Handle, KnownField, Obj, Reference, Returned, RootWord, Thread, Throws, engine, well_known};

pub(super) const CONTINUATION: &str = "jdk/internal/vm/Continuation";

static SCOPE: KnownField<Reference> = KnownField::new(CONTINUATION, "scope");
static TAIL: KnownField<Reference> = KnownField::new(CONTINUATION, "tail");
static ID: KnownField<u64> = KnownField::new(CONTINUATION, "vm.id");
/// While a virtual thread is unmounted: its monitors, as [`Thread::take_monitors`] lists them.
static MONITORS: KnownField<Reference> = KnownField::new(CONTINUATION, "vm.monitors");
static GUEST_LOCALS: KnownField<Reference> = KnownField::new(CONTINUATION, "vm.guestLocals");
static GUEST_WORK: KnownField<u8> = KnownField::new(CONTINUATION, "vm.guestWork");

/// A carrier may have this much less room than the one on which the frames were frozen. The stack's reserve covers it.
const STACK_TOLERANCE: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Continuation<'t>(pub Obj<'t>);

/// A continuation that runs on a thread.
#[derive(Clone, Copy)]
pub struct Mount<'t> {
    pub continuation: Continuation<'t>,
    /// The address of the frame that has entered it. Its own frames lie below.
    pub sp: usize,
    /// The number of entries on the lock stack that are not the continuation's.
    pub lock_depth: usize,
    pub is_virtual_thread: bool,
}

pub(super) struct MountRecord {
    continuation: RootWord,
    sp: usize,
    lock_depth: usize,
    /// The length of the thread's list of monitors when the continuation began to run.
    monitor_count: usize,
    pins: u32,
    /// Set for a virtual thread.
    carrier: Option<CarrierState>,
}

/// What a platform thread has put aside, because it is not the virtual thread that it runs.
struct CarrierState {
    monitors: Vec<RootWord>,
    guest_locals: RootWord,
    has_guest_work: bool,
}

/// Why a continuation cannot yield. The values are the JDK's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection = 2,
    NativeFrame = 3,
    Monitor = 4,
    OutOfMemory = 5,
}

/// How an operation that may unmount has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Done,
    Pinned(Pinned),
    /// The frames below `sp` are frozen, and the caller must drop them before the next safepoint.
    Unmounted {
        sp: usize,
    },
}

/// The frames of the innermost continuation in the heap, with room for its monitors. It has not stopped yet.
pub(super) struct Frozen {
    tail: Handle,
    monitors: Option<Handle>,
}

/// An address of a frame that stays the same when its continuation moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FramePlace {
    /// The continuation's id, or zero.
    owner: u64,
    /// The distance from the continuation's oldest frame, or else the address.
    pub offset: usize,
}

impl<'t> Continuation<'t> {
    /// The newest frames that are not on a stack.
    pub fn tail(self) -> Option<StackChunk<'t>> {
        TAIL.get(self.0).map(StackChunk)
    }

    pub fn set_tail(self, tail: Option<StackChunk<'_>>) {
        TAIL.set(self.0, tail.map(|chunk| chunk.0));
    }

    /// The bytes of the frames that are not on a stack.
    pub fn frozen_size(self) -> usize {
        self.tail().map_or(0, StackChunk::total_size)
    }

    pub fn scope(self) -> Option<Obj<'t>> {
        SCOPE.get(self.0)
    }

    /// Leaves word for an unmounted virtual thread that Truffle has work for it.
    pub fn set_guest_work(self) {
        GUEST_WORK.set(self.0, 1);
    }

    /// The lock stack of an unmounted virtual thread, oldest first.
    pub(super) fn entered_monitors(self) -> impl Iterator<Item = Obj<'t>> {
        self.monitors().map_while(|monitor| monitor)
    }

    fn monitors(self) -> impl Iterator<Item = Option<Obj<'t>>> + Clone {
        MONITORS.get(self.0).into_iter().flat_map(|array| (0..array.length()).map(move |index| array.element(index)))
    }

    fn id(self) -> u64 {
        static LAST: AtomicU64 = AtomicU64::new(0);

        if ID.get(self.0) == 0 {
            ID.set(self.0, LAST.fetch_add(1, Relaxed) + 1);
        }
        ID.get(self.0)
    }
}

impl Thread {
    /// The continuations that the thread runs, innermost first.
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'_>> {
        (0..self.mounts.borrow().len()).rev().map(|index| {
            let record = &self.mounts.borrow()[index];
            let continuation = Continuation(record.continuation.get(self).expect("a mount has a continuation"));
            Mount {
                continuation,
                sp: record.sp,
                lock_depth: record.lock_depth,
                is_virtual_thread: record.carrier.is_some(),
            }
        })
    }

    pub fn innermost_mount(&self) -> Mount<'_> {
        self.mounts().next().expect("the thread runs a continuation")
    }

    /// Makes `continuation` the innermost one, entered by the frame at `sp`. The engine then runs or thaws it.
    pub fn mount(&mut self, continuation: Handle, sp: usize, is_virtual_thread: bool) -> Throws<()> {
        if !self.has_room(sp + STACK_TOLERANCE, Continuation(continuation.obj(self)).frozen_size()) {
            return Err(self.throw_stack_overflow());
        }
        let continuation = Continuation(continuation.obj(self));
        let carrier = is_virtual_thread.then(|| CarrierState {
            monitors: self.take_monitors().into_iter().map(RootWord::of).collect(),
            guest_locals: RootWord::of(self.guest_locals()),
            has_guest_work: self.has_guest_work(),
        });
        self.mounts.borrow_mut().push(MountRecord {
            continuation: RootWord::holding(continuation.0),
            sp,
            lock_depth: self.lock_depth(),
            monitor_count: self.monitor_count(),
            pins: 0,
            carrier,
        });
        if is_virtual_thread {
            self.put_monitors(continuation.monitors());
            self.set_guest_state(GUEST_LOCALS.get(continuation.0), GUEST_WORK.get(continuation.0) != 0);
            MONITORS.set(continuation.0, None);
        }
        Ok(())
    }

    /// Takes off the innermost continuation, whose oldest frame has returned.
    pub fn finish_continuation(&self) {
        if self.innermost_mount().is_virtual_thread {
            self.release_monitors();
        }
        self.pop_mount();
    }

    /// `Continuation.doYield`.
    pub fn yield_continuation(&mut self) -> Throws<Progress> {
        if !self.can_thaw_again() {
            return Err(self.throw_stack_overflow());
        }
        Ok(self.freeze().map_or_else(Progress::Pinned, |frozen| self.unmount(frozen)))
    }

    /// What keeps the innermost continuation, if there is one, from yielding.
    pub fn pinning(&self) -> Option<Pinned> {
        self.mounts().next()?;
        self.pinning_state().or_else(|| engine().has_native_frames(self).then_some(Pinned::NativeFrame))
    }

    /// `Continuation.pin` and `unpin`.
    pub fn add_pins(&mut self, change: i32) -> Throws<()> {
        let add = |record: &mut MountRecord| record.pins.checked_add_signed(change).map(|pins| record.pins = pins);
        if self.mounts.get_mut().last_mut().map(add) == Some(None) {
            let message = if change < 0 { "Not pinned" } else { "Pin overflow" };
            return Err(self.throw("java/lang/IllegalStateException", message));
        }
        Ok(())
    }

    pub fn frame_place(&self, address: usize) -> FramePlace {
        match self.mounts().find(|mount| address < mount.sp) {
            Some(Mount { continuation, sp, .. }) => {
                FramePlace { owner: continuation.id(), offset: continuation.frozen_size() + sp - address }
            }
            None => FramePlace { owner: 0, offset: address },
        }
    }

    /// Frames that stay in the heap take no stack, so only this check ends a recursion that yields on its way.
    pub(super) fn can_thaw_again(&self) -> bool {
        self.has_room(self.last_java_sp(), self.innermost_mount().continuation.frozen_size())
    }

    pub(super) fn freeze(&mut self) -> Result<Frozen, Pinned> {
        self.pinning_state().map_or(Ok(()), Err)?;
        let tail = engine().freeze(self)?;
        let mut monitors: Option<Handle> = None;
        // A safepoint may add the monitors that optimized code has left out.
        while self.innermost_mount().is_virtual_thread
            && monitors.map_or(0, |array| array.obj(self).length()) != self.monitor_count()
        {
            let array = self.try_new_array(well_known().object_array, self.monitor_count() as i32);
            monitors = Some(array.ok_or(Pinned::OutOfMemory)?);
        }
        Ok(Frozen { tail, monitors })
    }

    /// No safepoint may have come since `frozen` was made.
    pub(super) fn unmount(&self, frozen: Frozen) -> Progress {
        let Mount { continuation, sp, is_virtual_thread, .. } = self.innermost_mount();
        continuation.set_tail(Some(StackChunk(frozen.tail.obj(self))));
        if let Some(array) = frozen.monitors.map(|array| array.obj(self)) {
            self.take_monitors().into_iter().enumerate().for_each(|(index, monitor)| array.set_element(index, monitor));
            MONITORS.set(continuation.0, Some(array));
        }
        if is_virtual_thread {
            GUEST_LOCALS.set(continuation.0, self.guest_locals());
            GUEST_WORK.set(continuation.0, self.has_guest_work().into());
        }
        self.pop_mount();
        Progress::Unmounted { sp }
    }

    /// Runs `access` on the monitors that a carrier has put aside, unless the frame at `address` is not a carrier's.
    pub(super) fn with_carrier_monitors<R>(
        &self,
        address: usize,
        access: impl FnOnce(&mut Vec<RootWord>) -> R,
    ) -> Option<R> {
        let mut mounts = self.mounts.borrow_mut();
        let carrier =
            mounts.iter_mut().filter(|record| record.sp <= address).find_map(|record| record.carrier.as_mut());
        carrier.map(|carrier| access(&mut carrier.monitors))
    }

    fn pinning_state(&self) -> Option<Pinned> {
        let mounts = self.mounts.borrow();
        let record = mounts.last()?;
        if record.pins > 0 {
            Some(Pinned::CriticalSection)
        } else {
            (record.carrier.is_none() && self.monitor_count() > record.monitor_count).then_some(Pinned::Monitor)
        }
    }

    fn pop_mount(&self) {
        let record = self.mounts.borrow_mut().pop().expect("the thread runs a continuation");
        if let Some(carrier) = record.carrier {
            self.put_monitors(carrier.monitors.iter().map(|word| word.get(self)));
            self.set_guest_state(carrier.guest_locals.get(self), carrier.has_guest_work);
        }
    }

    fn set_guest_state(&self, locals: Option<Obj<'_>>, has_work: bool) {
        self.set_guest_locals(locals);
        // The store is a fence, which nearly every mount can do without.
        if has_work != self.has_guest_work() {
            self.set_guest_work(has_work);
        }
    }

    fn has_room(&self, sp: usize, size: usize) -> bool {
        size == 0 || sp >= self.stack_limit + size
    }
}

impl MountRecord {
    pub(super) fn visit(&self, visit: RootVisitor<'_>) {
        self.continuation.visit(visit);
        if let Some(carrier) = &self.carrier {
            carrier.monitors.iter().chain([&carrier.guest_locals]).for_each(|word| word.visit(visit));
        }
    }
}

impl Progress {
    /// Bits from this value on are the address of [`Progress::Unmounted`].
    pub const FIRST_ADDRESS: u8 = Pinned::OutOfMemory as u8 + 1;
}

impl Returned for Progress {
    fn into_bits(self, _: &Thread) -> Throws<u64> {
        Ok(match self {
            Progress::Done => 0,
            Progress::Pinned(reason) => reason as u64,
            Progress::Unmounted { sp } => sp as u64,
        })
    }
}
