//! Simulates samples under the models of Hudson's `ms`.
//!
//! Every replicate has a random stream of its own, so it is the same however the work is divided.

mod demography;
mod mutations;
mod recombination;
mod scenario;
mod sequences;
mod summary;
mod sweep;

use std::ops::Range;

pub use scenario::Scenario;
pub use sequences::Sequences;
pub use summary::Summariser;

use crate::ms::command::Command;
use crate::support::random::{Rng, Streams};
use crate::tree::Genealogy;
use crate::{Control, Result};
use demography::Demography;
use mutations::Mutations;
use recombination::Recombining;

/// A command and a seed.
#[derive(Debug, Clone)]
pub struct Simulator {
    pub command: Command,
    streams: Streams,
}

/// One thread's working memory, for one simulator.
#[derive(Debug, Default)]
pub struct Workspace {
    scenario: Scenario,
    demography: Demography,
    recombining: Recombining,
    tree: Genealogy,
    mutations: Mutations,
}

/// One tree of a replicate, with its mutations.
pub struct Stretch<'a> {
    pub sites: Range<u32>,
    pub tree: &'a Genealogy,
    /// The number on the branch above each node but the root.
    pub mutations: &'a [u32],
}

/// What a replicate gives besides its stretches.
pub struct Replicate {
    /// The length of the branches that can mutate, as a mean over sites.
    pub length: f64,
    /// The rest of its stream.
    pub rng: Rng,
}

impl Simulator {
    /// Simulators with one seed are independent if their families differ.
    pub fn new(command: Command, seed: u64, family: u64) -> Result<Simulator> {
        if command.parameters.is_empty() {
            Scenario::default().set(&command, &[])?;
        }
        Ok(Simulator { command, streams: Streams::new(seed, family) })
    }

    /// Takes the parameters for the next replicate.
    pub fn prepare<'a>(&self, parameters: &[f64], space: &'a mut Workspace) -> Result<&'a Scenario> {
        if !parameters.is_empty() || space.scenario.samples.is_empty() {
            space.scenario.set(&self.command, parameters)?;
        }
        Ok(&space.scenario)
    }

    /// Simulates the replicate with this index under the prepared parameters, and visits its trees in order.
    /// Those without mutations may be passed over, unless the trees or their times are to be printed.
    pub fn replicate(
        &self,
        index: u64,
        space: &mut Workspace,
        control: &Control,
        mut visit: impl FnMut(&Scenario, Stretch) -> Result<()>,
    ) -> Result<Replicate> {
        let Workspace { scenario, demography, recombining, tree, mutations } = space;
        control.check()?;
        let (n, mut rng, recombines) =
            (self.command.sample_size, self.streams.at(index), scenario.recombines());
        if recombines {
            recombining.reset(scenario, n);
            demography.run(scenario, recombining, &mut rng, control)?;
        } else {
            tree.reset(n);
            demography.run(scenario, tree, &mut rng, control)?;
        }

        let (sweep, rate) =
            (&mut recombining.sweep, scenario.theta.filter(|_| scenario.fixed_sites.is_none()));
        let needs_every_tree = scenario.trees || scenario.times || scenario.minor_count > 1 || rate.is_none();
        mutations.begin_at_rate(rate.unwrap_or(0.0), &mut rng);
        // A fixed number of sites needs a first pass, for the length of the whole line.
        for first_pass in scenario.fixed_sites.into_iter().map(Some).chain([None]) {
            let mut whole = Some(0..scenario.sites);
            if recombines {
                sweep.rewind(n);
            }
            while let Some(sites) = if recombines { sweep.advance() } else { whole.take() } {
                if recombines {
                    control.check()?;
                    if !needs_every_tree && mutations.skip(scenario, &sites, sweep.length()) {
                        continue;
                    }
                    sweep.build(n, tree);
                }
                mutations.lay_out(scenario, &sites, tree)?;
                if first_pass.is_none() {
                    mutations.count(&mut rng)?;
                    visit(scenario, Stretch { sites, tree, mutations: &mutations.counts })?;
                }
            }
            if let Some(count) = first_pass {
                mutations.begin_with_count(count, &mut rng);
            }
        }
        Ok(Replicate { length: mutations.length, rng })
    }
}
