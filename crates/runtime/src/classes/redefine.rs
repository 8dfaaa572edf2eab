//! Giving the methods of a loaded class new code, as agents do.
//!
//! Nothing that exists is changed, since old activations go on in the old code and other threads may be resolving its
//! constants. The new class file becomes an *edition*: a class record that holds only the new constants, and that
//! resolves them with the rights of the class. Each method with bytecode gets a *replacement*: a method of the same
//! holder, whose body is of that edition. Dispatch tables, method handles and JNI go on naming the first method, and the
//! engine passes its calls on.

use std::sync::atomic::Ordering;

use calix_classfile::{self as classfile, AccessFlags, ClassFile};
use rustc_hash::FxHashSet;

use super::outline::forbidden_change;
use super::record::Unwritten;
use super::{build, define, lock_hierarchy, unload};
use crate::metadata::{AtomicRef, Body, Class, ClassAttributes, Failure, Method, MethodKind, Pool, Slice};
use crate::{ClassRef, Counter, MethodRef, Thread, Throws, engine, flags, linking};

/// A class file for a loaded class.
pub struct Redefinition {
    pub class: ClassRef,
    pub bytes: Vec<u8>,
    /// What the next retransformation is to start from, if that changes.
    pub untransformed: Option<Vec<u8>>,
}

/// An edition that is ready to take effect.
struct Change {
    edition: ClassRef,
    /// The methods that it has and the class lacks.
    added: Vec<Method>,
    /// Methods of the class, each with its replacement.
    replacements: Vec<(MethodRef, MethodRef)>,
}

/// Redefines all the classes at once or, if it throws, none.
pub fn redefine(t: &mut Thread, redefinitions: &[Redefinition]) -> Throws<()> {
    let changes = redefinitions.iter().map(|it| prepare(t, it.class, &it.bytes)).collect::<Throws<Vec<_>>>()?;
    let _hierarchy = lock_hierarchy(t);
    Counter::Redefinitions.add(redefinitions.len() as u64);
    changes.iter().for_each(|change| change.edition.original().number_constants_of(change.edition));
    t.stop_the_world(|_| changes.into_iter().for_each(apply));
    engine().methods_replaced(t);
    for Redefinition { class, untransformed, .. } in redefinitions {
        untransformed.as_ref().inspect(|bytes| class.set_untransformed_bytes(bytes));
        // Reflection drops what it has cached when this count changes.
        let mirror = class.mirror_object(t);
        let count = mirror.class().field("classRedefinedCount").offset;
        mirror.set(count, mirror.get::<i32>(count).wrapping_add(1));
    }
    Ok(())
}

impl ClassRef {
    pub fn can_be_redefined(self) -> bool {
        !self.is_array() && !self.is_primitive() && !self.is_hidden()
    }

    /// The class that an edition stands for; any other class itself.
    #[inline]
    pub fn original(self) -> ClassRef {
        self.attributes.original.unwrap_or(self)
    }

    /// The record of the newest class file: an edition, or else the class itself.
    pub fn latest_edition(self) -> ClassRef {
        self.attributes.latest_edition.get().unwrap_or(self)
    }

    /// The class file as it was before the transformers that can be run again.
    pub fn untransformed_bytes(self) -> &'static [u8] {
        self.attributes.untransformed.get().map_or(self.pool.bytes, |bytes| *bytes).as_slice()
    }

    pub(super) fn set_untransformed_bytes(self, bytes: &[u8]) {
        self.attributes.untransformed.set(self.arena().allocate(self.arena().copy(bytes)));
    }
}

fn prepare(t: &mut Thread, class: ClassRef, bytes: &[u8]) -> Throws<Change> {
    class.link(t)?;
    let bytes = class.arena().copy(bytes).as_slice();
    let file = define::parse(t, class.loader, bytes, Some(class.name), true)?;
    if file.name != class.name.as_bytes() {
        return Err(t.throw("java/lang/NoClassDefFoundError", "class names don't match"));
    }
    if let Some(change) = forbidden_change(&class.latest_edition().file(), &file) {
        let message = format!("class redefinition failed: attempted to {change}");
        return Err(t.throw("java/lang/UnsupportedOperationException", message));
    }
    if flags().verify_classes {
        linking::verification::verify(t, class, &file)?;
    }
    let edition = new_edition(class, bytes, &file);
    let (mut added, mut replacements) = (Vec::new(), Vec::new());
    let mut deleted: FxHashSet<_> = class.methods.pointers().chain(class.added_methods().iter().copied()).collect();
    for parsed in &file.methods {
        let body = parsed.code.as_ref().map(|code| new_body(edition, code)).transpose();
        let body = body.map_err(|error| t.throw(error.exception_class(), &error.message))?;
        let new = Method {
            body: AtomicRef::new(body.map(|body| class.arena().allocate(body))),
            ..build::method_without_body(class, edition.pool, parsed)
        };
        let Some(old) = class.declared_method(new.name, new.descriptor) else {
            added.push(new);
            continue;
        };
        deleted.remove(&old);
        if new.kind == MethodKind::Bytecode || new.kind != old.current().kind {
            let Method { dispatch_index, index, annotations, .. } = *old;
            replacements.push((old, install(Method { dispatch_index, index, annotations, ..new })));
        }
    }
    for old in deleted.into_iter().filter(|old| !old.is_deleted()) {
        let (access, kind) = (old.access - AccessFlags::SYNCHRONIZED, MethodKind::Failing(Failure::Deleted));
        replacements.push((old, linking::synthesize(class, old.name, old.descriptor, access, kind)));
    }
    Ok(Change { edition, added, replacements })
}

/// The world is stopped.
fn apply(Change { edition, added, replacements }: Change) {
    let class = edition.original();
    class.attributes.latest_edition.set(edition);
    if !added.is_empty() {
        let mut all = class.added_methods().to_vec();
        for method in added {
            all.push(install(Method { index: (class.methods.len() + all.len()) as u16, ..method }));
        }
        class.attributes.added_methods.set(class.arena().allocate(class.arena().copy(&all)));
    }
    for (method, replacement) in replacements {
        for outdated in [method.current(), method] {
            outdated.replacement.set(replacement);
            outdated.entry.store(engine().first_entry(outdated), Ordering::Release);
        }
    }
}

fn new_edition(class: ClassRef, bytes: &'static [u8], file: &ClassFile<'static>) -> ClassRef {
    let (arena, record) = (class.arena(), Unwritten::allocate(class.arena_ref(), class.package, 0));
    let edition = Class {
        mirror: class.mirror,
        pool: Pool::new(arena, bytes, &file.pool),
        attributes: arena.allocate(ClassAttributes { original: Some(class), ..build::attributes(arena, file) }),
        ..record.blank(class.name, class.shape, class.access)
    };
    let edition = record.write(edition, &[], &[]);
    linking::preset_class(edition, file.this_class, class);
    edition
}

fn new_body(edition: ClassRef, code: &classfile::Code<'static>) -> Result<Body, classfile::Error> {
    let arena = edition.arena();
    let variables: Slice<_> = arena.collect(code.local_variables());
    let body = Body { edition: Some(edition), variables: Some(arena.allocate(variables)), ..build::body(arena, code) };
    Ok(body.without_subroutines(arena, &variables)?.unwrap_or(body))
}

/// Makes a method that no class record lists ready to be called.
fn install(method: Method) -> MethodRef {
    let method = method.holder.arena().allocate(method);
    linking::make_callable(method);
    unload::note_replacement(method);
    method
}
