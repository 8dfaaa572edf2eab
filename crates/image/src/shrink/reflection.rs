//! Makes `java.lang.Class` tell a member that was removed from one that never was.
//!
//! `Class.getMethod` and its like search in Java, and their callers often take the exception for an answer. So in a
//! closed world each `new NoSuch…Exception(message)` in `Class` becomes a call of a native method, which makes that
//! exception unless it must throw an error. The instructions keep their lengths and their depths of stack.

use calix_classfile::bytecode::{Instruction, InvokeKind, instructions, opcode};
use calix_classfile::{AccessFlags, Constant, Method};

use super::Writer;

/// Its parameters: whether supertypes were searched, whether for a method, and the message.
pub const MISSING: (&[u8], &[u8]) = (b"missingMember", b"(ZZLjava/lang/String;)Ljava/lang/Exception;");

const CLASS: &[u8] = b"java/lang/Class";
const NO_METHOD: &[u8] = b"java/lang/NoSuchMethodException";
const NO_FIELD: &[u8] = b"java/lang/NoSuchFieldException";

/// The new code, if it differs. It needs one more slot of stack.
pub(super) fn patch(writer: &mut Writer, method: &Method, code: &[u8]) -> Option<Vec<u8>> {
    let (class, file) = (writer.class, &writer.class.file);
    let (searches_supertypes, is_method) = match class.text(method.name) {
        _ if file.name != CLASS => return None,
        b"getField" => (true, false),
        b"getDeclaredField" => (false, false),
        b"getMethod" => (true, true),
        b"getDeclaredMethod" | b"getConstructor0" => (false, true),
        _ => return None,
    };
    let exception = if is_method { NO_METHOD } else { NO_FIELD };
    let [name, descriptor] = [MISSING.0, MISSING.1].map(|text| writer.pool.utf8(text));
    let name_and_type = writer.pool.add(Constant::NameAndType { name, descriptor });
    let helper = writer.pool.add(Constant::Method { class: file.this_class, name_and_type });
    let mut patched = code.to_vec();
    for decoded in instructions(code).flatten() {
        let at = &mut patched[decoded.bci as usize..];
        match decoded.instruction {
            // With the `dup` that follows it.
            Instruction::New(index) if file.pool.class_name(index) == Some(exception) => {
                let [first, second] = [searches_supertypes, is_method].map(|flag| opcode::ICONST_0 + u8::from(flag));
                at[..4].copy_from_slice(&[opcode::ALOAD_0, first, second, opcode::NOP]);
            }
            Instruction::Invoke(InvokeKind::Special, index) if file.pool.member(index)?.class == exception => {
                at[1..3].copy_from_slice(&helper.to_be_bytes());
            }
            _ => {}
        }
    }
    Some(patched)
}

/// Declares the native method, and returns whether this is the class for that.
pub(super) fn add_helper(writer: &mut Writer) -> bool {
    let is_class = writer.class.file.name == CLASS;
    if is_class {
        let [name, descriptor] = [MISSING.0, MISSING.1].map(|text| writer.pool.utf8(text));
        writer.words([
            (AccessFlags::PRIVATE | AccessFlags::NATIVE | AccessFlags::SYNTHETIC).bits(),
            name,
            descriptor,
            0,
        ]);
    }
    is_class
}
