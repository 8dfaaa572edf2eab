//! A thread as `java.lang.Thread` sees it: status, interrupts, sleeping and parking.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::time::{Duration, Instant};

use super::parker::Parker;
use super::stalls::StallCounts;
use crate::{KnownField, Obj, Reference, Thread, Throws};

const THREAD: &str = "java/lang/Thread";
const HOLDER_CLASS: &str = "java/lang/Thread$FieldHolder";

/// Zero unless the thread is alive, which `Thread.isAlive` relies on. Otherwise its parker's address.
static PARKER: KnownField<usize> = KnownField::new(THREAD, "eetop");
static ID: KnownField<i64> = KnownField::new(THREAD, "tid");
static NAME: KnownField<Reference> = KnownField::new(THREAD, "name");
static INTERRUPTED: KnownField<u8> = KnownField::new(THREAD, "interrupted");
static PARK_BLOCKER: KnownField<Reference> = KnownField::new(THREAD, "parkBlocker");
static HOLDER: KnownField<Reference> = KnownField::new(THREAD, "holder");
static STATUS: KnownField<i32> = KnownField::new(HOLDER_CLASS, "threadStatus");
static DAEMON: KnownField<u8> = KnownField::new(HOLDER_CLASS, "daemon");
static PRIORITY: KnownField<i32> = KnownField::new(HOLDER_CLASS, "priority");
static STACK_SIZE: KnownField<i64> = KnownField::new(HOLDER_CLASS, "stackSize");

/// The values are JVMTI's sets of state bits, which the JDK decodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    New = 0,
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

/// A `java.lang.Thread`, which may belong to any thread or to none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JavaThread<'t>(pub Obj<'t>);

impl<'t> JavaThread<'t> {
    pub fn id(self) -> i64 {
        ID.get(self.0)
    }

    pub fn name(self) -> String {
        NAME.get(self.0).map(Obj::to_rust_string).unwrap_or_default()
    }

    pub fn is_alive(self) -> bool {
        PARKER.get(self.0) != 0
    }

    pub fn is_daemon(self) -> bool {
        self.holder().is_some_and(|holder| DAEMON.get(holder) != 0)
    }

    pub fn priority(self) -> i32 {
        self.holder().map_or(0, |holder| PRIORITY.get(holder))
    }

    pub fn set_priority(self, priority: i32) {
        self.holder().inspect(|&holder| PRIORITY.set(holder, priority));
    }

    pub fn park_blocker(self) -> Option<Obj<'t>> {
        PARK_BLOCKER.get(self.0)
    }

    pub fn status(self) -> ThreadStatus {
        use ThreadStatus::*;
        let bits = self.holder().map_or(0, |holder| STATUS.get(holder));
        let statuses = [Runnable, Terminated, Sleeping, Waiting, TimedWaiting, Parked, TimedParked, Blocked];
        statuses.into_iter().find(|&status| status as i32 == bits).unwrap_or(New)
    }

    /// `Unsafe.unpark`.
    pub fn unpark(self) {
        self.parker().inspect(|parker| parker.park.give());
    }

    /// Wakes the thread, whose `interrupted` field has been set, from whatever it sleeps in.
    pub fn wake_for_interrupt(self) {
        self.unpark();
        self.parker().inspect(|parker| parker.event.give());
    }

    pub(super) fn set_status(self, status: ThreadStatus) {
        self.holder().inspect(|&holder| STATUS.set(holder, status as i32));
    }

    pub(super) fn set_daemon(self, daemon: bool) {
        self.holder().inspect(|&holder| DAEMON.set(holder, daemon.into()));
    }

    /// The stack size that the constructor was given, if any.
    pub(super) fn stack_size(self) -> Option<usize> {
        usize::try_from(STACK_SIZE.get(self.holder()?)).ok().filter(|&size| size > 0)
    }

    pub(super) fn set_parker(self, parker: Option<&'static Parker>) {
        PARKER.set(self.0, parker.map_or(0, |parker| std::ptr::from_ref(parker) as usize));
        fence(SeqCst);
    }

    fn parker(self) -> Option<&'static Parker> {
        // SAFETY: only `set_parker` writes the field, and parkers are never freed.
        unsafe { (PARKER.get(self.0) as *const Parker).as_ref() }
    }

    /// Null until the constructor has set it.
    fn holder(self) -> Option<Obj<'t>> {
        HOLDER.get(self.0)
    }
}

impl Thread {
    /// What `Thread.currentThread` returns here. Compiler threads have none.
    #[inline]
    pub fn java_thread(&self) -> Option<JavaThread<'_>> {
        self.current.get(self).map(JavaThread)
    }

    /// The platform thread.
    #[inline]
    pub fn carrier_thread(&self) -> Option<JavaThread<'_>> {
        self.carrier.get(self).map(JavaThread)
    }

    pub fn set_current_thread(&self, thread: Obj<'_>) {
        self.current.set(Some(thread));
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, duration: Duration) -> Throws<()> {
        const MESSAGE: Option<&str> = Some("sleep interrupted");

        self.check_interrupt(MESSAGE)?;
        let (start, parker) = (Instant::now(), self.parker);
        self.with_status(ThreadStatus::Sleeping, |t| {
            while !t.is_interrupted()
                && let Some(remaining) = duration.checked_sub(start.elapsed())
            {
                t.safe(|| parker.event.take(Some(remaining)));
            }
        });
        self.check_interrupt(MESSAGE)
    }

    /// `Unsafe.park`.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let parker = self.parker;
        if !parker.park.try_take() && !self.is_interrupted() && timeout != Some(Duration::ZERO) {
            let status = if timeout.is_some() { ThreadStatus::TimedParked } else { ThreadStatus::Parked };
            self.with_status(status, |t| t.safe(|| parker.park.take(timeout)));
        }
    }

    pub(super) fn status(&self) -> ThreadStatus {
        self.carrier_thread().map_or(ThreadStatus::Runnable, JavaThread::status)
    }

    pub(super) fn set_status(&self, status: ThreadStatus) {
        self.carrier_thread().inspect(|thread| thread.set_status(status));
        self.stall_counts.note(status);
    }

    pub fn stall_counts(&self) -> &StallCounts {
        &self.stall_counts
    }

    fn with_status(&mut self, status: ThreadStatus, body: impl FnOnce(&mut Thread)) {
        self.set_status(status);
        body(self);
        self.set_status(ThreadStatus::Runnable);
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.carrier_thread().is_some_and(|thread| INTERRUPTED.get(thread.0) != 0)
    }

    /// Turns an interrupt into `InterruptedException`.
    pub(super) fn check_interrupt(&mut self, message: Option<&str>) -> Throws<()> {
        const EXCEPTION: &str = "java/lang/InterruptedException";

        let Some(thread) = self.carrier_thread().filter(|_| self.is_interrupted()) else { return Ok(()) };
        INTERRUPTED.set(thread.0, 0);
        Err(match message {
            Some(message) => self.throw(EXCEPTION, message),
            None => self.throw_plain(EXCEPTION),
        })
    }
}
