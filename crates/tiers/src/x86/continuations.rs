//! The stubs that switch between a continuation and its carrier.

use calix_codegen::x86::abi::{METHOD, THREAD};
use calix_codegen::x86::*;
use calix_runtime::threads::Progress;
use calix_runtime::{MethodRef, Outcome, Thread};

use super::calls::call_c;
use super::optimized::replace_frames;
use super::{install, offset};
use crate::code_space::BlobKind;
use crate::continuations;
use crate::optimized::SavedRegisters;
use crate::optimized::deoptimize::Replacement;
use crate::walker::{RawFrame, WORD};

/// Without the return address, which leads to the native stub.
pub(crate) const MOUNT_FRAME_SIZE: usize = WORD;

type MountFn = unsafe extern "C" fn(&mut Thread, *mut u64, MethodRef, usize) -> Outcome;

/// Makes the function of `Continuation.enterSpecial`. Its frame is the mount frame.
pub(crate) fn enter(mount: MountFn) -> usize {
    install(BlobKind::Mount, "EnterContinuation", |a| {
        let (failed, returned) = (a.label(), a.label());
        a.push(Rsi);
        a.mov(S64, Rcx, Rsp);
        call_c(a, mount as *const ());
        a.test(S32, Rdx, Rdx);
        a.jump_if(Cond::NOT_ZERO, failed);
        a.test(S32, Rax, Rax);
        a.jump_if(Cond::ZERO, returned);
        a.mov(S32, METHOD, Rax);
        a.mov(S64, Rdi, Rsp.at(0));
        a.mov(S64, Rdi, Rdi.at(0));
        a.zero(Rsi);
        a.call_method();

        a.bind(returned);
        a.mov(S32, Rdx, 0);
        a.set(Cond::CARRY, Rdx);
        a.sub(S64, Rsp, size_of::<Replacement>().next_multiple_of(16) as i32);
        a.mov(S64, Rsp.at(offset!(Replacement, result)), Rax);
        a.mov(S64, Rsp.at(offset!(Replacement, thrown)), Rdx);
        a.mov(S64, Rdi, THREAD);
        a.mov(S64, Rsi, Rsp);
        a.lea(S32, Rdx, Mem::of(returned));
        call_c(a, continuations::proceed as *const ());
        replace_frames(a);

        a.bind(failed);
        a.pop(Rcx);
        a.ret();
    })
}

/// Makes a stand-in for a Rust function that gives a [`Progress`]. If that has unmounted, it returns from the mount frame.
pub(crate) fn unmounting(function: usize) -> usize {
    install(BlobKind::Stub, "Unmounting", |a| {
        let stayed = a.label();
        a.push(Rax);
        a.mov(S64, Rdi, THREAD);
        call_c(a, function as *const ());
        a.pop(Rcx);
        a.test(S32, Rdx, Rdx);
        a.jump_if(Cond::NOT_ZERO, stayed);
        a.cmp(S64, Rax, i32::from(Progress::FIRST_ADDRESS));
        a.jump_if(Cond::Below, stayed);
        a.lea(S64, Rsp, Rax.at(MOUNT_FRAME_SIZE as i32));
        a.zero(Rax);
        a.bind(stayed);
        a.ret();
    })
}

/// How many words lie between a frame and the function that it has called to unmount, return addresses included.
pub(crate) fn words_below(frame: &RawFrame) -> usize {
    match frame {
        RawFrame::Native(_) => 1,
        // What `call_rust` pushes.
        RawFrame::Lower(_) => 3,
        RawFrame::Optimized(_) => 2 + size_of::<SavedRegisters>() / WORD,
    }
}
