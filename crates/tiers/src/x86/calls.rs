//! Calls between Java code and Rust.

use calix_codegen::x86::abi::{ARGUMENTS, C_CALLEE_SAVED, METHOD, THREAD, overflow_argument, thread};
use calix_codegen::x86::*;
use calix_layout::method::{ENTRY, MAX_ARGUMENTS, REGISTER_ARGUMENTS};
use calix_layout::thread::LAST_JAVA_SP;
use calix_runtime::metadata::Method;
use calix_runtime::{MethodRef, Outcome, Thread};

use super::{Installed, install, offset};
use crate::code_space::BlobKind;
use crate::native::{self, NativeFrame};

/// Calls a method with the arguments in the thread's area.
type EnterJava = unsafe extern "C" fn(&mut Thread, MethodRef) -> Outcome;

pub struct CallStubs {
    pub enter_java: EnterJava,
    /// The entry of a method that has been replaced.
    pub forward: usize,
    /// The entry of a snapshot's method until it has its real one.
    pub revive: usize,
    /// By whether the method is synchronized, then by whether it has more arguments than registers.
    native: [[u32; 2]; 2],
}

impl CallStubs {
    pub fn native_entry(&self, method: MethodRef) -> u32 {
        let is_long = usize::from(method.argument_slots) > REGISTER_ARGUMENTS;
        self.native[usize::from(method.is_synchronized())][usize::from(is_long)]
    }
}

pub(super) fn generate() -> CallStubs {
    let revive = install(BlobKind::Stub, "revive stub", revive);
    let address = install(BlobKind::Entry, "entry stub", enter_java);
    // SAFETY: the stub follows the C convention for this signature.
    let enter_java = unsafe { std::mem::transmute::<usize, EnterJava>(address) };

    let forward = install(BlobKind::Stub, "call of a replaced method", |a| {
        a.mov(S32, METHOD, METHOD.at(offset!(Method, replacement)));
        a.jump_to(METHOD.at(ENTRY));
    });

    let mut a = super::assembler();
    let labels = [false, true].map(|is_synchronized| {
        [REGISTER_ARGUMENTS, MAX_ARGUMENTS].map(|slots| call_native(&mut a, is_synchronized, slots))
    });
    let installed = Installed::new(a, BlobKind::Native, "native stub");
    CallStubs { enter_java, forward, revive, native: labels.map(|pair| pair.map(|label| installed.address(label))) }
}

fn revive(a: &mut Assembler) {
    save_arguments(a);
    a.mov(S32, Rsi, METHOD);
    call_rust(a, crate::snapshot::revive as *const ());
    restore_arguments(a);
    a.jump_to(METHOD.at(offset!(Method, entry)));
}

/// The first word of the entry frame is the anchor that was current when Java code was last left.
fn enter_java(a: &mut Assembler) {
    C_CALLEE_SAVED.into_iter().for_each(|register| a.push(register));
    a.mov(S64, THREAD, Rdi);
    a.mov(S32, METHOD, Rsi);
    a.push(thread(LAST_JAVA_SP));
    restore_arguments(a);
    a.call_method();
    a.mov(S32, Rdx, 0);
    a.set(Cond::CARRY, Rdx);
    a.pop(thread(LAST_JAVA_SP));
    C_CALLEE_SAVED.into_iter().rev().for_each(|register| a.pop(register));
    a.ret();
}

fn call_native(a: &mut Assembler, is_synchronized: bool, slots: usize) -> Label {
    let size = NativeFrame::size_for(slots) as i32;
    a.align(16);
    let entry = a.here();
    a.sub(S64, Rsp, size);
    // The upper half clears the count of monitors.
    a.mov(S32, METHOD, METHOD);
    a.mov(S64, Rsp.at(native::METHOD), METHOD);
    a.movzx(S16, Rax, METHOD.at(offset!(Method, argument_slots)));
    store_arguments(a, Rsp.at(native::SLOTS), (slots > REGISTER_ARGUMENTS).then_some(Rax));
    a.mov(S64, thread(LAST_JAVA_SP), Rsp);
    a.mov(S64, Rdi, THREAD);
    a.lea(S64, Rsi, Rsp.at(native::SLOTS));
    a.mov(S32, Rdx, METHOD);
    if is_synchronized {
        call_c(a, native::call_synchronized as *const ());
    } else {
        a.call(METHOD.at(offset!(Method, native_function)));
    }
    a.add(S64, Rsp, size);
    carry_from_outcome(a);
    a.ret();
    entry
}

/// Calls a C function through `rax`.
pub(super) fn call_c(a: &mut Assembler, function: *const ()) {
    a.mov_constant(Rax, function as i64);
    a.call(Rax);
}

/// Calls a Rust function on behalf of the Java frame whose return address is on top of the stack.
///
/// The function takes the thread, then `rsi`, `rdx` and `rcx`, and gives an [`Outcome`]. That is left in `rax` and the
/// carry flag, as by a Java method. The registers that C keeps are kept.
pub(super) fn call_rust(a: &mut Assembler, function: *const ()) {
    a.lea(S64, Rax, Rsp.at(8));
    a.mov(S64, thread(LAST_JAVA_SP), Rax);
    a.mov(S64, Rdi, THREAD);
    a.push(Rax);
    call_c(a, function);
    a.pop(Rcx);
    carry_from_outcome(a);
}

fn carry_from_outcome(a: &mut Assembler) {
    a.neg(S32, Rdx);
}

/// Puts the argument registers in the thread's area, next to the other arguments.
pub(super) fn save_arguments(a: &mut Assembler) {
    ARGUMENTS.into_iter().enumerate().for_each(|(slot, register)| a.mov(S64, overflow_argument(slot), register));
}

/// Undoes [`save_arguments`], and keeps the flags.
pub(super) fn restore_arguments(a: &mut Assembler) {
    ARGUMENTS.into_iter().enumerate().for_each(|(slot, register)| a.mov(S64, register, overflow_argument(slot)));
}

/// Stores all argument registers from `first` on. With `count`, which is lost, any further arguments follow.
pub(super) fn store_arguments(a: &mut Assembler, first: Mem, count: Option<Reg>) {
    ARGUMENTS.into_iter().zip(0..).for_each(|(register, slot)| a.mov(S64, first.plus(8 * slot), register));
    if let Some(count) = count {
        copy_overflow(a, first, overflow_argument(0), count);
    }
}

/// Loads all argument registers from `first` on, and passes any further arguments. `count` is lost.
pub(super) fn load_arguments(a: &mut Assembler, first: Mem, count: Reg) {
    copy_overflow(a, overflow_argument(0), first, count);
    ARGUMENTS.into_iter().zip(0..).for_each(|(register, slot)| a.mov(S64, register, first.plus(8 * slot)));
}

/// Copies the slots that have no register, through `r11`.
fn copy_overflow(a: &mut Assembler, to: Mem, from: Mem, count: Reg) {
    a.cmp(S32, count, REGISTER_ARGUMENTS as i32);
    a.rarely(Cond::Above, |a| {
        let next = a.here();
        a.dec(S32, count);
        a.mov(S64, R11, from.indexed(count, 8));
        a.mov(S64, to.indexed(count, 8), R11);
        a.cmp(S32, count, REGISTER_ARGUMENTS as i32);
        a.jump_if(Cond::Above, next);
    });
}

/// Selects the method for `class` by a `Dispatch` in `dispatch`, from the resolved method in [`METHOD`].
///
/// `dispatch` and `temp` are lost. Goes to `missing`, with [`METHOD`] unchanged, if the class lacks the interface.
pub(super) fn select_method(a: &mut Assembler, class: Reg, dispatch: Reg, temp: Reg, missing: Label) {
    use calix_layout::class::SecondarySuper;
    use calix_layout::method::{DISPATCH_INDEX, HOLDER};
    use calix_runtime::linking::Dispatch;

    let (interface, done) = (a.label(), a.label());
    a.cmp(S32, dispatch, Dispatch::Virtual as i32);
    a.jump_if(Cond::Below, done);
    a.jump_if(Cond::Above, interface);
    a.mov(S32, temp, METHOD.at(DISPATCH_INDEX));
    a.select_virtual(class, temp);
    a.jump(done);
    a.bind(interface);
    a.mov(S32, dispatch, METHOD.at(HOLDER));
    a.find_secondary(temp, class, dispatch, missing);
    a.mov(S32, temp, temp.at(offset!(SecondarySuper, methods)));
    a.mov(S32, METHOD, METHOD.at(DISPATCH_INDEX));
    a.mov(S32, METHOD, temp.at(0).indexed(METHOD, 4));
    a.bind(done);
}
