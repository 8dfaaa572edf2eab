//! Boxing, unboxing and widening of primitive values.

use std::sync::OnceLock;

use calix_runtime::classes::boot_class;
use calix_runtime::{BasicType, FieldRef, Handle, Obj, Thread, Throws, Value};

use super::{ILLEGAL_ARGUMENT, type_mismatch};

/// In the order of [`BasicType::PRIMITIVES`].
const BOX_CLASSES: [&str; 8] = [
    "java/lang/Boolean",
    "java/lang/Character",
    "java/lang/Float",
    "java/lang/Double",
    "java/lang/Byte",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Long",
];

/// A new box for a primitive, which is never a cached one. A reference is returned as it is, and `void` is null.
pub(crate) fn new_box(t: &mut Thread, basic_type: BasicType, value: Value) -> Throws<Option<Handle>> {
    match value {
        Value::Void => return Ok(None),
        Value::Ref(reference) => return Ok(reference),
        _ => {}
    }
    let field = value_field(t, basic_type as usize - BasicType::Boolean as usize)?;
    field.holder.initialize(t)?;
    let boxed = t.new_instance(field.holder)?;
    let (object, bits) = (boxed.obj(t), value.to_bits(t));
    match basic_type.size_log2() {
        0 => object.set(field.offset, bits as u8),
        1 => object.set(field.offset, bits as u16),
        2 => object.set(field.offset, bits as u32),
        _ => object.set(field.offset, bits),
    }
    Ok(Some(boxed))
}

/// The value in a box, widened to the primitive type `to`. Anything else is an illegal argument.
pub(super) fn unbox(t: &mut Thread, boxed: Option<Handle>, to: BasicType) -> Throws<Value> {
    let Some(boxed) = boxed else { return Err(t.throw_plain(ILLEGAL_ARGUMENT)) };
    let class = boxed.class(t);
    let Some(position) = BOX_CLASSES.iter().position(|&name| class.name == name && class.loader.is_boot()) else {
        return Err(type_mismatch(t));
    };
    let field = value_field(t, position)?;
    let value = read(boxed.obj(t), field);
    widen(t, value, field.basic_type, to)
}

/// An identity or widening primitive conversion (JLS 5.1.2). Any other is an illegal argument.
pub(super) fn widen(t: &mut Thread, value: Value, from: BasicType, to: BasicType) -> Throws<Value> {
    use BasicType::*;
    Ok(match (value, to) {
        _ if from == to => value,
        _ if from == Boolean => return Err(type_mismatch(t)),
        (Value::Int(_), Short) if from == Byte => value,
        (Value::Int(_), Int) => value,
        (Value::Int(value), Long) => Value::Long(value.into()),
        (Value::Int(value), Float) => Value::Float(value as f32),
        (Value::Int(value), Double) => Value::Double(value.into()),
        (Value::Long(value), Float) => Value::Float(value as f32),
        (Value::Long(value), Double) => Value::Double(value as f64),
        (Value::Float(value), Double) => Value::Double(value.into()),
        _ => return Err(type_mismatch(t)),
    })
}

fn read(boxed: Obj, field: FieldRef) -> Value {
    match field.basic_type {
        BasicType::Boolean | BasicType::Byte => boxed.get::<i8>(field.offset).into(),
        BasicType::Char => boxed.get::<u16>(field.offset).into(),
        BasicType::Short => boxed.get::<i16>(field.offset).into(),
        BasicType::Long => boxed.get::<i64>(field.offset).into(),
        BasicType::Float => boxed.get::<f32>(field.offset).into(),
        BasicType::Double => boxed.get::<f64>(field.offset).into(),
        _ => boxed.get::<i32>(field.offset).into(),
    }
}

fn value_field(t: &mut Thread, position: usize) -> Throws<FieldRef> {
    static FIELDS: [OnceLock<FieldRef>; 8] = [const { OnceLock::new() }; 8];
    if let Some(&field) = FIELDS[position].get() {
        return Ok(field);
    }
    let field = boot_class(t, BOX_CLASSES[position])?.field("value");
    Ok(*FIELDS[position].get_or_init(|| field))
}
