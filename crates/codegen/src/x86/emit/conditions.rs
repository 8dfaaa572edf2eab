//! Tests, and the instructions that make values of them.

use calix_code::Target;
use calix_ir::{Binary, Comparison};
use calix_layout::{class, object};

use super::Emitter;
use crate::lir::{Bank, Value};
use crate::moves::{Move, Place};
use crate::x86::operation::{ClassCheck, Question, Test};
use crate::x86::*;

impl Question {
    /// Whether the flags give the answer on every path.
    fn is_straight(&self) -> bool {
        match *self {
            Self::Always | Self::Compare { .. } | Self::Disjoint { .. } | Self::Overflows { .. } => true,
            Self::CompareFloats { comparison, .. } => comparison != Comparison::Equal,
            Self::Instance { if_null: Some(_), .. } | Self::CanStore { .. } => false,
            Self::Instance { check, .. } | Self::Subtype { check, .. } => {
                matches!(check, ClassCheck::Exactly(_) | ClassCheck::AtDepth(..))
            }
        }
    }
}

impl Emitter<'_> {
    /// Either jumps to one of the labels, or runs on and leaves flags for which the result means that it passed.
    pub(super) fn test(&mut self, test: Test, passed: Label, failed: Label) -> Cond {
        if test.expects { self.ask(test.question, passed, failed) } else { !self.ask(test.question, failed, passed) }
    }

    fn ask(&mut self, question: Question, yes: Label, no: Label) -> Cond {
        match question {
            Question::Always => {
                self.a.stc();
                Cond::CARRY
            }
            Question::Compare { condition, size, left, right } => {
                match (self.source(left), self.source(right)) {
                    (Operand::Reg(left), right) if right == 0.into() => self.a.test(size, left, left),
                    (left, right) => self.a.cmp(size, left, right),
                }
                condition
            }
            Question::Disjoint { size, left, right } => {
                let mask = self.source(right);
                let is_byte = matches!(mask, Operand::Imm(mask) if mask.as_number().is_some_and(|mask| mask >> 8 == 0));
                self.a.test(if is_byte { S8 } else { size }, self.reg(left), mask);
                Cond::ZERO
            }
            Question::CompareFloats { comparison, precision, left, right } => {
                // The operands change places, because a NaN looks like "below".
                let left = self.float_operand(left);
                self.a.compare_floats(precision, self.xmm(right), left);
                match comparison {
                    Comparison::Less | Comparison::Below => Cond::Above,
                    Comparison::LessOrEqual => Cond::AboveOrEqual,
                    Comparison::Equal => {
                        self.a.jump_if(Cond::Parity, no);
                        Cond::Equal
                    }
                }
            }
            Question::Overflows { operation, size, left, right } => {
                let (result, left, right) = (self.temporary(0), self.operand(left), self.source(right));
                self.a.mov(size, result, left);
                match operation {
                    Binary::Add => self.a.add(size, result, right),
                    Binary::Sub => self.a.sub(size, result, right),
                    _ => self.a.imul(size, result, right),
                }
                Cond::Overflow
            }
            Question::Instance { object, if_null, check } => {
                if let Some(answer) = if_null {
                    self.jump_if_null(object, if answer { yes } else { no });
                }
                self.load_class(self.temporary(0), self.field(object, object::CLASS_WORD));
                self.check_class(self.temporary(0), check, 1, no)
            }
            Question::Subtype { class, check } => self.check_class(self.reg(class), check, 0, no),
            Question::CanStore { array, object } => {
                let [component, class, temp] = [0, 1, 2].map(|number| self.temporary(number));
                self.jump_if_null(object, yes);
                self.load_class(component, self.field(array, object::CLASS_WORD));
                self.load_class(class, self.field(object, object::CLASS_WORD));
                self.a.mov(S32, component, component.at(class::COMPONENT));
                self.a.check_subtype(class, component, temp, no);
                Cond::Equal
            }
        }
    }

    fn jump_if_null(&mut self, object: Value, target: Label) {
        self.a.test(S64, self.reg(object), self.reg(object));
        self.a.jump_if(Cond::ZERO, target);
    }

    /// The sequences that can jump to `no` run on only after a comparison that found two classes equal.
    fn check_class(&mut self, class: Reg, check: ClassCheck, temporary: usize, no: Label) -> Cond {
        match check {
            ClassCheck::Exactly(other) => self.a.cmp(S32, class, Target::Class(other)),
            ClassCheck::AtDepth(other, depth) => {
                self.a.cmp(S32, class.at(class::SUPERS + 4 * i32::from(depth)), Target::Class(other));
            }
            ClassCheck::Secondary(other) => {
                self.a.find_secondary(self.temporary(temporary), class, Target::Class(other), no);
            }
            ClassCheck::Dynamic(other) => self.a.check_subtype(class, self.reg(other), self.temporary(temporary), no),
        }
        Cond::Equal
    }

    pub(super) fn flag(&mut self, test: Test, to: Value) {
        let to = self.reg(to);
        let (passed, failed) = (self.a.label(), self.a.label());
        let condition = self.test(test, passed, failed);
        if test.question.is_straight() {
            self.a.set(condition, to);
            self.a.movzx(S8, to, to);
        } else {
            self.diamond(condition, [passed, failed], |this, passed| this.a.mov(S32, to, i32::from(passed)));
        }
    }

    pub(super) fn select(&mut self, test: Test, to: Value, if_passed: Value, if_failed: Value) {
        let (passed, failed) = (self.a.label(), self.a.label());
        let condition = self.test(test, passed, failed);
        let kind = self.function.kind(to);
        if !test.question.is_straight() || kind.bank() != Bank::General {
            let places: [Place; 3] = [to, if_failed, if_passed].map(|value| self.place(value));
            return self.diamond(condition, [passed, failed], |this, passed| {
                this.step(Move::Copy { to: places[0], from: places[1 + usize::from(passed)], kind });
            });
        }
        let [to, if_passed, if_failed] = [to, if_passed, if_failed].map(|value| self.reg(value));
        if to == if_passed {
            self.a.cmov(!condition, S64, to, if_failed);
        } else {
            self.copy(S64, to, if_failed);
            self.a.cmov(condition, S64, to, if_passed);
        }
    }

    fn diamond(&mut self, condition: Cond, [passed, failed]: [Label; 2], arm: impl Fn(&mut Self, bool)) {
        let done = self.a.label();
        self.a.jump_if(!condition, failed);
        self.a.bind(passed);
        arm(self, true);
        self.a.jump(done);
        self.a.bind(failed);
        arm(self, false);
        self.a.bind(done);
    }
}
