//! Moves the time of the split. Given the genealogies it has hardly any room, so they must move with it.

use super::chain::{Chain, Placed};
use super::model::Model;
use super::paths::Step;
use crate::mcmc::draw::Draw;

impl Chain {
    /// A new log time that the prior allows, with the log ratio of its densities.
    fn propose_split(&mut self, model: &Model, index: usize) -> Option<(f64, f64)> {
        let step = self.draw_step();
        let (prior, log) = (&model.priors[index], self.parameters.logs[index]);
        let log_ratio = prior.log_density(log + step) - prior.log_density(log);
        log_ratio.is_finite().then_some((log + step, log_ratio))
    }

    /// Stretches the time on one side of the split and squeezes it on the other, with all events in it (Rannala
    /// and Yang 2003). The ancestral size follows the time that pairs spend there.
    pub fn warp_split(&mut self, model: &Model, index: usize) {
        let Some((log_new, mut log_ratio)) = self.propose_split(model, index) else { return };
        let (old, new, ancestral) = (self.demography.split, log_new.exp(), model.demes());
        let (low, high) = (old.min(new) * self.rng.uniform(), old.max(new) / self.rng.uniform());
        let slopes = [(new - low) / (old - low), (high - new) / (high - old)];
        let is_moved = |age: f64| low < age && age < high;
        let warp =
            |age: f64| if is_moved(age) { new + (age - old) * slopes[usize::from(age >= old)] } else { age };
        let mut moved = [0.0; 2];
        self.proposed.reset(ancestral);
        for each in &mut self.loci {
            each.sampler.proposed.clear();
            each.sampler.proposed.extend(each.sampler.locus.tree.ages.iter().map(|&age| warp(age)));
            log_ratio += each.weigh_proposed_ages();
            let Placed { paths, steps, .. } = each;
            for step in steps.iter().filter(|step| is_moved(step.age)) {
                moved[usize::from(step.age >= old)] += 1.0;
            }
            self.proposed.add(
                &paths.sampled,
                steps.iter().map(|&step| Step { age: warp(step.age), ..step }),
                new,
            );
        }
        log_ratio += moved[0] * slopes[0].ln() + moved[1] * slopes[1].ln();
        let Chain { tally, proposed, demography, .. } = &*self;
        log_ratio -= proposed.expected_migrations(demography) - tally.expected_migrations(demography);
        log_ratio += proposed.log_mergers(demography) - tally.log_mergers(demography);
        let (size, mergers) = (model.sizes[ancestral], tally.count(ancestral, ancestral));
        let (before, after) = (tally.pair_times[ancestral], proposed.pair_times[ancestral]);
        let (log_size, growth) =
            (self.parameters.logs[size], if mergers > 0.0 { (after / before).ln() } else { 0.0 });
        log_ratio += demography.mergers[ancestral] * (after - before) - mergers * growth;
        log_ratio +=
            model.priors[size].log_density(log_size + growth) - model.priors[size].log_density(log_size);
        if self.rng.accept(log_ratio) {
            self.loci.iter_mut().for_each(|each| each.move_ages_to(warp));
            self.parameters.logs[size] += growth;
            self.adopt(model, index, log_new);
        }
    }

    /// Moves the split past the mergers, and redraws the demes from some younger age up to it. They are drawn
    /// as if lineages did not notice each other, so the pairs' part of the density remains to decide.
    pub fn slide_split(&mut self, model: &Model, index: usize) {
        let Some((log_new, mut log_ratio)) = self.propose_split(model, index) else { return };
        let (old, new, exits) = (self.demography.split, log_new.exp(), &self.demography.exits);
        let start = old.min(new) * (old.min(new) / old.max(new)).powf(2.0 * self.rng.uniform());
        for Placed { sampler, paths, spare_paths, .. } in &mut self.loci {
            let (tree, exits) = (&sampler.locus.tree, [exits[0], exits[1]]);
            spare_paths.copy(paths);
            spare_paths.end_at(tree, start);
            log_ratio -= self.window.prune(tree, spare_paths, [start, old], exits);
            log_ratio += self.window.prune(tree, spare_paths, [start, new], exits);
            if !log_ratio.is_finite() {
                return;
            }
            self.window.draw(tree, spare_paths, &mut self.rng);
        }
        self.proposed.reset(model.demes());
        for Placed { sampler, spare_paths, spare_steps, .. } in &mut self.loci {
            spare_paths.list_steps(&sampler.locus.tree.ages, spare_steps);
            self.proposed.add(&spare_paths.sampled, spare_steps.iter().copied(), new);
        }
        let gain = self.proposed.log_mergers(&self.demography) - self.tally.log_mergers(&self.demography);
        if self.rng.accept(log_ratio + gain) {
            self.loci.iter_mut().for_each(Placed::adopt_spare_paths);
            self.adopt(model, index, log_new);
        }
    }
}
