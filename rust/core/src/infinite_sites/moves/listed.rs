//! Infinite sites under any ancestral process: demes, multiple mergers, or a user's own.
//!
//! A haplotype may have many moves here, so those of each configuration are listed, and a [`Process`] gives
//! their coefficients. A genealogy has no fixed number of events.

use std::sync::Arc;

use super::{InfiniteSites, Model, SlotModel, Slots};
use crate::support::error::{Result, require};
use crate::tree::GeneTree;

/// Something that can happen to copies of one haplotype in one deme, going back in time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Kind {
    pub deme: u32,
    /// Another deme for a migration, and otherwise the same.
    pub destination: u32,
    /// The copies that it takes: two or more for a merger, and otherwise one. It always gives one back.
    pub taken: u32,
}

impl Kind {
    pub fn is_migration(self) -> bool {
        self.deme != self.destination
    }

    pub fn is_mutation(self) -> bool {
        self.taken == 1 && !self.is_migration()
    }

    /// By how much it lowers the level, which is the lineages and mutations that must still go.
    pub fn descent(self) -> u32 {
        self.taken - 1 + u32::from(self.is_mutation())
    }
}

/// The law of the genealogy, at one θ.
pub trait Process: Send + Sync {
    fn num_demes(&self) -> usize;

    fn kinds(&self) -> &[Kind];

    /// The fewest configurations that it pays to assess at once.
    fn batch_size(&self) -> usize {
        1
    }

    /// Sets each offer's coefficient in the recursion, and each moving configuration's total rate of events.
    /// A coefficient of zero withdraws the offer.
    fn assess(&self, model: &Listed, batch: &mut Batch) -> Result<()>;
}

/// A move that the data allow.
#[derive(Debug, Clone, Copy)]
pub struct Offer {
    /// The configuration, by its place in the batch.
    pub particle: u32,
    pub haplotype: u32,
    /// By its place among the process's kinds.
    pub kind: u32,
    pub coefficient: f64,
}

/// Some configurations and their moves. The tables have a row for each configuration.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// By slot: the copies, and the lineages in that deme that carry the haplotype's newest mutation.
    pub counts: Vec<u32>,
    pub carriers: Vec<u32>,
    pub deme_lineages: Vec<u32>,
    pub lineages: Vec<u32>,
    /// Per 4N generations.
    pub total_rates: Vec<f64>,
    /// In order of configuration, then of slot.
    pub offers: Vec<Offer>,
    /// Where each configuration's offers begin, and where the last one's end.
    pub starts: Vec<usize>,
}

impl Batch {
    pub fn offers_of(&self, particle: usize) -> &[Offer] {
        &self.offers[self.starts[particle]..self.starts[particle + 1]]
    }
}

/// A slot is a haplotype in a deme, with the demes of one haplotype side by side.
#[derive(Clone)]
pub struct Listed {
    /// The sample with its demes pooled, which numbers the haplotypes.
    pooled: InfiniteSites,
    counts: Vec<u32>,
    demes: usize,
    kinds: Vec<Kind>,
    /// Each deme's kinds, by the copies that they take.
    kinds_by_deme: Vec<Vec<(u32, Kind)>>,
    process: Arc<dyn Process>,
}

impl Listed {
    /// `counts` has a row for each node of the tree, and a column for each deme.
    pub fn new(pooled: InfiniteSites, counts: &[u32], process: Arc<dyn Process>) -> Result<Listed> {
        let (demes, haplotypes) = (process.num_demes(), pooled.slots());
        require!(demes > 0 && counts.len() == demes * haplotypes.counts.len(), "each deme needs its counts");
        let row = |&node: &u32| &counts[node as usize * demes..][..demes];
        let totals = haplotypes.labels.iter().map(|node| row(node).iter().sum::<u32>());
        require!(totals.eq(haplotypes.counts.iter().copied()), "the demes must add up to the sample");
        let mut kinds_by_deme = vec![vec![]; demes];
        for (index, &kind) in (0..).zip(process.kinds()) {
            let is_in_range = (kind.deme.max(kind.destination) as usize) < demes;
            let is_one_event = kind.taken == 1 || (kind.taken > 1 && !kind.is_migration());
            require!(is_in_range && is_one_event, "{kind:?} is not a move among {demes} demes");
            kinds_by_deme[kind.deme as usize].push((index, kind));
        }
        kinds_by_deme.iter_mut().for_each(|kinds| kinds.sort_by_key(|(_, kind)| kind.taken));
        let counts = haplotypes.labels.iter().flat_map(row).copied().collect();
        Ok(Listed { pooled, counts, demes, kinds: process.kinds().to_vec(), kinds_by_deme, process })
    }

    /// The model for each node that may be the root.
    pub fn every_root(tree: &GeneTree, counts: &[u32], process: &Arc<dyn Process>) -> Result<Vec<Listed>> {
        let rooted = InfiniteSites::every_root(tree)?.into_iter();
        rooted.map(|pooled| Listed::new(pooled, counts, process.clone())).collect()
    }

    pub fn haplotypes(&self) -> &Slots {
        self.pooled.slots()
    }

    pub fn num_demes(&self) -> usize {
        self.demes
    }

    pub fn batch_size(&self) -> usize {
        self.process.batch_size()
    }

    #[inline(always)]
    pub fn kind(&self, offer: &Offer) -> Kind {
        self.kinds[offer.kind as usize]
    }

    /// A haplotype's entries in a configuration's row of `counts` or `carriers`, one for each deme.
    #[inline(always)]
    pub fn by_deme<'a>(&self, table: &'a [u32], particle: usize, haplotype: usize) -> &'a [u32] {
        &table[particle * self.counts.len() + haplotype * self.demes..][..self.demes]
    }

    /// The slot that a move takes from, and the one to which it gives a copy back.
    #[inline(always)]
    pub fn ends(&self, haplotype: u32, kind: Kind) -> (usize, usize) {
        let own = haplotype as usize;
        let result = if kind.is_mutation() { self.haplotypes().toward[own] } else { own };
        (own * self.demes + kind.deme as usize, result * self.demes + kind.destination as usize)
    }

    /// Fills in the rest of a batch from its `counts` and `lineages`. One lineage has no move.
    pub fn list(&self, batch: &mut Batch) -> Result<()> {
        let (demes, slots, width) = (self.demes, self.counts.len(), batch.lineages.len());
        let Batch { counts, carriers, deme_lineages, lineages, total_rates, offers, .. } = batch;
        carriers.resize(counts.len(), 0);
        deme_lineages.resize(width * demes, 0);
        total_rates.resize(width, 0.0);
        offers.clear();
        for particle in (0..width).filter(|&particle| lineages[particle] > 1) {
            let counts = &counts[particle * slots..][..slots];
            let carriers = &mut carriers[particle * slots..][..slots];
            carriers.copy_from_slice(counts);
            for (haplotype, &parent) in self.haplotypes().toward.iter().enumerate().skip(1).rev() {
                (0..demes)
                    .for_each(|deme| carriers[parent * demes + deme] += carriers[haplotype * demes + deme]);
            }
            deme_lineages[particle * demes..][..demes].copy_from_slice(&carriers[..demes]);
            let rows = counts.chunks_exact(demes).zip(carriers.chunks_exact(demes));
            for (haplotype, (counts, carriers)) in (0..).zip(rows) {
                for (&count, kinds) in counts.iter().zip(&self.kinds_by_deme).filter(|&(&count, _)| count > 0)
                {
                    let is_private = carriers.iter().sum::<u32>() == 1;
                    for &(index, kind) in kinds.iter().take_while(|(_, kind)| kind.taken <= count) {
                        if is_private || !kind.is_mutation() {
                            offers.push(Offer {
                                particle: particle as u32,
                                haplotype,
                                kind: index,
                                coefficient: 0.0,
                            });
                        }
                    }
                }
            }
        }
        if !batch.offers.is_empty() {
            self.process.assess(self, batch)?;
        }
        batch.offers.retain(|offer| offer.coefficient > 0.0);
        batch.starts.clear();
        batch.starts.resize(width + 1, 0);
        batch.offers.iter().for_each(|offer| batch.starts[offer.particle as usize + 1] += 1);
        (0..width).for_each(|particle| batch.starts[particle + 1] += batch.starts[particle]);
        Ok(())
    }
}

impl Model for Listed {
    fn counts(&self) -> &[u32] {
        &self.counts
    }

    fn sample_size(&self) -> u32 {
        self.pooled.sample_size()
    }

    fn capacities(&self) -> Vec<u32> {
        self.pooled.capacities().into_iter().flat_map(|most| std::iter::repeat_n(most, self.demes)).collect()
    }

    fn num_mutations(&self) -> usize {
        self.pooled.num_mutations()
    }

    fn top_level(&self) -> usize {
        self.pooled.top_level()
    }

    /// A haplotype that j of its children have joined has from 1 to count + j lineages, or none if that is 0,
    /// and they may be spread over the demes in any way.
    fn num_configurations(&self) -> f64 {
        let Slots { counts, toward, .. } = self.haplotypes();
        let spreads = |most: usize| {
            let up_to = (1..=self.demes).fold(1.0, |ways, deme| ways * (most + deme) as f64 / deme as f64);
            (up_to - 1.0).max(1.0)
        };
        // For each haplotype and each j, the configurations of its children.
        let mut by_joined = vec![vec![1.0]; counts.len()];
        let total = |haplotype: usize, ways: &[f64]| -> f64 {
            (counts[haplotype] as usize..).zip(ways).map(|(most, ways)| ways * spreads(most)).sum()
        };
        for haplotype in (1..counts.len()).rev() {
            let own = total(haplotype, &by_joined[haplotype]);
            let ways = &mut by_joined[toward[haplotype]];
            ways.push(0.0);
            (1..ways.len()).rev().for_each(|joined| ways[joined] = own * ways[joined] + ways[joined - 1]);
            ways[0] *= own;
            if own.max(ways[ways.len() / 2]) > 1e40 {
                return 1e40;
            }
        }
        total(0, &by_joined[0])
    }

    fn most_moves(&self) -> usize {
        let sample_size = self.sample_size() as usize;
        let occupied = (self.pooled.most_moves() * self.demes).min(sample_size);
        let most = |counted: fn(&Kind) -> bool| {
            let number = |kinds: &Vec<(u32, Kind)>| kinds.iter().filter(|(_, kind)| counted(kind)).count();
            self.kinds_by_deme.iter().map(number).max().unwrap_or(0)
        };
        // A slot with ν copies has under ν mergers, and only a slot with one copy has a mutation.
        let others = (occupied * most(|kind| kind.taken > 1).max(1)).min(sample_size);
        occupied * most(|kind| kind.is_migration()) + others
    }
}
