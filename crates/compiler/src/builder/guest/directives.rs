//! The methods of Truffle that mean something else in compiled code than they do in the interpreter.

use calix_classfile::bytecode::{Instruction, InvokeKind, decode};
use calix_code::{Action, MethodId, Reason};
use calix_ir::{Access, Conversion, Node, Op, Place, Stamp, Type};

use crate::builder::Builder;
use crate::builder::calls::Invocation;

pub(super) const CALL_TARGET: &str = "com/oracle/truffle/runtime/OptimizedCallTarget";

/// Filling or copying a longer array stays a call, which makes it real.
const MAX_UNROLLED_LENGTH: i64 = 1024;

/// As an intrinsic's expansion.
type Directive = fn(&mut Builder<'_>, &Invocation) -> Option<Node>;

impl Builder<'_> {
    /// Ends the current path if the method is a directive.
    pub(in crate::builder) fn follow_directive(&mut self, invocation: &Invocation) -> bool {
        let Some(directive) = self.directive_for(invocation.method) else { return false };
        if let Some(result) = directive(self, invocation) {
            self.add_result(result);
        }
        self.e.current().is_none()
    }

    fn directive_for(&self, method: MethodId) -> Option<Directive> {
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
    pub(in crate::builder) fn invalidates_at(&self, bci: u32) -> bool {
        let Ok(Instruction::Invoke(InvokeKind::Static, index)) =
            decode(self.at.method.body.code, bci).map(|it| it.instruction)
        else {
            return false;
        };
        let call = self.host.resolved_call(self.at.method.id, index, InvokeKind::Static);
        call.is_some_and(|call| {
            self.host.method(call.method).name == b"transferToInterpreterAndInvalidate"
                && self.directive_for(call.method).is_some()
        })
    }
}

fn library_directive(class: &[u8], name: &[u8]) -> Option<Directive> {
    Some(match (class, name) {
        // The interpreter has had the warning.
        (b"sun/misc/Unsafe", b"beforeMemoryAccess") => nothing,
        (b"java/lang/ref/Reference", b"reachabilityFence") => fence,
        (b"java/util/Arrays", b"fill") => fill,
        (b"java/lang/System", b"arraycopy") => copy,
        _ => return None,
    })
}

fn nothing(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    Some(b.undefined)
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

/// The runtime jar only wants its locals in the frame states, where the use by this call has put them.
fn fence(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    b.host.class(b.at.method.info.holder).name.starts_with(b"com/oracle/truffle/runtime/").then_some(b.undefined)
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

/// Fills a new array element by element, so that it can stay virtual.
fn fill(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let &[array, value] = &call.arguments[..] else { return None };
    let (kind, length) = (b.element_kind(array)?, length_of_new(b, array)?);
    if kind == calix_ir::Kind::Ref {
        let fits = b.e.test(Op::CanStore, &[array, value]);
        (b.decide(fits) == Some(true)).then_some(())?;
    }
    for index in 0..length {
        let address = [array, b.e.int(index), b.e.no_check()];
        b.e.store(Access::plain(Place::Element, kind), &address, value);
    }
    Some(b.undefined)
}

/// Copies between two new arrays element by element. Languages pack their arguments so.
fn copy(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let &[source, from, target, to, count] = &call.arguments[..] else { return None };
    let [from, to, count] = [from, to, count].map(|x| b.e.as_integer(x).filter(|&x| x >= 0));
    let (from, to, count, kind) = (from?, to?, count?, b.element_kind(source)?);
    let is_simple = b.e.uncast(source) != b.e.uncast(target)
        && b.e.stamp(source).exact_class()? == b.e.stamp(target).exact_class()?
        && from + count <= length_of_new(b, source)?.into()
        && to + count <= length_of_new(b, target)?.into();
    is_simple.then_some(())?;
    let (access, check) = (Access::plain(Place::Element, kind), b.e.no_check());
    for index in 0..count {
        let [from, to] = [from, to].map(|start| b.e.integer(Type::Int, start + index));
        let value = b.e.load(access, &[source, from, check], Stamp::of_kind(kind));
        b.e.store(access, &[target, to, check], value);
    }
    Some(b.undefined)
}

/// The length of an array that the graph allocates, if it is a small constant.
fn length_of_new(b: &mut Builder<'_>, array: Node) -> Option<i32> {
    (b.e.op(b.e.uncast(array)) == Op::NewArray).then_some(())?;
    let length = b.e.array_length(array);
    b.e.as_integer(length).filter(|&length| length <= MAX_UNROLLED_LENGTH).map(|length| length as i32)
}
