//! Giving the methods of a loaded class new code, as agents do.
//!
//! Nothing that exists is changed, since old activations go on in the old code and other threads may be resolving its
//! constants. The new class file becomes an *edition*: a class record that holds only the new constants, and that
//! resolves them with the rights of the class. Each method with bytecode gets a *replacement*: a method of the same
//! holder, whose body is of that edition. Dispatch tables, method handles and JNI go on naming the first method, and the
//! engine passes its calls on.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use calix_classfile::{self as classfile, AccessFlags, ClassFile, Table};

use super::record::Unwritten;
use super::{build, define, lock_hierarchy, unload};
use crate::metadata::{AtomicRef, Body, Class, ClassAttributes, Method, Pool, Slice};
use crate::{ClassRef, Counter, MethodRef, Thread, Throws, engine, flags, linking};

/// A class file for a loaded class.
pub struct Redefinition {
    pub class: ClassRef,
    pub bytes: Vec<u8>,
    /// What the next retransformation is to start from, if that changes.
    pub untransformed: Option<Vec<u8>>,
}

/// Redefines all the classes at once or, if it throws, none.
pub fn redefine(t: &mut Thread, redefinitions: &[Redefinition]) -> Throws<()> {
    let mut replacements = Vec::new();
    for Redefinition { class, bytes, .. } in redefinitions {
        replacements.extend(prepare(t, *class, bytes)?);
    }
    let _hierarchy = lock_hierarchy(t);
    Counter::Redefinitions.add(redefinitions.len() as u64);
    t.stop_the_world(|_| {
        for &(method, replacement) in &replacements {
            for outdated in [method.current(), method] {
                outdated.replacement.set(replacement);
                outdated.entry.store(engine().first_entry(outdated), Ordering::Release);
            }
        }
    });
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

    /// The class file as it was before the transformers that can be run again.
    pub fn untransformed_bytes(self) -> &'static [u8] {
        self.attributes.untransformed.get().map_or(self.pool.bytes, |bytes| *bytes).as_slice()
    }

    pub(super) fn set_untransformed_bytes(self, bytes: &[u8]) {
        self.attributes.untransformed.set(self.arena().allocate(self.arena().copy(bytes)));
    }
}

/// Each method that has bytecode, with its replacement.
fn prepare(t: &mut Thread, class: ClassRef, bytes: &[u8]) -> Throws<Vec<(MethodRef, MethodRef)>> {
    class.link(t)?;
    let bytes = class.arena().copy(bytes).as_slice();
    let file = define::parse(t, class.loader, bytes, Some(class.name), true)?;
    if file.name != class.name.as_bytes() {
        return Err(t.throw("java/lang/NoClassDefFoundError", "class names don't match"));
    }
    if let Some(change) = forbidden_change(&class.file(), &file) {
        let message = format!("class redefinition failed: attempted to {change}");
        return Err(t.throw("java/lang/UnsupportedOperationException", message));
    }
    if flags().verify_classes {
        linking::verification::verify(t, class, &file)?;
    }
    let edition = new_edition(class, bytes, &file);
    let mut replacements = Vec::new();
    for (parsed, code) in file.methods.iter().filter_map(|method| Some((method, method.code.as_ref()?))) {
        let method = class.declared_method(edition.pool.symbol(parsed.name), edition.pool.symbol(parsed.descriptor));
        let method = method.expect("the two files have the same methods");
        let body = new_body(edition, code).map_err(|error| t.throw(error.exception_class(), &error.message))?;
        replacements.push((method, new_replacement(method, body)));
    }
    Ok(replacements)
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

fn new_replacement(method: MethodRef, body: Body) -> MethodRef {
    let arena = method.holder.arena();
    let replacement = arena.allocate(Method {
        entry: AtomicUsize::new(0),
        program: AtomicU32::new(0),
        body: AtomicRef::new(Some(arena.allocate(body))),
        replacement: AtomicRef::empty(),
        native_function: AtomicUsize::new(0),
        jni_function: AtomicUsize::new(0),
        overridden: AtomicBool::new(false),
        ..*method
    });
    replacement.entry.store(engine().first_entry(replacement), Ordering::Release);
    unload::note_replacement(replacement);
    replacement
}

/// Only code, constants and the attributes that the VM does not act on may differ.
fn forbidden_change(old: &ClassFile<'static>, new: &ClassFile<'static>) -> Option<&'static str> {
    let (old, new) = (Outline::of(old), Outline::of(new));
    let lacks = |first: &Outline, second: &Outline| second.methods.keys().any(|key| !first.methods.contains_key(key));
    let changes = [
        (old.supertypes != new.supertypes, "change superclass or interfaces"),
        (old.access != new.access, "change the class modifiers"),
        (
            old.relations != new.relations,
            "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute",
        ),
        (old.fields != new.fields, "change the schema (add/remove fields)"),
        (lacks(&old, &new), "add a method"),
        (lacks(&new, &old), "delete a method"),
        (old.methods != new.methods, "change method modifiers"),
    ];
    changes.into_iter().find_map(|(is_made, change)| is_made.then_some(change))
}

type Text = Option<&'static [u8]>;

/// What a redefinition must keep.
struct Outline {
    supertypes: Vec<Text>,
    access: AccessFlags,
    relations: [Option<Vec<Text>>; 4],
    fields: Vec<([Text; 2], AccessFlags)>,
    methods: BTreeMap<[Text; 2], AccessFlags>,
}

impl Outline {
    fn of(file: &ClassFile<'static>) -> Outline {
        let class_name = |index| file.pool.class_name(index);
        let member = |name, descriptor| [file.pool.utf8(name), file.pool.utf8(descriptor)];
        let class_set = |classes: Table<'_, u16>| {
            let mut names: Vec<_> = classes.iter().map(class_name).collect();
            names.sort_unstable();
            names
        };
        let components = file.record_components.as_ref();
        Outline {
            supertypes: std::iter::once(file.super_class).chain(file.interfaces.iter()).map(class_name).collect(),
            access: file.access,
            relations: [
                Some(vec![class_name(file.nest_host)]),
                Some(class_set(file.nest_members)),
                file.permitted_subclasses.map(class_set),
                components.map(|all| all.iter().flat_map(|it| member(it.name, it.descriptor)).collect()),
            ],
            fields: file.fields.iter().map(|it| (member(it.name, it.descriptor), it.access)).collect(),
            methods: file.methods.iter().map(|it| (member(it.name, it.descriptor), it.access)).collect(),
        }
    }
}
