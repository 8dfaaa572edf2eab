//! A host that remembers. When the compiler gets a new question, add its line to the list below.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use calix_classfile::FieldType;
use calix_classfile::analysis::Descriptors;
use calix_classfile::bytecode::InvokeKind;
use calix_code::*;
use calix_compiler::*;
use calix_ir::{ClassFacts, Constant, Kind, Oracle, Subject};

use super::words::{Spelled, from_words, to_words};

/// It passes each question to its source once. So it never contradicts itself, although profiles go on changing.
pub struct Transcript<'h> {
    source: Option<&'h dyn Host>,
    answers: Answers<'h>,
    pools: OnceCell<Box<Pool<'h>>>,
    unanswered: RefCell<BTreeSet<String>>,
}

/// By the words of the question.
type Table<Answer> = RefCell<BTreeMap<String, Answer>>;

macro_rules! questions {
    ($($trait:ident { $(fn $name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)* $({ $($more:item)* })? })*) => {
        #[derive(Default)]
        struct Answers<'h> {
            $($($name: Table<$answer>,)*)*
        }

        impl Answers<'_> {
            fn write(&self, out: &mut String) {
                $($(write_table(&self.$name, out);)*)*
            }

            fn read(&mut self, question: &str, answer: &str) -> Option<()> {
                match question.split(' ').next()? {
                    $($(stringify!($name) => drop(self.$name.get_mut().insert(question.into(), from_words(answer)?)),)*)*
                    _ => return None,
                }
                Some(())
            }
        }

        $(impl<'h> $trait for Transcript<'h> {
            $(fn $name(&self, $($argument: $type),*) -> $answer {
                let question = String::from(stringify!($name)) $(+ &to_words(&$argument))*;
                self.ask(&self.answers.$name, question, |source| source.$name($($argument),*))
            })*
            $($($more)*)?
        })*
    };
}

questions! {
    Host {
        fn class(class: ClassId) -> ClassInfo<'h>;
        fn method(method: MethodId) -> MethodInfo<'h>;
        fn field(field: FieldId) -> FieldInfo;
        fn known_class(which: KnownClass) -> ClassId;
        fn known_field(which: KnownField) -> FieldId;
        fn exception_class(check: Reason) -> Option<ClassId>;
        fn array_class(component: ClassId) -> Option<ClassId>;
        fn declared_class(context: ClassId, descriptor: FieldType<'_>) -> Option<ClassId>;
        fn field_at(class: ClassId, offset: i64, is_static: bool) -> Option<FieldId>;
        fn copied_fields(class: ClassId) -> Option<Vec<FieldId>>;
        fn resolved_class(from: MethodId, index: u16) -> Option<ClassId>;
        fn resolved_field(from: MethodId, index: u16, access: FieldAccess) -> Option<FieldId>;
        fn resolved_call(from: MethodId, index: u16, kind: InvokeKind) -> Option<Call>;
        fn resolved_call_site(from: MethodId, bci: u32, index: u16) -> Option<Call>;
        fn resolved_constant(from: MethodId, index: u16) -> Option<Constant>;
        fn select(class: ClassId, method: MethodId) -> Option<MethodId>;
        fn unique_method(context: ClassId, method: MethodId) -> Option<MethodId>;
        fn is_leaf(class: ClassId) -> bool;
        fn mirror(class: ClassId) -> ObjectId;
        fn box_cache(class: ClassId) -> Option<(BoxCache, FieldId)>;
        fn handle_entry(handle: ObjectId) -> Option<MethodId>;
        fn member_call(member: ObjectId) -> Option<Call>;
        fn call_site_target(call_site: ObjectId) -> Option<ObjectId>;
        fn source_file(class: ClassId) -> Option<&'h [u8]>;
        fn line_number(method: MethodId, bci: u32) -> Option<u16>;
        {
            fn descriptors(&self, from: MethodId) -> &dyn Descriptors {
                self.pool(from)
            }
        }
    }
    Hints {
        fn invocations(method: MethodId) -> Option<u64>;
        fn loop_passes(method: MethodId, bci: u32) -> Option<u64>;
        fn catches(method: MethodId, bci: u32) -> Option<u64>;
        fn branch_counts(method: MethodId, bci: u32) -> Option<(u32, u32)>;
        fn switch_counts(method: MethodId, bci: u32) -> Option<Vec<u32>>;
        fn call_count(method: MethodId, bci: u32) -> Option<u64>;
        fn types(method: MethodId, bci: u32) -> Option<TypeProfile>;
        fn has_thrown(method: MethodId, bci: u32) -> bool;
        fn handle_counts(counters: ObjectId) -> Option<(u32, u32)>;
        fn failures(method: MethodId, reason: Reason) -> usize;
        fn compiled_size(method: MethodId) -> Option<usize>;
        fn forbids_inlining(method: MethodId) -> bool;
    }
    Oracle {
        fn class_facts(class: ClassId) -> ClassFacts;
        fn is_subtype(class: ClassId, supertype: ClassId) -> bool;
        fn class_of(object: ObjectId) -> ClassId;
        fn array_length(array: ObjectId) -> Option<i32>;
        fn constant_field(object: ObjectId, field: FieldId) -> Option<Constant>;
        fn constant_element(array: ObjectId, index: i32) -> Option<Constant>;
        fn constant_metadata(class: ClassId, offset: i32, kind: Kind) -> Option<Constant>;
        fn mirrored_class(mirror: ObjectId) -> Option<ClassId>;
        fn name(subject: Subject) -> Option<String>;
        fn has_failed(speculation: Speculation, reason: Reason) -> bool;
    }
}

impl<'h> Transcript<'h> {
    pub fn of(source: &'h dyn Host) -> Self {
        Self { source: Some(source), ..Self::empty() }
    }

    pub(super) fn empty() -> Self {
        Self { source: None, answers: Answers::default(), pools: OnceCell::new(), unanswered: RefCell::default() }
    }

    pub(super) fn write(&self, out: &mut String) {
        self.answers.write(out);
        for pool in std::iter::successors(self.pools.get(), |pool| pool.next.get()) {
            write_table(&pool.answers, out);
        }
    }

    pub(super) fn read(&mut self, question: &str, answer: &str) -> Option<()> {
        let Some(arguments) = question.strip_prefix("descriptor ") else { return self.answers.read(question, answer) };
        let (from, _): (_, u16) = from_words(arguments)?;
        self.pool(from).answers.borrow_mut().insert(question.into(), from_words(answer)?);
        Some(())
    }

    pub(super) fn into_unanswered(self) -> Vec<String> {
        self.unanswered.into_inner().into_iter().collect()
    }

    fn ask<A: Spelled + Clone>(&self, table: &Table<A>, question: String, ask: impl FnOnce(&'h dyn Host) -> A) -> A {
        let first_answer = |question: &String| self.source.map_or_else(|| self.improvise(question), ask);
        table.borrow_mut().entry(question).or_insert_with_key(first_answer).clone()
    }

    /// A compiler that has been mended asks new questions. It can go on if "nothing" is an answer.
    fn improvise<A: Spelled>(&self, question: &str) -> A {
        self.unanswered.borrow_mut().insert(question.into());
        ["none", "false", "0"].into_iter().find_map(from_words).unwrap_or_else(|| {
            std::panic::resume_unwind(Box::new(format!("the recording does not answer `{question}`")))
        })
    }

    fn pool(&self, from: MethodId) -> &Pool<'h> {
        let mut link = &self.pools;
        loop {
            let pool = link.get_or_init(|| {
                let source = self.source.map(|source| source.descriptors(from));
                Box::new(Pool { from, source, answers: Table::default(), next: OnceCell::new() })
            });
            if pool.from == from {
                return pool;
            }
            link = &pool.next;
        }
    }
}

/// The constant pool of a method. Pools are on a list, which can grow while they are lent out.
struct Pool<'h> {
    from: MethodId,
    source: Option<&'h dyn Descriptors>,
    answers: Table<Option<&'h [u8]>>,
    next: OnceCell<Box<Pool<'h>>>,
}

impl Descriptors for Pool<'_> {
    fn descriptor(&self, index: u16) -> Option<&[u8]> {
        let question = format!("descriptor{}", to_words(&(self.from, index)));
        *self.answers.borrow_mut().entry(question).or_insert_with(|| self.source?.descriptor(index))
    }
}

fn write_table<A: Spelled>(table: &Table<A>, out: &mut String) {
    out.extend(table.borrow().iter().map(|(question, answer)| format!("{question} ={}\n", to_words(answer))));
}
