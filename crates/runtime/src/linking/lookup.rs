//! Searching a class and its supertypes for a member (JVMS 5.4.3.2 to 5.4.3.4, and 5.4.6).

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{ClassRef, FieldRef, MethodRef, Symbol, well_known};

impl ClassRef {
    /// Searches this class, its superclasses, then its superinterfaces.
    pub fn lookup_method(self, name: Symbol, descriptor: Symbol) -> Option<MethodRef> {
        let of_object = || {
            let method = self.is_interface().then(|| well_known().object.declared_method(name, descriptor))??;
            (method.is_public() && !method.is_static()).then_some(method)
        };
        self.ancestry().find_map(|class| class.declared_method(name, descriptor)).or_else(of_object).or_else(|| {
            let candidates = self.maximally_specific(name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }

    /// Searches this class, its superinterfaces, then its superclass.
    pub fn lookup_field(self, name: Symbol, descriptor: Symbol) -> Option<FieldRef> {
        let mut pending = SmallVec::<[ClassRef; 8]>::from_elem(self, 1);
        // Many paths may lead to one interface.
        let mut searched = FxHashSet::default();
        while let Some(class) = pending.pop() {
            if let Some(field) = class.declared_field(name, descriptor) {
                return Some(field);
            }
            if class.interfaces.is_empty() || searched.insert(class) {
                pending.extend(class.superclass.iter().chain(class.interfaces.iter().rev()).copied());
            }
        }
        None
    }

    /// The superinterfaces' methods that no other of them overrides.
    pub(super) fn maximally_specific(self, name: Symbol, descriptor: Symbol) -> SmallVec<[MethodRef; 4]> {
        let declared = self.all_interfaces.iter().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: SmallVec<[MethodRef; 4]> = declared.filter(|method| method.can_override()).collect();
        let is_overridden =
            |method: MethodRef| all.iter().any(|&other| other != method && other.holder.is_subtype_of(method.holder));
        all.iter().copied().filter(|&method| !is_overridden(method)).collect()
    }

    /// The maximally specific methods that are not abstract. Selection needs exactly one.
    pub(super) fn default_methods(self, name: Symbol, descriptor: Symbol) -> SmallVec<[MethodRef; 4]> {
        let mut methods = self.maximally_specific(name, descriptor);
        methods.retain(|method| !method.is_abstract());
        methods
    }
}
