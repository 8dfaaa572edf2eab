//! Proves an allocation right by following every move on every path.
//!
//! The state says which values each place is known to hold. Each site is a collection that moves every object, so
//! a copy of a reference that its map does not list is forgotten there.

use calix_code::SiteKind;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Allocation;
use crate::lir::{Function, Registers, Role, SiteId, Value};
use crate::moves::{Move, Place};

type Values = SmallVec<[Value; 4]>;

/// Panics if any instruction, frame state or reference map could find the wrong value.
pub fn check(function: &Function, allocation: &Allocation) {
    let mut checker = Checker { function, allocation, contents: FxHashMap::default() };
    let mut entries = vec![None; function.blocks.len()];
    entries[0] = Some(FxHashMap::default());
    let mut stale = vec![true; function.blocks.len()];
    while let Some(block) = stale.iter().position(|&stale| stale) {
        stale[block] = false;
        checker.contents = entries[block].clone().expect("a predecessor comes earlier");
        checker.block(block);
        for &successor in &function.blocks[block].successors {
            let Some(known) = &mut entries[successor] else {
                entries[successor] = Some(checker.contents.clone());
                continue;
            };
            for (place, values) in known {
                let count = values.len();
                values.retain(|value| checker.holds(*place, *value));
                stale[successor] |= values.len() != count;
            }
        }
    }
}

struct Checker<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    contents: FxHashMap<Place, Values>,
}

impl Checker<'_> {
    fn block(&mut self, block: usize) {
        let data = &self.function.blocks[block];
        for position in data.instructions.clone() {
            self.allocation.moves_before(position).iter().for_each(|&step| self.step(step));
            self.instruction(position);
        }
        let Some(&successor) = data.successors.first() else { return };
        let phis = &self.function.blocks[successor].phis;
        for values in self.contents.values_mut() {
            let arriving = data.phi_inputs.iter().zip(phis).filter(|(input, _)| values.contains(input));
            let arriving: Values = arriving.map(|(_, &phi)| phi).collect();
            values.retain(|value| !phis.contains(value));
            values.extend(arriving);
        }
    }

    fn step(&mut self, step: Move) {
        match step {
            Move::Copy { to, from, .. } => _ = self.contents.insert(to, self.read(from)),
            Move::Swap(a, b) => {
                let (a, b) = (Place::Register(a), Place::Register(b));
                self.contents.extend([(a, self.read(b)), (b, self.read(a))]);
            }
        }
    }

    fn instruction(&mut self, position: usize) {
        let instruction = &self.function.instructions[position];
        let operands =
            || instruction.operands.clone().map(|i| (self.function.operands[i], self.allocation.operands[i]));
        let registers_of = |wanted: fn(Role) -> bool| {
            let chosen = operands().filter(|(operand, _)| wanted(operand.role));
            chosen.fold(Registers::NONE, |set, (_, register)| set | register.expect("it has a register"))
        };
        let own = registers_of(|role| matches!(role, Role::Temporary | Role::EarlyResult)) | instruction.clobbers;
        let results = registers_of(Role::is_result);

        for (operand, register) in operands().filter(|(operand, _)| operand.role.is_input()) {
            let place = register.map_or_else(|| self.allocation.home(self.function, operand.value), Place::Register);
            assert!(self.holds(place, operand.value), "instruction {position} misses {} in {place:?}", operand.value);
            if let Role::Use { memory_will_do, late } = operand.role {
                let written = if late { own | results } else { own };
                assert!(
                    register.map_or(memory_will_do, |r| !written.contains(r)),
                    "instruction {position}: {operand:?}"
                );
            }
        }
        own.for_each(|register| _ = self.contents.remove(&Place::Register(register)));
        instruction.sites().for_each(|site| self.site(site));
        for index in instruction.operands.clone() {
            let operand = self.function.operands[index];
            if let (true, Some(register)) = (operand.role.is_result(), self.allocation.operands[index]) {
                self.contents.values_mut().for_each(|values| values.retain(|value| *value != operand.value));
                self.contents.insert(Place::Register(register), smallvec![operand.value]);
            }
        }
    }

    fn site(&mut self, site: SiteId) {
        let (function, allocation) = (self.function, self.allocation);
        let map: Vec<_> = allocation.references(function, site).collect();
        for (index, &(place, value)) in map.iter().enumerate() {
            assert!(self.holds(place, value), "the map of {site} lists {place:?}, which does not hold {value}");
            assert!(map[..index].iter().all(|other| other.0 != place), "the map of {site} repeats {place:?}");
        }
        if !matches!(function.sites[site].kind, SiteKind::Guard(_)) {
            for (place, values) in &mut self.contents {
                if map.iter().all(|listed| listed.0 != *place) {
                    values.retain(|value| !function.kind(*value).is_reference());
                }
            }
        }
        for &value in function.values_at(site) {
            let register = allocation.sites[site].registers.find(value);
            let place = register.map_or_else(|| allocation.home(function, value), Place::Register);
            assert!(self.holds(place, value), "the state of {site} misses {value} in {place:?}");
        }
    }

    fn read(&self, place: Place) -> Values {
        let Place::Constant(constant) = place else { return self.contents.get(&place).cloned().unwrap_or_default() };
        self.function.values.iter().filter(|(_, data)| data.constant == Some(constant)).map(|entry| entry.0).collect()
    }

    fn holds(&self, place: Place, value: Value) -> bool {
        match place {
            Place::Constant(constant) => self.function.values[value].constant == Some(constant),
            _ => self.contents.get(&place).is_some_and(|values| values.contains(&value)),
        }
    }
}
