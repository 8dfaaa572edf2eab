//! Stopping the world.
//!
//! A thread is *running*, in Java or in the VM, or it is *safe*: it touches no object, and its frames can be walked.
//! To stop the world, a thread raises every other's poll limit and waits until each is safe. A running thread becomes
//! safe at its next poll; a safe one looks at its limit before it runs again. Each side writes its own word and then
//! reads the other's, so at least one of them sees the other.

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::{futex, lockers};
use crate::{Counter, Thread};

const STOP_REQUESTED: usize = usize::MAX;

/// Every attached thread. Whoever stops the world holds this lock, so only a safe thread may wait for it.
static THREADS: Mutex<Vec<Member>> = Mutex::new(Vec::new());
/// Changes whenever the world starts again.
static RESUMPTIONS: AtomicU32 = AtomicU32::new(0);
/// Changes whenever a thread stops at a poll.
static ARRIVALS: AtomicU32 = AtomicU32::new(0);

struct Member(*const Thread);

// SAFETY: another thread reads only a member's atomics, unless that member is stopped.
unsafe impl Send for Member {}

impl Member {
    fn thread(&self) -> &Thread {
        // SAFETY: a thread leaves the list before its record is freed.
        unsafe { &*self.0 }
    }
}

pub(super) fn register(thread: &Thread) {
    THREADS.lock().unwrap().push(Member(thread));
}

pub(super) fn unregister(thread: &mut Thread) {
    thread.is_safe.store(true, Release);
    THREADS.lock().unwrap().retain(|member| !ptr::eq(member.0, thread));
}

/// The proof that no thread but the caller runs.
pub struct World<'t> {
    caller: &'t Thread,
    members: MutexGuard<'static, Vec<Member>>,
}

impl<'t> World<'t> {
    /// The thread that stopped the world.
    pub fn caller(&self) -> &'t Thread {
        self.caller
    }

    /// Every attached thread, the caller and the compiler threads among them, oldest first.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = &Thread> {
        self.members.iter().map(Member::thread)
    }

    /// The one at `index` among [`World::threads`].
    pub(crate) fn thread(&self, index: usize) -> &Thread {
        self.members[index].thread()
    }

    fn others(&self) -> impl Iterator<Item = &Thread> {
        self.threads().filter(|&thread| !ptr::eq(thread, self.caller))
    }

    fn stop(&self) {
        self.others().for_each(Thread::ask_to_stop);
        self.others().for_each(Thread::await_safe);
    }
}

impl Drop for World<'_> {
    fn drop(&mut self) {
        resume(self.others());
    }
}

fn resume<'t>(threads: impl IntoIterator<Item = &'t Thread>) {
    threads.into_iter().for_each(|thread| thread.poll_limit.store(thread.running_poll_limit(), SeqCst));
    RESUMPTIONS.fetch_add(1, SeqCst);
    futex::wake_all(&RESUMPTIONS);
}

impl Thread {
    /// Runs `operation` while every other thread is stopped. Another thread's operation may come first.
    pub fn stop_the_world<R>(&mut self, operation: impl FnOnce(&World<'_>) -> R) -> R {
        let members = self.safe(|| THREADS.lock().unwrap());
        let world = World { caller: self, members };
        let was_alone = world.others().all(Thread::is_safe);
        world.stop();
        if was_alone {
            lockers::end_sharing(&world);
        }
        Counter::Safepoints.increment();
        operation(&world)
    }

    /// Runs `operation` while the other thread that `is_meant`, if there is one, is stopped and no thread can attach.
    /// It is told whether that thread was running.
    pub(super) fn stop_one(&mut self, is_meant: impl Fn(&Thread) -> bool, operation: impl FnOnce(bool)) {
        let members = self.safe(|| THREADS.lock().unwrap());
        let Some(thread) = members.iter().map(Member::thread).find(|&thread| is_meant(thread)) else {
            return operation(false);
        };
        let was_running = !thread.is_safe();
        thread.ask_to_stop();
        thread.await_safe();
        operation(was_running);
        resume([thread]);
    }

    /// Runs code that may block and touches no object, while the others may collect.
    #[inline]
    pub fn safe<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.is_safe.store(true, Release);
        let result = body();
        self.leave_safe_state();
        result
    }

    /// Runs `body` in the VM, for native code that calls back from the safe state.
    ///
    /// # Safety
    /// `thread` is the caller's own record, and the caller is safe.
    #[inline]
    pub unsafe fn from_native<R>(thread: *mut Thread, body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: the token that an outer frame holds is lent to `safe` until native code returns.
        let thread = unsafe { &mut *thread };
        thread.leave_safe_state();
        let result = body(thread);
        thread.is_safe.store(true, Release);
        result
    }

    /// Gives up the token and leaves the thread safe, for native code that comes back by [`Thread::from_native`].
    pub fn into_native(&'static mut self) -> *mut Thread {
        self.is_safe.store(true, Release);
        self
    }

    /// Takes back the token that [`Thread::into_native`] gave up.
    ///
    /// # Safety
    /// As for [`Thread::from_native`], and no outer frame holds the token.
    pub unsafe fn reclaim(thread: *mut Thread) -> &'static mut Thread {
        // SAFETY: the caller's promise.
        let thread = unsafe { &mut *thread };
        thread.leave_safe_state();
        thread
    }

    /// Whether the thread is blocked or in native code.
    pub fn is_safe(&self) -> bool {
        self.is_safe.load(Relaxed)
    }

    /// Stops here if another thread wants the world stopped.
    #[inline]
    pub fn poll(&mut self) {
        if self.is_asked_to_stop() {
            self.stay_stopped();
        }
    }

    fn ask_to_stop(&self) {
        self.poll_limit.store(STOP_REQUESTED, SeqCst);
    }

    #[inline]
    fn is_asked_to_stop(&self) -> bool {
        self.poll_limit.load(SeqCst) == STOP_REQUESTED
    }

    #[inline]
    fn leave_safe_state(&mut self) {
        self.is_safe.store(false, SeqCst);
        self.poll();
    }

    #[cold]
    fn stay_stopped(&mut self) {
        loop {
            let resumptions = RESUMPTIONS.load(SeqCst);
            if !self.is_asked_to_stop() {
                return;
            }
            self.is_safe.store(true, SeqCst);
            ARRIVALS.fetch_add(1, SeqCst);
            futex::wake_all(&ARRIVALS);
            futex::wait(&RESUMPTIONS, resumptions, None);
            self.is_safe.store(false, SeqCst);
        }
    }

    fn await_safe(&self) {
        /// A thread that is on a processor reaches a poll within this many spins.
        const SPINS: u32 = 200;
        /// A thread that becomes safe of its own accord tells no one, to keep native calls cheap.
        const LOOK_AGAIN: Duration = Duration::from_micros(100);

        for attempt in 0u32.. {
            let arrivals = ARRIVALS.load(SeqCst);
            if self.is_safe.load(SeqCst) {
                return;
            } else if attempt < SPINS {
                std::hint::spin_loop();
            } else {
                futex::wait(&ARRIVALS, arrivals, Some(LOOK_AGAIN));
            }
        }
    }
}
