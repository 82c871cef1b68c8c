//! Lengthens or shortens the waits between a draw's events, once their order is known.
//!
//! Under the coalescent, a genealogy with more lineages than usual loses them faster, and so returns to the
//! mean. The proposal's gaps close independently and lack that pull, which would cost a fixed share of the ESS
//! for each doubling of the sample. So each wait is multiplied by about the proposal's rate of events over the
//! coalescent's. The factor depends on earlier events alone, so the Jacobian is the product of the factors.

use super::MeanField;
use super::batch::{Batch, Keys, is_join};
use super::grid::hazard;
use crate::support::lanes::{LANES, max, min};

/// A draw far from the mean is outside what the fit has seen, and must not get an extreme weight for it.
const LEAST_FACTOR: f64 = 0.4;
const GREATEST_FACTOR: f64 = 4.0;

/// What is left of a genealogy, going back in time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Remaining {
    pub lineages: f64,
    pub mutations: f64,
}

impl Remaining {
    /// How far this is ahead of the mean in lineages and in mutations, each relative to the rate of events.
    /// `theta` is that of the population's size at the time.
    #[inline(always)]
    fn leads(self, mean: Remaining, theta: f64) -> [f64; 2] {
        let rate = self.lineages - 1.0 + theta;
        [
            (mean.lineages - self.lineages) * (self.lineages - 1.0) / ((self.lineages + 2.0) * rate),
            (mean.mutations - self.mutations) / (rate + self.mutations),
        ]
    }
}

#[derive(Debug, Clone)]
pub struct Pace {
    /// For each cell of the grid. A table's hazard is flat within a cell too, so the two errors cancel.
    pub means: Vec<Remaining>,
    /// The change in a wait for each of the two leads. Until they are fitted, no wait changes.
    gains: [f64; 2],
}

impl Pace {
    pub fn new(nodes: usize) -> Pace {
        Pace { means: vec![Remaining::default(); nodes - 1], gains: [0.0; 2] }
    }

    /// The factor for the wait that follows an event.
    #[inline(always)]
    pub fn factor(&self, left: Remaining, mean: Remaining, theta: f64) -> f64 {
        let leads = left.leads(mean, theta);
        min(max(1.0 + self.gains[0] * leads[0] + self.gains[1] * leads[1], LEAST_FACTOR), GREATEST_FACTOR)
    }

    /// Takes the means from the expected coalescences and mutations that are older than each node.
    pub fn follow(&mut self, coalescences: &[f64], mutations: &[f64]) {
        for (cell, mean) in self.means.iter_mut().enumerate() {
            // The field that the gaps see has the same floor.
            mean.lineages = 1.0 + max((coalescences[cell] + coalescences[cell + 1]) / 2.0, 0.5);
            mean.mutations = (mutations[cell] + mutations[cell + 1]) / 2.0;
        }
    }

    /// Sets the gains under which the pilot's waits are most probable, by one step of Fisher scoring.
    pub fn fit(&mut self, evidence: &Evidence) {
        let ([[a, b], [_, d]], [x, y]) = (evidence.information, evidence.score);
        // A ridge keeps a gain at 0 where the draws say nothing of it.
        let (a, d) = (a + 1.0, d + 1.0);
        let determinant = a * d - b * b;
        self.gains = [(d * x - b * y) / determinant, (a * y - b * x) / determinant];
    }
}

/// The slope and expected curvature, in the gains, of the log density of some draws' waits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    score: [f64; 2],
    information: [[f64; 2]; 2],
}

impl Evidence {
    /// From the first `draws` of a batch whose waits are as they were drawn.
    pub fn of(model: &MeanField, batch: &Batch, draws: usize) -> Evidence {
        let (grid, codec) = (&model.grid, Keys::new(&model.grid));
        let mut evidence = Evidence::default();
        for draw in 0..draws {
            let rows = draw / LANES * batch.rows..draw / LANES * batch.rows + model.events;
            let mut left = model.whole();
            let mut leads = [0.0; 2];
            let (mut last_time, mut last_clock) = (0.0, 0.0);
            for (keys, times) in batch.keys[rows.clone()].iter().zip(&batch.times[rows]) {
                let (key, time) = (keys.0[draw % LANES], times.0[draw % LANES]);
                let clock = hazard(grid.growth, time);
                let each =
                    (left.lineages - 1.0) / 2.0 * (clock - last_clock) + grid.mutation * (time - last_time);
                // Under the coalescent this is a unit exponential. One that is far out comes of a poor table.
                evidence.observe(leads, min(left.lineages * each, 10.0));
                left.lineages -= f64::from(!is_join(key));
                left.mutations -= f64::from(is_join(key));
                let mean = model.pace.means[grid.cell(codec.position(key))];
                leads = left.leads(mean, model.target.theta / (1.0 + grid.growth * clock));
                (last_time, last_clock) = (time, clock);
            }
        }
        evidence
    }

    fn observe(&mut self, leads: [f64; 2], exposure: f64) {
        for i in 0..2 {
            self.score[i] += leads[i] * (1.0 - exposure);
            (0..2).for_each(|j| self.information[i][j] += leads[i] * leads[j]);
        }
    }

    pub fn add(&mut self, other: &Evidence) {
        for i in 0..2 {
            self.score[i] += other.score[i];
            (0..2).for_each(|j| self.information[i][j] += other.information[i][j]);
        }
    }
}
