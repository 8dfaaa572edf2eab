//! The records that a [`Program`](super::Program) is made of.
//!
//! Each starts with a [`Site`], and its opcode tells what follows. Generated code reads and writes the atomic fields
//! without locking. Counts may therefore be a little low, and every cache is a single word that stands on its own.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};

use calix_classfile::BasicType;
use calix_classfile::bytecode::{Instruction, InvokeKind};
use calix_runtime::ClassRef;
use calix_runtime::metadata::{AtomicRef, Ptr};

/// One step of a program: an instruction or a [`Marker`].
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct Site {
    pub opcode: Opcode,
    pub bci: u16,
    /// The number of slots on the operand stack before this step.
    pub depth: u16,
    /// A local's index, a small constant, or a number of argument slots or dimensions.
    pub operand: u16,
}

/// Selects the interpreter's handler. The low byte is a JVM opcode or a marker; the high one a type or zero.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode(u16);

/// What an [`Opcode`] stands for. The operands of an instruction are in its site, not here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Instruction(Instruction<'static>),
    /// An instruction whose code depends on the type of its field, constant, elements or result.
    Typed(Instruction<'static>, BasicType),
    Marker(Marker),
}

/// The steps that are no instructions of the JVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// The first step of every program.
    Enter,
    /// Precedes the target of a backward jump, so that every cycle passes one.
    LoopHeader,
    /// Precedes an exception handler.
    Catch,
    /// Keeps the lock stack's depth, at the start of a method that uses monitors.
    NoteLocks,
    /// Enters the monitor of a synchronized instance method.
    LockReceiver,
    /// Enters the monitor of a synchronized static method.
    LockClass,
    /// Precedes each return of a synchronized method: checks that it holds no other monitor, and exits its own.
    Unlock,
    /// Precedes each return of any other method that uses monitors, and checks that it holds none.
    CheckLocks,
    /// What `Object.<init>` does.
    RegisterFinalizer,
    /// An `invokevirtual` of a signature-polymorphic method.
    InvokeHandle,
}

impl Marker {
    const ALL: [Self; 10] = {
        use Marker::*;
        [
            Enter,
            LoopHeader,
            Catch,
            NoteLocks,
            LockReceiver,
            LockClass,
            Unlock,
            CheckLocks,
            RegisterFinalizer,
            InvokeHandle,
        ]
    };
    /// The JVM leaves the opcodes from here on unused.
    const FIRST_OPCODE: u8 = 0xe0;
}

impl Opcode {
    /// All opcodes are below this.
    pub const LIMIT: usize = (BasicType::Void as usize) << 8;

    pub const fn plain(opcode: u8) -> Self {
        Self(opcode as u16)
    }

    pub const fn typed(opcode: u8, basic_type: BasicType) -> Self {
        Self(u16::from_le_bytes([opcode, basic_type as u8]))
    }

    pub const fn marker(marker: Marker) -> Self {
        Self::plain(Marker::FIRST_OPCODE + marker as u8)
    }

    /// Every opcode that a program can hold.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::LIMIT as u16).map(Self).filter(|opcode| opcode.try_step().is_some())
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn step(self) -> Step {
        self.try_step().expect("programs hold valid opcodes")
    }

    /// The same as the step's format, from a table.
    #[inline]
    pub fn format(self) -> Format {
        static BY_LOW_BYTE: LazyLock<[Format; 256]> = LazyLock::new(|| {
            std::array::from_fn(|byte| {
                let step = Opcode::plain(byte as u8).try_step();
                step.or(Opcode::typed(byte as u8, BasicType::Int).try_step()).map_or(Format::Plain, Step::format)
            })
        });
        BY_LOW_BYTE[self.index() % 256]
    }

    fn try_step(self) -> Option<Step> {
        use Instruction::*;
        let [opcode, type_code] = self.0.to_le_bytes();
        if let Some(position) = self.0.checked_sub(Marker::FIRST_OPCODE.into()).filter(|_| type_code == 0) {
            return Marker::ALL.get(usize::from(position)).copied().map(Step::Marker);
        }
        match Instruction::template(opcode)? {
            Jsr(_) | Ret(_) => None,
            typed @ (GetField(_)
            | PutField(_)
            | GetStatic(_)
            | PutStatic(_)
            | LoadConstant { .. }
            | NewPrimitiveArray(_)
            | Return(Some(_))) => {
                let is_reference = type_code == BasicType::Reference as u8;
                let basic_type = BasicType::from_array_code(type_code).or(is_reference.then_some(BasicType::Reference));
                Some(Step::Typed(typed, basic_type?))
            }
            plain => (type_code == 0).then_some(Step::Instruction(plain)),
        }
    }
}

/// Which record a step has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    Increment,
    Landing,
    Goto,
    Branch,
    Switch,
    Linked,
    Constant,
    DirectCall,
    Dispatch,
    StoreCheck,
}

impl Step {
    /// Whether the next site may run after this one.
    pub fn falls_through(self) -> bool {
        match self {
            Self::Instruction(instruction) | Self::Typed(instruction, _) => instruction.falls_through(),
            Self::Marker(_) => true,
        }
    }

    fn format(self) -> Format {
        use Instruction::*;
        let instruction = match self {
            Self::Instruction(instruction) | Self::Typed(instruction, _) => instruction,
            Self::Marker(Marker::Enter | Marker::LoopHeader | Marker::Catch) => return Format::Landing,
            Self::Marker(Marker::InvokeHandle) => return Format::DirectCall,
            Self::Marker(_) => return Format::Plain,
        };
        match instruction {
            Increment { .. } => Format::Increment,
            Goto(_) => Format::Goto,
            If { .. } | IfZero { .. } => Format::Branch,
            Switch(_) => Format::Switch,
            GetField(_) | PutField(_) | GetStatic(_) | PutStatic(_) => Format::Linked,
            New(_) | NewPrimitiveArray(_) | NewObjectArray(_) => Format::Linked,
            LoadConstant { .. } => Format::Constant,
            Invoke(InvokeKind::Static | InvokeKind::Special, _) | InvokeDynamic { .. } => Format::DirectCall,
            Invoke(..) | CheckCast(_) | InstanceOf(_) => Format::Dispatch,
            ArrayStore(BasicType::Reference) => Format::StoreCheck,
            _ => Format::Plain,
        }
    }
}

impl Format {
    /// The record's size, without the cases of a switch.
    pub fn size(self) -> usize {
        match self {
            Self::Plain => size_of::<Site>(),
            Self::Increment => size_of::<Increment>(),
            Self::Landing => size_of::<Landing>(),
            Self::Goto => size_of::<Goto>(),
            Self::Branch => size_of::<Branch>(),
            Self::Switch => size_of::<Switch>(),
            Self::Linked => size_of::<Linked>(),
            Self::Constant => size_of::<Constant>(),
            Self::DirectCall => size_of::<DirectCall>(),
            Self::Dispatch => size_of::<Dispatch>(),
            Self::StoreCheck => size_of::<StoreCheck>(),
        }
    }
}

/// A record that starts with a [`Site`].
pub trait Record: 'static {
    const FORMAT: Format;
}

impl Site {
    /// The whole record, if it is an `R`.
    pub fn record<R: Record>(&'static self) -> Option<&'static R> {
        // SAFETY: a site in an arena starts the record that its opcode calls for.
        (self.opcode.format() == R::FORMAT).then(|| unsafe { &*(self.address() as usize as *const R) })
    }

    pub fn address(&'static self) -> u32 {
        Ptr::to(self).address()
    }

    pub fn is(&self, marker: Marker) -> bool {
        self.opcode == Opcode::marker(marker)
    }

    pub(super) fn size(&'static self) -> usize {
        match self.opcode.format() {
            Format::Switch => self.record().map_or(0, |switch: &Switch| Switch::size(switch.case_count as usize)),
            format => format.size(),
        }
    }
}

macro_rules! records {
    ($($name:ident),*) => {$(
        impl Record for $name {
            const FORMAT: Format = Format::$name;
        }
    )*};
}
records!(Increment, Landing, Goto, Branch, Switch, Linked, Constant, DirectCall, Dispatch, StoreCheck);

#[repr(C)]
pub struct Increment {
    pub site: Site,
    pub by: i32,
}

/// A place where the interpreter can pass a frame on to baseline code, and where the policy counts.
#[repr(C)]
pub struct Landing {
    pub site: Site,
    /// The address of this step in baseline code, or zero.
    pub baseline: AtomicU32,
    /// Each pass takes one off, and the policy is asked when it goes below zero.
    pub countdown: AtomicI32,
    /// The number of passes at which the countdown will be zero.
    pub due: AtomicU64,
}

impl Landing {
    pub(super) fn new(site: Site, grant: u32) -> Self {
        Self { site, baseline: 0.into(), countdown: (grant as i32).into(), due: u64::from(grant).into() }
    }

    pub fn passes(&self) -> u64 {
        self.due.load(Relaxed).saturating_add_signed(-i64::from(self.countdown.load(Relaxed)))
    }

    /// Lets `passes` more go by before the policy is asked.
    pub fn grant(&self, passes: u32) {
        self.due.store(self.passes() + u64::from(passes), Relaxed);
        self.countdown.store(passes as i32, Relaxed);
    }
}

/// Where a jump goes, and how often it has.
#[repr(C)]
pub struct Edge {
    /// The address of a site.
    pub target: u32,
    pub count: AtomicU32,
}

#[repr(C)]
pub struct Goto {
    pub site: Site,
    pub edge: Edge,
}

#[repr(C)]
pub struct Branch {
    pub site: Site,
    pub taken: Edge,
    pub not_taken: AtomicU32,
}

/// The cases follow, in the order of their keys. All edges, from the default on, are the size of a case apart.
#[repr(C)]
pub struct Switch {
    pub site: Site,
    pub default: Edge,
    pub case_count: u32,
}

#[repr(C, align(8))]
pub struct Case {
    pub edge: Edge,
    pub key: i32,
}

impl Switch {
    pub const fn size(case_count: usize) -> usize {
        size_of::<Self>() + case_count * size_of::<Case>()
    }

    pub fn cases(&'static self) -> &'static [Case] {
        let start = self.site.address() as usize + size_of::<Self>();
        // SAFETY: the translator has put that many cases after the record.
        unsafe { std::slice::from_raw_parts(start as *const Case, self.case_count as usize) }
    }
}

/// What a site has been resolved to, as two 32-bit halves. It is zero until then.
///
/// A link that would let a thread pass a class whose initialization has not finished is used once and not kept.
///
/// | Site | Low half | High half |
/// |---|---|---|
/// | Instance field | Offset | [`Link::VOLATILE`] or zero |
/// | Static field | Root cell of the mirror | Offset, with [`Link::VOLATILE`] |
/// | New object or array, type check | Class | |
/// | Constant | Address of a word that holds the value | |
/// | Direct call | Method | Root cell of the appendix, or zero |
/// | Virtual or interface call | Method, plus its `Dispatch` | Interface to check the receiver against, or zero |
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(pub u64);

impl Link {
    pub const VOLATILE: u32 = 1 << 31;
    /// The bits of a method's address that hold its `Dispatch`.
    pub const DISPATCH: u32 = 3;
    /// Where every record that has a link keeps it.
    pub const OFFSET: usize = size_of::<Site>();

    pub fn new(low: u32, high: u32) -> Self {
        Self(u64::from(high) << 32 | u64::from(low))
    }

    pub fn low(self) -> u32 {
        self.0 as u32
    }

    pub fn high(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

impl Site {
    /// The place of this site's [`Link`], if it has one.
    pub fn link_cell(&'static self) -> Option<&'static AtomicU64> {
        use Format::*;
        let has_link = matches!(self.opcode.format(), Linked | Constant | DirectCall | Dispatch);
        // SAFETY: those records have the link right after the site.
        has_link.then(|| unsafe { &*((self.address() as usize + Link::OFFSET) as *const AtomicU64) })
    }

    /// What the site has been resolved to for good.
    pub fn link(&'static self) -> Option<Link> {
        Some(Link(self.link_cell()?.load(std::sync::atomic::Ordering::Acquire))).filter(|link| link.0 != 0)
    }
}

#[repr(C)]
pub struct Linked {
    pub site: Site,
    pub link: AtomicU64,
}

#[repr(C)]
pub struct Constant {
    pub site: Site,
    pub link: AtomicU64,
    /// What the link of a primitive constant points to.
    pub bits: AtomicU64,
}

#[repr(C)]
pub struct DirectCall {
    pub site: Site,
    pub link: AtomicU64,
    pub count: AtomicU32,
}

/// A site whose outcome depends on an object's class: a virtual or interface call, or a type check.
#[repr(C)]
pub struct Dispatch {
    pub site: Site,
    pub link: AtomicU64,
    /// The class of the first row, and above it the outcome: the method to call, or whether the check passes.
    pub cache: AtomicU64,
    pub types: TypeCounts,
}

/// An `aastore`. It counts the classes of arrays, and the values that are null.
#[repr(C)]
pub struct StoreCheck {
    pub site: Site,
    pub types: TypeCounts,
}

/// The classes that a site has seen, in rows that fill in order.
///
/// Once all are full, a class that keeps coming takes over a row that is seldom hit, so the classes of a program's start
/// do not hide those of its work. The first row never changes, because the site's cache stands for it.
#[repr(C)]
pub struct TypeCounts {
    pub classes: [AtomicRef<ClassRef>; 4],
    pub counts: [AtomicU32; 4],
    /// Follows the rows' counts as if it were one more.
    pub others: AtomicU32,
    pub nulls: AtomicU32,
}
