//! From one kind of lane to another.

use calix_ir::{Comparison, Lane, Node, Species};

use super::{Selector, sign, view};
use crate::lir::Value;
use crate::x86::operation::Source;
use crate::x86::packed::Extra;
use crate::x86::{Cpu, VectorOp as V};

const SIGN_EXTENSIONS: [V; 6] = [V::PMOVSXBW, V::PMOVSXBD, V::PMOVSXBQ, V::PMOVSXWD, V::PMOVSXWQ, V::PMOVSXDQ];
const ZERO_EXTENSIONS: [V; 6] = [V::PMOVZXBW, V::PMOVZXBD, V::PMOVZXBQ, V::PMOVZXWD, V::PMOVZXWQ, V::PMOVZXDQ];
const TRUNCATIONS: [V; 6] = [V::PMOVWB, V::PMOVDB, V::PMOVQB, V::PMOVDW, V::PMOVQW, V::PMOVQD];

/// The form for a pair of integers, from one of the tables above.
fn between(narrow: Lane, wide: Lane, forms: [V; 6]) -> V {
    use Lane::*;
    const PAIRS: [(Lane, Lane); 6] = [(I8, I16), (I8, I32), (I8, I64), (I16, I32), (I16, I64), (I32, I64)];
    forms[PAIRS.iter().position(|&pair| pair == (narrow, wide)).expect("the integers differ in size")]
}

impl Selector<'_> {
    /// An extension to a whole register reads no more than its source, and so may take a load.
    pub(super) fn convert_node(&mut self, node: Node, to: Species, is_signed: bool) -> Value {
        let (from, x) = (self.graph.species(node), self.value(node));
        if from.lane.is_floating() || to.lane.is_floating() || to.size() < from.size() {
            return self.convert_lanes(from, to, x);
        }
        let loaded = if to.size() >= 16 { self.absorb_vector_load(node) } else { None };
        let op = between(from.lane, to.lane, if is_signed { SIGN_EXTENSIONS } else { ZERO_EXTENSIONS });
        self.apply(op, to, loaded.unwrap_or(Source::Value(x)))
    }

    pub(super) fn convert_lanes(&mut self, from: Species, to: Species, x: Value) -> Value {
        use Lane::*;
        let op = match (from.lane, to.lane) {
            _ if from == to => return x,
            (I8 | I16, F32 | F64) | (F32 | F64, I8 | I16) => {
                let ints = self.convert_lanes(from, from.with(I32), x);
                return self.convert_lanes(from.with(I32), to, ints);
            }
            (F32 | F64, I32 | I64) => return self.floats_to_integers(from, to, x),
            (I32, F32) => V::CVTDQ2PS,
            (I32, F64) => V::CVTDQ2PD,
            (I64, F32) => V::CVTQQ2PS,
            (I64, F64) => V::CVTQQ2PD,
            (F32, F64) => V::CVTPS2PD,
            (F64, F32) => V::CVTPD2PS,
            _ if from.size() < to.size() => between(from.lane, to.lane, SIGN_EXTENSIONS),
            _ if self.cpu == Cpu::V4 => between(to.lane, from.lane, TRUNCATIONS),
            _ => return self.truncate(from, to, x),
        };
        self.change_size(op, from, to, x)
    }

    fn change_size(&mut self, op: V, from: Species, to: Species, x: Value) -> Value {
        let larger = if from.size() > to.size() { from } else { to };
        self.instruction(op, larger, to.vector(), None, x.into(), Extra::None)
    }

    /// Each half of the register gathers the low bytes of its lanes at its start.
    fn truncate(&mut self, from: Species, to: Species, x: Value) -> Value {
        let [wide, narrow] = [from, to].map(|s| i64::from(s.lane.size()));
        let halves = self.shuffle_bytes(from, x, |byte| byte % 16 / narrow * wide + byte % narrow);
        if from.size() <= 16 {
            return halves;
        }
        let upper = self.upper_half(from, halves);
        self.combine([V::PUNPCKLWD, V::PUNPCKLDQ, V::PUNPCKLQDQ][to.size().ilog2() as usize - 2], to, halves, upper)
    }

    /// The machine gives the least integer for all that does not fit. Java wants the greatest for what is too large,
    /// and zero for NaN.
    fn floats_to_integers(&mut self, from: Species, to: Species, x: Value) -> Value {
        let limit = 2f64.powi(to.lane.bits() as i32 - 1);
        let (forms, limit) = match from.lane {
            Lane::F32 => ([V::CVTTPS2DQ, V::CVTTPS2QQ], (limit as f32).to_bits().into()),
            _ => ([V::CVTTPD2DQ, V::CVTTPD2QQ], limit.to_bits() as i64),
        };
        let truncated = self.change_size(forms[usize::from(to.lane == Lane::I64)], from, to, x);
        let limit = self.splat(from, limit);
        let exceptions = [
            (self.compare_lanes(Comparison::LessOrEqual, true, from, limit, x), !sign(to)),
            (self.unordered(from, x, x), 0),
        ];
        exceptions.into_iter().fold(truncated, |others, (mask, result)| {
            let (mask, result) = (self.convert_mask(from, to, mask), self.splat(to, result));
            self.blend(to, mask, result, others)
        })
    }

    /// The same bytes, cut off or filled up with zeros. An instruction clears what lies above its own width.
    pub(super) fn resize(&mut self, from: Species, to: Species, x: Value) -> Value {
        if to.size() <= from.size() {
            return x;
        } else if from.size() >= 16 {
            return self.instruction(V::MOVUPS, from, to.vector(), None, x.into(), Extra::None);
        }
        let own_bytes = self.table(view(from, Lane::I8), |byte| -i64::from(byte < from.size().into()));
        self.instruction(V::PAND, from, to.vector(), Some(x), own_bytes.into(), Extra::None)
    }
}
