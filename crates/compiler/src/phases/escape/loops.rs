//! Loops. A header hopes that its back edges will bring the same web of objects as its entry, and that only the slots
//! which the loop is seen to store to will differ.

use std::rc::Rc;

use calix_ir::{Block, Control, Graph, Inputs, Node, Op, Place, Slot, Stamp};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Walk;
use super::objects::{Object, Objects, Value, Virtual};

/// What a loop header assumes.
pub struct Header {
    objects: Objects,
    /// Objects that nodes from before the loop still mean, so that no other may take their place.
    pinned: Inputs,
    /// Phis that were dropped, with the objects that they mean.
    carried: Vec<(Node, Node)>,
    /// The phis that were made for slots.
    phis: FxHashSet<Node>,
}

/// The offsets that a loop stores to, each with the allocation if the store names one.
pub struct Writes(FxHashSet<(Option<Node>, i32)>);

impl Writes {
    fn of(graph: &Graph, control: &Control, header: Block) -> Self {
        let body = control.body(control.loop_at(header).expect("it is a header"));
        let written = |&node: &Node| {
            let Op::Store { access, .. } = graph.op(node) else { return None };
            let offset = match access.place {
                Place::Field { offset, .. } => offset,
                Place::Element => {
                    let index = i16::try_from(graph.as_integer(graph.input(node, 1))?).ok()?;
                    Slot::element(access.kind, index.into()).offset
                }
                _ => return None,
            };
            let object = graph.uncast(graph.input(node, 0));
            Some((graph.op(object).is_allocation().then_some(object), offset))
        };
        Self(body.iter().flat_map(|&block| &graph.block(block).nodes).filter_map(written).collect())
    }

    fn may_reach(&self, name: Node, slot: Slot) -> bool {
        [Some(name), None].into_iter().any(|object| self.0.contains(&(object, slot.offset)))
    }
}

/// An object of the header, and whether another may take its place in the next iteration.
type Opening = (Node, bool);

impl Walk<'_, '_> {
    pub fn open_loop(&mut self, header: Block) -> Option<Objects> {
        let entries: SmallVec<[Block; 2]> =
            self.e.predecessors(header).iter().copied().filter(|&from| self.at_end[from].is_some()).collect();
        let entry = *entries.first()?;
        for &from in &entries {
            for name in self.end_of(from).names().collect::<Inputs>() {
                if entries.len() > 1 {
                    self.give_up(name);
                } else if self.lessons.real_before.contains(&(header, name)) {
                    self.materialize_in(from, Value::Named(name));
                }
            }
        }
        let pinned = self.live_names(entry, header);
        let (mut pending, mut carried): (Vec<Opening>, _) =
            (pinned.iter().map(|&name| (name, false)).collect(), Vec::new());
        for phi in self.e.block(header).phis.clone() {
            for &from in &entries {
                match self.incoming(phi, from, header) {
                    Value::Plain(node) => self.set_input(phi, from, header, node),
                    Value::Named(name) => {
                        carried.push((phi, name));
                        pending.push((name, true));
                    }
                }
            }
        }
        let (mut objects, mut phis) = (self.end_of(entry).emptied(), FxHashSet::default());
        while let Some(opening @ (name, _)) = pending.pop() {
            if let (None, Some(mut object)) = (objects.get(name), self.end_of(entry).get(name).cloned()) {
                if let Object::Virtual(object) = &mut object {
                    phis.extend(self.open_slots(opening, Rc::make_mut(object), [entry, header], &mut pending));
                }
                objects.set(name, object);
            }
        }
        for &(phi, name) in &carried {
            self.alias(phi, name);
            self.plan.dropped_phis.insert(phi);
        }
        self.headers.insert(header, Header { objects: objects.clone(), pinned, carried, phis });
        Some(objects)
    }

    /// Gives the phis that it has made.
    fn open_slots(
        &mut self,
        (name, is_replaced): Opening,
        object: &mut Virtual,
        [entry, header]: [Block; 2],
        pending: &mut Vec<Opening>,
    ) -> Inputs {
        let is_replaced = is_replaced || self.lessons.changing.contains(&(header, name));
        let mut phis = Inputs::new();
        for index in 0..self.slot_count(object) {
            let (slot, value) = (self.slot(object, index), self.read(object, index));
            let writes = self.lessons.writes.entry(header).or_insert_with(|| Writes::of(self.e, self.control, header));
            let may_change = is_replaced || writes.may_reach(name, slot);
            let mut value = self.end_of(entry).settle(value);
            match value {
                Value::Named(held) => pending.push((held, may_change)),
                Value::Plain(first) if may_change => {
                    let inputs = Inputs::from_elem(first, self.e.predecessors(header).len());
                    let phi = self.new_node(Op::Phi, &inputs, None, Stamp::of(self.e.ty(first)));
                    self.plan.new_phis.push((header, phi));
                    phis.push(phi);
                    value = Value::Plain(phi);
                }
                Value::Plain(_) => {}
            }
            object.set(index, value);
        }
        phis
    }

    pub fn close_loop(&mut self, latch: Block, block: Block) {
        let header = self.headers.remove(&block).expect("the loop is open");
        for phi in self.e.block(block).phis.clone() {
            if !self.plan.dropped_phis.contains(&phi) {
                let value = self.incoming(phi, latch, block);
                let node = self.materialize_in(latch, value);
                self.set_input(phi, latch, block, node);
            }
        }
        // Each pair is an object of the header and what takes its place in the next iteration.
        let mut pending: Vec<(Node, Value)> = header.pinned.iter().map(|&name| (name, Value::Named(name))).collect();
        pending.extend(header.carried.iter().map(|&(phi, name)| (name, self.incoming(phi, latch, block))));
        let mut matched: Vec<(Node, Value)> = Vec::new();
        while let Some((name, next)) = pending.pop() {
            let Some(expected) = header.objects.get_virtual(name).filter(|_| !matched.contains(&(name, next))) else {
                continue;
            };
            let is_shared = matched.iter().any(|&(other, other_next)| other == name || other_next == next);
            matched.push((name, next));
            match self.virtual_at(latch, next).filter(|actual| !is_shared && actual.is_like(expected)) {
                Some(actual) => self.close_slots(&header, name, &actual, [latch, block], &mut pending),
                None => self.make_real_before(block, name),
            }
        }
        // Giving a slot its phi's input may have made real what was matched before.
        for (name, next) in matched {
            if self.virtual_at(latch, next).is_none() {
                self.make_real_before(block, name);
            }
        }
        self.headers.insert(block, header);
    }

    fn close_slots(
        &mut self,
        header: &Header,
        name: Node,
        actual: &Virtual,
        [latch, block]: [Block; 2],
        pending: &mut Vec<(Node, Value)>,
    ) {
        let expected = header.objects.get_virtual(name).expect("it is open");
        // A field that was first met in the loop will have a phi in the next walk.
        self.failed |= actual.values.len() > expected.values.len();
        for (index, slot) in expected.values.iter().enumerate() {
            let next = self.read(actual, index);
            match slot.expect("an open object has every slot") {
                Value::Named(held) => pending.push((held, next)),
                Value::Plain(phi) if header.phis.contains(&phi) => {
                    let node = self.materialize_in(latch, next);
                    self.set_input(phi, latch, block, node);
                }
                unchanged if unchanged == self.end_of(latch).settle(next) => {}
                _ => {
                    self.lessons.changing.insert((block, name));
                    self.failed = true;
                }
            }
        }
    }

    fn virtual_at(&self, block: Block, value: Value) -> Option<Rc<Virtual>> {
        if let Value::Named(name) = value { self.end_of(block).get_virtual(name).cloned() } else { None }
    }

    fn make_real_before(&mut self, header: Block, name: Node) {
        self.lessons.real_before.insert((header, name));
        self.failed = true;
    }
}
