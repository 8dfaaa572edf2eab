//! `ThreadMXBean`, and the snapshots from which the JDK writes thread dumps. An id of zero is the calling thread.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use calix_runtime::classes::boot_class;
use calix_runtime::threads::stalls::TIMES_STALLS;
use calix_runtime::threads::thread_counts;
use calix_runtime::{BasicType, Handle, JavaThread, Obj, Thread, Throws, Value, well_known};
use rustc_hash::FxHashMap;

use super::snapshot::{self, Obstacle, SYNCHRONIZER, Snapshot};
use crate::natives::Natives;
use crate::natives::build::{Fields, array_of, handle_array};
use crate::natives::stack_trace::new_trace;
use crate::natives::system::clock_nanos;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("sun/management/ThreadImpl" {
        "getThreads" => crate::natives::thread::all_threads,
        "getThreadInfo1" => fill_infos,
        "dumpThreads0" => infos,
        "findDeadlockedThreads0" => |t: &mut Thread| deadlocked(t, &[Obstacle::MonitorToEnter, Obstacle::ParkBlocker]),
        "findMonitorDeadlockedThreads0" => |t: &mut Thread| deadlocked(t, &[Obstacle::MonitorToEnter]),
        "resetPeakThreadCount0" => |_: &mut Thread| thread_counts(|counts| counts.peak = counts.live),

        "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, on: bool| TIMES_STALLS.store(on, Relaxed),
        "resetContentionTimes0" => |t: &mut Thread| {
            t.stop_the_world(|world| world.threads().for_each(|thread| thread.stall_counts().reset_times()))
        },
        "setThreadCpuTimeEnabled0" => |_: &mut Thread, on: bool| CPU_TIME.0.store(on, Relaxed),
        "getThreadTotalCpuTime0" => |t: &mut Thread, id: i64| measure(t, id, cpu_time),
        "getThreadTotalCpuTime1" => |t: &mut Thread, ids: Handle, out: Handle| measure_all(t, ids, out, cpu_time),
        "getThreadUserCpuTime0" => |t: &mut Thread, id: i64| measure(t, id, user_time),
        "getThreadUserCpuTime1" => |t: &mut Thread, ids: Handle, out: Handle| measure_all(t, ids, out, user_time),
        "setThreadAllocatedMemoryEnabled0" => |_: &mut Thread, on: bool| ALLOCATED_MEMORY.0.store(on, Relaxed),
        "getTotalThreadAllocatedMemory" => |t: &mut Thread| t.stop_the_world(|world| world.allocated_bytes() as i64),
        "getThreadAllocatedMemory0" => |t: &mut Thread, id: i64| measure(t, id, allocated),
        "getThreadAllocatedMemory1" => |t: &mut Thread, ids: Handle, out: Handle| measure_all(t, ids, out, allocated),
    }),
    natives!("jdk/internal/vm/ThreadSnapshot" { "create" => new_snapshot }),
];

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
const UNKNOWN: i64 = -1;

/// A measurement that a program can turn off.
pub(super) struct Switch(AtomicBool);

pub(super) static CPU_TIME: Switch = Switch(AtomicBool::new(true));
pub(super) static ALLOCATED_MEMORY: Switch = Switch(AtomicBool::new(true));

impl Switch {
    pub(super) fn is_on(&self) -> bool {
        self.0.load(Relaxed)
    }
}

fn measure(t: &mut Thread, id: i64, gauge: fn(&Thread) -> i64) -> i64 {
    if id == 0 {
        return gauge(t);
    }
    t.stop_the_world(|world| {
        world.platform_threads().find(|(_, java)| java.id() == id).map_or(UNKNOWN, |(t, _)| gauge(t))
    })
}

fn measure_all(t: &mut Thread, ids: Handle, out: Handle, gauge: fn(&Thread) -> i64) {
    let values: FxHashMap<_, _> =
        t.stop_the_world(|world| world.platform_threads().map(|(thread, java)| (java.id(), gauge(thread))).collect());
    for (id, out) in ids.obj(t).elements::<i64>().iter().zip(out.obj(t).elements::<i64>()) {
        out.set(values.get(&id.get()).copied().unwrap_or(UNKNOWN));
    }
}

/// Linux names a thread's clocks by its inverted id, a bit that says "thread", and two for the kind of time.
fn thread_clock(thread: &Thread, kind: i32) -> i64 {
    clock_nanos((!thread.os_id() << 3) | 4 | kind).unwrap_or(UNKNOWN)
}

fn cpu_time(thread: &Thread) -> i64 {
    thread_clock(thread, 2)
}

fn user_time(thread: &Thread) -> i64 {
    thread_clock(thread, 1).min(cpu_time(thread))
}

fn allocated(thread: &Thread) -> i64 {
    thread.allocated_bytes() as i64
}

/// The threads that wait for each other in a cycle through these kinds of obstacle, or null if there are none.
fn deadlocked(t: &mut Thread, kinds: &[Obstacle]) -> Throws<Option<Handle>> {
    let threads: Vec<_> = t.stop_the_world(|world| {
        let waits = world.platform_threads().filter_map(|(thread, java)| {
            let obstacle =
                snapshot::obstacle_of(thread, java, &thread.own_activity()).filter(|(kind, _)| kinds.contains(kind))?;
            Some((java.0.address(), snapshot::owner_of(world, obstacle)?.address()))
        });
        let waits: FxHashMap<_, _> = waits.collect();
        let is_in_cycle = |thread: &Obj<'_>| {
            let chain = std::iter::successors(waits.get(&thread.address()), |owner| waits.get(owner));
            chain.take(waits.len()).any(|&owner| owner == thread.address())
        };
        world
            .platform_threads()
            .map(|(_, java)| java.0)
            .filter(is_in_cycle)
            .map(|java| world.caller().handle(java))
            .collect()
    });
    (!threads.is_empty()).then(|| handle_array(t, well_known().thread, &threads)).transpose()
}

fn fill_infos(t: &mut Thread, ids: Handle, max_depth: i32, out: Handle) -> Throws<()> {
    let infos = infos(t, Some(ids), false, false, max_depth)?;
    t.array_copy(infos, 0, out, 0, ids.obj(t).length() as i32)
}

/// A `ThreadInfo` for each id, or null where no thread has it. With no ids, one for each thread.
fn infos(t: &mut Thread, ids: Option<Handle>, monitors: bool, synchronizers: bool, max_depth: i32) -> Throws<Handle> {
    let synchronizer = boot_class(t, SYNCHRONIZER)?;
    let mut synchronizers = if synchronizers { t.instances_of(synchronizer) } else { Vec::new() };
    synchronizers.retain(|synchronizer| snapshot::synchronizer_owner(synchronizer.obj(t)).is_some());
    let ids = ids.map(|ids| ids.obj(t).to_vec::<i64>());
    let mut snapshots: Vec<_> = t.stop_the_world(|world| {
        let take = |(_, java)| Snapshot::take(world, java);
        match ids {
            Some(ids) => ids
                .iter()
                .map(|&id| world.platform_threads().find(|(_, java)| java.id() == id).and_then(take))
                .collect(),
            None => world.platform_threads().map(take).collect(),
        }
    });
    for snapshot in snapshots.iter_mut().flatten() {
        snapshot.frames.truncate(usize::try_from(max_depth).unwrap_or(usize::MAX));
        snapshot.monitors.retain(|&(_, depth)| monitors && depth < snapshot.frames.len() as i32);
    }
    let class = boot_class(t, THREAD_INFO)?;
    array_of(t, class, &snapshots, |t, snapshot| snapshot.as_ref().map(|s| new_info(t, s, &synchronizers)).transpose())
}

fn new_info(t: &mut Thread, snapshot: &Snapshot, synchronizers: &[Handle]) -> Throws<Handle> {
    const DESCRIPTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
        [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";

    let is_owned = |object: &Handle| snapshot::synchronizer_owner(object.obj(t)) == Some(snapshot.thread.obj(t));
    let owned: Vec<_> = synchronizers.iter().copied().filter(is_owned).collect();
    let (monitors, depths): (Vec<_>, Vec<_>) = snapshot.monitors.iter().copied().unzip();
    let [[times_blocked, millis_blocked], [times_waited, millis_waited]] = snapshot.stalls.map(|(count, time)| {
        [count as i64, if TIMES_STALLS.load(Relaxed) { time.as_millis() as i64 } else { UNKNOWN }].map(Value::from)
    });
    let arguments: [Value; 12] = [
        snapshot.thread.into(),
        (snapshot.status as i32).into(),
        snapshot.obstacle.map(|(_, object)| object).or(snapshot.passenger).into(),
        snapshot.obstacle_owner.or(snapshot.passenger).into(),
        times_blocked,
        millis_blocked,
        times_waited,
        millis_waited,
        new_trace(t, &snapshot.frames)?.into(),
        handle_array(t, well_known().object, &monitors)?.into(),
        t.new_array_from(well_known().primitive_array(BasicType::Int), &depths)?.into(),
        handle_array(t, well_known().object, &owned)?.into(),
    ];
    let class = boot_class(t, THREAD_INFO)?;
    t.construct(class, DESCRIPTOR, &arguments)
}

fn formatted_trace(t: &mut Thread, snapshot: &Snapshot) -> Throws<Option<Handle>> {
    let trace = new_trace(t, &snapshot.frames)?;
    let descriptor = "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;";
    Ok(t.call_static("java/lang/StackTraceElement", "of", descriptor, &[trace.into()])?.reference())
}

fn new_snapshot(t: &mut Thread, wanted: Handle) -> Throws<Option<Handle>> {
    let snapshot = t.stop_the_world(|world| Snapshot::take(world, JavaThread(wanted.obj(world.caller()))));
    let Some(snapshot) = snapshot else { return Ok(None) };
    let lock_class = boot_class(t, "jdk/internal/vm/ThreadSnapshot$ThreadLock")?;
    let locks = array_of(t, lock_class, &snapshot.monitors, |t, &(monitor, depth)| {
        let lock = Fields(t.construct(lock_class, "()V", &[])?);
        lock.set(t, "depth", depth);
        lock.set_ref(t, "obj", Some(monitor));
        Ok(lock.0)
    })?;
    let name = t.new_string(&JavaThread(wanted.obj(t)).name())?;
    let trace = formatted_trace(t, &snapshot)?;
    let class = boot_class(t, "jdk/internal/vm/ThreadSnapshot")?;
    let result = Fields(t.construct(class, "()V", &[])?);
    result.set_ref(t, "name", Some(name));
    result.set(t, "threadStatus", snapshot.status as i32);
    result.set_ref(t, "carrierThread", snapshot.carrier);
    result.set_ref(t, "stackTrace", trace);
    result.set_ref(t, "locks", Some(locks));
    if let Some((kind, object)) = snapshot.obstacle {
        result.set(t, "blockerTypeOrdinal", kind as i32);
        result.set_ref(t, "blockerObject", Some(object));
    }
    Ok(Some(result.0))
}
