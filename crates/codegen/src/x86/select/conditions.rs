//! Conditions, which become part of each guard, branch and select that tests them.

use calix_code::{Action, ClassId, Reason, SiteKind};
use calix_ir::{Binary, Comparison, Constant, Kind, Node, Op, Type};
use calix_layout::class;

use super::Selector;
use crate::lir::{SiteId, ValueKind};
use crate::x86::operation::{ClassCheck, Operation, Question, Source, Test};
use crate::x86::{Cond, S32, Size};

impl Selector<'_> {
    pub(super) fn guard(&mut self, node: Node, expects: bool, reason: Reason, action: Action) {
        let (graph, condition) = (self.graph, self.graph.input(node, 0));
        let site = self.site(node, SiteKind::Guard(self.why(node, reason, action)));
        // A fault has no slow path, which would save the state's vectors.
        let has_vectors = || self.function.values_at(site).iter().any(|&value| self.function.kind(value).has_lanes());
        if graph.op(condition) == Op::IsNull
            && !expects
            && graph.ty(graph.input(condition, 0)) == Type::Ref
            && !has_vectors()
        {
            if self.null_check.is_some() {
                self.emit(Operation::Nothing);
            }
            self.null_check = Some((self.value(graph.input(condition, 0)), site));
            return;
        }
        let (test, fault) = self.test(condition, expects);
        self.emit_with(Operation::Guard(test), Some(site), fault);
    }

    pub(super) fn choose(&mut self, node: Node) {
        let [condition, x, y] = self.graph.args(node);
        let to = self.value(node);
        if let (Some(passed @ (0 | 1)), Some(failed @ (0 | 1))) = (self.small_integer(x), self.small_integer(y))
            && passed != failed
        {
            let (test, fault) = self.test(condition, passed == 1);
            return self.emit_with(Operation::Flag { test, to }, None, fault);
        }
        let (passed, failed) = (self.whole(x), self.whole(y));
        let (test, fault) = self.test(condition, true);
        self.emit_with(Operation::Select { test, to, passed, failed }, None, fault);
    }

    /// Also gives the null check of a load that the test has absorbed. Nothing else may be emitted before the test.
    pub(super) fn test(&mut self, condition: Node, expects: bool) -> (Test, Option<SiteId>) {
        let (graph, inputs) = (self.graph, self.graph.inputs(condition));
        let mut fault = None;
        let question = match graph.op(condition) {
            Op::Truth(value) => return (Test { question: Question::Always, expects: value == expects }, None),
            Op::Compare(comparison) if graph.ty(inputs[0]).is_floating() => {
                let (left, right) = (self.value(inputs[0]), self.value(inputs[1]));
                Question::CompareFloats { comparison, precision: self.precision(inputs[0]), left, right }
            }
            Op::Compare(comparison) => self.compare(comparison, inputs[0], inputs[1], &mut fault),
            Op::IsNull => self.compare_with(Cond::Equal, inputs[0], Source::Imm(0.into()), &mut fault),
            Op::Overflows(operation) => {
                let (left, right) = (self.value(inputs[0]), self.source(inputs[1]));
                Question::Overflows { operation, size: self.size(inputs[0]), left, right }
            }
            Op::InstanceOf { class, or_null } => {
                let if_null = (!graph.stamp(inputs[0]).is_non_null()).then_some(or_null);
                Question::Instance { object: self.value(inputs[0]), if_null, check: self.class_check(class) }
            }
            Op::IsSubtype => {
                let check = match graph.op(graph.uncast(inputs[1])) {
                    Op::Class(class) => self.class_check(class),
                    _ => ClassCheck::Dynamic(self.value(inputs[1])),
                };
                Question::Subtype { class: self.value(inputs[0]), check }
            }
            Op::CanStore => Question::CanStore { array: self.value(inputs[0]), object: self.value(inputs[1]) },
            op => unreachable!("{op:?} is no condition"),
        };
        (Test { question, expects }, fault)
    }

    fn compare(&mut self, comparison: Comparison, x: Node, y: Node, fault: &mut Option<SiteId>) -> Question {
        let condition = match comparison {
            Comparison::Equal => Cond::Equal,
            Comparison::Less => Cond::Less,
            Comparison::LessOrEqual => Cond::LessOrEqual,
            Comparison::Below => Cond::Below,
        };
        if let (Cond::Equal, Some(0)) = (condition, self.small_integer(y))
            && let Some((Op::Binary(Binary::And), &[bits, mask])) = self.private(x)
        {
            return Question::Disjoint { size: self.size(x), left: self.value(bits), right: self.source(mask) };
        }
        let swap = self.immediate(y).is_none() && (self.immediate(x).is_some() || self.last_load(y).is_some());
        let (condition, x, y) = if swap { (condition.swapped(), y, x) } else { (condition, x, y) };
        if self.graph.ty(x) != Type::Ref || self.immediate(y).is_some() {
            let right = self.source(y);
            return self.compare_with(condition, x, right, fault);
        }
        let values = [self.value(x), self.value(y)];
        if values.iter().all(|&value| self.function.kind(value) == ValueKind::Compressed) {
            return self.compare_with(condition, x, Source::Value(values[1]), fault);
        }
        let (left, right) = (Source::Value(self.whole(x)), Source::Value(self.whole(y)));
        Question::Compare { condition, size: self.size(x), left, right }
    }

    /// Compares `x`, in the form that it has, straight from memory if it was just loaded.
    fn compare_with(&mut self, condition: Cond, x: Node, right: Source, fault: &mut Option<SiteId>) -> Question {
        if let Some((kind, address, check)) = self.last_load(x)
            && let Some(size) = size_in_memory(kind, condition, right)
        {
            self.absorb_load();
            *fault = check;
            return Question::Compare { condition, size, left: Source::Memory(address), right };
        }
        let left = self.value(x);
        let size = if self.function.kind(left) == ValueKind::Compressed { S32 } else { self.size(x) };
        Question::Compare { condition, size, left: Source::Value(left), right }
    }

    fn class_check(&mut self, class: ClassId) -> ClassCheck {
        match self.oracle.constant_metadata(class, class::DEPTH, Kind::Byte) {
            _ if self.oracle.class_facts(class).is_final => ClassCheck::Exactly(class),
            Some(Constant::Int(depth)) if depth == class::NOT_IN_SUPERS.into() => ClassCheck::Secondary(class),
            Some(Constant::Int(depth)) => ClassCheck::AtDepth(class, depth as u8),
            _ => ClassCheck::Dynamic(self.class_constant(class)),
        }
    }
}

/// The size of a comparison in memory that does what one after a load of this kind would, if there is such.
fn size_in_memory(kind: Kind, condition: Cond, other: Source) -> Option<Size> {
    let is_small = matches!(other, Source::Imm(other) if other.as_byte().is_some_and(|byte| byte >= 0));
    let fits =
        kind.size_log2() >= 2 || is_small && (condition == Cond::Equal || matches!(kind, Kind::Byte | Kind::Short));
    fits.then(|| Size::from_log2(kind.size_log2()))
}
