//! The compiler's own account of a compilation.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use calix_compiler::{Compilation, Host, Request};
use calix_ir::Remark;

use crate::names::{Names, is_separator, printable};

/// The remarks, indented by their depth of inlining, then the final graph and what its ids stand for.
pub fn report(host: &dyn Host, request: &Request, compilation: &Compilation) -> impl Display {
    fmt::from_fn(move |f| {
        let (names, graph) = (Names(host), &compilation.graph);
        writeln!(f, "Compilation of {}, {} nodes built", names.compilation(request), compilation.built_nodes)?;
        for Remark { phase, position, text, .. } in &compilation.remarks {
            let at = graph.position_data(*position);
            let indent = 2 * std::iter::successors(Some(at), |at| Some(graph.position_data(at.caller?))).count();
            let method = names.qualified_method(at.method);
            writeln!(f, "{phase:>10}{:indent$}{method} @{}: {}", "", at.bci, printable(text))?;
        }
        let text = graph.to_string();
        writeln!(f, "{text}")?;
        for word in text.split(is_separator).collect::<BTreeSet<_>>() {
            names.of_id(word).map_or(Ok(()), |name| writeln!(f, "; {word} = {name}"))?;
        }
        let mut dependencies = compilation.dependencies.iter().map(|fact| names.spell_out(&format!("{fact:?}")));
        dependencies.try_for_each(|fact| writeln!(f, "; depends on {fact}"))
    })
}
