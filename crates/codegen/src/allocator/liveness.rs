//! Which values are alive at the start of each block, and how soon each will want a register.

use cranelift_entity::SecondaryMap;

use crate::lir::{Bank, Function, Registers, Role, Value};

/// A count of instructions, with penalties.
pub type Distance = u32;

/// A use beyond this is so unlikely, or so late, that it is not worth a load.
pub const NEAR: Distance = 2_000;
/// The value is alive, but wants no register before the next call.
pub const FAR: Distance = 1 << 24;
pub const DEAD: Distance = Distance::MAX;
const LOOP_EXIT: Distance = 50_000;

/// What an edge that is taken with this probability adds to a distance.
pub fn penalty(probability: f32) -> Distance {
    if probability >= 0.3 { 0 } else { (8.0 / probability.max(0.001)) as Distance }
}

pub struct Liveness {
    /// For each block, with its live phis. A constant is listed only if it is near.
    pub live_in: Vec<Vec<(Value, Distance)>>,
    /// For each block in a loop, the most registers of each bank that it would take to spill nothing.
    pub pressure: Vec<[usize; Bank::ALL.len()]>,
    pub has_call: Vec<bool>,
    pub definitions: SecondaryMap<Value, Definition>,
}

#[derive(Clone, Copy, Default)]
pub struct Definition {
    pub block: u32,
    /// Its index among the phis of the block.
    pub phi: Option<u32>,
}

impl Liveness {
    pub fn compute(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut liveness = Self {
            live_in: vec![Vec::new(); count],
            pressure: vec![[0; _]; count],
            has_call: vec![false; count],
            definitions: definitions(function),
        };
        let mut set = LiveSet::new(function);
        let uses: Vec<_> = (0..count).map(|block| liveness.summarize(function, block, &mut set)).collect();

        let mut stale = vec![true; count];
        while stale.contains(&true) {
            for block in (0..count).rev() {
                if std::mem::take(&mut stale[block]) && liveness.update(function, block, &uses[block], &mut set) {
                    function.blocks[block].predecessors.iter().for_each(|&predecessor| stale[predecessor] = true);
                }
            }
        }
        for block in (0..count).filter(|&block| function.blocks[block].loop_depth > 0) {
            liveness.pressure[block] = liveness.measure_pressure(function, block, &mut set);
        }
        liveness
    }

    /// The value that `value`, which is alive at the start of `to`, has at the end of `from`.
    pub fn across_edge(&self, function: &Function, from: usize, to: usize, value: Value) -> Value {
        match self.definitions[value] {
            Definition { block, phi: Some(index) } if block as usize == to => {
                function.blocks[from].phi_inputs[index as usize]
            }
            _ => value,
        }
    }

    pub fn is_phi_of(&self, value: Value, block: usize) -> bool {
        self.definitions[value].phi.is_some() && self.definitions[value].block as usize == block
    }

    /// Reports what is alive at the end of a block; a value may come more than once.
    pub fn live_out(&self, function: &Function, block: usize, mut report: impl FnMut(Value, Distance)) {
        let from = &function.blocks[block];
        for &successor in &from.successors {
            let to = &function.blocks[successor];
            let exit = if to.loop_depth < from.loop_depth { LOOP_EXIT } else { 0 };
            let length = exit + if from.successors.len() > 1 { penalty(to.frequency / from.frequency) } else { 0 };
            for &(value, distance) in &self.live_in[successor] {
                let source = self.across_edge(function, block, successor, value);
                if source == value || !function.is_constant(source) {
                    report(source, (distance + length).min(FAR));
                }
            }
        }
    }

    fn is_defined_within(&self, value: Value, block: usize) -> bool {
        self.definitions[value].phi.is_none() && self.definitions[value].block as usize == block
    }

    /// The uses in a block of values that it starts with.
    fn summarize(&mut self, function: &Function, block: usize, set: &mut LiveSet) -> Vec<(Value, Distance)> {
        let mut after_call = false;
        for (distance, instruction) in function.blocks[block].instructions.clone().enumerate() {
            for operand in function.operands(instruction) {
                match operand.role {
                    Role::Use { .. } if !after_call => set.add(operand.value, distance as Distance),
                    Role::Use { .. } | Role::Argument => set.add(operand.value, FAR),
                    _ => {}
                }
            }
            function.state_values(instruction).for_each(|value| set.add(value, FAR));
            after_call |= function.instructions[instruction].keeps_no_register();
        }
        self.has_call[block] = after_call;
        set.drain().filter(|&(value, _)| !self.is_defined_within(value, block)).collect()
    }

    /// Returns whether anything changed. Sets only grow and distances only shrink, so a sum tells.
    fn update(&mut self, function: &Function, block: usize, uses: &[(Value, Distance)], set: &mut LiveSet) -> bool {
        let length = if self.has_call[block] { FAR } else { function.blocks[block].instructions.len() as Distance };
        self.live_out(function, block, |value, distance| {
            if !self.is_defined_within(value, block) {
                set.add(value, (distance + length).min(FAR));
            }
        });
        uses.iter().for_each(|&(value, distance)| set.add(value, distance));

        let measure = |list: &[(Value, Distance)]| list.iter().map(|entry| u64::from(DEAD - entry.1)).sum::<u64>();
        let list = &mut self.live_in[block];
        let before = measure(list);
        list.clear();
        list.reserve(set.members.len());
        list.extend(set.drain().filter(|&(value, distance)| distance < NEAR || !function.is_constant(value)));
        measure(list) != before
    }

    fn measure_pressure(&self, function: &Function, block: usize, set: &mut LiveSet) -> [usize; Bank::ALL.len()] {
        let bank = |value| function.kind(value).bank() as usize;
        let mut live = [0; Bank::ALL.len()];
        let revive = |set: &mut LiveSet, live: &mut [usize], value| {
            live[bank(value)] += usize::from(set.distances[value] == DEAD);
            set.add(value, 0);
        };
        self.live_out(function, block, |value, _| revive(set, &mut live, value));
        let mut most = live;
        for index in function.blocks[block].instructions.clone().rev() {
            let mut own = Bank::ALL.map(|bank| {
                ((function.instructions[index].clobbers - Registers::FOR_VECTORS) & bank.registers()).size()
            });
            for operand in function.operands(index) {
                match operand.role {
                    Role::Temporary => own[Bank::General as usize] += 1,
                    Role::Result | Role::EarlyResult => {
                        let was_live = std::mem::replace(&mut set.distances[operand.value], DEAD) != DEAD;
                        live[bank(operand.value)] -= usize::from(was_live);
                        own[bank(operand.value)] += usize::from(operand.role == Role::EarlyResult);
                    }
                    Role::Use { .. } | Role::Argument => revive(set, &mut live, operand.value),
                }
            }
            function.state_values(index).for_each(|value| revive(set, &mut live, value));
            most = std::array::from_fn(|bank| most[bank].max(live[bank] + own[bank]));
        }
        set.drain().for_each(drop);
        most
    }
}

fn definitions(function: &Function) -> SecondaryMap<Value, Definition> {
    let mut definitions = SecondaryMap::with_default(Definition { block: u32::MAX, phi: None });
    definitions.resize(function.values.len());
    for (block, data) in (0..).zip(&function.blocks) {
        for (index, &phi) in (0..).zip(&data.phis) {
            definitions[phi] = Definition { block, phi: Some(index) };
        }
        let operands = data.instructions.clone().flat_map(|instruction| function.operands(instruction));
        operands.filter(|operand| operand.role.is_result()).for_each(|result| definitions[result.value].block = block);
    }
    definitions
}

/// A set of values, each with the least distance that it was added with.
struct LiveSet {
    distances: SecondaryMap<Value, Distance>,
    members: Vec<Value>,
}

impl LiveSet {
    fn new(function: &Function) -> Self {
        let mut distances = SecondaryMap::with_default(DEAD);
        distances.resize(function.values.len());
        Self { distances, members: Vec::new() }
    }

    #[inline]
    fn add(&mut self, value: Value, distance: Distance) {
        let known = &mut self.distances[value];
        if *known == DEAD {
            self.members.push(value);
        }
        *known = distance.min(*known);
    }

    fn drain(&mut self) -> impl Iterator<Item = (Value, Distance)> {
        self.members.drain(..).map(|value| (value, std::mem::replace(&mut self.distances[value], DEAD)))
    }
}
