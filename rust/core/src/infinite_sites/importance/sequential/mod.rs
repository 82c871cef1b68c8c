//! Proposals that step back from the sample to its ancestor, one event at a time.
//!
//! The engine finds the legal moves, draws one and keeps the importance weight. A [`StepRule`] only weighs the
//! moves, so a poor rule costs variance and cannot bias the estimate.

mod demes;
mod exact;
mod listed;
mod particles;
mod rules;
mod stepping;

use multiversion::multiversion;
use rand::RngExt;

pub use demes::DeIorioGriffiths;
pub use exact::Exact;
pub use particles::Particles;
pub use rules::{Egt, Huw, Sd};
pub use stepping::{Move, Stepping, Taken, View};

use crate::infinite_sites::importance::sampler::{Detail, Draws, Event, RootedProposal, Scratch, Target};
use crate::infinite_sites::moves::SlotModel;
use crate::support::error::require;
use crate::support::lanes::{LANES, ln, max};
use crate::support::random::{Rng, exponential};
use crate::{Control, Result};

/// The events in one genealogy must be fewer.
const MAX_EVENTS: usize = 1 << 18;

/// The kind of an entry that only fills out a short genealogy.
const NO_EVENT: u32 = u32::MAX;

/// The work in one block of draws, for a block to take a few milliseconds.
const BLOCK_WORK: usize = 1 << 22;

pub trait StepRule<M: Stepping>: Send + Sync {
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
struct Space<P, T> {
    particles: P,
    memory: T,
    /// The moves' weights, then their running sums over rows.
    weights: Vec<f64>,
    chosen: Vec<u32>,
    points: Vec<f64>,
    factors: Vec<f64>,
    log_weights: Vec<f64>,
    order: Vec<usize>,
    /// Each draw's events, with their kinds, where their number is not known beforehand.
    histories: Vec<Vec<(Event, u32)>>,
}

/// Where a walk gets its moves.
enum Guide<'a, P> {
    Chance(&'a mut Rng),
    /// Gives the row of a single particle's move at each step.
    Path(&'a dyn Fn(&P, usize) -> Result<u32>),
}

impl<M: Stepping, R: StepRule<M>> Sequential<M, R> {
    pub fn new(models: Vec<M>, theta: f64, rule: R) -> Result<Self> {
        require!(theta.is_finite() && theta > 0.0, "θ must be positive");
        require!(
            models.first().is_some_and(|model| model.top_level() < MAX_EVENTS),
            "the sampler takes under 2^18 events"
        );
        Ok(Sequential { models, theta, rule })
    }

    fn width(&self) -> usize {
        self.rule.width().max(self.models[0].least_width())
    }
}

impl<M: SlotModel, R: StepRule<M>> Sequential<M, R> {
    /// The log of the chance that the rule draws a genealogy with this root.
    /// `labels` names the slot of each event, youngest first.
    pub fn score(&self, root: usize, labels: &[u32], control: &Control) -> Result<f64> {
        let events = self.models[0].top_level();
        require!(root < self.models.len(), "node {root} cannot be the root");
        require!(
            labels.len() == events,
            "a genealogy of this sample has {events} events, not {}",
            labels.len()
        );
        let slots = self.models[root].slots();
        let follow = |particles: &Particles, event: usize| {
            let label = labels[event];
            let legal = |&slot: &usize| {
                slots.labels[slot] == label && M::step(particles.place(slots, slot, 0)).ways > 0
            };
            let slot = (0..slots.labels.len()).find(legal);
            require!(slot.is_some(), "event {} of the genealogy, at {label}, is not possible", event + 1);
            Ok(slot.unwrap_or(0) as u32)
        };
        let (mut space, mut log_probability) = (Space::default(), 0.0);
        walk(self, root, 1, Guide::Path(&follow), &mut space, control, |_, _, taken| {
            log_probability += taken.coefficient.ln()
        })?;
        Ok(log_probability - space.log_weights[0])
    }
}

/// Takes `width` particles to the ancestor, and leaves their log weights in `space`. `record` is told of each
/// move, with its particle and the number of moves that the particle made before.
#[multiversion(targets = "simd")]
fn walk<M: Stepping, R: StepRule<M>>(
    engine: &Sequential<M, R>,
    root: usize,
    width: usize,
    mut guide: Guide<M::Particles>,
    space: &mut Space<M::Particles, R::Memory>,
    control: &Control,
    mut record: impl FnMut(usize, usize, Taken),
) -> Result<()> {
    let Space { particles, memory, weights, chosen, points, factors, log_weights, .. } = space;
    let model = &engine.models[root];
    model.start(particles, width);
    chosen.resize(width, 0);
    for values in [&mut *points, &mut *factors, &mut *log_weights] {
        values.clear();
        values.resize(width, 0.0);
    }
    for step in 0.. {
        control.check()?;
        let rows = model.update(particles, engine.theta)?;
        if rows == 0 {
            break;
        }
        require!(step < MAX_EVENTS, "a genealogy had not reached its ancestor after 2^18 events");
        weights.resize(rows * width, 0.0);
        let last = weights.len() - width;
        engine.rule.weigh(&View { model, particles, chosen, root }, memory, weights)?;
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
                chosen.fill(0);
                for sums in weights[..last].chunks_exact(width) {
                    let passed = sums.iter().zip(&*points).map(|(sum, point)| u32::from(sum <= point));
                    chosen.iter_mut().zip(passed).for_each(|(row, passed)| *row += passed);
                }
            }
            Guide::Path(follow) => chosen[0] = follow(particles, step)?,
        }
        let (sums, chosen) = (&weights[..], &chosen[..width]);
        let (coefficients, shares) = (&mut factors[..width], &mut points[..width]);
        model.take(
            particles,
            chosen,
            engine.theta,
            #[inline(always)]
            |particle, taken| {
                let index = chosen[particle] as usize * width + particle;
                coefficients[particle] = taken.coefficient;
                shares[particle] = sums[index] - sums.get(index.wrapping_sub(width)).unwrap_or(&0.0);
                record(particle, step, taken);
            },
        );
        let terms = coefficients.iter().zip(&*shares).zip(&sums[last..]);
        for (sum, ((coefficient, share), &total)) in log_weights.iter_mut().zip(terms) {
            let has_moved = M::HAS_FIXED_LENGTH || total > 0.0;
            *sum += if has_moved { ln(max(coefficient * (total / share), 1e-300)) } else { 0.0 };
        }
    }
    for particle in (0..width).filter(|&particle| !model.has_arrived(particles, particle)) {
        log_weights[particle] = f64::NEG_INFINITY;
    }
    Ok(())
}

/// Lays the histories end to end. The shorter are filled out at their root and last time, with [`NO_EVENT`].
fn store(histories: &[Vec<(Event, u32)>], draws: &mut Draws) {
    let longest = histories.iter().map(Vec::len).max().unwrap_or(0).max(1);
    for (history, &root) in histories.iter().zip(&draws.roots) {
        let time = history.last().map_or(0.0, |(event, _)| event.time);
        let end = draws.events.len() + longest;
        draws.events.extend(history.iter().map(|&(event, _)| event));
        draws.events.resize(end, Event { node: root, into: root, time });
        draws.kinds.extend(history.iter().map(|&(_, kind)| kind));
        draws.kinds.resize(end, NO_EVENT);
    }
}

impl<M: Stepping, R: StepRule<M>> RootedProposal for Sequential<M, R> {
    fn target(&self) -> Target {
        let model = &self.models[0];
        let sample_size = model.sample_size() as usize;
        Target { theta: self.theta, growth: 0.0, sample_size, mutations: model.num_mutations() }
    }

    /// Particles step together only if they have one root, so more roots need more draws.
    fn block_size(&self) -> usize {
        let wanted = self.width() * self.models.len().clamp(2, 16);
        wanted.min((BLOCK_WORK * self.width() / 128 / self.models[0].work()).max(1).next_multiple_of(LANES))
    }

    fn draw(
        &self,
        detail: Detail,
        rng: &mut Rng,
        scratch: &mut Scratch,
        draws: &mut Draws,
        control: &Control,
    ) -> Result<()> {
        require!(
            M::HAS_FIXED_LENGTH || matches!(detail, Detail::Weights | Detail::Events),
            "draws under this process serve only their own θ"
        );
        let space: &mut Space<M::Particles, R::Memory> = scratch.get();
        let (count, events, sample_size) =
            (draws.roots.len(), self.models[0].top_level(), self.target().sample_size);
        // The events that leave the number of lineages alone.
        let level_events = if M::HAS_FIXED_LENGTH { events + 1 - sample_size } else { 0 };
        let (mut order, mut histories) =
            (std::mem::take(&mut space.order), std::mem::take(&mut space.histories));
        order.clear();
        order.extend(0..count);
        order.sort_by_key(|&draw| draws.roots[draw]);
        draws.log_weights.resize(count, 0.0);
        if detail >= Detail::Lineages {
            draws.mutation_lineages.resize(count * level_events, 0);
        }
        if detail == Detail::Events && M::HAS_FIXED_LENGTH {
            draws.events.resize(count * events, Event { node: 0, into: 0, time: 0.0 });
        } else if detail == Detail::Events {
            histories.resize(count, vec![]);
            histories.iter_mut().for_each(Vec::clear);
        }
        let Draws { roots, log_weights, mutation_lineages, events: all_events, .. } = draws;
        for group in order.chunk_by(|&a, &b| roots[a] == roots[b]).flat_map(|same| same.chunks(self.width()))
        {
            let (root, width, mut clock) = (roots[group[0]] as usize, group.len(), Rng::clone(rng));
            if detail == Detail::Weights {
                walk(self, root, width, Guide::Chance(rng), space, control, |_, _, _| {})?;
            } else {
                clock.jump();
                walk(self, root, width, Guide::Chance(rng), space, control, |particle, step, taken| {
                    let draw = group[particle];
                    // Any step may write here, as the mutation that belongs here is the last to.
                    let mutations = (step + taken.lineages as usize).wrapping_sub(sample_size);
                    if mutations < level_events {
                        mutation_lineages[draw * level_events + mutations] = taken.lineages;
                    }
                    if detail == Detail::Events {
                        // Given the order of events, the waits between them are as under the prior.
                        let wait = exponential(&mut clock) / taken.total_rate;
                        if M::HAS_FIXED_LENGTH {
                            let index = draw * events + step;
                            let now = if step == 0 { 0.0 } else { all_events[index - 1].time };
                            all_events[index] = Event { time: now + wait, ..taken.event };
                        } else {
                            let now = histories[draw].last().map_or(0.0, |(event, _)| event.time);
                            histories[draw].push((Event { time: now + wait, ..taken.event }, taken.kind));
                        }
                    }
                })?;
            }
            group
                .iter()
                .zip(&space.log_weights)
                .for_each(|(&draw, &log_weight)| log_weights[draw] = log_weight);
        }
        if detail == Detail::Events && !M::HAS_FIXED_LENGTH {
            store(&histories, draws);
        }
        (space.order, space.histories) = (order, histories);
        Ok(())
    }
}
