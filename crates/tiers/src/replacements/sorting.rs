//! `Arrays.sort` of numbers. The JDK's quicksort branches on every comparison, and these do not.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;

use calix_runtime::{MethodRef, Primitive};

use super::{Call, Replacement};
use crate::x86::replacements::quicksort::{Key, VectorSort};

/// So many numbers are sorted without a poll.
const MAX_LENGTH: usize = 1 << 16;
/// Runs that are this long on average are merged.
const LONG_RUN: usize = 128;
const ARRAY: usize = 1;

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

/// Where it gives up, the JDK's code merges the range, or splits it and comes back with the parts.
fn sort<T: Key>(call: &mut Call<'_>, compare: impl Fn(&T, &T) -> Ordering + Copy) -> Option<u64> {
    let range = call.count(3)?..call.count(4)?;
    let cells = call.object(ARRAY)?.elements::<T>().get(range.clone())?;
    let (is_short, is_parallel) = (cells.len() <= MAX_LENGTH, call.object(0).is_some());
    match VectorSort::new() {
        _ if has_long_runs(cells) => is_short.then(|| on_copy(cells, |values| values.sort_by(compare)))?,
        Some(vectors) if is_short => vectors.sort(cells, &|cells| scalar_sort(cells, compare)),
        Some(vectors) if !is_parallel => sort_with_polls(call, vectors, range, 0, compare),
        _ => is_short.then(|| scalar_sort(cells, compare))?,
    }
    Some(0)
}

fn sort_with_polls<T: Key>(
    call: &mut Call<'_>,
    vectors: VectorSort,
    range: Range<usize>,
    depth: u32,
    compare: impl Fn(&T, &T) -> Ordering + Copy,
) {
    call.poll_keeping(ARRAY);
    let cells = &call.object(ARRAY).expect("it was kept").elements::<T>()[range.clone()];
    if cells.len() <= MAX_LENGTH {
        vectors.sort(cells, &|cells| scalar_sort(cells, compare));
    } else if depth == VectorSort::MAX_DEPTH {
        scalar_sort(cells, compare);
    } else {
        for part in vectors.split(cells) {
            sort_with_polls(call, vectors, range.start + part.start..range.start + part.end, depth + 1, compare);
        }
    }
}

fn has_long_runs<T: Key>(cells: &[Cell<T>]) -> bool {
    let (allowed, mut descents, mut others) = (cells.len() / LONG_RUN, 0, 0);
    cells.chunks(LONG_RUN / 4).zip(cells.get(1..).unwrap_or_default().chunks(LONG_RUN / 4)).all(|(these, next)| {
        let count = these.iter().zip(next).filter(|(this, next)| this.get() > next.get()).count();
        (descents, others) = (descents + count, others + next.len() - count);
        descents.min(others) <= allowed
    })
}

fn scalar_sort<T: Primitive>(cells: &[Cell<T>], compare: impl Fn(&T, &T) -> Ordering) {
    on_copy(cells, |values| values.sort_unstable_by(compare));
}

/// Another thread may write to the array, which Rust's sorts must not see.
fn on_copy<T: Primitive>(cells: &[Cell<T>], sort: impl FnOnce(&mut [T])) {
    let mut values: Vec<T> = cells.iter().map(Cell::get).collect();
    sort(&mut values);
    cells.iter().zip(values).for_each(|(cell, value)| cell.set(value));
}
