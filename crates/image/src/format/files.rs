//! The image's files: a table that is sorted by path and searched in place, and their contents.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use calix_archive::{Decoder, Encoder};

use super::ROOT;
use crate::zlib::{self, Compressor};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Folder,
    Plain,
    Compressed,
}

#[derive(Clone, Copy)]
pub struct Files<'a> {
    /// Where each row starts.
    starts: &'a [[u8; 4]],
    rows: &'a [u8],
    data: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub index: usize,
    pub path: &'a [u8],
    pub kind: Kind,
    pub size: usize,
    stored: &'a [u8],
}

impl<'a> Files<'a> {
    pub fn new(mut table: &'a [u8], data: &'a [u8]) -> Option<Files<'a>> {
        let count = u32::from_le_bytes(*table.split_off(..4)?.first_chunk()?);
        Some(Files { starts: table.split_off(..4 * count as usize)?.as_chunks().0, rows: table, data })
    }

    /// The path must be absolute, with no `.` or `..` in it.
    pub fn find(&self, path: &[u8]) -> Option<File<'a>> {
        self.at(self.first_from(path)).filter(|file| file.path == path)
    }

    pub fn last_up_to(&self, path: &[u8]) -> Option<File<'a>> {
        self.find(path).or_else(|| self.at(self.first_from(path).checked_sub(1)?))
    }

    /// The names in a folder.
    pub fn children(&self, folder: &File) -> Vec<&'a [u8]> {
        let prefix = [folder.path, b"/"].concat();
        let below = (self.first_from(&prefix)..).map_while(|index| self.at(index)?.path.strip_prefix(&prefix[..]));
        below.filter(|name| !name.contains(&b'/')).collect()
    }

    fn first_from(&self, path: &[u8]) -> usize {
        self.starts.partition_point(|start| self.row(start).and_then(|mut row| row.bytes()).is_some_and(|it| it < path))
    }

    fn row(&self, start: &[u8; 4]) -> Option<Decoder<'a>> {
        self.rows.get(u32::from_le_bytes(*start) as usize..).map(Decoder::new)
    }

    fn at(&self, index: usize) -> Option<File<'a>> {
        let mut row = self.row(self.starts.get(index)?)?;
        Some(File {
            index,
            path: row.bytes()?,
            kind: *[Kind::Folder, Kind::Plain, Kind::Compressed].get(row.size()?)?,
            size: row.size()?,
            stored: self.data.get(row.size()?..)?.get(..row.size()?)?,
        })
    }
}

impl<'a> File<'a> {
    /// `None` if it is damaged.
    pub fn read(&self) -> Option<Cow<'a, [u8]>> {
        match self.kind {
            Kind::Compressed => zlib::expand(self.stored, self.size).map(Cow::Owned),
            Kind::Folder | Kind::Plain => Some(self.stored.into()),
        }
    }
}

/// The files of an image in the making.
#[derive(Default)]
pub struct Tree {
    rows: BTreeMap<Vec<u8>, Row>,
    data: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Row {
    kind: Kind,
    size: usize,
    offset: usize,
    length: usize,
}

impl Tree {
    pub fn add_folder(&mut self, path: &Path) {
        self.insert(path, Row { kind: Kind::Folder, size: 0, offset: 0, length: 0 });
    }

    pub fn add(&mut self, path: &Path, bytes: &[u8], compressor: Option<&mut Compressor>) {
        let packed = compressor.and_then(|compressor| compressor.compress(bytes, 0));
        let (kind, stored) = packed.as_deref().map_or((Kind::Plain, bytes), |packed| (Kind::Compressed, packed));
        self.insert(path, Row { kind, size: bytes.len(), offset: self.data.len(), length: stored.len() });
        self.data.extend_from_slice(stored);
    }

    /// Shows what is at and below `original` at a second path too.
    pub fn link(&mut self, path: &Path, original: &Path) {
        let below = |(name, &row): (&Vec<u8>, &Row)| {
            let rest = Path::new(std::ffi::OsStr::from_bytes(name)).strip_prefix(original).ok()?;
            Some((path.components().chain(rest.components()).collect::<std::path::PathBuf>(), row))
        };
        let copies: Vec<_> = self.rows.iter().filter_map(below).collect();
        copies.into_iter().for_each(|(path, row)| self.insert(&path, row));
    }

    /// The bytes that the contents take so far.
    pub fn size(&self) -> usize {
        self.data.len()
    }

    /// The table and the data.
    pub fn finish(self) -> (Vec<u8>, Vec<u8>) {
        let (mut table, mut rows) = ((self.rows.len() as u32).to_le_bytes().to_vec(), Vec::new());
        for (path, Row { kind, size, offset, length }) in self.rows {
            table.extend((rows.len() as u32).to_le_bytes());
            let mut row = Encoder::default();
            row.bytes(&path);
            [kind as usize, size, offset, length].into_iter().for_each(|number| row.size(number));
            rows.extend(row.finish());
        }
        ([table, rows].concat(), self.data)
    }

    /// Folders outside the root are the machine's, and must stay visible.
    fn insert(&mut self, path: &Path, row: Row) {
        let is_new = self.rows.insert(path.as_os_str().as_bytes().to_vec(), row).is_none();
        if let Some(parent) = path.parent().filter(|parent| is_new && parent.starts_with(ROOT)) {
            self.add_folder(parent);
        }
    }
}
