//! What the Vector API asks about the machine. The answers follow `-XX:UseAVX` and `-XX:MaxVectorSize`.

use calix_runtime::{ClassRef, Handle, Thread, Throws};
use calix_tiers::max_vector_size;

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[natives!("jdk/internal/vm/vector/VectorSupport" {
    "getMaxLaneCount" => max_lane_count,
    "getCPUFeatures" => |t: &mut Thread| t.new_string(features()),
})];

fn max_lane_count(t: &mut Thread, lane: Option<Handle>) -> Throws<i32> {
    let lane = ClassRef::of_mirror(t.non_null(lane)?.obj(t));
    Ok(if lane.is_primitive() { (max_vector_size() >> lane.basic_type.size_log2()) as i32 } else { -1 })
}

/// The API chooses its mathematical routines by these, and asserts that they agree with the size of vectors.
fn features() -> &'static str {
    match max_vector_size() {
        64.. => "avx, avx2, avx512f, avx512dq",
        32.. => "avx, avx2",
        _ => "",
    }
}
