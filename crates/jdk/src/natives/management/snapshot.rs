//! What a thread is doing and what it holds, taken while the world is stopped.

use std::time::Duration;

use calix_runtime::threads::stalls::StallCounts;
use calix_runtime::threads::{Activity, Stall, ThreadStatus};
use calix_runtime::{Handle, JavaThread, KnownField, Obj, Reference, Thread, TraceFrame, World};

pub(super) const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

static OWNER: KnownField<Reference> = KnownField::new(SYNCHRONIZER, "exclusiveOwnerThread");

pub(super) struct Snapshot {
    pub(super) thread: Handle,
    /// Set for a virtual thread that is mounted.
    pub(super) carrier: Option<Handle>,
    /// The virtual thread that a platform thread runs.
    pub(super) passenger: Option<Handle>,
    pub(super) status: ThreadStatus,
    pub(super) frames: Vec<TraceFrame>,
    pub(super) obstacle: Option<(Obstacle, Handle)>,
    pub(super) obstacle_owner: Option<Handle>,
    /// Each with the index of the frame that has entered it, or with -1 if JNI has.
    pub(super) monitors: Vec<(Handle, i32)>,
    /// How often and how long the thread has been blocked, then the same for waiting.
    pub(super) stalls: [(u64, Duration); 2],
}

/// In the order of the JDK's `ThreadSnapshot.BlockerLockType`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    ParkBlocker,
    MonitorToEnter,
    MonitorWaitedOn,
}

impl Snapshot {
    /// `None` unless the thread is alive.
    pub(super) fn take(world: &World<'_>, java: JavaThread<'_>) -> Option<Snapshot> {
        let (t, thread, activity) = (world.caller(), world.thread_of(java), world.activity_of(java)?);
        let obstacle = obstacle_of(t, java, &activity);
        let passenger = thread.and_then(Thread::passenger).filter(|&passenger| passenger != java);
        // A thread that has waited still lists the monitor, until it has it again.
        let lacked = obstacle.filter(|&(kind, _)| kind != Obstacle::ParkBlocker).map(|(_, monitor)| monitor);
        let (mut frames, mut monitors) = (Vec::new(), Vec::new());
        let mut entered = activity.stack.entered_monitors().into_iter().rev();
        for frame in activity.stack.frames() {
            let held = entered.by_ref().take(frame.locks as usize);
            let held = held.filter(|&monitor| Some(monitor) != lacked);
            monitors.extend(held.map(|monitor| (t.handle(monitor), frames.len() as i32)));
            if !frame.method.is_left_out_of_traces() {
                t.pin(frame.method.holder);
                frames.push(frame.into());
            }
        }
        let native = activity.stack.native_monitors().into_iter();
        let native = native.filter(|&monitor| Some(monitor) != lacked);
        monitors.extend(native.map(|monitor| (t.handle(monitor), -1)));
        let read = |counts: &StallCounts| [&counts.blocked, &counts.waited].map(|it| (it.count(), it.time()));
        Some(Snapshot {
            thread: t.handle(java.0),
            carrier: t.nullable(thread.and_then(Thread::carrier_thread).filter(|&it| it != java).map(|it| it.0)),
            passenger: passenger.map(|passenger| t.handle(passenger.0)),
            status: activity.status,
            frames,
            obstacle: obstacle.map(|(kind, object)| (kind, t.handle(object))),
            obstacle_owner: t.nullable(obstacle.and_then(|obstacle| owner_of(world, obstacle))),
            monitors,
            stalls: thread.map(Thread::stall_counts).map(read).unwrap_or_default(),
        })
    }
}

pub(super) fn obstacle_of<'t>(
    t: &'t Thread,
    java: JavaThread<'t>,
    activity: &Activity<'_>,
) -> Option<(Obstacle, Obj<'t>)> {
    match (activity.stall, activity.status) {
        (Some(Stall::Entering(object)), _) => Some((Obstacle::MonitorToEnter, object.obj(t))),
        (Some(Stall::Waiting(object)), _) => Some((Obstacle::MonitorWaitedOn, object.obj(t))),
        (None, ThreadStatus::Parked | ThreadStatus::TimedParked) => Some((Obstacle::ParkBlocker, java.park_blocker()?)),
        (None, _) => None,
    }
}

/// The `java.lang.Thread` that holds the obstacle.
pub(super) fn owner_of<'t>(world: &'t World<'_>, (kind, object): (Obstacle, Obj<'t>)) -> Option<Obj<'t>> {
    match kind {
        Obstacle::ParkBlocker => synchronizer_owner(object),
        _ => Some(world.monitor_owner(object)?.java_thread()?.0),
    }
}

pub(super) fn synchronizer_owner(object: Obj<'_>) -> Option<Obj<'_>> {
    object.class().ancestry().find(|class| class.name == SYNCHRONIZER).and_then(|_| OWNER.get(object))
}
