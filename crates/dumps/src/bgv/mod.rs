//! Graphs in the binary format of Graal's Ideal Graph Visualizer.
//!
//! The viewer knows only nodes, so each block gets one more that begins it, and control edges link the fixed nodes.

mod filter;
mod stream;

use calix_code::MethodId;
use calix_compiler::{Host, Implementation};
use calix_ir::{Block, Control, Graph, Node, Op, Position, Type};
use rustc_hash::FxHashSet;

pub use filter::MethodFilter;

use self::stream::{Input, Method, Pooled, Property, SourcePosition, Stream};
use crate::names::{self, Names};

/// A file with one group, which holds the graph after each phase of a compilation.
pub fn dump(host: &dyn Host, id: u32, graphs: &[(&'static str, Graph)]) -> Vec<u8> {
    let (names, root) = (Names(host), graphs[0].1.position_data(Graph::START).method);
    // A node has the same number in all graphs, so that the viewer can compare them.
    let first_begin = graphs.iter().map(|(_, graph)| graph.node_count()).max().unwrap_or(0) as u32;
    let mut stream = Stream::new();
    let title = format!("{id}:{}", names.signature(root));
    stream.begin_group(&title, &format!("{id}:{}", names.method(root)), method(names, root));
    for (number, (phase, graph)) in (0..).zip(graphs) {
        stream.begin_graph(number, &format!("After {phase}"));
        Writer { names, graph, first_begin, live: FxHashSet::default(), stream: &mut stream }.graph();
    }
    stream.end_group()
}

struct Writer<'a, 'h> {
    names: Names<'h>,
    graph: &'a Graph,
    first_begin: u32,
    live: FxHashSet<Node>,
    stream: &'a mut Stream<'h>,
}

impl<'h> Writer<'_, 'h> {
    fn graph(mut self) {
        let (graph, control) = (self.graph, Control::compute(self.graph));
        let blocks = members(graph, &control.order);
        self.live = blocks.iter().flat_map(|(_, nodes)| nodes).copied().collect();
        self.stream.count(blocks.len() + self.live.len());
        for (block, nodes) in &blocks {
            let is_fixed = |node: &Node| !graph.op(*node).floats() && graph.op(*node) != Op::Phi;
            let mut fixed = nodes.iter().copied().filter(is_fixed).map(Node::as_u32);
            self.begin(*block, &control, fixed.next());
            for &node in nodes {
                let successors = match is_fixed(&node).then(|| fixed.next()) {
                    Some(Some(next)) => vec![next],
                    Some(None) => graph.successors(*block).iter().map(|&next| self.begin_of(next)).collect(),
                    None => Vec::new(),
                };
                self.node(node, *block, &successors);
            }
        }
        self.stream.count(blocks.len());
        for (block, nodes) in &blocks {
            let members = [self.begin_of(*block)].into_iter().chain(nodes.iter().map(|node| node.as_u32()));
            let successors = graph.successors(*block).iter().map(|next| next.as_u32());
            self.stream.block(block.as_u32(), members.collect(), successors.collect());
        }
    }

    fn begin(&mut self, block: Block, control: &Control, next: Option<u32>) {
        let (class, category) = match self.graph.predecessors(block).len() {
            _ if control.loop_at(block).is_some() => ("LoopBegin", "merge"),
            0 => ("Start", "begin"),
            1 => ("Begin", "begin"),
            _ => ("Merge", "merge"),
        };
        let properties = vec![
            ("label", class.to_owned().into()),
            ("category", category.to_owned().into()),
            ("relativeFrequency", Property::Float(control.frequency(block))),
        ];
        self.stream.node(self.begin_of(block), class, block != Graph::ENTRY, properties, &[], next.as_slice());
    }

    fn node(&mut self, node: Node, block: Block, successors: &[u32]) {
        let (graph, op) = (self.graph, self.graph.op(node));
        let label = graph.label(node).to_string();
        let is_value = op.is_constant() && !op.is_condition();
        let class = if is_value { "Constant" } else { label.split(names::is_separator).next().unwrap_or_default() };
        let category = match op {
            Op::Phi => "phi",
            Op::State(_) | Op::Virtual { .. } | Op::VirtualAgain(_) => "state",
            Op::Jump => "end",
            _ if op.floats() => "floating",
            _ if successors.len() > 1 => "controlSplit",
            _ if successors.is_empty() => "controlSink",
            _ => "fixed",
        };
        let mut properties = vec![
            ("label", self.names.spell_out(&label).into()),
            ("category", category.to_owned().into()),
            ("nodeSourcePosition", Property::Pooled(self.position(graph.position(node)))),
        ];
        if !matches!(graph.ty(node), Type::Void | Type::Condition) {
            properties.push(("stamp", self.names.spell_out(&graph.stamp(node).to_string()).into()));
        }

        let inputs = graph.inputs(node).iter().map(|&input| graph.resolve(input));
        let (conditions, values): (Vec<_>, _) = inputs.partition(|&input| graph.op(input).is_condition());
        // Until the next sweep, a phi may have inputs from blocks that can no longer be reached.
        let number = |node: Node| if self.live.contains(&node) { node.as_u32() } else { stream::NO_NODE };
        let numbers = |nodes: Vec<Node>| nodes.into_iter().map(number).collect();
        let inputs = [
            (Input::Association, Vec::from_iter((op == Op::Phi).then(|| self.begin_of(block)))),
            (Input::Condition, numbers(conditions)),
            (Input::Value, numbers(values)),
            (Input::State, Vec::from_iter(graph.state(node).map(|state| graph.resolve(state).as_u32()))),
        ];
        self.stream.node(node.as_u32(), class, !op.floats() && op != Op::Phi, properties, &inputs, successors);
    }

    fn position(&self, position: Position) -> Pooled<'h> {
        let at = self.graph.position_data(position);
        Pooled::Position(Box::new(SourcePosition {
            method: method(self.names, at.method),
            bci: at.bci,
            source: self.names.source_path(at.method).zip(self.names.0.line_number(at.method, at.bci)),
            caller: at.caller.map(|caller| self.position(caller)),
        }))
    }

    fn begin_of(&self, block: Block) -> u32 {
        self.first_begin + block.as_u32()
    }
}

/// The live nodes of each block. One that floats is counted to the first block that uses it.
fn members(graph: &Graph, order: &[Block]) -> Vec<(Block, Vec<Node>)> {
    let mut seen = FxHashSet::default();
    let of_block = |&block: &Block| {
        let data = graph.block(block);
        let placed = data.phis.iter().chain(&data.nodes).copied();
        let mut nodes: Vec<_> = placed.filter(|&node| graph.op(node) != Op::Forward).collect();
        let mut done = 0;
        while let Some(&node) = nodes.get(done) {
            let operands = graph.operands(node).iter().map(|&operand| graph.resolve(operand));
            nodes.extend(operands.filter(|&operand| graph.op(operand).floats() && seen.insert(operand)));
            done += 1;
        }
        (block, nodes)
    };
    order.iter().map(of_block).collect()
}

fn method(names: Names<'_>, method: MethodId) -> Pooled<'_> {
    let info = names.0.method(method);
    Pooled::Method(Box::new(Method {
        holder: names.qualified_class(info.holder),
        name: names::text(info.name),
        parameters: info.descriptor.parameters().map(|parameter| names::text(parameter.as_bytes())).collect(),
        result: names::text(info.descriptor.result().as_bytes()),
        modifiers: info.access.bits(),
        code: if let Implementation::Bytecode(body) = info.implementation { body.code } else { &[] },
    }))
}
