//! The stubs that call C functions, and the thunks through which C calls back.
//!
//! ```text
//! return address into Java code
//! method, argument slots            a native frame, as the walker knows it
//! an address in the native stub     tells the walker so
//! C's arguments on the stack        <- rsp
//! ```
//!
//! Java callers keep nothing in registers, so those that C preserves hold what is needed after the call.

use calix_codegen::x86::abi::{ARGUMENTS, METHOD, THREAD, overflow_argument, thread};
use calix_codegen::x86::*;
use calix_layout::thread::LAST_JAVA_SP;
use calix_runtime::threads::transition::{IS_SAFE, PENDING_EXCEPTION};
use calix_runtime::{MethodRef, Outcome, Thread};

use super::calls::{call_c, carry_from_outcome};
use super::{Installed, stubs};
use crate::code_space::BlobKind;
use crate::foreign::{CCall, Place, Source};
use crate::native::{self, NativeFrame};

const FUNCTION: Reg = R11;
const RESULT_BUFFER: Reg = R12;
const ERRNO: Reg = R13;
const RESULT: Reg = Rbp;
const TEMP: Reg = R10;

pub(crate) fn call_stub(method: MethodRef, call: &CCall) -> Option<usize> {
    let stack_end = |&(_, place): &(Source, Place)| if let Place::Stack(offset) = place { offset + 8 } else { 0 };
    let outgoing = call.arguments.iter().map(stack_end).max().unwrap_or(0);
    let frame = Rsp.at((outgoing + 8).next_multiple_of(16) as i32);
    let size = (outgoing + 8).next_multiple_of(16) as i32 + NativeFrame::size_for(method.argument_slots.into()) as i32;

    let mut assembler = Assembler::new();
    let a = &mut assembler;
    a.sub(S64, Rsp, size);
    if !call.is_critical {
        publish_frame(a, frame, method);
    }
    // Going through memory makes the order of the moves irrelevant.
    for slot in call.arguments.iter().flat_map(|&(source, _)| slots_of(source)) {
        if let Some(&register) = ARGUMENTS.get(slot) {
            a.mov(S64, argument(frame, slot), register);
        }
    }
    call.arguments.iter().for_each(|&(source, place)| pass(a, frame, source, place));
    if !call.is_critical {
        a.mov(S8, thread(IS_SAFE), 1);
    }
    a.call(FUNCTION);
    take_result(a, &call.results);
    if call.arguments.iter().any(|&(_, place)| place == Place::Errno) {
        call_c(a, libc::__errno_location as *const ());
        a.mov(S32, Rax, Rax.at(0));
        a.mov(S32, ERRNO.at(0), Rax);
    }
    if !call.is_critical {
        come_back(a, size);
    }
    a.mov(S64, Rax, RESULT);
    a.add(S64, Rsp, size);
    a.ret();
    install(assembler, format_args!("call of C {}", method.descriptor))
}

pub(crate) fn thunk(function: usize, context: usize) -> Option<usize> {
    let mut a = Assembler::new();
    a.mov_constant(R10, context as i64);
    a.mov_constant(R11, function as i64);
    a.jump_to(R11);
    install(a, "upcall")
}

fn install(a: Assembler, name: impl std::fmt::Display) -> Option<usize> {
    Installed::try_new(a.finish(), BlobKind::Stub, name, None).map(|installed| installed.start as usize)
}

fn publish_frame(a: &mut Assembler, frame: Mem, method: MethodRef) {
    // The upper half clears the count of monitors.
    a.mov(S32, METHOD, METHOD);
    a.mov(S64, frame.plus(native::METHOD), METHOD);
    a.mov(S64, frame.plus(-8), stubs().calls.native_entry(method) as i32);
    a.lea(S64, Rax, frame);
    a.mov(S64, thread(LAST_JAVA_SP), Rax);
}

fn slots_of(source: Source) -> std::ops::Range<usize> {
    match source {
        Source::Narrow(slot) | Source::Wide(slot) => slot..slot + 1,
        Source::Interior(slot) => slot..slot + 2,
    }
}

fn argument(frame: Mem, slot: usize) -> Mem {
    if slot < ARGUMENTS.len() { frame.plus(native::SLOTS + 8 * slot as i32) } else { overflow_argument(slot) }
}

fn pass(a: &mut Assembler, frame: Mem, source: Source, place: Place) {
    let register = match (source, place) {
        (Source::Narrow(slot) | Source::Wide(slot), Place::Float(number)) => {
            return a.load_float(Precision::Double, Xmm(number), argument(frame, slot));
        }
        (_, Place::Integer(number)) => Reg::ALL[usize::from(number)],
        (_, Place::Function) => FUNCTION,
        (_, Place::ResultBuffer) => RESULT_BUFFER,
        (_, Place::Errno) => ERRNO,
        (_, Place::Stack(_) | Place::Float(_)) => TEMP,
    };
    match source {
        Source::Narrow(slot) => a.mov(S32, register, argument(frame, slot)),
        Source::Wide(slot) => a.mov(S64, register, argument(frame, slot)),
        Source::Interior(slot) => {
            a.mov(S64, register, argument(frame, slot));
            a.add(S64, register, argument(frame, slot + 1));
        }
    }
    if let Place::Stack(offset) = place {
        a.mov(S64, Rsp.at(offset as i32), register);
    }
}

fn take_result(a: &mut Assembler, results: &[Place]) {
    let mut offset = 0;
    for &place in results {
        let to = if results.len() == 1 { Operand::from(RESULT) } else { RESULT_BUFFER.at(offset).into() };
        match place {
            Place::Integer(number) => a.mov(S64, to, Reg::ALL[usize::from(number)]),
            Place::Float(number) => a.bits_from_xmm(S64, to, Xmm(number)),
            _ => unreachable!("a result is in registers"),
        }
        offset += place.buffered_size() as i32;
    }
}

/// Leaves the safe state. If there is more to do, Rust does it and the stub returns from there.
fn come_back(a: &mut Assembler, frame_size: i32) {
    extern "C" fn finish(t: &mut Thread, result: u64) -> Outcome {
        t.poll();
        t.from_java(|t| t.check_pending_exception().map(|()| result))
    }
    let slow = a.cold(|a| {
        a.mov(S64, Rdi, THREAD);
        a.mov(S64, Rsi, RESULT);
        call_c(a, finish as *const ());
        a.add(S64, Rsp, frame_size);
        carry_from_outcome(a);
        a.ret();
    });
    // The exchange is also the fence between this store and the poll's load.
    a.zero(Rax);
    a.xchg(S8, thread(IS_SAFE), Rax);
    a.poll(slow);
    a.cmp(S64, thread(PENDING_EXCEPTION), 0);
    a.jump_if(Cond::NotEqual, slow);
}
