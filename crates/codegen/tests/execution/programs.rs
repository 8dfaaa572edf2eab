//! Random structured programs with more variables than there are registers.

use calix_code::{Action, ClassId, FieldId, MethodId, ObjectId, Reason, Resume, Stub};
use calix_codegen::Cpu;
use calix_ir::*;

use crate::world::{self, BASE, DERIVED, INTERFACE, KINDS, LEAF, PARAMETERS, RESULTS, World};

/// SplitMix64.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn number(&mut self, ty: Type) -> i64 {
        let any = self.bits() as i64;
        let real = [0.0, -0.0, 1.5, -7.25, 3e9, -1e19, f64::NAN, f64::INFINITY, any as f64 / 1e15];
        let whole = [0, 1, -1, 2, 3, 5, 9, 0xff, 0xffff, 0xffff_ffff, 1 << 31, i64::MIN, any, any >> 56];
        match ty {
            Type::Float => (self.pick(&real) as f32).to_bits().into(),
            Type::Double => self.pick(&real).to_bits() as i64,
            _ => ty.wrap(self.pick(&whole)),
        }
    }
}

/// A heap, and arguments by slot.
pub fn input(random: &mut Random) -> (Heap, Vec<i64>) {
    let mut heap = Heap::default();
    for class in [BASE, DERIVED, LEAF] {
        let object = heap.allocate(class, Vec::new());
        let next = random.below(3) as i64 + 1;
        heap.object(object).unwrap().fields.insert(FieldId(KINDS.len() as u32 - 1), next);
    }
    let mut arguments = Vec::new();
    for ty in PARAMETERS {
        arguments.push(if ty == Type::Ref { random.below(3) as i64 + 1 } else { random.number(ty) });
        arguments.resize(arguments.len() + ty.slots() - 1, 0);
    }
    (heap, arguments)
}

pub fn generate(random: &mut Random, cpu: Cpu) -> Graph {
    let mut e = Editor::new(Graph::new(MethodId(0)), &World);
    e.settings.vector_unit = Some(cpu.vector_unit());
    let calls = random.below(3) > 0;
    let mut program = Program { e, random, variables: Vec::new(), sorts: Vec::new(), locks: Vec::new(), bci: 0, calls };
    program.method();
    program.e.graph
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// A reference is null or a [`BASE`].
    Plain(Type),
    Array(Kind),
    Lanes(Type),
}

const NUMBERS: [Type; 6] = [Type::Int, Type::Int, Type::Int, Type::Long, Type::Float, Type::Double];

pub struct Program<'a> {
    pub e: Editor<'static>,
    pub random: &'a mut Random,
    pub variables: Vec<Node>,
    sorts: Vec<Sort>,
    locks: Vec<Node>,
    bci: u32,
    calls: bool,
}

/// Statements.
impl Program<'_> {
    fn method(&mut self) {
        let mut slot = 0;
        for ty in PARAMETERS {
            let parameter = self.e.append(Op::Parameter(slot), &[], None, Stamp::of(ty));
            self.declare(Sort::Plain(ty), parameter);
            slot += ty.slots() as u16;
        }
        self.stop(Op::EntryPoll, &[], Stamp::VOID);
        for _ in 0..self.random.below(40) {
            let ty = self.any_type();
            let value = self.expression(ty, 1);
            self.declare(Sort::Plain(ty), value);
        }
        for _ in 0..3 {
            let kind = self.random.pick(&KINDS);
            let array = self.new_array(kind);
            self.declare(Sort::Array(kind), array);
        }
        if self.random.below(2) == 0 {
            self.declare_lanes();
        }
        self.statements(3, 12);
        if self.random.below(2) == 0 {
            self.stop(Op::Deoptimize { reason: Reason::Unreached, action: Action::Keep }, &[], Stamp::VOID);
        } else {
            let result = self.expression(Type::Long, 3);
            self.e.append(Op::Return, &[result], None, Stamp::VOID);
        }
    }

    pub fn declare(&mut self, sort: Sort, value: Node) {
        self.sorts.push(sort);
        self.variables.push(value);
    }

    fn statements(&mut self, depth: u32, most: usize) {
        for _ in 0..=self.random.below(most) {
            match self.random.below(if depth == 0 { 10 } else { 16 }) {
                0..5 => self.assign(),
                5..8 => self.store(),
                8 if self.calls => self.call(depth),
                8 | 9 => {
                    let (a, b) = (self.random.below(self.sorts.len()), self.random.below(self.sorts.len()));
                    if self.sorts[a] == self.sorts[b] {
                        self.variables.swap(a, b);
                    }
                }
                10 | 11 => {
                    let (test, probability) = (self.condition(1), self.random.pick(&[0.5, 0.9, 0.1, 0.0001]));
                    let arms = self.e.branch(test, probability);
                    self.arms(&arms, |this, _| this.statements(depth - 1, 4));
                }
                12 => self.switch(depth),
                13 | 14 => self.repeat(depth),
                _ => {
                    let object = self.object();
                    self.stop(Op::MonitorEnter, &[object], Stamp::VOID);
                    self.locks.push(object);
                    self.statements(depth - 1, 3);
                    self.locks.pop();
                    self.e.append(Op::MonitorExit, &[object], None, Stamp::VOID);
                }
            }
        }
    }

    fn assign(&mut self) {
        let variable = self.random.below(self.sorts.len());
        self.variables[variable] = match self.sorts[variable] {
            Sort::Plain(ty) => self.expression(ty, 3),
            Sort::Array(kind) => self.new_array(kind),
            Sort::Lanes(ty) => self.lanes(ty, 2),
        };
    }

    fn store(&mut self) {
        let kind = self.random.pick(&KINDS);
        let (access, mut inputs) = self.location(kind);
        let mut value = self.expression(kind.ty(), 2);
        if kind == Kind::Ref && access.place == Place::Element {
            let (fits, null) = (self.e.test(Op::CanStore, &[inputs[0], value]), self.e.null());
            value = self.e.select(fits, value, null);
        }
        match self.random.below(6) {
            0 if !kind.ty().is_floating() => {
                let atomic = self.random.pick(&Atomic::ALL[..if kind == Kind::Ref { 3 } else { 4 }]);
                if matches!(atomic, Atomic::CompareAndSet | Atomic::CompareAndExchange) {
                    let expected = self.expression(kind.ty(), 0);
                    inputs.push(self.e.narrow(kind, expected));
                }
                inputs.push(value);
                let stamp = if atomic == Atomic::CompareAndSet { Stamp::int_range(0, 1) } else { Stamp::of_kind(kind) };
                let old = self.e.append(Op::Atomic(atomic, access), &inputs, None, stamp);
                return self.set(stamp.ty(), old);
            }
            1 if kind.ty().is_integer() => {
                let old = self.e.load(access, &inputs, Stamp::of_kind(kind));
                value = self.e.binary_with(self.random.pick(&[Binary::Add, Binary::Xor]), old, 77);
            }
            _ => {}
        }
        self.e.store(Access { order: self.random.pick(&[Order::Plain, Order::Volatile]), ..access }, &inputs, value);
    }

    fn set(&mut self, ty: Type, value: Node) {
        let variable = self.variable(Sort::Plain(ty)).unwrap();
        self.variables[variable] = value;
    }

    fn call(&mut self, depth: u32) {
        let index = self.random.below(RESULTS.len()) as u32;
        let (method, ty) = (MethodId(index), RESULTS[index as usize]);
        let mut arguments = PARAMETERS.map(|ty| self.expression(ty, 1)).to_vec();
        arguments[0] = self.object();
        let interface = Callee::Interface { method, interface: INTERFACE, index };
        let callee =
            self.random.pick(&[Callee::Direct(method), Callee::Virtual { method, index }, Callee::Indirect, interface]);
        if callee == Callee::Indirect {
            arguments.push(self.e.constant(Constant::Method(method)));
        } else if callee == interface {
            let implements = self.e.test(Op::InstanceOf { class: INTERFACE, or_null: false }, &arguments[..1]);
            let other = self.e.constant(Constant::Object(ObjectId(1)));
            arguments[0] = self.e.select(implements, arguments[0], other);
        }
        let leaves = if self.locks.is_empty() { OnThrow::Unwind } else { OnThrow::Edge };
        let on_throw = self.random.pick(&[OnThrow::Edge, OnThrow::Edge, leaves, OnThrow::Deoptimize]);
        let (op, state) = (Op::Call { callee, on_throw }, self.state());
        if on_throw != OnThrow::Edge {
            let result = self.e.append(op, &arguments, Some(state), Stamp::of(ty));
            return self.set(ty, result);
        }
        let (result, arms) = self.e.split(op, &arguments, Some(state), Stamp::of(ty), &[1.0, 0.0]);
        self.arms(&arms, |this, arm| {
            if arm == 0 {
                return this.set(ty, result);
            }
            let exception = this.e.append(Op::Exception, &[], None, Stamp::NON_NULL);
            this.set(Type::Ref, exception);
            this.statements(depth.saturating_sub(1), 1);
        });
    }

    fn switch(&mut self, depth: u32) {
        let (value, stride) = (self.expression(Type::Int, 1), self.random.pick(&[1, 1, 3, 1000]));
        let (low, count) = (self.random.pick(&[0, 2, -9, i32::MIN]), self.random.below(14) as i32 + 1);
        let key = self.e.binary_with(Binary::And, value, 15);
        let key = self.e.binary_with(Binary::Mul, key, stride.into());
        let key = self.e.binary_with(Binary::Add, key, low.into());
        let cases: Vec<_> = (0..count).map(|n| Case { key: low + n * stride, successor: n as u32 % 4 }).collect();
        let arms = self.e.switch(key, &cases, &self.random.pick(&[[0.25; 4], [0.1, 0.7, 0.2, 0.0]]));
        self.arms(&arms, |this, _| this.statements(depth - 1, 2));
    }

    /// Fills each block, and merges them.
    fn arms(&mut self, arms: &[Block], mut fill: impl FnMut(&mut Self, usize)) {
        let (before, merge) = (self.variables.clone(), self.e.new_block());
        let mut ends = Vec::new();
        for (index, &arm) in arms.iter().enumerate() {
            self.e.switch_to(arm);
            fill(self, index);
            self.e.jump(merge);
            ends.push(std::mem::replace(&mut self.variables, before.clone()));
        }
        self.e.switch_to(merge);
        for (index, variable) in self.variables.iter_mut().enumerate() {
            *variable = self.e.merge(merge, &ends.iter().map(|end| end[index]).collect::<Vec<_>>());
        }
    }

    /// A loop that changes some of the variables.
    fn repeat(&mut self, depth: u32) {
        let (header, before, zero) = (self.e.new_block(), self.variables.clone(), self.e.int(0));
        self.e.jump(header);
        self.e.switch_to(header);
        let counter = self.e.new_phi(header, &[zero], Stamp::of(Type::Int), Graph::START);
        let carried: Vec<_> = (0..before.len()).filter(|_| self.random.below(2) == 0).collect();
        for &variable in &carried {
            let stamp = Stamp::of(self.e.ty(before[variable]));
            self.variables[variable] = self.e.new_phi(header, &[before[variable]], stamp, Graph::START);
        }
        let inside = self.variables.clone();
        self.stop(Op::Poll, &[], Stamp::VOID);
        let limit = self.e.int(self.random.below(5) as i32);
        let goes_on = self.e.compare(Comparison::Less, counter, limit);
        let [body, exit] = self.e.branch(goes_on, 0.9);
        self.e.switch_to(body);
        self.statements(depth - 1, 6);
        let next = self.e.binary_with(Binary::Add, counter, 1);
        self.e.jump(header);
        self.e.add_input(counter, next);
        carried.iter().for_each(|&variable| self.e.add_input(inside[variable], self.variables[variable]));
        self.variables = inside;
        self.e.switch_to(exit);
    }

    /// Two frames, which leave some variables out.
    fn state(&mut self) -> Node {
        let (dead, stride) = (self.e.undefined(), self.random.pick(&[1, 2, 7]));
        let values: Vec<_> = (0..)
            .zip(self.variables.clone())
            .map(|(n, value)| if n % stride == 0 { self.describe(n, value) } else { dead })
            .collect();
        self.bci += 1;
        let frame = |bci, locals: &[Node], resume| Frame {
            method: MethodId(0),
            bci,
            locals: locals.len() as u16,
            stack: 0,
            elided: 0,
            surplus: 0,
            resume,
        };
        let (outer, inner) = values.split_at(values.len() / 2);
        let caller = self.e.frame_state(frame(0, outer, Resume::DuringCall), outer, None);
        self.e.frame_state(frame(self.bci, inner, Resume::Reexecute), &[inner, &self.locks].concat(), Some(caller))
    }

    fn stop(&mut self, op: Op, inputs: &[Node], stamp: Stamp) -> Node {
        let state = self.state();
        self.e.append(op, inputs, Some(state), stamp)
    }

    /// It stays even if it always fails, so that the block goes on.
    fn guard(&mut self, test: Test, reason: Reason) -> Node {
        self.stop(Op::Guard { expects: test.expects, reason, action: Action::Keep }, &[test.condition], Stamp::VOID)
    }
}

/// Expressions.
impl Program<'_> {
    fn any_type(&mut self) -> Type {
        if self.random.below(4) == 0 { Type::Ref } else { self.random.pick(&NUMBERS) }
    }

    pub fn variable(&mut self, sort: Sort) -> Option<usize> {
        let candidates: Vec<_> = (0..self.sorts.len()).filter(|&index| self.sorts[index] == sort).collect();
        (!candidates.is_empty()).then(|| self.random.pick(&candidates))
    }

    pub fn expression(&mut self, ty: Type, depth: u32) -> Node {
        match self.random.below(if depth == 0 { 4 } else { 16 }) {
            0 => self.constant(ty),
            1..4 => self.variable(Sort::Plain(ty)).map(|variable| self.variables[variable]).unwrap(),
            4..7 => {
                let kinds: Vec<_> = KINDS.into_iter().filter(|kind| kind.ty() == ty).collect();
                let kind = self.random.pick(&kinds);
                let (access, address) = self.location(kind);
                self.e.load(access, &address, Stamp::of_kind(kind))
            }
            7 => {
                let (x, y, test) = (self.expression(ty, depth - 1), self.expression(ty, 0), self.condition(depth - 1));
                if ty == Type::Int && self.random.below(2) == 0 {
                    self.e.materialize(test)
                } else {
                    self.e.select(test, x, y)
                }
            }
            _ if ty == Type::Ref => {
                let class = self.random.pick(&[BASE, DERIVED, LEAF]);
                self.stop(Op::New(class), &[], Stamp::exactly(class))
            }
            8 => self.conversion(ty, depth - 1),
            _ if ty.is_integer() => self.integer(ty, depth - 1),
            _ => self.real(ty, depth - 1),
        }
    }

    fn constant(&mut self, ty: Type) -> Node {
        let bits = self.random.number(ty);
        self.e.constant(match ty {
            Type::Int => Constant::Int(bits as i32),
            Type::Long => Constant::Long(bits),
            Type::Float => Constant::Float(f32::from_bits(bits as u32)),
            Type::Double => Constant::Double(f64::from_bits(bits as u64)),
            _ if self.random.below(10) == 0 => Constant::Null,
            _ => Constant::Object(ObjectId(self.random.below(3) as u32)),
        })
    }

    fn conversion(&mut self, ty: Type, depth: u32) -> Node {
        let from = self.random.pick(&NUMBERS);
        let x = self.expression(from, depth);
        match (from, ty, self.random.below(2)) {
            _ if from == ty => x,
            (Type::Int, Type::Long, 0) => self.e.convert(Conversion::ZeroExtend, x, ty),
            (Type::Int, Type::Float, 0) | (Type::Long, Type::Double, 0) => self.e.convert(Conversion::Bits, x, ty),
            (Type::Float, Type::Int, 0) | (Type::Double, Type::Long, 0) => {
                let (is_number, bits) =
                    (self.e.compare(Comparison::Equal, x, x), self.e.convert(Conversion::Bits, x, ty));
                let zero = self.e.zero(ty);
                self.e.select(is_number, bits, zero)
            }
            _ => self.e.convert(Conversion::Numeric, x, ty),
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Node {
        use Binary::*;
        let x = self.expression(ty, depth);
        match self.random.below(12) {
            0 => self.e.unary(self.random.pick(&[Unary::Neg, Unary::Not, Unary::Abs, Unary::ReverseBytes]), x),
            1 if ty == Type::Int => self.e.unary(self.random.pick(&[Unary::ToByte, Unary::ToShort, Unary::ToChar]), x),
            2 if ty == Type::Int => {
                let counted = self.random.pick(&[Type::Int, Type::Long]);
                let x = self.expression(counted, depth);
                self.e.unary(self.random.pick(&[Unary::LeadingZeros, Unary::TrailingZeros, Unary::BitCount]), x)
            }
            1 => {
                let y = self.expression(ty, depth);
                self.e.binary(self.random.pick(&[MulHigh, UMulHigh]), x, y)
            }
            3 | 4 => {
                let count = self.expression(Type::Int, 0);
                self.e.binary(self.random.pick(&[Shl, Shr, UShr, RotateLeft]), x, count)
            }
            5 => {
                let y = self.expression(ty, depth);
                let (y, check) = (self.e.binary_with(Or, y, 1), self.e.no_check());
                self.e.divide(self.random.pick(Division::ALL), x, y, check)
            }
            _ => {
                let y = self.expression(ty, depth);
                self.e.binary(self.random.pick(&[Add, Add, Add, Sub, Mul, Min, Max, And, And, Or, Xor]), x, y)
            }
        }
    }

    fn real(&mut self, ty: Type, depth: u32) -> Node {
        use Unary::*;
        let (x, y) = (self.expression(ty, depth), self.expression(ty, depth));
        match self.random.below(8) {
            0 => self.e.unary(self.random.pick(&[Neg, Abs, Sqrt, Floor, Ceil, Rint]), x),
            1 => {
                let z = self.expression(ty, 0);
                self.e.pure(Op::FusedMultiplyAdd, &[x, y, z], ty)
            }
            2 if ty == Type::Double => {
                let op = Op::Leaf { stub: Stub::DoubleRemainder, effect: LeafEffect::Pure };
                self.e.append(op, &[x, y], None, Stamp::of(ty))
            }
            _ => self.e.binary(self.random.pick(&Binary::ALL[..6]), x, y),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Test {
        use Comparison::*;
        let ty = self.any_type();
        let (x, y) = (self.expression(ty, depth), self.expression(ty, depth));
        let class: ClassId = self.random.pick(&[BASE, DERIVED, LEAF, INTERFACE]);
        let test = match (ty, self.random.below(5)) {
            (Type::Ref, 0) => self.e.is_null(y),
            (Type::Ref, 1) => self.e.compare(Equal, x, y),
            (Type::Ref, 2) => {
                let classes = [self.object(), self.object()].map(|object| self.e.class_of(object));
                let known = self.e.constant(Constant::Class(class));
                self.e.test(Op::IsSubtype, &[classes[0], self.random.pick(&[classes[1], known])])
            }
            (Type::Ref, _) => self.e.test(Op::InstanceOf { class, or_null: self.random.below(2) == 0 }, &[y]),
            (Type::Float | Type::Double, _) => self.e.compare(self.random.pick(&[Equal, Less, LessOrEqual]), x, y),
            (_, 0) => self.e.test(Op::Overflows(self.random.pick(&Binary::ALL[..3])), &[x, y]),
            (_, 1) => {
                let (bits, zero) = (self.e.binary(Binary::And, x, y), self.e.zero(ty));
                self.e.compare(Equal, bits, zero)
            }
            _ => self.e.compare(self.random.pick(&[Equal, Less, Below]), x, y),
        };
        if self.random.below(2) == 0 { test } else { !test }
    }

    /// It is not null; mostly it would not have been anyway.
    fn object(&mut self) -> Node {
        let depth = u32::from(self.random.below(5) == 0);
        let mut object = self.expression(Type::Ref, depth);
        if self.e.stamp(object).is_null() || self.random.below(8) == 0 {
            let (is_null, other) = (self.e.is_null(object), self.e.constant(Constant::Object(ObjectId(0))));
            object = self.e.select(is_null, other, object);
        }
        self.non_null(object)
    }

    fn non_null(&mut self, value: Node) -> Node {
        let is_null = self.e.is_null(value);
        let check = self.guard(!is_null, Reason::NullCheck);
        let stamp = self.e.stamp(value).non_null();
        self.e.cast(value, stamp, check)
    }

    fn new_array(&mut self, kind: Kind) -> Node {
        let class = match self.variable(Sort::Array(kind)) {
            Some(like) if self.random.below(2) == 0 => {
                let like = self.non_null(self.variables[like]);
                self.e.class_of(like)
            }
            _ => self.e.constant(Constant::Class(world::array_of(kind))),
        };
        let length = self.expression(Type::Int, 0);
        let length = self.e.binary_with(Binary::And, length, 7);
        let length = self.e.binary_with(Binary::Add, length, 8);
        self.stop(Op::NewArray, &[class, length], Stamp::NON_NULL)
    }

    fn location(&mut self, kind: Kind) -> (Access, Vec<Node>) {
        let Some(variable) = self.variable(Sort::Array(kind)).filter(|_| self.random.below(4) > 0) else {
            let field = KINDS.iter().position(|&other| other == kind).unwrap();
            let place = Place::Field { field: FieldId(field as u32), offset: world::field_offset(field) };
            return (Access::plain(place, kind), vec![self.object()]);
        };
        let index = self.expression(Type::Int, 0);
        let index = self.e.binary_with(Binary::And, index, 7);
        let index = self.e.binary_with(Binary::Add, index, self.random.pick(&[0, 0, 0, 1]));
        let array = self.non_null(self.variables[variable]);
        let length = self.e.array_length(array);
        let within = self.e.compare(Comparison::Below, index, length);
        (Access::plain(Place::Element, kind), vec![array, index, self.guard(within, Reason::BoundsCheck)])
    }
}
