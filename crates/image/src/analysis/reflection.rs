//! What a program reaches by reflection, as far as constants tell.
//!
//! Values are not traced. The constants of one method are taken together: a string that names a member of a class
//! which the method also names is taken to look that member up. This sees through the helpers that most programs put
//! around reflection, at the price of a few members that are kept in vain.

use calix_classfile::AccessFlags;

use super::{Analysis, Cause, Class, ClassId, Fact, MemberId, Text};

const SERIALIZABLE: &[u8] = b"java/io/Serializable";
const OBJECT_STREAMS: [&[u8]; 2] = [b"java/io/ObjectOutputStream", b"java/io/ObjectInputStream"];
const SERIAL_MEMBERS: [&[u8]; 8] = [
    b"writeObject",
    b"readObject",
    b"readObjectNoData",
    b"writeReplace",
    b"readResolve",
    b"serialVersionUID",
    b"serialPersistentFields",
    b"$deserializeLambda$",
];

/// What a method has that hints at reflection.
#[derive(Default)]
pub struct Clues<'p> {
    pub classes: Vec<&'p Class>,
    pub strings: Vec<Text>,
    initializes: bool,
    constructs: bool,
    lists_methods: bool,
    lists_fields: bool,
    loads_library: bool,
}

impl Clues<'_> {
    pub fn note_call(&mut self, class: &Class, name: Text) {
        let is_class = class.file.name == b"java/lang/Class";
        match name {
            _ if !class.is_jdk => {}
            b"ensureInitialized" | b"ensureClassInitialized" => self.initializes = true,
            b"getConstructor"
            | b"getDeclaredConstructor"
            | b"getConstructors"
            | b"getDeclaredConstructors"
            | b"findConstructor"
            | b"allocateInstance"
            | b"newProxyInstance"
            | b"asInterfaceInstance" => self.constructs = true,
            b"newInstance" if is_class => self.constructs = true,
            b"getMethods" | b"getDeclaredMethods" if is_class => self.lists_methods = true,
            b"getFields" | b"getDeclaredFields" if is_class => self.lists_fields = true,
            b"loadLibrary" => self.loads_library = true,
            _ => {}
        }
    }
}

impl<'p> Analysis<'p> {
    pub(super) fn guess_reflection(&mut self, method: MemberId, clues: &Clues<'p>) {
        let (own, fact) = (self.program.holder(method), Fact::Runs(method));
        let cause = Cause::Because("may be looked up by", fact);
        self.strings.extend(&clues.strings);
        if clues.loads_library {
            clues.strings.iter().for_each(|name| self.load_library(&[b"lib", *name, b".so"].concat()));
        }
        let by_name: Vec<_> = clues.strings.iter().filter_map(|text| self.class_named_by(text)).collect();
        by_name.iter().for_each(|class| self.construct_by_name(class, cause));
        for &class in clues.classes.iter().chain(&by_name) {
            self.reflect_on_constant(class, clues, fact);
        }
        if !clues.strings.is_empty() {
            let named = clues.classes.iter().chain(&by_name).flat_map(|class| self.program.supertypes(class));
            let mut classes: Vec<_> = named.chain([own]).collect();
            classes.sort_by_key(|class| class.id);
            classes.dedup_by_key(|class| class.id);
            for class in classes {
                self.reach_members(class, |name| clues.strings.contains(&name), cause);
            }
        }
        let lists = clues.lists_methods || clues.lists_fields;
        if lists && !own.is_jdk && clues.classes.iter().chain(&by_name).all(|class| class.is_jdk) {
            self.blind_spots.push(method);
        }
    }

    /// A text from outside the code, which may be the name of a class.
    pub fn add_name(&mut self, text: &[u8], cause: Cause) {
        if let Some(class) = self.class_named_by(text) {
            self.construct_by_name(class, cause);
        }
    }

    fn class_named_by(&self, text: &[u8]) -> Option<&'p Class> {
        self.program.class(self.program.named(text)?)
    }

    fn construct_by_name(&mut self, class: &'p Class, cause: Cause) {
        self.add(Fact::Initialized(class.id), cause);
        self.reach_members(class, |name| name == b"<init>", cause);
        if !class.file.name.contains(&b'_') && self.program.is_subtype(class, b"java/util/ResourceBundle") {
            let prefix = [class.file.name, b"_"].concat();
            let translations = self.program.ids().filter(|&id| self.program.name(id).starts_with(&prefix));
            for translation in translations.filter_map(|id| self.program.class(id)).collect::<Vec<_>>() {
                self.construct_by_name(translation, cause);
            }
        }
    }

    fn reflect_on_constant(&mut self, class: &'p Class, clues: &Clues, fact: Fact) {
        let cause = Cause::Because("may be looked up by", fact);
        if clues.initializes || class.file.access.contains(AccessFlags::ENUM) {
            self.add(Fact::Initialized(class.id), cause);
        }
        if clues.constructs && class.is_interface() {
            self.add(Fact::Instantiated(class.id), cause);
        } else if clues.constructs {
            self.reach_members(class, |name| name == b"<init>", cause);
        }
        for holder in self.program.supertypes(class) {
            let is_listed =
                |it: &MemberId| clues.lists_methods && !holder.method_signature(it.index).0.starts_with(b"<");
            holder.methods().filter(is_listed).for_each(|method| self.reach_method(method, cause));
            holder.fields().filter(|_| clues.lists_fields).for_each(|field| self.reach_field(field, cause));
        }
        self.load_providers(class, |_| true, Cause::Because("provides a service that is named by", fact));
    }

    fn load_providers(&mut self, service: &Class, wanted: fn(&Class) -> bool, cause: Cause) {
        let program = self.program;
        let providers = program.providers.get(&service.id).into_iter().flatten();
        for provider in providers.filter_map(|&id| program.class(id)).filter(|provider| wanted(provider)) {
            if provider.method((b"<init>", b"()V")).is_none_or(|constructor| !self.is_skipped(constructor)) {
                self.reach_members(provider, |name| name == b"<init>" || name == b"provider", cause);
            }
        }
    }

    pub(super) fn reflect_on_loaded(&mut self, class: &'p Class) {
        let fact = Fact::Loaded(class.id);
        // Libraries often pass the class of a service around before they load it.
        self.load_providers(class, |provider| !provider.is_jdk, Cause::Because("provides", fact));
        if let Some(generated) = self.generated_for(class) {
            self.add(Fact::Initialized(generated), Cause::Because("is what Truffle has generated for", fact));
        }
        if class.file.access.contains(AccessFlags::ANNOTATION) {
            class.methods().for_each(|it| self.add(Fact::Declared(it), Cause::Because("is an element of", fact)));
        }
        let cause = Cause::Because("is a component of", fact);
        for component in class.file.record_components.iter().flatten() {
            let name = class.text(component.name);
            let accessors = class.methods().filter(|it| class.method_signature(it.index).0 == name);
            let fields = class.fields().filter(|it| class.field_signature(it.index).0 == name);
            accessors.map(Fact::Declared).chain(fields.map(Fact::Accessed)).for_each(|fact| self.add(fact, cause));
        }
        if self.serializes && !class.is_jdk {
            self.serialize(class);
        }
    }

    /// Truffle finds the code of a library, or of a class that exports one, by the class's simple name and `Gen`.
    fn generated_for(&self, class: &Class) -> Option<ClassId> {
        let name = Some(class.file.name).filter(|_| !class.is_jdk && class.file.annotations.visible.is_some())?;
        let after_last = |sign| name.iter().rposition(|&byte| byte == sign).map_or(0, |at| at + 1);
        let (package, simple) = (after_last(b'/'), after_last(b'/').max(after_last(b'$')));
        self.program.id(&[&name[..package], &name[simple..], b"Gen"].concat())
    }

    pub(super) fn reflect_on_initialized(&mut self, class: &'p Class) {
        let fact = Fact::Initialized(class.id);
        if class.file.access.contains(AccessFlags::ENUM) {
            self.reach_members(class, |name| name == b"values", Cause::Because("lists the constants of", fact));
        }
        if !class.is_jdk {
            // An annotation that is kept for run time is there for a framework to find.
            let cause = Cause::Because("has an annotation, and belongs to", fact);
            let methods = class.methods().zip(&class.file.methods).filter(|(_, it)| it.annotations.visible.is_some());
            methods.for_each(|(method, _)| self.reach_method(method, cause));
            let fields = class.fields().zip(&class.file.fields).filter(|(_, it)| it.annotations.visible.is_some());
            fields.for_each(|(field, _)| self.reach_field(field, cause));
        }
    }

    pub(super) fn reflect_on_instantiated(&mut self, class: &'p Class) {
        if let Some(components) = class.file.record_components.as_ref().filter(|_| !class.is_jdk) {
            let is_component = |name| components.iter().any(|component| class.text(component.name) == name);
            self.reach_members(class, is_component, Cause::Because("is a component of", Fact::Instantiated(class.id)));
        }
        if self.serializes {
            self.serialize(class);
        } else if OBJECT_STREAMS.contains(&class.file.name) {
            self.serializes = true;
            let program = self.program;
            let earlier = self.facts.iter().filter_map(|fact| match *fact {
                Fact::Instantiated(id) => program.class(id),
                Fact::Loaded(id) => program.class(id).filter(|class| !class.is_jdk),
                _ => None,
            });
            earlier.collect::<Vec<_>>().into_iter().for_each(|class| self.serialize(class));
        }
    }

    /// An object stream may write an object of this class, or make one.
    fn serialize(&mut self, class: &'p Class) {
        let cause = Cause::Because("may be used to serialize", Fact::Loaded(class.id));
        if !class.is_jdk {
            self.reach_members(class, |name| name == b"$deserializeLambda$", cause);
        }
        if class.is_interface() || !self.program.is_subtype(class, SERIALIZABLE) {
            return;
        }
        if !class.file.access.is_abstract() {
            self.add(Fact::Instantiated(class.id), cause);
        }
        for holder in self.program.supertypes(class).filter(|holder| !holder.is_interface()) {
            let is_serializable = self.program.is_subtype(holder, SERIALIZABLE);
            let is_constructed = !is_serializable || self.program.is_subtype(holder, b"java/io/Externalizable");
            if let Some(constructor) = holder.method((b"<init>", b"()V")).filter(|_| is_constructed) {
                self.add(Fact::Runs(constructor), cause);
            }
            // Without an explicit version, the stream's is a hash of all members.
            let has_version = holder.fields().any(|it| holder.field_signature(it.index).0 == b"serialVersionUID");
            let needs_all =
                !holder.is_jdk && is_serializable && (!has_version || holder.file.record_components.is_some());
            self.reach_members(holder, |name| needs_all || SERIAL_MEMBERS.contains(&name), cause);
            holder.fields().filter(|_| is_serializable).for_each(|field| self.add(Fact::Accessed(field), cause));
        }
    }
}
