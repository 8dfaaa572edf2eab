//! Methods of the JDK that the builder writes out itself. Each gives, bit for bit, what its own code would.
//!
//! An intrinsic covers the common case. It [`require`](Builder::require)s the rest away: by a guard at first and,
//! once that has failed, by a *detour* to the method's own code. Either may run the call from its start, so no effect
//! may come before the last requirement.

mod arrays;
mod bulk;
mod classes;
mod elementary;
mod halves;
mod invoke;
mod numbers;
mod objects;
mod raw_memory;
mod strings;
mod threads;
mod vectors;

use std::sync::LazyLock;

use calix_classfile::VmAnnotations;
use calix_code::{MethodId, Reason};
use calix_ir::{Node, RemarkKind, Stamp, Test};
use rustc_hash::FxHashMap;

pub(super) use self::raw_memory::access_plainly;
use super::Builder;
use super::calls::{Invocation, Target};
use super::checks::MOSTLY;

/// Gives the result, or a dead slot for none. With `None` the path has ended, or else must make the call after all.
type Expand = fn(&mut Builder<'_>, &Invocation) -> Option<Node>;

/// A class, and for each intrinsic its name, the start of its descriptor and its expansion.
type Family = (&'static str, &'static [(&'static str, &'static str, Expand)]);

const FAMILIES: &[&[Family]] = &[
    arrays::FAMILIES,
    bulk::FAMILIES,
    classes::FAMILIES,
    elementary::FAMILIES,
    halves::FAMILIES,
    invoke::FAMILIES,
    numbers::FAMILIES,
    objects::FAMILIES,
    raw_memory::FAMILIES,
    strings::FAMILIES,
    threads::FAMILIES,
    vectors::FAMILIES,
];

type Overloads = Vec<(&'static str, Expand)>;

static BY_NAME: LazyLock<FxHashMap<[&[u8]; 2], Overloads>> = LazyLock::new(|| {
    let mut table = FxHashMap::<_, Overloads>::default();
    for &(class, methods) in FAMILIES.iter().copied().flatten() {
        for &(name, descriptor, expand) in methods {
            table.entry([class.as_bytes(), name.as_bytes()]).or_default().push((descriptor, expand));
        }
    }
    table
});

impl Builder<'_> {
    pub(super) fn intrinsic_for(&self, method: MethodId) -> Option<Expand> {
        let info = self.host.method(method);
        if info.annotations.contains(VmAnnotations::BLACKHOLE) {
            return Some(objects::keep_alive);
        }
        let class = self.host.class(info.holder).name;
        // Only the JDK can define a class in `java`, or use the annotation.
        let is_marked = info.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE);
        let is_glue = class == threads::GUEST_VM.as_bytes() && info.access.is_native();
        if !is_marked && !class.starts_with(b"java/") && !is_glue {
            return None;
        }
        match BY_NAME.get(&[class, info.name]) {
            Some(overloads) => overloads
                .iter()
                .find(|(start, _)| info.raw_descriptor.starts_with(start.as_bytes()))
                .map(|found| found.1),
            None if is_marked && class == raw_memory::UNSAFE.as_bytes() => raw_memory::accessor(info.name),
            None => None,
        }
    }

    /// Ends the current path if the method is an intrinsic.
    pub(super) fn expand_intrinsic(&mut self, invocation: &Invocation) -> bool {
        let Some(expand) = self.intrinsic_for(invocation.method) else { return false };
        let mut share = invocation.share;
        if let Some(result) = expand(self, invocation) {
            let name = self.e.named(invocation.method);
            let text = format_args!("{name} replaced by code that the compiler knows for it");
            self.remark_call(RemarkKind::Intrinsic, invocation.method, text);
            self.add_result(result);
            share *= 0.25;
        }
        let mut detours = std::mem::take(&mut self.call_in_progress().detours);
        detours.extend(self.suspend());
        self.aside(detours, |builder| {
            let invocation = Invocation { share, ..invocation.clone() };
            let target = builder.suspend().map(|flow| Target { flow, invocation, may_be_intrinsic: false });
            builder.call_in_progress().targets.extend(target);
        });
        true
    }

    /// Goes on where the test passes, and gives the check.
    fn require(&mut self, test: Test) -> Option<Node> {
        if self.decide(test) != Some(false) && self.may_guess(Reason::Intrinsic) {
            self.guard(test, Reason::Intrinsic)
        } else {
            self.detour_unless(test, MOSTLY)
        }
    }

    /// As [`Self::require`], for a test that is expected to fail now and then.
    fn detour_unless(&mut self, test: Test, probability_of_passing: f32) -> Option<Node> {
        let failed = self.split_off(test, probability_of_passing);
        self.call_in_progress().detours.extend(failed);
        self.e.current()?;
        Some(self.proof_of(test))
    }

    fn require_non_null(&mut self, object: Node) -> Option<Node> {
        let object = self.refined(object);
        let is_null = self.e.is_null(object);
        let check = self.require(!is_null)?;
        Some(self.refine(object, Stamp::NON_NULL, check))
    }

    fn require_non_negative(&mut self, x: Node) -> Option<Node> {
        let is_negative = self.is_negative(x);
        self.require(!is_negative)
    }

    /// Gives `result` where the test passes, and goes on where it fails.
    fn give_if(&mut self, test: Test, probability_of_passing: f32, result: Node) -> Option<()> {
        let passed = self.split_off(!test, 1.0 - probability_of_passing);
        self.aside(passed, |builder| builder.add_result(result));
        self.e.current().map(drop)
    }
}

impl Invocation {
    /// The first `N` arguments.
    fn first<const N: usize>(&self) -> [Node; N] {
        *self.arguments.first_chunk().expect("the table names a method with these arguments")
    }
}
