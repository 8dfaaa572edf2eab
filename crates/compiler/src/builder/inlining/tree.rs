//! The tree of the calls that a build has met, and the choice among them.
//!
//! A build meets calls in the order of the bytecode, so an early, lukewarm one can crowd out a later, hot one, and the
//! size of a method is only a guess at what is left of it after folding. The tree has what each call really cost. From
//! that, calls are chosen in the order of benefit for cost, while the allowance falls as the graph grows.
//!
//! A call that is only known to be good because of its caller's arguments, such as that of a lambda which was passed
//! in, forms one *cluster* with its caller, and they are chosen together. Other calls would be inlined just as well
//! when their caller is compiled by itself, so they are no reason to inline it.

use std::fmt;

use calix_code::MethodId;
use rustc_hash::FxHashMap;

/// The nodes that may be spent to save one call each time the root's hot code runs.
const NODES_PER_BENEFIT: f32 = 900.0;
/// Allowances are halved in a graph of this many nodes, and fall with the square of its size.
const CROWDED_NODES: f32 = 2500.0;
/// A second build must gain this part of the benefit, or shed this part of the nodes.
const MIN_GAIN: f32 = 0.1;
const MIN_SHEDDING: f32 = 0.3;
/// A graph of fewer nodes is not worth making smaller.
const MIN_NODES_TO_SHED: f32 = 600.0;

/// The most nodes that a benefit is worth, in a graph that has `size` already.
pub(super) fn allowance(benefit: f32, size: f32) -> f32 {
    benefit * NODES_PER_BENEFIT / (1.0 + (size / CROWDED_NODES).powi(2))
}

/// A call of one method at one bci, in one chain of callers. It means the same in both builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::builder) struct Site(u32);

impl Site {
    pub const ROOT: Self = Self(0);
}

pub(in crate::builder) struct CallTree {
    /// A caller comes before its callees.
    calls: Vec<Candidate>,
    sites: FxHashMap<(Site, u32, MethodId), Site>,
    /// By site; empty during the first build.
    is_chosen: Vec<bool>,
    charged_nodes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub caller: Site,
    /// In calls saved each time the root's hot code runs.
    pub benefit: f32,
    /// In nodes, without those of its callees. It is a guess unless the call is inlined.
    pub cost: f32,
    pub is_inlined: bool,
    pub tie: Tie,
}

/// How far a call's fate is that of its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    Free,
    /// It has a telling argument from outside its caller.
    ByArgument,
    /// It is inlined wherever it is met.
    Always,
}

/// A call with the callees that are chosen or refused along with it.
struct Cluster {
    benefit: f32,
    cost: f32,
    /// The clusters that can be chosen once this one is.
    next: Vec<usize>,
}

impl Cluster {
    fn ratio(&self) -> f32 {
        self.benefit / self.cost.max(1.0)
    }
}

/// What a second build is expected to do better than the first.
pub(in crate::builder) struct Gain {
    benefit: [f32; 2],
    nodes: [f32; 2],
}

impl CallTree {
    pub fn new() -> Self {
        let root = Candidate { caller: Site::ROOT, benefit: 0.0, cost: 0.0, is_inlined: true, tie: Tie::Always };
        Self { calls: vec![root], sites: FxHashMap::default(), is_chosen: Vec::new(), charged_nodes: 0 }
    }

    /// The plan's verdict, for a call that the first build has met.
    pub(super) fn verdict(&self, caller: Site, bci: u32, method: MethodId) -> Option<bool> {
        self.is_chosen.get(self.sites.get(&(caller, bci, method))?.0 as usize).copied()
    }

    /// A call that is met again, in another copy of its block, keeps its first record.
    pub(super) fn add(&mut self, bci: u32, method: MethodId, call: Candidate) -> Site {
        let next = Site(self.calls.len() as u32);
        let site = *self.sites.entry((call.caller, bci, method)).or_insert(next);
        if site == next {
            self.calls.push(Candidate { cost: if call.is_inlined { 0.0 } else { call.cost }, ..call });
        }
        site
    }

    /// Puts the nodes that were made since the last charge down to a site.
    pub fn charge(&mut self, site: Site, node_count: usize) {
        self.calls[site.0 as usize].cost += node_count.saturating_sub(self.charged_nodes) as f32;
        self.charged_nodes = node_count;
    }

    pub(super) fn credit(&mut self, site: Site, benefit: f32) {
        self.calls[site.0 as usize].benefit += benefit;
    }

    /// Chooses among the calls of the first build, if the choice is so much better than its own as to merit another.
    pub fn plan(&mut self) -> Option<Gain> {
        let is_chosen = self.choose();
        let total = |value: fn(&Candidate) -> f32| {
            let inlined = self.calls.iter().filter(|call| call.is_inlined).map(value).sum::<f32>();
            let chosen = self.calls.iter().zip(&is_chosen).filter(|(_, is_chosen)| **is_chosen);
            [inlined, chosen.map(|(call, _)| value(call)).sum()]
        };
        let (benefit, nodes) = (total(|call| call.benefit), total(|call| call.cost));
        let gains = benefit[1] - benefit[0] > MIN_GAIN * benefit[0].max(1.0);
        let sheds = nodes[0] > MIN_NODES_TO_SHED && nodes[0] - nodes[1] > MIN_SHEDDING * nodes[0];
        (gains || sheds).then(|| {
            self.is_chosen = is_chosen;
            Gain { benefit, nodes }
        })
    }

    fn choose(&self) -> Vec<bool> {
        let (clusters, is_member) = self.clusters();
        let mut is_chosen = vec![false; self.calls.len()];
        is_chosen[0] = true;
        let (mut size, mut open) = (clusters[0].cost, clusters[0].next.clone());
        while let Some(best) = take_best(&mut open, &clusters, |_| true) {
            let cluster = &clusters[best];
            if cluster.cost <= allowance(cluster.benefit, size) {
                is_chosen[best] = true;
                size += cluster.cost;
                open.extend(&cluster.next);
            }
        }
        for (index, call) in self.calls.iter().enumerate().filter(|&(index, _)| is_member[index]) {
            is_chosen[index] = is_chosen[call.caller.0 as usize];
        }
        is_chosen
    }

    /// The cluster that each call heads, and whether the call has joined that of its caller instead.
    fn clusters(&self) -> (Vec<Cluster>, Vec<bool>) {
        let alone = |call: &Candidate| Cluster { benefit: call.benefit, cost: call.cost, next: Vec::new() };
        let mut clusters: Vec<_> = self.calls.iter().map(alone).collect();
        let mut is_member = vec![false; self.calls.len()];
        for index in (0..self.calls.len()).rev() {
            let mut next = std::mem::take(&mut clusters[index].next);
            let joins = |clusters: &[Cluster], callee: usize| match self.calls[callee].tie {
                Tie::Always => true,
                Tie::ByArgument => index != 0 && clusters[callee].ratio() > clusters[index].ratio(),
                Tie::Free => false,
            };
            while let Some(callee) = take_best(&mut next, &clusters, |callee| joins(&clusters, callee)) {
                is_member[callee] = true;
                next.append(&mut clusters[callee].next);
                clusters[index].benefit += clusters[callee].benefit;
                clusters[index].cost += clusters[callee].cost;
            }
            clusters[index].next = next;
            if index != 0 {
                clusters[self.calls[index].caller.0 as usize].next.push(index);
            }
        }
        (clusters, is_member)
    }
}

fn take_best(among: &mut Vec<usize>, clusters: &[Cluster], is_eligible: impl Fn(usize) -> bool) -> Option<usize> {
    let eligible = among.iter().enumerate().filter(|&(_, &index)| is_eligible(index));
    let (position, _) = eligible.max_by(|(_, a), (_, b)| clusters[**a].ratio().total_cmp(&clusters[**b].ratio()))?;
    Some(among.swap_remove(position))
}

impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { benefit: [before, after], nodes: [nodes_before, nodes_after] } = self;
        write!(f, "a benefit of {after:.1} for {nodes_after} nodes beats {before:.1} for {nodes_before}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call is its caller's number, its benefit, its cost and its tie; the root is 0.
    fn check(calls: &[(u32, f32, f32, Tie)], expected: &[u32]) {
        let mut tree = CallTree::new();
        for (bci, &(caller, benefit, cost, tie)) in (0..).zip(calls) {
            tree.add(bci, MethodId(0), Candidate { caller: Site(caller), benefit, cost, is_inlined: false, tie });
        }
        let chosen: Vec<_> =
            (0..).zip(tree.choose()).filter_map(|(site, is_chosen)| is_chosen.then_some(site)).collect();
        assert_eq!(chosen[1..], *expected);
    }

    #[test]
    fn a_late_hot_call_comes_before_an_early_warm_one() {
        check(&[(0, 1.0, 500.0, Tie::Free)], &[1]);
        check(&[(0, 1.0, 500.0, Tie::Free), (0, 16.0, 5000.0, Tie::Free)], &[2]);
    }

    #[test]
    fn only_a_callee_that_needs_the_arguments_pays_for_its_caller() {
        check(&[(0, 0.1, 300.0, Tie::Free), (1, 8.0, 20.0, Tie::ByArgument)], &[1, 2]);
        check(&[(0, 0.1, 300.0, Tie::Free), (1, 8.0, 20.0, Tie::Free)], &[]);
    }

    #[test]
    fn forced_calls_count_against_their_caller() {
        check(&[(0, 0.1, 10.0, Tie::Free), (1, 0.0, 10.0, Tie::Always)], &[1, 2]);
        check(&[(0, 0.1, 10.0, Tie::Free), (1, 0.0, 900.0, Tie::Always)], &[]);
    }
}
