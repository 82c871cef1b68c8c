//! Statistics of simulated samples, straight from the numbers of mutations and sequences on each branch.

use super::{Simulator, Workspace};
use crate::statistics::{Statistics, Tally};
use crate::support::error::require;
use crate::support::random::scramble;
use crate::{Control, Result};

/// One thread's working memory, for one simulator.
#[derive(Debug, Default)]
pub struct Summariser {
    space: Workspace,
    tally: Tally,
    below: Vec<u32>,
    /// For each mutated branch of a recombining locus, its sequences in each group and its mutations.
    derived: Vec<u32>,
    sites: Vec<u32>,
    tags: Vec<u64>,
}

impl Summariser {
    /// Writes the statistics of one replicate to `row`.
    pub fn summarise(
        &mut self,
        simulator: &Simulator,
        index: u64,
        parameters: &[f64],
        statistics: &Statistics,
        row: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let samples = &simulator.prepare(parameters, &mut self.space)?.samples;
        require!(samples == statistics.samples(), "statistics need the same sample sizes in every replicate");
        let (mut replicate, n) =
            (simulator.draw(index, &mut self.space, control)?, simulator.command.sample_size);
        self.tally.reset(statistics);
        if self.space.scenario.recombines() {
            self.tally_graph(statistics, n);
        } else {
            self.tally_tree(statistics);
        }
        if statistics.needs_trees() {
            self.space.visit_trees(n, &mut replicate.rng, control, |scenario, stretch| {
                self.tally.add_tree(statistics, stretch.tree, stretch.mutations, scenario.recombines());
                Ok(())
            })?;
        }
        self.tally.write(statistics, row);
        Ok(())
    }

    #[inline(always)]
    fn tally_tree(&mut self, statistics: &Statistics) {
        let Summariser { space: Workspace { tree, mutations, .. }, tally, below, tags, .. } = self;
        tree.count_below(statistics.groups(), below);
        tally.add(statistics, below, &mutations.counts);
        if statistics.needs_haplotypes() {
            tags.clear();
            tags.extend(
                (1..)
                    .zip(&mutations.counts)
                    .map(|(branch, &count)| if count > 0 { scramble(branch) } else { 0 }),
            );
            tags.push(0);
            tally_haplotypes(tally, tags, tree.children.iter().copied());
        }
    }

    fn tally_graph(&mut self, statistics: &Statistics, sample_size: usize) {
        let Summariser { space, tally, below, derived, sites, tags } = self;
        let (nodes, hits, groups) =
            (space.recombining.store.nodes(), &space.mutations.hits, statistics.groups());
        let children = || nodes[sample_size..].iter().map(|node| node.children);
        derived.clear();
        derived.resize(hits.len() * groups.len(), 0);
        // The last group has the tips that the others leave, so one group needs no pass over the nodes.
        let last = groups.len() - 1;
        derived
            .chunks_exact_mut(groups.len())
            .zip(hits)
            .for_each(|(row, hit)| row[last] = nodes[hit.child as usize].tips);
        let mut first = 0;
        for (group, &size) in groups[..last].iter().enumerate().filter(|&(_, &size)| size > 0) {
            below.clear();
            below.resize(nodes.len(), 0);
            below[first..first + size as usize].fill(1);
            first += size as usize;
            for (node, [a, b]) in (sample_size..).zip(children()) {
                below[node] = below[a as usize] + below[b as usize];
            }
            for (row, hit) in derived.chunks_exact_mut(groups.len()).zip(hits) {
                row[group] = below[hit.child as usize];
                row[last] -= row[group];
            }
        }
        sites.clear();
        sites.extend(hits.iter().map(|hit| hit.count));
        tally.add(statistics, derived, sites);
        if statistics.needs_haplotypes() {
            tags.clear();
            tags.resize(nodes.len(), 0);
            hits.iter().for_each(|hit| tags[hit.child as usize] = scramble(u64::from(hit.child) + 1));
            tally_haplotypes(tally, tags, children());
        }
    }
}

/// `tags` has a random word for each node with a mutation above it, and `children` those of the last nodes.
/// A sequence inherits the sum of the words above it, and equal sums are one haplotype.
fn tally_haplotypes(
    tally: &mut Tally,
    tags: &mut [u64],
    children: impl DoubleEndedIterator<Item = [u32; 2]> + ExactSizeIterator,
) {
    let sample_size = tags.len() - children.len();
    for (node, pair) in (sample_size..tags.len()).zip(children).rev() {
        for child in pair {
            tags[child as usize] = tags[child as usize].wrapping_add(tags[node]);
        }
    }
    let sequences = &mut tags[..sample_size];
    sequences.sort_unstable();
    tally.add_haplotypes(sequences.chunk_by(|a, b| a == b).map(|same| same.len() as f64));
}
