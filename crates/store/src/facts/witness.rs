//! A host that notes facts. When the compiler gets a new question, add it below: as a fact, unless it is sure to be
//! a hint or to follow from fingerprints.

use std::cell::RefCell;

use calix_archive::Encoder;
use calix_classfile::FieldType;
use calix_classfile::analysis::Descriptors;
use calix_classfile::bytecode::InvokeKind;
use calix_code::*;
use calix_compiler::*;
use calix_ir::{ClassFacts, Constant, Kind, Oracle, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::{Answer, Argument, ById, Terms};
use super::{Sort, Term, World, grounds};
use crate::{ClassKey, Twin};

pub(super) const ROOT: Term = Term { sort: Sort::Method, value: 0 };

pub struct Witness<'h> {
    source: &'h dyn World,
    notes: RefCell<Notes>,
}

#[derive(Default)]
struct Notes {
    facts: Vec<Fact>,
    /// The questions that have a fact, with their arguments.
    answered: FxHashSet<(Question, [u64; 3])>,
    is_introduced: ById<bool>,
    /// The classes that hints have named.
    hinted: Vec<ClassId>,
    /// A fact holds the number of its descriptor in its place.
    descriptors: FxHashMap<Box<[u8]>, u64>,
}

#[derive(Clone)]
pub(super) struct Fact {
    pub question: Question,
    pub arguments: Terms,
    pub answer: Terms,
}

macro_rules! questions {
    (
        $($(#[$doc:meta])* $own:ident),*;
        $($trait:ident {
            facts { $($question:ident: $fact:ident($($argument:ident: $type:ty),*) -> $answer:ty;)* }
            others { $($other:ident($($other_argument:ident: $other_type:ty),*) -> $other_answer:ty;)* }
            $($method:item)*
        })*
    ) => {
        named_enum! {
            /// Most are methods of [`Host`] and [`Oracle`].
            pub enum Question { $($(#[$doc])* $own,)* $($($question,)*)* }
        }

        $(impl $trait for Witness<'_> {
            $(fn $fact(&self, $($argument: $type),*) -> $answer {
                let answer = self.source.$fact($($argument),*);
                self.note(Question::$question, &[$($argument.term()),*], &answer);
                answer
            })*

            $(fn $other(&self, $($other_argument: $other_type),*) -> $other_answer {
                self.source.$other($($other_argument),*)
            })*

            $($method)*
        })*

        fn ask_host(host: &dyn Host, question: Question, arguments: &[Term]) -> Option<Terms> {
            let mut terms = arguments.iter().copied();
            match question {
                $($(Question::$question => host.$fact($(<$type>::from_term(terms.next()?)?),*).terms(),)*)*
                _ => None,
            }
        }
    };
}

questions! {
    /// Of a class.
    Fingerprint,
    /// The holder and the position of a method.
    MethodPlace,
    /// The holder and the offset of a field.
    FieldPlace,
    /// The class with a key and a rank.
    Twin,
    /// Of a class; there is no answer until it is.
    Initialized,
    /// The class that a field is declared with.
    FieldClass,
    /// The class that a descriptor names for a class. The descriptor follows the fact.
    DeclaredClass;

    Host {
        facts {
            KnownClass: known_class(which: KnownClass) -> ClassId;
            KnownField: known_field(which: KnownField) -> FieldId;
            ExceptionClass: exception_class(check: Reason) -> Option<ClassId>;
            ArrayClass: array_class(component: ClassId) -> Option<ClassId>;
            FieldAt: field_at(class: ClassId, offset: i64, is_static: bool) -> Option<FieldId>;
            CopiedFields: copied_fields(class: ClassId) -> Option<Vec<FieldId>>;
            ResolvedClass: resolved_class(from: MethodId, index: u16) -> Option<ClassId>;
            ResolvedField: resolved_field(from: MethodId, index: u16, access: FieldAccess) -> Option<FieldId>;
            ResolvedCall: resolved_call(from: MethodId, index: u16, kind: InvokeKind) -> Option<Call>;
            ResolvedCallSite: resolved_call_site(from: MethodId, bci: u32, index: u16) -> Option<Call>;
            ResolvedConstant: resolved_constant(from: MethodId, index: u16) -> Option<Constant>;
            Select: select(class: ClassId, method: MethodId) -> Option<MethodId>;
            UniqueMethod: unique_method(context: ClassId, method: MethodId) -> Option<MethodId>;
            Mirror: mirror(class: ClassId) -> ObjectId;
            BoxCache: box_cache(class: ClassId) -> Option<(BoxCache, FieldId)>;
            HandleEntry: handle_entry(handle: ObjectId) -> Option<MethodId>;
            MemberCall: member_call(member: ObjectId) -> Option<Call>;
            CallSiteTarget: call_site_target(call_site: ObjectId) -> Option<ObjectId>;
        }
        others {
            method(method: MethodId) -> MethodInfo<'_>;
            descriptors(from: MethodId) -> &dyn Descriptors;
            // Code that relies on it has a dependency.
            is_leaf(class: ClassId) -> bool;
            source_file(class: ClassId) -> Option<&[u8]>;
            line_number(method: MethodId, bci: u32) -> Option<u16>;
        }

        fn class(&self, class: ClassId) -> ClassInfo<'_> {
            let info = self.source.class(class);
            self.note(Question::Initialized, &[class.term()], &info.is_initialized.then_some(true));
            info
        }

        fn field(&self, field: FieldId) -> FieldInfo {
            let info = self.source.field(field);
            self.note(Question::FieldClass, &[field.term()], &info.class);
            info
        }

        fn declared_class(&self, context: ClassId, descriptor: FieldType<'_>) -> Option<ClassId> {
            let class = self.source.declared_class(context, descriptor)?;
            let number = self.notes.borrow_mut().number_of(descriptor.as_bytes());
            self.note(Question::DeclaredClass, &[context.term(), number.term()], &class);
            Some(class)
        }
    }
    Oracle {
        facts {
            ClassFacts: class_facts(class: ClassId) -> ClassFacts;
            IsSubtype: is_subtype(class: ClassId, supertype: ClassId) -> bool;
            ClassOf: class_of(object: ObjectId) -> ClassId;
            ArrayLength: array_length(array: ObjectId) -> Option<i32>;
            ConstantField: constant_field(object: ObjectId, field: FieldId) -> Option<Constant>;
            ConstantElement: constant_element(array: ObjectId, index: i32) -> Option<Constant>;
            ConstantMetadata: constant_metadata(class: ClassId, offset: i32, kind: Kind) -> Option<Constant>;
            MirroredClass: mirrored_class(mirror: ObjectId) -> Option<ClassId>;
        }
        others {
            name(subject: Subject) -> Option<String>;
            has_failed(speculation: Speculation, reason: Reason) -> bool;
        }
    }
    Hints {
        facts {}
        others {
            invocations(method: MethodId) -> Option<u64>;
            loop_passes(method: MethodId, bci: u32) -> Option<u64>;
            catches(method: MethodId, bci: u32) -> Option<u64>;
            branch_counts(method: MethodId, bci: u32) -> Option<(u32, u32)>;
            switch_counts(method: MethodId, bci: u32) -> Option<Vec<u32>>;
            call_count(method: MethodId, bci: u32) -> Option<u64>;
            has_thrown(method: MethodId, bci: u32) -> bool;
            handle_counts(counters: ObjectId) -> Option<(u32, u32)>;
            failures(method: MethodId, reason: Reason) -> usize;
            compiled_size(method: MethodId) -> Option<usize>;
            forbids_inlining(method: MethodId) -> bool;
            is_ahead_of_time() -> bool;
        }

        fn types(&self, method: MethodId, bci: u32) -> Option<TypeProfile> {
            let types = self.source.types(method, bci)?;
            types.rows.iter().for_each(|&(class, _)| self.hint(class));
            Some(types)
        }
    }
}

/// `None` means "not known".
pub(super) fn ask(world: &dyn World, question: Question, arguments: &[Term], descriptor: &[u8]) -> Option<Terms> {
    fn at<A: Argument>(arguments: &[Term], index: usize) -> Option<A> {
        A::from_term(*arguments.get(index)?)
    }

    match question {
        Question::Fingerprint => world.fingerprint(at(arguments, 0)?).terms(),
        Question::MethodPlace => world.place_of(at(arguments, 0)?).terms(),
        Question::FieldPlace => {
            let field = world.field(at(arguments, 0)?);
            (field.holder, (field.offset, field.access.is_static())).terms()
        }
        Question::Twin => {
            let key = ClassKey { name: at(arguments, 0)?, fingerprint: at(arguments, 1)? };
            world.find_twin(Twin { key, rank: at(arguments, 2)? }).terms()
        }
        Question::Initialized => world.class(at(arguments, 0)?).is_initialized.then_some(true).terms(),
        Question::FieldClass => world.field(at(arguments, 0)?).class.terms(),
        Question::DeclaredClass => world.declared_class(at(arguments, 0)?, FieldType::new(descriptor)?).terms(),
        _ => ask_host(world, question, arguments),
    }
}

impl<'h> Witness<'h> {
    pub fn of(source: &'h dyn World) -> Self {
        let witness = Self { source, notes: RefCell::default() };
        witness.introduce(ROOT);
        witness
    }

    /// Notes that the compiler learns of a class by no fact.
    pub fn hint(&self, class: ClassId) {
        if !self.notes.borrow().is_introduced.get(class.term()) {
            self.notes.borrow_mut().hinted.push(class);
            self.introduce(class.term());
        }
    }

    /// The facts that `code` rests on, for a [`Check`](super::Check). `None` if they do not name all that it embeds.
    pub fn testify(&self, code: &CompiledMethod) -> Option<Vec<u8>> {
        let notes = self.notes.borrow();
        let look_up = |class: ClassId| {
            let Twin { key, rank } = self.source.twin_of(class)?;
            let arguments = [key.name.term(), key.fingerprint.term(), rank.term()][..].into();
            Some(Fact { question: Question::Twin, arguments, answer: class.terms()? })
        };
        let descriptors: FxHashMap<_, _> = notes.descriptors.iter().map(|(bytes, &number)| (number, bytes)).collect();
        let mut out = Encoder::default();
        for fact in grounds::of(code, &notes.facts, &notes.hinted, look_up)? {
            out.number(fact.question as u64);
            Term::encode_all(&fact.arguments, &mut out);
            Term::encode_all(&fact.answer, &mut out);
            if fact.question == Question::DeclaredClass {
                out.bytes(descriptors[&fact.arguments[1].value]);
            }
        }
        Some(out.finish())
    }

    /// An answer that has come once is final, unless it is about a handle, whose form may be replaced.
    #[inline]
    fn note(&self, question: Question, arguments: &[Term], answer: &impl Answer) {
        let key = (question, std::array::from_fn(|index| arguments.get(index).map_or(0, |term| term.value)));
        if !self.notes.borrow().answered.contains(&key)
            && let Some(answer) = answer.terms()
        {
            if question != Question::HandleEntry {
                self.notes.borrow_mut().answered.insert(key);
            }
            self.add(Fact { question, arguments: arguments.into(), answer });
        }
    }

    fn add(&self, fact: Fact) {
        let answer = fact.answer.clone();
        self.notes.borrow_mut().facts.push(fact);
        answer.into_iter().filter(Term::is_id).for_each(|id| self.introduce(id));
    }

    /// Notes what an id stands for, when it is first mentioned.
    fn introduce(&self, id: Term) {
        let question = match id.sort {
            Sort::Class => Question::Fingerprint,
            Sort::Method => Question::MethodPlace,
            Sort::Field => Question::FieldPlace,
            Sort::Object | Sort::Number => return,
        };
        if !self.notes.borrow_mut().is_introduced.replace(id, true) {
            let answer = ask(self.source, question, &[id], &[]).expect("it is known what an id stands for");
            self.add(Fact { question, arguments: [id][..].into(), answer });
        }
    }
}

impl Notes {
    fn number_of(&mut self, descriptor: &[u8]) -> u64 {
        self.descriptors.get(descriptor).copied().unwrap_or_else(|| {
            let number = self.descriptors.len() as u64;
            self.descriptors.insert(descriptor.into(), number);
            number
        })
    }
}
