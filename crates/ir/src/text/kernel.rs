//! The text of a kernel: its lanes, the size of an int and its streams, then each step with its type and inputs.
//!
//! ```text
//! Vector[8 4 1, Int Load 0 Int, Int Accumulator 0, Int Add 1 0, Reduce 2 Add]
//! ```

use std::fmt;

use super::parse::Words;
use crate::{Binary, Comparison, Conversion, Kernel, Kind, Op, Step, StepAction, Type, Unary};

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.lanes, self.int_size, self.streams)?;
        for Step { action, inputs, ty } in &self.steps {
            write!(f, ", {ty} ")?;
            match action {
                StepAction::Scalar(scalar) => write!(f, "Scalar {scalar}"),
                StepAction::Counter(scalar) => write!(f, "Counter {scalar}"),
                StepAction::Accumulator(scalar) => write!(f, "Accumulator {scalar}"),
                StepAction::Load(stream, kind) => write!(f, "Load {stream} {kind}"),
                StepAction::Store(stream, kind) => write!(f, "Store {stream} {kind}"),
                StepAction::Compute(Op::Unary(op)) => write!(f, "{op}"),
                StepAction::Compute(Op::Binary(op)) => write!(f, "{op}"),
                StepAction::Compute(Op::Compare(op)) => write!(f, "{op}"),
                StepAction::Compute(Op::Convert(op)) => write!(f, "{op}"),
                StepAction::Compute(op) => write!(f, "{op:?}"),
            }?;
            inputs.iter().try_for_each(|input| write!(f, " {input}"))?;
        }
        self.reduction.map_or(Ok(()), |(next, op)| write!(f, ", Reduce {next} {op}"))
    }
}

impl Words<'_> {
    pub(super) fn kernel(&mut self) -> Option<Kernel> {
        let (lanes, int_size, streams) = (self.number()?, self.number()?, self.number()?);
        let mut kernel = Kernel { lanes, int_size, streams, steps: Vec::new(), reduction: None };
        while self.eat(",") {
            if self.eat("Reduce") {
                kernel.reduction = Some((self.number()?, self.take(Binary::from_name)?));
            } else {
                let (ty, action) = (self.take(Type::from_name)?, self.step_action()?);
                kernel.steps.push(Step { action, inputs: std::iter::from_fn(|| self.number()).collect(), ty });
            }
        }
        Some(kernel)
    }

    fn step_action(&mut self) -> Option<StepAction> {
        Some(match self.take(Some)? {
            "Scalar" => StepAction::Scalar(self.number()?),
            "Counter" => StepAction::Counter(self.number()?),
            "Accumulator" => StepAction::Accumulator(self.number()?),
            "Load" => StepAction::Load(self.number()?, self.take(Kind::from_name)?),
            "Store" => StepAction::Store(self.number()?, self.take(Kind::from_name)?),
            "Select" => StepAction::Compute(Op::Select),
            "FusedMultiplyAdd" => StepAction::Compute(Op::FusedMultiplyAdd),
            name => StepAction::Compute(
                (Unary::from_name(name).map(Op::Unary))
                    .or(Binary::from_name(name).map(Op::Binary))
                    .or(Comparison::from_name(name).map(Op::Compare))
                    .or(Conversion::from_name(name).map(Op::Convert))?,
            ),
        })
    }
}
