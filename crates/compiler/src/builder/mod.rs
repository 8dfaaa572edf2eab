//! From bytecode to a graph, by partial evaluation.
//!
//! The builder runs a method on nodes instead of values. Every node is simplified as it is made, so a branch whose
//! outcome is known has one successor, and the other is never looked at. Calls are inlined as they are met, with the
//! arguments that are known by then. Method handles depend on this: their chains fold away link by link, and a graph
//! that was built first and cleaned later would explode.
//!
//! There is one current *path*: a place in the graph, what is known there ([`flow`]), and the slots of the innermost
//! method ([`frame`]). A path that reaches another block of bytecode waits there until all its predecessors have
//! come ([`blocks`]). Inlining pushes an [`Activation`], so its depth costs no native stack.
//!
//! A step that may end the current path returns an `Option`, and `None` if it did.

mod activation;
mod allocation;
mod analysis;
mod arithmetic;
mod arrays;
mod blocks;
mod branches;
mod calls;
mod checks;
mod dispatch;
mod entry;
mod exceptions;
mod facts;
mod fields;
mod flow;
mod frame;
mod guest;
mod handles;
mod initialization;
mod inlining;
mod instructions;
mod intrinsics;
mod memory;
mod remarks;
mod types;
mod vector_api;

use std::fmt;
use std::rc::Rc;

use calix_code::{Dependency, MethodId};
use calix_ir::{Editor, Graph, Node};
use rustc_hash::FxHashMap;

use self::activation::Activation;
use self::analysis::Analysis;
use self::calls::Links;
use self::facts::{Facts, Region};
use self::inlining::CallTree;
use self::memory::KnownFields;
pub use self::types::memory_kind;
use self::vector_api::VectorApi;
use crate::{Bailout, Host, Request};

/// No graph grows beyond this. Inlining stops long before.
const MAX_NODES: usize = 400_000;

/// Builds the graph of the request's method, and lists what it relies on.
///
/// The first attempt also explores the call tree. If that shows a better choice of calls to inline, or the class of a
/// vector that a loop carries, there is a second.
pub(crate) fn build<'a>(host: &'a dyn Host, request: &Request) -> Result<(Editor<'a>, Vec<Dependency>), Bailout> {
    let root = Rc::new(Analysis::of(host, request.method)?);
    let analyses = FxHashMap::from_iter([(request.method, Ok(root.clone()))]);
    let mut builder = Builder::new(host, root.clone(), analyses, CallTree::new());
    builder.build(request)?;
    let gain = builder.call_tree.plan().map(|gain| gain.to_string());
    if let Some(gain) = gain.or_else(|| builder.vector_api.lessons()) {
        let vector_api = builder.vector_api.for_next_build();
        builder = Builder { vector_api, ..Builder::new(host, root, builder.analyses, builder.call_tree) };
        builder.build(request)?;
        builder.e.remarks.add(Graph::START, format_args!("built a second time: {gain}"));
    }
    Ok((builder.e, builder.dependencies))
}

type Analyses<'a> = FxHashMap<MethodId, Result<Rc<Analysis<'a>>, Bailout>>;

struct Builder<'a> {
    e: Editor<'a>,
    host: &'a dyn Host,
    /// What stands in a dead slot.
    undefined: Node,
    analyses: Analyses<'a>,
    links: Links,
    call_tree: CallTree,
    /// The innermost method.
    at: Activation<'a>,
    /// The methods that it is inlined into, the root first.
    callers: Vec<Activation<'a>>,
    facts: Facts,
    /// The current path's place among the facts.
    region: Region,
    memory: KnownFields,
    /// For a boolean that a method handle has counted: how likely it is to be true.
    injected_probabilities: FxHashMap<Node, f32>,
    dependencies: Vec<Dependency>,
    vector_api: VectorApi,
    /// Present if a guest function is being compiled.
    evaluation: Option<guest::Evaluation<'a>>,
}

impl<'a> Builder<'a> {
    fn new(host: &'a dyn Host, root: Rc<Analysis<'a>>, analyses: Analyses<'a>, call_tree: CallTree) -> Self {
        let mut e = Editor::new(Graph::new(root.id), host);
        e.remarks.phase = "build";
        Self {
            undefined: e.undefined(),
            e,
            host,
            analyses,
            links: Links::default(),
            call_tree,
            at: Activation::root(root),
            callers: Vec::new(),
            facts: Facts::new(),
            region: Region::ENTRY,
            memory: KnownFields::default(),
            injected_probabilities: FxHashMap::default(),
            dependencies: Vec::new(),
            vector_api: VectorApi::default(),
            evaluation: host.guest().map(guest::Evaluation::new),
        }
    }

    fn build(&mut self, request: &Request) -> Result<(), Bailout> {
        self.e.remarks.listening = request.wants_remarks;
        self.e.settings = request.phases.settings();
        match &request.osr {
            None => self.enter_root(),
            Some(osr) => self.enter_loop_of_root(osr)?,
        }
        while self.e.node_count() <= MAX_NODES {
            self.check_budget()?;
            if self.at.call.is_some() {
                self.continue_call();
            } else if let Some((key, paths)) = self.at.waiting.pop_first() {
                self.build_block(key, paths);
            } else if let Some(caller) = self.callers.pop() {
                self.return_to(caller);
            } else {
                self.call_tree.charge(self.at.site, self.e.node_count());
                return Ok(());
            }
        }
        Err(self.too_many_nodes())
    }

    fn depend_on(&mut self, dependency: Dependency) {
        if !self.dependencies.contains(&dependency) {
            self.dependencies.push(dependency);
        }
    }

    /// Leaves a remark at the current instruction.
    fn remark(&mut self, text: fmt::Arguments<'_>) {
        self.e.remarks.add(self.e.position, text);
    }
}
