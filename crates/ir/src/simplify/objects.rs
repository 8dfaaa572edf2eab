//! References, classes, and loads from constant objects.

use calix_code::ClassId;
use calix_layout::class::MIRROR;

use crate::{Access, Comparison, Constant, Editor, Kind, Node, Op, Place, RemarkKind, Stamp, Test, Type};

impl Editor<'_> {
    /// The value of a load, if it is a constant or what was put in a box.
    pub fn constant_load(&mut self, access: Access, address: &[Node]) -> Option<Node> {
        let base = self.uncast(*address.first()?);
        let object = match (self.op(base), access.place) {
            (Op::Object(object), _) => object,
            (Op::Box(shape), Place::Field { field, .. }) if self.shape(shape).slots[0].field == Some(field) => {
                return Some(self.resolve(self.input(base, 0)));
            }
            (Op::Select, Place::Field { .. }) => {
                let [condition, x, y] = self.args(base);
                let is_constant = |arm| matches!(self.op(self.uncast(arm)), Op::Object(_));
                (is_constant(x) && is_constant(y)).then_some(())?;
                let (x, y) = (self.constant_load(access, &[x])?, self.constant_load(access, &[y])?);
                return Some(self.select(Test { condition, expects: true }, x, y));
            }
            _ => return None,
        };
        let constant = match access.place {
            Place::Field { field, .. } => self.oracle.constant_field(object, field),
            Place::Element => self.oracle.constant_element(object, self.as_integer(address[1])? as i32),
            _ => None,
        };
        // Dead code may read an array as one of another type.
        constant.map(|constant| self.constant(constant)).filter(|&value| self.ty(value) == access.kind.ty())
    }

    pub(super) fn constant_metadata(&mut self, pointer: Node, offset: i32, kind: Kind) -> Option<Node> {
        let Op::Class(class) = self.op(pointer) else { return None };
        self.oracle.constant_metadata(class, offset, kind).map(|constant| self.constant(constant))
    }

    pub(super) fn simplify_length(&mut self, array: Node) -> Option<Node> {
        let bare = self.uncast(array);
        match self.op(bare) {
            Op::Object(object) => self.oracle.array_length(object).map(|length| self.int(length)),
            Op::NewArray => {
                let lengths = Stamp::int_range(0, calix_layout::object::MAX_ARRAY_LENGTH);
                Some(self.cast(self.resolve(self.input(bare, 1)), lengths, bare))
            }
            _ => {
                let inner = self.under_cast_if_non_null(array)?;
                let class = self.stamp(inner).reference().class?;
                self.oracle.class_facts(class).element.map(|_| self.array_length(inner))
            }
        }
    }

    pub(super) fn simplify_class_of(&mut self, object: Node) -> Option<Node> {
        let bare = self.uncast(object);
        match self.stamp(object).exact_class() {
            Some(class) => Some(self.constant(Constant::Class(class))),
            None if self.op(bare) == Op::NewArray => Some(self.resolve(self.input(bare, 0))),
            None => self.under_cast_if_non_null(object).map(|inner| self.class_of(inner)),
        }
    }

    fn under_cast_if_non_null(&self, node: Node) -> Option<Node> {
        (self.op(node) == Op::Cast).then(|| self.input(node, 0)).filter(|&inner| self.stamp(inner).is_non_null())
    }

    pub(super) fn simplify_is_null(&mut self, x: Node) -> Option<Test> {
        let (stamp, bare) = (self.stamp(x), self.uncast(x));
        match self.op(x) {
            Op::Const(_) => Some(self.truth(true)),
            Op::Class(_) | Op::Method(_) | Op::ClassOf => Some(self.truth(false)),
            _ if stamp.is_null() || stamp.is_non_null() => Some(self.truth(stamp.is_null())),
            _ if bare != x => Some(self.is_null(bare)),
            Op::Select => {
                let [condition, a, b] = self.args(x);
                let is_decided = |null, other| self.stamp(null).is_null() && self.stamp(other).is_non_null();
                (is_decided(a, b) || is_decided(b, a)).then(|| Test { condition, expects: is_decided(a, b) })
            }
            _ => None,
        }
    }

    pub(super) fn simplify_same_object(&mut self, x: Node, y: Node) -> Option<Test> {
        let (a, b) = (self.uncast(x), self.uncast(y));
        if a == b {
            return Some(self.truth(true));
        } else if self.stamp(y).is_null() {
            return Some(self.is_null(x));
        } else if self.stamp(x).intersect(self.stamp(y), self.oracle).is_none() {
            return Some(self.truth(false));
        } else if self.are_distinct(a, b) {
            let has_new = self.op(a).is_allocation() || self.op(b).is_allocation();
            if has_new && !self.settings.compares_pointers {
                return None;
            } else if has_new {
                let text = format_args!("== folded: one side is a new object, and the other was made elsewhere");
                self.remarks.add_as(RemarkKind::ComparisonFolded, self.position, text);
            }
            return Some(self.truth(false));
        }
        if let (Op::Select, &[condition, one, other]) = (self.op(a), self.inputs(a))
            && [one, other, b].iter().all(|&node| matches!(self.op(node), Op::Object(_)))
        {
            return Some(if one == b || other == b {
                Test { condition, expects: one == b }
            } else {
                self.truth(false)
            });
        }
        let is_mirror = |node| self.op(node) == Op::Metadata { offset: MIRROR, kind: Kind::Ref };
        let other_class = match self.op(b) {
            _ if !is_mirror(a) => None,
            Op::Object(mirror) => self.oracle.mirrored_class(mirror).map(|class| self.constant(Constant::Class(class))),
            _ => is_mirror(b).then(|| self.input(b, 0)),
        };
        match other_class {
            Some(class) => Some(self.compare(Comparison::Equal, self.input(a, 0), class)),
            None => ((a, b) != (x, y)).then(|| self.compare(Comparison::Equal, a, b)),
        }
    }

    /// Whether two different nodes, under no cast, are sure to be different objects by where they come from.
    pub fn are_distinct(&self, a: Node, b: Node) -> bool {
        let is_new = |node| matches!(self.op(node), Op::New(_) | Op::NewArray);
        let is_old = |node| matches!(self.op(node), Op::Object(_) | Op::Parameter(_) | Op::OsrValue(_));
        matches!((self.op(a), self.op(b)), (Op::Object(_), Op::Object(_)))
            || (is_new(a) && (is_new(b) || is_old(b)))
            || (is_old(a) && is_new(b))
    }

    pub(super) fn simplify_same_metadata(&mut self, x: Node, y: Node) -> Option<Test> {
        match (self.op(x), self.op(y)) {
            _ if x == y => Some(self.truth(true)),
            (a, b) if a.is_constant() && b.is_constant() => Some(self.truth(false)),
            (_, Op::Const(_)) => Some(self.is_null(x)),
            (Op::ClassOf, Op::Class(class)) => {
                let bound = self.stamp(self.input(x, 0)).reference().class?;
                (!self.oracle.is_subtype(class, bound)).then(|| self.truth(false))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_instance_of(&mut self, object: Node, class: ClassId, or_null: bool) -> Option<Test> {
        let stamp = self.stamp(object);
        if stamp.is_null() {
            return Some(self.truth(or_null));
        }
        match stamp.reference().is_instance(class, self.oracle) {
            Some(is_instance) if is_instance == or_null => Some(self.truth(or_null)),
            Some(true) => Some(!self.is_null(object)),
            Some(false) => Some(self.is_null(object)),
            None if or_null && stamp.is_non_null() => {
                Some(self.test(Op::InstanceOf { class, or_null: false }, &[object]))
            }
            None => None,
        }
    }

    pub(super) fn simplify_is_subtype(&mut self, class: Node, supertype: Node) -> Option<Test> {
        debug_assert_eq!(self.ty(class), Type::Meta);
        match (self.op(class), self.op(supertype)) {
            _ if class == supertype => Some(self.truth(true)),
            (Op::Class(a), Op::Class(b)) => Some(self.truth(self.oracle.is_subtype(a, b))),
            (Op::ClassOf, Op::Class(bound)) => {
                Some(self.test(Op::InstanceOf { class: bound, or_null: false }, &[self.input(class, 0)]))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_can_store(&mut self, array: Node, value: Node) -> Option<Test> {
        let bare = self.uncast(value);
        let is_own_element = matches!(self.op(bare), Op::Load(Access { place: Place::Element, .. }))
            && self.uncast(self.input(bare, 0)) == self.uncast(array);
        if self.stamp(value).is_null() || is_own_element {
            return Some(self.truth(true));
        }
        let component = self.oracle.class_facts(self.stamp(array).exact_class()?).component?;
        Some(self.test(Op::InstanceOf { class: component, or_null: true }, &[value]))
    }
}
