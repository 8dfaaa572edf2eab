//! Picks the facts that code rests on, and orders them so that each is about ids which earlier ones have named.
//!
//! A profile names many classes that the compiler looks at and passes over. To wait for all of them to be loaded
//! would delay the code for nothing. Code that embeds neither such a class nor one of its methods cannot tell its
//! instances from others, so it is right wherever that class has none, and the facts about the class can go.

use std::borrow::Cow;

use calix_code::{ClassId, CompiledMethod, Dependency, SiteKind, Target};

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
    let (mut is_named, mut waiting, mut ordered) = (ById::<bool>::default(), Vec::from_iter(facts), Vec::new());
    is_named.replace(ROOT, true);
    loop {
        let before = ordered.len();
        waiting.retain(|&fact| {
            let is_ready = fact.arguments.iter().all(|term| !term.is_id() || is_named.get(*term));
            if is_ready {
                fact.answer.iter().filter(|term| term.is_id()).for_each(|&id| _ = is_named.replace(id, true));
                ordered.push(Cow::Borrowed(fact));
            }
            !is_ready
        });
        if ordered.len() > before && !waiting.is_empty() {
            continue;
        }
        needed.retain(|&id| !is_named.get(id));
        if needed.is_empty() {
            return Some(ordered);
        }
        // A class is looked up only when no path leads to it, since a twin may be taken for it.
        let unnamed = || hinted.iter().copied().filter(|class| !is_named.get(class.term()));
        let selects_needed = |class: &ClassId| {
            let mut selections = waiting.iter().filter(|fact| fact.question == Question::Select);
            selections.any(|fact| fact.arguments[0] == class.term() && needed.contains(&fact.answer[0]))
        };
        let class = unnamed().find(|class| needed.contains(&class.term()));
        let class = class.or_else(|| unnamed().find(selects_needed)).or_else(|| unnamed().next())?;
        ordered.push(Cow::Owned(look_up(class)?));
        is_named.replace(class.term(), true);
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
