//! The moves of the tree that are made while histories are summed out.

use multiversion::multiversion;

use super::vectors::{Partial, Product};
use super::{Summed, prune};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Locus;
use crate::mcmc::moves::ages::{step_within, stretch_branch};
use crate::model::SizeHistory;
use crate::support::lanes;
use crate::support::random::Rng;

impl Summed {
    /// Scales the heights of all ancestors above the floor and the oldest tip.
    pub(super) fn stretch(
        &mut self,
        locus: &mut Locus,
        attempts: usize,
        mut log_likelihood: f64,
        history: &SizeHistory,
        rng: &mut Rng,
    ) {
        let base = locus.data.ages.iter().fold(self.floor, |base, range| lanes::max(base, range[1]));
        let mut is_stale = false;
        for _ in 0..attempts {
            let tree = &locus.tree;
            self.oldest.clear();
            self.oldest.extend(self.order.iter().map(|&node| tree.ages[node]).filter(|&age| age > base));
            self.oldest.sort_unstable_by_key(|age| std::cmp::Reverse(age.to_bits()));
            let log_factor = rng.normal() * 0.8 / (1.0 + self.oldest.len() as f64).sqrt();
            let factor = log_factor.exp();
            let moved = |age: f64| if age > base { base + (age - base) * factor } else { age };
            let mut log_ratio = 0.0;
            for (lineages, &age) in (1..).zip(&self.oldest) {
                log_ratio += log_factor + history.log_pair_rate(moved(age)) - history.log_pair_rate(age);
                log_ratio -= f64::from(lineages) * (history.hazard(moved(age)) - history.hazard(age));
            }
            let mut is_valid = true;
            for &node in &self.order[1..] {
                let (top, bottom) = (tree.ages[tree.parents[node]], tree.ages[node]);
                is_valid &= moved(top) > moved(bottom) && (top <= base || moved(top) > base);
                log_ratio +=
                    stretch_branch(locus, &self.rates, node, top - bottom, moved(top) - moved(bottom));
            }
            if !is_valid {
                continue;
            }
            let ages = &mut locus.tree.ages;
            self.oldest.clear();
            self.oldest.extend(self.order.iter().map(|&node| ages[node]));
            self.order.iter().for_each(|&node| ages[node] = moved(ages[node]));
            let proposed = prune(self, locus, false).ln();
            is_stale = !rng.accept(log_ratio + proposed - log_likelihood);
            if is_stale {
                self.order.iter().zip(&self.oldest).for_each(|(&node, &age)| locus.tree.ages[node] = age);
            } else {
                log_likelihood = proposed;
            }
        }
        if is_stale {
            prune(self, locus, false);
        }
    }

    /// Brings what the rest of the tree says at a node up to date with its parent and sibling.
    #[inline(always)]
    fn descend(&mut self, locus: &Locus, node: usize) {
        let tree = &locus.tree;
        let [start, above, beside] =
            [node, tree.parents[node], tree.sibling(node)].map(|node| self.starts[node]);
        let (length, mut ignored) = ((locus.clock * tree.span(node)) as f32, Product::ONE);
        for (block, shares) in self.shares.iter().enumerate() {
            let top = self.outside[above + block].times(&self.carried[beside + block]).rescaled(&mut ignored);
            self.outside[start + block] = self.kernel.carry(shares, length, &top);
        }
    }

    /// Proposes a new age for the root.
    #[inline(always)]
    fn move_root(&mut self, locus: &mut Locus, history: &SizeHistory, rng: &mut Rng) {
        let tree = &locus.tree;
        let (old, children) = (tree.ages[tree.root], tree.children[tree.root]);
        let floor = children.iter().fold(self.floor, |floor, &child| lanes::max(floor, tree.ages[child]));
        let log_factor = rng.normal() * if rng.below(2) == 0 { 1.0 } else { 0.3 };
        let new = floor + (old - floor) * lanes::exp(log_factor);
        let level = history.hazard(new);
        let mut log_ratio = log_factor + history.log_pair_rate(new) - history.log_pair_rate(old);
        log_ratio -= self.lineages.cost(tree.root, level);
        for child in children {
            log_ratio +=
                stretch_branch(locus, &self.rates, child, old - tree.ages[child], new - tree.ages[child]);
        }
        let [a, b] = children.map(|child| self.starts[child]);
        let lengths = children.map(|child| (locus.clock * (new - tree.ages[child])) as f32);
        let (mut before, mut after) = (Product::ONE, Product::ONE);
        for (block, (shares, proposed)) in self.shares.iter().zip(&mut self.proposed).enumerate() {
            proposed[0] = self.kernel.carry(shares, lengths[0], &self.inside[a + block]);
            proposed[1] = self.kernel.carry(shares, lengths[1], &self.inside[b + block]);
            before.multiply(&self.kernel.meet(
                &self.outside[block],
                &self.carried[a + block],
                &self.carried[b + block],
            ));
            after.multiply(&self.kernel.meet(&self.outside[block], &proposed[0], &proposed[1]));
        }
        if new > floor && rng.accept(log_ratio + after.ln() - before.ln()) {
            for (block, proposed) in self.proposed.iter().enumerate() {
                (self.carried[a + block], self.carried[b + block]) = (proposed[0], proposed[1]);
            }
            self.lineages.shift(tree.root, level);
            locus.tree.ages[locus.tree.root] = new;
        }
    }

    /// Proposes a new age for an ancestor, and often that one of its children changes places with its
    /// sibling. It leaves the node's `outside` up to date.
    #[inline(always)]
    fn move_node(&mut self, locus: &mut Locus, node: usize, history: &SizeHistory, rng: &mut Rng) {
        let tree = &locus.tree;
        let (parent, [a, b]) = (tree.parents[node], tree.children[node]);
        let (old, top, before) = (tree.ages[node], tree.ages[parent], [a, b, tree.sibling(node)]);
        // An explicit mutation on the node's own branch holds the topology.
        let side = if tree.mutations[node].is_empty() { rng.below(3) } else { 2 };
        let mut after = before;
        after.swap(side, 2);
        let floor =
            |three: [usize; 3]| lanes::max(self.floor, lanes::max(tree.ages[three[0]], tree.ages[three[1]]));
        let (new, mut log_ratio) = if side == 2 {
            (step_within(old, floor(before), top, if rng.below(2) == 0 { 1.0 } else { 0.3 }, rng), 0.0)
        } else {
            // The node keeps its relative height in the room that it has.
            let factor = (top - floor(after)) / (top - floor(before));
            (top - (top - old) * factor, lanes::ln(factor))
        };
        let level = history.hazard(new);
        log_ratio +=
            history.log_pair_rate(new) - history.log_pair_rate(old) - self.lineages.cost(node, level);
        log_ratio += stretch_branch(locus, &self.rates, node, top - old, top - new);
        let mut lengths = [(locus.clock * (top - new)) as f32; 4];
        for (index, (&below, upper)) in after.iter().zip([new, new, top]).enumerate() {
            log_ratio +=
                stretch_branch(locus, &self.rates, below, tree.span(below), upper - tree.ages[below]);
            lengths[index] = (locus.clock * (upper - tree.ages[below])) as f32;
        }
        let (start, above, old_length) =
            (self.starts[node], self.starts[parent], (locus.clock * (top - old)) as f32);
        let (was, will) = (before.map(|node| self.starts[node]), after.map(|node| self.starts[node]));
        let (mut old_likelihood, mut new_likelihood, mut old_scale, mut new_scale) =
            (Product::ONE, Product::ONE, Product::ONE, Product::ONE);
        let kernel = &self.kernel;
        for (block, (shares, proposed)) in self.shares.iter().zip(&mut self.proposed).enumerate() {
            let mut upper =
                self.outside[above + block].times(&self.carried[was[2] + block]).rescaled(&mut old_scale);
            let outside = kernel.carry(shares, old_length, &upper);
            old_likelihood.multiply(&kernel.meet(
                &outside,
                &self.carried[was[0] + block],
                &self.carried[was[1] + block],
            ));
            self.outside[start + block] = outside;
            for index in 0..if side == 2 { 2 } else { 3 } {
                proposed[index] = kernel.carry(shares, lengths[index], &self.inside[will[index] + block]);
            }
            if side != 2 {
                upper = self.outside[above + block].times(&proposed[2]).rescaled(&mut new_scale);
            }
            proposed[3] = kernel.carry(shares, lengths[3], &upper);
            new_likelihood.multiply(&kernel.meet(&proposed[3], &proposed[0], &proposed[1]));
        }
        log_ratio += new_likelihood.ln() - old_likelihood.ln();
        if side != 2 {
            log_ratio += new_scale.ln() - old_scale.ln();
        }
        if floor(after) < new && new < top && rng.accept(log_ratio) {
            for (block, proposed) in self.proposed.iter().enumerate() {
                for index in 0..if side == 2 { 2 } else { 3 } {
                    self.carried[will[index] + block] = proposed[index];
                }
                self.outside[start + block] = proposed[3];
            }
            locus.tree.replace_child(parent, before[2], after[2]);
            locus.tree.join(node, [after[0], after[1]], new);
            self.lineages.shift(node, level);
        }
    }
}

/// Walks round the ancestors that take part, and moves each on arriving from above.
///
/// The walker's place is an extra variable, uniform over each ancestor's three corners. A step permutes those
/// places, whatever the tree, so the walk may go on through changes of topology.
#[multiversion(targets = "simd")]
pub(super) fn tour(
    summed: &mut Summed,
    locus: &mut Locus,
    tours: usize,
    history: &SizeHistory,
    rng: &mut Rng,
) {
    let (width, root, mut ignored) = (summed.blocks.len(), locus.tree.root, Product::ONE);
    summed.outside.resize(summed.outside.len().max(summed.order.len() * width), Partial::default());
    summed.proposed.resize(width, Default::default());
    let (mut node, mut corner) = loop {
        let node = summed.order[rng.below(summed.order.len())];
        if summed.takes_part(locus, node) {
            break (node, rng.below(3));
        }
    };
    let steps = 3 * tours * (summed.order.len() / 2);
    summed.order.clear();
    summed
        .order
        .extend(std::iter::successors(Some(node), |&at| (at != root).then(|| locus.tree.parents[at])));
    for index in (0..summed.order.len() - 1).rev() {
        summed.descend(locus, summed.order[index]);
    }
    for _ in 0..steps {
        if corner == 2 {
            if node == root {
                corner = 0;
            } else {
                summed.combine(locus, node, &mut ignored);
                let parent = locus.tree.parents[node];
                (node, corner) = (parent, 1 + usize::from(locus.tree.children[parent][1] == node));
            }
            continue;
        }
        if corner == 0 && node == root {
            summed.move_root(locus, history, rng);
        } else if corner == 0 {
            summed.move_node(locus, node, history, rng);
        }
        let child = locus.tree.children[node][corner];
        (node, corner) = if summed.takes_part(locus, child) { (child, 0) } else { (node, corner + 1) };
    }
    loop {
        summed.combine(locus, node, &mut ignored);
        if node == root {
            break;
        }
        node = locus.tree.parents[node];
    }
}
