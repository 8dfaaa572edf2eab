//! Picks the facts that code rests on, and orders them so that each is about ids which earlier ones have named.
//!
//! A profile names many classes that the compiler looks at and passes over. To wait for all of them to be loaded
//! would delay the code for nothing. Code that embeds neither such a class nor one of its methods cannot tell its
//! instances from others, so it is right wherever that class has none, and the facts about the class can go.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use calix_code::{ClassId, CompiledMethod, Dependency, SiteKind, Target};
use rustc_hash::FxHashMap;

use super::Term;
use super::terms::{Argument, ById};
use super::witness::{Fact, Question, ROOT};

/// `look_up` gives the fact that names a hinted class. `None` if something that the code needs is left without a name.
pub(super) fn of<'f>(
    code: &CompiledMethod,
    facts: &'f [Fact],
    hinted: &[ClassId],
    look_up: impl Fn(ClassId) -> Option<Fact>,
) -> Option<Vec<Cow<'f, Fact>>> {
    let probed = facts.iter().filter(|fact| !is_a_glance(fact.question)).flat_map(|fact| &fact.arguments);
    let mut is_needed = ById::<bool>::default();
    let needed = embedded(code).chain(probed.copied().filter(Term::is_id));
    let mut needed: Vec<Term> = needed.filter(|&id| !is_needed.replace(id, true)).collect();
    let mut order = Order::of(facts);
    loop {
        order.take_ready();
        needed.retain(|&id| !order.is_named.get(id));
        if needed.is_empty() {
            return Some(order.taken);
        }
        // A class is looked up only when no path leads to it, since a twin may be taken for it.
        let unnamed = || hinted.iter().copied().filter(|class| !order.is_named.get(class.term()));
        let selects_needed = |class: &ClassId| {
            let mut selections = facts.iter().filter(|fact| fact.question == Question::Select);
            selections.any(|fact| fact.arguments[0] == class.term() && needed.contains(&fact.answer[0]))
        };
        let class = unnamed().find(|class| needed.contains(&class.term()));
        let class = class.or_else(|| unnamed().find(selects_needed)).or_else(|| unnamed().next())?;
        order.take(Cow::Owned(look_up(class)?));
    }
}

/// Always takes the earliest fact whose arguments are named. A question may make sense only given an earlier answer:
/// an index into a constant pool means nothing until the class's fingerprint has held.
struct Order<'f> {
    facts: &'f [Fact],
    taken: Vec<Cow<'f, Fact>>,
    is_named: ById<bool>,
    due: BinaryHeap<Reverse<usize>>,
    waiting_for: FxHashMap<Term, Vec<usize>>,
}

impl<'f> Order<'f> {
    fn of(facts: &'f [Fact]) -> Self {
        let (taken, mut is_named, waiting_for) = (Vec::new(), ById::default(), FxHashMap::default());
        is_named.replace(ROOT, true);
        Self { facts, taken, is_named, due: (0..facts.len()).map(Reverse).collect(), waiting_for }
    }

    fn take_ready(&mut self) {
        while let Some(Reverse(index)) = self.due.pop() {
            let fact = &self.facts[index];
            match fact.arguments.iter().find(|term| term.is_id() && !self.is_named.get(**term)) {
                Some(&unnamed) => self.waiting_for.entry(unnamed).or_default().push(index),
                None => self.take(Cow::Borrowed(fact)),
            }
        }
    }

    fn take(&mut self, fact: Cow<'f, Fact>) {
        for id in fact.answer.iter().filter(|term| term.is_id()) {
            self.is_named.replace(*id, true);
            self.due.extend(self.waiting_for.remove(id).into_iter().flatten().map(Reverse));
        }
        self.taken.push(fact);
    }
}

/// Whether the compiler asks this of a profile's class before it decides to build anything for it.
fn is_a_glance(question: Question) -> bool {
    use Question::*;
    matches!(question, Fingerprint | MethodPlace | Initialized | IsSubtype | Select)
}

fn embedded(code: &CompiledMethod) -> impl Iterator<Item = Term> {
    let relocated = code.relocations.iter().filter_map(|relocation| match relocation.target {
        Target::Class(id) => Some(id.term()),
        Target::Method(id) => Some(id.term()),
        Target::Root(id) => Some(id.term()),
        Target::Stub(_) | Target::Code | Target::Address(_) => None,
    });
    let depended_on = code.dependencies.iter().flat_map(|dependency| match *dependency {
        Dependency::LeafClass(class) => [class.term(); 2],
        Dependency::UniqueMethod { context, method } => [context.term(), method.term()],
        Dependency::CallSiteTarget { call_site, target } => [call_site.term(), target.term()],
    });
    // An object needs no mention here: the facts that lead to one are never dropped.
    let deoptimized = code.sites.iter().flat_map(|site| {
        let guesser = if let SiteKind::Guard(guard) = site.kind() { Some(guard.speculation.method) } else { None };
        let methods = site.frames().map(|frame| frame.method).chain(guesser).map(Argument::term);
        methods.chain(site.virtual_objects().into_iter().map(|object| object.class.term()))
    });
    relocated.chain(depended_on).chain(deoptimized)
}

#[cfg(test)]
mod tests {
    use calix_code::MethodId;

    use super::*;

    #[test]
    fn a_hinted_class_is_identified_before_its_constants_are_read() {
        use Question::*;
        let (class, method, index) = (ClassId(0).term(), MethodId(1).term(), Term::number(28));
        let fact = |question, arguments: &[Term], answer: &[Term]| Fact {
            question,
            arguments: arguments.into(),
            answer: answer.into(),
        };
        let facts = [
            fact(Fingerprint, &[class], &[index]),
            fact(ResolvedCallSite, &[ROOT, index], &[method]),
            fact(MethodPlace, &[method], &[class, index]),
            fact(ResolvedConstant, &[method, index], &[index]),
        ];
        let mut order = Order::of(&facts);
        order.take_ready();
        let questions: Vec<_> = order.taken.iter().map(|fact| fact.question).collect();
        assert_eq!(questions, [ResolvedCallSite, MethodPlace, Fingerprint, ResolvedConstant]);
    }
}
