//! Turns calls of methods into machine code.
//!
//! ```text
//! let (again, done) = (a.label(), a.label());
//! a.bind(again);
//! a.add(S32, Rax, Rsi.at(12).indexed(Rcx, 4));
//! a.sub(S32, Rcx, 1);
//! a.jump_if(Cond::NoSign, again);
//! let code = a.finish();
//! ```
//!
//! Operands come in Intel's order. There are three sections: the main path, [cold](Assembler::cold) code, and data.
//! [`Assembler::finish`] joins them and gives every jump its shortest form, so an offset is known only then: until
//! then a place is a [`Label`] or a [`Position`]. All code runs below 2 GB, so data is addressed absolutely.

mod encoding;
mod float;
mod integer;
mod link;
#[cfg(test)]
mod tests;
mod vector;
mod vector_ops;

use calix_code::{RelocationKind, Target};
pub(super) use encoding::Rm;
pub use float::FloatOp;
pub use integer::{Alu, Shift};
pub use link::Code;
use rustc_hash::FxHashMap;
pub use vector::Width;
pub(super) use vector::{Masking, Operands};
pub use vector_ops::VectorOp;

use super::operands::Symbol;
use super::{Cond, Cpu, Imm, Mem, Operand, Size};

/// Code in the making.
pub struct Assembler {
    cpu: Cpu,
    bytes: Vec<u8>,
    section: Section,
    /// The bytes of the other sections.
    parked: [Vec<u8>; 3],
    labels: Vec<Option<Position>>,
    flexible: Vec<Flexible>,
    fields: Vec<Field>,
    constants: FxHashMap<Box<[u8]>, Label>,
}

/// A place that code can refer to before it is [bound](Assembler::bind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// A place that has been reached. [`Code::offset_at`] tells where it ends up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(u32);

impl Position {
    /// The section's number lies above the offset within it.
    const OFFSET_BITS: u32 = 28;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Main,
    Cold,
    Data,
}

/// Something whose size depends on the layout. It holds its place with one byte.
struct Flexible {
    position: Position,
    kind: FlexibleKind,
}

#[derive(Clone, Copy)]
enum FlexibleKind {
    Jump(Option<Cond>, Label),
    Padding {
        boundary: u8,
        at_most: u8,
    },
    /// Padding up to the boundary, if the code from here to `end` then crosses fewer boundaries.
    LoopPadding {
        boundary: u8,
        end: Label,
    },
}

/// Four bytes that wait for an address.
struct Field {
    position: Position,
    kind: RelocationKind,
    symbol: Symbol,
}

impl Default for Assembler {
    fn default() -> Self {
        Self::for_cpu(Cpu::host())
    }
}

impl Assembler {
    /// An assembler for this machine.
    pub fn new() -> Self {
        Self::default()
    }

    pub fn for_cpu(cpu: Cpu) -> Self {
        Self {
            cpu,
            bytes: Vec::with_capacity(1024),
            section: Section::Main,
            parked: Default::default(),
            labels: Vec::new(),
            flexible: Vec::new(),
            fields: Vec::new(),
            constants: FxHashMap::default(),
        }
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// Where the next instruction starts; after a call, that is its return address.
    pub fn position(&self) -> Position {
        Position((self.section as u32) << Position::OFFSET_BITS | self.bytes.len() as u32)
    }

    /// Where the next cold code will start.
    pub fn cold_position(&mut self) -> Position {
        let previous = self.switch_to(Section::Cold);
        let position = self.position();
        self.switch_to(previous);
        position
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let position = self.position();
        let previous = self.labels[label.0 as usize].replace(position);
        assert!(previous.is_none(), "a label is bound twice");
    }

    /// A new label, bound here.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Puts code out of the way, after the main path, and returns its start. It must not run off its end.
    pub fn cold(&mut self, emit: impl FnOnce(&mut Self)) -> Label {
        let over = (self.section == Section::Cold).then(|| self.label());
        if let Some(over) = over {
            self.jump(over);
        }
        let start = self.in_section(Section::Cold, emit);
        if let Some(over) = over {
            self.bind(over);
        }
        start
    }

    /// If the condition holds, runs some cold code and goes on here.
    pub fn rarely(&mut self, condition: Cond, emit: impl FnOnce(&mut Self)) {
        let resume = self.label();
        let start = self.cold(|a| {
            emit(a);
            a.jump(resume);
        });
        self.jump_if(condition, start);
        self.bind(resume);
    }

    pub fn jump(&mut self, target: Label) {
        self.flexible(FlexibleKind::Jump(None, target));
    }

    pub fn jump_if(&mut self, condition: Cond, target: Label) {
        self.flexible(FlexibleKind::Jump(Some(condition), target));
    }

    /// Jumps to an absolute address, or through a register or a 64-bit word.
    pub fn jump_to(&mut self, target: impl Into<Operand>) {
        self.transfer(0xe9, 4, target.into());
    }

    /// Jumps to an absolute address if the condition holds.
    pub fn jump_to_if(&mut self, condition: Cond, target: impl Into<Imm>) {
        self.bytes.extend([0x0f, 0x80 + condition as u8]);
        self.relative(target.into());
    }

    /// Calls a label, a relocation or an absolute address, or through a register or a 64-bit word.
    pub fn call(&mut self, target: impl Into<Operand>) {
        self.transfer(0xe8, 2, target.into());
    }

    /// Pads with no-ops up to a boundary of at most 64 bytes.
    pub fn align(&mut self, boundary: u8) {
        self.align_within(boundary, boundary);
    }

    /// Aligns only if that takes `at_most` bytes.
    pub fn align_within(&mut self, boundary: u8, at_most: u8) {
        self.flexible(FlexibleKind::Padding { boundary, at_most });
    }

    /// Aligns the loop from here to `end` if it then spans fewer blocks of `boundary` bytes.
    pub fn align_loop(&mut self, boundary: u8, end: Label) {
        self.flexible(FlexibleKind::LoopPadding { boundary, end });
    }

    /// An aligned 16-byte constant.
    pub fn constant(&mut self, bits: u128) -> Mem {
        self.vector_constant(&bits.to_le_bytes())
    }

    /// An aligned constant of 16, 32 or 64 bytes.
    pub fn vector_constant(&mut self, bytes: &[u8]) -> Mem {
        Mem::of(self.constants.get(bytes).copied().unwrap_or_else(|| {
            let label = self.data(bytes.len(), bytes);
            self.constants.insert(bytes.into(), label);
            label
        }))
    }

    /// Bytes in the data section, on a boundary of at most 64.
    pub fn data(&mut self, boundary: usize, bytes: &[u8]) -> Label {
        self.align_data(boundary);
        self.in_section(Section::Data, |a| a.raw(bytes))
    }

    /// A table of 64-bit addresses in the data section, for `jump_to(Mem::of(table).indexed(index, 8))`.
    pub fn jump_table(&mut self, targets: impl IntoIterator<Item = impl Into<Imm>>) -> Label {
        self.align_data(8);
        self.in_section(Section::Data, |a| {
            for target in targets {
                a.word(target);
                a.word(0);
            }
        })
    }

    /// Puts bytes into the instruction stream.
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Puts a 32-bit number or address into the instruction stream.
    #[inline]
    pub fn word(&mut self, word: impl Into<Imm>) {
        let Imm { value, symbol } = word.into();
        if let Some(symbol) = symbol {
            self.fields.push(Field { position: self.position(), kind: RelocationKind::Absolute, symbol });
        }
        self.bytes.extend(value.to_le_bytes());
    }

    fn transfer(&mut self, direct: u8, extension: u8, target: Operand) {
        match target {
            Operand::Imm(address) => {
                self.bytes.push(direct);
                self.relative(address);
            }
            _ => self.instruction(Size::S32, &[0xff], extension, target),
        }
    }

    fn relative(&mut self, address: Imm) {
        let symbol = address.symbol.unwrap_or(Symbol::Target(Target::Address(0)));
        self.fields.push(Field { position: self.position(), kind: RelocationKind::Relative, symbol });
        self.bytes.extend(address.value.to_le_bytes());
    }

    fn flexible(&mut self, kind: FlexibleKind) {
        self.flexible.push(Flexible { position: self.position(), kind });
        self.bytes.push(0);
    }

    fn align_data(&mut self, boundary: usize) {
        let data = &mut self.parked[Section::Data as usize];
        data.resize(data.len().next_multiple_of(boundary), 0);
    }

    fn in_section(&mut self, section: Section, emit: impl FnOnce(&mut Self)) -> Label {
        let previous = self.switch_to(section);
        let start = self.here();
        emit(self);
        self.switch_to(previous);
        start
    }

    fn switch_to(&mut self, section: Section) -> Section {
        std::mem::swap(&mut self.bytes, &mut self.parked[self.section as usize]);
        std::mem::swap(&mut self.bytes, &mut self.parked[section as usize]);
        std::mem::replace(&mut self.section, section)
    }
}
