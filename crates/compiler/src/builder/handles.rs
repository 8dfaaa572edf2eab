//! The primitives of method handles. With a constant handle or member they are ordinary calls.

use calix_code::ObjectId;
use calix_ir::{Callee, Node, Op, Order, Stamp, Type};

use super::Builder;
use super::calls::{Arguments, Invocation};
use crate::{Implementation, KnownField, MethodName};

impl Builder<'_> {
    /// Ends the current path if the invocation is of such a primitive, unless the VM's stub must run it.
    pub(super) fn follow_handle(&mut self, invocation: &Invocation) -> bool {
        match (self.host.method(invocation.method).implementation, &invocation.arguments[..]) {
            (Implementation::InvokeBasic, &[handle, ..]) => self.invoke_basic(invocation, handle),
            (Implementation::LinkToMember { is_static }, &[ref arguments @ .., member]) => {
                if let Some(call) = self.as_object(member).and_then(|member| self.host.member_call(member)) {
                    self.remark(format_args!("followed a method handle to {}", MethodName(self.host, call.method)));
                    if let Some(arguments) = self.restore_types(call.method, arguments.into()) {
                        self.dispatch(call, arguments, invocation.share);
                    }
                } else if is_static {
                    self.call_member(invocation, arguments, member);
                } else {
                    return false;
                }
            }
            _ => return false,
        }
        true
    }

    pub(super) fn as_object(&self, node: Node) -> Option<ObjectId> {
        if let Op::Object(object) = self.e.op(self.e.uncast(node)) { Some(object) } else { None }
    }

    fn invoke_basic(&mut self, invocation: &Invocation, handle: Node) {
        if let Some(method) = self.as_object(handle).and_then(|handle| self.host.handle_entry(handle)) {
            return self.add_target(Invocation { method, ..invocation.clone() });
        }
        let member = [KnownField::HandleForm, KnownField::FormEntry].into_iter().try_fold(handle, |object, which| {
            let object = self.null_check(object)?;
            Some(self.load_field(object, self.host.known_field(which), Order::Plain))
        });
        if let Some(member) = member {
            self.call_member(invocation, &invocation.arguments, member);
        }
    }

    /// Each site gets an indirect call of its own, which the processor predicts better than that of a shared stub.
    fn call_member(&mut self, invocation: &Invocation, arguments: &[Node], member: Node) {
        self.remark(format_args!("called a method handle that is no constant"));
        let Some(member) = self.null_check(member) else { return };
        let target = self.load_pointer(member, KnownField::MemberTarget, Order::Plain);
        let arguments = arguments.iter().copied().chain([target]).collect();
        self.call(Callee::Indirect, &Invocation { arguments, ..*invocation });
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
