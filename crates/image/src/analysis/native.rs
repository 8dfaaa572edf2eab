//! What native libraries reach through JNI.
//!
//! JNI finds classes and members by C strings, which lie in the library for all to read. A member is taken as used
//! if its name and its descriptor are both among those strings, and native code can get hold of its class: because
//! the class is named there too, or has a native method, or is a parameter of one.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::code::classes_in;
use super::{Analysis, Cause, Class, ClassId, Fact, MemberId, Text};
use crate::elf::Elf;

/// Anything longer is a message.
const MAX_STRING: usize = 300;

#[derive(Default)]
pub struct Libraries {
    /// By file name.
    available: BTreeMap<Text, Text>,
    loaded: FxHashSet<Text>,
    /// The strings of the loaded libraries, and all their endings: a linker stores `"fd"` as the end of `"newfd"`.
    strings: FxHashSet<Text>,
    exposed: Vec<ClassId>,
    is_exposed: FxHashSet<ClassId>,
}

impl Libraries {
    /// The first library of a name hides all later ones.
    pub fn add(&mut self, name: Text, bytes: Text) {
        self.available.entry(name).or_insert(bytes);
    }

    pub fn is_loaded(&self, name: &[u8]) -> bool {
        self.loaded.contains(name)
    }
}

impl<'p> Analysis<'p> {
    /// By its file name.
    pub fn load_library(&mut self, name: &[u8]) {
        let Some((&name, bytes)) = self.libraries.available.get_key_value(name) else { return };
        let Some(elf) = Elf::parse(bytes).filter(|_| self.libraries.loaded.insert(name)) else { return };
        let is_symbol = |text: &[u8]| [&b"Java_"[..], b"JVM_", b"_Z"].iter().any(|prefix| text.starts_with(prefix));
        let strings = elf.strings().filter(|text| text.len() <= MAX_STRING && !is_symbol(text));
        let endings = strings.flat_map(|text| (0..text.len()).map(move |start| &text[start..]));
        let new: Vec<_> = endings.filter(|text| self.libraries.strings.insert(text)).collect();
        for id in self.libraries.exposed.clone() {
            self.with_class(id, Self::reach_from_native_code);
        }
        for text in new {
            // Those that it needs, and those that it opens itself.
            self.load_library(text);
            if let Some(class) = self.program.find(text) {
                self.add(Fact::Initialized(class.id), Cause::Root("is named by a native library"));
                self.expose(class);
            }
        }
    }

    pub(super) fn enter_native(&mut self, method: MemberId) {
        let (program, holder) = (self.program, self.program.holder(method));
        let types = classes_in(holder.method_signature(method.index).1).filter_map(|name| program.find(name));
        types.chain([holder]).for_each(|class| self.expose(class));
    }

    fn expose(&mut self, class: &'p Class) {
        for supertype in self.program.supertypes(class) {
            if self.libraries.is_exposed.insert(supertype.id) {
                self.libraries.exposed.push(supertype.id);
                self.reach_from_native_code(supertype);
            }
        }
    }

    fn reach_from_native_code(&mut self, class: &'p Class) {
        let cause = Cause::Root("is named by a native library");
        let is_named = |(name, descriptor)| [name, descriptor].iter().all(|it| self.libraries.strings.contains(it));
        let methods: Vec<_> = class.methods().filter(|it| is_named(class.method_signature(it.index))).collect();
        let fields: Vec<_> = class.fields().filter(|it| is_named(class.field_signature(it.index))).collect();
        methods.into_iter().for_each(|method| self.reach_method(method, cause));
        fields.into_iter().for_each(|field| self.reach_field(field, cause));
    }
}
