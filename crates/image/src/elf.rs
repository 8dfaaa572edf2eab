//! The little of 64-bit, little-endian ELF that is needed to copy an executable and to load a library from memory.

use std::ffi::CStr;
use std::mem::offset_of;
use std::ops::Range;

use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Rela, Elf64_Sym, PT_DYNAMIC, PT_GNU_RELRO, PT_LOAD};

const MAGIC: &[u8] = b"\x7fELF\x02\x01";

// The tags of the dynamic section.
const NEEDED: usize = 1;
const PLT_RELOCATIONS_SIZE: usize = 2;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const RELOCATIONS: usize = 7;
const RELOCATIONS_SIZE: usize = 8;
const SONAME: usize = 14;
const PLT_RELOCATIONS: usize = 23;

pub struct Elf<'a> {
    bytes: &'a [u8],
    segments: Vec<Segment>,
}

struct Segment {
    kind: u32,
    flags: u32,
    file: Range<usize>,
    /// From the address at which the file is loaded.
    memory: Range<usize>,
}

impl<'a> Elf<'a> {
    /// The bytes may end after the table of segments, if only addresses and sizes are asked for.
    pub fn parse(bytes: &'a [u8]) -> Option<Elf<'a>> {
        let table = number::<8>(bytes, offset_of!(Elf64_Ehdr, e_phoff)).filter(|_| bytes.starts_with(MAGIC))?;
        let count = number::<2>(bytes, offset_of!(Elf64_Ehdr, e_phnum))?;
        let segments = (0..count).map(|index| {
            let row = bytes.get(table.checked_add(index * size_of::<Elf64_Phdr>())?..)?;
            let range = |start, size| {
                let start = number::<8>(row, start)?;
                Some(start..start.checked_add(number::<8>(row, size)?)?)
            };
            Some(Segment {
                kind: number::<4>(row, offset_of!(Elf64_Phdr, p_type))? as u32,
                flags: number::<4>(row, offset_of!(Elf64_Phdr, p_flags))? as u32,
                file: range(offset_of!(Elf64_Phdr, p_offset), offset_of!(Elf64_Phdr, p_filesz))?,
                memory: range(offset_of!(Elf64_Phdr, p_vaddr), offset_of!(Elf64_Phdr, p_memsz))?,
            })
        });
        Some(Elf { bytes, segments: segments.collect::<Option<_>>()? })
    }

    /// The length of the part that the kernel and the dynamic linker read.
    pub fn loaded_length(&self) -> usize {
        self.segments.iter().map(|segment| segment.file.end).max().unwrap_or(0)
    }

    /// That part alone: no symbol table, no debug information, no table of sections.
    pub fn stripped(&self) -> Option<Vec<u8>> {
        let mut bytes = self.bytes.get(..self.loaded_length())?.to_vec();
        bytes.get_mut(offset_of!(Elf64_Ehdr, e_shoff)..offset_of!(Elf64_Ehdr, e_flags))?.fill(0);
        bytes.get_mut(offset_of!(Elf64_Ehdr, e_shnum)..size_of::<Elf64_Ehdr>())?.fill(0);
        Some(bytes)
    }

    pub fn offset_of(&self, address: usize) -> Option<usize> {
        let segment = self.of_kind(PT_LOAD).find(|segment| segment.memory.contains(&address))?;
        Some(segment.file.start + (address - segment.memory.start)).filter(|offset| segment.file.contains(offset))
    }

    /// What the dynamic linker makes read-only once it has relocated it.
    pub fn protected(&self) -> Range<usize> {
        self.of_kind(PT_GNU_RELRO).next().map_or(0..0, |segment| segment.memory.clone())
    }

    pub fn soname(&self) -> Option<&'a CStr> {
        self.string(self.value(SONAME)?)
    }

    /// The names of the libraries that this one needs.
    pub fn needed(&self) -> Vec<&'a CStr> {
        self.dynamic().filter(|&(tag, _)| tag == NEEDED).filter_map(|(_, name)| self.string(name)).collect()
    }

    /// The symbols that it refers to, each with the address of a word that holds the symbol's address.
    pub fn imports(&self) -> Vec<(&'a CStr, usize)> {
        let table = |start, size| self.at(self.value(start)?)?.get(..self.value(size)?);
        let tables = [table(RELOCATIONS, RELOCATIONS_SIZE), table(PLT_RELOCATIONS, PLT_RELOCATIONS_SIZE)];
        let start = |tag| self.value(tag).and_then(|address| self.at(address)).unwrap_or_default();
        let (symbols, strings) = (start(SYMBOLS), start(STRINGS));
        let rows = tables.into_iter().flatten().flat_map(|table| table.chunks_exact(size_of::<Elf64_Rela>()));
        let import = |row| {
            let symbol = number::<8>(row, offset_of!(Elf64_Rela, r_info))? >> 32;
            let is_plain = symbol != 0 && number::<8>(row, offset_of!(Elf64_Rela, r_addend))? == 0;
            let name = number::<4>(symbols, symbol * size_of::<Elf64_Sym>()).filter(|_| is_plain)?;
            let name = CStr::from_bytes_until_nul(strings.get(name..)?).ok()?;
            Some((name, number::<8>(row, offset_of!(Elf64_Rela, r_offset))?))
        };
        rows.filter_map(import).collect()
    }

    /// Whatever looks like a C string in the segments that cannot be written.
    pub fn strings(&self) -> impl Iterator<Item = &'a [u8]> {
        let segments = self.of_kind(PT_LOAD).filter(|segment| segment.flags & libc::PF_W == 0);
        let runs = segments.filter_map(|segment| self.bytes.get(segment.file.clone()));
        let texts = runs.flat_map(|bytes| bytes.split(|&byte| byte == 0));
        texts.filter_map(|run| run.rsplit(|byte| !byte.is_ascii_graphic()).next()).filter(|text| !text.is_empty())
    }

    fn of_kind(&self, kind: u32) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(move |segment| segment.kind == kind)
    }

    fn dynamic(&self) -> impl Iterator<Item = (usize, usize)> {
        let sections = self.of_kind(PT_DYNAMIC).filter_map(|segment| self.bytes.get(segment.file.clone()));
        let rows = sections.flat_map(|section| section.chunks_exact(16));
        rows.filter_map(|row| number::<8>(row, 0).zip(number::<8>(row, 8))).take_while(|&(tag, _)| tag != 0)
    }

    fn value(&self, wanted: usize) -> Option<usize> {
        self.dynamic().find(|&(tag, _)| tag == wanted).map(|(_, value)| value)
    }

    fn at(&self, address: usize) -> Option<&'a [u8]> {
        self.bytes.get(self.offset_of(address)?..)
    }

    fn string(&self, offset: usize) -> Option<&'a CStr> {
        CStr::from_bytes_until_nul(self.at(self.value(STRINGS)?)?.get(offset..)?).ok()
    }
}

fn number<const SIZE: usize>(bytes: &[u8], offset: usize) -> Option<usize> {
    let mut word = [0; size_of::<usize>()];
    word[..SIZE].copy_from_slice(bytes.get(offset..)?.first_chunk::<SIZE>()?);
    Some(usize::from_le_bytes(word))
}
