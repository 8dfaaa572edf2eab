//! `java.lang.VirtualThread`, and how one blocks on a monitor without blocking its carrier.
//!
//! The thread joins the monitor's queue, sets its state, and unmounts. The JDK takes it from there: it schedules the
//! thread again once the VM has handed it to the unblocker thread, or after a timeout or an interrupt. It may also do
//! so for no reason, so a thread that resumes leaves the queue and competes for the monitor anew.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::sync::{Condvar, LazyLock, Mutex};
use std::time::Duration;

use calix_layout::object::CONTENDED;

use super::continuation::CONTINUATION;
use super::monitor::announce_contention;
use super::queues::{Member, Place, Queue};
use super::spinning::spin_for_lock;
use super::{Continuation, JavaThread, Progress, Stall, ThreadStatus};
use crate::{Handle, KnownField, Obj, Reference, Root, Thread, Throws};

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";

static CONT: KnownField<Reference> = KnownField::new(VIRTUAL_THREAD, "cont");
static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD, "state");
static NOTIFIED: KnownField<u8> = KnownField::new(VIRTUAL_THREAD, "notified");
static TIMEOUT: KnownField<i64> = KnownField::new(VIRTUAL_THREAD, "timeout");
static ON_WAITING_LIST: KnownField<u8> = KnownField::new(VIRTUAL_THREAD, "onWaitingList");
static NEXT: KnownField<Reference> = KnownField::new(VIRTUAL_THREAD, "next");
/// The monitor that the thread must take before it goes on.
static MONITOR: KnownField<Reference> = KnownField::new(CONTINUATION, "vm.monitor");
/// Whether that ends a call of `Object.wait`.
static IS_IN_WAIT: KnownField<u8> = KnownField::new(CONTINUATION, "vm.isInWait");
static PLACE: KnownField<u8> = KnownField::new(CONTINUATION, "vm.place");

// The JDK's values of `state`.
const NEW: i32 = 0;
const RUNNING: i32 = 2;
const PARKED: i32 = 4;
const TIMED_PARKED: i32 = 7;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;
const TERMINATED: i32 = 99;
const SUSPENDED: i32 = 1 << 8;

/// The first of the threads that the unblocker is to schedule. They are linked through `next`.
static UNBLOCKED: LazyLock<Root> = LazyLock::new(Root::empty);
static HAS_UNBLOCKED: Mutex<bool> = Mutex::new(false);
static THREAD_UNBLOCKED: Condvar = Condvar::new();

#[derive(Clone, Copy)]
pub struct VirtualThread<'t>(pub Obj<'t>);

impl<'t> JavaThread<'t> {
    pub fn as_virtual(self) -> Option<VirtualThread<'t>> {
        (self.0.class().name == VIRTUAL_THREAD).then_some(VirtualThread(self.0))
    }
}

impl<'t> Continuation<'t> {
    /// The monitor on which its thread has unmounted. Once that is thawed, it must call [`Thread::resume_blocked`].
    pub fn awaited_monitor(self) -> Option<Obj<'t>> {
        MONITOR.get(self.0)
    }
}

impl<'t> VirtualThread<'t> {
    pub fn continuation(self) -> Continuation<'t> {
        Continuation(CONT.get(self.0).expect("the constructor has set it"))
    }

    /// The status while it is not mounted.
    pub(super) fn unmounted_status(self) -> ThreadStatus {
        match STATE.get(self.0) & !SUSPENDED {
            NEW => ThreadStatus::New,
            PARKED => ThreadStatus::Parked,
            TIMED_PARKED => ThreadStatus::TimedParked,
            BLOCKING | BLOCKED => ThreadStatus::Blocked,
            WAIT => ThreadStatus::Waiting,
            TIMED_WAIT => ThreadStatus::TimedWaiting,
            TERMINATED => ThreadStatus::Terminated,
            _ => ThreadStatus::Runnable,
        }
    }

    pub(super) fn stall(self, t: &Thread) -> Option<Stall> {
        let monitor = t.nullable(self.monitor())?;
        Some(if self.place() == Place::Waiting { Stall::Waiting(monitor) } else { Stall::Entering(monitor) })
    }

    pub(super) fn monitor(self) -> Option<Obj<'t>> {
        self.continuation().awaited_monitor()
    }

    pub(super) fn place(self) -> Place {
        Place::from_byte(PLACE.get(self.continuation().0))
    }

    pub(super) fn set_place(self, place: Place) {
        PLACE.set(self.continuation().0, place as u8);
    }

    /// A thread that is still on its way into the wait finds the flag when it gets there.
    pub(super) fn note_notification(self) {
        NOTIFIED.set(self.0, 1);
        fence(SeqCst);
        if let state @ (WAIT | TIMED_WAIT) = STATE.get(self.0) {
            STATE.replace_if(self.0, state, BLOCKED);
        }
    }

    /// Hands the thread to the unblocker, unless that has it already.
    pub(super) fn unblock(self, t: &Thread) {
        let mut has_unblocked = HAS_UNBLOCKED.lock().unwrap();
        if ON_WAITING_LIST.get(self.0) == 0 {
            ON_WAITING_LIST.set(self.0, 1);
            NEXT.set(self.0, UNBLOCKED.get(t));
            UNBLOCKED.set(Some(self.0));
            if !std::mem::replace(&mut *has_unblocked, true) {
                THREAD_UNBLOCKED.notify_one();
            }
        }
    }

    fn join_queue(self, queue: &mut Queue<'_>, monitor: Obj<'_>, place: Place, state: i32) {
        MONITOR.set(self.continuation().0, Some(monitor));
        STATE.set(self.0, state);
        queue.add(Member::Unmounted(self), place);
    }
}

impl Thread {
    /// `monitorenter`, for a caller that can drop its frames.
    pub fn monitor_enter_or_unmount(&mut self, object: Handle) -> Progress {
        if !self.may_unmount() || self.holds_monitor(object.obj(self)) {
            self.monitor_enter(object);
            return Progress::Done;
        }
        IS_IN_WAIT.set(self.virtual_thread().continuation().0, 0);
        self.acquire_or_unmount(object, 0).unwrap_or_else(|| self.list_entered(object))
    }

    /// `Object.wait`, likewise. Zero milliseconds mean for ever.
    pub fn wait_or_unmount(&mut self, object: Handle, milliseconds: i64) -> Throws<Progress> {
        if self.may_unmount()
            && self.holds_monitor(object.obj(self))
            && !self.is_interrupted()
            && let Ok(frozen) = self.freeze()
        {
            let (thread, object) = (self.virtual_thread(), object.obj(self));
            IS_IN_WAIT.set(thread.continuation().0, 1);
            NOTIFIED.set(thread.0, 0);
            TIMEOUT.set(thread.0, milliseconds);
            let state = if milliseconds == 0 { WAITING } else { TIMED_WAITING };
            thread.join_queue(&mut Queue::of(self, object), object, Place::Waiting, state);
            self.release(object);
            return Ok(self.unmount(frozen));
        }
        let timeout = (milliseconds > 0).then(|| Duration::from_millis(milliseconds as u64));
        self.monitor_wait(object, timeout).map(|()| Progress::Done)
    }

    /// Goes on with whichever of those two has unmounted the thread, and takes the `object` that it awaits.
    pub fn resume_blocked(&mut self, object: Handle) -> Throws<Progress> {
        let thread = self.virtual_thread();
        Queue::of(self, object.obj(self)).remove(Member::Unmounted(thread));
        MONITOR.set(thread.continuation().0, None);
        self.stall.set(Some(Stall::Entering(object)));
        let unmounted = self.acquire_or_unmount(object, CONTENDED);
        self.stall.set(None);
        if let Some(unmounted) = unmounted {
            return Ok(unmounted);
        }
        let thread = self.virtual_thread();
        if IS_IN_WAIT.get(thread.continuation().0) == 0 {
            return Ok(self.list_entered(object));
        }
        if NOTIFIED.get(thread.0) == 0 {
            self.check_interrupt(None)?;
        }
        Ok(Progress::Done)
    }

    /// `VirtualThread.takeVirtualThreadListToUnblock`.
    pub fn await_unblocked_threads(&mut self) -> Option<Handle> {
        self.safe(|| drop(THREAD_UNBLOCKED.wait_while(HAS_UNBLOCKED.lock().unwrap(), |has_some| !*has_some)));
        let mut has_unblocked = HAS_UNBLOCKED.lock().unwrap();
        let first = UNBLOCKED.handle(self);
        UNBLOCKED.set(None);
        *has_unblocked = false;
        first
    }

    /// Gives `None` once the thread has the lock. A pinned thread blocks its carrier for that.
    fn acquire_or_unmount(&mut self, object: Handle, duty: u32) -> Option<Progress> {
        self.join_lockers(object);
        if spin_for_lock(object.obj(self), duty) {
            return None;
        }
        self.crowd(object);
        let Ok(frozen) = self.freeze() else {
            self.acquire(object, duty);
            return None;
        };
        let object = object.obj(self);
        loop {
            let mut queue = Queue::of(self, object);
            if announce_contention(object) {
                self.virtual_thread().join_queue(&mut queue, object, Place::Blocked, BLOCKING);
                drop(queue);
                return Some(self.unmount(frozen));
            }
            drop(queue);
            if spin_for_lock(object, duty) {
                return None;
            }
        }
    }

    fn list_entered(&self, object: Handle) -> Progress {
        self.locks.push(object.obj(self), false);
        Progress::Done
    }

    /// In any other state, the JDK is about to yield itself.
    fn may_unmount(&self) -> bool {
        self.mounts().next().is_some_and(|mount| mount.is_virtual_thread)
            && STATE.get(self.virtual_thread().0) == RUNNING
            && self.can_thaw_again()
    }

    fn virtual_thread(&self) -> VirtualThread<'_> {
        VirtualThread(self.java_thread().expect("a virtual thread is mounted").0)
    }
}
