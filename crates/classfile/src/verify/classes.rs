//! The names that a class uses, and the relations among types.

use rustc_hash::FxHashMap;

use super::types::{Name, Type};
use super::{ClassId, Hierarchy, Refusal, Result, Style};
use crate::{BasicType, Member, mutf8};

pub(super) struct Classes<'a, 'v> {
    pub style: Style,
    /// The class that is being verified.
    pub own: Name,
    hierarchy: &'v mut dyn Hierarchy<'a>,
    entries: Vec<Entry<'a>>,
    /// Lacks a hidden class, and those that were found only as common superclasses: the loader may know other classes
    /// by their names.
    by_text: FxHashMap<&'a [u8], Name>,
    common_superclasses: FxHashMap<ClassId, Name>,
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    text: &'a [u8],
    loaded: Option<ClassId>,
    /// The superclass of the verified class that has this name.
    ancestor: Option<ClassId>,
}

impl<'a, 'v> Classes<'a, 'v> {
    pub fn new(own_name: &'a [u8], hierarchy: &'v mut dyn Hierarchy<'a>) -> Self {
        const USUAL_COUNT: usize = 64;
        let (this, is_hidden) = (hierarchy.this_class(), hierarchy.is_hidden());
        let mut classes = Self {
            style: Style::Declared,
            own: Name::OBJECT,
            hierarchy,
            entries: Vec::with_capacity(USUAL_COUNT),
            by_text: FxHashMap::with_capacity_and_hasher(USUAL_COUNT, Default::default()),
            common_superclasses: FxHashMap::default(),
        };
        for primitive in BasicType::PRIMITIVES {
            classes.add(primitive.name().as_bytes(), None);
        }
        for known in ["java/lang/Object", "java/lang/Cloneable", "java/io/Serializable", "java/lang/Throwable"] {
            classes.intern(known.as_bytes());
        }
        // An agent may redefine one of those.
        classes.own = if is_hidden { classes.add(own_name, None) } else { classes.intern(own_name) };
        classes.entries[classes.own.0 as usize].loaded = Some(this);
        let mut class = this;
        while let Some(superclass) = classes.hierarchy.superclass(class) {
            let name = classes.intern(classes.hierarchy.name(superclass));
            classes.entries[name.0 as usize].ancestor.get_or_insert(superclass);
            class = superclass;
        }
        classes
    }

    pub fn this(&self) -> Type {
        Type::class(self.own)
    }

    pub fn intern(&mut self, text: &'a [u8]) -> Name {
        *self.by_text.entry(text).or_insert_with(|| {
            self.entries.push(Entry { text, loaded: None, ancestor: None });
            Name(self.entries.len() as u32 - 1)
        })
    }

    fn add(&mut self, text: &'a [u8], loaded: Option<ClassId>) -> Name {
        self.entries.push(Entry { text, loaded, ancestor: None });
        Name(self.entries.len() as u32 - 1)
    }

    /// Whether a value of type `from` may be used as a `to`.
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool> {
        if from == to { Ok(true) } else { self.is_proper_subtype(from, to) }
    }

    fn is_proper_subtype(&mut self, from: Type, to: Type) -> Result<bool> {
        let Type::Reference { dimensions: wanted, element: target } = to else { return Ok(to == Type::Top) };
        let Type::Reference { dimensions, element } = from else { return Ok(from == Type::Null) };
        if target.is_primitive() || dimensions < wanted {
            Ok(false)
        } else if dimensions > wanted {
            // In old files, an array of primitives passes for any interface.
            let is_lenient = self.style != Style::Declared && element.is_primitive() && dimensions - 1 == wanted;
            Ok(target.is_above_arrays() || is_lenient && self.is_interface(target)?)
        } else if element.is_primitive() {
            Ok(false)
        } else {
            // Any class passes for an interface: calls and stores check at run time.
            Ok(target == Name::OBJECT || self.is_interface(target)? || self.is_subclass(element, target)?)
        }
    }

    /// The type of a slot that is known as an `old` on some paths, and is a `new` on one more.
    pub fn join(&mut self, old: Type, new: Type) -> Result<Type> {
        match self.try_join(old, new) {
            // The stock JVM does not make these joins, so they must not fail for an absent class.
            Err(Refusal::MissingClass) if self.style == Style::Expanded => Ok(Type::OBJECT),
            joined => joined,
        }
    }

    fn try_join(&mut self, old: Type, new: Type) -> Result<Type> {
        if new == Type::OBJECT && old.is_initialized() || old == Type::Null && new.is_initialized() {
            return Ok(new);
        }
        if self.is_assignable(new, old)? {
            return Ok(old);
        }
        let (Some(first), Some(second)) = (as_objects(old), as_objects(new)) else { return Ok(Type::Top) };
        let (dimensions, lower) = if first.0 < second.0 { first } else { second };
        let element = if first.0 == second.0 {
            self.common_superclass(first.1, second.1)?
        } else if lower.is_above_arrays() {
            lower
        } else {
            Name::OBJECT
        };
        Ok(Type::Reference { dimensions, element })
    }

    fn common_superclass(&mut self, first: Name, second: Name) -> Result<Name> {
        if first == Name::OBJECT || second == Name::OBJECT {
            return Ok(Name::OBJECT);
        }
        let (first_class, second_class) = (self.load(first)?, self.load(second)?);
        let [ones, others] = [first_class, second_class].map(|class| self.ancestry(class).collect::<Vec<_>>());
        let shared = ones.iter().rev().zip(others.iter().rev()).take_while(|(one, other)| one == other);
        let Some((&common, _)) = shared.skip(1).last() else { return Ok(Name::OBJECT) };
        if common == second_class {
            return Ok(second);
        }
        if let Some(&name) = self.common_superclasses.get(&common) {
            return Ok(name);
        }
        let name = self.add(self.hierarchy.name(common), Some(common));
        self.common_superclasses.insert(common, name);
        Ok(name)
    }

    /// Whether some superclass of the verified class has this name.
    pub fn names_ancestor(&self, class: Type) -> bool {
        self.ancestor(class).is_some()
    }

    /// Whether the member may be used only on instances of the verified class (JVMS 4.10.1.8).
    pub fn is_protected(&self, class: Type, member: Member) -> bool {
        self.ancestor(class).is_some_and(|ancestor| self.hierarchy.is_protected_elsewhere(ancestor, member))
    }

    fn ancestor(&self, class: Type) -> Option<ClassId> {
        let Type::Reference { dimensions: 0, element } = class else { return None };
        self.entries[element.0 as usize].ancestor
    }

    pub fn is_subclass(&mut self, class: Name, ancestor: Name) -> Result<bool> {
        if class == Name::OBJECT {
            return Ok(ancestor == Name::OBJECT);
        }
        let (ancestor, class) = (self.load(ancestor)?, self.load(class)?);
        Ok(self.ancestry(class).any(|class| class == ancestor))
    }

    fn is_interface(&mut self, name: Name) -> Result<bool> {
        self.load(name).map(|class| self.hierarchy.is_interface(class))
    }

    fn ancestry(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    fn load(&mut self, name: Name) -> Result<ClassId> {
        let entry = &mut self.entries[name.0 as usize];
        entry.loaded = entry.loaded.or_else(|| self.hierarchy.load(entry.text));
        entry.loaded.ok_or(Refusal::MissingClass)
    }

    /// The type in words, for a message.
    #[cold]
    pub fn describe(&self, described: Type) -> String {
        match described {
            Type::Top => "an unusable value".into(),
            Type::Int => "int".into(),
            Type::Float => "float".into(),
            Type::Long => "long".into(),
            Type::Double => "double".into(),
            Type::SecondHalf => "half of a long or double".into(),
            Type::Null => "null".into(),
            Type::UninitializedThis => "the uninitialized this".into(),
            Type::Uninitialized(bci) => format!("the uninitialized object from bci {bci}"),
            Type::ReturnAddress(_) => "a return address".into(),
            Type::Reference { dimensions, element } => {
                mutf8::to_str(self.entries[element.0 as usize].text).replace('/', ".") + &"[]".repeat(dimensions.into())
            }
        }
    }
}

/// The dimensions and the element of a reference, with an array of primitives seen as one `Object`.
fn as_objects(reference: Type) -> Option<(u8, Name)> {
    let Type::Reference { dimensions, element } = reference else { return None };
    Some(if element.is_primitive() { (dimensions.checked_sub(1)?, Name::OBJECT) } else { (dimensions, element) })
}
