//! Proposals that step back from the sample to its ancestor, one event at a time.
//!
//! The engine finds the legal moves, draws one and keeps the importance weight. A [`StepRule`] only weighs the
//! moves, so a poor rule costs variance and cannot bias the estimate.

mod exact;
mod particles;
mod rules;

use std::marker::PhantomData;

use multiversion::multiversion;
use rand::RngExt;

pub use exact::Exact;
pub use particles::{Move, Particles, View};
pub use rules::{Egt, Huw, Sd};

use crate::infinite_sites::importance::sampler::{Detail, Draws, Event, RootedProposal, Scratch, Target};
use crate::infinite_sites::moves::{Model, Place};
use crate::support::error::require;
use crate::support::lanes::{LANES, ln, max};
use crate::support::random::{Rng, exponential};
use crate::{Control, Result};

/// Slots times events in one block of draws, for a block to take a few milliseconds.
const BLOCK_WORK: usize = 1 << 22;

pub trait StepRule<M: Model>: Send + Sync {
    /// Working memory, kept from step to step.
    type Memory: Default + Send + 'static;

    /// The most particles to weigh at once.
    fn width(&self) -> usize {
        128
    }

    /// Writes a finite, positive weight for every legal move, and zero elsewhere. [`View::weigh`] does the rest
    /// given a formula. It runs at every step, so it should not allocate, and should be inlined.
    fn weigh(&self, view: &View<M>, memory: &mut Self::Memory, weights: &mut [f64]) -> Result<()>;
}

pub struct Sequential<M, R> {
    /// One for each possible root.
    models: Vec<M>,
    theta: f64,
    rule: R,
}

#[derive(Default)]
struct Space<T> {
    particles: Particles,
    memory: T,
    /// The moves' weights, then their running sums over slots.
    weights: Vec<f64>,
    points: Vec<f64>,
    factors: Vec<f64>,
    log_weights: Vec<f64>,
    order: Vec<usize>,
}

/// Where a walk gets its moves.
enum Guide<'a> {
    Chance(&'a mut Rng),
    /// The label of each move's slot.
    Path(&'a [u32]),
}

impl<M: Model, R: StepRule<M>> Sequential<M, R> {
    pub fn new(models: Vec<M>, theta: f64, rule: R) -> Result<Self> {
        require!(theta.is_finite() && theta > 0.0, "θ must be positive");
        require!(
            models.first().is_some_and(|model| model.num_events() < 1 << 18),
            "the sampler takes under 2^18 events"
        );
        Ok(Sequential { models, theta, rule })
    }

    /// The log of the chance that the rule draws a genealogy with this root.
    /// `labels` names the slot of each event, youngest first.
    pub fn score(&self, root: usize, labels: &[u32], control: &Control) -> Result<f64> {
        let events = self.models[0].num_events();
        require!(root < self.models.len(), "node {root} cannot be the root");
        require!(
            labels.len() == events,
            "a genealogy of this sample has {events} events, not {}",
            labels.len()
        );
        let (mut space, mut log_probability) = (Space::default(), 0.0);
        walk(self, root, 1, Guide::Path(labels), &mut space, control, |_, _, _, coefficient| {
            log_probability += coefficient.ln()
        })?;
        Ok(log_probability - space.log_weights[0])
    }
}

/// Takes `width` particles to the ancestor, and leaves their log weights in `space`. `record` is told of each
/// move: (particle, the lineages before it, the event, its coefficient).
#[multiversion(targets = "simd")]
fn walk<M: Model, R: StepRule<M>>(
    engine: &Sequential<M, R>,
    root: usize,
    width: usize,
    mut guide: Guide,
    space: &mut Space<R::Memory>,
    control: &Control,
    mut record: impl FnMut(usize, u32, Event, f64),
) -> Result<()> {
    let Space { particles, memory, weights, points, factors, log_weights, .. } = space;
    let (slots, events) = (engine.models[root].slots(), engine.models[root].num_events());
    particles.start(&engine.models[root], width);
    weights.resize(particles.counts.len(), 0.0);
    for values in [&mut *points, &mut *factors, &mut *log_weights] {
        values.clear();
        values.resize(width, 0.0);
    }
    let last = weights.len() - width;
    for event in 0..events {
        control.check()?;
        particles.update(slots, engine.theta);
        engine.rule.weigh(&View { particles, slots, root, events, model: PhantomData }, memory, weights)?;
        for row in (width..weights.len()).step_by(width) {
            let (earlier, own) = weights.split_at_mut(row);
            own.iter_mut().zip(&earlier[row - width..]).for_each(|(sum, earlier)| *sum += earlier);
        }
        match &mut guide {
            Guide::Chance(rng) => {
                let mut local = rng.clone();
                points
                    .iter_mut()
                    .zip(&weights[last..])
                    .for_each(|(point, total)| *point = local.random::<f64>() * total);
                **rng = local;
                particles.chosen.fill(0);
                for sums in weights[..last].chunks_exact(width) {
                    let passed = sums.iter().zip(&*points).map(|(sum, point)| u32::from(sum <= point));
                    particles.chosen.iter_mut().zip(passed).for_each(|(slot, passed)| *slot += passed);
                }
            }
            Guide::Path(labels) => {
                let legal = |&slot: &usize| {
                    slots.labels[slot] == labels[event] && M::step(particles.place(slots, slot, 0)).ways > 0
                };
                let slot = (0..slots.labels.len()).find(legal);
                require!(
                    slot.is_some(),
                    "event {} of the genealogy, at {}, is not possible",
                    event + 1,
                    labels[event]
                );
                particles.chosen[0] = slot.unwrap_or(0) as u32;
            }
        }
        // Plain slices, which the compiler knows not to overlap, keep this loop short.
        let Particles { counts, beyond, lineages, rates, chosen, .. } = particles;
        let (sums, toward) = (&weights[..], &slots.toward[..]);
        let (counts, beyond, labels) =
            (&mut counts[..sums.len()], &beyond[..sums.len()], &slots.labels[..toward.len()]);
        let (chosen, lineages, rates) =
            (&chosen[..width], &mut lineages[..width], [&rates[0][..width], &rates[1][..width]]);
        let (coefficients, shares) = (&mut factors[..width], &mut points[..width]);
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
            coefficients[particle] = f64::from(step.ways) * rates[usize::from(step.is_mutation)][particle];
            shares[particle] = sums[index] - sums.get(index.wrapping_sub(width)).unwrap_or(&0.0);
            counts[index] -= 1;
            counts[onward] += u32::from(step.passes_on);
            lineages[particle] -=
                M::lineages(place.slot, 1) - M::lineages(next as u32, step.passes_on.into());
            let into = labels.get(if step.is_mutation { next } else { slot }).copied().unwrap_or(0);
            record(particle, before, Event { node: labels[slot], into, time: 0.0 }, coefficients[particle]);
        }
        let terms = coefficients.iter().zip(&*shares).zip(&sums[last..]);
        for (sum, ((coefficient, share), total)) in log_weights.iter_mut().zip(terms) {
            *sum += ln(max(coefficient * (total / share), 1e-300));
        }
        particles.level -= 1;
    }
    Ok(())
}

impl<M: Model, R: StepRule<M>> RootedProposal for Sequential<M, R> {
    fn target(&self) -> Target {
        let model = &self.models[0];
        let sample_size = M::lineages_in(&model.slots().counts) as usize;
        Target { theta: self.theta, growth: 0.0, sample_size, mutations: model.num_mutations() }
    }

    /// Particles step together only if they have one root, so more roots need more draws.
    fn block_size(&self) -> usize {
        let work = self.models[0].num_events() * self.models[0].slots().counts.len();
        let wanted = self.rule.width() * self.models.len().clamp(2, 16);
        wanted.min((BLOCK_WORK * self.rule.width() / 128 / work).max(1).next_multiple_of(LANES))
    }

    fn draw(
        &self,
        detail: Detail,
        rng: &mut Rng,
        scratch: &mut Scratch,
        draws: &mut Draws,
        control: &Control,
    ) -> Result<()> {
        let space: &mut Space<R::Memory> = scratch.get();
        let (count, events, target) = (draws.roots.len(), self.models[0].num_events(), self.target());
        let level_events = events + 1 - target.sample_size;
        let mut order = std::mem::take(&mut space.order);
        order.clear();
        order.extend(0..count);
        order.sort_by_key(|&draw| draws.roots[draw]);
        draws.log_weights.resize(count, 0.0);
        if detail >= Detail::Lineages {
            draws.mutation_lineages.resize(count * level_events, 0);
        }
        if detail == Detail::Events {
            draws.events.resize(count * events, Event { node: 0, into: 0, time: 0.0 });
        }
        let Draws { roots, log_weights, mutation_lineages, events: all_events, .. } = draws;
        for group in
            order.chunk_by(|&a, &b| roots[a] == roots[b]).flat_map(|same| same.chunks(self.rule.width()))
        {
            let (root, width, mut clock) = (roots[group[0]] as usize, group.len(), Rng::clone(rng));
            if detail == Detail::Weights {
                walk(self, root, width, Guide::Chance(rng), space, control, |_, _, _, _| {})?;
            } else {
                clock.jump();
                let mut taken = 0;
                walk(
                    self,
                    root,
                    width,
                    Guide::Chance(rng),
                    space,
                    control,
                    |particle, lineages, event, _| {
                        let (draw, step) = (group[particle], taken);
                        taken += usize::from(particle + 1 == width);
                        // Any step may write here, as the mutation that belongs here is the last to.
                        let mutations = step + lineages as usize - target.sample_size;
                        if mutations < level_events {
                            mutation_lineages[draw * level_events + mutations] = lineages;
                        }
                        if detail == Detail::Events {
                            // Given the order of events, the waits between them are as under the prior.
                            let (k, index) = (f64::from(lineages), draw * events + step);
                            let now = if step == 0 { 0.0 } else { all_events[index - 1].time };
                            all_events[index] = Event {
                                time: now + exponential(&mut clock) / (k * (k - 1.0 + self.theta)),
                                ..event
                            };
                        }
                    },
                )?;
            }
            group
                .iter()
                .zip(&space.log_weights)
                .for_each(|(&draw, &log_weight)| log_weights[draw] = log_weight);
        }
        space.order = order;
        Ok(())
    }
}
