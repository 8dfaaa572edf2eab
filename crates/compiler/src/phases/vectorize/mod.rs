//! Runs the iterations of a loop over arrays or memory several at a time, one in each lane of a vector.
//!
//! ```text
//! for (i = a; i < b; i++) A(i)   =>   for (i = a; i + 8 <= b; i += 8) A(i..i + 8);  for (; i < b; i++) A(i)
//! ```
//!
//! The vector loops go ahead of the loop, which stays as it is and takes over wherever they stop. So they need no frame
//! state, and never leave by the loop's exits: they only run iterations that are sure to come back to the header.
//!
//! - A test of a counter, be it the loop's own or a bounds check, lowers the [`Count`](count::Count) of those.
//! - Any other exit or guard is tested in all lanes before the first store. If one fails, the vectors stop.
//! - Both sides of a branch are computed, and masks choose the results and the stores.
//! - Where a store could meet another access, a test ahead of the loop skips the vectors.
//! - A store to one place is left to the last iteration, which is kept scalar.
//! - Each lane reduces its own iterations. That would change a floating-point sum, which takes its terms one by one.

mod accumulators;
mod body;
mod count;
mod emit;
mod lanes;
mod layout;
mod overlap;
mod progression;
mod recipe;
mod reductions;
mod translate;

use calix_ir::{Block, Control, Editor, Op, RemarkKind};

use super::loops::Entry;
use body::Body;
use layout::Layout;

/// A loop that repeats less often gains less than the tests ahead of it cost.
const MIN_TRIPS: f32 = 8.0;
const MIN_FREQUENCY: f32 = 0.1;
/// The probability that the scalar loop goes on.
const REMAINDER: f32 = 0.6;

/// Why a loop stays scalar.
type Refusal = &'static str;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop || e.max_vector_size() == 0 {
        return false;
    }
    let (control, mut changed) = (Control::compute(e), false);
    // The last comes first, since the blocks ahead of a loop change.
    for (id, data) in control.loops.iter().rev() {
        let is_hot = data.trips >= MIN_TRIPS && control.frequency(data.header) >= MIN_FREQUENCY;
        let entry = (control.is_reducible && data.is_innermost && is_hot).then(|| Entry::of(e, &control, id)).flatten();
        let Some(mut entry) = entry.filter(|entry| entry.nodes(e).any(|node| body::is_on_numbers(e.op(node)))) else {
            continue;
        };
        let test = e.terminator(data.header);
        e.position = e.position(test);
        match vectorize(e, &mut entry) {
            Ok(layout) => {
                e.remark_as(RemarkKind::LoopVectorized, test, format_args!("vectorized a loop: {layout}"));
                changed = true;
            }
            Err(why) => _ = e.remark_as(RemarkKind::LoopNotVectorized, test, format_args!("not vectorized: {why}")),
        }
    }
    changed
}

fn vectorize(e: &mut Editor, entry: &mut Entry) -> Result<Layout, Refusal> {
    let body = Body::of(e, entry)?;
    let (recipe, count) = translate::translate(e, entry, body)?;
    let layout = Layout::choose(e, &recipe, entry.trips())?;
    let admission = count.finish(e, &recipe, layout.lanes)?;
    emit::ahead_of(e, entry, &recipe, layout, admission);
    shorten(e, entry);
    Ok(layout)
}

/// Tells later phases that the scalar loop has few iterations left.
fn shorten(e: &mut Editor, entry: &Entry) {
    let stays = |block: &Block| entry.control.contains(entry.id, *block);
    let leaves = |&&block: &&_| e.op(e.terminator(block)) == Op::Branch && !e.successors(block).iter().all(stays);
    if let Some(&tester) = entry.control.body(entry.id).iter().find(leaves) {
        for next in e.block(tester).successors.clone() {
            e.block_mut(next).probability = if stays(&next) { REMAINDER } else { 1.0 - REMAINDER };
        }
    }
}
