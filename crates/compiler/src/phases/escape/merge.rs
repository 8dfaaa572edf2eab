//! Merges.
//!
//! Objects from different predecessors stay virtual as one object if they are alike, and if each is reached in no other
//! company: that keeps their identities.

use std::rc::Rc;

use calix_ir::{Block, Inputs, Node, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Walk;
use super::objects::{Object, Objects, Value, Virtual};

/// One value for each predecessor that can run.
type Row = SmallVec<[Value; 4]>;

/// One attempt at a merge, which fails with a row that must be real.
#[derive(Default)]
struct Merger {
    from: SmallVec<[Block; 4]>,
    merged: Objects,
    rows: Vec<Row>,
    /// The row that has an object in a column.
    row_with: FxHashMap<(usize, Value), usize>,
    new_phis: Vec<Node>,
}

impl Walk<'_, '_> {
    pub fn end_of(&self, block: Block) -> &Objects {
        self.at_end[block].as_ref().expect("the block can run")
    }

    /// The value that a phi gets from a predecessor.
    pub fn incoming(&mut self, phi: Node, from: Block, to: Block) -> Value {
        let objects = self.at_end[from].take().expect("the block can run");
        let value = objects.settle(self.value(&objects, self.e.input(phi, self.e.predecessor_index(to, from))));
        self.at_end[from] = Some(objects);
        value
    }

    pub fn materialize_in(&mut self, block: Block, value: Value) -> Node {
        let mut objects = self.at_end[block].take().expect("the block can run");
        let node = self.materialize(&mut objects, block, value);
        self.at_end[block] = Some(objects);
        node
    }

    pub fn live_names(&self, from: Block, at: Block) -> Inputs {
        self.end_of(from).names().filter(|&name| self.last_use[name] >= self.control.rank(at)).collect()
    }

    pub fn set_input(&mut self, phi: Node, from: Block, to: Block, value: Node) {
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
            let mut merger = Merger { from: from.clone(), merged: self.end_of(from[0]).emptied(), ..Merger::default() };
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
        let epoch = self.end_of(from[0]).epoch;
        let is_one_epoch = from.iter().all(|&from| self.end_of(from).epoch == epoch);
        merger.merged.epoch = if is_one_epoch { epoch } else { self.new_epoch() };
        Some(merger.merged)
    }

    fn merge_live(&mut self, merger: &mut Merger, block: Block, name: Node) -> Result<(), Row> {
        let row: Row = merger.from.iter().map(|_| Value::Named(name)).collect();
        if let Value::Plain(node) = self.merge_row(merger, block, &row)? {
            merger.merged.set(name, Object::Real(node));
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
        let objects: SmallVec<[Rc<Virtual>; 4]> = merger.from.iter().zip(row).filter_map(object_in).collect();
        let name = match row[0] {
            _ if objects.is_empty() => return Ok(None),
            Value::Named(name) if objects.len() == row.len() => name,
            _ => return Err(row.clone()),
        };
        match row.iter().copied().enumerate().find_map(|cell| merger.row_with.get(&cell)) {
            Some(&other) if merger.rows[other] == *row => return Ok(Some(name)),
            None if objects.iter().all(|object| object.is_like(&objects[0])) => {}
            _ => return Err(row.clone()),
        }
        merger.row_with.extend(row.iter().copied().enumerate().map(|cell| (cell, merger.rows.len())));
        merger.rows.push(row.clone());
        let mut merged = objects[0].clone();
        for index in 0..objects.iter().map(|object| object.values.len()).max().unwrap_or(0) {
            let held_by = |object: &Virtual| object.values.get(index).copied().flatten();
            let first = held_by(&objects[0]);
            if matches!(first, Some(Value::Named(_))) || objects.iter().any(|object| held_by(object) != first) {
                let slots = objects.iter().map(|object| self.read(object, index)).collect();
                let value = self.merge_row(merger, block, &slots)?;
                if Some(value) != first {
                    Rc::make_mut(&mut merged).set(index, value);
                }
            }
        }
        merger.merged.set(name, Object::Virtual(merged));
        Ok(Some(name))
    }
}
