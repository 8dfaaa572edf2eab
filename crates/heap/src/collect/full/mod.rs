//! A full collection marks what is reachable, then slides it, in order, to the start of the old space.
//! The nursery is empty afterwards. Large objects stay where they are.

mod bitmap;
mod compaction;
mod marker;

use std::ops::Range;

pub(crate) use self::bitmap::LiveMap;
use self::bitmap::REGION;
use self::compaction::Plan;
use super::{Context, parts};
use crate::object::{Header, Object};
use crate::spaces::Spaces;

/// Returns the references to be enqueued. The caller resets eden.
pub(crate) fn collect_fully(
    spaces: &mut Spaces,
    live: &mut LiveMap,
    cx: Context<'_>,
    clears_all_soft_references: bool,
    eden: Range<usize>,
) -> Vec<Object> {
    let mut in_use = [spaces.old.objects(), spaces.nursery.survivors(), eden.clone()];
    in_use.sort_by_key(|space| space.start);
    let regions: Vec<_> = in_use.into_iter().flat_map(|space| parts(space, REGION)).collect();

    cx.crew.for_each(&regions, |region, ()| live.prepare(region.start));
    let mut pending = marker::mark(live, spaces.large.range(), cx, clears_all_soft_references);
    spaces.large.sweep(cx.cards, Header::MARKED);

    let plan = Plan::new(live, spaces, &regions, cx.crew);
    pending.iter_mut().for_each(|reference| *reference = plan.destination(*reference));
    let end = plan.carry_out(cx);

    for object in spaces.large.objects() {
        object.set_header(object.header().with(Header::TENURED));
        cx.cards.clean(object.0..object.end());
    }
    cx.cards.clean(spaces.old.objects());
    spaces.old.set_end(end);
    live.clear();
    let survivors = spaces.nursery.next_survivors();
    spaces.nursery.flip(survivors..survivors, eden.len());
    pending
}
