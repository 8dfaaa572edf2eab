//! Linking classes, and resolving their symbolic references.
//!
//! `resolve_…` may load classes and throw, but initializes none. `resolved_…` never blocks, so compiler threads may ask.

use crate::{ClassRef, FieldRef, MethodRef, Root, Symbol, Thread, Throws};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invoke {
    Static,
    Special,
    Virtual,
    Interface,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldAccess {
    GetField,
    PutField,
    GetStatic,
    PutStatic,
}
/// How a call finds the method to run. Any instruction but `invokestatic` can come to any of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
pub enum Dispatch {
    Direct,
    /// The receiver's vtable, at the method's `dispatch_index`.
    Virtual,
    /// The receiver's selections for the method's holder, at the method's `dispatch_index`.
    Interface,
}
/// A resolved call instruction.
#[derive(Clone, Copy)]
pub struct Call {
    pub method: MethodRef,
    pub dispatch: Dispatch,
    /// The receiver must be checked against this interface; see [`fail_receiver_check`].
    pub receiver_check: Option<ClassRef>,
    /// Passed after the other arguments.
    pub appendix: Option<Root>,
}
/// The value of a loadable constant. Floating-point values are given by their bits.
#[derive(Clone, Copy)]
pub enum Loaded {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Object(Root),
    Null,
}

pub fn resolve_class(t: &mut Thread, from: ClassRef, index: u16) -> Throws<ClassRef> {
    todo!()
}
pub fn resolved_class(from: ClassRef, index: u16) -> Option<ClassRef> {
    todo!()
}
pub fn resolve_field(t: &mut Thread, from: MethodRef, index: u16, access: FieldAccess) -> Throws<FieldRef> {
    todo!()
}
pub fn resolved_field(from: MethodRef, index: u16, access: FieldAccess) -> Option<FieldRef> {
    todo!()
}
/// The holder of the call's method is linked.
pub fn resolve_call(t: &mut Thread, from: ClassRef, index: u16, invoke: Invoke) -> Throws<Call> {
    todo!()
}
pub fn resolved_call(from: ClassRef, index: u16, invoke: Invoke) -> Option<Call> {
    todo!()
}
/// Links the `invokedynamic` at `bci`.
pub fn resolve_call_site(t: &mut Thread, from: MethodRef, bci: u32, index: u16) -> Throws<Call> {
    todo!()
}
pub fn resolved_call_site(from: MethodRef, bci: u32, index: u16) -> Option<Call> {
    todo!()
}
pub fn resolve_constant(t: &mut Thread, from: ClassRef, index: u16) -> Throws<Loaded> {
    todo!()
}
pub fn resolved_constant(from: ClassRef, index: u16) -> Option<Loaded> {
    todo!()
}

/// Resolves by name, as `MethodHandleNatives.resolve` does. Without `from` there are no access checks or constraints.
pub fn link_call(
    t: &mut Thread,
    from: Option<ClassRef>,
    class: ClassRef,
    name: Symbol,
    descriptor: Symbol,
    invoke: Invoke,
) -> Throws<Call> {
    todo!()
}
pub fn link_field(
    t: &mut Thread,
    from: Option<ClassRef>,
    class: ClassRef,
    name: Symbol,
    descriptor: Symbol,
) -> Throws<FieldRef> {
    todo!()
}
/// The method that a dispatched call runs for this class of receiver. It may be one that fails when called.
pub fn select(t: &mut Thread, receiver: ClassRef, method: MethodRef) -> Throws<MethodRef> {
    todo!()
}
/// Throws what a failed [`Call::receiver_check`] throws.
pub fn fail_receiver_check(t: &mut Thread, receiver: ClassRef, interface: ClassRef, invoke: Invoke) -> crate::Thrown {
    todo!()
}
pub fn are_nestmates(t: &mut Thread, first: ClassRef, second: ClassRef) -> Throws<bool> {
    todo!()
}
impl Dispatch {
    /// How a virtual or interface call of `method` is dispatched.
    pub fn of(method: MethodRef) -> Dispatch {
        todo!()
    }
}
impl ClassRef {
    /// Searches this class, its superclasses, then its superinterfaces.
    pub fn lookup_method(self, name: Symbol, descriptor: Symbol) -> Option<MethodRef> {
        todo!()
    }
    pub fn lookup_field(self, name: Symbol, descriptor: Symbol) -> Option<FieldRef> {
        todo!()
    }
}
