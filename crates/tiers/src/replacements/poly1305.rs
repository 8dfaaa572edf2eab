//! Poly1305 (RFC 8439) on whole blocks. It goes on from the JDK's accumulator, which no crate can be handed.

use std::cell::Cell;

use super::{Call, Table, reading, updating};

pub(super) const TABLE: Table = &[("com/sun/crypto/provider/Poly1305", "processMultipleBlocks", |call| process(call))];

/// The JDK's numbers have five signed limbs of this many bits.
const LIMB_BITS: usize = 26;

/// A number modulo `2^130 - 5`, not fully reduced: `low + high * 2^128`.
#[derive(Clone, Copy)]
struct Residue {
    low: u128,
    high: u64,
}

/// `(bytes, start, size, accumulator, key)`
fn process(call: &Call<'_>) -> Option<u64> {
    let bytes = call.bytes(1, call.count(3)?)?;
    let key: &[Cell<i64>; 5] = call.object(5)?.elements().try_into().ok()?;
    // A clamped key lies below 2^124, whatever the signs of its limbs.
    let key = key.iter().rev().fold(0u128, |sum, limb| (sum << LIMB_BITS).wrapping_add_signed(limb.get().into()));
    updating(call.object(4)?, |limbs| {
        *limbs = reading(bytes, |bytes| {
            let blocks = bytes.as_chunks().0.iter().map(|&block| Residue { low: u128::from_le_bytes(block), high: 1 });
            blocks.fold(Residue::of(*limbs), |sum, block| sum.plus(block).times(key)).limbs()
        });
    })
}

impl Residue {
    fn of(limbs: [i64; 5]) -> Self {
        // Adding a multiple of the modulus makes every limb positive.
        const MULTIPLE: i64 = 16;
        let full = (1 << LIMB_BITS) - 1;
        let parts = (0..).step_by(LIMB_BITS).zip(limbs).map(|(place, limb)| {
            let limb = (limb + MULTIPLE * if place == 0 { full - 4 } else { full }) as u128;
            Self { low: limb << place, high: limb.unbounded_shr(128 - place) as u64 }
        });
        parts.fold(Self { low: 0, high: 0 }, Self::plus).reduced()
    }

    fn limbs(self) -> [i64; 5] {
        let mut limbs = std::array::from_fn(|index| (self.low >> (LIMB_BITS * index)) as i64 & ((1 << LIMB_BITS) - 1));
        limbs[4] |= (self.high as i64) << (128 - 4 * LIMB_BITS);
        limbs
    }

    fn plus(self, other: Self) -> Self {
        let (low, carry) = self.low.overflowing_add(other.low);
        Self { low, high: self.high + other.high + u64::from(carry) }
    }

    /// `2^130` is 5.
    fn reduced(self) -> Self {
        Self { high: self.high & 3, ..self }.plus(Self { low: ((self.high & !3) + (self.high >> 2)).into(), high: 0 })
    }

    /// Clamping leaves the key's halves below `2^60`, and the upper one a multiple of four.
    fn times(self, key: u128) -> Self {
        let halves = |number: u128| [number as u64, (number >> 64) as u64];
        let product = |x: u64, y: u64| u128::from(x) * u128::from(y);
        let ([x0, x1], [r0, r1]) = (halves(self.low), halves(key));
        let wrapped = r1 + (r1 >> 2);
        let first = product(x0, r0) + product(x1, wrapped);
        let second = product(x0, r1) + product(x1, r0) + u128::from(self.high * wrapped) + (first >> 64);
        Self { low: second << 64 | u128::from(first as u64), high: self.high * r0 + (second >> 64) as u64 }.reduced()
    }
}
