//! The Vector API, `jdk.incubator.vector`.
//!
//! Once its layers are inlined, each operation is a call of `VectorSupport` that names the operator and the classes of
//! its operands, and brings Java code for the case that the compiler declines. An expansion takes the lanes out of the
//! operands' boxes, computes, and puts the result in a new box. The phase `vector-boxes` removes the boxes.

mod boxes;
mod lanewise;
mod masks;
mod memory;
mod shapes;

use std::fmt;

use calix_ir::{Node, RemarkKind};

use super::{Builder, Family, Invocation};
use crate::builder::vector_api::SUPPORT;

pub(super) const FAMILIES: &[Family] = &[(
    SUPPORT,
    &[
        ("fromBitsCoerced", "", lanewise::from_bits),
        ("indexVector", "", lanewise::add_index),
        ("unaryOp", "", lanewise::unary),
        ("binaryOp", "", lanewise::binary),
        ("ternaryOp", "", lanewise::ternary),
        ("broadcastInt", "", lanewise::shift),
        ("blend", "", lanewise::blend),
        ("reductionCoerced", "", lanewise::reduce),
        ("libraryUnaryOp", "", lanewise::call_routine),
        ("libraryBinaryOp", "", lanewise::call_routine),
        ("compare", "", masks::compare),
        ("test", "", masks::test),
        ("maskReductionCoerced", "", masks::reduce),
        ("indexPartiallyInUpperRange", "", masks::first_lanes),
        ("load", "", memory::load),
        ("loadMasked", "", memory::load_masked),
        ("loadWithMap", "", memory::gather),
        ("store", "", memory::store),
        ("storeMasked", "", memory::store_masked),
        ("storeWithMap", "", memory::scatter),
        ("extract", "", shapes::extract),
        ("insert", "", shapes::insert),
        ("rearrangeOp", "", shapes::rearrange),
        ("selectFromOp", "", shapes::select_from),
        ("selectFromTwoVectorOp", "", shapes::select_from_two),
        ("compressExpandOp", "", shapes::compress_or_expand),
        ("convert", "", shapes::convert),
        // Its fence is for a compiler that lets lanes and boxes drift apart.
        ("maybeRebox", "", |_, call| Some(call.arguments[0])),
    ],
)];

/// The numbers by which `VectorSupport` names operators.
mod operator {
    pub const ABS: i64 = 0;
    pub const NEG: i64 = 1;
    pub const SQRT: i64 = 2;
    pub const BIT_COUNT: i64 = 3;
    pub const ADD: i64 = 4;
    pub const SUB: i64 = 5;
    pub const MUL: i64 = 6;
    pub const DIV: i64 = 7;
    pub const MIN: i64 = 8;
    pub const MAX: i64 = 9;
    pub const AND: i64 = 10;
    pub const OR: i64 = 11;
    pub const XOR: i64 = 12;
    pub const FMA: i64 = 13;
    pub const SHIFT_LEFT: i64 = 14;
    pub const SHIFT_RIGHT: i64 = 15;
    pub const UNSIGNED_SHIFT_RIGHT: i64 = 16;
    pub const CAST: i64 = 17;
    pub const UNSIGNED_CAST: i64 = 18;
    pub const REINTERPRET: i64 = 19;
    pub const TRUE_COUNT: i64 = 20;
    pub const FIRST_TRUE: i64 = 21;
    pub const LAST_TRUE: i64 = 22;
    pub const TO_LONG: i64 = 23;
    pub const ROTATE_LEFT: i64 = 24;
    pub const ROTATE_RIGHT: i64 = 25;
    pub const COMPRESS: i64 = 26;
    pub const EXPAND: i64 = 27;
    pub const COMPRESS_MASK: i64 = 28;
    pub const TRAILING_ZEROS: i64 = 29;
    pub const LEADING_ZEROS: i64 = 30;
    pub const REVERSE: i64 = 31;
    pub const REVERSE_BYTES: i64 = 32;
    pub const COMPRESS_BITS: i64 = 33;
    pub const EXPAND_BITS: i64 = 34;
    pub const SATURATING_ADD: i64 = 119;
    pub const SATURATING_SUB: i64 = 120;
    pub const UNSIGNED_SATURATING_ADD: i64 = 121;
    pub const UNSIGNED_SATURATING_SUB: i64 = 122;
    pub const UNSIGNED_MIN: i64 = 123;
    pub const UNSIGNED_MAX: i64 = 124;
}

impl Builder<'_> {
    fn operator(&mut self, argument: Node) -> Option<i64> {
        self.e.as_integer(argument).or_else(|| self.leave_in_java(format_args!("the operator is not a constant")))
    }

    fn unknown_operator<T>(&mut self) -> Option<T> {
        self.leave_in_java(format_args!("the operator has no vector code"))
    }

    /// Declines the operation, and tells the user why.
    fn leave_in_java<T>(&mut self, why: fmt::Arguments<'_>) -> Option<T> {
        let text = format_args!("a vector operation runs lane by lane in Java: {why}");
        self.e.remarks.add_as(RemarkKind::VectorInJava, self.e.position, text);
        None
    }
}
