//! Moves the rates of one block of sites while their histories are summed out.
//!
//! A site that is near saturation has many hidden mutations, and given those its rate can hardly move.

use super::vectors::{Product, Shares};
use super::{Summed, UNUSED, prune};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Locus;
use crate::support::lanes;
use crate::support::random::Rng;

/// Below this, the share of all other sites is lost in rounding.
const LEAST_REST: f64 = 1e-5;

impl Summed {
    /// All other sites give up what each site gains, in proportion. The pass must be over the whole tree, with
    /// `rates` filled and `before` as its likelihood.
    pub(super) fn move_shares(&mut self, locus: &mut Locus, before: &Product, rng: &mut Rng) {
        let slots = self.slots[0];
        let slots = &slots[..slots.partition_point(|&slot| slot != UNUSED)];
        let first_rest = 1.0 - slots.iter().map(|&slot| locus.sites.slots[slot as usize].share).sum::<f64>();
        if first_rest < LEAST_REST {
            return;
        }
        let (tree, stem) = (&locus.tree, &locus.stem);
        let on_tree: f64 =
            self.order[1..].iter().map(|&node| self.rates.on_branch[node] * tree.span(node)).sum();
        let gained: f64 = stem.iter().map(|mutation| locus.gain(mutation) * (1.0 - mutation.place)).sum();
        let expected = locus.clock * on_tree + locus.stem_length * (self.rates.at_node[tree.root] + gained);
        let mutations = (tree.count_mutations() + stem.len()) as f64;
        let power = mutations + locus.alpha * (locus.data.length - slots.len()) as f64 - 1.0;

        let mut steps = [0.0; super::WIDTH];
        steps.fill_with(|| 0.6 * rng.normal());
        let proposed = |lane: usize, locus: &Locus| {
            slots
                .get(lane)
                .map_or(0.0, |&slot| locus.sites.slots[slot as usize].share * lanes::exp(steps[lane]))
        };
        self.shares[0] = Shares::new(|lane| proposed(lane, locus));
        let (after, mut rest) = (prune(self, locus, false), first_rest);
        for (lane, &slot) in slots.iter().enumerate() {
            let (old, new) = (locus.sites.slots[slot as usize].share, proposed(lane, locus));
            let left = rest + old - new;
            let own = after.lane_ln(lane) - before.lane_ln(lane) + locus.alpha * steps[lane];
            let others = power * (left / rest).ln() - expected * (left - rest) / first_rest;
            if left >= LEAST_REST && rng.accept(own + others) {
                (locus.sites.slots[slot as usize].share, rest) = (new, left);
            }
        }
        let factor = rest / first_rest;
        locus.sites.pools.iter_mut().for_each(|pool| pool.share *= factor);
        for (slot, _) in locus.sites.slots.iter_mut().zip(&self.lanes).filter(|(_, lane)| **lane == UNUSED) {
            slot.share *= factor;
        }
        self.gather_shares(locus);
        prune(self, locus, false);
    }
}
