//! Weighted means of functions of the genealogy.

use super::weights::WeightSums;
use super::{Collector, Detail, Draws};
use crate::Result;
use crate::support::random::Rng;

/// Some numbers that are computed from each genealogy.
pub trait MeanFunction: Sync {
    /// The same number of values for each draw, in turn. Those of draws without weight are ignored.
    fn evaluate(&self, draws: &Draws) -> Result<Vec<f64>>;
}

/// Any function of one genealogy's events will do.
impl<F: Fn(&[super::Event]) -> f64 + Sync> MeanFunction for F {
    fn evaluate(&self, draws: &Draws) -> Result<Vec<f64>> {
        Ok(draws.genealogies().map(self).collect())
    }
}

/// Sums over draws for one value h. They are kept about the mean, or a large mean would swamp the error.
#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    mean: f64,
    /// Σ w²(h − mean) and Σ w²(h − mean)².
    first: f64,
    second: f64,
}

#[derive(Debug, Clone, Default)]
pub struct MeanSums {
    weights: WeightSums,
    values: Vec<Moments>,
}

/// The posterior means of a function's values, at the proposal's θ.
pub struct Means<F> {
    function: F,
    sums: MeanSums,
}

impl<F: MeanFunction> Means<F> {
    pub fn new(function: F) -> Self {
        Means { function, sums: MeanSums::default() }
    }

    /// Each value's mean and its standard error.
    pub fn estimates(&self) -> Vec<(f64, f64)> {
        let total = self.sums.weights.sum;
        self.sums.values.iter().map(|value| (value.mean, value.second.max(0.0).sqrt() / total)).collect()
    }
}

impl<F: MeanFunction> Collector for Means<F> {
    type Part = MeanSums;

    fn detail(&self) -> Detail {
        Detail::Events
    }

    fn observe(&self, draws: &Draws, _: &mut Rng) -> Result<MeanSums> {
        let (all, mut shifted) = (self.function.evaluate(draws)?, vec![]);
        let weights = WeightSums::of(&draws.log_weights, &mut shifted);
        let width = all.len() / shifted.len();
        let moments = |column: usize| {
            let pairs = || shifted.iter().zip(all[column..].iter().step_by(width)).filter(|(w, _)| **w > 0.0);
            let mean = pairs().map(|(w, h)| w * h / weights.sum).sum();
            let power = |p| pairs().map(|(w, h)| w * w * f64::powi(h - mean, p)).sum();
            Moments { mean, first: power(1), second: power(2) }
        };
        Ok(MeanSums { weights, values: (0..width).map(moments).collect() })
    }

    fn absorb(&mut self, part: MeanSums) {
        let before = self.sums.weights;
        let (a, b) = self.sums.weights.merge(&part.weights);
        let share = if part.weights.sum > 0.0 { b * part.weights.sum / self.sums.weights.sum } else { 0.0 };
        self.sums.values.resize(part.values.len(), Moments::default());
        for (old, new) in self.sums.values.iter_mut().zip(&part.values) {
            let mut merged = Moments { mean: old.mean + share * (new.mean - old.mean), ..Moments::default() };
            for (side, squares, scale) in [(&*old, before.squares, a), (new, part.weights.squares, b)] {
                let offset = side.mean - merged.mean;
                merged.first += scale * scale * (side.first + offset * squares);
                merged.second +=
                    scale * scale * (side.second + offset * (2.0 * side.first + offset * squares));
            }
            *old = merged;
        }
    }
}
