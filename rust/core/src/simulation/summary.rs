//! Statistics of simulated samples, straight from the numbers of mutations and sequences on each branch.

use super::{Simulator, Stretch, Workspace};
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
    /// For each sequence, the sum of a random tag for each mutated branch above it. Equal sums are one haplotype.
    tags: Vec<u64>,
    inherited: Vec<u64>,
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
        let Summariser { space, tally, below, tags, inherited } = self;
        let samples = &simulator.prepare(parameters, space)?.samples;
        require!(samples == statistics.samples(), "statistics need the same sample sizes in every replicate");
        let (groups, mut branches) = (statistics.groups(), 0);
        tally.reset(statistics);
        tags.clear();
        tags.resize(if statistics.needs_haplotypes() { simulator.command.sample_size } else { 0 }, 0);
        simulator.replicate(index, space, control, |scenario, Stretch { tree, mutations, .. }| {
            tree.count_below(groups, below);
            tally.add(statistics, below, mutations);
            tally.add_tree(statistics, tree, mutations, scenario.recombines());
            if !tags.is_empty() {
                inherited.resize(tree.times.len(), 0);
                for (node, &count) in mutations.iter().enumerate().rev() {
                    branches += 1;
                    let own = if count > 0 { scramble(branches) } else { 0 };
                    inherited[node] = inherited[tree.parents[node] as usize].wrapping_add(own);
                }
                tags.iter_mut().zip(&*inherited).for_each(|(tag, more)| *tag = tag.wrapping_add(*more));
            }
            Ok(())
        })?;
        tags.sort_unstable();
        tally.add_haplotypes(tags.chunk_by(|a, b| a == b).map(|same| same.len() as f64));
        tally.write(statistics, row);
        Ok(())
    }
}
