//! What a vector loop carries for a reduction, and how that starts and ends.

use calix_ir::{Binary, Editor, Node, Species, Vector};

use super::recipe::{Gathering, Reduction};

/// The lanes of one loop.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub count: u32,
    /// As the recipe's.
    pub direction: i64,
}

impl Lanes {
    /// For each lane, how many iterations of its round come after its own.
    fn ages(self) -> impl Iterator<Item = u32> {
        (0..self.count).map(move |lane| if self.direction > 0 { self.count - 1 - lane } else { lane })
    }

    fn in_order(self) -> impl Iterator<Item = u32> {
        self.ages().map(move |age| self.count - 1 - age)
    }
}

impl Reduction {
    /// The accumulator of a loop that starts with this total.
    pub fn start(&self, e: &mut Editor, lanes: Lanes, total: Node) -> Node {
        let species = Species::new(self.lane, lanes.count);
        match (self.gathering, self.op) {
            (Gathering::InOrder, _) => total,
            (Gathering::Polynomial(_), _) => {
                let is_last = e.lanes(species.mask(), &Vec::from_iter(lanes.ages().map(|age| i64::from(age == 0))));
                let (total, zero) = (e.broadcast(total, species), e.zero(species.vector()));
                e.blend(is_last, total, zero)
            }
            (_, Binary::Add | Binary::Xor) => e.zero(species.vector()),
            (_, Binary::Mul) => e.splat(species.vector(), 1),
            // It does no harm if each lane counts the total again.
            _ => e.broadcast(total, species),
        }
    }

    /// The accumulator after a round, given the value of the reduction's step.
    pub fn advance(&self, e: &mut Editor, lanes: Lanes, accumulator: Node, value: Node) -> Node {
        if self.gathering != Gathering::InOrder {
            return value;
        }
        lanes.in_order().fold(accumulator, |total, lane| {
            let term = e.vector(Vector::Extract(lane as u8), &[value], self.lane.ty());
            e.binary(self.op, total, term)
        })
    }

    /// The total after a loop that started with `total`.
    pub fn finish(&self, e: &mut Editor, lanes: Lanes, total: Node, accumulator: Node) -> Node {
        let reduce = |e: &mut Editor, vector| e.vector(Vector::Reduce(self.op), &[vector], self.lane.ty());
        match self.gathering {
            Gathering::InOrder => accumulator,
            Gathering::Apart => {
                let gathered = reduce(e, accumulator);
                e.binary(self.op, total, gathered)
            }
            Gathering::Polynomial(factor) => {
                let weights = Vec::from_iter(lanes.ages().map(|age| factor.wrapping_pow(age)));
                let weights = e.lanes(e.ty(accumulator), &weights);
                let weighted = e.lanewise(Binary::Mul, accumulator, weights);
                reduce(e, weighted)
            }
        }
    }
}
