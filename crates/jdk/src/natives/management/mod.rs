//! `java.lang.management`. What is not bound here is either the JDK's own business or throws.

pub(super) mod commands;
pub(super) mod memory;
pub(super) mod notifications;
pub(super) mod options;
mod snapshot;
pub(super) mod threads;

use std::sync::atomic::Ordering::Relaxed;

use calix_runtime::classes::boot_class;
use calix_runtime::log::Topic;
use calix_runtime::threads::stalls::TIMES_STALLS;
use calix_runtime::threads::thread_counts;
use calix_runtime::{Counter, Handle, Thread, Throws};

use super::Natives;
use super::system::{available_processors, epoch_nanos};
use super::vm::input_arguments;
use crate::boot::start_time;

pub(super) const NATIVES: &[Natives] = &[
    natives!("sun/management/VMManagementImpl" {
        "initOptionalSupportFields" => announce_features,
        "getVmArguments0" => input_arguments,
        "getAvailableProcessors" => available_processors,
        "getProcessId" => |_: &mut Thread| std::process::id() as i32,
        "getStartupTime" => |_: &mut Thread| (epoch_nanos(start_time().1) / 1_000_000) as i64,
        "getUptime0" => |_: &mut Thread| start_time().0.elapsed().as_millis() as i64,

        "getTotalClassCount" => |_: &mut Thread| Counter::ClassesLoaded.get() as i64,
        "getUnloadedClassCount" => |_: &mut Thread| Counter::ClassesUnloaded.get() as i64,
        "getVerboseClass" => |_: &mut Thread| CLASS_TOPICS.into_iter().all(Topic::is_verbose),
        "getVerboseGC" => |_: &mut Thread| Topic::Gc.is_verbose(),
        "getTotalCompileTime" => |_: &mut Thread| (Counter::OptimizerMicroseconds.get() / 1000) as i64,
        "getSafepointCount" => |_: &mut Thread| Counter::Safepoints.get() as i64,

        "getTotalThreadCount" => |_: &mut Thread| thread_counts(|counts| counts.started as i64),
        "getLiveThreadCount" => |_: &mut Thread| thread_counts(|counts| counts.live as i32),
        "getPeakThreadCount" => |_: &mut Thread| thread_counts(|counts| counts.peak as i32),
        "getDaemonThreadCount" => |_: &mut Thread| thread_counts(|counts| counts.daemons as i32),
        "isThreadContentionMonitoringEnabled" => |_: &mut Thread| TIMES_STALLS.load(Relaxed),
        "isThreadCpuTimeEnabled" => |_: &mut Thread| threads::CPU_TIME.is_on(),
        "isThreadAllocatedMemoryEnabled" => |_: &mut Thread| threads::ALLOCATED_MEMORY.is_on(),
    }),
    natives!("sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |_: &mut Thread, on: bool| CLASS_TOPICS.iter().for_each(|topic| topic.set_verbose(on)),
    }),
    natives!("sun/management/MemoryImpl" {
        "setVerboseGC" => |_: &mut Thread, _: Handle, on: bool| Topic::Gc.set_verbose(on),
    }),
];

/// What `ClassLoadingMXBean` means by verbose.
const CLASS_TOPICS: [Topic; 2] = [Topic::ClassLoad, Topic::ClassLoadCause];

/// The others stay false.
const FEATURES: [&str; 9] = [
    "remoteDiagnosticCommandsSupport",
    "gcNotificationSupport",
    "threadContentionMonitoringSupport",
    "compTimeMonitoringSupport",
    "currentThreadCpuTimeSupport",
    "otherThreadCpuTimeSupport",
    "objectMonitorUsageSupport",
    "synchronizerUsageSupport",
    "threadAllocatedMemorySupport",
];

fn announce_features(t: &mut Thread) -> Throws<()> {
    let class = boot_class(t, "sun/management/VMManagementImpl")?;
    FEATURES.iter().for_each(|name| class.mirror_object(t).set(class.field(name).offset, u8::from(true)));
    Ok(())
}
