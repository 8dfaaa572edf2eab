//! `-XX:+PrintInlining` and its like, which print some kinds of remark after each compilation.

use std::io::{self, Write};
use std::sync::Arc;

use calix_ir::RemarkKind::{self, *};
use calix_runtime::{MethodRef, flags};
use calix_tiers::listener::{self, Compilation, Detail, Listener, Snapshot};

use crate::finding::{Kind, remarks_of};
use crate::text::{printable, qualified_name};

/// Call it once the flags are set.
pub fn print_remarks_as_flags_ask() {
    let flags = flags();
    let topics: [(bool, &[RemarkKind]); 5] = [
        (flags.print_inlining, &[Inlined, NotInlined, Intrinsic, GuestInlined, GuestNotInlined, JavaCall]),
        (flags.print_escape_analysis, &[AllocationEscapes, AllocationDeferred, AllocationRemoved, EscapeSummary]),
        (flags.print_eliminate_allocations, &[AllocationDeferred, AllocationRemoved]),
        (flags.print_eliminate_locks, &[LockCoarsened, LockElided, LockKept]),
        (flags.print_optimize_ptr_compare, &[ComparisonFolded]),
    ];
    let wanted = topics.into_iter().filter(|topic| topic.0).flat_map(|topic| topic.1);
    let kinds: Vec<_> = wanted.map(|&kind| Kind::Remark(kind)).collect();
    if !kinds.is_empty() {
        listener::listen(Box::leak(Box::new(Printer { kinds })));
    }
}

struct Printer {
    kinds: Vec<Kind>,
}

impl Listener for Printer {
    fn detail(&self, _: MethodRef) -> Detail {
        Detail::Remarks
    }

    fn compiled(&self, compilation: &Arc<Compilation>, _: &Arc<[Snapshot]>) {
        let lines = remarks_of(compilation).filter(|finding| self.kinds.contains(&finding.kind)).map(|finding| {
            let (location, indent) = (&finding.location, 2 * finding.location.chain().count());
            printable(&format!("{:indent$}@ {} {location}: {}", "", location.bci, finding.message(location.method)))
                + "\n"
        });
        let lines: String = lines.collect();
        if !lines.is_empty() {
            let entry = compilation.osr_bci.map_or(String::new(), |bci| format!(" @ {bci}"));
            let guest = compilation.guest.as_ref().map(|function| format!("guest function {}", function.name));
            let title = printable(&guest.unwrap_or_else(|| qualified_name(compilation.method)));
            let _nowhere_to_complain = io::stdout().write_all(format!("{title}{entry}\n{lines}").as_bytes());
        }
    }
}
