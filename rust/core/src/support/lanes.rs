//! Arithmetic without branches or calls, which the compiler turns into vector instructions.
//!
//! Callers are compiled for several instruction sets by `multiversion`, and chosen at run time. Nothing here
//! fuses a multiply with an add, so every version gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use multiversion::multiversion;

pub const LANES: usize = 8;

/// One number from each of several draws, in one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

/// Keeps the compiler from vectorising the enclosing loop, so that it vectorises the lanes within instead.
/// Given the choice it gathers across rows, at several times the cost.
#[inline(always)]
pub fn row_by_row() {
    std::hint::black_box(());
}

/// Adding this leaves a number's nearest integer in the low bits of the sum.
const ROUND: f64 = (3_u64 << 51) as f64;

/// Like `f64::min`, but one instruction, as it need not handle NaN.
#[inline(always)]
pub fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The integer below `x`, for 0 < x < 2^31. A whole `x` may give itself or the one before.
#[inline(always)]
pub fn floor(x: f64) -> usize {
    ((x - 0.5) + ROUND).to_bits() as u32 as usize
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, highest_first: [f64; N]) -> f64 {
    highest_first[1..].iter().fold(highest_first[0], |sum, &coefficient| sum * x + coefficient)
}

/// e^x to 11 digits, for x below 700. It stops falling at x = -300, so that products stay normal numbers.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 10] =
        [1. / 362880., 1. / 40320., 1. / 5040., 1. / 720., 1. / 120., 1. / 24., 1. / 6., 0.5, 1., 1.];
    let x = max(x, -300.0);
    let rounded = x * LOG2_E + ROUND;
    let fraction = polynomial(x - (rounded - ROUND) * LN_2, TAYLOR);
    f64::from_bits(fraction.to_bits().wrapping_add(rounded.to_bits() << 52))
}

/// The natural logarithm of a positive normal number, to 11 digits.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ATANH: [f64; 7] = [2. / 13., 2. / 11., 2. / 9., 2. / 7., 2. / 5., 2. / 3., 2.];
    let biased = x.to_bits().wrapping_add(1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let near_one = f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
    let exponent = f64::from_bits(ROUND.to_bits() | biased) - (ROUND + 1023.0);
    let s = (near_one - 1.0) / (near_one + 1.0);
    exponent * LN_2 + s * polynomial(s * s, ATANH)
}

/// ln(e^a + e^b), where one of them may be minus infinity.
pub fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

#[inline(always)]
fn order(low: &mut Lanes, high: &mut Lanes) {
    let (a, b) = (low.0, high.0);
    for lane in 0..LANES {
        low.0[lane] = min(a[lane], b[lane]);
        high.0[lane] = max(a[lane], b[lane]);
    }
}

#[inline(always)]
fn order_pairs<'a>(low: impl Iterator<Item = &'a mut Lanes>, high: &mut [Lanes]) {
    for (a, b) in low.zip(high) {
        row_by_row();
        order(a, b);
    }
}

/// Applies a network of comparisons to each run of eight rows, which stay in registers meanwhile.
macro_rules! network {
    ($rows:expr, $(($low:literal, $high:literal)),+) => {
        for stored in $rows.as_chunks_mut::<8>().0 {
            row_by_row();
            let mut run = *stored;
            $(
                let (before, after) = run.split_at_mut($high);
                order(&mut before[$low], &mut after[0]);
            )+
            *stored = run;
        }
    };
}

/// Sorts every lane of `rows`, whose number is a multiple of 8, by a bitonic network.
///
/// It makes more comparisons than a usual sort, but all lanes make the same ones, and none is a branch.
#[multiversion(targets = "simd")]
#[rustfmt::skip]
pub fn sort(rows: &mut [Lanes]) {
    network!(rows, (0, 2), (1, 3), (4, 6), (5, 7), (0, 4), (1, 5), (2, 6), (3, 7), (0, 1), (2, 3), (4, 5), (6, 7),
        (2, 4), (3, 5), (1, 4), (3, 6), (1, 2), (3, 4), (5, 6));
    let mut sorted = 8;
    while sorted < rows.len() {
        // Rows past the end count as infinite, so comparisons with them are left out.
        for merging in rows.chunks_mut(2 * sorted).filter(|merging| merging.len() > sorted) {
            let (low, high) = merging.split_at_mut(sorted);
            order_pairs(low.iter_mut().rev(), high);
            let mut gap = sorted / 2;
            while gap >= 8 {
                for part in merging.chunks_mut(2 * gap) {
                    let (low, high) = part.split_at_mut(gap.min(part.len()));
                    order_pairs(low.iter_mut(), high);
                }
                gap /= 2;
            }
            network!(merging, (0, 4), (1, 5), (2, 6), (3, 7), (0, 2), (1, 3), (4, 6), (5, 7), (0, 1), (2, 3),
                (4, 5), (6, 7));
        }
        sorted *= 2;
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::support::random::stream;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        let mut rng = stream(1, 0);
        for _ in 0..100_000 {
            let x: f64 = rng.random_range(-300.0..700.0);
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-11, "{x}");
            assert!((ln(x.exp()) - x).abs() < 2e-11, "{x}");
        }
        assert_eq!((exp(0.0), ln(1.0), exp(f64::NEG_INFINITY)), (1.0, 0.0, exp(-300.0)));
    }

    #[test]
    fn sort_orders_each_lane() {
        let mut rng = stream(2, 0);
        for length in (8..600).step_by(8) {
            let rows: Vec<Lanes> = (0..length).map(|_| Lanes(rng.random())).collect();
            let mut sorted = rows.clone();
            sort(&mut sorted);
            for lane in 0..LANES {
                let mut expected: Vec<f64> = rows.iter().map(|row| row.0[lane]).collect();
                expected.sort_by(f64::total_cmp);
                assert!(sorted.iter().map(|row| row.0[lane]).eq(expected));
            }
        }
    }
}
