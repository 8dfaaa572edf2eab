//! The memory beans: the heap is one pool, which two collectors manage.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};
use std::time::Instant;

use calix_runtime::classes::boot_class;
use calix_runtime::memory::{self, Pauses, Usage};
use calix_runtime::{Handle, Root, Thread, Throws, flags};

use crate::boot::start_time;
use crate::natives::Natives;
use crate::natives::build::handle_array;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("sun/management/MemoryImpl" {
        "getMemoryPools0" => pools,
        "getMemoryManagers0" => managers,
        "getMemoryUsage0" => total_usage,
    }),
    natives!("sun/management/MemoryManagerImpl" { "getMemoryPools0" => pools }),
    natives!("sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => managers,
        "getUsage0" => |t: &mut Thread| heap_usage(t, sample()),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => |_: &mut Thread| PEAK.store(memory::usage().used, Relaxed),
        // Null says that the pool does not support this.
        "getCollectionUsage0" => |_: &mut Thread| None::<Handle>,
    }),
    natives!("sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |t: &mut Thread, this: Handle| pauses(t, this).count as i64,
        "getCollectionTime" => |t: &mut Thread, this: Handle| pauses(t, this).time.as_millis() as i64,
    }),
    natives!("sun/rmi/transport/GC" { "maxObjectInspectionAge" => millis_since_full_collection }),
    // Nothing is recorded about single collections, and listeners hear of none.
    natives!("com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 0,
        "fillGcAttributeInfo" => |_: &mut Thread| (),
        "getLastGcInfo0" => |_: &mut Thread| None::<Handle>,
    }),
    natives!("com/sun/management/internal/GarbageCollectorExtImpl" { "setNotificationEnabled" => |_: &mut Thread| () }),
];

const UNDEFINED: i64 = -1;

static POOL: LazyLock<Root> = LazyLock::new(Root::empty);
static YOUNG_COLLECTOR: LazyLock<Root> = LazyLock::new(Root::empty);
static FULL_COLLECTOR: LazyLock<Root> = LazyLock::new(Root::empty);
/// The most that these beans have seen in use.
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The bean in `cell`, which `make` supplies the first time.
fn bean(t: &mut Thread, cell: Root, make: impl FnOnce(&mut Thread) -> Throws<Handle>) -> Throws<Handle> {
    let bean = cell.handle(t).map_or_else(|| make(t), Ok)?;
    Ok(t.handle(cell.set_if_null(t, bean.obj(t))))
}

fn pools(t: &mut Thread) -> Throws<Handle> {
    let pool = bean(t, *POOL, |t| {
        let (class, name) = (boot_class(t, "sun/management/MemoryPoolImpl")?, t.new_string("Calix Heap")?);
        t.construct(class, "(Ljava/lang/String;ZJJ)V", &[name.into(), true.into(), UNDEFINED.into(), UNDEFINED.into()])
    })?;
    let interface = boot_class(t, "java/lang/management/MemoryPoolMXBean")?;
    handle_array(t, interface, &[pool])
}

fn managers(t: &mut Thread) -> Throws<Handle> {
    let mut collector = |cell, name| {
        bean(t, cell, |t| {
            // The richer class is in a module that the program may run without.
            let class = boot_class(t, "com/sun/management/internal/GarbageCollectorExtImpl").or_else(|thrown| {
                t.catch(thrown);
                boot_class(t, "sun/management/GarbageCollectorImpl")
            })?;
            let name = t.new_string(name)?;
            t.construct(class, "(Ljava/lang/String;)V", &[name.into()])
        })
    };
    let collectors = [collector(*YOUNG_COLLECTOR, "Calix Young")?, collector(*FULL_COLLECTOR, "Calix Full")?];
    let interface = boot_class(t, "java/lang/management/MemoryManagerMXBean")?;
    handle_array(t, interface, &collectors)
}

fn pauses(t: &Thread, collector: Handle) -> Pauses {
    let statistics = memory::statistics();
    if YOUNG_COLLECTOR.get(t) == Some(collector.obj(t)) { statistics.young } else { statistics.full }
}

/// RMI asks now and then, to decide whether to collect. A collection is dated by the first call that sees it.
fn millis_since_full_collection(_: &mut Thread) -> i64 {
    static LAST_SEEN: LazyLock<Mutex<(u64, Instant)>> = LazyLock::new(|| Mutex::new((0, start_time().0)));

    let (count, mut last_seen) = (memory::statistics().full.count, LAST_SEEN.lock().unwrap());
    if count != last_seen.0 {
        *last_seen = (count, Instant::now());
    }
    last_seen.1.elapsed().as_millis() as i64
}

fn sample() -> Usage {
    let usage = memory::usage();
    PEAK.fetch_max(usage.used, Relaxed);
    usage
}

/// The sum over the pools of one kind, of which there is none outside the heap.
fn total_usage(t: &mut Thread, _: Handle, of_heap: bool) -> Throws<Handle> {
    if of_heap { heap_usage(t, sample()) } else { new_usage(t, [UNDEFINED, 0, 0, UNDEFINED]) }
}

fn peak_usage(t: &mut Thread) -> Throws<Handle> {
    let now = sample();
    heap_usage(t, Usage { used: PEAK.load(Relaxed), ..now })
}

fn heap_usage(t: &mut Thread, Usage { used, capacity, max }: Usage) -> Throws<Handle> {
    let initial = flags().initial_heap_size.map_or(UNDEFINED, |size| size as i64);
    let used = used.min(max);
    new_usage(t, [initial, used as i64, capacity.clamp(used, max) as i64, max as i64])
}

/// The sizes are: initial, used, committed, maximum.
fn new_usage(t: &mut Thread, sizes: [i64; 4]) -> Throws<Handle> {
    let class = boot_class(t, "java/lang/management/MemoryUsage")?;
    t.construct(class, "(JJJJ)V", &sizes.map(Into::into))
}
