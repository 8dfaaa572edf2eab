//! Turns the accesses, exits and phis of a body into a recipe. `lanes` does so for the values that they need.

use calix_ir::{Access, Binary, Block, Editor, Lane, Node, Op, Place, Test, Type, Unary, Vector};
use rustc_hash::FxHashMap;

use super::Refusal;
use super::body::{Body, Event};
use super::count::Count;
use super::progression::{Progression, Progressions, invariant, widen};
use super::recipe::{Action, Recipe, Reduction, Step, StepId, Stream};
use crate::phases::loops::Entry;

const MAX_STEPS: usize = 200;
pub(super) const CARRIES: Refusal =
    "an iteration needs a value of the one before, and that is no sum, minimum or the like";

pub fn translate(e: &mut Editor, entry: &mut Entry, body: Body) -> Result<(Recipe, Count), Refusal> {
    let mut translator = Translator {
        e,
        entry,
        forks: body.forks,
        progressions: Progressions::default(),
        recipe: Recipe::default(),
        count: Count::default(),
        loads: FxHashMap::default(),
        values: FxHashMap::default(),
        reached: FxHashMap::default(),
    };
    translator.body(&body.events, &body.carried)?;
    let Translator { e, progressions, recipe, mut count, .. } = translator;
    progressions.widened.into_iter().for_each(|int| count.keep_within(e, int, None, None));
    Ok((recipe, count))
}

pub(super) struct Translator<'a, 'e, 'c> {
    pub e: &'a mut Editor<'e>,
    pub entry: &'a mut Entry<'c>,
    forks: FxHashMap<Block, Test>,
    pub progressions: Progressions,
    pub recipe: Recipe,
    count: Count,
    pub loads: FxHashMap<Node, StepId>,
    pub values: FxHashMap<(Node, Lane), StepId>,
    /// The lanes that run each block, unless all do.
    reached: FxHashMap<Block, Option<StepId>>,
}

impl Translator<'_, '_, '_> {
    fn body(&mut self, events: &[(Block, Event)], carried: &[(Node, Node)]) -> Result<(), Refusal> {
        let mut reductions = Vec::new();
        for &(phi, next) in carried {
            match self.progressions.add_phi(self.e, self.entry, phi, next) {
                Some(step) => self.recipe.counters.push((phi, step)),
                None => reductions.push((phi, next)),
            }
        }
        let mut is_open = |event: &Event| match *event {
            Event::Requires(test) => !self.count.require(self.e, self.entry, &mut self.progressions, test),
            Event::Access(..) => true,
        };
        let events = Vec::from_iter(events.iter().filter(|entry| is_open(&entry.1)));
        let last_exit = events.iter().rposition(|entry| matches!(entry.1, Event::Requires(_)));
        let mut leaving = None;
        for (index, &&(block, ref event)) in events.iter().enumerate() {
            match *event {
                Event::Access(node, ref inputs) => self.access(block, node, inputs, last_exit.is_some())?,
                Event::Requires(_) if self.recipe.stores() => return Err("it may leave after a store"),
                Event::Requires(test) => {
                    let (reached, fails) = (self.reached(block)?, self.mask(!test)?);
                    let here = self.join(Binary::And, reached, fails)?;
                    leaving = Some(self.join(Binary::Or, leaving, here)?);
                }
            }
            if let Some(mask) = leaving.filter(|_| Some(index) == last_exit) {
                self.step(Action::Leave, &[mask], self.lane(mask), true)?;
            }
        }
        reductions.into_iter().try_for_each(|(phi, next)| self.reduction(phi, next))?;
        let has_effect = self.recipe.stores() || self.recipe.leaves() || !self.recipe.reductions.is_empty();
        if has_effect && self.recipe.streams().next().is_some() {
            Ok(())
        } else {
            Err("it does not go through an array")
        }
    }

    /// In a loop that `may_leave`, the lanes beyond that iteration load too.
    fn access(&mut self, block: Block, node: Node, inputs: &[Node], may_leave: bool) -> Result<(), Refusal> {
        let (Op::Load(access) | Op::Store { access, .. }) = self.e.op(node) else {
            unreachable!("{node} is an access")
        };
        let (lane, mut mask) = (Lane::of(access.kind).expect("it holds a number"), self.reached(block)?);
        let stored = inputs.get(access.place.arity()).copied();
        let stream = self.stream(access, inputs)?;
        if stored.is_none() && (may_leave || mask.is_some()) {
            if self.keep_in_bounds(access, inputs) {
                mask = None;
            } else if may_leave || stream.index.step == 0 {
                return Err("it would read memory that may not be there");
            }
        }
        if mask.is_some() && access.place == Place::Element {
            // The index need not be valid in between, so it could wrap.
            let index = self.progressions.of(self.e, self.entry, inputs[1]);
            self.progressions.widened.extend(index);
        }
        let mask = mask.map(|mask| self.convert_mask(mask, lane)).transpose()?;
        match stored {
            Some(_) if stream.index.step == 0 => return Err("it stores to one place in each iteration"),
            Some(value) => {
                let inputs = Vec::from_iter([self.value(value, lane)?].into_iter().chain(mask));
                self.step(Action::Store(stream), &inputs, lane, false)?;
            }
            None => {
                let step = self.step(Action::Load(stream), mask.as_slice(), lane, false)?;
                self.loads.insert(node, step);
            }
        }
        Ok(())
    }

    fn stream(&mut self, access: Access, address: &[Node]) -> Result<Stream, Refusal> {
        let base = invariant(self.e, self.entry, address[0]).filter(|&base| self.e.ty(base) == Type::Ref);
        let base = base.ok_or("its arrays change from one iteration to the next")?;
        let index =
            self.progressions.of(self.e, self.entry, address[1]).ok_or("an index is not linear in the counter")?;
        let (e, kind) = (&mut *self.e, access.kind);
        let stream = if access.place == Place::Element {
            // Streams that differ by a constant share a register. A sum that is a valid index did not wrap upwards.
            let (part, constant) = e.split_offset(index.first);
            let is_exact = constant >= 0 || e.range(part).min + constant >= i32::MIN.into();
            let (part, constant) = if is_exact { (part, constant) } else { (index.first, 0) };
            let (scale, index) = (kind.size_log2(), Progression { first: widen(e, part), ..index });
            let access = Access { place: Place::InArray(kind), ..access };
            Stream { access, base, index, scale, displacement: i64::from(kind.array_base()) + (constant << scale) }
        } else {
            Stream { access, base, index, scale: 0, displacement: 0 }
        };
        let is_adjacent = [0, stream.size()].contains(&stream.byte_step().abs());
        if is_adjacent { Ok(stream) } else { Err("it skips elements") }
    }

    /// Makes a load of an element safe in every iteration, whatever leads to it.
    fn keep_in_bounds(&mut self, access: Access, address: &[Node]) -> bool {
        let is_array = |&array: &Node| {
            let class = self.e.stamp(array).reference().class.filter(|_| self.e.stamp(array).is_non_null());
            class.is_some_and(|class| self.e.oracle.class_facts(class).element.is_some())
        };
        let array =
            invariant(self.e, self.entry, address[0]).filter(is_array).filter(|_| access.place == Place::Element);
        let (Some(array), Some(index)) = (array, self.progressions.of(self.e, self.entry, address[1])) else {
            return false;
        };
        let length = self.e.array_length(array);
        let length = widen(self.e, length);
        let (first, last) = (self.e.long(0), self.e.binary_with(Binary::Add, length, -1));
        self.count.keep_within(self.e, index, Some(first), Some(last));
        true
    }

    fn reached(&mut self, block: Block) -> Result<Option<StepId>, Refusal> {
        if let Some(&known) = self.reached.get(&block) {
            return Ok(known);
        } else if self.entry.latches(self.e).all(|latch| self.entry.control.dominates(block, latch)) {
            return Ok(None);
        }
        let mut reached = None;
        for from in self.e.block(block).predecessors.clone() {
            let mut arriving = self.reached(from)?;
            if let Some(&test) = self.forks.get(&block) {
                let passes = self.mask(test)?;
                arriving = Some(self.join(Binary::And, arriving, passes)?);
            }
            let Some(arriving) = arriving else { return Ok(None) };
            reached = Some(self.join(Binary::Or, reached, arriving)?);
        }
        self.reached.insert(block, reached);
        Ok(reached)
    }

    fn join(&mut self, op: Binary, earlier: Option<StepId>, mask: StepId) -> Result<StepId, Refusal> {
        let Some(earlier) = earlier else { return Ok(mask) };
        let (lane, mask) = (self.lane(earlier), self.convert_mask(mask, self.lane(earlier))?);
        self.step(Action::Compute(Vector::Binary(op)), &[earlier, mask], lane, true)
    }

    fn reduction(&mut self, phi: Node, next: Node) -> Result<(), Refusal> {
        use Binary::*;
        let (lane, op) = (whole_lane(self.e.ty(phi)).ok_or(CARRIES)?, self.outermost_operation(phi, next));
        let op = match (op, lane.is_floating()) {
            (Some(Add | Mul), true) => return Err("vectors would change the order of a floating-point sum or product"),
            (Some(op @ (Add | Mul | And | Or | Xor | Min | Max)), _) => op,
            _ => return Err(CARRIES),
        };
        let accumulator = self.step(Action::Accumulator(self.recipe.reductions.len()), &[], lane, false)?;
        let mut carriers = FxHashMap::from_iter([(phi, Some(accumulator))]);
        let next = self.carrier(next, op, &mut carriers)?.ok_or(CARRIES)?;
        self.recipe.reductions.push(Reduction { phi, op, next });
        Ok(())
    }

    fn outermost_operation(&self, phi: Node, node: Node) -> Option<Binary> {
        match self.e.op(self.e.uncast(node)) {
            Op::Binary(op) => Some(if op == Binary::Sub { Binary::Add } else { op }),
            Op::Select => {
                let arms = self.e.inputs(self.e.uncast(node))[1..].iter().map(|&arm| self.e.uncast(arm));
                arms.rev().find(|&arm| arm != phi).and_then(|arm| self.outermost_operation(phi, arm))
            }
            _ => None,
        }
    }

    /// The step of a value in which the accumulator counts exactly once and under nothing but `op`, so that the lanes
    /// can work apart. Any other use of the accumulator is refused when that value is translated.
    fn carrier(
        &mut self,
        node: Node,
        op: Binary,
        known: &mut FxHashMap<Node, Option<StepId>>,
    ) -> Result<Option<StepId>, Refusal> {
        let node = self.e.uncast(node);
        if let Some(&step) = known.get(&node) {
            return Ok(step);
        }
        let lane = whole_lane(self.e.ty(node)).ok_or(CARRIES)?;
        let step = match (self.e.op(node), &calix_ir::Inputs::from_slice(self.e.inputs(node))[..]) {
            (Op::Binary(own), &[x, y]) if own == op || (own, op) == (Binary::Sub, Binary::Add) => {
                let inputs = match (self.carrier(x, op, known)?, self.carrier(y, op, known)?) {
                    (Some(x), _) => Some([x, self.value(y, lane)?]),
                    (_, Some(y)) if own == op => Some([y, self.value(x, lane)?]),
                    _ => None,
                };
                inputs.map(|inputs| self.compute(Vector::Binary(own), &inputs, lane)).transpose()?
            }
            (Op::Select, &[condition, x, y]) => match (self.carrier(x, op, known)?, self.carrier(y, op, known)?) {
                (Some(x), Some(y)) => Some(self.blend(condition, x, y)?),
                _ => None,
            },
            _ => None,
        };
        known.insert(node, step);
        Ok(step)
    }

    pub fn blend(&mut self, condition: Node, x: StepId, y: StepId) -> Result<StepId, Refusal> {
        let mask = self.mask(Test { condition, expects: true })?;
        let mask = self.convert_mask(mask, self.lane(x))?;
        self.compute(Vector::Blend, &[mask, x, y], self.lane(x))
    }

    pub fn convert_mask(&mut self, mask: StepId, lane: Lane) -> Result<StepId, Refusal> {
        match self.recipe.steps[mask].action {
            _ if self.lane(mask).size() == lane.size() => Ok(mask),
            action @ Action::Truth(_) => self.step(action, &[], lane, true),
            _ => self.step(Action::Compute(Vector::Convert), &[mask], lane, true),
        }
    }

    pub fn negate(&mut self, mask: StepId) -> Result<StepId, Refusal> {
        self.step(Action::Compute(Vector::Unary(Unary::Not)), &[mask], self.lane(mask), true)
    }

    pub fn compute(&mut self, op: Vector, inputs: &[StepId], lane: Lane) -> Result<StepId, Refusal> {
        self.step(Action::Compute(op), inputs, lane, false)
    }

    pub fn step(&mut self, action: Action, inputs: &[StepId], lane: Lane, is_mask: bool) -> Result<StepId, Refusal> {
        self.recipe.steps.push(Step { action, inputs: inputs.into(), lane, is_mask });
        if self.recipe.steps.len() > MAX_STEPS { Err("it is too large") } else { Ok(self.recipe.steps.len() - 1) }
    }

    pub fn lane(&self, step: StepId) -> Lane {
        self.recipe.steps[step].lane
    }
}

/// The lane that holds every value of a type of numbers.
pub(super) fn whole_lane(ty: Type) -> Option<Lane> {
    Lane::ALL.iter().copied().rfind(|lane| lane.ty() == ty)
}
