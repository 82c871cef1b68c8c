//! Several chains from different starts, advanced together, and what is kept of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::chain::{Chain, Placed};
use super::model::Model;
use super::start::Distances;
use crate::mcmc::data::Data;
use crate::mcmc::record::{ROWS, Thinned};
use crate::support::error::require;
use crate::support::random::Streams;
use crate::{Control, Result};

/// A trace has these first. `root_age`, `kappa` and `alpha` are means over the loci, and the others sums. Then
/// come the time that lineages spent in each deme, and the parameters.
pub const COLUMNS: [&str; 5] = ["root_age", "kappa", "alpha", "mutations", "migrations"];

/// Each chain keeps the roots' demes from at least this many sweeps.
const ROOTS: usize = 2000;

pub struct Record {
    pub trace: Thinned<Vec<f64>>,
    /// The deme of each locus's root.
    pub roots: Thinned<Vec<u8>>,
    draws: u64,
}

impl Record {
    fn add(&mut self, chain: &Chain) {
        self.trace.offer(self.draws, || row(chain));
        let root = |each: &Placed| each.paths.demes[each.sampler.locus.tree.root] as u8;
        self.roots.offer(self.draws, || chain.loci.iter().map(root).collect());
        self.draws += 1;
    }
}

fn row(chain: &Chain) -> Vec<f64> {
    let (mut row, share) = (vec![0.0; COLUMNS.len()], 1.0 / chain.loci.len() as f64);
    for Placed { sampler, .. } in &chain.loci {
        row[0] += share * sampler.locus.tree.ages[sampler.locus.tree.root];
        row[1] += share * sampler.locus.hky.kappa;
        row[2] += share * sampler.locus.alpha;
        row[3] += sampler.outline.mutations;
    }
    row[4] = chain.tally.count_migrations();
    row.reserve_exact(chain.demography.demes + chain.parameters.logs.len());
    row.extend(&chain.tally.lengths[..chain.demography.demes]);
    row.extend(chain.parameters.logs.iter().map(|log| log.exp()));
    row
}

pub struct Run {
    model: Model,
    /// Empty once any chain has saturated its sites.
    chains: Vec<(Chain, Record)>,
}

impl Run {
    /// `tips` has the deme of each tip of each locus.
    pub fn new(
        data: &[Arc<Data>],
        tips: &[Vec<usize>],
        model: Model,
        chains: u64,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        model.check()?;
        require!(model.split.is_some() || Distances::new(&model).all_can_meet(), "the lineages cannot meet");
        require!(
            !data.is_empty() && data.iter().all(|data| !data.is_dated()),
            "the chain needs undated loci"
        );
        require!(
            data.iter().map(|data| data.tips()).eq(tips.iter().map(Vec::len))
                && tips.iter().flatten().all(|&deme| deme < model.demes()),
            "each sequence needs a population"
        );
        let begin = |index| Chain::start(data, tips, &model, Streams::new(seed, index), control);
        let chains: Option<Vec<Chain>> = (0..chains).into_par_iter().map(begin).collect::<Result<_>>()?;
        let record = || Record { trace: Thinned::new(ROWS / 2), roots: Thinned::new(ROOTS), draws: 0 };
        Ok(Run { model, chains: chains.into_iter().flatten().map(|chain| (chain, record())).collect() })
    }

    /// Makes so many more sweeps in each chain. The moves adapt until the first sweep that is recorded.
    pub fn advance(&mut self, sweeps: u64, is_recorded: bool, control: &Control) -> Result<()> {
        let (done, count) = (AtomicU64::new(0), self.chains.len());
        self.chains.par_iter_mut().with_max_len(1).try_for_each(|(chain, record)| {
            chain.is_adapting &= !is_recorded;
            chain.shares_loci = chain.loci.len() > 1 && rayon::current_num_threads() > count;
            for _ in 0..sweeps {
                control.check()?;
                if chain.is_saturated() {
                    break;
                }
                chain.sweep(&self.model);
                if is_recorded {
                    record.add(chain);
                }
                control.report(done.fetch_add(1, Relaxed) as f64 / (sweeps as f64 * count as f64));
            }
            Ok(())
        })?;
        if self.chains.iter().any(|(chain, _)| chain.is_saturated()) {
            self.chains.clear();
        }
        Ok(())
    }

    /// Whether a tree grew so long that the sequences say nothing of it. There are then no records.
    pub fn is_saturated(&self) -> bool {
        self.chains.is_empty()
    }

    /// The children of each ancestor of a locus, from the youngest, in the last state of each chain.
    pub fn children(&self, locus: usize) -> Vec<u32> {
        let trees = self.chains.iter().map(|(chain, _)| &chain.loci[locus].sampler.locus.tree);
        trees.flat_map(|tree| tree.children[tree.tips..].as_flattened()).map(|&child| child as u32).collect()
    }

    /// Up to `most` evenly spaced rows of each chain from the recorded sweep `first` on, after the sweeps
    /// between them.
    pub fn gather<T: Copy>(
        &self,
        part: fn(&Record) -> &Thinned<Vec<T>>,
        first: u64,
        most: usize,
    ) -> (u64, Vec<T>) {
        let (mut sweeps, mut values) = (1, vec![]);
        for Thinned { stride, kept, .. } in self.chains.iter().map(|(_, record)| part(record)) {
            let rows = kept.get(first.div_ceil(*stride) as usize..).unwrap_or_default();
            let step = rows.len().div_ceil(most.max(1)).max(1);
            sweeps = stride * step as u64;
            values.extend(rows.iter().step_by(step).flatten());
        }
        (sweeps, values)
    }
}
