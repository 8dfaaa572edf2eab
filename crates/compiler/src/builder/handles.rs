//! The primitives of method handles. With a constant handle or member they are ordinary calls.

use calix_ir::{Op, Stamp, Type};

use super::Builder;
use super::calls::{Arguments, Invocation};
use crate::{Implementation, MethodName};

impl Builder<'_> {
    /// Ends the current path if the invocation is of such a primitive, and its target is known.
    pub(super) fn follow_handle(&mut self, invocation: &Invocation) -> bool {
        let constant =
            |argument| if let Op::Object(object) = self.e.op(self.e.uncast(argument)) { Some(object) } else { None };
        match (self.host.method(invocation.method).implementation, &invocation.arguments[..]) {
            (Implementation::InvokeBasic, &[handle, ..]) => {
                let Some(method) = constant(handle).and_then(|handle| self.host.handle_entry(handle)) else {
                    return false;
                };
                self.add_target(Invocation { method, ..invocation.clone() });
            }
            (Implementation::LinkToMember, &[ref arguments @ .., member]) => {
                let Some(call) = constant(member).and_then(|member| self.host.member_call(member)) else {
                    return false;
                };
                self.remark(format_args!("followed a method handle to {}", MethodName(self.host, call.method)));
                if let Some(arguments) = self.restore_types(call.method, arguments.into()) {
                    self.dispatch(call, arguments, invocation.share);
                }
            }
            _ => return false,
        }
        true
    }

    /// Lambda forms pass every reference as an `Object`, though the handle's type has made sure of its class.
    fn restore_types(&mut self, method: calix_code::MethodId, mut arguments: Arguments) -> Option<Arguments> {
        let info = self.host.method(method);
        let mut stamps = Vec::new();
        if !info.access.is_static() {
            arguments[0] = self.null_check(arguments[0])?;
            let is_interface = self.host.class_facts(info.holder).is_interface;
            stamps.push(if is_interface { Stamp::NON_NULL } else { Stamp::instance(info.holder, self.e.oracle) });
        }
        stamps.extend(info.descriptor.parameters().map(|parameter| self.declared_stamp(info.holder, parameter)));
        for (argument, stamp) in arguments.iter_mut().zip(stamps) {
            if stamp.ty() == Type::Ref && !self.e.stamp(*argument).implies(stamp, self.e.oracle) {
                let check = self.e.anchor_here();
                *argument = self.refine(*argument, stamp, check);
            }
        }
        Some(arguments)
    }
}
