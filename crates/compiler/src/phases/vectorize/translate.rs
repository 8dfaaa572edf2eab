//! Writes the body of a loop as a kernel, if every operation in it has a form in vectors.

use calix_ir::{Binary, Comparison, Conversion, Editor, Kernel, Kind, Node, Op, Place, Step, StepAction, Type, Unary};
use rustc_hash::FxHashMap;

use crate::phases::loops::Entry;

const VECTOR_SIZE: u32 = 32;
const MAX_REGISTERS: u8 = 15;
/// Each takes a general register.
const MAX_STREAMS: usize = 9;
const MAX_STEPS: usize = 100;

pub struct Translation {
    pub kernel: Kernel,
    /// An array and the index of its first access.
    pub streams: Vec<[Node; 2]>,
    pub scalars: Vec<Node>,
    /// The phi of the reduction. The kernel's value is yet to be combined with its first value.
    pub accumulator: Option<Node>,
}

impl Translation {
    pub fn of(e: &mut Editor, entry: &mut Entry) -> Option<Self> {
        let kernel = Kernel { lanes: 0, int_size: 4, streams: 0, steps: Vec::new(), reduction: None };
        let made = Self { kernel, streams: Vec::new(), scalars: Vec::new(), accumulator: None };
        let mut translator = Translator { e, entry, made, steps: FxHashMap::default(), carriers: FxHashMap::default() };
        translator.body()?;
        let Translator { mut made, entry, .. } = translator;
        made.kernel.streams = made.streams.len();
        choose_lanes(&mut made.kernel, entry.trips())?;
        let fits = made.kernel.registers().into_iter().all(|register| register < MAX_REGISTERS);
        (fits && (1..=MAX_STREAMS).contains(&made.streams.len())).then_some(made)
    }
}

struct Translator<'a, 'e, 'c> {
    e: &'a mut Editor<'e>,
    entry: &'a mut Entry<'c>,
    made: Translation,
    /// The values that do not depend on the accumulator.
    steps: FxHashMap<Node, Option<usize>>,
    /// The values that are the accumulator with something combined into it.
    carriers: FxHashMap<Node, Option<usize>>,
}

impl Translator<'_, '_, '_> {
    fn body(&mut self) -> Option<()> {
        for node in self.entry.nodes(self.e).collect::<Vec<_>>() {
            let (Op::Load(access) | Op::Store { access, .. }) = self.e.op(node) else { continue };
            if access.place != Place::Element || access.kind == Kind::Ref {
                return None;
            }
            let stream = [self.invariant(self.e.input(node, 0))?, self.first_of_adjacent(self.e.input(node, 1))?];
            let stream = position_of(&mut self.made.streams, stream);
            let step = match *self.e.inputs(node) {
                [_, _, _, value] => {
                    let value = self.value(value)?;
                    self.step(StepAction::Store(stream, access.kind), &[value], Type::Void)
                }
                _ => self.step(StepAction::Load(stream, access.kind), &[], access.kind.ty()),
            };
            self.steps.insert(node, Some(step?));
        }
        for phi in self.e.block(self.entry.header).phis.clone() {
            if self.e.op(phi) == Op::Phi && self.entry.stride(self.e, phi).is_none() {
                self.reduction(phi)?;
            }
        }
        let stores = self.made.kernel.steps.iter().any(|step| step.ty == Type::Void);
        (stores || self.made.accumulator.is_some()).then_some(())
    }

    fn reduction(&mut self, phi: Node) -> Option<()> {
        use Binary::*;
        let ty = self.e.ty(phi);
        if !ty.is_integer() || self.made.accumulator.replace(phi).is_some() {
            return None;
        }
        let next = self.e.input(phi, 1 - self.e.predecessor_index(self.entry.header, self.entry.preheader));
        let op = self.outermost_operation(next).filter(|op| matches!(op, Add | And | Or | Xor | Min | Max))?;
        // For the others it does no harm that each lane counts the first value.
        let neutral = if matches!(op, Add | Xor) { self.e.zero(ty) } else { self.entry.first_value(self.e, phi) };
        let action = StepAction::Accumulator(position_of(&mut self.made.scalars, neutral));
        let accumulator = self.step(action, &[], ty);
        self.carriers.insert(phi, accumulator);
        self.made.kernel.reduction = Some((self.carrier(next, op)?, op));
        Some(())
    }

    fn outermost_operation(&self, node: Node) -> Option<Binary> {
        let node = self.e.uncast(node);
        match self.e.op(node) {
            Op::Binary(op) => Some(if op == Binary::Sub { Binary::Add } else { op }),
            Op::Select => {
                let arms = self.e.inputs(node)[1..].iter().map(|&arm| self.e.uncast(arm));
                arms.rev().find(|&arm| Some(arm) != self.made.accumulator).and_then(|arm| self.outermost_operation(arm))
            }
            _ => None,
        }
    }

    /// A value in which the accumulator counts exactly once, under nothing but `op`. So the lanes can work apart.
    fn carrier(&mut self, node: Node, op: Binary) -> Option<usize> {
        let node = self.e.uncast(node);
        if let Some(&known) = self.carriers.get(&node) {
            return known;
        }
        let inputs = match (self.e.op(node), &calix_ir::Inputs::from_slice(self.e.inputs(node))[..]) {
            (Op::Binary(own), &[x, y]) if own == op || (own, op) == (Binary::Sub, Binary::Add) => match self.value(y) {
                Some(y) => vec![self.carrier(x, op)?, y],
                None if own == op => vec![self.value(x)?, self.carrier(y, op)?],
                None => return None,
            },
            (Op::Select, &[condition, x, y]) => {
                vec![self.value(condition)?, self.carrier(x, op)?, self.carrier(y, op)?]
            }
            _ => return None,
        };
        let step = self.step(StepAction::Compute(self.e.op(node)), &inputs, self.e.ty(node));
        self.carriers.insert(node, step);
        step
    }

    fn value(&mut self, node: Node) -> Option<usize> {
        let node = self.e.uncast(node);
        if let Some(&known) = self.steps.get(&node) {
            return known;
        }
        let step = self.new_value(node);
        self.steps.insert(node, step);
        step
    }

    fn new_value(&mut self, node: Node) -> Option<usize> {
        let (op, ty) = (self.e.op(node), self.e.ty(node));
        if ty.is_integer() || ty.is_floating() {
            if let Some(scalar) = self.invariant(node) {
                let action = StepAction::Scalar(position_of(&mut self.made.scalars, scalar));
                return self.step(action, &[], ty);
            } else if let Some(first) = self.first_of_adjacent(node) {
                let action = StepAction::Counter(position_of(&mut self.made.scalars, first));
                return self.step(action, &[], ty);
            }
        }
        let mut inputs = calix_ir::Inputs::from_slice(self.e.inputs(node));
        if !has_vector_form(op, self.e.ty(*inputs.last()?), ty) {
            return None;
        } else if let Op::Binary(Binary::Shl | Binary::Shr | Binary::UShr) = op {
            let count = self.invariant(inputs[1])?;
            inputs[1] = self.e.binary_with(Binary::And, count, (ty.bits() - 1).into());
            if ty == Type::Long {
                inputs[1] = self.e.convert(Conversion::Numeric, inputs[1], ty);
            }
        }
        let inputs: Option<Vec<_>> = inputs.into_iter().map(|input| self.value(input)).collect();
        self.step(StepAction::Compute(op), &inputs?, ty)
    }

    fn step(&mut self, action: StepAction, inputs: &[usize], ty: Type) -> Option<usize> {
        let kernel = &mut self.made.kernel;
        let is_select = action == StepAction::Compute(Op::Select);
        if kernel.steps.len() == MAX_STEPS || is_select && kernel.lane_size(inputs[0]) != kernel.lane_size(inputs[1]) {
            return None;
        }
        kernel.steps.push(Step { action, inputs: inputs.into(), ty });
        Some(kernel.steps.len() - 1)
    }

    fn invariant(&mut self, node: Node) -> Option<Node> {
        let forms = [self.e.resolve(node), self.e.uncast(node)];
        forms.into_iter().find(|&form| self.entry.is_invariant(self.e, form))
    }

    /// The first value of an int that grows by one in each iteration.
    fn first_of_adjacent(&mut self, node: Node) -> Option<Node> {
        let node = self.e.uncast(node);
        let (op, x, y) = match (self.e.op(node), self.e.inputs(node)) {
            _ if self.entry.stride(self.e, node) == Some(1) => return Some(self.entry.first_value(self.e, node)),
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[x, y]) => (op, x, y),
            _ => return None,
        };
        let (growing, offset) = match self.invariant(y) {
            Some(offset) => (x, offset),
            None => (y, self.invariant(x).filter(|_| op == Binary::Add)?),
        };
        let first = self.first_of_adjacent(growing)?;
        Some(self.e.binary(op, first, offset))
    }
}

fn position_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// `from` is the type of the last input.
fn has_vector_form(op: Op, from: Type, to: Type) -> bool {
    use {Binary::*, Type::*, Unary::*};
    let is_number = from.is_integer() || from.is_floating();
    match op {
        Op::Binary(Add | Sub | Mul | Div | And | Or | Xor | Shl | UShr) | Op::FusedMultiplyAdd => true,
        Op::Unary(Neg | Not | Sqrt | ToByte | ToShort | ToChar) | Op::Convert(Conversion::ZeroExtend) => true,
        Op::Binary(Shr) => to == Int,
        Op::Binary(Min | Max) => to.is_integer(),
        Op::Unary(Abs) => to != Long,
        Op::Convert(Conversion::Bits) => is_number && to != Meta,
        Op::Convert(Conversion::Numeric) => from == Int || from.is_floating() == to.is_floating(),
        Op::Compare(comparison) => is_number && comparison != Comparison::Below,
        Op::Select => is_number,
        _ => false,
    }
}

/// Takes the widest vectors of which the loop fills two, but none of less than half the size.
fn choose_lanes(kernel: &mut Kernel, trips: f32) -> Option<()> {
    let is_narrow = |size| kernel.steps.iter().all(|step| works_on_low_bytes(step, size));
    kernel.int_size = [1, 2].into_iter().find(|&size| is_narrow(size)).unwrap_or(4);
    let widest = (0..kernel.steps.len()).map(|step| kernel.lane_size(step)).max()?;
    let choices = [VECTOR_SIZE / widest, VECTOR_SIZE / 2 / widest];
    kernel.lanes = choices.into_iter().find(|&lanes| lanes >= 4 && trips >= 2.0 * lanes as f32)?;
    Some(())
}

/// Whether the step needs and gives only the lowest `size` bytes of ints.
fn works_on_low_bytes(step: &Step, size: u32) -> bool {
    use Binary::*;
    match step.action {
        StepAction::Load(_, kind) | StepAction::Store(_, kind) => 1 << kind.size_log2() == size,
        StepAction::Compute(Op::Binary(Mul)) => step.ty == Type::Int && size == 2,
        StepAction::Compute(Op::Binary(Add | Sub | And | Or | Xor) | Op::Unary(Unary::Neg | Unary::Not))
        | StepAction::Scalar(_) => step.ty == Type::Int,
        _ => false,
    }
}
