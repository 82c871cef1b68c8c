//! Running sums of importance weights, and what they estimate.

use crate::support::lanes;

/// The largest weights that are kept to judge the tail.
const TAIL: usize = 512;

/// Sums of weights, each divided by e^shift so that none overflows.
#[derive(Debug, Clone, Copy)]
pub struct WeightSums {
    pub shift: f64,
    pub count: u64,
    pub sum: f64,
    pub squares: f64,
}

impl Default for WeightSums {
    fn default() -> Self {
        WeightSums { shift: -1e300, count: 0, sum: 0.0, squares: 0.0 }
    }
}

impl WeightSums {
    /// Sums one block, and leaves its shifted weights in `weights`.
    #[inline(always)]
    pub fn of(log_weights: &[f64], weights: &mut Vec<f64>) -> WeightSums {
        let shift = log_weights.iter().fold(Self::default().shift, |most, &next| lanes::max(next, most));
        weights.clear();
        weights
            .extend(log_weights.iter().map(|&log| if log > -1e300 { lanes::exp(log - shift) } else { 0.0 }));
        let (sum, squares) = weights.iter().fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
        WeightSums { shift, count: weights.len() as u64, sum, squares }
    }

    /// Adds `other`, and returns the factors by which these weights and its weights were rescaled.
    pub fn merge(&mut self, other: &WeightSums) -> (f64, f64) {
        let shift = self.shift.max(other.shift);
        let (a, b) = ((self.shift - shift).exp(), (other.shift - shift).exp());
        let (sum, squares) = (a * self.sum + b * other.sum, a * a * self.squares + b * b * other.squares);
        *self = WeightSums { shift, count: self.count + other.count, sum, squares };
        (a, b)
    }

    pub fn log_likelihood(&self) -> f64 {
        self.shift + (self.sum / self.count as f64).ln()
    }

    /// The effective sample size, (Σw)² / Σw².
    pub fn ess(&self) -> f64 {
        if self.sum > 0.0 { self.sum * self.sum / self.squares } else { 0.0 }
    }

    /// The Monte Carlo error of the log-likelihood; infinite until two draws are in.
    pub fn standard_error(&self) -> f64 {
        let count = self.count as f64;
        if self.count < 2 {
            f64::INFINITY
        } else {
            ((count / self.ess() - 1.0).max(0.0) / (count - 1.0)).sqrt()
        }
    }
}

/// The largest log weights so far.
#[derive(Debug, Clone)]
pub struct Tail {
    kept: Vec<f64>,
    /// Nothing at or below this can be among them.
    pub floor: f64,
}

impl Default for Tail {
    fn default() -> Self {
        Tail { kept: vec![], floor: f64::NEG_INFINITY }
    }
}

impl Tail {
    pub fn add(&mut self, log_weight: f64) {
        if log_weight > self.floor {
            self.kept.push(log_weight);
        }
        if self.kept.len() == 2 * TAIL {
            self.floor = *self.kept.select_nth_unstable_by(TAIL - 1, |a, b| b.total_cmp(a)).1;
            self.kept.truncate(TAIL);
        }
    }

    /// Largest first.
    pub fn largest(&self) -> Vec<f64> {
        let mut largest = self.kept.clone();
        largest.sort_unstable_by(|a, b| b.total_cmp(a));
        largest.truncate(TAIL);
        largest
    }
}
