//! Which vector loops a recipe gets, by the machine and by how often the loop has repeated.

use std::fmt;

use calix_ir::{Editor, Lane};

use super::Refusal;
use super::recipe::{Gathering, Recipe};

const NARROWEST_TAIL: u32 = 4;
/// The most steps in the body of an unrolled loop.
const UNROLLED_STEPS: usize = 48;
const MAX_ACCUMULATORS: usize = 8;
/// Aligning pays from this many vectors on.
pub const ALIGNED_ROUNDS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Layout {
    pub lanes: u32,
    /// The rounds in one iteration of the first loop.
    pub copies: u32,
    /// A round under a mask comes first, after which the first stream crosses no cache line.
    pub aligns: bool,
    pub tail: Tail,
    pub trips: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    Scalar,
    Masked,
    /// A loop of this many lanes.
    Narrower(u32),
}

impl Layout {
    pub fn choose(e: &Editor, recipe: &Recipe, trips: f32) -> Result<Self, Refusal> {
        if recipe.reversed_steps().any(|step| step.inputs.iter().any(|&input| recipe.steps[input].is_mask)) {
            return Err("a conditional access runs against the others");
        }
        if recipe.reductions.iter().any(|it| it.gathering == Gathering::InOrder) && !recipe.has_costly_steps() {
            return Err("a floating-point sum or product keeps its order, and so sets the pace");
        }
        let can_mask_rounds = e.settings.vector_unit.is_some_and(|unit| unit.masks_cheaply())
            && recipe.reversed_steps().next().is_none()
            && !recipe.is_chained();
        let lanes =
            lanes(e, recipe, trips as u32, can_mask_rounds).ok_or("the processor lacks an instruction for it")?;
        let tail = match (lanes / 4).max(NARROWEST_TAIL) {
            _ if can_mask_rounds => Tail::Masked,
            fewer if fewer < lanes && recipe.is_supported(e, fewer) => Tail::Narrower(fewer),
            _ => Tail::Scalar,
        };
        let aligns = can_mask_rounds && is_worth_aligning(recipe, lanes, trips as u32);
        Ok(Self { lanes, copies: copies(recipe, trips as u32 / lanes), aligns, tail, trips })
    }
}

/// As many as the loop fills in one masked round or in two whole ones, within the sizes of the registers.
fn lanes(e: &Editor, recipe: &Recipe, trips: u32, can_mask_rounds: bool) -> Option<u32> {
    let widest = recipe.steps.iter().map(|step| step.lane.size()).fold(1, u32::max);
    let wanted = if can_mask_rounds { (trips - 1).next_power_of_two() } else { 1 << (trips / 2).ilog2() };
    let lanes = wanted.max(16 / widest).min(e.max_vector_size() / widest);
    // Many operations on longs take several instructions, and chained rounds wait for each other.
    let has_longs = recipe.steps.iter().any(|step| step.lane == Lane::I64);
    let break_even = 2 << (u32::from(has_longs) + u32::from(recipe.is_chained()));
    (lanes >= break_even && recipe.is_supported(e, lanes)).then_some(lanes)
}

fn copies(recipe: &Recipe, rounds: u32) -> u32 {
    if recipe.leaves() || recipe.is_chained() {
        return 1;
    }
    let room = (UNROLLED_STEPS / recipe.steps.len()).min(MAX_ACCUMULATORS / recipe.reductions.len().max(1));
    1 << (room as u32).min(rounds / 4).clamp(1, 4).ilog2()
}

/// The profile tells no count above a thousand.
fn is_worth_aligning(recipe: &Recipe, lanes: u32, trips: u32) -> bool {
    recipe.lead().size() * i64::from(lanes) >= 32 && !recipe.leaves() && trips >= (ALIGNED_ROUNDS * lanes).min(900)
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} lanes", self.lanes)?;
        if self.copies > 1 {
            write!(f, ", unrolled {} times", self.copies)?;
        }
        if self.aligns {
            f.write_str(", aligned")?;
        }
        match self.tail {
            Tail::Scalar => Ok(()),
            Tail::Masked => f.write_str(", the rest under a mask"),
            Tail::Narrower(lanes) => write!(f, ", the rest in {lanes}"),
        }
    }
}
