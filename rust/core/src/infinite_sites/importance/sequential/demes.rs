//! De Iorio and Griffiths' (2004) proposal, which is Stephens and Donnelly's for several demes.
//!
//! Take one lineage out. The chance π(α) that a new one in deme α would have its haplotype is found as if the
//! others stood still: A π = s, where A has each deme's total rate for a lineage on its diagonal and the negated
//! rates of migration elsewhere, and s is the rate of meeting another copy. A lineage is picked by its total
//! rate, and then each of its moves by its term in that equation.

use super::{StepRule, View};
use crate::Result;
use crate::infinite_sites::moves::{Listed, Offer, Structured};

/// The share of the other copies that are put where they will next coalesce or mutate, and not where they are.
/// With none, as in the paper, a lineage would never follow them down a one-way route, and the estimate would
/// be too low unnoticed. In simulations shares from 0.1 to 0.6 also raised the effective sample size.
const MOVED_SHARE: f64 = 0.25;

/// Keeps every weight above zero, however slow the migration.
const LEAST: f64 = 1e-100;

pub struct DeIorioGriffiths(pub Structured);

#[derive(Default)]
pub struct Memory {
    /// The inverse of A with every lineage in place, row by row.
    inverse: Vec<f64>,
    /// The right-hand side, and π.
    source: Vec<f64>,
    chances: Vec<f64>,
    given: Vec<f64>,
}

impl DeIorioGriffiths {
    /// By Gauss and Jordan's method, in place. The diagonal dominates, so no pivot need be sought.
    fn invert(&self, lineages: &[u32], matrix: &mut Vec<f64>) {
        let demes = lineages.len();
        matrix.clear();
        matrix.extend(self.0.migration.iter().flatten().map(|rate| -rate));
        for (deme, &count) in lineages.iter().enumerate() {
            matrix[deme * demes + deme] = self.0.lineage_rate(deme, count.into());
        }
        for pivot in 0..demes {
            let scale = std::mem::replace(&mut matrix[pivot * demes + pivot], 1.0).recip();
            matrix[pivot * demes..][..demes].iter_mut().for_each(|entry| *entry *= scale);
            for row in (0..demes).filter(|&row| row != pivot) {
                let factor = std::mem::take(&mut matrix[row * demes + pivot]);
                for column in 0..demes {
                    matrix[row * demes + column] -= factor * matrix[pivot * demes + column];
                }
            }
        }
    }

    /// Solves A π = s with one lineage gone from `deme`, by Sherman and Morrison's formula.
    #[inline(always)]
    fn solve(&self, deme: usize, memory: &mut Memory) {
        let Memory { inverse, source, chances, .. } = memory;
        let demes = source.len();
        for (chance, row) in chances.iter_mut().zip(inverse.chunks_exact(demes)) {
            *chance = row.iter().zip(&*source).map(|(entry, given)| entry * given).sum();
        }
        let size = self.0.sizes[deme];
        let extra = chances[deme] / (size - inverse[deme * demes + deme]).max(1e-15 * size);
        for (chance, row) in chances.iter_mut().zip(inverse.chunks_exact(demes)) {
            *chance += extra * row[deme];
        }
    }

    /// Sets s and π for a copy of the haplotype in `deme`.
    ///
    /// An only copy must first lose each mutation that it alone carries. It then heads for the copies of the
    /// haplotype that it has become or, if there are none, for the lineages that descend from that.
    #[inline(always)]
    fn aim(&self, view: &View<Listed>, particle: usize, haplotype: usize, deme: usize, memory: &mut Memory) {
        let (model, batch) = (view.model, view.particles);
        let total = |table: &[u32], haplotype| model.by_deme(table, particle, haplotype).iter().sum::<u32>();
        let (mut shared, mut mutations) = (haplotype, 0);
        while total(&batch.carriers, shared) == 1 {
            (shared, mutations) = (model.haplotypes().toward[shared], mutations + 1);
        }
        let is_own = shared == haplotype;
        let has_copies = total(&batch.counts, shared) > u32::from(is_own);
        let others =
            model.by_deme(if has_copies { &batch.counts } else { &batch.carriers }, particle, shared);
        memory.source.iter_mut().zip(others).for_each(|(source, &count)| *source = count.into());
        memory.source[deme] -= f64::from(is_own || !has_copies);
        self.anticipate(&batch.deme_lineages[particle * others.len()..], memory);
        self.solve(deme, memory);
        for _ in 0..mutations {
            // Only ratios matter, and a long branch would otherwise underflow.
            let scale = self.0.theta / memory.chances.iter().sum::<f64>();
            memory
                .source
                .iter_mut()
                .zip(&memory.chances)
                .for_each(|(source, chance)| *source = scale * chance + LEAST);
            self.solve(deme, memory);
        }
    }

    /// Turns `source` from the other copies in each deme into the rate of meeting them there.
    #[inline(always)]
    fn anticipate(&self, lineages: &[u32], memory: &mut Memory) {
        let Memory { inverse, source, chances: moved, .. } = memory;
        let demes = source.len();
        for (deme, moved) in moved.iter_mut().enumerate() {
            let time_there: f64 = (0..demes).map(|from| source[from] * inverse[from * demes + deme]).sum();
            *moved = time_there * (f64::from(lineages[deme]) / self.0.sizes[deme] + self.0.theta);
        }
        for ((source, moved), size) in source.iter_mut().zip(moved).zip(&self.0.sizes) {
            *source = ((1.0 - MOVED_SHARE) * *source + MOVED_SHARE * *moved) / size + LEAST;
        }
    }
}

impl StepRule<Listed> for DeIorioGriffiths {
    type Memory = Memory;

    fn weigh(&self, view: &View<Listed>, memory: &mut Memory, weights: &mut [f64]) -> Result<()> {
        let (model, batch, demes) = (view.model, view.particles, self.0.sizes.len());
        memory.source.resize(demes, 0.0);
        memory.chances.resize(demes, 0.0);
        memory.given.clear();
        let slot = |offer: &Offer| (offer.haplotype as usize, model.kind(offer).deme as usize);
        for offers in batch.offers.chunk_by(|a, b| a.particle == b.particle) {
            let particle = offers[0].particle as usize;
            self.invert(&batch.deme_lineages[particle * demes..][..demes], &mut memory.inverse);
            for offers in offers.chunk_by(|a, b| slot(a) == slot(b)) {
                let (haplotype, deme) = slot(&offers[0]);
                self.aim(view, particle, haplotype, deme, memory);
                let copies = f64::from(model.by_deme(&batch.counts, particle, haplotype)[deme]);
                let scale = memory.chances[deme].recip();
                for kind in offers.iter().map(|offer| model.kind(offer)) {
                    let to = kind.destination as usize;
                    let rate = match kind.is_migration() {
                        true => self.0.migration[deme][to] * scale * memory.chances[to],
                        false => scale * memory.source[deme],
                    };
                    memory.given.push(copies * rate);
                }
            }
        }
        view.spread(weights, memory.given.iter().copied());
        Ok(())
    }
}
