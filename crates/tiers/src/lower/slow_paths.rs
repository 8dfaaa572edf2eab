//! What the interpreter and baseline code leave to Rust.
//!
//! Each function finds its site and its operands in the frame. Those that only throw get what the message needs as
//! arguments instead, since the operand stack is gone by then.

use calix_classfile::bytecode::Instruction;
use calix_runtime::threads::Progress;
use calix_runtime::{ClassRef, Handle, MethodRef, Thread, Throws, linking};

use super::frame::LowerFrame;
use super::link::{self, instruction};
use super::policy;
use super::program::{Landing, Link, Marker};

pub fn link(t: &mut Thread, frame: LowerFrame) -> Throws<u64> {
    Ok(link::link(t, frame)?.0)
}

/// Links a static or special call whose arguments are in flight, and gives the method.
pub fn link_direct_call(t: &mut Thread, frame: LowerFrame) -> Throws<u64> {
    with_arguments_in_frame(t, frame, |t| link(t, frame))
}

/// Links a virtual or interface call whose arguments are in flight, and throws unless it can then be dispatched.
pub fn link_dispatched_call(t: &mut Thread, frame: LowerFrame) -> Throws<()> {
    with_arguments_in_frame(t, frame, |t| {
        let link = link::link(t, frame)?;
        let receiver = t.non_null(reference(frame.operand(frame.site().operand.into())))?.class(t);
        if let Some(interface) = class_at(link.high()).filter(|&interface| !receiver.is_subtype_of(interface)) {
            let Instruction::Invoke(kind, _) = instruction(frame) else { unreachable!("the site is a call") };
            return Err(linking::fail_receiver_check(t, receiver, interface, link::invoke(kind)));
        }
        if link.low() & Link::DISPATCH == linking::Dispatch::Interface as u32 {
            // SAFETY: the link of a call holds a method.
            linking::select(t, receiver, unsafe { MethodRef::from_address(link.low() & !Link::DISPATCH) })?;
        }
        Ok(())
    })
}

/// The stub has put all arguments in the thread's area, where the collector does not look and Java code would write.
fn with_arguments_in_frame<R>(
    t: &mut Thread,
    frame: LowerFrame,
    body: impl FnOnce(&mut Thread) -> Throws<R>,
) -> Throws<R> {
    let count = usize::from(frame.site().operand);
    let slots = || (0..count).map(|index| frame.operand(count - index));
    for (slot, argument) in slots().zip(t.outgoing_arguments()) {
        // SAFETY: the arguments' slots are part of the frame's operand stack.
        unsafe { slot.write(argument.get()) };
    }
    let result = body(t)?;
    for (slot, argument) in slots().zip(t.outgoing_arguments()) {
        // SAFETY: as above.
        argument.set(unsafe { slot.read() });
    }
    Ok(result)
}

pub fn new_instance(t: &mut Thread, frame: LowerFrame) -> Throws<Handle> {
    let class = linked_class(t, frame)?;
    t.new_instance(class)
}

pub fn new_array(t: &mut Thread, frame: LowerFrame) -> Throws<Handle> {
    let class = linked_class(t, frame)?;
    t.new_array(class, int(frame.operand(1)))
}

pub fn new_multi_array(t: &mut Thread, frame: LowerFrame) -> Throws<Handle> {
    let Instruction::NewMultiArray { index, dimensions } = instruction(frame) else { unreachable!("the site says so") };
    let class = linking::resolve_class(t, frame.method().edition(), index)?;
    let lengths: Vec<i32> = (1..=dimensions.into()).rev().map(|distance| int(frame.operand(distance))).collect();
    t.new_multi_array(class, &lengths)
}

pub fn register_finalizer(t: &mut Thread, frame: LowerFrame) -> Throws<()> {
    t.register_finalizer(receiver(frame))
}

pub fn monitor_enter(t: &mut Thread, frame: LowerFrame) -> Progress {
    let site = frame.site();
    let object = if site.is(Marker::LockClass) {
        t.handle(frame.method().holder.mirror_object(t))
    } else if site.is(Marker::LockReceiver) {
        receiver(frame)
    } else {
        reference(frame.operand(1)).expect("the inline path has checked for null")
    };
    t.monitor_enter_or_unmount(object)
}

/// A frame may only exit a monitor that it has entered itself.
pub fn monitor_exit(t: &mut Thread, frame: LowerFrame) -> Throws<()> {
    let object = reference(frame.operand(1)).expect("the inline path has checked for null");
    let depth = frame.lock_depth().expect("the method uses monitors");
    if !t.entered_monitors().skip(depth).any(|entered| entered == object.obj(t)) {
        return monitor_state(t, frame);
    }
    t.monitor_exit(object)
}

/// Exits the contended monitor of a synchronized method, which the frame is known to hold alone.
pub fn unlock(t: &mut Thread, frame: LowerFrame) {
    t.exit_monitors_above(frame.lock_depth().expect("the method uses monitors"));
}

/// Checks the stack, polls and asks the policy. Gives the address to go on at, or zero to go on in place.
pub fn land(t: &mut Thread, frame: LowerFrame) -> Throws<u64> {
    let landing = frame.site().record::<Landing>().expect("the site is a landing");
    if landing.site.is(Marker::Enter) {
        t.check_stack(frame.sp())?;
        t.check_fault()?;
    }
    t.poll();
    Ok(policy::consider(t, frame, landing).unwrap_or(0) as u64)
}

pub fn null_pointer(t: &mut Thread, _: LowerFrame) -> Throws<()> {
    Err(t.throw_null_pointer())
}

pub fn out_of_bounds(t: &mut Thread, _: LowerFrame, index: u32, length: u32) -> Throws<()> {
    Err(t.throw_array_index(index as i32, length as i32))
}

pub fn division_by_zero(t: &mut Thread, _: LowerFrame) -> Throws<()> {
    Err(t.throw_division_by_zero())
}

pub fn class_cast(t: &mut Thread, frame: LowerFrame, class: u32) -> Throws<()> {
    let wanted = linked_class(t, frame)?;
    Err(t.throw_class_cast(class_at(class).expect("null passes a cast"), wanted))
}

pub fn array_store(t: &mut Thread, _: LowerFrame, class: u32) -> Throws<()> {
    Err(t.throw_array_store(class_at(class).expect("null fits any array")))
}

pub fn monitor_state(t: &mut Thread, _: LowerFrame) -> Throws<()> {
    Err(t.throw_plain("java/lang/IllegalMonitorStateException"))
}

fn linked_class(t: &mut Thread, frame: LowerFrame) -> Throws<ClassRef> {
    Ok(class_at(link::link(t, frame)?.low()).expect("the link is a class"))
}

fn class_at(address: u32) -> Option<ClassRef> {
    // SAFETY: the callers pass what a link or an object's header holds.
    (address != 0).then(|| unsafe { ClassRef::from_address(address) })
}

fn receiver(frame: LowerFrame) -> Handle {
    reference(frame.slot(0)).expect("a receiver is never null")
}

fn reference(slot: *mut u64) -> Option<Handle> {
    // SAFETY: the callers pass a slot in which their instruction finds a reference, so the frame's map names it.
    unsafe { Handle::from_root(slot.cast()) }
}

fn int(slot: *mut u64) -> i32 {
    // SAFETY: the callers pass a slot of their frame.
    unsafe { slot.read() as i32 }
}
