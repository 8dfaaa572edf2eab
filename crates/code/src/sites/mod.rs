//! What the runtime needs to know wherever optimized code can stop.
//!
//! A method has about as many sites as calls and checks, and each describes every frame that is inlined there, so
//! these tables outweigh the code unless they are packed. All records lie in one string of variable-length
//! integers and refer to each other by position. Equal records are stored once: the sites inside one inlined method
//! usually share all their callers' frames. A record puts first what is read most, so a stack trace reads three
//! integers for each frame, and a collection only the reference map.
//!
//! ```text
//! site    = references, innermost frame + 1, virtual objects + 1, kind or reason, [action, method, bci]
//! frame   = caller + 1, method, bci << 2 | resume, locals, stack, locks
//! ```

mod decode;
mod encode;
#[cfg(test)]
mod tests;

pub use decode::{Frame, Site};
pub use encode::SitesBuilder;

use crate::{ClassId, Deoptimization, MethodId, ObjectId};

/// The sites of one compiled method.
#[derive(Clone, Debug, Default)]
pub struct Sites {
    /// Sorted: twice the offset in the code, plus one for a fault. An access may directly follow a call.
    keys: Box<[u32]>,
    /// For each key, the position of its record.
    positions: Box<[u32]>,
    records: Box<[u8]>,
}

/// What the code does at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    /// It calls a method or a calling stub. Nothing is in a register.
    Call,
    /// It calls a preserving stub.
    Preserving,
    /// It calls the `Deoptimize` stub, or faults on null. The reference map is complete here too.
    Guard(Deoptimization),
}

/// A place that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    /// A general register, by its number in machine code.
    Register(u8),
    /// The low 64 bits of a floating-point register.
    FloatRegister(u8),
    /// The word at `8 * n` above the stack pointer.
    Slot(u32),
}

/// A place that the collector must visit. It may hold null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference {
    pub location: Location,
    /// The low 32 bits hold the form that the heap uses. The upper bits of a register must stay zero.
    pub compressed: bool,
}

/// How to recover one slot of a Java frame. A `long` or `double` is followed by a dead slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Dead,
    /// The bits of a primitive. The upper half of a 32-bit value is undefined.
    Primitive(Location),
    Reference(Location),
    /// A reference in the form that the heap uses, in the low 32 bits.
    Compressed(Location),
    /// The bits of a primitive.
    Constant(i64),
    Null,
    Object(ObjectId),
    /// An index into the site's virtual objects.
    Virtual(u32),
    /// A part of a vector or mask: `count` bits of a [slot](Location::Slot), from bit `first` up. It has at least one.
    Lanes {
        slot: u32,
        first: u8,
        count: u8,
    },
}

crate::named_enum! {
    /// How a frame goes on in a lower tier.
    pub enum Resume {
        /// The bytecode has not begun; its operands are on the stack.
        Reexecute,
        /// The bytecode is a call that has taken its arguments off the stack, and waits for its result.
        DuringCall,
        /// The method has not begun: its locals are its arguments, and a synchronized method does not hold its lock.
        Entry,
        /// The exception on top of the stack is being thrown by the bytecode.
        Rethrow,
    }
}

/// A monitor that a frame has entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lock {
    pub object: Value,
    pub holding: Holding,
}

crate::named_enum! {
    /// Who holds a monitor at a site: the compiled code, the bytecode that it stands for, or both.
    pub enum Holding {
        Taken,
        /// The code left the locking out, so the object is not on the lock stack.
        Elided,
        /// The code keeps the monitor between two regions. Such entries are the last on the lock stack.
        Surplus,
    }
}

/// The contents of a Java frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameValues {
    pub locals: Vec<Value>,
    /// From the bottom up.
    pub stack: Vec<Value>,
    /// In the order of entry.
    pub locks: Vec<Lock>,
}

/// One Java frame, as it is given to [`SitesBuilder::frame`].
#[derive(Clone, Copy, Debug)]
pub struct FrameDescription<'a> {
    pub caller: Option<FrameId>,
    pub method: MethodId,
    pub bci: u32,
    pub resume: Resume,
    pub locals: &'a [Value],
    pub stack: &'a [Value],
    pub locks: &'a [Lock],
}

/// A frame that a [`SitesBuilder`] has stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(u32);

/// An object that the code never allocated, and that deoptimization must make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualObject {
    pub class: ClassId,
    /// The length, if it is an array.
    pub length: Option<u32>,
    /// The fields or elements that are not known to be zero.
    pub fields: Vec<VirtualField>,
    /// For a box that `valueOf` made: the cache that holds the object if its one field is in range.
    pub cache: Option<BoxCache>,
}

/// An array of the boxes for a range of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BoxCache {
    pub array: ObjectId,
    /// The value of the first element.
    pub low: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VirtualField {
    pub offset: u32,
    /// The size in bytes.
    pub size: u8,
    pub value: Value,
}

/// The low bits of a value's first integer.
mod tag {
    pub const BITS: u32 = 3;
    /// With a payload, lanes.
    pub const DEAD: u64 = 0;
    pub const PRIMITIVE: u64 = 1;
    pub const REFERENCE: u64 = 2;
    pub const COMPRESSED: u64 = 3;
    pub const CONSTANT: u64 = 4;
    pub const NULL: u64 = 5;
    pub const OBJECT: u64 = 6;
    pub const VIRTUAL: u64 = 7;
}

impl Location {
    /// Slots are the most common, and the first of them get the one-byte codes along with the registers.
    fn code(self) -> u64 {
        match self {
            Self::Slot(slot) => u64::from(slot) << 1,
            Self::Register(register) => u64::from(register) << 2 | 1,
            Self::FloatRegister(register) => u64::from(register) << 2 | 3,
        }
    }

    fn from_code(code: u64) -> Self {
        match code & 3 {
            1 => Self::Register((code >> 2) as u8),
            3 => Self::FloatRegister((code >> 2) as u8),
            _ => Self::Slot((code >> 1) as u32),
        }
    }
}
