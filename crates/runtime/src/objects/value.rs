//! The values that Rust code passes to Java methods and gets back.

use crate::{Handle, Obj, Thread};

/// A value as the operand stack sees it: `boolean`, `byte`, `char` and `short` are `Int`s.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ref(Option<Handle>),
}

macro_rules! accessors {
    ($($name:ident: $variant:ident($type:ty)),*) => {$(
        /// Panics on a value of another kind.
        pub fn $name(self) -> $type {
            match self {
                Value::$variant(value) => value,
                other => panic!("expected {}, found {other:?}", stringify!($variant)),
            }
        }
    )*};
}

impl Value {
    accessors!(int: Int(i32), long: Long(i64), float: Float(f32), double: Double(f64), reference: Ref(Option<Handle>));

    pub fn boolean(self) -> bool {
        self.int() != 0
    }

    /// The value as a slot holds it. A reference is good until the next safepoint.
    pub fn to_bits(self, t: &Thread) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Ref(value) => Obj::address_of(value.map(|handle| handle.obj(t))) as u64,
        }
    }

    /// Whether the value takes two slots.
    pub fn is_wide(self) -> bool {
        matches!(self, Value::Long(_) | Value::Double(_))
    }
}

macro_rules! conversions {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$variant(value.into())
            }
        }
    )*)*};
}

conversions! {
    Int: bool, i8, u16, i16, i32;
    Long: i64;
    Float: f32;
    Double: f64;
    Ref: Handle, Option<Handle>;
}
