//! Writes the machine code of an allocated function.

mod arithmetic;
mod conditions;
mod memory;
mod operands;
mod runtime;
mod switch;
mod vectors;

use calix_code::CompiledMethod;
use calix_ir::Node;

use super::abi::RESULT;
use super::operation::{Operation, Test};
use super::{Assembler, Cond, Label, Position, Rsp, S64};
use crate::Options;
use crate::allocator::Allocation;
use crate::block_order::BlockOrder;
use crate::lir::{Function, SiteId};
use crate::moves::{Move, Place};
use crate::site_table::{self, Occasion, SiteUse};

/// A loop is worth its padding if it runs this often for each entry to the method.
const HOT_LOOP: f32 = 8.0;
/// The processor fetches decoded instructions by aligned blocks of this size.
const FETCH_BLOCK: u8 = 64;

pub fn emit(
    function: &Function,
    operations: &[Operation],
    allocation: &Allocation,
    options: Options,
) -> CompiledMethod {
    let order = BlockOrder::compute(function, |block| {
        function.blocks[block].instructions.clone().all(|position| {
            matches!(operations[position], Operation::Jump | Operation::Nothing)
                && allocation.moves_before(position).is_empty()
        })
    });
    let mut a = Assembler::for_cpu(options.cpu);
    let labels: Vec<_> = function.blocks.iter().map(|_| a.label()).collect();
    let mut emitter = Emitter {
        a,
        function,
        operations,
        allocation,
        // With the return address, a multiple of 16.
        frame_size: (allocation.frame_words(function) | 1) * 8,
        targets: order.destination.iter().map(|&block| labels[block]).collect(),
        block: 0,
        following: None,
        position: 0,
        upper_halves: vectors::upper_halves_in_use(function, allocation),
        sites: Vec::with_capacity(function.sites.len()),
        unwind: None,
        count_polls: options.count_polls,
        origins: options.origins.then(Vec::new),
    };
    emitter.a.sub(S64, Rsp, emitter.frame_size);
    emitter.blocks(&order);
    emitter.finish()
}

struct Emitter<'a> {
    a: Assembler,
    function: &'a Function,
    operations: &'a [Operation],
    allocation: &'a Allocation,
    frame_size: u32,
    /// Where an edge to each block leads.
    targets: Vec<Label>,
    block: usize,
    /// The start of the next block.
    following: Option<Label>,
    /// The current instruction.
    position: usize,
    /// For each instruction: whether the upper halves of the vector registers may be in use.
    upper_halves: Vec<bool>,
    sites: Vec<(Position, SiteId, Occasion)>,
    /// The exit that all calls share which let an exception through.
    unwind: Option<Label>,
    count_polls: bool,
    /// If they are wanted: where the code of each node starts, on the main path and in cold code.
    origins: Option<Vec<(Position, Node)>>,
}

impl Emitter<'_> {
    fn blocks(&mut self, order: &BlockOrder) {
        let mut loops = order.innermost_loops(self.function, HOT_LOOP).into_iter().peekable();
        let mut loop_end = None;
        for (index, &block) in order.blocks.iter().enumerate() {
            if let Some(blocks) = loops.next_if(|blocks| blocks.start == index) {
                let end = self.a.label();
                self.a.align_loop(FETCH_BLOCK, end);
                loop_end = Some((blocks.end, end));
            }
            self.block = block;
            self.following = order.blocks.get(index + 1).map(|&next| self.targets[next]);
            self.a.bind(self.targets[block]);
            self.function.blocks[block].instructions.clone().for_each(|position| self.instruction(position));
            if let Some((_, end)) = loop_end.take_if(|end| end.0 == index + 1) {
                self.a.bind(end);
            }
        }
    }

    fn instruction(&mut self, position: usize) {
        self.position = position;
        if let (Some(origins), Some(node)) = (&mut self.origins, self.function.instructions[position].origin) {
            origins.extend([(self.a.position(), node), (self.a.cold_position(), node)]);
        }
        self.allocation.moves_before(position).iter().for_each(|&step| self.step(step));
        if let Some(site) = self.function.instructions[position].fault {
            self.sites.push((self.a.position(), site, Occasion::Fault));
        }
        self.operation(&self.operations[position]);
    }

    fn operation(&mut self, operation: &Operation) {
        use Operation::*;
        match *operation {
            Nothing | Receive { .. } | Keep(_) => {}
            Integer { operation, size, to, left, right } => self.integer(operation, size, to, left, right),
            Lea { size, to, address } => self.a.lea(size, self.reg(to), self.memory(address)),
            Shift { operation, size, to, value, count } => self.shift(operation, size, to, value, count),
            LowestBit { isolates, size, to, from } => self.a.lowest_bit(isolates, size, self.reg(to), self.reg(from)),
            AndNot { size, to, inverted, other } => {
                let other = self.operand(other);
                self.a.andn(size, self.reg(to), self.reg(inverted), other);
            }
            Unary { operation, size, to, from } => self.unary(operation, size, self.reg(to), self.reg(from)),
            Extend { signed, from_size, size, to, from } => self.extend(signed, from_size, size, to, from),
            MultiplyHigh { signed, left, right, .. } => self.multiply_high(signed, left, right),
            Divide { division, size, left, right, may_overflow, .. } => {
                self.divide(division, size, left, right, may_overflow);
            }
            Compress { to, from } => self.a.compress(self.reg(to), self.reg(from)),
            Decompress { to, from } => self.a.decompress(self.reg(to), self.reg(from)),
            Float { operation, precision, to, left, right } => self.float(operation, precision, to, left, right),
            FloatUnary { operation, precision, to, from } => self.float_unary(operation, precision, to, from),
            FusedMultiplyAdd { precision, to, left, right, addend } => {
                let right = self.float_operand(right);
                self.a.copy_xmm(self.xmm(to), self.xmm(addend));
                self.a.fused_multiply_add(precision, self.xmm(to), self.xmm(left), right);
            }
            Convert { conversion, to, from } => self.convert(conversion, to, from),
            Flag { test, to } => self.flag(test, to),
            Select { test, to, passed, failed } => self.select(test, to, passed, failed),
            Load { kind, to, address } => self.load(kind, to, address),
            LoadClass { to, address } => self.load_class(self.reg(to), self.memory(address)),
            Store { size, address, value } => self.store(size, address, value),
            Modify { operation, size, address, value } => {
                let value = self.source(value);
                self.a.alu(operation, size, self.memory(address).into(), value);
            }
            MarkCard(address) => self.a.mark_card(self.memory(address), self.temporary(0)),
            Atomic { operation, size, to, address, expected, value } => {
                self.atomic(operation, size, self.reg(to), self.memory(address), expected, self.reg(value));
            }
            Packed(packed) => self.packed(packed),
            PackedStore(store) => self.packed_store(store),
            Indexed(indexed) => self.indexed(indexed),
            Fence => self.a.full_fence(),
            Pause => self.a.pause(),
            New { to, class, size } => self.new_instance(self.reg(to), class, size),
            NewArray { to, class, length, element_size_log2 } => {
                self.new_array(self.reg(to), class, length, element_size_log2);
            }
            MonitorEnter(object) => self.monitor_enter(self.reg(object)),
            MonitorExit(object) => self.monitor_exit(self.reg(object)),
            Poll => self.poll(false),
            EntryPoll => self.poll(true),
            Guard(test) => self.guard(test),
            Call { callee, ref arguments, on_throw } => self.call(callee, arguments, on_throw),
            Leaf { stub, ref arguments } => self.leaf(stub, arguments),
            Jump => self.jump(),
            Branch(test) => self.branch(test),
            Switch { key, ref cases } => self.switch(self.reg(key), cases),
            Return { value, throws } => {
                if let Some(value) = value {
                    self.step(Move::Copy {
                        to: Place::Register(RESULT.into()),
                        from: self.place(value),
                        kind: self.function.kind(value),
                    });
                }
                self.clear_upper_halves();
                leave(&mut self.a, self.frame_size, throws);
            }
            Deoptimize => self.deoptimize(),
            Trap => self.a.ud2(),
        }
    }

    /// A block that only returns is about as short as the jump to it, and is repeated instead.
    fn jump(&mut self) {
        let target = &self.function.blocks[self.function.blocks[self.block].successors[0]].instructions;
        if let Operation::Return { .. } = self.operations[target.start]
            && self.following != Some(self.successor(0))
        {
            return self.instruction(target.start);
        }
        self.go_to(self.successor(0));
    }

    fn branch(&mut self, test: Test) {
        let (passed, failed) = (self.successor(0), self.successor(1));
        let condition = self.test(test, passed, failed);
        let frequency =
            |index: usize| self.function.blocks[self.function.blocks[self.block].successors[index]].frequency;
        if self.following == Some(passed) || self.following != Some(failed) && frequency(0) < frequency(1) {
            self.fork(!condition, failed, passed);
        } else {
            self.fork(condition, passed, failed);
        }
    }

    /// Ends the block.
    fn fork(&mut self, condition: Cond, taken: Label, otherwise: Label) {
        self.a.jump_if(condition, taken);
        self.go_to(otherwise);
    }

    /// Ends the block.
    fn go_to(&mut self, target: Label) {
        if self.following != Some(target) {
            self.a.jump(target);
        }
    }

    fn successor(&self, index: usize) -> Label {
        self.targets[self.function.blocks[self.block].successors[index]]
    }

    fn finish(self) -> CompiledMethod {
        let code = self.a.finish();
        let uses = (self.sites.into_iter()).map(|(position, site, occasion)| SiteUse {
            offset: code.offset_at(position),
            site,
            occasion,
        });
        let mut origins: Vec<_> = self.origins.unwrap_or_default();
        origins.sort_by_key(|&(position, _)| position);
        // Of the nodes that start at one place, only the last has any code.
        let origins = origins.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last);
        let origins = origins.map(|&(position, node)| (code.offset_at(position), node.as_u32())).collect();
        CompiledMethod {
            origins,
            sites: site_table::build(self.function, self.allocation, uses),
            bytes: code.bytes,
            instructions_size: code.instructions_size,
            relocations: code.relocations,
            frame_size: self.frame_size,
            dependencies: Vec::new(),
        }
    }
}

/// The addition clears the carry flag.
fn leave(a: &mut Assembler, frame_size: u32, throws: bool) {
    a.add(S64, Rsp, frame_size);
    if throws {
        a.stc();
    }
    a.ret();
}
