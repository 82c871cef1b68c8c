//! Felsenstein's pruning for sixteen sites at once, in single precision.
//!
//! Each loop over lanes is free of branches, so the compiler makes it one pass of vector instructions.

use std::f32::consts::{LN_2, LOG2_E};

use rand::RngExt;

use crate::model::Hky;
use crate::support::lanes::row_by_row;
use crate::support::random::Rng;

pub const WIDTH: usize = 16;

/// No branch counts as shorter than this at any site. With the next floor it keeps all numbers normal.
pub const SHORTEST: f32 = 1e-15;
const NEGLIGIBLE: f32 = 1e-20;

/// For each base, a number in proportion to the probability of some of the data.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Partial(pub [[f32; WIDTH]; 4]);

/// The rates of sixteen sites, as shares of the locus's rate.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Shares {
    pub of: [f32; WIDTH],
    pub largest: f32,
}

impl Shares {
    pub fn new(share: impl Fn(usize) -> f64) -> Self {
        let of: [f32; WIDTH] = std::array::from_fn(|lane| share(lane).max(1e-24) as f32);
        Shares { of, largest: of.into_iter().fold(0.0, f32::max) }
    }
}

#[inline(always)]
fn at_least(x: f32, floor: f32) -> f32 {
    if x > floor { x } else { floor }
}

/// 1 − exp(−x), to six digits. `SMALL` promises that x is below 0.1.
#[inline(always)]
fn faded<const SMALL: bool>(x: f32) -> f32 {
    if SMALL {
        return x * (1.0 - x * (0.5 - x * (1.0 / 6.0 - x * (1.0 / 24.0))));
    }
    const ROUND: f32 = (3 << 22) as f32;
    let x = if x < 30.0 { x } else { 30.0 };
    let rounded = ROUND - x * LOG2_E;
    let rest = x + (rounded - ROUND) * LN_2;
    let power = f32::from_bits(1.0_f32.to_bits().wrapping_add(rounded.to_bits() << 23));
    let tail = 1.0 / 24.0 - rest * (1.0 / 120.0 - rest * (1.0 / 720.0));
    (1.0 - power) + power * rest * (1.0 - rest * (0.5 - rest * (1.0 / 6.0 - rest * tail)))
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Kernel {
    frequencies: [f32; 4],
    inverse_classes: [f32; 2],
    decays: [f32; 3],
    fastest_decay: f32,
    fastest_exit: f32,
}

impl Kernel {
    pub fn new(hky: &Hky) -> Self {
        let (frequencies, decays) = (hky.frequencies.map(|x| x as f32), hky.decays.map(|x| x as f32));
        Kernel {
            frequencies,
            inverse_classes: [0, 1].map(|class| 1.0 / (frequencies[class] + frequencies[class + 2])),
            decays,
            fastest_decay: decays.into_iter().fold(0.0, f32::max),
            fastest_exit: hky.fastest_exit() as f32,
        }
    }

    #[inline(always)]
    fn carry_lanes<const SMALL: bool>(&self, shares: &Shares, length: f32, from: &Partial) -> Partial {
        let (pi, mut out) = (self.frequencies, Partial::ZERO);
        for lane in 0..WIDTH {
            let x = at_least(shares.of[lane] * length, SHORTEST);
            let (a, c, g, t) = (from.0[0][lane], from.0[1][lane], from.0[2][lane], from.0[3][lane]);
            let across = faded::<SMALL>(self.decays[0] * x);
            let (purine, pyrimidine) =
                (faded::<SMALL>(self.decays[1] * x), faded::<SMALL>(self.decays[2] * x));
            let purines = at_least(pi[0] * a + pi[2] * g, NEGLIGIBLE);
            let pyrimidines = at_least(pi[1] * c + pi[3] * t, NEGLIGIBLE);
            let to_any = across * (purines + pyrimidines);
            let to_purine = (purine - across) * (purines * self.inverse_classes[0]) + to_any;
            let to_pyrimidine = (pyrimidine - across) * (pyrimidines * self.inverse_classes[1]) + to_any;
            out.0[0][lane] = (1.0 - purine) * a + to_purine;
            out.0[1][lane] = (1.0 - pyrimidine) * c + to_pyrimidine;
            out.0[2][lane] = (1.0 - purine) * g + to_purine;
            out.0[3][lane] = (1.0 - pyrimidine) * t + to_pyrimidine;
        }
        out
    }

    /// Carries a partial along a branch of `length` mutations per locus. The model is reversible, so this
    /// serves in both directions.
    #[inline(always)]
    pub fn carry(&self, shares: &Shares, length: f32, from: &Partial) -> Partial {
        row_by_row();
        if shares.largest * length * self.fastest_decay < 0.1 {
            self.carry_lanes::<true>(shares, length, from)
        } else {
            self.carry_lanes::<false>(shares, length, from)
        }
    }

    /// Each site's likelihood, where three partials meet.
    #[inline(always)]
    pub fn meet(&self, a: &Partial, b: &Partial, c: &Partial) -> [f32; WIDTH] {
        let mut out = [0.0; WIDTH];
        for (lane, out) in out.iter_mut().enumerate() {
            let term =
                |base: usize| self.frequencies[base] * a.0[base][lane] * b.0[base][lane] * c.0[base][lane];
            *out = at_least((term(0) + term(1)) + (term(2) + term(3)), f32::MIN_POSITIVE);
        }
        out
    }

    /// Draws each site's base at the root.
    #[inline(always)]
    pub fn draw_bases(&self, partial: &Partial, uniforms: &[f32; WIDTH]) -> [u32; WIDTH] {
        let mut out = [0; WIDTH];
        for lane in 0..WIDTH {
            let term = |base: usize| self.frequencies[base] * partial.0[base][lane];
            let (one, two) = (term(0), term(0) + term(1));
            let point = uniforms[lane] * (two + term(2) + term(3));
            out[lane] = u32::from(point > one) + u32::from(point > two) + u32::from(point > two + term(2));
        }
        out
    }

    /// A bit for each site whose uniform number does not settle at a glance that the branch has no event.
    #[inline(always)]
    pub fn doubtful(
        &self,
        shares: &Shares,
        length: f32,
        [top, bottom]: [&Partial; 2],
        bases: &[u32; WIDTH],
        uniforms: &[f32; WIDTH],
    ) -> u32 {
        let mut bits = 0;
        for lane in 0..WIDTH {
            let (mut all, mut unchanged) = (top.0[0][lane], bottom.0[0][lane]);
            for base in 1..4 {
                let (other_all, other_unchanged) = (top.0[base][lane], bottom.0[base][lane]);
                all = if bases[lane] == base as u32 { other_all } else { all };
                unchanged = if bases[lane] == base as u32 { other_unchanged } else { unchanged };
            }
            let calm = 1.0 - self.fastest_exit * length * shares.of[lane];
            bits |= u32::from(uniforms[lane] * all >= calm * unchanged) << lane;
        }
        bits
    }
}

impl Partial {
    pub const ZERO: Partial = Partial([[0.0; WIDTH]; 4]);

    /// From a mask of the possible bases for each site.
    #[inline(always)]
    pub fn of_masks(masks: &[u8; WIDTH]) -> Self {
        let mut out = Partial::ZERO;
        for (lane, &mask) in masks.iter().enumerate() {
            for base in 0..4 {
                out.0[base][lane] = if u32::from(mask) & (1 << base) == 0 { 0.0 } else { 1.0 };
            }
        }
        out
    }

    #[inline(always)]
    pub fn times(&self, other: &Partial) -> Self {
        let mut out = Partial::ZERO;
        for lane in 0..WIDTH {
            for base in 0..4 {
                out.0[base][lane] = self.0[base][lane] * other.0[base][lane];
            }
        }
        out
    }

    /// Divides each site by a power of two, so that its sum is near 1, and counts that power into `scale`.
    #[inline(always)]
    pub fn rescaled(&self, scale: &mut Product) -> Self {
        let mut out = Partial::ZERO;
        for lane in 0..WIDTH {
            let sum = (self.0[0][lane] + self.0[1][lane]) + (self.0[2][lane] + self.0[3][lane]);
            let biased = sum.to_bits() >> 23;
            scale.exponents[lane] += biased as i32 - 127;
            for base in 0..4 {
                out.0[base][lane] = self.0[base][lane] * f32::from_bits((254 - biased) << 23);
            }
        }
        out
    }
}

/// A product of many positive numbers, whose powers of two are kept apart.
#[derive(Debug, Clone, Copy)]
pub struct Product {
    fractions: [f32; WIDTH],
    exponents: [i32; WIDTH],
}

impl Product {
    pub const ONE: Product = Product { fractions: [1.0; WIDTH], exponents: [0; WIDTH] };

    #[inline(always)]
    pub fn multiply(&mut self, factors: &[f32; WIDTH]) {
        for (lane, factor) in factors.iter().enumerate() {
            let bits = (self.fractions[lane] * factor).to_bits();
            self.exponents[lane] += (bits >> 23) as i32 - 127;
            self.fractions[lane] = f32::from_bits(bits & 0x7f_ffff | 1.0_f32.to_bits());
        }
    }

    pub fn lane_ln(&self, lane: usize) -> f64 {
        f64::from(self.exponents[lane]) * std::f64::consts::LN_2 + f64::from(self.fractions[lane]).ln()
    }

    #[inline(always)]
    pub fn ln(&self) -> f64 {
        let mut fractions = self.fractions;
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                fractions[lane] *= fractions[lane + half];
            }
        }
        let exponent: i32 = self.exponents.iter().sum();
        f64::from(exponent) * std::f64::consts::LN_2 + crate::support::lanes::ln(f64::from(fractions[0]))
    }
}

/// Sixteen streams of xoshiro128+ (Blackman and Vigna 2021).
#[repr(align(64))]
pub struct Uniforms([[u32; WIDTH]; 4]);

impl Uniforms {
    pub fn new(rng: &mut Rng) -> Self {
        Uniforms(rng.random())
    }

    /// Strictly between 0 and 1.
    #[inline(always)]
    pub fn draw(&mut self) -> [f32; WIDTH] {
        let mut out = [0.0; WIDTH];
        for (lane, out) in out.iter_mut().enumerate() {
            let (a, b, c, d) = (self.0[0][lane], self.0[1][lane], self.0[2][lane], self.0[3][lane]);
            *out = (a.wrapping_add(d) >> 8 | 1) as i32 as f32 * (1.0 / (1 << 24) as f32);
            (self.0[0][lane], self.0[1][lane]) = (a ^ d ^ b, b ^ c ^ a);
            (self.0[2][lane], self.0[3][lane]) = (c ^ a ^ (b << 9), (d ^ b).rotate_left(11));
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn carrying_matches_the_series_of_the_matrix_exponential() {
        let hky = Hky::new([0.1, 0.2, 0.3, 0.4], 7.0);
        let masks = from_fn(|lane| 1 + lane as u8 % 15);
        for length in [1e-9, 1e-3, 0.04, 0.3, 4.0] {
            let shares = Shares { of: [1.0; WIDTH], largest: 1.0 };
            let carried = Kernel::new(&hky).carry(&shares, length as f32, &Partial::of_masks(&masks));
            for (lane, mask) in masks.into_iter().enumerate() {
                let mut term: [f64; 4] = from_fn(|base| f64::from(mask >> base & 1));
                let mut sum = term;
                for power in 1..80 {
                    let flow = |a: usize| (0..4).map(|b| hky.rates[a][b] * (term[b] - term[a])).sum::<f64>();
                    term = from_fn(|a| flow(a) * length / f64::from(power));
                    sum = from_fn(|a| sum[a] + term[a]);
                }
                assert!((0..4).all(|base| (f64::from(carried.0[base][lane]) / sum[base] - 1.0).abs() < 3e-6));
            }
        }
    }
}
