//! Moves each ancestor between the nearest events on its three branches. Mutations stretch with them.

use multiversion::multiversion;

use super::census::Census;
use super::model::Demography;
use super::paths::Paths;
use crate::mcmc::draw::Draw;
use crate::mcmc::moves::{step_within, stretch_branch};
use crate::mcmc::sampler::Sampler;
use crate::support::lanes;

/// The sampler's nodes must be listed and its rates filled, and the census must be up to date.
#[multiversion(targets = "simd")]
pub fn move_ages(sampler: &mut Sampler, paths: &mut Paths, census: &mut Census, demography: &Demography) {
    let Sampler { locus, order, rates, rng, .. } = sampler;
    let (split, ancestral, tips) = (demography.split, paths.ancestral(), locus.tree.tips);
    for &node in order.iter().rev().filter(|&&node| node >= tips) {
        let tree = &locus.tree;
        let (old, [a, b], is_root) = (tree.ages[node], tree.children[node], node == tree.root);
        let (deme, mut floor) =
            (paths.top(a), lanes::max(paths.settled(&tree.ages, a), paths.settled(&tree.ages, b)));
        if deme != paths.top(b) {
            floor = lanes::max(floor, split);
        }
        let (new, ceiling, mut log_ratio) = if is_root {
            let log_factor = 2.0 * (rng.uniform() - 0.5);
            (floor + (old - floor) * lanes::exp(log_factor), f64::INFINITY, log_factor)
        } else {
            let top = tree.ages[tree.parents[node]];
            let ceiling = paths.migrations[node].first().map_or(top, |migration| migration.age);
            let fewest = tree.mutations[node].len().min(tree.mutations[a].len()).min(tree.mutations[b].len());
            let new = step_within(old, floor, ceiling, 1.0 / (1.0 + 0.5 * fewest as f64).sqrt(), rng);
            (new, ceiling, stretch_branch(locus, rates, node, top - old, top - new))
        };
        if !(floor < new && new < ceiling) {
            continue;
        }
        for child in [a, b] {
            log_ratio += stretch_branch(locus, rates, child, old - tree.ages[child], new - tree.ages[child]);
        }
        // Between the two ages there is one lineage more if the node rises, and one fewer if it sinks.
        let (low, high, sinks) = (lanes::min(old, new), lanes::max(old, new), new < old);
        let mut hazard = 0.0;
        if low < split {
            let high = lanes::min(high, split);
            hazard += census.hazard(deme, [low, high], sinks, demography);
            // Above the root not even one lineage migrates.
            hazard += f64::from(u8::from(is_root)) * demography.exits[deme] * (high - low);
        }
        if high > split {
            hazard += census.hazard(ancestral, [lanes::max(low, split), high], sinks, demography);
        }
        log_ratio += if sinks { hazard } else { -hazard };
        let (from, to) = (paths.demes[node], if new < split { deme } else { ancestral });
        if from != to {
            log_ratio += (demography.mergers[to] / demography.mergers[from]).ln();
        }
        if rng.accept(log_ratio) {
            (locus.tree.ages[node], paths.demes[node]) = (new, to);
            census.move_merger(node, [from, to], new);
        }
    }
}
