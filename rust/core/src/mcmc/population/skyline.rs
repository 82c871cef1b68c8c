//! The moves of a skyline that hold the trees.

use super::{Parameters, Population, Walk};
use crate::mcmc::draw::Draw;
use crate::mcmc::prior::{History, Specification};
use crate::mcmc::sampler::Sampler;
use crate::support::lanes;

const JUMP_TRIALS: usize = 6;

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
    fn new(cells: &[Cell], variances: [f64; 2], jumps: &[bool], start: &[f64], iterations: usize) -> Self {
        let (precisions, count) = (variances.map(f64::recip), cells.len());
        let (mut mode, mut pivots, mut links) = (start.to_vec(), vec![0.0; count], vec![0.0; count]);
        for _ in 0..iterations {
            for ((curvature, cell), log_size) in pivots.iter_mut().zip(cells).zip(&mode) {
                *curvature = cell.exposure * lanes::exp(-log_size);
            }
            let (mut passed, mut carried) = (0.0, 0.0);
            for (index, cell) in cells.iter().enumerate() {
                let own = pivots[index] + passed;
                let onward = jumps.get(index).map_or(0.0, |&jumps| precisions[usize::from(jumps)]);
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
    /// Moves the smoothness and the jumps with the sizes' normal scores held, and then renews those scores.
    pub(super) fn move_skyline_given_trees(
        &mut self,
        loci: &[Sampler],
        starts: &[f64],
        specification: &Specification,
    ) {
        let History::Skyline { log_step: prior, jump, .. } = &specification.history else { return };
        let cells = tally(loci, starts);
        let rough: Vec<f64> =
            cells.iter().map(|cell| lanes::ln(1e-100 + cell.exposure / (cell.mergers + 0.5))).collect();
        let start = Laplace::new(&cells, [0.25; 2], &self.parameters.jumps, &rough, 2).mode;
        let law_of =
            |each: &Parameters| Laplace::new(&cells, jump.variances(each.log_step), &each.jumps, &start, 3);
        let mut law = law_of(&self.parameters);
        let mut scores = law.scores(&self.parameters.log_sizes);
        let mut log_weight = law.log_weight(&cells, &scores, &self.parameters, specification);
        let mut parameters = self.parameters.clone();
        if prior.is_free() {
            parameters.log_step += self.step(Walk::Smoothness);
            let other = law_of(&parameters);
            other.set_log_sizes(&scores, &mut parameters.log_sizes);
            let proposed = other.log_weight(&cells, &scores, &parameters, specification);
            if self.decide(Walk::Smoothness, proposed - log_weight) {
                (law, log_weight) = (other, proposed);
                self.parameters.clone_from(&parameters);
            }
        }
        for _ in 0..JUMP_TRIALS {
            parameters.clone_from(&self.parameters);
            let (jumps, link) = (&mut parameters.jumps, self.rng.below(cells.len() - 1));
            if self.rng.below(2) == 0 {
                jumps[link] = !jumps[link];
            } else if self.move_a_jump(jumps).is_none() {
                continue;
            }
            let other = law_of(&parameters);
            other.set_log_sizes(&scores, &mut parameters.log_sizes);
            let proposed = other.log_weight(&cells, &scores, &parameters, specification);
            if self.rng.accept(proposed - log_weight) {
                (law, log_weight) = (other, proposed);
                self.parameters.clone_from(&parameters);
            }
        }
        // Where the normal law fits badly a whole renewal is refused, so a partial one is tried too.
        for kept in [0.0_f64, 0.8] {
            let noise = (1.0 - kept * kept).sqrt();
            let renewed: Vec<f64> =
                scores.iter().map(|score| kept * score + noise * self.rng.normal()).collect();
            parameters.clone_from(&self.parameters);
            law.set_log_sizes(&renewed, &mut parameters.log_sizes);
            let proposed = law.log_weight(&cells, &renewed, &parameters, specification);
            if self.rng.accept(proposed - log_weight) {
                (scores, log_weight) = (renewed, proposed);
                self.parameters.clone_from(&parameters);
            }
        }
    }

    /// Moves one of the jumps to a free place nearby, and returns both places.
    pub(super) fn move_a_jump(&mut self, jumps: &mut [bool]) -> Option<(usize, usize)> {
        let mut taken = (0..jumps.len()).filter(|&link| jumps[link]);
        let from = taken.nth(self.rng.below(taken.clone().count()))?;
        let to = from.checked_add_signed([-2, -1, 1, 2][self.rng.below(4)])?;
        (jumps.get(to) == Some(&false)).then(|| {
            jumps.swap(from, to);
            (from, to)
        })
    }
}
