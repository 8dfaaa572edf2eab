//! Finds where the return address is at each instruction, by following what the code does to the stack pointer.
//!
//! Java frames have no frame pointer, so a debugger needs this for all code. Reading it from the instructions costs
//! the generators nothing, and cannot get out of step with them.

use calix_codegen::x86::abi::C_CALLEE_SAVED;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

/// What lies between the stack pointer and the return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depth {
    pub bytes: i32,
    /// Above those bytes.
    pub frame: Option<SizedFrame>,
}

/// An interpreter's frame, whose size depends on its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizedFrame {
    /// It has just been made, and the next instruction writes its size into it.
    New(gimli::Register),
    TellsItsSize,
}

impl Depth {
    pub const CALLED: Self = Self { bytes: 0, frame: None };
    const IN_SIZED_FRAME: Self = Self { bytes: 0, frame: Some(SizedFrame::TellsItsSize) };

    fn settled(self) -> Self {
        Self { frame: self.frame.and(Self::IN_SIZED_FRAME.frame), ..self }
    }
}

pub struct Stack {
    /// The offsets at which the depth changes, from zero.
    pub depths: Vec<(u32, Depth)>,
    /// The registers that the code pushes first for its C caller, in order.
    pub saved: Vec<gimli::Register>,
    /// Whether it has a frame of its own, beyond what it pushes.
    pub makes_frame: bool,
}

/// Code that no jump leads to is taken to be a further entry or, if `is_one_method`, to run in the frame that the first
/// entry makes.
pub fn follow_stack(code: &[u8], at_entry: Depth, is_one_method: bool) -> Stack {
    let instructions: Vec<_> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect();
    let mut depths = vec![None; instructions.len()];
    let mut unreached = at_entry;
    let prologue = instructions.iter().position(|instruction| changes_stack(instruction, Mnemonic::Sub));
    for start in 0..instructions.len() {
        if depths[start].is_some() {
            continue;
        }
        // What drops a sized frame that it has not made must have been jumped to from within one.
        if !spread(&instructions, &mut depths, start, unreached) {
            spread(&instructions, &mut depths, start, Depth::IN_SIZED_FRAME);
        }
        if start == 0 && is_one_method {
            unreached = prologue.and_then(|index| *depths.get(index + 1)?).map_or(unreached, Depth::settled);
        }
    }
    let known = instructions.iter().zip(depths).filter_map(|(instruction, depth)| Some((instruction.ip32(), depth?)));
    let mut depths: Vec<_> = known.collect();
    depths.dedup_by_key(|&mut (_, depth)| depth);
    Stack { depths, saved: instructions.iter().map_while(saved_register).collect(), makes_frame: prologue.is_some() }
}

/// Fills in all that `start` leads to, unless that contradicts `depth`.
fn spread(instructions: &[Instruction], depths: &mut [Option<Depth>], start: usize, depth: Depth) -> bool {
    let (mut pending, mut filled) = (vec![(start, depth)], Vec::new());
    while let Some((index, depth)) = pending.pop() {
        let Some(slot @ None) = depths.get_mut(index) else { continue };
        *slot = Some(depth);
        filled.push(index);
        let instruction = &instructions[index];
        let Some(depth) = after(instruction, depth) else {
            filled.into_iter().for_each(|index| depths[index] = None);
            return false;
        };
        let mnemonic = instruction.mnemonic();
        if instruction.op0_kind() == OpKind::NearBranch64 && mnemonic != Mnemonic::Call {
            let target = instructions.binary_search_by_key(&instruction.near_branch_target(), Instruction::ip);
            pending.extend(target.map(|target| (target, depth)));
        }
        if !matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2 | Mnemonic::Int3) {
            pending.push((index + 1, depth));
        }
    }
    true
}

fn after(instruction: &Instruction, depth: Depth) -> Option<Depth> {
    let depth = depth.settled();
    let deeper = |bytes: i32| Depth { bytes: depth.bytes.wrapping_add(bytes), ..depth };
    let amount = || instruction.try_immediate(1).ok().map(|amount| amount as i32);
    Some(match instruction.mnemonic() {
        Mnemonic::Push => deeper(8),
        // A stub drops its return address only to go on in the frame of a lower tier.
        Mnemonic::Pop if depth == Depth::CALLED => Depth::IN_SIZED_FRAME,
        Mnemonic::Pop => deeper(-8),
        mnemonic if !changes_stack(instruction, mnemonic) => depth,
        Mnemonic::Sub => match amount() {
            Some(amount) => deeper(amount),
            None => Depth { bytes: 0, frame: Some(SizedFrame::New(dwarf_number(instruction.op1_register()))) },
        },
        Mnemonic::Add => match amount() {
            Some(amount) => deeper(amount.wrapping_neg()),
            None => depth.frame.and(Some(Depth::CALLED))?,
        },
        Mnemonic::Lea => deeper((instruction.memory_displacement64() as i32).wrapping_neg()),
        // Deoptimization is about to return into the frames that it has made.
        Mnemonic::Mov => Depth::CALLED,
        _ => depth,
    })
}

fn changes_stack(instruction: &Instruction, mnemonic: Mnemonic) -> bool {
    instruction.mnemonic() == mnemonic && instruction.op0_register() == Register::RSP
}

fn saved_register(instruction: &Instruction) -> Option<gimli::Register> {
    let register = instruction.op0_register();
    let is_kept = C_CALLEE_SAVED.iter().any(|&kept| Register::RAX + kept as u32 == register);
    (instruction.mnemonic() == Mnemonic::Push && is_kept).then(|| dwarf_number(register))
}

fn dwarf_number(register: Register) -> gimli::Register {
    use Register::*;
    const ORDER: [Register; 16] = [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15];
    gimli::Register(ORDER.iter().position(|&other| other == register).unwrap_or(0) as u16)
}

#[cfg(test)]
mod tests {
    use calix_codegen::x86::{Assembler, Cond, Rax, Rcx, Rsp, S64};

    use super::*;

    /// Each depth is its bytes, negated less one within a sized frame.
    fn check(is_one_method: bool, emit: impl FnOnce(&mut Assembler), expected: &[i32]) {
        let mut a = Assembler::new();
        emit(&mut a);
        let stack = follow_stack(&a.finish().bytes, Depth::CALLED, is_one_method);
        let short = |&(_, depth): &(u32, Depth)| if depth.frame.is_some() { !depth.bytes } else { depth.bytes };
        assert_eq!(stack.depths.iter().map(short).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn code_after_a_return_is_in_the_frame_again() {
        let emit = |a: &mut Assembler| {
            a.sub(S64, Rsp, 24);
            a.rarely(Cond::Below, |a| {
                a.push(Rax);
                a.pop(Rax);
            });
            a.add(S64, Rsp, 24);
            a.ret();
        };
        check(true, emit, &[0, 24, 0, 24, 32, 24]);
    }

    #[test]
    fn unreached_code_is_a_handler_or_an_entry() {
        let emit = |a: &mut Assembler| {
            a.sub(S64, Rsp, Rcx);
            a.jump_to(Rax);
            a.push(Rax);
            a.ud2();
        };
        check(true, emit, &[0, !0, !0, !8]);
        check(false, emit, &[0, !0, 0, 8]);
    }

    #[test]
    fn a_stub_that_drops_a_sized_frame_starts_in_one() {
        let emit = |a: &mut Assembler| {
            a.add(S64, Rsp, Rcx);
            a.ret();
        };
        check(false, emit, &[!0, 0]);
    }
}
