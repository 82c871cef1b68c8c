//! The moves of a skyline that carry the trees along.

use super::{
    PARTS, Parameters, Population, Walk, carry_trees, count_mergers, count_mutations, log_trees, sum,
};
use crate::mcmc::draw::Draw;
use crate::mcmc::outline::log_coalescent;
use crate::mcmc::prior::{History, Jump, Specification};
use crate::mcmc::sampler::Sampler;
use crate::support::lanes;

/// A proposed change of the curve.
struct Bend {
    /// Whose steps it adapts, if any.
    walk: Option<Walk>,
    /// The proposal's part in the ratio.
    log_ratio: f64,
    /// If it may be followed by `keep_hazard`: no step is redrawn beyond the one after this cell.
    last: Option<usize>,
}

/// Sets each step from one cell to the next, up to the one after `last`. The older sizes are held.
fn set_steps(log_sizes: &mut [f64], last: usize, mut new_step: impl FnMut(usize, f64) -> f64) {
    let mut older = log_sizes[last + 1];
    for cell in (0..=last).rev() {
        let step = new_step(cell, log_sizes[cell] - older);
        (older, log_sizes[cell]) = (log_sizes[cell], log_sizes[cell + 1] + step);
    }
}

impl Population {
    pub(super) fn move_skyline_with_trees(&mut self, loci: &mut [Sampler], specification: &Specification) {
        let History::Skyline { starts, log_step: prior, jump } = &specification.history else { return };
        self.scale_skyline(loci, specification);
        let mut log_density = self.hold_hazards(loci) + self.parameters.log_prior(specification);
        // With many mutations the other moves cost more, so more of these are affordable.
        let changes = sum(loci, |each| each.locus.data.count_changes() as f64) / count_mergers(loci);
        for turn in 0..24 + (2.0 * changes).min(40.0) as usize {
            let mut parameters = self.parameters.clone();
            let bend = match turn % 8 {
                0 if prior.is_free() => Some(self.roughen(&mut parameters)),
                1 | 5 => Some(self.switch_jump(&mut parameters, *jump)),
                2 => self.move_jump(&mut parameters),
                3 | 6 => Some(self.renew_steps(&mut parameters, *jump)),
                _ => Some(self.lift(&mut parameters)),
            };
            let Some(bend) = bend else { continue };
            if let Some(last) = bend.last.filter(|_| self.rng.uniform() < 0.7) {
                self.keep_hazard(&mut parameters.log_sizes, starts, last);
            }
            let history = parameters.history(specification);
            let (log_spans, expected) = carry_trees(loci, &history);
            let proposed = log_spans - expected + parameters.log_prior(specification);
            let log_ratio = bend.log_ratio + proposed - log_density;
            let is_accepted = match bend.walk {
                Some(walk) => self.decide(walk, log_ratio),
                None => self.rng.accept(log_ratio),
            };
            if is_accepted {
                (log_density, self.history) = (proposed, history);
                self.adopt(loci, parameters);
            }
        }
    }

    /// Multiplies all ages and sizes by one factor, while the cells stay where they are.
    fn scale_skyline(&mut self, loci: &mut [Sampler], specification: &Specification) {
        let ((mutations, expected), log_factor) = (count_mutations(loci), self.step(Walk::Level));
        let (factor, mut parameters) = (log_factor.exp(), self.parameters.clone());
        parameters.shift_sizes(log_factor);
        let history = parameters.history(specification);
        for each in loci.iter_mut() {
            each.proposed.clear();
            each.proposed.extend(each.locus.tree.ages.iter().map(|age| age * factor));
        }
        let scaled = |each: &Sampler| {
            log_coalescent(each.locus.tree.tips, &each.outline.steps, &each.proposed, &history)
        };
        let trees = sum(loci, scaled) - log_trees(loci, &self.history);
        let priors = parameters.log_prior(specification) - self.parameters.log_prior(specification);
        let stretching = (mutations + count_mergers(loci)) * log_factor - expected * (factor - 1.0);
        if self.decide(Walk::Level, trees + priors + stretching) {
            self.history = history;
            self.adopt(loci, parameters);
        }
    }

    /// The mutations tell how many lineages are left at a time far better than when the others merged. So the
    /// sizes shift until the hazard at a later cell is what it was, and the shift then fades. That is a shear.
    fn keep_hazard(&mut self, log_sizes: &mut [f64], starts: &[f64], last: usize) {
        let end = (last + 1 + self.rng.below(starts.len() / 2)).min(starts.len() - 1);
        let term = |(ends, log_size): (&[f64], &f64)| (ends[1] - ends[0]) * lanes::exp(-log_size);
        let hazard = |log_sizes: &[f64]| starts[..=end].windows(2).zip(log_sizes).map(term).sum::<f64>();
        let shift = (hazard(log_sizes) / hazard(&self.parameters.log_sizes)).ln();
        let fading = 1.0 / (1 + self.rng.below(8)) as f64;
        for (cell, log_size) in log_sizes.iter_mut().enumerate() {
            *log_size += shift * lanes::max(1.0 - fading * cell.saturating_sub(end) as f64, 0.0);
        }
    }

    /// Scales the steps, but for jumps, together with their standard deviation.
    fn roughen(&mut self, parameters: &mut Parameters) -> Bend {
        let (log_factor, Parameters { log_sizes, jumps, .. }) =
            (self.step(Walk::Roughness), &mut *parameters);
        let (factor, anchor) = (log_factor.exp(), self.rng.below(log_sizes.len()));
        set_steps(log_sizes, jumps.len() - 1, |link, step| if jumps[link] { step } else { step * factor });
        let (shift, scaled) = (
            self.parameters.log_sizes[anchor] - log_sizes[anchor],
            jumps.iter().filter(|&&jumps| !jumps).count(),
        );
        parameters.shift_sizes(shift);
        parameters.log_step += log_factor;
        Bend { walk: Some(Walk::Roughness), log_ratio: scaled as f64 * log_factor, last: None }
    }

    /// Raises or lowers the sizes around a cell, or all since then.
    fn lift(&mut self, parameters: &mut Parameters) -> Bend {
        let (cells, is_ramp) = (parameters.log_sizes.len(), self.rng.below(2) == 0);
        let (centre, width) = (self.rng.below(cells - 1), (1 + self.rng.below(cells / 2)) as f64);
        let walk = if is_ramp { Walk::Ramp } else { Walk::Tent }(PARTS * centre / cells);
        let height = self.step(walk) * parameters.log_step.exp() * width.sqrt();
        for (cell, log_size) in parameters.log_sizes.iter_mut().enumerate() {
            let distance = if is_ramp { cell.saturating_sub(centre) } else { cell.abs_diff(centre) };
            *log_size += height * lanes::max(1.0 - distance as f64 / width, 0.0);
        }
        Bend { walk: Some(walk), log_ratio: 0.0, last: Some(centre) }
    }

    /// Draws the steps since a cell partly anew from their prior.
    fn renew_steps(&mut self, parameters: &mut Parameters, jump: Jump) -> Bend {
        let Parameters { log_sizes, jumps, log_step, .. } = parameters;
        let (last, deviations) = (self.rng.below(jumps.len()), jump.variances(*log_step).map(f64::sqrt));
        let walk = Walk::Renewal(PARTS * last / log_sizes.len());
        let fresh = lanes::min(self.step(walk).abs(), 1.0);
        let (kept, mut log_ratio) = ((1.0 - fresh * fresh).sqrt(), 0.0);
        set_steps(log_sizes, last, |link, step| {
            let deviation = deviations[usize::from(jumps[link])];
            let (old, noise) = (step / deviation, fresh * self.rng.normal());
            let new = kept * old + noise;
            log_ratio += 0.5 * (new * new - old * old);
            new * deviation
        });
        Bend { walk: Some(walk), log_ratio, last: Some(last) }
    }

    /// Adds or removes a jump, and draws that step from its new prior.
    fn switch_jump(&mut self, parameters: &mut Parameters, jump: Jump) -> Bend {
        let Parameters { log_sizes, jumps, log_step, .. } = parameters;
        let (link, variances) = (self.rng.below(jumps.len()), jump.variances(*log_step));
        let [was, will] = [jumps[link], !jumps[link]].map(|jumps| variances[usize::from(jumps)]);
        let (old, new) = (log_sizes[link] - log_sizes[link + 1], will.sqrt() * self.rng.normal());
        jumps[link] = !jumps[link];
        log_sizes[..=link].iter_mut().for_each(|log_size| *log_size += new - old);
        let log_ratio = 0.5 * ((will / was).ln() + new * new / will - old * old / was);
        Bend { walk: None, log_ratio, last: Some(link) }
    }

    /// A jump changes places with a step nearby.
    fn move_jump(&mut self, parameters: &mut Parameters) -> Option<Bend> {
        let ((from, to), held) = (self.move_a_jump(&mut parameters.jumps)?, &self.parameters.log_sizes);
        let swapped = |link: usize| if link == from || link == to { from + to - link } else { link };
        set_steps(&mut parameters.log_sizes, from.max(to), |link, _| {
            held[swapped(link)] - held[swapped(link) + 1]
        });
        Some(Bend { walk: None, log_ratio: 0.0, last: Some(from.max(to)) })
    }
}
