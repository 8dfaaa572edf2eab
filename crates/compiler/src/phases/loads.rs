//! Replaces a load by the value that an earlier load or store of the same place had.
//!
//! ```text
//! p.x = a; q.y = b; return p.x   =>   p.x = a; q.y = b; return a
//! ```
//!
//! What is known flows forward through the blocks. A merge keeps the places that every predecessor knows, and a loop
//! header those that nothing in the loop kills.

use calix_ir::{
    Access, Alias, Block, Control, Editor, Inputs, Kind, Node, Op, Order, Place, Property, Refresher, RemarkKind,
    Stamp, sized_map,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::loops::Kills;

/// The most places that are remembered at once; those that have not served for longest are forgotten.
const CAPACITY: usize = 64;

#[derive(Clone, Copy)]
struct Known {
    location: Location,
    value: Node,
    is_immutable: bool,
}

#[derive(Clone, Copy)]
pub struct Location {
    pub alias: Alias,
    pub object: Option<Node>,
    part: Part,
    property: Property,
}

impl Location {
    /// Whether what is known of this place holds for `other`. It has outlived the stores of other properties.
    pub fn serves(self, other: Self) -> bool {
        self == other && (self.property == Property::UNKNOWN || self.property == other.property)
    }

    /// The values that select it.
    pub fn nodes(self) -> impl Iterator<Item = Node> {
        self.object.into_iter().chain(if let Part::Element(index) = self.part { Some(index) } else { None })
    }
}

/// One place is one location, whichever property it is thought to hold.
impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        (self.object, self.alias, self.part) == (other.object, other.alias, other.part)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    Element(Node),
    /// The bytes of an array at a constant offset.
    Bytes(i32, Kind),
}

pub fn run(e: &mut Editor) -> bool {
    let control = Control::compute(e);
    let kills = Kills::of_loops(e, &control);
    let mut refresher = Refresher::new(e);
    let mut at_end: SecondaryMap<Block, Vec<Known>> = sized_map(e.block_count());
    let (mut changed, immutable) = (false, immutable_places(e, &control));
    for &block in &control.order {
        let mut known = match *e.predecessors(block) {
            [from] if e.successors(from).len() == 1 => std::mem::take(&mut at_end[from]),
            [from] => at_end[from].clone(),
            _ => at_merge(e, &control, &kills, &at_end, block),
        };
        let mut index = 0;
        while let Some(&node) = e.block(block).nodes.get(index) {
            if changed && matches!(e.op(node), Op::Load(Access { place: Place::Element, .. }) | Op::Store { .. }) {
                refresher.visit(e, node);
            }
            changed |= visit(e, &mut known, &immutable, block, index, node);
            index += 1;
        }
        at_end[block] = known;
    }
    changed
}

/// What a constructor has stored in one of these holds as long as what is loaded from it does.
fn immutable_places(e: &Editor, control: &Control) -> FxHashSet<Alias> {
    let nodes = control.order.iter().flat_map(|&block| &e.block(block).nodes);
    let places = nodes.filter_map(|&node| match e.op(node) {
        Op::Load(access) if access.order == Order::Immutable => Some(access.alias()),
        _ => None,
    });
    places.collect()
}

fn at_merge(
    e: &mut Editor,
    control: &Control,
    kills: &SecondaryMap<calix_ir::Loop, Kills>,
    at_end: &SecondaryMap<Block, Vec<Known>>,
    block: Block,
) -> Vec<Known> {
    let predecessors = e.block(block).predecessors.clone();
    let own_loop = control.loop_at(block);
    let mut forward = predecessors.iter().copied().filter(|&from| !control.dominates(block, from));
    let Some(first) = forward.next() else { return Vec::new() };
    let mut known = at_end[first].clone();
    if let Some(own_loop) = own_loop {
        let has_one_entry = forward.next().is_none();
        known.retain(|Known { location, is_immutable, .. }| {
            has_one_entry && !kills[own_loop].disturbs(location.alias, location.property, *is_immutable)
        });
        return known;
    }
    // The side entry of an irreducible cycle has not been visited, so it knows nothing.
    known.retain_mut(|entry| {
        let mut values = Inputs::new();
        for &from in &predecessors {
            let Some(other) = at_end[from].iter().find(|other| other.location.serves(entry.location)) else {
                return false;
            };
            entry.is_immutable &= other.is_immutable;
            values.push(other.value);
        }
        entry.value = e.merge(block, &values);
        true
    });
    known
}

pub fn locate(e: &Editor, node: Node, access: Access) -> Option<Location> {
    let input = |index| e.uncast(e.input(node, index));
    let part = match access.place {
        Place::Field { .. } | Place::Thread(_) => Part::Whole,
        Place::Element => Part::Element(input(1)),
        // With a null base, the offset is an address.
        Place::InArray(_) if e.stamp(e.input(node, 0)).is_non_null() => {
            Part::Bytes(e.as_integer(input(1))?.try_into().ok()?, access.kind)
        }
        Place::InArray(_) | Place::Raw => return None,
    };
    Some(Location {
        alias: access.alias(),
        object: (access.place.arity() > 0).then(|| input(0)),
        part,
        property: access.property,
    })
}

/// Whether two locations of one alias class are sure to differ.
pub fn are_apart(e: &Editor, a: Location, b: Location) -> bool {
    let bytes = |part| match (part, a.alias) {
        (Part::Bytes(offset, kind), _) => Some((i64::from(offset), 1 << kind.size_log2())),
        (Part::Element(index), Alias::Array(kind)) => {
            let size = 1 << kind.size_log2();
            Some((i64::from(kind.array_base()) + e.as_integer(index)? * size, size))
        }
        _ => None,
    };
    let parts_differ = match (a.part, b.part, bytes(a.part).zip(bytes(b.part))) {
        (.., Some(((x, x_size), (y, y_size)))) => x + x_size <= y || y + y_size <= x,
        (Part::Element(x), Part::Element(y), None) => {
            e.split_offset(x).0 == e.split_offset(y).0 && e.split_offset(x).1 != e.split_offset(y).1
        }
        _ => false,
    };
    parts_differ
        || a.property.differs_from(b.property) && a.object != b.object
        || a.object.zip(b.object).is_some_and(|(x, y)| x != y && e.are_distinct(x, y))
}

fn visit(
    e: &mut Editor,
    known: &mut Vec<Known>,
    immutable: &FxHashSet<Alias>,
    block: Block,
    index: usize,
    node: Node,
) -> bool {
    let op = e.op(node);
    let located = match op {
        Op::Load(access) | Op::Store { access, .. } if !access.order.is_ordered() => {
            locate(e, node, access).map(|location| (access, location))
        }
        _ => None,
    };
    let Some((access, location)) = located else {
        if let Some(alias) = op.kills() {
            known.retain(
                |entry| if alias == Alias::Any { entry.is_immutable } else { !alias.overlaps(entry.location.alias) },
            );
        }
        return false;
    };
    let value = if let Op::Load(_) = op {
        let earlier = known.iter().rposition(|entry| entry.location.serves(location));
        if let Some(earlier) = earlier.filter(|&earlier| e.ty(known[earlier].value) == e.ty(node)) {
            let value = known[earlier].value;
            known[earlier..].rotate_left(1);
            let place = e.named_place(access.place);
            e.remark_as(RemarkKind::LoadRemoved, node, format_args!("load of {place} removed: the value is known"));
            forward(e, block, index, node, value, access);
            return true;
        }
        node
    } else {
        known.retain(|entry| entry.location.alias != location.alias || are_apart(e, entry.location, location));
        e.input(node, access.place.arity())
    };
    if known.len() == CAPACITY {
        known.drain(..CAPACITY / 4);
    }
    let is_immutable =
        if value == node { access.order == Order::Immutable } else { immutable.contains(&location.alias) };
    known.push(Known { location, value, is_immutable });
    false
}

/// Replaces the load at `index` by what was stored, keeping what the load's stamp says.
pub fn forward(e: &mut Editor, block: Block, index: usize, load: Node, stored: Node, access: Access) {
    e.position = e.position(load);
    let (mut value, stamp) = (e.narrow(access.kind, stored), e.stamp(load));
    if !e.stamp(value).implies(stamp, e.oracle) {
        let anchor = e.graph.new_node(Op::Anchor, &[], None, Stamp::VOID, e.position);
        e.insert(block, index + 1, anchor);
        value = e.cast(value, stamp, anchor);
    }
    e.replace(load, value);
}
