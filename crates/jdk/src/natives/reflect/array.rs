//! `java.lang.reflect.Array`.

use calix_runtime::{BasicType, ClassRef, Handle, Obj, Thread, Throws, Value};

use super::ILLEGAL_ARGUMENT;
use super::boxes::{new_box, unbox, widen};
use crate::natives::Natives;

const MAX_DIMENSIONS: usize = 255;

macro_rules! getter {
    ($type:ident) => {
        |t: &mut Thread, array: Handle, index: i32| get_primitive(t, array, index, BasicType::$type)
    };
}

macro_rules! setter {
    ($type:ident, $rust:ty) => {
        |t: &mut Thread, array: Handle, index: i32, value: $rust| {
            set_primitive(t, array, index, value.into(), BasicType::$type)
        }
    };
}

pub(in crate::natives) const NATIVES: &[Natives] = &[natives!("java/lang/reflect/Array" {
    "getLength" => |t: &mut Thread, array: Handle| component(t, array).map(|_| array.obj(t).length() as i32),
    "get" => get,
    "getBoolean" => getter!(Boolean),
    "getByte" => getter!(Byte),
    "getChar" => getter!(Char),
    "getShort" => getter!(Short),
    "getInt" => getter!(Int),
    "getLong" => getter!(Long),
    "getFloat" => getter!(Float),
    "getDouble" => getter!(Double),
    "set" => set,
    "setBoolean" => setter!(Boolean, bool),
    "setByte" => setter!(Byte, i8),
    "setChar" => setter!(Char, u16),
    "setShort" => setter!(Short, i16),
    "setInt" => setter!(Int, i32),
    "setLong" => setter!(Long, i64),
    "setFloat" => setter!(Float, f32),
    "setDouble" => setter!(Double, f64),
    "newArray" => new_array,
    "multiNewArray" => new_multi_array,
})];

fn get(t: &mut Thread, array: Handle, index: i32) -> Throws<Option<Handle>> {
    let element = component(t, array)?.basic_type;
    let index = checked_index(t, array, index)?;
    let value = load(t, array.obj(t), index, element);
    new_box(t, element, value)
}

fn get_primitive(t: &mut Thread, array: Handle, index: i32, to: BasicType) -> Throws<Value> {
    let element = primitive_component(t, array)?;
    let index = checked_index(t, array, index)?;
    let value = load(t, array.obj(t), index, element);
    widen(t, value, element, to)
}

fn set(t: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> Throws<()> {
    let component = component(t, array)?;
    if component.is_primitive() && value.is_none() {
        return Err(t.throw_plain(ILLEGAL_ARGUMENT));
    }
    let index = checked_index(t, array, index)?;
    if component.is_primitive() {
        let value = unbox(t, value, component.basic_type)?;
        store(array.obj(t), index, component.basic_type, value.to_bits(t));
    } else if value.is_none_or(|value| value.obj(t).is_instance_of(component)) {
        array.obj(t).set_element(index, value.map(|value| value.obj(t)));
    } else {
        return Err(t.throw(ILLEGAL_ARGUMENT, "array element type mismatch"));
    }
    Ok(())
}

fn set_primitive(t: &mut Thread, array: Handle, index: i32, value: Value, from: BasicType) -> Throws<()> {
    let element = primitive_component(t, array)?;
    let index = checked_index(t, array, index)?;
    let value = widen(t, value, from, element)?;
    store(array.obj(t), index, element, value.to_bits(t));
    Ok(())
}

fn new_array(t: &mut Thread, component: ClassRef, length: i32) -> Throws<Handle> {
    let class = array_class(t, component, &[length])?;
    t.new_array(class, length)
}

fn new_multi_array(t: &mut Thread, element: ClassRef, lengths: Handle) -> Throws<Handle> {
    let lengths = lengths.obj(t).to_vec::<i32>();
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(t.throw_plain(ILLEGAL_ARGUMENT));
    }
    let class = array_class(t, element, &lengths)?;
    t.new_multi_array(class, &lengths)
}

/// The class of an array with these lengths, if they are legal.
fn array_class(t: &mut Thread, element: ClassRef, lengths: &[i32]) -> Throws<ClassRef> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(t.throw("java/lang/NegativeArraySizeException", negative.to_string()));
    }
    let dimensions = element.name.iter().take_while(|&&byte| byte == b'[').count() + lengths.len();
    if element.basic_type == BasicType::Void || dimensions > MAX_DIMENSIONS {
        return Err(t.throw_plain(ILLEGAL_ARGUMENT));
    }
    lengths.iter().try_fold(element, |class, _| class.array(t))
}

fn component(t: &mut Thread, array: Handle) -> Throws<ClassRef> {
    array.class(t).component.ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_component(t: &mut Thread, array: Handle) -> Throws<BasicType> {
    match component(t, array)?.basic_type {
        BasicType::Reference => Err(t.throw(ILLEGAL_ARGUMENT, "Argument is not an array of primitive type")),
        primitive => Ok(primitive),
    }
}

fn checked_index(t: &mut Thread, array: Handle, index: i32) -> Throws<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.obj(t).length());
    index.ok_or_else(|| t.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))
}

fn load(t: &Thread, array: Obj, index: usize, element: BasicType) -> Value {
    match element {
        BasicType::Boolean | BasicType::Byte => array.elements::<i8>()[index].get().into(),
        BasicType::Char => array.elements::<u16>()[index].get().into(),
        BasicType::Short => array.elements::<i16>()[index].get().into(),
        BasicType::Int => array.elements::<i32>()[index].get().into(),
        BasicType::Long => array.elements::<i64>()[index].get().into(),
        BasicType::Float => array.elements::<f32>()[index].get().into(),
        BasicType::Double => array.elements::<f64>()[index].get().into(),
        BasicType::Reference | BasicType::Void => t.nullable(array.element(index)).into(),
    }
}

fn store(array: Obj, index: usize, element: BasicType, bits: u64) {
    match element.size_log2() {
        0 => array.elements()[index].set(bits as u8),
        1 => array.elements()[index].set(bits as u16),
        2 => array.elements()[index].set(bits as u32),
        _ => array.elements()[index].set(bits),
    }
}
