//! The body of a loop that runs several iterations at once, one in each *lane* of its vectors.

use smallvec::SmallVec;

use crate::{Binary, Kind, Op, Type};

/// Names a kernel in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelId(pub(crate) u32);

/// What an [`Op::Kernel`] does. Each step is done for all lanes before the next begins.
///
/// The node's inputs are the number of iterations, a multiple of the lanes; then an array and a first index for each
/// *stream* of adjacent elements; then the scalars.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub lanes: u32,
    /// The bytes of an `int` that matter. They are fewer than four if only so many reach memory.
    pub int_size: u32,
    pub streams: usize,
    pub steps: Vec<Step>,
    /// The step whose value the accumulator takes next, and how its lanes are combined into the node's value.
    pub reduction: Option<(usize, Binary)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: StepAction,
    /// Earlier steps.
    pub inputs: SmallVec<[usize; 3]>,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepAction {
    /// This scalar, in every lane.
    Scalar(usize),
    /// This scalar plus the number of the iteration.
    Counter(usize),
    /// This scalar at first, and then what the reduction gave last.
    Accumulator(usize),
    /// From this stream.
    Load(usize, Kind),
    Store(usize, Kind),
    /// A pure operation or a comparison. A shift count has the type of the value, and is in range.
    Compute(Op),
}

impl Kernel {
    /// Parts the inputs of the node into the count, the streams and the scalars.
    pub fn split<'a, T>(&self, inputs: &'a [T]) -> (&'a T, &'a [[T; 2]], &'a [T]) {
        let (streams, scalars) = inputs[1..].split_at(2 * self.streams);
        (&inputs[0], streams.as_chunks().0, scalars)
    }

    /// The size of a step's lanes in bytes. A comparison's are like those of its operands.
    pub fn lane_size(&self, step: usize) -> u32 {
        match self.steps[step].ty {
            Type::Int => self.int_size,
            Type::Condition | Type::Void => self.lane_size(self.steps[step].inputs[0]),
            ty => ty.bits() / 8,
        }
    }

    /// A register for each step, counted from zero. None shares one with its inputs.
    pub fn registers(&self) -> Vec<u8> {
        let mut last_use: Vec<_> = (0..self.steps.len()).collect();
        for (index, step) in self.steps.iter().enumerate() {
            step.inputs.iter().for_each(|&input| last_use[input] = index);
        }
        if let Some((next, _)) = self.reduction {
            last_use[next] = usize::MAX;
        }
        let mut registers = vec![0; self.steps.len()];
        let mut busy_until = Vec::new();
        for (index, _) in self.steps.iter().enumerate().filter(|(_, step)| step.outlives_iteration()) {
            registers[index] = busy_until.len() as u8;
            busy_until.push(usize::MAX);
        }
        for (index, _) in self.steps.iter().enumerate().filter(|(_, step)| !step.outlives_iteration()) {
            let free = busy_until.iter().position(|&end| end < index).unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(free + 1), 0);
            (registers[index], busy_until[free]) = (free as u8, last_use[index]);
        }
        registers
    }
}

impl Step {
    pub fn outlives_iteration(&self) -> bool {
        matches!(self.action, StepAction::Scalar(_) | StepAction::Counter(_) | StepAction::Accumulator(_))
    }
}
