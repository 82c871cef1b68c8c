//! Models, as rules for stepping from a configuration to those that came before it.
//!
//! A configuration is a count in each of some *slots*. In a [`SlotModel`] each slot offers one move at most, which
//! is worked out where it is needed. Under any other [`Process`] the moves are [`Listed`]. The memoised recursion
//! and the sequential sampler run on both.

mod infinite_alleles;
mod infinite_sites;
mod listed;
mod structured;

pub use infinite_alleles::InfiniteAlleles;
pub use infinite_sites::InfiniteSites;
pub use listed::{Batch, Kind, Listed, Offer, Process};
pub use structured::Structured;

/// The sample's configuration. Slots form a tree, in which a move passes a count toward slot 0.
#[derive(Debug, Clone, Default)]
pub struct Slots {
    pub counts: Vec<u32>,
    /// The next slot toward slot 0, always an earlier one.
    pub toward: Vec<usize>,
    /// What the user calls each slot.
    pub labels: Vec<u32>,
}

impl Slots {
    /// Sets `beyond` to the total count in the slots that lead to each slot.
    pub fn beyond(&self, counts: &[u32], beyond: &mut [u32]) {
        beyond.fill(0);
        (1..counts.len()).rev().for_each(|slot| beyond[self.toward[slot]] += beyond[slot] + counts[slot]);
    }

    /// A slot never holds more than its own count and all that can be passed to it.
    pub fn capacities(&self) -> Vec<u32> {
        let mut beyond = vec![0; self.counts.len()];
        self.beyond(&self.counts, &mut beyond);
        self.counts.iter().zip(beyond).map(|(count, beyond)| count + beyond).collect()
    }
}

/// All that a slot's move may depend on.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub slot: u32,
    pub count: u32,
    /// The count in the next slot, and the total in the slots that lead here.
    pub next: u32,
    pub beyond: u32,
    /// The lineages in the whole configuration, which are two or more.
    pub lineages: u32,
}

/// A slot's move. It takes one from the slot's count, and its coefficient is `ways` times one of the [`rates`].
#[derive(Debug, Clone, Copy)]
pub struct Step {
    /// Zero if the slot cannot move.
    pub ways: u32,
    pub is_mutation: bool,
    /// Whether it adds one to the next slot.
    pub passes_on: bool,
}

/// The coefficients in the recursion of a coalescence and of a mutation, for each of their ways.
#[inline(always)]
pub fn rates(lineages: u32, theta: f64) -> [f64; 2] {
    let n = f64::from(lineages as i32);
    let scale = 1.0 / (n * (n - 1.0 + theta));
    [n * scale, theta * scale]
}

/// The size of a sample's recursion.
pub trait Model: Send + Sync {
    /// The sample's count in each slot, and a bound on each slot's count in any of its ancestors.
    fn counts(&self) -> &[u32];
    fn capacities(&self) -> Vec<u32>;

    fn sample_size(&self) -> u32;

    /// The mutations between the sample and its ancestor.
    fn num_mutations(&self) -> usize;

    /// The sample's *level*: the events to its ancestor, if lineages merge in pairs and none migrates.
    fn top_level(&self) -> usize;

    /// The configurations from the sample to its ancestor, both included.
    fn num_configurations(&self) -> f64;

    /// The most moves from any of them.
    fn most_moves(&self) -> usize;
}

/// Kingman's coalescent in one population, under some model of mutation.
pub trait SlotModel: Model {
    fn slots(&self) -> &Slots;

    /// The lineages that `count` in a slot stands for.
    fn lineages(slot: u32, count: u32) -> u32;

    /// Called for many draws at once, so it should be arithmetic without branches.
    fn step(place: Place) -> Step;

    /// The ancestor's configuration.
    fn ancestor(&self) -> Vec<u32>;

    /// Calls `visit` with (slot, whether it passed one on) for each move that leads to `counts`, from a
    /// configuration that is ancestral to the sample once no haplotype or allele has over `copies`.
    fn origins(&self, copies: u32, counts: &[u32], spare: &mut Vec<u32>, visit: impl FnMut(usize, bool));

    fn lineages_in(counts: &[u32]) -> u32 {
        (0..).zip(counts).map(|(slot, &count)| Self::lineages(slot, count)).sum()
    }
}
