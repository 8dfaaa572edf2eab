//! The products of `BigInteger`, on 64-bit limbs. Its magnitudes are ints, the most significant first.
//!
//! Each function reads all its operands before it writes the result, which may be one of them.

use std::slice;

use smallvec::{SmallVec, smallvec};

/// The least significant first.
type Limbs = SmallVec<[u64; 66]>;

/// # Safety
/// The operands have these lengths, and the product their sum.
pub(super) unsafe extern "C" fn multiply(
    product: *mut u32,
    x: *const u32,
    x_length: u32,
    y: *const u32,
    y_length: u32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let limbs = product_of(&read(x, x_length), &read(y, y_length));
        write(product, x_length + y_length, &limbs);
    }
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
    // SAFETY: the caller's promise.
    unsafe {
        let mut limbs = product_of(&read(x, length), &read(y, length));
        write(product, length, reduce(&mut limbs, &read(modulus, length), inverse));
    }
}

unsafe fn read(ints: *const u32, length: u32) -> Limbs {
    // SAFETY: passed on from the caller.
    let ints = unsafe { slice::from_raw_parts(ints, length as usize) };
    ints.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &int| limb << 32 | u64::from(int))).collect()
}

unsafe fn write(ints: *mut u32, length: u32, limbs: &[u64]) {
    // SAFETY: passed on from the caller.
    let ints = unsafe { slice::from_raw_parts_mut(ints, length as usize) };
    for (index, int) in ints.iter_mut().rev().enumerate() {
        *int = (limbs[index / 2] >> (index % 2 * 32)) as u32;
    }
}

fn product_of(x: &[u64], y: &[u64]) -> Limbs {
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    let mut product = smallvec![0; x.len() + y.len()];
    for (index, &factor) in short.iter().enumerate() {
        product[index + long.len()] = add_multiple(&mut product[index..], long, factor);
    }
    product
}

/// Gives the carry out of the first `x.len()` limbs.
fn add_multiple(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(x).fold(0, |carry, (sum, &limb)| {
        let (low, high) = limb.carrying_mul_add(factor, *sum, carry);
        *sum = low;
        high
    })
}

/// Adds the multiple of the modulus that clears the lower half, and gives the upper half, fully reduced.
fn reduce<'a>(number: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let mut overflow = false;
    for index in 0..modulus.len() {
        let factor = number[index].wrapping_mul(inverse);
        let carry = add_multiple(&mut number[index..], modulus, factor);
        let top = &mut number[index + modulus.len()];
        (*top, overflow) = top.carrying_add(carry, overflow);
    }
    let upper = &mut number[modulus.len()..];
    while overflow || upper.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &subtrahend) in upper.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
        }
        overflow &= !borrow;
    }
    upper
}
