//! The interpreter: one handler for each opcode, which ends by jumping to that of the next site.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use calix_classfile::bytecode::Condition;
use calix_codegen::x86::abi::{METHOD, RESULT, thread};
use calix_codegen::x86::*;
use calix_layout::thread::STACK_LIMIT;
use calix_runtime::metadata::Method;
use calix_runtime::{MethodRef, Outcome, Thread, Throws, flags};

use super::calls::{call_rust, load_arguments, restore_arguments, save_arguments, store_arguments};
use super::generator::stack::Stack;
use super::generator::{Generator, SITE, Tier};
use super::lower_stubs::{LowerStubs, pop_frame};
use super::{Installed, offset};
use crate::code_space::BlobKind;
use crate::lower::frame::{self, SLOT_SIZE, State};
use crate::lower::program::{Edge, Format, Landing, Opcode, Program, Site, Switch};

/// The address of the bottom of the operand stack.
const STACK: Reg = R14;
/// The depth of the operand stack before the current step.
const DEPTH: Reg = Rbp;
/// No step looks deeper into the stack than this, but for the arguments of a call.
const WINDOW: usize = 4;
/// A frame up to this size is built before the stack is checked. The stack's reserve has room for that.
pub(super) const SMALL_FRAME: u32 = 4096;

/// Where code outside the interpreter enters it. All but `entry` expect a lower frame on top of the stack.
pub struct Entries {
    /// For a call of any method that has bytecode.
    pub entry: usize,
    /// Runs the frame's site.
    pub resume: usize,
    /// These two are returned to from the call that the frame's site makes.
    pub after_direct_call: usize,
    pub after_dispatched_call: usize,
    /// Throws the exception in the result register at the frame's site.
    pub throw: usize,
}

struct Interpreter {
    /// The table of handlers, by opcode.
    table: Label,
}

pub(super) fn generate(stubs: &LowerStubs) -> Entries {
    let mut a = super::assembler();
    let table = a.data(64, &[0; Opcode::LIMIT * size_of::<usize>()]);
    let (counts, profiles) = (flags().compile, flags().compile && flags().optimize);
    let mut g = Generator { a, tier: Interpreter { table }, stack: Stack::default(), stubs, counts, profiles };
    let entry = emit_entry(&mut g);
    let resume = g.a.here();
    Interpreter::recover_registers(&mut g);
    dispatch(&mut g);
    let [after_direct_call, after_dispatched_call] = [Format::DirectCall, Format::Dispatch].map(|format| {
        let start = g.a.here();
        g.a.jump_to_if(Cond::CARRY, stubs.unwind);
        Interpreter::recover_registers(&mut g);
        Interpreter::take_result(&mut g);
        advance(&mut g, format);
        start
    });
    let handlers: Vec<_> = Opcode::all().map(|opcode| (opcode, emit_handler(&mut g, opcode))).collect();

    let installed = Installed::new(g.a, BlobKind::Interpreter, "interpreter");
    let address = |label| installed.address(label) as usize;
    // SAFETY: that is the table in the code's data, which nothing reads yet.
    let table = unsafe { &*(address(table) as *const [AtomicUsize; Opcode::LIMIT]) };
    handlers.into_iter().for_each(|(opcode, handler)| table[opcode.index()].store(address(handler), Relaxed));
    Entries {
        entry: address(entry),
        resume: address(resume),
        after_direct_call: address(after_direct_call),
        after_dispatched_call: address(after_dispatched_call),
        throw: stubs.unwind as usize,
    }
}

fn emit_entry(g: &mut Generator<Interpreter>) -> Label {
    let a = &mut g.a;
    let (entry, fits) = (a.here(), a.label());
    let untranslated = a.cold(|a| {
        save_arguments(a);
        a.mov(S32, Rsi, METHOD);
        call_rust(a, translate as *const ());
        restore_arguments(a);
        a.jump_if(Cond::NO_CARRY, entry);
        a.ret();
    });
    let large = a.cold(|a| {
        a.mov(S64, R11, thread(STACK_LIMIT));
        a.add(S64, R11, R10);
        a.cmp(S64, Rsp, R11);
        a.jump_if(Cond::AboveOrEqual, fits);
        call_rust(a, overflow as *const ());
        a.ret();
    });
    a.mov(S32, Rax, METHOD.at(offset!(Method, program)));
    a.test(S32, Rax, Rax);
    a.jump_if(Cond::ZERO, untranslated);
    a.mov(S32, R10, Rax.at(offset!(Program, frame_size)));
    a.cmp(S32, R10, SMALL_FRAME);
    a.jump_if(Cond::Above, large);
    a.bind(fits);
    a.sub(S64, Rsp, R10);
    a.mov(S32, Rsp.at(frame::PROGRAM), Rax);
    a.movzx(S16, R10, Rax.at(offset!(Program, argument_slots)));
    store_arguments(a, Rsp.at(frame::LOCALS), Some(R10));
    a.lea(S32, SITE, Rax.at(size_of::<Program>() as i32));
    a.mov(S32, STACK, Rax.at(offset!(Program, stack_offset)));
    a.add(S64, STACK, Rsp);
    dispatch(g);
    entry
}

/// The arguments are in flight, so only a failure may reach a safepoint.
extern "C" fn translate(t: &mut Thread, method: MethodRef) -> Outcome {
    /// A generous guess at what a byte of code takes in a program.
    const EXPANSION: usize = 48;
    t.from_java(|t| {
        t.reserve_for_method(method.holder.loader, EXPANSION * method.body().map_or(0, |body| body.code.len()))?;
        Program::of(method).map(drop).map_err(|error| t.throw("java/lang/VerifyError", format!("{error} in {method}")))
    })
}

extern "C" fn overflow(t: &mut Thread) -> Outcome {
    t.from_java(|t| -> Throws<()> { Err(t.throw_stack_overflow()) })
}

fn emit_handler(g: &mut Generator<Interpreter>, opcode: Opcode) -> Label {
    g.a.align(16);
    let start = g.a.here();
    g.a.movzx(S16, DEPTH, SITE.at(offset!(Site, depth)));
    g.stack.reset(WINDOW);
    g.emit(opcode.step());
    if opcode.step().falls_through() {
        g.flush();
        advance(g, opcode.format());
    }
    start
}

fn advance(g: &mut Generator<Interpreter>, format: Format) {
    g.a.add(S32, SITE, format.size() as i32);
    dispatch(g);
}

fn dispatch(g: &mut Generator<Interpreter>) {
    g.a.movzx(S16, Rax, SITE.at(offset!(Site, opcode)));
    g.a.jump_to(Mem::of(g.tier.table).indexed(Rax, 8));
}

/// Puts the number of the site's arguments in `count`, and gives the place of the first. [`DEPTH`] is lost.
fn first_argument(a: &mut Assembler, count: Reg) -> Mem {
    a.movzx(S16, DEPTH, SITE.at(offset!(Site, depth)));
    a.movzx(S16, count, SITE.at(offset!(Site, operand)));
    a.sub(S32, DEPTH, count);
    STACK.at(0).indexed(DEPTH, SLOT_SIZE as u8)
}

/// Sets all of the interpreter's registers from the frame, as they are within a step.
pub(super) fn recover_step(a: &mut Assembler) {
    recover_site_and_stack(a);
    a.movzx(S16, DEPTH, SITE.at(offset!(Site, depth)));
}

fn recover_site_and_stack(a: &mut Assembler) {
    a.mov(S32, SITE, Rsp.at(frame::SITE));
    a.and(S32, SITE, !(State::Throwing as i32));
    a.mov(S32, STACK, Rsp.at(frame::PROGRAM));
    a.mov(S32, STACK, STACK.at(offset!(Program, stack_offset)));
    a.add(S64, STACK, Rsp);
}

impl Tier for Interpreter {
    fn site(&self) -> Option<&'static Site> {
        None
    }

    fn stack_slot(&self, position: usize) -> Mem {
        STACK.at(SLOT_SIZE * (position as i32 - WINDOW as i32)).indexed(DEPTH, SLOT_SIZE as u8)
    }

    fn jump(g: &mut Generator<Self>, edge: i32) {
        g.a.mov(S32, SITE, SITE.at(edge + offset!(Edge, target)));
        dispatch(g);
    }

    fn jump_to_case(g: &mut Generator<Self>) {
        g.a.mov(S32, SITE, SITE.at(offset!(Switch, default.target)).indexed(Rax, 2));
        dispatch(g);
    }

    fn take_branch_on_sign(_: &mut Generator<Self>) -> Option<Condition> {
        None
    }

    fn land(g: &mut Generator<Self>) {
        let compiled = g.a.cold(|a| a.jump_to(Rax));
        g.a.mov(S32, Rax, SITE.at(offset!(Landing, baseline)));
        g.a.test(S32, Rax, Rax);
        g.a.jump_if(Cond::NOT_ZERO, compiled);
    }

    /// Registers beyond the last argument get whatever lies above it on the stack.
    fn pass_arguments(g: &mut Generator<Self>, extra: u16) {
        g.flush();
        let first = first_argument(&mut g.a, Rax);
        g.a.lea(S64, R10, first);
        if extra > 0 {
            g.a.add(S32, Rax, i32::from(extra));
        }
        load_arguments(&mut g.a, R10.at(0), Rax);
    }

    fn recover_registers(g: &mut Generator<Self>) {
        recover_site_and_stack(&mut g.a);
    }

    /// The frame has a spare slot, so a call with no result can store one too.
    fn take_result(g: &mut Generator<Self>) {
        let first = first_argument(&mut g.a, Rcx);
        g.a.mov(S64, first, RESULT);
    }

    fn pop_frame(g: &mut Generator<Self>) {
        pop_frame(&mut g.a, Rcx);
    }
}
