//! The stubs that the interpreter and baseline code share.
//!
//! They are called from a lower frame with the site in [`SITE`]. One that throws does not return: it goes on to
//! [`LowerStubs::unwind`].

use calix_codegen::x86::abi::METHOD;
use calix_codegen::x86::*;
use calix_layout::{class, method};
use calix_runtime::{Outcome, Thread};

use super::calls::{call_rust, load_arguments, restore_arguments, save_arguments, select_method};
use super::generator::SITE;
use super::{Installed, continuations, interpreter, offset};
use crate::code_space::BlobKind;
use crate::lower::frame::{self, LowerFrame, State};
use crate::lower::program::{Dispatch, Link, Program, StoreCheck, TypeCounts};
use crate::lower::{slow_paths, unwind};

/// Makes a function of [`slow_paths`] callable from [`call_rust`]. Its further arguments come in `rdx` and `rcx`.
macro_rules! adapt {
    ($function:path $(, $argument:ident)*) => {{
        extern "C" fn adapter(t: &mut Thread, frame: LowerFrame $(, $argument: u32)*) -> Outcome {
            t.from_java(|t| $function(t, frame $(, $argument)*))
        }
        adapter as *const ()
    }};
}

macro_rules! stubs {
    ($a:ident; $($(#[$doc:meta])* $name:ident = $emit:expr,)*) => {
        pub struct LowerStubs {
            $($(#[$doc])* pub $name: u32,)*
        }

        pub(super) fn generate() -> LowerStubs {
            let mut assembler = super::assembler();
            let $a = &mut assembler;
            $($a.align(16); let $name = $a.here(); $emit;)*
            let installed = Installed::new(assembler, BlobKind::Interpreter, "lower-tier stubs");
            LowerStubs { $($name: installed.address($name),)* }
        }
    };
}

stubs! {
    a;
    /// Jumped to with an exception in `rax`. Goes on at the frame's handler, or returns the exception to the caller.
    unwind = emit_unwind(a),
    /// Jumped to at the start of a method, to drop its frame and call it anew.
    restart = emit_restart(a),
    /// Returns, unless the frame is to go on in other code.
    land = emit_land(a, unwind),

    /// This and those that follow need the whole operand stack in the frame, lose all registers, and give `rax`.
    link = slow_path(a, adapt!(slow_paths::link), unwind),
    new_instance = slow_path(a, adapt!(slow_paths::new_instance), unwind),
    new_array = slow_path(a, adapt!(slow_paths::new_array), unwind),
    new_multi_array = slow_path(a, adapt!(slow_paths::new_multi_array), unwind),
    register_finalizer = slow_path(a, adapt!(slow_paths::register_finalizer), unwind),
    monitor_enter = emit_monitor_enter(a, unwind),
    monitor_exit = slow_path(a, adapt!(slow_paths::monitor_exit), unwind),
    unlock = slow_path(a, adapt!(slow_paths::unlock), unwind),

    null_pointer = throw(a, adapt!(slow_paths::null_pointer), unwind),
    /// Takes the index in `rdx` and the length in `rcx`.
    out_of_bounds = throw(a, adapt!(slow_paths::out_of_bounds, index, length), unwind),
    division_by_zero = throw(a, adapt!(slow_paths::division_by_zero), unwind),
    /// Takes the object's class in `rdx`.
    class_cast = throw(a, adapt!(slow_paths::class_cast, class), unwind),
    monitor_state = throw(a, adapt!(slow_paths::monitor_state), unwind),

    /// Keeps the arguments of a call, and gives its method in [`METHOD`].
    link_direct_call = emit_link_direct_call(a, unwind),
    /// The same for a virtual or interface call that has missed its cache.
    dispatch = emit_dispatch(a, unwind),
    /// For a linked type check that has missed its cache. Keeps the class in `rax`, and gives a cache word in `rbx`.
    check_type = emit_check_type(a),
    /// Throws unless the array in `rax` can hold the value in `rbx`.
    check_store = emit_check_store(a, unwind),
}

fn emit_unwind(a: &mut Assembler) {
    extern "C" fn adapter(t: &mut Thread, frame: LowerFrame, exception: usize) -> Outcome {
        t.from_java(|t| unwind::unwind(t, frame, exception).map(|()| super::stubs().interpreter.resume as u64))
    }
    let search = a.cold(|a| {
        a.lea(S64, Rsi, Rsp.at(8));
        call_rust(a, adapter as *const ());
        a.ret();
    });
    let leave = a.label();
    a.or(S32, Rsp.at(frame::SITE), State::Throwing as i32);
    a.mov(S64, Rdx, Rax);
    a.call(search);
    a.jump_if(Cond::CARRY, leave);
    a.jump_to(Rax);
    a.bind(leave);
    pop_frame(a, Rcx);
    a.stc();
    a.ret();
}

fn emit_restart(a: &mut Assembler) {
    a.mov(S32, Rax, Rsp.at(frame::PROGRAM));
    a.mov(S32, METHOD, Rax.at(offset!(Program, method)));
    a.movzx(S16, Rax, Rax.at(offset!(Program, argument_slots)));
    load_arguments(a, Rsp.at(frame::LOCALS), Rax);
    pop_frame(a, Rax);
    a.jump_to(METHOD.at(method::ENTRY));
}

/// Drops a frame of any size, and clears the carry flag.
pub(super) fn pop_frame(a: &mut Assembler, temp: Reg) {
    a.mov(S32, temp, Rsp.at(frame::PROGRAM));
    a.mov(S32, temp, temp.at(offset!(Program, frame_size)));
    a.add(S64, Rsp, temp);
}

fn emit_land(a: &mut Assembler, unwind: Label) {
    call_slow_path(a, adapt!(slow_paths::land), unwind);
    a.test(S64, Rax, Rax);
    let leave = a.cold(|a| {
        a.pop(Rcx);
        a.jump_to(Rax);
    });
    a.jump_if(Cond::NOT_ZERO, leave);
    a.ret();
}

/// A virtual thread may come back from this on another carrier, without the registers that C keeps.
fn emit_monitor_enter(a: &mut Assembler, unwind: Label) {
    call_slow_path(a, continuations::unmounting(adapt!(slow_paths::monitor_enter) as usize) as *const (), unwind);
    a.pop(Rcx);
    interpreter::recover_step(a);
    a.push(Rcx);
    a.ret();
}

fn slow_path(a: &mut Assembler, function: *const (), unwind: Label) {
    call_slow_path(a, function, unwind);
    a.ret();
}

fn throw(a: &mut Assembler, function: *const (), unwind: Label) {
    a.or(S32, SITE, State::Throwing as i32);
    call_slow_path(a, function, unwind);
    a.ud2();
}

fn call_slow_path(a: &mut Assembler, function: *const (), unwind: Label) {
    a.lea(S64, Rsi, Rsp.at(8));
    a.mov(S32, Rsi.at(frame::SITE), SITE);
    call_rust(a, function);
    let thrown = a.cold(|a| {
        a.pop(Rcx);
        a.jump(unwind);
    });
    a.jump_if(Cond::CARRY, thrown);
}

fn emit_link_direct_call(a: &mut Assembler, unwind: Label) {
    save_arguments(a);
    call_slow_path(a, adapt!(slow_paths::link_direct_call), unwind);
    restore_arguments(a);
    a.mov(S32, METHOD, Rax);
    a.ret();
}

fn emit_dispatch(a: &mut Assembler, unwind: Label) {
    let (again, slow, checked) = (a.here(), a.label(), a.label());
    a.mov(S64, METHOD, SITE.at(offset!(Dispatch, link)));
    a.test(S64, METHOD, METHOD);
    a.jump_if(Cond::ZERO, slow);
    a.test(S64, Rdi, Rdi);
    a.jump_if(Cond::ZERO, slow);
    a.load_class(Rax, Rdi);
    count_class(a, SITE.at(offset!(Dispatch, types)), [R10, R11]);
    a.mov(S32, R10, SITE.at(offset!(Dispatch, link) + 4));
    a.test(S32, R10, R10);
    a.jump_if(Cond::ZERO, checked);
    a.find_secondary(R11, Rax, R10, slow);
    a.bind(checked);
    a.mov(S32, R10, METHOD);
    a.and(S32, R10, Link::DISPATCH);
    a.and(S32, METHOD, !Link::DISPATCH);
    select_method(a, Rax, R10, R11, slow);
    a.cmp(S32, first_class(), Rax);
    a.rarely(Cond::Equal, |a| {
        a.mov(S32, R10, METHOD);
        a.shl(S64, R10, 32);
        a.or(S64, R10, Rax);
        a.mov(S64, SITE.at(offset!(Dispatch, cache)), R10);
    });
    a.ret();

    a.bind(slow);
    save_arguments(a);
    call_slow_path(a, adapt!(slow_paths::link_dispatched_call), unwind);
    restore_arguments(a);
    a.jump(again);
}

fn emit_check_type(a: &mut Assembler) {
    let decided = a.label();
    count_class(a, SITE.at(offset!(Dispatch, types)), [Rcx, Rdx]);
    a.mov(S32, Rdx, SITE.at(offset!(Dispatch, link)));
    a.mov(S32, Rbx, Rax);
    a.check_subtype(Rax, Rdx, Rcx, decided);
    a.bts(S64, Rbx, 32);
    a.bind(decided);
    a.cmp(S32, first_class(), Rax);
    a.rarely(Cond::Equal, |a| a.mov(S64, SITE.at(offset!(Dispatch, cache)), Rbx));
    a.ret();
}

fn emit_check_store(a: &mut Assembler, unwind: Label) {
    let (null, wrong) = (a.label(), a.label());
    a.load_class(Rax, Rax);
    count_class(a, SITE.at(offset!(StoreCheck, types)), [Rcx, Rdx]);
    a.test(S64, Rbx, Rbx);
    a.jump_if(Cond::ZERO, null);
    a.load_class(Rdx, Rbx);
    a.mov(S32, Rax, Rax.at(class::COMPONENT));
    a.check_subtype(Rdx, Rax, Rcx, wrong);
    a.ret();
    a.bind(null);
    a.inc(S32, SITE.at(offset!(StoreCheck, types.nulls)));
    a.ret();
    a.bind(wrong);
    throw(a, adapt!(slow_paths::array_store, class), unwind);
}

fn first_class() -> Mem {
    SITE.at(offset!(Dispatch, types.classes))
}

/// Counts the class in `rax` in the [`TypeCounts`] at `types`.
///
/// The search has no branch, since every site with several classes comes here and would spoil its prediction.
fn count_class(a: &mut Assembler, types: Mem, [row, temp]: [Reg; 2]) {
    /// Rows are claimed or taken over at the first count, and then at this interval.
    const SAMPLE: i32 = 64;
    const ROW_SIZE: i32 = size_of::<u32>() as i32;
    let [classes, counts, others] =
        [offset!(TypeCounts, classes), offset!(TypeCounts, counts), offset!(TypeCounts, others)]
            .map(|it| types.plus(it));
    let rows_size = offset!(TypeCounts, others) - offset!(TypeCounts, counts);
    let [seen, same, empty] = [Xmm(12), Xmm(13), Xmm(14)];

    a.load_vector(Width::V128, seen, classes);
    a.broadcast(S32, same, Rax);
    a.zero_xmm(empty);
    a.vector(VectorOp::PCMPEQD, Width::V128, same, same, seen);
    a.vector(VectorOp::PCMPEQD, Width::V128, empty, empty, seen);
    a.vector(VectorOp::ORPS, Width::V128, same, same, empty);
    a.byte_signs(Width::V128, row, same);
    a.or(S32, row, 1 << rows_size);
    a.tzcnt(S32, row, row);
    a.mov(S32, temp, counts.indexed(row, 1));
    a.inc(S32, counts.indexed(row, 1));
    a.test(S32, temp, SAMPLE - 1);

    let (unlisted, done) = (a.label(), a.label());
    let sample = a.cold(|a| {
        a.cmp(S32, row, rows_size);
        a.jump_if(Cond::Equal, unlisted);
        a.cmp(S32, classes.indexed(row, 1), 0);
        a.jump_if(Cond::NotEqual, done);
        a.mov(S32, temp, Rax);
        a.zero(Rax);
        a.lock_cmpxchg(S32, classes.indexed(row, 1), temp);
        a.mov(S32, Rax, temp);
        a.jump(done);

        a.bind(unlisted);
        a.mov(S32, temp, others);
        a.shr(S32, temp, 2);
        let next = a.here();
        a.sub(S32, row, ROW_SIZE);
        a.jump_if(Cond::ZERO, done);
        a.cmp(S32, counts.indexed(row, 1), temp);
        a.jump_if(Cond::AboveOrEqual, next);
        a.mov(S32, classes.indexed(row, 1), Rax);
        a.jump(done);
    });
    a.jump_if(Cond::ZERO, sample);
    a.bind(done);
}
