//! One chain over all loci.

use std::sync::Arc;

use rayon::prelude::*;

use super::data::Data;
use super::draw::Draw;
use super::moves::Events;
use super::population::{Parameters, Population, total_pair_time};
use super::prior::{History, Specification};
use super::sampler::Sampler;
use super::start;
use crate::support::random::Streams;
use crate::{Control, Result};

pub struct Chain {
    pub loci: Vec<Sampler>,
    pub population: Population,
    pub sweeps: u64,
    /// Whether loci go to other threads. Each has its own random stream, so the draws are the same either
    /// way.
    pub shares_loci: bool,
}

/// Whether a tree is so long that its sites have forgotten their past, and its mutations would fill the
/// memory.
pub fn is_saturated(data: &Data, mutations: f64) -> bool {
    let most = 50_000 + 50 * (data.count_changes() + data.tips());
    mutations > most.min(Events::MOST / 4) as f64
}

impl Chain {
    /// A start of its own for each family of streams. There is none if the sites would be saturated.
    pub fn new(
        data: &[Arc<Data>],
        specification: &Specification,
        streams: Streams,
        control: &Control,
    ) -> Result<Option<Self>> {
        let mut rng = streams.at(0);
        let log_clock =
            specification.log_clock.nearest(start::guess_clock(&data[0]).ln() + rng.uniform() - 0.5);
        let begin = |(index, data): (usize, &Arc<Data>)| {
            let mut rng = streams.at(1 + index as u64);
            let locus = start::locus(data, specification, log_clock.exp(), &mut rng, control)?;
            let length: f64 = (0..locus.tree.root).map(|node| locus.tree.span(node)).sum();
            if is_saturated(data, locus.clock * length) {
                return Ok(None);
            }
            let mut sampler = Sampler::new(locus, rng);
            sampler.draw_histories(control)?;
            sampler.list_nodes();
            sampler.fill_rates();
            sampler.sort_events();
            sampler.pair_afresh(None);
            Ok(Some(sampler))
        };
        let Some(loci) = data.par_iter().enumerate().map(begin).collect::<Result<Option<Vec<_>>>>()? else {
            return Ok(None);
        };
        let mergers: usize = data.iter().map(|data| data.tips() - 1).sum();
        let log_size = (2.0 * total_pair_time(&loci) / mergers as f64).ln() + 2.0 * (rng.uniform() - 0.5);
        let log_size = specification.log_theta.nearest(log_size + log_clock) - log_clock;
        let mut parameters = Parameters {
            log_sizes: vec![log_size],
            log_clock,
            log_growth: 0.0,
            log_step: 0.0,
            jumps: vec![],
        };
        match &specification.history {
            History::Known(_) => {}
            History::Growth(prior) => parameters.log_growth = prior.nearest(rng.uniform()),
            History::Skyline { starts, log_step, .. } => {
                parameters.jumps = vec![false; starts.len() - 1];
                parameters.log_sizes.resize(starts.len(), log_size);
                parameters.log_step = log_step.nearest(-2.0 * rng.uniform());
            }
        }
        let mut chain = Chain {
            loci,
            population: Population::new(parameters, specification, rng),
            sweeps: 0,
            shares_loci: false,
        };
        chain.fit_ages_to_history();
        Ok(Some(chain))
    }

    /// Under strong growth the first tree may be impossibly old. Its part above the tips is shrunk until it
    /// is not.
    fn fit_ages_to_history(&mut self) {
        for each in &mut self.loci {
            let (tree, history) = (&mut each.locus.tree, &self.population.history);
            let base = tree.ages[..tree.tips].iter().copied().fold(0.0, f64::max);
            let oldest = history.inverse_hazard(history.hazard(base) + 100.0);
            let factor = (oldest - base) / (tree.ages[tree.root] - base);
            if 1e-12 < factor && factor < 1.0 {
                tree.ages
                    .iter_mut()
                    .filter(|age| **age > base)
                    .for_each(|age| *age = base + (*age - base) * factor);
            }
        }
    }

    pub fn is_saturated(&self) -> bool {
        self.loci.iter().any(|each| is_saturated(&each.locus.data, each.outline.mutations))
    }

    /// It ends with each tree's ancestors numbered from the youngest, and the outlines up to date.
    pub fn sweep(&mut self, specification: &Specification) {
        let Chain { loci, population, sweeps, shares_loci } = self;
        let each_locus = |loci: &mut [Sampler], work: &(dyn Fn(&mut Sampler) + Sync)| {
            if *shares_loci { loci.par_iter_mut().for_each(work) } else { loci.iter_mut().for_each(work) }
        };
        let is_dated = loci[0].locus.data.is_dated();
        if is_dated {
            population.scale_crown(loci, specification);
            population.scale_gaps(loci, specification);
        }
        each_locus(loci, &|each| each.move_locally(specification, &population.history));
        match &specification.history {
            History::Known(shape) if shape.is_constant() && !is_dated => {
                loci.iter_mut().for_each(|each| each.events.list_waits(&each.locus));
                population.move_size_given_orders(loci, specification, shape);
                let size = 2.0 * (-population.history.log_pair_rate(0.0)).exp();
                each_locus(loci, &|each| each.pair_afresh(Some(size)));
            }
            _ => {
                each_locus(loci, &|each| each.pair_afresh(None));
                population.move_given_trees(loci, specification);
                if is_dated {
                    population.move_clock(loci, specification);
                } else {
                    population.move_with_trees(loci, specification);
                }
            }
        }
        *sweeps += 1;
        if population.is_adapting && *sweeps % 16 == 0 {
            loci.iter_mut().for_each(Sampler::adapt);
        }
    }
}
