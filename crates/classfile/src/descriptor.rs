//! Field and method descriptors, and the kinds of value that they name.

use std::fmt;

use crate::mutf8;

/// The type of a value in a local or on the operand stack.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    pub const fn slots(self) -> u16 {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// The type of a field, element or result, with all references alike. Primitives have their `newarray` codes.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BasicType {
    Boolean = 4,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
    Reference,
    Void,
}

impl BasicType {
    /// In the order of their `newarray` codes.
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    /// The type of a descriptor that starts with this byte.
    pub const fn from_tag(tag: u8) -> Option<Self> {
        Some(match tag {
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'L' | b'[' => Self::Reference,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The element type that the operand of `newarray` names.
    pub fn from_array_code(code: u8) -> Option<Self> {
        Self::PRIMITIVES.get(usize::from(code).wrapping_sub(Self::Boolean as usize)).copied()
    }

    pub const fn tag(self) -> u8 {
        b"ZCFDBSIJLV"[self as usize - Self::Boolean as usize]
    }

    /// The keyword, or `Object`.
    pub const fn name(self) -> &'static str {
        ["boolean", "char", "float", "double", "byte", "short", "int", "long", "Object", "void"]
            [self as usize - Self::Boolean as usize]
    }

    /// What the operand stack holds for this type; nothing for `void`.
    pub const fn kind(self) -> Option<Kind> {
        match self {
            Self::Boolean | Self::Char | Self::Byte | Self::Short | Self::Int => Some(Kind::Int),
            Self::Long => Some(Kind::Long),
            Self::Float => Some(Kind::Float),
            Self::Double => Some(Kind::Double),
            Self::Reference => Some(Kind::Reference),
            Self::Void => None,
        }
    }

    pub const fn slots(self) -> u16 {
        match self.kind() {
            Some(kind) => kind.slots(),
            None => 0,
        }
    }

    /// The base-2 logarithm of the size in the heap, where references are compressed.
    pub const fn size_log2(self) -> u8 {
        match self {
            Self::Boolean | Self::Byte | Self::Void => 0,
            Self::Char | Self::Short => 1,
            Self::Int | Self::Float | Self::Reference => 2,
            Self::Long | Self::Double => 3,
        }
    }
}

/// The descriptor of one type, which may be `V`. It prints as in Java source: `java.lang.String[]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldType<'a> {
    bytes: &'a [u8],
    basic_type: BasicType,
}

impl<'a> FieldType<'a> {
    /// Checks the descriptor's shape, but not the spelling of a class name.
    pub fn new(descriptor: &'a [u8]) -> Option<Self> {
        Self::split_first(descriptor).filter(|(_, rest)| rest.is_empty()).map(|(first, _)| first)
    }

    #[inline]
    pub(crate) fn split_first(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let basic_type = BasicType::from_tag(*bytes.first()?)?;
        let mut length = 1;
        if basic_type == BasicType::Reference {
            let dimensions = bytes.iter().position(|&byte| byte != b'[')?;
            length += match bytes[dimensions] {
                b'L' => bytes.iter().position(|&byte| byte == b';')?,
                tag => BasicType::from_tag(tag)?.kind().and(Some(dimensions))?,
            };
        }
        let (bytes, rest) = bytes.split_at(length);
        Some((Self { bytes, basic_type }, rest))
    }

    pub fn as_bytes(self) -> &'a [u8] {
        self.bytes
    }

    pub fn basic_type(self) -> BasicType {
        self.basic_type
    }

    pub fn kind(self) -> Option<Kind> {
        self.basic_type.kind()
    }

    pub fn slots(self) -> u16 {
        self.basic_type.slots()
    }

    /// The name of a reference type as a `Class` entry has it: `java/lang/String` or `[I`.
    pub fn class_name(self) -> Option<&'a [u8]> {
        match self.bytes {
            [b'L', name @ .., b';'] => Some(name),
            [b'[', ..] => Some(self.bytes),
            _ => None,
        }
    }

    /// The type of an array's components.
    pub fn component(self) -> Option<Self> {
        Self::new(self.bytes.strip_prefix(b"[")?)
    }

    /// The number of dimensions, and the type without them.
    pub fn element(self) -> (usize, Self) {
        let dimensions = self.bytes.iter().take_while(|&&byte| byte == b'[').count();
        (dimensions, Self::new(&self.bytes[dimensions..]).unwrap_or(self))
    }
}

impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (dimensions, element) = self.element();
        match element.class_name() {
            Some(name) => f.write_str(&mutf8::to_str(name).replace('/', "."))?,
            None => f.write_str(element.basic_type.name())?,
        }
        f.write_str(&"[]".repeat(dimensions))
    }
}

impl fmt::Debug for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&mutf8::to_str(self.bytes))
    }
}

/// A method descriptor such as `(I[J)V`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodDescriptor<'a> {
    parameters: &'a [u8],
    result: FieldType<'a>,
    parameter_slots: u16,
}

impl<'a> MethodDescriptor<'a> {
    /// Checks the descriptor's shape, but not the spelling of class names.
    pub fn new(descriptor: &'a [u8]) -> Option<Self> {
        let all = descriptor.strip_prefix(b"(")?;
        let (mut rest, mut parameter_slots) = (all, 0u16);
        while let Some((parameter, after)) = FieldType::split_first(rest) {
            parameter_slots = parameter_slots.checked_add(parameter.kind()?.slots())?;
            rest = after;
        }
        let result = FieldType::new(rest.strip_prefix(b")")?)?;
        Some(Self { parameters: &all[..all.len() - rest.len()], result, parameter_slots })
    }

    pub fn parameters(self) -> impl Iterator<Item = FieldType<'a>> + Clone {
        let mut rest = self.parameters;
        std::iter::from_fn(move || {
            let (parameter, after) = FieldType::split_first(rest)?;
            rest = after;
            Some(parameter)
        })
    }

    /// The slots that the parameters take, without a receiver.
    pub fn parameter_slots(self) -> u16 {
        self.parameter_slots
    }

    pub fn result(self) -> FieldType<'a> {
        self.result
    }
}
