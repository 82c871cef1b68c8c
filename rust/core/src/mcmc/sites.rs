//! Each site's share of the locus's mutation rate, and its base at the root.
//!
//! The shares are gamma variables scaled to add up to 1. Constant sites without a mutation are exchangeable,
//! so only the sum of their shares is kept, in one pool for each base. A site that a move needs is taken out
//! of its pool and given a slot, with a share drawn from its conditional law.

use std::array::from_fn;

use hashbrown::HashMap;
use rustc_hash::FxBuildHasher;

use super::data::Data;
use super::draw::Draw;
use crate::model::Hky;
use crate::support::random::Rng;

/// A vacant slot has the share 0.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    pub share: f64,
    pub site: u32,
    pub root: u8,
    /// The pool to which a constant site returns.
    pub base: u8,
}

#[derive(Debug, Clone, Copy)]
pub struct Pool {
    pub sites: usize,
    pub share: f64,
}

#[derive(Debug, Clone)]
pub struct Sites {
    /// The variable sites hold the first slots for good, in the order of `Data::variable`.
    pub slots: Vec<Slot>,
    pub pools: [Pool; 4],
    variable: usize,
    taken: HashMap<u32, u32, FxBuildHasher>,
    vacant: Vec<u32>,
    weights: Vec<f64>,
}

impl Sites {
    /// With equal rates.
    pub fn new(data: &Data) -> Self {
        let share = 1.0 / data.length as f64;
        let pool =
            |base| Pool { sites: data.constant_sites(base), share: share * data.constant_sites(base) as f64 };
        Sites {
            slots: data.variable.iter().map(|&site| Slot { share, site, root: 0, base: 0 }).collect(),
            pools: from_fn(pool),
            variable: data.variable.len(),
            taken: HashMap::default(),
            vacant: vec![],
            weights: vec![],
        }
    }

    /// The rate at which the root's sequence mutates, relative to the locus's rate at equilibrium.
    pub fn root_rate(&self, hky: &Hky) -> f64 {
        let mut shares = self.pools.map(|pool| pool.share);
        for slot in &self.slots {
            shares[usize::from(slot.root)] += slot.share;
        }
        shares.iter().zip(hky.exits).map(|(share, exit)| share * exit).sum()
    }

    /// Of a constant site, unless it is in its pool.
    pub fn slot_of(&self, site: u32) -> Option<u32> {
        self.taken.get(&site).copied()
    }

    /// Gives a pooled site a slot, but leaves its share in the pool.
    pub fn take_out(&mut self, site: u32, base: usize) -> u32 {
        let new = Slot { share: 0.0, site, root: base as u8, base: base as u8 };
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(new);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = new;
        self.taken.insert(site, slot);
        self.pools[base].sites -= 1;
        slot
    }

    /// Moves a beta-distributed part of its pool's share to a site that was taken out.
    pub fn share_out(&mut self, slot: u32, own_shape: f64, others_shape: f64, rng: &mut Rng) {
        let slot = &mut self.slots[slot as usize];
        let pool = &mut self.pools[usize::from(slot.base)];
        let own = rng.gamma(own_shape);
        let others = if others_shape > 0.0 { rng.gamma(others_shape) } else { 0.0 };
        let unit = pool.share / (own + others);
        slot.share = (unit * own).max(SMALLEST_SHARE);
        pool.share = if others > 0.0 { (unit * others).max(SMALLEST_SHARE) } else { 0.0 };
    }

    /// One of the sites in a pool, or of those that were taken out but have no share yet.
    pub fn any_pooled(&self, data: &Data, base: usize, rng: &mut Rng) -> u32 {
        loop {
            let site = data.constant_site(base, rng.below(data.constant_sites(base)));
            if self.slot_of(site).is_none_or(|slot| self.slots[slot as usize].share == 0.0) {
                return site;
            }
        }
    }

    /// Chooses different constant sites in proportion to their rates, as only fast ones hide mutations. It gives
    /// them slots, and returns how many it found.
    pub fn pick_constant(&mut self, data: &Data, alpha: f64, chosen: &mut [u32], rng: &mut Rng) -> usize {
        self.weights.clear();
        self.weights.extend([0.0; 4]);
        self.weights.extend(self.slots[self.variable..].iter().map(|slot| slot.share));
        for (count, chosen) in chosen.iter_mut().enumerate() {
            if count == data.length - self.variable {
                return count;
            }
            self.weights[..4].copy_from_slice(&self.pools.map(|pool| pool.share));
            let index = rng.choose(&self.weights);
            if index < 4 {
                *chosen = self.take_out(self.any_pooled(data, index, rng), index);
                self.share_out(*chosen, alpha + 1.0, alpha * self.pools[index].sites as f64, rng);
            } else {
                *chosen = (self.variable + index - 4) as u32;
                self.weights[index] = 0.0;
            }
        }
        chosen.len()
    }

    /// Returns every constant site without a mutation to its pool. It must be all of them: a choice among
    /// them would tell something of their rates, and the pools would no longer be exchangeable.
    pub fn pool_unmutated(&mut self, is_mutated: impl Fn(usize) -> bool) {
        for (index, slot) in self.slots.iter_mut().enumerate().skip(self.variable) {
            if slot.share > 0.0 && !is_mutated(index) {
                let pool = &mut self.pools[usize::from(slot.base)];
                pool.sites += 1;
                pool.share += std::mem::take(&mut slot.share);
                self.taken.remove(&slot.site);
                self.vacant.push(index as u32);
            }
        }
    }
}

/// Tells a slow site from a vacant slot.
pub const SMALLEST_SHARE: f64 = 1e-200;
