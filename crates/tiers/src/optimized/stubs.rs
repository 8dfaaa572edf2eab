//! The installed stubs of optimized code. They are made when the first method is compiled.

use std::sync::LazyLock;

use calix_code::{Convention, Stub};
use calix_codegen::x86::Assembler;

use super::{leaves, slow_paths};
use crate::code_space::{Blob, BlobKind};
use crate::x86::continuations::unmounting;
use crate::x86::install;
use crate::x86::optimized as x86;

pub(super) struct Stubs {
    named: Vec<usize>,
    /// The return address of a frame that is to be deoptimized.
    pub doomed: usize,
    /// Swaps a lower frame for optimized code.
    pub osr: usize,
}

impl Stubs {
    pub fn address(&self, stub: Stub) -> usize {
        self.named[stub as usize]
    }
}

static STUBS: LazyLock<Stubs> = LazyLock::new(|| {
    let named: Vec<_> = Stub::ALL.iter().map(|&stub| install(BlobKind::Stub, stub.name(), |a| emit(a, stub))).collect();
    let deoptimize = named[Stub::Deoptimize as usize];
    let doomed = install(BlobKind::Displaced, "Doomed", |a| x86::doomed(a, deoptimize));
    Stubs { named, doomed, osr: install(BlobKind::Stub, "EnterOsr", x86::enter_osr) }
});

pub(super) fn get() -> &'static Stubs {
    &STUBS
}

fn emit(a: &mut Assembler, stub: Stub) {
    match stub.convention() {
        _ if stub == Stub::Deoptimize => x86::deoptimize(a),
        _ if stub == Stub::MonitorEnter => x86::preserving(a, unmounting(slow_paths::of(stub) as usize)),
        _ if stub == Stub::VectorRoutine => x86::jump_to_first_argument(a),
        Convention::Preserving => x86::preserving(a, slow_paths::of(stub) as usize),
        Convention::Calling => x86::calling(a, slow_paths::of(stub)),
        Convention::Routine => a.routine(stub),
        Convention::Leaf => x86::far_jump(a, leaves::address_of(stub)),
    }
}

/// Whether `address` lies in the routine that copies for `Unsafe`.
pub(crate) fn is_in_copy(address: usize) -> bool {
    let copy = LazyLock::get(&STUBS).map(|stubs| stubs.address(Stub::CopyBytes));
    Blob::containing(address).is_some_and(|blob| Some(blob.start()) == copy)
}

/// If the fault is an implicit null check, makes the access call the `Deoptimize` stub instead.
pub fn handle_fault(context: &mut libc::ucontext_t) -> bool {
    let address = x86::faulting_instruction(context);
    let Some(BlobKind::Optimized(code)) = Blob::containing(address).map(|blob| blob.kind) else { return false };
    let is_null_check = code.sites.at_fault((address - code.start) as u32).is_some();
    if is_null_check {
        // SAFETY: optimized code keeps nothing below its stack pointer.
        unsafe { x86::simulate_call(context, get().address(Stub::Deoptimize), address + 1) };
    }
    is_null_check
}
