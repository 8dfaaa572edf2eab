//! The Rust side of the stubs that optimized code calls.

use calix_code::Stub;
use calix_runtime::linking::{Invoke, fail_receiver_check};
use calix_runtime::threads::Progress;
use calix_runtime::{ClassRef, Handle, Obj, Outcome, Returned, Thread, Throws};

use super::{Frame, promotion, stress};
use crate::walker::{self, RawFrame};

/// A slow path. It finds its arguments in the thread, where a calling stub puts them too.
pub(crate) type SlowPath = extern "C" fn(&mut Thread) -> Outcome;

/// What a preserving or calling stub does.
pub(super) fn of(stub: Stub) -> SlowPath {
    macro_rules! path {
        ($body:expr) => {{
            extern "C" fn path(t: &mut Thread) -> Outcome {
                run(t, $body)
            }
            path
        }};
    }

    match stub {
        Stub::Poll => path!(poll),
        Stub::EntryPoll => path!(entry_poll),
        Stub::NewInstance => path!(|t| deliver(t.try_new_instance(class(t, 0)), t)),
        Stub::NewArray => path!(|t| deliver(t.try_new_array(class(t, 0), int(t, 1)), t)),
        Stub::MonitorEnter => path!(monitor_enter),
        Stub::MonitorExit => monitor_exit,
        Stub::ThrowNullPointer => path!(|t| throws(t.throw_null_pointer())),
        Stub::ThrowArrayIndex => path!(|t| throws(t.throw_array_index(int(t, 0), int(t, 1)))),
        Stub::ThrowClassCast => path!(|t| throws(t.throw_class_cast(object(t, 0).class(t), class(t, 1)))),
        Stub::ThrowArrayStore => path!(|t| throws(t.throw_array_store(object(t, 0).class(t)))),
        Stub::ThrowDivisionByZero => path!(|t| throws(t.throw_division_by_zero())),
        Stub::ThrowNegativeArraySize => path!(|t| throws(t.throw_negative_array_size(int(t, 0)))),
        Stub::ThrowIncompatibleClassChange => {
            path!(|t| throws(fail_receiver_check(t, object(t, 0).class(t), class(t, 1), Invoke::Interface)))
        }
        Stub::NewMultiArray => path!(|t| t.new_multi_array(class(t, 0), &object(t, 1).obj(t).to_vec())),
        Stub::InitializeClass => path!(|t| class(t, 0).initialize(t)),
        Stub::RegisterFinalizer => path!(register_finalizer),
        _ => unreachable!("{stub} has no slow path"),
    }
}

fn run<R: Returned>(t: &mut Thread, body: impl FnOnce(&mut Thread) -> R) -> Outcome {
    stress::note_runtime_call(t);
    t.from_java(body)
}

/// The error of a fault is thrown at a call, and the interpreter makes the calls that this code has inlined.
fn poll(t: &mut Thread) {
    promotion::sample(t);
    t.poll();
    if t.has_faulted() {
        Frame::caller(t).doom();
    }
}

fn entry_poll(t: &mut Thread) -> Throws<()> {
    t.check_stack(t.last_java_sp())?;
    t.check_fault()?;
    promotion::sample(t);
    t.poll();
    Ok(())
}

/// Hands over a new object. Without one, the interpreter tries again, and throws.
fn deliver(object: Option<Handle>, t: &Thread) {
    match object {
        Some(object) => t.set_stub_result(object.obj(t).address() as u64),
        None => Frame::caller(t).doom(),
    }
}

fn monitor_enter(t: &mut Thread) -> Progress {
    let object = object(t, 0);
    let progress = t.monitor_enter_or_unmount(object);
    after_monitor_enter(t, object, progress)
}

/// Lets go of the monitor again if the caller is doomed, since the interpreter will repeat the instruction.
pub(crate) fn after_monitor_enter(t: &Thread, object: Handle, progress: Progress) -> Progress {
    if progress == Progress::Done && matches!(walker::frames(t).next(), Some(RawFrame::Optimized(it)) if it.is_doomed())
    {
        t.try_monitor_exit(object.obj(t));
    }
    progress
}

/// The caller has no site here, so nothing may walk the stack.
extern "C" fn monitor_exit(t: &mut Thread) -> Outcome {
    t.from_java(|t| assert!(t.try_monitor_exit(object(t, 0).obj(t)), "optimized code exits only what it entered"))
}

fn register_finalizer(t: &mut Thread) -> Throws<()> {
    let object = object(t, 0);
    if object.class(t).has_finalizer() { t.register_finalizer(object) } else { Ok(()) }
}

fn throws(thrown: calix_runtime::Thrown) -> Throws<()> {
    Err(thrown)
}

fn int(t: &Thread, index: usize) -> i32 {
    t.stub_argument(index) as i32
}

fn class(t: &Thread, index: usize) -> ClassRef {
    // SAFETY: `Stub` says that this argument is a class.
    unsafe { ClassRef::from_address(t.stub_argument(index) as u32) }
}

fn object(t: &Thread, index: usize) -> Handle {
    // SAFETY: `Stub` says that this argument is an object, and each path takes it before anything can collect.
    t.handle(unsafe { Obj::from_address(t, t.stub_argument(index) as usize) }.expect("the code checked for null"))
}
