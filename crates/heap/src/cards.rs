//! The card table, which tells a young collection where old objects may refer to young ones.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use calix_layout::space::{CARD_DIRTY, CARD_SHIFT, CARDS};

pub(crate) const CARD_SIZE: usize = 1 << CARD_SHIFT;

/// The write barrier: call it after storing a reference at `address`, with no safepoint between.
///
/// # Safety
/// `address` must lie in the heap.
#[inline]
pub unsafe fn dirty_card(address: usize) {
    // SAFETY: the table is mapped for as long as the heap, and covers it.
    let card = unsafe { AtomicU8::from_ptr(card(address)) };
    // A cache line has the cards of 32 KB. If it is only read, all processors can keep it.
    if card.load(Ordering::Relaxed) == 0 {
        card.store(CARD_DIRTY, Ordering::Relaxed);
    }
}

/// The write barrier for references stored anywhere in the `size` bytes at `address`.
///
/// # Safety
/// The bytes must lie in the heap.
#[inline]
pub unsafe fn dirty_cards(address: usize, size: usize) {
    if size != 0 {
        let cards = (address - address % CARD_SIZE..address + size).step_by(CARD_SIZE);
        // SAFETY: passed on from the caller.
        cards.for_each(|card| unsafe { dirty_card(card) });
    }
}

#[inline]
fn card(address: usize) -> *mut u8 {
    (CARDS.start + (address >> CARD_SHIFT)) as *mut u8
}

/// The collector's access to the table. One exists only while the table is mapped and the mutators stand still.
#[derive(Clone, Copy)]
pub(crate) struct Cards(());

impl Cards {
    /// # Safety
    /// The table must stay mapped, and none but the collection's workers may use it, while the result lives.
    pub unsafe fn assume_exclusive() -> Cards {
        Cards(())
    }

    #[inline]
    pub fn dirty(self, address: usize) {
        // SAFETY: the table covers every address that a reference can reach.
        unsafe { dirty_card(address) }
    }

    pub fn is_dirty(self, address: usize) -> bool {
        // SAFETY: as in `dirty`.
        unsafe { card(address).read() != 0 }
    }

    /// Cleans every card that overlaps `range`.
    pub fn clean(self, range: Range<usize>) {
        // SAFETY: as in `dirty`.
        unsafe { card(range.start).write_bytes(0, range.end.div_ceil(CARD_SIZE) - (range.start >> CARD_SHIFT)) }
    }

    /// Cleans each run of dirty cards in `range`, which starts on a card, and then gives the bytes that it covers.
    /// No other worker may touch a card of the range before it has been given.
    pub fn take_dirty_runs(self, mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || self.take_dirty_run(range.clone()).inspect(|run| range.start = run.end))
    }

    fn take_dirty_run(self, range: Range<usize>) -> Option<Range<usize>> {
        const STRIDE: usize = 64;
        let count = range.len().div_ceil(CARD_SIZE);
        // SAFETY: as in `dirty`; nothing else touches these cards before this function returns.
        let cards = unsafe { std::slice::from_raw_parts_mut(card(range.start), count) };
        let first_dirty = |cards: &[u8]| cards.iter().position(|&card| card != 0);
        let first = first_dirty(&cards[..count.min(8)]).or_else(|| {
            let is_clean = |stride: &&[u8; STRIDE]| stride.iter().fold(0, |all, card| all | card) == 0;
            let skipped = cards.as_chunks().0.iter().take_while(is_clean).count() * STRIDE;
            Some(skipped + first_dirty(&cards[skipped..])?)
        })?;
        let length = cards[first..].iter_mut().map_while(|card| (*card != 0).then(|| *card = 0)).count();
        let start = range.start + first * CARD_SIZE;
        Some(start..range.end.min(start + length * CARD_SIZE))
    }
}
