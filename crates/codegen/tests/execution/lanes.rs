//! The vectors and masks of the random programs. They are there to be moved, spilled and saved, so they do little.

use calix_ir::*;

use crate::programs::{Program, Sort};
use crate::world;

impl Program<'_> {
    pub fn declare_lanes(&mut self) {
        let count = self.random.pick(&[1, 2, 4, 8, 16]);
        let species = [Lane::I8, Lane::I32, Lane::I64].map(|lane| Species::new(lane, count));
        for _ in 0..self.random.pick(&[3, 12, 50]) {
            let s = self.random.pick(&species);
            let ty = self.random.pick(&[s.vector(), s.vector(), s.mask()]);
            if self.e.supports_type(ty) {
                let value = self.lanes(ty, 1);
                self.declare(Sort::Lanes(ty), value);
            }
        }
    }

    pub fn lanes(&mut self, ty: Type, depth: u32) -> Node {
        let s = ty.species().expect("the type has lanes");
        let known = self.variable(Sort::Lanes(ty)).map(|variable| self.variables[variable]);
        match (self.random.below(if depth == 0 { 4 } else { 10 }), known) {
            (0, _) => {
                let lanes: Vec<_> = (0..s.count()).map(|_| self.random.pick(&[0, 0, -1, 77])).collect();
                self.e.lanes(ty, &lanes)
            }
            (1..4, Some(known)) => known,
            (1..5, _) => {
                let (op, scalar) =
                    if ty.is_mask() { (Vector::BitsToMask, Type::Long) } else { (Vector::Broadcast, s.lane.ty()) };
                let scalar = self.expression(scalar, 0);
                self.e.vector(op, &[scalar], ty)
            }
            (5, _) => {
                let (x, y, test) = (self.lanes(ty, depth - 1), self.lanes(ty, 0), self.condition(0));
                self.e.select(test, x, y)
            }
            (6 | 7, _) => {
                let [x, y] = [depth - 1, 0].map(|depth| self.lanes(s.vector(), depth));
                if ty.is_mask() {
                    return self.e.compare_lanes(Comparison::Less, x, y);
                }
                let mask = self.lanes(s.mask(), depth - 1);
                self.e.blend(mask, x, y)
            }
            (8, _) if !ty.is_mask() && self.e.supports_type(s.with(Lane::I64).vector()) => {
                let longs = self.lanes(s.with(Lane::I64).vector(), depth - 1);
                self.e.vector(self.random.pick(&[Vector::Reinterpret, Vector::Convert]), &[longs], ty)
            }
            _ => {
                let (x, y) = (self.lanes(ty, depth - 1), self.lanes(ty, depth - 1));
                self.e.lanewise(if ty.is_mask() { Binary::Xor } else { Binary::Add }, x, y)
            }
        }
    }

    /// What a frame state holds for a variable.
    pub fn describe(&mut self, number: u32, value: Node) -> Node {
        let ty = self.e.ty(value);
        let Some(s) = ty.species() else { return value };
        let kind = if ty.is_mask() { Kind::Boolean } else { s.lane.kind() };
        let (class, slots) = (world::array_of(kind), vec![Slot::element(kind, 0)]);
        let shape = self.e.intern_shape(Shape { class, length: Some(s.count()), slots, cache: None });
        self.e.virtual_object(Op::Virtual { number, shape }, &[value])
    }
}
