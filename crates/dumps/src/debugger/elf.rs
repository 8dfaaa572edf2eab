//! The least ELF object that holds debugging sections and names one function.

use super::Code;
use crate::x86;

const HEADER_SIZE: usize = 64;
const SECTION_HEADER_SIZE: u16 = 64;
const SYMBOL_SIZE: usize = 24;
const EXECUTABLE: u16 = 2;
const GLOBAL_FUNCTION: u8 = 0x12;

/// The indices of the sections that others refer to.
const TEXT: u16 = 1;
const STRINGS: u16 = 2;

#[derive(Clone, Copy)]
enum Type {
    Bytes = 1,
    Symbols = 2,
    Strings = 3,
    /// The code stays where it is in the process.
    Elsewhere = 8,
}

pub(super) fn object(code: &Code<'_>, debugging: Vec<(&'static str, Vec<u8>)>) -> Vec<u8> {
    let (address, size) = code.extent();
    let mut sections = vec![(".text", Type::Elsewhere, vec![]), (".strtab", Type::Strings, vec![])];
    let mut symbols = vec![0; SYMBOL_SIZE];
    symbols.extend([&1u32.to_le_bytes()[..], &[GLOBAL_FUNCTION, 0], &TEXT.to_le_bytes()].concat());
    symbols.extend([address, size].map(u64::to_le_bytes).concat());
    sections.push((".symtab", Type::Symbols, symbols));
    sections.extend(debugging.into_iter().map(|(name, bytes)| (name, Type::Bytes, bytes)));

    let symbol = format!("\0{}\0", crate::names::printable(code.name));
    let mut next_name = symbol.len();
    let strings = sections.iter().fold(symbol, |strings, section| strings + section.0 + "\0");
    sections[usize::from(STRINGS) - 1].2 = strings.into_bytes();

    let (mut contents, mut table) = (Vec::new(), vec![0; SECTION_HEADER_SIZE.into()]);
    for (name, kind, bytes) in &sections {
        const LOADED_CODE: u64 = 0b110;
        let offset = (HEADER_SIZE + contents.len()) as u64;
        let (place, links, entry_size) = match kind {
            Type::Elsewhere => ([LOADED_CODE, address, offset, size], [0, 0], 0),
            // The first symbol that is not local is the second.
            Type::Symbols => ([0, 0, offset, bytes.len() as u64], [STRINGS.into(), 1], SYMBOL_SIZE as u64),
            Type::Bytes | Type::Strings => ([0, 0, offset, bytes.len() as u64], [0, 0], 0),
        };
        table.extend([next_name as u32, *kind as u32].map(u32::to_le_bytes).concat());
        table.extend(place.map(u64::to_le_bytes).concat());
        table.extend(links.map(u32::to_le_bytes).concat());
        table.extend([1, entry_size].map(u64::to_le_bytes).concat());
        next_name += name.len() + 1;
        contents.extend(bytes);
        contents.resize(contents.len().next_multiple_of(8), 0);
    }

    // 64 bits, little-endian, version 1.
    let mut object = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    object.extend([EXECUTABLE, x86::ELF_MACHINE].map(u16::to_le_bytes).concat());
    object.extend(1u32.to_le_bytes());
    object.extend([0, 0, (HEADER_SIZE + contents.len()) as u64].map(u64::to_le_bytes).concat());
    object.extend(0u32.to_le_bytes());
    let counts = [HEADER_SIZE as u16, 0, 0, SECTION_HEADER_SIZE, sections.len() as u16 + 1, STRINGS];
    object.extend(counts.map(u16::to_le_bytes).concat());
    [object, contents, table].concat()
}
