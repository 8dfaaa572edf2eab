//! Runs the verifier on a class, with what its loader can see.

use calix_classfile::verify::{self, ClassId, Hierarchy, Refusal};
use calix_classfile::{AccessFlags, ClassFile, Member};

use super::verdicts;
use crate::classes::load_class_or_take_known;
use crate::{ClassRef, Handle, Symbol, Thread, Throws, flags, well_known};

pub fn is_needed(class: ClassRef) -> bool {
    let is_wanted = if class.loader.is_boot() { flags().verify_boot_classes } else { flags().verify_classes };
    is_wanted && class.methods.iter().any(|method| method.body().is_some())
}

/// Verifies the methods of `file` as those of `class`. It may load classes, and so run Java code.
pub fn verify(t: &mut Thread, class: ClassRef, file: &ClassFile<'static>) -> Throws<()> {
    with_view(t, class, |view| verify::verify(file, view))
}

/// The same for the file that defined the class, which an earlier run may have verified.
pub(super) fn verify_own_file(t: &mut Thread, class: ClassRef) -> Throws<()> {
    with_view(t, class, |view| verdicts::verify(class, view))
}

fn with_view(t: &mut Thread, class: ClassRef, verify: impl FnOnce(&mut View) -> Result<(), Refusal>) -> Throws<()> {
    t.scope(|t| {
        let mut view = View { t, class, failure: None };
        match (verify(&mut view), view.failure) {
            (Ok(()), _) => Ok(()),
            (Err(Refusal::Invalid(error)), _) => Err(t.throw(error.exception_class(), &error.message)),
            (Err(Refusal::MissingClass), failure) => Err(t.throw_object(failure.expect("a load has failed"))),
        }
    })
}

struct View<'t> {
    t: &'t mut Thread,
    class: ClassRef,
    /// What the latest load that failed has thrown.
    failure: Option<Handle>,
}

impl Hierarchy<'static> for View<'_> {
    fn this_class(&self) -> ClassId {
        ClassId(self.class.address())
    }

    fn is_hidden(&self) -> bool {
        self.class.is_hidden()
    }

    fn load(&mut self, name: &[u8]) -> Option<ClassId> {
        match load_class_or_take_known(self.t, self.class.loader, *Symbol::hold(name)) {
            Ok(class) => return Some(ClassId(class.address())),
            Err(thrown) => self.failure = Some(self.t.catch(thrown)),
        }
        None
    }

    fn name(&self, class: ClassId) -> &'static [u8] {
        class_of(class).name.as_bytes()
    }

    fn is_interface(&self, class: ClassId) -> bool {
        class_of(class).is_interface()
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        let class = class_of(class);
        let superclass = if class.is_interface() { well_known().object } else { class.superclass? };
        Some(ClassId(superclass.address()))
    }

    fn is_protected_elsewhere(&self, class: ClassId, member: Member) -> bool {
        let Some((name, descriptor)) = Symbol::lookup(member.name).zip(Symbol::lookup(member.descriptor)) else {
            return false;
        };
        let declared = |holder: ClassRef| match descriptor.starts_with(b"(") {
            true => holder.declared_method(*name, *descriptor).map(|method| (holder, method.access)),
            false => holder.declared_field(*name, *descriptor).map(|field| (holder, field.access)),
        };
        let found: Option<(ClassRef, AccessFlags)> = class_of(class).ancestry().find_map(declared);
        found.is_some_and(|(holder, access)| access.is_protected() && holder.package != self.class.package)
    }
}

fn class_of(id: ClassId) -> ClassRef {
    // SAFETY: the verifier passes only ids that the view has made from classes, which its loader keeps alive.
    unsafe { ClassRef::from_address(id.0) }
}
