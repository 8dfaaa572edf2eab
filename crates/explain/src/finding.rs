//! One form for the compiler's remarks and for what later happened to the code.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use calix_code::Reason;
use calix_ir::RemarkKind;
use calix_runtime::MethodRef;
use calix_tiers::listener::{Compilation, CompilationId, Event, EventKind, GuestFunction, Location};

use crate::hot::is_application;
use crate::journal::{Journal, Occurrences};
use crate::text::{sentence, times};

/// Ordered as a report lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    NotCompiled,
    Deoptimized,
    Invalidated,
    Remark(RemarkKind),
    Osr,
    Cache,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotCompiled => "not-compiled",
            Self::Deoptimized => "deoptimized",
            Self::Invalidated => "invalidated",
            Self::Remark(kind) => kind.name(),
            Self::Osr => "osr",
            Self::Cache => "cache",
        }
    }

    /// Whether it names a cost that the program still pays.
    pub fn is_cost(self) -> bool {
        use RemarkKind::{
            AllocationEscapes, EndlessWait, GuestNotInlined, JavaCall, LockKept, NotInlined, VectorInJava,
        };

        match self {
            Self::Remark(GuestNotInlined | JavaCall | VectorInJava) => true,
            Self::Remark(kind) => matches!(kind, EndlessWait | AllocationEscapes | LockKept | NotInlined),
            other => !matches!(other, Self::Osr | Self::Cache),
        }
    }
}

#[derive(Clone)]
pub struct Finding<'a> {
    pub kind: Kind,
    pub compilation: CompilationId,
    /// Present if the compilation is of a guest function.
    pub guest: Option<&'a GuestFunction>,
    pub location: Arc<Location>,
    /// Without its capital, its causes and its full stop.
    pub text: Cow<'a, str>,
    pub causes: &'a [(Arc<Location>, String)],
    pub callee: Option<MethodRef>,
    /// For a remark.
    pub phase: Option<&'static str>,
    /// For an event.
    pub occurrences: Option<Occurrences>,
}

impl Finding<'_> {
    /// The whole sentence, for a reader who looks at the source file of `here`.
    pub fn message(&self, here: MethodRef) -> String {
        let steps = self.causes.iter().map(|(location, text)| format!("{text}, at {}", place(location, here)));
        let steps = steps.collect::<Vec<_>>().join("; then ");
        let text = match (self.kind, self.occurrences) {
            (Kind::Deoptimized, Some(occurrences)) => {
                format!("deoptimized {}: {}", times(occurrences.count), self.text)
            }
            (Kind::Osr, Some(Occurrences { count: count @ 2.., .. })) => format!("{}, {}", self.text, times(count)),
            _ if steps.is_empty() => self.text.to_string(),
            _ => format!("{}: {steps}", self.text),
        };
        sentence(&text)
    }

    pub fn time(&self) -> Duration {
        self.occurrences.map_or(Duration::ZERO, |occurrences| occurrences.first)
    }
}

/// `line 21` in the source file of `here`, and `Other.java:21` elsewhere.
pub fn place(location: &Location, here: MethodRef) -> String {
    let file = |method: MethodRef| (method.holder.package, method.holder.source_file());
    match location.line() {
        Some(line) if file(location.method) == file(here) => format!("line {line}"),
        _ => location.to_string(),
    }
}

/// Those that are meant for users.
pub fn remarks_of(compilation: &Compilation) -> impl Iterator<Item = Finding<'_>> {
    compilation.remarks.iter().filter(|remark| remark.kind != RemarkKind::Note).map(|remark| Finding {
        kind: Kind::Remark(remark.kind),
        compilation: compilation.id,
        guest: compilation.guest.as_deref(),
        location: remark.location.clone(),
        text: Cow::Borrowed(&remark.text),
        causes: &remark.causes,
        callee: remark.callee,
        phase: Some(remark.phase),
        occurrences: None,
    })
}

/// In the order of their first occurrence.
pub fn events_of<'a>(journal: &'a Journal) -> Vec<Finding<'a>> {
    let invalidations: rustc_hash::FxHashMap<_, _> = (journal.events.keys())
        .filter_map(
            |event| if let EventKind::Invalidated(why) = &event.kind { Some((event.compilation, why)) } else { None },
        )
        .collect();
    let describe = |(event, &occurrences): (&'a Event, &Occurrences)| {
        let code = journal.compilations.get(&event.compilation);
        let mut guest = code.and_then(|code| code.guest.as_deref());
        let entry =
            Arc::new(Location { method: event.method, bci: event.osr_bci.unwrap_or(0), caller: None, node: None });
        let (kind, location, text) = match &event.kind {
            EventKind::Retired => return None,
            EventKind::GuestGivenUp(function, why) => {
                guest = Some(function);
                (Kind::NotCompiled, entry, format!("not compiled: {why}"))
            }
            EventKind::GivenUp(why) => (Kind::NotCompiled, entry, format!("not optimized: {why}")),
            EventKind::Cache(verdict) => (Kind::Cache, entry, verdict.to_string()),
            EventKind::EnteredLoop => {
                (Kind::Osr, entry, "on-stack replacement moved the running loop into optimized code".to_owned())
            }
            EventKind::Invalidated(why) => (Kind::Invalidated, entry, format!("optimized code discarded: {why}")),
            EventKind::Deoptimized { reason, location, guest_offset } => {
                let invalidation = invalidations.get(&event.compilation).map(|why| why.as_str());
                let why = reason.map(explain).or(invalidation).unwrap_or("an exception, or a request of the VM");
                let origin = guest_offset.and_then(|offset| code?.code.origin_at(offset));
                let location = origin.map_or(location, |origin| &origin.location);
                let text = match location.node.as_ref().filter(|_| reason.is_some()) {
                    Some(node) => format!("{why}, in the node `{}` ({})", node.class, interpreter_frame(location)),
                    None => why.to_owned(),
                };
                (Kind::Deoptimized, location.clone(), text)
            }
        };
        let (compilation, text, occurrences) = (event.compilation, Cow::Owned(text), Some(occurrences));
        Some(Finding { kind, compilation, guest, location, text, causes: &[], callee: None, phase: None, occurrences })
    };
    let mut findings: Vec<_> = journal.events.iter().filter_map(describe).collect();
    findings.sort_by_key(Finding::time);
    findings
}

/// The innermost frame that is neither the JDK's nor Truffle's own.
pub fn interpreter_frame(location: &Location) -> &Location {
    let is_truffles = |method: MethodRef| {
        ["api", "runtime"]
            .iter()
            .any(|part| method.holder.name.starts_with(format!("com/oracle/truffle/{part}/").as_bytes()))
    };
    location.chain().find(|frame| is_application(frame.method) && !is_truffles(frame.method)).unwrap_or(location)
}

fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::NullCheck => "a null reference",
        Reason::BoundsCheck => "an index out of bounds",
        Reason::ClassCast => "a cast that failed",
        Reason::ArrayStore => "a value that the array does not accept",
        Reason::DivisionByZero => "a division by zero",
        Reason::NegativeArraySize => "a negative array size",
        Reason::TypeProfile | Reason::TypeSwitch => "a new receiver class",
        Reason::Unreached => "a branch that had never been taken",
        Reason::UnexpectedException => "an exception that had never been thrown here",
        Reason::Unresolved => "code that had never run",
        Reason::Uninitialized => "a class that was not yet initialized",
        Reason::Initialized => "a class has finished initializing",
        Reason::Overflow => "exact arithmetic overflowed",
        Reason::Intrinsic => "arguments that need the method's own code",
        Reason::LoopPredicate => "a check that was moved ahead of the loop failed",
        Reason::OsrEntry => "a variable had another class than when the loop was compiled",
        Reason::SameMonitor => "a field gave another object to lock than just before",
        Reason::Transfer => "a case that is left to the guest's interpreter",
        Reason::Unsupported => "an operation that only the lower tiers do",
    }
}
