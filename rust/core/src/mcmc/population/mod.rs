//! The parameters that all loci share, and their moves.
//!
//! Given the trees the sizes are known far better than they are given the data, so moves that hold the trees
//! are slow alone. They alternate with moves that hold each merger's hazard, and carry the trees along.

mod bends;
mod dated;
mod skyline;

use super::draw::{Draw, Step};
use super::outline::{log_coalescent, pair_time, total_hazard};
use super::prior::{History, Specification};
use super::sampler::Sampler;
use crate::model::SizeHistory;
use crate::support::random::Rng;

#[derive(Debug, Clone)]
pub struct Parameters {
    /// The present size, or that of each cell of a skyline: 4N generations in the unit of time.
    pub log_sizes: Vec<f64>,
    pub log_clock: f64,
    /// ln(1 + growth), if that is estimated.
    pub log_growth: f64,
    /// Of the standard deviation of a skyline's steps.
    pub log_step: f64,
    /// Whether a skyline jumps between each cell and the next.
    pub jumps: Vec<bool>,
}

impl Parameters {
    pub fn history(&self, specification: &Specification) -> SizeHistory {
        let size = self.log_sizes[0].exp();
        match &specification.history {
            History::Known(shape) => shape.scaled(size),
            History::Growth(_) => SizeHistory::exponential(size, self.log_growth.exp_m1() / size),
            History::Skyline { starts, .. } => SizeHistory::of_log_sizes(
                starts.iter().zip(&self.log_sizes).map(|(&start, &log)| (start, log, 0.0)),
            ),
        }
    }

    pub fn log_theta(&self) -> f64 {
        self.log_sizes[0] + self.log_clock
    }

    fn log_prior(&self, specification: &Specification) -> f64 {
        let history = match &specification.history {
            History::Known(_) => 0.0,
            History::Growth(prior) => prior.log_density(self.log_growth),
            History::Skyline { log_step, jump, .. } => {
                let (mut counts, mut squares) = ([0.0; 2], [0.0; 2]);
                for (pair, &jumps) in self.log_sizes.windows(2).zip(&self.jumps) {
                    counts[usize::from(jumps)] += 1.0;
                    squares[usize::from(jumps)] += (pair[1] - pair[0]).powi(2);
                }
                let variances = jump.variances(self.log_step);
                let misfit =
                    |kind: usize| counts[kind] * variances[kind].ln() + squares[kind] / variances[kind];
                log_step.log_density(self.log_step) + counts[1] * jump.log_odds()
                    - 0.5 * (misfit(0) + misfit(1))
            }
        };
        history
            + specification.log_theta.log_density(self.log_theta())
            + specification.log_clock.log_density(self.log_clock)
    }

    fn shift_sizes(&mut self, log_factor: f64) {
        self.log_sizes.iter_mut().for_each(|log_size| *log_size += log_factor);
    }
}

/// The moves whose steps adapt during warm-up.
#[derive(Debug, Clone, Copy)]
enum Walk {
    Growth,
    Gaps,
    Crown,
    Smoothness,
    Level,
    Roughness,
    /// These three bend a skyline, and have a step for each of its parts.
    Ramp(usize),
    Tent(usize),
    Renewal(usize),
}

/// The parts into which a skyline's cells are divided, for the sizes of steps.
const PARTS: usize = 8;

impl Walk {
    fn index(self) -> usize {
        match self {
            Walk::Growth => 0,
            Walk::Gaps => 1,
            Walk::Crown => 2,
            Walk::Smoothness => 3,
            Walk::Level => 4,
            Walk::Roughness => 5,
            Walk::Ramp(part) => 6 + part,
            Walk::Tent(part) => 6 + PARTS + part,
            Walk::Renewal(part) => 6 + 2 * PARTS + part,
        }
    }
}

pub struct Population {
    pub parameters: Parameters,
    pub history: SizeHistory,
    pub is_adapting: bool,
    steps: [Step; 6 + 3 * PARTS],
    rng: Rng,
}

fn sum(loci: &[Sampler], term: impl Fn(&Sampler) -> f64) -> f64 {
    loci.iter().map(term).sum()
}

fn count_mergers(loci: &[Sampler]) -> f64 {
    sum(loci, |each| (each.locus.tree.tips - 1) as f64)
}

/// The mutations on the trees, and the number that their ages lead one to expect.
pub fn count_mutations(loci: &[Sampler]) -> (f64, f64) {
    let expected = sum(loci, |each| each.locus.clock * each.outline.exposure(&each.locus.tree.ages));
    (sum(loci, |each| each.outline.mutations), expected)
}

pub fn total_pair_time(loci: &[Sampler]) -> f64 {
    sum(loci, |each| pair_time(&each.outline.steps, &each.locus.tree.ages))
}

fn log_trees(loci: &[Sampler], history: &SizeHistory) -> f64 {
    sum(loci, |each| {
        log_coalescent(each.locus.tree.tips, &each.outline.steps, &each.locus.tree.ages, history)
    })
}

/// A window for the slice sampler, for a logarithm that so many events inform.
fn width(events: f64) -> f64 {
    6.0 / (1.0 + events).sqrt()
}

impl Population {
    pub fn new(parameters: Parameters, specification: &Specification, rng: Rng) -> Self {
        let history = parameters.history(specification);
        Population { parameters, history, is_adapting: true, steps: [Step::new(0.3); _], rng }
    }

    fn step(&mut self, walk: Walk) -> f64 {
        self.steps[walk.index()].draw(&mut self.rng)
    }

    fn decide(&mut self, walk: Walk, log_ratio: f64) -> bool {
        let accepted = self.rng.accept(log_ratio);
        if self.is_adapting {
            self.steps[walk.index()].adapt(accepted);
        }
        accepted
    }

    /// Moves a constant size given the order of each locus's events, with the waits integrated out.
    pub fn move_size_given_orders(
        &mut self,
        loci: &[Sampler],
        specification: &Specification,
        shape: &SizeHistory,
    ) {
        if specification.log_theta.is_free() {
            let offset = std::f64::consts::LN_2 - shape.log_pair_rate(0.0);
            let events = count_mergers(loci).min(sum(loci, |each| each.outline.mutations));
            let log_size = &mut self.parameters.log_sizes[0];
            *log_size = self.rng.slice(*log_size, 2.0 * width(events), |log_size| {
                specification.log_theta.log_density(log_size)
                    + sum(loci, |each| each.events.log_chance(log_size + offset))
            });
            self.history = self.parameters.history(specification);
        }
    }

    /// Moves the sizes, and growth, with the trees held.
    pub fn move_given_trees(&mut self, loci: &[Sampler], specification: &Specification) {
        let (parameters, mergers) = (&mut self.parameters, count_mergers(loci));
        let density = |parameters: &Parameters| {
            parameters.log_prior(specification) + log_trees(loci, &parameters.history(specification))
        };
        match (&specification.history, specification.log_theta.is_free()) {
            (History::Known(_), false) => {}
            (History::Known(_), true) => {
                self.rng.slice(parameters.log_sizes[0], width(mergers), |log_size| {
                    parameters.log_sizes[0] = log_size;
                    density(parameters)
                });
            }
            (History::Growth(_), false) => {
                self.rng.slice(parameters.log_growth, 2.0 * width(mergers), |log_growth| {
                    parameters.log_growth = log_growth;
                    density(parameters)
                });
            }
            (History::Growth(_), true) => self.move_size_and_growth(loci, specification),
            (History::Skyline { starts, .. }, _) => {
                self.move_skyline_given_trees(loci, starts, specification)
            }
        }
        self.history = self.parameters.history(specification);
    }

    /// Works with the log of growth in unit time. First that moves along the ridge on which the total hazard
    /// stays the same, and then the size moves across it.
    fn move_size_and_growth(&mut self, loci: &[Sampler], specification: &Specification) {
        let (parameters, mergers) = (&mut self.parameters, count_mergers(loci));
        let ages = sum(loci, |each| each.locus.tree.ages[each.locus.tree.tips..].iter().sum());
        let hazard_of = |history: &SizeHistory| {
            sum(loci, |each| total_hazard(&each.outline.steps, &each.locus.tree.ages, history))
        };
        let (hazard, start) =
            (hazard_of(&self.history), parameters.log_growth.exp_m1().ln() - parameters.log_sizes[0]);
        let (mut log_size, mut density) = (parameters.log_sizes[0], |log_size: f64, log_rate: f64| {
            let log_growth = log_size + log_rate;
            (parameters.log_sizes[0], parameters.log_growth) = (log_size, log_growth.exp().ln_1p());
            let jacobian = log_growth - parameters.log_growth;
            parameters.log_prior(specification) + jacobian + log_rate.exp() * ages - mergers * log_size
        });
        let first_size = log_size;
        let log_rate = self.rng.slice(start, 1.0 + 2.0 * width(mergers), |log_rate| {
            let ridge = || (hazard_of(&SizeHistory::exponential(1.0, log_rate.exp())) / hazard).ln();
            log_size = if log_rate == start { first_size } else { ridge() };
            density(log_size, log_rate)
        });
        self.rng
            .slice(log_size, width(mergers), |new| density(new, log_rate) - hazard * (log_size - new).exp());
    }

    /// Moves the sizes, and growth, with each merger's hazard held. It is only for tips of the present.
    pub fn move_with_trees(&mut self, loci: &mut [Sampler], specification: &Specification) {
        match &specification.history {
            History::Known(_) => self.scale(loci, specification),
            History::Growth(_) => {
                let mut log_likelihood = self.hold_hazards(loci);
                for _ in 0..2 {
                    self.move_growth_with_trees(loci, specification, &mut log_likelihood);
                }
                self.scale(loci, specification);
            }
            History::Skyline { .. } => self.move_skyline_with_trees(loci, specification),
        }
    }

    /// Multiplies θ and all ages by one factor.
    fn scale(&mut self, loci: &mut [Sampler], specification: &Specification) {
        if specification.log_theta.is_free() {
            let ((mutations, expected), log_theta) = (count_mutations(loci), self.parameters.log_theta());
            let log_factor = self.rng.slice(0.0, width(mutations), |log_factor| {
                specification.log_theta.log_density(log_theta + log_factor) + mutations * log_factor
                    - expected * log_factor.exp()
            });
            let factor = log_factor.exp();
            loci.iter_mut().flat_map(|each| &mut each.locus.tree.ages).for_each(|age| *age *= factor);
            self.parameters.shift_sizes(log_factor);
            self.history = self.parameters.history(specification);
        }
    }

    /// Notes each merger's hazard, and returns the log density of the mutations.
    fn hold_hazards(&self, loci: &mut [Sampler]) -> f64 {
        for each in loci.iter_mut() {
            let tree = &each.locus.tree;
            each.hazards.clear();
            each.hazards.extend(tree.ages[tree.tips..].iter().map(|&age| self.history.hazard(age)));
            each.proposed.clone_from(&tree.ages);
        }
        sum(loci, |each| each.outline.log_spans(&each.locus.tree.ages)) - count_mutations(loci).1
    }

    /// If θ is free it follows, so that as many mutations are expected as before.
    fn move_growth_with_trees(
        &mut self,
        loci: &mut [Sampler],
        specification: &Specification,
        log_likelihood: &mut f64,
    ) {
        let mut parameters = self.parameters.clone();
        parameters.log_growth = (parameters.log_growth + self.step(Walk::Growth)).abs();
        let (mut log_spans, mut expected) = carry_trees(loci, &parameters.history(specification));
        if specification.log_theta.is_free() {
            let (mutations, before) = count_mutations(loci);
            let factor = before / expected;
            loci.iter_mut().flat_map(|each| &mut each.proposed).for_each(|age| *age *= factor);
            parameters.shift_sizes(factor.ln());
            (log_spans, expected) = (log_spans + mutations * factor.ln(), before);
        }
        let log_priors = parameters.log_prior(specification) - self.parameters.log_prior(specification);
        if self.decide(Walk::Growth, log_priors + log_spans - expected - *log_likelihood) {
            *log_likelihood = log_spans - expected;
            self.history = parameters.history(specification);
            self.adopt(loci, parameters);
        }
    }

    /// Takes the proposed ages, with these parameters.
    fn adopt(&mut self, loci: &mut [Sampler], parameters: Parameters) {
        for each in loci {
            std::mem::swap(&mut each.locus.tree.ages, &mut each.proposed);
            each.locus.clock = each.locus.data.rate * parameters.log_clock.exp();
        }
        self.parameters = parameters;
    }
}

/// Proposes the ages that the held hazards have in this history. Returns their `log_spans`, and the mutations
/// expected.
fn carry_trees(loci: &mut [Sampler], history: &SizeHistory) -> (f64, f64) {
    for each in loci.iter_mut() {
        history.inverse_hazards(&each.hazards, &mut each.proposed[each.locus.tree.tips..]);
    }
    let expected = sum(loci, |each| each.locus.clock * each.outline.exposure(&each.proposed));
    (sum(loci, |each| each.outline.log_spans(&each.proposed)), expected)
}
