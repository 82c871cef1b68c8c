//! The coalescent's own density of the drawn events.
//!
//! It is computed from the sorted events alone, so an error in a table or field costs efficiency, never bias.

use multiversion::multiversion;

use super::MeanField;
use super::batch::{Batch, Keys, LINEAGE, is_join, slot};
use super::grid::{hazard, log_pair_rate};
use crate::support::lanes::{self, LANES, Lanes, exp, ln, max};

/// Factors below 2^18 that can be multiplied without overflow.
const RUN: usize = 48;

/// Sorts the batch's events by time, and adds to each log weight the target's density over positions.
///
/// A closing that leaves its pool empty is impossible, and counts as the factor `illegal`: 0 for a true weight.
#[multiversion(targets = "simd")]
pub fn add_target(model: &MeanField, batch: &mut Batch, illegal: f64, log_weights: &mut [f64]) {
    let events = model.events;
    for (tile, log_weights) in log_weights.chunks_mut(LANES).enumerate() {
        let rows = tile * batch.rows..(tile + 1) * batch.rows;
        lanes::sort(&mut batch.keys[rows.clone()]);
        let (keys, actors) = (&batch.keys[rows.clone()][..events], &batch.actors[rows.clone()]);
        let tallies = &mut batch.tallies[rows][..events];
        for (keys, tallies) in keys.iter().zip(tallies.iter_mut()) {
            for lane in 0..log_weights.len().min(LANES) {
                let actor = actors[slot(keys.0[lane])][lane];
                let running = &mut batch.running[actor.visit()];
                *running = running.wrapping_add_signed(actor.change());
                tallies[lane] = *running;
            }
        }

        let sums = match model.grid.growth {
            0.0 => log_density(model, keys, tallies, illegal, |time| (0.0, time)),
            growth => log_density(model, keys, tallies, illegal, |time| {
                (log_pair_rate(growth, time), hazard(growth, time))
            }),
        };
        log_weights.iter_mut().zip(sums).for_each(|(log_weight, sum)| *log_weight += sum);
    }
}

/// `pair` gives the log of a pair's rate of coalescence at a time, and the integral of that rate.
#[inline(always)]
fn log_density(
    model: &MeanField,
    keys: &[Lanes],
    tallies: &[[u32; LANES]],
    illegal: f64,
    pair: impl Fn(f64) -> (f64, f64),
) -> [f64; LANES] {
    let (grid, codec) = (&model.grid, Keys::new(&model.grid));
    let mut sums = [model.log_constant; LANES];
    let mut gaps = [model.target.sample_size as f64 - 1.0; LANES];
    for (keys, tallies) in keys.chunks(RUN).zip(tallies.chunks(RUN)) {
        let (mut above, mut below) = ([1.0; LANES], [1.0; LANES]);
        for (keys, tallies) in keys.iter().zip(tallies) {
            lanes::row_by_row();
            for lane in 0..LANES {
                // Conditions are factors of 0 or 1 here, which keeps the sums in registers.
                let joins = f64::from(i32::from(is_join(keys.0[lane])));
                let (closes, lineages) = (1.0 - joins, f64::from((tallies[lane] / LINEAGE) as i32));
                // Until its surviving lineage has arrived, a pool has one gap fewer than its blocks drew.
                let early = closes * f64::from(1 - (tallies[lane] % LINEAGE).min(1) as i32);
                above[lane] *= max(1.0 + (joins + early) * (lineages - 1.0), illegal);
                below[lane] *= 1.0 + early * lineages;
                let log_time = grid.log_time(codec.position(keys.0[lane]));
                let time = exp(log_time);
                let (log_rate, waited) = pair(time);
                sums[lane] += log_time + closes * (log_rate - grid.mutation * time - gaps[lane] * waited);
                gaps[lane] -= closes;
            }
        }
        for lane in 0..LANES {
            sums[lane] += if above[lane] > 0.0 { ln(above[lane] / below[lane]) } else { f64::NEG_INFINITY };
        }
    }
    sums
}
