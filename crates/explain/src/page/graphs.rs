//! The graph after each phase. Most nodes outlive most phases unchanged, so each form of a node is described once.

use calix_ir::{Block, Control, Graph, Node, Op, Type};
use calix_tiers::listener::{Location, Names, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::tables::Tables;
use crate::text::printable;

/// Gives the forms of nodes, and the phases, whose blocks list forms by number.
pub fn describe(snapshots: &[Snapshot], names: &Names, tables: &mut Tables) -> (Vec<Value>, Vec<Value>) {
    let mut forms = Forms { names, tables, described: Vec::new(), numbers: FxHashMap::default() };
    let phases = snapshots.iter().map(|it| json!({ "name": it.phase, "blocks": forms.blocks(&it.graph) })).collect();
    (forms.described, phases)
}

struct Forms<'a> {
    names: &'a Names,
    tables: &'a mut Tables,
    described: Vec<Value>,
    numbers: FxHashMap<(Node, Op, Vec<Node>, String), usize>,
}

impl Forms<'_> {
    fn blocks(&mut self, graph: &Graph) -> Vec<Value> {
        let (control, mut listed) = (Control::compute(graph), FxHashSet::default());
        let describe = |&block: &Block| {
            let nodes: Vec<_> =
                nodes_of(graph, block, &mut listed).into_iter().map(|node| self.form(graph, node)).collect();
            let edge =
                |&next: &Block| json!({ "to": next.as_u32(), "probability": rounded(graph.block(next).probability) });
            json!({
                "id": block.as_u32(),
                "nodes": nodes,
                "edges": graph.successors(block).iter().map(edge).collect::<Vec<_>>(),
                "frequency": rounded(control.frequency(block)),
                "loopDepth": control.loop_depth(block),
            })
        };
        control.order.iter().map(describe).collect()
    }

    fn form(&mut self, graph: &Graph, node: Node) -> usize {
        let operands: Vec<_> = graph.operands(node).iter().map(|&operand| graph.resolve(operand)).collect();
        let has_value = !matches!(graph.ty(node), Type::Void | Type::Condition);
        let stamp = if has_value { graph.stamp(node).to_string() } else { String::new() };
        let key = (node, graph.op(node), operands, stamp);
        if let Some(&number) = self.numbers.get(&key) {
            return number;
        }
        let spell = |text: &str| printable(&self.names.spell_out(text));
        let operand = |&operand: &Node| match graph.op(operand).is_constant() {
            true => Value::from(spell(&graph.label(operand).to_string())),
            false => operand.as_u32().into(),
        };
        let (inputs, position) = (graph.inputs(node).len(), graph.position(node));
        self.described.push(json!({
            "id": node.as_u32(),
            "label": spell(&graph.label(node).to_string()),
            "role": role(graph.op(node)),
            "inputs": key.2[..inputs].iter().map(operand).collect::<Vec<_>>(),
            "state": key.2.get(inputs).map(|state| state.as_u32()),
            "stamp": spell(&key.3),
            "place": self.tables.place(&Location::of(graph, position, self.names)),
        }));
        self.numbers.insert(key, self.described.len() - 1);
        self.described.len() - 1
    }
}

/// The phis and the fixed nodes, with each floating node before its first use.
fn nodes_of(graph: &Graph, block: Block, listed: &mut FxHashSet<Node>) -> Vec<Node> {
    let is_live = |node: &Node| graph.op(*node) != Op::Forward;
    let mut nodes: Vec<_> = graph.block(block).phis.iter().copied().filter(is_live).collect();
    for node in graph.block(block).nodes.iter().copied().filter(is_live) {
        let mut needed = graph.operands(node).to_vec();
        if let (Op::Jump, &[next]) = (graph.op(node), graph.successors(block)) {
            let (edge, phis) = (graph.predecessor_index(next, block), graph.block(next).phis.iter().copied());
            needed.extend(phis.filter(is_live).filter_map(|phi| graph.inputs(phi).get(edge)));
        }
        // Chains of values may be longer than this thread's stack is deep.
        let mut work: Vec<_> = needed.into_iter().rev().map(|operand| (graph.resolve(operand), false)).collect();
        while let Some((value, is_ready)) = work.pop() {
            if is_ready {
                nodes.push(value);
            } else if graph.op(value).floats() && !graph.op(value).is_constant() && listed.insert(value) {
                work.push((value, true));
                work.extend(graph.operands(value).iter().rev().map(|&operand| (graph.resolve(operand), false)));
            }
        }
        nodes.push(node);
    }
    nodes
}

fn role(op: Op) -> &'static str {
    match op {
        Op::State(_) | Op::Virtual { .. } | Op::VirtualAgain(_) => "state",
        Op::New(_) | Op::NewArray | Op::MonitorEnter | Op::MonitorExit | Op::Call { .. } | Op::Leaf { .. } => "costly",
        Op::Load(_) | Op::Store { .. } | Op::VectorLoad(_) | Op::VectorStore(_) | Op::Atomic(..) | Op::Fence(_) => {
            "memory"
        }
        Op::Guard { .. } | Op::Deoptimize { .. } => "guard",
        Op::Phi | Op::Parameter(_) | Op::OsrValue(_) => "value",
        _ if op.floats() => "value",
        _ => "control",
    }
}

fn rounded(number: f32) -> f64 {
    (f64::from(number) * 1e4).round() / 1e4
}
