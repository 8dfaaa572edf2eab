//! Gives a phi back the type of the values that flow through it in disguise.
//!
//! ```text
//! phi(bits(x), bits(y), 0)   =>   bits(phi(x, y, 0.0))
//! ```
//!
//! A guest frame keeps its primitives in a `long[]`, so its variables reach loops as longs.

use calix_ir::{Constant, Conversion, Editor, Node, Op, Stamp, Type};
use rustc_hash::FxHashMap;

const DISGUISES: [(Conversion, Type); 2] = [(Conversion::ZeroExtend, Type::Int), (Conversion::Bits, Type::Double)];

pub fn run(e: &mut Editor) -> bool {
    DISGUISES.into_iter().fold(false, |changed, (conversion, ty)| unmask(e, conversion, ty) | changed)
}

fn unmask(e: &mut Editor, conversion: Conversion, ty: Type) -> bool {
    let phis = disguised_phis(e, conversion, ty);
    let mut plain = FxHashMap::default();
    for &phi in &phis {
        let (block, position) = (e.block_of(phi).expect("a phi has a block"), e.position(phi));
        plain.insert(phi, e.new_phi(block, &[], Stamp::of(ty), position));
    }
    for &phi in &phis {
        for input in e.inputs(phi).to_vec() {
            let input = e.resolve(input);
            let value = match e.op(input) {
                Op::Phi => plain[&input],
                Op::Const(bits) if ty == Type::Int => e.int(bits as i32),
                Op::Const(bits) => e.constant(Constant::Double(f64::from_bits(bits as u64))),
                _ => e.input(input, 0),
            };
            e.add_input(plain[&phi], value);
        }
    }
    for &phi in &phis {
        let disguised = e.convert(conversion, plain[&phi], Type::Long);
        e.replace(phi, disguised);
    }
    !phis.is_empty()
}

/// The phis that only such conversions, constants and each other lead to, and at least one conversion.
fn disguised_phis(e: &Editor, conversion: Conversion, ty: Type) -> Vec<Node> {
    let is_disguised = |node| e.op(node) == Op::Convert(conversion) && e.ty(e.input(node, 0)) == ty;
    let inputs = |phi| e.inputs(phi).iter().map(|&input| e.resolve(input));
    let all = e.reverse_postorder().into_iter().flat_map(|block| e.block(block).phis.iter().copied());
    let mut phis: Vec<Node> = all.filter(|&phi| e.op(phi) == Op::Phi && e.ty(phi) == Type::Long).collect();
    if !phis.iter().any(|&phi| inputs(phi).any(is_disguised)) {
        return Vec::new();
    }
    loop {
        let members: rustc_hash::FxHashSet<Node> = phis.iter().copied().collect();
        let fits = |input| match e.op(input) {
            Op::Const(bits) => ty != Type::Int || u32::try_from(bits).is_ok(),
            _ => is_disguised(input) || members.contains(&input),
        };
        phis.retain(|&phi| inputs(phi).all(fits) && !inputs(phi).all(|input| e.op(input).is_constant()));
        if phis.len() == members.len() {
            return phis;
        }
    }
}
