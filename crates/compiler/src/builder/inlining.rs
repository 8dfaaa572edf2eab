//! Which calls are inlined.
//!
//! A call has an *allowance*: the number of bytes of bytecode that it may bring in. That grows with how often the call
//! runs and with what is known of its arguments, and shrinks as the graph fills. A method is charged only for the
//! blocks that its profile has seen run, since no others are built. `docs/inlining.md` has the numbers.

use std::fmt;
use std::rc::Rc;

use calix_classfile::VmAnnotations;
use calix_classfile::analysis::{Block, BlockId};
use calix_classfile::bytecode::{Instruction, decode};
use calix_ir::{Node, Op, Type};

use super::Builder;
use super::analysis::Analysis;
use super::branches::MATURE_COUNT;
use super::calls::Invocation;
use crate::Implementation;

/// A method of this size is no larger than a call to it.
const TRIVIAL_SIZE: usize = 14;
/// The allowance by frequency. Between two rows it is interpolated.
const ALLOWANCES: [(f32, f32); 5] = [(0.002, 0.0), (0.02, 35.0), (0.1, 70.0), (0.4, 250.0), (2.0, 350.0)];
/// What each constant or newly made argument adds to the allowance, and what all of them may add.
const ARGUMENT_BONUS: f32 = 0.35;
const MAX_ARGUMENT_BONUS: f32 = 1.0;
/// Allowances are halved in a graph of this many nodes, and fall with the square of its size.
const CROWDED_NODES: f32 = 3000.0;
/// The sizes of graph at which nothing more is inlined: by its allowance, or at all.
const MAX_NODES: usize = 12_000;
const MAX_FORCED_NODES: usize = 60_000;
/// A method that is compiled already is charged for what it has inlined itself, at this many nodes to the byte.
const NODES_PER_BYTE: usize = 3;
const MAX_DEPTH: usize = 18;
const MAX_FORCED_DEPTH: usize = 250;
/// How many more copies of a method may be inlined into it.
const MAX_RECURSION: usize = 1;
/// How often a loop without a profile is taken to repeat.
const ASSUMED_TRIP_COUNT: f32 = 8.0;
/// A call in the root's hottest loop has at most this frequency, which makes the code around a long loop cold.
const HOTTEST_FREQUENCY: f32 = 16.0;

pub(super) struct Inlined<'a> {
    pub method: Rc<Analysis<'a>>,
    pub frequency: f32,
    pub why: Why,
}

/// The reason for a decision.
pub(super) enum Why {
    Plain(&'static str),
    Weighed { size: usize, allowance: f32, frequency: f32 },
}

impl<'a> Builder<'a> {
    pub(super) fn decide_inlining(&mut self, invocation: &Invocation) -> Result<Inlined<'a>, Why> {
        let (id, info) = (invocation.method, self.host.method(invocation.method));
        let refuse = |why| Err(Why::Plain(why));
        let Implementation::Bytecode(body) = info.implementation else { return refuse("it has no bytecode") };
        if info.annotations.contains(VmAnnotations::DONT_INLINE) || self.host.forbids_inlining(id) {
            return refuse("it must not be inlined");
        } else if self.e.node_count() > MAX_FORCED_NODES || self.callers.len() >= MAX_FORCED_DEPTH {
            return refuse("the graph is full");
        }
        let copies = self.activations().filter(|method| method.id == id).count();
        let is_lambda_form = info.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED);
        let frequency = self.site_frequency() * invocation.share;
        let why =
            if info.annotations.contains(VmAnnotations::FORCE_INLINE) && (is_lambda_form || copies <= MAX_RECURSION) {
                Why::Plain("forced")
            } else if copies > MAX_RECURSION && !self.has_new_receiver(invocation) {
                return refuse("recursive");
            } else if body.code.len() <= TRIVIAL_SIZE {
                Why::Plain("trivial")
            } else if self.e.node_count() > MAX_NODES {
                return refuse("the graph is full");
            } else if self.activations().filter(|method| counts_for_depth(method)).count() > MAX_DEPTH {
                return refuse("too deep");
            } else {
                self.weigh(invocation, body.code.len(), frequency)?
            };
        let Ok(method) = self.analysis(id) else { return refuse("it cannot be compiled") };
        Ok(Inlined { method, frequency, why })
    }

    /// Whether the invocation would become something better than a call.
    pub(super) fn would_expand(&mut self, invocation: &Invocation) -> bool {
        self.intrinsic_for(invocation.method).is_some() || self.decide_inlining(invocation).is_ok()
    }

    fn activations(&self) -> impl Iterator<Item = &Analysis<'a>> {
        self.callers.iter().chain([&self.at]).map(|activation| &*activation.method)
    }

    /// A chain of objects that this graph has made is finite, though each link may run the same method.
    fn has_new_receiver(&self, invocation: &Invocation) -> bool {
        let is_new = |&receiver: &Node| matches!(self.e.op(self.e.uncast(receiver)), Op::New(_));
        let is_in_use = |receiver: Node| {
            let mut same_method = self.callers.iter().chain([&self.at]).filter(|at| at.method.id == invocation.method);
            same_method.any(|at| at.first_argument == Some(self.e.uncast(receiver)))
        };
        let has_receiver = !self.host.method(invocation.method).access.is_static();
        has_receiver
            && self.callers.len() < 2 * MAX_DEPTH
            && invocation.arguments.first().is_some_and(|x| is_new(x) && !is_in_use(*x))
    }

    fn weigh(&mut self, invocation: &Invocation, length: usize, frequency: f32) -> Result<Why, Why> {
        let known = invocation.arguments.iter().filter(|&&argument| self.is_telling(argument)).count();
        let bonus = (known as f32 * ARGUMENT_BONUS).min(MAX_ARGUMENT_BONUS);
        let crowding = (self.e.node_count() as f32 / CROWDED_NODES).powi(2);
        let allowance = allowance_at(frequency) * (1.0 + bonus) / (1.0 + crowding);
        let mut size = length;
        // Few methods are mostly dead, so one that is far too long is not analyzed.
        if length as f32 > allowance && length as f32 <= allowance * 8.0 {
            size = self.analysis(invocation.method).map_or(length, |method| self.live_size(&method));
        }
        if let Some(nodes) = self.host.compiled_size(invocation.method) {
            size = size.max(nodes / NODES_PER_BYTE);
        }
        let why = Why::Weighed { size, allowance, frequency };
        if size as f32 <= allowance { Ok(why) } else { Err(why) }
    }

    /// Whether the callee is likely to fold more with this argument than it does by itself.
    fn is_telling(&self, argument: Node) -> bool {
        match self.e.op(self.e.uncast(argument)) {
            Op::Object(_) | Op::New(_) | Op::NewArray => true,
            Op::Const(_) => matches!(self.e.ty(argument), Type::Int | Type::Ref),
            _ => false,
        }
    }

    /// The bytes in the blocks that would be built.
    fn live_size(&self, method: &Analysis<'_>) -> usize {
        let mut is_live = vec![false; method.blocks.all().len()];
        let (mut work, mut size) = (vec![BlockId::ENTRY], 0);
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut is_live[id.index()], true) {
                let block = &method.blocks[id];
                size += (block.end - block.start) as usize;
                self.add_seen_successors(method, block, &mut work);
            }
        }
        size
    }

    fn add_seen_successors(&self, method: &Analysis<'_>, block: &Block, seen: &mut Vec<BlockId>) {
        let has_caught = |handler: &BlockId| self.host.catches(method.id, method.blocks[*handler].start) > Some(0);
        seen.extend(block.catches.iter().map(|catch| catch.block).filter(has_caught));
        let counted: Option<Vec<(u32, u32)>> = match decode(method.body.code, block.last).map(|last| last.instruction) {
            Ok(Instruction::If { target, .. } | Instruction::IfZero { target, .. }) => {
                let counts = self.host.branch_counts(method.id, block.last);
                counts.map(|(taken, passed)| vec![(target, taken), (block.end, passed)])
            }
            Ok(Instruction::Switch(switch)) => self.host.switch_counts(method.id, block.last).map(|counts| {
                [switch.default].into_iter().chain(switch.cases().map(|case| case.1)).zip(counts).collect()
            }),
            _ => None,
        };
        match counted.filter(|edges| edges.iter().map(|edge| u64::from(edge.1)).sum::<u64>() >= MATURE_COUNT) {
            Some(edges) => {
                seen.extend(edges.into_iter().filter(|edge| edge.1 > 0).map(|edge| method.blocks.containing(edge.0)));
            }
            None => seen.extend(&block.successors),
        }
    }

    /// How often the current call runs.
    fn site_frequency(&self) -> f32 {
        let method = &self.at.method;
        let is_shared = method.info.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED);
        let counts = self.host.call_count(method.id, self.at.bci).zip(method.invocations).filter(|_| !is_shared);
        let local = match counts {
            Some((calls, invocations)) => calls as f32 / invocations as f32,
            None if is_shared => 1.0,
            None if method.loops.innermost(self.at.block).is_some() => ASSUMED_TRIP_COUNT * ALLOWANCES[1].0,
            // Nothing is known, which is the rule under `-Xcomp`: only small methods are worth the time.
            None => return self.at.frequency.min(ALLOWANCES[1].0),
        };
        (self.at.frequency * local).min(HOTTEST_FREQUENCY)
    }

    /// The frequency of the root's entry.
    pub(super) fn root_frequency(&self) -> f32 {
        let method = &self.at.method;
        let Some(invocations) = method.invocations else { return 1.0 };
        let headers = method.loops.order().iter().filter(|&&block| method.loops.is_header(block));
        let passes = headers.filter_map(|&header| self.host.loop_passes(method.id, method.blocks[header].start)).max();
        (HOTTEST_FREQUENCY * invocations as f32 / passes.unwrap_or(0).max(1) as f32).min(1.0)
    }
}

fn counts_for_depth(method: &Analysis<'_>) -> bool {
    method.body.code.len() > TRIVIAL_SIZE && !method.info.annotations.contains(VmAnnotations::FORCE_INLINE)
}

fn allowance_at(frequency: f32) -> f32 {
    match ALLOWANCES.windows(2).find(|rows| frequency < rows[1].0) {
        Some(&[(low, least), (high, most)]) => least + (most - least) * ((frequency - low) / (high - low)).max(0.0),
        _ => ALLOWANCES[ALLOWANCES.len() - 1].1,
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(why) => f.write_str(why),
            Self::Weighed { size, allowance, frequency } => {
                write!(f, "size {size}, with {allowance:.0} allowed at frequency {frequency:.3}")
            }
        }
    }
}
