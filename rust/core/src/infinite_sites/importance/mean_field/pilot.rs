//! Fits the fields and the roots' chances to pilot draws, which are then discarded.
//!
//! Most rounds run on small tables. Only when the fields have settled do the pools grow, and those that
//! only unlikely roots visit grow less.

use rayon::prelude::*;

use super::MeanField;
use super::batch::{Batch, Keys, is_join};
use super::candidates::{self, Trial};
use super::pace::Evidence;
use super::pool::{Plan, Pool};
use crate::infinite_sites::importance::sampler::{Draws, RootChances, RootedProposal};
use crate::support::lanes::{floor, max};
use crate::support::random::stream;
use crate::support::workers::Workers;
use crate::{Control, Result};

/// The states in a base block during the early rounds.
const SMALL_STATES: usize = 24;

/// States times nodes over all base blocks, at which they take about 200 MB.
const MAX_CELLS: usize = 5_000_000;

const MAX_ROUNDS: usize = 30;
const ROUND_DRAWS: usize = 128;

/// A root whose log-likelihood is this far below the best is tried only in the rounds that try them all.
const HOPELESS: f64 = 15.0;

/// On small tables nearly every large genealogy has an impossible step somewhere. Pilot weights only mark it
/// down, or they would say nothing about the roots.
const ILLEGAL: f64 = 0.5;

const USUAL_DISAGREEMENT: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// The fields are only a guess, so its weights would say little about the roots.
    First,
    EveryRoot,
    Usual,
    /// On the full tables, with every root.
    Rehearsal,
}

/// One event in a pool that has fields.
struct Change {
    pool: u32,
    block: u16,
    /// The first node after it.
    node: u16,
    /// 1 / (lineages after it) for a join, and 0 for a closing.
    pull: f32,
}

/// What a batch of pilot draws showed.
#[derive(Default)]
struct Observed {
    draws: Draws,
    /// To each pool.
    visits: Vec<f64>,
    changes: Vec<Change>,
    /// Each draw's coalescences older than each node.
    older: Vec<f64>,
    /// The mutations older than each node, summed over the same draws.
    older_mutations: Vec<f64>,
    /// For each pool, summed over its visits.
    disagreements: Vec<f64>,
    evidence: Evidence,
}

pub struct Pilot<'a> {
    model: &'a mut MeanField,
    chances: RootChances,
    workers: Workers<Batch>,
    seed: u64,
    /// Streams count down, as the sampler's count up.
    next_stream: u64,
    control: &'a Control,
}

impl<'a> Pilot<'a> {
    pub fn new(model: &'a mut MeanField, seed: u64, control: &'a Control) -> Pilot<'a> {
        let chances = RootChances::new(model.shapes.root_classes());
        Pilot { model, chances, workers: Workers::default(), seed, next_stream: u64::MAX, control }
    }

    /// Leaves the model tabulated. `effort` multiplies both the tables' size and the pilot draws.
    pub fn run(mut self, effort: usize) -> Result<RootChances> {
        let count = effort * ROUND_DRAWS;
        self.model.pools.par_iter_mut().for_each(|pool| pool.grow(pool.plan(SMALL_STATES)));
        self.settle(count)?;
        self.grow(effort);
        self.model.tabulate(self.control)?;
        self.rehearse(2 * count)?;
        self.model.tabulate(self.control)?;
        if !self.chances.is_known() {
            self.chances.discount(0.5);
            self.observe(Round::Usual, 2 * count)?;
            self.chances.update(0.8);
        }
        Ok(self.chances)
    }

    /// Rounds on small tables, until the fields fit or only the pilot's noise still moves them.
    fn settle(&mut self, count: usize) -> Result<()> {
        let mut previous = f64::INFINITY;
        let rounds = [Round::First, Round::EveryRoot].into_iter().chain(std::iter::repeat(Round::Usual));
        for round in rounds.take(MAX_ROUNDS) {
            self.model.tabulate(self.control)?;
            let observed = self.observe(round, count)?;
            let misfit = self.refit(observed, count, 0.8);
            self.chances.update(0.4);
            self.chances.discount(0.5);
            let is_noise = misfit < 3.0 && misfit > 0.7 * previous;
            if round != Round::First && (misfit < 1.5 || is_noise) {
                break;
            }
            previous = misfit;
        }
        Ok(())
    }

    /// A round on the full tables, which also settles the pace and each pool's number of candidates.
    fn rehearse(&mut self, count: usize) -> Result<()> {
        let mut events = vec![1; self.model.pools.len()];
        for (shape, &(pool, _)) in self.model.shapes.all.iter().zip(&self.model.uses) {
            events[pool] = events[pool].max(shape.num_events());
        }
        for (pool, &events) in self.model.pools.iter_mut().zip(&events) {
            if pool.has_fields() && events <= candidates::MAX_EVENTS {
                pool.candidates = 2;
            }
        }
        let observed = self.observe(Round::Rehearsal, count)?;
        self.chances.update(0.5);

        let mut evidence = Evidence::default();
        observed.iter().for_each(|observed| evidence.add(&observed.evidence));
        self.model.pace.fit(&evidence);

        let expected_visits = self.model.visit_chances(&self.chances);
        let trial = |pool: usize| {
            let visits: f64 = observed.iter().map(|observed| observed.visits[pool]).sum();
            let total: f64 = observed.iter().map(|observed| observed.disagreements[pool]).sum();
            // One made-up visit speaks for a pool that the pilot has hardly seen.
            let made_up = if self.model.pools[pool].candidates > 1 { USUAL_DISAGREEMENT } else { 0.0 };
            let disagreement = (total + made_up) / (visits + 1.0);
            Trial { events: events[pool] as f64, visits: expected_visits[pool], disagreement }
        };
        let trials: Vec<Trial> = (0..events.len()).map(trial).collect();
        let counts = candidates::allocate(&trials, self.model.events as f64);
        self.model.pools.iter_mut().zip(counts).for_each(|(pool, count)| pool.candidates = count);
        self.refit(observed, count, 0.7);
        Ok(())
    }

    /// Enlarges the pools in proportion to their visits. Longer genealogies take longer to draw, and so repay
    /// larger tables.
    fn grow(&mut self, effort: usize) {
        let (visits, nodes) = (self.model.visit_chances(&self.chances), self.model.grid.len());
        let mut budget = effort * (4 * self.model.events).clamp(600, 2000);
        let plans = loop {
            let plan = |(pool, visits): (&Pool, &f64)| {
                pool.plan((budget as f64 * (2.0 * visits).sqrt().min(1.0)) as usize)
            };
            let plans: Vec<Plan> = self.model.pools.iter().zip(&visits).map(plan).collect();
            if budget <= SMALL_STATES
                || plans.iter().map(Plan::states).sum::<usize>() * nodes <= effort * MAX_CELLS
            {
                break plans;
            }
            budget = budget * 2 / 3;
        };
        self.model.pools.par_iter_mut().zip(plans).for_each(|(pool, plan)| pool.grow(plan));
    }

    /// Draws `count` genealogies by the roots' chances, and one more with each root that the round tries.
    fn observe(&mut self, round: Round, count: usize) -> Result<Vec<Observed>> {
        let (each, within) = match round {
            Round::First => (0, 0.0),
            Round::Usual => (1, HOPELESS),
            Round::EveryRoot | Round::Rehearsal => (1, f64::INFINITY),
        };
        let roots = self.chances.pilot_roots(count, each, within, &mut stream(self.seed, self.next_stream));
        let batches: Vec<&[u32]> = roots.chunks(self.model.block_size().min(64)).collect();
        let (model, first_stream) = (&*self.model, self.next_stream - 1);
        let observed = self.workers.map(
            batches.len(),
            self.control,
            || true,
            |index, batch| {
                let mut draws = Draws { roots: batches[index].to_vec(), ..Draws::default() };
                model.weigh(&mut stream(self.seed, first_stream - index as u64), batch, ILLEGAL, &mut draws);
                let by_chance = count.saturating_sub(index * batches[0].len()).min(draws.roots.len());
                let mut observed = summarise(model, batch, draws, by_chance);
                if round == Round::Rehearsal {
                    observed.evidence = Evidence::of(model, batch, by_chance);
                }
                Ok(observed)
            },
        )?;
        self.next_stream = first_stream - batches.len() as u64;
        observed.iter().for_each(|observed| self.chances.observe(&observed.draws));
        Ok(observed)
    }

    /// Moves every field part of the way to its mean under the present tables, and returns the misfit.
    fn refit(&mut self, observed: Vec<Observed>, count: usize, damping: f64) -> f64 {
        let (nodes, model) = (self.model.grid.len(), &mut *self.model);
        let room =
            |pool: &Pool| vec![[0.0; 2]; if pool.has_fields() { pool.blocks.len() * nodes } else { 0 }];
        let mut steps: Vec<Vec<[f64; 2]>> = model.pools.iter().map(room).collect();
        for change in observed.iter().flat_map(|observed| &observed.changes) {
            let step = &mut steps[change.pool as usize][change.block as usize * nodes + change.node as usize];
            step[0] += if change.pull > 0.0 { 1.0 } else { -1.0 };
            step[1] += f64::from(change.pull);
        }
        let mut misfit = 0.0;
        for (index, (pool, steps)) in model.pools.iter_mut().zip(&steps).enumerate() {
            let visits: f64 = observed.iter().map(|observed| observed.visits[index]).sum();
            if visits > 0.0 && pool.has_fields() {
                // Few visits give a noisy mean, so they move the fields less.
                let damping = damping * visits / (visits + 1.0);
                misfit += pool.refit(steps, visits, damping) * visits / count as f64;
            }
        }
        let mean_mutations = |node: usize| {
            observed.iter().map(|observed| observed.older_mutations[node]).sum::<f64>() / count as f64
        };
        let mutations: Vec<f64> = (0..nodes).map(mean_mutations).collect();
        let older = observed.into_iter().flat_map(|observed| observed.older).collect();
        misfit += model.crowding.refit(&model.grid, older, damping);
        model.pace.follow(&model.crowding.older, &mutations);
        misfit
    }
}

/// The shared field is fitted to the first `by_chance` draws alone, as the rest overstate unlikely roots.
fn summarise(model: &MeanField, batch: &Batch, draws: Draws, by_chance: usize) -> Observed {
    let (nodes, codec) = (model.grid.len(), Keys::new(&model.grid));
    let has_fields: Vec<bool> = model.pools.iter().map(|pool| pool.has_fields()).collect();
    let (mut changes, mut older) = (vec![], vec![]);
    let (mut closings, mut joins) = (vec![0_u32; nodes], vec![0_u32; nodes]);
    for draw in 0..draws.roots.len() {
        closings.fill(0);
        for (key, actor, lineages) in batch.history(draw, model.events) {
            let node = floor(max(codec.position(key) + 1.0, 0.5));
            let pool = model.uses[batch.shapes[actor.visit()] as usize].0;
            closings[node] += u32::from(!is_join(key));
            joins[node] += u32::from(is_join(key) & (draw < by_chance));
            if has_fields[pool] {
                let pull = if is_join(key) { 1.0 / lineages as f32 } else { 0.0 };
                changes.push(Change { pool: pool as u32, block: actor.block(), node: node as u16, pull });
            }
        }
        if draw < by_chance {
            let mut left = model.target.sample_size as u32 - 1;
            older.extend(closings.iter().map(|closed| {
                left -= closed;
                f64::from(left)
            }));
        }
    }
    let mut left = (by_chance * model.target.mutations) as f64;
    let older_mutations = joins.into_iter().map(|joined| {
        left -= f64::from(joined);
        left
    });
    Observed {
        older_mutations: older_mutations.collect(),
        disagreements: model.by_pool(batch.disagreements.iter().copied()),
        evidence: Evidence::default(),
        draws,
        visits: model.by_pool(batch.visits.iter().map(|visits| visits.len() as f64)),
        changes,
        older,
    }
}
