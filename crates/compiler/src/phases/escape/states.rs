//! Describes virtual objects in frame states.
//!
//! A state is first made *hollow*: it only names its objects, and so stays the same while they change. Each object is
//! then described where it is first named, from the innermost frame outwards. The frames beyond the last description
//! stay hollow, and are shared by all the states under them.

use std::rc::Rc;

use calix_ir::{Inputs, Node, Op, Shape};

use super::Walk;
use super::objects::{Objects, Value};

impl Walk<'_, '_> {
    /// What stands here for a frame state.
    pub fn state(&mut self, objects: &Objects, state: Node) -> Node {
        let hollow = self.plain(objects, state);
        if hollow == state { state } else { self.fill(objects, hollow, &mut Inputs::new()) }
    }

    /// What a hollow state holds for an object.
    pub fn mention(&mut self, objects: &Objects, name: Node) -> Node {
        match objects.get_virtual(name) {
            Some(_) => self.e.virtual_object(Op::VirtualAgain(name.as_u32()), &[]),
            None => self.plain(objects, name),
        }
    }

    fn fill(&mut self, objects: &Objects, node: Node, described: &mut Inputs) -> Node {
        match self.e.op(node) {
            Op::VirtualAgain(number) => self.describe(objects, Node::from_u32(number), described).unwrap_or(node),
            Op::State(_) | Op::Virtual { .. } => {
                if self
                    .names_in(node)
                    .iter()
                    .all(|&name| described.contains(&name) || objects.get_virtual(name).is_none())
                {
                    return node;
                }
                let mut operands = Inputs::from_slice(self.e.operands(node));
                operands.iter_mut().for_each(|operand| *operand = self.fill(objects, *operand, described));
                let caller = self.e.state(node).and_then(|_| operands.pop());
                self.e.remake(node, &operands, caller)
            }
            _ => node,
        }
    }

    /// The objects that a hollow state and its callers name.
    fn names_in(&mut self, node: Node) -> Rc<[Node]> {
        if let Some(names) = self.lessons.names.get(&node) {
            return names.clone();
        }
        let mut names = Inputs::new();
        for index in 0..self.e.operands(node).len() {
            let operand = self.e.operands(node)[index];
            match self.e.op(operand) {
                Op::VirtualAgain(number) => names.push(Node::from_u32(number)),
                Op::State(_) | Op::Virtual { .. } => names.extend_from_slice(&self.names_in(operand)),
                _ => {}
            }
        }
        names.sort_unstable();
        names.dedup();
        self.lessons.names.entry(node).or_insert(names[..].into()).clone()
    }

    /// The description of a virtual object that has none yet.
    fn describe(&mut self, objects: &Objects, name: Node, described: &mut Inputs) -> Option<Node> {
        let object = objects.get_virtual(name).filter(|_| !described.contains(&name))?;
        described.push(name);
        let (mut slots, mut values) = (Vec::new(), Inputs::new());
        for (index, value) in object.values.iter().enumerate() {
            values.push(match *value {
                Some(Value::Plain(node)) if self.e.op(node) != Op::Const(0) => node,
                Some(Value::Named(held)) => {
                    self.describe(objects, held, described).unwrap_or_else(|| self.mention(objects, held))
                }
                _ => continue,
            });
            slots.push(self.slot(object, index));
        }
        let length = object.element.map(|_| object.values.len() as u32);
        let cache = object.boxed.and_then(|shape| self.e.shape(shape).cache);
        let shape = self.e.intern_shape(Shape { class: object.class, length, slots, cache });
        Some(self.e.virtual_object(Op::Virtual { number: name.as_u32(), shape }, &values))
    }
}
