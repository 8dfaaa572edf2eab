//! Questions and answers as words. A type that gains a field or a variant fails to compile until it is listed here.

use std::iter::Peekable;
use std::str::SplitAsciiWhitespace;

use calix_classfile::analysis::Body;
use calix_classfile::bytecode::InvokeKind;
use calix_classfile::{AccessFlags, BasicType, FieldType, Handler, MethodDescriptor, VmAnnotations};
use calix_code::*;
use calix_codegen::Cpu;
use calix_compiler::*;
use calix_ir::{ClassFacts, Constant, Kind, Subject, VectorUnit};
use smallvec::{Array, SmallVec};

pub type Words<'a> = Peekable<SplitAsciiWhitespace<'a>>;

pub trait Spelled: Sized {
    /// Puts a space before each word.
    fn spell(&self, out: &mut String);
    /// What a borrowing type refers to is leaked.
    fn read(words: &mut Words<'_>) -> Option<Self>;
}

pub fn to_words(value: &impl Spelled) -> String {
    let mut text = String::new();
    value.spell(&mut text);
    text
}

pub fn from_words<T: Spelled>(text: &str) -> Option<T> {
    let mut words = text.split_ascii_whitespace().peekable();
    T::read(&mut words).filter(|_| words.next().is_none())
}

macro_rules! structs {
    ($($type:ty { $($field:ident),* })*) => {$(
        impl Spelled for $type {
            fn spell(&self, out: &mut String) {
                $(self.$field.spell(out);)*
            }

            fn read(words: &mut Words<'_>) -> Option<Self> {
                Some(Self { $($field: Spelled::read(words)?),* })
            }
        }
    )*};
}

structs! {
    Request { method, osr, wants_remarks, wants_graphs, phases }
    Osr { bci, classes }
    phases::Options { verify, disabled, trace, unroll_limit, vector_unit, max_vector_size }
    calix_codegen::Options { cpu, verify, count_polls, origins }

    ClassInfo<'_> { name, is_initialized, is_primitive, is_instantiable, has_finalizer }
    ClassFacts { is_interface, is_final, superclass, element, component }
    MethodInfo<'_> { holder, name, raw_descriptor, descriptor, access, annotations, dispatch_index, implementation }
    Body<'_> { max_locals, max_stack, descriptor, is_static, handlers, code }
    Handler { start, end, target, catch_type }
    FieldInfo { holder, offset, basic_type, class, access, is_stable, keeps_its_value, known_as }
    FieldAccess { is_static, writes }
    Call { method, dispatch, receiver_check, appendix }
    TypeProfile { rows, others, nulls }
    Speculation { method, bci }
    BoxCache { array, low }
}

macro_rules! enums {
    ($($type:ty { $($variant:ident $(($value:ident))? $({ $($field:ident),* })?),* })*) => {$(
        impl Spelled for $type {
            fn spell(&self, out: &mut String) {
                match self {$(
                    Self::$variant $(($value))? $({ $($field),* })? => {
                        out.push_str(concat!(" ", stringify!($variant)));
                        $($value.spell(out);)?
                        $($($field.spell(out);)*)?
                    }
                )*}
            }

            fn read(words: &mut Words<'_>) -> Option<Self> {
                match words.next()? {
                    $(stringify!($variant) => {
                        $(let $value = Spelled::read(words)?;)?
                        Some(Self::$variant $(($value))? $({ $($field: Spelled::read(words)?),* })?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

enums! {
    Cpu { V2, V3, V4 }
    Implementation<'_> { Bytecode(body), InvokeBasic, LinkToMember { is_static }, Opaque }
    Constant { Int(x), Long(x), Float(x), Double(x), Null, Object(id), NoMetadata, Class(id), Method(id) }
    Subject { Class(id), Method(id), Field(id) }
    KnownClass { Class, Thread, Throwable, Array(element) }
    KnownField { MirroredClass, Referent, CallSiteTarget, HandleForm, FormEntry, MemberTarget }
    Dispatch { Direct, Virtual, Interface }
    InvokeKind { Virtual, Special, Static, Interface }
}

/// Each type is one word, which is given by an expression of `value` and read by one of `word`.
macro_rules! single_words {
    (|$value:ident, $word:ident| $($($type:ty),+ => $spell:expr, $read:expr;)*) => {$($(
        impl Spelled for $type {
            fn spell(&self, out: &mut String) {
                let $value = self;
                out.push_str(&format!(" {}", $spell));
            }

            fn read(words: &mut Words<'_>) -> Option<Self> {
                let $word = words.next()?;
                $read
            }
        }
    )+)*};
}

single_words! { |value, word|
    bool, u8, u16, u32, u64, usize, i32, i64 => value, word.parse().ok();
    f32, f64 => value.to_bits(), word.parse().ok().map(Self::from_bits);
    AccessFlags, VmAnnotations => value.bits(), word.parse().ok().map(Self::from_bits_retain);
    Kind, Reason => value, Self::from_name(word);
    &'static dyn VectorUnit => value.size(), Cpu::ALL.map(Cpu::vector_unit).into_iter().find(|unit| word.parse() == Ok(unit.size()));
    BasicType => char::from(value.tag()), Self::from_tag(*word.as_bytes().first()?);
    ClassId => value, word.strip_prefix("class")?.parse().ok().map(Self);
    MethodId => value, word.strip_prefix("method")?.parse().ok().map(Self);
    FieldId => value, word.strip_prefix("field")?.parse().ok().map(Self);
    ObjectId => value, word.strip_prefix("object")?.parse().ok().map(Self);
    String => quote(value.as_bytes()), String::from_utf8(unquote(word)?).ok();
    &[u8] => quote(value), Some(unquote(word)?.leak());
    FieldType<'_> => quote(value.as_bytes()), Self::new(unquote(word)?.leak());
    MethodDescriptor<'_> => quote(&descriptor_bytes(*value)), Self::new(unquote(word)?.leak());
}

fn descriptor_bytes(descriptor: MethodDescriptor<'_>) -> Vec<u8> {
    let parameters: Vec<_> = descriptor.parameters().map(FieldType::as_bytes).collect();
    [b"(", &parameters.concat()[..], b")", descriptor.result().as_bytes()].concat()
}

fn quote(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte.is_ascii_graphic() && byte != b'%' {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02x}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

fn unquote(word: &str) -> Option<Vec<u8>> {
    let mut pieces = word.strip_prefix('"')?.strip_suffix('"')?.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (escaped, plain) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(escaped, 16).ok()?);
        bytes.extend(plain.bytes());
    }
    Some(bytes)
}

/// The first word of a `T` must never be `none`.
impl<T: Spelled> Spelled for Option<T> {
    fn spell(&self, out: &mut String) {
        match self {
            Some(value) => value.spell(out),
            None => out.push_str(" none"),
        }
    }

    fn read(words: &mut Words<'_>) -> Option<Self> {
        if words.next_if_eq(&"none").is_some() { Some(None) } else { T::read(words).map(Some) }
    }
}

impl<A: Spelled, B: Spelled> Spelled for (A, B) {
    fn spell(&self, out: &mut String) {
        self.0.spell(out);
        self.1.spell(out);
    }

    fn read(words: &mut Words<'_>) -> Option<Self> {
        Some((A::read(words)?, B::read(words)?))
    }
}

impl<T: Spelled> Spelled for Vec<T> {
    fn spell(&self, out: &mut String) {
        spell_list(self, out);
    }

    fn read(words: &mut Words<'_>) -> Option<Self> {
        words.next_if_eq(&"[")?;
        let mut items = Vec::new();
        while words.next_if_eq(&"]").is_none() {
            items.push(T::read(words)?);
        }
        Some(items)
    }
}

impl<A: Array<Item: Spelled>> Spelled for SmallVec<A> {
    fn spell(&self, out: &mut String) {
        spell_list(self, out);
    }

    fn read(words: &mut Words<'_>) -> Option<Self> {
        Vec::read(words).map(Self::from_vec)
    }
}

impl Spelled for &[Handler] {
    fn spell(&self, out: &mut String) {
        spell_list(self, out);
    }

    fn read(words: &mut Words<'_>) -> Option<Self> {
        Some(Vec::read(words)?.leak())
    }
}

fn spell_list(items: &[impl Spelled], out: &mut String) {
    out.push_str(" [");
    items.iter().for_each(|item| item.spell(out));
    out.push_str(" ]");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: Spelled>(value: T, expected: &str) {
        assert_eq!(to_words(&value), expected);
        assert_eq!(from_words::<T>(expected).as_ref().map(to_words).as_deref(), Some(expected));
        assert!(from_words::<T>(&expected[..expected.len() - 1]).is_none());
    }

    #[test]
    fn values_are_read_as_they_were_spelled() {
        check(&b"a = \"%\n\xff"[..], r#" "a%20=%20"%25%0a%ff""#);
        check(vec![None, Some(ClassId(3))], " [ none class3 ]");
        check(
            (Constant::Float(f32::from_bits(0x7fc0_0001)), Some(String::from("none"))),
            r#" Float 2143289345 "none""#,
        );
        check(MethodDescriptor::new(b"(I[La/B;)V").unwrap(), r#" "(I[La/B;)V""#);
    }
}
