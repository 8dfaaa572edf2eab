//! Sets of slot numbers.

use smallvec::SmallVec;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlotSet {
    words: SmallVec<[u32; 4]>,
}

impl SlotSet {
    /// An empty set with room for the slots below `size`. Others are never members.
    pub(crate) fn new(size: usize) -> Self {
        Self { words: SmallVec::from_elem(0, size.div_ceil(32)) }
    }

    pub fn contains(&self, slot: usize) -> bool {
        bit(&self.words, slot)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        set_bits(&self.words)
    }

    pub(crate) fn set(&mut self, slot: usize, member: bool) {
        if let Some(word) = self.words.get_mut(slot / 32) {
            *word = *word & !(1 << (slot % 32)) | u32::from(member) << (slot % 32);
        }
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }
}

pub(super) fn bit(words: &[u32], position: usize) -> bool {
    words.get(position / 32).is_some_and(|word| word >> (position % 32) & 1 != 0)
}

pub(super) fn set_bits(words: &[u32]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(position, &word)| {
        let remainders = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        remainders.take_while(|&rest| rest != 0).map(move |rest| 32 * position + rest.trailing_zeros() as usize)
    })
}
