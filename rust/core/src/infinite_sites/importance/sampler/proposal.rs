//! What the sampler asks of a way to draw genealogies.

use std::any::Any;

use crate::support::random::Rng;
use crate::{Control, Result};

/// How much of each genealogy a caller needs. Less is quicker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// The weight and the root.
    Weights,
    /// Also the number of lineages at each mutation, which is enough to reweight to another θ.
    Lineages,
    /// Also the times of the coalescences, which is enough to reweight to another growth rate.
    Times,
    /// Also every event.
    Events,
}

/// One step of a genealogy, going back in time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    /// The haplotype to which it happens, as a node of the gene tree.
    pub node: u32,
    /// The haplotype that results: the same for a coalescence, its neighbour for a mutation.
    pub into: u32,
    /// In 4N generations.
    pub time: f64,
}

impl Event {
    pub fn is_mutation(&self) -> bool {
        self.node != self.into
    }
}

/// A block of independent genealogies. Each list holds the same number of entries for every draw, in turn.
#[derive(Debug, Clone, Default)]
pub struct Draws {
    /// The log of target over proposal density. At minus infinity, the draw's other entries mean nothing.
    pub log_weights: Vec<f64>,
    pub roots: Vec<u32>,
    /// From [`Detail::Lineages`]: the number of lineages at each event that does not lower it.
    pub mutation_lineages: Vec<u32>,
    /// From [`Detail::Times`], youngest first. A proposal that cannot handle growth leaves it empty.
    pub coalescence_times: Vec<f64>,
    /// From [`Detail::Events`], youngest first.
    pub events: Vec<Event>,
    /// Under a process with listed moves, the kind of each of those events.
    pub kinds: Vec<u32>,
}

impl Draws {
    /// Empties the block and keeps its memory.
    pub fn clear(&mut self) {
        self.log_weights.clear();
        self.roots.clear();
        self.mutation_lineages.clear();
        self.coalescence_times.clear();
        self.events.clear();
        self.kinds.clear();
    }

    /// The events of each draw.
    pub fn genealogies(&self) -> impl Iterator<Item = &[Event]> {
        self.events.chunks((self.events.len() / self.log_weights.len()).max(1))
    }
}

/// The likelihood that a proposal's weights average to.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    pub theta: f64,
    /// The exponential growth rate, per 4N generations.
    pub growth: f64,
    pub sample_size: usize,
    /// The number in every genealogy.
    pub mutations: usize,
}

/// One thread's working memory, of any type that a proposal likes, kept from one block to the next.
#[derive(Default)]
pub struct Scratch(Option<Box<dyn Any + Send>>);

impl Scratch {
    pub fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        let held = self.0.get_or_insert_with(|| Box::new(T::default()));
        held.downcast_mut().expect("a proposal keeps to one type of scratch")
    }
}

/// Draws genealogies that fit the data, with importance weights.
///
/// An implementer guarantees that every such genealogy can be drawn, that draws are independent, and that
/// they depend on the random stream alone. The sampler provides threads, stop rules, errors and reweighting.
pub trait Proposal: Send + Sync {
    fn target(&self) -> Target;

    /// The number of draws to ask for at once: enough to be efficient, yet done in milliseconds.
    fn block_size(&self) -> usize;

    /// Fills the empty `draws` with `count` genealogies.
    fn draw(
        &self,
        count: usize,
        detail: Detail,
        rng: &mut Rng,
        scratch: &mut Scratch,
        draws: &mut Draws,
        control: &Control,
    ) -> Result<()>;
}
