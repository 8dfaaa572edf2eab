//! `java.lang.Class`: inner classes, nests and permitted subclasses.

use calix_classfile::InnerClass;
use calix_runtime::classes::boot_class;
use calix_runtime::linking::{are_nestmates, resolve_class};
use calix_runtime::{ClassRef, Handle, Thread, Throws};

use super::{class_array, mirror, object_array, pool_string};
use crate::natives::Natives;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("java/lang/Class" {
        "getDeclaringClass0" => declaring_class,
        "getDeclaredClasses0" => declared_classes,
        "getSimpleBinaryName0" => simple_name,
        "getEnclosingMethod0" => enclosing_method,
        "getNestHost0" => |t: &mut Thread, class: ClassRef| class.nest_host(t),
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
    }),
    natives!("jdk/internal/reflect/Reflection" { "areNestMates" => are_nestmates }),
];

fn declaring_class(t: &mut Thread, class: ClassRef) -> Throws<Option<ClassRef>> {
    let Some(entry) = entry_for(t, class, class)?.filter(|entry| entry.outer != 0) else { return Ok(None) };
    let outer = resolve_class(t, class, entry.outer)?;
    let listed = entry_for(t, outer, class)?;
    if !listed.map_or(Ok(false), |entry| names(t, outer, entry.outer, outer))? {
        let message = format!("{outer} and {class} disagree on InnerClasses attribute");
        return Err(t.throw("java/lang/IncompatibleClassChangeError", message));
    }
    Ok(Some(outer))
}

fn declared_classes(t: &mut Thread, class: ClassRef) -> Throws<Handle> {
    let mut members = Vec::new();
    for entry in class.attributes.inner_classes.iter() {
        if names(t, class, entry.outer, class)? {
            members.push(resolve_class(t, class, entry.inner)?);
        }
    }
    class_array(t, &members)
}

fn simple_name(t: &mut Thread, class: ClassRef) -> Throws<Option<Handle>> {
    let name = entry_for(t, class, class)?.map_or(0, |entry| entry.name);
    pool_string(t, class, name)
}

/// What the `InnerClasses` attribute of `owner` says of `inner`.
fn entry_for(t: &mut Thread, owner: ClassRef, inner: ClassRef) -> Throws<Option<InnerClass>> {
    for entry in owner.attributes.inner_classes.iter() {
        if names(t, owner, entry.inner, inner)? {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

/// Whether an index into the pool of `owner` stands for `class`. Loads no class of another name.
fn names(t: &mut Thread, owner: ClassRef, index: u16, class: ClassRef) -> Throws<bool> {
    if index == owner.attributes.this_class {
        return Ok(owner == class);
    }
    Ok(index != 0 && owner.pool.class_name(index) == class.name && resolve_class(t, owner, index)? == class)
}

/// The class, and the method's name and descriptor if there is one.
fn enclosing_method(t: &mut Thread, class: ClassRef) -> Throws<Option<Handle>> {
    let Some(enclosing) = class.attributes.enclosing_method else { return Ok(None) };
    let outer = resolve_class(t, class, enclosing.class)?;
    let mut parts = [Some(mirror(t, outer)), None, None];
    if enclosing.method != 0 {
        let (name, descriptor) = class.pool.name_and_descriptor(enclosing.method);
        (parts[1], parts[2]) = (Some(t.intern_mutf8(&name)?), Some(t.intern_mutf8(&descriptor)?));
    }
    object_array(t, "java/lang/Object", parts, |_, part| Ok(part)).map(Some)
}

fn nest_members(t: &mut Thread, class: ClassRef) -> Throws<Handle> {
    let host = class.nest_host(t)?;
    let mut members = vec![host];
    for member in resolvable(t, host, host.attributes.nest_members.iter())? {
        if member.nest_host(t)? == host {
            members.push(member);
        }
    }
    class_array(t, &members)
}

fn permitted_subclasses(t: &mut Thread, class: ClassRef) -> Throws<Option<Handle>> {
    let Some(permitted) = class.attributes.permitted_subclasses else { return Ok(None) };
    let subclasses = resolvable(t, class, permitted.iter())?;
    class_array(t, &subclasses).map(Some)
}

/// The classes at these indices, without arrays and those that fail to resolve.
fn resolvable(t: &mut Thread, owner: ClassRef, indices: impl Iterator<Item = u16>) -> Throws<Vec<ClassRef>> {
    let mut classes = Vec::new();
    for index in indices {
        match resolve_class(t, owner, index) {
            Ok(class) => classes.extend((!class.is_array()).then_some(class)),
            Err(thrown) => {
                let exception = t.catch(thrown);
                let fatal = boot_class(t, "java/lang/VirtualMachineError")?;
                if exception.obj(t).is_instance_of(fatal) {
                    return Err(t.throw_object(exception));
                }
            }
        }
    }
    Ok(classes)
}
