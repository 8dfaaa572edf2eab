//! Turns scalar values into steps, in lanes as narrow as their uses allow.
//!
//! Java computes bytes and shorts as ints. But the low bits of a sum depend only on the low bits of its operands, so a
//! value is asked for by how many of its bits are wanted. An operation that looks at the upper bits, as a comparison
//! does, asks for the least lanes that hold its operands' stamps.

use calix_ir::{Binary, Bounded, Comparison, Conversion, Inputs, Kind, Lane, Node, Op, Test, Type, Unary, Vector};

use super::Refusal;
use super::progression::invariant;
use super::recipe::{Action, StepId};
use super::translate::{CARRIES, Translator, whole_lane};
use crate::phases::lower;

const NO_FORM: Refusal = "an operation in it has no vector form";

/// Lanes that hold some integers whole.
#[derive(Clone, Copy)]
struct Fit {
    lane: Lane,
    is_signed: bool,
}

impl Translator<'_, '_, '_> {
    /// The low bits of an integer, or a whole floating-point number.
    pub fn value(&mut self, node: Node, lane: Lane) -> Result<StepId, Refusal> {
        let node = self.e.uncast(node);
        if let Some(&known) = self.values.get(&(node, lane)) {
            return Ok(known);
        }
        let step = if let Some(scalar) = invariant(self.e, self.entry, node) {
            self.step(Action::Invariant(scalar), &[], lane, false)?
        } else if let Some(series) = self.progressions.of(self.e, self.entry, node) {
            self.step(Action::Series(series), &[], lane, false)?
        } else {
            self.computed(node, lane)?
        };
        self.values.insert((node, lane), step);
        Ok(step)
    }

    fn computed(&mut self, node: Node, lane: Lane) -> Result<StepId, Refusal> {
        use {Binary::*, Unary::*};
        let (op, inputs) = (self.e.op(node), Inputs::from_slice(self.e.inputs(node)));
        match (op, &inputs[..]) {
            (Op::Phi, _) => Err(CARRIES),
            (Op::Load(access), _) => {
                self.resize(self.loads[&node], matches!(access.kind, Kind::Byte | Kind::Short), lane)
            }
            (Op::Select, &[condition, x, y]) => {
                let (x, y) = (self.value(x, lane)?, self.value(y, lane)?);
                self.blend(condition, x, y)
            }
            (Op::Convert(conversion), &[x]) => self.conversion(conversion, x, self.e.ty(node), lane),
            (Op::FusedMultiplyAdd, _) => self.lanewise(Vector::FusedMultiplyAdd, &inputs, lane),
            (Op::Unary(op), _) if lane.is_floating() => self.lanewise(Vector::Unary(op), &inputs, lane),
            (Op::Binary(op), _) if lane.is_floating() => self.lanewise(Vector::Binary(op), &inputs, lane),
            (Op::Unary(ToByte), &[x]) => self.extension(x, Fit { lane: Lane::I8, is_signed: true }, lane),
            (Op::Unary(op @ (ToShort | ToChar)), &[x]) => {
                self.extension(x, Fit { lane: Lane::I16, is_signed: op == ToShort }, lane)
            }
            (Op::Binary(And), &[x, mask])
                if self.e.as_integer(mask) == Some(0xff) && self.is_load_of(x, Kind::Byte) =>
            {
                self.extension(x, Fit { lane: Lane::I8, is_signed: false }, lane)
            }
            (Op::Unary(op @ (Neg | Not)), _) => self.lanewise(Vector::Unary(op), &inputs, lane),
            (Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)), _) => {
                self.lanewise(Vector::Binary(op), &inputs, lane)
            }
            (Op::Binary(op @ (Shl | Shr | UShr | RotateLeft)), &[x, count]) => self.shift(op, x, count, lane),
            (Op::Binary(op @ (Min | Max)), _) => {
                let fit = self.fit(&inputs, lane, true);
                let unsigned = Vector::Bounded(if op == Min { Bounded::UnsignedMin } else { Bounded::UnsignedMax });
                let extreme =
                    self.lanewise(if fit.is_signed { Vector::Binary(op) } else { unsigned }, &inputs, fit.lane)?;
                self.resize(extreme, fit.is_signed, lane)
            }
            (Op::Unary(op), &[x]) => {
                let least = if op == Abs { lane } else { self.whole_lane_of(x)? };
                let result = self.lanewise(Vector::Unary(op), &inputs, self.fit(&inputs, least, false).lane)?;
                self.resize(result, false, lane)
            }
            (Op::Divide(op), &[x, y, _]) => {
                let divisor = self.e.as_integer(y).filter(|&divisor| divisor != 0);
                let lowered = divisor.and_then(|divisor| lower::divide(self.e, op, x, divisor));
                self.value(lowered.ok_or("it divides integers by a variable")?, lane)
            }
            _ => Err(NO_FORM),
        }
    }

    fn is_load_of(&self, node: Node, kind: Kind) -> bool {
        matches!(self.e.op(self.e.uncast(node)), Op::Load(access) if access.kind == kind)
    }

    fn lanewise(&mut self, op: Vector, inputs: &[Node], lane: Lane) -> Result<StepId, Refusal> {
        let inputs: Result<Vec<_>, _> = inputs.iter().map(|&input| self.value(input, lane)).collect();
        self.compute(op, &inputs?, lane)
    }

    fn shift(&mut self, op: Binary, x: Node, count: Node, lane: Lane) -> Result<StepId, Refusal> {
        let whole = self.whole_lane_of(x)?;
        let count = invariant(self.e, self.entry, count).unwrap_or(count);
        let count = self.e.binary_with(Binary::And, count, (whole.bits() - 1).into());
        let uniform = Some(count).filter(|&count| self.entry.is_invariant(self.e, count));
        if op == Binary::RotateLeft && !self.has(Vector::Binary(op), whole) {
            let back = self.e.unary(Unary::Neg, count);
            let parts = [self.shift(Binary::Shl, x, count, lane)?, self.shift(Binary::UShr, x, back, lane)?];
            return self.compute(Vector::Binary(Binary::Or), &parts, lane);
        }
        let Some(uniform) = uniform.filter(|_| op != Binary::RotateLeft) else {
            let count = self.e.convert(Conversion::Numeric, count, whole.ty());
            let shifted = self.lanewise(Vector::Binary(op), &[x, count], whole)?;
            return self.resize(shifted, false, lane);
        };
        let farthest = self.e.range(uniform).max as u32;
        let least = Lane::integer(lane.size().max((farthest / 8 + 1).next_power_of_two()));
        let range = self.e.range(x);
        let (op, lane_of_shift) = match (op, self.fit(&[x], least, true)) {
            (Binary::Shl, _) => (op, least),
            // The bits that a wider lane would bring in do not reach those that are wanted.
            _ if lane.bits() + farthest <= 16 && self.fit(&[x], least, true).lane > Lane::I16 => (op, Lane::I16),
            (Binary::UShr, _) if range.min < 0 => (op, whole),
            (_, fit) => (if range.min < 0 { Binary::Shr } else { Binary::UShr }, fit.lane),
        };
        let x = self.value(x, lane_of_shift)?;
        let shifted = self.step(Action::Shift(op, uniform), &[x], lane_of_shift, false)?;
        self.resize(shifted, false, lane)
    }

    fn conversion(&mut self, conversion: Conversion, x: Node, to: Type, lane: Lane) -> Result<StepId, Refusal> {
        let (from, whole) = (self.whole_lane_of(x)?, whole_lane(to).ok_or(NO_FORM)?);
        let (op, source) = match conversion {
            Conversion::Bits => (Vector::Reinterpret, from),
            _ if from.is_floating() || whole.is_floating() => (Vector::Convert, from),
            _ if lane <= from => return self.value(x, lane),
            Conversion::ZeroExtend => (Vector::ZeroExtend, from),
            Conversion::Numeric => (Vector::Convert, from),
        };
        let x = self.value(x, source)?;
        let converted = self.compute(op, &[x], whole)?;
        self.resize(converted, false, lane)
    }

    /// The low bits of `x` that fit, extended.
    fn extension(&mut self, x: Node, fit: Fit, lane: Lane) -> Result<StepId, Refusal> {
        let low = self.value(x, fit.lane.min(lane))?;
        self.resize(low, fit.is_signed, lane)
    }

    fn resize(&mut self, step: StepId, is_signed: bool, lane: Lane) -> Result<StepId, Refusal> {
        match self.lane(step) {
            own if own == lane => Ok(step),
            own => {
                self.compute(if own < lane && !is_signed { Vector::ZeroExtend } else { Vector::Convert }, &[step], lane)
            }
        }
    }

    /// The lanes in which the test passes.
    pub fn mask(&mut self, test: Test) -> Result<StepId, Refusal> {
        if self.entry.is_invariant(self.e, test.condition) {
            return self.step(Action::Truth(test), &[], Lane::I8, true);
        }
        let Op::Compare(comparison) = self.e.op(test.condition) else { return Err(NO_FORM) };
        let [x, y] = self.e.args(test.condition);
        let (comparison, lane) = match self.whole_lane_of(x)? {
            lane if lane.is_floating() => (comparison, lane),
            _ => match (comparison, self.fit(&[x, y], Lane::I8, true)) {
                (Comparison::Less, Fit { lane, is_signed: false }) => (Comparison::Below, lane),
                (_, fit) => (comparison, fit.lane),
            },
        };
        let inputs = [self.value(x, lane)?, self.value(y, lane)?];
        let holds = self.step(Action::Compute(Vector::Compare(comparison)), &inputs, lane, true)?;
        if test.expects { Ok(holds) } else { self.negate(holds) }
    }

    /// The narrowest lanes from `least` up that hold all of the integers.
    fn fit(&self, integers: &[Node], least: Lane, may_be_unsigned: bool) -> Fit {
        let ranges = integers.iter().map(|&integer| self.e.range(integer));
        let (min, max) = ranges.fold((0, 0), |(min, max), range| (range.min.min(min), range.max.max(max)));
        let fits = [Lane::I8, Lane::I16, Lane::I32].into_iter().filter(|&lane| lane >= least).find_map(|lane| {
            let is_signed = lane.wrap(min) == min && lane.wrap(max) == max;
            (is_signed || may_be_unsigned && min == 0 && max >> lane.bits() == 0).then_some(Fit { lane, is_signed })
        });
        fits.unwrap_or(Fit { lane: Lane::I64, is_signed: true })
    }

    fn whole_lane_of(&self, node: Node) -> Result<Lane, Refusal> {
        whole_lane(self.e.ty(node)).ok_or(NO_FORM)
    }

    fn has(&self, op: Vector, lane: Lane) -> bool {
        let ty = calix_ir::Species::new(lane, 2).vector();
        self.e.supports(op, ty, ty)
    }
}
