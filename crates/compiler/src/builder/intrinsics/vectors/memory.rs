//! Loads and stores, in arrays and memory segments. The API has checked their bounds, in code that was inlined.
//!
//! An access that the machine lacks is made lane by lane, with a branch around each lane that a mask may leave out.

use calix_classfile::BasicType;
use calix_ir::{
    Access, Binary, Comparison, Conversion, Editor, Inputs, Kind, Node, Op, Place, Species, Stamp, Type, VectorAccess,
};

use super::{Builder, Invocation};
use crate::KnownClass;
use crate::builder::flow::Outcome;
use crate::builder::intrinsics::raw_memory::place_in;
use crate::portable::{self, Portable};

/// The memory of a vector's lanes.
struct Lanes {
    species: Species,
    base: Node,
    offset: Node,
    indices: Indices,
    mask: Option<Node>,
}

/// How many lanes from the address each lane lies.
enum Indices {
    Adjacent,
    Vector(Node),
    Scalars(Inputs),
}

pub(super) fn load(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, base, offset, is_segment, _, index] = call.first();
    let class = b.box_class(class, length)?;
    let species = portable::in_memory(class.ty);
    let (access, address) = b.whole_access(species, [base, offset], is_segment, index);
    let loaded = b.e.load_vector(access, &address, species);
    let lanes = portable::from_memory(&mut b.e, loaded, class.ty);
    Some(b.pack(class, lanes))
}

pub(super) fn store(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, base, offset, is_segment, x, _, index] = call.first();
    let class = b.box_class(class, length)?;
    let x = b.unpack(class, x)?;
    let stored = portable::to_memory(&mut b.e, x);
    let (access, mut inputs) = b.whole_access(b.e.species(stored), [base, offset], is_segment, index);
    inputs.push(stored);
    b.effect(Op::VectorStore(access), &inputs, None, Stamp::VOID);
    Some(b.undefined)
}

pub(super) fn load_masked(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, mask_class, _, length, base, offset, _, mask, is_in_range] = call.first();
    let class = b.box_class(class, length)?;
    let (mask, whole) = (b.unpack_mask(class, mask_class, mask)?, Lanes::adjacent(class.species(), base, offset));
    // All lanes exist, so they may all be read.
    let lanes = if b.e.as_integer(is_in_range) == Some(1) {
        let (all, zero) = (b.load_lanes(&whole), b.e.splat(class.ty, 0));
        b.e.blend(mask, all, zero)
    } else {
        b.load_lanes(&whole.masked(&b.e, mask))
    };
    Some(b.pack(class, lanes))
}

pub(super) fn store_masked(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, mask_class, _, length, base, offset, _, x, mask] = call.first();
    let class = b.box_class(class, length)?;
    let (x, mask) = (b.unpack(class, x)?, b.unpack_mask(class, mask_class, mask)?);
    Some(b.store_lanes(&Lanes::adjacent(class.species(), base, offset).masked(&b.e, mask), x))
}

pub(super) fn gather(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, mask_class, _, length, index_class, base, offset, indices, mask, _, start, map, map_start] =
        call.first();
    let class = b.box_class(class, length)?;
    let mask = b.unpack_mask(class, mask_class, mask)?;
    // For bytes and shorts, the indices may not fit one vector, and the API passes none.
    let indices = if b.e.stamp(indices).is_null() {
        b.read_indices(class.species(), [base, start], [map, map_start])?
    } else {
        b.unpack_indices(index_class, length, indices)?
    };
    let lanes = b.load_lanes(&Lanes { indices, ..Lanes::adjacent(class.species(), base, offset).masked(&b.e, mask) });
    Some(b.pack(class, lanes))
}

pub(super) fn scatter(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, mask_class, _, length, index_class, base, offset, indices, x, mask] = call.first();
    let class = b.box_class(class, length)?;
    let (x, mask) = (b.unpack(class, x)?, b.unpack_mask(class, mask_class, mask)?);
    let indices = b.unpack_indices(index_class, length, indices)?;
    Some(b.store_lanes(&Lanes { indices, ..Lanes::adjacent(class.species(), base, offset).masked(&b.e, mask) }, x))
}

impl Lanes {
    fn adjacent(species: Species, base: Node, offset: Node) -> Self {
        Self { species, base, offset, indices: Indices::Adjacent, mask: None }
    }

    fn masked(self, e: &Editor, mask: Node) -> Self {
        Self { mask: Some(mask).filter(|&mask| e.as_splat(mask) != Some(-1)), ..self }
    }

    /// The access to all lanes at once, and its inputs.
    fn at_once(&self, first: Access, stored: Option<Node>) -> Option<(VectorAccess, Inputs)> {
        let indices = match self.indices {
            Indices::Adjacent => None,
            Indices::Vector(indices) => Some(indices),
            Indices::Scalars(_) => return None,
        };
        let access = VectorAccess { first, is_indexed: indices.is_some(), is_masked: self.mask.is_some() };
        Some((access, [self.base, self.offset].into_iter().chain(stored).chain(indices).chain(self.mask).collect()))
    }

    fn address_of(&self, e: &mut Editor, lane: u32) -> [Node; 2] {
        let index = match &self.indices {
            Indices::Adjacent => e.int(lane as i32),
            Indices::Vector(indices) => e.lane(*indices, lane),
            Indices::Scalars(indices) => indices[lane as usize],
        };
        let index = e.convert(Conversion::Numeric, index, Type::Long);
        let distance = e.binary_with(Binary::Mul, index, self.species.lane.size().into());
        [self.base, e.binary(Binary::Add, self.offset, distance)]
    }
}

impl Builder<'_> {
    /// An access to all lanes, and its address. As one to elements, it tells the back end that its index does not wrap.
    fn whole_access(
        &mut self,
        species: Species,
        [base, offset]: [Node; 2],
        is_segment: Node,
        index: Node,
    ) -> (VectorAccess, Inputs) {
        let is_array = self.e.as_integer(is_segment) == Some(0) && self.e.stamp(base).is_non_null();
        match self.element_kind(base).filter(|_| is_array) {
            Some(kind) => {
                let address = [base, self.e.convert(Conversion::Numeric, index, Type::Int), self.e.anchor_here()];
                (VectorAccess::whole(Access::plain(Place::Element, kind)), address[..].into())
            }
            None => (VectorAccess::whole(self.access_to(species, base)), [base, offset][..].into()),
        }
    }

    fn load_lanes(&mut self, from: &Lanes) -> Node {
        let access = self.access_to(from.species, from.base);
        match from.at_once(access, None) {
            Some((access, inputs)) if self.e.supports_load(access, from.species) => {
                self.e.load_vector(access, &inputs, from.species)
            }
            _ => (0..from.species.count()).fold(self.e.splat(from.species.vector(), 0), |vector, lane| {
                self.if_lane_is_set(from.mask, lane, vector, |b| {
                    let address = from.address_of(&mut b.e, lane);
                    let scalar = b.effect(Op::Load(access), &address, None, Stamp::of_kind(access.kind));
                    b.e.with_lane(vector, lane, scalar)
                })
            }),
        }
    }

    /// Gives a dead slot.
    fn store_lanes(&mut self, to: &Lanes, vector: Node) -> Node {
        let access = self.access_to(to.species, to.base);
        match to.at_once(access, Some(vector)) {
            Some((access, inputs)) if self.e.supports_store(access, to.species) => {
                let store = self.e.store_vector(access, &inputs);
                self.forget_what_is_killed_by(self.e.op(store));
            }
            _ => (0..to.species.count()).for_each(|lane| {
                self.if_lane_is_set(to.mask, lane, self.undefined, |b| {
                    let (address, scalar) = (to.address_of(&mut b.e, lane), b.e.lane(vector, lane));
                    let store = b.e.store(access, &address, scalar);
                    b.forget_what_is_killed_by(b.e.op(store));
                    b.undefined
                });
            }),
        }
        self.undefined
    }

    fn access_to(&self, species: Species, base: Node) -> Access {
        let kind = species.lane.kind();
        Access::plain(place_in(self, base, kind), kind)
    }

    /// The value that `build` gives where the lane is set, and else `otherwise`.
    fn if_lane_is_set(
        &mut self,
        mask: Option<Node>,
        lane: u32,
        otherwise: Node,
        build: impl FnOnce(&mut Self) -> Node,
    ) -> Node {
        let Some(mask) = mask else { return build(self) };
        let bits = self.e.bits_of(mask);
        let bit = self.e.binary_with(Binary::And, bits, 1 << lane);
        let is_clear = self.is_zero(bit);
        let mut outcomes =
            Vec::from_iter(self.split_off(!is_clear, 0.5).map(|flow| Outcome { flow, value: otherwise }));
        if self.e.current().is_some() {
            let value = build(self);
            outcomes.extend(self.outcome(value));
        }
        self.merge_outcomes(outcomes).expect("a lane is set or not")
    }

    fn unpack_indices(&mut self, mirror: Node, length: Node, indices: Node) -> Option<Indices> {
        let class = self.box_class(mirror, length)?;
        Some(Indices::Vector(self.unpack(class, indices)?))
    }

    /// Another thread may have changed the map since the API read it, so each index is checked again.
    fn read_indices(
        &mut self,
        species: Species,
        [array, start]: [Node; 2],
        [map, first]: [Node; 2],
    ) -> Option<Indices> {
        let (array, map) = (self.require_non_null(array)?, self.require_non_null(map)?);
        let (ints, check) = (self.host.known_class(KnownClass::Array(BasicType::Int)), self.e.anchor_here());
        let (map, length) = (self.refine(map, Stamp::exactly(ints), check), self.e.array_length(array));
        let mut indices = Inputs::new();
        for lane in 0..species.count() {
            let address = [map, self.e.binary_with(Binary::Add, first, lane.into()), check];
            let element = self.e.load(Access::plain(Place::Element, Kind::Int), &address, Stamp::of(Type::Int));
            let index = self.e.binary(Binary::Add, start, element);
            let is_within = self.e.compare(Comparison::Below, index, length);
            self.require(is_within)?;
            indices.push(index);
        }
        Some(Indices::Scalars(indices))
    }
}
