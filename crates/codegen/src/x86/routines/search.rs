//! Routines that find the first place with some property.

use calix_ir::Kind;

use crate::x86::{Width::V128, *};

const START: Reg = Rdi;
const COUNT: Reg = Rdx;
const OFFSET: Reg = Rax;
/// One bit for each byte of a vector.
const HITS: Reg = Rcx;

fn current(start: Reg) -> Mem {
    start.at(0).indexed(OFFSET, 1)
}

/// Returns the offset of the first hit that `examine` reports, or else the count. The first vector is a narrow one,
/// which less often touches another cache line; `widen` prepares for the rest.
fn scan(a: &mut Assembler, widen: impl Fn(&mut Assembler, Width), examine: impl Fn(&mut Assembler, Width)) {
    let give_first = |a: &mut Assembler, width: Width| {
        a.bts(S64, HITS, width.bytes());
        a.tzcnt(S64, HITS, HITS);
        a.add(S64, OFFSET, HITS);
        a.cmp(S64, OFFSET, COUNT);
        a.cmov(Cond::Above, S64, OFFSET, COUNT);
    };
    let (more, found, wide) = (a.label(), a.label(), a.widest());
    a.zero(OFFSET);
    examine(a, V128);
    give_first(a, V128);
    a.cmp(S64, OFFSET, V128.bytes());
    a.jump_if(Cond::Equal, more);
    a.ret();

    a.bind(more);
    widen(a, wide);
    a.sub(S64, OFFSET, wide.bytes());
    a.lea(S64, R8, COUNT.at(-wide.bytes()));
    a.align(16);
    let next = a.here();
    a.add(S64, OFFSET, wide.bytes());
    examine(a, wide);
    a.test(S32, HITS, HITS);
    a.jump_if(Cond::NOT_ZERO, found);
    a.cmp(S64, OFFSET, R8);
    a.jump_if(Cond::Less, next);
    a.bind(found);
    give_first(a, wide);
    a.return_from(wide);
}

pub fn mismatch(a: &mut Assembler) {
    first_difference(a, |a, width| a.load_vector(width, Xmm(1), current(Rsi)));
}

pub fn mismatch_with_latin1(a: &mut Assembler) {
    first_difference(a, |a, width| {
        a.mov(S64, HITS, OFFSET);
        a.shr(S64, HITS, 1);
        a.vector_unary(VectorOp::PMOVZXBW, width, Xmm(1), Rsi.at(0).indexed(HITS, 1));
    });
}

fn first_difference(a: &mut Assembler, load_other: impl Fn(&mut Assembler, Width)) {
    scan(
        a,
        |_, _| {},
        |a, width| {
            a.load_vector(width, Xmm(0), current(START));
            load_other(a, width);
            a.vector(VectorOp::PCMPEQB, width, Xmm(0), Xmm(0), Xmm(1));
            a.byte_signs(width, HITS, Xmm(0));
            a.xor(S32, HITS, u32::MAX >> (32 - width.bytes()));
        },
    );
}

pub fn element(a: &mut Assembler, kind: Kind) {
    let (size, compare) = if kind == Kind::Byte { (S8, VectorOp::PCMPEQB) } else { (S16, VectorOp::PCMPEQW) };
    a.broadcast(size, Xmm(1), Rsi);
    scan(
        a,
        |a, width| a.repeat_low_word(width, Xmm(1)),
        |a, width| {
            a.load_vector(width, Xmm(0), current(START));
            a.vector(compare, width, Xmm(0), Xmm(0), Xmm(1));
            a.byte_signs(width, HITS, Xmm(0));
        },
    );
}

pub fn negative(a: &mut Assembler) {
    a.mov(S64, COUNT, Rsi);
    scan(
        a,
        |_, _| {},
        |a, width| {
            a.load_vector(width, Xmm(0), current(START));
            a.byte_signs(width, HITS, Xmm(0));
        },
    );
}

/// Compares the whole needle only where its first and its last character both match.
pub fn substring(a: &mut Assembler, unit: Size, needle_unit: Size) {
    let [scale, needle_scale] = [unit, needle_unit].map(|size| size.bits() / 8);
    let compare = if unit == S8 { VectorOp::PCMPEQB } else { VectorOp::PCMPEQW };
    const NEEDLE: Reg = Rsi;
    const LAST: Reg = R8;
    const SAVED: [Reg; 3] = [R9, R10, R11];
    let [candidate, index, byte] = SAVED;
    let (advance, missing, done, wide) = (a.label(), a.label(), a.label(), a.widest());
    SAVED.into_iter().for_each(|register| a.push(register));
    a.lea(S64, LAST, Rcx.at(-1));
    for (register, end) in [(Xmm(2), NEEDLE.at(0)), (Xmm(3), NEEDLE.at(0).indexed(LAST, needle_scale))] {
        a.movzx(needle_unit, byte, end);
        a.broadcast(unit, register, byte);
        a.repeat_low_word(wide, register);
    }
    a.zero(OFFSET);

    let next = a.here();
    a.lea(S64, candidate, current(START));
    a.load_vector(wide, Xmm(0), candidate.at(0));
    a.load_vector(wide, Xmm(1), candidate.at(0).indexed(LAST, scale));
    a.vector(compare, wide, Xmm(0), Xmm(0), Xmm(2));
    a.vector(compare, wide, Xmm(1), Xmm(1), Xmm(3));
    a.vector(VectorOp::PAND, wide, Xmm(0), Xmm(0), Xmm(1));
    a.byte_signs(wide, HITS, Xmm(0));
    a.and(S32, HITS, if unit == S8 { -1 } else { 0x5555_5555 });
    let next_hit = a.label();
    a.jump_if(Cond::NOT_ZERO, next_hit);
    a.bind(advance);
    a.add(S64, OFFSET, wide.bytes());
    a.cmp(S64, OFFSET, COUNT);
    a.jump_if(Cond::Below, next);
    a.bind(missing);
    a.mov(S64, OFFSET, COUNT);
    a.bind(done);
    SAVED.into_iter().rev().for_each(|register| a.pop(register));
    a.return_from(wide);

    let differs = a.here();
    a.lea(S32, byte, HITS.at(-1));
    a.and(S32, HITS, byte);
    a.jump_if(Cond::ZERO, advance);
    a.bind(next_hit);
    a.tzcnt(S32, candidate, HITS);
    a.add(S64, candidate, OFFSET);
    a.cmp(S64, candidate, COUNT);
    a.jump_if(Cond::AboveOrEqual, missing);
    a.add(S64, candidate, START);
    a.mov(S64, index, LAST);
    let next_byte = a.here();
    a.movzx(needle_unit, byte, NEEDLE.at(0).indexed(index, needle_scale));
    a.cmp(unit, candidate.at(0).indexed(index, scale), byte);
    a.jump_if(Cond::NotEqual, differs);
    a.dec(S64, index);
    a.jump_if(Cond::Greater, next_byte);
    a.mov(S64, OFFSET, candidate);
    a.sub(S64, OFFSET, START);
    a.jump(done);
}
