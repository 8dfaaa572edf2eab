//! Tables of fixed-size rows, decoded as they are read.

use std::fmt;
use std::marker::PhantomData;

/// A run of rows in a class file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Table<'a, T> {
    bytes: &'a [u8],
    rows: PhantomData<T>,
}

/// A record of big-endian 16-bit words.
pub trait Row: Copy + 'static {
    const WORDS: usize;
    fn from_words(word: impl Fn(usize) -> u16) -> Self;
}

impl Row for u16 {
    const WORDS: usize = 1;
    fn from_words(word: impl Fn(usize) -> u16) -> Self {
        word(0)
    }
}

impl<'a, T: Row> Table<'a, T> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, rows: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / (2 * T::WORDS)
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + Clone + use<'a, T> {
        let rows = self.bytes.chunks_exact(2 * T::WORDS);
        rows.map(|row| T::from_words(|word| u16::from_be_bytes([row[2 * word], row[2 * word + 1]])))
    }

    pub fn to_vec(&self) -> Vec<T> {
        self.iter().collect()
    }
}

impl<T: Row> Default for Table<'_, T> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<T: Row + fmt::Debug> fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
