//! Instruction selection: from scheduled nodes to [`Operation`]s on values.
//!
//! Each node is lowered in its turn. One that can absorb an input, as an address absorbs an addition, simply looks
//! through it; the input's own instruction is dropped at the end if nothing else wants it. A load is absorbed only by
//! the instruction right after it, so no store can come between.

mod arithmetic;
mod calls;
mod conditions;
mod memory;
mod usage;
mod values;
mod vectors;

use calix_code::{Action, Deoptimization, Reason, SiteKind};
use calix_ir::{Block, Graph, Node, Op, Oracle, Schedule, Type};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::operation::Operation;
use super::{Cpu, Precision, S32, S64, Size};
use crate::lir::{self, Constant, Function, Instruction, Site, SiteId, StateId, Value, ValueKind};
use usage::Usage;

/// Gives the function, and an operation for each of its instructions.
pub fn select(graph: &Graph, schedule: &Schedule, oracle: &dyn Oracle, cpu: Cpu) -> (Function, Vec<Operation>) {
    let mut selector = Selector {
        graph,
        oracle,
        cpu,
        usage: Usage::compute(graph, schedule),
        function: Function::default(),
        operations: Vec::with_capacity(graph.node_count() / 2),
        numbers: SecondaryMap::with_capacity(graph.block_count()),
        values: SecondaryMap::with_capacity(graph.node_count()),
        constants: FxHashMap::default(),
        states: SecondaryMap::with_capacity(graph.node_count()),
        absorbed: EntitySet::new(),
        block: Graph::ENTRY,
        block_start: 0,
        valid_indices: Vec::new(),
        null_check: None,
        origin: None,
    };
    for (number, &block) in schedule.order.iter().enumerate() {
        selector.numbers[block] = number;
    }
    for &block in &schedule.order {
        selector.block(block, schedule);
    }
    selector.finish()
}

struct Selector<'a> {
    graph: &'a Graph,
    oracle: &'a dyn Oracle,
    cpu: Cpu,
    usage: Usage,
    function: Function,
    operations: Vec<Operation>,
    numbers: SecondaryMap<Block, usize>,
    values: SecondaryMap<Node, PackedOption<Value>>,
    constants: FxHashMap<(Constant, ValueKind), Value>,
    states: SecondaryMap<Node, PackedOption<StateId>>,
    /// The loads that became part of another instruction.
    absorbed: EntitySet<Value>,
    block: Block,
    /// The first instruction of the block.
    block_start: usize,
    /// The indices of the elements that the block has read or written so far.
    valid_indices: Vec<Node>,
    /// A guard against null that waits for an access to make it implicitly.
    null_check: Option<(Value, SiteId)>,
    /// The node that is being lowered.
    origin: Option<Node>,
}

impl Selector<'_> {
    fn block(&mut self, block: Block, schedule: &Schedule) {
        let (graph, scheduled) = (self.graph, &schedule.blocks[block]);
        (self.block, self.block_start) = (block, self.operations.len());
        self.valid_indices.clear();
        let numbered = |blocks: &[Block]| blocks.iter().map(|&block| self.numbers[block]).collect();
        let mut data = lir::Block {
            predecessors: numbered(graph.predecessors(block)),
            successors: numbered(graph.successors(block)),
            frequency: scheduled.frequency.max(f32::MIN_POSITIVE),
            loop_depth: scheduled.loop_depth,
            ..lir::Block::default()
        };
        data.phis = graph.block(block).phis.iter().map(|&phi| self.value(phi)).collect();

        self.receive_arrivals(&scheduled.nodes);
        for &node in &scheduled.nodes {
            if graph.op(node) == Op::Jump {
                let target = graph.successors(block)[0];
                let index = graph.predecessor_index(target, block);
                let input = |&phi| {
                    let phi_value = self.value(phi);
                    match self.function.kind(phi_value) {
                        kind if kind.is_reference() => self.value_as(graph.input(phi, index), kind),
                        _ => self.value(graph.input(phi, index)),
                    }
                };
                data.phi_inputs = graph.block(target).phis.iter().map(input).collect();
            }
            self.origin = Some(node);
            self.node(node);
        }
        data.instructions = self.block_start..self.operations.len();
        self.function.blocks.push(data);
    }

    fn node(&mut self, node: Node) {
        let graph = self.graph;
        match graph.op(node) {
            Op::Unary(operation) => self.unary(node, operation),
            Op::Binary(operation) => self.binary(node, operation),
            Op::Divide(division) => self.divide(node, division),
            Op::FusedMultiplyAdd => self.fused_multiply_add(node),
            Op::Convert(conversion) => self.convert(node, conversion),
            Op::Select => self.choose(node),
            Op::ArrayLength => self.array_length(node),
            Op::AddressBits => self.address_bits(node),
            Op::ClassOf => self.class_of(node),
            Op::Metadata { offset, kind } => self.metadata(node, offset, kind),
            Op::Parameter(_) | Op::OsrValue(_) | Op::Exception => {}
            Op::Guard { expects, reason, action } => self.guard(node, expects, reason, action),
            Op::Load(access) => self.load(node, access),
            Op::Store { access, barrier } => self.store(node, access, barrier),
            Op::Atomic(operation, access) => self.atomic(node, operation, access),
            Op::Fence(order) if order.rules().store_load => self.emit(Operation::Fence),
            // It makes no code, but no load may be absorbed across it.
            Op::Fence(_) => self.emit(Operation::Nothing),
            Op::Vector(operation) => self.vector(node, operation),
            Op::VectorLoad(access) => self.vector_load(node, access),
            Op::VectorStore(access) => self.vector_store(node, access),
            Op::SpinWait => self.emit(Operation::Pause),
            Op::New(class) => self.new_instance(node, class),
            Op::NewArray => self.new_array(node),
            Op::MonitorEnter => {
                let object = self.whole(graph.input(node, 0));
                self.emit_stopping(node, SiteKind::Preserving, Operation::MonitorEnter(object));
            }
            Op::MonitorExit => {
                let object = self.whole(graph.input(node, 0));
                self.emit(Operation::MonitorExit(object));
            }
            Op::Poll => self.emit_stopping(node, SiteKind::Preserving, Operation::Poll),
            Op::EntryPoll => self.emit_stopping(node, SiteKind::Preserving, Operation::EntryPoll),
            Op::Call { callee, on_throw } => self.call(node, callee, on_throw),
            Op::Leaf { stub, .. } => self.leaf(node, stub),
            Op::KeepAlive => {
                let value = self.value(graph.input(node, 0));
                self.emit(Operation::Keep(value));
            }
            Op::Jump => self.emit(Operation::Jump),
            Op::Branch => {
                let (test, fault) = self.test(graph.input(node, 0), true);
                self.emit_with(Operation::Branch(test), None, fault);
            }
            Op::Switch(switch) => {
                let key = self.value(graph.input(node, 0));
                self.emit(Operation::Switch { key, cases: graph.cases(switch).into() });
            }
            op @ (Op::Return | Op::Unwind) => {
                let value = graph.inputs(node).first().map(|&value| self.whole(value));
                self.emit(Operation::Return { value, throws: op == Op::Unwind });
            }
            Op::Deoptimize { reason, action } => {
                self.emit_stopping(node, SiteKind::Guard(self.why(node, reason, action)), Operation::Deoptimize);
            }
            Op::Unreachable => self.emit(Operation::Trap),
            op => unreachable!("{op:?} is in no schedule"),
        }
    }

    fn emit(&mut self, operation: Operation) {
        self.emit_with(operation, None, None);
    }

    /// Emits an operation that has the node's frame state.
    fn emit_stopping(&mut self, node: Node, kind: SiteKind, operation: Operation) {
        let site = self.site(node, kind);
        self.emit_with(operation, Some(site), None);
    }

    fn emit_with(&mut self, operation: Operation, site: Option<SiteId>, fault: Option<SiteId>) {
        let fault = self.settle_null_check(&operation, fault);
        self.operations.push(operation);
        // A null check may have waited for later nodes.
        let origin = site.map(|site| self.function.sites[site].node).or(self.origin);
        self.function.instructions.push(Instruction { site, fault, origin, ..Instruction::default() });
    }

    fn site(&mut self, node: Node, kind: SiteKind) -> SiteId {
        let state = self.state(self.graph.state(node).expect("the node has a state"));
        self.function.sites.push(Site { kind, state, node })
    }

    fn why(&self, node: Node, reason: Reason, action: Action) -> Deoptimization {
        Deoptimization { reason, action, speculation: self.graph.speculation(node) }
    }

    fn size(&self, node: Node) -> Size {
        if matches!(self.graph.ty(node), Type::Long | Type::Double | Type::Ref) { S64 } else { S32 }
    }

    fn precision(&self, node: Node) -> Precision {
        if self.graph.ty(node) == Type::Double { Precision::Double } else { Precision::Single }
    }

    /// Lists the operands, and drops the instructions whose results are not used.
    fn finish(self) -> (Function, Vec<Operation>) {
        let Self { mut function, mut operations, cpu, .. } = self;
        let mut used = EntitySet::with_capacity(function.values.len());
        used.extend(function.blocks.iter().flat_map(|block| &block.phi_inputs).copied());
        used.extend(function.states.values().flat_map(|state| &state.live).copied());
        let operands = &mut function.operands;
        operands.reserve(3 * operations.len());
        for (operation, instruction) in operations.iter_mut().zip(&mut function.instructions).rev() {
            operation.constrain(cpu, instruction, operands);
            let own = &operands[instruction.operands.clone()];
            let is_wanted = own.iter().any(|operand| operand.role.is_result() && used.contains(operand.value));
            if is_wanted || !operation.is_removable() || instruction.fault.is_some() {
                used.extend(own.iter().filter(|operand| operand.role.is_input()).map(|operand| operand.value));
            } else {
                operands.truncate(instruction.operands.start);
                (*operation, *instruction) = (Operation::Nothing, Instruction::default());
            }
        }
        (function, operations)
    }
}
