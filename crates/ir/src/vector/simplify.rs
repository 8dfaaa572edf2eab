//! Makes the nodes of vectors, folded and simplified.

use super::{Species, Vector, VectorAccess, fold};
use crate::{Binary, Comparison, Conversion, Editor, Graph, Node, Op, Stamp, Type, Unary};

impl Editor<'_> {
    pub fn vector(&mut self, op: Vector, inputs: &[Node], ty: Type) -> Node {
        self.pure(Op::Vector(op), inputs, ty)
    }

    /// A constant vector or mask, from the low bits of each lane. A mask is true wherever they are not zero.
    pub fn lanes(&mut self, ty: Type, lanes: &[i64]) -> Node {
        let species = ty.species().expect("a scalar has no lanes");
        assert_eq!(lanes.len(), species.count() as usize);
        let normal = |&bits: &i64| if ty.is_mask() { -i64::from(bits != 0) } else { species.lane.wrap(bits) };
        let id = self.intern_lanes(lanes.iter().map(normal).collect());
        self.intern(Op::Lanes(id), &[], None, Stamp::of(ty))
    }

    /// A constant with the same bits in each lane.
    pub fn splat(&mut self, ty: Type, bits: i64) -> Node {
        self.lanes(ty, &vec![bits; ty.species().map_or(0, Species::count) as usize])
    }

    /// The integers from zero up.
    pub fn iota(&mut self, species: Species) -> Node {
        self.lanes(species.vector(), &Vec::from_iter(0..species.count().into()))
    }

    pub fn broadcast(&mut self, scalar: Node, species: Species) -> Node {
        self.vector(Vector::Broadcast, &[scalar], species.vector())
    }

    pub fn lanewise(&mut self, op: Binary, x: Node, y: Node) -> Node {
        self.vector(Vector::Binary(op), &[x, y], self.ty(x))
    }

    pub fn not_lanes(&mut self, x: Node) -> Node {
        self.vector(Vector::Unary(Unary::Not), &[x], self.ty(x))
    }

    pub fn compare_lanes(&mut self, comparison: Comparison, x: Node, y: Node) -> Node {
        self.vector(Vector::Compare(comparison), &[x, y], self.species(x).mask())
    }

    pub fn blend(&mut self, mask: Node, if_true: Node, if_false: Node) -> Node {
        self.vector(Vector::Blend, &[mask, if_true, if_false], self.ty(if_true))
    }

    pub fn load_vector(&mut self, access: VectorAccess, inputs: &[Node], species: Species) -> Node {
        let (access, inputs) = self.without_full_mask(access, inputs);
        self.append(Op::VectorLoad(access), inputs, None, Stamp::of(species.vector()))
    }

    pub fn store_vector(&mut self, access: VectorAccess, inputs: &[Node]) -> Node {
        let (access, inputs) = self.without_full_mask(access, inputs);
        self.append(Op::VectorStore(access), inputs, None, Stamp::VOID)
    }

    pub(crate) fn simplify_vector(&mut self, op: Vector, inputs: &[Node], ty: Type) -> Option<Node> {
        if let Some(constant) = self.fold_vector(op, inputs, ty) {
            return Some(constant);
        }
        let first = *inputs.first()?;
        let inner = if let Op::Vector(inner) = self.op(first) { Some((inner, self.input(first, 0))) } else { None };
        match (op, inner, inputs) {
            (Vector::Convert | Vector::Reinterpret, ..) if self.ty(first) == ty => Some(first),
            (Vector::Reinterpret, Some((Vector::Reinterpret, source)), _) => {
                let loses_nothing = self.species(first).size() >= self.species(source).size().min(ty.species()?.size());
                loses_nothing.then(|| self.vector(op, &[source], ty))
            }
            (Vector::Convert, Some((Vector::Convert, mask)), _) if ty.is_mask() => {
                self.supports(op, self.ty(mask), ty).then(|| self.vector(op, &[mask], ty))
            }
            (Vector::Unary(Unary::Not), Some((Vector::Unary(Unary::Not), x)), _) => Some(x),
            (Vector::BitsToMask, Some((Vector::MaskToBits, mask)), _) if self.ty(mask) == ty => Some(mask),
            (Vector::Extract(_), Some((Vector::Broadcast, scalar)), _) => {
                Some(self.narrow(self.species(first).lane.kind(), scalar))
            }
            (Vector::Blend, Some((Vector::Unary(Unary::Not), mask)), &[_, x, y]) => Some(self.blend(mask, y, x)),
            (Vector::Blend, _, &[mask, x, y]) => match self.as_splat(mask) {
                Some(0) => Some(y),
                all => (all.is_some() || x == y).then_some(x),
            },
            (Vector::Shift(_), _, &[x, count]) if self.as_integer(count) == Some(0) => Some(x),
            (Vector::Binary(op), _, &[x, y]) if !self.species(x).lane.is_floating() => self.simplify_lanewise(op, x, y),
            _ => None,
        }
    }

    fn simplify_lanewise(&mut self, op: Binary, x: Node, y: Node) -> Option<Node> {
        use Binary::*;
        match (op, self.as_splat(y)) {
            (Add | Mul | Min | Max | And | Or | Xor, _) if self.op(x).is_constant() && !self.op(y).is_constant() => {
                Some(self.lanewise(op, y, x))
            }
            (Add | Sub | Or | Xor | Shl | Shr | UShr | RotateLeft, Some(0)) | (And, Some(-1)) | (Mul, Some(1)) => {
                Some(x)
            }
            (And | Mul, Some(0)) | (Or, Some(-1)) => Some(y),
            (Shl | Shr | UShr, Some(count)) => {
                let count = self.int(count as i32);
                Some(self.vector(Vector::Shift(op), &[x, count], self.ty(x)))
            }
            (Shl | Shr | UShr, None) if self.op(y) == Op::Vector(Vector::Broadcast) => {
                let count = self.vector(Vector::Extract(0), &[y], self.species(y).lane.ty());
                let count = if self.ty(count) == Type::Int {
                    count
                } else {
                    self.convert(Conversion::Numeric, count, Type::Int)
                };
                Some(self.vector(Vector::Shift(op), &[x, count], self.ty(x)))
            }
            (Xor, Some(-1)) => Some(self.not_lanes(x)),
            (And | Or | Min | Max, _) if x == y => Some(x),
            _ => None,
        }
    }

    fn fold_vector(&mut self, op: Vector, inputs: &[Node], ty: Type) -> Option<Node> {
        let lanes_of = |&input: &Node| match self.op(input) {
            Op::Const(bits) => Some(vec![bits]),
            _ => self.as_lanes(input).map(<[_]>::to_vec),
        };
        let constants = inputs.iter().map(lanes_of).collect::<Option<Vec<_>>>()?;
        let lanes = fold(op, self.ty(inputs[0]), ty, &Vec::from_iter(constants.iter().map(Vec::as_slice)))?;
        Some(if ty.species().is_some() { self.lanes(ty, &lanes) } else { self.number(ty, lanes[0]) })
    }
}

impl Graph {
    /// That of a vector or a mask.
    pub fn species(&self, node: Node) -> Species {
        self.ty(node).species().expect("the value has lanes")
    }

    /// The lanes of a constant vector or mask.
    pub fn as_lanes(&self, node: Node) -> Option<&[i64]> {
        if let Op::Lanes(id) = self.op(node) { Some(self.lanes_of(id)) } else { None }
    }

    /// What each lane of a constant holds, if they are all equal.
    pub fn as_splat(&self, node: Node) -> Option<i64> {
        let lanes = self.as_lanes(node)?;
        lanes.iter().all(|&lane| lane == lanes[0]).then(|| lanes[0])
    }

    /// The same access, less a mask that is all true.
    pub fn without_full_mask<'a>(&self, access: VectorAccess, inputs: &'a [Node]) -> (VectorAccess, &'a [Node]) {
        match inputs {
            [rest @ .., mask] if access.is_masked && self.as_splat(*mask) == Some(-1) => {
                (VectorAccess { is_masked: false, ..access }, rest)
            }
            _ => (access, inputs),
        }
    }
}
