//! Escape summaries: what a method does with an argument, found from its bytecode without compiling it.
//!
//! A question is about one argument, since only objects that are locked are asked about. That lets it name the
//! object's exact class, which decides every call that has the object as its receiver. Any other virtual call needs
//! the class hierarchy, and so a dependency.
//!
//! The search starts from the hope that no method returns the object, and [`scan`]s each method that it is passed to.
//! A leak anywhere is the answer. Otherwise the scans are repeated until no more methods turn out to return it, which
//! is what makes recursion come out right.

mod scan;

use std::cell::RefCell;
use std::rc::Rc;

use calix_classfile::analysis::Blocks;
use calix_code::{ClassId, Dependency, MethodId};
use calix_ir::{Callee, Escape, Leak, Role, Summaries, Summary};
use rustc_hash::FxHashMap;

use crate::{Host, Implementation, KnownField};

/// One search scans no more bytes of code than this, repetitions included.
const BUDGET: usize = 30_000;

/// The summaries of one compilation. None outlives it: calls get linked, and classes loaded.
pub struct BytecodeSummaries<'a> {
    host: &'a dyn Host,
    answers: RefCell<FxHashMap<Question, Summary>>,
    blocks: RefCell<FxHashMap<MethodId, Rc<Blocks>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    method: MethodId,
    slot: u16,
    role: Role,
}

impl<'a> BytecodeSummaries<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, answers: RefCell::default(), blocks: RefCell::default() }
    }

    fn answer(&self, question: Question) -> Summary {
        let search = || Search::new(self).run(question).unwrap_or_else(Summary::leaking);
        self.answers.borrow_mut().entry(question).or_insert_with(search).clone()
    }

    /// The question for a dispatched call, or `None` if the object cannot be its receiver.
    fn dispatch(&self, question: Question, dependencies: &mut Vec<Dependency>) -> Result<Option<Question>, Leak> {
        let (declared, host) = (question.method, self.host);
        let context = host.method(declared).holder;
        let method = match question.role {
            Role::Itself(class) if question.slot == 0 && !host.is_subtype(class, context) => return Ok(None),
            Role::Itself(class) if question.slot == 0 => host.select(class, declared),
            _ => host.unique_method(context, declared).inspect(|&method| {
                let dependency = Dependency::UniqueMethod { context, method };
                if !dependencies.contains(&dependency) {
                    dependencies.push(dependency);
                }
            }),
        };
        Ok(Some(Question { method: method.ok_or(Leak::Dispatched(declared))?, ..question }))
    }

    fn first_slot(&self, method: MethodId, index: usize) -> u16 {
        let info = self.host.method(method);
        let receiver = (!info.access.is_static()).then_some(1);
        let parameters = info.descriptor.parameters().map(|parameter| parameter.basic_type().slots());
        receiver.into_iter().chain(parameters).take(index).sum()
    }
}

impl Summaries for BytecodeSummaries<'_> {
    fn of(&self, callee: Callee, index: usize, role: Role) -> Summary {
        let Some(method) = callee.method() else { return Summary::leaking(Leak::UnknownCallee) };
        let (question, mut dependencies) =
            (Question { method, slot: self.first_slot(method, index), role }, Vec::new());
        let selected = match callee {
            Callee::Direct(_) => Ok(Some(question)),
            _ => self.dispatch(question, &mut dependencies),
        };
        match selected {
            Ok(Some(question)) => {
                let mut summary = self.answer(question);
                summary.dependencies.extend(dependencies);
                summary
            }
            Ok(None) => Summary { escape: Escape::NoEscape, is_returned: false, leak: None, dependencies },
            Err(leak) => Summary::leaking(leak),
        }
    }

    fn collector_publishes(&self, class: ClassId) -> bool {
        let reference = self.host.field(self.host.known_field(KnownField::Referent)).holder;
        self.host.is_subtype(class, reference) || self.host.class(class).has_finalizer
    }
}

/// The search for one answer.
struct Search<'s, 'a> {
    summaries: &'s BytecodeSummaries<'a>,
    /// Wherever the object is passed, and whether it has been seen to come back from there.
    reached: Vec<(Question, bool)>,
    is_passed_on: bool,
    dependencies: Vec<Dependency>,
    budget: usize,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(summaries: &'s BytecodeSummaries<'a>) -> Self {
        Self { summaries, reached: Vec::new(), is_passed_on: false, dependencies: Vec::new(), budget: BUDGET }
    }

    fn run(mut self, question: Question) -> Result<Summary, Leak> {
        self.reached.push((question, false));
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            let mut next = 0;
            while let Some(&(question, was_returned)) = self.reached.get(next) {
                if self.examine(question)? && !was_returned {
                    (self.reached[next].1, is_settled) = (true, false);
                }
                next += 1;
            }
        }
        let escape = if self.is_passed_on { Escape::ArgEscape } else { Escape::NoEscape };
        Ok(Summary { escape, is_returned: self.reached[0].1, leak: None, dependencies: self.dependencies })
    }

    /// Whether the method returns the object, as far as is known of its callees.
    fn examine(&mut self, question: Question) -> Result<bool, Leak> {
        let Question { method, role, .. } = question;
        let info = self.summaries.host.method(method);
        let is_itself = matches!(role, Role::Itself(_));
        match (info.implementation, self.summaries.host.class(info.holder).name, info.name) {
            (_, b"java/lang/Object", b"hashCode" | b"getClass") | (_, b"java/lang/System", b"identityHashCode") => {
                Ok(false)
            }
            // The first two copy what a holder holds. The third registers a finalizer, which no followed object has.
            (_, b"java/lang/Object", b"clone" | b"<init>") | (_, b"java/lang/System", b"arraycopy") => {
                if is_itself {
                    Ok(false)
                } else {
                    Err(Leak::GivenToVm(method))
                }
            }
            (Implementation::Bytecode(body), ..) => {
                self.budget = self.budget.checked_sub(body.code.len()).ok_or(Leak::TooMuchCode)?;
                let known = self.summaries.blocks.borrow().get(&method).cloned();
                let blocks = known.or_else(|| Blocks::compute(body).ok().map(Rc::new)).ok_or(Leak::UnknownCallee)?;
                self.summaries.blocks.borrow_mut().insert(method, blocks.clone());
                scan::scan(self, question, body, &blocks)
            }
            _ => Err(Leak::GivenToVm(method)),
        }
    }

    /// Notes that the object is passed to a method, and says whether it is known to come back.
    fn pass(&mut self, question: Question, is_dispatched: bool) -> Result<bool, Leak> {
        self.is_passed_on = true;
        let selected =
            if is_dispatched { self.summaries.dispatch(question, &mut self.dependencies)? } else { Some(question) };
        let Some(question) = selected else { return Ok(false) };
        let known = self.reached.iter().find(|entry| entry.0 == question).map(|entry| entry.1);
        if known.is_none() {
            self.reached.push((question, false));
        }
        Ok(known == Some(true))
    }
}
