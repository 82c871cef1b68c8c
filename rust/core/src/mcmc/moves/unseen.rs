//! Redraws the mutations that no tip shows, since every tip below them lacks the site.
//!
//! The data say nothing of those, so they are simulated: candidates fall on the tree at the full rate, and
//! the ones in such places are kept. That costs the same for any number of sites.

use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Mutation, sort_by_place};
use crate::support::random::{Rng, exponential};

#[derive(Default)]
pub struct Unseen {
    /// Whether every tip below a node lacks some site.
    has_gaps: Vec<bool>,
    pending: Vec<usize>,
    /// The running sum of the shares of the pools, and then of the slots.
    cumulative: Vec<f64>,
    /// The sites of the candidates that fell on each pool.
    urns: [Vec<u32>; 4],
    /// The slots that were taken out for them.
    fresh: Vec<u32>,
    counts: Vec<u32>,
}

impl Unseen {
    /// `order` lists every node.
    pub fn update(&mut self, locus: &mut Locus, order: &[usize], rng: &mut Rng) {
        let (data, tree) = (&locus.data, &locus.tree);
        self.has_gaps.resize(tree.nodes(), false);
        for &node in order.iter().rev() {
            self.has_gaps[node] = match data.tip_rows.get(node) {
                Some(&row) => data.row_has_gaps[row],
                None => tree.children[node].iter().all(|&child| self.has_gaps[child]),
            };
        }
        let shares = locus.sites.pools.iter().map(|pool| pool.share);
        self.cumulative.clear();
        self.cumulative.extend(shares.chain(locus.sites.slots.iter().map(|slot| slot.share)).scan(
            0.0,
            |sum, share| {
                *sum += share;
                Some(*sum)
            },
        ));
        let pooled = locus.sites.pools.map(|pool| pool.sites);
        let (jumps, rate) = (locus.hky.jumps(), locus.clock * locus.hky.fastest_exit());
        let mut wait = exponential(rng);
        for &node in &order[1..] {
            if !self.has_gaps[node] {
                continue;
            }
            let mut mutations = std::mem::take(&mut locus.tree.mutations[node]);
            mutations.retain(|mutation| {
                !self.is_unseen(locus, node, locus.sites.slots[mutation.slot as usize].site)
            });
            let expected = rate * locus.tree.span(node);
            while wait < expected {
                let (site, origin) = self.pick_site(locus, pooled, rng);
                if self.is_unseen(locus, node, site) {
                    let slot = origin.unwrap_or_else(|base| self.slot(locus, site, base));
                    let from = base_below(locus, node, &mutations, slot);
                    let to = rng.choose(&jumps[usize::from(from)]) as u8;
                    if to != from {
                        mutations.push(Mutation { place: wait / expected, slot, from, to });
                    }
                }
                wait += exponential(rng);
            }
            wait -= expected;
            sort_by_place(&mut mutations);
            locus.tree.mutations[node] = mutations;
        }
        self.settle_shares(locus, rng);
    }

    fn is_unseen(&mut self, locus: &Locus, mut node: usize, site: u32) -> bool {
        self.pending.clear();
        loop {
            while node >= locus.tree.tips {
                let [a, b] = locus.tree.children[node];
                self.pending.push(b);
                node = a;
            }
            if !locus.data.is_missing(node, site) {
                return false;
            }
            let Some(next) = self.pending.pop() else { return true };
            node = next;
        }
    }

    /// A site in proportion to its rate, with its slot or else its pool. Within a pool the rates are
    /// integrated out, which makes the candidates' sites a Pólya urn.
    fn pick_site(&mut self, locus: &Locus, pooled: [usize; 4], rng: &mut Rng) -> (u32, Result<u32, usize>) {
        let point = rng.uniform() * self.cumulative[self.cumulative.len() - 1];
        let index = self.cumulative.partition_point(|&sum| sum < point);
        let Some(urn) = self.urns.get_mut(index) else {
            return (locus.sites.slots[index - 4].site, Ok(index as u32 - 4));
        };
        let ball = rng.uniform() * (urn.len() as f64 + locus.alpha * pooled[index] as f64);
        let site = urn
            .get(ball as usize)
            .copied()
            .unwrap_or_else(|| locus.sites.any_pooled(&locus.data, index, rng));
        urn.push(site);
        (site, Err(index))
    }

    fn slot(&mut self, locus: &mut Locus, site: u32, base: usize) -> u32 {
        locus.sites.slot_of(site).unwrap_or_else(|| {
            let slot = locus.sites.take_out(site, base);
            self.fresh.push(slot);
            slot
        })
    }

    /// Gives the sites that left their pools their shares, given all the candidates that fell on them.
    fn settle_shares(&mut self, locus: &mut Locus, rng: &mut Rng) {
        let sites = &mut locus.sites;
        self.counts.clear();
        self.counts.resize(sites.slots.len(), 0);
        let mut candidates = self.urns.each_ref().map(|urn| urn.len() as f64);
        for slot in self.urns.iter_mut().flat_map(|urn| urn.drain(..)).filter_map(|site| sites.slot_of(site))
        {
            self.counts[slot as usize] += 1;
        }
        let mut unshared = sites.pools.map(|pool| pool.sites as f64);
        self.fresh.iter().for_each(|&slot| unshared[usize::from(sites.slots[slot as usize].base)] += 1.0);
        for slot in self.fresh.drain(..) {
            let (base, own) =
                (usize::from(sites.slots[slot as usize].base), f64::from(self.counts[slot as usize]));
            (unshared[base], candidates[base]) = (unshared[base] - 1.0, candidates[base] - own);
            sites.share_out(slot, locus.alpha + own, locus.alpha * unshared[base] + candidates[base], rng);
        }
        self.counts.fill(0);
        for mutation in locus.tree.mutations.iter().flatten().chain(&locus.stem) {
            self.counts[mutation.slot as usize] = 1;
        }
        sites.pool_unmutated(|slot| self.counts[slot] > 0);
    }
}

/// A slot's base after the mutations so far on the branch above `node`.
fn base_below(locus: &Locus, node: usize, so_far: &[Mutation], slot: u32) -> u8 {
    let (tree, site) = (&locus.tree, &locus.sites.slots[slot as usize]);
    let ancestors =
        std::iter::successors(Some(tree.parents[node]), |&at| (at != tree.root).then(|| tree.parents[at]));
    let mut upwards = so_far.iter().rev().chain(ancestors.flat_map(|at| tree.mutations[at].iter().rev()));
    upwards.find(|mutation| mutation.slot == slot).map_or(site.root, |mutation| mutation.to)
}
