//! What is assumed before the data are seen.

use crate::model::SizeHistory;
use crate::support::error::{Result, require};

/// The prior of a logarithm.
#[derive(Debug, Clone)]
pub enum Prior {
    Fixed(f64),
    /// Log densities at even steps from `low` to `high`, joined by straight lines. There is no mass outside.
    Table {
        low: f64,
        high: f64,
        log_densities: Vec<f64>,
    },
}

impl Prior {
    pub fn new(low: f64, high: f64, log_densities: Vec<f64>) -> Result<Self> {
        require!(low.is_finite() && high.is_finite() && low <= high, "a prior needs a finite range");
        if low == high {
            return Ok(Prior::Fixed(low));
        }
        require!(
            log_densities.len() >= 2 && log_densities.iter().all(|value| value.is_finite()),
            "a prior needs a positive density throughout its range"
        );
        Ok(Prior::Table { low, high, log_densities })
    }

    pub fn is_free(&self) -> bool {
        matches!(self, Prior::Table { .. })
    }

    /// It is 0 for a fixed value, which no move may change.
    pub fn log_density(&self, value: f64) -> f64 {
        let Prior::Table { low, high, log_densities } = self else { return 0.0 };
        if !(*low..=*high).contains(&value) {
            return f64::NEG_INFINITY;
        }
        let place = (value - low) / (high - low) * (log_densities.len() - 1) as f64;
        let left = (place as usize).min(log_densities.len() - 2);
        log_densities[left] + (place - left as f64) * (log_densities[left + 1] - log_densities[left])
    }

    /// The value nearest to `guess` that lies well within the range.
    pub fn nearest(&self, guess: f64) -> f64 {
        match *self {
            Prior::Fixed(value) => value,
            Prior::Table { low, high, .. } => {
                guess.clamp(low + 1e-4 * (high - low), high - 1e-4 * (high - low))
            }
        }
    }
}

/// The chance that a skyline's log size jumps between two cells, and the standard deviation of such a jump.
#[derive(Debug, Clone, Copy)]
pub struct Jump {
    pub chance: f64,
    pub sd: f64,
}

impl Jump {
    pub fn log_odds(self) -> f64 {
        (self.chance / (1.0 - self.chance)).ln()
    }

    /// Of a step without a jump, and of one with.
    pub fn variances(self, log_step: f64) -> [f64; 2] {
        let variance = (2.0 * log_step).exp();
        [variance, variance + self.sd * self.sd]
    }
}

/// What is known of the population's size through time.
#[derive(Debug, Clone)]
pub enum History {
    /// In the units of `ms`: sizes relative to the N of θ, and times in 4N generations.
    Known(SizeHistory),
    /// Exponential growth, with a prior on ln(1 + growth). Growth is per 4N generations of the present.
    Growth(Prior),
    /// A size for each cell, from its start in the chain's unit of time. θ is that of the first cell. From
    /// cell to cell the log size takes normal steps, whose standard deviation has the prior `log_step`, and
    /// now and then it also jumps.
    Skyline { starts: Vec<f64>, log_step: Prior, jump: Jump },
}

#[derive(Debug, Clone)]
pub struct Specification {
    pub log_theta: Prior,
    pub history: History,
    /// Of the mutations in unit time at a locus of relative rate 1. Without dates it is fixed at ln 1.
    pub log_clock: Prior,
    pub log_kappa: Prior,
    pub log_alpha: Prior,
}
