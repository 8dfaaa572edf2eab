//! The archive: a key and named sections, each of which can be mapped.
//!
//! ```text
//! magic, version, the table's length and checksum | table: key, sections | section | section | ...
//! ```
//!
//! Each section starts on a page and is padded with zeros to the next. A section's checksum is tested when the
//! section is taken, so a run pays only for those that it uses.

use std::borrow::Cow;
use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::{ptr, slice};

use calix_layout::space::PAGE;

use crate::{Decoder, Encoder, Key, Refusal};

const MAGIC: &[u8; 8] = b"CALIXARC";
/// Covers this file's layout. What is inside a section may change with any build, whose id is in the key.
const VERSION: u32 = 1;
const PREFIX: usize = MAGIC.len() + 3 * size_of::<u32>();
/// The kernel may cache one large write as one unit, and then map all of it for a process that touches one byte.
const PIECE: usize = 4 * PAGE;

pub struct Archive {
    file: File,
    key: Key,
    sections: Vec<Section>,
    is_trusted: bool,
}

struct Section {
    name: String,
    offset: u64,
    length: usize,
    checksum: u32,
}

impl Archive {
    /// Reads the table of the archive that starts at `start`, a multiple of [`PAGE`].
    pub fn open(file: File, start: u64) -> Result<Archive, Refusal> {
        let available = file.metadata()?.len().saturating_sub(start);
        let mut prefix = [0; PREFIX];
        file.read_exact_at(&mut prefix, start)?;
        let (words, _) = prefix[MAGIC.len()..].as_chunks();
        let [version, length, checksum] = [0, 1, 2].map(|index| u32::from_le_bytes(words[index]));
        if !prefix.starts_with(MAGIC) || version != VERSION {
            return Err(Refusal::OtherFormat);
        }
        if u64::from(length) > available {
            return Err(Refusal::Truncated);
        }
        let mut table = vec![0; length as usize];
        file.read_exact_at(&mut table, start + PREFIX as u64)?;
        let mut end = start + padded(PREFIX + table.len());
        let decoded = (crc32fast::hash(&table) == checksum).then(|| decode_table(&table, &mut end)).flatten();
        let (key, sections) = decoded.ok_or_else(|| Refusal::Damaged("table".into()))?;
        if end - start > available {
            return Err(Refusal::Truncated);
        }
        Ok(Archive { file, key, sections, is_trusted: false })
    }

    /// Skips the sections' checksums: an archive in an executable is as sound as the code beside it.
    pub fn trusted(self) -> Archive {
        Archive { is_trusted: true, ..self }
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The name and length of each section.
    pub fn sections(&self) -> impl Iterator<Item = (&str, usize)> {
        self.sections.iter().map(|section| (section.name.as_str(), section.length))
    }

    /// Maps a section for reading, until the process ends.
    pub fn bytes(&self, name: &str) -> Result<&'static [u8], Refusal> {
        let section = self.section(name)?;
        if section.length == 0 {
            return Ok(&[]);
        }
        self.check(name)?;
        // SAFETY: the kernel picks the place. The mapping is never removed, and files are replaced, not rewritten.
        unsafe { Ok(slice::from_raw_parts(self.map(section, ptr::null_mut(), libc::PROT_READ, 0)?, section.length)) }
    }

    /// Tests a section's checksum. It reads the file, because pages that are touched through a mapping would count
    /// as the process's memory.
    pub fn check(&self, name: &str) -> Result<(), Refusal> {
        const CHUNK: usize = 8 * PAGE;

        let section = self.section(name)?;
        if self.is_trusted {
            return Ok(());
        }
        // The padding is mapped too, so the checksum covers it.
        let length = padded(section.length) as usize;
        let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), [0; CHUNK]);
        for start in (0..length).step_by(CHUNK) {
            let chunk = &mut buffer[..CHUNK.min(length - start)];
            self.file.read_exact_at(chunk, section.offset + start as u64)?;
            hasher.update(chunk);
        }
        if hasher.finalize() == section.checksum { Ok(()) } else { Err(Refusal::Damaged(name.to_owned())) }
    }

    pub fn check_all(&self) -> Result<(), Refusal> {
        self.sections.iter().try_for_each(|section| self.check(&section.name))
    }

    /// Maps a section copy-on-write, with the `PROT_*` bits of `protection`, and returns its length. This cannot be
    /// undone, so it tests no checksum: [`check`](Self::check) all that belongs together first.
    ///
    /// # Safety
    ///
    /// The caller must own the pages at `address`, whose contents are replaced.
    pub unsafe fn map_at(&self, name: &str, address: usize, protection: c_int) -> Result<usize, Refusal> {
        let section = self.section(name)?;
        if section.length != 0 {
            // SAFETY: the caller owns the place.
            unsafe { self.map(section, address as *mut u8, protection, libc::MAP_FIXED) }?;
        }
        Ok(section.length)
    }

    unsafe fn map(&self, section: &Section, at: *mut u8, protection: c_int, flags: c_int) -> io::Result<*mut u8> {
        let (file, offset) = (self.file.as_raw_fd(), section.offset as libc::off_t);
        // SAFETY: passed on to the caller.
        match unsafe { libc::mmap(at.cast(), section.length, protection, libc::MAP_PRIVATE | flags, file, offset) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(start.cast()),
        }
    }

    fn section(&self, name: &str) -> Result<&Section, Refusal> {
        self.sections.iter().find(|section| section.name == name).ok_or_else(|| Refusal::Damaged(name.to_owned()))
    }
}

/// Places the sections from `end` on, and moves it past them.
fn decode_table(table: &[u8], end: &mut u64) -> Option<(Key, Vec<Section>)> {
    let mut from = Decoder::new(table);
    let key = Key::decode(&mut from)?;
    let sections = from.list(|from| {
        let (name, length, checksum) = (from.text()?.to_owned(), from.size()?, from.number()? as u32);
        let offset = *end;
        *end = offset.checked_add(length.checked_next_multiple_of(PAGE)? as u64)?;
        Some(Section { name, offset, length, checksum })
    })?;
    Some((key, sections))
}

/// An archive in the making.
pub struct Builder<'a> {
    key: Key,
    sections: Vec<(String, Cow<'a, [u8]>)>,
}

impl<'a> Builder<'a> {
    pub fn new(key: Key) -> Builder<'a> {
        Builder { key, sections: Vec::new() }
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn add(&mut self, name: &str, bytes: impl Into<Cow<'a, [u8]>>) {
        assert!(self.sections.iter().all(|(other, _)| other != name), "two sections are named {name}");
        self.sections.push((name.to_owned(), bytes.into()));
    }

    /// `out` must stand at a multiple of [`PAGE`], and does so afterwards.
    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        let mut table = Encoder::default();
        self.key.encode(&mut table);
        table.list(&self.sections, |table, (name, bytes)| {
            let mut hasher = crc32fast::Hasher::new();
            hasher.update(bytes);
            hasher.update(padding(bytes));
            table.text(name);
            table.size(bytes.len());
            table.number(hasher.finalize().into());
        });
        let table = table.finish();
        let words = [VERSION, table.len() as u32, crc32fast::hash(&table)].map(u32::to_le_bytes);
        let header = [MAGIC, words.as_flattened(), &table].concat();
        let mut parts = [header.as_slice()].into_iter().chain(self.sections.iter().map(|(_, bytes)| &**bytes));
        parts.try_for_each(|part| part.chunks(PIECE).chain([padding(part)]).try_for_each(|piece| out.write_all(piece)))
    }
}

fn padded(length: usize) -> u64 {
    length.next_multiple_of(PAGE) as u64
}

fn padding(bytes: &[u8]) -> &'static [u8] {
    &[0; PAGE][..padded(bytes.len()) as usize - bytes.len()]
}
