//! The random draws that the moves share.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::support::lanes;
use crate::support::random::{Rng, exponential};

pub trait Draw {
    /// Strictly between 0 and 1.
    fn uniform(&mut self) -> f64;
    fn below(&mut self, bound: usize) -> usize;
    fn normal(&mut self) -> f64;
    /// Of scale 1. Draws are kept above 1e-130, which very small shapes would pass.
    fn gamma(&mut self, shape: f64) -> f64;
    /// The Metropolis–Hastings decision. A ratio that is not a number is refused.
    fn accept(&mut self, log_ratio: f64) -> bool;
    /// An index, in proportion to its weight.
    fn choose(&mut self, weights: &[f64]) -> usize;
    /// One step of Neal's (2003) slice sampler, from a window of this width. The last call of `log_density`
    /// is at the point returned.
    fn slice(&mut self, from: f64, width: f64, log_density: impl FnMut(f64) -> f64) -> f64;
}

impl Draw for Rng {
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        ((self.random::<u64>() >> 12) as i64 as f64 + 0.5) / (1_u64 << 52) as f64
    }

    #[inline(always)]
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.random::<u64>()) * bound as u128) >> 64) as usize
    }

    #[inline]
    fn normal(&mut self) -> f64 {
        self.sample(StandardNormal)
    }

    // Marsaglia and Tsang (2000), written out since nearly every draw has a shape of its own.
    #[inline]
    fn gamma(&mut self, shape: f64) -> f64 {
        let (shape, shrink) =
            if shape < 1.0 { (shape + 1.0, lanes::exp(-exponential(self) / shape)) } else { (shape, 1.0) };
        let centre = shape - 1.0 / 3.0;
        let spread = 1.0 / (9.0 * centre).sqrt();
        loop {
            let x = self.normal();
            let (cube, u) = ((1.0 + spread * x).powi(3), self.uniform());
            if cube > 0.0
                && (u < 1.0 - 0.0331 * x.powi(4) || u.ln() < 0.5 * x * x + centre * (1.0 - cube + cube.ln()))
            {
                return centre * cube * shrink;
            }
        }
    }

    #[inline(always)]
    fn accept(&mut self, log_ratio: f64) -> bool {
        exponential(self) > -log_ratio
    }

    #[inline]
    fn choose(&mut self, weights: &[f64]) -> usize {
        let point = self.uniform() * weights.iter().sum::<f64>();
        let (mut sum, mut passed) = (0.0, 0);
        for weight in &weights[..weights.len() - 1] {
            sum += weight;
            passed += usize::from(sum < point);
        }
        passed
    }

    #[inline(always)]
    fn slice(&mut self, from: f64, width: f64, mut log_density: impl FnMut(f64) -> f64) -> f64 {
        let level = log_density(from) - exponential(self);
        let mut low = from - width * self.uniform();
        let mut high = low + width;
        while high - low > 1e-9 * width {
            let point = low + (high - low) * self.uniform();
            if log_density(point) > level {
                return point;
            }
            if point < from { low = point } else { high = point }
        }
        log_density(from);
        from
    }
}

/// The size of a random walk's steps, which adapts during warm-up until about 40% are accepted.
#[derive(Debug, Clone, Copy)]
pub struct Step(f64);

impl Step {
    pub fn new(size: f64) -> Self {
        Step(size)
    }

    /// Steps that avoid zero go further for the same share accepted (Yang and Rodríguez 2013).
    pub fn draw(self, rng: &mut Rng) -> f64 {
        let length = self.0 * (0.95 + 0.31 * rng.normal());
        if rng.below(2) == 0 { length } else { -length }
    }

    pub fn adapt(&mut self, accepted: bool) {
        self.0 = (self.0 * if accepted { 1.065 } else { 0.965 }).clamp(1e-4, 3.0);
    }
}
