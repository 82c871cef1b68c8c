//! Draws a pool's history several times over, and keeps one in proportion to its weight.
//!
//! A pool with many kinds of child is split into blocks that see each other only through fields. The errors
//! that follow multiply over the pools of a tree. Choosing among a few candidates in each pool divides that
//! pool's variance by their number, and costs only its own events. The kept history's density is multiplied by
//! its weight over the candidates' mean weight, which leaves the estimate unbiased whatever those weights are.

use super::MeanField;
use super::batch::{Keys, is_join};
use super::block::CLOSING;
use super::density::{RUN, multiplicity};
use super::front::{Front, WIDTH};
use crate::support::lanes::{self, LANES, Lanes, exp, ln, max};

/// The most events in a pool that has candidates, which bounds their memory.
pub const MAX_EVENTS: usize = 1024;
const MAX_CANDIDATES: f64 = 16.0;

/// The time that an event of a draw takes, over that of a candidate's.
const EVENT_COST: f64 = 1.5;

/// About the variance of the log weights that no pool accounts for.
const OTHER_VARIANCE: f64 = 0.25;

/// What an impossible step multiplies a candidate's weight by. One is kept even if all are impossible.
const ILLEGAL: f64 = 1e-3;

/// One event in each lane of the front.
#[derive(Clone)]
pub struct Step {
    pub positions: [f64; WIDTH],
    pub children: [u32; WIDTH],
    pub block: usize,
}

/// The histories in the lanes of a front. The candidates for one visit are neighbours.
#[derive(Default)]
pub struct Candidates {
    pub steps: Vec<Step>,
    sorted: Vec<Lanes>,
}

/// The candidate that was kept for one visit.
#[derive(Clone, Copy, Default)]
pub struct Choice {
    pub lane: usize,
    pub log_density: f64,
    /// The squared difference of the first two weights over their squared sum.
    pub disagreement: f64,
}

impl Candidates {
    /// Keeps one of each run of `each` lanes, which hold histories of a pool that starts with `samples`.
    #[inline(always)]
    pub fn choose(
        &mut self,
        model: &MeanField,
        samples: usize,
        each: usize,
        front: &mut Front,
        choices: &mut [Choice],
    ) {
        let log_densities = *front.log_densities();
        let mut weights = self.log_targets(model, samples, front);
        let mut greatest = [0.0; WIDTH];
        front.vectors().for_each(|lane| weights[lane] -= log_densities[lane]);
        for (rivals, greatest) in weights[front.lanes()].chunks(each).zip(greatest.chunks_mut(each)) {
            greatest.fill(rivals.iter().fold(f64::MIN, |most, &next| max(next, most)));
        }
        front.vectors().for_each(|lane| weights[lane] = exp(weights[lane] - greatest[lane]));
        front.roll();
        for (visit, (choice, rivals)) in choices.iter_mut().zip(weights.chunks(each)).enumerate() {
            let total: f64 = rivals.iter().sum();
            let (mut rest, mut kept) = (front.fractions[visit] * total, 0);
            for weight in &rivals[..each - 1] {
                rest -= weight;
                kept += usize::from(rest >= 0.0);
            }
            let lane = visit * each + kept;
            *choice = Choice {
                lane,
                log_density: log_densities[lane] + ln(rivals[kept] * each as f64 / total),
                disagreement: ((rivals[0] - rivals[1]) / (rivals[0] + rivals[1])).powi(2),
            };
        }
    }

    /// The log density that each history would have if the whole pool were one block, but for a constant.
    #[inline(always)]
    fn log_targets(&mut self, model: &MeanField, samples: usize, front: &Front) -> [f64; WIDTH] {
        let (grid, codec) = (&model.grid, Keys::new(&model.grid));
        let mut sums = [0.0; WIDTH];
        let (mut cells, mut low, mut high) = ([0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
        for step in &self.steps {
            front.vectors().for_each(|lane| cells[lane] = grid.cell(step.positions[lane]));
            for lane in front.lanes() {
                let log_rate = model.log_masses.get(step.children[lane] as usize).unwrap_or(&model.log_gap);
                (low[lane], high[lane]) = (log_rate[cells[lane]], log_rate[cells[lane] + 1]);
            }
            for lane in front.vectors() {
                let (position, cell) = (step.positions[lane], cells[lane] as i32 as f64);
                sums[lane] += low[lane] + (position - cell) * (high[lane] - low[lane]) + grid.step * position;
            }
        }

        // In a pool without sequences, the lineage that survives arrives with the base block's youngest event.
        let arrival = self.steps.iter().rposition(|step| step.block == 0).filter(|_| samples == 0);
        let events = self.steps.len();
        self.sorted.clear();
        self.sorted.resize(events.next_multiple_of(8), Lanes([f64::MAX; LANES]));
        for (tile, sums) in sums[front.vectors()].as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            for (slot, (keys, step)) in (0..).zip(self.sorted.iter_mut().zip(&self.steps)) {
                lanes::row_by_row();
                let positions = step.positions.as_chunks::<LANES>().0[tile];
                let children = step.children.as_chunks::<LANES>().0[tile];
                for lane in 0..LANES {
                    keys.0[lane] = codec.pack(positions[lane], slot, children[lane] != CLOSING);
                }
            }
            let arrivals = arrival.map_or(Lanes::default(), |row| self.sorted[row]);
            lanes::sort(&mut self.sorted);
            let mut lineages = [samples as f64; LANES];
            for run in self.sorted[..events].chunks(RUN) {
                let (mut above, mut below) = ([1.0; LANES], [1.0; LANES]);
                for keys in run {
                    lanes::row_by_row();
                    for lane in 0..LANES {
                        let joins = f64::from(i32::from(is_join(keys.0[lane])));
                        let is_early = f64::from(i32::from(keys.0[lane] < arrivals.0[lane]));
                        lineages[lane] += 2.0 * joins - 1.0;
                        let factor = multiplicity(joins, is_early, lineages[lane]);
                        above[lane] *= max(factor.0, ILLEGAL);
                        below[lane] *= factor.1;
                    }
                }
                (0..LANES).for_each(|lane| sums[lane] += ln(above[lane] / below[lane]));
            }
        }
        sums
    }
}

/// What the pilot saw of one pool, with two candidates.
pub struct Trial {
    /// The pool's events, and its expected visits in one draw.
    pub events: f64,
    pub visits: f64,
    /// The mean of [`Choice::disagreement`].
    pub disagreement: f64,
}

impl Trial {
    /// About the squared coefficient of variation of the candidates' weights, if they are log-normal.
    fn spread(&self) -> f64 {
        let disagreement = self.disagreement.min(0.5);
        (2.0 * disagreement / (1.0 - disagreement).powi(2)).exp_m1()
    }
}

/// The candidates for each pool that reach a standard error soonest, in a tree with so many `events`.
pub fn allocate(trials: &[Trial], events: f64) -> Vec<usize> {
    let mut counts = vec![1.0; trials.len()];
    for _ in 0..8 {
        let mut cost = events * EVENT_COST;
        let mut variance = OTHER_VARIANCE;
        for (trial, &count) in trials.iter().zip(&counts) {
            if count > 1.0 {
                cost += trial.visits * trial.events * (count - 0.5);
            }
            variance += trial.visits * (trial.spread() / count).ln_1p();
        }
        // The draws needed go as e^variance − 1. Each count is where one more would cost what it saves.
        let price = cost / (1.0 - (-variance).exp());
        for (trial, count) in trials.iter().zip(&mut counts) {
            let best = (price * trial.spread() / trial.events).sqrt() - trial.spread().min(1.0) / 2.0;
            *count = best.floor().clamp(1.0, MAX_CANDIDATES);
        }
    }
    counts.into_iter().map(|count| count as usize).collect()
}
