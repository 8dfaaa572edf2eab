//! Rewrites the floating nodes that mention a tracked object or a removed load, for the point where they are used.

use calix_ir::{Comparison, Constant, Inputs, Kind, Node, Op, Stamp, Type};

use super::objects::{Object, Objects, Value};
use super::{Meaning, Walk};

impl Walk<'_, '_> {
    /// The name of the tracked object that a node means.
    pub fn name_of(&self, node: Node) -> Option<Node> {
        if let Meaning::Object(name) = self.meaning[self.e.uncast(node)] { Some(name) } else { None }
    }

    pub fn alias(&mut self, node: Node, name: Node) {
        self.meaning[node] = Meaning::Object(name);
        self.last_use[name] = self.last_use[name].max(self.last_use[node]);
    }

    pub fn value(&mut self, objects: &Objects, node: Node) -> Value {
        self.name_of(node).map_or_else(|| Value::Plain(self.plain(objects, node)), Value::Named)
    }

    /// What stands here for a node that should be no virtual object. A frame state is left hollow.
    pub fn plain(&mut self, objects: &Objects, node: Node) -> Node {
        if std::mem::replace(&mut self.varying_epoch, objects.epoch) != objects.epoch {
            self.varying.clear();
        }
        self.rewrite(objects, node).0
    }

    /// Also says whether the answer depends on the objects.
    fn rewrite(&mut self, objects: &Objects, node: Node) -> (Node, bool) {
        let op = self.e.op(node);
        match self.meaning[node] {
            Meaning::Value(value) => return (value, false),
            Meaning::Object(name) if let Some(&Object::Real(real)) = objects.get(name) => return (real, true),
            Meaning::Object(name) => {
                self.give_up(name);
                return (name, true);
            }
            Meaning::Unknown if !op.floats() || self.e.operands(node).is_empty() => return (node, false),
            Meaning::Unknown if let Some(&copy) = self.varying.get(&node) => return (copy, true),
            Meaning::Unknown => {}
        }
        let (copy, varies) = match self.answer(objects, node, op) {
            Some(answer) => (answer, true),
            None => self.copy(objects, node, op),
        };
        if varies {
            self.varying.insert(node, copy);
        } else {
            self.meaning[node] = Meaning::Value(copy);
        }
        (copy, varies)
    }

    fn copy(&mut self, objects: &Objects, node: Node, op: Op) -> (Node, bool) {
        let (mut operands, mut varies) = (Inputs::from_slice(self.e.operands(node)), false);
        for operand in &mut operands {
            let (copy, operand_varies) = match self.name_of(*operand) {
                Some(name) if matches!(op, Op::State(_) | Op::Virtual { .. }) => (self.mention(objects, name), true),
                _ => self.rewrite(objects, *operand),
            };
            (*operand, varies) = (copy, varies | operand_varies);
        }
        if operands[..] == *self.e.operands(node) {
            return (node, varies);
        }
        let state = self.e.state(node).and_then(|_| operands.pop());
        if matches!(op, Op::ArrayLength | Op::ClassOf) && self.has_planned_inputs(objects, operands[0]) {
            return (self.e.graph.new_unsimplified(op, &operands, self.e.graph.stamp(node), self.e.position), varies);
        } else if !op.is_condition() {
            let user = std::mem::replace(&mut self.e.position, self.e.graph.position(node));
            let copy = self.e.remake(node, &operands, state);
            self.e.position = user;
            return (copy, varies);
        }
        // Its users cannot take a negation, so a condition is left to the simplifier unless it is decided.
        let test = self.e.test(op, &operands);
        let copy = match self.e.decided(test) {
            Some(outcome) => self.e.constant_condition(outcome),
            None => self.e.graph.new_condition(op, &operands, self.e.position),
        };
        (copy, varies)
    }

    /// Whether simplification would look through an array to inputs that are about to be exchanged.
    fn has_planned_inputs(&mut self, objects: &Objects, array: Node) -> bool {
        let array = self.e.uncast(array);
        self.e.op(array) == Op::NewArray
            && self.e.args::<2>(array).iter().any(|&input| self.rewrite(objects, input).0 != input)
    }

    /// The result of an operation that asks about a virtual object.
    fn answer(&mut self, objects: &Objects, node: Node, op: Op) -> Option<Node> {
        if matches!(op, Op::State(_) | Op::Virtual { .. } | Op::Cast) {
            return None;
        }
        if op == Op::Compare(Comparison::Equal) {
            // A select may hide the very object that it is compared with.
            for input in self.e.args::<2>(node) {
                if self.e.op(self.e.uncast(input)) == Op::Select {
                    self.plain(objects, input);
                }
            }
        }
        let name_at = |index| self.name_of(*self.e.inputs(node).get(index)?);
        let names = [name_at(0), name_at(1)];
        let [first, second] = names.map(|name| objects.get_virtual(name?));
        let outcome = match (op, first, second) {
            (_, None, None) => return None,
            (Op::ArrayLength, Some(array), _) => return Some(self.e.int(array.values.len() as i32)),
            (Op::ClassOf, Some(object), _) => return Some(self.e.constant(Constant::Class(object.class))),
            (Op::IsNull, ..) => false,
            (Op::Compare(Comparison::Equal), ..) if !self.e.settings.compares_pointers => return None,
            (Op::Compare(Comparison::Equal), ..) if names[0] == names[1] => true,
            // Two boxes may be the same shared one.
            (Op::Compare(Comparison::Equal), ..)
                if [first, second].iter().flatten().any(|object| object.boxed.is_none()) =>
            {
                false
            }
            (Op::InstanceOf { class, .. }, Some(object), _) => self.e.oracle.is_subtype(object.class, class),
            (Op::CanStore, Some(array), value) => {
                let component = self.e.oracle.class_facts(array.class).component?;
                let Some(value) = value else {
                    let (op, value) = (
                        Op::InstanceOf { class: component, or_null: true },
                        self.plain(objects, self.e.input(node, 1)),
                    );
                    return Some(self.e.graph.new_condition(op, &[value], self.e.position));
                };
                self.e.oracle.is_subtype(value.class, component)
            }
            (Op::CanStore, None, Some(value)) => {
                let array = self.plain(objects, self.e.input(node, 0));
                let class =
                    self.e.graph.new_unsimplified(Op::ClassOf, &[array], Stamp::of(Type::Meta), self.e.position);
                let check = self.e.no_check();
                let component = Op::Metadata { offset: calix_layout::class::COMPONENT, kind: Kind::Meta };
                let inputs = [
                    self.e.constant(Constant::Class(value.class)),
                    self.e.pure(component, &[class, check], Type::Meta),
                ];
                return Some(self.e.graph.new_condition(Op::IsSubtype, &inputs, self.e.position));
            }
            _ => return None,
        };
        self.plan.comparisons.extend(matches!(op, Op::Compare(_)).then_some(node));
        Some(self.e.constant_condition(outcome))
    }
}
