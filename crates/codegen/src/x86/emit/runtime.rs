//! Calls, and the instructions whose slow paths go to the runtime.

use calix_code::{ClassId, Stub, Target};
use calix_ir::Callee;
use calix_layout::{class, object, thread};

use super::{Emitter, leave};
use crate::moves;
use crate::site_table::Occasion;
use crate::x86::abi::{self, ARGUMENTS, METHOD, RESULT};
use crate::x86::operation::{Arguments, OnThrow, Source, Test};
use crate::x86::*;

impl Emitter<'_> {
    pub(super) fn call(&mut self, callee: Callee, arguments: &Arguments, on_throw: OnThrow) {
        self.pass(arguments);
        let (receiver, returned) = (ARGUMENTS[0], self.a.label());
        match callee {
            Callee::Direct(method) => self.a.mov(S32, METHOD, Target::Method(method)),
            Callee::Virtual { index, .. } => {
                self.a.load_class(METHOD, receiver);
                self.a.select_virtual(METHOD, index);
            }
            Callee::Interface { interface, index, .. } => {
                let missing = self.out_of_line(Occasion::Return, |a| {
                    a.mov(S32, ARGUMENTS[1], Target::Class(interface));
                    call_stub(a, Stub::ThrowIncompatibleClassChange, |a| a.jump(returned))
                });
                self.a.load_class(Rax, receiver);
                self.a.select_interface(Rax, Target::Class(interface), index, missing);
            }
            Callee::Indirect | Callee::Stub(_) => {}
        }
        if let Callee::Stub(stub) = callee {
            self.a.call(Target::Stub(stub))
        } else {
            self.a.call_method()
        }
        self.note_site(self.a.position(), Occasion::Return);
        self.a.bind(returned);

        let threw = match on_throw {
            OnThrow::Edge if self.following == Some(self.successor(1)) => {
                return self.a.jump_if(Cond::NO_CARRY, self.successor(0));
            }
            OnThrow::Edge => return self.fork(Cond::CARRY, self.successor(1), self.successor(0)),
            OnThrow::Unwind => self.unwind(),
            OnThrow::Deoptimize(why) => self.deoptimization(Occasion::Rethrow(RESULT.into(), why)),
        };
        self.a.jump_if(Cond::CARRY, threw);
    }

    pub(super) fn leaf(&mut self, stub: Stub, arguments: &Arguments) {
        self.pass(arguments);
        self.a.call(Target::Stub(stub));
    }

    fn pass(&mut self, arguments: &Arguments) {
        let mut copies =
            arguments.iter().map(|&(to, value)| (to, self.place(value), self.function.kind(value))).collect();
        moves::sequence(&mut copies, |step| self.step(step));
        if arguments.iter().all(|&(_, value)| self.function.kind(value).words() <= 2) {
            self.clear_upper_halves();
        }
    }

    fn unwind(&mut self) -> Label {
        *self.unwind.get_or_insert_with(|| self.a.cold(|a| leave(a, self.frame_size, true)))
    }

    pub(super) fn guard(&mut self, test: Test) {
        let (passed, failed) = (self.a.label(), self.deoptimization(Occasion::Return));
        let condition = self.test(test, passed, failed);
        self.a.jump_if(!condition, failed);
        self.a.bind(passed);
    }

    pub(super) fn deoptimize(&mut self) {
        self.safekeeping().save(&mut self.a);
        let site = call_stub(&mut self.a, Stub::Deoptimize, Assembler::int3);
        self.note_site(site, Occasion::Return);
    }

    fn deoptimization(&mut self, occasion: Occasion) -> Label {
        self.out_of_line(occasion, |a| call_stub(a, Stub::Deoptimize, Assembler::int3))
    }

    pub(super) fn poll(&mut self, at_entry: bool) {
        let (resume, unwind) = (self.a.label(), at_entry.then(|| self.unwind()));
        let slow = self.slow_path(if at_entry { Stub::EntryPoll } else { Stub::Poll }, &[], resume, |a| {
            if let Some(unwind) = unwind {
                a.jump_if(Cond::CARRY, unwind);
            }
        });
        if self.count_polls {
            self.a.sub(S64, abi::thread(calix_layout::thread::POLL_COUNTDOWN), 1);
            self.a.jump_if(Cond::Sign, slow);
        }
        self.a.poll(slow);
        self.a.bind(resume);
    }

    pub(super) fn new_instance(&mut self, to: Reg, class: ClassId, size: Source) {
        let (class, size, temp) = (Operand::from(Target::Class(class)), self.source(size), self.temporary(0));
        self.with_slow_path(Stub::NewInstance, &[class], Some(to), |a, slow| a.allocate(to, class, size, temp, slow));
    }

    pub(super) fn new_array(&mut self, to: Reg, class: Source, length: Source, element_size_log2: Option<u8>) {
        const SLACK: i32 = object::ALIGNMENT as i32 - 1;
        let (class, length, temp) = (self.source(class), self.source(length), self.temporary(0));
        self.with_slow_path(Stub::NewArray, &[class, length], Some(to), |a, slow| {
            let size: Operand = match (length, element_size_log2) {
                (Operand::Reg(length), Some(log2)) => return a.allocate_array(to, class, length, log2, temp, slow),
                (Operand::Imm(length), Some(log2)) => {
                    ((object::ARRAY_BASE[usize::from(log2)] + (length.value << log2) + SLACK) & !SLACK).into()
                }
                _ => {
                    a.movzx(S8, Rcx, class.at(class::ELEMENT_SIZE_LOG2));
                    a.mov(S32, temp, length);
                    a.shl(S64, temp, Rcx);
                    a.mov(S32, Rcx, class.at(class::SIZE));
                    a.lea(S64, temp, temp.at(SLACK).indexed(Rcx, 1));
                    a.and(S64, temp, !SLACK);
                    temp.into()
                }
            };
            a.allocate(to, class, size, temp, slow);
            a.mov(S32, to.at(object::ARRAY_LENGTH), length);
        });
    }

    pub(super) fn monitor_enter(&mut self, object: Reg) {
        let temps = [self.temporary(0), self.temporary(1)];
        self.with_slow_path(Stub::MonitorEnter, &[object.into()], None, |a, slow| a.enter_monitor(object, temps, slow));
    }

    pub(super) fn monitor_exit(&mut self, object: Reg) {
        let temp = self.temporary(0);
        self.with_slow_path(Stub::MonitorExit, &[object.into()], None, |a, slow| a.exit_monitor(object, temp, slow));
    }

    /// Emits a fast path, which may give up and have a preserving stub do its work.
    fn with_slow_path(
        &mut self,
        stub: Stub,
        arguments: &[Operand],
        result: Option<Reg>,
        fast_path: impl FnOnce(&mut Assembler, Label),
    ) {
        let done = self.a.label();
        let slow = self.slow_path(stub, arguments, done, |a| {
            if let Some(result) = result {
                a.mov(S64, result, abi::thread(thread::STUB_RESULT));
            }
        });
        fast_path(&mut self.a, slow);
        self.a.bind(done);
    }

    /// Emits cold code that calls a preserving stub, takes its outcome, and goes on at `resume` with all registers.
    fn slow_path(
        &mut self,
        stub: Stub,
        arguments: &[Operand],
        resume: Label,
        take: impl FnOnce(&mut Assembler),
    ) -> Label {
        let kept = self.safekeeping();
        self.out_of_line(Occasion::Return, |a| {
            for (index, &argument) in (0..).zip(arguments) {
                a.mov(S64, abi::thread(thread::STUB_ARGUMENTS + 8 * index), argument);
            }
            call_stub(a, stub, |a| {
                take(a);
                kept.restore(a);
                a.jump(resume);
            })
        })
    }

    /// Emits cold code that saves the vectors and makes one call, of which `emit` gives the return address. Code that
    /// goes on afterwards is a [slow path](Self::slow_path).
    fn out_of_line(&mut self, occasion: Occasion, emit: impl FnOnce(&mut Assembler) -> Position) -> Label {
        let (mut return_address, kept) = (self.a.position(), self.safekeeping());
        let start = self.a.cold(|a| {
            kept.save(a);
            return_address = emit(a);
        });
        self.note_site(return_address, occasion);
        start
    }

    fn note_site(&mut self, position: Position, occasion: Occasion) {
        self.sites.extend(self.function.instructions[self.position].site.map(|site| (position, site, occasion)));
    }
}

/// Gives the return address. Something always follows, so that the address lies within the code.
fn call_stub(a: &mut Assembler, stub: Stub, then: impl FnOnce(&mut Assembler)) -> Position {
    a.call(Target::Stub(stub));
    let return_address = a.position();
    then(a);
    return_address
}
