//! Several chains from different starts, advanced together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::chain::Chain;
use super::data::Data;
use super::prior::{History, Specification};
use super::record::{Record, Snapshot, Wanted};
use crate::support::error::require;
use crate::support::random::Streams;
use crate::{Control, Result};

pub struct Run {
    specification: Specification,
    wanted: Wanted,
    /// Empty once any chain has saturated its sites.
    chains: Vec<(Chain, Record)>,
}

impl Run {
    pub fn new(
        data: &[Arc<Data>],
        specification: Specification,
        wanted: Wanted,
        chains: u64,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        check(data, &specification, &wanted)?;
        let begin = |index| Chain::new(data, &specification, Streams::new(seed, index), control);
        let chains: Option<Vec<Chain>> = (0..chains).into_par_iter().map(begin).collect::<Result<_>>()?;
        let chains = chains.into_iter().flatten().map(|chain| (chain, Record::new(&wanted))).collect();
        Ok(Run { specification, wanted, chains })
    }

    /// Makes so many more sweeps in each chain. The moves adapt until the first sweep that is recorded.
    pub fn advance(&mut self, sweeps: u64, is_recorded: bool, control: &Control) -> Result<()> {
        let Run { specification, wanted, chains } = self;
        let (done, count) = (AtomicU64::new(0), chains.len());
        chains.par_iter_mut().with_max_len(1).try_for_each(|(chain, record)| {
            chain.population.is_adapting &= !is_recorded;
            chain.shares_loci = chain.loci.len() > 1 && rayon::current_num_threads() > count;
            for sweep in 1..=sweeps {
                control.check()?;
                if chain.is_saturated() {
                    break;
                }
                chain.sweep(specification);
                if is_recorded {
                    record.add(chain, wanted);
                }
                if sweep % 16 == 0 {
                    control.report(done.fetch_add(16, Relaxed) as f64 / (sweeps as f64 * count as f64));
                }
            }
            Ok(())
        })?;
        if chains.iter().any(|(chain, _)| chain.is_saturated()) {
            chains.clear();
        }
        Ok(())
    }

    /// Whether a tree grew so long that the sequences say nothing of it. There are then no records.
    pub fn is_saturated(&self) -> bool {
        self.chains.is_empty()
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.chains.iter().map(|(_, record)| record)
    }

    /// Ends the run, and gives each chain's snapshots from the recorded sweep `first` on.
    pub fn take_snapshots(&mut self, first: u64) -> Vec<Snapshot> {
        let later = |(_, Record { snapshots, .. }): (Chain, Record)| {
            snapshots.kept.into_iter().skip((first / snapshots.stride) as usize)
        };
        self.chains.drain(..).flat_map(later).collect()
    }
}

fn check(data: &[Arc<Data>], specification: &Specification, wanted: &Wanted) -> Result<()> {
    require!(!data.is_empty(), "the chain needs a locus");
    let (is_dated, tips) = (data[0].is_dated(), data[0].tips());
    require!(data.iter().all(|data| data.is_dated() == is_dated), "all loci must have dates, or none");
    require!(
        is_dated || !specification.log_clock.is_free() && specification.log_clock.nearest(0.0) == 0.0,
        "a clock rate needs dated sequences"
    );
    let is_group =
        |group: &Vec<usize>| group.is_sorted_by(|a, b| a < b) && group.last().is_some_and(|&tip| tip < tips);
    require!(wanted.groups.iter().all(is_group), "a group must list some of the sequences, in order");
    require!(
        wanted.lineages.is_sorted() && wanted.lineages.iter().all(|level| (1..tips).contains(level)),
        "numbers of lineages must rise from 1 to below the number of sequences"
    );
    match &specification.history {
        History::Known(_) => {}
        History::Growth(prior) => {
            require!(prior.is_free() && prior.nearest(0.0) > 0.0, "growth must have a range from 0 up")
        }
        History::Skyline { starts, jump, .. } => {
            require!(
                0.0 < jump.chance && jump.chance < 1.0 && jump.sd > 0.0,
                "jumps need a chance and a size"
            );
            require!(specification.log_theta.is_free(), "θ cannot be fixed in a skyline");
            require!(
                starts.len() > 1 && starts[0] == 0.0 && starts.is_sorted_by(|a, b| a < b),
                "a skyline's cells must start at 0 and go back in time"
            );
        }
    }
    Ok(())
}
