//! The constants that an instruction may name (JVMS 4.9.1). Linking relies on them.

use calix_classfile::Constant;
use calix_classfile::bytecode::{Instruction, InvokeKind};
use calix_runtime::metadata::Pool;

/// What is wrong with the instruction's constant, if anything.
pub(super) fn objection(pool: &Pool, instruction: Instruction) -> Option<&'static str> {
    const WRONG_KIND: &str = "Illegal type in constant pool";
    let unless = |holds: bool, problem| (!holds).then_some(problem);
    let check_class = |index, fits: &dyn Fn(usize) -> bool, problem| match pool.get(index) {
        Constant::Class { name } => {
            unless(fits(pool.utf8(name).iter().take_while(|&&byte| byte == b'[').count()), problem)
        }
        _ => Some(WRONG_KIND),
    };
    match instruction {
        Instruction::LoadConstant { index, .. } => {
            use Constant::*;
            let is_member = matches!(pool.get(index), Field { .. } | Method { .. } | InterfaceMethod { .. });
            unless(!is_member && !matches!(pool.get(index), InvokeDynamic { .. }), WRONG_KIND)
        }
        Instruction::GetField(index)
        | Instruction::PutField(index)
        | Instruction::GetStatic(index)
        | Instruction::PutStatic(index) => unless(matches!(pool.get(index), Constant::Field { .. }), WRONG_KIND),
        Instruction::Invoke(kind, index) => match pool.get(index) {
            Constant::Method { name_and_type, .. } if kind != InvokeKind::Interface => {
                call_objection(pool, kind, name_and_type)
            }
            Constant::InterfaceMethod { name_and_type, .. } if kind != InvokeKind::Virtual => {
                call_objection(pool, kind, name_and_type)
            }
            _ => Some(WRONG_KIND),
        },
        Instruction::InvokeDynamic { index, .. } => {
            unless(matches!(pool.get(index), Constant::InvokeDynamic { .. }), WRONG_KIND)
        }
        Instruction::New(index) => check_class(index, &|rank| rank == 0, "Illegal new instruction"),
        Instruction::NewMultiArray { index, dimensions } => check_class(
            index,
            &|rank| (1..=rank).contains(&dimensions.into()),
            "Illegal dimension in multianewarray instruction",
        ),
        Instruction::NewObjectArray(index) | Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
            unless(matches!(pool.get(index), Constant::Class { .. }), WRONG_KIND)
        }
        _ => None,
    }
}

fn call_objection(pool: &Pool, kind: InvokeKind, name_and_type: u16) -> Option<&'static str> {
    let is_internal =
        matches!(pool.get(name_and_type), Constant::NameAndType { name, .. } if pool.utf8(name).starts_with(b"<"));
    (is_internal && kind != InvokeKind::Special).then_some("Illegal call to internal method")
}
