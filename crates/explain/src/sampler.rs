//! Counts where the processor time goes.
//!
//! A timer of the process's own time interrupts whichever thread uses it, at any instruction, so the counts have no
//! bias toward safepoints. The handler adds to a table of fixed size, without a lock.

use std::ffi::{c_int, c_void};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use calix_runtime::MethodRef;
use calix_tiers::listener::{Activity, CompilationId};

/// The kernel rounds it up to its own tick.
const INTERVAL_MICROSECONDS: libc::suseconds_t = 1000;
const SLOT_BITS: u32 = 18;
const MAX_PROBES: usize = 64;

/// A key of zero is a free slot.
static SLOTS: [(AtomicU64, AtomicU32); 1 << SLOT_BITS] = [const { (AtomicU64::new(0), AtomicU32::new(0)) }; _];
static ELSEWHERE: AtomicU32 = AtomicU32::new(0);

pub struct Samples {
    pub java: Vec<(Activity, u32)>,
    /// In threads that run no Java code, above all the compiler's.
    pub elsewhere: u32,
}

pub fn start() -> io::Result<()> {
    // SAFETY: an all-zero action is valid, and the handler is fit for any moment.
    let status = unsafe {
        let (sa_sigaction, sa_flags) = (on_tick as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        let action = libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() };
        libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut())
    };
    if status == 0 { set_timer(INTERVAL_MICROSECONDS) } else { Err(io::Error::last_os_error()) }
}

pub fn stop() -> Samples {
    // A timer that goes on only adds samples that nobody reads.
    let _ = set_timer(0);
    let slots = SLOTS.iter().map(|(key, count)| (key.load(Relaxed), count.load(Relaxed)));
    let java = slots.filter(|&(key, _)| key != 0).map(|(key, count)| (activity_of(key), count)).collect();
    Samples { java, elsewhere: ELSEWHERE.load(Relaxed) }
}

fn set_timer(microseconds: libc::suseconds_t) -> io::Result<()> {
    let interval = libc::timeval { tv_sec: 0, tv_usec: microseconds };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the pointers are valid.
    let status = unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the context of this signal.
    let activity = unsafe { Activity::interrupted(&*context.cast()) };
    activity.and_then(|activity| counter_of(key_of(activity))).unwrap_or(&ELSEWHERE).fetch_add(1, Relaxed);
}

fn counter_of(key: u64) -> Option<&'static AtomicU32> {
    let first = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize;
    let mut probes = (first..first + MAX_PROBES).map(|index| &SLOTS[index % SLOTS.len()]);
    let slot =
        probes.find(|(owner, _)| owner.compare_exchange(0, key, Relaxed, Relaxed).err().is_none_or(|it| it == key));
    slot.map(|(_, count)| count)
}

/// The upper half of a key is one of these, or the id of a compilation.
const LOWER: u32 = u32::MAX;
const NATIVE: u32 = u32::MAX - 1;

fn key_of(activity: Activity) -> u64 {
    let (upper, lower) = match activity {
        Activity::Optimized { compilation, offset } => (compilation.0, offset),
        Activity::Lower(method) => (LOWER, method.address()),
        Activity::Native(method) => (NATIVE, method.address()),
    };
    u64::from(upper) << 32 | u64::from(lower)
}

fn activity_of(key: u64) -> Activity {
    // SAFETY: only called for the keys that `key_of` has made of a method, and methods are never freed.
    let method = || unsafe { MethodRef::from_address(key as u32) };
    match (key >> 32) as u32 {
        LOWER => Activity::Lower(method()),
        NATIVE => Activity::Native(method()),
        id => Activity::Optimized { compilation: CompilationId(id), offset: key as u32 },
    }
}

/// The samples so far in each compilation's code.
pub fn by_compilation() -> rustc_hash::FxHashMap<CompilationId, u32> {
    let mut counts = rustc_hash::FxHashMap::default();
    for (key, count) in SLOTS.iter().map(|(key, count)| (key.load(Relaxed), count)).filter(|&(key, _)| key != 0) {
        if let Activity::Optimized { compilation, .. } = activity_of(key) {
            *counts.entry(compilation).or_default() += count.load(Relaxed);
        }
    }
    counts
}
