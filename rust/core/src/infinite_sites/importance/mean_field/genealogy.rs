//! Turns a batch's events, which know only their shapes, into genealogies of the user's sample.

use rand::seq::SliceRandom;

use super::MeanField;
use super::batch::{Batch, Visit, is_join, slot};
use crate::infinite_sites::importance::sampler::{Draws, Event};
use crate::support::lanes::LANES;
use crate::support::random::Rng;

/// Lists one value for each event of a kind, of which a draw has `each`: `value` gets its time, and the
/// coalescences before it.
#[inline(always)]
fn list<T: Copy + Default>(
    model: &MeanField,
    batch: &Batch,
    joins: bool,
    each: usize,
    out: &mut Vec<T>,
    value: impl Fn(f64, u32) -> T,
) {
    // Every event writes, and only one of the kind moves on, which avoids a branch but needs a spare entry.
    out.resize(batch.used.len() * each + 1, T::default());
    for draw in 0..batch.used.len() {
        let (mut next, mut closed) = (draw * each, 0);
        let first = draw / LANES * batch.rows;
        for (keys, times) in batch.keys[first..][..model.events].iter().zip(&batch.times[first..]) {
            let key = keys.0[draw % LANES];
            out[next] = value(in_4n_generations(times.0[draw % LANES]), closed);
            next += usize::from(is_join(key) == joins);
            closed += u32::from(!is_join(key));
        }
    }
    out.pop();
}

pub fn list_lineages(model: &MeanField, batch: &Batch, draws: &mut Draws) {
    let n = model.target.sample_size as u32;
    list(model, batch, true, model.target.mutations, &mut draws.mutation_lineages, |_, closed| n - closed);
}

pub fn list_times(model: &MeanField, batch: &Batch, draws: &mut Draws) {
    list(model, batch, false, model.target.sample_size - 1, &mut draws.coalescence_times, |time, _| time);
}

fn in_4n_generations(time: f64) -> f64 {
    time / 2.0
}

/// Lists the events. Identical subtrees were drawn as one shape, so they go to their nodes at random.
pub fn list_events(model: &MeanField, batch: &Batch, rng: &mut Rng, draws: &mut Draws) {
    let (tree, shapes, events) = (&model.tree, &model.shapes, model.events);
    // The mutations that joined each visit, by shape, in a run as long as the visit has children.
    let mut ends = Vec::with_capacity(batch.shapes.len());
    let mut total = 0;
    for &shape in &batch.shapes {
        ends.push(total);
        total += model.shapes.all[shape as usize].num_children();
    }
    let mut joined = vec![0; total];
    for visit in batch.visits.iter().flatten().filter(|visit| visit.mutation != Visit::ROOT) {
        let (draw, mutation) = (visit.draw as usize, visit.mutation as usize);
        let parent = batch.actors[draw / LANES * batch.rows + mutation][draw % LANES].visit();
        joined[ends[parent]] = draw * events + mutation;
        ends[parent] += 1;
    }

    // Visits come parents first, so each one's node is known by its turn. Edges are (node, the node above).
    let mut edges = vec![(0, 0); draws.roots.len() * events];
    let (mut nodes, mut below) = (Vec::with_capacity(batch.shapes.len()), vec![]);
    for shape in model.eventful_shapes() {
        for visit in &batch.visits[shape] {
            let root = draws.roots[visit.draw as usize];
            let (node, above) = match visit.mutation {
                Visit::ROOT => (root, root),
                mutation => edges[visit.draw as usize * events + mutation as usize],
            };
            below.clear();
            let others = tree.neighbours(node as usize).iter().filter(|&&other| other != above as usize);
            below.extend(others.map(|&child| (shapes.below(node as usize, child), child as u32)));
            below.sort_unstable();
            below.chunk_by_mut(|a, b| a.0 == b.0).for_each(|same| same.shuffle(rng));
            for (&mutation, &(_, child)) in joined[ends[nodes.len()] - below.len()..].iter().zip(&below) {
                edges[mutation] = (child, node);
            }
            nodes.push(node);
        }
    }

    for draw in 0..draws.roots.len() {
        let rows = &batch.times[draw / LANES * batch.rows..];
        let times = rows.iter().map(|row| in_4n_generations(row.0[draw % LANES]));
        draws.events.extend(batch.history(draw, events).zip(times).map(|((key, actor, _), time)| {
            let (pool, child) = (nodes[actor.visit()], edges[draw * events + slot(key)].0);
            Event { node: if is_join(key) { child } else { pool }, into: pool, time }
        }));
    }
}
