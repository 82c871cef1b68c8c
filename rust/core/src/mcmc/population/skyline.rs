//! The moves of a skyline.

use super::{Parameters, Population, Walk, carry_trees};
use crate::mcmc::draw::Draw;
use crate::mcmc::prior::{History, Specification};
use crate::mcmc::sampler::Sampler;
use crate::support::lanes;

/// What the trees say of one cell: its log density is −mergers × ln size − exposure / size.
#[derive(Debug, Clone, Copy, Default)]
struct Cell {
    mergers: f64,
    exposure: f64,
}

fn tally(loci: &[Sampler], starts: &[f64]) -> Vec<Cell> {
    let mut cells = vec![Cell::default(); starts.len()];
    for each in loci {
        let (tree, mut cell, mut pairs) = (&each.locus.tree, starts.len() - 1, 0.0);
        let mut above = tree.ages[tree.root];
        for &(node, fall) in each.outline.steps.iter().rev().chain(&[(usize::MAX, 0.0)]) {
            let age = tree.ages.get(node).copied().unwrap_or(0.0);
            while age < starts[cell] {
                cells[cell].exposure += 2.0 * pairs * (above - starts[cell]).max(0.0);
                (above, cell) = (above.min(starts[cell]), cell - 1);
            }
            cells[cell].exposure += 2.0 * pairs * (above - age);
            cells[cell].mergers += f64::from(u8::from((tree.tips..tree.nodes()).contains(&node)));
            (above, pairs) = (age, pairs + fall);
        }
    }
    cells
}

/// The normal law of the log sizes at their conditional mode. Its precision is tridiagonal, and is kept as
/// L D Lᵀ: `pivots` is D, and L has −`links` under its diagonal.
struct Laplace {
    mode: Vec<f64>,
    pivots: Vec<f64>,
    links: Vec<f64>,
}

impl Laplace {
    /// Takes Newton's steps from `start`, which must not depend on the present sizes.
    fn new(cells: &[Cell], log_step: f64, start: &[f64], iterations: usize) -> Self {
        let (precision, count) = ((-2.0 * log_step).exp(), cells.len());
        let (mut mode, mut pivots, mut links) = (start.to_vec(), vec![0.0; count], vec![0.0; count]);
        for _ in 0..iterations {
            for ((curvature, cell), log_size) in pivots.iter_mut().zip(cells).zip(&mode) {
                *curvature = cell.exposure * lanes::exp(-log_size);
            }
            let (mut passed, mut carried) = (0.0, 0.0);
            for (index, cell) in cells.iter().enumerate() {
                let (own, onward) = (pivots[index] + passed, if index + 1 < count { precision } else { 0.0 });
                carried += pivots[index] * (mode[index] + 1.0) - cell.mergers;
                pivots[index] = own + onward;
                let inverse = 1.0 / pivots[index];
                (mode[index], links[index]) = (carried * inverse, onward * inverse);
                (passed, carried) = (own * links[index], carried * links[index]);
            }
            for index in (0..count - 1).rev() {
                mode[index] += links[index] * mode[index + 1];
            }
        }
        Laplace { mode, pivots, links }
    }

    /// The independent normal scores behind these log sizes.
    fn scores(&self, log_sizes: &[f64]) -> Vec<f64> {
        let off = |index: usize| log_sizes.get(index).map_or(0.0, |log_size| log_size - self.mode[index]);
        (0..log_sizes.len())
            .map(|index| self.pivots[index].sqrt() * (off(index) - self.links[index] * off(index + 1)))
            .collect()
    }

    fn set_log_sizes(&self, scores: &[f64], log_sizes: &mut [f64]) {
        let mut off = 0.0;
        for index in (0..scores.len()).rev() {
            off = scores[index] / self.pivots[index].sqrt() + self.links[index] * off;
            log_sizes[index] = self.mode[index] + off;
        }
    }

    /// The target's log density over this law's.
    fn log_weight(
        &self,
        cells: &[Cell],
        scores: &[f64],
        parameters: &Parameters,
        specification: &Specification,
    ) -> f64 {
        let terms = cells.iter().zip(&parameters.log_sizes).zip(scores.iter().zip(&self.pivots));
        let term = |((cell, log_size), (score, &pivot)): ((&Cell, &f64), (&f64, &f64))| {
            0.5 * (score * score - lanes::ln(pivot))
                - cell.mergers * log_size
                - cell.exposure * lanes::exp(-log_size)
        };
        terms.map(term).sum::<f64>() + parameters.log_prior(specification)
    }
}

impl Population {
    /// Moves the smoothness with the sizes' normal scores held, and then renews those scores.
    pub(super) fn move_skyline_given_trees(
        &mut self,
        loci: &[Sampler],
        starts: &[f64],
        specification: &Specification,
    ) {
        let History::Skyline { log_step: prior, .. } = &specification.history else { return };
        let cells = tally(loci, starts);
        let rough: Vec<f64> =
            cells.iter().map(|cell| lanes::ln(1e-100 + cell.exposure / (cell.mergers + 0.5))).collect();
        let start = Laplace::new(&cells, prior.nearest(-0.7), &rough, 2).mode;
        let mut law = Laplace::new(&cells, self.parameters.log_step, &start, 2);
        let mut scores = law.scores(&self.parameters.log_sizes);
        let mut log_weight = law.log_weight(&cells, &scores, &self.parameters, specification);
        let mut parameters = self.parameters.clone();
        if prior.is_free() {
            parameters.log_step += self.step(Walk::Smoothness);
            let other = Laplace::new(&cells, parameters.log_step, &start, 2);
            other.set_log_sizes(&scores, &mut parameters.log_sizes);
            let proposed = other.log_weight(&cells, &scores, &parameters, specification);
            if self.decide(Walk::Smoothness, proposed - log_weight) {
                (law, log_weight) = (other, proposed);
                self.parameters.clone_from(&parameters);
            }
        }
        // Where the normal law fits badly a whole renewal is refused, so a partial one is tried too.
        for kept in [0.0_f64, 0.8] {
            let noise = (1.0 - kept * kept).sqrt();
            let renewed: Vec<f64> =
                scores.iter().map(|score| kept * score + noise * self.rng.normal()).collect();
            parameters.log_step = self.parameters.log_step;
            law.set_log_sizes(&renewed, &mut parameters.log_sizes);
            let proposed = law.log_weight(&cells, &renewed, &parameters, specification);
            if self.rng.accept(proposed - log_weight) {
                (scores, log_weight) = (renewed, proposed);
                self.parameters.clone_from(&parameters);
            }
        }
    }

    pub(super) fn move_skyline_with_trees(&mut self, loci: &mut [Sampler], specification: &Specification) {
        let History::Skyline { log_step: prior, .. } = &specification.history else { return };
        let mut log_likelihood = self.hold_hazards(loci);
        let walks = [Walk::Level, Walk::Recent, Walk::Window, Walk::Roughness, Walk::Recent, Walk::Window];
        for walk in walks {
            let (mut parameters, step) = (self.parameters.clone(), self.step(walk));
            let (cells, mut log_jacobian) = (parameters.log_sizes.len(), 0.0);
            let (log_sizes, cell) = (&mut parameters.log_sizes, self.rng.below(cells));
            match walk {
                Walk::Roughness if prior.is_free() => {
                    let (anchor, factor) = (log_sizes[cell], step.exp());
                    log_sizes
                        .iter_mut()
                        .for_each(|log_size| *log_size = anchor + (*log_size - anchor) * factor);
                    parameters.log_step += step;
                    log_jacobian = (cells - 1) as f64 * step;
                }
                Walk::Recent => {
                    let ramp = (1 + self.rng.below(cells / 2 + 1)) as f64;
                    for (index, log_size) in log_sizes[..=cell].iter_mut().enumerate() {
                        *log_size += step * lanes::min((cell + 1 - index) as f64 / ramp, 1.0);
                    }
                }
                Walk::Window => {
                    let reach = (2 + self.rng.below(cells / 3 + 1)) as f64;
                    for (index, log_size) in log_sizes.iter_mut().enumerate() {
                        *log_size += step * lanes::max(1.0 - index.abs_diff(cell) as f64 / reach, 0.0);
                    }
                }
                _ => parameters.shift_sizes(step),
            }
            let history = parameters.history(specification);
            let (log_spans, expected) = carry_trees(loci, &history);
            let log_priors = parameters.log_prior(specification) - self.parameters.log_prior(specification);
            if self.decide(walk, log_jacobian + log_priors + log_spans - expected - log_likelihood) {
                (log_likelihood, self.history) = (log_spans - expected, history);
                self.adopt(loci, parameters);
            }
        }
    }
}
