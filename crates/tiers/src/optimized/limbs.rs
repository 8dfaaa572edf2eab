//! The products of `BigInteger`, on 64-bit limbs, the least significant first. Its own ints come in the other order.
//!
//! A product is made column by column, so that the running sum stays in three registers. Each function reads all its
//! operands before it writes the result, which may be one of them.

use std::mem::MaybeUninit;
use std::slice;

use crate::x86::montgomery;

/// Operands of common sizes need no more than this, and get it on the stack.
const SCRATCH: usize = 256;

/// # Safety
/// The operands have these lengths, and the product their sum.
pub(super) unsafe extern "C" fn multiply(
    product: *mut u32,
    x: *const u32,
    x_length: u32,
    y: *const u32,
    y_length: u32,
) {
    let [x_size, y_size] = [x_length, y_length].map(|length| length.div_ceil(2) as usize);
    with_scratch(2 * (x_size + y_size), |scratch| {
        let (operands, limbs) = scratch.split_at_mut(x_size + y_size);
        let (x_limbs, y_limbs) = operands.split_at_mut(x_size);
        // SAFETY: the caller's promise.
        let (x, y) = unsafe { (read(x, x_length, x_limbs), read(y, y_length, y_limbs)) };
        let mut sum = Sum::default();
        for (column, limb) in limbs.iter_mut().enumerate() {
            sum.add_column(x, y, column);
            *limb = sum.shift();
        }
        // SAFETY: the caller's promise.
        unsafe { write(product, x_length + y_length, limbs) }
    });
}

/// `x * y / 2^(32 * length)` modulo an odd number, whose negated inverse modulo `2^64` is given.
///
/// # Safety
/// All four have the length, which is even.
pub(super) unsafe extern "C" fn montgomery_multiply(
    product: *mut u32,
    x: *const u32,
    y: *const u32,
    modulus: *const u32,
    length: u32,
    inverse: u64,
) {
    let size = length as usize / 2;
    with_scratch(4 * size, |scratch| {
        let (operands, rest) = scratch.split_at_mut(2 * size);
        let ((x_limbs, y_limbs), (modulus_limbs, limbs)) = (operands.split_at_mut(size), rest.split_at_mut(size));
        // SAFETY: the caller's promise.
        let (x, other, modulus) = unsafe {
            (read(x, length, x_limbs), (x != y).then(|| read(y, length, y_limbs)), read(modulus, length, modulus_limbs))
        };
        let by_columns = |limbs: &mut [u64]| match other {
            None => reduce(limbs, modulus, inverse, |sum, column| sum.add_column_of_square(x, column)),
            Some(y) => reduce(limbs, modulus, inverse, |sum, column| sum.add_column(x, y, column)),
        };
        let overflow = montgomery::multiply(limbs, [x, other.unwrap_or(x), modulus], inverse);
        let overflow = overflow.unwrap_or_else(|| by_columns(limbs));
        subtract_until_below(limbs, overflow, modulus);
        // SAFETY: the caller's promise.
        unsafe { write(product, length, limbs) }
    });
}

#[inline(always)]
fn with_scratch(size: usize, body: impl FnOnce(&mut [u64])) {
    let (mut on_stack, mut on_heap) = ([MaybeUninit::uninit(); SCRATCH], Vec::new());
    let scratch = on_stack.get_mut(..size).unwrap_or_else(|| {
        on_heap.reserve(size);
        &mut on_heap.spare_capacity_mut()[..size]
    });
    scratch.fill(MaybeUninit::new(0));
    // SAFETY: it has just been filled.
    body(unsafe { scratch.assume_init_mut() });
}

/// Adds the multiple of the modulus that clears the lower half of a number, leaves the upper half, and gives the limb
/// above that. The factors of the multiple lie in `result` until they are no longer needed.
fn reduce(result: &mut [u64], modulus: &[u64], inverse: u64, add_column: impl Fn(&mut Sum, usize)) -> u64 {
    let (factors, mut sum) = (result, Sum::default());
    for column in 0..modulus.len() {
        add_column(&mut sum, column);
        sum.add_products(&factors[..column], &modulus[1..=column]);
        factors[column] = sum.low.wrapping_mul(inverse);
        sum.add_products(&factors[column..=column], &modulus[..1]);
        sum.shift();
    }
    for index in 0..modulus.len() {
        add_column(&mut sum, modulus.len() + index);
        sum.add_products(&factors[index + 1..], &modulus[index + 1..]);
        factors[index] = sum.shift();
    }
    sum.low
}

fn subtract_until_below(result: &mut [u64], mut overflow: u64, modulus: &[u64]) {
    while overflow > 0 || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &subtrahend) in result.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
        }
        overflow -= u64::from(borrow);
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    low: u64,
    middle: u64,
    high: u64,
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        let (low, carry) = self.low.overflowing_add(other.low);
        let (middle, carry) = self.middle.carrying_add(other.middle, carry);
        *self = Self { low, middle, high: self.high.carrying_add(other.high, carry).0 };
    }

    /// Pairs the first of `rising` with the last of `falling`, and so on. They have one length.
    #[inline(always)]
    fn add_products(&mut self, rising: &[u64], falling: &[u64]) {
        for (x, &y) in rising.iter().zip(falling.iter().rev()) {
            let (low, middle) = x.carrying_mul(y, 0);
            self.add(Self { low, middle, high: 0 });
        }
    }

    /// The products of the limbs whose places add up to `column`.
    #[inline(always)]
    fn add_column(&mut self, x: &[u64], y: &[u64], column: usize) {
        let (start, end) = ((column + 1).saturating_sub(y.len()), x.len().min(column + 1));
        self.add_products(&x[start..end], &y[column + 1 - end..column + 1 - start]);
    }

    /// Each product off the diagonal comes twice.
    #[inline(always)]
    fn add_column_of_square(&mut self, x: &[u64], column: usize) {
        let (start, end, mut half) = ((column + 1).saturating_sub(x.len()), column.div_ceil(2), Self::default());
        half.add_products(&x[start..end], &x[column + 1 - end..column + 1 - start]);
        self.add(half);
        self.add(half);
        if column.is_multiple_of(2) {
            self.add_products(&x[end..=end], &x[end..=end]);
        }
    }

    /// Takes off the lowest limb.
    #[inline(always)]
    fn shift(&mut self) -> u64 {
        std::mem::replace(self, Self { low: self.middle, middle: self.high, high: 0 }).low
    }
}

unsafe fn read(ints: *const u32, length: u32, limbs: &mut [u64]) -> &[u64] {
    // SAFETY: passed on from the caller.
    let (odd, pairs) = unsafe { slice::from_raw_parts(ints, length as usize) }.as_rchunks::<2>();
    for (limb, &[high, low]) in limbs.iter_mut().zip(pairs.iter().rev()) {
        *limb = u64::from(high) << 32 | u64::from(low);
    }
    odd.iter().for_each(|&int| limbs[pairs.len()] = int.into());
    limbs
}

unsafe fn write(ints: *mut u32, length: u32, limbs: &[u64]) {
    // SAFETY: passed on from the caller.
    let (odd, pairs) = unsafe { slice::from_raw_parts_mut(ints, length as usize) }.as_rchunks_mut::<2>();
    for (pair, &limb) in pairs.iter_mut().rev().zip(limbs) {
        *pair = [(limb >> 32) as u32, limb as u32];
    }
    odd.iter_mut().for_each(|int| *int = limbs[pairs.len()] as u32);
}
