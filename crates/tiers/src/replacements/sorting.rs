//! `Arrays.sort` of numbers. The JDK's quicksort branches on every comparison, and Rust's does not.

use std::cell::Cell;
use std::cmp::Ordering;

use calix_runtime::{MethodRef, Primitive};

use super::{Call, Replacement};

/// The collector waits meanwhile. The JDK's code splits a longer range, and comes back with the parts.
const MAX_LENGTH: usize = 1 << 16;
/// Runs that are this long on average are merged.
const LONG_RUN: usize = 128;

/// The recursive `DualPivotQuicksort.sort(sorter, array, bits, low, high)`. Its caller has set aside NaN and -0.0.
pub(super) fn find(method: MethodRef) -> Option<Replacement> {
    if method.name != "sort" || method.holder.name != "java/util/DualPivotQuicksort" {
        return None;
    }
    match method.descriptor.strip_prefix(b"(Ljava/util/DualPivotQuicksort$Sorter;[")? {
        b"IIII)V" => Some(|call| sort(call, i32::cmp)),
        b"JIII)V" => Some(|call| sort(call, i64::cmp)),
        b"FIII)V" => Some(|call| sort(call, f32::total_cmp)),
        b"DIII)V" => Some(|call| sort(call, f64::total_cmp)),
        _ => None,
    }
}

fn sort<T: Primitive>(call: &Call<'_>, compare: impl Fn(&T, &T) -> Ordering) -> Option<u64> {
    let cells = call.object(1)?.elements::<T>().get(call.count(3)?..call.count(4)?)?;
    if cells.len() > MAX_LENGTH {
        return None;
    }
    // A copy, since another thread may write to the array.
    let mut values: Vec<T> = cells.iter().map(Cell::get).collect();
    let descents = values.windows(2).filter(|pair| compare(&pair[0], &pair[1]).is_gt()).count();
    if descents.min(values.len() - descents) <= values.len() / LONG_RUN {
        values.sort_by(compare);
    } else {
        values.sort_unstable_by(compare);
    }
    cells.iter().zip(values).for_each(|(cell, value)| cell.set(value));
    Some(0)
}
