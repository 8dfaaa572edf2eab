//! When a method moves up a tier.
//!
//! Each [`Landing`] counts down, and asks here when it runs out. The first to do so has its method compiled by the
//! baseline tier. From then on a landing asks at intervals whether the method, or its loop, deserves the optimizer.
//! If the optimizer gives that up, the method gets baseline code that keeps no profile.

use std::fmt::Display;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};
use std::time::Instant;

use calix_runtime::{Counter, MethodRef, Thread, flags};

use super::frame::LowerFrame;
use super::head_start::{Advice, HeadStart};
use super::program::{Landing, Marker, Program, Site};
use crate::code_space::{Blob, BlobKind};
use crate::{cache, optimized, x86};

/// The passes of a method's entry, or of one loop header, after which baseline code has paid for itself.
const BASELINE_INVOCATIONS: u32 = 60;
const BASELINE_ITERATIONS: u32 = 250;
/// The invocations after which a method is optimized, unless `-XX:CompileThreshold` says otherwise.
const OPTIMIZE_INVOCATIONS: u32 = 5000;
/// The passes between two questions of a loop. It keeps asking, to find its optimized code soon after that is made.
const LOOP_INTERVAL: u32 = 1000;

/// How far a method has come.
#[derive(Default)]
pub(crate) struct Progress {
    /// The counts at the last [`reprofile`].
    invocations_before: AtomicU64,
    iterations_before: AtomicU64,
    /// Where calls enter baseline code, or zero.
    baseline_entry: AtomicU32,
    /// The last kind of [`Baseline`] code that some thread has started to make, or zero.
    claimed: AtomicU8,
    head_start: HeadStart,
}

/// The kinds of baseline code, in the order in which a method may get them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Baseline {
    Profiling = 1,
    Plain,
}

/// How much a method has run in the lower tiers since its last [`reprofile`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Heat {
    pub invocations: u64,
    /// The passes of all loop headers and handlers.
    pub iterations: u64,
}

impl Heat {
    /// Loops count toward the threshold too, once there have been enough calls for a fair profile of the rest.
    pub(super) fn deserves_optimizing(self) -> bool {
        let threshold = threshold();
        self.invocations >= threshold
            || self.invocations >= threshold / 8 && self.invocations + self.iterations >= 3 * threshold
            || self.invocations >= 2 && self.deserves_replacing()
    }

    pub(super) fn deserves_replacing(self) -> bool {
        self.iterations >= 8 * threshold()
    }

    /// Whether it pays to optimize the method if that has to be done only once for all runs.
    pub fn is_nearly_hot(self) -> bool {
        self.times(4).deserves_optimizing()
    }

    /// What counts for a method that an earlier run has found hot, and has left a profile of.
    pub(super) fn with_head_start(self) -> Self {
        self.times(8)
    }

    /// Whether a single call runs for so long that better code must not come after it has begun.
    pub fn has_long_calls(self) -> bool {
        self.iterations >= 2 * threshold() * self.invocations.max(1)
    }

    fn times(self, factor: u64) -> Self {
        Self { invocations: self.invocations * factor, iterations: self.iterations * factor }
    }
}

pub fn heat(method: MethodRef) -> Heat {
    Program::existing(method).map_or(Heat::default(), |program| {
        let (total, progress) = (total_heat(program), &program.progress);
        Heat {
            invocations: total.invocations.saturating_sub(progress.invocations_before.load(Relaxed)),
            iterations: total.iterations.saturating_sub(progress.iterations_before.load(Relaxed)),
        }
    })
}

/// How much a method has ever run in the lower tiers.
pub fn lifetime_heat(method: MethodRef) -> Heat {
    Program::existing(method).map_or(Heat::default(), total_heat)
}

/// Sends a method's calls back to the lower tiers, where it must get hot anew. The profile is kept and goes on growing.
pub fn reprofile(method: MethodRef) {
    method.entry.store(lower_entry(method), Release);
    if let Some(program) = Program::existing(method) {
        let total = total_heat(program);
        program.progress.invocations_before.store(total.invocations, Relaxed);
        program.progress.iterations_before.store(total.iterations, Relaxed);
        program.entry().grant(0);
    }
}

/// Where a method's calls go while it has no optimized code.
pub fn lower_entry(method: MethodRef) -> usize {
    let program = Program::existing(method).filter(|_| !method.is_replaced());
    match program.map_or(0, |program| program.progress.baseline_entry.load(Acquire)) {
        0 => x86::first_entry(method),
        entry => entry as usize,
    }
}

/// The same as [`first_grant`], except that a method which may have stored code asks at its first call.
pub(crate) fn opening_grant(method: MethodRef, site: &Site) -> u32 {
    if site.is(Marker::Enter) && cache::may_have_code(method) { 0 } else { first_grant(site) }
}

/// For a method whose entry has asked early: how many more calls would have passed before it did.
pub(super) fn calls_until_baseline(program: &'static Program) -> u32 {
    let (total, usual) = (total_heat(program), first_grant(&program.entry().site));
    let is_cold = total.iterations < BASELINE_ITERATIONS.into();
    if is_cold { u64::from(usual).saturating_sub(total.invocations) as u32 } else { 0 }
}

/// The number of passes before a new landing first asks.
pub(crate) fn first_grant(site: &Site) -> u32 {
    match site.is(Marker::Enter) {
        true if flags().compile_first => 0,
        true => BASELINE_INVOCATIONS.min(interval(site, Heat::default())),
        false => BASELINE_ITERATIONS.min(interval(site, Heat::default())),
    }
}

/// Compiles what is due, if the landing has run out. Gives the address of better code for the frame to go on in.
pub(crate) fn consider(t: &mut Thread, frame: LowerFrame, landing: &'static Landing) -> Option<usize> {
    if landing.countdown.load(Relaxed) >= 0 {
        return None;
    }
    let program = frame.program();
    let method = program.method;
    if !flags().may_compile(method) || crate::replacements::stays_interpreted(method) || method.is_replaced() {
        landing.grant(i32::MAX as u32);
        return None;
    }
    let heat = heat(program.method);
    landing.grant(interval(&landing.site, heat));
    let urge = match program.progress.head_start.advise(t, frame, landing, heat) {
        Advice::Enter(address) => return Some(address),
        Advice::Interpret => return None,
        Advice::Proceed(urge) => urge,
    };
    let first_kind = if flags().optimize { Baseline::Profiling } else { Baseline::Plain };
    let mut is_new = compile_baseline(program, first_kind);
    let optimized = if flags().optimize { optimize(t, frame, &landing.site, heat, urge) } else { None };
    let osr_bci = landing.site.is(Marker::LoopHeader).then(|| frame.bci());
    if optimized::is_given_up(program.method, osr_bci) {
        landing.grant(i32::MAX as u32);
        is_new |= compile_baseline(program, Baseline::Plain);
    }
    optimized.or(Some(landing.baseline.load(Acquire) as usize).filter(|&address| is_new && address != 0))
}

/// Tells whether this call made the code.
fn compile_baseline(program: &'static Program, kind: Baseline) -> bool {
    let (method, progress) = (program.method, &program.progress);
    let claim = |claimed| (claimed < kind as u8).then_some(kind as u8);
    if !flags().tiered || method.is_replaced() || progress.claimed.fetch_update(Relaxed, Relaxed, claim).is_err() {
        return false;
    }
    let Some(entry) = x86::compile_baseline(program, kind == Baseline::Profiling) else {
        assert!(!flags().abort_on_compilation_failure, "no space for the baseline code of {method}");
        return false;
    };
    let previous = lower_entry(method);
    progress.baseline_entry.store(entry as u32, Release);
    // Optimized code may have come first.
    let _ = method.entry.compare_exchange(previous, entry, AcqRel, Relaxed);
    Counter::BaselineCompilations.increment();
    print_compilation(if kind == Baseline::Profiling { 3 } else { 1 }, method, "");
    true
}

/// `urge` is the heat by which the method as a whole is judged.
fn optimize(t: &mut Thread, frame: LowerFrame, site: &Site, heat: Heat, urge: Heat) -> Option<usize> {
    let (method, is_entry) = (frame.method(), site.is(Marker::Enter));
    let is_optimized =
        || Blob::containing(method.entry.load(Acquire)).is_some_and(|blob| matches!(blob.kind, BlobKind::Optimized(_)));
    if !is_optimized() && (urge.deserves_optimizing() || is_entry && flags().compile_first) {
        optimized::request(t, method);
        if is_entry && is_optimized() {
            return Some(x86::stubs().lower.restart as usize);
        }
    }
    if !site.is(Marker::LoopHeader) || !heat.deserves_replacing() || !flags().on_stack_replacement {
        return None;
    }
    // The next call need not wait for its loop to be replaced too.
    frame.program().entry().grant(0);
    optimized::osr(t, frame)
}

fn total_heat(program: &'static Program) -> Heat {
    let iterations = program.landings.iter().map(|landing| landing.passes()).sum();
    Heat { invocations: program.entry().passes(), iterations }
}

fn threshold() -> u64 {
    flags().compile_threshold.unwrap_or(OPTIMIZE_INVOCATIONS).into()
}

/// An entry asks less often the more it has been passed: it is early on that a few calls make a difference.
fn interval(site: &Site, heat: Heat) -> u32 {
    let passes = if site.is(Marker::Enter) {
        (heat.invocations / 4).max(threshold() / 16)
    } else {
        u64::from(LOOP_INTERVAL).min(threshold())
    };
    passes.min(1 << 20) as u32
}

/// Prints a line of `-XX:+PrintCompilation`. The levels are HotSpot's: 1 and 3 for baseline code, 4 for optimized code.
pub fn print_compilation(level: u8, method: MethodRef, note: impl Display) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static SERIAL: AtomicU32 = AtomicU32::new(1);
    if flags().print_compilation {
        let (time, serial) = (START.elapsed().as_millis(), SERIAL.fetch_add(1, Relaxed));
        let size = method.body().map_or(0, |body| body.code.len());
        let (class, name) = (method.holder, method.name);
        calix_runtime::log::say(format_args!(
            "{time:7} {serial:5}       {level}       {class}::{name} ({size} bytes){note}"
        ));
    }
}
