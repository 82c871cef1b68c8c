//! Importance sampling: runs any [`Proposal`] on the current rayon pool.
//!
//! Each block of draws has its own random stream, blocks are added up in order, and the size of each round
//! depends on earlier rounds alone. So the number of threads never changes a result.

mod curve;
mod means;
mod proposal;
mod reweighting;
mod roots;
mod weights;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

pub use curve::{Curve, Point};
pub use means::{MeanFunction, Means};
pub use proposal::{Detail, Draws, Event, Proposal, Scratch, Target};
pub use reweighting::Parameters;
pub use roots::{RootChances, RootMixture, RootedProposal};
pub use weights::WeightSums;

use crate::support::random::{Rng, stream};
use crate::support::workers::Workers;
use crate::{Control, Result};
use reweighting::Reweighting;

/// The most blocks whose results wait to be added up. It bounds the memory.
const ROUND_BLOCKS: u64 = 512;

/// Draws before the standard error is first believed.
const FIRST_ROUND: u64 = 1024;

/// A run ends when the first of these is reached. They count from the start of the [`Sampler`].
#[derive(Debug, Clone, Copy)]
pub struct Stop {
    pub draws: u64,
    pub seconds: f64,
    /// Of the log-likelihood: at the `watched` θ, by its index, or else at every θ.
    pub standard_error: Option<f64>,
    pub watched: Option<usize>,
}

impl Stop {
    pub const NEVER: Stop =
        Stop { draws: u64::MAX, seconds: f64::INFINITY, standard_error: None, watched: None };

    pub fn after(draws: u64) -> Stop {
        Stop { draws, ..Stop::NEVER }
    }
}

/// Gathers something from the draws besides the likelihood.
pub trait Collector: Sync {
    type Part: Send;

    fn detail(&self) -> Detail;

    /// Sums up one block. Runs on any thread, with the rest of the block's random stream.
    fn observe(&self, draws: &Draws, rng: &mut Rng) -> Result<Self::Part>;

    /// Takes in the blocks' summaries, in order.
    fn absorb(&mut self, part: Self::Part);
}

/// Collects nothing.
impl Collector for () {
    type Part = ();

    fn detail(&self) -> Detail {
        Detail::Weights
    }

    fn observe(&self, _: &Draws, _: &mut Rng) -> Result<()> {
        Ok(())
    }

    fn absorb(&mut self, (): ()) {}
}

/// Keeps the log weight of every draw, at the proposal's own parameters.
#[derive(Debug, Clone, Default)]
pub struct LogWeights(pub Vec<f64>);

impl Collector for LogWeights {
    type Part = Vec<f64>;

    fn detail(&self) -> Detail {
        Detail::Weights
    }

    fn observe(&self, draws: &Draws, _: &mut Rng) -> Result<Vec<f64>> {
        Ok(draws.log_weights.clone())
    }

    fn absorb(&mut self, part: Vec<f64>) {
        self.0.extend(part);
    }
}

/// The running estimate of the likelihood at a set of θ. It can be run again to draw more.
pub struct Sampler {
    curve: Curve,
    seed: u64,
    blocks: u64,
    seconds: f64,
    /// The block at which the present round ends. A round that time cuts short goes on in the next run.
    round_end: u64,
    trace: Vec<Progress>,
}

/// The estimate at the first θ, at some point in a run.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub sums: WeightSums,
    pub seconds: f64,
}

impl Sampler {
    pub fn new(
        proposal: &dyn Proposal,
        points: &[Parameters],
        seed: u64,
        control: &Control,
    ) -> Result<Sampler> {
        let curve = Curve::new(points.len(), Reweighting::new(proposal, points, seed, control)?);
        Ok(Sampler { curve, seed, blocks: 0, seconds: 0.0, round_end: 0, trace: vec![] })
    }

    pub fn curve(&self) -> &Curve {
        &self.curve
    }

    pub fn draws(&self) -> u64 {
        self.curve.points()[0].sums.count
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The estimate so far: each time that the draws had grown by a tenth, and now.
    pub fn trace(&self) -> impl Iterator<Item = Progress> {
        let now = Progress { sums: self.curve.points()[0].sums, seconds: self.seconds };
        self.trace.iter().copied().filter(move |earlier| earlier.sums.count < now.sums.count).chain([now])
    }

    /// Draws from `proposal`, the one that it was made for, until `stop`.
    pub fn run(
        &mut self,
        proposal: &dyn Proposal,
        stop: Stop,
        collector: &mut impl Collector,
        control: &Control,
    ) -> Result<()> {
        let (clock, earlier) = (Instant::now(), self.seconds);
        let elapsed = || earlier + clock.elapsed().as_secs_f64();
        let (size, detail) = (proposal.block_size() as u64, self.curve.detail().max(collector.detail()));
        let workers = Workers::<(Scratch, Draws)>::default();
        while self.draws() < stop.draws && (self.draws() == 0 || self.seconds < stop.seconds) {
            let (before, goal) = (self.draws(), self.goal(stop));
            if self.blocks >= self.round_end {
                // Rounds grow gradually, since both the goal and the floor of the tail are rough at first.
                let wanted = goal.saturating_sub(before).min(FIRST_ROUND.max(2 * before));
                self.round_end = self.blocks + wanted.div_ceil(size).min(ROUND_BLOCKS);
            }
            let blocks = (self.round_end - self.blocks).min((stop.draws - before).div_ceil(size));
            if blocks == 0 {
                break;
            }
            let done = AtomicU64::new(before);
            let proceed = || done.load(Relaxed) == 0 || elapsed() < stop.seconds;
            let parts = workers.map(blocks as usize, control, proceed, |block, (scratch, draws)| {
                let count = size.min(stop.draws - before - block as u64 * size);
                draws.clear();
                let mut rng = stream(self.seed, self.blocks + block as u64);
                proposal.draw(count as usize, detail, &mut rng, scratch, draws, control)?;
                let share = (done.fetch_add(count, Relaxed) + count) as f64 / goal as f64;
                control.report(share.max(elapsed() / stop.seconds).min(1.0));
                Ok((self.curve.observe(draws), collector.observe(draws, &mut rng)?, elapsed()))
            })?;
            for (curve_part, part, seconds) in parts {
                self.curve.absorb(curve_part);
                collector.absorb(part);
                (self.blocks, self.seconds) = (self.blocks + 1, self.seconds.max(seconds));
                if self.trace.last().is_none_or(|last| self.draws() >= last.sums.count + last.sums.count / 10)
                {
                    self.trace.push(Progress { sums: self.curve.points()[0].sums, seconds: self.seconds });
                }
            }
            self.seconds = elapsed();
        }
        Ok(())
    }

    /// The number of draws at which the run is expected to end, time aside.
    fn goal(&self, stop: Stop) -> u64 {
        let draws = self.draws();
        let Some(wanted) = stop.standard_error.filter(|_| draws >= FIRST_ROUND) else { return stop.draws };
        let points = self.curve.points();
        let watched = stop.watched.and_then(|index| points.get(index..=index)).unwrap_or(points);
        let error = watched.iter().map(|point| point.sums.standard_error()).fold(0.0, f64::max);
        let needed = draws as f64 * (error / wanted).powi(2) * 1.03;
        if error > wanted { stop.draws.min(needed as u64) } else { draws }
    }
}
