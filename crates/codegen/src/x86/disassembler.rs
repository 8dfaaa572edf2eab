//! Reading machine code.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic, Register};

use super::Reg;

/// The address and the Intel syntax of each instruction in code that starts at `base`.
pub fn disassemble(code: &[u8], base: u64) -> Vec<(u64, String)> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    Decoder::with_ip(64, code, base, DecoderOptions::NONE)
        .into_iter()
        .map(|instruction| {
            let mut text = String::new();
            formatter.format(&instruction, &mut text);
            (instruction.ip(), text)
        })
        .collect()
}

/// The length of the first instruction and, if it only loads a general register, that register.
pub fn measure_access(code: &[u8]) -> (usize, Option<Reg>) {
    let instruction = Decoder::new(64, code, DecoderOptions::NONE).decode();
    let is_move = matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx);
    let target = instruction.op0_register() as usize;
    let register = [Register::EAX, Register::RAX].into_iter().find_map(|first| {
        // The registers of one size are listed by number.
        Reg::ALL.get(target.checked_sub(first as usize)?).copied()
    });
    (instruction.len(), register.filter(|_| is_move))
}
