//! Decides whether the objects of one allocation stay with their thread for as long as the compiled code runs.
//!
//! Each value gets the [`Role`] that it may have for such an object, until nothing changes. The object may be stored
//! into another new one, which then is a holder and must stay with the thread too. Frame states do not count, since
//! deoptimization takes the locks.

use calix_code::Dependency;
use calix_ir::{Callee, Editor, Escape, Graph, Leak, Node, Op, RemarkKind, Role, Summaries, Summary, Type};
use rustc_hash::FxHashMap;

/// The node at which the object may escape, and how.
pub type Exposure = (Node, &'static str);

/// Gives what the objects' privacy depends on.
pub fn examine(e: &mut Editor, allocation: Node) -> Result<Vec<Dependency>, Exposure> {
    let mut search = Search {
        graph: &e.graph,
        summaries: e.summaries,
        roles: FxHashMap::default(),
        asked: Vec::new(),
        changed: true,
    };
    let verdict = search.run(allocation);
    let mut dependencies = Vec::new();
    for Asked { call, callee, index, summary } in search.asked {
        if let Some(method) = callee.method().filter(|_| e.remarks.listening) {
            let (method, fate) = (e.named(method), describe(e, &summary));
            e.remark_as(RemarkKind::EscapeSummary, call, format_args!("argument {index} of {method} is {fate}"));
        }
        dependencies.extend(summary.dependencies);
    }
    verdict.map(|()| dependencies)
}

fn describe(e: &Editor, summary: &Summary) -> String {
    let detail = match summary.leak {
        Some(Leak::StoredIn(method)) => format!(": {} stores it", e.named(method)),
        Some(Leak::ThrownIn(method)) => format!(": {} throws it", e.named(method)),
        Some(Leak::CapturedIn(method)) => format!(": {} passes it to an invokedynamic", e.named(method)),
        Some(Leak::GivenToVm(method)) => format!(": it reaches {}, which the VM runs", e.named(method)),
        Some(Leak::Dispatched(method)) => format!(": it reaches {}, which has several versions", e.named(method)),
        Some(Leak::UnlinkedIn(method)) => format!(": {} passes it to a call that is not linked", e.named(method)),
        Some(Leak::UnknownCallee) => ": the callee is not known".into(),
        Some(Leak::TooMuchCode) => ": there is too much code to follow".into(),
        None if summary.is_returned => " and is returned".into(),
        None => String::new(),
    };
    let condition = if summary.dependencies.is_empty() { "" } else { ", with the classes loaded so far" };
    format!("{}{detail}{condition}", summary.escape)
}

struct Search<'a> {
    graph: &'a Graph,
    summaries: Option<&'a dyn Summaries>,
    /// Of phis and fixed nodes.
    roles: FxHashMap<Node, Role>,
    /// The summaries of the latest pass.
    asked: Vec<Asked>,
    changed: bool,
}

struct Asked {
    call: Node,
    callee: Callee,
    index: usize,
    summary: Summary,
}

impl Search<'_> {
    fn run(&mut self, allocation: Node) -> Result<(), Exposure> {
        let (graph, order) = (self.graph, self.graph.reverse_postorder());
        let role = graph.stamp(allocation).exact_class().map_or(Role::Holder, Role::Itself);
        self.follow(allocation, role).map_err(|how| (allocation, how))?;
        while std::mem::take(&mut self.changed) {
            self.asked.clear();
            for data in order.iter().map(|&block| graph.block(block)) {
                for &node in data.phis.iter().chain(&data.nodes) {
                    for (index, &input) in graph.inputs(node).iter().enumerate() {
                        if let Some(role) = self.role_of(input) {
                            self.visit_use(node, index, role).map_err(|how| (node, how))?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn role_of(&self, node: Node) -> Option<Role> {
        let node = self.graph.uncast(node);
        match (self.graph.op(node), self.graph.inputs(node)) {
            (Op::Select, &[_, x, y]) if self.graph.ty(node) == Type::Ref => self.role_of(x).max(self.role_of(y)),
            (Op::AddressOf, &[base, _]) => self.role_of(base),
            _ => self.roles.get(&node).copied(),
        }
    }

    fn give(&mut self, node: Node, role: Role) {
        if self.graph.ty(node) == Type::Ref && self.roles.get(&node).is_none_or(|&known| known < role) {
            self.roles.insert(node, role);
            self.changed = true;
        }
    }

    fn follow(&mut self, allocation: Node, role: Role) -> Result<(), &'static str> {
        if let (Op::New(class), Some(summaries)) = (self.graph.op(allocation), self.summaries)
            && summaries.collector_publishes(class)
        {
            return Err("the collector may hand the object to another thread");
        }
        self.give(allocation, role);
        Ok(())
    }

    /// The input of `user` at `index` has the role.
    fn visit_use(&mut self, user: Node, index: usize, role: Role) -> Result<(), &'static str> {
        let graph = self.graph;
        match graph.op(user) {
            Op::Phi => self.give(user, role),
            Op::Store { access, .. } | Op::Atomic(_, access) if index >= access.place.arity() => {
                let base = graph.uncast(graph.input(user, 0));
                if access.place.arity() == 0 || !matches!(graph.op(base), Op::New(_) | Op::NewArray) {
                    return Err("the object is stored where other threads may look");
                }
                self.follow(base, Role::Holder)?;
            }
            Op::Load(_) | Op::Atomic(..) if role == Role::Holder => self.give(user, role),
            Op::Load(_) | Op::Atomic(..) | Op::Store { .. } | Op::MonitorEnter | Op::MonitorExit | Op::KeepAlive => {}
            Op::VectorLoad(_) | Op::VectorStore(_) => {}
            Op::Call { callee, .. } => {
                let summary = self.summaries.map(|summaries| summaries.of(callee, index, role));
                let summary = summary.unwrap_or_else(|| Summary::leaking(Leak::UnknownCallee));
                let Summary { escape, is_returned, .. } = summary;
                self.asked.push(Asked { call: user, callee, index, summary });
                if escape == Escape::GlobalEscape {
                    return Err("a call may publish the object, or use its monitor");
                } else if is_returned {
                    self.give(user, role);
                }
            }
            // A routine keeps nothing, but may copy what an array holds.
            Op::Leaf { .. } if role != Role::Holder => {}
            Op::Return | Op::Unwind => return Err("the object leaves the method"),
            _ => return Err("the VM is given the object"),
        }
        Ok(())
    }
}
