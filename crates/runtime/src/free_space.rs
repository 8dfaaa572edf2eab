//! The unused parts of the space for code or for metadata.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The free ranges, of which no two touch. A request takes the smallest that fits.
#[derive(Default)]
pub struct FreeSpace {
    end_by_start: BTreeMap<usize, usize>,
    sizes_and_starts: BTreeSet<(usize, usize)>,
}

impl FreeSpace {
    pub const fn new() -> Self {
        Self { end_by_start: BTreeMap::new(), sizes_and_starts: BTreeSet::new() }
    }

    pub fn take(&mut self, size: usize) -> Option<usize> {
        let &(found, start) = self.sizes_and_starts.range((size, 0)..).next()?;
        self.remove(start..start + found);
        if found > size {
            self.insert(start + size..start + found);
        }
        Some(start)
    }

    /// Takes the range that starts at `start`, and gives its size, which is zero if there is none.
    pub fn take_all_from(&mut self, start: usize) -> usize {
        let end = self.end_by_start.get(&start).copied().unwrap_or(start);
        self.remove(start..end);
        end - start
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.end_by_start.iter().map(|(&start, &end)| start..end)
    }

    pub fn release(&mut self, mut range: Range<usize>) {
        if let Some((&start, &end)) = self.end_by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.remove(start..end);
            range.start = start;
        }
        if let Some(&end) = self.end_by_start.get(&range.end) {
            self.remove(range.end..end);
            range.end = end;
        }
        self.insert(range);
    }

    fn insert(&mut self, range: Range<usize>) {
        self.end_by_start.insert(range.start, range.end);
        self.sizes_and_starts.insert((range.len(), range.start));
    }

    fn remove(&mut self, range: Range<usize>) {
        self.end_by_start.remove(&range.start);
        self.sizes_and_starts.remove(&(range.len(), range.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_ranges_are_reused_and_merged() {
        let mut space = FreeSpace::new();
        space.release(0..100);
        assert_eq!([space.take(10), space.take(20), space.take(30)], [Some(0), Some(10), Some(30)]);
        space.release(10..30);
        assert_eq!(space.take(41), None);
        assert_eq!(space.take(15), Some(10));
        for range in [0..10, 30..60, 10..25] {
            space.release(range);
        }
        assert_eq!(space.take(100), Some(0));
    }
}
