//! The memory beans: four pools, and the managers of each.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use calix_layout::space::CODE;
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
        "getMemoryPools0" => |t: &mut Thread, this: Handle| pool_beans(t, Manager::of(t, this).pools()),
    }),
    natives!("sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => managers_of_pool,
        "getUsage0" => |t: &mut Thread, this: Handle| Pool::of(t, this).sample().new_usage(t),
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
    Eden,
    /// The rest of the heap, survivors included.
    Old,
    Metadata,
    Code,
}

/// What a `MemoryUsage` holds, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    initial: usize,
    pub(super) used: usize,
    committed: usize,
    max: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Young,
    Full,
    Metadata,
    Code,
}

static POOL_BEANS: LazyLock<[Root; Pool::ALL.len()]> = LazyLock::new(|| Pool::ALL.map(|_| Root::empty()));
static MANAGER_BEANS: LazyLock<[Root; 4]> = LazyLock::new(|| Manager::ALL.map(|_| Root::empty()));
/// The most that these beans have seen in use.
static PEAKS: [AtomicUsize; Pool::ALL.len()] = [const { AtomicUsize::new(0) }; _];

impl Pool {
    pub(super) const ALL: [Pool; 4] = [Pool::Eden, Pool::Old, Pool::Metadata, Pool::Code];

    pub(super) fn of(t: &Thread, bean: Handle) -> Pool {
        Pool::ALL[position_of(t, &*POOL_BEANS, bean)]
    }

    /// Its sizes while the heap has this usage. A pool outside the heap gives those that it has now.
    pub(super) fn sizes(self, heap: Usage) -> Sizes {
        let tight = |used, max| Sizes { initial: 0, used, committed: used, max };
        let (whole, eden) = (Sizes::of_heap(heap), heap.eden.min(heap.used));
        match self {
            Pool::Eden => tight(eden, None),
            Pool::Old => Sizes { used: heap.used - eden, committed: heap.capacity.saturating_sub(eden), ..whole },
            Pool::Metadata => tight(Arena::total_size(), Some(memory::metadata_limit())),
            Pool::Code => tight(calix_tiers::code_size(), Some(CODE.len())),
        }
    }

    fn sample(self) -> Sizes {
        let sizes = self.sizes(memory::usage());
        PEAKS[self as usize].fetch_max(sizes.used, Relaxed);
        sizes
    }

    fn is_of_heap(self) -> bool {
        matches!(self, Pool::Eden | Pool::Old)
    }

    fn bean(self, t: &mut Thread) -> Throws<Handle> {
        // Tools know the pools by the ends of these names.
        let name = ["Calix Eden Space", "Calix Old Gen", "Metaspace", "CodeCache"][self as usize];
        bean(t, POOL_BEANS[self as usize], |t| {
            let (class, name) = (boot_class(t, "sun/management/MemoryPoolImpl")?, t.new_string(name)?);
            // A negative threshold says that the pool has none.
            let [at_any_time, after_collections] =
                [self != Pool::Eden, self == Pool::Old].map(|has_one| if has_one { 0 } else { UNDEFINED });
            let arguments = [name.into(), self.is_of_heap().into(), at_any_time.into(), after_collections.into()];
            t.construct(class, "(Ljava/lang/String;ZJJ)V", &arguments)
        })
    }
}

impl Sizes {
    fn of_heap(Usage { used, capacity, max, .. }: Usage) -> Sizes {
        Sizes { initial: flags().initial_heap_size.unwrap_or(0), used, committed: capacity, max: Some(max) }
    }

    pub(super) fn new_usage(self, t: &mut Thread) -> Throws<Handle> {
        let limit = self.max.unwrap_or(usize::MAX);
        let used = self.used.min(limit);
        let max = self.max.map_or(UNDEFINED, |max| max as i64);
        let sizes = [self.initial as i64, used as i64, self.committed.clamp(used, limit) as i64, max];
        let class = boot_class(t, "java/lang/management/MemoryUsage")?;
        t.construct(class, "(JJJJ)V", &sizes.map(Into::into))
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
            let class = match self {
                // The richer class is in a module that the program may run without.
                Manager::Young | Manager::Full => boot_class(t, "com/sun/management/internal/GarbageCollectorExtImpl")
                    .or_else(|thrown| {
                        t.catch(thrown);
                        boot_class(t, "sun/management/GarbageCollectorImpl")
                    }),
                _ => boot_class(t, "sun/management/MemoryManagerImpl"),
            }?;
            let name = t.new_string(self.name())?;
            t.construct(class, "(Ljava/lang/String;)V", &[name.into()])
        })
    }

    fn pools(self) -> &'static [Pool] {
        match self {
            Manager::Young | Manager::Full => &[Pool::Eden, Pool::Old],
            Manager::Metadata => &[Pool::Metadata],
            Manager::Code => &[Pool::Code],
        }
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
    manager_beans(t, &Manager::ALL.into_iter().filter(|manager| manager.pools().contains(&pool)).collect::<Vec<_>>())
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
        return Sizes::of_heap(memory::usage()).new_usage(t);
    }
    let [metadata, code] = [Pool::Metadata, Pool::Code].map(Pool::sample);
    let max = metadata.max.zip(code.max).map(|(metadata, code)| metadata + code);
    Sizes { used: metadata.used + code.used, max, ..code }.new_usage(t)
}

fn peak_usage(t: &mut Thread, pool: Handle) -> Throws<Handle> {
    let pool = Pool::of(t, pool);
    let (now, before_collections) = (pool.sample(), history(|history| history.peaks.get(pool as usize).copied()));
    Sizes { used: PEAKS[pool as usize].load(Relaxed).max(before_collections.unwrap_or(0)), ..now }.new_usage(t)
}

fn reset_peak(t: &mut Thread, pool: Handle) {
    let pool = Pool::of(t, pool);
    PEAKS[pool as usize].store(pool.sample().used, Relaxed);
    if pool.is_of_heap() {
        history(|history| history.peaks[pool as usize] = 0);
    }
}

/// Programs watch this for a heap that is running out, and only a full collection shows that.
fn collection_usage(t: &mut Thread, pool: Handle) -> Throws<Option<Handle>> {
    let untouched = Usage { used: 0, eden: 0, capacity: 0, ..memory::usage() };
    let (pool, usage) = (Pool::of(t, pool), history(|history| history.last_full).map_or(untouched, |last| last.after));
    pool.is_of_heap().then(|| pool.sizes(usage).new_usage(t)).transpose()
}
