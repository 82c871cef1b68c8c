//! The times at which tables are kept.

use crate::support::lanes;

/// Nodes evenly spaced in log time. A *position* is a real-valued node index; it is negative before the
/// first node, where the first cell's power law goes on.
#[derive(Debug, Clone)]
pub struct Grid {
    pub log_start: f64,
    pub step: f64,
    pub times: Vec<f64>,
    /// The integrated rate at which one pair coalesces, up to each node.
    pub hazards: Vec<f64>,
    /// The mutation rate θ/2 and the growth rate, per 2N generations.
    pub mutation: f64,
    pub growth: f64,
}

impl Grid {
    pub fn new(sample_size: usize, mutations: usize, theta: f64, growth: f64) -> Grid {
        let (n, sites) = (sample_size as f64, mutations as f64);
        let start = 0.003 / (n + theta + growth);
        let end = (25.0 + 2.0 * sites) / (1.0 + theta) + 50.0 / theta;
        // Each event's density is off by about a step, so the weights' variance goes as (n + sites) · step².
        // The pace makes up for most of that in gaps that close before mutation or growth have had an effect.
        let gaps = n.min(4.0 * (theta + growth) + 32.0 * n.sqrt());
        // Fast growth packs the coalescences into a span of about 1 / ln(growth) in log time.
        let step = (1.15 / (gaps + sites).sqrt()).min(0.08) * (6.0 / growth.ln_1p()).min(1.0);
        let nodes = ((end / start).ln() / step) as usize + 2;
        let times: Vec<f64> = (0..nodes).map(|node| start * (step * node as f64).exp()).collect();
        let hazards = times.iter().map(|&time| hazard(growth, time)).collect();
        Grid { log_start: start.ln(), step, times, hazards, mutation: theta / 2.0, growth }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.times.len()
    }

    /// The cell that holds a position, or the nearest one.
    #[inline(always)]
    pub fn cell(&self, position: f64) -> usize {
        lanes::floor(lanes::min(lanes::max(position, 0.5), self.len() as f64 - 1.5))
    }

    #[inline(always)]
    pub fn log_time(&self, position: f64) -> f64 {
        self.log_start + self.step * position
    }
}

/// The log of the rate at which one pair coalesces. Past the cap, no pair is left.
#[inline(always)]
pub fn log_pair_rate(growth: f64, time: f64) -> f64 {
    lanes::min(growth * time, 200.0)
}

/// The integral of that rate.
#[inline(always)]
pub fn hazard(growth: f64, time: f64) -> f64 {
    let x = log_pair_rate(growth, time);
    let series = time * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x / 24.0)));
    if x < 0.01 { series } else { (lanes::exp(x) - 1.0) / growth }
}

/// The inverse of [`hazard`].
#[inline(always)]
pub fn time_at_hazard(growth: f64, hazard: f64) -> f64 {
    let x = growth * hazard;
    let series = hazard * (1.0 - x * (0.5 - x * (1.0 / 3.0 - x / 4.0)));
    if x < 0.001 { series } else { lanes::ln(1.0 + x) / growth }
}
