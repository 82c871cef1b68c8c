//! The mean-field proposal: a whole timed genealogy, drawn from the root down from nearly its posterior.
//!
//! Each mutation founds a *pool*, the lineages whose newest mutation it is. Going back, a pool gains a lineage
//! when a child pool *joins* it, and each coalescence closes one of the *gaps* between its lineages. Pools
//! interact only through the number of lineages in all. With that replaced by its mean, the likelihood
//! factors over the gene tree into tables that can be sampled. Two steps mend what that leaves out: a choice
//! among `candidates` within a pool, and a change of `pace` in the whole. `docs/methods.md` has the formulas.
//!
//! Within this module, time is in 2N generations.

mod batch;
mod block;
mod candidates;
mod crowding;
mod density;
mod front;
mod genealogy;
mod grid;
mod pace;
mod pilot;
mod pool;
mod tables;
mod walk;

use rayon::prelude::*;

use crate::infinite_sites::importance::sampler::{
    Detail, Draws, RootChances, RootMixture, RootedProposal, Scratch, Target,
};
use crate::support::error::require;
use crate::support::lanes::LANES;
use crate::support::random::Rng;
use crate::tree::{GeneTree, Shapes};
use crate::{Control, Result};
use batch::Batch;
use crowding::Crowding;
use grid::Grid;
use pace::{Pace, Remaining};
use pilot::Pilot;
use pool::Pool;
use tables::Tables;

const MAX_EVENTS: usize = 1 << batch::SLOT_BITS;
const MAX_BYTES: usize = 4_000_000_000;

pub struct MeanField {
    tree: GeneTree,
    shapes: Shapes,
    target: Target,
    events: usize,
    /// The factors of the target's density that no draw changes.
    log_constant: f64,
    grid: Grid,
    crowding: Crowding,
    pace: Pace,
    /// At each node, the log intensity of one gap's closing, and for each shape the log mass that is done.
    log_gap: Vec<f64>,
    log_masses: Vec<Vec<f64>>,
    /// Children's pools come before their parents'.
    pools: Vec<Pool>,
    /// For each shape, its pool, and the child that it leaves out of it.
    uses: Vec<(usize, Option<usize>)>,
    /// The time of a virtual mutation above the root: a table for each root shape, and which one that is.
    origins: Tables,
    origin_of: Vec<u32>,
}

impl MeanField {
    /// Fits the proposal. An `effort` above 1 takes that many times the set-up, for a somewhat higher ESS.
    pub fn fit(
        tree: &GeneTree,
        theta: f64,
        growth: f64,
        effort: usize,
        seed: u64,
        control: &Control,
    ) -> Result<RootMixture<MeanField>> {
        require!((1e-12..=1e12).contains(&theta), "θ must lie between 1e-12 and 1e12, not {theta}");
        require!((0.0..=1e12).contains(&growth), "growth must lie between 0 and 1e12, not {growth}");
        let (sample_size, mutations, events) = (tree.sample_size(), tree.num_mutations(), tree.num_events());
        require!(
            events < MAX_EVENTS,
            "the sampler takes at most {MAX_EVENTS} sequences and mutations together"
        );
        let (shapes, grid) = (Shapes::new(tree), Grid::new(sample_size, mutations, theta, growth / 2.0));
        let bytes = grid.len() * shapes.all.iter().map(pool::bytes_per_node).sum::<usize>();
        require!(
            bytes <= MAX_BYTES,
            "the sampler's tables would take about {:.0} GB, over its limit of {} GB{}",
            bytes as f64 / 1e9,
            MAX_BYTES / 1_000_000_000,
            if tree.is_rooted() { "" } else { "; with a known root they are far smaller" }
        );
        let (classes, mut origin_of) = (shapes.root_classes(), vec![0; shapes.all.len()]);
        (0..).zip(&classes).for_each(|(table, class)| origin_of[shapes.roots[class[0]]] = table);
        let (mut hosts, mut uses) = (vec![], Vec::<(usize, _)>::new());
        for shape in &shapes.all {
            uses.push(
                shape.part_of.map_or((hosts.len(), None), |(whole, child)| (uses[whole].0, Some(child))),
            );
            hosts.extend(shape.part_of.is_none().then_some(shape));
        }
        let crowding = Crowding::new(&grid, sample_size);
        let open = crowding.open_shares();
        let mut rooted = MeanField {
            tree: tree.clone(),
            target: Target { theta, growth, sample_size, mutations },
            events,
            log_constant: (2..=sample_size).map(|k| (k as f64 / 2.0).ln()).sum::<f64>()
                + (mutations + 1) as f64 * grid.mutation.ln()
                + (events + 1) as f64 * grid.step.ln(),
            crowding,
            pace: Pace::new(grid.len()),
            log_gap: vec![],
            log_masses: vec![vec![]; uses.len()],
            uses,
            pools: hosts.par_iter().map(|shape| Pool::new(shape, &open)).collect(),
            origins: Tables::new(classes.len(), grid.len()),
            origin_of,
            shapes,
            grid,
        };
        let chances = Pilot::new(&mut rooted, seed, control).run(effort.max(1))?;
        Ok(RootMixture { rooted: rooted.into(), chances })
    }

    /// Fills every table from the present fields. Pools of one height do not depend on each other.
    fn tabulate(&mut self, control: &Control) -> Result<()> {
        self.log_gap = self.crowding.log_gap(&self.grid);
        let (grid, log_gap, done) = (&self.grid, &self.log_gap, &mut self.log_masses);
        let (mut heights, mut users) = (vec![0; self.pools.len()], vec![vec![]; self.pools.len()]);
        for (index, (shape, &(pool, without))) in self.shapes.all.iter().zip(&self.uses).enumerate() {
            let above_children = shape.children.iter().map(|&(child, _)| heights[self.uses[child].0] + 1);
            heights[pool] = above_children.fold(heights[pool], usize::max);
            users[pool].push((index, without));
        }
        let mut pools: Vec<_> = heights.into_iter().zip(self.pools.iter_mut().zip(users)).collect();
        pools.sort_by_key(|&(height, _)| height);
        for level in pools.chunk_by_mut(|a, b| a.0 == b.0) {
            let filled = level.par_iter_mut().map(|(_, (pool, users))| {
                control.check()?;
                pool.tabulate(grid, log_gap, done);
                Ok(users
                    .iter()
                    .map(|&(shape, without)| (shape, pool.log_mass(without, grid.len())))
                    .collect())
            });
            for (shape, log_mass) in filled.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten() {
                done[shape] = log_mass;
            }
        }
        for (table, class) in self.shapes.root_classes().iter().enumerate() {
            tabulate_origin(&mut self.origins, table, grid, &done[self.shapes.roots[class[0]]]);
        }
        Ok(())
    }

    /// Draws a genealogy into `batch` for each root in `draws`, and sets its weight.
    fn weigh(&self, rng: &mut Rng, batch: &mut Batch, illegal: f64, draws: &mut Draws) {
        draws.log_weights.resize(draws.roots.len(), 0.0);
        walk::walk(self, &draws.roots, rng, batch, &mut draws.log_weights);
        density::add_target(self, batch, illegal, &mut draws.log_weights);
    }

    /// What a genealogy has before its first event.
    fn whole(&self) -> Remaining {
        Remaining { lineages: self.target.sample_size as f64, mutations: self.target.mutations as f64 }
    }

    /// The shapes in which anything happens, parents first.
    fn eventful_shapes(&self) -> impl Iterator<Item = usize> {
        (0..self.uses.len()).rev().filter(|&shape| self.shapes.all[shape].num_events() > 0)
    }

    /// Adds up a number for each shape into one for each pool.
    fn by_pool(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.pools.len()];
        self.uses.iter().zip(values).for_each(|(&(pool, _), value)| sums[pool] += value);
        sums
    }

    /// The expected number of visits to each pool in one draw.
    fn visit_chances(&self, chances: &RootChances) -> Vec<f64> {
        let mut visits = vec![0.0; self.uses.len()];
        self.shapes.roots.iter().enumerate().for_each(|(root, &shape)| visits[shape] += chances.of(root));
        for (index, shape) in self.shapes.all.iter().enumerate().rev() {
            shape
                .children
                .iter()
                .for_each(|&(child, members)| visits[child] += members as f64 * visits[index]);
        }
        self.by_pool(visits)
    }
}

#[multiversion::multiversion(targets = "simd")]
fn tabulate_origin(origins: &mut Tables, table: usize, grid: &Grid, done: &[f64]) {
    let mut log_rate: Vec<f64> =
        done.iter().zip(&grid.times).map(|(mass, time)| mass - grid.mutation * time).collect();
    origins.integrate(table, grid, &mut log_rate, &mut vec![0.0; grid.len()]);
}

impl RootedProposal for MeanField {
    fn target(&self) -> Target {
        self.target
    }

    fn block_size(&self) -> usize {
        // About 16 MB of events at most, and no more draws than step together.
        ((1 << 19) / self.events).next_power_of_two().clamp(LANES, front::WIDTH)
    }

    fn draw(
        &self,
        detail: Detail,
        rng: &mut Rng,
        scratch: &mut Scratch,
        draws: &mut Draws,
        _: &Control,
    ) -> Result<()> {
        let batch = scratch.get();
        self.weigh(rng, batch, 0.0, draws);
        if detail >= Detail::Lineages {
            genealogy::list_lineages(self, batch, draws);
        }
        if detail >= Detail::Times {
            genealogy::list_times(self, batch, draws);
        }
        if detail == Detail::Events {
            genealogy::list_events(self, batch, rng, draws);
        }
        Ok(())
    }
}
