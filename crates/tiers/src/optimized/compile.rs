//! One compilation, from its task to its end. Whatever goes wrong, the program goes on in a lower tier.

use std::cell::Cell;
use std::fmt::Display;
use std::time::Instant;

use calix_runtime::{CompileCommand, Counter, MethodRef, Thread, flags};
use calix_store::Stage;

use super::code::Rejection;
use super::history::{self, Status};
use super::queue::{self, Task};
use super::{Code, Entry};
use crate::cache;
use crate::host::{self, Keeping, Keepsake, Osr, Request};
use crate::listener::{self, CompilationId, EventKind};
use crate::lower::policy;

thread_local! {
    static CURRENT: Cell<Option<MethodRef>> = const { Cell::new(None) };
}

/// The method that the calling thread is optimizing. A panic there ends only that compilation.
pub fn method_being_compiled() -> Option<MethodRef> {
    CURRENT.get()
}

pub(super) fn run(t: &mut Thread, Task { entry, slot_classes, improves, .. }: Task) {
    if improves.is_some_and(|id| !matches!(history::status(entry), Status::Current(code) if code.id == id)) {
        return;
    }
    let (id, keeping) = (CompilationId::next(), keeping(entry, improves.is_some()));
    let request = Request {
        id,
        method: entry.method,
        osr: entry.osr_bci.map(|bci| Osr { bci, classes: slot_classes }),
        failed: &|method| history::failed_guesses(entry, method),
        print: flags().commands(CompileCommand::Print, entry.method),
        detail: listener::detail(entry.method),
    };
    let start = Instant::now();
    let outcome = contain(t, entry.method, |t| host::compile(t, &request, keeping));
    // The compiler may have been shown what a redefinition put in the method's place, which can lack bytecode.
    if entry.method.is_replaced() {
        return history::settle(entry, Status::Uncompiled);
    }
    let has_failed = outcome.as_ref().map_or(true, |result| result.as_ref().is_err_and(|why| !why.is_refusal()));
    if has_failed && flags().record_failed_compilations {
        let _fails_again = contain(t, entry.method, |t| host::record(t, &request));
    }
    let time = start.elapsed();
    Counter::OptimizerMicroseconds.add(time.as_micros() as u64);

    match outcome {
        Ok(Ok((product, Keepsake { stored, stage }))) => {
            let size = product.code.bytes.len();
            match Code::install(t, id, entry, product) {
                Ok(_) => {
                    entry.osr_bci.map_or(Counter::OptimizedCompilations, |_| Counter::OsrCompilations).increment();
                    entry.log(format_args!("optimized: {size} bytes of code in {time:.1?}"));
                    if stage == Stage::Provisional {
                        queue::improve_later(entry, id);
                    }
                    if keeping != Keeping::Nothing && (improves.is_none() || stored.is_some()) {
                        cache::note_compiled(id, entry.method, stored, size);
                    }
                }
                Err(Rejection::Outdated) => history::settle(entry, Status::Uncompiled),
                Err(Rejection::NoSpace) => fail(id, entry, "the code space is full"),
            }
        }
        Ok(Err(bailout)) if bailout.is_refusal() => give_up(id, entry, bailout),
        Ok(Err(bailout)) => fail(id, entry, bailout),
        Err(panic) => fail(id, entry, panic),
    }
}

/// Provisional code will not do where the program may never leave it, or waits for the compiler to get the best.
fn keeping(entry: Entry, is_improvement: bool) -> Keeping {
    let stays_long = entry.osr_bci.is_some() || policy::lifetime_heat(entry.method).has_long_calls();
    if !cache::is_recording() || host::is_watched(entry.method) {
        Keeping::Nothing
    } else if is_improvement || stays_long || !flags().background_compilation {
        Keeping::IfHarmless
    } else {
        Keeping::Always
    }
}

/// Runs a compilation of `method`, and turns a panic into its message.
pub fn contain<R>(t: &mut Thread, method: MethodRef, compile: impl FnOnce(&mut Thread) -> R) -> Result<R, String> {
    CURRENT.set(Some(method));
    let outcome = calix_compiler::catch_panic(|| compile(t));
    CURRENT.set(None);
    // A panic may have left the thread safe.
    t.safe(|| ());
    outcome.map_err(|message| format!("the compiler panicked: {message}"))
}

fn fail(id: CompilationId, entry: Entry, why: impl Display) {
    Counter::FailedCompilations.increment();
    if flags().abort_on_compilation_failure {
        eprintln!("Compilation of {entry} failed: {why}");
        CURRENT.set(Some(entry.method));
        std::process::abort();
    }
    give_up(id, entry, why);
}

fn give_up(id: CompilationId, entry: Entry, why: impl Display) {
    entry.log(format_args!("COMPILE SKIPPED: {why}"));
    entry.tell(id, || EventKind::GivenUp(why.to_string()));
    history::settle(entry, Status::GivenUp);
}
