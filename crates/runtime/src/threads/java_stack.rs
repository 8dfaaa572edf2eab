//! The frames and monitors of one `java.lang.Thread`, wherever they are.
//!
//! The stack of an OS thread has a *level* for each continuation that it runs, and one below those. A virtual thread
//! owns the levels down to its own, and its carrier the rest.

use std::ops::{ControlFlow, Range};

use super::{Continuation, JavaThread, Stall, ThreadStatus};
use crate::{JavaFrame, Obj, Thread, World, engine};

/// It belongs to the calling thread, or to an unmounted continuation, or else the world is stopped.
#[derive(Clone)]
pub enum JavaStack<'t> {
    /// Some levels of a thread's stack, where zero is the newest.
    Mounted(&'t Thread, Range<usize>),
    Unmounted(Continuation<'t>),
}

/// What a `java.lang.Thread` is doing.
pub struct Activity<'t> {
    pub stack: JavaStack<'t>,
    pub status: ThreadStatus,
    pub stall: Option<Stall>,
}

impl<'t> JavaStack<'t> {
    /// Visits the frames, newest first, until `visit` breaks with a value.
    pub fn find_frame<R>(&self, mut visit: impl FnMut(JavaFrame) -> ControlFlow<R>) -> Option<R> {
        let mut found = None;
        if !matches!(self, JavaStack::Mounted(thread, _) if thread.last_java_sp() == 0) {
            engine().walk(self, &mut |frame| visit(frame).map_break(|value| found = Some(value)));
        }
        found
    }

    /// All frames, newest first.
    pub fn frames(&self) -> Vec<JavaFrame> {
        let mut frames = Vec::new();
        self.find_frame(|frame| {
            frames.push(frame);
            ControlFlow::<()>::Continue(())
        });
        frames
    }

    /// The object of each entry on its lock stack, oldest first.
    pub fn entered_monitors(&self) -> Vec<Obj<'t>> {
        match *self {
            JavaStack::Mounted(thread, Range { start: 0, .. }) => thread.entered_monitors().collect(),
            JavaStack::Mounted(thread, _) => thread
                .with_carrier_monitors(usize::MAX, |words| words.iter().map_while(|word| word.get(thread)).collect())
                .unwrap_or_default(),
            JavaStack::Unmounted(continuation) => continuation.entered_monitors().collect(),
        }
    }

    /// The monitors that native code has entered, unless the thread is unmounted or carries another.
    pub fn native_monitors(&self) -> Vec<Obj<'t>> {
        match *self {
            JavaStack::Mounted(thread, Range { start: 0, .. }) => {
                thread.native_locks.borrow().iter().filter_map(|word| word.get(thread)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn lock_depth(&self) -> usize {
        match *self {
            JavaStack::Mounted(thread, Range { start: 0, .. }) => thread.lock_depth(),
            _ => self.entered_monitors().len(),
        }
    }
}

impl Thread {
    /// The stack of what `Thread.currentThread` returns here.
    pub fn java_stack(&self) -> JavaStack<'_> {
        JavaStack::Mounted(self, 0..self.carrier_level().unwrap_or(usize::MAX))
    }

    /// The part of that stack within the innermost continuation of this scope.
    pub fn java_stack_within(&self, scope: Obj<'_>) -> JavaStack<'_> {
        let level = self.mounts().position(|mount| mount.continuation.scope() == Some(scope));
        level.map_or_else(|| self.java_stack(), |level| JavaStack::Mounted(self, 0..level + 1))
    }

    /// Visits the frames of [`Thread::java_stack`], newest first, until `visit` breaks with a value.
    pub fn find_frame<R>(&self, visit: impl FnMut(JavaFrame) -> ControlFlow<R>) -> Option<R> {
        self.java_stack().find_frame(visit)
    }

    /// The virtual thread that is mounted here.
    pub fn passenger(&self) -> Option<JavaThread<'_>> {
        self.carrier_level().and(self.java_thread())
    }

    /// What the platform thread is doing. One that carries a virtual thread counts as waiting for it.
    pub fn own_activity(&self) -> Activity<'_> {
        match self.carrier_level() {
            Some(level) => Activity {
                stack: JavaStack::Mounted(self, level..usize::MAX),
                status: ThreadStatus::Waiting,
                stall: None,
            },
            None => self.current_activity(),
        }
    }

    pub(super) fn current_activity(&self) -> Activity<'_> {
        Activity { stack: self.java_stack(), status: self.status(), stall: self.stall() }
    }

    fn carrier_level(&self) -> Option<usize> {
        self.mounts().position(|mount| mount.is_virtual_thread).map(|level| level + 1)
    }
}

impl World<'_> {
    /// The OS thread on which `java` runs or sleeps, unless it is unmounted or not alive.
    pub fn thread_of(&self, java: JavaThread<'_>) -> Option<&Thread> {
        let is_here = |&(thread, platform): &(&Thread, _)| platform == java || thread.passenger() == Some(java);
        self.java_threads().find(is_here).map(|(thread, _)| thread)
    }

    /// What a thread of either kind is doing, unless it is not alive.
    pub fn activity_of<'w>(&'w self, java: JavaThread<'w>) -> Option<Activity<'w>> {
        let Some(virtual_thread) = java.as_virtual() else { return self.thread_of(java).map(Thread::own_activity) };
        if let Some(carrier) = self.thread_of(java) {
            return Some(carrier.current_activity());
        }
        let (stack, status) = (JavaStack::Unmounted(virtual_thread.continuation()), virtual_thread.unmounted_status());
        let is_alive = !matches!(status, ThreadStatus::New | ThreadStatus::Terminated);
        is_alive.then(|| Activity { stack, status, stall: virtual_thread.stall(self.caller()) })
    }
}
