//! Monitors.
//!
//! The lock is a bit in the object's header, and its owner is the thread whose lock stack lists the object. Threads
//! that must sleep join a queue in a side table and set `CONTENDED`, which sends the next unlock here.
//!
//! That unlock wakes one thread and clears `CONTENDED` even if more are queued. The woken thread sets it again, when it
//! gets the lock or goes back to sleep. So a busy monitor has one successor awake at a time, and its owner locks and
//! unlocks inline meanwhile. A notified thread moves straight from the wait set to the queue, without waking.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use calix_layout::object::{CONTENDED, LOCKED};

use super::java_thread::ThreadStatus;
use super::queues::{Member, Place, Queue, Sleeper};
use super::spinning::spin_for_lock;
use crate::{Handle, Obj, RootWord, Thread, Thrown, Throws};

/// What a thread is stalled on, for thread dumps.
#[derive(Clone, Copy)]
pub enum Stall {
    Entering(Handle),
    Waiting(Handle),
}

impl Stall {
    pub fn object(self) -> Handle {
        let (Stall::Entering(object) | Stall::Waiting(object)) = self;
        object
    }
}

impl Thread {
    /// Enters the monitor of `object`, blocking until it is free.
    pub fn monitor_enter(&mut self, object: Handle) {
        let reentered = self.holds_monitor(object.obj(self));
        if !reentered {
            self.acquire(object, 0);
        }
        self.locks.push(object.obj(self), reentered);
    }

    /// Leaves the monitor of `object` once.
    pub fn monitor_exit(&mut self, object: Handle) -> Throws<()> {
        if self.try_monitor_exit(object.obj(self)) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    /// Leaves the monitor of `object` once, without a safepoint. Returns false if the thread does not hold it.
    pub fn try_monitor_exit(&self, object: Obj<'_>) -> bool {
        let was_last = self.locks.remove(object);
        if was_last == Some(true) {
            self.release(object);
        }
        was_last.is_some()
    }

    /// Takes a lock that optimized code left out, and lists it at `depth`. No other thread can hold it.
    pub fn restore_monitor(&self, depth: usize, object: Obj<'_>) {
        self.seize(object);
        self.locks.insert(depth, object);
        self.locks.retag_oldest(object, self.native_lock_index(object).is_some());
    }

    /// Takes such a lock for the frame at `address` as native code would, while newer frames still use the lock stack.
    pub fn claim_monitor(&self, object: Obj<'_>, address: usize) {
        let claim_for_carrier = |monitors: &mut Vec<RootWord>| {
            object.class_word().fetch_or(LOCKED, SeqCst);
            monitors.extend(monitors.is_empty().then(RootWord::default));
            monitors.push(RootWord::holding(object));
        };
        if self.with_carrier_monitors(address, claim_for_carrier).is_none() {
            self.seize(object);
            self.native_locks.borrow_mut().push(RootWord::holding(object));
        }
    }

    /// Undoes one claim or native entry. Returns false if there is none.
    pub fn disclaim_monitor(&self, object: Obj<'_>) -> bool {
        self.native_lock_index(object).map(|index| self.forget_native_lock(index)).is_some()
    }

    /// Sees that the lock is set, and that no entry of the lock stack stands for it.
    fn seize(&self, object: Obj<'_>) {
        if !self.holds_monitor(object) {
            let word = object.class_word().fetch_or(LOCKED, SeqCst);
            assert_eq!(word & LOCKED, 0, "the lock of an object that another thread can see was left out");
        }
        self.locks.retag_oldest(object, true);
    }

    /// Runs `body` with the monitor of `object` held.
    pub fn synchronized<R>(&mut self, object: Handle, body: impl FnOnce(&mut Thread) -> R) -> R {
        self.monitor_enter(object);
        let result = body(self);
        self.try_monitor_exit(object.obj(self));
        result
    }

    pub fn holds_monitor(&self, object: Obj<'_>) -> bool {
        self.locks.holds(object) || self.native_lock_index(object).is_some()
    }

    /// JNI's `MonitorEnter`. Java frames may exit the monitor in any order with this entry, so it takes over the lock.
    pub fn native_monitor_enter(&mut self, object: Handle) {
        if !self.holds_monitor(object.obj(self)) {
            self.acquire(object, 0);
        }
        self.locks.retag_oldest(object.obj(self), true);
        self.native_locks.borrow_mut().push(RootWord::holding(object.obj(self)));
    }

    /// JNI's `MonitorExit`.
    pub fn native_monitor_exit(&mut self, object: Handle) -> Throws<()> {
        if self.disclaim_monitor(object.obj(self)) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    fn forget_native_lock(&self, index: usize) {
        let object = self.native_locks.borrow_mut().remove(index).get(self).expect("null has no monitor");
        if !self.holds_monitor(object) {
            self.release(object);
        } else if self.native_lock_index(object).is_none() {
            self.locks.retag_oldest(object, false);
        }
    }

    fn native_lock_index(&self, object: Obj<'_>) -> Option<usize> {
        self.native_locks.borrow().iter().position(|word| word.get(self) == Some(object))
    }

    /// The number of entries on the lock stack.
    pub fn lock_depth(&self) -> usize {
        self.locks.depth()
    }

    /// The object of each entry on the lock stack, oldest first.
    pub fn entered_monitors(&self) -> impl DoubleEndedIterator<Item = Obj<'_>> {
        // SAFETY: the entries are roots.
        self.locks.addresses().filter_map(|address| unsafe { Obj::from_address(self, address) })
    }

    /// Leaves every monitor that was entered after the lock stack had this depth.
    pub fn exit_monitors_above(&self, depth: usize) {
        while self.lock_depth() > depth {
            let newest = self.entered_monitors().next_back().expect("the lock stack is not empty");
            self.try_monitor_exit(newest);
        }
    }

    pub(super) fn release_monitors(&self) {
        self.exit_monitors_above(0);
        while !self.native_locks.borrow().is_empty() {
            self.forget_native_lock(0);
        }
    }

    /// Gives up the ownership of all monitors, which stay locked.
    ///
    /// The list is empty, or has the entries of the lock stack, then `None`, then the monitors of native code.
    pub(super) fn take_monitors(&self) -> Vec<Option<Obj<'_>>> {
        if self.monitor_count() == 0 {
            return Vec::new();
        }
        let native = self.native_locks.take().into_iter().map(|word| word.get(self));
        let monitors = self.entered_monitors().map(Some).chain([None]).chain(native).collect();
        self.locks.clear();
        monitors
    }

    /// Undoes [`Thread::take_monitors`], in any thread that holds no monitor.
    pub(super) fn put_monitors<'t>(&self, monitors: impl Iterator<Item = Option<Obj<'t>>> + Clone) {
        let native = monitors.clone().skip_while(Option::is_some).flatten();
        self.native_locks.borrow_mut().extend(native.map(RootWord::holding));
        monitors.map_while(|monitor| monitor).for_each(|object| self.locks.push(object, self.holds_monitor(object)));
    }

    /// The length of what [`Thread::take_monitors`] would give.
    pub(super) fn monitor_count(&self) -> usize {
        let count = self.lock_depth() + self.native_locks.borrow().len();
        count + usize::from(count > 0)
    }

    /// The monitor that the thread is asleep on. A thread that waits still lists that monitor as entered.
    pub fn stall(&self) -> Option<Stall> {
        self.stall.get()
    }

    /// `Object.wait`.
    pub fn monitor_wait(&mut self, object: Handle, timeout: Option<Duration>) -> Throws<()> {
        self.check_owner(object)?;
        self.check_interrupt(None)?;
        let was_notified = self.wait_for_notification(object, timeout, true);
        // A thread that was notified too returns normally and stays interrupted, or the notification would be lost.
        if was_notified { Ok(()) } else { self.check_interrupt(None) }
    }

    /// Waits on a monitor that the thread holds, whether or not it is interrupted.
    pub fn monitor_wait_uninterruptibly(&mut self, object: Handle) {
        assert!(self.holds_monitor(object.obj(self)));
        self.wait_for_notification(object, None, false);
    }

    /// `Object.notify`.
    pub fn monitor_notify(&mut self, object: Handle) -> Throws<()> {
        self.notify(object, 1)
    }

    /// `Object.notifyAll`.
    pub fn monitor_notify_all(&mut self, object: Handle) -> Throws<()> {
        self.notify(object, usize::MAX)
    }

    /// Takes the lock, and sets `duty` with it: `CONTENDED` for a woken thread, which answers for the rest of the queue.
    pub(super) fn acquire(&mut self, object: Handle, mut duty: u32) {
        self.join_lockers(object);
        while !spin_for_lock(object.obj(self), duty) {
            self.crowd(object);
            let sleeper = Sleeper::new(self, object);
            let mut queue = Queue::of(self, object.obj(self));
            if announce_contention(object.obj(self)) {
                queue.add(Member::Sleeping(&sleeper), Place::Blocked);
                drop(queue);
                self.sleep_until_woken(&sleeper);
                duty = CONTENDED;
            }
        }
    }

    fn sleep_until_woken(&mut self, sleeper: &Sleeper) {
        let (parker, status) = (self.parker, self.status());
        let stall = self.stall.replace(Some(Stall::Entering(sleeper.object)));
        self.set_status(ThreadStatus::Blocked);
        self.safe(|| {
            while sleeper.place() != Place::Outside {
                parker.event.take(None);
            }
        });
        self.set_status(status);
        self.stall.set(stall);
    }

    pub(super) fn release(&self, object: Obj<'_>) {
        let unlock = |word| (word & CONTENDED == 0).then_some(word & !LOCKED);
        if object.class_word().fetch_update(SeqCst, Relaxed, unlock).is_ok() {
            return;
        }
        let queue = Queue::of(self, object);
        object.class_word().fetch_and(!(LOCKED | CONTENDED), SeqCst);
        queue.wake_successors();
    }

    /// Releases the monitor, sleeps, takes the monitor again, and tells whether a notification ended the sleep.
    fn wait_for_notification(&mut self, object: Handle, timeout: Option<Duration>, interruptible: bool) -> bool {
        let sleeper = Sleeper::new(self, object);
        let (parker, status) = (self.parker, self.status());
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.stall.set(Some(Stall::Waiting(object)));
        self.set_status(if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting });
        Queue::of(self, object.obj(self)).add(Member::Sleeping(&sleeper), Place::Waiting);
        self.release(object.obj(self));

        self.safe(|| parker.patience.spin_until(|| sleeper.place() == Place::Outside));
        while sleeper.place() == Place::Waiting && !(interruptible && self.is_interrupted()) {
            let remaining = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if remaining == Some(Duration::ZERO) {
                break;
            }
            self.safe(|| parker.event.take(remaining));
        }

        let mut queue = Queue::of(self, object.obj(self));
        let was_notified = sleeper.place() != Place::Waiting;
        if !was_notified {
            queue.remove(Member::Sleeping(&sleeper));
        }
        drop(queue);
        if was_notified {
            self.sleep_until_woken(&sleeper);
        }
        self.acquire(object, if was_notified { CONTENDED } else { 0 });
        self.set_status(status);
        self.stall.set(None);
        was_notified
    }

    fn notify(&mut self, object: Handle, count: usize) -> Throws<()> {
        self.check_owner(object)?;
        let object = object.obj(self);
        // Waiting gives an object its hash.
        if object.has_identity_hash() {
            let mut queue = Queue::of(self, object);
            if (0..count).take_while(|_| queue.notify_one()).count() > 0 {
                object.class_word().fetch_or(CONTENDED, SeqCst);
            }
        }
        Ok(())
    }

    fn check_owner(&mut self, object: Handle) -> Throws<()> {
        if self.holds_monitor(object.obj(self)) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    fn throw_not_owner(&mut self) -> Thrown {
        self.throw("java/lang/IllegalMonitorStateException", "current thread is not owner")
    }
}

/// Sends the next unlock to the queue, which the caller has locked. Returns false if the monitor is free.
/// The class must be [crowded](Thread::crowd).
pub(super) fn announce_contention(object: Obj<'_>) -> bool {
    let mark = |word| (word & LOCKED != 0).then_some(word | CONTENDED);
    object.class_word().fetch_update(SeqCst, Relaxed, mark).is_ok()
}
