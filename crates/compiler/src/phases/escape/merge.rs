//! Merges and loops.
//!
//! Objects from different predecessors stay virtual as one object if they are alike, and if each is reached in no other
//! company: that keeps their identities. A loop header hopes that its back edges will bring the same web of objects as
//! its entry, and gives every plain slot a phi.

use calix_ir::{Block, Inputs, Node, Op, Stamp};
use smallvec::SmallVec;

use super::Walk;
use super::objects::{Object, Objects, Value, Virtual};

/// One value for each predecessor that can run.
type Row = SmallVec<[Value; 4]>;

/// What a loop header assumes.
pub struct Header {
    objects: Objects,
    /// Objects that nodes from before the loop still mean, so that no other may take their place.
    pinned: Inputs,
    /// Phis that were dropped, with the objects that they mean.
    carried: Vec<(Node, Node)>,
}

/// One attempt at a merge, which fails with a row that must be real.
#[derive(Default)]
struct Merger {
    from: SmallVec<[Block; 4]>,
    merged: Objects,
    rows: Vec<Row>,
    new_phis: Vec<Node>,
}

impl Walk<'_, '_> {
    fn end_of(&self, block: Block) -> &Objects {
        self.at_end[block].as_ref().expect("the block can run")
    }

    /// The value that a phi gets from a predecessor.
    fn incoming(&mut self, phi: Node, from: Block, to: Block) -> Value {
        let objects = self.at_end[from].take().expect("the block can run");
        let value = objects.settle(self.value(&objects, self.e.input(phi, self.e.predecessor_index(to, from))));
        self.at_end[from] = Some(objects);
        value
    }

    fn materialize_in(&mut self, block: Block, value: Value) -> Node {
        let mut objects = self.at_end[block].take().expect("the block can run");
        let node = self.materialize(&mut objects, block, value);
        self.at_end[block] = Some(objects);
        node
    }

    fn live_names(&self, from: Block, at: Block) -> Inputs {
        let names = self.end_of(from).by_name.iter().map(|entry| entry.0);
        names.filter(|&name| self.last_use[name] >= self.control.rank(at)).collect()
    }

    fn set_input(&mut self, phi: Node, from: Block, to: Block, value: Node) {
        let edge = self.e.predecessor_index(to, from);
        if self.e.input(phi, edge) != value {
            self.plan.operands.push((phi, edge, value));
        }
    }

    pub fn merge(&mut self, block: Block) -> Option<Objects> {
        let from: SmallVec<_> =
            self.e.predecessors(block).iter().copied().filter(|&from| self.at_end[from].is_some()).collect();
        let mut live = self.live_names(*from.first()?, block);
        live.retain(|name| from.iter().all(|&from| self.end_of(from).get(*name).is_some()));
        let phis = self.e.block(block).phis.clone();
        let rows: Vec<Row> =
            phis.iter().map(|&phi| from.iter().map(|&from| self.incoming(phi, from, block)).collect()).collect();
        let mut merger = loop {
            let mut merger = Merger { from: from.clone(), ..Merger::default() };
            let outcome = live.iter().try_for_each(|&name| self.merge_live(&mut merger, block, name));
            match outcome
                .and_then(|()| rows.iter().try_for_each(|row| self.merge_objects(&mut merger, block, row).map(drop)))
            {
                Ok(()) => break merger,
                Err(row) => from.iter().zip(row).for_each(|(&from, value)| _ = self.materialize_in(from, value)),
            }
        };
        for (phi, row) in phis.into_iter().zip(rows) {
            if let Value::Named(name) = self.end_of(from[0]).settle(row[0]) {
                self.alias(phi, name);
                self.plan.dropped_phis.insert(phi);
            } else {
                for (&from, value) in from.iter().zip(row) {
                    let node = self.materialize_in(from, value);
                    self.set_input(phi, from, block, node);
                }
            }
        }
        self.plan.new_phis.extend(merger.new_phis.iter().map(|&phi| (block, phi)));
        let resume = self.end_of(from[0]).resume;
        merger.merged.resume = resume.filter(|_| from.iter().all(|&from| self.end_of(from).resume == resume));
        let Objects { epoch, real_locks, .. } = *self.end_of(from[0]);
        let is_one_epoch = from.iter().all(|&from| self.end_of(from).epoch == epoch);
        Some(Objects { epoch: if is_one_epoch { epoch } else { self.new_epoch() }, real_locks, ..merger.merged })
    }

    fn merge_live(&mut self, merger: &mut Merger, block: Block, name: Node) -> Result<(), Row> {
        let row: Row = merger.from.iter().map(|_| Value::Named(name)).collect();
        if let Value::Plain(node) = self.merge_row(merger, block, &row)? {
            merger.merged.by_name.push((name, Object::Real(node)));
        }
        Ok(())
    }

    fn merge_row(&mut self, merger: &mut Merger, block: Block, row: &Row) -> Result<Value, Row> {
        if let Some(name) = self.merge_objects(merger, block, row)? {
            return Ok(Value::Named(name));
        }
        let values: Inputs =
            merger.from.iter().zip(row).map(|(&from, &value)| self.materialize_in(from, value)).collect();
        if values.iter().all(|&value| value == values[0]) {
            return Ok(Value::Plain(values[0]));
        }
        let stamps = values.iter().map(|&value| self.e.stamp(value));
        let stamp = stamps.reduce(|a, b| a.union(b, self.e.oracle)).expect("a row is not empty");
        let on_edge = |edge| merger.from.iter().position(|from| from == edge).map_or(values[0], |index| values[index]);
        let inputs: Inputs = self.e.predecessors(block).iter().map(on_edge).collect();
        let phi = self.new_node(Op::Phi, &inputs, None, stamp);
        merger.new_phis.push(phi);
        Ok(Value::Plain(phi))
    }

    /// The name of the virtual object that a row becomes, or `None` if nothing in it is virtual.
    fn merge_objects(&mut self, merger: &mut Merger, block: Block, row: &Row) -> Result<Option<Node>, Row> {
        let object_in = |(&from, &value): (&Block, &Value)| match value {
            Value::Named(name) => self.end_of(from).get_virtual(name).cloned(),
            Value::Plain(_) => None,
        };
        let objects: SmallVec<[Virtual; 2]> = merger.from.iter().zip(row).filter_map(object_in).collect();
        let name = match row[0] {
            _ if objects.is_empty() => return Ok(None),
            Value::Named(name) if objects.len() == row.len() => name,
            _ => return Err(row.clone()),
        };
        if merger.rows.contains(row) {
            return Ok(Some(name));
        }
        let is_shared = merger.rows.iter().any(|other| other.iter().zip(row).any(|(a, b)| a == b));
        if is_shared || !objects.iter().all(|object| object.is_like(&objects[0])) {
            return Err(row.clone());
        }
        merger.rows.push(row.clone());
        let mut merged = Virtual { values: SmallVec::new(), ..objects[0] };
        for index in 0..objects.iter().map(|object| object.values.len()).max().unwrap_or(0) {
            let slots = objects.iter().map(|object| self.read(object, index)).collect();
            merged.values.push(Some(self.merge_row(merger, block, &slots)?));
        }
        merger.merged.by_name.push((name, Object::Virtual(merged)));
        Ok(Some(name))
    }

    pub fn open_loop(&mut self, header: Block) -> Option<Objects> {
        let entries: SmallVec<[Block; 2]> =
            self.e.predecessors(header).iter().copied().filter(|&from| self.at_end[from].is_some()).collect();
        let entry = *entries.first()?;
        let phis = self.e.block(header).phis.clone();
        for &from in &entries {
            for (name, _) in self.end_of(from).by_name.clone() {
                if entries.len() > 1 {
                    self.give_up(name);
                } else if self.lessons.real_before.contains(&(header, name)) {
                    self.materialize_in(from, Value::Named(name));
                }
            }
        }
        let pinned = self.live_names(entry, header);
        let (mut pending, mut carried) = (pinned.clone(), Vec::new());
        for phi in phis {
            for &from in &entries {
                match self.incoming(phi, from, header) {
                    Value::Plain(node) => self.set_input(phi, from, header, node),
                    Value::Named(name) => {
                        carried.push((phi, name));
                        pending.push(name);
                    }
                }
            }
        }
        let Objects { epoch, real_locks, .. } = *self.end_of(entry);
        let mut objects = Objects { epoch, real_locks, ..Objects::default() };
        while let Some(name) = pending.pop() {
            if let (None, Some(mut object)) = (objects.get(name), self.end_of(entry).get(name).cloned()) {
                if let Object::Virtual(object) = &mut object {
                    self.open_slots(object, entry, header, &mut pending);
                }
                objects.by_name.push((name, object));
            }
        }
        for &(phi, name) in &carried {
            self.alias(phi, name);
            self.plan.dropped_phis.insert(phi);
        }
        self.headers.insert(header, Header { objects: objects.clone(), pinned, carried });
        Some(objects)
    }

    fn open_slots(&mut self, object: &mut Virtual, entry: Block, header: Block, held: &mut Inputs) {
        object.values.resize(self.slot_count(object), None);
        for index in 0..object.values.len() {
            let value = self.read(object, index);
            match self.end_of(entry).settle(value) {
                Value::Named(name) => held.push(name),
                Value::Plain(first) => {
                    let inputs = Inputs::from_elem(first, self.e.predecessors(header).len());
                    let phi = self.new_node(Op::Phi, &inputs, None, Stamp::of(self.e.ty(first)));
                    self.plan.new_phis.push((header, phi));
                    object.values[index] = Some(Value::Plain(phi));
                }
            }
        }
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
                Some(actual) => self.close_slots(expected, &actual, latch, block, &mut pending),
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
        expected: &Virtual,
        actual: &Virtual,
        latch: Block,
        header: Block,
        pending: &mut Vec<(Node, Value)>,
    ) {
        // A field that was first met in the loop will have a phi in the next walk.
        self.failed |= actual.values.len() > expected.values.len();
        for (index, slot) in expected.values.iter().enumerate() {
            let next = self.read(actual, index);
            match slot.expect("an open object has every slot") {
                Value::Named(held) => pending.push((held, next)),
                Value::Plain(phi) => {
                    let node = self.materialize_in(latch, next);
                    self.set_input(phi, latch, header, node);
                }
            }
        }
    }

    fn virtual_at(&self, block: Block, value: Value) -> Option<Virtual> {
        if let Value::Named(name) = value { self.end_of(block).get_virtual(name).cloned() } else { None }
    }

    fn make_real_before(&mut self, header: Block, name: Node) {
        self.lessons.real_before.insert((header, name));
        self.failed = true;
    }
}
