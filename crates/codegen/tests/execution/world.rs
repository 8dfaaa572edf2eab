//! The classes and methods that the random programs use.

use calix_code::{ClassId, FieldId, MethodId, ObjectId, Reason, Speculation, Stub};
use calix_ir::{Callee, ClassFacts, Constant, Heap, Kind, Oracle, Type};
use calix_layout::class;

pub const OBJECT: ClassId = ClassId(0);
pub const BASE: ClassId = ClassId(1);
/// It extends [`BASE`] and implements [`INTERFACE`].
pub const DERIVED: ClassId = ClassId(2);
/// It is final, and extends [`DERIVED`].
pub const LEAF: ClassId = ClassId(3);
pub const INTERFACE: ClassId = ClassId(4);
const FIRST_ARRAY: u32 = 5;
pub const CLASS_COUNT: u32 = FIRST_ARRAY + KINDS.len() as u32;

/// [`BASE`] has a field of each, and there is an array class of each; that of references holds [`DERIVED`].
pub const KINDS: [Kind; 9] = {
    use Kind::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double, Ref]
};
pub const INSTANCE_SIZE: i32 = field_offset(KINDS.len());

/// Of every method. The first is the receiver.
pub const PARAMETERS: [Type; 7] = [Type::Ref, Type::Int, Type::Double, Type::Long, Type::Float, Type::Int, Type::Ref];
/// By method.
pub const RESULTS: [Type; 5] = [Type::Int, Type::Long, Type::Float, Type::Double, Type::Ref];

pub const fn field_offset(field: usize) -> i32 {
    8 + 8 * field as i32
}

pub fn array_of(kind: Kind) -> ClassId {
    ClassId(FIRST_ARRAY + KINDS.iter().position(|&other| other == kind).unwrap() as u32)
}

pub fn element_of(class: ClassId) -> Option<Kind> {
    class.0.checked_sub(FIRST_ARRAY).map(|index| KINDS[index as usize])
}

pub fn depth(class: ClassId) -> u8 {
    match class {
        INTERFACE => class::NOT_IN_SUPERS,
        _ => World.class_facts(class).superclass.map_or(0, |superclass| depth(superclass) + 1),
    }
}

pub struct World;

impl Oracle for World {
    fn class_facts(&self, class: ClassId) -> ClassFacts {
        let element = element_of(class);
        let superclass = match class {
            OBJECT | INTERFACE => None,
            DERIVED | LEAF => Some(ClassId(class.0 - 1)),
            _ => Some(OBJECT),
        };
        let component = (element == Some(Kind::Ref)).then_some(DERIVED);
        let is_final = class == LEAF || element.is_some() && component.is_none();
        ClassFacts { is_interface: class == INTERFACE, is_final, superclass, element, component }
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        class == supertype
            || supertype == OBJECT
            || (class, supertype) == (DERIVED, INTERFACE)
            || self.class_facts(class).superclass.is_some_and(|superclass| self.is_subtype(superclass, supertype))
    }

    /// The constant objects are one each of [`BASE`], [`DERIVED`] and [`LEAF`].
    fn class_of(&self, object: ObjectId) -> ClassId {
        ClassId(object.0 + 1)
    }

    fn array_length(&self, _: ObjectId) -> Option<i32> {
        None
    }

    fn constant_field(&self, _: ObjectId, _: FieldId) -> Option<Constant> {
        None
    }

    fn constant_element(&self, _: ObjectId, _: i32) -> Option<Constant> {
        None
    }

    /// It keeps quiet about one class, for which the code must then look.
    fn constant_metadata(&self, class: ClassId, offset: i32, _: Kind) -> Option<Constant> {
        match offset {
            _ if class == DERIVED => None,
            class::DEPTH => Some(Constant::Int(depth(class).into())),
            class::SIZE => Some(Constant::Int(INSTANCE_SIZE)),
            _ => None,
        }
    }

    fn has_failed(&self, _: Speculation, _: Reason) -> bool {
        false
    }
}

/// Every method mixes its arguments into a word of the thread, and sometimes throws its receiver.
pub fn call(heap: &mut Heap, callee: Callee, arguments: &[i64]) -> Result<i64, i64> {
    let method = match callee {
        Callee::Direct(method) | Callee::Virtual { method, .. } | Callee::Interface { method, .. } => method,
        Callee::Indirect => MethodId(arguments[PARAMETERS.len()] as u32 - 1),
        Callee::Stub(Stub::DoubleRemainder) => {
            return Ok(
                remainder(f64::from_bits(arguments[0] as u64), f64::from_bits(arguments[1] as u64)).to_bits() as i64
            );
        }
        Callee::Stub(stub) => panic!("no program calls {stub}"),
    };
    let log = heap.thread.entry(0).or_default();
    for (&ty, &argument) in PARAMETERS.iter().zip(arguments) {
        *log = (*log ^ canonical(ty, argument)).wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(23);
    }
    match RESULTS[method.index()] {
        _ if *log % 16 == 0 => Err(arguments[0]),
        Type::Ref => Ok(arguments[PARAMETERS.len() - 1]),
        ty => Ok(canonical(ty, *log)),
    }
}

pub extern "C" fn remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

/// The bits as the evaluator holds them, with one NaN for all.
pub fn canonical(ty: Type, bits: i64) -> i64 {
    match ty {
        Type::Int => (bits as i32).into(),
        Type::Float if f32::from_bits(bits as u32).is_nan() => f32::NAN.to_bits().into(),
        Type::Float => (bits as u32).into(),
        Type::Double if f64::from_bits(bits as u64).is_nan() => f64::NAN.to_bits() as i64,
        _ => bits,
    }
}

pub fn canonical_heap(mut heap: Heap) -> Heap {
    for object in &mut heap.objects {
        object.fields.retain(|field, value| {
            *value = canonical(KINDS[field.index()].ty(), *value);
            *value != 0
        });
        if let Some(kind) = element_of(object.class) {
            object.elements.iter_mut().for_each(|value| *value = canonical(kind.ty(), *value));
        }
    }
    heap
}
