//! What the walk asks of a model, and what it shows to a rule.

use crate::Result;
use crate::infinite_sites::importance::sampler::Event;
use crate::infinite_sites::moves::Model;

/// A legal move of one particle, as a rule sees it.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    /// The lineages that could make it: ν for a haplotype.
    pub copies: f64,
    /// Its coefficient in the recursion.
    pub coefficient: f64,
}

/// A move that a particle has made.
#[derive(Debug, Clone, Copy)]
pub struct Taken {
    pub event: Event,
    /// Its place among the process's kinds, where there is a process.
    pub kind: u32,
    pub coefficient: f64,
    /// The lineages before it, and the rate of all events among them per 4N generations.
    pub lineages: u32,
    pub total_rate: f64,
}

/// A model whose configurations can step back together, as *particles*.
///
/// The moves' weights form a table with a column for each particle, in which a particle's moves have one row each.
pub trait Stepping: Model {
    type Particles: Default + Send + 'static;

    /// Whether every genealogy has as many events as the sample's level.
    const HAS_FIXED_LENGTH: bool;

    /// The fewest particles that it pays to step at once, and about the operations in one draw.
    fn least_width(&self) -> usize;
    fn work(&self) -> usize;

    fn start(&self, particles: &mut Self::Particles, width: usize);

    /// Finds the particles' moves. Returns the rows of their table, or zero once no particle can move.
    fn update(&self, particles: &mut Self::Particles, theta: f64) -> Result<usize>;

    /// Sets `weights` to `weight` of each legal move, and to zero elsewhere. `weight` may also be called where no
    /// move is legal, so that the loop has no branch.
    fn weigh(&self, particles: &Self::Particles, weights: &mut [f64], weight: impl Fn(Move) -> f64);

    /// Makes the move in each particle's `chosen` row, and reports it. A particle that cannot move is left out.
    fn take(
        &self,
        particles: &mut Self::Particles,
        chosen: &[u32],
        theta: f64,
        report: impl FnMut(usize, Taken),
    );

    /// Whether a particle that cannot move has reached the ancestor.
    fn has_arrived(&self, particles: &Self::Particles, particle: usize) -> bool;
}

/// What a rule is shown at each step.
pub struct View<'a, M: Stepping> {
    pub model: &'a M,
    pub particles: &'a M::Particles,
    /// The row of each particle's latest move.
    pub chosen: &'a [u32],
    /// Which of the sampler's models this is.
    pub root: usize,
}

impl<M: Stepping> View<'_, M> {
    /// See [`Stepping::weigh`].
    #[inline(always)]
    pub fn weigh(&self, weights: &mut [f64], weight: impl Fn(Move) -> f64) {
        self.model.weigh(self.particles, weights, weight);
    }
}
