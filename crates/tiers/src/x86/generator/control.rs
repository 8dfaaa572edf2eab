//! Landings, jumps, switches, returns and throws.

use calix_classfile::bytecode::Condition;
use calix_classfile::{BasicType, Kind};
use calix_codegen::x86::abi::RESULT;
use calix_codegen::x86::*;

use super::arithmetic::{narrow, size};
use super::stack::Source;
use super::{Generator, SITE, Tier};
use crate::lower::frame::{self, State};
use crate::lower::program::{Branch, Case, Goto, Landing, Switch};
use crate::x86::offset;

const _: () = assert!(size_of::<Case>() == 16 && offset!(Switch, default) + 16 == size_of::<Switch>() as i32);

impl<T: Tier> Generator<'_, T> {
    pub(super) fn landing(&mut self) {
        self.flush();
        T::land(self);
        let resume = self.a.label();
        let slow = self.miss(self.stubs.land, resume);
        if self.counts {
            self.a.dec(S32, self.field(offset!(Landing, countdown)));
            self.a.jump_if(Cond::Sign, slow);
        }
        self.a.poll(slow);
        self.a.bind(resume);
    }

    pub(super) fn goto(&mut self) {
        self.flush();
        self.count(offset!(Goto, edge.count));
        T::jump(self, offset!(Goto, edge));
    }

    pub(super) fn if_zero(&mut self, kind: Kind, condition: Condition) {
        match self.pop(kind) {
            Source::Mem(place) => self.a.cmp(size(kind), place, 0),
            other => {
                let value = self.in_register(other);
                self.a.test(size(kind), value, value);
            }
        }
        self.branch(signed(condition));
    }

    pub(super) fn if_compare(&mut self, kind: Kind, condition: Condition) {
        let (right, left) = (self.pop_operand(kind), self.pop_register(kind));
        self.a.cmp(size(kind), left, right);
        self.branch(signed(condition));
    }

    /// Ends a branch whose flags are set. Each way costs one count and one jump.
    pub(super) fn branch(&mut self, taken: Cond) {
        self.flush();
        let not_taken = self.a.label();
        self.a.jump_if(!taken, not_taken);
        self.count(offset!(Branch, taken.count));
        T::jump(self, offset!(Branch, taken));
        self.a.bind(not_taken);
        self.count(offset!(Branch, not_taken));
    }

    pub(super) fn switch(&mut self, is_dense: bool) {
        let key = self.pop_register(Kind::Int);
        self.flush();
        // The keys by the number of their edge; the cases start at 1.
        let keys = self.field(offset!(Switch, default) + offset!(Case, key));
        let case_count = self.field(offset!(Switch, case_count));
        let a = &mut self.a;
        a.zero(Rax);
        if is_dense {
            a.sub(S32, key, keys.plus(size_of::<Case>() as i32));
            a.lea(S32, Rcx, Mem::absolute(8).indexed(key, 8));
            a.cmp(S32, key, case_count);
            a.cmov(Cond::Below, S32, Rax, Rcx);
        } else {
            search(a, keys, case_count, key);
        }
        if self.profiles {
            self.a.inc(S32, self.field(offset!(Switch, default.count)).indexed(Rax, 2));
        }
        T::jump_to_case(self);
    }

    pub(super) fn return_value(&mut self, basic_type: BasicType) {
        self.pop(basic_type.kind().expect("the result is not void")).load(&mut self.a, RESULT);
        narrow(&mut self.a, basic_type, RESULT);
        self.return_void();
    }

    pub(super) fn return_void(&mut self) {
        T::pop_frame(self);
        self.a.ret();
    }

    pub(super) fn throw(&mut self) {
        let exception = self.pop_non_null();
        self.a.mov(S64, RESULT, exception);
        self.note_site(State::Throwing);
        self.a.jump_to(self.stubs.unwind);
    }

    /// Writes the current site to the frame.
    pub(super) fn note_site(&mut self, state: State) {
        if let Some(site) = self.tier.site() {
            return self.a.mov(S32, Rsp.at(frame::SITE), site.address() | state as u32);
        }
        self.a.lea(S32, R11, SITE.at(state as i32));
        self.a.mov(S32, Rsp.at(frame::SITE), R11);
    }
}

/// Finds 8 times the number of the edge for `key`, in `rax`, which starts as zero.
///
/// It halves the range of edges in which lies the last whose key is not greater. The default stands for the least key.
fn search(a: &mut Assembler, keys: Mem, case_count: Mem, key: Reg) {
    let (length, half, middle) = (Rcx, Rdx, Rbx);
    let test = a.label();
    a.mov(S32, length, case_count);
    a.inc(S32, length);
    a.jump(test);
    let halve = a.here();
    a.sub(S32, length, half);
    a.lea(S32, middle, Rax.at(0).indexed(half, 8));
    a.cmp(S32, key, keys.indexed(middle, 2));
    a.cmov(Cond::GreaterOrEqual, S32, Rax, middle);
    a.bind(test);
    a.mov(S32, half, length);
    a.shr(S32, half, 1);
    a.jump_if(Cond::NOT_ZERO, halve);
    a.cmp(S32, key, keys.indexed(Rax, 2));
    a.cmov(Cond::NotEqual, S32, Rax, half);
}

pub(super) fn signed(condition: Condition) -> Cond {
    match condition {
        Condition::Eq => Cond::Equal,
        Condition::Ne => Cond::NotEqual,
        Condition::Lt => Cond::Less,
        Condition::Ge => Cond::GreaterOrEqual,
        Condition::Gt => Cond::Greater,
        Condition::Le => Cond::LessOrEqual,
    }
}
