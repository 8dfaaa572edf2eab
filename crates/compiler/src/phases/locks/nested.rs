//! Removes the locking of a monitor that the compiled code already holds.
//!
//! ```text
//! enter a; enter b; enter a; work; exit a; exit b; exit a   =>   enter a; enter b; work; exit b; exit a
//! ```
//!
//! No other thread can come between, so the inner region orders nothing. `wait` and `holdsLock` see the outer one.

use calix_ir::{Editor, Node, RemarkKind};

use super::regions::Regions;

pub fn run(e: &mut Editor) -> bool {
    let Some(regions) = super::may_lock(e).then(|| Regions::find(e)).flatten() else { return false };
    let (mut chosen, mut reentries) = (Vec::new(), Vec::new());
    for (index, region) in regions.all.iter().enumerate().filter(|(_, region)| !region.enters.is_empty()) {
        let found = region.enters.iter().map(|&enter| Some((enter, held_already(e, enter)?)));
        if let Some(found) = found.collect::<Option<Vec<_>>>() {
            chosen.push(index);
            reentries.extend(found);
        }
    }
    regions.elide(e, &chosen);
    for (enter, held) in reentries {
        e.remark_as(RemarkKind::LockElided, enter, format_args!("lock removed: the monitor is already held"));
        super::guard_same_monitor(e, enter, held);
    }
    !chosen.is_empty()
}

fn held_already(e: &Editor, enter: Node) -> Option<Node> {
    let (held, object) = (e.lock_stack(e.state(enter)?), e.uncast(e.input(enter, 0)));
    held.iter().copied().filter(|&held| super::locks_same_monitor(e, enter, held)).min_by_key(|&held| held != object)
}
