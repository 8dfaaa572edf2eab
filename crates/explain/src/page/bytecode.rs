//! Bytecode as text.

use calix_classfile::Constant;
use calix_classfile::bytecode::{self, Decoded, Instruction, opcode};
use calix_runtime::MethodRef;
use calix_runtime::metadata::Pool;

/// Each instruction with its bci.
pub fn list(method: MethodRef) -> Vec<(u32, String)> {
    let code = method.bytecode().map_or(&[][..], |body| body.code);
    let describe = |Decoded { bci, next, instruction }| {
        let first = bci as usize + usize::from(code[bci as usize] == opcode::WIDE);
        let name = opcode::name(code[first]).unwrap_or_default().to_ascii_lowercase();
        let operands = (next - bci > 1).then(|| operands(&method.edition().pool, instruction)).flatten();
        (bci, operands.map_or(name.clone(), |operands| format!("{name} {operands}")))
    };
    bytecode::instructions(code).map_while(Result::ok).map(describe).collect()
}

fn operands(pool: &Pool, instruction: Instruction<'_>) -> Option<String> {
    use Instruction::*;

    Some(match instruction {
        Int(value) => value.to_string(),
        Load(_, local) | Store(_, local) | Ret(local) => local.to_string(),
        Increment { local, by } => format!("{local}, {by}"),
        IfZero { target, .. } | If { target, .. } | Goto(target) | Jsr(target) => format!("→ {target}"),
        Switch(switch) => {
            let cases: String = switch.cases().map(|(key, target)| format!("{key} → {target}, ")).collect();
            format!("{cases}default → {}", switch.default)
        }
        NewPrimitiveArray(element) => format!("{element:?}").to_ascii_lowercase(),
        LoadConstant { index, .. } | InvokeDynamic { index, .. } | NewMultiArray { index, .. } => constant(pool, index),
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => {
            constant(pool, index)
        }
        New(index) | NewObjectArray(index) | CheckCast(index) | InstanceOf(index) => constant(pool, index),
        _ => return None,
    })
}

fn constant(pool: &Pool, index: u16) -> String {
    match pool.get(index) {
        Constant::Unusable => format!("#{index}"),
        Constant::Utf8(_) => pool.symbol(index).to_string(),
        Constant::Integer(value) => value.to_string(),
        Constant::Long(value) => value.to_string(),
        Constant::Float(bits) => format!("{:?}", f32::from_bits(bits)),
        Constant::Double(bits) => format!("{:?}", f64::from_bits(bits)),
        Constant::String { utf8 } => format!("\"{}\"", constant(pool, utf8)),
        Constant::Class { name } => constant(pool, name).rsplit('/').next().unwrap_or_default().to_owned(),
        Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type } => {
            format!("{}.{}", constant(pool, class), constant(pool, name_and_type))
        }
        Constant::NameAndType { name: inner, .. }
        | Constant::MethodHandle { member: inner, .. }
        | Constant::MethodType { descriptor: inner }
        | Constant::Dynamic { name_and_type: inner, .. }
        | Constant::InvokeDynamic { name_and_type: inner, .. } => constant(pool, inner),
    }
}
