//! The table of vector instructions.

use super::Width;
use super::encoding::Opcode;

/// An instruction under its SSE name, or else its name less the `V`. Without AVX, a whole vector in memory must be
/// aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorOp {
    pub(super) opcode: Opcode,
    pub(super) form: Form,
    /// The W bit of the EVEX encoding.
    pub(super) is_wide_in_evex: bool,
    pub(super) needs_evex: bool,
    /// For an instruction that has only one.
    pub(super) width: Option<Width>,
    pub(super) immediate: Option<u8>,
}

/// Where the operands go in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Two sources, of which the second may be in memory.
    Binary,
    /// One source, which may be in memory.
    Unary,
    /// The same, but the source is a register.
    FromRegister,
    /// The source is a register, and the target may be in memory.
    Outward,
    /// One source in a register, and an extension of the opcode.
    Extended(u8),
}

use Form::*;

const fn op(form: Form, prefix: u8, map: u8, byte: u8) -> VectorOp {
    let opcode = Opcode::new(prefix, map, byte);
    VectorOp { opcode, form, is_wide_in_evex: false, needs_evex: false, width: None, immediate: None }
}

impl VectorOp {
    /// With the byte that follows the operands.
    pub const fn with(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }

    /// The form of AVX-512, in which a comparison writes a mask register.
    pub const fn evex(self) -> Self {
        Self { needs_evex: true, ..self }
    }

    /// Whether its last source may be in memory.
    pub fn reads_memory(self) -> bool {
        matches!(self.form, Binary | Unary)
    }

    /// Sets the W bit in the EVEX encoding only.
    const fn quad(self) -> Self {
        Self { is_wide_in_evex: true, ..self }
    }

    /// Sets the W bit.
    const fn wide(mut self) -> Self {
        self.opcode.wide = true;
        self.quad()
    }

    const fn only(self, width: Width) -> Self {
        Self { width: Some(width), ..self }
    }
}

macro_rules! instructions {
    ($($(#[$note:meta])* $name:ident = $op:expr;)*) => {
        impl VectorOp {
            $($(#[$note])* pub const $name: Self = $op;)*

            #[cfg(test)]
            pub(super) const ALL: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

instructions! {
    // Moves. A name that ends in `_OUT` is the form that writes memory or a general register.
    MOVAPS = op(Unary, 0, 1, 0x28);
    MOVUPS = op(Unary, 0, 1, 0x10);
    MOVUPS_OUT = op(Outward, 0, 1, 0x11);
    MOVD = op(Unary, 0x66, 1, 0x6e).only(Width::V128);
    MOVQ = op(Unary, 0x66, 1, 0x6e).only(Width::V128).wide();
    MOVD_OUT = op(Outward, 0x66, 1, 0x7e).only(Width::V128);
    MOVQ_OUT = op(Outward, 0x66, 1, 0x7e).only(Width::V128).wide();
    MOVDQU8 = op(Unary, 0xf2, 1, 0x6f).evex();
    MOVDQU16 = Self::MOVDQU8.quad();
    MOVDQU32 = op(Unary, 0xf3, 1, 0x6f).evex();
    MOVDQU64 = Self::MOVDQU32.quad();
    MOVDQU8_OUT = op(Outward, 0xf2, 1, 0x7f).evex();
    MOVDQU16_OUT = Self::MOVDQU8_OUT.quad();
    MOVDQU32_OUT = op(Outward, 0xf3, 1, 0x7f).evex();
    MOVDQU64_OUT = Self::MOVDQU32_OUT.quad();
    /// The mask is the first source.
    MASKMOVPS = op(Binary, 0x66, 2, 0x2c);
    MASKMOVPS_OUT = op(Outward, 0x66, 2, 0x2e);
    PGATHERDD = op(Binary, 0x66, 2, 0x90);
    PGATHERDQ = Self::PGATHERDD.wide();
    PSCATTERDD = op(Outward, 0x66, 2, 0xa0).evex();
    PSCATTERDQ = Self::PSCATTERDD.quad();
    PBROADCASTB = op(Unary, 0x66, 2, 0x78);
    PBROADCASTW = op(Unary, 0x66, 2, 0x79);
    PBROADCASTD = op(Unary, 0x66, 2, 0x58);
    PBROADCASTQ = op(Unary, 0x66, 2, 0x59).quad();
    PBROADCASTB_GENERAL = op(FromRegister, 0x66, 2, 0x7a).evex();
    PBROADCASTW_GENERAL = op(FromRegister, 0x66, 2, 0x7b).evex();
    PBROADCASTD_GENERAL = op(FromRegister, 0x66, 2, 0x7c).evex();
    PBROADCASTQ_GENERAL = Self::PBROADCASTD_GENERAL.quad();

    // Bits.
    ANDPS = op(Binary, 0, 1, 0x54);
    ORPS = op(Binary, 0, 1, 0x56);
    XORPS = op(Binary, 0, 1, 0x57);
    PAND = op(Binary, 0x66, 1, 0xdb);
    /// The first source is inverted.
    PANDN = op(Binary, 0x66, 1, 0xdf);
    POR = op(Binary, 0x66, 1, 0xeb);
    PXOR = op(Binary, 0x66, 1, 0xef);
    PTEST = op(Unary, 0x66, 2, 0x17);
    POPCNTB = op(Unary, 0x66, 2, 0x54).evex();
    POPCNTW = Self::POPCNTB.quad();
    POPCNTD = op(Unary, 0x66, 2, 0x55).evex();
    POPCNTQ = Self::POPCNTD.quad();
    PLZCNTD = op(Unary, 0x66, 2, 0x44).evex();
    PLZCNTQ = Self::PLZCNTD.quad();

    // Shifts: by the low word of a vector, by a constant, and by each lane.
    PSLLW = op(Binary, 0x66, 1, 0xf1);
    PSLLD = op(Binary, 0x66, 1, 0xf2);
    PSLLQ = op(Binary, 0x66, 1, 0xf3).quad();
    PSRLW = op(Binary, 0x66, 1, 0xd1);
    PSRLD = op(Binary, 0x66, 1, 0xd2);
    PSRLQ = op(Binary, 0x66, 1, 0xd3).quad();
    PSRAW = op(Binary, 0x66, 1, 0xe1);
    PSRAD = op(Binary, 0x66, 1, 0xe2);
    PSRAQ = Self::PSRAD.quad().evex();
    PSLLW_CONSTANT = op(Extended(6), 0x66, 1, 0x71);
    PSLLD_CONSTANT = op(Extended(6), 0x66, 1, 0x72);
    PSLLQ_CONSTANT = op(Extended(6), 0x66, 1, 0x73).quad();
    PSRLW_CONSTANT = op(Extended(2), 0x66, 1, 0x71);
    PSRLD_CONSTANT = op(Extended(2), 0x66, 1, 0x72);
    PSRLQ_CONSTANT = op(Extended(2), 0x66, 1, 0x73).quad();
    PSRAW_CONSTANT = op(Extended(4), 0x66, 1, 0x71);
    PSRAD_CONSTANT = op(Extended(4), 0x66, 1, 0x72);
    PSRAQ_CONSTANT = Self::PSRAD_CONSTANT.quad().evex();
    PSRLDQ = op(Extended(3), 0x66, 1, 0x73);
    PSLLVW = op(Binary, 0x66, 2, 0x12).quad().evex();
    PSLLVD = op(Binary, 0x66, 2, 0x47);
    PSLLVQ = Self::PSLLVD.wide();
    PSRLVW = op(Binary, 0x66, 2, 0x10).quad().evex();
    PSRLVD = op(Binary, 0x66, 2, 0x45);
    PSRLVQ = Self::PSRLVD.wide();
    PSRAVW = op(Binary, 0x66, 2, 0x11).quad().evex();
    PSRAVD = op(Binary, 0x66, 2, 0x46);
    PSRAVQ = Self::PSRAVD.quad().evex();
    PROLVD = op(Binary, 0x66, 2, 0x15).evex();
    PROLVQ = Self::PROLVD.quad();

    // Integers.
    PADDB = op(Binary, 0x66, 1, 0xfc);
    PADDW = op(Binary, 0x66, 1, 0xfd);
    PADDD = op(Binary, 0x66, 1, 0xfe);
    PADDQ = op(Binary, 0x66, 1, 0xd4).quad();
    PSUBB = op(Binary, 0x66, 1, 0xf8);
    PSUBW = op(Binary, 0x66, 1, 0xf9);
    PSUBD = op(Binary, 0x66, 1, 0xfa);
    PSUBQ = op(Binary, 0x66, 1, 0xfb).quad();
    PADDSB = op(Binary, 0x66, 1, 0xec);
    PADDSW = op(Binary, 0x66, 1, 0xed);
    PADDUSB = op(Binary, 0x66, 1, 0xdc);
    PADDUSW = op(Binary, 0x66, 1, 0xdd);
    PSUBSB = op(Binary, 0x66, 1, 0xe8);
    PSUBSW = op(Binary, 0x66, 1, 0xe9);
    PSUBUSB = op(Binary, 0x66, 1, 0xd8);
    PSUBUSW = op(Binary, 0x66, 1, 0xd9);
    PMULLW = op(Binary, 0x66, 1, 0xd5);
    PMULLD = op(Binary, 0x66, 2, 0x40);
    PMULLQ = Self::PMULLD.quad().evex();
    PMULUDQ = op(Binary, 0x66, 1, 0xf4).quad();
    PMULDQ = op(Binary, 0x66, 2, 0x28).quad();
    PMADDUBSW = op(Binary, 0x66, 2, 0x04);
    PMADDWD = op(Binary, 0x66, 1, 0xf5);
    PSADBW = op(Binary, 0x66, 1, 0xf6);
    PABSB = op(Unary, 0x66, 2, 0x1c);
    PABSW = op(Unary, 0x66, 2, 0x1d);
    PABSD = op(Unary, 0x66, 2, 0x1e);
    PABSQ = op(Unary, 0x66, 2, 0x1f).quad().evex();
    PMINSB = op(Binary, 0x66, 2, 0x38);
    PMINSW = op(Binary, 0x66, 1, 0xea);
    PMINSD = op(Binary, 0x66, 2, 0x39);
    PMINSQ = Self::PMINSD.quad().evex();
    PMAXSB = op(Binary, 0x66, 2, 0x3c);
    PMAXSW = op(Binary, 0x66, 1, 0xee);
    PMAXSD = op(Binary, 0x66, 2, 0x3d);
    PMAXSQ = Self::PMAXSD.quad().evex();
    PMINUB = op(Binary, 0x66, 1, 0xda);
    PMINUW = op(Binary, 0x66, 2, 0x3a);
    PMINUD = op(Binary, 0x66, 2, 0x3b);
    PMINUQ = Self::PMINUD.quad().evex();
    PMAXUB = op(Binary, 0x66, 1, 0xde);
    PMAXUW = op(Binary, 0x66, 2, 0x3e);
    PMAXUD = op(Binary, 0x66, 2, 0x3f);
    PMAXUQ = Self::PMAXUD.quad().evex();

    // Floating point.
    ADDPS = op(Binary, 0, 1, 0x58);
    ADDPD = op(Binary, 0x66, 1, 0x58).quad();
    MULPS = op(Binary, 0, 1, 0x59);
    MULPD = op(Binary, 0x66, 1, 0x59).quad();
    SUBPS = op(Binary, 0, 1, 0x5c);
    SUBPD = op(Binary, 0x66, 1, 0x5c).quad();
    DIVPS = op(Binary, 0, 1, 0x5e);
    DIVPD = op(Binary, 0x66, 1, 0x5e).quad();
    MINPS = op(Binary, 0, 1, 0x5d);
    MINPD = op(Binary, 0x66, 1, 0x5d).quad();
    MAXPS = op(Binary, 0, 1, 0x5f);
    MAXPD = op(Binary, 0x66, 1, 0x5f).quad();
    RANGEPS = op(Binary, 0x66, 3, 0x50).evex();
    RANGEPD = Self::RANGEPS.quad();
    SQRTPS = op(Unary, 0, 1, 0x51);
    SQRTPD = op(Unary, 0x66, 1, 0x51).quad();
    ROUNDPS = op(Unary, 0x66, 3, 0x08);
    ROUNDPD = op(Unary, 0x66, 3, 0x09).quad();
    /// Adds the product of its sources to its target.
    FMADD231PS = op(Binary, 0x66, 2, 0xb8);
    FMADD231PD = Self::FMADD231PS.wide();

    // Comparisons and masks.
    PCMPEQB = op(Binary, 0x66, 1, 0x74);
    PCMPEQW = op(Binary, 0x66, 1, 0x75);
    PCMPEQD = op(Binary, 0x66, 1, 0x76);
    PCMPEQQ = op(Binary, 0x66, 2, 0x29).quad();
    PCMPGTB = op(Binary, 0x66, 1, 0x64);
    PCMPGTW = op(Binary, 0x66, 1, 0x65);
    PCMPGTD = op(Binary, 0x66, 1, 0x66);
    PCMPGTQ = op(Binary, 0x66, 2, 0x37).quad();
    PCMPB = op(Binary, 0x66, 3, 0x3f).evex();
    PCMPW = Self::PCMPB.quad();
    PCMPD = op(Binary, 0x66, 3, 0x1f).evex();
    PCMPQ = Self::PCMPD.quad();
    PCMPUB = op(Binary, 0x66, 3, 0x3e).evex();
    PCMPUW = Self::PCMPUB.quad();
    PCMPUD = op(Binary, 0x66, 3, 0x1e).evex();
    PCMPUQ = Self::PCMPUD.quad();
    CMPPS = op(Binary, 0, 1, 0xc2);
    CMPPD = op(Binary, 0x66, 1, 0xc2).quad();
    /// These take the second source where the mask is true.
    PBLENDVB = op(Binary, 0x66, 3, 0x4c);
    PBLENDMB = op(Binary, 0x66, 2, 0x66).evex();
    PBLENDMW = Self::PBLENDMB.quad();
    PBLENDMD = op(Binary, 0x66, 2, 0x64).evex();
    PBLENDMQ = Self::PBLENDMD.quad();
    PMOVMSKB = op(FromRegister, 0x66, 1, 0xd7);
    MOVMSKPS = op(FromRegister, 0, 1, 0x50);
    MOVMSKPD = op(FromRegister, 0x66, 1, 0x50);
    KANDQ = op(Binary, 0, 1, 0x41).wide().only(Width::V256);
    KANDNQ = op(Binary, 0, 1, 0x42).wide().only(Width::V256);
    KORQ = op(Binary, 0, 1, 0x45).wide().only(Width::V256);
    KXORQ = op(Binary, 0, 1, 0x47).wide().only(Width::V256);
    KNOTQ = op(FromRegister, 0, 1, 0x44).wide().only(Width::V128);
    KMOVQ = op(Unary, 0, 1, 0x90).wide().only(Width::V128);
    KMOVQ_OUT = op(Outward, 0, 1, 0x91).wide().only(Width::V128);
    KMOVQ_FROM_GENERAL = op(FromRegister, 0xf2, 1, 0x92).wide().only(Width::V128);
    KMOVQ_TO_GENERAL = op(FromRegister, 0xf2, 1, 0x93).wide().only(Width::V128);

    // Conversions. Each has the width of its larger operand.
    PMOVSXBW = op(Unary, 0x66, 2, 0x20);
    PMOVSXBD = op(Unary, 0x66, 2, 0x21);
    PMOVSXBQ = op(Unary, 0x66, 2, 0x22);
    PMOVSXWD = op(Unary, 0x66, 2, 0x23);
    PMOVSXWQ = op(Unary, 0x66, 2, 0x24);
    PMOVSXDQ = op(Unary, 0x66, 2, 0x25);
    PMOVZXBW = op(Unary, 0x66, 2, 0x30);
    PMOVZXBD = op(Unary, 0x66, 2, 0x31);
    PMOVZXBQ = op(Unary, 0x66, 2, 0x32);
    PMOVZXWD = op(Unary, 0x66, 2, 0x33);
    PMOVZXWQ = op(Unary, 0x66, 2, 0x34);
    PMOVZXDQ = op(Unary, 0x66, 2, 0x35);
    PMOVWB = op(Outward, 0xf3, 2, 0x30).evex();
    PMOVDB = op(Outward, 0xf3, 2, 0x31).evex();
    PMOVQB = op(Outward, 0xf3, 2, 0x32).evex();
    PMOVDW = op(Outward, 0xf3, 2, 0x33).evex();
    PMOVQW = op(Outward, 0xf3, 2, 0x34).evex();
    PMOVQD = op(Outward, 0xf3, 2, 0x35).evex();
    PACKUSWB = op(Binary, 0x66, 1, 0x67);
    CVTDQ2PS = op(Unary, 0, 1, 0x5b);
    CVTDQ2PD = op(Unary, 0xf3, 1, 0xe6);
    CVTQQ2PS = Self::CVTDQ2PS.quad().evex();
    CVTQQ2PD = Self::CVTDQ2PD.quad().evex();
    CVTPS2PD = op(Unary, 0, 1, 0x5a);
    CVTPD2PS = op(Unary, 0x66, 1, 0x5a).quad();
    CVTTPS2DQ = op(Unary, 0xf3, 1, 0x5b);
    CVTTPD2DQ = op(Unary, 0x66, 1, 0xe6).quad();
    CVTTPS2QQ = op(Unary, 0x66, 1, 0x7a).evex();
    CVTTPD2QQ = Self::CVTTPS2QQ.quad();

    // Lanes change places.
    PSHUFB = op(Binary, 0x66, 2, 0x00);
    PSHUFD = op(Unary, 0x66, 1, 0x70);
    PUNPCKLWD = op(Binary, 0x66, 1, 0x61);
    PUNPCKLDQ = op(Binary, 0x66, 1, 0x62);
    PUNPCKLQDQ = op(Binary, 0x66, 1, 0x6c).quad();
    INSERTI128 = op(Binary, 0x66, 3, 0x38);
    EXTRACTI128 = op(Outward, 0x66, 3, 0x39);
    EXTRACTI64X4 = op(Outward, 0x66, 3, 0x3b).quad().evex();
    PERMQ_CONSTANT = op(Unary, 0x66, 3, 0x00).wide();
    /// The indices are the first source.
    PERMB = op(Binary, 0x66, 2, 0x8d).evex();
    PERMW = Self::PERMB.quad();
    PERMD = op(Binary, 0x66, 2, 0x36);
    PERMQ = Self::PERMD.quad().evex();
    /// The indices are in the target.
    PERMI2B = op(Binary, 0x66, 2, 0x75).evex();
    PERMI2W = Self::PERMI2B.quad();
    PERMI2D = op(Binary, 0x66, 2, 0x76).evex();
    PERMI2Q = Self::PERMI2D.quad();
    PCOMPRESSB = op(Outward, 0x66, 2, 0x63).evex();
    PCOMPRESSW = Self::PCOMPRESSB.quad();
    PCOMPRESSD = op(Outward, 0x66, 2, 0x8b).evex();
    PCOMPRESSQ = Self::PCOMPRESSD.quad();
    PEXPANDB = op(Unary, 0x66, 2, 0x62).evex();
    PEXPANDW = Self::PEXPANDB.quad();
    PEXPANDD = op(Unary, 0x66, 2, 0x89).evex();
    PEXPANDQ = Self::PEXPANDD.quad();
}
