//! Hudson's (1983) algorithm: lineages that carry stretches of the locus, and split by crossover or conversion.

use rand::RngExt;

use super::demography::Lineages;
use super::scenario::Scenario;
use super::sweep::{Record, Sweep};
use crate::support::error::{Result, require};
use crate::support::random::Rng;

/// Coalescences of stretches and breakpoints that one replicate may have: about 2 GB.
const MAX_RECORDS: usize = 30_000_000;

/// Sites `left..right` of a lineage are ancestral to `tips` sequences, whose latest common ancestor is `node`.
#[derive(Debug, Clone, Copy)]
struct Segment {
    left: u32,
    right: u32,
    node: u32,
    tips: u32,
}

/// Each lineage's links, in a binary tree of sums: leaves in the upper half, the total at 1.
#[derive(Debug, Clone, Default)]
struct Links(Vec<u64>);

impl Links {
    fn set(&mut self, lineage: usize, links: u64) {
        while lineage >= self.0.len() / 2 {
            let leaves = self.0.split_off(self.0.len() / 2);
            self.0 = vec![0; 4 * leaves.len().max(4)];
            leaves.into_iter().enumerate().for_each(|(lineage, links)| self.set(lineage, links));
        }
        let mut place = self.0.len() / 2 + lineage;
        let change = links.wrapping_sub(self.0[place]);
        while place > 0 {
            self.0[place] = self.0[place].wrapping_add(change);
            place /= 2;
        }
    }

    /// The lineage that holds the link of this rank, and the link's rank within it.
    fn find(&self, mut rank: u64) -> (usize, u32) {
        let (mut place, leaves) = (1, self.0.len() / 2);
        while place < leaves {
            let goes_right = u64::from(rank >= self.0[2 * place]);
            rank -= goes_right * self.0[2 * place];
            place = 2 * place + goes_right as usize;
        }
        (place - leaves, rank as u32)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Recombining {
    /// By lineage. Free lineages have no segments.
    segments: Vec<Vec<Segment>>,
    demes: Vec<usize>,
    free: Vec<u32>,
    links: Links,
    merged: Vec<Segment>,
    sample_size: u32,
    sites: u32,
    crossover: f64,
    conversion: f64,
    /// The log of the chance that a tract goes on for another site, and its chance of ending within the locus.
    log_continues: f64,
    ends_within: f64,
    /// The rate at which tracts from the left would end in a lineage that spanned the locus.
    entering: f64,
    pub sweep: Sweep,
}

impl Recombining {
    pub fn reset(&mut self, scenario: &Scenario, sample_size: usize) {
        (self.sample_size, self.sites) = (sample_size as u32, scenario.sites);
        (self.crossover, self.conversion) = (scenario.crossover, scenario.conversion);
        self.log_continues = (-1.0 / scenario.tract).ln_1p();
        self.ends_within = -(self.log_continues * f64::from(self.sites - 1)).exp_m1();
        self.entering = self.conversion * scenario.tract * self.ends_within;
        self.segments.iter_mut().for_each(Vec::clear);
        // Which lineage is picked depends on their numbers, so those must not depend on earlier replicates.
        self.demes.clear();
        self.free.clear();
        self.links.0.fill(0);
        self.sweep.clear(self.sites);
        for node in 0..self.sample_size {
            let lineage = self.new_lineage();
            self.segments[lineage].push(Segment { left: 0, right: self.sites, node, tips: 1 });
            self.count_links(lineage);
        }
    }

    fn new_lineage(&mut self) -> usize {
        self.free.pop().map(|lineage| lineage as usize).unwrap_or_else(|| {
            self.demes.push(0);
            self.segments.resize_with(self.segments.len().max(self.demes.len()), Vec::new);
            self.demes.len() - 1
        })
    }

    /// Links run from a lineage's first ancestral site to its last, gaps included.
    fn count_links(&mut self, lineage: usize) {
        match self.segments[lineage][..] {
            [] => {
                self.links.set(lineage, 0);
                self.free.push(lineage as u32);
            }
            [first, ..] => {
                let end = self.segments[lineage].last().map_or(0, |last| last.right);
                self.links.set(lineage, u64::from(end - first.left - 1));
            }
        }
    }

    /// Makes `site` the start of a segment if it lies within one, and returns the number of segments before it.
    fn cut(&mut self, lineage: usize, site: u32) -> usize {
        let segments = &mut self.segments[lineage];
        let place = segments.partition_point(|segment| segment.right <= site);
        let Some(&whole) = segments.get(place).filter(|segment| segment.left < site) else { return place };
        segments[place].right = site;
        segments.insert(place + 1, Segment { left: site, ..whole });
        self.sweep.breakpoints.push(site);
        place + 1
    }

    /// Hands sites `left..right` to a new lineage, unless that is none or all of the ancestral ones.
    fn detach(&mut self, lineage: usize, left: u32, right: u32) -> Option<(usize, u32)> {
        let taken = self.cut(lineage, left)..self.cut(lineage, right);
        if taken.is_empty() || taken.len() == self.segments[lineage].len() {
            return None;
        }
        let other = self.new_lineage();
        let mut segments = std::mem::take(&mut self.segments[other]);
        segments.extend(self.segments[lineage].drain(taken));
        (self.segments[other], self.demes[other]) = (segments, self.demes[lineage]);
        self.count_links(lineage);
        self.count_links(other);
        Some((self.demes[other], other as u32))
    }

    /// A geometric tract length from a uniform number, which is scaled down to truncate the law.
    fn tract(&self, uniform: f64) -> u32 {
        (((-uniform).ln_1p() / self.log_continues) as u32).saturating_add(1)
    }
}

impl Lineages for Recombining {
    fn coalesce(&mut self, a: u32, b: u32, time: f64) -> Option<u32> {
        let (merged, n) = (&mut self.merged, self.sample_size);
        merged.clear();
        let mut keep = |segment: Segment| match merged.last_mut() {
            Some(last) if (last.right, last.node) == (segment.left, segment.node) => {
                last.right = segment.right
            }
            _ => merged.extend((segment.tips < n).then_some(segment)),
        };
        let (mut ones, mut others) =
            (self.segments[a as usize].iter().copied(), self.segments[b as usize].iter().copied());
        let (mut one, mut other) = (ones.next(), others.next());
        while let (Some(x), Some(y)) = (&mut one, &mut other) {
            if x.left > y.left {
                std::mem::swap(x, y);
                std::mem::swap(&mut ones, &mut others);
            }
            if x.left < y.left {
                keep(Segment { right: x.right.min(y.left), ..*x });
                x.left = y.left;
            } else {
                let (left, right) = (x.left, x.right.min(y.right));
                keep(Segment {
                    left,
                    right,
                    node: n + self.sweep.records.len() as u32,
                    tips: x.tips + y.tips,
                });
                self.sweep.records.push(Record { left, right, children: [x.node, y.node], time });
                (x.left, y.left) = (right, right);
            }
            one = one.filter(|x| x.left < x.right).or_else(|| ones.next());
            other = other.filter(|y| y.left < y.right).or_else(|| others.next());
        }
        one.into_iter().chain(ones).chain(other).chain(others).for_each(keep);
        std::mem::swap(&mut self.segments[b as usize], &mut self.merged);
        self.segments[a as usize].clear();
        self.count_links(a as usize);
        self.count_links(b as usize);
        (!self.segments[b as usize].is_empty()).then_some(b)
    }

    fn splitting_rate(&self) -> f64 {
        self.links.0[1] as f64 * (self.crossover + self.conversion) + self.demes.len() as f64 * self.entering
    }

    fn split(&mut self, point: f64, rng: &mut Rng) -> Result<Option<(usize, u32)>> {
        let size = self.sweep.records.len() + self.sweep.breakpoints.len();
        require!(size < MAX_RECORDS, "one replicate has over {MAX_RECORDS} recombinations and coalescences");
        let links = self.links.0[1];
        if point < links as f64 * (self.crossover + self.conversion) {
            let (lineage, rank) = self.links.find(rng.random_range(0..links));
            let site = self.segments[lineage][0].left + rank + 1;
            let crosses = point < links as f64 * self.crossover;
            let end = if crosses { self.sites } else { site.saturating_add(self.tract(rng.random())) };
            return Ok(self.detach(lineage, site, end));
        }
        // Tracts from the left are proposed to every lineage, even a free one, and mostly end past a short one.
        let (lineage, tract) =
            (rng.random_range(0..self.demes.len()), self.tract(rng.random::<f64>() * self.ends_within));
        let start = self.segments[lineage].first().map(|first| first.left);
        Ok(start.and_then(|start| self.detach(lineage, start, start.saturating_add(tract))))
    }

    fn moved(&mut self, lineage: u32, deme: usize) {
        self.demes[lineage as usize] = deme;
    }
}
