//! Hudson's (1983) algorithm: lineages that carry stretches of the locus, and split by crossover or conversion.

use rand::RngExt;

use super::demography::Lineages;
use super::material::{Material, Store};
use super::scenario::Scenario;
use crate::support::error::{Result, require};
use crate::support::random::Rng;

/// Coalescences of stretches and breakpoints that one replicate may have: about 2 GB.
const MAX_RECORDS: usize = 30_000_000;

/// Each lineage's links, in a binary tree of sums: leaves in the upper half, the total at 1.
#[derive(Debug, Clone, Default)]
struct Links(Vec<i64>);

impl Links {
    /// Makes room for so many lineages.
    fn reserve(&mut self, lineages: usize) {
        if lineages > self.0.len() / 2 {
            let leaves = self.0.split_off(self.0.len() / 2);
            self.0 = vec![0; 2 * lineages.next_power_of_two()];
            leaves.into_iter().enumerate().for_each(|(lineage, links)| self.set(lineage, links));
        }
    }

    #[inline(always)]
    fn set(&mut self, lineage: usize, links: i64) {
        let mut place = self.0.len() / 2 + lineage;
        let change = links - self.0[place];
        while place > 0 {
            self.0[place] += change;
            place /= 2;
        }
    }

    /// The lineage that holds the link of this rank, and the link's rank within it.
    #[inline(always)]
    fn find(&self, mut rank: i64) -> (usize, u32) {
        let (mut place, leaves) = (1, self.0.len() / 2);
        while place < leaves {
            let left = self.0[2 * place];
            place = 2 * place + usize::from(rank >= left);
            rank = std::hint::select_unpredictable(rank >= left, rank - left, rank);
        }
        (place - leaves, rank as u32)
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Lineage {
    /// Empty if the lineage is free, or not yet sampled.
    material: Material,
    deme: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Recombining {
    pub store: Store,
    lineages: Vec<Lineage>,
    free: Vec<u32>,
    links: Links,
    sites: u32,
    crossover: f64,
    /// The rate at each link of a crossover or of the start of a tract.
    per_link: f64,
    /// The log of the chance that a tract goes on for another site, and its chance of ending within the locus.
    log_continues: f64,
    ends_within: f64,
    /// The rate at which tracts from the left would end in a lineage that spanned the locus.
    entering: f64,
}

impl Recombining {
    pub fn reset(&mut self, scenario: &Scenario, sample_size: usize) {
        (self.sites, self.crossover, self.entering) = (scenario.sites, scenario.crossover, 0.0);
        self.per_link = scenario.crossover + scenario.conversion;
        if scenario.conversion > 0.0 {
            self.log_continues = (-1.0 / scenario.tract).ln_1p();
            self.ends_within = -(self.log_continues * f64::from(self.sites - 1)).exp_m1();
            self.entering = scenario.conversion * scenario.tract * self.ends_within;
        }
        // Which lineage is picked depends on their numbers, so those must not depend on earlier replicates.
        self.lineages.clear();
        self.lineages.resize(sample_size, Lineage::default());
        self.free.clear();
        self.links.0.fill(0);
        self.links.reserve(sample_size);
        self.store.reset(sample_size, self.sites);
    }

    #[inline(always)]
    fn new_lineage(&mut self) -> usize {
        self.free.pop().map(|lineage| lineage as usize).unwrap_or_else(|| {
            self.lineages.push(Lineage::default());
            self.links.reserve(self.lineages.len());
            self.lineages.len() - 1
        })
    }

    #[inline(always)]
    fn give(&mut self, lineage: usize, material: Material) {
        self.lineages[lineage].material = material;
        self.links.set(lineage, material.links().into());
    }

    #[inline(always)]
    fn release(&mut self, lineage: u32) {
        self.give(lineage as usize, Material::default());
        self.free.push(lineage);
    }

    /// Leaves a lineage with `kept`, and starts one beside it with `taken`. Returns the deme and the new lineage.
    #[inline(always)]
    fn part(&mut self, lineage: usize, kept: Material, taken: Material) -> (usize, u32) {
        let (other, deme) = (self.new_lineage(), self.lineages[lineage].deme);
        self.lineages[other].deme = deme;
        self.give(lineage, kept);
        self.give(other, taken);
        (deme as usize, other as u32)
    }

    /// Hands a tract from `start` to `end` to a new lineage, unless it has none or all of the ancestral sites.
    fn convert(&mut self, lineage: usize, start: u32, end: u32) -> Option<(usize, u32)> {
        let whole = self.lineages[lineage].material;
        let (starts_within, ends_within) = (start > whole.left, end < whole.right);
        if !(starts_within || ends_within) || self.store.is_bare(whole, start..end) {
            return None;
        }
        let (kept, taken) = self.store.cut(whole, if starts_within { start } else { end });
        if !(starts_within && ends_within) {
            return Some(self.part(lineage, kept, taken));
        }
        let (tract, beyond) = self.store.cut(taken, end);
        // The two sides do not overlap, so no node is made and the time goes unused.
        let sides = self.store.merge(kept, beyond, f64::NAN);
        Some(self.part(lineage, sides, tract))
    }

    /// A geometric tract length from a uniform number, which is scaled down to truncate the law.
    fn tract(&self, uniform: f64) -> u32 {
        (((-uniform).ln_1p() / self.log_continues) as u32).saturating_add(1)
    }
}

impl Lineages for Recombining {
    #[inline(always)]
    fn sample(&mut self, sequence: u32, deme: usize, time: f64) {
        let material = self.store.sample(sequence, time);
        self.give(sequence as usize, material);
        self.moved(sequence, deme);
    }

    #[inline(always)]
    fn coalesce(&mut self, a: u32, b: u32, time: f64) -> Option<u32> {
        if self.store.is_cluttered() {
            self.store.tidy(self.lineages.iter_mut().map(|lineage| &mut lineage.material));
        }
        let (one, other) = (self.lineages[a as usize].material, self.lineages[b as usize].material);
        let merged = self.store.merge(one, other, time);
        self.release(a);
        if merged.is_empty() {
            self.release(b);
            return None;
        }
        self.give(b as usize, merged);
        Some(b)
    }

    #[inline(always)]
    fn splitting_rate(&self) -> f64 {
        self.links.0[1] as f64 * self.per_link + self.lineages.len() as i32 as f64 * self.entering
    }

    #[inline(always)]
    fn split(&mut self, point: f64, rng: &mut Rng) -> Result<Option<(usize, u32)>> {
        let size = self.store.nodes().len() + self.store.breakpoints.len();
        require!(size < MAX_RECORDS, "one replicate has over {MAX_RECORDS} recombinations and coalescences");
        let links = self.links.0[1];
        if point < links as f64 * self.crossover {
            let rank = (point / self.crossover) as i64;
            let (lineage, rank) = self.links.find(rank.min(links - 1));
            let whole = self.lineages[lineage].material;
            let (left, right) = self.store.cut(whole, whole.left + rank + 1);
            return Ok(Some(self.part(lineage, left, right)));
        }
        if point < links as f64 * self.per_link {
            let (lineage, rank) = self.links.find(rng.random_range(0..links));
            let start = self.lineages[lineage].material.left + rank + 1;
            return Ok(self.convert(lineage, start, start.saturating_add(self.tract(rng.random()))));
        }
        // Tracts from the left are proposed to every lineage, even a free one, and mostly end past a short one.
        let lineage = rng.random_range(0..self.lineages.len());
        let (whole, tract) =
            (self.lineages[lineage].material, self.tract(rng.random::<f64>() * self.ends_within));
        if whole.is_empty() || self.entering == 0.0 {
            return Ok(None);
        }
        Ok(self.convert(lineage, whole.left, whole.left.saturating_add(tract)))
    }

    #[inline(always)]
    fn moved(&mut self, lineage: u32, deme: usize) {
        self.lineages[lineage as usize].deme = deme as u32;
    }
}
