//! Disassembles code that is not relocated, with names for all that it refers to.

use std::collections::BTreeSet;

use calix_code::{CompiledMethod, RelocationKind, Stub, Target};
use calix_layout::{space, thread};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic, OpKind, Register};
use iced_x86::{SymbolResolver, SymbolResult};
use rustc_hash::FxHashMap;

/// Each relocated field is made to point to this plus its own offset, which no constant is likely to do.
const STAND_INS: u32 = 0x7e5d_0000;
const THREAD: Register = Register::R15;
const THREAD_FIELDS: [(i32, &str); 12] = [
    (thread::ALLOCATION_END, "allocation_end"),
    (thread::POLL_LIMIT, "poll_limit"),
    (thread::LOCK_TOP, "lock_top"),
    (thread::LOCK_END, "lock_end"),
    (thread::LOCKER, "locker"),
    (thread::CURRENT_THREAD, "current_thread"),
    (thread::CARRIER_THREAD, "carrier_thread"),
    (thread::SCOPED_VALUE_CACHE, "scoped_value_cache"),
    (thread::STUB_RESULT, "stub_result"),
    (thread::STUB_ARGUMENTS, "stub_arguments"),
    (thread::STACK_LIMIT, "stack_limit"),
    (thread::ALLOCATION_TOP, "allocation_top"),
];

pub struct Instruction {
    pub offset: u32,
    pub end: u32,
    pub label: Option<String>,
    pub text: String,
    pub role: Role,
}

/// As much of what an instruction does as it takes to find the ones that deserve a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It reads or writes the memory of an object, or raw memory.
    Reads,
    Writes,
    MarksCard,
    Fence,
    /// On a condition.
    Branches,
    Calls(Option<Stub>),
    /// It moves a value between registers and the frame.
    Spills,
    Pads,
    Other,
}

pub fn decode(code: &CompiledMethod, name: impl Fn(Target) -> String) -> Vec<Instruction> {
    let mut bytes = code.bytes.clone();
    let mut references = Vec::new();
    for relocation in &code.relocations {
        let field = bytes[relocation.offset as usize..].first_chunk_mut().expect("the field is in the code");
        let addend = u32::from_le_bytes(std::mem::take(field));
        relocation.apply(&mut bytes, 0, STAND_INS + relocation.offset);
        references.push((relocation, addend));
    }
    let instructions = &bytes[..code.instructions_size as usize];
    let decoded: Vec<_> = Decoder::new(64, instructions, DecoderOptions::NONE).into_iter().collect();

    let jumps = decoded.iter().map(|instruction| instruction.near_branch_target() as u32);
    let cases = references.iter().filter(|(relocation, _)| relocation.target == Target::Code).map(|&(_, to)| to);
    let targets: BTreeSet<_> = jumps.chain(cases).filter(|to| (1..code.instructions_size).contains(to)).collect();
    let labels: FxHashMap<_, _> = targets.into_iter().zip(1..).map(|(to, number)| (to, format!("L{number}"))).collect();

    let mut stubs = FxHashMap::default();
    let mut relocated = FxHashMap::default();
    for (relocation, addend) in references {
        let stand_in = STAND_INS + relocation.offset;
        if let (Target::Stub(stub), RelocationKind::Relative) = (relocation.target, relocation.kind) {
            stubs.insert(stand_in, stub);
        }
        let name = name(relocation.target);
        relocated.insert(stand_in, if addend == 0 { name } else { format!("{name}+{addend:#x}") });
    }

    let mut formatter = formatter(Symbols { relocated, labels: labels.clone() });
    let describe = |instruction: &iced_x86::Instruction| {
        let (offset, mut text) = (instruction.ip32(), String::new());
        formatter.format(instruction, &mut text);
        let role = match instruction.mnemonic() {
            Mnemonic::Call => Role::Calls(stubs.get(&(instruction.near_branch_target() as u32)).copied()),
            _ => role(instruction),
        };
        Instruction { offset, end: instruction.next_ip32(), label: labels.get(&offset).cloned(), text, role }
    };
    decoded.iter().map(describe).collect()
}

fn role(instruction: &iced_x86::Instruction) -> Role {
    let memory_operand = instruction.op_kinds().position(|kind| kind == OpKind::Memory);
    let (base, mnemonic) = (instruction.memory_base(), instruction.mnemonic());
    let is_absolute = base == Register::None && instruction.memory_index() == Register::None;
    match (mnemonic, memory_operand) {
        (Mnemonic::Nop, _) => Role::Pads,
        (Mnemonic::Jmp | Mnemonic::Lea, _) => Role::Other,
        (_, None) if instruction.op0_kind() == OpKind::NearBranch64 => Role::Branches,
        (_, None) => Role::Other,
        _ if base == Register::RSP && instruction.has_lock_prefix() => Role::Fence,
        _ if base == Register::RSP => Role::Spills,
        _ if base == THREAD || is_absolute => Role::Other,
        _ if instruction.memory_displacement64() == space::CARDS.start as u64 => Role::MarksCard,
        (Mnemonic::Cmp | Mnemonic::Test | Mnemonic::Bt, _) | (_, Some(1..)) => Role::Reads,
        _ => Role::Writes,
    }
}

fn formatter(symbols: Symbols) -> IntelFormatter {
    let mut formatter = IntelFormatter::with_options(Some(Box::new(symbols)), None);
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    formatter
}

struct Symbols {
    relocated: FxHashMap<u32, String>,
    labels: FxHashMap<u32, String>,
}

impl SymbolResolver for Symbols {
    fn symbol(
        &mut self,
        instruction: &iced_x86::Instruction,
        _: u32,
        operand: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let value = u32::try_from(address).ok()?;
        let name = match instruction.op_kind(operand?) {
            _ if self.relocated.contains_key(&value) => &self.relocated[&value],
            OpKind::NearBranch64 => self.labels.get(&value)?,
            OpKind::Memory if instruction.memory_base() == THREAD => {
                THREAD_FIELDS.iter().find(|&&(offset, _)| offset as u32 == value)?.1
            }
            OpKind::Memory if value as usize == space::CARDS.start => "cards",
            _ => return None,
        };
        Some(SymbolResult::with_str(address, name))
    }
}
