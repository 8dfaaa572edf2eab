//! Virtual method tables (JVMS 5.4.5).
//!
//! A vtable holds only methods that classes declare. A call that resolves to an interface's method goes through the
//! receiver's selections for that interface, whatever the instruction, so there are no "miranda" entries.

use calix_classfile::AccessFlags;

use crate::metadata::{Method, PackageRef, Slice};
use crate::{ClassRef, MethodRef, Symbol};

/// The dispatch indices of a new class's methods, worked out before the methods exist.
pub(crate) struct VtablePlan {
    inherited: &'static [MethodRef],
    length: usize,
    /// By the method's position.
    indices: Vec<u32>,
    /// Entries of the vtable, each with the position of the method that takes it.
    entries: Vec<(u32, usize)>,
}

impl VtablePlan {
    /// Each method is a name, a descriptor and flags.
    pub fn new(
        superclass: Option<ClassRef>,
        package: PackageRef,
        access: AccessFlags,
        methods: &[(Symbol, Symbol, AccessFlags)],
    ) -> VtablePlan {
        let inherited = superclass.map_or(&[][..], ClassRef::vtable);
        let indices = vec![Method::NOT_DISPATCHED; methods.len()];
        let mut plan = VtablePlan { inherited, length: inherited.len(), indices, entries: Vec::new() };
        let candidates =
            methods.iter().enumerate().filter(|(_, (name, _, flags))| Method::would_override(*name, *flags));
        for (rank, (position, &(name, descriptor, flags))) in candidates.enumerate() {
            if access.is_interface() {
                plan.indices[position] = rank as u32;
                continue;
            }
            let ancestors = superclass.into_iter().flat_map(ClassRef::ancestry);
            let namesakes = ancestors.filter_map(|ancestor| ancestor.declared_method(name, descriptor));
            for overridden in namesakes.filter(|other| other.is_overridable_from(package)) {
                plan.replace(overridden, position);
            }
            // A class in another package may override what a package-private method overrides, yet not that method.
            let is_package_private = !flags.is_public() && !flags.is_protected();
            let needs_entry = plan.indices[position] == Method::NOT_DISPATCHED || is_package_private;
            if needs_entry && !flags.is_final() && !access.is_final() {
                plan.indices[position] = plan.length as u32;
                plan.entries.push((plan.length as u32, position));
                plan.length += 1;
            }
        }
        plan
    }

    /// Overriding is transitive, so the method takes every entry that `overridden` has in its own class.
    fn replace(&mut self, overridden: MethodRef, position: usize) {
        for (index, _) in overridden.holder.vtable().iter().enumerate().filter(|&(_, &entry)| entry == overridden) {
            self.entries.push((index as u32, position));
            self.indices[position] = index as u32;
        }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn dispatch_index(&self, position: usize) -> u32 {
        self.indices[position]
    }

    pub fn vtable(&self, methods: Slice<Method>) -> Vec<MethodRef> {
        let mut vtable = self.inherited.to_vec();
        for &(index, position) in &self.entries {
            let method = MethodRef::to(&methods.as_slice()[position]);
            match vtable.get_mut(index as usize) {
                Some(entry) => *entry = method,
                None => vtable.push(method),
            }
        }
        vtable
    }
}

impl Method {
    fn would_override(name: Symbol, access: AccessFlags) -> bool {
        !access.is_static() && !access.is_private() && !name.starts_with(b"<")
    }

    /// Whether this kind of method takes part in overriding at all.
    pub(crate) fn can_override(&self) -> bool {
        Self::would_override(self.name, self.access)
    }

    /// Whether a subclass in `package` that declares the same method overrides this one directly.
    pub(crate) fn is_overridable_from(&self, package: PackageRef) -> bool {
        self.can_override() && (self.is_public() || self.is_protected() || self.holder.package == package)
    }
}
