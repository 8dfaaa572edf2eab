//! The graphs of one compilation, packed: the last one, and the way back from each phase.

use calix_ir::Undo;
use calix_tiers::listener::Snapshot;

pub struct History {
    last: Snapshot,
    /// The earliest first.
    earlier: Vec<(&'static str, Undo)>,
}

impl History {
    pub fn pack(snapshots: &[Snapshot]) -> Option<Self> {
        let Snapshot { phase, graph } = snapshots.last()?;
        let undo = |pair: &[Snapshot]| (pair[0].phase, Undo::between(&pair[0].graph, &pair[1].graph));
        Some(Self { last: Snapshot { phase, graph: graph.clone() }, earlier: snapshots.windows(2).map(undo).collect() })
    }

    pub fn unpack(&self) -> Vec<Snapshot> {
        let mut graph = self.last.graph.clone();
        let mut snapshots = vec![Snapshot { phase: self.last.phase, graph: graph.clone() }];
        for (phase, undo) in self.earlier.iter().rev() {
            undo.apply(&mut graph);
            snapshots.push(Snapshot { phase, graph: graph.clone() });
        }
        snapshots.reverse();
        snapshots
    }

    /// The number of nodes and blocks that it holds.
    pub fn size(&self) -> usize {
        let last = &self.last.graph;
        last.node_count() + last.block_count() + self.earlier.iter().map(|(_, undo)| undo.size()).sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use calix_code::MethodId;
    use calix_ir::{Graph, Op, Stamp, Type};

    use super::*;

    #[test]
    fn every_graph_comes_back() {
        let mut graph = Graph::new(MethodId(0));
        let append = |graph: &mut Graph, op, inputs: &[_], stamp| {
            let node = graph.new_node(op, inputs, None, stamp, Graph::START);
            graph.push(Graph::ENTRY, node);
            node
        };
        let [a, b] = [0, 1].map(|slot| append(&mut graph, Op::Parameter(slot), &[], Stamp::of(Type::Int)));
        let keep = append(&mut graph, Op::KeepAlive, &[a], Stamp::VOID);
        let edits: [&dyn Fn(&mut Graph); _] = [
            &|graph| _ = append(graph, Op::SpinWait, &[], Stamp::VOID),
            &|graph| graph.set_operand(keep, 0, b),
            &|graph| graph.set_stamp(a, Stamp::int_range(0, 1)),
            &|graph| graph.replace(b, a),
            &|graph| _ = append(graph, Op::Return, &[a], Stamp::VOID),
        ];
        let snapshots = edits.map(|edit| {
            edit(&mut graph);
            Snapshot { phase: "edit", graph: graph.clone() }
        });
        let texts = |snapshots: &[Snapshot]| snapshots.iter().map(|it| it.graph.to_string()).collect::<Vec<_>>();
        assert_eq!(texts(&History::pack(&snapshots).unwrap().unpack()), texts(&snapshots));
    }
}
