//! What earlier runs have seen a method do.

use calix_archive::{Decoder, Encoder};
use calix_code::{Reason, named_enum};
use smallvec::SmallVec;

use crate::keys::{narrow, variant};
use crate::{ClassKey, Twin};

/// The optimizer needs no more, and an exact count could give away a number that the program has read.
const SIGNIFICANT_BITS: u32 = 4;

/// What is not listed has never happened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredProfile {
    /// The method is worth compiling early.
    pub is_hot: bool,
    pub invocations: u64,
    /// How many nodes were built when the method was last compiled by itself.
    pub compiled_size: Option<usize>,
    /// The guesses that were wrong, by bci.
    pub failed: Vec<(u32, Reason)>,
    /// Sorted by bci, then by what is counted.
    pub counts: Vec<(u32, Counted, Counts)>,
    /// Sorted by bci.
    pub types: Vec<(u32, StoredTypes)>,
}

named_enum! {
    pub enum Counted {
        LoopPasses,
        Catches,
        /// Taken, and not taken.
        Branch,
        /// The default, then each case.
        Switch,
        Calls,
        /// One, if the instruction has thrown.
        Thrown,
    }
}

pub type Counts = SmallVec<[u64; 2]>;

/// The classes seen at a site.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredTypes {
    pub rows: Vec<(Twin, u32)>,
    pub others: u32,
    pub nulls: u32,
}

impl StoredProfile {
    pub fn counts_at(&self, bci: u32, counted: Counted) -> &[u64] {
        let found = self.counts.binary_search_by_key(&(bci, counted), |entry| (entry.0, entry.1));
        found.map_or(&[], |index| &self.counts[index].2)
    }

    pub fn types_at(&self, bci: u32) -> Option<&StoredTypes> {
        self.types.binary_search_by_key(&bci, |entry| entry.0).ok().map(|index| &self.types[index].1)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = Encoder::default();
        out.number(self.is_hot.into());
        out.number(rough(self.invocations));
        out.number(self.compiled_size.map_or(0, |nodes| rough(nodes as u64) + 1));
        out.list(&self.failed, |out, &(bci, reason)| {
            [bci.into(), reason as u64].into_iter().for_each(|n| out.number(n))
        });
        out.list(&self.counts, |out, (bci, counted, counts)| {
            [u64::from(*bci), *counted as u64].into_iter().for_each(|number| out.number(number));
            out.list(counts, |out, &count| out.number(rough(count)));
        });
        out.list(&self.types, |out, (bci, types)| {
            out.number(u64::from(*bci));
            out.list(&types.rows, |out, &(twin, count)| {
                twin.key.encode(out);
                out.number(twin.rank.into());
                out.number(rough(count.into()));
            });
            [types.others, types.nulls].into_iter().for_each(|count| out.number(rough(count.into())));
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let from = &mut Decoder::new(bytes);
        let row =
            |from: &mut Decoder| Some((Twin { key: ClassKey::decode(from)?, rank: narrow(from)? }, narrow(from)?));
        let counts = |from: &mut Decoder| (0..from.size()?).map(|_| from.number()).collect::<Option<Counts>>();
        Some(Self {
            is_hot: from.number()? != 0,
            invocations: from.number()?,
            compiled_size: from.size()?.checked_sub(1),
            failed: from.list(|from| Some((narrow(from)?, variant(from, Reason::ALL)?)))?,
            counts: from.list(|from| Some((narrow(from)?, variant(from, Counted::ALL)?, counts(from)?)))?,
            types: from.list(|from| {
                Some((
                    narrow(from)?,
                    StoredTypes { rows: from.list(row)?, others: narrow(from)?, nulls: narrow(from)? },
                ))
            })?,
        })
    }

    /// [`Self::is_hot`] of an encoded profile.
    pub fn is_hot(bytes: &[u8]) -> bool {
        Decoder::new(bytes).number() == Some(1)
    }
}

fn rough(count: u64) -> u64 {
    let dropped = (u64::BITS - count.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
    count >> dropped << dropped
}
