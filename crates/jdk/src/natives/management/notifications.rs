//! Reports of collections, and thresholds of memory use.
//!
//! A thread of its own, which starts with the first listener or threshold, hears of each collection. So thresholds are
//! tested only against the use before and after collections, as the specification allows.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{OnceLock, mpsc};
use std::time::{Instant, SystemTime};

use calix_runtime::classes::boot_class;
use calix_runtime::memory::{CollectionRecord, Usage, history};
use calix_runtime::{BasicType, Global, Handle, Thread, Throws, Value, well_known};

use super::memory::{Manager, Pool, Sizes};
use crate::boot::{self, start_time};
use crate::natives::Natives;
use crate::natives::build::{array_of, handle_array};
use crate::natives::reflect::new_box;
use crate::natives::system::epoch_nanos;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" => |t: &mut Thread, pool: Handle, sensor: Handle| {
            USAGE[Pool::of(t, pool) as usize].connect(t, sensor)
        },
        "setUsageThreshold0" => |t: &mut Thread, pool: Handle, _old: i64, bytes: i64| {
            USAGE[Pool::of(t, pool) as usize].bytes.store(bytes as usize, Relaxed)
        },
        "setPoolCollectionSensor" => |t: &mut Thread, _: Handle, sensor: Handle| AFTER_COLLECTION.connect(t, sensor),
        "setCollectionThreshold0" => |_: &mut Thread, _: Handle, _old: i64, bytes: i64| {
            AFTER_COLLECTION.bytes.store(bytes as usize, Relaxed)
        },
    }),
    natives!("com/sun/management/internal/GarbageCollectorExtImpl" { "setNotificationEnabled" => listen }),
    natives!("com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 1,
        "fillGcAttributeInfo" => describe_attribute,
        "getLastGcInfo0" => last_collection,
    }),
];

const QUEUE_LENGTH: usize = 1024;

static USAGE: [Threshold; Pool::ALL.len()] = [const { Threshold::new() }; _];
static AFTER_COLLECTION: Threshold = Threshold::new();
/// For the young collector and the full one.
static HAS_LISTENERS: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

struct Threshold {
    /// Zero for none.
    bytes: AtomicUsize,
    sensor: OnceLock<Global>,
    is_exceeded: AtomicBool,
}

impl Threshold {
    const fn new() -> Threshold {
        Threshold { bytes: AtomicUsize::new(0), sensor: OnceLock::new(), is_exceeded: AtomicBool::new(false) }
    }

    fn connect(&self, t: &mut Thread, sensor: Handle) -> Throws<()> {
        self.sensor.get_or_init(|| Global::new(sensor.obj(t)));
        start_watcher(t)
    }

    /// With `repeats`, the sensor is triggered again even if the use has not fallen in between.
    fn test(&self, t: &mut Thread, usage: Sizes, repeats: bool) -> Throws<()> {
        let Some(sensor) = self.sensor.get().map(|sensor| sensor.handle(t)) else { return Ok(()) };
        let is_exceeded = (1..=usage.used).contains(&self.bytes.load(Relaxed));
        let was_exceeded = self.is_exceeded.swap(is_exceeded, Relaxed);
        if is_exceeded && (repeats || !was_exceeded) {
            let arguments = [sensor.into(), 1.into(), usage.new_usage(t)?.into()];
            t.call_method("trigger", "(ILjava/lang/management/MemoryUsage;)V", &arguments)?;
        } else if was_exceeded && !is_exceeded {
            t.call_method("clear", "()V", &[sensor.into()])?;
        }
        Ok(())
    }
}

fn listen(t: &mut Thread, collector: Handle, _: Handle, has_listeners: bool) -> Throws<()> {
    HAS_LISTENERS[Manager::of(t, collector) as usize].store(has_listeners, Relaxed);
    start_watcher(t)
}

fn start_watcher(t: &mut Thread) -> Throws<()> {
    let (sender, records) = mpsc::sync_channel(QUEUE_LENGTH);
    if history(|history| history.watcher.is_some() || history.watcher.replace(sender).is_some()) {
        return Ok(());
    }
    let started = boot::spawn_daemon("Notification Thread", move |t| {
        while let Ok(record) = t.safe(|| records.recv()) {
            // A listener that throws, or a full heap, costs only this notification.
            t.scope(|t| notify(t, record).unwrap_or_else(|thrown| _ = t.catch(thrown)));
        }
    });
    started.map_err(|error| t.throw("java/lang/OutOfMemoryError", format!("unable to create native thread: {error}")))
}

fn notify(t: &mut Thread, record: CollectionRecord) -> Throws<()> {
    const DESCRIPTOR: &str = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";

    for heap in [record.before, record.after] {
        Pool::ALL.into_iter().try_for_each(|pool| USAGE[pool as usize].test(t, pool.sizes(heap), false))?;
    }
    if record.is_full {
        AFTER_COLLECTION.test(t, Pool::Old.sizes(record.after), true)?;
    }
    let (manager, action) =
        if record.is_full { (Manager::Full, "end of major GC") } else { (Manager::Young, "end of minor GC") };
    if !HAS_LISTENERS[manager as usize].load(Relaxed) {
        return Ok(());
    }
    let collector = manager.bean(t)?.into();
    let builder = t.call_method("getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;", &[collector])?;
    let arguments = [
        collector,
        ((epoch_nanos(SystemTime::now() - record.end.elapsed()) / 1_000_000) as i64).into(),
        t.new_string(manager.name())?.into(),
        t.new_string(action)?.into(),
        t.new_string(record.cause)?.into(),
        new_info(t, builder, record)?.into(),
    ];
    t.call_method("createGCNotification", DESCRIPTOR, &arguments).map(drop)
}

/// The one item that a `GcInfo` has besides those of every VM.
fn describe_attribute(
    t: &mut Thread,
    _: Handle,
    _collector: Handle,
    _count: i32,
    names: Handle,
    types: Handle,
    purposes: Handle,
) -> Throws<()> {
    for (array, text) in [(names, "GcThreadCount"), (purposes, "How many threads did the work")] {
        let text = t.new_string(text)?;
        array.obj(t).set_element(0, Some(text.obj(t)));
    }
    types.obj(t).elements::<u16>()[0].set(b'I'.into());
    Ok(())
}

fn last_collection(t: &mut Thread, builder: Handle, collector: Handle) -> Throws<Option<Handle>> {
    let is_full = Manager::of(t, collector) == Manager::Full;
    let record = history(|history| if is_full { history.last_full } else { history.last_young });
    record.map(|record| new_info(t, builder.into(), record)).transpose()
}

fn new_info(t: &mut Thread, builder: Value, record: CollectionRecord) -> Throws<Handle> {
    const DESCRIPTOR: &str = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
        [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";

    let usage_class = boot_class(t, "java/lang/management/MemoryUsage")?;
    let usages =
        |t: &mut Thread, heap: Usage| array_of(t, usage_class, Pool::ALL, |t, pool| pool.sizes(heap).new_usage(t));
    let threads = new_box(t, BasicType::Int, (record.threads as i32).into())?;
    let uptime = |time: Instant| Value::from(time.duration_since(start_time().0).as_millis() as i64);
    let arguments = [
        builder,
        (record.number as i64).into(),
        uptime(record.end - record.pause),
        uptime(record.end),
        usages(t, record.before)?.into(),
        usages(t, record.after)?.into(),
        handle_array(t, well_known().object, threads.as_slice())?.into(),
    ];
    let class = boot_class(t, "com/sun/management/GcInfo")?;
    t.construct(class, DESCRIPTOR, &arguments)
}
