//! Monitors, and the checks of structured locking.

use calix_classfile::Kind;
use calix_codegen::x86::abi::thread;
use calix_codegen::x86::*;
use calix_layout::thread::{LOCK_BASE, LOCK_REENTERED, LOCK_TOP};
use calix_layout::{class, method};

use super::stack::local;
use super::{Generator, Tier};
use crate::lower::frame::{LOCK_MARK, PROGRAM};
use crate::lower::program::Program;
use crate::x86::offset;

impl<T: Tier> Generator<'_, T> {
    pub(super) fn note_locks(&mut self) {
        self.load_lock_stack_size();
        self.a.mov(S64, Rsp.at(LOCK_MARK), Rax);
    }

    pub(super) fn lock_receiver(&mut self) {
        self.a.mov(S64, Rdx, local(0));
        self.enter(Rdx);
    }

    pub(super) fn lock_class(&mut self) {
        self.a.mov(S32, Rdx, Rsp.at(PROGRAM));
        for step in [offset!(Program, method), method::HOLDER, class::MIRROR] {
            self.a.mov(S32, Rdx, Rdx.at(step));
        }
        self.a.mov(S64, Rdx, Rdx.at(0));
        self.enter(Rdx);
    }

    /// The method's own monitor is the last on the lock stack, whatever has become of local 0.
    pub(super) fn unlock(&mut self) {
        self.check_locks(1);
        let done = self.a.label();
        let slow = self.slow_path(self.stubs.unlock, done);
        self.a.mov(S64, Rdx, thread(LOCK_TOP));
        self.a.mov(S64, Rdx, Rdx.at(-8));
        self.a.and(S64, Rdx, !(LOCK_REENTERED as i32));
        self.a.exit_monitor(Rdx, Rcx, slow);
        self.a.bind(done);
    }

    /// Throws unless the frame holds exactly this many monitors.
    pub(super) fn check_locks(&mut self, count: i32) {
        self.compare_locks(count);
        self.throw_if(Cond::NotEqual, self.stubs.monitor_state, |_| {});
    }

    pub(super) fn monitor_enter(&mut self) {
        let object = self.peek_register();
        self.check_not_null(object);
        self.enter(object);
        self.pop(Kind::Reference);
    }

    pub(super) fn monitor_exit(&mut self) {
        let (object, done) = (self.peek_register(), self.a.label());
        self.check_not_null(object);
        let slow = self.slow_path(self.stubs.monitor_exit, done);
        self.compare_locks(0);
        self.a.jump_if(Cond::LessOrEqual, slow);
        self.a.exit_monitor(object, Rcx, slow);
        self.a.bind(done);
        self.pop(Kind::Reference);
    }

    fn enter(&mut self, object: Reg) {
        let done = self.a.label();
        let slow = self.slow_path(self.stubs.monitor_enter, done);
        self.a.enter_monitor(object, [Rax, Rcx], slow);
        self.a.bind(done);
    }

    /// Compares the number of monitors that the frame holds with `count`.
    fn compare_locks(&mut self, count: i32) {
        self.load_lock_stack_size();
        self.a.sub(S64, Rax, Rsp.at(LOCK_MARK));
        self.a.cmp(S64, Rax, count * size_of::<usize>() as i32);
    }

    fn load_lock_stack_size(&mut self) {
        self.a.mov(S64, Rax, thread(LOCK_TOP));
        self.a.sub(S64, Rax, thread(LOCK_BASE));
    }
}
