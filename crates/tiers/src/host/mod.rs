//! The compiler's view of the VM, and the way from a method to its machine code.

mod constants;
mod facts;
mod hierarchy;
mod hints;
mod minutes;
mod report;
mod tables;
mod vm;
mod waits;

use std::time::Instant;

use calix_code::{CompiledMethod, Reason};
use calix_compiler::phases;
use calix_ir::Schedule;
use calix_runtime::{ClassRef, MethodRef, Thread, flags};

pub use calix_compiler::Bailout;
pub use hierarchy::holds;
pub use minutes::Minutes;
pub use tables::Tables;
pub use waits::EndlessWait;

use self::vm::VmHost;
use crate::listener::{CompilationId, Detail};

pub struct Request<'a> {
    pub id: CompilationId,
    pub method: MethodRef,
    pub osr: Option<Osr>,
    /// The guesses about a method that have failed, by bci.
    pub failed: &'a dyn Fn(MethodRef) -> Vec<(u32, Reason)>,
    /// Show the remarks and the final graph.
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
}

/// Compiles a method. The thread is safe meanwhile, but for moments.
pub fn compile(t: &mut Thread, request: &Request<'_>) -> Result<Product, Bailout> {
    let (start, is_heard) = (Instant::now(), request.detail > Detail::Nothing);
    let ((code, endless_waits, minutes), tables) = VmHost::run(t, request.failed, |host| {
        let mut compilation = calix_compiler::compile(host, &translate(host, request))?;
        if request.print {
            report::print(host, request, &compilation);
        }
        if request.osr.is_none() {
            hints::note_compiled_size(request.method, compilation.built_nodes);
        }
        let schedule = Schedule::compute(&compilation.graph);
        let options = calix_codegen::Options {
            verify: flags().verify_compiler,
            count_polls: flags().deoptimize_a_lot,
            origins: is_heard,
            ..Default::default()
        };
        let code = calix_codegen::generate(&compilation.graph, &schedule, host, options);
        let code = CompiledMethod { dependencies: std::mem::take(&mut compilation.dependencies), ..code };
        let endless_waits = waits::find(host, &mut compilation, &schedule);
        let minutes = is_heard.then(|| Minutes::take(request, start, host.ids().names(), compilation, &code));
        Ok::<_, Bailout>((code, endless_waits, minutes))
    })?;
    Ok(Product { code, tables, endless_waits, minutes })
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
        trace: request.print && flags().print_phases,
    };
    let wants_remarks = request.print || request.detail >= Detail::Remarks;
    calix_compiler::Request { method, osr, wants_remarks, wants_graphs: request.detail == Detail::EveryPhase, phases }
}
