//! The compiler's view of the VM, and the way from a method to its machine code.

mod constants;
mod facts;
mod hierarchy;
mod hints;
mod report;
mod tables;
mod vm;

use calix_code::{CompiledMethod, Reason};
use calix_compiler::phases;
use calix_ir::Schedule;
use calix_runtime::{ClassRef, MethodRef, Thread, flags};

pub use calix_compiler::Bailout;
pub use hierarchy::holds;
pub use tables::Tables;

use self::vm::VmHost;

pub struct Request<'a> {
    pub method: MethodRef,
    pub osr: Option<Osr>,
    /// The guesses about a method that have failed, by bci.
    pub failed: &'a dyn Fn(MethodRef) -> Vec<(u32, Reason)>,
    /// Show the remarks and the final graph.
    pub print: bool,
}

/// An entry at the loop header at `bci`.
pub struct Osr {
    pub bci: u32,
    /// The class of the object in each slot of a frame that has come there.
    pub classes: Vec<Option<ClassRef>>,
}

/// Compiles a method. The thread is safe meanwhile, but for moments.
pub fn compile(t: &mut Thread, request: &Request<'_>) -> Result<(CompiledMethod, Tables), Bailout> {
    VmHost::run(t, request.failed, |host| {
        let compilation = calix_compiler::compile(host, &translate(host, request))?;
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
            ..Default::default()
        };
        let code = calix_codegen::generate(&compilation.graph, &schedule, host, options);
        Ok(CompiledMethod { dependencies: compilation.dependencies, ..code })
    })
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
        trace: request.print && flags().print_phases,
    };
    calix_compiler::Request { method, osr, wants_remarks: request.print, phases }
}
