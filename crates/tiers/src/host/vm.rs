//! The host of one compilation, and its way into the heap.

use std::cell::{Cell, RefCell, RefMut};

use calix_code::{ClassId, FieldId, MethodId, ObjectId, Reason};
use calix_runtime::{ClassRef, FieldRef, MethodRef, Obj, Root, Thread};

use super::guest::Evaluation;
use super::hints::History;
use super::privacy::Privacy;
use super::tables::{Field, Ids, Tables};

/// It is used while its thread is safe, so a compilation never holds up a collection.
///
/// So that none of its classes is unloaded, it reads profiles and lists of subtypes in the VM, and pins what it finds.
pub(super) struct VmHost<'a> {
    thread: *mut Thread,
    ids: RefCell<Ids>,
    /// By method id, for those that have been asked about.
    pub histories: RefCell<Vec<Option<History>>>,
    pub failed: &'a dyn Fn(MethodRef) -> Vec<(u32, Reason)>,
    /// Present if a guest function is being compiled.
    pub evaluation: Option<Evaluation<'a>>,
    pub privacy: Privacy,
    /// The code is compiled ahead of time.
    pub is_unprofiled: Cell<bool>,
    /// A stored profile has named classes that matter, and are not loaded yet.
    pub lacks_classes: Cell<bool>,
}

impl<'a> VmHost<'a> {
    /// Runs `compile` in the safe state.
    pub fn run<R, E>(
        t: &mut Thread,
        failed: &'a dyn Fn(MethodRef) -> Vec<(u32, Reason)>,
        evaluation: Option<Evaluation<'a>>,
        compile: impl FnOnce(&Self) -> Result<R, E>,
    ) -> Result<(R, Tables), E> {
        let (ids, histories, privacy, is_unprofiled, lacks_classes) = Default::default();
        let host = Self { thread: t, ids, histories, failed, evaluation, privacy, is_unprofiled, lacks_classes };
        let result = t.safe(|| compile(&host))?;
        Ok((result, host.ids.into_inner().finish(t)))
    }

    /// Enters the VM for a moment. `read` must not do so again.
    pub fn in_vm<R>(&self, read: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: a host is only lent out by `run`, on the thread that it has made safe.
        unsafe { Thread::from_native(self.thread, read) }
    }

    pub fn with_object<R>(&self, id: ObjectId, read: impl FnOnce(&Thread, Obj<'_>) -> R) -> R {
        self.in_vm(|t| {
            let object = self.ids().object(id).reference.obj(t);
            read(t, object)
        })
    }

    pub fn ids(&self) -> RefMut<'_, Ids> {
        self.ids.borrow_mut()
    }

    pub fn class_id(&self, class: ClassRef) -> ClassId {
        self.ids().class_id(class)
    }

    /// The compiler sees only the latest code of a redefined class.
    pub fn method_id(&self, method: MethodRef) -> MethodId {
        self.ids().method_id(method.current())
    }

    pub fn field_id(&self, field: FieldRef) -> FieldId {
        self.ids().field_id(Field::Declared(field))
    }

    /// The object in a root cell that never changes.
    pub fn root_id(&self, root: Root) -> Option<ObjectId> {
        let known = self.ids().known_root(root);
        known.or_else(|| self.in_vm(|t| self.ids().root_id(t, root)))
    }

    pub fn class_ref(&self, id: ClassId) -> ClassRef {
        self.ids().class(id)
    }

    pub fn method_ref(&self, id: MethodId) -> MethodRef {
        self.ids().method(id)
    }

    pub fn class_of_object(&self, id: ObjectId) -> ClassRef {
        self.ids().object(id).class
    }
}
