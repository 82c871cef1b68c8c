//! Draws which of two demes each lineage was in between two ages, given only that those which merge must meet.
//!
//! A lineage forgets its deme at the sum of the two rates of migration, and then draws one from the stationary
//! law. That gives both the chance of any end and a way to draw the path to it.

use super::paths::{Migration, Paths};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Tree;
use crate::support::random::{Rng, exponential};

/// The part of a branch that lies in the window.
#[derive(Debug, Clone, Copy)]
struct Stretch {
    node: usize,
    ages: [f64; 2],
    /// The chance that the lineage forgets its deme on the way.
    forgets: f64,
    /// The law of its deme at the young end, given what is below.
    bottom: [f64; 2],
}

#[derive(Debug, Default)]
pub struct Window {
    stretches: Vec<Stretch>,
    /// The same law at the old end of each node's stretch.
    tops: Vec<[f64; 2]>,
    end: f64,
    rate: f64,
    stationary: [f64; 2],
}

impl Window {
    /// The log chance that all lineages which merge in the window meet. The paths must end at its start, and
    /// ancestors must be numbered from the youngest.
    pub fn prune(&mut self, tree: &Tree, paths: &Paths, [start, end]: [f64; 2], exits: [f64; 2]) -> f64 {
        (self.end, self.rate) = (end, exits[0] + exits[1]);
        self.stationary = [exits[1], exits[0]].map(|entry| entry / self.rate.max(f64::MIN_POSITIVE));
        self.stretches.clear();
        self.tops.resize(tree.nodes(), [0.0; 2]);
        let mut log_chance = 0.0;
        for node in (0..tree.nodes()).take_while(|&node| tree.ages[node] < end) {
            let above = if node == tree.root { node } else { tree.parents[node] };
            if !paths.is_ancestral(above) {
                continue;
            }
            let bottom = if paths.is_ancestral(node) {
                let [a, b] = tree.children[node].map(|child| self.tops[child]);
                let meeting = a[0] * b[0] + a[1] * b[1];
                log_chance += meeting.ln();
                [0, 1].map(|deme| a[deme] * b[deme] / meeting)
            } else {
                [0, 1].map(|deme| f64::from(u8::from(deme == paths.top(node))))
            };
            let ages = [tree.ages[node].max(start), tree.ages[above].min(end)];
            let forgets = -(self.rate * (ages[0] - ages[1])).exp_m1();
            self.tops[node] =
                [0, 1].map(|deme| (1.0 - forgets) * bottom[deme] + forgets * self.stationary[deme]);
            self.stretches.push(Stretch { node, ages, forgets, bottom });
        }
        log_chance
    }

    /// Extends the paths through the window that was last pruned, whose chance must be above zero.
    pub fn draw(&self, tree: &Tree, paths: &mut Paths, rng: &mut Rng) {
        for &Stretch { node, ages: [young, old], forgets, bottom } in self.stretches.iter().rev() {
            let is_free = node == tree.root || tree.ages[tree.parents[node]] >= self.end;
            let last = if is_free { rng.choose(&self.tops[node]) } else { paths.demes[tree.parents[node]] };
            let stays = rng.choose(&[(1.0 - forgets) * bottom[last], forgets * self.stationary[last]]) == 0;
            if paths.is_ancestral(node) {
                paths.demes[node] = if stays { last } else { rng.choose(&bottom) };
            }
            if stays {
                continue;
            }
            let latest = (old + (-forgets * rng.uniform()).ln_1p() / self.rate).max(young);
            let mut age = young;
            while age < latest || paths.top(node) != last {
                age = latest.min(age + exponential(rng) / self.rate);
                let to = if age < latest { rng.choose(&self.stationary) } else { last };
                if to != paths.top(node) {
                    paths.migrations[node].push(Migration { age, to });
                }
            }
        }
    }
}
