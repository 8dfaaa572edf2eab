//! How each value is used, and from that, which references stay compressed.
//!
//! A reference that comes from the heap is often only tested, stored again, or used to reach a field, which an
//! address can do with a scale of 8. So it stays compressed, unless the uses that need it whole would decompress it
//! more often than its definition would.

use calix_ir::{Binary, Block, Graph, Kind, Node, Op, Place, Schedule, Type};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

/// What an access through a compressed base costs, in conversions: it is five bytes longer.
const SCALED_ACCESS: f32 = 0.2;

pub struct Usage(SecondaryMap<Node, Uses>);

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Where it is computed.
    block: PackedOption<Block>,
    /// How many conversions its uses save if it is whole; they may lose.
    gain_if_whole: f32,
    compressed: bool,
    /// Some use of this `int` reads all 64 bits, or passes them on.
    is_read_whole: bool,
}

impl Usage {
    pub fn compute(graph: &Graph, schedule: &Schedule) -> Self {
        let mut usage = Self(SecondaryMap::with_capacity(graph.node_count()));
        for &block in &schedule.order {
            for &phi in &graph.block(block).phis {
                graph.inputs(phi).iter().for_each(|&input| usage.count(graph, input, 0.0).is_read_whole = true);
            }
            let scheduled = &schedule.blocks[block];
            for &node in &scheduled.nodes {
                usage.0[node].block = block.into();
                usage.count_operands(graph, node, scheduled.frequency);
            }
        }
        for &block in &schedule.order {
            for &node in schedule.blocks[block].nodes.iter().filter(|&&node| comes_compressed(graph, node)) {
                usage.0[node].compressed = usage.0[node].gain_if_whole < 0.9 * schedule.blocks[block].frequency;
            }
        }
        for &block in &schedule.order {
            for &phi in graph.block(block).phis.iter().filter(|&&phi| graph.ty(phi) == Type::Ref) {
                usage.0[phi].compressed = usage.is_better_compressed(graph, schedule, block, phi);
            }
        }
        usage
    }

    pub fn is_compressed(&self, node: Node) -> bool {
        self.0[node].compressed
    }

    /// Whether an `int` that comes from a call or from the caller may keep its undefined upper half.
    pub fn is_left_unextended(&self, graph: &Graph, node: Node) -> bool {
        matches!(graph.op(node), Op::Parameter(_) | Op::Call { .. } | Op::Leaf { .. }) && !self.0[node].is_read_whole
    }

    pub fn is_used(&self, node: Node) -> bool {
        self.0[node].count > 0
    }

    /// Whether it has one use, and is computed in `block`.
    pub fn is_private(&self, node: Node, block: Block) -> bool {
        self.0[node].count == 1 && self.0[node].block == block.into()
    }

    fn count_operands(&mut self, graph: &Graph, user: Node, frequency: f32) {
        for (index, &operand) in graph.operands(user).iter().enumerate() {
            match graph.op(graph.uncast(operand)) {
                Op::State(_) => self.count_state(graph, operand),
                op if op.is_condition() || op == Op::AddressOf => self.count_operands(graph, operand, frequency),
                _ => {
                    let uses = self.count(graph, operand, frequency * gain_if_whole(graph.op(user), index));
                    uses.is_read_whole |= !reads_low_half(graph.op(user), index);
                }
            }
        }
    }

    fn count(&mut self, graph: &Graph, node: Node, gain_if_whole: f32) -> &mut Uses {
        let uses = &mut self.0[graph.uncast(node)];
        uses.count += 1;
        uses.gain_if_whole += gain_if_whole;
        uses
    }

    /// Counts what a frame state or a virtual object holds, on its first use.
    fn count_state(&mut self, graph: &Graph, state: Node) {
        if std::mem::replace(&mut self.0[state].count, 1) == 0 {
            for &operand in graph.operands(state) {
                match graph.op(operand) {
                    Op::State(_) | Op::Virtual { .. } => self.count_state(graph, operand),
                    _ => _ = self.count(graph, operand, 0.0),
                }
            }
        }
    }

    fn is_better_compressed(&self, graph: &Graph, schedule: &Schedule, block: Block, phi: Node) -> bool {
        let edges = graph.inputs(phi).iter().zip(graph.predecessors(block)).map(|(&input, &from)| {
            let input = graph.uncast(input);
            let is_neutral = input == phi || graph.op(input) == Op::Const(0);
            let frequency = if is_neutral { 0.0 } else { schedule.blocks[from].frequency };
            if self.0[input].compressed { -frequency } else { frequency }
        });
        self.0[phi].gain_if_whole + edges.sum::<f32>() < 0.0
    }
}

fn comes_compressed(graph: &Graph, node: Node) -> bool {
    let (Op::Load(access) | Op::Atomic(_, access)) = graph.op(node) else { return false };
    graph.ty(node) == Type::Ref && !matches!(access.place, Place::Thread(_))
}

fn reads_low_half(user: Op, operand: usize) -> bool {
    match user {
        Op::Binary(operation) => !matches!(operation, Binary::Min | Binary::Max),
        Op::Store { access, .. } => operand == access.place.arity(),
        _ => matches!(user, Op::Compare(_) | Op::Unary(_) | Op::Divide(_) | Op::Call { .. } | Op::Return),
    }
}

/// What one use of a reference saves if the reference is whole.
fn gain_if_whole(user: Op, operand: usize) -> f32 {
    match user {
        Op::Load(access) | Op::Store { access, .. } | Op::Atomic(_, access) => match access.place {
            Place::Thread(_) => 1.0,
            _ if operand > 0 => -1.0,
            Place::Element if !matches!(access.kind, Kind::Boolean | Kind::Byte) => 1.0,
            _ => SCALED_ACCESS,
        },
        Op::ArrayLength | Op::ClassOf | Op::InstanceOf { .. } | Op::CanStore | Op::AddressOf => SCALED_ACCESS,
        Op::IsNull | Op::KeepAlive => 0.0,
        Op::Compare(_) => 0.5,
        _ => 1.0,
    }
}
