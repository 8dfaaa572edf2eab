//! The x86 instructions of the low-level form, and the operands that each asks of the allocator.
//!
//! They have three addresses: emission adds the copy that a two-address instruction needs, and the allocator tries to
//! make it unnecessary. Some expand to whole sequences with slow paths.

use calix_code::{ClassId, Convention, Deoptimization, Stub};
use calix_ir::{Atomic, Binary, Callee, Case, Comparison, Division, Kind, Unary};
use smallvec::SmallVec;

use super::abi::{C_CALLEE_SAVED, RESULT, ROUTINE_CLOBBERS, ROUTINE_FLOAT_CLOBBERS};
use super::packed::{Extra, Indexed, Packed, PackedStore};
use super::{Alu, Cond, Cpu, FloatOp, Imm, Precision, Rax, Rcx, Rdx, Shift, Size};
use crate::lir::{Instruction, Operand, Register, Registers, Role, Value};
use crate::moves::Place;

pub enum Operation {
    /// What is left of an instruction whose result is not used.
    Nothing,
    /// Takes a parameter, a result or an exception from the register in which it has just arrived.
    Receive {
        to: Value,
        register: Register,
    },
    /// Keeps a value alive.
    Keep(Value),

    Integer {
        operation: Arithmetic,
        size: Size,
        to: Value,
        left: Value,
        right: Source,
    },
    Lea {
        size: Size,
        to: Value,
        address: Address,
    },
    Shift {
        operation: Shift,
        size: Size,
        to: Value,
        value: Value,
        count: Source,
    },
    /// `to = from & -from` if it `isolates`, else `to = from & (from - 1)`
    LowestBit {
        isolates: bool,
        size: Size,
        to: Value,
        from: Value,
    },
    /// `to = !inverted & other`
    AndNot {
        size: Size,
        to: Value,
        inverted: Value,
        other: Value,
    },
    Unary {
        operation: Unary,
        size: Size,
        to: Value,
        from: Value,
    },
    /// Extends the low `from_size` bits.
    Extend {
        signed: bool,
        from_size: Size,
        size: Size,
        to: Value,
        from: Value,
    },
    MultiplyHigh {
        signed: bool,
        to: Value,
        left: Value,
        right: Value,
    },
    Divide {
        division: Division,
        size: Size,
        to: Value,
        left: Value,
        right: Value,
        may_overflow: bool,
    },
    Compress {
        to: Value,
        from: Value,
    },
    Decompress {
        to: Value,
        from: Value,
    },

    Float {
        operation: FloatOp,
        precision: Precision,
        to: Value,
        left: Value,
        right: Source,
    },
    FloatUnary {
        operation: Unary,
        precision: Precision,
        to: Value,
        from: Value,
    },
    FusedMultiplyAdd {
        precision: Precision,
        to: Value,
        left: Value,
        right: Value,
        addend: Value,
    },
    Convert {
        conversion: Conversion,
        to: Value,
        from: Value,
    },

    /// One if the test passes, else zero.
    Flag {
        test: Test,
        to: Value,
    },
    Select {
        test: Test,
        to: Value,
        passed: Value,
        failed: Value,
    },

    /// A reference is loaded as it lies.
    Load {
        kind: Kind,
        to: Value,
        address: Address,
    },
    /// The address is that of the class word.
    LoadClass {
        to: Value,
        address: Address,
    },
    Store {
        size: Size,
        address: Address,
        value: Source,
    },
    /// `[address] = [address] operation value`
    Modify {
        operation: Alu,
        size: Size,
        address: Address,
        value: Source,
    },
    MarkCard(Address),
    Atomic {
        operation: Atomic,
        size: Size,
        to: Value,
        address: Address,
        expected: Option<Value>,
        value: Value,
    },
    Packed(Packed),
    PackedStore(PackedStore),
    Indexed(Indexed),
    Fence,
    Pause,

    New {
        to: Value,
        class: ClassId,
        size: Source,
    },
    NewArray {
        to: Value,
        class: Source,
        length: Source,
        element_size_log2: Option<u8>,
    },
    MonitorEnter(Value),
    MonitorExit(Value),
    Poll,
    EntryPoll,
    Guard(Test),
    Call {
        callee: Callee,
        arguments: Arguments,
        on_throw: OnThrow,
    },
    Leaf {
        stub: Stub,
        arguments: Arguments,
    },

    Jump,
    Branch(Test),
    /// The cases are sorted, and name the block's successors.
    Switch {
        key: Value,
        cases: Box<[Case]>,
    },
    /// Leaves the method with a result, or with an exception if it `throws`.
    Return {
        value: Option<Value>,
        throws: bool,
    },
    Deoptimize,
    Trap,
}

/// Each with the place where the callee takes it.
pub type Arguments = SmallVec<[(Place, Value); 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Alu(Alu),
    Multiply,
    CompressBits,
    ExpandBits,
}

#[derive(Clone, Copy)]
pub enum Conversion {
    IntToFloat(Size, Precision),
    FloatToInt(Precision, Size),
    /// From this precision to the other.
    Float(Precision),
    BitsToFloat(Size),
    FloatToBits(Size),
}

#[derive(Clone, Copy)]
pub enum OnThrow {
    /// Goes to the block's second successor.
    Edge,
    Unwind,
    Deoptimize(Deoptimization),
}

/// An input that need not be in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Value(Value),
    Imm(Imm),
    Memory(Address),
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// `[base + index * scale + displacement]`. The base may be the thread instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    pub index: Option<(Value, u8)>,
    pub displacement: Imm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    None,
    Thread,
    Value(Value),
}

/// A question and the answer with which it passes.
#[derive(Clone, Copy)]
pub struct Test {
    pub question: Question,
    pub expects: bool,
}

#[derive(Clone, Copy)]
pub enum Question {
    Always,
    /// At most one side is in memory, and the left is no immediate.
    Compare {
        condition: Cond,
        size: Size,
        left: Source,
        right: Source,
    },
    /// `left & right == 0`
    Disjoint {
        size: Size,
        left: Value,
        right: Source,
    },
    CompareFloats {
        comparison: Comparison,
        precision: Precision,
        left: Value,
        right: Value,
    },
    Overflows {
        operation: Binary,
        size: Size,
        left: Value,
        right: Source,
    },
    /// The class of an object, which may be compressed, passes a check. If it can be null, the answer for that.
    Instance {
        object: Value,
        if_null: Option<bool>,
        check: ClassCheck,
    },
    Subtype {
        class: Value,
        check: ClassCheck,
    },
    CanStore {
        array: Value,
        object: Value,
    },
}

/// How to tell whether a class is a subtype of another.
#[derive(Clone, Copy)]
pub enum ClassCheck {
    Exactly(ClassId),
    AtDepth(ClassId, u8),
    Secondary(ClassId),
    /// Nothing is known of the supertype.
    Dynamic(Value),
}

impl Operation {
    /// Whether it may go if its result is not used, and it makes no null check.
    pub fn is_removable(&self) -> bool {
        self.is_computation() || matches!(self, Self::Receive { .. } | Self::LoadClass { .. })
    }

    /// Whether it only computes on registers, and so cannot depend on a check.
    pub fn is_computation(&self) -> bool {
        use Operation::*;
        match self {
            Integer { right, .. } | Float { right, .. } | Packed(self::Packed { right, .. }) => {
                !matches!(right, Source::Memory(_))
            }
            Lea { .. } | Shift { .. } | AndNot { .. } | Unary { .. } | Extend { .. } | MultiplyHigh { .. } => true,
            LowestBit { .. } => true,
            Compress { .. } | Decompress { .. } | FloatUnary { .. } | FusedMultiplyAdd { .. } | Convert { .. } => true,
            _ => false,
        }
    }

    /// The address that its very first machine instruction accesses.
    pub fn first_access(&self) -> Option<&Address> {
        match self {
            Self::Load { address, .. } | Self::LoadClass { address, .. } => Some(address),
            Self::Store { address, .. } | Self::Modify { address, .. } => Some(address),
            _ => None,
        }
    }

    /// Appends its operands, and fills in the rest of what the allocator must know.
    pub fn constrain(&self, cpu: Cpu, instruction: &mut Instruction, operands: &mut Vec<Operand>) {
        let start = operands.len();
        let mut needs = Needs { instruction, operands };
        self.computation_needs(cpu, &mut needs);
        self.effect_needs(&mut needs);
        instruction.operands = start..operands.len();
    }

    fn computation_needs(&self, cpu: Cpu, needs: &mut Needs<'_>) {
        _ = match *self {
            Self::Receive { to, register } => needs.fixed(Role::Result, to, register),
            Self::Integer { operation, to, left, right, .. } => {
                let late = operation == Arithmetic::Alu(Alu::Sub) || matches!(right, Source::Memory(_));
                needs.register(left).source(right, late).result(to)
            }
            Self::Lea { to, address, .. } => needs.address(address, false).result(to),
            Self::Shift { operation, to, value, count: Source::Value(count), .. }
                if cpu == Cpu::V2 || operation == Shift::Rol =>
            {
                needs.register(value).anywhere(count, false).clobber(Rcx).result(to)
            }
            Self::Shift { to, value, count, .. } => needs.register(value).register_or_immediate(count).result(to),
            Self::AndNot { to, inverted, other, .. } => needs.register(inverted).anywhere(other, false).result(to),
            Self::Unary { operation: Unary::Abs, to, from, .. } => needs.register(from).early_result(to),
            Self::Unary { to, from, .. }
            | Self::LowestBit { to, from, .. }
            | Self::Compress { to, from }
            | Self::Decompress { to, from }
            | Self::FloatUnary { to, from, .. }
            | Self::Convert { to, from, .. } => needs.register(from).result(to),
            Self::Extend { to, from, .. } => needs.anywhere(from, false).result(to),
            Self::MultiplyHigh { to, left, right, .. } => needs.widening(left, right).fixed(Role::EarlyResult, to, Rdx),
            Self::Divide { division, to, left, right, .. } => {
                let is_quotient = matches!(division, Division::Quotient | Division::UnsignedQuotient);
                needs.widening(left, right).fixed(Role::EarlyResult, to, if is_quotient { Rax } else { Rdx })
            }
            Self::Float { operation: FloatOp::Min | FloatOp::Max, to, left, right, .. } => {
                needs.register(left).register_or_immediate(right).result(to)
            }
            Self::Float { to, left, right, .. } => needs.register(left).source(right, false).result(to),
            Self::FusedMultiplyAdd { to, left, right, addend, .. } => {
                needs.register(addend).late(left).anywhere(right, true).result(to)
            }
            Self::Packed(packed) => needs.packed(packed),
            Self::Flag { test, to } => needs.test(test).result(to),
            Self::Select { test, to, passed, failed } => needs.register(failed).register(passed).test(test).result(to),
            _ => needs,
        };
    }

    fn effect_needs(&self, needs: &mut Needs<'_>) {
        _ = match *self {
            Self::Keep(value) => needs.push(Role::Argument, value, None),
            Self::Load { to, address, .. } | Self::LoadClass { to, address } => {
                needs.address(address, false).result(to)
            }
            Self::Store { address, value, .. } | Self::Modify { address, value, .. } => {
                needs.address(address, false).register_or_immediate(value)
            }
            Self::MarkCard(address) => needs.address(address, false).temporaries(1),
            Self::Atomic { to, address, expected: Some(expected), value, .. } => {
                needs.address(address, false).anywhere(expected, false).register(value);
                needs.clobber(Rax).fixed(Role::EarlyResult, to, Rax)
            }
            Self::Atomic { to, address, value, .. } => needs.register(value).address(address, true).result(to),
            Self::New { to, size, .. } => needs.register_or_immediate(size).early_result(to).temporaries(1),
            Self::NewArray { to, class, length, element_size_log2 } => {
                if element_size_log2.is_none() {
                    needs.clobber(Rcx);
                }
                needs.register_or_immediate(class).register_or_immediate(length).early_result(to).temporaries(1)
            }
            Self::PackedStore(PackedStore { address, value, mask, .. }) => {
                mask.into_iter().fold(needs.address(address, false).register(value), Needs::register)
            }
            Self::Indexed(Indexed { value, stores, base, indices, mask, .. }) => {
                needs.register(base).register(indices).anywhere(mask, false);
                if stores { needs.register(value) } else { needs.early_result(value) }
            }
            Self::MonitorEnter(object) => needs.register(object).temporaries(2),
            Self::MonitorExit(object) => needs.register(object).clobber(Rax).temporaries(1).lose_vectors(),
            Self::Guard(test) | Self::Branch(test) => needs.test(test),
            Self::Call { ref arguments, .. } => needs.call(arguments, Registers::ALL),
            Self::Leaf { stub, ref arguments } => needs.call(arguments, clobbers_of(stub)),
            Self::Switch { key, .. } => needs.register(key).temporaries(1),
            Self::Return { value: Some(value), .. } => needs.fixed(Role::Argument, value, RESULT),
            _ => needs,
        };
    }
}

fn clobbers_of(leaf: Stub) -> Registers {
    if leaf.convention() == Convention::Leaf {
        return C_CALLEE_SAVED.into_iter().fold(Registers::ALL, |set, kept| set - kept);
    }
    let clobbers = ROUTINE_CLOBBERS.map(Register::from).into_iter().chain(ROUTINE_FLOAT_CLOBBERS.map(Register::from));
    clobbers.fold(Registers::NONE, |set, lost| set | lost)
}

struct Needs<'a> {
    instruction: &'a mut Instruction,
    operands: &'a mut Vec<Operand>,
}

impl Needs<'_> {
    fn push(&mut self, role: Role, value: Value, register: Option<Register>) -> &mut Self {
        self.operands.push(Operand { value, role, register });
        self
    }

    fn fixed(&mut self, role: Role, value: Value, register: impl Into<Register>) -> &mut Self {
        self.push(role, value, Some(register.into()))
    }

    fn register(&mut self, value: Value) -> &mut Self {
        self.push(Role::Use { memory_will_do: false, late: false }, value, None)
    }

    fn late(&mut self, value: Value) -> &mut Self {
        self.push(Role::Use { memory_will_do: false, late: true }, value, None)
    }

    fn anywhere(&mut self, value: Value, late: bool) -> &mut Self {
        self.push(Role::Use { memory_will_do: true, late }, value, None)
    }

    fn result(&mut self, value: Value) -> &mut Self {
        self.push(Role::Result, value, None)
    }

    fn early_result(&mut self, value: Value) -> &mut Self {
        self.push(Role::EarlyResult, value, None)
    }

    fn temporaries(&mut self, count: usize) -> &mut Self {
        (0..count).fold(self, |needs, _| needs.push(Role::Temporary, Value::from_u32(0), None))
    }

    fn clobber(&mut self, registers: impl Into<Registers>) -> &mut Self {
        self.instruction.clobbers = self.instruction.clobbers | registers;
        self
    }

    /// An instruction on `rdx:rax`.
    fn widening(&mut self, left: Value, right: Value) -> &mut Self {
        self.anywhere(left, false).anywhere(right, false).clobber(Rax).clobber(Rdx)
    }

    fn source(&mut self, source: Source, late: bool) -> &mut Self {
        match source {
            Source::Value(value) => self.anywhere(value, late),
            Source::Imm(_) => self,
            Source::Memory(address) => self.address(address, late),
        }
    }

    fn register_or_immediate(&mut self, source: Source) -> &mut Self {
        if let Source::Value(value) = source { self.register(value) } else { self.source(source, false) }
    }

    fn address(&mut self, address: Address, late: bool) -> &mut Self {
        let base = if let Base::Value(base) = address.base { Some(base) } else { None };
        let parts = base.into_iter().chain(address.index.map(|index| index.0));
        parts.fold(self, |needs, part| needs.push(Role::Use { memory_will_do: false, late }, part, None))
    }

    fn call(&mut self, arguments: &Arguments, clobbers: Registers) -> &mut Self {
        self.instruction.is_call = true;
        for &(place, value) in arguments {
            self.push(Role::Argument, value, if let Place::Register(register) = place { Some(register) } else { None });
        }
        self.clobber(clobbers).lose_vectors()
    }

    /// For a call without a site, or of code that ends in `vzeroupper`.
    fn lose_vectors(&mut self) -> &mut Self {
        self.instruction.loses_vectors = true;
        self
    }

    /// A target that is filled first must not hold a source.
    fn packed(&mut self, Packed { to, left, right, takes_memory, extra, .. }: Packed) -> &mut Self {
        let late = matches!(extra, Extra::Start(_) | Extra::Merging(_));
        if let Extra::Start(value) | Extra::Chooser(value) | Extra::Zeroing(value) = extra {
            self.register(value);
        }
        if let Some(left) = left {
            self.push(Role::Use { memory_will_do: false, late: matches!(extra, Extra::Start(_)) }, left, None);
        }
        if let Extra::Merging(mask) = extra {
            self.register(mask);
        }
        match right {
            Source::Value(right) => self.push(Role::Use { memory_will_do: takes_memory, late }, right, None),
            _ => self.source(right, late),
        }
        .result(to)
    }

    fn test(&mut self, test: Test) -> &mut Self {
        match test.question {
            Question::Always => self,
            Question::Compare { left, right: Source::Imm(_), .. } => self.source(left, false),
            Question::Compare { left: left @ Source::Memory(_), right, .. } => {
                self.source(left, false).register_or_immediate(right)
            }
            Question::Compare { left, right, .. } => self.register_or_immediate(left).source(right, false),
            Question::Disjoint { left, right, .. } => self.register(left).source(right, false),
            Question::CompareFloats { left, right, .. } => self.register(right).anywhere(left, false),
            Question::Overflows { left, right, .. } => self.anywhere(left, false).source(right, false).temporaries(1),
            Question::Instance { object, check, .. } => self.register(object).temporaries(1).class_check(check),
            Question::Subtype { class, check } => self.register(class).class_check(check),
            Question::CanStore { array, object } => self.register(array).register(object).temporaries(3),
        }
    }

    fn class_check(&mut self, check: ClassCheck) -> &mut Self {
        match check {
            ClassCheck::Exactly(_) | ClassCheck::AtDepth(..) => self,
            ClassCheck::Secondary(_) => self.temporaries(1),
            ClassCheck::Dynamic(supertype) => self.register(supertype).temporaries(1),
        }
    }
}
