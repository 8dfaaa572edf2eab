//! The ids of one compilation, and what they stand for.

use std::hash::Hash;

use calix_code::{ClassId, FieldId, MethodId, ObjectId};
use calix_compiler::{FieldInfo, KnownField, MethodInfo};
use calix_runtime::{ClassRef, Counter, FieldRef, Global, MethodRef, Obj, Root, Thread};
use rustc_hash::FxHashMap;

use crate::listener::Names;

/// What the ids in compiled code stand for.
pub struct Tables {
    pub classes: Vec<ClassRef>,
    pub methods: Vec<MethodRef>,
    /// Whoever takes the tables frees these.
    pub objects: Vec<Root>,
    /// The final fields that the code trusts, of those that the program can expose.
    pub finals: Vec<FieldRef>,
}

impl Tables {
    pub fn free(&self, t: &Thread) {
        self.objects.iter().for_each(|root| root.free(t));
    }
}

/// The tables while they grow. Ids are given out in the order of first mention.
#[derive(Default)]
pub(super) struct Ids {
    classes: Numbering<ClassRef>,
    methods: Numbering<MethodRef>,
    method_infos: Vec<Option<MethodInfo<'static>>>,
    fields: Numbering<Field>,
    field_infos: Vec<Option<FieldInfo>>,
    objects: Vec<Object>,
    finals: Numbering<FieldRef>,
    by_address: FxHashMap<usize, ObjectId>,
    /// How often the world had been stopped when the addresses were taken.
    addresses_as_of: u64,
    /// The objects that are held by root cells which never change.
    rooted: FxHashMap<Root, ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Declared(FieldRef),
    /// A pointer to metadata that the VM has added to a class of the JDK.
    Injected(KnownField),
}

pub(super) struct Object {
    pub reference: Global,
    pub class: ClassRef,
    /// For an array that was read from a `@Stable` field: to what depth its elements are constants once they are set.
    pub stable_dimensions: u8,
    /// Its elements are constants even while they are zero or null, as Truffle has it.
    pub folds_defaults: bool,
}

struct Numbering<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }
}

impl Ids {
    pub fn class_id(&mut self, class: ClassRef) -> ClassId {
        ClassId(self.classes.number(class))
    }

    pub fn method_id(&mut self, method: MethodRef) -> MethodId {
        let id = MethodId(self.methods.number(method));
        self.method_infos.resize(self.methods.items.len(), None);
        id
    }

    pub fn field_id(&mut self, field: Field) -> FieldId {
        let id = FieldId(self.fields.number(field));
        self.field_infos.resize(self.fields.items.len(), None);
        id
    }

    pub fn trust(&mut self, field: FieldRef) {
        self.finals.number(field);
    }

    /// Asking for an identity hash would change the program's, so objects are found by address until they move.
    pub fn object_id(&mut self, t: &Thread, object: Obj<'_>) -> ObjectId {
        let safepoints = Counter::Safepoints.get();
        if std::mem::replace(&mut self.addresses_as_of, safepoints) != safepoints {
            let addresses = self.objects.iter().map(|known| known.reference.obj(t).address());
            self.by_address = addresses.zip((0..).map(ObjectId)).collect();
        }
        *self.by_address.entry(object.address()).or_insert_with(|| {
            let (reference, class) = (Global::new(object), object.class());
            self.objects.push(Object { reference, class, stable_dimensions: 0, folds_defaults: false });
            ObjectId(self.objects.len() as u32 - 1)
        })
    }

    pub fn known_root(&self, root: Root) -> Option<ObjectId> {
        self.rooted.get(&root).copied()
    }

    pub fn root_id(&mut self, t: &Thread, root: Root) -> Option<ObjectId> {
        let id = self.object_id(t, root.get(t)?);
        self.rooted.insert(root, id);
        Some(id)
    }

    pub fn class(&self, id: ClassId) -> ClassRef {
        self.classes.items[id.index()]
    }

    pub fn method(&self, id: MethodId) -> MethodRef {
        self.methods.items[id.index()]
    }

    pub fn field(&self, id: FieldId) -> Field {
        self.fields.items[id.index()]
    }

    /// Where the answer about a method is kept.
    pub fn method_info(&mut self, id: MethodId) -> &mut Option<MethodInfo<'static>> {
        &mut self.method_infos[id.index()]
    }

    /// Where the answer about a field is kept.
    pub fn field_info(&mut self, id: FieldId) -> &mut Option<FieldInfo> {
        &mut self.field_infos[id.index()]
    }

    pub fn object(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.index()]
    }

    /// Those that have ids, and the holders of the methods that have.
    pub fn classes(&self) -> impl Iterator<Item = ClassRef> {
        self.classes.items.iter().copied().chain(self.methods.items.iter().map(|method| method.holder))
    }

    pub fn names(&self) -> Names {
        let declared = |field: &Field| if let Field::Declared(field) = *field { Some(field) } else { None };
        Names {
            classes: self.classes.items.clone(),
            methods: self.methods.items.clone(),
            fields: self.fields.items.iter().map(declared).collect(),
            objects: self.objects.iter().map(|object| object.class).collect(),
        }
    }

    /// The same things under other ids, fit only for [`Self::finish`]. Each list gives the present id for each new one;
    /// where it has none, anything will do.
    pub fn rearranged(&self, t: &Thread, [classes, methods, objects]: [&[Option<u32>]; 3]) -> Self {
        let index = |id: &Option<u32>| id.unwrap_or(0) as usize;
        let copy = |known: &Object| Object { reference: Global::new(known.reference.obj(t)), ..*known };
        let mut ids = Self::default();
        ids.classes.items = classes.iter().map(|id| self.classes.items[index(id)]).collect();
        ids.methods.items = methods.iter().map(|id| self.methods.items[index(id)]).collect();
        ids.finals.items = self.finals.items.clone();
        ids.objects = objects.iter().map(|id| copy(&self.objects[index(id)])).collect();
        ids
    }

    pub fn finish(self, t: &Thread) -> Tables {
        let objects = self.objects.iter().map(|object| Root::new(Some(object.reference.obj(t)))).collect();
        Tables { classes: self.classes.items, methods: self.methods.items, objects, finals: self.finals.items }
    }
}
