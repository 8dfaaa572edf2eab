//! Which calls are inlined.
//!
//! The *benefit* of inlining a call is how often it runs, times what each run saves: the call itself, and more if an
//! argument is a constant or a new object. The *cost* is the nodes that it adds. The first build decides each call as
//! it comes, from a guess at its cost; [`tree`] then looks at them all. `docs/inlining.md` has the numbers.

mod estimates;
mod tree;

use std::fmt;
use std::rc::Rc;

use calix_classfile::VmAnnotations;
use calix_ir::{Node, Op, RemarkKind, Type};

pub(super) use self::tree::{CallTree, Site};
use self::tree::{Candidate, Tie, allowance};
use super::Builder;
use super::activation::Activation;
use super::analysis::Analysis;
use super::calls::Invocation;
use crate::Implementation;

/// A method of this many bytes is no larger than a call to it.
const TRIVIAL_SIZE: usize = 14;
const NODES_PER_BYTE: f32 = 0.7;
/// No one method may cost more, however hot its call, unless its arguments are telling.
const MAX_METHOD_NODES: f32 = 260.0;
/// A method that is compiled already is charged at least this part of all that was inlined into it then.
const COMPILED_SHARE: f32 = 0.35;
/// What a new object or a constant saves as an argument or a result, in calls; and what all may save together.
const NEW_OBJECT_SAVING: f32 = 1.5;
const CONSTANT_SAVING: f32 = 0.4;
const MAX_SAVING: f32 = 4.0;
/// The sizes of graph at which nothing more is inlined: for its benefit, or at all.
const MAX_NODES: usize = 15_000;
const MAX_FORCED_NODES: usize = 60_000;
const MAX_DEPTH: usize = 18;
const MAX_FORCED_DEPTH: usize = 250;
/// A box costs as much as dozens of operations on vectors, so only a call that is rarer or longer than this gets one.
const MIN_VECTOR_FREQUENCY: f32 = 0.001;
const MAX_VECTOR_SIZE: usize = 2000;
/// How many more copies of a method may be inlined into it.
const MAX_RECURSION: usize = 1;

pub(super) struct Inlined<'a> {
    pub method: Rc<Analysis<'a>>,
    pub site: Site,
    pub frequency: f32,
}

enum Decision {
    Never(&'static str),
    Always(&'static str),
    TooLarge {
        cost: f32,
        limit: f32,
    },
    /// By the plan that was made after the first build.
    Planned(bool),
    Weighed {
        benefit: f32,
        cost: f32,
        allowance: f32,
    },
}

impl Decision {
    fn inlines(&self) -> bool {
        match *self {
            Self::Never(_) | Self::TooLarge { .. } => false,
            Self::Always(_) => true,
            Self::Planned(is_chosen) => is_chosen,
            Self::Weighed { cost, allowance, .. } => cost <= allowance,
        }
    }
}

impl<'a> Builder<'a> {
    /// Decides about an invocation at the current call, and records that.
    pub(super) fn choose_inlining(&mut self, invocation: &Invocation) -> Option<Inlined<'a>> {
        let frequency = self.site_frequency() * invocation.share;
        let mut decision = self.decide_inlining(invocation, frequency);
        let method = if decision.inlines() { self.analysis(invocation.method).ok() } else { None };
        if decision.inlines() && method.is_none() {
            decision = Decision::Never("it cannot be compiled");
        }
        let (callee, name) = (invocation.method, self.e.named(invocation.method));
        match method {
            Some(_) => self.remark_call(RemarkKind::Inlined, callee, format_args!("inlined {name}: {decision}")),
            None => self.remark_call(RemarkKind::NotInlined, callee, format_args!("{name} not inlined: {decision}")),
        }

        let (benefit, cost, tie) = match decision {
            Decision::Never(_) | Decision::TooLarge { .. } => return None,
            Decision::Always(_) | Decision::Planned(_) => (0.0, 0.0, Tie::Always),
            Decision::Weighed { benefit, cost, .. } if self.has_outside_argument(invocation) => {
                (benefit, cost, Tie::ByArgument)
            }
            Decision::Weighed { benefit, cost, .. } => (benefit, cost, Tie::Free),
        };
        let candidate = Candidate { caller: self.at.site, benefit, cost, is_inlined: method.is_some(), tie };
        let site = self.call_tree.add(self.at.bci, invocation.method, candidate);
        Some(Inlined { method: method?, site, frequency })
    }

    /// Whether the invocation would become something better than a call.
    pub(super) fn would_expand(&mut self, invocation: &Invocation) -> bool {
        let frequency = self.site_frequency() * invocation.share;
        self.intrinsic_for(invocation.method).is_some() || self.decide_inlining(invocation, frequency).inlines()
    }

    /// Records what an inlined method has turned out to cost and to save.
    pub(super) fn account_for(&mut self, callee: &Activation<'_>) {
        self.call_tree.charge(callee.site, self.e.node_count());
        if callee.returns.iter().any(|result| self.is_new(result.value)) {
            self.call_tree.credit(callee.site, callee.frequency * NEW_OBJECT_SAVING);
        }
    }

    fn decide_inlining(&mut self, invocation: &Invocation, frequency: f32) -> Decision {
        let (id, info) = (invocation.method, self.host.method(invocation.method));
        let Implementation::Bytecode(body) = info.implementation else { return Decision::Never("it is native") };
        if info.annotations.contains(VmAnnotations::DONT_INLINE) || self.host.forbids_inlining(id) {
            return Decision::Never("an option or an annotation forbids it");
        } else if self.e.node_count() > MAX_FORCED_NODES || self.callers.len() >= MAX_FORCED_DEPTH {
            return Decision::Never("the caller has grown too large");
        }
        let recurs = self.activations().filter(|at| at.method.id == id).count() > MAX_RECURSION;
        let is_lambda_form = info.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED);
        if info.annotations.contains(VmAnnotations::FORCE_INLINE) && (is_lambda_form || !recurs) {
            Decision::Always("the JDK asks for it")
        } else if recurs && !self.has_new_receiver(invocation) {
            Decision::Never("it calls itself")
        } else if body.code.len() <= TRIVIAL_SIZE {
            Decision::Always("it is tiny")
        } else if frequency >= MIN_VECTOR_FREQUENCY
            && body.code.len() <= MAX_VECTOR_SIZE
            && self.passes_vectors(invocation)
        {
            Decision::Always("it takes or gives vectors")
        } else if self.e.node_count() > MAX_NODES {
            Decision::Never("the caller has grown too large")
        } else if self.activations().filter(|at| counts_for_depth(&at.method)).count() > MAX_DEPTH {
            Decision::Never("the calls are nested too deeply")
        } else if let Some(is_chosen) = self.call_tree.verdict(self.at.site, self.at.bci, id) {
            Decision::Planned(is_chosen)
        } else {
            self.weigh(invocation, body.code.len(), frequency)
        }
    }

    fn weigh(&mut self, invocation: &Invocation, length: usize, frequency: f32) -> Decision {
        let savings = invocation.arguments.iter().map(|&argument| self.saving_from(argument));
        let saving = (1.0 + savings.sum::<f32>()).min(MAX_SAVING);
        let (benefit, limit) = (self.credited(frequency) * saving, MAX_METHOD_NODES * saving.sqrt());
        let allowance = allowance(benefit, self.e.node_count() as f32).min(limit);
        let mut cost = length as f32 * NODES_PER_BYTE;
        // Few methods are mostly dead, so one that is far too long is not analyzed.
        if cost > allowance && cost <= 8.0 * allowance {
            cost =
                self.analysis(invocation.method).map_or(cost, |method| self.live_size(&method) as f32 * NODES_PER_BYTE);
        }
        // A large method that is compiled already spends little of its time on being called.
        if let Some(nodes) = self.host.compiled_size(invocation.method) {
            cost = cost.max(nodes as f32 * COMPILED_SHARE / saving.sqrt());
        }
        if cost > limit { Decision::TooLarge { cost, limit } } else { Decision::Weighed { benefit, cost, allowance } }
    }

    /// What the callee is likely to save by knowing this argument.
    fn saving_from(&self, argument: Node) -> f32 {
        match self.e.op(self.e.uncast(argument)) {
            Op::New(_) | Op::NewArray => NEW_OBJECT_SAVING,
            Op::Object(_) => CONSTANT_SAVING,
            Op::Const(_) if matches!(self.e.ty(argument), Type::Int | Type::Ref) => CONSTANT_SAVING,
            _ => 0.0,
        }
    }

    fn is_new(&self, value: Node) -> bool {
        matches!(self.e.op(self.e.uncast(value)), Op::New(_) | Op::NewArray)
    }

    /// Whether the call gets a known object that came from outside the innermost method which was weighed.
    fn has_outside_argument(&self, invocation: &Invocation) -> bool {
        let first_node = self.activations().rfind(|at| counts_for_depth(&at.method)).map_or(0, |at| at.first_node);
        let is_known = |argument| self.is_new(argument) || self.as_object(argument).is_some();
        let mut known = invocation.arguments.iter().copied().filter(|&argument| is_known(argument));
        known.any(|argument| (self.e.uncast(argument).as_u32() as usize) < first_node)
    }

    fn activations(&self) -> impl DoubleEndedIterator<Item = &Activation<'a>> {
        self.callers.iter().chain([&self.at])
    }

    /// A chain of objects that this graph has made is finite, though each link may run the same method.
    fn has_new_receiver(&self, invocation: &Invocation) -> bool {
        let has_receiver = !self.host.method(invocation.method).access.is_static();
        let Some(&receiver) = invocation.arguments.first().filter(|_| has_receiver) else { return false };
        let mut copies = self.activations().filter(|at| at.method.id == invocation.method);
        let is_in_use = copies.any(|at| at.first_argument == Some(self.e.uncast(receiver)));
        self.is_new(receiver) && !is_in_use && self.callers.len() < 2 * MAX_DEPTH
    }
}

fn counts_for_depth(method: &Analysis<'_>) -> bool {
    method.body.code.len() > TRIVIAL_SIZE && !method.info.annotations.contains(VmAnnotations::FORCE_INLINE)
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Never(why) | Self::Always(why) => f.write_str(why),
            Self::Planned(true) => f.write_str("it is among the calls that gain most for their size"),
            Self::Planned(false) => f.write_str("other calls gain more for their size"),
            Self::TooLarge { cost, limit } => write!(f, "it is too large: {cost:.0} nodes, where {limit:.0} may be"),
            Self::Weighed { cost, allowance, .. } if cost <= allowance => {
                write!(f, "{cost:.0} nodes, where this call is worth {allowance:.0}")
            }
            Self::Weighed { cost, allowance, .. } => {
                write!(f, "the call is too rare for {cost:.0} nodes: it is worth {allowance:.0}")
            }
        }
    }
}
