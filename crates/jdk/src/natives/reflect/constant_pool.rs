//! `jdk.internal.reflect.ConstantPool`, through which the JDK reads annotations.
//!
//! Its `constantPoolOop`, which each native gets as its first argument, is the `Class`.

use calix_classfile::Constant;
use calix_runtime::classes::{boot_class, find_loaded_class};
use calix_runtime::linking::{resolve_class, resolved_class};
use calix_runtime::{ClassRef, Handle, Symbol, Thread, Throws};

use super::{ILLEGAL_ARGUMENT, mirror, object_array, reflect_field, reflect_method};
use crate::natives::Natives;

/// A native that takes what the pattern binds from the entry at its index.
macro_rules! reader {
    ($t:ident, $class:ident, $index:pat, $pattern:pat => $result:expr) => {
        |$t: &mut Thread, _: Handle, $class: ClassRef, index: i32| -> Throws<_> {
            let ($pattern, $index) = (entry($t, $class, index)?, index as u16) else { return Err(wrong_type($t)) };
            $result
        }
    };
}

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("java/lang/Class" { "getConstantPool" => pool_of }),
    natives!("jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &mut Thread, _: Handle, class: ClassRef| class.reflected_constant_count() as i32,
        "getTagAt0" => |t: &mut Thread, _: Handle, class: ClassRef, index: i32| entry(t, class, index).map(tag),
        "getIntAt0" => reader!(t, class, _, Constant::Integer(value) => Ok(value)),
        "getLongAt0" => reader!(t, class, _, Constant::Long(value) => Ok(value)),
        "getFloatAt0" => reader!(t, class, _, Constant::Float(bits) => Ok(f32::from_bits(bits))),
        "getDoubleAt0" => reader!(t, class, _, Constant::Double(bits) => Ok(f64::from_bits(bits))),
        "getUTF8At0" => reader!(t, class, _, Constant::Utf8(text) => t.new_string_from_mutf8(text)),
        "getStringAt0" => reader!(t, class, _, Constant::String { utf8 } => t.intern_mutf8(class.pool.utf8(utf8))),
        "getClassAt0" => reader!(t, class, index, Constant::Class { .. } => resolve_class(t, class, index)),
        "getClassAtIfLoaded0" => reader!(t, class, index, Constant::Class { .. } => Ok(loaded_class(class, index))),
        "getFieldAt0" => reader!(t, class, index, Constant::Field { .. } => member(t, class, index, true)),
        "getFieldAtIfLoaded0" => reader!(t, class, index, Constant::Field { .. } => member(t, class, index, false)),
        "getMethodAt0" => reader!(t, class, index, Constant::Method { .. } | Constant::InterfaceMethod { .. } => {
            member(t, class, index, true)
        }),
        "getMethodAtIfLoaded0" => reader!(
            t, class, index,
            Constant::Method { .. } | Constant::InterfaceMethod { .. } => member(t, class, index, false)
        ),
        "getNameAndTypeRefInfoAt0" => reader!(t, class, index, Constant::NameAndType { .. } => {
            strings(t, &<[Symbol; 2]>::from(class.pool.name_and_descriptor(index)))
        }),
        "getClassRefIndexAt0" => |t: &mut Thread, _: Handle, class: ClassRef, index: i32| {
            member_indices(t, class, index).map(|(holder, _)| i32::from(holder))
        },
        "getNameAndTypeRefIndexAt0" => name_and_type_index,
        "getMemberRefInfoAt0" => member_names,
    }),
];

fn pool_of(t: &mut Thread, class: ClassRef) -> Throws<Option<Handle>> {
    if class.is_array() || class.is_primitive() {
        return Ok(None);
    }
    let pool_class = boot_class(t, "jdk/internal/reflect/ConstantPool")?;
    pool_class.initialize(t)?;
    let pool = t.new_instance(pool_class)?;
    t.set_ref_field(pool, pool_class.field("constantPoolOop").offset, Some(mirror(t, class)));
    Ok(Some(pool))
}

/// The entry at an index that has not been checked.
pub(super) fn entry(t: &mut Thread, class: ClassRef, index: i32) -> Throws<Constant<'static>> {
    match u16::try_from(index) {
        Ok(index) if (1..class.reflected_constant_count()).contains(&index.into()) => {
            Ok(class.reflected_constant(index))
        }
        _ => Err(t.throw(ILLEGAL_ARGUMENT, "Constant pool index out of bounds")),
    }
}

pub(super) fn wrong_type(t: &mut Thread) -> calix_runtime::Thrown {
    t.throw(ILLEGAL_ARGUMENT, "Wrong type at constant pool index")
}

fn tag(constant: Constant) -> i8 {
    match constant {
        Constant::Unusable => 0,
        Constant::Utf8(_) => 1,
        Constant::Integer(_) => 3,
        Constant::Float(_) => 4,
        Constant::Long(_) => 5,
        Constant::Double(_) => 6,
        Constant::Class { .. } => 7,
        Constant::String { .. } => 8,
        Constant::Field { .. } => 9,
        Constant::Method { .. } => 10,
        Constant::InterfaceMethod { .. } => 11,
        Constant::NameAndType { .. } => 12,
        Constant::MethodHandle { .. } => 15,
        Constant::MethodType { .. } => 16,
        Constant::Dynamic { .. } => 17,
        Constant::InvokeDynamic { .. } => 18,
    }
}

fn loaded_class(class: ClassRef, index: u16) -> Option<ClassRef> {
    resolved_class(class, index).or_else(|| find_loaded_class(class.loader, class.pool.class_name(index)))
}

/// The reflected field or method, or null if its class is not loaded and may not be.
fn member(t: &mut Thread, class: ClassRef, index: u16, may_load: bool) -> Throws<Option<Handle>> {
    let holder = class.pool.member_class_index(index);
    let holder = if may_load { Some(resolve_class(t, class, holder)?) } else { loaded_class(class, holder) };
    let Some(holder) = holder else { return Ok(None) };
    holder.link(t)?;
    let (name, descriptor) = class.pool.name_and_descriptor(index);
    let (what, reflected) = match class.pool.get(index) {
        Constant::Field { .. } => ("field", holder.lookup_field(name, descriptor).map(|field| reflect_field(t, field))),
        _ => ("method", holder.lookup_method(name, descriptor).map(|method| reflect_method(t, method))),
    };
    let missing = || Err(t.throw("java/lang/RuntimeException", format!("Unable to look up {what} in target class")));
    reflected.unwrap_or_else(missing).map(Some)
}

/// The class and the name and type of a field or method entry.
fn member_indices(t: &mut Thread, class: ClassRef, index: i32) -> Throws<(u16, u16)> {
    match entry(t, class, index)? {
        Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type } => Ok((class, name_and_type)),
        _ => Err(wrong_type(t)),
    }
}

fn name_and_type_index(t: &mut Thread, _: Handle, class: ClassRef, index: i32) -> Throws<i32> {
    match entry(t, class, index)? {
        Constant::InvokeDynamic { name_and_type, .. } => Ok(name_and_type.into()),
        _ => member_indices(t, class, index).map(|(_, name_and_type)| name_and_type.into()),
    }
}

fn member_names(t: &mut Thread, _: Handle, class: ClassRef, index: i32) -> Throws<Handle> {
    let (holder, name_and_type) = member_indices(t, class, index)?;
    let (name, descriptor) = class.pool.name_and_descriptor(name_and_type);
    strings(t, &[class.pool.class_name(holder), name, descriptor])
}

fn strings(t: &mut Thread, texts: &[Symbol]) -> Throws<Handle> {
    object_array(t, "java/lang/String", texts, |t, text| t.new_string_from_mutf8(text).map(Some))
}
