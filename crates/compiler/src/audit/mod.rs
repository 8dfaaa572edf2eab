//! Remarks on what has become of a method's allocations, locks and loops.
//!
//! They come from comparing the graph as it was built with the final one, so they hold whichever phases did the work.
//! A node is known again by its position, which copies keep.

mod escapes;
mod guest;
mod waits;

use calix_ir::{Callee, Control, Editor, Graph, Named, Node, Op, Position, RemarkKind, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use self::escapes::Users;
pub use self::waits::{EndlessWait, endless_waits};
use crate::Host;

/// An allocation that has moved counts as deferred if it now runs at most this share as often.
const RARER: f32 = 0.7;

/// The allocations and the monitor entries of a graph, by position and in order.
pub(crate) struct Inventory {
    allocations: Vec<Site>,
    locks: Vec<Site>,
}

struct Site {
    position: Position,
    /// The copy that runs most often.
    node: Node,
    /// Of all copies together.
    frequency: f32,
    /// The class of the object.
    class: Option<Subject>,
    /// The object may be one that this code makes.
    may_be_local: bool,
}

impl Inventory {
    pub(crate) fn of(graph: &Graph) -> Self {
        let control = Control::compute(graph);
        let sites = |object_of: &dyn Fn(Node) -> Option<Node>| {
            let mut sites = Vec::<Site>::new();
            let mut indices = FxHashMap::default();
            for &block in &control.order {
                for (node, object) in graph.block(block).nodes.iter().filter_map(|&node| Some((node, object_of(node)?)))
                {
                    let (position, frequency) = (graph.position(node), control.frequency(block));
                    let index = *indices.entry(position).or_insert_with(|| {
                        let class = graph.stamp(object).reference().class.map(Subject::Class);
                        let may_be_local = !matches!(graph.op(graph.uncast(object)), Op::Parameter(_) | Op::Object(_));
                        sites.push(Site { position, node, frequency: 0.0, class, may_be_local });
                        sites.len() - 1
                    });
                    let site = &mut sites[index];
                    site.node = if frequency > site.frequency { node } else { site.node };
                    site.frequency += frequency;
                }
            }
            sites
        };
        Self {
            allocations: sites(&|node| allocates(graph.op(node)).then_some(node)),
            locks: sites(&|node| (graph.op(node) == Op::MonitorEnter).then(|| graph.resolve(graph.input(node, 0)))),
        }
    }

    /// Remarks on each of these sites, and on those that the phases have added.
    pub(crate) fn compare(&self, host: &dyn Host, e: &mut Editor) {
        e.remarks.phase = "audit";
        let now = Self::of(e);
        self.compare_allocations(&now, host, e);
        self.compare_locks(&now, e);
        if let Some(guest) = host.guest() {
            guest::remark_on_calls(host, guest, e);
        }
    }

    fn compare_allocations(&self, now: &Self, host: &dyn Host, e: &mut Editor) {
        let mut before: FxHashMap<_, _> = self.allocations.iter().map(|site| (site.position, site)).collect();
        let users = (!now.allocations.is_empty()).then(|| Users::of(e));
        for (site, users) in now.allocations.iter().filter_map(|site| Some((site, users.as_ref()?))) {
            let (object, path) = (site.object(e), users.escape_path(host, e, site.node));
            let moved_from = before.remove(&site.position).filter(|old| old.node != site.node);
            let (kind, text) = match moved_from.map(|old| site.frequency / old.frequency) {
                Some(share) if share <= RARER => {
                    let percent = (share * 100.0).max(1.0);
                    let text =
                        format!("{object} is allocated only where it escapes, at most {percent:.0}% of the time");
                    (RemarkKind::AllocationDeferred, text)
                }
                _ if path.escapes => (RemarkKind::AllocationEscapes, format!("{object} escapes")),
                _ => (RemarkKind::AllocationEscapes, format!("{object} is allocated, though it does not escape")),
            };
            if let Some(remark) = e.remarks.add_as(kind, site.position, format_args!("{text}")) {
                remark.causes = path.steps;
            }
        }
        for site in self.allocations.iter().filter(|site| before.contains_key(&site.position)) {
            let object = site.object(e);
            e.remarks.add_as(
                RemarkKind::AllocationRemoved,
                site.position,
                format_args!("allocation of {object} removed"),
            );
        }
    }

    /// The phases that work on locks know their reasons better, so this only fills the gaps.
    fn compare_locks(&self, now: &Self, e: &mut Editor) {
        use RemarkKind::{LockCoarsened, LockElided, LockKept};

        let explained = |kinds: &[RemarkKind]| -> FxHashSet<Position> {
            e.remarks.heard.iter().filter(|remark| kinds.contains(&remark.kind)).map(|remark| remark.position).collect()
        };
        let (kept, mut accounted) = (explained(&[LockKept]), explained(&[LockCoarsened, LockElided]));
        accounted.extend(now.locks.iter().map(|site| site.position));
        for site in now.locks.iter().filter(|site| !kept.contains(&site.position)) {
            let object = site.object(e);
            e.remarks.add_as(LockKept, site.position, format_args!("lock on {object} is taken"));
        }
        for site in self.locks.iter().filter(|site| site.may_be_local && !accounted.contains(&site.position)) {
            let object = site.object(e);
            let text = format_args!("lock on {object} elided: no other thread can see the object");
            e.remarks.add_as(LockElided, site.position, text);
        }
    }
}

impl Site {
    fn object(&self, e: &Editor) -> String {
        self.class.map_or("an object".to_owned(), |class| Named(e.oracle, class).to_string())
    }
}

fn allocates(op: Op) -> bool {
    use calix_code::Stub::NewMultiArray;

    matches!(op, Op::New(_) | Op::NewArray | Op::Call { callee: Callee::Stub(NewMultiArray), .. })
}
