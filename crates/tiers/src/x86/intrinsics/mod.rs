//! Methods that take a few instructions in place of a call.
//!
//! Baseline code has them inline, and every other caller reaches them as the method's entry. An intrinsic takes the
//! arguments in their registers and leaves the result in `rax`. It may use `r10`, `r11` and `xmm0`. For anything out of
//! the ordinary it jumps to the label that it is given, with the arguments unchanged, and the method itself is called.

mod unsafe_access;

use std::sync::{LazyLock, Mutex};

use calix_classfile::bytecode::Instruction;
use calix_classfile::{BasicType, VmAnnotations};
use calix_codegen::x86::abi::thread;
use calix_codegen::x86::*;
use calix_layout::thread::{CARRIER_THREAD, CURRENT_THREAD, SCOPED_VALUE_CACHE};
use calix_layout::{class, object};
use calix_runtime::{MethodRef, Symbol, flags, well_known};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::unsafe_access::UnsafeAccess;
use super::generator::{jump_if_finalizable, load_value};
use super::install;
use crate::code_space::BlobKind;
use crate::lower::program::{Program, Step};

#[derive(Clone, Copy)]
pub(super) enum Intrinsic {
    Listed(Emit),
    Unsafe(UnsafeAccess),
    /// Returns the field at this offset.
    Getter(u32, BasicType),
}

type Emit = fn(&mut Assembler, Label);

impl Intrinsic {
    /// The program as an intrinsic, if all that it does is return a field of its first argument, and it has done so.
    pub fn getter(program: &'static Program) -> Option<Self> {
        let [_, load, get, done] = program.sites().take(5).collect::<SmallVec<[_; 5]>>()[..] else { return None };
        match [load, get, done].map(|site| site.opcode.step()) {
            [
                Step::Instruction(Instruction::Load(..)),
                Step::Typed(Instruction::GetField(_), field),
                Step::Typed(Instruction::Return(_), result),
            ] if load.operand == 0 && field == result => Some(Self::Getter(get.link()?.low(), field)),
            _ => None,
        }
    }

    pub fn emit(self, a: &mut Assembler, general: Label) {
        match self {
            Self::Listed(emit) => emit(a, general),
            Self::Unsafe(access) => access.emit(a, general),
            Self::Getter(offset, basic_type) => {
                unless_null(a, Rdi, general);
                load_value(a, basic_type, Rax, Rdi.at(offset as i32));
            }
        }
    }

    /// Makes an entry for the method, which goes on to the entry `general` where the intrinsic gives up.
    pub fn install(self, method: MethodRef, general: usize) -> usize {
        install(BlobKind::Stub, format_args!("{method} [intrinsic]"), |a| {
            let gives_up = a.cold(|a| a.jump_to(general as u32));
            self.emit(a, gives_up);
            a.clc();
            a.ret();
        })
    }
}

const UNSAFE: &str = "jdk/internal/misc/Unsafe";

/// Each class with its methods, which are named with their descriptors. All are `@IntrinsicCandidate`s of the JDK.
const INTRINSICS: &[(&str, &[(&str, Emit)])] = &[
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
            ("scopedValueCache()[Ljava/lang/Object;", |a, _| a.mov(S64, Rax, thread(SCOPED_VALUE_CACHE))),
            ("onSpinWait()V", |a, _| a.pause()),
            ("currentCarrierThread()Ljava/lang/Thread;", |a, _| a.mov(S64, Rax, thread(CARRIER_THREAD))),
        ],
    ),
    ("java/lang/Float", &[("floatToRawIntBits(F)I", same_bits), ("intBitsToFloat(I)F", same_bits)]),
    ("java/lang/Double", &[("doubleToRawLongBits(D)J", same_bits), ("longBitsToDouble(J)D", same_bits)]),
    ("java/lang/Class", &[("isInstance(Ljava/lang/Object;)Z", is_instance)]),
    ("java/lang/ref/Reference", &[("refersTo0(Ljava/lang/Object;)Z", refers_to)]),
    (
        UNSAFE,
        &[
            ("fullFence()V", |a, _| a.full_fence()),
            ("storeFence()V", no_fence),
            ("loadFence()V", no_fence),
            ("storeStoreFence()V", no_fence),
        ],
    ),
    ("java/lang/Math", &[("sqrt(D)D", sqrt)]),
    ("java/lang/StrictMath", &[("sqrt(D)D", sqrt)]),
];

pub(super) fn find(method: MethodRef) -> Option<Intrinsic> {
    of_jdk(method).or_else(|| Intrinsic::getter(Program::existing(method)?).filter(|_| flags().may_compile(method)))
}

fn of_jdk(method: MethodRef) -> Option<Intrinsic> {
    type Key = (Symbol, Symbol, Symbol);
    static BY_NAME: LazyLock<FxHashMap<Key, Emit>> = LazyLock::new(|| {
        let all = INTRINSICS.iter().flat_map(|&(class, methods)| methods.iter().map(move |method| (class, method)));
        all.map(|(class, &(signature, intrinsic))| {
            let (name, descriptor) = signature.split_at(signature.find('(').expect("each has a descriptor"));
            ((Symbol::intern(class), Symbol::intern(name), Symbol::intern(descriptor)), intrinsic)
        })
        .collect()
    });
    // Only the JDK's own classes keep the annotation.
    if !method.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE) {
        return None;
    }
    let listed = BY_NAME.get(&(method.holder.name, method.name, method.descriptor)).copied();
    listed.map(Intrinsic::Listed).or_else(|| {
        let name = str::from_utf8(&method.name).ok().filter(|_| method.holder.name == UNSAFE && method.is_native())?;
        UnsafeAccess::named(name).map(Intrinsic::Unsafe)
    })
}

/// The entry of a method of the JDK that has an intrinsic.
pub(super) fn entry(method: MethodRef, general: usize) -> Option<usize> {
    static ENTRIES: LazyLock<Mutex<FxHashMap<MethodRef, usize>>> = LazyLock::new(Mutex::default);
    let intrinsic = of_jdk(method)?;
    Some(*ENTRIES.lock().unwrap().entry(method).or_insert_with(|| intrinsic.install(method, general)))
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

fn is_instance(a: &mut Assembler, _: Label) {
    let done = a.label();
    a.zero(Rax);
    unless_null(a, Rsi, done);
    a.mov(S32, Rdi, Rdi.at(well_known().class_record as i32));
    a.load_class(R10, Rsi);
    a.check_subtype(R10, Rdi, R11, done);
    a.inc(S32, Rax);
    a.bind(done);
}

fn refers_to(a: &mut Assembler, _: Label) {
    a.zero(Rax);
    a.load_reference(R10, Rdi.at(well_known().reference_referent as i32));
    a.cmp(S64, R10, Rsi);
    a.set(Cond::Equal, Rax);
}

/// The machine keeps these orders by itself, and the lower tiers never move an access.
fn no_fence(_: &mut Assembler, _: Label) {}

fn same_bits(a: &mut Assembler, _: Label) {
    a.mov(S64, Rax, Rdi);
}

fn sqrt(a: &mut Assembler, _: Label) {
    a.bits_to_xmm(S64, Xmm(0), Rdi);
    a.sqrt(Precision::Double, Xmm(0), Xmm(0));
    a.bits_from_xmm(S64, Rax, Xmm(0));
}
