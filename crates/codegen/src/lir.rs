//! The low-level form of a method, as far as it is the same on every machine: values in SSA form, and for each
//! instruction the operands that it needs. What an instruction does is known only to the machine's own modules,
//! which keep it in a parallel list.

use std::ops::Range;
use std::rc::Rc;

use calix_code::{ObjectId, SiteKind, Target};
use calix_ir::{Frame, Node, Shape, Species};
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Function {
    /// In reverse postorder, the blocks of a loop adjacent. No edge is critical.
    pub blocks: Vec<Block>,
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    pub values: PrimaryMap<Value, ValueData>,
    pub sites: PrimaryMap<SiteId, Site>,
    pub states: PrimaryMap<StateId, State>,
    /// The bytes of each constant vector, as many as its register has.
    pub vectors: PrimaryMap<VectorId, Vec<u8>>,
    /// Some value is a vector or a mask.
    pub has_vectors: bool,
}

impl Function {
    pub fn operands(&self, instruction: usize) -> &[Operand] {
        &self.operands[self.instructions[instruction].operands.clone()]
    }

    /// The values that the frame states of an instruction keep alive.
    pub fn state_values(&self, instruction: usize) -> impl Iterator<Item = Value> {
        self.instructions[instruction].sites().flat_map(|site| self.values_at(site)).copied()
    }

    pub fn values_at(&self, site: SiteId) -> &[Value] {
        &self.states[self.sites[site].state].live
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.values[value].constant.is_some()
    }

    pub fn kind(&self, value: Value) -> ValueKind {
        self.values[value].kind
    }
}

#[derive(Default)]
pub struct Block {
    /// The last one leaves the block, and defines nothing.
    pub instructions: Range<usize>,
    pub phis: Vec<Value>,
    /// If the block ends in a jump: a value for each phi of its successor.
    pub phi_inputs: Vec<Value>,
    pub predecessors: SmallVec<[usize; 2]>,
    pub successors: SmallVec<[usize; 2]>,
    pub frequency: f32,
    pub loop_depth: u32,
}

#[derive(Clone, Default)]
pub struct Instruction {
    pub operands: Range<usize>,
    /// The registers that it overwrites, besides its temporaries and its result.
    pub clobbers: Registers,
    /// It takes all its operands before it clobbers anything, and its site describes the moment after that.
    pub is_call: bool,
    /// No vector or mask stays in its register, whatever the clobbers.
    pub loses_vectors: bool,
    pub site: Option<SiteId>,
    /// The null check that its first memory access makes.
    pub fault: Option<SiteId>,
    /// The node that it was selected for.
    pub origin: Option<Node>,
}

impl Instruction {
    pub fn sites(&self) -> impl Iterator<Item = SiteId> + use<> {
        self.site.into_iter().chain(self.fault)
    }

    pub fn keeps_no_register(&self) -> bool {
        self.clobbers == Registers::ALL
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    pub role: Role,
    /// Where a result must be, or where an argument would best be.
    pub register: Option<Register>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An input. A `late` one is read after the result is written, so the two cannot share a register.
    Use { memory_will_do: bool, late: bool },
    /// An input that the instruction fetches from wherever it is.
    Argument,
    /// A general register of its own. The operand's value means nothing.
    Temporary,
    /// A result that is written after the inputs are read and the sites are passed.
    Result,
    /// A result with a register of its own.
    EarlyResult,
}

impl Role {
    pub fn is_input(self) -> bool {
        matches!(self, Self::Use { .. } | Self::Argument)
    }

    pub fn is_result(self) -> bool {
        matches!(self, Self::Result | Self::EarlyResult)
    }
}

/// A virtual register. The upper half of a 32-bit integer is zero, if any instruction reads it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy)]
pub struct ValueData {
    pub kind: ValueKind,
    /// A constant has no definition: it is made again wherever it is wanted.
    pub constant: Option<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    /// Bits in a general register that the collector leaves alone.
    Plain,
    Reference,
    Compressed,
    Float,
    /// It fills a register of this many 64-bit words, or the start of one.
    Vector {
        words: u8,
    },
    /// Bits in a mask register.
    Mask,
}

impl ValueKind {
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::Compressed)
    }

    pub fn bank(self) -> Bank {
        match self {
            Self::Float | Self::Vector { .. } => Bank::Float,
            Self::Mask => Bank::Mask,
            _ => Bank::General,
        }
    }

    /// The registers that can hold it.
    pub fn registers(self) -> Registers {
        self.bank().registers() - if self.has_lanes() { Registers::NONE } else { Registers::FOR_VECTORS }
    }

    /// The runtime neither keeps nor reads the register of such a value.
    pub fn has_lanes(self) -> bool {
        matches!(self, Self::Vector { .. } | Self::Mask)
    }

    /// The size of its slot.
    pub fn words(self) -> u32 {
        if let Self::Vector { words } = self { words.into() } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bits(i64),
    Address(Target),
    Object(ObjectId),
    Vector(VectorId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VectorId(u32);
entity_impl!(VectorId, "vector");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SiteId(u32);
entity_impl!(SiteId, "site");

#[derive(Clone, Copy)]
pub struct Site {
    pub kind: SiteKind,
    pub state: StateId,
    pub node: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StateId(u32);
entity_impl!(StateId, "state");

/// One frame of a lower tier.
pub struct State {
    pub frame: Frame,
    pub caller: Option<StateId>,
    /// The locals, the stack and the locks.
    pub slots: Vec<Content>,
    /// Those of this frame and its callers; the callers' come first.
    pub objects: Vec<VirtualObject>,
    /// The values of this frame and its callers, once each and without the constants.
    pub live: Vec<Value>,
}

/// What a slot of a frame or a field of a virtual object holds.
#[derive(Clone, Copy)]
pub enum Content {
    Dead,
    Value(Value),
    /// A vector, which fills an array from this element on.
    Vector(Value, Species),
    /// A mask, which does so with booleans.
    Mask(Value, Species),
    /// An index into the state's objects.
    Virtual(u32),
}

#[derive(Clone)]
pub struct VirtualObject {
    /// Its identity in the graph.
    pub number: u32,
    /// Its shape and contents, unless only a frame that this one calls describes them.
    pub description: Option<Rc<(Shape, Vec<Content>)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    General,
    /// For vectors too.
    Float,
    Mask,
}

impl Bank {
    pub const ALL: [Self; 3] = [Self::General, Self::Float, Self::Mask];
    /// The index of each bank's first register, and the end of the last.
    const STARTS: [u8; 4] = [0, 16, 48, 56];

    pub const fn registers(self) -> Registers {
        Registers((1 << Self::STARTS[self as usize + 1]) - (1 << Self::STARTS[self as usize]))
    }
}

/// A register of any bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(u8);

impl Register {
    pub const COUNT: usize = Bank::STARTS[Bank::ALL.len()] as usize;

    pub const fn new(bank: Bank, number: u8) -> Self {
        Self(Bank::STARTS[bank as usize] + number)
    }

    pub fn bank(self) -> Bank {
        Bank::ALL[usize::from(self.0 >= Bank::STARTS[1]) + usize::from(self.0 >= Bank::STARTS[2])]
    }

    /// Its number in machine code.
    pub fn number(self) -> u8 {
        self.0 - Bank::STARTS[self.bank() as usize]
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A set of registers. As an iterator it gives them from the lowest up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers(u64);

impl Registers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Register::COUNT) - 1);
    /// The masks, and the upper half of the floating-point bank. No scalar may be there.
    pub const FOR_VECTORS: Self = Self(Self::ALL.0 & u64::MAX << Register::new(Bank::Float, 16).0);

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn lowest(self) -> Option<Register> {
        (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))
    }
}

impl From<Register> for Registers {
    fn from(register: Register) -> Self {
        Self(1 << register.0)
    }
}

impl<T: Into<Registers>> std::ops::BitOr<T> for Registers {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Registers>> std::ops::Sub<T> for Registers {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self(self.0 & !other.into().0)
    }
}

impl std::ops::BitAnd for Registers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Iterator for Registers {
    type Item = Register;

    fn next(&mut self) -> Option<Register> {
        let lowest = self.lowest()?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}
