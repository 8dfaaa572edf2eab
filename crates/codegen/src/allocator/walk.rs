//! The walk through each block, instruction by instruction.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::entry::{Loop, Regrets};
use super::liveness::{DEAD, Distance, FAR, Liveness};
use super::{RegisterFile, Snapshot};
use crate::lir::{Bank, Function, Operand, Register, Registers, Role, SiteId, Value, ValueKind};
use calix_code::SiteKind;

/// An operand that could stay in memory is loaded if it is used again within this distance.
const WORTH_A_LOAD: Distance = 100;

/// All that the walk decided.
#[derive(Default)]
pub struct Trace {
    pub operands: Vec<Option<Register>>,
    pub sites: SecondaryMap<SiteId, Snapshot>,
    pub references: Vec<Value>,
    /// Each with the instruction that it precedes.
    pub edits: Vec<(usize, Edit)>,
    /// The last instruction at which a value is alive, in each block where it dies; in order.
    pub deaths: Vec<(usize, Value)>,
    pub entries: Vec<RegisterFile>,
    pub exits: Vec<RegisterFile>,
    /// How often each value leaves a dirty register while it is alive; `None` if it needs no slot.
    pub evictions: SecondaryMap<Value, Option<f32>>,
}

#[derive(Clone, Copy)]
pub enum Edit {
    Evict(Value, Register),
    Reload(Value, Register),
    Copy { value: Value, to: Register, from: Register },
}

pub fn walk(function: &Function, liveness: &Liveness, allocatable: Registers, regrets: &Regrets) -> Trace {
    let mut walk = Walk::new(function, liveness, allocatable, regrets);
    for block in 0..function.blocks.len() {
        walk.block(block);
    }
    walk.trace
}

pub struct Walk<'a> {
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    pub allocatable: Registers,
    pub regrets: &'a Regrets,
    pub trace: Trace,
    /// The loops around the current block, the innermost last.
    pub loops: Vec<Loop>,
    /// The register that would save a move.
    pub preferred: SecondaryMap<Value, Option<Register>>,
    /// A phi of which the value is an input.
    feeds: SecondaryMap<Value, PackedOption<Value>>,

    block: usize,
    position: usize,
    registers: RegisterFile,
    register_of: SecondaryMap<Value, Option<Register>>,
    /// The registers that the current instruction has claimed.
    locked: Registers,
    /// The position of each value's next use.
    next_use: SecondaryMap<Value, Distance>,
    /// For each operand, that of the use after it.
    use_after: Vec<Distance>,
    /// Where the rest of the block's frame states see the last of a value, in reverse.
    state_deaths: Vec<(usize, Value)>,
    /// The positions of the rest of the block's calls, in reverse.
    calls: Vec<usize>,
    /// The references that have been alive in this block.
    references: Vec<Value>,
}

impl<'a> Walk<'a> {
    fn new(function: &'a Function, liveness: &'a Liveness, allocatable: Registers, regrets: &'a Regrets) -> Self {
        let mut preferred = SecondaryMap::with_capacity(function.values.len());
        for operand in function.operands.iter().filter(|operand| operand.role == Role::Argument) {
            let fits = operand.register.filter(|register| register.bank() == function.kind(operand.value).bank());
            preferred[operand.value] = fits.or(preferred[operand.value]);
        }
        let mut feeds = SecondaryMap::with_capacity(function.values.len());
        for block in function.blocks.iter().filter(|block| !block.phi_inputs.is_empty()) {
            for (&input, &phi) in block.phi_inputs.iter().zip(&function.blocks[block.successors[0]].phis) {
                feeds[input] = PackedOption::from(phi);
            }
        }
        Self {
            function,
            liveness,
            allocatable,
            regrets,
            trace: Trace { operands: vec![None; function.operands.len()], ..Trace::default() },
            loops: Vec::new(),
            preferred,
            feeds,
            block: 0,
            position: 0,
            registers: RegisterFile::default(),
            register_of: SecondaryMap::with_capacity(function.values.len()),
            locked: Registers::NONE,
            next_use: SecondaryMap::with_default(DEAD),
            use_after: vec![DEAD; function.operands.len()],
            state_deaths: Vec::new(),
            calls: Vec::new(),
            references: Vec::new(),
        }
    }

    fn block(&mut self, block: usize) {
        let (function, liveness) = (self.function, self.liveness);
        self.block = block;
        self.find_next_uses();
        let entry = self.entry_registers(block, |walk, value| walk.next_use[value] != DEAD);
        self.registers = entry;
        entry.iter().for_each(|(register, value)| self.register_of[value] = Some(register));
        self.trace.entries.push(entry);
        self.references.clear();
        let live = liveness.live_in[block].iter().map(|entry| entry.0);
        self.references
            .extend(live.filter(|&value| function.kind(value).is_reference() && !function.is_constant(value)));

        for position in function.blocks[block].instructions.clone() {
            self.position = position;
            self.locked = Registers::NONE;
            if function.instructions[position].is_call { self.call() } else { self.instruction() }
        }

        self.trace.exits.push(self.registers);
        self.registers.occupied.for_each(|register| _ = self.release(register));
        liveness.live_out(function, block, |value, _| self.next_use[value] = DEAD);
    }

    /// Goes through the block backwards.
    fn find_next_uses(&mut self) {
        let function = self.function;
        let instructions = function.blocks[self.block].instructions.clone();
        self.liveness.live_out(function, self.block, |value, distance| {
            self.next_use[value] = self.next_use[value].min(instructions.end as Distance + distance);
        });
        for position in instructions.rev() {
            let instruction = &function.instructions[position];
            if instruction.keeps_no_register() {
                self.calls.push(position);
            }
            if instruction.is_call {
                self.note_state_uses(position);
            }
            for index in instruction.operands.clone() {
                self.use_after[index] = self.next_use[function.operands[index].value];
            }
            for operand in function.operands(position) {
                if operand.role.is_result() {
                    self.next_use[operand.value] = DEAD;
                } else if self.is_tracked_input(operand) {
                    self.next_use[operand.value] = position as Distance;
                }
            }
            if !instruction.is_call {
                self.note_state_uses(position);
            }
        }
    }

    fn is_tracked_input(&self, operand: &Operand) -> bool {
        match operand.role {
            Role::Argument => !self.function.is_constant(operand.value),
            role => role.is_input(),
        }
    }

    fn note_state_uses(&mut self, position: usize) {
        for value in self.function.state_values(position) {
            if self.next_use[value] == DEAD {
                self.next_use[value] = position as Distance + FAR;
                self.state_deaths.push((position, value));
            }
        }
    }

    fn operands(&self) -> impl Iterator<Item = (usize, Operand)> + use<'a> {
        let function = self.function;
        function.instructions[self.position].operands.clone().map(|index| (index, function.operands[index]))
    }

    fn instruction(&mut self) {
        let clobbers = self.function.instructions[self.position].clobbers;
        self.lock_inputs();
        self.clobber();

        let mut held_to_the_end = clobbers;
        for (index, Operand { value, role, register: fixed }) in self.operands() {
            let register = match role {
                Role::Use { memory_will_do, .. } if !memory_will_do || self.is_worth_a_load(index) => self.load(value),
                Role::Temporary => self.claim(ValueKind::Plain, None),
                Role::EarlyResult => {
                    fixed.unwrap_or_else(|| self.claim(self.function.kind(value), self.wish_of(value)))
                }
                _ => continue,
            };
            self.trace.operands[index] = Some(register);
            if !role.is_input() {
                held_to_the_end = held_to_the_end | register;
            }
        }
        for (index, operand) in self.operands().filter(|(_, operand)| operand.role.is_input()) {
            self.trace.operands[index] = self.register_of[operand.value];
            if let (Role::Use { late: true, .. }, Some(register)) = (operand.role, self.register_of[operand.value]) {
                held_to_the_end = held_to_the_end | register;
            }
        }
        self.take_snapshots();
        self.pass_inputs();
        self.pass_states();

        self.locked = held_to_the_end;
        for (index, operand) in self.operands().filter(|(_, operand)| operand.role.is_result()) {
            self.define(index, operand);
        }
    }

    fn call(&mut self) {
        self.lock_inputs();
        for (index, operand) in self.operands() {
            self.trace.operands[index] = self.register_of[operand.value];
        }
        self.pass_inputs();
        self.clobber();
        self.take_snapshots();
        self.pass_states();
        self.calls.pop_if(|call| *call == self.position);
    }

    fn clobber(&mut self) {
        let (function, instruction) = (self.function, &self.function.instructions[self.position]);
        if instruction.loses_vectors && function.has_vectors {
            let holders = self.registers.iter().filter(|entry| function.kind(entry.1).has_lanes());
            holders.fold(Registers::NONE, |set, entry| set | entry.0).for_each(|register| self.evict(register));
        }
        self.locked = self.locked | instruction.clobbers;
        (instruction.clobbers & self.registers.occupied).for_each(|register| self.vacate(register));
    }

    fn lock_inputs(&mut self) {
        for (_, operand) in self.operands().filter(|(_, operand)| operand.role.is_input()) {
            if let Some(register) = self.register_of[operand.value] {
                self.locked = self.locked | register;
            }
        }
    }

    fn is_worth_a_load(&self, operand: usize) -> bool {
        let horizon = (self.position + WORTH_A_LOAD as usize).min(self.calls.last().copied().unwrap_or(usize::MAX));
        let kind = self.function.kind(self.function.operands[operand].value);
        (self.use_after[operand] as usize) < horizon && self.free(kind).size() > 2
    }

    fn pass_inputs(&mut self) {
        for (index, operand) in self.operands() {
            if self.is_tracked_input(&operand) {
                self.advance(operand.value, self.use_after[index]);
            }
        }
    }

    fn pass_states(&mut self) {
        while let Some((_, value)) = self.state_deaths.pop_if(|death| death.0 == self.position) {
            self.advance(value, DEAD);
        }
    }

    fn advance(&mut self, value: Value, next_use: Distance) {
        self.next_use[value] = next_use;
        if next_use == DEAD {
            self.trace.deaths.push((self.position, value));
            if let Some(register) = self.register_of[value] {
                self.release(register);
            }
        }
    }

    fn define(&mut self, index: usize, Operand { value, register: fixed, .. }: Operand) {
        let register = self.trace.operands[index].or(fixed).unwrap_or_else(|| {
            let free = self.free(self.function.kind(value));
            let inputs = self.operands().filter_map(|(input, _)| self.trace.operands[input]);
            let wish = self.wish_of(value).into_iter().chain(inputs).find(|&register| free.contains(register));
            self.claim(self.function.kind(value), wish)
        });
        self.trace.operands[index] = Some(register);
        self.assign(register, value, true);
        self.preferred[value] = Some(register);
        if let Some(phi) = self.feeds[value].expand() {
            self.preferred[phi].get_or_insert(register);
        }
        if self.function.kind(value).is_reference() {
            self.references.push(value);
        }
        self.advance(value, self.use_after[index]);
    }

    /// The register of a phi that a new value flows into, or else of an argument that it becomes.
    pub fn wish_of(&self, value: Value) -> Option<Register> {
        let phis = std::iter::successors(self.feeds[value].expand(), |&phi| self.feeds[phi].expand());
        phis.take(4).find_map(|phi| self.preferred[phi]).or(self.preferred[value])
    }

    fn take_snapshots(&mut self) {
        let function = self.function;
        for site in function.instructions[self.position].sites() {
            let start = self.trace.references.len();
            if let SiteKind::Guard(_) = function.sites[site].kind {
                // The activation ends here, so only its state matters.
                let values = function.values_at(site).iter();
                self.trace.references.extend(values.filter(|&&value| function.kind(value).is_reference()));
            } else {
                self.references.retain(|&value| self.next_use[value] != DEAD);
                self.trace.references.extend(&self.references);
            }
            let references = start..self.trace.references.len();
            self.trace.sites[site] = Snapshot { registers: self.registers, references };
        }
    }

    fn load(&mut self, value: Value) -> Register {
        self.register_of[value].unwrap_or_else(|| {
            let register = self.claim(self.function.kind(value), self.preferred[value]);
            self.edit(Edit::Reload(value, register));
            self.assign(register, value, false);
            register
        })
    }

    /// Locks an empty register, evicting a value if it must.
    fn claim(&mut self, kind: ValueKind, wish: Option<Register>) -> Register {
        let register = self.choose(self.free(kind), wish).unwrap_or_else(|| {
            let victim = self.victim(kind).expect("no instruction needs every register");
            self.evict(victim);
            victim
        });
        self.locked = self.locked | register;
        register
    }

    /// Unless it is wished for, a register that the current loop starts with comes last: its value will be back.
    /// Vectors first take those that scalars cannot.
    pub fn choose(&self, free: Registers, wish: Option<Register>) -> Option<Register> {
        let spoken_for = self.loops.last().map_or(Registers::NONE, |innermost| innermost.registers.occupied);
        let idle = free - spoken_for;
        wish.filter(|&wish| free.contains(wish))
            .or((idle & Registers::FOR_VECTORS).lowest())
            .or(idle.lowest())
            .or(free.lowest())
    }

    fn free(&self, kind: ValueKind) -> Registers {
        (self.allocatable & kind.registers()) - self.registers.occupied - self.locked
    }

    fn victim(&self, kind: ValueKind) -> Option<Register> {
        ((self.registers.occupied & kind.registers()) - self.locked).max_by_key(|&register| self.idleness(register))
    }

    /// How little is lost by emptying a register. A value that needs no store here is cheaper to evict.
    fn idleness(&self, register: Register) -> u64 {
        let value = self.registers.value_in(register);
        let invariant = |innermost: &Loop| (self.liveness.definitions[value].block as usize) < innermost.header;
        let factor = if self.function.is_constant(value) {
            4
        } else if !self.registers.dirty.contains(register) || self.loops.last().is_some_and(invariant) {
            3
        } else {
            1
        };
        factor * u64::from(self.next_use[value].saturating_sub(self.position as Distance))
    }

    /// Empties a locked register, and keeps its value in another if that is better than evicting it.
    fn vacate(&mut self, from: Register) {
        let kind = self.function.kind(self.registers.value_in(from));
        let has_room = self.free(kind) != Registers::NONE
            || self.victim(kind).is_some_and(|victim| self.idleness(victim) > self.idleness(from));
        if !has_room || self.function.is_constant(self.registers.value_in(from)) {
            return self.evict(from);
        }
        let to = self.claim(kind, None);
        let dirty = self.registers.dirty.contains(from);
        let value = self.release(from);
        self.assign(to, value, dirty);
        self.edit(Edit::Copy { value, to, from });
    }

    fn evict(&mut self, register: Register) {
        let dirty = self.registers.dirty.contains(register);
        let value = self.release(register);
        if dirty {
            *self.trace.evictions[value].get_or_insert(0.0) += self.function.blocks[self.block].frequency;
            self.edit(Edit::Evict(value, register));
        }
    }

    fn assign(&mut self, register: Register, value: Value, dirty: bool) {
        self.registers.put(register, value, dirty);
        self.register_of[value] = Some(register);
    }

    fn release(&mut self, register: Register) -> Value {
        let value = self.registers.take(register);
        self.register_of[value] = None;
        value
    }

    fn edit(&mut self, edit: Edit) {
        self.trace.edits.push((self.position, edit));
    }

    pub fn bank(&self, value: Value) -> Bank {
        self.function.kind(value).bank()
    }
}
