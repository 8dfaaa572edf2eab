//! Builds the vector loops of a layout.

use calix_ir::{
    Binary, Block, Comparison, Conversion, Editor, Lane, Node, Op, Species, Stamp, Test, Type, Unary, Vector,
};

use super::accumulators::Lanes;
use super::count::Admission;
use super::layout::{ALIGNED_ROUNDS, Layout, Tail};
use super::progression::{Progression, widen};
use super::recipe::{Action, Recipe, Reduction, Stream};
use crate::phases::loops::Entry;

/// Fewer iterations are as quick one by one.
const MIN_COUNT: u32 = 4;
const LIKELY: f32 = 0.95;

/// Runs up to `count` iterations if the tests pass, and gives the loop's phis what they are then.
pub fn ahead_of(e: &mut Editor, entry: &Entry, recipe: &Recipe, layout: Layout, Admission { count, tests }: Admission) {
    let (direction, lead) = (recipe.direction(), recipe.lead());
    let origin = if lead.index.step == direction { lead.index.first } else { e.long(0) };
    let way = e.binary_with(Binary::Mul, count, direction);
    let end = e.binary(Binary::Add, origin, way);
    let totals = Vec::from_iter(recipe.reductions.iter().map(|reduction| entry.first_value(e, reduction.phi)));
    let jump = e.block(entry.preheader).nodes.len() - 1;
    let merge = e.split_block(entry.preheader, jump);
    e.switch_to(entry.preheader);

    let mut builder =
        Builder { e, recipe, direction, origin, end, lanes: layout.lanes, totals, merge, ends: Vec::new() };
    builder.run(layout, count, tests);
    let ends = builder.ends;
    let column = |e: &mut Editor, index: usize| e.merge(merge, &Vec::from_iter(ends.iter().map(|row| row[index])));
    let (at, edge) = (column(e, 0), e.predecessor_index(entry.header, merge));
    for &(phi, step) in &recipe.counters {
        let next = value_at(e, Progression { first: e.input(phi, edge), step }, at, origin, direction);
        e.set_operand(phi, edge, next);
    }
    for (index, reduction) in recipe.reductions.iter().enumerate() {
        let total = column(e, 1 + index);
        e.set_operand(reduction.phi, edge, total);
    }
}

/// What a progression is when the position, which starts at `origin`, has come to `at`.
fn value_at(e: &mut Editor, Progression { first, step }: Progression, at: Node, origin: Node, direction: i64) -> Node {
    let [at, origin] = [at, origin].map(|long| {
        let position = e.convert(Conversion::Numeric, long, e.ty(first));
        e.binary_with(Binary::Mul, position, step * direction)
    });
    let base = e.binary(Binary::Sub, first, origin);
    e.binary(Binary::Add, at, base)
}

struct Builder<'a, 'e> {
    e: &'a mut Editor<'e>,
    recipe: &'a Recipe,
    direction: i64,
    /// Where the position starts and ends. It is a long that moves by `direction` for each iteration.
    origin: Node,
    end: Node,
    lanes: u32,
    /// For each reduction, what it has apart from its accumulators.
    totals: Vec<Node>,
    /// The block before the scalar loop.
    merge: Block,
    /// For each way to the merge: the position, then the value of each reduction.
    ends: Vec<Vec<Node>>,
}

/// The position, and an accumulator for each reduction.
#[derive(Clone)]
struct State {
    at: Node,
    accumulators: Vec<Node>,
}

impl Builder<'_, '_> {
    fn run(&mut self, layout: Layout, count: Node, tests: Vec<Test>) {
        let least = self.e.long(MIN_COUNT.min(layout.lanes).into());
        let is_long_enough = !self.e.compare(Comparison::Less, count, least);
        for test in [is_long_enough].into_iter().chain(tests) {
            let [passed, failed] = self.e.branch(test, 0.99);
            self.finish(failed, self.origin, self.totals.clone());
            self.e.switch_to(passed);
        }
        let mut state = State { at: self.origin, accumulators: self.neutral() };
        if layout.aligns {
            let aligned = self.first_aligned(count);
            state = self.masked_round(state, aligned);
        }
        let mut rounds = layout.trips / layout.lanes as f32;
        if layout.copies > 1 {
            state = self.repeat(state, layout.copies, rounds / layout.copies as f32);
            rounds = layout.copies as f32 / 2.0;
        }
        state = self.repeat(state, 1, rounds);
        match layout.tail {
            Tail::Scalar => {}
            Tail::Masked => state = self.masked_round(state, self.end),
            Tail::Narrower(lanes) => {
                (self.totals, self.lanes) = (self.reduce(&state), lanes);
                state.accumulators = self.neutral();
                state = self.repeat(state, 1, 1.0);
            }
        }
        let (block, totals) = (self.current(), self.reduce(&state));
        self.finish(block, state.at, totals);
    }

    /// A loop over whole vectors. Each copy has accumulators of its own, so that none waits for another.
    fn repeat(&mut self, start: State, copies: u32, rounds: f32) -> State {
        let (header, position, neutral) = (self.e.new_block(), self.e.position, self.neutral());
        self.e.jump(header);
        self.e.switch_to(header);
        let mut new_phi =
            |&first: &Node| self.e.graph.new_phi(header, &[first], Stamp::of(self.e.graph.ty(first)), position);
        let at = new_phi(&start.at);
        let firsts = (0..copies).map(|copy| if copy == 0 { &start.accumulators } else { &neutral });
        let sets = Vec::from_iter(firsts.map(|firsts| Vec::from_iter(firsts.iter().map(&mut new_phi))));

        let stride = i64::from(copies * self.lanes);
        let has_room = self.has_room(at, self.end, stride);
        let [body, exit] = self.e.branch(has_room, rounds / (rounds + 1.0));
        self.e.switch_to(body);
        for (copy, phis) in (0..).zip(&sets) {
            let next = self.round(&State { at, accumulators: phis.clone() }, copy * i64::from(self.lanes), None);
            phis.iter().zip(next).for_each(|(&phi, next)| self.e.add_input(phi, next));
        }
        let next = self.e.binary_with(Binary::Add, at, stride * self.direction);
        self.e.add_input(at, next);
        self.e.jump(header);
        self.e.switch_to(exit);
        let join = |(index, reduction): (usize, &Reduction)| {
            sets[1..].iter().fold(sets[0][index], |all, set| self.e.lanewise(reduction.op, all, set[index]))
        };
        State { at, accumulators: self.recipe.reductions.iter().enumerate().map(join).collect() }
    }

    fn has_room(&mut self, at: Node, end: Node, iterations: i64) -> Test {
        let bound = self.e.binary_with(Binary::Add, end, (1 - iterations) * self.direction);
        let (x, y) = if self.direction > 0 { (at, bound) } else { (bound, at) };
        self.e.compare(Comparison::Less, x, y)
    }

    /// The first position from which the first stream is aligned, unless the count is too low for that to pay.
    fn first_aligned(&mut self, count: Node) -> Node {
        let (e, lead) = (&mut *self.e, self.recipe.lead());
        let offset = lead.offset(e, lead.index.first, if self.direction > 0 { 0 } else { lead.size() });
        let address = e.pure(Op::AddressBits, &[lead.base, offset], Type::Int);
        let way = e.binary_with(Binary::Mul, address, -self.direction);
        let elements = e.binary_with(Binary::UShr, way, lead.size().ilog2().into());
        let elements = e.binary_with(Binary::And, elements, (self.lanes - 1).into());
        let (enough, none) = (e.long((ALIGNED_ROUNDS * self.lanes).into()), e.int(0));
        let is_short = e.compare(Comparison::Less, count, enough);
        let elements = e.select(is_short, none, elements);
        let elements = widen(e, elements);
        e.binary(if self.direction > 0 { Binary::Add } else { Binary::Sub }, self.origin, elements)
    }

    /// Does the iterations up to `end`, which are fewer than the lanes.
    fn masked_round(&mut self, state: State, end: Node) -> State {
        let (has_rest, after) = (self.has_room(state.at, end, 1), self.e.new_block());
        let [body, skip] = self.e.branch(has_rest, 0.7);
        self.e.switch_to(skip);
        self.e.jump(after);
        self.e.switch_to(body);
        let (rest, ones) = (self.e.binary(Binary::Sub, end, state.at), self.e.long(-1));
        let rest = self.e.convert(Conversion::Numeric, rest, Type::Int);
        let first_other = self.e.binary_with(Binary::Add, rest, if self.direction > 0 { 0 } else { self.lanes.into() });
        let upper = self.e.binary(Binary::Shl, ones, first_other);
        let bits = if self.direction > 0 { self.e.unary(Unary::Not, upper) } else { upper };
        let active = self.e.vector(Vector::BitsToMask, &[bits], Species::new(Lane::I8, self.lanes).mask());
        let next = self.round(&state, 0, Some(active));
        self.e.jump(after);
        self.e.switch_to(after);
        let accumulators = state.accumulators.iter().zip(next).map(|(&old, new)| self.e.merge(after, &[old, new]));
        State { at: end, accumulators: accumulators.collect() }
    }

    /// Does the steps for the lanes that start `ahead` iterations on, and gives the next accumulators.
    fn round(&mut self, state: &State, ahead: i64, active: Option<Node>) -> Vec<Node> {
        let mut values: Vec<Node> = Vec::with_capacity(self.recipe.steps.len());
        for step in &self.recipe.steps {
            let (ty, inputs) = (step.ty(self.lanes), Vec::from_iter(step.inputs.iter().map(|&input| values[input])));
            let species = Species::new(step.lane, self.lanes);
            values.push(match step.action {
                Action::Invariant(scalar) => self.broadcast(scalar, species),
                Action::Truth(test) => {
                    let [all, none] = [-1, 0].map(|bits| self.e.long(bits));
                    let bits = self.e.select(test, all, none);
                    self.e.vector(Vector::BitsToMask, &[bits], ty)
                }
                Action::Series(series) => self.series(series, species, state.at, ahead),
                Action::Power(factor) => self.e.splat(ty, factor.wrapping_pow(self.lanes)),
                Action::Accumulator(index) => state.accumulators[index],
                Action::Compute(op) => self.e.vector(op, &inputs, ty),
                Action::Shift(op, count) => self.e.vector(Vector::Shift(op), &[inputs[0], count], ty),
                Action::Load(stream) if stream.index.step == 0 => {
                    let address = [stream.base, stream.first_offset(self.e)];
                    let scalar = self.e.load(stream.access, &address, Stamp::of_kind(stream.access.kind));
                    self.e.broadcast(scalar, species)
                }
                Action::Load(stream) => {
                    let mask = self.both(active, inputs.first().copied(), species);
                    let inputs = Vec::from_iter(self.address(stream, state.at, ahead).into_iter().chain(mask));
                    let loaded = self.e.load_vector(stream.vector_access(mask.is_some()), &inputs, species);
                    self.in_order_of(stream, loaded)
                }
                Action::Store(stream) => {
                    let (mask, value) =
                        (self.both(active, inputs.get(1).copied(), species), self.in_order_of(stream, inputs[0]));
                    let inputs =
                        Vec::from_iter(self.address(stream, state.at, ahead).into_iter().chain([value]).chain(mask));
                    self.e.store_vector(stream.vector_access(mask.is_some()), &inputs)
                }
                Action::Leave => {
                    let leaving = self.both(active, Some(inputs[0]), species).unwrap_or(inputs[0]);
                    self.leave_if_any(state, leaving);
                    leaving
                }
            });
        }
        let reductions = &self.recipe.reductions;
        let next = |(reduction, &old): (&Reduction, &Node)| {
            let lanes = self.lanes();
            let new = reduction.advance(self.e, lanes, old, values[reduction.next]);
            self.both(active, None, Species::new(reduction.lane, lanes.count))
                .map_or(new, |active| self.e.blend(active, new, old))
        };
        reductions.iter().zip(&state.accumulators).map(next).collect()
    }

    /// A loop that only searches can skip the lanes before the first true one.
    fn leave_if_any(&mut self, state: &State, leaving: Node) {
        let (bits, none) = (self.e.vector(Vector::MaskToBits, &[leaving], Type::Long), self.e.long(0));
        let all_stay = self.e.compare(Comparison::Equal, bits, none);
        let [stay, leave] = self.e.branch(all_stay, LIKELY);
        let mut at = state.at;
        if !self.recipe.stores() && self.recipe.reductions.is_empty() {
            let zeros = self.e.unary(if self.direction > 0 { Unary::TrailingZeros } else { Unary::LeadingZeros }, bits);
            let skipped =
                self.e.binary_with(Binary::Add, zeros, if self.direction > 0 { 0 } else { i64::from(self.lanes) - 64 });
            let skipped = widen(self.e, skipped);
            at = self.e.binary(if self.direction > 0 { Binary::Add } else { Binary::Sub }, at, skipped);
        }
        let totals = self.reduce(state);
        self.finish(leave, at, totals);
        self.e.switch_to(stay);
    }

    fn finish(&mut self, block: Block, at: Node, totals: Vec<Node>) {
        self.e.switch_to(block);
        self.e.jump(self.merge);
        self.ends.push([vec![at], totals].concat());
    }

    /// How many iterations lane zero is from the first of its round.
    fn lag(&self, step: i64) -> i64 {
        if step > 0 { 0 } else { i64::from(self.lanes) - 1 }
    }

    fn address(&mut self, stream: Stream, at: Node, ahead: i64) -> [Node; 2] {
        let index = value_at(self.e, stream.index, at, self.origin, self.direction);
        let bytes = (ahead + self.lag(stream.index.step)) * stream.byte_step();
        [stream.base, stream.offset(self.e, index, bytes)]
    }

    fn series(&mut self, series: Progression, species: Species, at: Node, ahead: i64) -> Node {
        let (first, lag) = (value_at(self.e, series, at, self.origin, self.direction), self.lag(self.direction));
        let distances = (0..self.lanes.into()).map(|lane: i64| (ahead + lag + lane * self.direction) * series.step);
        let distances = self.e.lanes(species.vector(), &Vec::from_iter(distances));
        let first = self.broadcast(first, species);
        self.e.lanewise(Binary::Add, first, distances)
    }

    fn in_order_of(&mut self, stream: Stream, vector: Node) -> Node {
        if !self.recipe.runs_against(stream) {
            return vector;
        }
        let species = self.e.species(vector);
        let reverse = self.e.lanes(species.integral().vector(), &Vec::from_iter((0..self.lanes.into()).rev()));
        self.e.vector(Vector::Permute, &[vector, reverse], species.vector())
    }

    /// The lanes that both masks have, where a missing one has all.
    fn both(&mut self, active: Option<Node>, mask: Option<Node>, species: Species) -> Option<Node> {
        let active = active.map(|active| self.e.vector(Vector::Convert, &[active], species.mask()));
        active.into_iter().chain(mask).reduce(|x, y| self.e.lanewise(Binary::And, x, y))
    }

    fn broadcast(&mut self, scalar: Node, species: Species) -> Node {
        let scalar = self.e.convert(Conversion::Numeric, scalar, species.lane.ty());
        self.e.broadcast(scalar, species)
    }

    /// The accumulators that a loop starts with.
    fn neutral(&mut self) -> Vec<Node> {
        let (lanes, totals) = (self.lanes(), self.recipe.reductions.iter().zip(&self.totals));
        totals.map(|(reduction, &total)| reduction.start(self.e, lanes, total)).collect()
    }

    fn reduce(&mut self, state: &State) -> Vec<Node> {
        let (lanes, totals) = (self.lanes(), self.recipe.reductions.iter().zip(&self.totals));
        totals.zip(&state.accumulators).map(|((it, &total), &all)| it.finish(self.e, lanes, total, all)).collect()
    }

    fn lanes(&self) -> Lanes {
        Lanes { count: self.lanes, direction: self.direction }
    }

    fn current(&self) -> Block {
        self.e.current().expect("the vector loops do not end the method")
    }
}
