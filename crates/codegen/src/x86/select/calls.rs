//! Calls, what arrives from them and from the caller, and allocation.

use calix_code::{Action, ClassId, Reason, SiteKind, Stub, Target};
use calix_ir::{Callee, Kind, Node, Op, Type};
use calix_layout::{class, thread};

use super::Selector;
use crate::lir::{Constant, Register, Value, ValueKind};
use crate::moves::Place;
use crate::x86::abi::{ARGUMENTS, METHOD, RESULT};
use crate::x86::operation::{Address, Arguments, Base, Conversion, OnThrow, Operation, Source};
use crate::x86::{S32, S64, Xmm};

impl Selector<'_> {
    /// Takes what is in fixed registers at the start of the block, before anything else can be put there.
    pub(super) fn receive_arrivals(&mut self, nodes: &[Node]) {
        let graph = self.graph;
        if let &[from] = graph.predecessors(self.block)
            && let (call, Op::Call { .. }) = (graph.terminator(from), graph.op(graph.terminator(from)))
        {
            let has_returned = graph.successors(from)[0] == self.block;
            let exception = nodes.iter().copied().find(|&node| graph.op(node) == Op::Exception);
            if let Some(node) = if has_returned { Some(call) } else { exception } {
                self.receive_result(node, RESULT.into());
            }
        }
        if self.block == calix_ir::Graph::ENTRY {
            self.receive_parameters(nodes);
        }
    }

    fn receive_parameters(&mut self, nodes: &[Node]) {
        let graph = self.graph;
        let mut arrived = Vec::new();
        for &node in nodes {
            if let Op::Parameter(slot) = graph.op(node)
                && let Some(&register) = ARGUMENTS.get(usize::from(slot))
            {
                arrived.push((node, self.receive(node, register.into())));
            }
        }
        let buffer = nodes.iter().any(|&node| matches!(graph.op(node), Op::OsrValue(_))).then(|| {
            let to = self.temporary(ValueKind::Plain);
            self.emit(Operation::Receive { to, register: ARGUMENTS[0].into() });
            to
        });
        arrived.into_iter().for_each(|(node, bits)| self.adopt(node, bits));

        for &node in nodes {
            let (base, offset) = match (graph.op(node), buffer) {
                (Op::Parameter(slot), _) if usize::from(slot) >= ARGUMENTS.len() => {
                    (Base::Thread, thread::ARGUMENTS + 8 * i32::from(slot))
                }
                (Op::OsrValue(word), Some(buffer)) => (Base::Value(buffer), 8 * i32::from(word)),
                _ => continue,
            };
            let kind = match graph.ty(node) {
                Type::Float => Kind::Float,
                Type::Double => Kind::Double,
                Type::Long | Type::Ref => Kind::Long,
                _ => Kind::Int,
            };
            let (to, address) = (self.value(node), Address { base, index: None, displacement: offset.into() });
            self.emit(Operation::Load { kind, to, address });
        }
    }

    fn receive_result(&mut self, node: Node, register: Register) {
        if self.usage.is_used(node) && self.graph.ty(node) != Type::Void {
            let bits = self.receive(node, register);
            self.adopt(node, bits);
        }
    }

    /// Takes the register as it is: as the node's value if that needs no change.
    fn receive(&mut self, node: Node, register: Register) -> Value {
        let value = self.value(node);
        let is_ready = match self.function.kind(value) {
            ValueKind::Plain => self.size(node) == S64 || self.usage.is_left_unextended(self.graph, node),
            kind => kind.bank() == register.bank(),
        };
        let to = if is_ready { value } else { self.temporary(ValueKind::Plain) };
        self.emit(Operation::Receive { to, register });
        to
    }

    /// Floating-point values travel as bits, and the upper half of an `int` is undefined on its way.
    fn adopt(&mut self, node: Node, from: Value) {
        let to = self.value(node);
        if to != from {
            self.emit(match self.function.kind(to) {
                ValueKind::Float => {
                    Operation::Convert { conversion: Conversion::BitsToFloat(self.size(node)), to, from }
                }
                _ => Operation::Extend { signed: false, from_size: S32, size: S32, to, from },
            });
        }
    }

    pub(super) fn call(&mut self, node: Node, callee: Callee, on_throw: calix_ir::OnThrow) {
        let inputs = self.graph.inputs(node);
        let (passed, method) = inputs.split_at(inputs.len() - usize::from(callee == Callee::Indirect));
        let mut arguments = Arguments::new();
        let mut slot = 0;
        for &input in passed {
            let place = ARGUMENTS.get(slot).map_or(Place::Outgoing(slot as u32), |&r| Place::Register(r.into()));
            arguments.push((place, self.whole(input)));
            slot += self.graph.ty(input).slots();
        }
        arguments.extend(method.iter().map(|&method| (Place::Register(METHOD.into()), self.value(method))));

        let handling = match on_throw {
            calix_ir::OnThrow::Edge => OnThrow::Edge,
            calix_ir::OnThrow::Unwind => OnThrow::Unwind,
            calix_ir::OnThrow::Deoptimize => {
                OnThrow::Deoptimize(self.why(node, Reason::UnexpectedException, Action::Recompile))
            }
        };
        self.emit_stopping(node, SiteKind::Call, Operation::Call { callee, arguments, on_throw: handling });
        if on_throw != calix_ir::OnThrow::Edge {
            self.receive_result(node, RESULT.into());
        }
    }

    pub(super) fn leaf(&mut self, node: Node, stub: Stub) {
        let graph = self.graph;
        let (mut general, mut floating) = (ARGUMENTS.into_iter().map(Register::from), (0..8).map(|n| Xmm(n).into()));
        let is_in_xmm = |value| graph.ty(value).is_floating() || graph.ty(value).species().is_some();
        let mut arguments = Arguments::new();
        for &input in graph.inputs(node) {
            let register = if is_in_xmm(input) { floating.next() } else { general.next() };
            let value = if graph.op(input) == Op::AddressOf { self.address_of(input) } else { self.whole(input) };
            arguments.push((Place::Register(register.expect("a leaf takes nothing on the stack")), value));
        }
        self.emit(Operation::Leaf { stub, arguments });
        self.receive_result(node, if is_in_xmm(node) { Xmm(0).into() } else { RESULT.into() });
    }

    /// A pointer into an object, which must not live past the leaf call.
    fn address_of(&mut self, node: Node) -> Value {
        let [base, offset] = self.graph.args(node);
        let (address, to) = (self.raw_address(base, offset), self.temporary(ValueKind::Plain));
        self.emit(Operation::Lea { size: S64, to, address });
        to
    }

    pub(super) fn new_instance(&mut self, node: Node, class: ClassId) {
        let size = match self.oracle.constant_metadata(class, class::SIZE, Kind::Int) {
            Some(calix_ir::Constant::Int(size)) => Source::Imm(size.into()),
            _ => {
                let record = self.class_constant(class);
                Source::Memory(Address { base: Base::Value(record), index: None, displacement: class::SIZE.into() })
            }
        };
        let to = self.value(node);
        self.emit_stopping(node, SiteKind::Preserving, Operation::New { to, class, size });
    }

    pub(super) fn new_array(&mut self, node: Node) {
        const SMALL: i32 = 1 << 16;
        let [class, length] = self.graph.args(node);
        let element_size_log2 = match self.graph.op(self.graph.uncast(class)) {
            Op::Class(class) => self.oracle.class_facts(class).element.map(Kind::size_log2),
            _ => None,
        };
        let length = match self.small_integer(length) {
            Some(length @ 0..SMALL) if element_size_log2.is_some() => Source::Imm(length.into()),
            _ => Source::Value(self.value(length)),
        };
        let (to, class) = (self.value(node), self.source(class));
        self.emit_stopping(node, SiteKind::Preserving, Operation::NewArray { to, class, length, element_size_log2 });
    }

    pub(super) fn class_constant(&mut self, class: ClassId) -> Value {
        self.constant(Constant::Address(Target::Class(class)), ValueKind::Plain)
    }
}
