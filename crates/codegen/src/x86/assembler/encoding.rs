//! Prefixes, ModRM and SIB bytes.

use super::{Assembler, Masking, Width};
use crate::x86::{Cpu, Imm, Mem, Operand, Reg, Size, Xmm, XmmOrMem};

/// The operand that the r/m field names.
#[derive(Clone, Copy)]
pub(in crate::x86) enum Rm {
    Register(u8),
    Memory(Mem),
}

impl Rm {
    pub(super) fn register(self) -> u8 {
        let Self::Register(number) = self else { panic!("this operand cannot be in memory") };
        number
    }

    /// The X and B bits of a REX prefix.
    fn extension_bits(self) -> u8 {
        let high = |register: Option<Reg>| register.map_or(0, |register| register as u8 >> 3);
        match self {
            Self::Register(number) => number >> 3,
            Self::Memory(memory) => high(memory.index) << 1 | high(memory.base),
        }
    }
}

impl From<Operand> for Rm {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Reg(register) => register.into(),
            Operand::Mem(memory) => memory.into(),
            Operand::Imm(_) => panic!("this operand cannot be an immediate"),
        }
    }
}

impl From<XmmOrMem> for Rm {
    fn from(operand: XmmOrMem) -> Self {
        match operand {
            XmmOrMem::Xmm(register) => register.into(),
            XmmOrMem::Mem(memory) => memory.into(),
        }
    }
}

impl From<Reg> for Rm {
    fn from(register: Reg) -> Self {
        Self::Register(register as u8)
    }
}

impl From<Xmm> for Rm {
    fn from(register: Xmm) -> Self {
        Self::Register(register.0)
    }
}

impl From<Mem> for Rm {
    fn from(memory: Mem) -> Self {
        Self::Memory(memory)
    }
}

/// An opcode in the terms that the SSE and the VEX encoding share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Opcode {
    /// Zero, `0x66`, `0xf3` or `0xf2`.
    pub prefix: u8,
    /// 1 for `0f`, 2 for `0f 38`, 3 for `0f 3a`.
    pub map: u8,
    pub byte: u8,
    pub wide: bool,
}

impl Opcode {
    pub const fn new(prefix: u8, map: u8, byte: u8) -> Self {
        Self { prefix, map, byte, wide: false }
    }

    /// How VEX and EVEX name the prefix.
    fn prefix_bits(self) -> u8 {
        match self.prefix {
            0 => 0,
            0x66 => 1,
            0xf3 => 2,
            _ => 3,
        }
    }

    pub const fn sized(self, size: Size) -> Self {
        Self { wide: matches!(size, Size::S64), ..self }
    }
}

impl Assembler {
    /// An integer instruction, where `field` is a register or extends the opcode.
    #[inline]
    pub(super) fn instruction(&mut self, size: Size, opcode: &[u8], field: u8, rm: impl Into<Rm>) {
        self.encode(size, size == Size::S8, opcode, field, rm.into());
    }

    /// With `byte_registers`, the numbers 4 to 7 mean `spl` to `dil`.
    pub(super) fn encode(&mut self, size: Size, byte_registers: bool, opcode: &[u8], field: u8, rm: Rm) {
        if size == Size::S16 {
            self.bytes.push(0x66);
        }
        let rex = u8::from(size == Size::S64) << 3 | field >> 3 << 2 | rm.extension_bits();
        if rex != 0 || byte_registers && (field >= 4 || matches!(rm, Rm::Register(4..))) {
            self.bytes.push(0x40 | rex);
        }
        self.bytes.extend_from_slice(opcode);
        self.operands(field, rm);
    }

    /// An instruction whose opcode holds the register.
    pub(super) fn compact(&mut self, size: Size, escape: &[u8], opcode: u8, register: Reg) {
        let rex = u8::from(size == Size::S64) << 3 | register as u8 >> 3;
        if rex != 0 {
            self.bytes.push(0x40 | rex);
        }
        self.bytes.extend_from_slice(escape);
        self.bytes.push(opcode + (register as u8 & 7));
    }

    pub(super) fn immediate(&mut self, size: Size, immediate: Imm) {
        match size {
            Size::S8 => self.bytes.push(immediate.value as u8),
            Size::S16 => self.bytes.extend((immediate.value as u16).to_le_bytes()),
            Size::S32 | Size::S64 => self.word(immediate),
        }
    }

    pub(super) fn legacy(&mut self, opcode: Opcode, field: u8, rm: Rm) {
        if opcode.prefix != 0 {
            self.bytes.push(opcode.prefix);
        }
        let size = if opcode.wide { Size::S64 } else { Size::S32 };
        match opcode.map {
            1 => self.instruction(size, &[0x0f, opcode.byte], field, rm),
            2 => self.instruction(size, &[0x0f, 0x38, opcode.byte], field, rm),
            _ => self.instruction(size, &[0x0f, 0x3a, opcode.byte], field, rm),
        }
    }

    /// An instruction without a `third` register passes zero.
    pub(super) fn vex(&mut self, opcode: Opcode, width: Width, field: u8, third: u8, rm: Rm) {
        let tail = (!third & 15) << 3 | (width as u8) << 2 | opcode.prefix_bits();
        let extensions = field >> 3 << 2 | rm.extension_bits();
        if extensions & 3 == 0 && opcode.map == 1 && !opcode.wide {
            self.bytes.extend([0xc5, !extensions << 5 & 0x80 | tail, opcode.byte]);
        } else {
            self.bytes.extend([0xc4, !extensions << 5 | opcode.map, u8::from(opcode.wide) << 7 | tail, opcode.byte]);
        }
        self.operands(field, rm);
    }

    /// The same for AVX-512, which has a fifth bit for each vector register.
    pub(super) fn evex(&mut self, opcode: Opcode, width: Width, field: u8, third: u8, rm: Rm, mask: Option<Masking>) {
        assert_eq!(self.cpu, Cpu::V4, "{opcode:x?} needs AVX-512");
        let extensions = (field >> 3 & 1) << 3 | rm.extension_bits() << 1 | field >> 4;
        let masking = match mask {
            None => 0,
            Some(Masking::Keeping(register)) => register,
            Some(Masking::Zeroing(register)) => 0x80 | register,
        };
        self.bytes.extend([
            0x62,
            !extensions << 4 | opcode.map,
            u8::from(opcode.wide) << 7 | (!third & 15) << 3 | 4 | opcode.prefix_bits(),
            masking | (width as u8) << 5 | !third >> 1 & 8,
            opcode.byte,
        ]);
        // A short displacement would count in units that depend on the instruction.
        self.operands_with(field, rm, |displacement| displacement == 0);
    }

    fn operands(&mut self, field: u8, rm: Rm) {
        self.operands_with(field, rm, |_| true);
    }

    #[inline]
    fn operands_with(&mut self, field: u8, rm: Rm, may_be_short: impl Fn(i8) -> bool) {
        const SIB: u8 = 4;
        const NO_INDEX: u8 = 4;
        const NO_BASE: u8 = 5;
        let field = (field & 7) << 3;
        let memory = match rm {
            Rm::Register(number) => return self.bytes.push(0xc0 | field | number & 7),
            Rm::Memory(memory) => memory,
        };
        let index = memory.scale_log2 << 6 | memory.index.map_or(NO_INDEX, |index| index as u8 & 7) << 3;
        let Some(base) = memory.base.map(|base| base as u8 & 7) else {
            self.bytes.extend([field | SIB, index | NO_BASE]);
            return self.word(memory.displacement);
        };
        let mode = match memory.displacement.as_byte().filter(|&byte| may_be_short(byte)) {
            Some(0) if base != NO_BASE => 0,
            Some(_) => 0x40,
            None => 0x80,
        };
        if memory.index.is_some() || base == SIB {
            self.bytes.extend([mode | field | SIB, index | base]);
        } else {
            self.bytes.push(mode | field | base);
        }
        match mode {
            0 => {}
            0x40 => self.bytes.push(memory.displacement.value as u8),
            _ => self.word(memory.displacement),
        }
    }
}
