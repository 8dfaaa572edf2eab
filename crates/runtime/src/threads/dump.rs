//! The thread dump that SIGQUIT asks for, in the form that people and their tools know.

use std::fmt::{self, Write};

use super::{Activity, JavaThread, Stall, ThreadStatus};
use crate::{Obj, Thread, TraceFrame, World, engine};

impl Thread {
    /// Describes every Java thread: its state, its frames, the monitors that it holds or wants, and any deadlock.
    pub fn dump_threads(&mut self) -> String {
        self.stop_the_world(|world| {
            let mut dump = String::new();
            write_dump(&mut dump, world).expect("a string takes any text");
            dump
        })
    }
}

impl World<'_> {
    /// The threads that have a live `java.lang.Thread`.
    pub fn java_threads(&self) -> impl Iterator<Item = (&Thread, JavaThread<'_>)> {
        self.threads().filter_map(|thread| Some((thread, thread.carrier_thread().filter(|java| java.is_alive())?)))
    }

    /// Those of them that are no virtual threads. Under `-XX:-VMContinuations`, each of those has an OS thread too.
    pub fn platform_threads(&self) -> impl Iterator<Item = (&Thread, JavaThread<'_>)> {
        self.java_threads().filter(|(_, java)| java.0.class().name != "java/lang/ThreadBuilders$BoundVirtualThread")
    }

    /// The thread that holds the monitor of `object`.
    pub fn monitor_owner(&self, object: Obj<'_>) -> Option<&Thread> {
        let is_waiting = |thread: &Thread| thread.stall().is_some_and(|stall| stall.object().obj(thread) == object);
        self.threads().find(|thread| thread.holds_monitor(object) && !is_waiting(thread))
    }

    /// The threads that are in a cycle of blocking on each other's monitors.
    pub fn deadlocked_threads(&self) -> impl Iterator<Item = (&Thread, JavaThread<'_>)> {
        let blocker = |thread: &&Thread| match thread.stall() {
            Some(Stall::Entering(object)) => self.monitor_owner(object.obj(thread)),
            _ => None,
        };
        let count = self.threads().count();
        self.java_threads().filter(move |&(thread, _)| {
            std::iter::successors(blocker(&thread), blocker).take(count).any(|other| std::ptr::eq(other, thread))
        })
    }
}

fn write_dump(out: &mut String, world: &World<'_>) -> fmt::Result {
    writeln!(out, "Full thread dump Calix:\n")?;
    for (thread, java) in world.java_threads() {
        let daemon = if java.is_daemon() { " daemon" } else { "" };
        let (name, id, os_id) = (java.name(), java.id(), thread.os_id());
        writeln!(out, "\"{name}\" #{id} [{os_id}]{daemon} prio={} nid={os_id}", java.priority())?;
        let mut endless_wait = engine().endless_wait(thread);
        if let Some(passenger) = thread.passenger() {
            writeln!(out, "   Carrying virtual thread #{}", passenger.id())?;
            write_frames(out, thread, java, thread.own_activity(), &mut None)?;
            writeln!(out, "   Mounted virtual thread #{}", passenger.id())?;
        } else {
            writeln!(out, "   java.lang.Thread.State: {}", describe(java.status()))?;
        }
        write_frames(out, thread, thread.passenger().unwrap_or(java), thread.current_activity(), &mut endless_wait)?;
        writeln!(out)?;
    }
    let deadlocked: Vec<_> = world.deadlocked_threads().map(|(_, java)| format!("\"{}\"", java.name())).collect();
    if !deadlocked.is_empty() {
        writeln!(out, "Found a Java-level deadlock among {}.\n", deadlocked.join(", "))?;
    }
    Ok(())
}

fn write_frames(
    out: &mut String,
    thread: &Thread,
    java: JavaThread<'_>,
    activity: Activity<'_>,
    endless_wait: &mut Option<String>,
) -> fmt::Result {
    let mut cause = match activity.stall {
        Some(Stall::Entering(object)) => Some(("waiting to lock", object.obj(thread))),
        Some(Stall::Waiting(object)) => Some(("waiting on", object.obj(thread))),
        None => java.park_blocker().map(|blocker| ("parking to wait for", blocker)),
    };
    let mut monitors = activity.stack.entered_monitors().into_iter().rev();
    for frame in activity.stack.frames() {
        if !frame.method.is_left_out_of_traces() {
            writeln!(out, "\tat {}", TraceFrame::from(frame))?;
        }
        endless_wait.take().map_or(Ok(()), |wait| writeln!(out, "\t- {wait}"))?;
        let locked = monitors.by_ref().take(frame.locks as usize).map(|object| ("locked", object));
        for (relation, object) in cause.take().into_iter().chain(locked) {
            writeln!(out, "\t- {relation} <{:#018x}> (a {})", object.address(), object.class())?;
        }
    }
    Ok(())
}

fn describe(status: ThreadStatus) -> &'static str {
    match status {
        ThreadStatus::New => "NEW",
        ThreadStatus::Terminated => "TERMINATED",
        ThreadStatus::Runnable => "RUNNABLE",
        ThreadStatus::Sleeping => "TIMED_WAITING (sleeping)",
        ThreadStatus::Waiting => "WAITING (on object monitor)",
        ThreadStatus::TimedWaiting => "TIMED_WAITING (on object monitor)",
        ThreadStatus::Parked => "WAITING (parking)",
        ThreadStatus::TimedParked => "TIMED_WAITING (parking)",
        ThreadStatus::Blocked => "BLOCKED (on object monitor)",
    }
}
