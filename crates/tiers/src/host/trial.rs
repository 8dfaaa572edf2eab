//! Holds stored code against this run, and gives it this run's tables.

use calix_classfile::Constant;
use calix_code::{ClassId, FieldId, MethodId};
use calix_runtime::{ClassRef, MethodRef, Thread, Throws, linking};
use calix_store::facts::{Check, Obstacle, Question, Sort, Term, World};
use calix_store::{StoredCode, Twin};
use xxhash_rust::xxh3::xxh3_64;

use super::Product;
use super::tables::{Field, Ids};
use super::vm::VmHost;
use crate::cache;

/// A check that may be under way, with the ids that it has met.
pub struct Trial {
    check: Check<'static>,
    ids: Ids,
}

/// Why a trial has given no code.
pub struct Setback(Obstacle);

impl Setback {
    /// Whether waiting will not help.
    pub fn is_final(&self) -> bool {
        !matches!(self.0, Obstacle::Unknown(..))
    }
}

impl Trial {
    pub fn new(code: &StoredCode<'static>) -> Self {
        Self { check: Check::new(code.facts), ids: Ids::default() }
    }

    /// Whether it has read something that may yet change to what the code expects.
    pub fn may_pass_later(&self) -> bool {
        self.check.has_asked(Question::CallSiteTarget) || self.check.has_asked(Question::HandleEntry)
    }

    /// Whether it holds objects that the program may let go of while their class lives.
    pub fn holds_transients(&self) -> bool {
        self.check.has_asked(Question::CallSiteTarget)
    }

    /// Keeps the classes that it has met loaded until the current scope ends.
    pub fn pin(&self, t: &Thread) {
        self.ids.classes().for_each(|class| _ = t.pin(class));
    }

    /// It loads no class and runs no Java code. Once it has given code, the trial is spent.
    pub fn resume(
        &mut self,
        t: &mut Thread,
        method: MethodRef,
        code: &StoredCode<'static>,
    ) -> Result<Product, Setback> {
        loop {
            let outcome = VmHost::run(t, &|_| Vec::new(), None, |vm| {
                std::mem::swap(&mut *vm.ids(), &mut self.ids);
                vm.method_id(method);
                let outcome = self.check.resume(vm);
                std::mem::swap(&mut *vm.ids(), &mut self.ids);
                let pairs = outcome?;
                let order = [Sort::Class, Sort::Method, Sort::Object].map(|sort| pairs.of(sort));
                *vm.ids() = vm.in_vm(|t| self.ids.rearranged(t, order));
                code.machine_code().ok_or(Obstacle::Damaged)
            });
            match outcome {
                Ok((code, tables)) => {
                    return Ok(Product { code, tables, endless_waits: Box::default(), minutes: None, source: None });
                }
                Err(obstacle) => match t.scope(|t| self.remove(t, &obstacle).map_err(|thrown| _ = t.catch(thrown))) {
                    Ok(true) => {}
                    Ok(false) | Err(()) => return Err(Setback(obstacle)),
                },
            }
        }
    }

    /// Makes an array class or a string literal of the JDK's early. A program could tell that of its own literals.
    fn remove(&self, t: &mut Thread, obstacle: &Obstacle) -> Throws<bool> {
        match obstacle {
            Obstacle::Unknown(Question::ArrayClass, about) => self.class(about[0]).array(t).map(|_| true),
            Obstacle::Unknown(Question::ResolvedConstant, about) => {
                let (holder, index) = (self.method(about[0]).holder, about[1].value as u16);
                let is_harmless = holder.loader.is_boot() && matches!(holder.pool.get(index), Constant::String { .. });
                if is_harmless { linking::resolve_constant(t, holder, index).map(|_| true) } else { Ok(false) }
            }
            _ => Ok(false),
        }
    }

    /// For users. It must follow the [`Self::resume`] that gave the setback.
    pub fn describe(&self, setback: &Setback) -> String {
        use Question::*;
        match &setback.0 {
            Obstacle::Damaged => "it is damaged".to_owned(),
            Obstacle::Differs(Fingerprint, about) => format!("{} has changed", self.class(about[0])),
            Obstacle::Differs(ConstantField, about) => format!("{} has another value", self.name(about[1])),
            Obstacle::Differs(_, about) => format!("{} leads to something else", self.name(about[0])),
            Obstacle::Unknown(Initialized, about) => format!("{} is not initialized", self.class(about[0])),
            Obstacle::Unknown(ConstantField, about) => format!("{} is not set", self.name(about[1])),
            Obstacle::Unknown(UniqueMethod, about) => format!("{} has no single implementation", self.name(about[1])),
            Obstacle::Unknown(Twin, _) => "a class that it expects is not loaded".to_owned(),
            Obstacle::Unknown(FieldClass, about) => format!("the class of {} is not loaded", self.name(about[0])),
            Obstacle::Unknown(_, about) => format!("something that {} refers to is not linked", self.name(about[0])),
        }
    }

    fn name(&self, term: Term) -> String {
        match term.sort {
            Sort::Class => self.class(term).to_string(),
            Sort::Method => format!("{}.{}", self.method(term).holder, self.method(term).name),
            Sort::Field => match self.ids.field(FieldId(term.value as u32)) {
                Field::Declared(field) => format!("{field:?}"),
                Field::Injected(_) => "a field of the VM's".to_owned(),
            },
            Sort::Object => "a constant object".to_owned(),
            Sort::Number => "the JDK".to_owned(),
        }
    }

    fn class(&self, term: Term) -> ClassRef {
        self.ids.class(ClassId(term.value as u32))
    }

    fn method(&self, term: Term) -> MethodRef {
        self.ids.method(MethodId(term.value as u32))
    }
}

impl World for VmHost<'_> {
    fn fingerprint(&self, class: ClassId) -> u64 {
        cache::fingerprint(self.class_ref(class))
    }

    fn place_of(&self, method: MethodId) -> (ClassId, u64) {
        let method = self.method_ref(method);
        let is_declared = method.holder.methods.pointers().nth(method.index.into()) == Some(method);
        let signature = || xxh3_64(&[&*method.name, &*method.descriptor].concat());
        (self.class_id(method.holder), if is_declared { method.index.into() } else { signature() })
    }

    fn twin_of(&self, class: ClassId) -> Option<Twin> {
        cache::twin_of(self.class_ref(class), self.method_ref(MethodId(0)).holder)
    }

    fn find_twin(&self, twin: Twin) -> Option<ClassId> {
        let context = self.method_ref(MethodId(0)).holder;
        Some(self.class_id(self.in_vm(|t| cache::find_twin(twin, context).filter(|&class| t.pin(class)))?))
    }
}
