//! Numbers.

use calix_code::Stub;
use calix_ir::{Binary, Division, Kind, Node, Op, Type, Unary};

use super::Selector;
use crate::lir::Value;
use crate::x86::operation::{Address, Arithmetic, Base, Conversion, Operation, Question, Source, Test};
use crate::x86::{Alu, Cond, Cpu, FloatOp, S8, S16, S32, S64, Shift};

impl Selector<'_> {
    pub(super) fn unary(&mut self, node: Node, operation: Unary) {
        let input = self.graph.input(node, 0);
        let (to, from) = (self.value(node), self.value(input));
        let extend = |signed, from_size| Operation::Extend { signed, from_size, size: S32, to, from };
        self.emit(match operation {
            _ if self.graph.ty(node).is_floating() => {
                Operation::FloatUnary { operation, precision: self.precision(node), to, from }
            }
            Unary::ToByte => extend(true, S8),
            Unary::ToShort => extend(true, S16),
            Unary::ToChar => extend(false, S16),
            _ => Operation::Unary { operation, size: self.size(input), to, from },
        });
    }

    pub(super) fn binary(&mut self, node: Node, operation: Binary) {
        let [x, y] = self.graph.args(node);
        if self.graph.ty(node).is_floating() {
            return self.float_binary(node, operation, x, y);
        }
        let special = match operation {
            Binary::CompressBits | Binary::ExpandBits => return self.move_bits(node, operation, x, y),
            Binary::Add => self.scaled_sum(node, x, y).or_else(|| self.scaled_sum(node, y, x)),
            Binary::Mul => self.small_product(node, x, y),
            Binary::And => self.mask(node, x, y).or_else(|| self.mask(node, y, x)),
            Binary::Shl | Binary::Shr | Binary::UShr | Binary::RotateLeft => Some(self.shift(node, operation, x, y)),
            Binary::Min | Binary::Max => Some(self.extreme(node, operation, x, y)),
            Binary::MulHigh | Binary::UMulHigh => {
                let (to, left, right) = (self.value(node), self.value(x), self.value(y));
                Some(Operation::MultiplyHigh { signed: operation == Binary::MulHigh, to, left, right })
            }
            _ => None,
        };
        let operation = special.unwrap_or_else(|| self.two_address(node, operation, x, y));
        self.emit(operation);
    }

    fn move_bits(&mut self, node: Node, operation: Binary, x: Node, mask: Node) {
        let (operation, stubs) = match operation {
            Binary::CompressBits => (Arithmetic::CompressBits, [Stub::CompressInt, Stub::CompressLong]),
            _ => (Arithmetic::ExpandBits, [Stub::ExpandInt, Stub::ExpandLong]),
        };
        if self.cpu == Cpu::V2 {
            return self.leaf(node, stubs[usize::from(self.size(node) == S64)]);
        }
        let (to, left, right) = (self.value(node), self.value(x), Source::Value(self.value(mask)));
        self.emit(Operation::Integer { operation, size: self.size(node), to, left, right });
    }

    fn two_address(&mut self, node: Node, binary: Binary, x: Node, y: Node) -> Operation {
        let operation = alu(binary).map_or(Arithmetic::Multiply, Arithmetic::Alu);
        let kind = if self.size(node) == S64 { Kind::Long } else { Kind::Int };
        let (left, right) = self.operand_pair(x, y, kind, binary != Binary::Sub);
        Operation::Integer { operation, size: self.size(node), to: self.value(node), left, right }
    }

    fn float_binary(&mut self, node: Node, operation: Binary, x: Node, y: Node) {
        let kind = if self.graph.ty(node) == Type::Double { Kind::Double } else { Kind::Float };
        let (operation, (left, right)) = match operation {
            Binary::Add => (FloatOp::Add, self.operand_pair(x, y, kind, true)),
            Binary::Mul => (FloatOp::Mul, self.operand_pair(x, y, kind, true)),
            Binary::Sub => (FloatOp::Sub, self.operand_pair(x, y, kind, false)),
            Binary::Div => (FloatOp::Div, self.operand_pair(x, y, kind, false)),
            Binary::Min => (FloatOp::Min, (self.value(x), Source::Value(self.value(y)))),
            Binary::Max => (FloatOp::Max, (self.value(x), Source::Value(self.value(y)))),
            _ => unreachable!("{operation} is for integers"),
        };
        let to = self.value(node);
        self.emit(Operation::Float { operation, precision: self.precision(node), to, left, right });
    }

    /// The right operand is an immediate or a load, if either can be.
    fn operand_pair(&mut self, x: Node, y: Node, kind: Kind, commutes: bool) -> (Value, Source) {
        let is_integer = kind.ty().is_integer();
        if is_integer && let Some(immediate) = self.immediate(y) {
            return (self.value(x), Source::Imm(immediate));
        }
        // The result may be written before the memory is read, which a null check's frame state would not survive.
        for (kept, absorbed) in [(x, y), (y, x)].into_iter().take(1 + usize::from(commutes)) {
            if let Some((loaded, address, None)) = self.last_load(absorbed)
                && loaded == kind
            {
                self.absorb_load();
                return (self.value(kept), Source::Memory(address));
            }
        }
        (self.value(x), Source::Value(self.value(y)))
    }

    /// `x + (index << n)`, `index * 2^n + constant` or `(x + index) + constant`.
    fn scaled_sum(&mut self, node: Node, x: Node, y: Node) -> Option<Operation> {
        let (base, index, displacement) = match (self.private(x)?, self.small_integer(y)) {
            ((Op::Binary(Binary::Add), &[a, b]), Some(constant)) if self.immediate(b).is_none() => {
                match (self.scaled(a), self.scaled(b)) {
                    (Some(index), _) => (Some(b), index, constant),
                    (_, index) => (Some(a), index.unwrap_or((b, 1)), constant),
                }
            }
            (_, Some(constant)) => (None, self.scaled(x)?, constant),
            (_, None) => (Some(y), self.scaled(x)?, 0),
        };
        let base = base.map_or(Base::None, |base| Base::Value(self.value(base)));
        let address = Address { base, index: Some((self.value(index.0), index.1)), displacement: displacement.into() };
        Some(Operation::Lea { size: self.size(node), to: self.value(node), address })
    }

    /// The parts of a private `index << n` that an address can scale.
    pub(super) fn scaled(&self, node: Node) -> Option<(Node, u8)> {
        let (Op::Binary(Binary::Shl), &[index, count]) = self.private(node)? else { return None };
        self.small_integer(count).filter(|count| (1..=3).contains(count)).map(|count| (index, 1 << count))
    }

    fn small_product(&mut self, node: Node, x: Node, y: Node) -> Option<Operation> {
        let factor = self.small_integer(y).filter(|factor| matches!(factor, 3 | 5 | 9))?;
        let x = self.value(x);
        let address = Address { base: Base::Value(x), index: Some((x, factor as u8 - 1)), displacement: 0.into() };
        Some(Operation::Lea { size: self.size(node), to: self.value(node), address })
    }

    /// `x & y` where `y` is a complement, `-x`, `x - 1`, or the mask of a byte, a char or an int.
    fn mask(&mut self, node: Node, x: Node, y: Node) -> Option<Operation> {
        if let (Cpu::V3 | Cpu::V4, Some((Op::Unary(Unary::Not), &[inverted]))) = (self.cpu, self.private(y)) {
            let (to, inverted, other) = (self.value(node), self.value(inverted), self.value(x));
            return Some(Operation::AndNot { size: self.size(node), to, inverted, other });
        }
        let isolates = match self.private(y).filter(|_| self.cpu != Cpu::V2) {
            Some((Op::Unary(Unary::Neg), &[same])) if same == x => Some(true),
            Some((Op::Binary(Binary::Add), &[same, step])) if same == x && self.small_integer(step) == Some(-1) => {
                Some(false)
            }
            _ => None,
        };
        if let Some(isolates) = isolates {
            return Some(Operation::LowestBit {
                isolates,
                size: self.size(node),
                to: self.value(node),
                from: self.value(x),
            });
        }
        let from_size = match self.graph.as_integer(y)? {
            0xff => S8,
            0xffff => S16,
            0xffff_ffff => S32,
            _ => return None,
        };
        let to = self.value(node);
        if self.load_unsigned(x, from_size, to) {
            return Some(Operation::Nothing);
        }
        Some(Operation::Extend { signed: false, from_size, size: S32, to, from: self.value(x) })
    }

    fn shift(&mut self, node: Node, operation: Binary, x: Node, y: Node) -> Operation {
        let operation = match operation {
            Binary::Shl => Shift::Shl,
            Binary::Shr => Shift::Sar,
            Binary::UShr => Shift::Shr,
            _ => Shift::Rol,
        };
        let size = self.size(node);
        let count = match self.small_integer(y) {
            Some(count) => Source::Imm((count & i32::from(size.bits() - 1)).into()),
            None => Source::Value(self.value(y)),
        };
        Operation::Shift { operation, size, to: self.value(node), value: self.value(x), count }
    }

    fn extreme(&mut self, node: Node, operation: Binary, x: Node, y: Node) -> Operation {
        let (to, failed, passed) = (self.value(node), self.value(x), self.value(y));
        let condition = if operation == Binary::Min { Cond::Greater } else { Cond::Less };
        let (left, right) = (Source::Value(failed), Source::Value(passed));
        let question = Question::Compare { condition, size: self.size(node), left, right };
        Operation::Select { test: Test { question, expects: true }, to, passed, failed }
    }

    pub(super) fn divide(&mut self, node: Node, division: Division) {
        let [x, y, _] = self.graph.args(node);
        let ty = self.graph.ty(node);
        let least = ty.wrap(1 << (ty.bits() - 1));
        let may_overflow = self.graph.stamp(x).integer().contains(least) && self.graph.stamp(y).integer().contains(-1);
        let (to, left, right) = (self.value(node), self.value(x), self.value(y));
        self.emit(Operation::Divide { division, size: self.size(node), to, left, right, may_overflow });
    }

    pub(super) fn fused_multiply_add(&mut self, node: Node) {
        if self.cpu == Cpu::V2 {
            let is_double = self.graph.ty(node) == Type::Double;
            return self.leaf(node, if is_double { Stub::DoubleMultiplyAdd } else { Stub::FloatMultiplyAdd });
        }
        let [left, right, addend] = self.graph.args(node).map(|input| self.value(input));
        let to = self.value(node);
        self.emit(Operation::FusedMultiplyAdd { precision: self.precision(node), to, left, right, addend });
    }

    pub(super) fn convert(&mut self, node: Node, conversion: calix_ir::Conversion) {
        use calix_ir::Conversion::{Bits, Numeric};
        let input = self.graph.input(node, 0);
        let (from, from_type, to_type) = (self.value(input), self.graph.ty(input), self.graph.ty(node));
        let conversion = match (conversion, from_type.is_floating(), to_type.is_floating()) {
            (Bits, true, _) => Conversion::FloatToBits(self.size(node)),
            (Bits, _, true) => Conversion::BitsToFloat(self.size(node)),
            (_, true, true) => Conversion::Float(self.precision(input)),
            (_, true, false) => Conversion::FloatToInt(self.precision(input), self.size(node)),
            (_, false, true) => Conversion::IntToFloat(self.size(input), self.precision(node)),
            (Numeric, false, false) if !self.is_natural_int(input) => {
                let (to, size) = (self.value(node), self.size(node));
                return self.emit(Operation::Extend { signed: size == S64, from_size: S32, size, to, from });
            }
            _ => return self.alias(node, from),
        };
        let to = self.value(node);
        self.emit(Operation::Convert { conversion, to, from });
    }

    /// Whether an integer has the same bits as an `int` and as a `long`.
    pub(super) fn is_natural_int(&self, node: Node) -> bool {
        let stamp = self.graph.stamp(node).integer();
        stamp.min >= 0 && stamp.max <= i32::MAX.into()
    }
}

pub(super) fn alu(operation: Binary) -> Option<Alu> {
    match operation {
        Binary::Add => Some(Alu::Add),
        Binary::Sub => Some(Alu::Sub),
        Binary::And => Some(Alu::And),
        Binary::Or => Some(Alu::Or),
        Binary::Xor => Some(Alu::Xor),
        _ => None,
    }
}
