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
use calix_layout::{class, method};
use calix_runtime::metadata::Method;
use calix_runtime::threads::transition::{HANDLE_COUNT, HANDLE_FLOOR, IS_SAFE, JNI_ENVIRONMENT, PENDING_EXCEPTION};
use calix_runtime::{BasicType, MethodRef, Thread};

use super::calls::call_c;
use super::{Installed, offset, stubs};
use crate::code_space::BlobKind;
use crate::foreign::{CCall, Place, Protocol, Source};
use crate::native::{self, NativeFrame};

const FUNCTION: Reg = R11;
const TEMP: Reg = R10;
const RESULT: Reg = Rbp;
const RESULT_BUFFER: Reg = R12;
const ERRNO: Reg = R13;
/// The scope of handles around a JNI call, which needs neither of the two above.
const OUTER_COUNT: Reg = R12;
const OUTER_FLOOR: Reg = R13;

const FLOAT_ARGUMENTS: u8 = 8;

/// The stub serves every method that has as many argument slots as this one.
pub(crate) fn call_stub(method: MethodRef, call: &CCall) -> Option<usize> {
    let stack_end = |&(_, place): &(Source, Place)| if let Place::Stack(offset) = place { offset + 8 } else { 0 };
    let below_frame = (call.arguments.iter().map(stack_end).max().unwrap_or(0) + 8).next_multiple_of(16) as i32;
    let (frame, size) = (Rsp.at(below_frame), below_frame + NativeFrame::size_for(method.argument_slots.into()) as i32);
    let general = stubs().calls.native_entry(method);

    let mut assembler = super::assembler();
    let a = &mut assembler;
    if let Protocol::Jni(_) = call.protocol {
        // `UnregisterNatives` clears it.
        a.mov(S64, FUNCTION, METHOD.at(offset!(Method, jni_function)));
        a.test(S64, FUNCTION, FUNCTION);
        a.jump_to_if(Cond::ZERO, general);
        a.mov(S64, OUTER_COUNT, thread(HANDLE_COUNT));
        a.mov(S64, OUTER_FLOOR, thread(HANDLE_FLOOR));
        a.mov(S64, thread(HANDLE_FLOOR), OUTER_COUNT);
    }
    a.sub(S64, Rsp, size);
    // Going through memory makes the order of the moves irrelevant.
    for slot in call.arguments.iter().flat_map(|&(source, _)| slots_of(source)) {
        if let Some(&register) = ARGUMENTS.get(slot) {
            a.mov(S64, argument(frame, slot), register);
        }
    }
    if call.protocol != Protocol::Critical {
        publish_frame(a, frame, general);
    }
    call.arguments.iter().for_each(|&(source, place)| pass(a, frame, source, place));
    if call.protocol != Protocol::Critical {
        a.mov(S8, thread(IS_SAFE), 1);
    }
    a.call(FUNCTION);
    take_result(a, &call.results);
    if call.arguments.iter().any(|&(_, place)| place == Place::Errno) {
        call_c(a, libc::__errno_location as *const ());
        a.mov(S32, Rax, Rax.at(0));
        a.mov(S32, ERRNO.at(0), Rax);
    }
    if call.protocol != Protocol::Critical {
        come_back(a, call.protocol, size);
    }
    convert_result(a, call.protocol);
    a.add(S64, Rsp, size);
    a.ret();
    install(assembler, "call of C")
}

/// Where C takes scalars of these types.
pub(crate) fn place_arguments(arguments: impl Iterator<Item = (Source, BasicType)>) -> Vec<(Source, Place)> {
    let (mut integers, mut floats, mut offsets) = (ARGUMENTS.into_iter(), 0..FLOAT_ARGUMENTS, (0..).step_by(8));
    let mut place = |basic_type| {
        let register = match basic_type {
            BasicType::Float | BasicType::Double => floats.next().map(Place::Float),
            _ => integers.next().map(|register| Place::Integer(register as u8)),
        };
        register.or_else(|| offsets.next().map(Place::Stack)).expect("the offsets have no end")
    };
    arguments.map(|(source, basic_type)| (source, place(basic_type))).collect()
}

pub(crate) fn place_result(result: BasicType) -> Place {
    if matches!(result, BasicType::Float | BasicType::Double) { Place::Float(0) } else { Place::Integer(Rax as u8) }
}

pub(crate) fn thunk(function: usize, context: usize) -> Option<usize> {
    let mut a = super::assembler();
    a.mov_constant(R10, context as i64);
    a.mov_constant(R11, function as i64);
    a.jump_to(R11);
    install(a, "upcall")
}

fn install(a: Assembler, name: &str) -> Option<usize> {
    Installed::try_new(a.finish(), BlobKind::Stub, name, None).map(|installed| installed.start as usize)
}

fn publish_frame(a: &mut Assembler, frame: Mem, native_stub: u32) {
    // The upper half clears the count of monitors.
    a.mov(S32, METHOD, METHOD);
    a.mov(S64, frame.plus(native::METHOD), METHOD);
    a.mov(S64, frame.plus(-8), native_stub as i32);
    a.lea(S64, Rax, frame);
    a.mov(S64, thread(LAST_JAVA_SP), Rax);
}

fn slots_of(source: Source) -> std::ops::Range<usize> {
    match source {
        Source::Class | Source::Environment => 0..0,
        Source::Narrow(slot) | Source::Wide(slot) | Source::Local(slot) => slot..slot + 1,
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
        Source::Local(slot) => {
            // The walker shows the frame's slot to the collector.
            let root = frame.plus(native::SLOTS + 8 * slot as i32);
            a.mov(S64, Rax, argument(frame, slot));
            if slot >= ARGUMENTS.len() {
                a.mov(S64, root, Rax);
            }
            a.lea(S64, register, root);
            a.test(S64, Rax, Rax);
            a.cmov(Cond::ZERO, S64, register, Rax);
        }
        Source::Class => {
            a.mov(S32, register, METHOD.at(method::HOLDER));
            a.mov(S32, register, register.at(class::MIRROR));
        }
        Source::Environment => a.lea(S64, register, thread(JNI_ENVIRONMENT)),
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

/// Leaves the safe state, and returns the exception that JNI has left, if there is one.
fn come_back(a: &mut Assembler, protocol: Protocol, frame_size: i32) {
    extern "C" fn poll(t: &mut Thread) {
        t.poll();
    }
    let polled = a.label();
    let stop = a.cold(|a| {
        a.mov(S64, Rdi, THREAD);
        call_c(a, poll as *const ());
        a.jump(polled);
    });
    let throw = a.cold(|a| {
        a.mov(S64, thread(PENDING_EXCEPTION), 0);
        a.add(S64, Rsp, frame_size);
        a.stc();
        a.ret();
    });
    // The exchange is also the fence between this store and the poll's load.
    a.zero(Rax);
    a.xchg(S8, thread(IS_SAFE), Rax);
    a.poll(stop);
    a.bind(polled);
    if let Protocol::Jni(_) = protocol {
        a.mov(S64, thread(HANDLE_COUNT), OUTER_COUNT);
        a.mov(S64, thread(HANDLE_FLOOR), OUTER_FLOOR);
    }
    a.mov(S64, Rax, thread(PENDING_EXCEPTION));
    a.test(S64, Rax, Rax);
    a.jump_if(Cond::NOT_ZERO, throw);
}

fn convert_result(a: &mut Assembler, protocol: Protocol) {
    match protocol {
        Protocol::Jni(BasicType::Boolean) => {
            a.zero(Rax);
            a.test(S8, RESULT, RESULT);
            a.set(Cond::NOT_ZERO, Rax);
        }
        Protocol::Jni(BasicType::Byte) => a.movsx(S32, S8, Rax, RESULT),
        Protocol::Jni(BasicType::Short) => a.movsx(S32, S16, Rax, RESULT),
        Protocol::Jni(BasicType::Char) => a.movzx(S16, Rax, RESULT),
        Protocol::Jni(BasicType::Reference) => {
            // Each kind of `jobject` is the address of a root, and a freed handle keeps its value until the next.
            let null = a.label();
            a.mov(S64, Rax, RESULT);
            a.test(S64, Rax, Rax);
            a.jump_if(Cond::ZERO, null);
            a.mov(S64, Rax, Rax.at(0));
            a.bind(null);
        }
        _ => a.mov(S64, Rax, RESULT),
    }
}
