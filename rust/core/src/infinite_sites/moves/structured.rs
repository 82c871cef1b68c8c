//! The structured coalescent: demes of constant size that exchange migrants (Bahlo and Griffiths 2000).

use super::{Batch, Kind, Listed, Process};
use crate::support::error::{Result, require};

/// Rates are per 4N generations, as in `ms`.
#[derive(Debug, Clone)]
pub struct Structured {
    pub theta: f64,
    /// Relative to N.
    pub sizes: Vec<f64>,
    /// The rate at which a lineage moves back from the row's deme to the column's, and each row's sum.
    pub migration: Vec<Vec<f64>>,
    pub leaving: Vec<f64>,
    kinds: Vec<Kind>,
}

impl Structured {
    pub fn new(theta: f64, sizes: Vec<f64>, migration: Vec<Vec<f64>>) -> Result<Structured> {
        let demes = sizes.len();
        let is_square = migration.len() == demes && migration.iter().all(|row| row.len() == demes);
        require!(is_square, "{demes} demes need a {demes} by {demes} matrix of migration");
        let mut kinds = vec![];
        for (deme, row) in (0..).zip(&migration) {
            require!(row[deme as usize] == 0.0, "no lineage migrates to its own deme");
            kinds.extend([1, 2].map(|taken| Kind { deme, destination: deme, taken }));
            let routes = (0..).zip(row).filter(|&(_, &rate)| rate > 0.0);
            kinds.extend(routes.map(|(destination, _)| Kind { deme, destination, taken: 1 }));
        }
        let leaving = migration.iter().map(|row| row.iter().sum()).collect();
        Ok(Structured { theta, sizes, migration, leaving, kinds })
    }

    /// The rate at which a lineage coalesces, mutates or migrates, in a deme with so many others.
    #[inline(always)]
    pub fn lineage_rate(&self, deme: usize, others: f64) -> f64 {
        others / self.sizes[deme] + self.theta + self.leaving[deme]
    }
}

impl Process for Structured {
    fn num_demes(&self) -> usize {
        self.sizes.len()
    }

    fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The recursion is for the sample with no order within a deme, hence the ratios of counts.
    fn assess(&self, model: &Listed, batch: &mut Batch) -> Result<()> {
        let Batch { counts, deme_lineages, total_rates, offers, .. } = batch;
        let (demes, slots) = (self.sizes.len(), counts.len() / total_rates.len());
        for offers in offers.chunk_by_mut(|a, b| a.particle == b.particle) {
            let particle = offers[0].particle as usize;
            let lineages = |deme: usize| f64::from(deme_lineages[particle * demes + deme]);
            let copies = |slot: usize| f64::from(counts[particle * slots + slot]);
            let rate = |deme: usize| lineages(deme) * self.lineage_rate(deme, lineages(deme) - 1.0);
            total_rates[particle] = (0..demes).map(rate).sum();
            let scale = 1.0 / total_rates[particle];
            for offer in offers {
                let kind = self.kinds[offer.kind as usize];
                let (deme, destination) = (kind.deme as usize, kind.destination as usize);
                let result = copies(model.ends(offer.haplotype, kind).1);
                let term = if kind.is_migration() {
                    self.migration[deme][destination] * (result + 1.0) * lineages(deme)
                        / (lineages(destination) + 1.0)
                } else if kind.is_mutation() {
                    self.theta * (result + 1.0)
                } else {
                    lineages(deme) * (result - 1.0) / self.sizes[deme]
                };
                offer.coefficient = scale * term;
            }
        }
        Ok(())
    }
}
