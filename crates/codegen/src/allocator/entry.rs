//! What the registers hold at the start of a block.

use rustc_hash::FxHashSet;

use super::RegisterFile;
use super::liveness::{Distance, Liveness, NEAR, penalty};
use super::walk::{Trace, Walk};
use crate::lir::{Bank, Function, Register, Value};

pub struct Loop {
    pub header: usize,
    /// The last block with an edge to the header.
    pub last: usize,
    pub registers: RegisterFile,
}

/// Loop headers, each with a value that had better have no register there.
pub type Regrets = FxHashSet<(usize, Value)>;

/// Finds the values that a frequent loop mostly has to load on its way back.
pub fn regrets(function: &Function, liveness: &Liveness, trace: &Trace) -> Regrets {
    let mut regrets = Regrets::default();
    for (header, data) in function.blocks.iter().enumerate().filter(|(_, data)| data.frequency > 1.0) {
        let latches = || data.predecessors.iter().copied().filter(|&from| from >= header);
        let turns = frequency(function, latches());
        for (_, value) in trace.entries[header].iter().filter(|_| turns > 0.0) {
            let loading = latches().filter(|&from| needs_load(function, liveness, trace, [from, header], value));
            if frequency(function, loading) > 0.6 * turns {
                regrets.insert((header, value));
            }
        }
    }
    regrets
}

fn frequency(function: &Function, blocks: impl Iterator<Item = usize>) -> f32 {
    blocks.map(|block| function.blocks[block].frequency).sum()
}

/// Whether giving a value a register at the end of an edge costs more than leaving it in memory.
fn needs_load(function: &Function, liveness: &Liveness, trace: &Trace, [from, to]: [usize; 2], value: Value) -> bool {
    let source = liveness.across_edge(function, from, to, value);
    trace.exits[from].find(source).is_none() && (source == value || !function.is_constant(source))
}

impl Walk<'_> {
    pub fn entry_registers(&mut self, block: usize, is_live: impl Fn(&Self, Value) -> bool) -> RegisterFile {
        while self.loops.pop_if(|innermost| innermost.last < block).is_some() {}
        let (blocks, data) = (&self.function.blocks, &self.function.blocks[block]);
        let earlier = data.predecessors.iter().copied().filter(|&predecessor| predecessor < block);
        let Some(hottest) = earlier.max_by(|&a, &b| blocks[a].frequency.total_cmp(&blocks[b].frequency)) else {
            return RegisterFile::default();
        };
        if data.predecessors.len() == 1 && data.phis.is_empty() {
            let mut registers = self.trace.exits[hottest];
            for register in registers.occupied {
                if !is_live(self, registers.value_in(register)) {
                    registers.take(register);
                }
            }
            return registers;
        }
        let last = data.predecessors.iter().copied().fold(0, usize::max);
        if last < block {
            let chosen = self.choose_at_merge(block, hottest);
            return self.place(block, hottest, &chosen);
        }
        let chosen = self.choose_at_loop(block, last, hottest);
        let registers = self.place(block, hottest, &chosen);
        registers.iter().for_each(|(register, value)| self.preferred[value] = Some(register));
        self.loops.push(Loop { header: block, last, registers });
        registers
    }

    /// The register in which a predecessor leaves a value, or the input of a phi.
    fn register_from(&self, predecessor: usize, block: usize, value: Value) -> Option<Register> {
        self.trace.exits[predecessor].find(self.liveness.across_edge(self.function, predecessor, block, value))
    }

    /// Keeps a value in a register unless too many paths would have to load it.
    fn choose_at_merge(&self, block: usize, hottest: usize) -> Vec<Value> {
        let function = self.function;
        let data = &function.blocks[block];
        let predecessors = || data.predecessors.iter().copied();
        let total = frequency(function, predecessors());
        let loads = |value| {
            let loading =
                predecessors().filter(|&from| needs_load(function, self.liveness, &self.trace, [from, block], value));
            frequency(function, loading)
        };
        let mut chosen = self.liveness.live_in[block].clone();
        chosen.retain(|&(value, distance)| {
            if self.liveness.is_phi_of(value, block) {
                return distance < NEAR || loads(value) <= 0.5 * total;
            }
            let wanted = || distance < NEAR || self.loops.last().is_some_and(|l| l.registers.find(value).is_some());
            self.trace.exits[hottest].find(value).is_some() && loads(value) <= total * if wanted() { 0.6 } else { 0.1 }
        });
        chosen.sort_by_key(|entry| entry.1);
        chosen.into_iter().map(|entry| entry.0).collect()
    }

    /// Takes what the loop uses, then as much else as can stay in a register all the way round.
    fn choose_at_loop(&self, header: usize, last: usize, hottest: usize) -> Vec<Value> {
        let (blocks, liveness) = (&self.function.blocks, self.liveness);
        let entries =
            frequency(self.function, blocks[header].predecessors.iter().copied().filter(|&from| from < header));
        let calls = frequency(self.function, (header..=last).filter(|&block| liveness.has_call[block]));
        // Whatever has a register here is loaded again after each call, so its use must be likelier than a call.
        let reach = penalty(calls / blocks[header].frequency).min(NEAR);
        let is_used = |&(value, distance): &(Value, Distance)| {
            distance < if liveness.is_phi_of(value, header) { NEAR } else { reach }
        };

        let mut live = liveness.live_in[header].clone();
        live.sort_by_key(|entry| entry.1);
        let mut chosen: Vec<_> = live.iter().copied().filter(is_used).map(|entry| entry.0).collect();
        for bank in Bank::ALL {
            let busy = (header..=last).filter(|&b| blocks[b].frequency >= 0.5 * entries);
            let pressure = busy.map(|b| liveness.pressure[b][bank as usize]).fold(0, usize::max);
            let idle = live.iter().filter(|entry| !is_used(entry) && self.bank(entry.0) == bank).map(|entry| entry.0);
            let room = ((self.allocatable & bank.registers()).size() + idle.clone().count()).saturating_sub(pressure);
            let can_stay = |&value: &Value| {
                liveness.is_phi_of(value, header) || self.register_from(hottest, header, value).is_some()
            };
            chosen.extend(idle.filter(can_stay).take(if calls > entries { 0 } else { room }));
        }
        chosen.retain(|value| !self.regrets.contains(&(header, *value)));
        chosen
    }

    /// Gives registers to the first of `chosen` that fit, so that the hottest edge moves as little as it can.
    fn place(&self, block: usize, hottest: usize, chosen: &[Value]) -> RegisterFile {
        let mut room = Bank::ALL.map(|bank| (self.allocatable & bank.registers()).size());
        let mut waiting = chosen.to_vec();
        waiting.retain(|&value| {
            let room = &mut room[self.bank(value) as usize];
            room.checked_sub(1).map(|less| *room = less).is_some()
        });
        waiting.sort_by_key(|&value| self.liveness.is_phi_of(value, block));

        let is_dirty = |value| {
            let mut walked = self.function.blocks[block].predecessors.iter().filter(|&&from| from < block);
            self.liveness.is_phi_of(value, block) || walked.any(|&from| self.trace.exits[from].is_dirty(value))
        };
        let mut registers = RegisterFile::default();
        waiting.retain(|&value| {
            let arrival = self.register_from(hottest, block, value);
            let free = arrival.filter(|&register| !registers.occupied.contains(register));
            free.map(|register| registers.put(register, value, is_dirty(value))).is_none()
        });
        for value in waiting {
            let free = (self.allocatable & self.function.kind(value).registers()) - registers.occupied;
            let wish = self.preferred[value].or_else(|| self.wish_of(value));
            // The count does not tell that scalars have only a part of their bank.
            if let Some(register) = self.choose(free, wish) {
                registers.put(register, value, is_dirty(value));
            }
        }
        registers
    }
}
