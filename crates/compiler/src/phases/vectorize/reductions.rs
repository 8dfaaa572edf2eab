//! The phis that gather something over all iterations. Each lane gathers apart, and the lanes are combined at the end.

use calix_ir::{Binary, Inputs, Lane, Node, Op, Vector};
use rustc_hash::FxHashMap;

use super::Refusal;
use super::recipe::{Action, Gathering, Reduction, StepId};
use super::translate::{CARRIES, Translator, whole_lane};

impl Translator<'_, '_, '_> {
    pub fn reduction(&mut self, phi: Node, next: Node) -> Result<(), Refusal> {
        use Binary::*;
        let lane = whole_lane(self.e.ty(phi)).ok_or(CARRIES)?;
        let op = self.outermost_operation(phi, next).filter(|op| matches!(op, Add | Mul | And | Or | Xor | Min | Max));
        let op = op.ok_or(CARRIES)?;
        if lane.is_floating() && matches!(op, Add | Mul) {
            return self.ordered_reduction(phi, self.e.uncast(next), lane);
        }
        let mut accumulator = self.step(Action::Accumulator(self.recipe.reductions.len()), &[], lane, false)?;
        let (mut start, mut gathering) = (phi, Gathering::Apart);
        if let Some((product, factor)) = self.product_in(phi, next) {
            let power = self.step(Action::Power(factor), &[], lane, false)?;
            accumulator = self.compute(Vector::Binary(Mul), &[accumulator, power], lane)?;
            (start, gathering) = (product, Gathering::Polynomial(factor));
        }
        let next = self.carrier(next, op, &mut FxHashMap::from_iter([(start, Some(accumulator))]))?.ok_or(CARRIES)?;
        self.recipe.reductions.push(Reduction { phi, op, lane, gathering, next });
        Ok(())
    }

    fn ordered_reduction(&mut self, phi: Node, next: Node, lane: Lane) -> Result<(), Refusal> {
        let (op, term) = match (self.e.op(next), self.e.inputs(next)) {
            (Op::Binary(op), &[x, y]) if x == phi => (op, y),
            (Op::Binary(op), &[x, y]) if y == phi && op != Binary::Sub => (op, x),
            _ => return Err("vectors would change the order of a floating-point sum or product"),
        };
        let next = self.value(term, lane)?;
        self.recipe.reductions.push(Reduction { phi, op, lane, gathering: Gathering::InOrder, next });
        Ok(())
    }

    /// The term `phi * constant` of a sum, and that constant.
    fn product_in(&self, phi: Node, sum: Node) -> Option<(Node, i64)> {
        let sum = self.e.uncast(sum);
        let terms = Some(self.e.inputs(sum)).filter(|_| self.e.op(sum) == Op::Binary(Binary::Add))?;
        let product = |&term: &Node| match (self.e.op(term), self.e.inputs(term)) {
            (Op::Binary(Binary::Mul), &[x, factor]) if self.e.uncast(x) == phi => {
                Some((term, self.e.as_integer(factor)?))
            }
            _ => None,
        };
        terms.iter().find_map(product)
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
        let step = match (self.e.op(node), &Inputs::from_slice(self.e.inputs(node))[..]) {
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
}
