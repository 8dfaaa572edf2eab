//! Decides where values are stored, and turns the walk's trace into moves.

use cranelift_entity::SecondaryMap;

use super::liveness::Liveness;
use super::walk::{Edit, Trace};
use super::{Allocation, Home, RegisterFile, slots};
use crate::lir::{Function, Value, ValueKind};
use crate::moves::{self, Move, Place};

pub fn resolve(function: &Function, liveness: &Liveness, mut trace: Trace) -> Allocation {
    let mut homes: SecondaryMap<Value, Home> = SecondaryMap::with_capacity(function.values.len());
    count_evictions_on_edges(function, liveness, &mut trace, &mut homes);
    for (value, evictions) in trace.evictions.iter() {
        if let Some(evictions) = *evictions {
            homes[value].always_valid |=
                function.blocks[liveness.definitions[value].block as usize].frequency <= evictions;
        }
    }
    let slot_words = slots::assign(function, liveness, &trace, &mut homes);
    let Trace { operands, sites, references, edits, entries, exits, .. } = trace;
    let first_move = Vec::with_capacity(function.instructions.len() + 1);
    let mut allocation = Allocation { operands, sites, slot_words, moves: Vec::new(), first_move, references, homes };

    let mut edits = edits.into_iter().peekable();
    let mut parallel = Vec::new();
    allocation.first_move.push(0);
    for (block, data) in function.blocks.iter().enumerate() {
        for (register, phi) in entries[block].iter().filter(|entry| liveness.is_phi_of(entry.1, block)) {
            allocation.store(function, phi, Place::Register(register), true);
        }
        for position in data.instructions.clone() {
            while let Some((_, edit)) = edits.next_if(|edit| edit.0 == position) {
                allocation.apply(function, edit);
            }
            if let (&[successor], true) = (&data.successors[..], position + 1 == data.instructions.end) {
                let edge = Edge { from: block, to: successor, exit: &exits[block], entry: &entries[successor] };
                edge.collect_copies(function, liveness, &allocation, &mut parallel);
                moves::sequence(&mut parallel, |step| allocation.moves.push(step));
            }
            allocation.first_move.push(allocation.moves.len() as u32);
            for index in function.instructions[position].operands.clone() {
                let operand = function.operands[index];
                if let (true, Some(register)) = (operand.role.is_result(), allocation.operands[index]) {
                    allocation.store(function, operand.value, Place::Register(register), true);
                }
            }
        }
    }
    allocation
}

/// A value that is dirty at the end of a block and not after the jump is evicted there. A phi that has no register is
/// defined in its slot.
fn count_evictions_on_edges(
    function: &Function,
    liveness: &Liveness,
    trace: &mut Trace,
    homes: &mut SecondaryMap<Value, Home>,
) {
    for (block, data) in function.blocks.iter().enumerate() {
        if data.predecessors.len() == 1 && data.phis.is_empty() {
            continue;
        }
        let entry = &trace.entries[block];
        for &from in &data.predecessors {
            let exit = &trace.exits[from];
            for value in exit.dirty.map(|register| exit.value_in(register)) {
                let stays =
                    || !liveness.is_phi_of(value, block) && liveness.live_in[block].iter().any(|live| live.0 == value);
                if !entry.is_dirty(value) && stays() {
                    *trace.evictions[value].get_or_insert(0.0) += function.blocks[from].frequency;
                }
            }
        }
        for &(phi, _) in liveness.live_in[block].iter().filter(|live| liveness.is_phi_of(live.0, block)) {
            if entry.find(phi).is_none() {
                trace.evictions[phi].get_or_insert(0.0);
                homes[phi].always_valid = true;
            }
        }
    }
}

impl Allocation {
    /// Stores a value at its definition or at an eviction, whichever it was chosen for.
    fn store(&mut self, function: &Function, value: Value, from: Place, at_definition: bool) {
        let Home { slot, always_valid } = self.homes[value];
        if slot != 0 && always_valid == at_definition {
            self.moves.push(Move::Copy { to: Place::Slot(slot), from, kind: function.kind(value) });
        }
    }

    fn apply(&mut self, function: &Function, edit: Edit) {
        let (value, to, from) = match edit {
            Edit::Evict(value, register) => return self.store(function, value, Place::Register(register), false),
            Edit::Reload(value, register) => (value, register, self.home(function, value)),
            Edit::Copy { value, to, from } => (value, to, Place::Register(from)),
        };
        self.moves.push(Move::Copy { to: Place::Register(to), from, kind: function.kind(value) });
    }
}

struct Edge<'a> {
    from: usize,
    to: usize,
    exit: &'a RegisterFile,
    entry: &'a RegisterFile,
}

impl Edge<'_> {
    fn collect_copies(
        &self,
        function: &Function,
        liveness: &Liveness,
        allocation: &Allocation,
        copies: &mut Vec<(Place, Place, ValueKind)>,
    ) {
        let target = &function.blocks[self.to];
        if target.predecessors.len() == 1 && target.phis.is_empty() {
            return;
        }
        for &(value, _) in &liveness.live_in[self.to] {
            let source = liveness.across_edge(function, self.from, self.to, value);
            let from = || self.exit.find(source).map_or_else(|| allocation.home(function, source), Place::Register);
            let (home, source_home) = (allocation.homes[value], allocation.homes[source]);
            copies.extend(
                self.entry.find(value).map(|register| (Place::Register(register), from(), function.kind(value))),
            );
            let is_stored =
                || source_home.slot == home.slot && (source_home.always_valid || !self.exit.is_dirty(source));
            if home.slot != 0 && !self.entry.is_dirty(value) && !is_stored() {
                copies.push((Place::Slot(home.slot), from(), function.kind(value)));
            }
        }
    }
}
