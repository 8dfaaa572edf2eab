//! The way from a guest function to its machine code.

use std::sync::Arc;
use std::time::Instant;

use calix_code::{CompiledMethod, ObjectId};
use calix_compiler::{Bailout, Compilation, Guest};
use calix_dumps::{Listing, SourceMap};
use calix_ir::Schedule;
use calix_runtime::{Thread, flags};
use rustc_hash::FxHashMap;

use super::vm::VmHost;
use super::{Minutes, Product, Request, back_end, guest, report, translate};
use crate::guest::{Supervisor, Task};
use crate::listener::{Detail, GuestFunction, Line};
use crate::native_tools;

/// The outcome of a partial evaluation.
pub struct Evaluation {
    pub product: Product,
    /// The objects of Truffle's that the code relies on.
    pub assumptions: Vec<ObjectId>,
    pub nodes: usize,
}

/// Compiles a guest function, which is described if listeners are to be told. Its call target is the code's first object.
pub fn evaluate(
    t: &mut Thread,
    request: &Request<'_>,
    task: &Task,
    supervisor: &dyn Supervisor,
    function: Option<Arc<GuestFunction>>,
) -> Result<Evaluation, Bailout> {
    let (start, evaluation) = (Instant::now(), guest::Evaluation::new(task, supervisor));
    let (is_printed, wants_source) = (request.print || flags().print_assembly, native_tools::want_sources());
    let ((code, assumptions, nodes, minutes, source), tables) =
        VmHost::run(t, request.failed, Some(evaluation), |vm| {
            vm.target();
            let translated = translate(vm, request);
            let mut compilation = calix_compiler::compile(vm, &translated)?;
            if report::wants_graphs(request.method) {
                report::dump_graphs(vm, request, &compilation.graphs);
            }
            let graph = &compilation.graph;
            let options =
                calix_codegen::Options { origins: function.is_some() || is_printed || wants_source, ..back_end() };
            let code = calix_codegen::generate(graph, &Schedule::compute(graph), vm, options);
            let listing = (is_printed || request.detail >= Detail::FinalGraph)
                .then(|| Listing::new(vm, &translated, graph, &code));
            if let Some(listing) = listing.as_ref().filter(|_| is_printed) {
                let account = request.print.then(|| calix_dumps::report(vm, &translated, &compilation).to_string());
                report::print(format_args!(
                    "; guest function {}\n{}{listing}",
                    task.target_id,
                    account.unwrap_or_default()
                ));
            }
            let lines = listing.map(|listing| listing.lines).unwrap_or_default();
            let source = wants_source.then(|| SourceMap::of(vm, graph, &code));
            let code = CompiledMethod { dependencies: std::mem::take(&mut compilation.dependencies), ..code };
            let assumptions = vm.evaluation.iter().flat_map(|evaluation| evaluation.assumptions.take()).collect();
            let nodes = compilation.built_nodes;
            let minutes =
                function.map(|function| minutes(vm, request, start, compilation, &code, lines).of_guest(function));
            Ok::<_, Bailout>((code, assumptions, nodes, minutes, source))
        })?;
    let product = Product { code, tables, endless_waits: Box::default(), minutes, source };
    Ok(Evaluation { product, assumptions, nodes })
}

fn minutes(
    vm: &VmHost<'_>,
    request: &Request<'_>,
    start: Instant,
    mut compilation: Compilation,
    code: &CompiledMethod,
    lines: Vec<Line>,
) -> Minutes {
    let receivers = FxHashMap::from_iter(std::mem::take(&mut compilation.receivers));
    let mut nodes = FxHashMap::default();
    let mut node_at = |call| {
        let receiver = *receivers.get(&call)?;
        nodes.entry(receiver).or_insert_with(|| vm.describe_node(receiver).map(Arc::new)).clone()
    };
    let names = vm.ids().names();
    Minutes::take(request, start, names, compilation, code, lines, &mut node_at)
}
