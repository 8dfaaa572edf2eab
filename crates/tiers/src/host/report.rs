//! What `-XX:CompileCommand=print` shows.

use std::fmt::{self, Write};

use calix_compiler::{Compilation, MethodName};
use calix_ir::Remark;

use super::Request;
use super::vm::VmHost;

/// Prints the remarks, indented by their depth of inlining, then the graph and what its ids stand for.
pub(super) fn print(host: &VmHost<'_>, request: &Request<'_>, compilation: &Compilation) {
    let mut text = String::new();
    write_report(&mut text, host, request, compilation).expect("a string takes all text");
    print!("{text}");
}

fn write_report(out: &mut String, host: &VmHost<'_>, request: &Request<'_>, compilation: &Compilation) -> fmt::Result {
    let entry = request.osr.as_ref().map_or(String::new(), |osr| format!(" from bci {}", osr.bci));
    writeln!(out, "Compilation of {}{entry}, {} nodes built", request.method, compilation.built_nodes)?;
    let graph = &compilation.graph;
    for Remark { phase, position, text, .. } in &compilation.remarks {
        let at = graph.position_data(*position);
        let indent = 2 * std::iter::successors(Some(at), |at| Some(graph.position_data(at.caller?))).count();
        writeln!(out, "{phase:>10}{:indent$}{} @{}: {text}", "", MethodName(host, at.method), at.bci)?;
    }
    writeln!(out, "{graph}")?;
    host.ids().write_legend(out)?;
    compilation.dependencies.iter().try_for_each(|dependency| writeln!(out, "; depends on {dependency:?}"))
}
