//! From bytes to instructions.

use super::opcode::{self, *};
use super::{BinaryOp, Condition, Instruction, InvokeKind, Shuffle, Switch};
use crate::{BasicType, Error, Kind};

/// An instruction and its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decoded<'a> {
    pub bci: u32,
    /// Where the following instruction starts.
    pub next: u32,
    pub instruction: Instruction<'a>,
}

/// The instructions of a method in order. Nothing follows an error.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Result<Decoded<'_>, Error>> {
    let mut bci = 0;
    std::iter::from_fn(move || {
        let decoded = ((bci as usize) < code.len()).then(|| decode(code, bci))?;
        bci = decoded.as_ref().map_or(u32::MAX, |decoded| decoded.next);
        Some(decoded)
    })
}

/// Decodes the instruction at `bci`. Its operands are not checked against the pool or the method.
#[inline]
pub fn decode(code: &[u8], bci: u32) -> Result<Decoded<'_>, Error> {
    try_decode(code, bci).ok_or_else(|| Error::bad_code("Bad instruction", bci))
}

impl Instruction<'static> {
    /// The instruction with this opcode and operands of zero, for an interpreter, which reads operands as it runs.
    ///
    /// `newarray` makes booleans. `wide` and undefined opcodes have no template.
    pub fn template(opcode: u8) -> Option<Self> {
        match opcode {
            TABLESWITCH | LOOKUPSWITCH => {
                let low = (opcode == TABLESWITCH).then_some(0);
                Some(Self::Switch(Switch { default: 0, low, bci: 0, words: &[] }))
            }
            NEWARRAY => Some(Self::NewPrimitiveArray(BasicType::Boolean)),
            _ => decode_fixed(opcode, [0; 4], 0),
        }
    }
}

fn try_decode(code: &[u8], bci: u32) -> Option<Decoded<'_>> {
    let (&opcode, rest) = code.get(bci as usize..)?.split_first()?;
    let (instruction, length) = match opcode {
        WIDE => decode_wide(rest)?,
        TABLESWITCH | LOOKUPSWITCH => decode_switch(opcode, rest, bci)?,
        _ => {
            let length = opcode::length(opcode).filter(|&length| length as usize <= rest.len() + 1)?;
            let operands = std::array::from_fn(|position| rest.get(position).copied().unwrap_or(0));
            (decode_fixed(opcode, operands, bci)?, length)
        }
    };
    Some(Decoded { bci, next: bci.checked_add(length)?, instruction })
}

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

fn decode_fixed(opcode: u8, operands: [u8; 4], bci: u32) -> Option<Instruction<'static>> {
    use {BasicType as T, BinaryOp::*, Condition::*, Instruction as I, Shuffle::*};
    const ELEMENTS: [T; 8] = [T::Int, T::Long, T::Float, T::Double, T::Reference, T::Byte, T::Char, T::Short];
    const CONDITIONS: [Condition; 6] = [Eq, Ne, Lt, Ge, Gt, Le];
    const SHUFFLES: [Shuffle; 9] = [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap];
    const INVOKES: [InvokeKind; 4] =
        [InvokeKind::Virtual, InvokeKind::Special, InvokeKind::Static, InvokeKind::Interface];

    let byte = operands[0];
    let index = u16::from_be_bytes([operands[0], operands[1]]);
    let target = bci.wrapping_add_signed((index as i16).into());
    let far_target = bci.wrapping_add_signed(i32::from_be_bytes(operands));
    // The opcode's position in the family that starts with `first`.
    let nth = |first: u8| usize::from(opcode - first);
    Some(match opcode {
        NOP => I::Nop,
        ACONST_NULL => I::Null,
        ICONST_M1..=ICONST_5 => I::Int(nth(ICONST_M1) as i32 - 1),
        LCONST_0..=LCONST_1 => I::Long(nth(LCONST_0) as i64),
        FCONST_0..=FCONST_2 => I::Float(nth(FCONST_0) as f32),
        DCONST_0..=DCONST_1 => I::Double(nth(DCONST_0) as f64),
        BIPUSH => I::Int((byte as i8).into()),
        SIPUSH => I::Int((index as i16).into()),
        LDC => I::LoadConstant { index: byte.into(), slots: 1 },
        LDC_W => I::LoadConstant { index, slots: 1 },
        LDC2_W => I::LoadConstant { index, slots: 2 },
        ILOAD..=ALOAD => I::Load(KINDS[nth(ILOAD)], byte.into()),
        ILOAD_0..=ALOAD_3 => I::Load(KINDS[nth(ILOAD_0) / 4], nth(ILOAD_0) as u16 % 4),
        IALOAD..=SALOAD => I::ArrayLoad(ELEMENTS[nth(IALOAD)]),
        ISTORE..=ASTORE => I::Store(KINDS[nth(ISTORE)], byte.into()),
        ISTORE_0..=ASTORE_3 => I::Store(KINDS[nth(ISTORE_0) / 4], nth(ISTORE_0) as u16 % 4),
        IASTORE..=SASTORE => I::ArrayStore(ELEMENTS[nth(IASTORE)]),
        POP..=SWAP => I::Shuffle(SHUFFLES[nth(POP)]),
        IADD..=DREM => I::Binary([Add, Sub, Mul, Div, Rem][nth(IADD) / 4], KINDS[nth(IADD) % 4]),
        INEG..=DNEG => I::Negate(KINDS[nth(INEG)]),
        ISHL..=LXOR => I::Binary([Shl, Shr, Ushr, And, Or, Xor][nth(ISHL) / 2], KINDS[nth(ISHL) % 2]),
        IINC => I::Increment { local: byte.into(), by: (operands[1] as i8).into() },
        I2L..=D2F => {
            // Each kind converts to the three others, in order.
            let (from, other) = (nth(I2L) / 3, nth(I2L) % 3);
            I::Convert { from: KINDS[from], to: KINDS[other + usize::from(other >= from)] }
        }
        I2B..=I2S => I::Narrow([T::Byte, T::Char, T::Short][nth(I2B)]),
        LCMP => I::Compare { kind: Kind::Long, unordered: 0 },
        FCMPL..=FCMPG => I::Compare { kind: Kind::Float, unordered: [-1, 1][nth(FCMPL)] },
        DCMPL..=DCMPG => I::Compare { kind: Kind::Double, unordered: [-1, 1][nth(DCMPL)] },
        IFEQ..=IFLE => I::IfZero { kind: Kind::Int, condition: CONDITIONS[nth(IFEQ)], target },
        IFNULL..=IFNONNULL => I::IfZero { kind: Kind::Reference, condition: CONDITIONS[nth(IFNULL)], target },
        IF_ICMPEQ..=IF_ICMPLE => I::If { kind: Kind::Int, condition: CONDITIONS[nth(IF_ICMPEQ)], target },
        IF_ACMPEQ..=IF_ACMPNE => I::If { kind: Kind::Reference, condition: CONDITIONS[nth(IF_ACMPEQ)], target },
        GOTO => I::Goto(target),
        GOTO_W => I::Goto(far_target),
        JSR => I::Jsr(target),
        JSR_W => I::Jsr(far_target),
        RET => I::Ret(byte.into()),
        IRETURN..=RETURN => I::Return(KINDS.get(nth(IRETURN)).copied()),
        GETSTATIC => I::GetStatic(index),
        PUTSTATIC => I::PutStatic(index),
        GETFIELD => I::GetField(index),
        PUTFIELD => I::PutField(index),
        INVOKEVIRTUAL..=INVOKEINTERFACE => I::Invoke(INVOKES[nth(INVOKEVIRTUAL)], index),
        INVOKEDYNAMIC => I::InvokeDynamic { index, site: u16::from_be_bytes([operands[2], operands[3]]) },
        NEW => I::New(index),
        NEWARRAY => I::NewPrimitiveArray(T::from_array_code(byte)?),
        ANEWARRAY => I::NewObjectArray(index),
        MULTIANEWARRAY => I::NewMultiArray { index, dimensions: operands[2] },
        ARRAYLENGTH => I::ArrayLength,
        ATHROW => I::Throw,
        CHECKCAST => I::CheckCast(index),
        INSTANCEOF => I::InstanceOf(index),
        MONITORENTER => I::MonitorEnter,
        MONITOREXIT => I::MonitorExit,
        _ => return None,
    })
}

fn decode_wide(operands: &[u8]) -> Option<(Instruction<'static>, u32)> {
    let (&[opcode, high, low], rest) = operands.split_first_chunk()?;
    let local = u16::from_be_bytes([high, low]);
    Some(match opcode {
        ILOAD..=ALOAD => (Instruction::Load(KINDS[usize::from(opcode - ILOAD)], local), 4),
        ISTORE..=ASTORE => (Instruction::Store(KINDS[usize::from(opcode - ISTORE)], local), 4),
        RET => (Instruction::Ret(local), 4),
        IINC => (Instruction::Increment { local, by: i16::from_be_bytes(*rest.first_chunk()?) }, 6),
        _ => return None,
    })
}

fn decode_switch(opcode: u8, operands: &[u8], bci: u32) -> Option<(Instruction<'_>, u32)> {
    let padding = 3 - bci as usize % 4;
    let (words, _) = operands.get(padding..)?.as_chunks();
    let word = |position: usize| words.get(position).copied().map(i32::from_be_bytes);
    let (low, header, body) = match opcode {
        TABLESWITCH => (Some(word(1)?), 3, u32::try_from(word(2)?.checked_sub(word(1)?)?).ok()? as usize + 1),
        _ => (None, 2, 2 * usize::try_from(word(1)?).ok()?),
    };
    let switch =
        Switch { default: bci.wrapping_add_signed(word(0)?), low, bci, words: words.get(header..header + body)? };
    Some((Instruction::Switch(switch), u32::try_from(1 + padding + 4 * (header + body)).ok()?))
}
