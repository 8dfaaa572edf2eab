//! A cursor over big-endian data.

use super::Result;
use crate::{Error, ErrorKind, Row, Table};

pub(super) const TRUNCATED: &str = "Truncated class file";

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(truncated)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or_else(truncated)?;
        self.rest = rest;
        Ok(*array)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[u16; N]> {
        let (words, _) = self.bytes(2 * N)?.as_chunks();
        Ok(std::array::from_fn(|position| u16::from_be_bytes(words[position])))
    }

    /// A 16-bit count, then the rows.
    pub fn table<T: Row>(&mut self) -> Result<Table<'a, T>> {
        let count = self.u16()?;
        self.rows(count)
    }

    pub fn rows<T: Row>(&mut self, count: u16) -> Result<Table<'a, T>> {
        self.bytes(usize::from(count) * 2 * T::WORDS).map(Table::new)
    }
}

#[cold]
fn truncated() -> Error {
    Error::new(ErrorKind::ClassFormat, TRUNCATED)
}
