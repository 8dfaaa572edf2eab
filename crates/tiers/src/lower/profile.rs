//! What the lower tiers have seen a method do, for the optimizer.
//!
//! Both tiers count from a method's first instruction on, into the same records. A count of zero therefore means that
//! the thing has never happened in a lower tier, and an instruction that is repeated after a deoptimization is counted.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use calix_runtime::{ClassRef, MethodRef};
use smallvec::SmallVec;

use super::program::{Branch, DirectCall, Dispatch, Goto, Landing, Marker, Program, Record, Site, StoreCheck};
use super::program::{Switch, TypeCounts};

/// A view of a method's profile, by bci. Making one reads the whole program, so keep it while a method is parsed.
///
/// The counts go on changing. Each question gives `None` where there is no reachable instruction of that kind.
pub struct Profile {
    program: &'static Program,
    sites: Vec<&'static Site>,
}

/// The classes seen at a site.
#[derive(Clone, Debug, Default)]
pub struct Types {
    /// The most frequent comes first.
    pub rows: SmallVec<[(ClassRef, u32); 4]>,
    /// How often the class was none of those.
    pub others: u32,
    pub nulls: u32,
}

impl Types {
    pub fn total(&self) -> u64 {
        self.rows.iter().map(|row| row.1).chain([self.others, self.nulls]).map(u64::from).sum()
    }
}

impl Profile {
    /// `None` if the method has never run.
    pub fn of(method: MethodRef) -> Option<Self> {
        let program = Program::existing(method)?;
        Some(Self { program, sites: program.sites().collect() })
    }

    pub fn invocations(&self) -> u64 {
        self.program.entry().passes()
    }

    /// How often the loop header at `bci` was passed, from outside the loop or inside.
    pub fn loop_passes(&self, bci: u32) -> Option<u64> {
        self.sites_at(bci).find(|site| site.is(Marker::LoopHeader))?.record().map(Landing::passes)
    }

    /// How often the handler at `bci` has caught something.
    pub fn catches(&self, bci: u32) -> Option<u64> {
        self.sites_at(bci).find(|site| site.is(Marker::Catch))?.record().map(Landing::passes)
    }

    /// How often a branch or `goto` was taken, and how often not.
    pub fn branch(&self, bci: u32) -> Option<(u32, u32)> {
        match self.record::<Branch>(bci) {
            Some(branch) => Some((read(&branch.taken.count), read(&branch.not_taken))),
            None => self.record::<Goto>(bci).map(|goto| (read(&goto.edge.count), 0)),
        }
    }

    /// The counts of a switch: the default first, then each case in order.
    pub fn switch(&self, bci: u32) -> Option<Vec<u32>> {
        let switch = self.record::<Switch>(bci)?;
        let edges = [&switch.default].into_iter().chain(switch.cases().iter().map(|case| &case.edge));
        Some(edges.map(|edge| read(&edge.count)).collect())
    }

    /// The receivers of a virtual or interface call, the objects of a `checkcast` or `instanceof`, or the arrays of an
    /// `aastore`, where `nulls` counts stored values. Where a call has only one possible target, `others` may count all.
    pub fn types(&self, bci: u32) -> Option<Types> {
        let of_dispatch = self.record::<Dispatch>(bci).map(|dispatch| &dispatch.types);
        of_dispatch.or_else(|| self.record::<StoreCheck>(bci).map(|check| &check.types)).map(snapshot)
    }

    /// How often a call of any kind was made.
    pub fn calls(&self, bci: u32) -> Option<u64> {
        match self.record::<DirectCall>(bci) {
            Some(call) => Some(read(&call.count).into()),
            None => self.types(bci).map(|types| types.total()),
        }
    }

    /// Whether the instruction at `bci` has thrown, or a method that it called has.
    pub fn has_thrown(&self, bci: u32) -> bool {
        self.program.has_thrown(bci)
    }

    fn sites_at(&self, bci: u32) -> impl Iterator<Item = &'static Site> {
        let first = self.sites.partition_point(|site| u32::from(site.bci) < bci);
        self.sites[first..].iter().copied().take_while(move |site| u32::from(site.bci) == bci)
    }

    fn record<R: Record>(&self, bci: u32) -> Option<&'static R> {
        self.sites_at(bci).find_map(Site::record)
    }
}

fn snapshot(counts: &TypeCounts) -> Types {
    let rows = counts.classes.iter().zip(&counts.counts).filter_map(|(class, count)| Some((class.get()?, read(count))));
    let mut types = Types { rows: rows.collect(), others: read(&counts.others), nulls: read(&counts.nulls) };
    // Threads that race may give one class two rows.
    types.rows.sort_by_key(|row| row.0.address());
    types.rows.dedup_by_key(|row| row.0);
    types.rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    types
}

fn read(counter: &AtomicU32) -> u32 {
    counter.load(Relaxed)
}
