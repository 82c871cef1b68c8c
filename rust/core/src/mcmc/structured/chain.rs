//! One chain over all loci.

use std::sync::Arc;

use rayon::prelude::*;

use super::ages::move_ages;
use super::census::Census;
use super::graft::Graft;
use super::model::{Demography, Model};
use super::pairing::Pairing;
use super::parameters::Parameters;
use super::paths::{Paths, Step};
use super::repaint::Repaint;
use super::start::Distances;
use super::tally::Tally;
use super::window::Window;
use crate::mcmc::chain::{self, is_saturated};
use crate::mcmc::data::Data;
use crate::mcmc::draw::Draw;
use crate::mcmc::sampler::Sampler;
use crate::support::random::{Rng, Streams};
use crate::{Control, Result};

/// How often a sweep redraws the demes, and how often it then moves any split.
const REPAINTS: usize = 2;
const SPLIT_MOVES: usize = 2;

/// One locus with its demes, and the working memory of their moves.
pub struct Placed {
    pub sampler: Sampler,
    pub paths: Paths,
    pub steps: Vec<Step>,
    pub spare_paths: Paths,
    pub spare_steps: Vec<Step>,
    census: Census,
    pairing: Pairing,
    repaint: Repaint,
}

impl Placed {
    pub fn new(sampler: Sampler, paths: Paths) -> Self {
        let mut steps = vec![];
        paths.list_steps(&sampler.locus.tree.ages, &mut steps);
        Placed {
            sampler,
            paths,
            steps,
            spare_paths: Paths::default(),
            spare_steps: vec![],
            census: Census::default(),
            pairing: Pairing::default(),
            repaint: Repaint::default(),
        }
    }

    pub fn move_mutations(&mut self, model: &Model, demography: &Demography) {
        self.census.fill(&self.sampler.locus.tree, &self.paths);
        let mut graft = Graft { paths: &mut self.paths, census: &mut self.census, demography };
        self.sampler.move_mutations(&model.specification, &mut |tree, nodes, log_ratio, rng| {
            graft.decide(tree, nodes, log_ratio, rng)
        });
    }

    /// This and `pair_afresh` need the nodes listed and the rates filled.
    pub fn move_ages(&mut self, demography: &Demography) {
        self.census.fill(&self.sampler.locus.tree, &self.paths);
        move_ages(&mut self.sampler, &mut self.paths, &mut self.census, demography);
    }

    pub fn pair_afresh(&mut self, demography: &Demography) {
        self.pairing.update(&mut self.sampler, &mut self.paths, demography);
    }

    pub fn repaint(&mut self, demography: &Demography) {
        let Sampler { locus, rng, .. } = &mut self.sampler;
        self.repaint.update(&locus.tree, &mut self.paths, demography, rng);
        self.paths.list_steps(&locus.tree.ages, &mut self.steps);
    }

    /// The log ratio of the mutations' densities at the sampler's proposed ages and at its present ones.
    pub fn weigh_proposed_ages(&self) -> f64 {
        let Sampler { locus, outline, proposed, .. } = &self.sampler;
        let density = |ages: &[f64]| outline.log_spans(ages) - locus.clock * outline.exposure(ages);
        density(proposed) - density(&locus.tree.ages)
    }

    pub fn adopt_spare_paths(&mut self) {
        std::mem::swap(&mut self.paths, &mut self.spare_paths);
        std::mem::swap(&mut self.steps, &mut self.spare_steps);
    }

    /// Gives every event a new age, by a function that keeps their order.
    pub fn move_ages_to(&mut self, new: impl Fn(f64) -> f64) {
        let nodes = self.sampler.locus.tree.ages.iter_mut();
        let migrations = self.paths.migrations.iter_mut().flatten().map(|migration| &mut migration.age);
        nodes.chain(migrations).for_each(|age| *age = new(*age));
        self.steps.iter_mut().for_each(|step| step.age = new(step.age));
    }
}

pub struct Chain {
    pub loci: Vec<Placed>,
    pub parameters: Parameters,
    pub demography: Demography,
    pub tally: Tally,
    pub proposed: Tally,
    pub window: Window,
    pub rng: Rng,
    pub sweeps: u64,
    pub is_adapting: bool,
    /// Whether loci go to other threads. The draws are the same either way.
    pub shares_loci: bool,
}

impl Chain {
    pub fn new(loci: Vec<Placed>, model: &Model, logs: Vec<f64>, rng: Rng) -> Self {
        let mut chain = Chain {
            loci,
            demography: Demography::new(model, &logs),
            parameters: Parameters::new(model, logs),
            tally: Tally::default(),
            proposed: Tally::default(),
            window: Window::default(),
            rng,
            sweeps: 0,
            is_adapting: true,
            shares_loci: false,
        };
        chain.count_events();
        chain
    }

    /// A start of its own for each family of streams. There is none if the sites would be saturated.
    pub fn start(
        data: &[Arc<Data>],
        tips: &[Vec<usize>],
        model: &Model,
        streams: Streams,
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(pooled) = chain::Chain::new(data, &model.specification, streams, control)? else {
            return Ok(None);
        };
        let (mut rng, distances) = (streams.at(u64::MAX), Distances::new(model));
        let trees = || pooled.loci.iter().map(|each| &each.locus.tree);
        let (mut paths, limits): (Vec<Paths>, Vec<f64>) =
            trees().zip(tips).map(|(tree, tips)| distances.paint(tree, tips, &mut rng)).unzip();
        let height = trees().map(|tree| tree.ages[tree.root]).sum::<f64>() / data.len() as f64;
        let mut logs: Vec<f64> = model.priors.iter().map(|prior| prior.nearest(0.0)).collect();
        model.sizes.iter().for_each(|&size| logs[size] = model.priors[size].nearest(height.ln()));
        let mut stretch = 1.0;
        if let Some(index) = model.split {
            let split = limits.into_iter().fold(height, f64::min) * (-2.0 * rng.uniform()).exp();
            trees().zip(&mut paths).for_each(|(tree, paths)| paths.end_at(tree, split));
            logs[index] = model.priors[index].nearest(split.ln());
            stretch = logs[index].exp() / split;
        }
        let mut loci: Vec<Placed> =
            pooled.loci.into_iter().zip(paths).map(|(sampler, paths)| Placed::new(sampler, paths)).collect();
        // The prior of the split may rule out the trees as they are.
        loci.iter_mut().for_each(|each| each.move_ages_to(|age| age * stretch));
        let mut chain = Chain::new(loci, model, logs, rng);
        (0..200).for_each(|_| chain.move_parameters(model));
        for index in (0..model.priors.len()).filter(|&index| Some(index) != model.split) {
            let log = &mut chain.parameters.logs[index];
            *log = model.priors[index].nearest(*log + 2.0 * (chain.rng.uniform() - 0.5));
        }
        chain.demography.set(model, &chain.parameters.logs);
        Ok(Some(chain))
    }

    pub fn is_saturated(&self) -> bool {
        self.loci.iter().any(|each| is_saturated(&each.sampler.locus.data, each.sampler.outline.mutations))
    }

    fn each_locus(&mut self, work: impl Fn(&mut Placed, &Demography) + Sync) {
        let work = |each: &mut Placed| work(each, &self.demography);
        if self.shares_loci {
            self.loci.par_iter_mut().for_each(work)
        } else {
            self.loci.iter_mut().for_each(work)
        }
    }

    pub fn count_events(&mut self) {
        self.tally.reset(self.demography.demes);
        for each in &self.loci {
            self.tally.add(&each.paths.sampled, each.steps.iter().copied(), self.demography.split);
        }
    }

    pub fn move_parameters(&mut self, model: &Model) {
        self.parameters.update(model, &self.tally, &mut self.rng);
        self.demography.set(model, &self.parameters.logs);
    }

    /// For a logarithm. Its posterior may have both a narrow peak and a plateau, so steps come in all sizes.
    pub fn draw_step(&mut self) -> f64 {
        let least = 0.2 / (self.loci.len() as f64).sqrt();
        least * (1.5 / least).powf(self.rng.uniform().powi(2)) * self.rng.normal()
    }

    /// Takes the proposed tally, with a new value of one parameter.
    pub fn adopt(&mut self, model: &Model, parameter: usize, log: f64) {
        std::mem::swap(&mut self.tally, &mut self.proposed);
        self.parameters.logs[parameter] = log;
        self.demography.set(model, &self.parameters.logs);
    }

    /// Multiplies all ages and sizes by one factor, which only the mutations and the priors notice.
    pub fn scale(&mut self, model: &Model) {
        let (mut mutations, mut expected) = (0.0, 0.0);
        for Placed { sampler: Sampler { locus, outline, .. }, .. } in &self.loci {
            mutations += outline.mutations;
            expected += locus.clock * outline.exposure(&locus.tree.ages);
        }
        let logs = &mut self.parameters.logs;
        let is_time = |index: &usize| model.sizes.contains(index) || model.split == Some(*index);
        let times: Vec<usize> = (0..logs.len()).filter(is_time).collect();
        let shift = self.rng.slice(0.0, 6.0 / (1.0 + mutations).sqrt(), |shift| {
            let priors = times.iter().map(|&index| model.priors[index].log_density(logs[index] + shift));
            priors.sum::<f64>() + mutations * shift - expected * shift.exp()
        });
        times.iter().for_each(|&index| logs[index] += shift);
        self.demography.set(model, logs);
        let factor = shift.exp();
        self.loci.iter_mut().for_each(|each| each.move_ages_to(|age| age * factor));
        self.tally.pair_times.iter_mut().chain(&mut self.tally.lengths).for_each(|time| *time *= factor);
    }

    /// It ends with the tally up to date.
    pub fn sweep(&mut self, model: &Model) {
        self.each_locus(|each, demography| {
            each.move_mutations(model, demography);
            each.move_ages(demography);
            each.pair_afresh(demography);
        });
        for _ in 0..REPAINTS {
            self.each_locus(Placed::repaint);
            self.count_events();
            self.move_parameters(model);
            if let Some(index) = model.split {
                for _ in 0..SPLIT_MOVES {
                    self.warp_split(model, index);
                    self.slide_split(model, index);
                }
            }
        }
        if model.split.is_none() {
            model.sizes.iter().for_each(|&size| self.scale_stays(model, size));
        }
        self.scale(model);
        self.sweeps += 1;
        if self.is_adapting && self.sweeps.is_multiple_of(16) {
            self.loci.iter_mut().for_each(|each| each.sampler.adapt());
        }
    }
}
