//! `lib/modules`, the file that holds the classes and resources of a JDK.
//!
//! ```text
//! header | redirections | offsets of locations | locations | strings | contents
//! ```
//!
//! The first two tables are a perfect hash table from a full name to its location. A location has the parts of the
//! name, as offsets of strings, and the place of the content. An image's JDK is in this format too, because the
//! JDK's own Java code reads it for all loaders but the boot loader.

mod write;

use std::borrow::Cow;
use std::ffi::CStr;

pub use write::{Content, write};

use crate::zlib;

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 1 << 16;
const HEADER_SIZE: usize = 7 * size_of::<u32>();
const FIRST_SEED: u32 = 0x0100_0193;

/// Compressed content starts with a header of its own, which names the method.
const COMPRESSED_MAGIC: u32 = 0xCAFE_FAFA;
const COMPRESSED_HEADER_SIZE: usize = 29;
const METHOD_OFFSET: usize = 20;
const METHOD: &[u8] = b"zip";

#[derive(Clone, Copy)]
pub struct Jimage<'a> {
    redirections: &'a [[u8; 4]],
    offsets: &'a [[u8; 4]],
    locations: &'a [u8],
    strings: &'a [u8],
    contents: &'a [u8],
}

/// A file of a module, or a folder of the `jrt:` file system.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub module: &'a [u8],
    pub folder: &'a [u8],
    pub base: &'a [u8],
    pub extension: &'a [u8],
    location: u32,
    stored: &'a [u8],
    /// Present if it is compressed.
    expanded_size: Option<usize>,
}

impl<'a> Jimage<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Jimage<'a>> {
        let (header, _) = bytes.split_off(..HEADER_SIZE)?.as_chunks();
        let [magic, version, _flags, _count, length, locations, strings] =
            std::array::from_fn(|index| u32::from_le_bytes(header[index]));
        let mut take = |size: usize| bytes.split_off(..size).filter(|_| (magic, version) == (MAGIC, VERSION));
        Some(Jimage {
            redirections: take(4 * length as usize)?.as_chunks().0,
            offsets: take(4 * length as usize)?.as_chunks().0,
            locations: take(locations as usize)?,
            strings: take(strings as usize)?,
            contents: bytes,
        })
    }

    pub fn find(&self, module: &[u8], name: &[u8]) -> Option<Resource<'a>> {
        let full_name = [b"/", module, b"/", name].concat();
        let slot = |seed| hash(&full_name, seed).checked_rem(self.offsets.len());
        let index = match i32::from_le_bytes(self.redirections[slot(FIRST_SEED)?]) {
            0 => return None,
            seed @ 1.. => slot(seed as u32)?,
            complement => !complement as usize,
        };
        self.at(u32::from_le_bytes(*self.offsets.get(index)?)).filter(|resource| resource.full_name() == full_name)
    }

    /// In the order of their contents, in which those of a package lie together.
    pub fn resources(&self) -> Vec<Resource<'a>> {
        let offsets = self.offsets.iter().map(|&offset| u32::from_le_bytes(offset)).filter(|&offset| offset != 0);
        let mut resources: Vec<_> = offsets.filter_map(|offset| self.at(offset)).collect();
        resources.sort_unstable_by_key(|resource| (resource.stored.as_ptr(), resource.location));
        resources
    }

    /// `None` if it is damaged, or compressed in another way than by `jlink --compress zip-N`.
    pub fn read(&self, resource: &Resource<'a>) -> Option<Cow<'a, [u8]>> {
        let Some(size) = resource.expanded_size else { return Some(resource.stored.into()) };
        let (header, packed) = resource.stored.split_at_checked(COMPRESSED_HEADER_SIZE)?;
        let method = self.string(u32::from_le_bytes(*header[METHOD_OFFSET..].first_chunk()?) as usize)?;
        zlib::expand(packed, size).filter(|_| method == METHOD).map(Cow::Owned)
    }

    /// A location is a list of attributes: a byte with the kind and the length, then a big-endian value.
    fn at(&self, location: u32) -> Option<Resource<'a>> {
        let mut rest = self.locations.get(location as usize..)?;
        let mut attributes = [0; 8];
        while let tag @ 8.. = usize::from(*rest.split_off_first()?) {
            let value = rest.split_off(..(tag & 7) + 1)?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
            *attributes.get_mut(tag >> 3)? = value;
        }
        let [_, module, folder, base, extension, offset, compressed, size] = attributes;
        Some(Resource {
            module: self.string(module)?,
            folder: self.string(folder)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            location,
            stored: self.contents.get(offset..)?.get(..if compressed == 0 { size } else { compressed })?,
            expanded_size: (compressed != 0).then_some(size),
        })
    }

    fn string(&self, offset: usize) -> Option<&'a [u8]> {
        Some(CStr::from_bytes_until_nul(self.strings.get(offset..)?).ok()?.to_bytes())
    }
}

impl Resource<'_> {
    pub fn is_folder(&self) -> bool {
        matches!(self.module, b"" | b"modules" | b"packages")
    }

    /// Its path in its module, without the extension. For a class file, that is the name of the class.
    pub fn stem(&self) -> Vec<u8> {
        if self.folder.is_empty() { self.base.to_vec() } else { [self.folder, b"/", self.base].concat() }
    }

    pub fn file_name(&self) -> Vec<u8> {
        if self.extension.is_empty() { self.base.to_vec() } else { [self.base, b".", self.extension].concat() }
    }

    fn full_name(&self) -> Vec<u8> {
        let slash = |part: &[u8]| if part.is_empty() { &b""[..] } else { b"/" };
        let (module, folder) = (self.module, self.folder);
        [slash(module), module, slash(module), folder, slash(folder), &self.file_name()].concat()
    }
}

fn hash(name: &[u8], seed: u32) -> usize {
    (name.iter().fold(seed, |hash, &byte| hash.wrapping_mul(FIRST_SEED) ^ u32::from(byte)) & i32::MAX as u32) as usize
}
