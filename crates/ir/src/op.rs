//! What a node does. Each operation lists its inputs in order.

use calix_code::{Action, BoxCache, ClassId, FieldId, MethodId, ObjectId, Reason, Resume, Stub};

use crate::{Access, Atomic, Kind, LanesId, Order, Vector, VectorAccess, named_enum};

/// An operation with its immediate operands. The type of its result is in the node's stamp.
///
/// A *check* input is a fixed node, mostly a [`Guard`](Op::Guard) or an anchor: the node may not run before it. Nullness
/// and class need none, since they come with the stamp of an input, usually through a [`Cast`](Op::Cast).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Constants. They float and belong to no block, even in a schedule.
    /// A sign-extended integer, the bits of a floating-point number, or zero for a null reference or metadata pointer.
    Const(i64),
    Object(ObjectId),
    Class(ClassId),
    Method(MethodId),
    /// A vector or a mask.
    Lanes(LanesId),
    /// A condition that is always true or always false.
    Truth(bool),
    /// A dead slot of a frame state.
    Undefined,

    // Pure values. They float, and equal ones are one node.
    /// `(x)`
    Unary(Unary),
    /// `(x, y)`. A shift count is an int, of which only the low 5 or 6 bits matter.
    Binary(Binary),
    /// `(x, y, check)`, on integers. The check proves that `y` is not zero. `MIN / -1` is `MIN`.
    Divide(Division),
    /// `(x, y, z)`: `x * y + z`, rounded once.
    FusedMultiplyAdd,
    /// `(x, y)`: the int -1, 0 or 1 as `x` is less, equal or greater, and `unordered` if either is NaN. It is lowered
    /// to selects before scheduling.
    ThreeWay {
        unordered: i8,
    },
    /// `(x)`, to the type of the node.
    Convert(Conversion),
    /// `(condition, if true, if false)`
    Select,
    /// `(value, check)`: the same value, with a stamp that holds from the check on.
    Cast,
    /// `(array)`, which is not null.
    ArrayLength,
    /// `(object)`, which is not null: its class.
    ClassOf,
    /// `(pointer, check)`: a field of a class or method record, not null, that never changes. [`Kind::Ref`] means that
    /// the field holds the address of a root cell, and reads the object in that.
    Metadata {
        offset: i32,
        kind: Kind,
    },
    /// `(base: ref or null, offset: long)`: an address, which only a leaf call may use. It is formed at that call.
    AddressOf,
    /// `(base, offset)`, as above: an int, the low half of the address. Objects move, so only speed may depend
    /// on it.
    AddressBits,
    /// As each [`Vector`] lists.
    Vector(Vector),

    // Conditions. They float too, but are no values: each branch, guard or select tests its own anew.
    /// `(x, y)` of one type. It is false if either is NaN.
    Compare(Comparison),
    /// `(x)`, a reference or a metadata pointer.
    IsNull,
    /// `(x, y)`: signed `Add`, `Sub` or `Mul` overflows.
    Overflows(Binary),
    /// `(object)`, which may be null unless its stamp says otherwise: then the answer is `or_null`.
    InstanceOf {
        class: ClassId,
        or_null: bool,
    },
    /// `(class, supertype)`
    IsSubtype,
    /// `(array, value)`: the value is null, or the array's class accepts it. The array is not null.
    CanStore,

    /// `(locals.., stack.., locks..)`, by JVM slot. The node's own state, if any, is the frame of the caller.
    State(Frame),
    /// `(values..)`, one for each slot of the shape: an object that was not allocated, and that deoptimization makes.
    /// Only states and other virtual objects use it. Within one state and its callers, one number is one object. A
    /// lock on it was not taken. A vector in the slot of an element fills the array from there on, and so does a mask,
    /// with booleans.
    Virtual {
        number: u32,
        shape: ShapeId,
    },
    /// The virtual object with this number, which is described elsewhere in the state, its callers or its callees.
    VirtualAgain(u32),

    /// One input for each predecessor of its block, in their order.
    Phi,

    // Fixed nodes: they stand in a block, in order.
    /// The argument in this slot. These come first in the entry block.
    Parameter(u16),
    /// This word of the buffer whose address an on-stack replacement passes in argument slot 0. These come first in
    /// the entry block.
    OsrValue(u16),
    /// A place in a block, to which a fact is tied. It makes no code.
    Anchor,
    /// `(condition)`, state: deoptimizes unless the condition has the value `expects`. Its position is the site of
    /// the speculation.
    Guard {
        expects: bool,
        reason: Reason,
        action: Action,
    },
    /// `(address..)`, as [`Place`](crate::Place) lists.
    Load(Access),
    /// `(address.., value)`
    Store {
        access: Access,
        barrier: bool,
    },
    /// `(address.., [indices], [mask])`
    VectorLoad(VectorAccess),
    /// `(address.., value, [indices], [mask])`
    VectorStore(VectorAccess),
    /// `(address.., value)` or `(address.., expected, value)`. It is a full fence; a reference gets its barrier.
    Atomic(Atomic, Access),
    /// `()`, or until escape analysis is done `(object)`: the one whose constructor ends here.
    Fence(Order),
    /// State, which executes the allocation again.
    New(ClassId),
    /// `(array class, length)`, state as above. The length is not negative.
    NewArray,
    /// `(value)`, state as above: the box that `valueOf` gives, from the cache of the shape or new. It is lowered after
    /// escape analysis.
    Box(ShapeId),
    /// `(lanes, array class)`, state as above: an object of the Vector API, whose one field holds an array of the lanes.
    /// Its identity does not matter. It is lowered after escape analysis.
    Pack(ShapeId),
    /// `(object)`, not null and of the shape's class: the vector or the mask in such an object. It is lowered too.
    Unpack(ShapeId),
    /// State, from which execution may start again. Escape analysis can allocate here, and the node then goes.
    Checkpoint,
    /// `(object)`, not null; state, which executes it again.
    MonitorEnter,
    /// `(object)`
    MonitorExit,
    /// State. The builder puts one first in each loop header, with the state on entry to the header; that is also
    /// where guards that leave the loop get their state.
    Poll,
    /// State. It checks the stack too, and may unwind with `StackOverflowError`.
    EntryPoll,
    /// `(arguments..)`, state. Each argument is one input, whatever its size; the callee's address, where it is a
    /// value, follows them. With [`OnThrow::Edge`] it ends its block, whose successors are `[returned, threw]`.
    Call {
        callee: Callee,
        on_throw: OnThrow,
    },
    /// `(arguments..)`: a routine with the C convention, which neither collects nor throws.
    Leaf {
        stub: Stub,
        effect: LeafEffect,
    },
    /// The exception, in the second successor of a call; only anchors may precede it.
    Exception,
    /// `(value)`: keeps it computed, and an object reachable, until here.
    KeepAlive,
    /// Tells the processor that the thread spins.
    SpinWait,

    // Terminators: the last node of a block.
    Jump,
    /// `(condition)`. The successors are `[true, false]`.
    Branch,
    /// `(int)`. The first successor is the default.
    Switch(SwitchId),
    /// `()` or `(value)`
    Return,
    /// `(exception)`: leaves the compiled method with it.
    Unwind,
    /// State.
    Deoptimize {
        reason: Reason,
        action: Action,
    },
    /// Follows a call that always throws.
    Unreachable,

    /// A node that was replaced by its one input. [`Graph::resolve`](crate::Graph::resolve) sees through it, and
    /// none is in use between phases.
    Forward,
}

impl Op {
    #[inline]
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Object(_) | Class(_) | Method(_) | Lanes(_) | Truth(_) | Undefined)
    }

    #[inline]
    pub fn is_condition(self) -> bool {
        use Op::*;
        matches!(self, Truth(_) | Compare(_) | IsNull | Overflows(_) | InstanceOf { .. } | IsSubtype | CanStore)
    }

    /// Whether the node is a function of its inputs alone, and so has no place until it is scheduled.
    #[inline]
    pub fn floats(self) -> bool {
        use Op::*;
        self.is_constant()
            || self.is_condition()
            || matches!(self, Unary(_) | Binary(_) | Divide(_) | FusedMultiplyAdd | Convert(_) | Select | Cast)
            || matches!(self, ThreeWay { .. } | ArrayLength | ClassOf | Metadata { .. } | AddressOf | State(_))
            || matches!(self, AddressBits | Vector(_) | Virtual { .. } | VirtualAgain(_))
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch | Switch(_) | Return | Unwind | Deoptimize { .. } | Unreachable)
            || matches!(self, Call { on_throw: OnThrow::Edge, .. })
    }

    /// Whether the collector may run, or the activation be deoptimized from outside, during the node.
    #[inline]
    pub fn is_safepoint(self) -> bool {
        use Op::*;
        matches!(self, New(_) | NewArray | Box(_) | MonitorEnter | Poll | EntryPoll | Call { .. })
    }

    #[inline]
    pub fn is_allocation(self) -> bool {
        matches!(self, Self::New(_) | Self::NewArray | Self::Box(_))
    }

    /// Whether a later allocation may take the node's state, as long as all nodes between are repeatable.
    #[inline]
    pub fn offers_resumption(self) -> bool {
        self.is_allocation() || matches!(self, Self::Pack(_) | Self::Poll | Self::Checkpoint)
    }

    /// Whether nobody could tell if a lower tier did the node's work once more.
    #[inline]
    pub fn is_repeatable(self) -> bool {
        use Op::*;
        matches!(self, Guard { .. } | Jump | Branch | Switch(_) | Fence(Order::Freeze))
            || self.is_removable() && self != Exception
    }

    /// Whether the node may go when nothing uses it. Memory is not promised to run out, so allocations may.
    #[inline]
    pub fn is_removable(self) -> bool {
        match self {
            Self::Load(access) => !access.order.is_ordered(),
            Self::Leaf { effect, .. } => !matches!(effect, LeafEffect::Writes(_) | LeafEffect::Any),
            Self::Phi | Self::Parameter(_) | Self::OsrValue(_) | Self::Anchor | Self::Exception | Self::New(_) => true,
            Self::Box(_) | Self::Pack(_) | Self::Unpack(_) | Self::VectorLoad(_) => true,
            _ => self.floats(),
        }
    }
}

named_enum! {
    pub enum Unary {
        Neg,
        /// Integers only.
        Not,
        Abs,
        /// The three counts are ints, whatever the operand.
        LeadingZeros,
        TrailingZeros,
        BitCount,
        ReverseBytes,
        /// These three take the low bits of an int, and give an int.
        ToByte,
        ToShort,
        ToChar,
        /// These four are for floating point.
        Sqrt,
        Floor,
        Ceil,
        Rint,
    }
}

named_enum! {
    pub enum Binary {
        Add,
        Sub,
        Mul,
        /// Floating point only; integers have [`Op::Divide`].
        Div,
        /// As `Math.min` and `Math.max`, for every numeric type.
        Min,
        Max,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        UShr,
        RotateLeft,
        /// The upper half of the signed product of two longs.
        MulHigh,
        UMulHigh,
        /// As `Long.compress` and `expand`: the second operand is the mask.
        CompressBits,
        ExpandBits,
    }
}

named_enum! {
    pub enum Division {
        Quotient,
        Remainder,
        UnsignedQuotient,
        UnsignedRemainder,
    }
}

named_enum! {
    pub enum Conversion {
        /// As Java's cast between int, long, float and double.
        Numeric,
        /// From int to long.
        ZeroExtend,
        /// Between int and float, long and double, or int and a metadata pointer.
        Bits,
    }
}

named_enum! {
    pub enum Comparison {
        /// For every type of value.
        Equal,
        /// Signed, or floating point.
        Less,
        /// Floating point only: for integers it is the negation of `Less`.
        LessOrEqual,
        /// Unsigned.
        Below,
    }
}

/// Whom a call reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(MethodId),
    /// Entry `index` in the virtual table of the first argument, which is not null.
    Virtual {
        method: MethodId,
        index: u32,
    },
    /// Entry `index` among the selections for `interface` in the class of the first argument, which is not null.
    Interface {
        method: MethodId,
        interface: ClassId,
        index: u32,
    },
    /// The method that the last input points to.
    Indirect,
    /// A calling stub.
    Stub(Stub),
}

named_enum! {
    /// What a call does with an exception.
    pub enum OnThrow {
        /// Goes to the block's second successor.
        Edge,
        /// Leaves the compiled method with it.
        Unwind,
        /// Deoptimizes at the call's state, and throws it there.
        Deoptimize,
    }
}

/// The memory that a leaf call touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LeafEffect {
    Pure,
    /// It reads any memory and writes none.
    Reads,
    /// It reads any memory, and writes the elements of arrays of this kind.
    Writes(Kind),
    Any,
}

/// The shape of one frame of a lower tier. The inputs that follow its locals and stack are its locks, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub method: MethodId,
    pub bci: u32,
    pub locals: u16,
    pub stack: u16,
    pub resume: Resume,
    /// A bit for each lock that the code has not taken, although its object is real.
    pub elided: u16,
    /// How many locks, at the end, the code holds but the bytecode does not. Only the innermost frame has any.
    pub surplus: u8,
}

/// Names the cases of a switch in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SwitchId(pub(crate) u32);

/// A key of a switch, and the index of the successor that it selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub key: i32,
    pub successor: u32,
}

/// Names the [`Shape`] of a virtual object in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(pub(crate) u32);

/// The class of a virtual object, and the places in it that may not be zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub class: ClassId,
    /// The length, if it is an array.
    pub length: Option<u32>,
    pub slots: Vec<Slot>,
    /// For a box, where `valueOf` looks first.
    pub cache: Option<BoxCache>,
}

/// A field or an element of a virtual object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub offset: i32,
    pub kind: Kind,
    pub field: Option<FieldId>,
}

impl Slot {
    pub fn element(kind: Kind, index: i32) -> Self {
        Self { offset: kind.array_base() + (index << kind.size_log2()), kind, field: None }
    }

    /// The index of a slot that is an element.
    pub fn index(self) -> i32 {
        (self.offset - self.kind.array_base()) >> self.kind.size_log2()
    }
}
