//! Methods that take a few instructions in place of a call.
//!
//! Baseline code has them inline, and every other caller reaches them as the method's entry. An intrinsic takes the
//! arguments in their registers and leaves the result in `rax`. It may use `r10`, `r11` and `xmm0`. For anything out of
//! the ordinary it jumps to the label that it is given, with the arguments unchanged, and the method itself is called.

use std::sync::{LazyLock, Mutex};

use calix_classfile::VmAnnotations;
use calix_codegen::x86::abi::thread;
use calix_codegen::x86::*;
use calix_layout::thread::{CARRIER_THREAD, CURRENT_THREAD};
use calix_layout::{class, object};
use calix_runtime::{MethodRef, Symbol};
use rustc_hash::FxHashMap;

use super::generator::jump_if_finalizable;
use super::install;
use crate::code_space::BlobKind;

pub(super) type Intrinsic = fn(&mut Assembler, Label);

/// Each class with its methods, which are named with their descriptors. All are `@IntrinsicCandidate`s of the JDK.
const INTRINSICS: &[(&str, &[(&str, Intrinsic)])] = &[
    (
        "java/lang/Object",
        &[
            ("<init>()V", |a, general| jump_if_finalizable(a, Rdi, general)),
            ("getClass()Ljava/lang/Class;", get_class),
            ("hashCode()I", identity_hash),
        ],
    ),
    (
        "java/lang/System",
        &[("identityHashCode(Ljava/lang/Object;)I", |a, general| {
            unless_null(a, Rdi, general);
            identity_hash(a, general);
        })],
    ),
    (
        "java/lang/Thread",
        &[
            ("currentThread()Ljava/lang/Thread;", |a, _| a.mov(S64, Rax, thread(CURRENT_THREAD))),
            ("currentCarrierThread()Ljava/lang/Thread;", |a, _| a.mov(S64, Rax, thread(CARRIER_THREAD))),
        ],
    ),
    ("java/lang/Float", &[("floatToRawIntBits(F)I", same_bits), ("intBitsToFloat(I)F", same_bits)]),
    ("java/lang/Double", &[("doubleToRawLongBits(D)J", same_bits), ("longBitsToDouble(J)D", same_bits)]),
    ("java/lang/Math", &[("sqrt(D)D", sqrt)]),
    ("java/lang/StrictMath", &[("sqrt(D)D", sqrt)]),
];

pub(super) fn find(method: MethodRef) -> Option<Intrinsic> {
    type Key = (Symbol, Symbol, Symbol);
    static BY_NAME: LazyLock<FxHashMap<Key, Intrinsic>> = LazyLock::new(|| {
        let all = INTRINSICS.iter().flat_map(|&(class, methods)| methods.iter().map(move |method| (class, method)));
        all.map(|(class, &(signature, intrinsic))| {
            let (name, descriptor) = signature.split_at(signature.find('(').expect("each has a descriptor"));
            ((Symbol::intern(class), Symbol::intern(name), Symbol::intern(descriptor)), intrinsic)
        })
        .collect()
    });
    // Only the JDK's own classes keep the annotation.
    let is_candidate = method.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE);
    is_candidate.then(|| BY_NAME.get(&(method.holder.name, method.name, method.descriptor)).copied())?
}

/// The entry of a method that has an intrinsic, which goes on to `general` where that gives up.
pub(super) fn entry(method: MethodRef, general: usize) -> Option<usize> {
    static ENTRIES: LazyLock<Mutex<FxHashMap<MethodRef, usize>>> = LazyLock::new(Mutex::default);
    let intrinsic = find(method)?;
    Some(*ENTRIES.lock().unwrap().entry(method).or_insert_with(|| {
        install(BlobKind::Stub, format_args!("{method} [intrinsic]"), |a| {
            let gives_up = a.cold(|a| a.jump_to(general as u32));
            intrinsic(a, gives_up);
            a.clc();
            a.ret();
        })
    }))
}

fn unless_null(a: &mut Assembler, reference: Reg, general: Label) {
    a.test(S64, reference, reference);
    a.jump_if(Cond::ZERO, general);
}

fn get_class(a: &mut Assembler, _: Label) {
    a.load_class(Rax, Rdi);
    a.mov(S32, Rax, Rax.at(class::MIRROR));
    a.mov(S64, Rax, Rax.at(0));
}

fn identity_hash(a: &mut Assembler, general: Label) {
    a.mov(S32, Rax, Rdi.at(object::HASH));
    a.test(S32, Rax, Rax);
    a.jump_if(Cond::ZERO, general);
}

fn same_bits(a: &mut Assembler, _: Label) {
    a.mov(S64, Rax, Rdi);
}

fn sqrt(a: &mut Assembler, _: Label) {
    a.bits_to_xmm(S64, Xmm(0), Rdi);
    a.sqrt(Precision::Double, Xmm(0), Xmm(0));
    a.bits_from_xmm(S64, Rax, Xmm(0));
}
