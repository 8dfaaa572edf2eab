//! A quicksort in AVX-512.
//!
//! A partition compares a vector with the pivot, and packs its smaller and larger lanes towards the two ends of the
//! range. It works in place: some vectors from each end wait in registers, and the gap that they leave always has room
//! for what is read next. A range of a few vectors is sorted in registers, by a bitonic network.
//!
//! No address depends on a value that is read twice, so a thread that writes to the array spoils only the order.

use std::arch::x86_64::*;
use std::cell::Cell;
use std::ops::Range;

use calix_codegen::Cpu;
use calix_runtime::Primitive;

/// The vectors that a partition reads at once, from one end.
const GROUP: usize = 4;
/// The most vectors that are sorted in registers.
const NETWORK: usize = 2 * GROUP;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(crate) struct VectorSort(());

impl VectorSort {
    /// Only input that is made to defeat the choice of pivots nests so deep.
    pub const MAX_DEPTH: u32 = 48;

    pub fn new() -> Option<Self> {
        (crate::cpu() == Cpu::V4).then_some(Self(()))
    }

    /// `last_resort` gets the ranges that lie too deep.
    pub fn sort<T: Key>(self, cells: &[Cell<T>], last_resort: &dyn Fn(&[Cell<T>])) {
        // SAFETY: `self` is the proof.
        unsafe { sort(cells, 0, last_resort) }
    }

    /// Partitions a long range, and gives the parts that are still to be sorted.
    pub fn split<T: Key>(self, cells: &[Cell<T>]) -> [Range<usize>; 2] {
        // SAFETY: `self` is the proof.
        unsafe { split(cells) }
    }
}

/// A type of number, in the lanes of a vector. Each method needs AVX-512.
pub(crate) trait Key: Primitive + PartialOrd {
    const LANES: usize = 64 / size_of::<Self>();
    const GREATEST: Self;

    unsafe fn repeated(self) -> __m512i;
    /// The minimum and the maximum.
    unsafe fn ordered(x: __m512i, y: __m512i) -> [__m512i; 2];
    /// A bit for each lane.
    unsafe fn less(x: __m512i, y: __m512i) -> u32;
}

macro_rules! keys {
    ($($number:ty: $vector:ty, $greatest:expr, $min:ident, $max:ident, $less:ident;)*) => {$(
        impl Key for $number {
            const GREATEST: Self = $greatest;

            #[inline(always)]
            unsafe fn repeated(self) -> __m512i {
                // SAFETY: any bits make a vector.
                unsafe { std::mem::transmute([self; 64 / size_of::<$number>()]) }
            }

            #[inline(always)]
            unsafe fn ordered(x: __m512i, y: __m512i) -> [__m512i; 2] {
                // SAFETY: any bits make a vector, and the caller has the instructions.
                unsafe {
                    let Lanes { of_numbers: [x, y] } = Lanes::<$vector> { of_bits: [x, y] };
                    Lanes { of_numbers: [$min(x, y), $max(y, x)] }.of_bits
                }
            }

            #[inline(always)]
            unsafe fn less(x: __m512i, y: __m512i) -> u32 {
                // SAFETY: as above.
                unsafe {
                    let Lanes { of_numbers: [x, y] } = Lanes::<$vector> { of_bits: [x, y] };
                    $less(x, y).into()
                }
            }
        }
    )*};
}

union Lanes<V: Copy> {
    of_bits: [__m512i; 2],
    of_numbers: [V; 2],
}

keys! {
    i32: __m512i, i32::MAX, _mm512_min_epi32, _mm512_max_epi32, _mm512_cmplt_epi32_mask;
    i64: __m512i, i64::MAX, _mm512_min_epi64, _mm512_max_epi64, _mm512_cmplt_epi64_mask;
    f32: __m512, f32::INFINITY, _mm512_min_ps, _mm512_max_ps, _mm512_cmplt_ps_mask;
    f64: __m512d, f64::INFINITY, _mm512_min_pd, _mm512_max_pd, _mm512_cmplt_pd_mask;
}

#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn sort<T: Key>(cells: &[Cell<T>], depth: u32, last_resort: &dyn Fn(&[Cell<T>])) {
    match cells.len().div_ceil(T::LANES) {
        0..=1 => sort_in_registers::<T, 1>(cells),
        2 => sort_in_registers::<T, 2>(cells),
        3..=4 => sort_in_registers::<T, 4>(cells),
        5..=NETWORK => sort_in_registers::<T, NETWORK>(cells),
        _ if depth == VectorSort::MAX_DEPTH => last_resort(cells),
        _ => split(cells).into_iter().for_each(|part| sort(&cells[part], depth + 1, last_resort)),
    }
}

/// The pivot is the median of a vector of samples. If nothing is less, its copies are set aside instead.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn split<T: Key>(cells: &[Cell<T>]) -> [Range<usize>; 2] {
    let (step, samples) = (cells.len() / T::LANES, [const { Cell::new(T::GREATEST) }; 16]);
    let samples = &samples[..T::LANES];
    (step / 2..).step_by(step).zip(samples).for_each(|(index, sample)| sample.set(cells[index].get()));
    sort_in_registers::<T, 1>(samples);
    // SAFETY: here and in the tests, this function has the instructions.
    unsafe {
        let pivot = samples[T::LANES / 2].get().repeated();
        match partition(cells, |vector| T::less(vector, pivot)) {
            0 => [0..0, partition(cells, |vector| !T::less(pivot, vector))..cells.len()],
            middle => [0..middle, middle..cells.len()],
        }
    }
}

/// Moves the numbers that pass the test to the front, and counts them.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
#[inline]
fn partition<T: Key>(cells: &[Cell<T>], passes: impl Fn(__m512i) -> u32) -> usize {
    let size = GROUP * T::LANES;
    let (mut unread, mut gap) = (size..cells.len() - size, 0..cells.len());
    let waiting = [load_all::<T, GROUP>(&cells[..size]), load_all(&cells[unread.end..][..size])];
    let place = |gap: &mut Range<usize>, group: [__m512i; GROUP], count: usize| {
        for (index, vector) in group.into_iter().enumerate() {
            let lanes = first_bits(count.saturating_sub(index * T::LANES).min(T::LANES));
            let (front, back) = (lanes & passes(vector), lanes & !passes(vector));
            let (start, end) = (gap.start + front.count_ones() as usize, gap.end - back.count_ones() as usize);
            store(&cells[gap.start..start], pack::<T>(front, vector));
            store(&cells[end..gap.end], pack::<T>(back, vector));
            *gap = start..end;
        }
    };
    while unread.len() >= size {
        let start = if unread.start - gap.start <= gap.end - unread.end {
            unread.start += size;
            unread.start - size
        } else {
            unread.end -= size;
            unread.end
        };
        place(&mut gap, load_all(&cells[start..][..size]), size);
    }
    place(&mut gap, load_all(&cells[unread.clone()]), unread.len());
    for group in waiting {
        place(&mut gap, group, size);
    }
    gap.start
}

/// Each round merges pairs of sorted runs: it compares every place with its mirror image in the pair, and then with
/// the places at half, a quarter, and so on, of a run's length.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn sort_in_registers<T: Key, const N: usize>(cells: &[Cell<T>]) {
    let mut vectors = load_all::<T, N>(cells);
    // The steps are spelled out, so that their distances are constants and the vectors stay in registers.
    macro_rules! rounds {
        ($($length:literal: $($distance:literal)*;)*) => {$(
            if $length <= N * T::LANES {
                exchange::<T, N>(&mut vectors, $length - 1);
                $(exchange::<T, N>(&mut vectors, $distance);)*
            }
        )*};
    }
    rounds!(2:; 4: 1; 8: 2 1; 16: 4 2 1; 32: 8 4 2 1; 64: 16 8 4 2 1; 128: 32 16 8 4 2 1;);
    for (index, vector) in vectors.into_iter().enumerate() {
        store(part_of(cells, index), vector);
    }
}

/// Orders each place `i` with the place `i ^ partner`.
#[inline(always)]
fn exchange<T: Key, const N: usize>(vectors: &mut [__m512i; N], partner: usize) {
    let (across, words) = (partner / T::LANES, partner % T::LANES * size_of::<T>() / 4);
    // SAFETY: this is inlined into a function that has the instructions.
    unsafe {
        let places = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let swap = _mm512_xor_si512(places, _mm512_set1_epi32(words as i32));
        for index in (0..N).filter(|&index| index <= index ^ across) {
            let [low, high] = T::ordered(vectors[index], _mm512_permutexvar_epi32(swap, vectors[index ^ across]));
            if across == 0 {
                let upper = _mm512_test_epi32_mask(places, _mm512_set1_epi32(1 << words.ilog2()));
                vectors[index] = _mm512_mask_blend_epi32(upper, low, high);
            } else {
                (vectors[index], vectors[index ^ across]) = (low, _mm512_permutexvar_epi32(swap, high));
            }
        }
    }
}

/// The cells that the vector with this index covers.
#[inline(always)]
fn part_of<T: Key>(cells: &[Cell<T>], index: usize) -> &[Cell<T>] {
    &cells[cells.len().min(index * T::LANES)..cells.len().min((index + 1) * T::LANES)]
}

/// Lanes beyond the cells get the greatest number.
#[target_feature(enable = "avx512f,bmi2")]
#[inline]
fn load_all<T: Key, const N: usize>(cells: &[Cell<T>]) -> [__m512i; N] {
    // SAFETY: this function has the instructions, and the masks cover only the cells.
    unsafe {
        let mut vectors = [T::GREATEST.repeated(); N];
        for (index, vector) in vectors.iter_mut().enumerate() {
            let part = part_of(cells, index);
            *vector = _mm512_mask_loadu_epi32(*vector, first_bits(size_of_val(part) / 4) as u16, part.as_ptr().cast());
        }
        vectors
    }
}

/// Stores as many lanes as there are cells.
#[target_feature(enable = "avx512f,bmi2")]
#[inline]
fn store<T: Key>(cells: &[Cell<T>], vector: __m512i) {
    // SAFETY: the mask covers only the cells, which may be written through a shared reference.
    unsafe { _mm512_mask_storeu_epi32(cells.as_ptr() as *mut i32, first_bits(size_of_val(cells) / 4) as u16, vector) }
}

#[target_feature(enable = "avx512f")]
#[inline]
fn pack<T: Key>(lanes: u32, vector: __m512i) -> __m512i {
    match T::LANES {
        16 => _mm512_maskz_compress_epi32(lanes as u16, vector),
        _ => _mm512_maskz_compress_epi64(lanes as u8, vector),
    }
}

#[inline(always)]
fn first_bits(count: usize) -> u32 {
    (1 << count) - 1
}
