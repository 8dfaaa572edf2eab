//! Resolves sites. The table at [`Link`] says what each kind gets.

use std::sync::atomic::Ordering::{Relaxed, Release};

use calix_classfile::bytecode::{Instruction, InvokeKind, decode};
use calix_runtime::linking::{self, FieldAccess, Invoke, Loaded};
use calix_runtime::{ClassRef, MethodRef, Root, Thread, Throws, well_known};

use super::frame::LowerFrame;
use super::program::{Constant, Format, Link, Site};

/// Resolves the frame's site, and initializes the class that it needs.
pub fn link(t: &mut Thread, frame: LowerFrame) -> Throws<Link> {
    let site = frame.site();
    if let Some(link) = site.link() {
        return Ok(link);
    }
    let (link, needed) = resolve(t, frame.method(), site, instruction(frame))?;
    if let Some(class) = needed {
        class.initialize(t)?;
    }
    // Whoever called a static method has seen to its class, so no other thread gets here while that is initialized.
    let is_vouched_for = |class| frame.method().is_static() && frame.method().holder == class;
    if needed.is_none_or(|class| class.is_initialized() || is_vouched_for(class)) {
        site.link_cell().expect("the site has a link").store(link.0, Release);
    }
    Ok(link)
}

/// The instruction that the frame stands at, with its operands.
pub fn instruction(frame: LowerFrame) -> Instruction<'static> {
    decode(frame.program().bytecode().code, frame.bci()).expect("it has been translated").instruction
}

pub fn invoke(kind: InvokeKind) -> Invoke {
    match kind {
        InvokeKind::Virtual => Invoke::Virtual,
        InvokeKind::Special => Invoke::Special,
        InvokeKind::Static => Invoke::Static,
        InvokeKind::Interface => Invoke::Interface,
    }
}

/// Gives the link, and the class that must be initialized before it is used.
pub(crate) fn resolve(
    t: &mut Thread,
    method: MethodRef,
    site: &'static Site,
    instruction: Instruction,
) -> Throws<(Link, Option<ClassRef>)> {
    let edition = method.edition();
    let class_link = |class: ClassRef| Link::new(class.address(), 0);
    Ok(match instruction {
        Instruction::GetField(index) => field(t, method, index, FieldAccess::GetField)?,
        Instruction::PutField(index) => field(t, method, index, FieldAccess::PutField)?,
        Instruction::GetStatic(index) => field(t, method, index, FieldAccess::GetStatic)?,
        Instruction::PutStatic(index) => field(t, method, index, FieldAccess::PutStatic)?,
        Instruction::LoadConstant { index, .. } => {
            (constant(site, linking::resolve_constant(t, edition, index)?), None)
        }
        Instruction::New(index) => {
            let class = linking::resolve_class(t, edition, index)?;
            class.check_instantiable(t, "java/lang/InstantiationError")?;
            (class_link(class), Some(class))
        }
        Instruction::NewPrimitiveArray(element) => (class_link(well_known().primitive_array(element)), None),
        Instruction::NewObjectArray(index) => (class_link(linking::resolve_class(t, edition, index)?.array(t)?), None),
        Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
            (class_link(linking::resolve_class(t, edition, index)?), None)
        }
        Instruction::Invoke(kind, index) => {
            let call = linking::resolve_call(t, edition, index, invoke(kind))?;
            let link = if site.opcode.format() == Format::Dispatch {
                Link::new(
                    call.method.address() | call.dispatch as u32,
                    call.receiver_check.map_or(0, ClassRef::address),
                )
            } else {
                direct(call)
            };
            (link, (kind == InvokeKind::Static).then_some(call.method.holder))
        }
        Instruction::InvokeDynamic { index, .. } => {
            (direct(linking::resolve_call_site(t, method, site.bci.into(), index)?), None)
        }
        _ => unreachable!("{instruction:?} has nothing to resolve"),
    })
}

fn field(t: &mut Thread, from: MethodRef, index: u16, access: FieldAccess) -> Throws<(Link, Option<ClassRef>)> {
    let field = linking::resolve_field(t, from, index, access)?;
    let volatile = if field.is_volatile() { Link::VOLATILE } else { 0 };
    Ok(if field.is_static() {
        (Link::new(field.holder.mirror.address(), field.offset | volatile), Some(field.holder))
    } else {
        (Link::new(field.offset, volatile), None)
    })
}

fn constant(site: &'static Site, loaded: Loaded) -> Link {
    let bits = match loaded {
        Loaded::Object(root) => return Link::new(root.address(), 0),
        Loaded::Null => 0,
        Loaded::Int(value) => value as u64,
        Loaded::Long(value) => value as u64,
        Loaded::Float(bits) => bits.into(),
        Loaded::Double(bits) => bits,
    };
    let cell = &site.record::<Constant>().expect("the site loads a constant").bits;
    cell.store(bits, Relaxed);
    Link::new(cell.as_ptr() as u32, 0)
}

fn direct(call: linking::Call) -> Link {
    Link::new(call.method.address(), call.appendix.map_or(0, Root::address))
}
