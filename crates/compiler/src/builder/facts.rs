//! What the tests and guards that lead to a place have shown.
//!
//! Paths form a tree of *regions*: a fork starts a child for each side, and a merge starts a child of the last region
//! that all its paths share. A fact belongs to the region in which it was learned and holds in its descendants, so
//! nothing is copied at a fork or compared at a merge.

use calix_ir::{Block, Node};
use cranelift_entity::SecondaryMap;

/// How many facts about one node are searched for one that holds. Giving up only repeats a test.
const SEARCH_LIMIT: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region(u32);

impl Region {
    pub const ENTRY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    /// The node is a condition with this value; or a class, which this thread may use.
    Outcome(bool, Proof),
    /// The node is a reference, and this cast of it may be used.
    Refined(Node),
}

/// From where on a fact holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Proof {
    Guard(Node),
    Block(Block),
}

pub(super) struct Facts {
    regions: Vec<Links>,
    entries: Vec<Entry>,
    latest: SecondaryMap<Node, Option<u32>>,
}

#[derive(Clone, Copy)]
struct Links {
    parent: Region,
    /// An ancestor, so chosen that any other is reached in a logarithmic number of steps.
    shortcut: Region,
    depth: u32,
}

struct Entry {
    region: Region,
    fact: Fact,
    /// The fact about the same node that was learned before.
    previous: Option<u32>,
}

impl Facts {
    pub fn new() -> Self {
        let root = Links { parent: Region::ENTRY, shortcut: Region::ENTRY, depth: 0 };
        Self { regions: vec![root], entries: Vec::new(), latest: SecondaryMap::new() }
    }

    pub fn learn(&mut self, region: Region, about: Node, fact: Fact) {
        let previous = self.latest[about].replace(self.entries.len() as u32);
        self.entries.push(Entry { region, fact, previous });
    }

    /// The latest fact about a node that holds in `region`.
    pub fn recall(&self, region: Region, about: Node) -> Option<Fact> {
        let entry = |index: Option<u32>| Some(&self.entries[index? as usize]);
        let mut entries =
            std::iter::successors(entry(self.latest[about]), |last| entry(last.previous)).take(SEARCH_LIMIT);
        entries
            .find(|entry| self.ancestor(region, self.links(entry.region).depth) == entry.region)
            .map(|entry| entry.fact)
    }

    pub fn child(&mut self, parent: Region) -> Region {
        let above = self.links(parent);
        let further = self.links(above.shortcut);
        let spans_are_equal = above.depth - further.depth == further.depth - self.links(further.shortcut).depth;
        let shortcut = if spans_are_equal { further.shortcut } else { parent };
        self.regions.push(Links { parent, shortcut, depth: above.depth + 1 });
        Region(self.regions.len() as u32 - 1)
    }

    pub fn common_ancestor(&self, a: Region, b: Region) -> Region {
        let depth = self.links(a).depth.min(self.links(b).depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (x, y) = (self.links(a), self.links(b));
            (a, b) = if x.shortcut == y.shortcut { (x.parent, y.parent) } else { (x.shortcut, y.shortcut) };
        }
        a
    }

    /// The ancestor at `depth`, or the region itself if it is no deeper.
    fn ancestor(&self, mut region: Region, depth: u32) -> Region {
        while self.links(region).depth > depth {
            let Links { parent, shortcut, .. } = self.links(region);
            region = if self.links(shortcut).depth >= depth { shortcut } else { parent };
        }
        region
    }

    fn links(&self, region: Region) -> Links {
        self.regions[region.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn shortcuts_agree_with_parents(steps_back in prop::collection::vec(0..4usize, 1..200), a: Index, b: Index) {
            let mut facts = Facts::new();
            let mut regions = vec![Region::ENTRY];
            for back in steps_back {
                regions.push(facts.child(regions[regions.len().saturating_sub(back + 1)]));
            }
            let lineage = |from| -> Vec<_> {
                std::iter::successors(Some(from), |&at| (at != Region::ENTRY).then(|| facts.links(at).parent)).collect()
            };
            let (a, b) = (*a.get(&regions), *b.get(&regions));
            let (above_a, above_b) = (lineage(a), lineage(b));
            prop_assert_eq!(Some(&facts.common_ancestor(a, b)), above_a.iter().find(|up| above_b.contains(up)));

            let node = Node::from_u32(0);
            facts.learn(a, node, Fact::Refined(node));
            prop_assert_eq!(facts.recall(b, node).is_some(), above_b.contains(&a));
        }
    }
}
