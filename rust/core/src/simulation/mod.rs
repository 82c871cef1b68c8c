//! Simulates samples under the models of Hudson's `ms`.
//!
//! Every replicate has a random stream of its own, so it is the same however the work is divided.

mod demography;
mod material;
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
use sweep::Sweep;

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
    sweep: Sweep,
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
        visit: impl FnMut(&Scenario, Stretch) -> Result<()>,
    ) -> Result<Replicate> {
        let mut replicate = self.draw(index, space, control)?;
        space.visit_trees(self.command.sample_size, &mut replicate.rng, control, visit)?;
        Ok(replicate)
    }

    /// Leaves a replicate's ancestry, and the mutations on each branch, in the workspace.
    #[inline(always)]
    fn draw(&self, index: u64, space: &mut Workspace, control: &Control) -> Result<Replicate> {
        let Workspace { scenario, demography, recombining, tree, mutations, .. } = space;
        control.check()?;
        let (n, mut rng) = (self.command.sample_size, self.streams.at(index));
        let length = if scenario.recombines() {
            recombining.reset(scenario, n);
            demography.run(scenario, recombining, &mut rng, control)?;
            mutations.on_graph(scenario, recombining.store.nodes(), n, &mut rng)?
        } else {
            tree.reset(n);
            demography.run(scenario, tree, &mut rng, control)?;
            mutations.on_tree(scenario, tree, &mut rng)?
        };
        Ok(Replicate { length, rng })
    }
}

impl Workspace {
    /// Visits the trees of the replicate that was last drawn.
    #[inline(always)]
    fn visit_trees(
        &mut self,
        sample_size: usize,
        rng: &mut Rng,
        control: &Control,
        mut visit: impl FnMut(&Scenario, Stretch) -> Result<()>,
    ) -> Result<()> {
        let Workspace { scenario, recombining, tree, mutations, sweep, .. } = self;
        if !scenario.recombines() {
            return visit(scenario, Stretch { sites: 0..scenario.sites, tree, mutations: &mutations.counts });
        }
        sweep.place(recombining.store.nodes(), &mutations.hits, sample_size, rng)?;
        sweep.visit(scenario, &mut recombining.store, sample_size, control, visit)
    }
}
