//! The coalescent's own density of the drawn events.
//!
//! It is computed from the sorted events alone, so an error in a table or field costs efficiency, never bias.

use multiversion::multiversion;

use super::MeanField;
use super::batch::{Batch, Keys, LINEAGE, is_join, slot};
use super::grid::{hazard, log_pair_rate, time_at_hazard};
use super::pace::Remaining;
use crate::support::lanes::{self, LANES, Lanes, exp, ln, max};

/// Factors below 2^18 that can be multiplied without overflow.
pub const RUN: usize = 48;

/// What an event adds to the number of genealogies that a draw stands for, as a numerator and a denominator.
///
/// `joins` and `is_early` are 0 or 1, and `lineages` are the pool's after the event. A child may join next to
/// any lineage. Until its surviving lineage has arrived, a pool has one gap fewer than its blocks drew.
#[inline(always)]
pub fn multiplicity(joins: f64, is_early: f64, lineages: f64) -> (f64, f64) {
    let closes_early = (1.0 - joins) * is_early;
    (1.0 + (joins + closes_early) * (lineages - 1.0), 1.0 + closes_early * lineages)
}

/// Sorts the batch's events, gives them their times at the model's pace, and adds to each log weight the
/// target's density over positions.
///
/// A closing that leaves its pool empty is impossible, and counts as the factor `illegal`: 0 for a true weight.
#[multiversion(targets = "simd")]
pub fn add_target(model: &MeanField, batch: &mut Batch, illegal: f64, log_weights: &mut [f64]) {
    let events = model.events;
    for (tile, log_weights) in log_weights.chunks_mut(LANES).enumerate() {
        let rows = tile * batch.rows..(tile + 1) * batch.rows;
        lanes::sort(&mut batch.keys[rows.clone()]);
        let (keys, actors) = (&batch.keys[rows.clone()][..events], &batch.actors[rows.clone()]);
        let tallies = &mut batch.tallies[rows.clone()][..events];
        for (keys, tallies) in keys.iter().zip(tallies.iter_mut()) {
            for lane in 0..log_weights.len().min(LANES) {
                let actor = actors[slot(keys.0[lane])][lane];
                let running = &mut batch.running[actor.visit()];
                *running = running.wrapping_add_signed(actor.change());
                tallies[lane] = *running;
            }
        }

        let times = &mut batch.times[rows][..events];
        let of_order = log_multiplicity(keys, tallies, illegal);
        let of_times = match model.grid.growth > 0.0 {
            true => retime::<true>(model, keys, times),
            false => retime::<false>(model, keys, times),
        };
        for (lane, log_weight) in log_weights.iter_mut().enumerate() {
            *log_weight += model.log_constant + of_order[lane] + of_times[lane];
        }
    }
}

#[inline(always)]
fn log_multiplicity(keys: &[Lanes], tallies: &[[u32; LANES]], illegal: f64) -> [f64; LANES] {
    let mut sums = [0.0; LANES];
    for (keys, tallies) in keys.chunks(RUN).zip(tallies.chunks(RUN)) {
        let (mut above, mut below) = ([1.0; LANES], [1.0; LANES]);
        for (keys, tallies) in keys.iter().zip(tallies) {
            lanes::row_by_row();
            for lane in 0..LANES {
                // Conditions are factors of 0 or 1 here, which keeps the sums in registers.
                let joins = f64::from(i32::from(is_join(keys.0[lane])));
                let is_early = f64::from(1 - (tallies[lane] % LINEAGE).min(1) as i32);
                let factor = multiplicity(joins, is_early, f64::from((tallies[lane] / LINEAGE) as i32));
                above[lane] *= max(factor.0, illegal);
                below[lane] *= factor.1;
            }
        }
        for lane in 0..LANES {
            sums[lane] += if above[lane] > 0.0 { ln(above[lane] / below[lane]) } else { f64::NEG_INFINITY };
        }
    }
    sums
}

/// Fills `times`, and returns their log density plus the log Jacobian from positions to them.
///
/// Waits are scaled on the *clock* of coalescence, the integral of one pair's rate. At constant size it is time.
#[inline(always)]
fn retime<const GROWS: bool>(model: &MeanField, keys: &[Lanes], times: &mut [Lanes]) -> [f64; LANES] {
    let (grid, codec, whole) = (&model.grid, Keys::new(&model.grid), model.whole());
    let (mut lineages, mut mutations) = ([whole.lineages; LANES], [whole.mutations; LANES]);
    // The clock at the latest event, as drawn and as changed, and the factor for the wait that follows it.
    let (mut drawn_clocks, mut clocks, mut factors) = ([0.0; LANES], [0.0; LANES], [1.0; LANES]);
    let (mut sums, mut delays) = ([0.0; LANES], [0.0; LANES]);
    let mut means = [[Lanes::default(); 2]; RUN];
    for (keys, times) in keys.chunks(RUN).zip(times.chunks_mut(RUN)) {
        for (keys, [mean_lineages, mean_mutations]) in keys.iter().zip(&mut means) {
            lanes::row_by_row();
            let mut cells = [0; LANES];
            (0..LANES).for_each(|lane| cells[lane] = grid.cell(codec.position(keys.0[lane])));
            for (lane, &cell) in cells.iter().enumerate() {
                let mean = model.pace.means[cell];
                mean_lineages.0[lane] = mean.lineages;
                mean_mutations.0[lane] = mean.mutations;
            }
        }
        let mut jacobians = [1.0; LANES];
        for ((keys, times), [mean_lineages, mean_mutations]) in keys.iter().zip(times).zip(&means) {
            lanes::row_by_row();
            let mut row = [0.0; LANES];
            for lane in 0..LANES {
                let joins = f64::from(i32::from(is_join(keys.0[lane])));
                let log_time = grid.log_time(codec.position(keys.0[lane]));
                let drawn_time = exp(log_time);
                let drawn_clock = if GROWS { hazard(grid.growth, drawn_time) } else { drawn_time };
                clocks[lane] += factors[lane] * max(drawn_clock - drawn_clocks[lane], 0.0);
                drawn_clocks[lane] = drawn_clock;
                jacobians[lane] *= factors[lane];
                let time = if GROWS { time_at_hazard(grid.growth, clocks[lane]) } else { clocks[lane] };
                row[lane] = time;
                delays[lane] = time - drawn_time;

                let waited = grid.mutation * time + (lineages[lane] - 1.0) * clocks[lane];
                sums[lane] += log_time - (1.0 - joins) * waited;
                let mut theta = model.target.theta;
                if GROWS {
                    // The way through the clock divides by a pair's rate, which a closing has as a factor.
                    sums[lane] += log_pair_rate(grid.growth, drawn_time) - joins * grid.growth * time;
                    theta /= 1.0 + grid.growth * drawn_clock;
                }

                lineages[lane] -= 1.0 - joins;
                mutations[lane] -= joins;
                let left = Remaining { lineages: lineages[lane], mutations: mutations[lane] };
                let mean = Remaining { lineages: mean_lineages.0[lane], mutations: mean_mutations.0[lane] };
                factors[lane] = model.pace.factor(left, mean, theta);
            }
            times.0 = row;
        }
        (0..LANES).for_each(|lane| sums[lane] += ln(jacobians[lane]));
    }
    // The virtual mutation above the root moves with the last event.
    std::array::from_fn(|lane| sums[lane] - grid.mutation * delays[lane])
}
