//! Whether a method's locking is structured.
//!
//! Each slot carries the set of held monitors whose object it is known to be, as a mask by nesting level. Within a
//! block, slots that are copies of each other share one mask, so entering a monitor through one marks them all.

use super::frame::{Flow, Frame};
use super::{BlockId, Blocks, Body, Descriptors};
use crate::bytecode::Instruction;

type Levels = u128;

#[derive(Clone, Debug)]
pub struct Monitors {
    /// The deepest nesting, without the monitor of a synchronized method.
    pub max_depth: u16,
    depth_at_entry: Vec<Option<u16>>,
    /// Empty if the method enters no monitor.
    levels_at_entry: Vec<Option<Frame<Levels>>>,
}

impl Monitors {
    /// Succeeds if, on every path, each `monitorexit` provably releases the last object entered and none stays held.
    pub fn compute(body: Body, blocks: &Blocks, pool: &dyn Descriptors) -> Option<Self> {
        let mut monitors =
            Self { max_depth: 0, depth_at_entry: vec![None; blocks.all().len()], levels_at_entry: Vec::new() };
        let mut instructions = blocks.all().iter().flat_map(|block| block.instructions(body.code));
        if !instructions
            .any(|decoded| matches!(decoded.instruction, Instruction::MonitorEnter | Instruction::MonitorExit))
        {
            return Some(monitors);
        }
        let mut flow = Flow::new(blocks, Frame { locals: vec![0; body.max_locals.into()], stack: Vec::new() });
        monitors.depth_at_entry[BlockId::ENTRY.index()] = Some(0);
        while let Some((id, entry)) = flow.next_block() {
            let block = &blocks[id];
            let mut state = State::new(&entry, monitors.depth_at_entry(id));
            for decoded in block.instructions(body.code) {
                if decoded.instruction.may_throw() {
                    (state.depth == 0 || block.catches_all()).then_some(())?;
                    for catch in &block.catches {
                        monitors.merge(&mut flow, catch.block, &state.levels_by_slot().catching(0), state.depth)?;
                    }
                }
                match decoded.instruction {
                    Instruction::MonitorEnter => state.enter()?,
                    Instruction::MonitorExit => state.exit()?,
                    Instruction::Return(_) if state.depth > 0 => return None,
                    _ => {}
                }
                monitors.max_depth = monitors.max_depth.max(state.depth);
                let fresh = |_| {
                    state.levels.push(0);
                    state.levels.len() - 1
                };
                state.frame.step(body, pool, &decoded, fresh).ok()?;
            }
            let exit = state.levels_by_slot();
            block.successors.iter().try_for_each(|&next| monitors.merge(&mut flow, next, &exit, state.depth))?;
        }
        Some(Self { levels_at_entry: flow.at_entry, ..monitors })
    }

    /// The locals that are sure to have the object of a monitor at a block's start. The oldest has level 0.
    pub fn locals_holding(&self, block: BlockId, level: u16) -> impl Iterator<Item = usize> {
        let locals = self.levels_at_entry.get(block.index()).into_iter().flatten().flat_map(|frame| &frame.locals);
        locals.enumerate().filter_map(move |(local, levels)| (levels >> level & 1 != 0).then_some(local))
    }

    /// The monitors held at a block's start, without that of a synchronized method.
    pub fn depth_at_entry(&self, block: BlockId) -> u16 {
        self.depth_at_entry[block.index()].unwrap_or(0)
    }

    fn merge(&mut self, flow: &mut Flow<Levels>, block: BlockId, frame: &Frame<Levels>, depth: u16) -> Option<()> {
        (*self.depth_at_entry[block.index()].get_or_insert(depth) == depth).then_some(())?;
        flow.merge(block, frame).ok()
    }
}

/// The state within a block. Slots hold indices into `levels`.
struct State {
    frame: Frame<usize>,
    levels: Vec<Levels>,
    depth: u16,
}

impl State {
    fn new(entry: &Frame<Levels>, depth: u16) -> Self {
        let levels: Vec<_> = entry.slots().collect();
        let locals = entry.locals.len();
        Self { frame: Frame { locals: (0..locals).collect(), stack: (locals..levels.len()).collect() }, levels, depth }
    }

    fn enter(&mut self) -> Option<()> {
        self.levels[*self.frame.stack.last()?] |= Levels::checked_shl(1, self.depth.into())?;
        self.depth += 1;
        Some(())
    }

    fn exit(&mut self) -> Option<()> {
        self.depth = self.depth.checked_sub(1)?;
        let level = 1 << self.depth;
        let is_last_entered = self.levels[*self.frame.stack.last()?] & level != 0;
        self.levels.iter_mut().for_each(|levels| *levels &= !level);
        is_last_entered.then_some(())
    }

    fn levels_by_slot(&self) -> Frame<Levels> {
        let levels = |slots: &[usize]| slots.iter().map(|&value| self.levels[value]).collect();
        Frame { locals: levels(&self.frame.locals), stack: levels(&self.frame.stack) }
    }
}
