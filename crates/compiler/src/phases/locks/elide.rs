//! Removes the locks on an object that no other thread can see, although it is really allocated.
//!
//! ```text
//! t = new Tally; visit(tree, t); enter t; t.total++; exit t   =>   t = new Tally; visit(tree, t); t.total++
//! ```
//!
//! A summary may rest on the class hierarchy. The runtime takes the locks of running frames when a class breaks it.

use calix_code::Dependency;
use calix_ir::{Editor, Graph, Node, Op, RemarkKind};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::privacy::{self, Exposure};
use super::regions::Regions;

/// Each costs a few passes over the graph.
const MAX_OBJECTS: usize = 32;

pub fn run(e: &mut Editor) -> bool {
    let Some(regions) = super::may_lock(e).then(|| Regions::find(e)).flatten() else { return false };
    let mut verdicts: FxHashMap<Node, Result<Vec<Dependency>, Exposure>> = FxHashMap::default();
    let mut chosen = Vec::new();
    for (index, region) in regions.all.iter().enumerate().filter(|(_, region)| !region.enters.is_empty()) {
        let Some(allocations) = allocations_locked_by(e, &region.enters) else { continue };
        let mut dependencies = Vec::new();
        let verdict = allocations.iter().try_for_each(|&allocation| {
            if verdicts.len() == MAX_OBJECTS && !verdicts.contains_key(&allocation) {
                return Err((allocation, "the method locks too many new objects"));
            }
            let verdict = verdicts.entry(allocation).or_insert_with(|| privacy::examine(e, allocation));
            dependencies.extend_from_slice(verdict.as_ref().map_err(|exposure| *exposure)?);
            Ok(())
        });
        region.enters.iter().for_each(|&enter| remark(e, enter, verdict.err()));
        if verdict.is_ok() {
            chosen.push(index);
            e.dependencies.append(&mut dependencies);
        }
    }
    regions.elide(e, &chosen);
    chosen.iter().flat_map(|&index| &regions.all[index].enters).for_each(|&enter| super::remove(e, enter));
    !chosen.is_empty()
}

fn remark(e: &mut Editor, enter: Node, exposure: Option<Exposure>) {
    let Some((node, how)) = exposure else {
        e.remark_as(RemarkKind::LockElided, enter, format_args!("lock removed: no other thread can see the object"));
        return;
    };
    let position = e.position(node);
    if let Some(remark) = e.remark_as(RemarkKind::LockKept, enter, format_args!("lock kept: {how}")) {
        remark.causes.push((position, how.into()));
    }
}

/// Where the locked objects come from, if each is allocated in this graph.
fn allocations_locked_by(graph: &Graph, enters: &[Node]) -> Option<SmallVec<[Node; 4]>> {
    let mut pending: SmallVec<[Node; 8]> = enters.iter().map(|&enter| graph.input(enter, 0)).collect();
    let mut seen: SmallVec<[Node; 4]> = smallvec![];
    while let Some(node) = pending.pop().map(|node| graph.uncast(node)) {
        if !seen.contains(&node) {
            seen.push(node);
            match graph.op(node) {
                Op::New(_) | Op::NewArray | Op::Const(0) => {}
                Op::Phi => pending.extend_from_slice(graph.inputs(node)),
                Op::Select => pending.extend_from_slice(&graph.inputs(node)[1..]),
                _ => return None,
            }
        }
    }
    seen.retain(|node| matches!(graph.op(*node), Op::New(_) | Op::NewArray));
    Some(seen)
}
