//! What one round of a vector loop does, for any number of lanes.

use calix_ir::{Access, Binary, Editor, Lane, Node, Species, Test, Type, Unary, Vector, VectorAccess};
use smallvec::SmallVec;

use super::progression::Progression;

#[derive(Default)]
pub struct Recipe {
    /// Each is done for all lanes before the next begins.
    pub steps: Vec<Step>,
    /// The phis that count, with their steps.
    pub counters: Vec<(Node, i64)>,
    pub reductions: Vec<Reduction>,
    /// The stores that always go to one place. Only the last iteration's count, so the vectors leave them out.
    pub overwritten: Vec<Stream>,
}

/// An index into the steps.
pub type StepId = usize;

#[derive(Clone, PartialEq)]
pub struct Step {
    pub action: Action,
    pub inputs: SmallVec<[StepId; 3]>,
    /// That of its result, or of what it stores or tests.
    pub lane: Lane,
    pub is_mask: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// The low bits of a value from ahead of the loop.
    Invariant(Node),
    /// A mask that is the same in each lane.
    Truth(Test),
    /// The low bits of what an integer is in each lane's iteration.
    Series(Progression),
    /// What each lane has gathered for this reduction so far.
    Accumulator(usize),
    /// This number to the power of the number of lanes.
    Power(i64),
    /// `([mask])`
    Load(Stream),
    /// `(value, [mask])`
    Store(Stream),
    Compute(Vector),
    /// `(x)`, by a count from ahead of the loop.
    Shift(Binary, Node),
    /// `(mask)`: the vectors stop if it has a true lane. No store comes before it.
    Leave,
}

pub struct Reduction {
    pub phi: Node,
    pub op: Binary,
    pub lane: Lane,
    pub gathering: Gathering,
    /// What the accumulator becomes, or the terms if they are taken in order.
    pub next: StepId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gathering {
    /// Each lane by itself.
    Apart,
    /// The same, for a sum that each iteration multiplies by this factor before it adds to it.
    Polynomial(i64),
    /// One scalar takes the lanes in the order of their iterations.
    InOrder,
}

/// The places that an access goes to: adjacent ones, or always the same.
#[derive(Clone, Copy, PartialEq)]
pub struct Stream {
    /// Its place is not `Element`.
    pub access: Access,
    pub base: Node,
    /// A long. The offset is `(index << scale) + displacement`.
    pub index: Progression,
    pub scale: u8,
    pub displacement: i64,
}

impl Stream {
    /// The bytes of one access.
    pub fn size(self) -> i64 {
        1 << self.access.kind.size_log2()
    }

    pub fn byte_step(self) -> i64 {
        self.index.step << self.scale
    }

    pub fn first_offset(self, e: &mut Editor) -> Node {
        self.offset(e, self.index.first, 0)
    }

    /// The offset for a value of the index, plus some bytes.
    pub fn offset(self, e: &mut Editor, index: Node, bytes: i64) -> Node {
        let scaled = e.binary_with(Binary::Shl, index, self.scale.into());
        e.binary_with(Binary::Add, scaled, self.displacement + bytes)
    }

    pub fn vector_access(self, is_masked: bool) -> VectorAccess {
        VectorAccess { is_masked, ..VectorAccess::whole(self.access) }
    }
}

impl Step {
    pub fn ty(&self, lanes: u32) -> Type {
        let species = Species::new(self.lane, lanes);
        if self.is_mask { species.mask() } else { species.vector() }
    }
}

impl Recipe {
    /// The streams that move, those of stores first.
    pub fn streams(&self) -> impl Iterator<Item = Stream> {
        let of_kind = |stores: bool| {
            self.steps.iter().filter_map(move |step| match (step.action, stores) {
                (Action::Store(stream), true) | (Action::Load(stream), false) => Some(stream),
                _ => None,
            })
        };
        of_kind(true).chain(of_kind(false)).filter(|stream| stream.index.step != 0)
    }

    pub fn stores(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Store(_)))
    }

    /// Whether each round must follow the one before, and be whole.
    pub fn is_chained(&self) -> bool {
        self.reductions.iter().any(|reduction| reduction.gathering != Gathering::Apart)
    }

    /// Whether a loop has more to gain from vectors than a chain of scalar operations lets it.
    pub fn has_costly_steps(&self) -> bool {
        let is_slow = |op| matches!(op, Vector::Binary(Binary::Div) | Vector::Unary(Unary::Sqrt));
        self.stores() || self.steps.iter().any(|step| matches!(step.action, Action::Compute(op) if is_slow(op)))
    }

    pub fn leaves(&self) -> bool {
        self.steps.iter().any(|step| step.action == Action::Leave)
    }

    /// Whether the lanes hold the iterations in their order, 1, or in reverse, -1. They follow the first stream.
    pub fn direction(&self) -> i64 {
        self.lead().index.step.signum()
    }

    pub fn lead(&self) -> Stream {
        self.streams().next().expect("a recipe has a stream")
    }

    pub fn runs_against(&self, stream: Stream) -> bool {
        stream.index.step.signum() == -self.direction()
    }

    /// The accesses whose vectors must be turned round.
    pub fn reversed_steps(&self) -> impl Iterator<Item = &Step> {
        let is_reversed =
            |step: &&Step| matches!(step.action, Action::Load(it) | Action::Store(it) if self.runs_against(it));
        self.steps.iter().filter(is_reversed)
    }

    pub fn is_supported(&self, e: &Editor, lanes: u32) -> bool {
        self.steps.iter().all(|step| {
            let (ty, species) = (step.ty(lanes), Species::new(step.lane, lanes));
            match step.action {
                Action::Load(stream) => e.supports_load(stream.vector_access(!step.inputs.is_empty()), species),
                Action::Store(stream) => e.supports_store(stream.vector_access(step.inputs.len() > 1), species),
                Action::Compute(op) => e.supports(op, self.steps[step.inputs[0]].ty(lanes), ty),
                Action::Shift(op, _) => e.supports(Vector::Shift(op), ty, ty),
                Action::Leave => e.supports(Vector::MaskToBits, ty, Type::Long),
                Action::Truth(_) => e.supports(Vector::BitsToMask, Type::Long, ty),
                Action::Accumulator(index) => e.supports(Vector::Reduce(self.reductions[index].op), ty, step.lane.ty()),
                Action::Invariant(_) | Action::Series(_) | Action::Power(_) => e.supports_type(ty),
            }
        }) && self.reversed_steps().all(|step| e.supports(Vector::Permute, step.ty(lanes), step.ty(lanes)))
    }
}
