//! All the machine code that the tiers make themselves.

pub(crate) mod angles;
mod baseline;
mod calls;
pub(crate) mod continuations;
pub(crate) mod foreign;
mod generator;
mod interpreter;
mod intrinsics;
mod lower_stubs;
mod method_handles;
pub(crate) mod montgomery;
pub(crate) mod optimized;
pub(crate) mod replacements;
pub(crate) mod skip;

use std::fmt::Display;
use std::sync::OnceLock;

pub(crate) use baseline::compile as compile_baseline;
use calix_codegen::x86::{Assembler, Code, Cpu, Label};
use calix_dumps::SourceMap;
use calix_runtime::metadata::MethodKind;
use calix_runtime::{MethodRef, flags};

use crate::code_space::{BlobKind, Reservation};

static STUBS: OnceLock<Stubs> = OnceLock::new();

/// The code that is made once, at start.
pub(crate) struct Stubs {
    pub calls: calls::CallStubs,
    pub lower: lower_stubs::LowerStubs,
    pub interpreter: interpreter::Entries,
}

pub(crate) fn generate_stubs() {
    STUBS.get_or_init(|| {
        let calls = calls::generate();
        let lower = lower_stubs::generate();
        let interpreter = interpreter::generate(&lower);
        Stubs { calls, lower, interpreter }
    });
}

pub(crate) fn stubs() -> &'static Stubs {
    STUBS.get().expect("the stubs are made at start")
}

/// The instructions that code uses.
pub(crate) fn cpu() -> Cpu {
    Cpu::host().with_avx(flags().use_avx)
}

/// What `-XX:UseAVX` amounts to on this processor.
pub fn avx_level() -> usize {
    match cpu() {
        Cpu::V2 => 0,
        Cpu::V3 => 2,
        Cpu::V4 => 3,
    }
}

/// The bytes of the widest vector that optimized code has.
pub fn max_vector_size() -> u32 {
    cpu().vector_unit().size().min(flags().max_vector_size.unwrap_or(u32::MAX))
}

/// The code in an image is soon replaced, so it gains little from AVX-512, and many machines could not run it then.
pub(crate) fn cpu_for_images() -> Cpu {
    cpu().min(Cpu::V3)
}

fn assembler() -> Assembler {
    Assembler::for_cpu(cpu())
}

/// Where the calls of a method go until it is compiled.
pub(crate) fn first_entry(method: MethodRef) -> usize {
    let entry = match method.kind {
        _ if method.is_replaced() => return stubs().calls.forward,
        MethodKind::Bytecode => stubs().interpreter.entry,
        MethodKind::Native | MethodKind::Failing(_) => stubs().calls.native_entry(method) as usize,
        MethodKind::Polymorphic(kind) => return method_handles::entry(kind, method.argument_slots.into()),
    };
    intrinsics::entry(method, entry).or_else(|| replacements::entry(method, entry)).unwrap_or(entry)
}

/// Installs a stub that has one entry, and gives its address.
pub(crate) fn install(kind: BlobKind, name: impl Display, emit: impl FnOnce(&mut Assembler)) -> usize {
    let mut a = assembler();
    emit(&mut a);
    Installed::new(a, kind, name).start as usize
}

/// Code that has its place in the code space.
struct Installed {
    code: Code,
    start: u32,
}

impl Installed {
    /// `None` if the space is full.
    fn try_new(mut code: Code, kind: BlobKind, name: impl Display, source: Option<&SourceMap>) -> Option<Self> {
        let reservation = Reservation::new(code.bytes.len())?;
        let start = reservation.start() as u32;
        code.relocate(start);
        reservation.install(kind, &code.bytes, name, source);
        Some(Self { code, start })
    }

    /// For the stubs, which the VM cannot do without.
    fn new(a: Assembler, kind: BlobKind, name: impl Display) -> Self {
        Self::try_new(a.finish(), kind, name, None).expect("the code space is full")
    }

    fn address(&self, label: Label) -> u32 {
        self.start + self.code.offset_of(label)
    }
}

/// The offset of a field, as a displacement.
macro_rules! offset {
    ($record:ty, $($field:tt)+) => {
        std::mem::offset_of!($record, $($field)+) as i32
    };
}
use offset;
