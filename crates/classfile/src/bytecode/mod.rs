//! Bytecode, decoded into families of instructions.

mod decode;
pub mod opcode;

pub use decode::{Decoded, decode, instructions};

use crate::{BasicType, Kind};

/// An instruction's meaning. Short, wide and implicit operands decode alike; branch targets are absolute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc`, `ldc_w` and, with two slots, `ldc2_w`.
    LoadConstant {
        index: u16,
        slots: u16,
    },
    Load(Kind, u16),
    Store(Kind, u16),
    Increment {
        local: u16,
        by: i16,
    },
    /// `Byte` stands for `boolean` too.
    ArrayLoad(BasicType),
    ArrayStore(BasicType),
    Shuffle(Shuffle),
    /// A shift's count is an `int`, whatever the kind.
    Binary(BinaryOp, Kind),
    Negate(Kind),
    Convert {
        from: Kind,
        to: Kind,
    },
    /// `i2b`, `i2c` and `i2s`.
    Narrow(BasicType),
    /// Gives -1, 0 or 1, and `unordered` if an operand is NaN.
    Compare {
        kind: Kind,
        unordered: i8,
    },
    /// Compares an `int` with zero, or a reference with null.
    IfZero {
        kind: Kind,
        condition: Condition,
        target: u32,
    },
    /// Compares two `int`s or two references.
    If {
        kind: Kind,
        condition: Condition,
        target: u32,
    },
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    /// `site` is the last two bytes: zero in a class file, and free for the VM to number its call sites with.
    InvokeDynamic {
        index: u16,
        site: u16,
    },
    New(u16),
    NewPrimitiveArray(BasicType),
    /// The index names the component.
    NewObjectArray(u16),
    /// The index names the array class.
    NewMultiArray {
        index: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether the next instruction may run after this one.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Calls `visit` with each branch target, a switch's default first.
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        match *self {
            Self::IfZero { target, .. } | Self::If { target, .. } | Self::Goto(target) | Self::Jsr(target) => {
                visit(target)
            }
            Self::Switch(switch) => {
                visit(switch.default);
                switch.cases().for_each(|(_, target)| visit(target));
            }
            _ => {}
        }
    }

    /// The same, up to the first error.
    #[inline]
    pub fn try_for_each_target<E>(&self, mut visit: impl FnMut(u32) -> Result<(), E>) -> Result<(), E> {
        let mut outcome = Ok(());
        self.for_each_target(|target| {
            if outcome.is_ok() {
                outcome = visit(target);
            }
        });
        outcome
    }

    /// Whether it may throw in a method whose monitors are balanced.
    pub fn may_throw(&self) -> bool {
        use Instruction::*;
        match self {
            Binary(BinaryOp::Div | BinaryOp::Rem, kind) => matches!(kind, Kind::Int | Kind::Long),
            LoadConstant { .. } | ArrayLoad(_) | ArrayStore(_) | ArrayLength | Throw | MonitorEnter => true,
            GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) | Invoke(..) | InvokeDynamic { .. } => true,
            New(_) | NewPrimitiveArray(_) | NewObjectArray(_) | NewMultiArray { .. } => true,
            CheckCast(_) | InstanceOf(_) => true,
            _ => false,
        }
    }
}

/// The instructions that rearrange stack slots without regard to their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// How many slots it pops, and which of those it then pushes; slot 0 is the deepest.
    pub const fn pattern(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// A signed comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

impl InvokeKind {
    pub const fn has_receiver(self) -> bool {
        !matches!(self, Self::Static)
    }
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: u32,
    /// The first key of a `tableswitch`, whose keys are consecutive.
    pub low: Option<i32>,
    bci: u32,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// The keys and their targets. Keys ascend in verified code.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + Clone + 'a {
        let width = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(width).enumerate().map(move |(position, case)| {
            let key = self.low.map_or(i32::from_be_bytes(case[0]), |low| low.wrapping_add(position as i32));
            (key, self.bci.wrapping_add_signed(i32::from_be_bytes(case[width - 1])))
        })
    }

    pub fn target(self, key: i32) -> u32 {
        self.cases().find(|case| case.0 == key).map_or(self.default, |case| case.1)
    }
}
