//! Weighted histograms of the ages of mutations and ancestors, and the weight of each root.

use rand::RngExt;

use crate::Result;
use crate::infinite_sites::importance::sampler::{Collector, Detail, Draws, Event, WeightSums};
use crate::support::lanes::{floor, ln, max, min};
use crate::support::random::Rng;
use crate::tree::GeneTree;

/// Bins are even in log time.
pub const BINS: usize = 1536;
pub const BIN_WIDTH: f64 = 0.02;

/// It has a histogram for each mutation, then for each of `levels`, then for each group.
pub struct Ages {
    counts: Vec<u32>,
    /// Numbers of lineages, falling, at which to note the time when they are first reached.
    levels: Vec<u32>,
    /// Each group's sequences at each node.
    groups: Vec<Vec<u32>>,
    /// The log time at which the first bin begins.
    origin: f64,
    weights: WeightSums,
    /// In units of e^unit, which is moved only when a weight would overflow.
    histograms: Vec<f64>,
    roots: Vec<f64>,
    unit: f64,
}

pub struct Binned {
    sums: WeightSums,
    weights: Vec<f64>,
    roots: Vec<u32>,
    bins: Vec<u16>,
}

impl Ages {
    pub fn new(tree: &GeneTree, levels: Vec<u32>, groups: Vec<Vec<u32>>, origin: f64) -> Ages {
        let counts: Vec<u32> = tree.counts().iter().map(|&count| count as u32).collect();
        let histograms = vec![0.0; BINS * (tree.num_mutations() + levels.len() + groups.len())];
        let roots = vec![0.0; counts.len()];
        Ages {
            counts,
            levels,
            groups,
            origin,
            weights: WeightSums::default(),
            histograms,
            roots,
            unit: -1e300,
        }
    }

    /// The histograms and the roots' probabilities, each of which sums to 1.
    pub fn shares(&self) -> (Vec<f64>, Vec<f64>) {
        let scale = (self.unit - self.weights.shift).exp() / self.weights.sum;
        let scaled = |values: &[f64]| values.iter().map(|value| value * scale).collect();
        (scaled(&self.histograms), scaled(&self.roots))
    }

    /// The age of a group's ancestor. Which lineages of a haplotype coalesce is uniform, so it is drawn here.
    fn group_age(&self, group: &[u32], events: &[Event], rng: &mut Rng, state: &mut Vec<[u32; 2]>) -> f64 {
        state.clear();
        state.extend(self.counts.iter().zip(group).map(|(&all, &marked)| [all, marked]));
        let mut left: u32 = group.iter().sum();
        for event in events {
            let [all, marked] = state[event.node as usize];
            if event.is_mutation() {
                let [more, also] = &mut state[event.into as usize];
                (*more, *also) = (*more + 1, *also + marked);
                continue;
            }
            let pairs = |count: u32| u64::from(count) * u64::from(count.saturating_sub(1));
            let merges = u32::from(marked > 1 && rng.random_range(0..pairs(all)) < pairs(marked));
            (state[event.node as usize], left) = ([all - 1, marked - merges], left - merges);
            if left == 1 {
                return event.time;
            }
        }
        0.0
    }
}

impl Collector for Ages {
    type Part = Binned;

    fn detail(&self) -> Detail {
        Detail::Events
    }

    fn observe(&self, draws: &Draws, rng: &mut Rng) -> Result<Binned> {
        let (mut weights, mut state) = (vec![], vec![]);
        let (sums, width) = (WeightSums::of(&draws.log_weights, &mut weights), self.histograms.len() / BINS);
        let (mutations, n) = (self.counts.len() - 1, self.counts.iter().sum::<u32>() as usize);
        // A mutation goes to its own place and a coalescence to the next after those, without a branch.
        let (mut by_kind, mut ages) = (vec![0.0; mutations + n], vec![1.0; width * weights.len()]);
        for ((events, ages), _) in
            draws.genealogies().zip(ages.chunks_mut(width)).zip(&weights).filter(|(_, w)| **w > 0.0)
        {
            let mut next = mutations + 1;
            for event in events {
                by_kind[if event.is_mutation() { event.node.max(event.into) as usize } else { next }] =
                    event.time;
                next += usize::from(!event.is_mutation());
            }
            let levels = self.levels.iter().map(|&level| by_kind[mutations + n - level as usize]);
            let groups = self.groups.iter().map(|group| self.group_age(group, events, rng, &mut state));
            ages[..mutations].copy_from_slice(&by_kind[1..=mutations]);
            ages[mutations..].iter_mut().zip(levels.chain(groups)).for_each(|(age, value)| *age = value);
        }
        Ok(Binned { sums, weights, roots: draws.roots.clone(), bins: bins(&ages, self.origin) })
    }

    fn absorb(&mut self, part: Binned) {
        self.weights.merge(&part.sums);
        if part.sums.shift > self.unit + 200.0 {
            let scale = (self.unit - part.sums.shift).exp();
            self.histograms.iter_mut().chain(&mut self.roots).for_each(|sum| *sum *= scale);
            self.unit = part.sums.shift;
        }
        let (scale, width) = ((part.sums.shift - self.unit).exp(), self.histograms.len() / BINS);
        let weights: Vec<f64> = part.weights.iter().map(|weight| scale * weight).collect();
        part.roots.iter().zip(&weights).for_each(|(&root, weight)| self.roots[root as usize] += weight);
        for (column, histogram) in self.histograms.chunks_mut(BINS).enumerate() {
            let bins = part.bins[column..].iter().step_by(width);
            bins.zip(&weights).for_each(|(&bin, weight)| histogram[bin as usize] += weight);
        }
    }
}

#[multiversion::multiversion(targets = "simd")]
fn bins(ages: &[f64], origin: f64) -> Vec<u16> {
    let mut bins = vec![0; ages.len()];
    for (bin, &age) in bins.iter_mut().zip(ages) {
        *bin = floor(min(max((ln(max(age, 1e-300)) - origin) / BIN_WIDTH, 0.5), BINS as f64 - 0.5)) as u16;
    }
    bins
}
