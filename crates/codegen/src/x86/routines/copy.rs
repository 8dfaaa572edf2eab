//! Routines that write. A range is covered by pieces that overlap in the middle, so each size has few branches.

use calix_layout::space;

use crate::x86::abi::FLOAT_SCRATCH;
use crate::x86::{Width::V128, *};

const TO: Reg = Rdi;
const FROM: Reg = Rsi;
const COUNT: Reg = Rdx;

/// The last `size` bytes of the range at `start`.
fn tail(start: Reg, size: i32) -> Mem {
    start.at(-size).indexed(COUNT, 1)
}

/// Emits what `piece` does with the largest integer that fits, for counts below 16.
fn below_a_vector(a: &mut Assembler, mut piece: impl FnMut(&mut Assembler, Size, i32)) {
    for size in [S64, S32, S16, S8] {
        let (smaller, bytes) = (a.label(), i32::from(size.bits() / 8));
        a.cmp(S32, COUNT, bytes);
        a.jump_if(Cond::Below, smaller);
        piece(a, size, bytes);
        a.ret();
        a.bind(smaller);
    }
    a.ret();
}

/// Sets `rax` to the first offset from which the target's vectors are aligned.
fn way_to_alignment(a: &mut Assembler, width: Width) {
    a.mov(S32, Rax, TO);
    a.neg(S32, Rax);
    a.and(S32, Rax, width.bytes() - 1);
}

pub fn bytes(a: &mut Assembler) {
    let (vectors, overlaps) = (a.label(), a.label());
    a.cmp(S64, COUNT, 16);
    a.jump_if(Cond::AboveOrEqual, vectors);
    below_a_vector(a, |a, size, bytes| {
        a.movzx(size, Rax, FROM.at(0));
        a.movzx(size, Rcx, tail(FROM, bytes));
        a.mov(size, TO.at(0), Rax);
        a.mov(size, tail(TO, bytes), Rcx);
    });

    a.bind(vectors);
    let (wide, step) = (a.widest_store(), a.widest_store().bytes());
    let mut tiers = vec![(V128, 1), (V128, 2), (a.widest(), 2), (wide, 2)];
    tiers.dedup();
    for (width, each_end) in tiers {
        let (larger, size) = (a.label(), width.bytes());
        a.cmp(S64, COUNT, 2 * each_end * size);
        a.jump_if(Cond::Above, larger);
        let pieces = |start: Reg| (0..each_end).flat_map(move |n| [start.at(n * size), tail(start, (n + 1) * size)]);
        (0..).zip(pieces(FROM)).for_each(|(n, piece)| a.load_vector(width, Xmm(n), piece));
        (0..).zip(pieces(TO)).for_each(|(n, piece)| a.store_vector(width, piece, Xmm(n)));
        a.return_from(width);
        a.bind(larger);
    }

    // Two vectors at a time, away from the overlap. The pair at the far end is read first and written last, and so is
    // the first vector of a forward copy, whose other stores are aligned.
    let load = |a: &mut Assembler, first: u8, at: Mem| {
        a.load_vector(wide, Xmm(first), at);
        a.load_vector(wide, Xmm(first + 1), at.plus(step));
    };
    let store = |a: &mut Assembler, at: Mem, first: u8| {
        a.store_vector(wide, at, Xmm(first));
        a.store_vector(wide, at.plus(step), Xmm(first + 1));
    };
    a.mov(S64, Rax, TO);
    a.sub(S64, Rax, FROM);
    a.cmp(S64, Rax, COUNT);
    a.lea(S64, COUNT, COUNT.at(-2 * step));
    a.jump_if(Cond::Below, overlaps);
    load(a, 2, tail(FROM, 0));
    a.load_vector(wide, FLOAT_SCRATCH, FROM.at(0));
    way_to_alignment(a, wide);
    a.align(16);
    let forward = a.here();
    load(a, 0, FROM.at(0).indexed(Rax, 1));
    store(a, TO.at(0).indexed(Rax, 1), 0);
    a.add(S64, Rax, 2 * step);
    a.cmp(S64, Rax, COUNT);
    a.jump_if(Cond::Below, forward);
    store(a, tail(TO, 0), 2);
    a.store_vector(wide, TO.at(0), FLOAT_SCRATCH);
    a.return_from(wide);

    a.bind(overlaps);
    load(a, 2, FROM.at(0));
    a.align(16);
    let backward = a.here();
    load(a, 0, tail(FROM, 0));
    store(a, tail(TO, 0), 0);
    a.sub(S64, COUNT, 2 * step);
    a.jump_if(Cond::Above, backward);
    store(a, TO.at(0), 2);
    a.return_from(wide);
}

/// The cards may come first, as the collector cannot run in between.
pub fn references(a: &mut Assembler) {
    let copy = a.label();
    a.test(S64, COUNT, COUNT);
    a.jump_if(Cond::ZERO, copy);
    a.mov(S64, Rax, TO);
    a.lea(S64, Rcx, tail(TO, 1));
    a.shr(S64, Rax, space::CARD_SHIFT);
    a.shr(S64, Rcx, space::CARD_SHIFT);
    let next = a.here();
    a.dirty_card(Rax);
    a.inc(S64, Rax);
    a.cmp(S64, Rax, Rcx);
    a.jump_if(Cond::BelowOrEqual, next);
    a.bind(copy);
    bytes(a);
}

pub fn fill(a: &mut Assembler) {
    const PATTERN: Reg = Rsi;
    let (vectors, wide) = (a.label(), a.widest_store());
    a.cmp(S64, COUNT, 16);
    a.jump_if(Cond::AboveOrEqual, vectors);
    below_a_vector(a, |a, size, bytes| {
        a.mov(size, TO.at(0), PATTERN);
        a.mov(size, tail(TO, bytes), PATTERN);
    });
    a.bind(vectors);
    a.broadcast(S64, Xmm(0), PATTERN);
    for width in [V128, Width::V256, Width::V512].into_iter().filter(|&width| width <= wide) {
        let longer = a.label();
        a.repeat_low_word(width, Xmm(0));
        a.store_vector(width, TO.at(0), Xmm(0));
        a.cmp(S64, COUNT, 2 * width.bytes());
        a.jump_if(Cond::Above, longer);
        a.store_vector(width, tail(TO, width.bytes()), Xmm(0));
        a.return_from(width);
        a.bind(longer);
    }

    // The target is aligned to its elements, so the pattern keeps its place.
    a.sub(S64, COUNT, wide.bytes());
    way_to_alignment(a, wide);
    a.align(16);
    let next = a.here();
    a.store_vector(wide, TO.at(0).indexed(Rax, 1), Xmm(0));
    a.add(S64, Rax, wide.bytes());
    a.cmp(S64, Rax, COUNT);
    a.jump_if(Cond::Below, next);
    a.store_vector(wide, tail(TO, 0), Xmm(0));
    a.return_from(wide);
}

/// Emits `eight` for groups of elements, the last of which overlaps, or else `one` for each element; both find their
/// index in `rax`. `eight` may jump to its label to go on one by one, and `one` to its label to stop. The routine
/// returns the number of elements done.
fn convert(a: &mut Assembler, eight: impl Fn(&mut Assembler, Label), one: impl Fn(&mut Assembler, Label)) {
    let (singly, done) = (a.label(), a.label());
    a.zero(Rax);
    a.lea(S64, R8, COUNT.at(-8));
    a.test(S64, R8, R8);
    a.jump_if(Cond::Sign, singly);
    a.align(16);
    let next = a.here();
    eight(a, singly);
    a.add(S64, Rax, 8);
    a.cmp(S64, Rax, R8);
    a.jump_if(Cond::Below, next);
    a.mov(S64, Rax, R8);
    eight(a, singly);
    a.mov(S64, Rax, COUNT);
    a.ret();

    let next = a.here();
    one(a, done);
    a.inc(S64, Rax);
    a.bind(singly);
    a.cmp(S64, Rax, COUNT);
    a.jump_if(Cond::Below, next);
    a.bind(done);
    a.ret();
}

pub fn inflate(a: &mut Assembler) {
    let (to, from) = (TO.at(0).indexed(Rax, 2), FROM.at(0).indexed(Rax, 1));
    let eight = |a: &mut Assembler, _| {
        a.vector_unary(VectorOp::PMOVZXBW, V128, Xmm(0), from);
        a.store_vector(V128, to, Xmm(0));
    };
    convert(a, eight, |a, _| {
        a.movzx(S8, Rcx, from);
        a.mov(S16, to, Rcx);
    });
}

pub fn narrow(a: &mut Assembler) {
    const FORBIDDEN: Reg = Rcx;
    let (to, from) = (TO.at(0).indexed(Rax, 1), FROM.at(0).indexed(Rax, 2));
    a.broadcast(S16, Xmm(1), FORBIDDEN);
    let eight = |a: &mut Assembler, singly| {
        a.load_vector(V128, Xmm(0), from);
        a.vector_unary(VectorOp::PTEST, V128, Xmm(0), Xmm(1));
        a.jump_if(Cond::NOT_ZERO, singly);
        a.vector(VectorOp::PACKUSWB, V128, Xmm(0), Xmm(0), Xmm(0));
        a.bits_from_xmm(S64, to, Xmm(0));
    };
    convert(a, eight, |a, done| {
        a.movzx(S16, R8, from);
        a.test(S32, R8, FORBIDDEN);
        a.jump_if(Cond::NOT_ZERO, done);
        a.mov(S8, to, R8);
    });
}
