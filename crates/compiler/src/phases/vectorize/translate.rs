//! Turns the accesses, exits and phis of a body into a recipe, with the help of `lanes` and `reductions`.

use calix_ir::{Access, Binary, Block, Editor, Lane, Node, Op, Place, Test, Type, Unary, Vector};
use rustc_hash::FxHashMap;

use super::Refusal;
use super::body::{Body, Event};
use super::count::Count;
use super::progression::{Progression, Progressions, invariant, widen};
use super::recipe::{Action, Recipe, Step, StepId, Stream};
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
    let Translator { e, entry, progressions, recipe, mut count, .. } = translator;
    if entry.nodes(e).any(|node| e.op(node) == Op::Poll) {
        // A deoptimization at the poll would come before the store that the vectors leave to the scalar loop.
        if !recipe.overwritten.is_empty() {
            return Err("it polls, and stores to a field or to one element");
        }
        count.keep_short(e);
    }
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
        let events = Vec::from_iter(events.iter().filter(|(_, event)| is_open(event)));
        let last_exit = events.iter().rposition(|(_, event)| matches!(event, Event::Requires(_)));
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
        if stored.is_none() && (may_leave || mask.is_some()) {
            if self.keep_in_bounds(access, inputs) {
                mask = None;
            } else if may_leave || self.stream(access, inputs, true)?.index.step == 0 {
                return Err("it would read memory that may not be there");
            }
        }
        let stream = self.stream(access, inputs, mask.is_some())?;
        if mask.is_some() && access.place == Place::Element {
            // The index need not be valid in between, so it could wrap.
            let index = self.progressions.of(self.e, self.entry, inputs[1]);
            self.progressions.widened.extend(index);
        }
        let mask = mask.map(|mask| self.convert_mask(mask, lane)).transpose()?;
        match stored {
            Some(_) if stream.index.step == 0 && (may_leave || mask.is_some()) => {
                return Err("only some iterations store to a field or to one element");
            }
            Some(_) if stream.index.step == 0 => self.recipe.overwritten.push(stream),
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

    fn stream(&mut self, access: Access, address: &[Node], is_masked: bool) -> Result<Stream, Refusal> {
        let base = invariant(self.e, self.entry, address[0]).filter(|&base| self.e.ty(base) == Type::Ref);
        let base = base.ok_or("its arrays change from one iteration to the next")?;
        if let Place::Field { offset, .. } = access.place {
            let index = Progression { first: self.e.long(offset.into()), step: 0 };
            return Ok(Stream { access, base, index, scale: 0, displacement: 0 });
        }
        let index =
            self.progressions.of(self.e, self.entry, address[1]).ok_or("an index is not linear in the counter")?;
        let (e, kind) = (&mut *self.e, access.kind);
        let stream = if access.place == Place::Element {
            // Streams that differ by a constant share a register. Without a mask the first index is valid, so it has
            // not wrapped upwards.
            let (part, constant) = e.split_offset(index.first);
            let fits = |end: i64| i32::try_from(end + constant).is_ok();
            let is_exact = fits(e.range(part).min) && (!is_masked || fits(e.range(part).max));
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
            invariant(self.e, self.entry, address[0]).filter(|_| access.place == Place::Element).filter(is_array);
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
