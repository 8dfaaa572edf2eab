//! `hash = 31 * hash + element`, for all elements. Each lane of a vector hashes every nth element with 31 to the nth.

use calix_ir::Kind;

use crate::x86::{Width::V128, *};

const NEXT: Reg = Rdi;
const COUNT: Reg = Rsi;
const HASH: Reg = Rax;

/// `Boolean` stands for unsigned bytes.
pub fn polynomial(a: &mut Assembler, kind: Kind) {
    let (wide, size) = (a.widest(), 1 << kind.size_log2());
    let lanes = wide.bytes() / 4;
    let (vectors, singly, done) = (a.label(), a.label(), a.label());
    a.mov(S32, HASH, Rdx);
    a.cmp(S32, COUNT, lanes);
    a.jump_if(Cond::AboveOrEqual, vectors);
    a.bind(singly);
    a.test(S32, COUNT, COUNT);
    a.jump_if(Cond::ZERO, done);
    let next = a.here();
    if kind == Kind::Byte {
        a.movsx(S32, S8, Rcx, NEXT.at(0));
    } else {
        a.movzx(Size::from_log2(kind.size_log2()), Rcx, NEXT.at(0));
    }
    a.sub(S32, Rcx, HASH);
    a.shl(S32, HASH, 5);
    a.add(S32, HASH, Rcx);
    a.add(S64, NEXT, size);
    a.dec(S32, COUNT);
    a.jump_if(Cond::NOT_ZERO, next);
    a.bind(done);
    a.ret();

    let (sums, elements, more) = (Xmm(0), Xmm(1), Xmm(2));
    let load = match kind {
        Kind::Boolean => VectorOp::PMOVZXBD,
        Kind::Byte => VectorOp::PMOVSXBD,
        Kind::Char => VectorOp::PMOVZXWD,
        _ => VectorOp::MOVUPS,
    };
    a.bind(vectors);
    a.zero_xmm(sums);
    // Only one product of a round waits for the round before, so the first loop takes several vectors at a time.
    for vectors in [4, 1] {
        let (test, power) = (a.label(), |vectors: i32| 31u32.wrapping_pow((vectors * lanes) as u32));
        let scale = |a: &mut Assembler, register: Xmm, vectors: i32| {
            let factors = a.vector_constant(&power(vectors).to_le_bytes().repeat(lanes as usize));
            a.vector(VectorOp::PMULLD, wide, register, register, factors);
        };
        a.jump(test);
        a.align(16);
        let next = a.here();
        for index in 0..vectors {
            let to = if index == 0 { elements } else { more };
            a.vector_unary(load, wide, to, NEXT.at(index * lanes * size));
            if index + 1 < vectors {
                scale(a, to, vectors - 1 - index);
            }
            if index > 0 {
                a.vector(VectorOp::PADDD, wide, elements, elements, to);
            }
        }
        scale(a, sums, vectors);
        a.vector(VectorOp::PADDD, wide, sums, sums, elements);
        a.imul(S32, HASH, power(vectors));
        a.add(S64, NEXT, vectors * lanes * size);
        a.sub(S32, COUNT, vectors * lanes);
        a.bind(test);
        a.cmp(S32, COUNT, vectors * lanes);
        a.jump_if(Cond::AboveOrEqual, next);
    }

    let weights = Vec::from_iter((0..lanes as u32).rev().flat_map(|age| 31u32.wrapping_pow(age).to_le_bytes()));
    let weights = a.vector_constant(&weights);
    a.vector(VectorOp::PMULLD, wide, sums, sums, weights);
    if wide == Width::V256 {
        a.vector_unary(VectorOp::EXTRACTI128.with(1), wide, elements, sums);
        a.vzeroupper();
        a.vector(VectorOp::PADDD, V128, sums, sums, elements);
    }
    for other_lanes in [0b01_00_11_10, 0b10_11_00_01] {
        a.vector_unary(VectorOp::PSHUFD.with(other_lanes), V128, elements, sums);
        a.vector(VectorOp::PADDD, V128, sums, sums, elements);
    }
    a.bits_from_xmm(S32, Rcx, sums);
    a.add(S32, HASH, Rcx);
    a.jump(singly);
}
