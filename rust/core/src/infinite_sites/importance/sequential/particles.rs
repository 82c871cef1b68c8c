//! Many configurations that step back together, slot by slot, so that every loop runs across them.

use std::marker::PhantomData;

use crate::infinite_sites::moves::{Model, Place, Slots, Step, rates};

/// A legal move of one particle, as a rule sees it.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    /// The lineages that could make it: ν for a haplotype.
    pub copies: f64,
    /// Its coefficient in the recursion.
    pub coefficient: f64,
}

/// Arrays over slots and particles have a row for each slot. The others have an entry for each particle.
#[derive(Debug, Clone, Default)]
pub struct Particles {
    /// The number of particles, and the events that each has left.
    pub width: usize,
    pub level: usize,
    pub counts: Vec<u32>,
    /// The total count in the slots that lead to each slot.
    pub beyond: Vec<u32>,
    pub lineages: Vec<u32>,
    /// The coefficients of a coalescence and of a mutation, for each of their ways.
    pub rates: [Vec<f64>; 2],
    /// The slot of the latest move.
    pub chosen: Vec<u32>,
}

impl Particles {
    pub(super) fn start<M: Model>(&mut self, model: &M, width: usize) {
        let counts = &model.slots().counts;
        (self.width, self.level) = (width, model.num_events());
        self.counts.clear();
        self.counts.extend(counts.iter().flat_map(|&count| std::iter::repeat_n(count, width)));
        self.beyond.resize(self.counts.len(), 0);
        self.lineages.clear();
        self.lineages.resize(width, M::lineages_in(counts));
        self.rates.iter_mut().for_each(|rates| rates.resize(width, 0.0));
        self.chosen.resize(width, 0);
    }

    /// Brings all that follows from the counts up to date.
    #[inline(always)]
    pub(super) fn update(&mut self, slots: &Slots, theta: f64) {
        let width = self.width;
        self.beyond.fill(0);
        for slot in (1..slots.counts.len()).rev() {
            let (earlier, own) = self.beyond.split_at_mut(slot * width);
            let sums = earlier[slots.toward[slot] * width..][..width].iter_mut();
            for ((sum, beyond), count) in sums.zip(&own[..width]).zip(&self.counts[slot * width..]) {
                *sum += beyond + count;
            }
        }
        let [coalescence, mutation] = &mut self.rates;
        for ((coalescence, mutation), &lineages) in coalescence.iter_mut().zip(mutation).zip(&self.lineages) {
            [*coalescence, *mutation] = rates(lineages, theta);
        }
    }

    #[inline(always)]
    pub fn place(&self, slots: &Slots, slot: usize, particle: usize) -> Place {
        let (index, next) = (slot * self.width + particle, slots.toward[slot] * self.width + particle);
        let (count, beyond, lineages) = (self.counts[index], self.beyond[index], self.lineages[particle]);
        Place { slot: slot as u32, count, next: self.counts[next], beyond, lineages }
    }

    #[inline(always)]
    pub fn coefficient(&self, step: Step, particle: usize) -> f64 {
        f64::from(step.ways) * self.rates[usize::from(step.is_mutation)][particle]
    }
}

/// What a rule is shown at each step.
pub struct View<'a, M> {
    pub particles: &'a Particles,
    pub slots: &'a Slots,
    /// Which of the sampler's models this is.
    pub root: usize,
    /// The level of the sample.
    pub events: usize,
    pub(super) model: PhantomData<M>,
}

impl<M: Model> View<'_, M> {
    /// Sets `weights` to `weight` of each legal move, and to zero elsewhere. `weight` is also called where no
    /// move is legal, so that the loop has no branch.
    #[inline(always)]
    pub fn weigh(&self, weights: &mut [f64], weight: impl Fn(Move) -> f64) {
        self.weigh_with(weights, |_| 0..self.particles.width, |step, _| weight(step));
    }

    /// The same, where `extras` gives for a slot a value of the rule's own for each particle.
    #[inline(always)]
    pub fn weigh_with<T, I: Iterator<Item = T>>(
        &self,
        weights: &mut [f64],
        extras: impl Fn(usize) -> I,
        weight: impl Fn(Move, T) -> f64,
    ) {
        let (all, width) = (self.particles, self.particles.width);
        for (slot, weights) in weights.chunks_exact_mut(width).enumerate() {
            let next = &all.counts[self.slots.toward[slot] * width..];
            let places = all.counts[slot * width..]
                .iter()
                .zip(&all.beyond[slot * width..])
                .zip(next)
                .zip(&all.lineages);
            let rows =
                weights.iter_mut().zip(places).zip(all.rates[0].iter().zip(&all.rates[1])).zip(extras(slot));
            for (((out, (((&count, &beyond), &next), &lineages)), (&coalescence, &mutation)), extra) in rows {
                let step = M::step(Place { slot: slot as u32, count, next, beyond, lineages });
                let (ways, mutating) =
                    (step.ways as i32, if step.is_mutation { step.ways as i32 } else { 0 });
                let coefficient = f64::from(ways - mutating) * coalescence + f64::from(mutating) * mutation;
                let value = weight(
                    Move { copies: f64::from(M::lineages(slot as u32, count) as i32), coefficient },
                    extra,
                );
                *out = if ways > 0 { value } else { 0.0 };
            }
        }
    }
}
