//! Why an object is still allocated: the shortest way from its allocation to a place that others can see.

use std::collections::VecDeque;

use calix_ir::{Access, Callee, Editor, Graph, Node, Op, Place, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use super::allocates;
use crate::Host;

type Steps = Vec<(Position, String)>;

pub struct Path {
    /// If not, the steps lead to something that the analysis cannot follow, or there are none.
    pub escapes: bool,
    pub steps: Steps,
}

/// The phis and fixed nodes that take each value, under its casts and selects.
pub struct Users(FxHashMap<Node, Vec<Node>>);

/// What a node does with an object.
enum Use {
    Escape(String),
    /// Whatever happens to the other value now happens to the object too.
    Handover(String, Node),
    /// The object must exist, though nobody else sees it.
    Obstacle(&'static str),
}

impl Users {
    pub fn of(graph: &Graph) -> Self {
        let mut users = FxHashMap::<Node, Vec<Node>>::default();
        for block in graph.reverse_postorder() {
            for &node in graph.block(block).phis.iter().chain(&graph.block(block).nodes) {
                for &input in graph.inputs(node) {
                    let objects = sources(graph, input).into_iter();
                    let objects = objects.filter(|&object| graph.op(object) == Op::Phi || allocates(graph.op(object)));
                    objects.for_each(|object| users.entry(object).or_default().push(node));
                }
            }
        }
        Self(users)
    }

    pub fn escape_path(&self, host: &dyn Host, e: &Editor, allocation: Node) -> Path {
        let mut obstacle = None;
        if e.op(allocation) == Op::NewArray {
            let why = e.as_integer(e.input(allocation, 1)).is_none().then_some("its length is not a constant");
            obstacle = why.map(|why| vec![(e.position(allocation), why.to_owned())]);
        }
        let mut seen = FxHashSet::from_iter([allocation]);
        let mut queue = VecDeque::from([(allocation, Steps::new())]);
        while let Some((value, steps)) = queue.pop_front() {
            for &user in self.0.get(&value).into_iter().flatten() {
                let then = |text: String| steps.iter().cloned().chain([(e.position(user), text)]).collect::<Steps>();
                match use_by(host, e, user, value) {
                    Some(Use::Escape(text)) => return Path { escapes: true, steps: then(text) },
                    Some(Use::Handover(text, next)) if seen.insert(next) => {
                        // A chain of merges reads as one.
                        let is_repeated = steps.last().is_some_and(|last| last.1 == text);
                        let steps = if is_repeated { steps.clone() } else { then(text) };
                        obstacle.get_or_insert_with(|| steps.clone());
                        queue.push_back((next, steps));
                    }
                    Some(Use::Obstacle(text)) => drop(obstacle.get_or_insert_with(|| then(text.to_owned()))),
                    _ => {}
                }
            }
        }
        Path { escapes: false, steps: obstacle.unwrap_or_default() }
    }
}

fn use_by(host: &dyn Host, e: &Editor, user: Node, value: Node) -> Option<Use> {
    let is_last_input = || e.inputs(user).last().is_some_and(|&last| sources(e, last).contains(&value));
    Some(match e.op(user) {
        Op::Phi => Use::Handover("merged with another value".to_owned(), user),
        Op::Store { access, .. } | Op::Atomic(_, access) if is_last_input() => store(host, e, user, access),
        Op::Load(access) | Op::Store { access, .. } | Op::Atomic(_, access) => match access.place {
            Place::Element if e.as_integer(e.input(user, 1)).is_none() => {
                Use::Obstacle("accessed by an index that is not a constant")
            }
            Place::InArray(_) | Place::Raw => Use::Obstacle("accessed as raw memory"),
            _ => return None,
        },
        Op::Call { callee, .. } => Use::Escape(match callee {
            Callee::Direct(method) | Callee::Virtual { method, .. } | Callee::Interface { method, .. } => {
                format!("passed to {}, which is not inlined", e.named(method))
            }
            Callee::Indirect => "passed to a method handle that is not a constant".to_owned(),
            Callee::Stub(_) => "passed to the VM".to_owned(),
        }),
        Op::Leaf { .. } => Use::Obstacle("copied, compared or searched in bulk"),
        Op::KeepAlive => Use::Obstacle("kept reachable on request"),
        Op::Return => Use::Escape(format!("returned from {}", e.named(e.position_data(Graph::START).method))),
        Op::Unwind => Use::Escape("thrown".to_owned()),
        _ => return None,
    })
}

fn store(host: &dyn Host, e: &Editor, store: Node, access: Access) -> Use {
    let place = match access.place {
        Place::Field { field, .. } if host.field(field).access.is_static() => {
            return Use::Escape(format!("stored into the static field {}", e.named(field)));
        }
        Place::Field { field, .. } => format!("the field {}", e.named(field)),
        Place::Element | Place::InArray(_) => "an element".to_owned(),
        Place::Raw => return Use::Escape("stored into the heap".to_owned()),
        Place::Thread(_) => return Use::Escape("stored into the thread".to_owned()),
    };
    let holder = e.uncast(e.input(store, 0));
    let class = e.stamp(e.input(store, 0)).reference().class;
    let class = class.map_or("object".to_owned(), |class| e.named(class).to_string());
    match allocates(e.op(holder)) {
        true => Use::Handover(format!("stored into {place} of a new {class}"), holder),
        false => Use::Escape(format!("stored into {place} of an existing {class}")),
    }
}

/// The values that an input may be, or be an address in.
fn sources(graph: &Graph, input: Node) -> Vec<Node> {
    let (mut found, mut index) = (vec![graph.uncast(input)], 0);
    while let Some(&node) = found.get(index) {
        let parts = match graph.op(node) {
            Op::Select if graph.ty(node) == calix_ir::Type::Ref => &graph.inputs(node)[1..],
            Op::AddressOf => &graph.inputs(node)[..1],
            _ => &[],
        };
        for part in parts.iter().map(|&part| graph.uncast(part)) {
            if !found.contains(&part) {
                found.push(part);
            }
        }
        index += 1;
    }
    found
}
