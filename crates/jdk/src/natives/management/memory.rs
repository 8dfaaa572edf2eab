//! The memory beans: three pools, and the managers of each.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use calix_layout::space::{CODE, METADATA};
use calix_runtime::classes::boot_class;
use calix_runtime::memory::{self, Pauses, Usage, history};
use calix_runtime::metadata::Arena;
use calix_runtime::{Handle, Root, Thread, Throws, flags};

use crate::boot::start_time;
use crate::natives::Natives;
use crate::natives::build::array_of;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("sun/management/MemoryImpl" {
        "getMemoryPools0" => |t: &mut Thread| pool_beans(t, &Pool::ALL),
        "getMemoryManagers0" => |t: &mut Thread| manager_beans(t, &Manager::ALL),
        "getMemoryUsage0" => total_usage,
    }),
    natives!("sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |t: &mut Thread, this: Handle| pool_beans(t, &[Manager::of(t, this).pool()]),
    }),
    natives!("sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => managers_of_pool,
        "getUsage0" => |t: &mut Thread, this: Handle| {
            let pool = Pool::of(t, this);
            pool.new_usage(t, pool.sample())
        },
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => reset_peak,
        "getCollectionUsage0" => collection_usage,
    }),
    natives!("sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |t: &mut Thread, this: Handle| pauses(t, this).count as i64,
        "getCollectionTime" => |t: &mut Thread, this: Handle| pauses(t, this).time.as_millis() as i64,
    }),
    natives!("sun/rmi/transport/GC" { "maxObjectInspectionAge" => millis_since_full_collection }),
];

const UNDEFINED: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Heap,
    Metadata,
    Code,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Young,
    Full,
    Metadata,
    Code,
}

static POOL_BEANS: LazyLock<[Root; 3]> = LazyLock::new(|| Pool::ALL.map(|_| Root::empty()));
static MANAGER_BEANS: LazyLock<[Root; 4]> = LazyLock::new(|| Manager::ALL.map(|_| Root::empty()));
/// The most that these beans have seen in use.
static PEAKS: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; _];

impl Pool {
    pub(super) const ALL: [Pool; 3] = [Pool::Heap, Pool::Metadata, Pool::Code];

    pub(super) fn of(t: &Thread, bean: Handle) -> Pool {
        Pool::ALL[position_of(t, &*POOL_BEANS, bean)]
    }

    pub(super) fn sample(self) -> Usage {
        let outside_heap = |used, max| Usage { used, eden: 0, capacity: used, max };
        let usage = match self {
            Pool::Heap => memory::usage(),
            Pool::Metadata => outside_heap(Arena::total_size(), METADATA.len()),
            Pool::Code => outside_heap(calix_tiers::code_size(), CODE.len()),
        };
        PEAKS[self as usize].fetch_max(usage.used, Relaxed);
        usage
    }

    pub(super) fn new_usage(self, t: &mut Thread, Usage { used, capacity, max, .. }: Usage) -> Throws<Handle> {
        let initial = if self == Pool::Heap { flags().initial_heap_size.unwrap_or(0) } else { 0 };
        let used = used.min(max);
        let class = boot_class(t, "java/lang/management/MemoryUsage")?;
        t.construct(class, "(JJJJ)V", &[initial, used, capacity.clamp(used, max), max].map(|size| (size as i64).into()))
    }

    fn bean(self, t: &mut Thread) -> Throws<Handle> {
        // Tools look for the stock VM's names of the pools outside the heap.
        let name = ["Calix Heap", "Metaspace", "CodeCache"][self as usize];
        bean(t, POOL_BEANS[self as usize], |t| {
            let (class, name) = (boot_class(t, "sun/management/MemoryPoolImpl")?, t.new_string(name)?);
            // A negative threshold says that the pool has none.
            let after_collections = if self == Pool::Heap { 0 } else { UNDEFINED };
            let arguments = [name.into(), (self == Pool::Heap).into(), 0i64.into(), after_collections.into()];
            t.construct(class, "(Ljava/lang/String;ZJJ)V", &arguments)
        })
    }
}

impl Manager {
    const ALL: [Manager; 4] = [Manager::Young, Manager::Full, Manager::Metadata, Manager::Code];

    pub(super) fn of(t: &Thread, bean: Handle) -> Manager {
        Manager::ALL[position_of(t, &*MANAGER_BEANS, bean)]
    }

    pub(super) fn name(self) -> &'static str {
        ["Calix Young", "Calix Full", "Metaspace Manager", "CodeCacheManager"][self as usize]
    }

    pub(super) fn bean(self, t: &mut Thread) -> Throws<Handle> {
        bean(t, MANAGER_BEANS[self as usize], |t| {
            let class = match self.pool() {
                // The richer class is in a module that the program may run without.
                Pool::Heap => boot_class(t, "com/sun/management/internal/GarbageCollectorExtImpl").or_else(|thrown| {
                    t.catch(thrown);
                    boot_class(t, "sun/management/GarbageCollectorImpl")
                }),
                _ => boot_class(t, "sun/management/MemoryManagerImpl"),
            }?;
            let name = t.new_string(self.name())?;
            t.construct(class, "(Ljava/lang/String;)V", &[name.into()])
        })
    }

    fn pool(self) -> Pool {
        [Pool::Heap, Pool::Heap, Pool::Metadata, Pool::Code][self as usize]
    }
}

/// The bean in `cell`, which `make` supplies the first time.
fn bean(t: &mut Thread, cell: Root, make: impl FnOnce(&mut Thread) -> Throws<Handle>) -> Throws<Handle> {
    let bean = cell.handle(t).map_or_else(|| make(t), Ok)?;
    Ok(t.handle(cell.set_if_null(t, bean.obj(t))))
}

fn position_of(t: &Thread, cells: &[Root], bean: Handle) -> usize {
    cells.iter().position(|cell| cell.get(t) == Some(bean.obj(t))).expect("only the VM makes such beans")
}

fn pool_beans(t: &mut Thread, pools: &[Pool]) -> Throws<Handle> {
    let interface = boot_class(t, "java/lang/management/MemoryPoolMXBean")?;
    array_of(t, interface, pools, |t, pool| pool.bean(t))
}

fn manager_beans(t: &mut Thread, managers: &[Manager]) -> Throws<Handle> {
    let interface = boot_class(t, "java/lang/management/MemoryManagerMXBean")?;
    array_of(t, interface, managers, |t, manager| manager.bean(t))
}

fn managers_of_pool(t: &mut Thread, pool: Handle) -> Throws<Handle> {
    let pool = Pool::of(t, pool);
    manager_beans(t, &Manager::ALL.into_iter().filter(|manager| manager.pool() == pool).collect::<Vec<_>>())
}

fn pauses(t: &Thread, collector: Handle) -> Pauses {
    let statistics = memory::statistics();
    if Manager::of(t, collector) == Manager::Young { statistics.young } else { statistics.full }
}

/// RMI asks now and then, to decide whether to collect.
fn millis_since_full_collection(_: &mut Thread) -> i64 {
    history(|history| history.last_full).map_or(start_time().0, |last| last.end).elapsed().as_millis() as i64
}

fn total_usage(t: &mut Thread, _: Handle, of_heap: bool) -> Throws<Handle> {
    if of_heap {
        return Pool::Heap.new_usage(t, Pool::Heap.sample());
    }
    let [metadata, code] = [Pool::Metadata, Pool::Code].map(Pool::sample);
    Pool::Code
        .new_usage(t, Usage { used: metadata.used + code.used, eden: 0, capacity: 0, max: metadata.max + code.max })
}

fn peak_usage(t: &mut Thread, pool: Handle) -> Throws<Handle> {
    let pool = Pool::of(t, pool);
    let (now, before_collections) = (pool.sample(), history(|history| history.peak));
    let used = PEAKS[pool as usize].load(Relaxed).max(if pool == Pool::Heap { before_collections } else { 0 });
    pool.new_usage(t, Usage { used, ..now })
}

fn reset_peak(t: &mut Thread, pool: Handle) {
    let pool = Pool::of(t, pool);
    PEAKS[pool as usize].store(pool.sample().used, Relaxed);
    if pool == Pool::Heap {
        history(|history| history.peak = 0);
    }
}

/// Programs watch this for a heap that is running out, and only a full collection shows that.
fn collection_usage(t: &mut Thread, pool: Handle) -> Throws<Option<Handle>> {
    let untouched = Usage { used: 0, capacity: 0, ..memory::usage() };
    let usage = history(|history| history.last_full).map_or(untouched, |last| last.after);
    (Pool::of(t, pool) == Pool::Heap).then(|| Pool::Heap.new_usage(t, usage)).transpose()
}
