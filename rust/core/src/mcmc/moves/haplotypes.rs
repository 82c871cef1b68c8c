//! The tree of haplotypes, and the move of a merger from one haplotype to a neighbour.
//!
//! Two lineages with the same mutation may have inherited it, or may each have made it. While `events`
//! rebuilds the genealogy going back, each haplotype's bag holds its lineages at that very time. So a lineage
//! that is about to merge can weigh whole bags, where a regraft must walk through all their branches. Wherever
//! it merges, each bag is left with as many lineages, so nothing older is affected.

use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Mutation};
use crate::support::random::Rng;

/// A part of the tree that no mutation divides. The root's comes first, and has no mutation.
#[derive(Debug, Clone, Copy, Default)]
pub struct Haplotype {
    /// The mutation that made it, from the haplotype `above`.
    pub slot: u32,
    pub from: u8,
    pub to: u8,
    pub above: u32,
    /// Where its bag begins in the list of lineages, and how many that holds.
    pub start: u32,
    pub count: u32,
    /// The next haplotype with the same hash, or 0.
    next: u32,
}

impl Haplotype {
    pub fn mutation(&self, place: f64) -> Mutation {
        Mutation { place, slot: self.slot, from: self.from, to: self.to }
    }
}

/// A way to another haplotype: up past one's own mutation, down past one that the branch has too, or both.
#[derive(Debug, Clone, Copy)]
struct Way {
    end: usize,
    goes_up: bool,
    shed: Option<usize>,
    /// Of the branch's mutations from there, relative to those that it has.
    weight: f64,
}

#[derive(Default)]
pub struct Haplotypes {
    pub all: Vec<Haplotype>,
    /// The first haplotype for each hash of `above` and `slot`, or 0.
    table: Vec<u32>,
    ways: Vec<Way>,
    spare: Vec<Mutation>,
}

impl Haplotypes {
    /// Leaves only the root's.
    pub fn clear(&mut self) {
        self.all.clear();
        self.all.push(Haplotype::default());
    }

    #[inline]
    pub fn add(&mut self, above: u32, &Mutation { slot, from, to, .. }: &Mutation) -> u32 {
        self.all.push(Haplotype { slot, from, to, above, ..Haplotype::default() });
        self.all.len() as u32 - 1
    }

    #[inline]
    fn hash(&self, above: u32, slot: u32) -> usize {
        let mixed = (u64::from(above) << 32 | u64::from(slot)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 36) as usize & (self.table.len() - 1)
    }

    /// Prepares for `choose`, once all have been added.
    pub fn index(&mut self) {
        self.table.clear();
        self.table.resize((4 * self.all.len()).next_power_of_two(), 0);
        for index in 1..self.all.len() {
            let hash = self.hash(self.all[index].above, self.all[index].slot);
            self.all[index].next = std::mem::replace(&mut self.table[hash], index as u32);
        }
    }

    /// Lists the ways for a branch that starts from `here`, and returns the weight of all their lineages and
    /// of those here. Each way's reverse is a way too.
    #[inline]
    fn list_ways(&mut self, locus: &Locus, here: usize, mutations: &[Mutation], exposure: f64) -> f64 {
        let chance = |of: &Haplotype| {
            let rate = locus.hky.rates[usize::from(of.from & 3)][usize::from(of.to & 3)];
            exposure * locus.sites.slots[of.slot as usize].share * rate
        };
        let hits = |slot: u32| mutations.iter().filter(|mutation| mutation.slot == slot).count();
        let (own, mut total) = (self.all[here], f64::from(self.all[here].count));
        self.ways.clear();
        for goes_up in [false, true] {
            if goes_up && (here == 0 || hits(own.slot) > 0) {
                break;
            }
            let (start, weight) = if goes_up { (own.above, chance(&own)) } else { (here as u32, 1.0) };
            if goes_up {
                self.ways.push(Way { end: start as usize, goes_up, shed: None, weight });
                total += weight * f64::from(self.all[start as usize].count);
            }
            for (index, mutation) in mutations.iter().enumerate() {
                let mut end = self.table[self.hash(start, mutation.slot)] as usize;
                while end != 0 {
                    let other = &self.all[end];
                    let is_alike = (other.above, other.slot, other.to) == (start, mutation.slot, mutation.to);
                    if is_alike && other.count > 0 && hits(mutation.slot) == 1 {
                        let weight = weight / chance(other);
                        self.ways.push(Way { end, goes_up, shed: Some(index), weight });
                        total += weight * f64::from(other.count);
                    }
                    end = other.next as usize;
                }
            }
        }
        total
    }

    /// Returns the haplotype in which `node` merges at `age`, and gives its branch the mutations for that.
    /// The node has left its bag `here`, and its mutations hold their ages, in rising order, as their places.
    #[inline]
    pub fn choose(&mut self, locus: &mut Locus, node: usize, here: usize, age: f64, rng: &mut Rng) -> usize {
        let (mutations, span) = (&locus.tree.mutations[node], age - locus.tree.ages[node]);
        let forward = self.list_ways(locus, here, mutations, locus.clock * span);
        let mut point = rng.uniform() * forward;
        let mut is_chosen = |way: &Way| {
            point -= way.weight * f64::from(self.all[way.end].count);
            point < 0.0
        };
        let Some(&way) = self.ways.iter().find(|way| is_chosen(way)) else { return here };
        let waiting = |mutation: &Mutation| locus.clock * locus.gain(mutation) * (age - mutation.place);
        let (mut proposed, mut log_ratio) = (std::mem::take(&mut self.spare), 0.0);
        proposed.clone_from(mutations);
        if let Some(index) = way.shed {
            log_ratio -= waiting(&proposed.remove(index));
        }
        if way.goes_up {
            let gained = self.all[here].mutation(age - span * rng.uniform());
            log_ratio += waiting(&gained);
            proposed.insert(proposed.partition_point(|mutation| mutation.place < gained.place), gained);
        }
        let backward = way.weight * self.list_ways(locus, way.end, &proposed, locus.clock * span);
        let is_accepted = rng.accept(log_ratio + (forward / backward).ln());
        if is_accepted {
            std::mem::swap(&mut locus.tree.mutations[node], &mut proposed);
        }
        self.spare = proposed;
        if is_accepted { way.end } else { here }
    }
}
