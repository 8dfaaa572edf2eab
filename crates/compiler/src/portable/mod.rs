//! Vector operations for any machine: what it lacks is composed of what every one has.

mod bits;
mod lanes;

use calix_ir::{
    Binary, Bounded, Comparison, Conversion, Division, Editor, Lane, Node, Op, Species, Type, Unary, Vector,
};

pub use self::bits::{compress_bits, expand_bits, reverse_bits};

pub trait Portable {
    /// As [`Editor::vector`], whether the machine has the operation or not.
    fn compute(&mut self, op: Vector, inputs: &[Node], ty: Type) -> Node;

    fn combine(&mut self, op: Binary, x: Node, y: Node) -> Node;

    /// With the same constant in every lane on the right.
    fn combine_with(&mut self, op: Binary, x: Node, y: i64) -> Node;

    fn reinterpret(&mut self, x: Node, to: Species) -> Node;

    fn lane(&mut self, x: Node, index: u32) -> Node;

    fn with_lane(&mut self, x: Node, index: u32, scalar: Node) -> Node;

    /// A permutation where the mask is true, and zero elsewhere.
    fn permute_or_zero(&mut self, x: Node, indices: Node, mask: Node) -> Node;

    /// A long with a bit for each lane of a mask.
    fn bits_of(&mut self, mask: Node) -> Node;

    /// The mask of the first `count` lanes, which are at most all.
    fn first_lanes(&mut self, species: Species, count: Node) -> Node;
}

impl Portable for Editor<'_> {
    fn compute(&mut self, op: Vector, inputs: &[Node], ty: Type) -> Node {
        let node = on_scalars(self, op, inputs).unwrap_or_else(|| self.vector(op, inputs, ty));
        // The simplifier may have found another operation.
        if self.op(node) != Op::Vector(op) || self.supports(op, self.ty(inputs[0]), ty) {
            return node;
        }
        match (op, inputs) {
            (Vector::Unary(Unary::LeadingZeros), &[x]) => bits::leading_zeros(self, x),
            (Vector::Unary(Unary::TrailingZeros), &[x]) => bits::trailing_zeros(self, x),
            (Vector::Binary(Binary::RotateLeft), &[x, counts]) => bits::rotate_left(self, x, counts),
            (Vector::Binary(op @ (Binary::Shl | Binary::Shr | Binary::UShr)), &[x, counts]) => {
                bits::shift(self, op, x, counts)
            }
            (Vector::Bounded(op), &[x, y]) => bounded(self, op, x, y),
            (Vector::PermuteTwo, &[x, y, indices]) => lanes::permute_two(self, x, y, indices),
            (Vector::Compress, &[x, mask]) => lanes::compress(self, x, mask),
            (Vector::Expand, &[x, mask]) => lanes::expand(self, x, mask),
            (Vector::FusedMultiplyAdd, _) => {
                lane_by_lane(self, inputs, ty, |e, scalars, ty| e.pure(Op::FusedMultiplyAdd, scalars, ty))
            }
            (Vector::Convert, _) => {
                lane_by_lane(self, inputs, ty, |e, scalars, ty| e.convert(Conversion::Numeric, scalars[0], ty))
            }
            _ => unreachable!("every machine has {op:?} on {ty}"),
        }
    }

    fn combine(&mut self, op: Binary, x: Node, y: Node) -> Node {
        self.compute(Vector::Binary(op), &[x, y], self.ty(x))
    }

    fn combine_with(&mut self, op: Binary, x: Node, y: i64) -> Node {
        let y = self.splat(self.ty(x), y);
        self.combine(op, x, y)
    }

    fn reinterpret(&mut self, x: Node, to: Species) -> Node {
        // The API takes a part of a vector by moving it to the front, and blending zeros in behind it.
        let kept = (to.size() / self.species(x).lane.size()) as usize;
        let source = match (self.op(x), self.inputs(x)) {
            (Op::Vector(Vector::Blend), &[mask, chosen, _])
                if self.as_lanes(mask).is_some_and(|lanes| lanes.iter().take(kept.max(1)).all(|&lane| lane != 0)) =>
            {
                chosen
            }
            _ => x,
        };
        self.vector(Vector::Reinterpret, &[source], to.vector())
    }

    fn lane(&mut self, x: Node, index: u32) -> Node {
        self.vector(Vector::Extract(index as u8), &[x], self.species(x).lane.ty())
    }

    fn with_lane(&mut self, x: Node, index: u32, scalar: Node) -> Node {
        let species = self.species(x);
        let is_it = Vec::from_iter((0..species.count()).map(|lane| i64::from(lane == index)));
        let (mask, everywhere) = (self.lanes(species.mask(), &is_it), self.broadcast(scalar, species));
        self.blend(mask, everywhere, x)
    }

    fn permute_or_zero(&mut self, x: Node, indices: Node, mask: Node) -> Node {
        let (permuted, zero) = (lanes::permute(self, x, indices), self.splat(self.ty(x), 0));
        self.blend(mask, permuted, zero)
    }

    fn bits_of(&mut self, mask: Node) -> Node {
        self.vector(Vector::MaskToBits, &[mask], Type::Long)
    }

    fn first_lanes(&mut self, species: Species, count: Node) -> Node {
        let species = species.integral();
        let count = self.convert(Conversion::Numeric, count, species.lane.ty());
        let (iota, counts) = (self.iota(species), self.broadcast(count, species));
        self.compare_lanes(Comparison::Less, iota, counts)
    }
}

/// Divides integers. The check proves that no lane of `y` is zero.
pub fn divide(e: &mut Editor, x: Node, y: Node, check: Node) -> Node {
    lane_by_lane(e, &[x, y], e.ty(x), |e, scalars, _| e.divide(Division::Quotient, scalars[0], scalars[1], check))
}

/// How a vector or a mask lies in an array. A mask is a row of booleans.
pub fn in_memory(ty: Type) -> Species {
    let species = ty.species().expect("the type has lanes");
    if ty.is_mask() { species.with(Lane::I8) } else { species }
}

pub fn to_memory(e: &mut Editor, lanes: Node) -> Node {
    if !e.ty(lanes).is_mask() {
        return lanes;
    }
    let bytes = in_memory(e.ty(lanes));
    let mask = e.vector(Vector::Convert, &[lanes], bytes.mask());
    let [one, zero] = [1, 0].map(|truth| e.splat(bytes.vector(), truth));
    e.blend(mask, one, zero)
}

pub fn from_memory(e: &mut Editor, loaded: Node, ty: Type) -> Node {
    if !ty.is_mask() {
        return loaded;
    }
    let mask = is_non_zero(e, loaded);
    e.vector(Vector::Convert, &[mask], ty)
}

fn is_non_zero(e: &mut Editor, x: Node) -> Node {
    let zero = e.splat(e.ty(x), 0);
    let is_zero = e.compare_lanes(Comparison::Equal, x, zero);
    e.not_lanes(is_zero)
}

/// The arithmetic on the count of a rotation. If all lanes have the same count, the shifts must still see that.
fn on_scalars(e: &mut Editor, op: Vector, inputs: &[Node]) -> Option<Node> {
    let x = (e.op(inputs[0]) == Op::Vector(Vector::Broadcast)).then(|| e.input(inputs[0], 0))?;
    let scalar = match op {
        Vector::Unary(Unary::Neg) => e.unary(Unary::Neg, x),
        Vector::Binary(Binary::And) => e.binary_with(Binary::And, x, e.as_splat(inputs[1])?),
        _ => return None,
    };
    Some(e.broadcast(scalar, e.species(inputs[0])))
}

fn lane_by_lane(
    e: &mut Editor,
    inputs: &[Node],
    ty: Type,
    compute: impl Fn(&mut Editor, &[Node], Type) -> Node,
) -> Node {
    let mut result = e.splat(ty, 0);
    for index in 0..e.species(result).count() {
        let scalars: Vec<_> = inputs.iter().map(|&input| e.lane(input, index)).collect();
        let scalar = compute(e, &scalars, e.species(result).lane.ty());
        result = e.with_lane(result, index, scalar);
    }
    result
}

fn bounded(e: &mut Editor, op: Bounded, x: Node, y: Node) -> Node {
    let ty = e.ty(x);
    match op {
        Bounded::UnsignedMin | Bounded::UnsignedMax => {
            let is_below = e.compare_lanes(Comparison::Below, x, y);
            if op == Bounded::UnsignedMin { e.blend(is_below, x, y) } else { e.blend(is_below, y, x) }
        }
        Bounded::UnsignedSaturatingAdd => {
            let room = e.not_lanes(x);
            let step = e.compute(Vector::Bounded(Bounded::UnsignedMin), &[y, room], ty);
            e.combine(Binary::Add, x, step)
        }
        Bounded::UnsignedSaturatingSub => {
            let larger = e.compute(Vector::Bounded(Bounded::UnsignedMax), &[x, y], ty);
            e.combine(Binary::Sub, larger, y)
        }
        Bounded::SaturatingAdd | Bounded::SaturatingSub => {
            // A result has wrapped if it lies on the other side of `x` than the sign of `y` calls for.
            let (zero, adds) = (e.splat(ty, 0), op == Bounded::SaturatingAdd);
            let wrapped = e.combine(if adds { Binary::Add } else { Binary::Sub }, x, y);
            let [low, high] = if adds { [y, zero] } else { [zero, y] };
            let should_fall = e.compare_lanes(Comparison::Less, low, high);
            let has_fallen = e.compare_lanes(Comparison::Less, wrapped, x);
            let lowest = i64::MIN >> (64 - e.species(x).lane.bits());
            let [lowest, highest] = [lowest, !lowest].map(|limit| e.splat(ty, limit));
            let (has_wrapped, limit) =
                (e.lanewise(Binary::Xor, should_fall, has_fallen), e.blend(should_fall, lowest, highest));
            e.blend(has_wrapped, limit, wrapped)
        }
    }
}
