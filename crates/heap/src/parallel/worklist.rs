//! What one worker has yet to trace. It is private, so it costs no more than plain stacks do.

use std::ops::Range;

use super::crew::Patience;
use super::team::{LEADER, Parcel, Team};

/// Arrays are scanned in pieces of this many bytes, which bounds the stacks and lets workers share an array.
const PIECE: usize = 1024;
/// A worker sees to the others whenever it has traced this many bytes.
const ROUND: isize = 8 << 10;
/// Fewer items than this are no work to spare: a list with a little data on each link has as many.
const SURPLUS: usize = 4;

pub(crate) struct Worklist<'a, T> {
    /// The items whose objects are probably in the cache.
    pub close: Vec<T>,
    pub distant: Vec<T>,
    /// The elements of arrays that are yet to be scanned.
    arrays: Vec<Range<usize>>,
    /// The bytes left of this round.
    credit: isize,
    is_alone: bool,
    patience: Patience,
    team: &'a Team<'a, T>,
    seat: usize,
}

impl<'a, T> Worklist<'a, T> {
    pub(super) fn new(team: &'a Team<'a, T>, seat: usize) -> Self {
        let (close, distant, arrays) = Default::default();
        let is_alone = seat == LEADER && !team.crew.is_stressed();
        Worklist { close, distant, arrays, credit: 0, is_alone, patience: Patience::new(team.crew), team, seat }
    }

    /// A helper has been called, perhaps not for the first time.
    pub(super) fn start_shift(&mut self) {
        (self.is_alone, self.patience) = (false, Patience::new(self.team.crew));
    }

    /// Whether no other worker touches the heap. That holds at least until the next [`share`](Self::share).
    #[inline(always)]
    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// Whether enough has gathered for prefetches to overlap.
    #[inline]
    pub fn is_long(&self) -> bool {
        self.close.len() + self.distant.len() >= 64 || !self.arrays.is_empty()
    }

    /// Returns the first piece of an array's elements, and lists the rest.
    #[inline]
    pub fn first_piece(&mut self, elements: Range<usize>) -> Range<usize> {
        let end = elements.end.min(elements.start + PIECE);
        if end < elements.end {
            self.arrays.push(end..elements.end);
        }
        elements.start..end
    }

    #[inline]
    pub fn next_piece(&mut self) -> Option<Range<usize>> {
        let elements = self.arrays.pop()?;
        self.spend(PIECE);
        Some(self.first_piece(elements))
    }

    /// Counts bytes as traced.
    #[inline(always)]
    pub fn spend(&mut self, bytes: usize) {
        self.credit -= bytes as isize;
    }

    /// To be called between any two items: now and then, it offers work to others and calls for help.
    #[inline(always)]
    pub fn share(&mut self) {
        if self.credit < 0 {
            self.end_round();
        }
    }

    #[cold]
    fn end_round(&mut self) {
        let Team { crew, tasks, .. } = self.team;
        self.credit = if crew.is_stressed() { ROUND / 64 } else { ROUND };
        if crew.size() == 1 {
            return;
        }
        let has_surplus = self.close.len() + self.distant.len() >= SURPLUS || !self.arrays.is_empty();
        if !has_surplus && !tasks.remain() {
            self.is_alone = self.is_alone || self.team.has_left_alone(self.seat);
            return;
        }
        let wants_help = self.patience.has_run_out();
        self.is_alone &= !wants_help;
        if has_surplus && !self.is_alone && !self.team.is_stocked(self.seat) {
            let parcel = self.split();
            self.team.stock(self.seat, parcel);
        }
        if wants_help {
            crew.call();
        }
    }

    /// The oldest items lead to the most objects. In a tree, half of the stack would be nearly all of the work.
    fn split(&mut self) -> Parcel<T> {
        let stacks = [&mut self.distant, &mut self.close].into_iter();
        let items = stacks.flat_map(|stack| stack.drain(..stack.len().saturating_sub(1).div_ceil(8))).collect();
        let elements = match self.arrays.first_mut() {
            Some(oldest) if oldest.len() > PIECE => {
                let middle = oldest.start + (oldest.len() / 2).next_multiple_of(PIECE);
                Some(middle..std::mem::replace(&mut oldest.end, middle))
            }
            Some(_) => Some(self.arrays.swap_remove(0)),
            None => None,
        };
        Parcel { items, elements }
    }

    pub(super) fn next_task(&mut self) -> Option<usize> {
        let task = self.team.tasks.take()?;
        self.end_round();
        Some(task)
    }

    /// Fills the empty list from a shelf. Returns false if there is no more work for this worker.
    pub(super) fn refill(&mut self) -> bool {
        if self.is_alone && self.seat == LEADER {
            return false;
        }
        let Some(Parcel { items, elements }) = self.team.find_work(self.seat) else {
            self.is_alone = self.seat == LEADER;
            return false;
        };
        self.is_alone = false;
        self.distant.extend(items);
        self.arrays.extend(elements);
        true
    }
}
