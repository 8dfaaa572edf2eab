//! `--expect`: claims about the optimized code, which a user's CI can hold it to.

use std::fmt;
use std::str::FromStr;

use calix_ir::RemarkKind;
use calix_runtime::MethodRef;
use calix_tiers::listener::Compilation;
use rustc_hash::FxHashSet;

use crate::finding::{Finding, Kind, events_of, remarks_of};
use crate::journal::{Journal, methods_in};
use crate::pattern::Pattern;

pub struct Expectation {
    claim: Claim,
    pub pattern: Pattern,
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    NoAllocation,
    NoLocks,
    Inlined,
    NoDeoptimization,
}

const CLAIMS: [(&str, Claim); 4] = [
    ("no-allocation", Claim::NoAllocation),
    ("no-locks", Claim::NoLocks),
    ("inlined", Claim::Inlined),
    ("no-deoptimization", Claim::NoDeoptimization),
];

pub struct Verdict<'a> {
    pub expectation: &'a Expectation,
    pub outcome: Outcome<'a>,
}

pub enum Outcome<'a> {
    /// With the callees that have no optimized code to check.
    Holds(Vec<MethodRef>),
    NoSuchMethod,
    NeverOptimized(Vec<MethodRef>),
    NeverInlined,
    Contradicted(Vec<Finding<'a>>),
}

impl Verdict<'_> {
    pub fn holds(&self) -> bool {
        matches!(self.outcome, Outcome::Holds(_))
    }
}

impl Expectation {
    pub fn check<'a>(&'a self, journal: &'a Journal) -> Verdict<'a> {
        Verdict { expectation: self, outcome: self.outcome(journal) }
    }

    fn outcome<'a>(&self, journal: &'a Journal) -> Outcome<'a> {
        use RemarkKind::{AllocationDeferred, AllocationEscapes, Inlined, Intrinsic, LockKept, NotInlined};

        let loaded: Vec<_> = self.pattern.loaded_methods().collect();
        let methods: FxHashSet<_> = loaded.iter().copied().collect();
        let mut latest = journal.latest();
        // Code that takes over a running loop inherits objects and locks, and serves only until the method has its own.
        let whole: FxHashSet<_> = latest.iter().filter(|it| it.osr_bci.is_none()).map(|it| it.method).collect();
        latest.retain(|compilation| compilation.osr_bci.is_none() || !whole.contains(&compilation.method));
        let calls = |kinds: &[RemarkKind]| -> Vec<_> {
            let is_call = |finding: &Finding| finding.callee.is_some_and(|callee| methods.contains(&callee));
            latest.iter().flat_map(|it| remarks_of(it)).filter(|it| is_any(it, kinds) && is_call(it)).collect()
        };
        let is_optimized =
            || journal.compilations.values().flat_map(|it| methods_in(it)).any(|it| methods.contains(&it));
        let (against, unchecked) = match self.claim {
            _ if methods.is_empty() => return Outcome::NoSuchMethod,
            Claim::Inlined if !calls(&[Inlined, Intrinsic, NotInlined]).is_empty() => {
                (calls(&[NotInlined]), Vec::new())
            }
            _ if !is_optimized() => return Outcome::NeverOptimized(loaded),
            Claim::Inlined => return Outcome::NeverInlined,
            Claim::NoAllocation => search(&latest, &methods, &[AllocationEscapes, AllocationDeferred]),
            Claim::NoLocks => search(&latest, &methods, &[LockKept]),
            Claim::NoDeoptimization => {
                let is_exit = |event: &Finding| matches!(event.kind, Kind::Deoptimized | Kind::Invalidated);
                (
                    events_of(journal).into_iter().filter(|it| is_exit(it) && is_within(it, &methods)).collect(),
                    Vec::new(),
                )
            }
        };
        if against.is_empty() { Outcome::Holds(unchecked) } else { Outcome::Contradicted(against) }
    }
}

/// The remarks of these kinds in the methods and in all that they call, and the callees that have no optimized code.
fn search<'a>(
    latest: &[&'a Compilation],
    methods: &FxHashSet<MethodRef>,
    kinds: &[RemarkKind],
) -> (Vec<Finding<'a>>, Vec<MethodRef>) {
    let mut work: Vec<_> = latest.iter().flat_map(|it| remarks_of(it)).filter(|it| is_within(it, methods)).collect();
    let (mut seen, mut found, mut unchecked) = (methods.clone(), Vec::new(), Vec::new());
    work.reverse();
    while let Some(finding) = work.pop() {
        let callee = finding.callee.filter(|_| is_any(&finding, &[RemarkKind::NotInlined]));
        if let Some(callee) = callee.filter(|&callee| seen.insert(callee)) {
            let own: Vec<_> = latest.iter().filter(|compilation| compilation.method == callee).collect();
            unchecked.extend(own.is_empty().then_some(callee));
            work.extend(own.into_iter().flat_map(|compilation| remarks_of(compilation)));
        } else if is_any(&finding, kinds) {
            found.push(finding);
        }
    }
    (found, unchecked)
}

fn is_any(finding: &Finding<'_>, kinds: &[RemarkKind]) -> bool {
    matches!(finding.kind, Kind::Remark(kind) if kinds.contains(&kind))
}

fn is_within(finding: &Finding<'_>, methods: &FxHashSet<MethodRef>) -> bool {
    finding.location.chain().any(|frame| methods.contains(&frame.method))
}

impl FromStr for Expectation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.trim().split_once(char::is_whitespace);
        match parts.and_then(|(name, pattern)| Some((CLAIMS.iter().find(|claim| claim.0 == name)?.1, pattern))) {
            Some((claim, pattern)) => Ok(Self { claim, pattern: pattern.parse()? }),
            None => {
                let names = CLAIMS.map(|claim| claim.0).join(", ");
                Err(format!("expected one of {names} and then a method, in one argument: 'no-locks Foo::bar'"))
            }
        }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _) = CLAIMS.iter().find(|claim| claim.1 == self.claim).expect("every claim has a name");
        write!(f, "{name} {}", self.pattern)
    }
}
