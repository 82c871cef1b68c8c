//! The moves of the clock, for dated tips.

use super::{Population, Walk, count_mutations, log_trees, sum, total_pair_time, width};
use crate::mcmc::draw::Draw;
use crate::mcmc::outline::{log_coalescent, pair_time, sort_steps};
use crate::mcmc::prior::Specification;
use crate::mcmc::sampler::Sampler;

impl Population {
    /// Holds the trees, and the size unless θ is fixed.
    pub fn move_clock(&mut self, loci: &mut [Sampler], specification: &Specification) {
        if !specification.log_clock.is_free() {
            return;
        }
        let ((mutations, expected), parameters) = (count_mutations(loci), &mut self.parameters);
        let (start, log_theta) = (parameters.log_clock, parameters.log_theta());
        self.rng.slice(start, width(mutations), |log_clock| {
            parameters.log_clock = log_clock;
            let mut log_density = mutations * log_clock - expected * (log_clock - start).exp();
            if !specification.log_theta.is_free() {
                parameters.log_sizes[0] = log_theta - log_clock;
                log_density += log_trees(loci, &parameters.history(specification));
            }
            log_density + parameters.log_prior(specification)
        });
        loci.iter_mut().for_each(|each| each.locus.clock = each.locus.data.rate * parameters.log_clock.exp());
        self.history = parameters.history(specification);
    }

    /// Scales each ancestor's height above its older child, which keeps every tree valid. Ancestors must be
    /// numbered after their children, and are then no longer in order of age.
    pub fn scale_gaps(&mut self, loci: &mut [Sampler], specification: &Specification) {
        let log_factor = self.step(Walk::Gaps);
        let (factor, mut moved) = (log_factor.exp(), 0);
        for Sampler { locus, proposed, proposed_steps, outline, .. } in loci.iter_mut() {
            let tree = &locus.tree;
            proposed.clone_from(&tree.ages);
            for (node, &[a, b]) in tree.children.iter().enumerate().skip(tree.tips) {
                let gap = tree.ages[node] - tree.ages[a].max(tree.ages[b]);
                proposed[node] = (proposed[a].max(proposed[b]) + gap * factor).next_up();
            }
            moved += tree.tips - 1;
            proposed_steps.clone_from(&outline.steps);
            sort_steps(tree, proposed, proposed_steps);
        }
        self.follow(loci, specification, Walk::Gaps, moved as f64 * log_factor);
    }

    /// Scales the heights of the ancestors that are older than every tip.
    pub fn scale_crown(&mut self, loci: &mut [Sampler], specification: &Specification) {
        let log_factor = self.step(Walk::Crown);
        let (factor, mut moved) = (log_factor.exp(), 0);
        for Sampler { locus, proposed, proposed_steps, outline, .. } in loci.iter_mut() {
            let tree = &locus.tree;
            let base = tree.ages[..tree.tips].iter().copied().fold(0.0, f64::max);
            proposed.clone_from(&tree.ages);
            for age in proposed.iter_mut().filter(|age| **age > base) {
                *age = base + (*age - base) * factor;
                moved += 1;
            }
            proposed_steps.clone_from(&outline.steps);
        }
        self.follow(loci, specification, Walk::Crown, f64::from(moved) * log_factor);
    }

    /// Decides on the proposed ages. The clock follows so that as many mutations are expected, and the sizes
    /// follow the time of pairs. Both are shears, so they add nothing to the Jacobian.
    fn follow(&mut self, loci: &mut [Sampler], specification: &Specification, walk: Walk, log_jacobian: f64) {
        let ((mutations, before), mut parameters) = (count_mutations(loci), self.parameters.clone());
        let after = sum(loci, |each| each.locus.clock * each.outline.exposure(&each.proposed));
        let faster = if specification.log_clock.is_free() { (before / after).ln() } else { 0.0 };
        let longer =
            sum(loci, |each| pair_time(&each.proposed_steps, &each.proposed)) / total_pair_time(loci);
        parameters.log_clock += faster;
        parameters.shift_sizes(if specification.log_theta.is_free() { longer.ln() } else { -faster });
        let history = parameters.history(specification);
        let change = |each: &Sampler| {
            let (tree, outline) = (&each.locus.tree, &each.outline);
            log_coalescent(tree.tips, &each.proposed_steps, &each.proposed, &history)
                + outline.log_spans(&each.proposed)
                - outline.log_spans(&tree.ages)
        };
        let trees = sum(loci, change) - log_trees(loci, &self.history);
        let priors = parameters.log_prior(specification) - self.parameters.log_prior(specification);
        if self
            .decide(walk, log_jacobian + trees + priors + mutations * faster - after * faster.exp() + before)
        {
            loci.iter_mut()
                .for_each(|each| std::mem::swap(&mut each.outline.steps, &mut each.proposed_steps));
            self.history = history;
            self.adopt(loci, parameters);
        }
    }
}
