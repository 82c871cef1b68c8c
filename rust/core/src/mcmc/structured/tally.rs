//! All that the structured coalescent's density needs to know of the genealogies.

use super::model::Demography;
use super::paths::Step;

/// Each list has an entry for the ancestral deme.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// Events by the demes of their `Step`, so the diagonal counts mergers.
    counts: Vec<f64>,
    /// The time that pairs of lineages, and single ones, have spent in each deme.
    pub pair_times: Vec<f64>,
    pub lengths: Vec<f64>,
    lineages: Vec<f64>,
}

impl Tally {
    pub fn reset(&mut self, demes: usize) {
        let width = demes + 1;
        for (list, length) in
            [(&mut self.counts, width * width), (&mut self.pair_times, width), (&mut self.lengths, width)]
        {
            list.clear();
            list.resize(length, 0.0);
        }
    }

    pub fn count(&self, from: usize, to: usize) -> f64 {
        self.counts[from * self.lengths.len() + to]
    }

    pub fn count_migrations(&self) -> f64 {
        let mergers: f64 = (0..self.lengths.len()).map(|deme| self.count(deme, deme)).sum();
        self.counts.iter().sum::<f64>() - mergers
    }

    /// Adds a genealogy, whose steps are in order of age.
    pub fn add(&mut self, sampled: &[f64], steps: impl Iterator<Item = Step>, split: f64) {
        let (ancestral, mut oldest) = (sampled.len(), 0.0);
        self.lineages.clear();
        self.lineages.extend(sampled.iter().chain([&0.0]));
        for Step { age, from, to } in steps {
            let (from, to) = (usize::from(from), usize::from(to));
            if from == ancestral && self.lineages[ancestral] == 0.0 {
                let all = self.end_demes(split);
                self.change(ancestral, all, split);
            }
            self.counts[from * (ancestral + 1) + to] += 1.0;
            self.change(from, -1.0, age);
            self.change(to, f64::from(u8::from(from != to)), age);
            oldest = age;
        }
        self.end_demes(oldest);
    }

    /// An integral of a step function is the sum of its falls, each times its age.
    #[inline(always)]
    fn change(&mut self, deme: usize, gain: f64, age: f64) {
        self.pair_times[deme] -= age * gain * (self.lineages[deme] + 0.5 * (gain - 1.0));
        self.lengths[deme] -= age * gain;
        self.lineages[deme] += gain;
    }

    /// Takes all lineages out of their demes, and returns their number.
    fn end_demes(&mut self, age: f64) -> f64 {
        let all = self.lineages.iter().sum();
        (0..self.lineages.len()).for_each(|deme| self.change(deme, -self.lineages[deme], age));
        all
    }

    /// The part of the log density that concerns pairs.
    pub fn log_mergers(&self, demography: &Demography) -> f64 {
        let rates = demography.mergers.iter().enumerate().filter(|(_, rate)| **rate > 0.0);
        rates.map(|(deme, rate)| self.count(deme, deme) * rate.ln() - rate * self.pair_times[deme]).sum()
    }

    /// The number of migrations that the lineages' times in each deme lead one to expect.
    pub fn expected_migrations(&self, demography: &Demography) -> f64 {
        self.lengths.iter().zip(&demography.exits).map(|(length, exit)| length * exit).sum()
    }
}
