//! The values, constants and frame states that stand for nodes.

use std::rc::Rc;

use calix_code::Target;
use calix_ir::{Node, Op, Type};

use super::Selector;
use crate::lir::{Constant, Content, State, StateId, Value, ValueData, ValueKind, VirtualObject};
use crate::x86::Imm;
use crate::x86::operation::{Operation, Source};

impl Selector<'_> {
    /// The value of a node. A reference is in whichever form was chosen for it.
    pub(super) fn value(&mut self, node: Node) -> Value {
        let node = self.graph.uncast(node);
        if let Some(value) = self.values[node].expand() {
            return value;
        }
        let kind =
            if self.usage.is_compressed(node) { ValueKind::Compressed } else { self.kind_of(self.graph.ty(node)) };
        let value = match self.graph.op(node) {
            Op::Const(bits) if self.graph.ty(node).bits() == 32 => {
                self.constant(Constant::Bits(bits & 0xffff_ffff), kind)
            }
            Op::Const(bits) => self.constant(Constant::Bits(bits), kind),
            Op::Object(object) => self.constant(Constant::Object(object), kind),
            Op::Class(class) => self.constant(Constant::Address(Target::Class(class)), kind),
            Op::Method(method) => self.constant(Constant::Address(Target::Method(method)), kind),
            Op::Lanes(id) => self.constant_lanes(self.graph.ty(node), self.graph.lanes_of(id)),
            _ => self.temporary(kind),
        };
        self.values[node] = value.into();
        value
    }

    pub(super) fn kind_of(&mut self, ty: Type) -> ValueKind {
        match ty {
            Type::Float | Type::Double => ValueKind::Float,
            Type::Ref => ValueKind::Reference,
            Type::Vector(_) | Type::Mask(_) => self.kind_of_lanes(ty),
            _ => ValueKind::Plain,
        }
    }

    /// The value of a node, converted if it is a reference in the other form.
    pub(super) fn value_as(&mut self, node: Node, kind: ValueKind) -> Value {
        let from = self.value(node);
        if self.function.kind(from) == kind {
            return from;
        } else if let Some(null @ Constant::Bits(0)) = self.function.values[from].constant {
            return self.constant(null, kind);
        }
        let to = self.temporary(kind);
        self.emit(match kind {
            ValueKind::Compressed => Operation::Compress { to, from },
            ValueKind::Reference => Operation::Decompress { to, from },
            _ => unreachable!("{node} is no {kind:?}"),
        });
        to
    }

    /// The value of a node; a reference is not compressed.
    pub(super) fn whole(&mut self, node: Node) -> Value {
        if self.graph.ty(node) == Type::Ref { self.value_as(node, ValueKind::Reference) } else { self.value(node) }
    }

    /// Lets a node share the value of another that has the same bits.
    pub(super) fn alias(&mut self, node: Node, value: Value) {
        debug_assert!(self.values[node].is_none());
        self.values[node] = value.into();
    }

    pub(super) fn temporary(&mut self, kind: ValueKind) -> Value {
        self.function.values.push(ValueData { kind, constant: None })
    }

    pub(super) fn constant(&mut self, constant: Constant, kind: ValueKind) -> Value {
        let data = ValueData { kind, constant: Some(constant) };
        *self.constants.entry((constant, kind)).or_insert_with(|| self.function.values.push(data))
    }

    /// The node as a 32-bit immediate, if it is such a constant.
    pub(super) fn immediate(&self, node: Node) -> Option<Imm> {
        let node = self.graph.uncast(node);
        match self.graph.op(node) {
            Op::Const(bits) if self.graph.ty(node).bits() == 32 => Some((bits as i32).into()),
            Op::Const(bits) => i32::try_from(bits).ok().map(Imm::from),
            Op::Class(class) => Some(Target::Class(class).into()),
            Op::Method(method) => Some(Target::Method(method).into()),
            _ => None,
        }
    }

    /// An integer constant that fits 32 bits.
    pub(super) fn small_integer(&self, node: Node) -> Option<i32> {
        self.graph.as_integer(self.graph.uncast(node))?.try_into().ok()
    }

    /// An immediate if the node can be one, else its value.
    pub(super) fn source(&mut self, node: Node) -> Source {
        self.immediate(node).map_or_else(|| Source::Value(self.value(node)), Source::Imm)
    }

    /// The parts of a node that only the current one uses, and that may therefore be absorbed.
    pub(super) fn private(&self, node: Node) -> Option<(Op, &[Node])> {
        self.usage.is_private(self.graph.uncast(node), self.block).then(|| self.parts(node)).flatten()
    }

    /// The operation and inputs of a node, unless it has absorbed a load.
    pub(super) fn parts(&self, node: Node) -> Option<(Op, &[Node])> {
        let (node, graph) = (self.graph.uncast(node), self.graph);
        let has_value =
            |&input: &Node| self.values[graph.uncast(input)].expand().is_none_or(|v| !self.absorbed.contains(v));
        graph.inputs(node).iter().all(has_value).then(|| (graph.op(node), graph.inputs(node)))
    }

    pub(super) fn state(&mut self, node: Node) -> StateId {
        if let Some(state) = self.states[node].expand() {
            return state;
        }
        let graph = self.graph;
        let Op::State(frame) = graph.op(node) else { unreachable!("{node} is no frame state") };
        let caller = graph.state(node).map(|caller| self.state(caller));
        let inherited = caller.map(|caller| &self.function.states[caller]);
        let (objects, live) = inherited.map(|caller| (caller.objects.clone(), caller.live.clone())).unwrap_or_default();
        let mut state = State { frame, caller, slots: Vec::new(), objects, live };
        state.slots = graph.inputs(node).iter().map(|&input| self.content(input, &mut state)).collect();
        let state = self.function.states.push(state);
        self.states[node] = state.into();
        state
    }

    fn content(&mut self, node: Node, state: &mut State) -> Content {
        let graph = self.graph;
        let number = match graph.op(node) {
            Op::Undefined => return Content::Dead,
            Op::Virtual { number, .. } | Op::VirtualAgain(number) => number,
            _ => {
                let value = self.value(node);
                if !self.function.is_constant(value) && !state.live.contains(&value) {
                    state.live.push(value);
                }
                return match graph.ty(node) {
                    Type::Vector(species) => Content::Vector(value, species),
                    Type::Mask(species) => Content::Mask(value, species),
                    _ => Content::Value(value),
                };
            }
        };
        let index = state.objects.iter().position(|object| object.number == number).unwrap_or_else(|| {
            state.objects.push(VirtualObject { number, description: None });
            state.objects.len() - 1
        });
        if let (Op::Virtual { shape, .. }, None) = (graph.op(node), &state.objects[index].description) {
            let fields = graph.inputs(node).iter().map(|&input| self.content(input, state)).collect();
            state.objects[index].description = Some(Rc::new((graph.shape(shape).clone(), fields)));
        }
        Content::Virtual(index as u32)
    }
}
