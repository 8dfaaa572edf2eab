//! Finds the classes, methods and fields that a program can reach, by rapid type analysis (Bacon and Sweeney, 1996).
//!
//! The analysis gathers [`Fact`]s, starting from `main` and from what the VM calls. Each new fact implies others: a
//! method that can run implies all that its instructions do. A virtual call reaches a method only together with an
//! instance of a class that selects it, so each call is paired with each instance, whichever is found first. There is
//! no flow of values, which makes the analysis linear and lets it parse only the classes that it meets.
//!
//! Bytecode does not show all. `reflection` guesses from the constants of a method what it looks up, `native` does
//! the same from the strings of a library, and `rules` lists what neither shows.
//!
//! A missed fact never changes what a program does. Most images keep everything and only start more slowly, and one
//! with a closed world throws an error where it lacks something.

mod code;
mod native;
mod pattern;
mod program;
mod rank;
mod reflection;
mod rules;
#[cfg(test)]
mod tests;
mod why;

use calix_classfile::AccessFlags;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::code::{OBJECT_IN_FRAME, possible_indices};
pub use self::native::Libraries;
pub use self::pattern::Pattern;
pub use self::program::{Class, ClassId, MemberId, Origin, Program, Signature, Text, can_override};
use self::rules::Rules;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Fact {
    /// The class must be there to be loaded, even if none of its code runs.
    Loaded(ClassId),
    Initialized(ClassId),
    /// An object of this class can exist. For an interface, that is a lambda or a proxy.
    Instantiated(ClassId),
    Runs(MemberId),
    /// A call resolves to the method, even if only others run for it.
    Declared(MemberId),
    /// The method is called on an object of this class or a subclass.
    Dispatched(ClassId, MemberId),
    Accessed(MemberId),
}

/// Why a fact holds. Only the first reason is kept, and the search is by breadth, so chains are short.
#[derive(Clone, Copy)]
pub enum Cause {
    Root(&'static str),
    /// The words stand between this fact and that one: "is called by".
    Because(&'static str, Fact),
    Selected {
        call: Fact,
        instance: ClassId,
    },
}

const CALLED: &str = "is called by";

pub struct Analysis<'p> {
    pub program: &'p Program<'p>,
    /// With the position of each in `facts`.
    causes: FxHashMap<Fact, (u32, Cause)>,
    /// All facts in the order of their discovery. Those from `next` on have not been followed.
    facts: Vec<Fact>,
    next: usize,
    /// For each type, the calls on it and the instantiated classes below it.
    dispatch: FxHashMap<ClassId, (Vec<MemberId>, Vec<&'p Class>)>,
    edges: Vec<rank::Edge>,
    /// How likely the instruction is that is being followed.
    weight: f32,
    /// The string constants of all methods that can run.
    pub strings: FxHashSet<Text>,
    /// The application's methods that list the members of classes which the analysis cannot tell.
    pub blind_spots: Vec<MemberId>,
    pub libraries: Libraries,
    rules: Rules,
    /// Which of the JDK's `assert` statements can run.
    jdk_asserts: bool,
    serializes: bool,
}

impl<'p> Analysis<'p> {
    pub fn new(program: &'p Program<'p>, libraries: Libraries, jdk_asserts: bool) -> Analysis<'p> {
        Analysis {
            program,
            causes: FxHashMap::default(),
            facts: Vec::new(),
            next: 0,
            dispatch: FxHashMap::default(),
            edges: Vec::new(),
            weight: rank::PLAIN,
            strings: FxHashSet::default(),
            blind_spots: Vec::new(),
            libraries,
            rules: Rules::of_jdk(),
            jdk_asserts,
            serializes: false,
        }
    }

    /// Starts from a class that the launcher will call, by any of the forms of `main`.
    pub fn add_main(&mut self, class: &'p Class) {
        let cause = Cause::Root("is where the program starts");
        self.add(Fact::Initialized(class.id), cause);
        for descriptor in [&b"([Ljava/lang/String;)V"[..], b"()V"] {
            for main in self.program.resolve_method(class, (b"main", descriptor)) {
                self.reach_method(main, cause);
                if !self.access_of(main).is_static() {
                    class.method((b"<init>", b"()V")).into_iter().for_each(|it| self.reach_method(it, cause));
                }
            }
        }
    }

    /// Follows all that is known so far to its end.
    pub fn run(&mut self) {
        while let Some(&fact) = self.facts.get(self.next) {
            self.next += 1;
            match fact {
                Fact::Loaded(id) => self.with_class(id, Self::load),
                Fact::Initialized(id) => self.with_class(id, Self::initialize),
                Fact::Instantiated(id) => self.with_class(id, Self::instantiate),
                Fact::Runs(method) => self.enter(method),
                Fact::Declared(method) => self.declare(method),
                Fact::Dispatched(receiver, method) => self.dispatch(receiver, method),
                Fact::Accessed(field) => self.access(field),
            }
        }
    }

    pub fn holds(&self, fact: Fact) -> bool {
        self.causes.contains_key(&fact)
    }

    /// Those nearest to the roots come first.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    fn add(&mut self, fact: Fact, cause: Cause) {
        let &mut (to, _) = self.causes.entry(fact).or_insert_with(|| {
            self.facts.push(fact);
            (self.facts.len() as u32 - 1, cause)
        });
        let (from, weight) = match (fact, cause) {
            (Fact::Runs(_) | Fact::Dispatched(..), Cause::Because(CALLED, caller)) => (caller, self.weight),
            (Fact::Runs(method), Cause::Selected { call, .. }) => (call, self.weight_of_target(method)),
            _ => return,
        };
        self.edges.push(rank::Edge { from: self.causes[&from].0, to, weight });
    }

    fn with_class(&mut self, id: ClassId, follow: fn(&mut Self, &'p Class)) {
        if let Some(class) = self.program.class(id) {
            follow(self, class);
        }
    }

    fn load(&mut self, class: &'p Class) {
        let fact = Fact::Loaded(class.id);
        for &parent in class.superclass.iter().chain(&class.interfaces) {
            self.add(Fact::Loaded(parent), Cause::Because("is a supertype of", fact));
        }
        // Checks of access and `getSimpleName` load the classes around this one.
        let file = &class.file;
        let outer = file.inner_classes.iter().filter(|row| row.inner == file.this_class).map(|row| row.outer);
        for index in outer.chain(file.enclosing_method.map(|it| it.class)).chain([file.nest_host]) {
            self.mention_constant(class, index, Cause::Because("encloses", fact));
        }
        self.mention_annotations(class, file.annotations.visible, fact);
        self.mention_annotations(class, file.annotations.visible_type, fact);
        self.reflect_on_loaded(class);
        self.apply_field_rules(class);
    }

    fn initialize(&mut self, class: &'p Class) {
        let fact = Fact::Initialized(class.id);
        self.add(Fact::Loaded(class.id), Cause::Because("", fact));
        let has_defaults = |it: &Class| it.file.methods.iter().any(|it| it.code.is_some() && !it.access.is_static());
        for supertype in self.program.supertypes(class).filter(|_| !class.is_interface()) {
            if !supertype.is_interface() || has_defaults(supertype) {
                self.add(Fact::Initialized(supertype.id), Cause::Because("is a supertype of", fact));
            }
        }
        if let Some(initializer) = class.method((b"<clinit>", b"()V")) {
            self.add(Fact::Runs(initializer), Cause::Because("belongs to", fact));
        }
        self.reflect_on_initialized(class);
        self.apply_class_rules(class);
    }

    fn instantiate(&mut self, class: &'p Class) {
        let cause = Cause::Because("", Fact::Instantiated(class.id));
        self.add(Fact::Initialized(class.id), cause);
        for supertype in self.program.supertypes(class) {
            if class.is_interface() {
                self.add(Fact::Initialized(supertype.id), cause);
            }
            let (calls, instances) = self.dispatch.entry(supertype.id).or_default();
            instances.push(class);
            calls.clone().into_iter().for_each(|method| self.select(class, supertype.id, method));
        }
        self.reflect_on_instantiated(class);
    }

    fn dispatch(&mut self, receiver: ClassId, method: MemberId) {
        self.add(Fact::Declared(method), Cause::Because("", Fact::Dispatched(receiver, method)));
        let (calls, instances) = self.dispatch.entry(receiver).or_default();
        calls.push(method);
        instances.clone().into_iter().for_each(|class| self.select(class, receiver, method));
    }

    fn select(&mut self, class: &'p Class, receiver: ClassId, resolved: MemberId) {
        let cause = Cause::Selected { call: Fact::Dispatched(receiver, resolved), instance: class.id };
        let signature = self.program.holder(resolved).method_signature(resolved.index);
        let selected = match self.access_of(resolved).intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED) {
            true => self.program.select_method(class, signature),
            // A method in another package may have this signature without overriding.
            false => self.program.supertypes(class).filter_map(|holder| holder.method(signature)).collect(),
        };
        selected.into_iter().for_each(|method| self.call(method, cause));
    }

    /// A call that is bound, unless the rules say not to follow it.
    fn call(&mut self, method: MemberId, cause: Cause) {
        let is_followed = !self.access_of(method).is_abstract() && !self.is_skipped(method);
        self.add(if is_followed { Fact::Runs(method) } else { Fact::Declared(method) }, cause);
    }

    /// A method that reflection, native code or the VM calls, in whichever way fits it.
    fn reach_method(&mut self, method: MemberId, cause: Cause) {
        let (class, access) = (self.program.holder(method), self.access_of(method));
        self.add(if access.is_abstract() { Fact::Declared(method) } else { Fact::Runs(method) }, cause);
        if access.is_static() {
            self.add(Fact::Initialized(class.id), cause);
        } else if class.method_signature(method.index).0 == b"<init>" {
            let is_abstract = class.file.access.is_abstract();
            self.add(if is_abstract { Fact::Initialized(class.id) } else { Fact::Instantiated(class.id) }, cause);
        } else if can_override(access) {
            self.add(Fact::Dispatched(class.id, method), cause);
        }
    }

    fn reach_field(&mut self, field: MemberId, cause: Cause) {
        self.add(Fact::Accessed(field), cause);
        if self.program.holder(field).file.fields[usize::from(field.index)].access.is_static() {
            self.add(Fact::Initialized(field.class), cause);
        }
    }

    /// The members whose names are `wanted`. Static initializers come with their classes, and are not asked for.
    fn reach_members(&mut self, class: &'p Class, wanted: impl Fn(Text) -> bool, cause: Cause) -> bool {
        let is_wanted = |name| name != b"<clinit>" && wanted(name);
        let methods: Vec<_> = class.methods().filter(|it| is_wanted(class.method_signature(it.index).0)).collect();
        let fields: Vec<_> = class.fields().filter(|it| wanted(class.field_signature(it.index).0)).collect();
        methods.iter().for_each(|&method| self.reach_method(method, cause));
        fields.iter().for_each(|&field| self.reach_field(field, cause));
        !(methods.is_empty() && fields.is_empty())
    }

    /// Reflection loads the types of every member of a class, so those of a member that stays must stay.
    fn declare(&mut self, method: MemberId) {
        let (class, fact) = (self.program.holder(method), Fact::Declared(method));
        let (declaration, cause) =
            (&class.file.methods[usize::from(method.index)], Cause::Because("is named by", fact));
        self.add(Fact::Loaded(class.id), Cause::Because("declares", fact));
        self.mention_descriptor(class.text(declaration.descriptor), cause);
        declaration.exceptions.iter().for_each(|index| self.mention_constant(class, index, cause));
        let annotations = declaration.annotations;
        for body in [annotations.visible, declaration.parameter_annotations, declaration.annotation_default] {
            self.mention_annotations(class, body, fact);
        }
    }

    fn access(&mut self, field: MemberId) {
        let (class, fact) = (self.program.holder(field), Fact::Accessed(field));
        let declaration = &class.file.fields[usize::from(field.index)];
        self.add(Fact::Loaded(class.id), Cause::Because("declares", fact));
        self.mention_descriptor(class.text(declaration.descriptor), Cause::Because("is the type of", fact));
        self.mention_annotations(class, declaration.annotations.visible, fact);
    }

    fn access_of(&self, method: MemberId) -> AccessFlags {
        self.program.holder(method).file.methods[usize::from(method.index)].access
    }
}
