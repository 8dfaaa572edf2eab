//! Loader constraints (JVMS 5.3.4): promises that several loaders mean the same class by a name.

use calix_classfile::{FieldType, MethodDescriptor};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::LinkError;
use crate::classes::{lock_hierarchy, names};
use crate::snapshot::Stash;
use crate::{ClassRef, HeldSymbol, LoaderRef, Symbol, Thread, carried};

carried! {
    /// For a snapshot: each name and loader, with its group's number and class.
    static SAVED: Stash<(Symbol, LoaderRef, usize, Option<ClassRef>)> = Stash::empty();
}

/// Each loader that is bound for a name is in one group, whose loaders must all agree.
pub struct Constraints {
    membership: FxHashMap<(Symbol, LoaderRef), usize>,
    groups: Vec<Group>,
}

#[derive(Default)]
struct Group {
    /// Keeps the name in its loaders' keys. Names from a snapshot are permanent, and need none.
    _name: Option<HeldSymbol>,
    /// Known once one of the loaders has loaded it.
    class: Option<ClassRef>,
    loaders: Vec<LoaderRef>,
}

/// Makes two loaders agree on the classes in a descriptor. The error is a name on which they do not.
pub(super) fn impose(
    t: &mut Thread,
    descriptor: Symbol,
    first: LoaderRef,
    second: LoaderRef,
) -> Result<(), HeldSymbol> {
    open_names(descriptor, first, second)
        .find(|name| !lock_hierarchy(t).bind(**name, first, second))
        .map_or(Ok(()), Err)
}

/// Whether [`impose`] would have nothing to do.
pub(super) fn are_settled(descriptor: Symbol, first: LoaderRef, second: LoaderRef) -> bool {
    open_names(descriptor, first, second).next().is_none()
}

/// The classes in a field or method descriptor that the two loaders could still disagree on.
fn open_names(descriptor: Symbol, first: LoaderRef, second: LoaderRef) -> impl Iterator<Item = HeldSymbol> {
    let descriptor = if first == second { b"" } else { descriptor.as_bytes() };
    let of_method =
        MethodDescriptor::new(descriptor).into_iter().flat_map(|method| method.parameters().chain([method.result()]));
    of_method
        .chain(FieldType::new(descriptor))
        .filter_map(|field_type| field_type.element().1.class_name())
        // Only the JDK's own loaders can define these, and each package belongs to one of them.
        .filter(|name| !name.starts_with(b"java/"))
        .map(Symbol::hold)
        .filter(move |name| first.find_class(**name).is_none_or(|class| second.find_class(**name) != Some(class)))
}

impl Constraints {
    pub(crate) const fn new() -> Constraints {
        Constraints { membership: FxHashMap::with_hasher(FxBuildHasher), groups: Vec::new() }
    }

    /// Checks that `loader` may become an initiating loader of `class`, and notes that it does.
    pub(crate) fn admit(&mut self, loader: LoaderRef, class: ClassRef) -> Result<(), LinkError> {
        let Some(&group) = self.membership.get(&(class.name, loader)) else { return Ok(()) };
        let expected = *self.groups[group].class.get_or_insert(class);
        if expected == class {
            return Ok(());
        }
        Err(LinkError::linkage(format!(
            "loader constraint violation: loader {} wants to load {} {class}. A different {} with the same name was \
             previously loaded by {}. ({})",
            loader.name_and_id,
            names::kind_of(class),
            names::kind_of(expected),
            expected.loader.name_and_id,
            names::origin_with_parent(expected)
        )))
    }

    pub(crate) fn stash(&self) {
        let membership = self.membership.iter();
        let entries =
            membership.map(|(&(name, loader), &group)| (Symbol::intern(name), loader, group, self.groups[group].class));
        SAVED.put(&entries.collect::<Vec<_>>());
    }

    pub(crate) fn restore(&mut self) {
        for &(name, loader, group, class) in SAVED.get() {
            self.groups.resize_with(self.groups.len().max(group + 1), Group::default);
            self.groups[group].class = class;
            self.groups[group].loaders.push(loader);
            self.membership.insert((name, loader), group);
        }
    }

    /// A group loses its class if that is dead, since no loader that lives can have loaded it. A loader that is left
    /// alone stays bound only to a class that it has yet to load: its fields may hold instances of that already.
    pub(crate) fn remove_dead_loaders(&mut self) {
        let mut numbers = Vec::with_capacity(self.groups.len());
        let mut count = 0;
        self.groups.retain_mut(|group| {
            group.class.take_if(|class| class.is_dead());
            group.loaders.retain(|loader| !loader.is_dead());
            let is_kept = match *group.loaders {
                [] => false,
                [alone] => group.class.is_some_and(|class| alone.find_class(class.name).is_none()),
                _ => true,
            };
            numbers.push(is_kept.then_some(count));
            count += usize::from(is_kept);
            is_kept
        });
        self.membership.retain(|(_, loader), group| {
            !loader.is_dead() && numbers[*group].inspect(|&number| *group = number).is_some()
        });
    }

    fn bind(&mut self, name: Symbol, first: LoaderRef, second: LoaderRef) -> bool {
        let (mut kept, mut merged) = (self.group_of(name, first), self.group_of(name, second));
        if kept == merged {
            return true;
        }
        if self.groups[kept].class.zip(self.groups[merged].class).is_some_and(|(one, other)| one != other) {
            return false;
        }
        if self.groups[kept].loaders.len() < self.groups[merged].loaders.len() {
            (kept, merged) = (merged, kept);
        }
        let Group { class, loaders, .. } = std::mem::take(&mut self.groups[merged]);
        self.membership.extend(loaders.iter().map(|&loader| ((name, loader), kept)));
        let kept = &mut self.groups[kept];
        kept.class = kept.class.or(class);
        kept.loaders.extend(loaders);
        true
    }

    fn group_of(&mut self, name: Symbol, loader: LoaderRef) -> usize {
        *self.membership.entry((name, loader)).or_insert_with(|| {
            self.groups.push(Group {
                _name: Some(Symbol::hold(name)),
                class: loader.find_class(name),
                loaders: vec![loader],
            });
            self.groups.len() - 1
        })
    }
}
