//! The objects of the API. A vector, a mask or a shuffle has one field, its *payload*: an array that nothing changes.

use calix_classfile::BasicType;
use calix_code::ClassId;
use calix_ir::{Access, Constant, Kind, Lane, Node, Op, Place, Shape, ShapeId, Slot, Species, Stamp, Type};
use calix_layout::object::HEADER_SIZE;

use super::Builder;
use crate::KnownClass;
use crate::builder::vector_api::PACKAGE;

/// How the names of the classes start, as in `Float256Vector` and `Float256Vector$Float256Mask`.
const LANES: [(&str, Lane, BasicType); 6] = [
    ("Byte", Lane::I8, BasicType::Byte),
    ("Short", Lane::I16, BasicType::Short),
    ("Int", Lane::I32, BasicType::Int),
    ("Long", Lane::I64, BasicType::Long),
    ("Float", Lane::F32, BasicType::Float),
    ("Double", Lane::F64, BasicType::Double),
];

/// A class of vectors, masks or shuffles.
#[derive(Clone, Copy)]
pub(super) struct BoxClass {
    id: ClassId,
    shape: ShapeId,
    /// What an instance holds. That of a shuffle is a vector of integers.
    pub ty: Type,
}

impl BoxClass {
    pub fn species(self) -> Species {
        self.ty.species().expect("a box holds lanes")
    }
}

impl Builder<'_> {
    /// The class that a mirror stands for, whose instances have `length` lanes.
    pub(super) fn box_class(&mut self, mirror: Node, length: Node) -> Option<BoxClass> {
        let Some((id, count)) = self.constant_class(mirror).zip(self.e.as_integer(length)) else {
            return self.leave_in_java(format_args!("the species is not a constant"));
        };
        let info = self.host.class(id);
        let name = info.name.strip_prefix(PACKAGE.as_bytes())?;
        let &(_, lane, _) = LANES.iter().find(|(start, ..)| name.starts_with(start.as_bytes()))?;
        let species = Species::new(lane, count as u32);
        let ty = match name {
            _ if name.ends_with(b"Mask") => species.mask(),
            _ if name.ends_with(b"Shuffle") => species.integral().vector(),
            _ => species.vector(),
        };
        if !self.e.supports_type(ty) {
            let [wanted, most] = [species.size(), self.e.max_vector_size()].map(|bytes| 8 * bytes);
            return self.leave_in_java(format_args!("it takes {wanted} bits, and vectors have at most {most} here"));
        } else if !info.is_initialized {
            let class = self.e.named(id);
            return self.leave_in_java(format_args!("{class} is not initialized"));
        }
        let field = self.host.field_at(id, HEADER_SIZE as i64, false)?;
        let payload = Slot { offset: HEADER_SIZE as i32, kind: Kind::Ref, field: Some(field) };
        let shape = self.e.intern_shape(Shape { class: id, length: None, slots: vec![payload], cache: None });
        Some(BoxClass { id, shape, ty })
    }

    pub(super) fn pack(&mut self, class: BoxClass, lanes: Node) -> Node {
        let element = if class.ty.is_mask() { BasicType::Boolean } else { LANES[class.species().lane as usize].2 };
        let array_class = self.e.constant(Constant::Class(self.host.known_class(KnownClass::Array(element))));
        let state = self.state_before();
        self.vector_api.note_class(class.id);
        self.e.append(Op::Pack(class.shape), &[lanes, array_class], Some(state), Stamp::exactly(class.id))
    }

    pub(super) fn unpack(&mut self, class: BoxClass, object: Node) -> Option<Node> {
        let object = self.require_non_null(object)?;
        let has_class = self.has_class(object, class.id);
        let check = self.require(has_class)?;
        let object = self.refine(object, Stamp::exactly(class.id), check);
        let bare = self.e.uncast(object);
        self.vector_api.note_class(class.id);
        if self.e.op(bare) == Op::Pack(class.shape) {
            return Some(self.e.input(bare, 0));
        }
        let constant = self.constant_lanes(class, bare);
        Some(constant.unwrap_or_else(|| self.e.append(Op::Unpack(class.shape), &[object], None, Stamp::of(class.ty))))
    }

    /// The lanes of a mask that may be absent, as a null. Then they are all true.
    pub(super) fn unpack_mask(&mut self, of: BoxClass, mirror: Node, mask: Node) -> Option<Node> {
        if self.e.stamp(mask).is_null() {
            return Some(self.e.splat(of.species().mask(), -1));
        }
        let length = self.e.int(of.species().count() as i32);
        let class = self.box_class(mirror, length)?;
        self.unpack(class, mask)
    }

    fn constant_lanes(&mut self, class: BoxClass, object: Node) -> Option<Node> {
        let field = self.e.shape(class.shape).slots[0].field?;
        let Constant::Object(payload) = self.host.constant_field(self.as_object(object)?, field)? else { return None };
        let (payload, species) = (self.e.constant(Constant::Object(payload)), class.species());
        let access =
            Access::plain(Place::Element, if class.ty.is_mask() { Kind::Boolean } else { species.lane.kind() });
        let mut lane = |index| {
            let index = self.e.int(index as i32);
            let element = self.e.constant_load(access, &[payload, index])?;
            if let Op::Const(bits) = self.e.op(element) { Some(bits) } else { None }
        };
        let lanes: Vec<_> = (0..species.count()).map(&mut lane).collect::<Option<_>>()?;
        Some(self.e.lanes(class.ty, &lanes))
    }
}
