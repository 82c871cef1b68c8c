//! Moves the sites' rates with α, then κ, and the length of the outgroup's branch, from sufficient
//! statistics.

use crate::mcmc::data::Root;
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Mutation};
use crate::mcmc::prior::Specification;
use crate::mcmc::sites::SMALLEST_SHARE;
use crate::model::Hky;
use crate::support::lanes;
use crate::support::random::Rng;

/// The mean of the exponential prior of the outgroup's branch, in substitutions per site.
pub const STEM_PRIOR_MEAN: f64 = 0.1;

/// A site with a slot, or a pool.
#[derive(Debug, Clone, Copy)]
struct Group {
    sites: f64,
    mutations: f64,
    /// The mutations expected at one of its sites, at the mean rate.
    exposure: f64,
    share: f64,
}

#[derive(Default)]
pub struct Substitution {
    below: Vec<f64>,
    /// For each slot, the length of tree that it spends in each base, in mutations per locus.
    times: Vec<[f64; 4]>,
    hits: Vec<u32>,
    transitions: f64,
    length: f64,
    groups: Vec<Group>,
    /// How many sites have more than 0, 1, 2… mutations.
    exceeding: Vec<f64>,
    proposed: Vec<f64>,
}

impl Substitution {
    /// `order` lists every node.
    pub fn update(
        &mut self,
        locus: &mut Locus,
        order: &[usize],
        specification: &Specification,
        rng: &mut Rng,
    ) {
        if locus.data.root == Root::Outgroup {
            move_stem(locus, rng);
        }
        self.tally(locus, order);
        locus.sites.pool_unmutated(|slot| self.hits[slot] > 0);
        self.move_shares(locus, specification, rng);
        if specification.log_kappa.is_free() {
            self.move_kappa(locus, specification, rng);
        }
    }

    fn tally(&mut self, locus: &Locus, order: &[usize]) {
        let (tree, slots) = (&locus.tree, &locus.sites.slots);
        self.below.clear();
        self.below.resize(tree.nodes(), 0.0);
        self.times.clear();
        self.times.resize(slots.len(), [0.0; 4]);
        self.hits.clear();
        self.hits.resize(slots.len(), 0);
        let mut transitions = 0_u32;
        let mut count = |mutations: &[Mutation], span: f64, below: f64| {
            for mutation in mutations {
                let (slot, time) = (mutation.slot as usize, below + (1.0 - mutation.place) * span);
                self.times[slot][usize::from(mutation.from & 3)] -= time;
                self.times[slot][usize::from(mutation.to & 3)] += time;
                self.hits[slot] += 1;
                transitions += u32::from(mutation.from ^ mutation.to == 2);
            }
        };
        for &node in order[1..].iter().rev() {
            let span = locus.clock * tree.span(node);
            count(&tree.mutations[node], span, self.below[node]);
            self.below[tree.parents[node]] += self.below[node] + span;
        }
        count(&locus.stem, locus.stem_length, 0.0);
        (self.length, self.transitions) = (self.below[tree.root] + locus.stem_length, f64::from(transitions));
        for (times, slot) in self.times.iter_mut().zip(slots) {
            times[usize::from(slot.root)] += self.length;
        }
    }

    /// Independent gamma rates, scaled to mean 1, are almost the conditional law. So α moves as if they were,
    /// with the rates integrated out, and one Metropolis–Hastings decision corrects both.
    fn move_shares(&mut self, locus: &mut Locus, specification: &Specification, rng: &mut Rng) {
        let (sites, exits, length) = (&mut locus.sites, locus.hky.exits, locus.data.length as f64);
        self.groups.clear();
        self.exceeding.clear();
        for ((slot, times), &hits) in sites.slots.iter().zip(&self.times).zip(&self.hits) {
            if slot.share > 0.0 {
                let exposure = times.iter().zip(exits).map(|(time, exit)| time * exit).sum::<f64>() / length;
                self.groups.push(Group {
                    sites: 1.0,
                    mutations: f64::from(hits),
                    exposure,
                    share: slot.share,
                });
                self.exceeding.resize(self.exceeding.len().max(hits as usize), 0.0);
                self.exceeding[..hits as usize].iter_mut().for_each(|count| *count += 1.0);
            }
        }
        for (pool, exit) in sites.pools.iter().zip(exits).filter(|(pool, _)| pool.sites > 0) {
            let exposure = self.length * exit / length;
            self.groups.push(Group { sites: pool.sites as f64, mutations: 0.0, exposure, share: pool.share });
        }
        let mutations: f64 = self.exceeding.iter().sum();
        // The target over the proposal, where the rates make `expected` mutations likely, but for a factor in
        // α.
        let log_weight = |alpha: f64, expected: f64| {
            (alpha * length + mutations) * (expected / (alpha * length)).ln_1p() - expected
        };
        let typical: f64 = self.groups.iter().map(|group| group.sites * group.exposure).sum();
        let mut alpha = locus.alpha;
        if specification.log_alpha.is_free() {
            let width = (20.0 / (1.0 + mutations).sqrt()).min(3.0);
            rng.slice(alpha.ln(), width, |log_alpha| {
                alpha = log_alpha.exp();
                let rising = (0..)
                    .zip(&self.exceeding)
                    .map(|(k, sites)| sites * lanes::ln(1.0 + f64::from(k) / alpha));
                let waiting = self.groups.iter().map(|group| {
                    let ratio = group.exposure / alpha;
                    let log = if group.sites > 1.0 { ratio.ln_1p() } else { lanes::ln(1.0 + ratio) };
                    (alpha * group.sites + group.mutations) * log
                });
                let total = alpha * length;
                let normaliser =
                    libm::lgamma(total) - libm::lgamma(total + mutations) + mutations * log_alpha;
                specification.log_alpha.log_density(log_alpha) + rising.sum::<f64>() - waiting.sum::<f64>()
                    + normaliser
                    + log_weight(alpha, typical)
            });
        }
        let draw =
            |group: &Group| rng.gamma(alpha * group.sites + group.mutations) / (alpha + group.exposure);
        self.proposed.clear();
        self.proposed.extend(self.groups.iter().map(draw));
        let unit = 1.0 / self.proposed.iter().sum::<f64>();
        let (mut old, mut new) = (0.0, 0.0);
        for (group, share) in self.groups.iter().zip(&mut self.proposed) {
            *share = lanes::max(*share * unit, SMALLEST_SHARE);
            old += length * group.exposure * group.share;
            new += length * group.exposure * *share;
        }
        let excess = |alpha: f64, expected: f64| log_weight(alpha, expected) - log_weight(alpha, typical);
        if rng.accept(excess(alpha, new) - excess(locus.alpha, old)) {
            locus.alpha = alpha;
            let of_slots = sites.slots.iter_mut().map(|slot| &mut slot.share).filter(|share| **share > 0.0);
            let of_pools = sites.pools.iter_mut().filter(|pool| pool.sites > 0).map(|pool| &mut pool.share);
            of_slots.chain(of_pools).zip(&self.proposed).for_each(|(share, new)| *share = *new);
        }
    }

    fn move_kappa(&self, locus: &mut Locus, specification: &Specification, rng: &mut Rng) {
        let mut waited = locus.sites.pools.map(|pool| pool.share * self.length);
        for (slot, times) in locus.sites.slots.iter().zip(&self.times) {
            waited.iter_mut().zip(times).for_each(|(sum, time)| *sum += slot.share * time);
        }
        let mutations: f64 = self.exceeding.iter().sum();
        let width = (8.0 / (1.0 + mutations - self.transitions).sqrt()).min(4.0);
        rng.slice(locus.hky.kappa.ln(), width, |log_kappa| {
            locus.hky = Hky::new(locus.hky.frequencies, log_kappa.exp());
            let expected: f64 = waited.iter().zip(locus.hky.exits).map(|(time, exit)| time * exit).sum();
            let jumps = self.transitions * log_kappa + mutations * locus.hky.decays[0].ln();
            specification.log_kappa.log_density(log_kappa) + jumps - expected
        });
    }
}

fn move_stem(locus: &mut Locus, rng: &mut Rng) {
    let gained: f64 = locus.stem.iter().map(|mutation| locus.gain(mutation) * (1.0 - mutation.place)).sum();
    let rate =
        locus.sites.root_rate(&locus.hky) + gained + 1.0 / (STEM_PRIOR_MEAN * locus.data.length as f64);
    locus.stem_length = rng.gamma(1.0 + locus.stem.len() as f64) / rate;
}
