use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use super::PLAIN;
use crate::fold::{bits, real};
use crate::{Access, Callee, Graph, IntStamp, LeafEffect, Node, Nullness, Op, Order, Place, Shape, Stamp, Type};

/// Prints the reachable blocks, with each floating node before its first use.
impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { graph: self, f, printed: SecondaryMap::new() };
        for block in self.reverse_postorder() {
            let data = self.block(block);
            write!(printer.f, "{block}")?;
            for (index, from) in data.predecessors.iter().enumerate() {
                write!(printer.f, "{} {from}", if index == 0 { " <-" } else { "," })?;
            }
            writeln!(printer.f, ":")?;
            for &node in data.phis.iter().chain(&data.nodes).filter(|&&node| self.op(node) != Op::Forward) {
                if let (Op::Jump, &[next]) = (self.op(node), &data.successors[..]) {
                    let edge = self.predecessor_index(next, block);
                    for &phi in self.block(next).phis.iter().filter(|&&phi| self.op(phi) == Op::Phi) {
                        self.inputs(phi).get(edge).map_or(Ok(()), |&input| printer.floating(input))?;
                    }
                }
                printer.line(node)?;
            }
        }
        Ok(())
    }
}

impl Graph {
    /// A node's operation with its immediate operands, or the value of a constant, as the text form has it.
    pub fn label(&self, node: Node) -> impl Display {
        let op = self.op(node);
        let is_operand = is_literal(op);
        fmt::from_fn(move |f| if is_operand { write_operand(f, self, node) } else { write_op(f, self, op) })
    }
}

/// Whether it is written in place of a name.
fn is_literal(op: Op) -> bool {
    op.is_constant() && !matches!(op, Op::Truth(_) | Op::Lanes(_))
}

struct Printer<'a, 'f> {
    graph: &'a Graph,
    f: &'a mut Formatter<'f>,
    printed: SecondaryMap<Node, bool>,
}

impl Printer<'_, '_> {
    fn floating(&mut self, node: Node) -> fmt::Result {
        let node = self.graph.resolve(node);
        let op = self.graph.op(node);
        let has_line = op.floats() && !is_literal(op);
        if has_line && !std::mem::replace(&mut self.printed[node], true) { self.line(node) } else { Ok(()) }
    }

    fn line(&mut self, node: Node) -> fmt::Result {
        let (graph, op) = (self.graph, self.graph.op(node));
        if op != Op::Phi {
            graph.operands(node).iter().try_for_each(|&operand| self.floating(operand))?;
        }
        write!(self.f, "  {node} = ")?;
        write_op(self.f, graph, op)?;
        for (index, &input) in graph.inputs(node).iter().enumerate() {
            self.f.write_str(if index == 0 { " " } else { ", " })?;
            write_operand(self.f, graph, graph.resolve(input))?;
        }
        if let Some(state) = graph.state(node) {
            write!(self.f, " @{}", graph.resolve(state))?;
        }
        if !matches!(graph.ty(node), Type::Void | Type::Condition) {
            write!(self.f, " : {}", graph.stamp(node))?;
        }
        if let Some(block) = graph.block_of(node).filter(|_| op.is_terminator()) {
            for (index, &next) in graph.successors(block).iter().enumerate() {
                write!(self.f, "{} {next}", if index == 0 { " ->" } else { "," })?;
                if op != Op::Jump {
                    write!(self.f, " {}", graph.block(next).probability)?;
                }
            }
        }
        if !op.floats() && graph.position(node) != Graph::START {
            let site = graph.speculation(node);
            write!(self.f, "  ; {}:{}", site.method, site.bci)?;
        }
        writeln!(self.f)
    }
}

fn write_operand(f: &mut Formatter<'_>, graph: &Graph, node: Node) -> fmt::Result {
    match (graph.op(node), graph.ty(node)) {
        (Op::Const(value), Type::Int) => write!(f, "{value}"),
        (Op::Const(value), Type::Long) => write!(f, "{value}L"),
        (Op::Const(value), ty @ (Type::Float | Type::Double)) => {
            let (number, suffix) = (real(ty, value), if ty == Type::Float { 'F' } else { 'D' });
            if number.is_nan() || bits(ty, number) != value {
                write!(f, "#{value:x}{suffix}")
            } else {
                write!(f, "{number:?}{suffix}")
            }
        }
        (Op::Const(_), Type::Ref) => f.write_str("null"),
        (Op::Const(_), _) => f.write_str("none"),
        (Op::Object(id), _) => write!(f, "{id}"),
        (Op::Class(id), _) => write!(f, "{id}"),
        (Op::Method(id), _) => write!(f, "{id}"),
        (Op::Undefined, _) => f.write_str("_"),
        _ => write!(f, "{node}"),
    }
}

fn write_op(f: &mut Formatter<'_>, graph: &Graph, op: Op) -> fmt::Result {
    match op {
        Op::Unary(op) => write!(f, "{op}"),
        Op::Binary(op) => write!(f, "{op}"),
        Op::Divide(op) => write!(f, "{op}"),
        Op::Compare(op) => write!(f, "{op}"),
        Op::Convert(conversion) => write!(f, "Convert[{conversion}]"),
        Op::ThreeWay { unordered } => write!(f, "ThreeWay[{unordered}]"),
        Op::Metadata { offset, kind } => write!(f, "Metadata[{kind} {offset}]"),
        Op::Overflows(op) => write!(f, "Overflows[{op}]"),
        Op::InstanceOf { class, or_null } => write!(f, "InstanceOf[{class}{}]", if or_null { " or_null" } else { "" }),
        Op::State(frame) => {
            write!(f, "State[{} {} {} {} {}", frame.bci, frame.method, frame.resume, frame.locals, frame.stack)?;
            let marks = [("elided", frame.elided), ("surplus", frame.surplus.into())];
            marks.iter().filter(|mark| mark.1 != 0).try_for_each(|(name, value)| write!(f, " {name} {value}"))?;
            f.write_str("]")
        }
        Op::Virtual { number, shape } => write!(f, "Virtual[{number} {}]", graph.shape(shape)),
        Op::Box(shape) => write!(f, "Box[{}]", graph.shape(shape)),
        Op::Pack(shape) => write!(f, "Pack[{}]", graph.shape(shape)),
        Op::Unpack(shape) => write!(f, "Unpack[{}]", graph.shape(shape)),
        Op::VirtualAgain(number) => write!(f, "VirtualAgain[{number}]"),
        Op::Parameter(slot) => write!(f, "Parameter[{slot}]"),
        Op::OsrValue(slot) => write!(f, "OsrValue[{slot}]"),
        Op::Guard { expects, reason, action } => write!(f, "Guard[{expects} {reason} {action}]"),
        Op::Deoptimize { reason, action } => write!(f, "Deoptimize[{reason} {action}]"),
        Op::Load(access) => write!(f, "Load[{access}]"),
        Op::Store { access, barrier } => write!(f, "Store[{access}{}]", if barrier { " barrier" } else { "" }),
        Op::Atomic(op, access) => write!(f, "Atomic[{op} {access}]"),
        Op::Fence(order) => write!(f, "Fence[{order}]"),
        Op::New(class) => write!(f, "New[{class}]"),
        Op::Call { callee, on_throw } => write!(f, "Call[{on_throw} {callee}]"),
        Op::Leaf { stub, effect: LeafEffect::Writes(kind) } => write!(f, "Leaf[{stub} Writes {kind}]"),
        Op::Leaf { stub, effect } => write!(f, "Leaf[{stub} {effect:?}]"),
        Op::Lanes(id) => {
            write!(f, "Lanes[{}]", Vec::from_iter(graph.lanes_of(id).iter().map(i64::to_string)).join(" "))
        }
        Op::Vector(op) => write!(f, "Vector[{op}]"),
        Op::VectorLoad(access) => write!(f, "VectorLoad[{access}]"),
        Op::VectorStore(access) => write!(f, "VectorStore[{access}]"),
        Op::Switch(id) => {
            let cases: Vec<_> = graph.cases(id).iter().map(|case| format!("{} {}", case.key, case.successor)).collect();
            write!(f, "Switch[{}]", cases.join(" "))
        }
        _ => match PLAIN.iter().find(|&&(plain, _)| plain == op) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "{op:?}"),
        },
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.class)?;
        self.length.map_or(Ok(()), |length| write!(f, " {length}"))?;
        self.cache.map_or(Ok(()), |cache| write!(f, " {} {}", cache.array, cache.low))?;
        self.slots.iter().try_for_each(|slot| {
            write!(f, " {} {}", slot.kind, slot.offset)?;
            slot.field.map_or(Ok(()), |field| write!(f, " {field}"))
        })
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.kind)?;
        match self.place {
            Place::Field { field, offset } => write!(f, "{field} {offset}"),
            Place::Element => f.write_str("Element"),
            Place::InArray(kind) => write!(f, "InArray {kind}"),
            Place::Raw => f.write_str("Raw"),
            Place::Thread(offset) => write!(f, "Thread {offset}"),
        }?;
        if self.order != Order::Plain {
            write!(f, " {}", self.order)?;
        }
        if self.property == crate::Property::UNKNOWN { Ok(()) } else { write!(f, " property{}", self.property.0) }
    }
}

impl Display for Callee {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct(method) => write!(f, "{method}"),
            Self::Virtual { method, index } => write!(f, "Virtual {method} {index}"),
            Self::Interface { method, interface, index } => write!(f, "Interface {method} {interface} {index}"),
            Self::Indirect => f.write_str("Indirect"),
            Self::Stub(stub) => write!(f, "{stub}"),
        }
    }
}

impl Display for Stamp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.ty())?;
        match *self {
            Self::Integer(stamp) if stamp != IntStamp::full(stamp.ty) => {
                write!(f, " from {} to {}", stamp.min, stamp.max)?;
                if stamp != IntStamp::range(stamp.ty, stamp.min, stamp.max) {
                    write!(f, " bits {:x} {:x}", stamp.ones, stamp.maybe)?;
                }
            }
            Self::Ref(stamp) => {
                if let Some(class) = stamp.class {
                    write!(f, " {class}{}", if stamp.exact { " exact" } else { "" })?;
                }
                if stamp.nullness != Nullness::Maybe {
                    write!(f, " {}", stamp.nullness)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
