//! Puts mutations on branches. All branches of all trees are laid end to end, and mutations are points on that line.

use std::ops::Range;

use rand::RngExt;
use rand_distr::Poisson;

use super::Scenario;
use crate::support::error::{Error, Result, require};
use crate::support::lanes;
use crate::support::random::{Rng, exponential};
use crate::tree::Genealogy;

/// From this mean on, a branch's mutations are counted at once rather than one by one.
const MANY_MUTATIONS: f64 = 24.0;
const MAX_MUTATIONS: f64 = 1e9;

#[derive(Debug, Default)]
pub struct Mutations {
    /// On the branch above each node of the latest tree.
    pub counts: Vec<u32>,
    /// The line so far, where its latest tree began, and where each of that tree's branches ends.
    pub length: f64,
    start: f64,
    ends: Vec<f64>,
    /// The next point. They are a Poisson process of some `rate`, or else so many more uniform points up to `end`.
    next: f64,
    rate: f64,
    left: usize,
    end: f64,
}

impl Mutations {
    pub fn begin_at_rate(&mut self, rate: f64, rng: &mut Rng) {
        (self.length, self.next, self.rate, self.left) = (0.0, 0.0, rate, 0);
        self.advance(rng);
    }

    /// Begins again, with this many points on a line as long as the one that was just laid out.
    pub fn begin_with_count(&mut self, count: usize, rng: &mut Rng) {
        (self.end, self.left) = (self.length, if self.length > 0.0 { count } else { 0 });
        (self.length, self.next, self.rate) = (0.0, 0.0, 0.0);
        self.advance(rng);
    }

    #[inline(always)]
    fn advance(&mut self, rng: &mut Rng) {
        if self.rate > 0.0 {
            self.next += exponential(rng) / self.rate;
        } else if self.left > 0 {
            let remaining = (self.end - self.next) * (-exponential(rng) / self.left as f64).exp();
            self.next = lanes::min(self.end - remaining, self.end.next_down());
            self.left -= 1;
        } else {
            self.next = f64::INFINITY;
        }
    }

    /// Passes over a tree of this length if no mutation falls on it.
    pub fn skip(&mut self, scenario: &Scenario, sites: &Range<u32>, length: f64) -> bool {
        let end = self.length + scenario.share(sites.end - sites.start) * length;
        let is_bare = end <= self.next;
        self.length = if is_bare { end } else { self.length };
        is_bare
    }

    /// Adds a tree to the line. A branch counts in proportion to the tree's sites, and not at all if its
    /// mutations would be too rare for `-F`.
    #[inline(always)]
    pub fn lay_out(&mut self, scenario: &Scenario, sites: &Range<u32>, tree: &Genealogy) -> Result<()> {
        let (share, n, mut end) =
            (scenario.share(sites.end - sites.start), tree.sample_size() as u32, self.length);
        if scenario.minor_count > 1 {
            tree.count_below(&[n], &mut self.counts);
        }
        let is_rare = |node: usize| self.counts[node].min(n - self.counts[node]) < scenario.minor_count;
        self.ends.resize(tree.root(), 0.0);
        for (node, (place, length)) in self.ends.iter_mut().zip(tree.lengths()).enumerate() {
            end += if scenario.minor_count > 1 && is_rare(node) { 0.0 } else { share * length };
            *place = end;
        }
        (self.start, self.length) = (self.length, end);
        require!(end.is_finite(), "the genealogy is too long for the range of a float");
        require!(end * self.rate < MAX_MUTATIONS, "a replicate would have over {MAX_MUTATIONS:e} mutations");
        Ok(())
    }

    /// Counts the points on each branch of the latest tree.
    #[inline(always)]
    pub fn count(&mut self, rng: &mut Rng) -> Result<()> {
        self.counts.clear();
        self.counts.resize(self.ends.len(), 0);
        let mean = (self.length - self.start) * self.rate;
        let (is_sparse, mut branch) = (mean < MANY_MUTATIONS.max(self.ends.len() as f64 / 4.0), 0);
        while self.next < self.length {
            if is_sparse {
                branch = self.ends.partition_point(|&end| end <= self.next);
            } else {
                while self.ends[branch] <= self.next {
                    branch += 1;
                }
                let mean = (self.ends[branch] - self.next) * self.rate;
                if mean > MANY_MUTATIONS {
                    let law = Poisson::new(mean).map_err(|error| Error::Input(error.to_string()))?;
                    self.counts[branch] += rng.sample(law) as u32;
                    self.next = self.ends[branch];
                }
            }
            self.counts[branch] += 1;
            self.advance(rng);
        }
        Ok(())
    }
}
