//! Moves each node between its neighbours. The mutations on its branches stretch with them.

use multiversion::multiversion;

use crate::mcmc::draw::Draw;
use crate::mcmc::lineages::Lineages;
use crate::mcmc::locus::{Locus, Rates};
use crate::model::SizeHistory;
use crate::support::lanes;
use crate::support::random::Rng;

/// A symmetric proposal between `low` and `high`, at most `reach` of that range away. `reach` is at most 1.
#[inline(always)]
pub fn step_within(old: f64, low: f64, high: f64, reach: f64, rng: &mut Rng) -> f64 {
    let new = old + (high - low) * reach * (2.0 * rng.uniform() - 1.0);
    let new = lanes::max(new, 2.0 * low - new);
    lanes::min(new, 2.0 * high - new)
}

/// The change in log density if the branch above `node` goes from one length to another.
#[inline(always)]
pub fn stretch_branch(locus: &Locus, rates: &Rates, node: usize, old: f64, new: f64) -> f64 {
    let waiting = locus.clock * rates.on_branch[node] * (new - old);
    match locus.tree.mutations[node].len() {
        0 => -waiting,
        count => count as f64 * lanes::ln(new / old) - waiting,
    }
}

/// `order` lists every node, and `rates` and `lineages` must be up to date for them.
#[multiversion(targets = "simd")]
pub fn move_ages(
    locus: &mut Locus,
    order: &[usize],
    rates: &Rates,
    lineages: &mut Lineages,
    history: &SizeHistory,
    rng: &mut Rng,
) {
    for &node in order.iter().rev() {
        let (tree, old) = (&locus.tree, locus.tree.ages[node]);
        let top = if node == tree.root { f64::INFINITY } else { tree.ages[tree.parents[node]] };
        let (new, mut log_ratio) = if node < tree.tips {
            let Some(&[low, high]) = locus.data.ages.get(node).filter(|range| range[0] < range[1]) else {
                continue;
            };
            (step_within(old, low, lanes::min(high, top), 1.0, rng), 0.0)
        } else {
            let [a, b] = tree.children[node];
            let floor = lanes::max(tree.ages[a], tree.ages[b]);
            let fewest = tree.mutations[node].len().min(tree.mutations[a].len()).min(tree.mutations[b].len());
            let reach = 1.0 / (1.0 + 0.5 * fewest as f64).sqrt();
            let (new, mut log_ratio) = if node == tree.root {
                let log_factor = 3.0 * reach * (rng.uniform() - 0.5);
                (floor + (old - floor) * lanes::exp(log_factor), log_factor)
            } else {
                (step_within(old, floor, top, reach, rng), 0.0)
            };
            for child in [a, b] {
                log_ratio +=
                    stretch_branch(locus, rates, child, old - tree.ages[child], new - tree.ages[child]);
            }
            if new <= floor {
                continue;
            }
            (new, log_ratio + history.log_pair_rate(new) - history.log_pair_rate(old))
        };
        if node != tree.root {
            log_ratio += stretch_branch(locus, rates, node, top - old, top - new);
        }
        let level = history.hazard(new);
        if 0.0 < new && new < top && rng.accept(log_ratio - lineages.cost(node, level)) {
            locus.tree.ages[node] = new;
            lineages.shift(node, level);
        }
    }
}
