//! Puts mutations on branches. All branches are laid end to end, and mutations are points on that line.

use rand::RngExt;
use rand_distr::Poisson;

use super::Scenario;
use super::material::Node;
use crate::support::error::{Error, Result, require};
use crate::support::lanes;
use crate::support::random::{Rng, exponential};
use crate::tree::Genealogy;

/// From this mean on, a branch's mutations are counted at once rather than one by one.
const MANY_MUTATIONS: f64 = 24.0;
const MAX_MUTATIONS: f64 = 1e9;

/// Points in rising order: a Poisson process of some `rate`, or else so many more uniform points up to `end`.
struct Points {
    next: f64,
    rate: f64,
    left: usize,
    end: f64,
}

impl Points {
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
}

/// The mutations on the branch from a node of a recombining locus down to one of its children.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub parent: u32,
    pub child: u32,
    pub count: u32,
}

#[derive(Debug, Default)]
pub struct Mutations {
    /// Those on the branch above each node of a tree.
    pub counts: Vec<u32>,
    /// Those of a recombining locus.
    pub hits: Vec<Hit>,
    /// Where each branch ends on the line. One whose mutations would be too rare for `-F` has no length.
    ends: Vec<f64>,
}

impl Mutations {
    /// Sets `counts`, and returns the length of the branches that can mutate.
    #[inline(always)]
    pub fn on_tree(&mut self, scenario: &Scenario, tree: &Genealogy, rng: &mut Rng) -> Result<f64> {
        let (Mutations { counts, ends, .. }, n, mut end) = (self, tree.sample_size() as u32, 0.0);
        if scenario.minor_count > 1 {
            tree.count_below(&[n], counts);
        }
        ends.resize(tree.root(), 0.0);
        for (node, (place, length)) in ends.iter_mut().zip(tree.lengths()).enumerate() {
            end += if scenario.minor_count > 1 && scenario.is_rare(counts[node], n) { 0.0 } else { length };
            *place = end;
        }
        counts.clear();
        counts.resize(ends.len(), 0);
        scatter(scenario, ends, rng, |branch, count| counts[branch] += count)?;
        Ok(end)
    }

    /// Sets `hits`, and returns the length of the branches that can mutate, as a mean over sites.
    pub fn on_graph(&mut self, scenario: &Scenario, nodes: &[Node], n: usize, rng: &mut Rng) -> Result<f64> {
        let (Mutations { hits, ends, .. }, per_site, mut end) = (self, scenario.share(1), 0.0);
        ends.resize(2 * (nodes.len() - n), 0.0);
        for (places, parent) in ends.chunks_exact_mut(2).zip(&nodes[n..]) {
            let share = f64::from(parent.right - parent.left) * per_site;
            for (place, child) in places.iter_mut().zip(parent.children) {
                let child = &nodes[child as usize];
                let is_rare = scenario.minor_count > 1 && scenario.is_rare(child.tips, n as u32);
                end += if is_rare { 0.0 } else { share * (parent.time - child.time) };
                *place = end;
            }
        }
        hits.clear();
        // A branch gets a hit for each mutation while they are few, and many branches could fill memory so.
        let gathers = end * scenario.theta.unwrap_or(0.0) > 1e6 || scenario.fixed_sites.is_some();
        scatter(scenario, ends, rng, |branch, count| {
            let parent = n + branch / 2;
            let hit = Hit { parent: parent as u32, child: nodes[parent].children[branch % 2], count };
            match hits.last_mut() {
                Some(last) if gathers && (last.parent, last.child) == (hit.parent, hit.child) => {
                    last.count += count
                }
                _ => hits.push(hit),
            }
        })?;
        Ok(end)
    }
}

/// Draws the points on a line, and adds them to the branches that have these ends.
#[inline(always)]
fn scatter(scenario: &Scenario, ends: &[f64], rng: &mut Rng, mut add: impl FnMut(usize, u32)) -> Result<()> {
    let end = ends[ends.len() - 1];
    let (rate, left) = match scenario.fixed_sites {
        Some(count) => (0.0, if end > 0.0 { count } else { 0 }),
        None => (scenario.theta.unwrap_or(0.0), 0),
    };
    require!(end.is_finite(), "the genealogy is too long for the range of a float");
    require!(end * rate < MAX_MUTATIONS, "a replicate would have over {MAX_MUTATIONS:e} mutations");
    let (is_sparse, mut branch) = (end * rate < MANY_MUTATIONS.max(ends.len() as f64 / 4.0), 0);
    let mut points = Points { next: 0.0, rate, left, end };
    points.advance(rng);
    while points.next < end {
        if is_sparse {
            branch = ends.partition_point(|&end| end <= points.next);
        } else {
            while ends[branch] <= points.next {
                branch += 1;
            }
            let mean = (ends[branch] - points.next) * rate;
            if mean > MANY_MUTATIONS {
                let law = Poisson::new(mean).map_err(|error| Error::Input(error.to_string()))?;
                add(branch, rng.sample(law) as u32);
                points.next = ends[branch];
            }
        }
        add(branch, 1);
        points.advance(rng);
    }
    Ok(())
}
