//! Resolving fields (JVMS 5.4.3.2).

use calix_classfile::{Constant, FieldType};

use super::access::MemberUse;
use super::memo::Memo;
use super::{LinkError, constraints, resolve_class, resolved_class};
use crate::classes::names;
use crate::metadata::Field;
use crate::{ClassRef, FieldRef, MethodRef, Symbol, Thread, Throws};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldAccess {
    GetField,
    PutField,
    GetStatic,
    PutStatic,
}

pub fn resolve_field(t: &mut Thread, from: MethodRef, index: u16, access: FieldAccess) -> Throws<FieldRef> {
    let (edition, pool) = (from.edition(), from.edition().pool);
    let class = resolve_class(t, edition, pool.member_class_index(index))?;
    let field = memo(edition, index).get_or_resolve(t, |t| {
        let (name, descriptor) = pool.name_and_descriptor(index);
        link_field(t, Some(from.holder), class, name, descriptor)
    })?;
    check_instruction(from, class, field, access).map_err(|error| error.throw(t))?;
    if is_reassignment(from, field, access) {
        field.expose(t);
    }
    Ok(field)
}

pub fn resolved_field(from: MethodRef, index: u16, access: FieldAccess) -> Option<FieldRef> {
    let (user, memo) = (from.edition(), memo(from.edition(), index));
    let class = resolved_class(user, user.pool.member_class_index(index))?;
    let field = memo.get().or_else(|| {
        let (name, descriptor) = user.pool.name_and_descriptor(index);
        let field = class.lookup_field(name, descriptor)?;
        let is_free = use_of(from.holder, class, field).is_known_accessible()
            && constraints::are_settled(descriptor, user.loader, field.holder.loader);
        is_free.then(|| memo.offer(field))?
    })?;
    check_instruction(from, class, field, access).ok()?;
    (field.is_unfolded() || !is_reassignment(from, field, access)).then_some(field)
}

/// Whether it writes a final field outside the initializer, as an old class file may.
fn is_reassignment(from: MethodRef, field: FieldRef, access: FieldAccess) -> bool {
    let writes = matches!(access, FieldAccess::PutField | FieldAccess::PutStatic);
    writes && field.is_final() && from.name != if field.is_static() { "<clinit>" } else { "<init>" }
}

fn memo(from: ClassRef, index: u16) -> Memo<Field> {
    // SAFETY: only this function makes memos of such entries.
    unsafe { Memo::of_entry(from, index, |entry| matches!(entry, Constant::Field { .. })) }
}

/// Resolves by name, as `MethodHandleNatives.resolve` does. Without `from` there are no access checks or constraints.
pub fn link_field(
    t: &mut Thread,
    from: Option<ClassRef>,
    class: ClassRef,
    name: Symbol,
    descriptor: Symbol,
) -> Throws<FieldRef> {
    let Some(field) = class.lookup_field(name, descriptor) else {
        crate::bundle::check_member(t, class, &name, &descriptor)?;
        let field_type =
            FieldType::new(&descriptor).map_or(descriptor.to_string(), |field_type| field_type.to_string());
        return Err(t.throw(
            "java/lang/NoSuchFieldError",
            format!("Class {class} does not have member field '{field_type} {name}'"),
        ));
    };
    let (Some(from), holder) = (from, field.holder) else { return Ok(field) };
    use_of(from, class, field).check(t, || format!("field {holder}.{name}"))?;
    constraints::impose(t, descriptor, from.loader, holder.loader).map_err(|failed| {
        LinkError::linkage(format!(
            "loader constraint violation: when resolving field \"{name}\" of type {failed}, the class loader {} of the current \
             class, {from}, and the class loader {} for the field's defining {}, {holder}, have different Class objects for \
             type {failed} ({}; {})",
            from.loader.name_and_id,
            holder.loader.name_and_id,
            names::kind_of(holder),
            names::origin_with_parent(from),
            names::origin_with_parent(holder),
            failed = failed.dotted(),
        ))
        .throw(t)
    })?;
    Ok(field)
}

fn use_of(from: ClassRef, class: ClassRef, field: FieldRef) -> MemberUse {
    MemberUse { from, class, holder: field.holder, access: field.access }
}

fn check_instruction(from: MethodRef, class: ClassRef, field: FieldRef, access: FieldAccess) -> Result<(), LinkError> {
    let is_static = matches!(access, FieldAccess::GetStatic | FieldAccess::PutStatic);
    let (kind, initializer) = if is_static { ("static", "<clinit>") } else { ("non-static", "<init>") };
    let name = field.name;
    if field.is_static() != is_static {
        return Err(LinkError::incompatible(format!("Expected {kind} field {class}.{name}")));
    }
    let culprit = if !field.is_final() || matches!(access, FieldAccess::GetField | FieldAccess::GetStatic) {
        return Ok(());
    } else if from.holder != field.holder {
        format!("class ({}) than the field's declaring class", from.holder)
    } else if !from.holder.may_reassign_finals() && is_reassignment(from, field, access) {
        format!("method ({}) than the initializer method {initializer} ", from.name)
    } else {
        return Ok(());
    };
    Err(LinkError::illegal_access(format!(
        "Update to {kind} final field {class}.{name} attempted from a different {culprit}"
    )))
}
