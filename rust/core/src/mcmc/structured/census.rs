//! The number of lineages in each deme through time, for moves that add or remove a stretch of one lineage.

use super::model::Demography;
use super::paths::Paths;
use crate::mcmc::locus::Tree;
use crate::support::lanes;

const WIDTH: usize = 4;

#[derive(Debug, Default)]
struct Deme {
    /// The lineages at its start.
    first: f64,
    /// In no order: ages, and the lineages gained there going back. The last row is padded with zeros.
    rows: Vec<[[f64; WIDTH]; 2]>,
    changes: usize,
}

impl Deme {
    #[inline(always)]
    fn set(&mut self, index: usize, age: f64, gain: f64) {
        let [ages, gains] = &mut self.rows[index / WIDTH];
        (ages[index % WIDTH], gains[index % WIDTH]) = (age, gain);
    }

    #[inline(always)]
    fn push(&mut self, age: f64, gain: f64) -> usize {
        if self.changes.is_multiple_of(WIDTH) {
            self.rows.push(Default::default());
        }
        self.set(self.changes, age, gain);
        self.changes += 1;
        self.changes - 1
    }
}

#[derive(Debug, Default)]
pub struct Census {
    demes: Vec<Deme>,
    /// Where each merger stands in its deme's list.
    places: Vec<usize>,
}

impl Census {
    pub fn fill(&mut self, tree: &Tree, paths: &Paths) {
        let ancestral = paths.ancestral();
        self.demes.resize_with(ancestral + 1, Deme::default);
        for (deme, &first) in self.demes.iter_mut().zip(paths.sampled.iter().chain([&1.0])) {
            (deme.first, deme.changes) = (first, 0);
            deme.rows.clear();
        }
        self.places.resize(tree.nodes(), 0);
        for node in tree.tips..tree.nodes() {
            self.places[node] = self.demes[paths.demes[node]].push(tree.ages[node], -1.0);
        }
        self.demes[ancestral].first += self.demes[ancestral].changes as f64;
        paths.for_each_migration(|step| {
            self.demes[usize::from(step.from)].push(step.age, -1.0);
            self.demes[usize::from(step.to)].push(step.age, 1.0);
        });
    }

    /// The hazard that one lineage meets in a deme between two ages. `is_counted` says that it is there now.
    #[inline(always)]
    pub fn hazard(&self, deme: usize, [low, high]: [f64; 2], is_counted: bool, rates: &Demography) -> f64 {
        let mut sums = [0.0; WIDTH];
        for [ages, gains] in &self.demes[deme].rows {
            lanes::row_by_row();
            for lane in 0..WIDTH {
                sums[lane] += gains[lane] * (high - lanes::min(lanes::max(ages[lane], low), high));
            }
        }
        let others = self.demes[deme].first - f64::from(u8::from(is_counted));
        let company = others * (high - low) + (sums[0] + sums[2]) + (sums[1] + sums[3]);
        rates.mergers[deme] * company + rates.exits[deme] * (high - low)
    }

    /// Notes that a lineage has changed its deme between two ages. Mergers may not be moved afterwards.
    pub fn transfer(&mut self, [from, to]: [usize; 2], [low, high]: [f64; 2]) {
        for (deme, gain) in [(from, -1.0), (to, 1.0)] {
            self.demes[deme].push(low, gain);
            self.demes[deme].push(high, -gain);
        }
    }

    /// Gives a merger a new age. Its deme changes only if it crosses the split.
    #[inline(always)]
    pub fn move_merger(&mut self, node: usize, [from, to]: [usize; 2], age: f64) {
        if from == to {
            return self.demes[to].set(self.places[node], age, -1.0);
        }
        self.demes[from].set(self.places[node], 0.0, 0.0);
        self.places[node] = self.demes[to].push(age, -1.0);
        self.demes[from.max(to)].first += if to > from { 1.0 } else { -1.0 };
    }
}
