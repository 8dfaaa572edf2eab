//! Loops over strings, arrays and big integers that become one call of a routine.

use calix_classfile::BasicType;
use calix_code::Stub;
use calix_ir::Kind::{Byte, Char, Int};
use calix_ir::{
    Access, Binary, Comparison, Constant, Conversion, IntStamp, Kind, LeafEffect, Node, Op, Place, Stamp, Type,
};

use super::{Builder, Family, Invocation};
use crate::KnownClass;

pub(super) const FAMILIES: &[Family] = &[
    (
        "java/lang/StringLatin1",
        &[
            ("equals", "", equals),
            ("compareTo", "([B[B)", |b, call| compare(b, call, [Kind::Boolean; 2])),
            ("indexOfChar", "", |b, call| index_of_char(b, call, Byte)),
            ("compareToUTF16", "([B[B)", |b, call| compare(b, call, [Kind::Boolean, Char])),
            ("indexOf", "([BI[BII)", |b, call| index_of(b, call, Stub::FindBytes, [Byte, Byte])),
            ("inflate", "([BI[CII)", |b, call| inflate(b, call, Char)),
            ("inflate", "([BI[BII)", |b, call| inflate(b, call, Byte)),
        ],
    ),
    (
        "java/lang/StringUTF16",
        &[
            ("compareTo", "([B[B)", |b, call| compare(b, call, [Char; 2])),
            ("indexOfChar", "", |b, call| index_of_char(b, call, Char)),
            ("indexOfUnsafe", "", |b, call| index_of(b, call, Stub::FindChars, [Char, Char])),
            ("indexOfLatin1Unsafe", "", |b, call| index_of(b, call, Stub::FindLatin1, [Char, Byte])),
            ("compress", "([CI[BII)", |b, call| narrow(b, call, Char, NOT_LATIN1)),
            ("compress", "([BI[BII)", |b, call| narrow(b, call, Byte, NOT_LATIN1)),
            ("getChars", "([BII[CI)", get_chars),
            ("toBytes", "([CII)", to_bytes),
        ],
    ),
    (
        "java/lang/StringCoding",
        &[
            ("countPositives", "", count_positives),
            ("implEncodeISOArray", "", |b, call| narrow(b, call, Byte, NOT_LATIN1)),
            ("implEncodeAsciiArray", "", |b, call| narrow(b, call, Char, NOT_ASCII)),
        ],
    ),
    ("sun/nio/cs/ISO_8859_1$Encoder", &[("implEncodeISOArray", "", |b, call| narrow(b, call, Char, NOT_LATIN1))]),
    ("jdk/internal/util/ArraysSupport", &[("vectorizedMismatch", "", mismatch), ("vectorizedHashCode", "", hash_code)]),
    (
        "java/util/Arrays",
        &[
            ("fill", "([Z", |b, call| fill(b, call, Kind::Boolean)),
            ("fill", "([B", |b, call| fill(b, call, Byte)),
            ("fill", "([C", |b, call| fill(b, call, Char)),
            ("fill", "([S", |b, call| fill(b, call, Kind::Short)),
            ("fill", "([I", |b, call| fill(b, call, Int)),
            ("fill", "([J", |b, call| fill(b, call, Kind::Long)),
            ("fill", "([F", |b, call| fill(b, call, Kind::Float)),
            ("fill", "([D", |b, call| fill(b, call, Kind::Double)),
            ("fill", "([L", |b, call| fill(b, call, Kind::Ref)),
        ],
    ),
    (
        "java/math/BigInteger",
        &[
            ("implMultiplyToLen", "", |b, call| multiply(b, call.first())),
            ("implSquareToLen", "", |b, call| multiply(b, [0, 1, 0, 1, 2].map(|index| call.arguments[index]))),
            ("implMontgomeryMultiply", "", |b, call| montgomery(b, call.first())),
            ("implMontgomerySquare", "", |b, call| {
                montgomery(b, [0, 0, 1, 2, 3, 4].map(|index| call.arguments[index]))
            }),
        ],
    ),
];

const NOT_LATIN1: i32 = 0xff00;
const NOT_ASCII: i32 = 0xff80;

impl Builder<'_> {
    /// Requires that an array of `element`s holds `count` `unit`s from the index `start` on, and gives their address.
    /// The two kinds differ for the chars of a string, which lie in bytes.
    fn span(&mut self, array: Node, [start, count]: [Node; 2], unit: Kind, element: Kind) -> Option<Node> {
        let array = self.require_non_null(array)?;
        self.require_non_negative(start)?;
        self.require_non_negative(count)?;
        // The sum of two ints that are not negative is exact as an unsigned one.
        let (end, capacity) = (self.e.binary(Binary::Add, start, count), self.capacity(array, unit, element));
        let is_beyond = self.e.compare(Comparison::Below, capacity, end);
        self.require(!is_beyond)?;
        Some(self.element_address(array, start, unit))
    }

    fn capacity(&mut self, array: Node, unit: Kind, element: Kind) -> Node {
        let length = self.e.array_length(array);
        self.e.binary_with(Binary::UShr, length, (unit.size_log2() - element.size_log2()).into())
    }

    /// Calls a routine that gives an offset in bytes, and gives the index.
    fn search(&mut self, stub: Stub, arguments: &[Node], unit: Kind) -> Node {
        let offsets = IntStamp::range(Type::Long, 0, i64::from(i32::MAX) << unit.size_log2());
        let offset =
            self.e.append(Op::Leaf { stub, effect: LeafEffect::Reads }, arguments, None, Stamp::Integer(offsets));
        let index = self.e.binary_with(Binary::UShr, offset, unit.size_log2().into());
        self.e.convert(Conversion::Numeric, index, Type::Int)
    }

    /// `start + index`, or -1 if the search has reached `count`.
    fn found_at(&mut self, start: Node, index: Node, count: Node) -> Node {
        let (place, nowhere) = (self.e.binary(Binary::Add, start, index), self.e.int(-1));
        let is_found = self.e.compare(Comparison::Less, index, count);
        self.e.select(is_found, place, nowhere)
    }

    fn write_with(&mut self, stub: Stub, element: Kind, arguments: &[Node], stamp: Stamp) -> Node {
        self.effect(Op::Leaf { stub, effect: LeafEffect::Writes(element) }, arguments, None, stamp)
    }

    /// The index of the first unit in which two strings differ, or else `count`. The second's units may be the wider.
    fn first_difference(&mut self, strings: [Node; 2], count: Node, units: [Kind; 2]) -> Node {
        let start = self.e.int(0);
        let [x, y] = strings.map(|string| self.element_address(string, start, Byte));
        let size = self.size_of_elements(count, units[1]);
        self.search(if units[0] == units[1] { Stub::Mismatch } else { Stub::MismatchLatin1 }, &[y, x, size], units[1])
    }

    /// The count of a range, which is empty if it ends before it starts. `start` is not negative.
    fn count_between(&mut self, start: Node, end: Node) -> Node {
        let end = self.e.binary(Binary::Max, end, start);
        self.e.binary(Binary::Sub, end, start)
    }
}

fn equals(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let strings = [b.require_non_null(call.arguments[0])?, b.require_non_null(call.arguments[1])?];
    let [length, other_length] = strings.map(|string| b.e.array_length(string));
    let (are_alike, no) = (b.e.compare(Comparison::Equal, length, other_length), b.e.int(0));
    b.give_if(!are_alike, 0.4, no)?;
    let index = b.first_difference(strings, length, [Byte; 2]);
    let differ = b.e.compare(Comparison::Less, index, length);
    Some(b.e.materialize(!differ))
}

fn compare(b: &mut Builder<'_>, call: &Invocation, units: [Kind; 2]) -> Option<Node> {
    let strings = [b.require_non_null(call.arguments[0])?, b.require_non_null(call.arguments[1])?];
    let [length, other_length] = [0, 1].map(|which| b.capacity(strings[which], units[which], Byte));
    let common = b.e.binary(Binary::Min, length, other_length);
    let index = b.first_difference(strings, common, units);
    let (differ, by_length) =
        (b.e.compare(Comparison::Less, index, common), b.e.binary(Binary::Sub, length, other_length));
    b.give_if(!differ, 0.3, by_length)?;
    let [x, y] = [0, 1].map(|which| {
        let (unit, offset) = (units[which], b.element_offset(index, units[which]));
        b.e.load(Access::plain(Place::InArray(Byte), unit), &[strings[which], offset], Stamp::of_kind(unit))
    });
    Some(b.e.binary(Binary::Sub, x, y))
}

fn index_of_char(b: &mut Builder<'_>, call: &Invocation, unit: Kind) -> Option<Node> {
    let [string, wanted, start, end] = call.first();
    if unit == Char {
        let limit = b.e.int(1 << 16);
        let is_char = b.e.compare(Comparison::Below, wanted, limit);
        b.require(is_char)?;
    }
    let (is_empty, nowhere) = (!b.e.compare(Comparison::Less, start, end), b.e.int(-1));
    b.give_if(is_empty, 0.01, nowhere)?;
    let count = b.e.binary(Binary::Sub, end, start);
    let arguments = [b.span(string, [start, count], unit, Byte)?, wanted, b.size_of_elements(count, unit)];
    let index = b.search(if unit == Char { Stub::FindChar } else { Stub::FindByte }, &arguments, unit);
    Some(b.found_at(start, index, count))
}

fn index_of(b: &mut Builder<'_>, call: &Invocation, stub: Stub, [unit, needle_unit]: [Kind; 2]) -> Option<Node> {
    let ([string, length, needle, needle_length, start], zero) = (call.first(), b.e.int(0));
    let needle = b.span(needle, [zero, needle_length], needle_unit, Byte)?;
    let has_bytes = b.e.compare(Comparison::Less, zero, needle_length);
    b.require(has_bytes)?;
    let rest = b.e.binary(Binary::Sub, length, start);
    let from = b.span(string, [start, rest], unit, Byte)?;
    let (is_too_long, nowhere) = (b.e.compare(Comparison::Less, rest, needle_length), b.e.int(-1));
    b.give_if(is_too_long, 0.05, nowhere)?;
    let spare = b.e.binary(Binary::Sub, rest, needle_length);
    let places = b.e.binary_with(Binary::Add, spare, 1);
    let arguments = [from, needle, b.size_of_elements(places, unit), b.size_of_elements(needle_length, Byte)];
    let index = b.search(stub, &arguments, unit);
    Some(b.found_at(start, index, places))
}

fn count_positives(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [bytes, start, count] = call.first();
    let arguments = [b.span(bytes, [start, count], Byte, Byte)?, b.size_of_elements(count, Byte)];
    Some(b.search(Stub::FindNegative, &arguments, Byte))
}

fn inflate(b: &mut Builder<'_>, call: &Invocation, target_element: Kind) -> Option<Node> {
    let [source, source_start, target, target_start, count] = call.first();
    let from = b.span(source, [source_start, count], Byte, Byte)?;
    let to = b.span(target, [target_start, count], Char, target_element)?;
    let count = b.size_of_elements(count, Byte);
    b.write_with(Stub::Inflate, target_element, &[to, from, count], Stamp::VOID);
    Some(b.undefined)
}

fn narrow(b: &mut Builder<'_>, call: &Invocation, source_element: Kind, forbidden: i32) -> Option<Node> {
    let [source, source_start, target, target_start, count] = call.first();
    let from = b.span(source, [source_start, count], Char, source_element)?;
    let to = b.span(target, [target_start, count], Byte, Byte)?;
    let arguments = [to, from, b.size_of_elements(count, Byte), b.e.int(forbidden)];
    Some(b.write_with(Stub::Narrow, Byte, &arguments, Stamp::int_range(0, i32::MAX)))
}

fn get_chars(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [source, start, end, target, target_start] = call.first();
    let count = b.count_between(start, end);
    let from = b.span(source, [start, count], Char, Byte)?;
    let arguments = [b.span(target, [target_start, count], Char, Char)?, from, b.size_of_elements(count, Char)];
    b.write_with(Stub::CopyBytes, Char, &arguments, Stamp::VOID);
    Some(b.undefined)
}

fn to_bytes(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let ([chars, start, count], zero, limit) = (call.first(), b.e.int(0), b.e.int(1 << 29));
    let from = b.span(chars, [start, count], Char, Char)?;
    let fits = b.e.compare(Comparison::Less, count, limit);
    b.require(fits)?;
    let class = b.e.constant(Constant::Class(b.host.known_class(KnownClass::Array(BasicType::Byte))));
    let length = b.e.binary_with(Binary::Shl, count, 1);
    let bytes = b.allocate_array(class, length, Stamp::NON_NULL);
    let arguments = [b.element_address(bytes, zero, Byte), from, b.size_of_elements(count, Char)];
    b.write_with(Stub::CopyBytes, Byte, &arguments, Stamp::VOID);
    Some(bytes)
}

/// The method may leave a tail for its caller to compare; -1 says that there is none.
fn mismatch(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [x, x_offset, y, y_offset, count, size_log2] = call.first();
    // Only the heap may be read past the end.
    for base in [x, y] {
        let is_native = b.e.is_null(b.refined(base));
        b.detour_unless(!is_native, 0.9)?;
    }
    b.require_non_negative(count)?;
    let unit = *[Byte, Char, Int, Kind::Long].get(usize::try_from(b.e.as_integer(size_log2)?).ok()?)?;
    let [x, y] = [[x, x_offset], [y, y_offset]].map(|address| b.e.pure(Op::AddressOf, &address, Type::Long));
    let (size, zero) = (b.size_of_elements(count, unit), b.e.int(0));
    let index = b.search(Stub::Mismatch, &[x, y, size], unit);
    Some(b.found_at(zero, index, count))
}

/// The last argument is a type code of `newarray`, where `boolean` stands for unsigned bytes.
fn hash_code(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [array, start, count, initial, code] = call.first();
    let (stub, unit) = match b.e.as_integer(code)? {
        4 => (Stub::HashUnsignedBytes, Byte),
        5 => (Stub::HashChars, Char),
        8 => (Stub::HashBytes, Byte),
        10 => (Stub::HashInts, Int),
        _ => return None,
    };
    let element = b.element_kind(b.refined(array))?;
    let from = b.span(array, [start, count], unit, element)?;
    Some(b.e.append(Op::Leaf { stub, effect: LeafEffect::Reads }, &[from, count, initial], None, Stamp::of(Type::Int)))
}

fn fill(b: &mut Builder<'_>, call: &Invocation, element: Kind) -> Option<Node> {
    let value = *call.arguments.last()?;
    let pattern = match element {
        Kind::Ref if b.e.stamp(value).is_null() => b.e.long(0),
        Kind::Ref => return None,
        _ => repeated(b, value, element),
    };
    let array = b.require_non_null(call.arguments[0])?;
    let (start, end) =
        if let [_, start, end, _] = call.arguments[..] { (start, end) } else { (b.e.int(0), b.e.array_length(array)) };
    let count = b.e.binary(Binary::Sub, end, start);
    let arguments = [b.span(array, [start, count], element, element)?, pattern, b.size_of_elements(count, element)];
    b.write_with(Stub::Fill, element, &arguments, Stamp::VOID);
    Some(b.undefined)
}

/// The long that is made of copies of an element.
fn repeated(b: &mut Builder<'_>, value: Node, element: Kind) -> Node {
    let ty = if element.size_log2() == 3 { Type::Long } else { Type::Int };
    let bits = if element.ty().is_floating() { b.e.convert(Conversion::Bits, value, ty) } else { value };
    if ty == Type::Long {
        return bits;
    }
    let all_ones = u64::MAX >> (64 - (8 << element.size_log2()));
    let bits = b.e.binary_with(Binary::And, bits, if element == Kind::Boolean { 1 } else { all_ones as i64 });
    let bits = b.e.convert(Conversion::ZeroExtend, bits, Type::Long);
    b.e.binary_with(Binary::Mul, bits, (u64::MAX / all_ones) as i64)
}

fn multiply(b: &mut Builder<'_>, [x, x_length, y, y_length, product]: [Node; 5]) -> Option<Node> {
    let (zero, length) = (b.e.int(0), b.e.binary(Binary::Add, x_length, y_length));
    let (x, y) = (b.span(x, [zero, x_length], Int, Int)?, b.span(y, [zero, y_length], Int, Int)?);
    let to = b.span(product, [zero, length], Int, Int)?;
    b.write_with(Stub::MultiplyMagnitudes, Int, &[to, x, x_length, y, y_length], Stamp::VOID);
    Some(product)
}

/// The JDK has checked that the length is even.
fn montgomery(b: &mut Builder<'_>, [x, y, modulus, length, inverse, product]: [Node; 6]) -> Option<Node> {
    let range = [b.e.int(0), length];
    let mut whole = |magnitude| b.span(magnitude, range, Int, Int);
    let arguments = [whole(product)?, whole(x)?, whole(y)?, whole(modulus)?, length, inverse];
    b.write_with(Stub::MontgomeryMultiply, Int, &arguments, Stamp::VOID);
    Some(product)
}
