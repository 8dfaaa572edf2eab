//! Calls.

use calix_codegen::x86::abi::METHOD;
use calix_codegen::x86::*;
use calix_runtime::metadata::{Method, MethodKind};
use calix_runtime::{MethodRef, linking};

use super::stack::Value;
use super::{Generator, Tier};
use crate::lower::frame::{self, State};
use crate::lower::program::{DirectCall, Dispatch, Link, Site};
use crate::x86::{intrinsics, method_handles, offset};

impl<T: Tier> Generator<'_, T> {
    pub(super) fn invoke_direct(&mut self, has_receiver: bool) {
        let needs_check = has_receiver && self.receiver_may_be_null();
        T::pass_arguments(self, 0);
        let known = self.known_link().map(method_of);
        if known.is_none() {
            let linked = self.a.label();
            let unlinked = self.miss(self.stubs.link_direct_call, linked);
            self.a.mov(S32, METHOD, self.field(offset!(DirectCall, link)));
            self.a.test(S32, METHOD, METHOD);
            self.a.jump_if(Cond::ZERO, unlinked);
            self.a.bind(linked);
        }
        if needs_check {
            self.check_not_null(Rdi);
        }
        self.count(offset!(DirectCall, count));
        self.call(known);
    }

    pub(super) fn invoke_dispatched(&mut self) {
        let needs_check = self.receiver_may_be_null();
        T::pass_arguments(self, 0);
        let is_bound =
            |link: &Link| link.low() & Link::DISPATCH == linking::Dispatch::Direct as u32 && link.high() == 0;
        if let Some(link) = self.known_link().filter(is_bound) {
            if needs_check {
                self.check_not_null(Rdi);
            }
            self.count(offset!(Dispatch, types.others));
            return self.call(Some(method_of(link)));
        }
        let selected = self.a.label();
        let miss = self.miss(self.stubs.dispatch, selected);
        if needs_check {
            self.a.test(S64, Rdi, Rdi);
            self.a.jump_if(Cond::ZERO, miss);
        }
        self.probe_cache(Rdi, miss);
        self.a.shr(S64, METHOD, 32);
        self.a.bind(selected);
        self.call(None);
    }

    /// Passes null where there is no appendix, which the callee never looks at.
    pub(super) fn invoke_with_appendix(&mut self, has_receiver: bool) {
        let link = self.link();
        let appendix = self.take_register();
        match link {
            Some(link) if link.high() == 0 => self.a.zero(appendix),
            Some(link) => self.a.mov(S64, appendix, Mem::absolute(link.high())),
            None => {
                let none = self.a.label();
                self.a.mov(S32, METHOD, Rax);
                self.a.mov(S64, appendix, Rax);
                self.a.shr(S64, appendix, 32);
                self.a.jump_if(Cond::ZERO, none);
                self.a.mov(S64, appendix, appendix.at(0));
                self.a.bind(none);
            }
        }
        self.push(Value::Reg(appendix));
        T::pass_arguments(self, 1);
        if has_receiver {
            self.check_not_null(Rdi);
        }
        self.count(offset!(DirectCall, count));
        self.call(link.map(method_of));
    }

    fn receiver_may_be_null(&mut self) -> bool {
        self.tier.site().is_none_or(|site| self.note_non_null(site.operand.into()))
    }

    /// Calls the known method, or else the one in [`METHOD`].
    fn call(&mut self, known: Option<MethodRef>) {
        match known.zip(self.tier.site()) {
            Some((method, site)) => self.call_known(method, site),
            None => self.call_selected(),
        }
        T::take_result(self);
    }

    fn call_known(&mut self, method: MethodRef, site: &'static Site) {
        let (done, unwind) = (self.a.label(), self.stubs.unwind);
        let plain_call = |a: &mut Assembler| {
            a.mov(S32, Rsp.at(frame::SITE), site.address() | State::Calling as u32);
            a.mov(S32, METHOD, method.address());
            a.call_method();
            a.jump_to_if(Cond::CARRY, unwind);
        };
        let out_of_line = |a: &mut Assembler| {
            plain_call(a);
            a.jump(done);
        };
        if let Some(intrinsic) = intrinsics::find(method) {
            let general = self.a.cold(out_of_line);
            if let intrinsics::Intrinsic::Getter(..) = intrinsic {
                // Baseline code is never invalidated, and an agent may give the getter other code.
                self.a.cmp(S32, Mem::absolute(method.address()).plus(offset!(Method, replacement)), 0);
                self.a.jump_if(Cond::NotEqual, general);
            }
            intrinsic.emit(&mut self.a, general);
        } else if let MethodKind::Polymorphic(kind) = method.kind {
            // In line, each site has a prediction of its own for the jump.
            let general = self.a.cold(out_of_line);
            method_handles::select_target(&mut self.a, kind, method.argument_slots.into(), general);
            self.call_selected();
        } else {
            plain_call(&mut self.a);
        }
        self.a.bind(done);
    }

    fn call_selected(&mut self) {
        self.note_site(State::Calling);
        self.a.call_method();
        self.a.jump_to_if(Cond::CARRY, self.stubs.unwind);
        T::recover_registers(self);
    }
}

fn method_of(link: Link) -> MethodRef {
    // SAFETY: the link of a call holds a method.
    unsafe { MethodRef::from_address(link.low() & !Link::DISPATCH) }
}
