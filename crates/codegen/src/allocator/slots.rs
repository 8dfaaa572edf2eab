//! Packs the evicted values into few slots. A phi shares one with its inputs where it can, which saves the copies.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Home;
use super::liveness::Liveness;
use super::walk::Trace;
use crate::lir::{Function, Value};

/// Sorted, disjoint ranges of time, in which instruction `n` reads at `2 * n` and writes at `2 * n + 1`.
#[derive(Clone, Default)]
struct Lifetime(Vec<Range<usize>>);

impl Lifetime {
    fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|range| {
            let next = many.0.partition_point(|candidate| candidate.end <= range.start);
            many.0.get(next).is_some_and(|candidate| candidate.start < range.end)
        })
    }

    fn absorb(&mut self, other: Self) {
        let in_order = self.0.last().zip(other.0.first()).is_none_or(|(last, first)| last.end <= first.start);
        self.0.extend(other.0);
        if !in_order {
            self.0.sort_by_key(|range| range.start);
        }
    }

    fn append(&mut self, range: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.0.push(range),
        }
    }
}

/// Returns the number of words in the slots.
pub fn assign(function: &Function, liveness: &Liveness, trace: &Trace, homes: &mut SecondaryMap<Value, Home>) -> u32 {
    let mut lifetimes = lifetimes(function, liveness, trace);
    let mut leaders: Vec<Value> = function.values.keys().collect();
    let mut edges: Vec<_> = function.blocks.iter().filter(|block| !block.phi_inputs.is_empty()).collect();
    edges.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    for block in edges {
        for (&input, &phi) in block.phi_inputs.iter().zip(&function.blocks[block.successors[0]].phis) {
            let (a, b) = (leader(&mut leaders, input), leader(&mut leaders, phi));
            let both_evicted = trace.evictions[input].is_some() && trace.evictions[phi].is_some();
            let is_alike = function.kind(input).words() == function.kind(phi).words();
            if both_evicted && is_alike && a != b && !lifetimes[a].overlaps(&lifetimes[b]) {
                let joined = std::mem::take(&mut lifetimes[b]);
                lifetimes[a].absorb(joined);
                leaders[b.index()] = a;
            }
        }
    }

    let (mut slots, mut end) = (Vec::<(Range<u32>, Lifetime)>::new(), 1);
    for (value, _) in trace.evictions.iter().filter(|(_, evictions)| evictions.is_some()) {
        let leader = leader(&mut leaders, value);
        if homes[leader].slot == 0 {
            let lifetime = std::mem::take(&mut lifetimes[leader]);
            let words = function.kind(value).words();
            let free = slots.iter().position(|slot| slot.0.len() == words as usize && !slot.1.overlaps(&lifetime));
            let index = free.unwrap_or_else(|| {
                slots.push((end..end + words, Lifetime::default()));
                end += words;
                slots.len() - 1
            });
            slots[index].1.absorb(lifetime);
            homes[leader].slot = slots[index].0.start;
        }
        homes[value].slot = homes[leader].slot;
    }
    end
}

fn leader(leaders: &mut [Value], mut value: Value) -> Value {
    while leaders[value.index()] != value {
        leaders[value.index()] = leaders[leaders[value.index()].index()];
        value = leaders[value.index()];
    }
    value
}

fn lifetimes(function: &Function, liveness: &Liveness, trace: &Trace) -> SecondaryMap<Value, Lifetime> {
    let mut lifetimes = SecondaryMap::<Value, Lifetime>::new();
    let is_evicted = |value| trace.evictions[value].is_some();
    let mut deaths = trace.deaths.iter().filter(|death| is_evicted(death.1)).peekable();
    for (data, live_in) in function.blocks.iter().zip(&liveness.live_in) {
        let Range { start, end } = data.instructions;
        for &(value, _) in live_in.iter().filter(|entry| is_evicted(entry.0)) {
            lifetimes[value].append(2 * start..2 * end);
        }
        for position in start..end {
            for operand in function.operands(position) {
                if operand.role.is_result() && is_evicted(operand.value) {
                    lifetimes[operand.value].append(2 * position + 1..2 * end);
                }
            }
        }
        while let Some(&(position, value)) = deaths.next_if(|death| death.0 < end) {
            lifetimes[value].0.last_mut().expect("a value lives before it dies").end = 2 * position + 1;
        }
    }
    lifetimes
}
