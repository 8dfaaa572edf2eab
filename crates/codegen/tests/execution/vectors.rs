//! A graph that does every operation which a processor supports on one species, and leaves each result in an array.

use calix_code::{MethodId, Resume};
use calix_codegen::Cpu;
use calix_ir::*;

use crate::programs::Random;
use crate::world::{self, World};

/// Every species that fits the processor.
pub fn species(cpu: Cpu) -> impl Iterator<Item = Species> {
    let all = Lane::ALL.iter().flat_map(|&lane| (0..=6).map(move |log2| Species::new(lane, 1 << log2)));
    all.filter(move |species| species.size() <= cpu.vector_unit().size())
}

/// Also tells what each array holds, in the order of allocation.
pub fn generate(cpu: Cpu, s: Species, random: &mut Random) -> (Graph, Vec<String>) {
    let mut e = Editor::new(Graph::new(MethodId(0)), &World);
    e.settings.vector_unit = Some(cpu.vector_unit());
    let mut survey = Survey { e, random, s, labels: Vec::new() };
    for (op, inputs, ty) in operations(s) {
        // Those of shifts by a constant take another way, and so do the operands that are not loaded last.
        for constant in [None, Some(0), Some(inputs.len() - 1)] {
            survey.operation(op, &inputs, ty, constant);
        }
    }
    survey.fusions(cpu);
    for (is_indexed, is_masked) in [(false, false), (false, true), (true, false), (true, true)] {
        survey.accesses(VectorAccess { first: Access::plain(Place::Element, s.lane.kind()), is_indexed, is_masked });
    }
    let zero = survey.e.long(0);
    survey.e.append(Op::Return, &[zero], None, Stamp::VOID);
    (survey.e.graph, survey.labels)
}

/// Each with the types of its inputs and of its result. Not all of these make sense.
fn operations(s: Species) -> Vec<(Vector, Vec<Type>, Type)> {
    let (v, m, indices, scalar) = (s.vector(), s.mask(), s.integral().vector(), s.lane.ty());
    let mut all = vec![
        (Vector::Broadcast, vec![scalar], v),
        (Vector::FusedMultiplyAdd, vec![v; 3], v),
        (Vector::Blend, vec![m, v, v], v),
        (Vector::Permute, vec![v, indices], v),
        (Vector::PermuteTwo, vec![v, v, indices], v),
        (Vector::Compress, vec![v, m], v),
        (Vector::Expand, vec![v, m], v),
        (Vector::MaskToBits, vec![m], Type::Long),
        (Vector::BitsToMask, vec![Type::Long], m),
        (Vector::Unary(Unary::Not), vec![m], m),
    ];
    all.extend(Unary::ALL.iter().map(|&op| (Vector::Unary(op), vec![v], v)));
    all.extend(Bounded::ALL.iter().map(|&op| (Vector::Bounded(op), vec![v; 2], v)));
    all.extend(Comparison::ALL.iter().map(|&op| (Vector::Compare(op), vec![v; 2], m)));
    all.extend((0..s.count() as u8).filter(|lane| lane % 7 < 2).map(|lane| (Vector::Extract(lane), vec![v], scalar)));
    for &op in Binary::ALL {
        all.extend([v, m].map(|ty| (Vector::Binary(op), vec![ty; 2], ty)));
        all.extend([(Vector::Shift(op), vec![v, Type::Int], v), (Vector::Reduce(op), vec![v], scalar)]);
    }
    for to in Lane::ALL.iter().map(|&lane| s.with(lane)) {
        all.extend([Vector::Convert, Vector::ZeroExtend].map(|op| (op, vec![v], to.vector())));
        all.push((Vector::Convert, vec![m], to.mask()));
    }
    all.extend((0..=6).map(|log2| (Vector::Reinterpret, vec![v], Species::new(Lane::I8, 1 << log2).vector())));
    all
}

struct Survey<'a> {
    e: Editor<'static>,
    random: &'a mut Random,
    s: Species,
    labels: Vec<String>,
}

impl Survey<'_> {
    fn operation(&mut self, op: Vector, types: &[Type], ty: Type, constant: Option<usize>) {
        if !op.fits(types, ty) || !self.e.supports(op, types[0], ty) || types.len() == 1 && constant.is_some() {
            return;
        }
        let shifts = matches!(op, Vector::Shift(_) | Vector::Binary(Binary::Shl | Binary::Shr | Binary::UShr));
        let result = self.new_array(ty, format!("{op} of {types:?} to {ty}, constant {constant:?}"));
        let operand = |(index, &ty): (usize, &Type)| {
            let limit = (shifts && index == 1).then(|| self.s.lane.bits());
            let lanes = self.numbers(ty, limit);
            (ty, lanes, constant == Some(index))
        };
        let operands: Vec<_> = types.iter().enumerate().map(operand).collect();
        let inputs = self.values(&operands);
        let value = self.e.vector(op, &inputs, ty);
        self.keep(result, value);
    }

    /// What selection makes one instruction of.
    fn fusions(&mut self, cpu: Cpu) {
        let (s, ints) = (self.s, self.s.with(Lane::I32));
        for &comparison in Comparison::ALL.iter().filter(|&&it| Vector::Compare(it).fits(&[s.vector(); 2], s.mask())) {
            let [negated, neither] =
                ["not", "and not"].map(|it| self.new_array(s.mask(), format!("{it} {comparison}")));
            let [x, y, mask, other] = self.unknowns([s.vector(), s.vector(), s.mask(), s.mask()]);
            let holds = self.e.compare_lanes(comparison, x, y);
            let (fails, inverted) = (self.e.not_lanes(holds), self.e.not_lanes(mask));
            self.keep(negated, fails);
            let both = self.e.lanewise(Binary::And, other, inverted);
            self.keep(neither, both);
        }
        if s.lane == Lane::I64 {
            let result = self.new_array(s.vector(), format!("a product of ints on {cpu:?}"));
            let [x, y] =
                self.unknowns([ints.vector(); 2]).map(|int| self.e.vector(Vector::Convert, &[int], s.vector()));
            let product = self.e.lanewise(Binary::Mul, x, y);
            self.keep(result, product);
        }
    }

    /// In an array of twice as many lanes.
    fn accesses(&mut self, access: VectorAccess) {
        let (s, ints) = (self.s, self.s.with(Lane::I32).vector());
        if !self.e.supports_load(access, s) {
            return;
        }
        let loaded = self.new_array(s.vector(), format!("a load, {access}"));
        let array = self.new_array_of(s.lane.kind(), 2 * s.count(), format!("a store, {access}"));
        for start in [0, s.count()] {
            let [value] = self.unknowns([s.vector()]);
            self.store(array, start, value);
        }
        let [value, mask] = self.unknowns([s.vector(), s.mask()]);
        let indices = access.is_indexed.then(|| {
            let lanes = self.numbers(ints, Some(s.count()));
            self.values(&[(ints, lanes, false)])[0]
        });
        let address = vec![array, self.e.int(1), array];
        let rest = Vec::from_iter(indices.into_iter().chain(access.is_masked.then_some(mask)));
        let result = self.e.load_vector(access, &[&address[..], &rest].concat(), s);
        self.keep(loaded, result);
        if self.e.supports_store(access, s) {
            self.e.store_vector(access, &[address, vec![value], rest].concat());
        }
    }

    fn numbers(&mut self, ty: Type, limit: Option<u32>) -> Vec<i64> {
        let (count, scalar) = ty.species().map_or((1, ty), |species| (species.count(), species.lane.ty()));
        let number = |_| match limit.or(ty.is_mask().then_some(2)) {
            Some(limit) => self.random.below(limit as usize) as i64,
            None if scalar.is_integer() && self.random.below(4) == 0 => self.random.pick(&[0x7f, 0x80, 0x7fff, 0x8000]),
            None => self.random.number(scalar),
        };
        (0..count).map(number).collect()
    }

    fn unknowns<const N: usize>(&mut self, types: [Type; N]) -> [Node; N] {
        let operands = types.map(|ty| (ty, self.numbers(ty, None), false));
        self.values(&operands).try_into().unwrap()
    }

    /// What is not to be a constant goes through memory. Ones lie in the register above a short vector.
    fn values(&mut self, operands: &[(Type, Vec<i64>, bool)]) -> Vec<Node> {
        let species_of = |ty: Type| ty.species().unwrap_or_else(|| Species::new(lane_of(ty), 1));
        let fill = |(ty, lanes, _): &(Type, Vec<i64>, bool)| {
            let s = species_of(*ty);
            let whole = Species::new(s.lane, s.count().max(16 / s.lane.size()));
            let padded = Vec::from_iter(lanes.iter().copied().chain([-1; 16]).take(whole.count() as usize));
            let (array, padded) =
                (self.new_array(whole.vector(), "an input".into()), self.e.lanes(whole.vector(), &padded));
            self.store(array, 0, padded);
            (array, whole)
        };
        let arrays: Vec<_> = operands.iter().map(fill).collect();
        let value = |((ty, lanes, is_constant), (array, whole)): (&(Type, Vec<i64>, bool), (Node, Species))| {
            let (access, address) = (Access::plain(Place::Element, whole.lane.kind()), [array, self.e.int(0), array]);
            let Some(s) = ty.species() else {
                return if *is_constant {
                    self.e.number(*ty, lanes[0])
                } else {
                    self.e.load(access, &address, Stamp::of(*ty))
                };
            };
            if *is_constant {
                return self.e.lanes(*ty, lanes);
            }
            let loaded = self.e.load_vector(VectorAccess::whole(access), &address, self.random.pick(&[s, whole]));
            let loaded = self.e.vector(Vector::Reinterpret, &[loaded], s.vector());
            let zero = self.e.zero(s.vector());
            if ty.is_mask() { self.e.compare_lanes(Comparison::Below, zero, loaded) } else { loaded }
        };
        operands.iter().zip(arrays).map(value).collect()
    }

    fn keep(&mut self, array: Node, value: Node) {
        match self.e.ty(value) {
            Type::Vector(_) => self.store(array, 0, value),
            Type::Mask(s) => {
                let [yes, no] = [3, 5].map(|bits| self.e.splat(s.vector(), bits));
                let chosen = self.e.blend(value, yes, no);
                self.store(array, 0, chosen);
            }
            ty => {
                let address = [array, self.e.int(0), array];
                self.e.store(Access::plain(Place::Element, lane_of(ty).kind()), &address, value);
            }
        }
    }

    fn store(&mut self, array: Node, start: u32, vector: Node) {
        let kind = self.e.species(vector).lane.kind();
        let offset = self.e.long(i64::from(kind.array_base()) + (i64::from(start) << kind.size_log2()));
        self.e.store_vector(VectorAccess::whole(Access::plain(Place::InArray(kind), kind)), &[array, offset, vector]);
    }

    /// It has an element to spare, which a store must leave alone.
    fn new_array(&mut self, ty: Type, label: String) -> Node {
        let (lane, count) = ty.species().map_or_else(|| (lane_of(ty), 1), |s| (s.lane, s.count()));
        self.new_array_of(lane.kind(), count + 1, label)
    }

    fn new_array_of(&mut self, kind: Kind, length: u32, label: String) -> Node {
        self.labels.push(label);
        let frame = Frame {
            method: MethodId(0),
            bci: 0,
            locals: 0,
            stack: 0,
            resume: Resume::Reexecute,
            elided: 0,
            surplus: 0,
        };
        let state = self.e.frame_state(frame, &[], None);
        let inputs = [self.e.constant(Constant::Class(world::array_of(kind))), self.e.int(length as i32)];
        self.e.append(Op::NewArray, &inputs, Some(state), Stamp::NON_NULL)
    }
}

fn lane_of(ty: Type) -> Lane {
    *Lane::ALL.iter().rfind(|lane| lane.ty() == ty).expect("it is a number")
}
