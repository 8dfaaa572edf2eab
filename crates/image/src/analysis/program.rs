//! All the classes that an image could hold, each parsed when it is first asked for.

use std::borrow::Cow;
use std::cell::OnceCell;

use calix_classfile::{AccessFlags, ClassFile, ParseOptions, mutf8};
use rustc_hash::FxHashMap;

pub type Text = &'static [u8];
/// A member's name and descriptor.
pub type Signature = (Text, Text);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ClassId(u32);

/// A field or a method, by its position in the class file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemberId {
    pub class: ClassId,
    pub index: u16,
}

/// Where a class file lies. The numbers mean something only to the function that reads it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    Jdk {
        resource: usize,
    },
    Application {
        container: usize,
        entry: usize,
    },
    /// The VM defines it from its own bytes.
    Vm {
        index: usize,
    },
}

pub struct Program<'a> {
    read: &'a dyn Fn(Origin) -> Option<Cow<'static, [u8]>>,
    slots: Vec<Slot>,
    by_name: FxHashMap<Text, ClassId>,
    /// The classes that provide each service.
    pub providers: FxHashMap<ClassId, Vec<ClassId>>,
}

struct Slot {
    name: Text,
    origin: Origin,
    class: OnceCell<Option<Box<Class>>>,
}

pub struct Class {
    pub id: ClassId,
    pub file: ClassFile<'static>,
    pub is_jdk: bool,
    pub superclass: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    methods: FxHashMap<Signature, u16>,
    supertypes: OnceCell<Vec<ClassId>>,
}

impl<'a> Program<'a> {
    pub fn new(read: &'a dyn Fn(Origin) -> Option<Cow<'static, [u8]>>) -> Program<'a> {
        Program { read, slots: Vec::new(), by_name: FxHashMap::default(), providers: FxHashMap::default() }
    }

    /// The first class of a name hides all later ones.
    pub fn add(&mut self, name: Text, origin: Origin) {
        self.by_name.entry(name).or_insert_with(|| {
            self.slots.push(Slot { name, origin, class: OnceCell::new() });
            ClassId(self.slots.len() as u32 - 1)
        });
    }

    /// The names may have dots or slashes.
    pub fn add_provider(&mut self, service: &[u8], provider: &[u8]) {
        if let Some((service, provider)) = self.named(service).zip(self.named(provider)) {
            self.providers.entry(service).or_default().push(provider);
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.slots.len() as u32).map(ClassId)
    }

    /// By its internal name.
    pub fn id(&self, name: &[u8]) -> Option<ClassId> {
        self.by_name.get(name).copied()
    }

    /// By a name with dots or with slashes.
    pub fn named(&self, name: &[u8]) -> Option<ClassId> {
        self.id(&name.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect::<Vec<_>>())
    }

    pub fn name(&self, id: ClassId) -> Text {
        self.slots[id.0 as usize].name
    }

    pub fn external_name(&self, id: ClassId) -> String {
        mutf8::to_str(self.name(id)).replace('/', ".")
    }

    pub fn origin(&self, id: ClassId) -> Origin {
        self.slots[id.0 as usize].origin
    }

    /// `None` if the VM would refuse the file.
    pub fn class(&self, id: ClassId) -> Option<&Class> {
        let slot = &self.slots[id.0 as usize];
        slot.class.get_or_init(|| self.parse(id, slot).map(Box::new)).as_deref()
    }

    pub fn find(&self, name: &[u8]) -> Option<&Class> {
        self.class(self.id(name)?)
    }

    pub fn holder(&self, member: MemberId) -> &Class {
        self.class(member.class).expect("only a parsed class has members")
    }

    fn parse(&self, id: ClassId, slot: &Slot) -> Option<Class> {
        let bytes = match (self.read)(slot.origin)? {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(bytes) => bytes.leak(),
        };
        let options = ParseOptions { trusted: true, enable_preview: true, ..ParseOptions::default() };
        let file = ClassFile::parse(bytes, options).ok().filter(|file| file.name == slot.name)?;
        let resolve = |index| self.id(file.pool.class_name(index)?);
        let mut class = Class {
            id,
            is_jdk: matches!(slot.origin, Origin::Jdk { .. }),
            superclass: resolve(file.super_class),
            interfaces: file.interfaces.iter().filter_map(resolve).collect(),
            methods: FxHashMap::default(),
            supertypes: OnceCell::new(),
            file,
        };
        class.methods = class.methods().map(|method| (class.method_signature(method.index), method.index)).collect();
        Some(class)
    }

    /// The class itself, its superclasses in order, then all its interfaces.
    pub fn supertypes<'p>(&'p self, class: &'p Class) -> impl Iterator<Item = &'p Class> + Clone {
        let all = class.supertypes.get_or_init(|| {
            let mut all = vec![class.id];
            // A hierarchy with a circle in it is the VM's to refuse.
            for follow_interfaces in [false, true] {
                let mut next = 0;
                while let Some(current) = all.get(next).map(|&id| self.class(id)) {
                    let parents = current.map_or(&[][..], |current| match follow_interfaces {
                        true => &current.interfaces[..],
                        false => current.superclass.as_slice(),
                    });
                    for parent in parents {
                        if !all.contains(parent) {
                            all.push(*parent);
                        }
                    }
                    next += 1;
                }
            }
            all
        });
        all.iter().filter_map(|&id| self.class(id))
    }

    pub fn is_subtype(&self, class: &Class, name: &[u8]) -> bool {
        self.supertypes(class).any(|supertype| supertype.file.name == name)
    }

    /// JVMS 5.4.3.3, except that it names every method of an interface that resolution might pick.
    pub fn resolve_method(&self, class: &Class, signature: Signature) -> Vec<MemberId> {
        self.search(class, signature, |_| true)
    }

    /// JVMS 5.4.6, with the same exception. It takes every method that can override for one that does.
    pub fn select_method(&self, class: &Class, signature: Signature) -> Vec<MemberId> {
        self.search(class, signature, can_override)
    }

    fn search(&self, class: &Class, signature: Signature, fits: fn(AccessFlags) -> bool) -> Vec<MemberId> {
        let mut candidates: Vec<MemberId> = Vec::new();
        for holder in self.supertypes(class) {
            let Some(method) = holder.method(signature) else { continue };
            let access = holder.file.methods[usize::from(method.index)].access;
            if (holder.id == class.id || !holder.is_interface()) && fits(access) {
                return vec![method];
            }
            if holder.is_interface() && can_override(access) {
                candidates.push(method);
            }
        }
        let is_overridden = |method: &MemberId| {
            let below = |other: &MemberId| self.supertypes(self.holder(*other)).skip(1).any(|it| it.id == method.class);
            candidates.iter().any(below)
        };
        candidates.iter().copied().filter(|method| !is_overridden(method)).collect()
    }

    /// Each field that resolution might pick.
    pub fn resolve_field(&self, class: &Class, signature: Signature) -> Vec<MemberId> {
        let declared = |holder: &Class| holder.fields().find(|field| holder.field_signature(field.index) == signature);
        declared(class).map_or_else(|| self.supertypes(class).filter_map(declared).collect(), |field| vec![field])
    }
}

impl Class {
    pub fn is_interface(&self) -> bool {
        self.file.access.contains(AccessFlags::INTERFACE)
    }

    pub fn methods(&self) -> impl Iterator<Item = MemberId> + use<> {
        let class = self.id;
        (0..self.file.methods.len() as u16).map(move |index| MemberId { class, index })
    }

    pub fn fields(&self) -> impl Iterator<Item = MemberId> + use<> {
        let class = self.id;
        (0..self.file.fields.len() as u16).map(move |index| MemberId { class, index })
    }

    pub fn method(&self, signature: Signature) -> Option<MemberId> {
        self.methods.get(&signature).map(|&index| MemberId { class: self.id, index })
    }

    pub fn method_signature(&self, index: u16) -> Signature {
        let method = &self.file.methods[usize::from(index)];
        (self.text(method.name), self.text(method.descriptor))
    }

    pub fn field_signature(&self, index: u16) -> Signature {
        let field = &self.file.fields[usize::from(index)];
        (self.text(field.name), self.text(field.descriptor))
    }

    /// A `Utf8` constant.
    pub fn text(&self, index: u16) -> Text {
        self.file.pool.utf8(index).unwrap_or_default()
    }
}

pub fn can_override(access: AccessFlags) -> bool {
    !access.is_static() && !access.is_private()
}
