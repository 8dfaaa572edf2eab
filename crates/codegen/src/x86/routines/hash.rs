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

    let (sums, elements, factors) = (Xmm(0), Xmm(1), Xmm(2));
    let load_powers = |a: &mut Assembler, exponent_of: &dyn Fn(u32) -> u32| {
        let powers = (0..lanes as u32).flat_map(|lane| 31u32.wrapping_pow(exponent_of(lane)).to_le_bytes());
        let table = a.data(32, &powers.collect::<Vec<_>>());
        a.load_vector(wide, factors, Mem::of(table));
    };
    a.bind(vectors);
    load_powers(a, &|_| lanes as u32);
    a.zero_xmm(sums);
    a.align(16);
    let next = a.here();
    match kind {
        Kind::Boolean => a.vector_unary(VectorOp::PMOVZXBD, wide, elements, NEXT.at(0)),
        Kind::Byte => a.vector_unary(VectorOp::PMOVSXBD, wide, elements, NEXT.at(0)),
        Kind::Char => a.vector_unary(VectorOp::PMOVZXWD, wide, elements, NEXT.at(0)),
        _ => a.load_vector(wide, elements, NEXT.at(0)),
    }
    a.vector(VectorOp::PMULLD, wide, sums, sums, factors);
    a.vector(VectorOp::PADDD, wide, sums, sums, elements);
    a.imul(S32, HASH, 31u32.wrapping_pow(lanes as u32));
    a.add(S64, NEXT, lanes * size);
    a.sub(S32, COUNT, lanes);
    a.cmp(S32, COUNT, lanes);
    a.jump_if(Cond::AboveOrEqual, next);

    load_powers(a, &|lane| lanes as u32 - 1 - lane);
    a.vector(VectorOp::PMULLD, wide, sums, sums, factors);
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
