//! What the coalescent charges for moving one node, in logarithmic time.
//!
//! Ages are measured by a pair's hazard, and called levels. The coalescent's exponent is the integral of the
//! number of pairs, and a merger that moves up adds the integral of the number of lineages that it passes.
//! That number is 1, plus the mergers above, minus the tips above. So the integral is a sum of minima, and
//! nothing needs to be in order. Nodes are kept in buckets: one bucket is scanned, and a Fenwick tree sums
//! the rest.

use super::locus::Tree;
use crate::model::SizeHistory;
use crate::support::lanes::{self, LANES, Lanes};

/// Up to this many nodes, one scan of them all is the fastest way.
const ONE_BUCKET: usize = 256;
const BUCKET: usize = 48;

#[derive(Debug, Default)]
struct Bucket {
    /// Levels, and weights: 1 for a merger, −1 for a tip and 0 for padding.
    rows: Vec<[Lanes; 2]>,
    nodes: Vec<usize>,
}

impl Bucket {
    #[inline(always)]
    fn set(&mut self, index: usize, level: f64, weight: f64) {
        let [levels, weights] = &mut self.rows[index / LANES];
        (levels.0[index % LANES], weights.0[index % LANES]) = (level, weight);
    }

    /// The weighted sum of how far each level reaches from `low` towards `high`.
    #[inline(always)]
    fn reach(&self, low: f64, high: f64) -> f64 {
        let mut sums = [0.0; LANES];
        for [levels, weights] in &self.rows {
            lanes::row_by_row();
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum += weights.0[lane] * (lanes::min(lanes::max(levels.0[lane], low), high) - low);
            }
        }
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Entry {
    level: f64,
    weight: f64,
    bucket: usize,
    index: usize,
}

#[derive(Debug, Default)]
pub struct Lineages {
    entries: Vec<Entry>,
    /// The levels that part the buckets.
    edges: Vec<f64>,
    buckets: Vec<Bucket>,
    /// The Fenwick tree of the buckets' weights and weighted levels.
    sums: Vec<[f64; 2]>,
    total_weight: f64,
}

impl Lineages {
    /// Takes in the nodes older than `floor`. No move may then go below it.
    pub fn fill(&mut self, tree: &Tree, nodes: &[usize], floor: f64, history: &SizeHistory) {
        let counted = nodes.iter().copied().filter(|&node| tree.ages[node] > floor.max(0.0));
        self.entries.resize(tree.nodes(), Entry::default());
        self.edges.clear();
        if counted.clone().count() > ONE_BUCKET {
            self.edges
                .extend(counted.clone().step_by(BUCKET / 4).map(|node| history.hazard(tree.ages[node])));
            self.edges.sort_unstable_by(f64::total_cmp);
            self.edges = self.edges.iter().copied().skip(3).step_by(4).collect();
        }
        let buckets = self.edges.len() + 1;
        self.buckets.resize_with(buckets.max(self.buckets.len()), Bucket::default);
        for bucket in &mut self.buckets[..buckets] {
            bucket.rows.clear();
            bucket.nodes.clear();
        }
        self.sums.clear();
        self.sums.resize(buckets + 1, [0.0; 2]);
        self.total_weight = 0.0;
        for node in counted {
            let weight = if node < tree.tips { -1.0 } else { 1.0 };
            self.insert(node, history.hazard(tree.ages[node]), weight);
            self.total_weight += weight;
        }
    }

    #[inline(always)]
    fn bucket_of(&self, level: f64) -> usize {
        self.edges.partition_point(|&edge| edge < level)
    }

    #[inline(always)]
    fn add_to_sums(&mut self, bucket: usize, weight: f64, weighted_level: f64) {
        let mut at = bucket + 1;
        while let Some(sums) = self.sums.get_mut(at) {
            *sums = [sums[0] + weight, sums[1] + weighted_level];
            at += 1 << at.trailing_zeros();
        }
    }

    /// The weights and weighted levels of the first so many buckets.
    #[inline(always)]
    fn sums_of_first(&self, mut buckets: usize) -> [f64; 2] {
        let mut total = [0.0; 2];
        while buckets > 0 {
            total = [total[0] + self.sums[buckets][0], total[1] + self.sums[buckets][1]];
            buckets &= buckets - 1;
        }
        total
    }

    #[inline(always)]
    fn insert(&mut self, node: usize, level: f64, weight: f64) {
        let at = self.bucket_of(level);
        let bucket = &mut self.buckets[at];
        let index = bucket.nodes.len();
        if index == bucket.rows.len() * LANES {
            bucket.rows.push(Default::default());
        }
        bucket.nodes.push(node);
        bucket.set(index, level, weight);
        self.entries[node] = Entry { level, weight, bucket: at, index };
        self.add_to_sums(at, weight, weight * level);
    }

    /// Σ weight × min(level, `level`) over all nodes.
    #[inline(always)]
    fn minima(&self, bucket: usize, level: f64) -> f64 {
        let above = self.total_weight - self.sums_of_first(bucket + 1)[0];
        self.sums_of_first(bucket)[1] + self.buckets[bucket].reach(0.0, level) + above * level
    }

    /// By how much the coalescent's exponent grows if a node moves to this level.
    #[inline(always)]
    pub fn cost(&self, node: usize, level: f64) -> f64 {
        let old = self.entries[node];
        let (bucket, rise) = (self.bucket_of(level), level - old.level);
        let passed = if self.edges.is_empty() {
            self.buckets[0].reach(lanes::min(old.level, level), lanes::max(old.level, level)) * rise.signum()
        } else {
            self.minima(bucket, level) - self.minima(old.bucket, old.level)
        };
        let others = passed - old.weight * lanes::min(rise, 0.0);
        if old.weight > 0.0 { others + rise } else { -others }
    }

    #[inline(always)]
    pub fn shift(&mut self, node: usize, level: f64) {
        let old = self.entries[node];
        if self.edges.is_empty() {
            self.entries[node].level = level;
            return self.buckets[0].set(old.index, level, old.weight);
        }
        let bucket = &mut self.buckets[old.bucket];
        let last = bucket.nodes.len() - 1;
        let moved = &mut self.entries[bucket.nodes[last]];
        moved.index = old.index;
        bucket.set(old.index, moved.level, moved.weight);
        bucket.set(last, 0.0, 0.0);
        bucket.nodes.swap_remove(old.index);
        self.add_to_sums(old.bucket, -old.weight, -old.weight * old.level);
        self.insert(node, level, old.weight);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mcmc::draw::Draw;
    use crate::support::random::stream;

    fn pair_time(tree: &Tree) -> f64 {
        let mut nodes: Vec<usize> = (0..tree.nodes()).collect();
        nodes.sort_by(|&a, &b| tree.ages[a].total_cmp(&tree.ages[b]));
        let (mut count, mut sum) = (0.0, 0.0);
        for pair in nodes.windows(2) {
            count += if pair[0] < tree.tips { 1.0 } else { -1.0 };
            sum += count * (count - 1.0) / 2.0 * (tree.ages[pair[1]] - tree.ages[pair[0]]);
        }
        sum
    }

    #[test]
    fn the_cost_of_a_move_is_the_change_in_the_time_of_pairs() {
        let (mut rng, mut lineages) = (stream(1, 0), Lineages::default());
        for tips in [400, 5, 100] {
            let mut tree = Tree::new(vec![0.0; tips]);
            tree.ages.fill_with(|| rng.uniform());
            lineages.fill(&tree, &(0..tree.nodes()).collect::<Vec<_>>(), 0.0, &SizeHistory::constant(2.0));
            for _ in 0..1000 {
                let (node, age, before) = (rng.below(tree.nodes()), rng.uniform().powi(2), pair_time(&tree));
                tree.ages[node] = age;
                assert!((lineages.cost(node, age) - (pair_time(&tree) - before)).abs() < 1e-9);
                lineages.shift(node, age);
            }
        }
    }
}
