//! Gives every value a register where it needs one, and a slot if it ever has to leave it.
//!
//! The allocator walks the blocks once, in order, and tracks what each register holds. When it runs out, it evicts
//! the value whose next use is farthest away: Belady's rule, with distances over the whole graph, as Braun and Hack
//! proposed (CC 2009). An unlikely edge counts as long, and a call as endless, since no register survives it.
//!
//! - A merge takes over the registers of its most frequent predecessor, so rare paths pay for all repairs.
//! - A loop header loads what the loop uses, and drops what it would otherwise evict in every iteration.
//! - A frame state keeps a value alive but never asks for a register.
//! - A constant is evicted for free and made again.
//!
//! A loop header's choice is a guess. If it makes the back edges load values, the walk is done again without those.
//!
//! Stores are decided afterwards, when each value's evictions are known. It is stored either once, at its definition,
//! or at each eviction from a register that is *dirty*, whichever runs less often. So a slot is valid for the value's
//! whole life, or else exactly while no dirty register holds the value; the reference maps follow from that.

mod check;
mod entry;
mod liveness;
mod resolve;
mod slots;
mod walk;

use std::ops::Range;

use calix_code::SiteKind;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

pub use check::check;

use crate::lir::{Function, Register, Registers, SiteId, Value};
use crate::moves::{Move, Place};

pub fn allocate(function: &Function, allocatable: Registers) -> Allocation {
    let liveness = liveness::Liveness::compute(function);
    let mut trace = walk::walk(function, &liveness, allocatable, &Default::default());
    let regrets = entry::regrets(function, &liveness, &trace);
    if !regrets.is_empty() {
        trace = walk::walk(function, &liveness, allocatable, &regrets);
    }
    resolve::resolve(function, &liveness, trace)
}

/// Where the values of a function are.
pub struct Allocation {
    /// For each operand, its register; without one it is at [home](Self::home).
    pub operands: Vec<Option<Register>>,
    pub sites: SecondaryMap<SiteId, Snapshot>,
    /// The words of the slots, the reserved one included.
    slot_words: u32,
    moves: Vec<Move>,
    /// For each instruction, and for the end, the index of the first move before it.
    first_move: Vec<u32>,
    /// The values that snapshots list.
    references: Vec<Value>,
    homes: SecondaryMap<Value, Home>,
}

#[derive(Clone, Copy, Default)]
struct Home {
    /// Zero, the reserved word, if the value has none.
    slot: u32,
    /// The slot is written when the value is defined.
    always_valid: bool,
}

impl Allocation {
    pub fn moves_before(&self, instruction: usize) -> &[Move] {
        &self.moves[self.first_move[instruction] as usize..self.first_move[instruction + 1] as usize]
    }

    /// Where a value is when it has no register.
    pub fn home(&self, function: &Function, value: Value) -> Place {
        function.values[value].constant.map_or_else(
            || {
                let slot = self.homes[value].slot;
                assert!(slot != 0, "{value} is used where it is nowhere");
                Place::Slot(slot)
            },
            Place::Constant,
        )
    }

    /// The words of the frame: the slots, then the room for saved vectors.
    pub fn frame_words(&self, function: &Function) -> u32 {
        let saved = function.sites.keys().flat_map(|site| self.saved_vectors(function, site));
        saved.map(|(_, value, word)| word + function.kind(value).words()).fold(self.slot_words, u32::max)
    }

    /// The vectors and masks that a site's slow path takes out of their registers, each with its word of the frame.
    pub fn saved_vectors(&self, function: &Function, site: SiteId) -> impl Iterator<Item = (Register, Value, u32)> {
        let (registers, mut next) = (&self.sites[site].registers, self.slot_words);
        let goes_on = !matches!(function.sites[site].kind, SiteKind::Guard(_));
        let candidates = if function.has_vectors { registers.occupied } else { Registers::NONE };
        candidates.filter_map(move |register| {
            let value = registers.value_in(register);
            let (kind, word) = (function.kind(value), next);
            (kind.has_lanes() && (goes_on || function.values_at(site).contains(&value))).then(|| {
                next += kind.words();
                (register, value, word)
            })
        })
    }

    /// Every copy of a live reference at a site.
    pub fn references(&self, function: &Function, site: SiteId) -> impl Iterator<Item = (Place, Value)> {
        let Snapshot { registers, references } = &self.sites[site];
        let in_registers = registers.iter().filter(|&(_, value)| function.kind(value).is_reference());
        let in_slots = (self.references[references.clone()].iter().copied())
            .filter(|&value| self.homes[value].always_valid || !registers.is_dirty(value));
        (in_registers.map(|(register, value)| (Place::Register(register), value)))
            .chain(in_slots.map(|value| (self.home(function, value), value)))
    }
}

/// The moment of a site.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub registers: RegisterFile,
    /// The live references other than constants.
    references: Range<usize>,
}

/// What the registers hold. No value is in two.
#[derive(Clone, Copy)]
pub struct RegisterFile {
    values: [PackedOption<Value>; Register::COUNT],
    occupied: Registers,
    /// Those whose value has not been stored on every path to here.
    dirty: Registers,
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self { values: [None.into(); _], occupied: Registers::NONE, dirty: Registers::NONE }
    }
}

impl RegisterFile {
    pub fn iter(&self) -> impl Iterator<Item = (Register, Value)> {
        self.occupied.map(|register| (register, self.value_in(register)))
    }

    pub fn find(&self, value: Value) -> Option<Register> {
        self.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }

    fn is_dirty(&self, value: Value) -> bool {
        { self.dirty }.any(|register| self.value_in(register) == value)
    }

    fn value_in(&self, register: Register) -> Value {
        self.values[register.index()].unwrap()
    }

    fn put(&mut self, register: Register, value: Value, dirty: bool) {
        debug_assert!(!self.occupied.contains(register));
        self.values[register.index()] = value.into();
        self.occupied = self.occupied | register;
        if dirty {
            self.dirty = self.dirty | register;
        }
    }

    fn take(&mut self, register: Register) -> Value {
        self.occupied = self.occupied - register;
        self.dirty = self.dirty - register;
        self.values[register.index()].take().expect("the register is occupied")
    }
}
