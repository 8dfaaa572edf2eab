//! The methods of Truffle that mean something else in compiled code than they do in the interpreter.

use calix_classfile::bytecode::InvokeKind;
use calix_classfile::bytecode::opcode::INVOKESTATIC;
use calix_code::{Action, MethodId, Reason};
use calix_ir::{Binary, Conversion, Node, Op, Stamp, Type};

use super::{arrays, slots};
use crate::builder::Builder;
use crate::builder::calls::Invocation;

pub(super) const CALL_TARGET: &str = "com/oracle/truffle/runtime/OptimizedCallTarget";

/// As an intrinsic's expansion.
pub(super) type Directive = fn(&mut Builder<'_>, &Invocation) -> Option<Node>;

impl Builder<'_> {
    /// Ends the current path if the method is a directive.
    pub(in crate::builder) fn follow_directive(&mut self, invocation: &Invocation) -> bool {
        let Some(directive) = self.role_of(invocation.method).directive else { return false };
        if let Some(result) = directive(self, invocation) {
            self.add_result(result);
        }
        self.e.current().is_none()
    }

    pub(super) fn directive_for(&self, method: MethodId) -> Option<Directive> {
        let info = self.host.method(method);
        let (class, name) = (self.host.class(info.holder).name, info.name);
        let Some(class) = class.strip_prefix(b"com/oracle/truffle/") else { return library_directive(class, name) };
        Some(match (class, name) {
            (b"api/CompilerDirectives", _) => match name {
                b"inInterpreter" => |b, _| Some(b.e.int(0)),
                b"inCompiledCode" => |b, _| Some(b.e.int(1)),
                b"hasNextTier" => |b, _| b.truth_of(|b| b.evaluation().guest.has_next_tier()),
                b"inCompilationRoot" => |b, _| b.truth_of(|b| b.evaluation().functions.len() == 1),
                b"isPartialEvaluationConstant" | b"isCompilationConstant" => is_constant,
                b"transferToInterpreter" => |b, _| b.transfer(Action::Keep),
                b"transferToInterpreterAndInvalidate" => |b, _| b.transfer(Action::Recompile),
                b"interpreterOnly" => interpreter_only,
                b"injectBranchProbability" => inject_probability,
                b"blackhole" | b"materialize" => keep_alive,
                b"bailout" => bail_out,
                _ => return None,
            },
            (b"api/HostCompilerDirectives", b"inInterpreterFastPath") => |b, _| Some(b.e.int(0)),
            (b"api/ExactMath", b"multiplyHigh") if info.raw_descriptor == b"(JJ)J" => {
                |b, call| Some(b.e.pure(Op::Binary(Binary::MulHigh), &call.arguments, Type::Long))
            }
            (b"api/ExactMath", b"multiplyHighUnsigned") if info.raw_descriptor == b"(JJ)J" => {
                |b, call| Some(b.e.pure(Op::Binary(Binary::UMulHigh), &call.arguments, Type::Long))
            }
            (b"api/object/UnsafeAccess" | b"api/impl/FrameWithoutBoxing", _)
                if slots::is_getter(name, info.raw_descriptor) =>
            {
                slots::get
            }
            (b"api/object/UnsafeAccess" | b"api/impl/FrameWithoutBoxing", _)
                if slots::is_setter(name, info.raw_descriptor) =>
            {
                slots::put
            }
            (b"api/object/UnsafeAccess", b"intCast") => |_, call| Some(call.arguments[0]),
            (b"api/object/UnsafeAccess", b"booleanCast") => trust_boolean,
            (b"api/frame/FrameAccessor$FramesImpl", b"markMaterializeCalled") => mark_materialized,
            (b"runtime/OptimizedCallTarget", b"castArrayFixedLength") => arrays::trust_length,
            (b"runtime/hotspot/CalixVm", b"enter") => note_guest_call,
            (b"api/CompilerAsserts", b"neverPartOfCompilation") => |b, _| b.transfer(Action::Keep),
            (b"api/CompilerAsserts", _) | (b"api/TruffleSafepoint", b"poll") => nothing,
            (b"api/impl/FrameWithoutBoxing", b"extend") => {
                |b, call| Some(b.e.convert(Conversion::ZeroExtend, call.arguments[0], Type::Long))
            }
            (_, b"unsafeCast") if info.raw_descriptor.starts_with(b"(Ljava/lang/Object;Ljava/lang/Class;ZZ") => trust,
            _ => return None,
        })
    }

    fn truth_of(&mut self, question: impl FnOnce(&mut Self) -> bool) -> Option<Node> {
        let answer = question(self);
        Some(self.e.int(answer.into()))
    }

    fn transfer(&mut self, action: Action) -> Option<Node> {
        self.deoptimize(Reason::Transfer, action);
        None
    }

    /// Whether the instruction at `bci` sends the function back to the interpreter for good.
    pub(in crate::builder) fn invalidates_at(&mut self, bci: u32) -> bool {
        let Some(&[INVOKESTATIC, high, low]) = self.at.method.body.code[bci as usize..].first_chunk() else {
            return false;
        };
        let index = u16::from_be_bytes([high, low]);
        let call = self.resolved_call(InvokeKind::Static, index);
        call.is_some_and(|call| {
            self.role_of(call.method).directive.is_some()
                && self.host.method(call.method).name == b"transferToInterpreterAndInvalidate"
        })
    }
}

fn library_directive(class: &[u8], name: &[u8]) -> Option<Directive> {
    Some(match (class, name) {
        // The interpreter has had the warning.
        (b"sun/misc/Unsafe", b"beforeMemoryAccess") => nothing,
        (b"java/lang/ref/Reference", b"reachabilityFence") => fence,
        (b"java/util/Arrays", b"fill") => arrays::fill,
        (b"java/lang/System", b"arraycopy") => arrays::copy,
        _ => return None,
    })
}

fn nothing(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    Some(b.undefined)
}

/// It stays a call.
fn note_guest_call(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    b.e.guest_call = Some(call.method);
    None
}

fn is_constant(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let value = b.e.uncast(call.arguments[0]);
    let value = if let Op::Box(_) = b.e.op(value) { b.e.input(value, 0) } else { value };
    b.truth_of(|b| b.e.op(value).is_constant())
}

fn interpreter_only(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    Some(b.e.null())
}

fn inject_probability(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let &[probability, condition] = &call.arguments[..] else { return None };
    if let Op::Const(bits) = b.e.op(probability)
        && !b.e.op(condition).is_constant()
        && let probability @ 0.0..=1.0 = f64::from_bits(bits as u64)
    {
        b.injected_probabilities.insert(condition, probability as f32);
    }
    Some(condition)
}

fn keep_alive(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    b.e.append(Op::KeepAlive, &call.arguments, None, Stamp::VOID);
    Some(b.undefined)
}

fn bail_out(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    b.give_up("the interpreter has asked to bail out");
    b.transfer(Action::Keep)
}

/// The runtime jar only wants its locals in the frame states, where the use by this call has put them. A string only
/// wants to keep native memory from being freed, which an array is not.
fn fence(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let caller = b.host.class(b.at.method.info.holder).name.strip_prefix(b"com/oracle/truffle/")?;
    let is_on_heap = || caller.starts_with(b"api/strings/") && b.element_kind(call.arguments[0]).is_some();
    (caller.starts_with(b"runtime/") || is_on_heap()).then_some(b.undefined)
}

/// `unsafeCast(value, class, condition, is not null, [is exact])`. It holds from here on, which is behind the condition.
fn trust(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let is_set = |index: usize| call.arguments.get(index).is_some_and(|&flag| b.e.as_integer(flag) == Some(1));
    let (value, class) = (call.arguments[0], b.constant_class(call.arguments[1])?);
    let stamp = match (is_set(3), is_set(4)) {
        (true, true) => Stamp::exactly(class),
        (true, false) => Stamp::instance(class, b.e.oracle).non_null(),
        (false, _) => Stamp::instance(class, b.e.oracle),
    };
    // Such a path cannot run, but has not been found out yet.
    if b.e.stamp(value).intersect(stamp, b.e.oracle).is_none() {
        return Some(value);
    }
    let check = b.e.anchor_here();
    Some(b.refine(value, stamp, check))
}

/// The int was stored from a boolean.
fn trust_boolean(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let check = b.e.anchor_here();
    Some(b.e.cast(call.arguments[0], Stamp::int_range(0, 1), check))
}

/// The mark is never taken back, so it need not be set twice.
fn mark_materialized(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let descriptor = b.as_object(call.arguments[1])?;
    b.evaluation().guest.is_marked_materialized(descriptor).then_some(b.undefined)
}
