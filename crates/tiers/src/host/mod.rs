//! The compiler's view of the VM, and the way from a method to its machine code.

mod constants;
mod evaluate;
mod facts;
mod guest;
mod hierarchy;
mod hints;
mod keeping;
mod literals;
mod minutes;
mod privacy;
mod report;
mod tables;
mod trial;
mod vm;
mod waits;

use std::time::Instant;

use calix_code::{CompiledMethod, Reason};
use calix_compiler::{Host, phases};
use calix_dumps::replay::{Job, Transcript};
use calix_dumps::{Listing, SourceMap};
use calix_ir::Schedule;
use calix_runtime::{ClassRef, CompileCommand, MethodRef, Thread, flags};

pub use calix_compiler::Bailout;
pub use evaluate::{Evaluation, evaluate};
pub use hierarchy::holds;
pub use hints::{compiled_sizes, forget_dead_methods, note_broken_call_site};
pub use keeping::{Keeping, Keepsake, is_watched};
pub use minutes::Minutes;
pub use tables::Tables;
pub use trial::{Setback, Trial};
pub use waits::EndlessWait;

use self::vm::VmHost;
use crate::listener::{CompilationId, Detail};
use crate::native_tools;

pub struct Request<'a> {
    pub id: CompilationId,
    pub method: MethodRef,
    pub osr: Option<Osr>,
    /// The guesses about a method that have failed, by bci.
    pub failed: &'a dyn Fn(MethodRef) -> Vec<(u32, Reason)>,
    /// Show the remarks, the final graph and the code.
    pub print: bool,
    /// What listeners want to know.
    pub detail: Detail,
}

/// An entry at the loop header at `bci`.
pub struct Osr {
    pub bci: u32,
    /// The class of the object in each slot of a frame that has come there.
    pub classes: Vec<Option<ClassRef>>,
}

/// Code that is ready to be installed.
pub struct Product {
    pub code: CompiledMethod,
    pub tables: Tables,
    pub endless_waits: Box<[EndlessWait]>,
    /// For the listeners, if any has asked.
    pub minutes: Option<Minutes>,
    /// For `perf` and `gdb`, if they are to be told.
    pub source: Option<SourceMap>,
}

/// Compiles a method. The thread is safe meanwhile, but for moments.
pub fn compile(t: &mut Thread, request: &Request<'_>, keeping: Keeping) -> Result<(Product, Keepsake), Bailout> {
    let (start, is_heard) = (Instant::now(), request.detail > Detail::Nothing);
    let (is_printed, wants_source) = (request.print || flags().print_assembly, native_tools::want_sources());
    let ((code, endless_waits, minutes, source, keepsake), tables) = VmHost::run(t, request.failed, None, |vm| {
        let transcript = flags().commands(CompileCommand::DumpReplay, request.method).then(|| recorded(vm, request));
        let host: &dyn Host = transcript.as_ref().map_or(vm, |transcript| transcript);
        let cpu = if keeping == Keeping::Unprofiled { crate::cpu_for_images() } else { crate::cpu() };
        let mut translated = translate(vm, request);
        translated.phases.vector_unit = Some(cpu.vector_unit());
        let witness = keeping.begin(vm, &translated);
        let host = witness.as_ref().map_or(host, |witness| witness);
        let mut compilation = calix_compiler::compile(host, &translated)?;
        if report::wants_graphs(request.method) {
            report::dump_graphs(host, request, &compilation.graphs);
        }
        if request.osr.is_none() && keeping != Keeping::Unprofiled {
            hints::note_compiled_size(request.method, compilation.built_nodes);
        }
        let graph = &compilation.graph;
        let schedule = Schedule::compute(graph);
        let mut options = calix_codegen::Options { cpu, origins: is_heard || is_printed || wants_source, ..back_end() };
        options.count_polls |= keeping == Keeping::Unprofiled;
        let code = calix_codegen::generate(graph, &schedule, host, options);
        let listing =
            (is_printed || request.detail >= Detail::FinalGraph).then(|| Listing::new(host, &translated, graph, &code));
        match &listing {
            Some(listing) if request.print => {
                report::print(format_args!("{}{listing}", calix_dumps::report(host, &translated, &compilation)));
            }
            Some(listing) if is_printed => report::print(listing),
            _ => {}
        }
        let lines = listing.map(|listing| listing.lines).unwrap_or_default();
        let source = wants_source.then(|| SourceMap::of(host, graph, &code));
        let code = CompiledMethod { dependencies: std::mem::take(&mut compilation.dependencies), ..code };
        let endless_waits = waits::find(vm, &mut compilation, &schedule);
        // Stored code could not tell a thread dump of such a loop.
        let keepsake = keeping.end(vm, witness.as_ref().filter(|_| endless_waits.is_empty()), request, &code);
        let minutes =
            is_heard.then(|| Minutes::take(request, start, vm.ids().names(), compilation, &code, lines, &mut |_| None));
        Ok::<_, Bailout>((code, endless_waits, minutes, source, keepsake))
    })?;
    Ok((Product { code, tables, endless_waits, minutes, source }, keepsake))
}

/// Compiles a method only to write the file for a replay.
pub fn record(t: &mut Thread, request: &Request<'_>) {
    // An error, since no tables are wanted.
    let _ = VmHost::run(t, request.failed, None, |vm| {
        recorded(vm, request);
        Err::<(), ()>(())
    });
}

/// Writes the file for a replay, and gives a host that goes on to answer as in that file.
fn recorded<'h>(vm: &'h VmHost<'_>, request: &Request<'_>) -> Transcript<'h> {
    let transcript = Transcript::of(vm);
    report::record(&transcript, request, Job { request: translate(vm, request), back_end: back_end() });
    transcript
}

fn back_end() -> calix_codegen::Options {
    let (verify, count_polls) = (flags().verify_compiler, flags().deoptimize_a_lot);
    calix_codegen::Options { cpu: crate::cpu(), verify, count_polls, ..Default::default() }
}

fn translate(host: &VmHost<'_>, request: &Request<'_>) -> calix_compiler::Request {
    let method = host.method_id(request.method);
    let osr = request.osr.as_ref().map(|osr| calix_compiler::Osr {
        bci: osr.bci,
        classes: osr.classes.iter().map(|class| class.map(|class| host.class_id(class))).collect(),
    });
    let phases = phases::Options {
        verify: flags().verify_compiler,
        disabled: flags().disabled_phases.clone(),
        unroll_limit: flags().loop_unroll_limit,
        vector_unit: Some(crate::cpu().vector_unit()),
        max_vector_size: flags().max_vector_size,
        trace: request.print && flags().print_phases,
    };
    let wants_remarks = request.print || request.detail >= Detail::Remarks;
    let wants_graphs = request.detail == Detail::EveryPhase || report::wants_graphs(request.method);
    calix_compiler::Request { method, osr, wants_remarks, wants_graphs, phases }
}
