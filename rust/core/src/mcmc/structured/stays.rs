//! Moves a deme's size together with the time that lineages stay in it.
//!
//! A small deme's lineages soon merge or leave, and the data say little of how soon. Given those waits its size
//! has hardly any room, though it has much if they scale with it.

use super::chain::{Chain, Placed};
use super::model::{Demography, Model};
use super::paths::Paths;
use super::tally::Tally;
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Tree;

impl Chain {
    /// Multiplies one of the sizes by a factor, and with it the wait for each event in its demes. The Jacobian
    /// cancels the events' rates. It is only for a model without a split.
    pub fn scale_stays(&mut self, model: &Model, size: usize) {
        let step = self.draw_step();
        let (prior, log) = (&model.priors[size], self.parameters.logs[size]);
        let mut log_ratio = prior.log_density(log + step) - prior.log_density(log);
        if !log_ratio.is_finite() {
            return;
        }
        let factors: Vec<f64> =
            model.sizes.iter().map(|&own| if own == size { step.exp() } else { 1.0 }).collect();
        self.proposed.reset(model.demes());
        for each in &mut self.loci {
            let Placed { sampler, paths, spare_paths, spare_steps, .. } = each;
            spare_paths.copy(paths);
            replay(&sampler.locus.tree, paths, &factors, &mut sampler.proposed, spare_paths);
            spare_paths.list_steps(&sampler.proposed, spare_steps);
            self.proposed.add(&paths.sampled, spare_steps.iter().copied(), f64::INFINITY);
            log_ratio += each.weigh_proposed_ages();
        }
        for (deme, factor) in factors.iter().enumerate() {
            let hazard = |tally: &Tally, Demography { mergers, exits, .. }: &Demography| {
                mergers[deme] * tally.pair_times[deme] + exits[deme] * tally.lengths[deme]
            };
            log_ratio +=
                hazard(&self.tally, &self.demography) - hazard(&self.proposed, &self.demography) / factor;
        }
        if self.rng.accept(log_ratio) {
            for each in &mut self.loci {
                std::mem::swap(&mut each.sampler.locus.tree.ages, &mut each.sampler.proposed);
                each.adopt_spare_paths();
            }
            self.adopt(model, size, log + step);
        }
    }
}

/// An event's wait runs from the last event below it. Each node must be numbered after its children.
fn replay(tree: &Tree, paths: &Paths, factors: &[f64], ages: &mut Vec<f64>, new: &mut Paths) {
    ages.clone_from(&tree.ages);
    for node in 0..tree.nodes() {
        let mut deme = paths.demes[node];
        if node >= tree.tips {
            let [a, b] = tree.children[node];
            let floor = |paths: &Paths, ages: &[f64]| paths.settled(ages, a).max(paths.settled(ages, b));
            ages[node] = floor(new, ages) + factors[deme] * (tree.ages[node] - floor(paths, &tree.ages));
        }
        let (mut before, mut after) = (tree.ages[node], ages[node]);
        for migration in &mut new.migrations[node] {
            after += factors[deme] * (migration.age - before);
            (before, deme) = (std::mem::replace(&mut migration.age, after), migration.to);
        }
    }
}
