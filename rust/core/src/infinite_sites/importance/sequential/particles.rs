//! Many configurations that step back together, slot by slot, so that every loop runs across them.

use super::{Move, Stepping, Taken};
use crate::Result;
use crate::infinite_sites::importance::sampler::Event;
use crate::infinite_sites::moves::{Place, SlotModel, Slots, Step, rates};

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
}

impl Particles {
    /// Brings all that follows from the counts up to date.
    #[inline(always)]
    fn update(&mut self, slots: &Slots, theta: f64) {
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

    /// As [`Stepping::weigh`], where `extras` gives for a slot a value of the rule's own for each particle.
    #[inline(always)]
    pub fn weigh<M: SlotModel, T, I: Iterator<Item = T>>(
        &self,
        slots: &Slots,
        weights: &mut [f64],
        extras: impl Fn(usize) -> I,
        weight: impl Fn(Move, T) -> f64,
    ) {
        let width = self.width;
        for (slot, weights) in weights.chunks_exact_mut(width).enumerate() {
            let next = &self.counts[slots.toward[slot] * width..];
            let places = self.counts[slot * width..]
                .iter()
                .zip(&self.beyond[slot * width..])
                .zip(next)
                .zip(&self.lineages);
            let rows = weights
                .iter_mut()
                .zip(places)
                .zip(self.rates[0].iter().zip(&self.rates[1]))
                .zip(extras(slot));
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

/// A move's row is its slot.
impl<M: SlotModel> Stepping for M {
    type Particles = Particles;

    const HAS_FIXED_LENGTH: bool = true;

    fn least_width(&self) -> usize {
        1
    }

    fn work(&self) -> usize {
        self.top_level() * self.counts().len()
    }

    fn start(&self, all: &mut Particles, width: usize) {
        (all.width, all.level) = (width, self.top_level());
        all.counts.clear();
        all.counts.extend(self.counts().iter().flat_map(|&count| std::iter::repeat_n(count, width)));
        all.beyond.resize(all.counts.len(), 0);
        all.lineages.clear();
        all.lineages.resize(width, self.sample_size());
        all.rates.iter_mut().for_each(|rates| rates.resize(width, 0.0));
    }

    #[inline(always)]
    fn update(&self, all: &mut Particles, theta: f64) -> Result<usize> {
        if all.level == 0 {
            return Ok(0);
        }
        all.update(self.slots(), theta);
        Ok(self.counts().len())
    }

    #[inline(always)]
    fn weigh(&self, all: &Particles, weights: &mut [f64], weight: impl Fn(Move) -> f64) {
        all.weigh::<M, _, _>(self.slots(), weights, |_| 0..all.width, |step, _| weight(step));
    }

    #[inline(always)]
    fn take(&self, all: &mut Particles, chosen: &[u32], theta: f64, mut report: impl FnMut(usize, Taken)) {
        // Plain slices, which the compiler knows not to overlap, keep this loop short.
        let (slots, width, cells) = (self.slots(), chosen.len(), all.counts.len());
        let (toward, labels) = (&slots.toward[..], &slots.labels[..slots.toward.len()]);
        let (counts, beyond) = (&mut all.counts[..], &all.beyond[..cells]);
        let (lineages, rates) =
            (&mut all.lineages[..width], [&all.rates[0][..width], &all.rates[1][..width]]);
        for particle in 0..width {
            let slot = chosen[particle] as usize;
            let (next, before) = (toward[slot], lineages[particle]);
            let (index, onward) = (slot * width + particle, next * width + particle);
            let place = Place {
                slot: slot as u32,
                count: counts[index],
                next: counts[onward],
                beyond: beyond[index],
                lineages: before,
            };
            let step = M::step(place);
            let coefficient = f64::from(step.ways) * rates[usize::from(step.is_mutation)][particle];
            counts[index] -= 1;
            counts[onward] += u32::from(step.passes_on);
            lineages[particle] -=
                M::lineages(place.slot, 1) - M::lineages(next as u32, step.passes_on.into());
            let into = labels.get(if step.is_mutation { next } else { slot }).copied().unwrap_or(0);
            let (event, k) = (Event { node: labels[slot], into, time: 0.0 }, f64::from(before));
            let total_rate = k * (k - 1.0 + theta);
            report(particle, Taken { event, kind: 0, coefficient, lineages: before, total_rate });
        }
        all.level -= 1;
    }

    fn has_arrived(&self, _: &Particles, _: usize) -> bool {
        true
    }
}
