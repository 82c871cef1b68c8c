//! The one field that all pools share: the expected number of coalescences older than each node.

use multiversion::multiversion;

use super::grid::{Grid, log_pair_rate};
use crate::support::lanes::LANES;

#[derive(Debug, Clone)]
pub struct Crowding {
    pub older: Vec<f64>,
    gaps: f64,
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

/// Solves (I + XᵀX) x = b by conjugate gradients, where X has the given rows.
#[multiversion(targets = "simd")]
fn solve(rows: &[f64], b: &[f64]) -> Vec<f64> {
    let (mut x, mut residual, mut direction) = (vec![0.0; b.len()], b.to_vec(), b.to_vec());
    let mut size = dot(b, b);
    for _ in 0..40 {
        if size <= 1e-6 * dot(b, b) {
            break;
        }
        let mut image = direction.clone();
        for row in rows.chunks(b.len()) {
            let along = dot(row, &direction);
            image.iter_mut().zip(row).for_each(|(sum, entry)| *sum += along * entry);
        }
        let length = size / dot(&direction, &image);
        x.iter_mut().zip(&direction).for_each(|(x, d)| *x += length * d);
        residual.iter_mut().zip(&image).for_each(|(r, i)| *r -= length * i);
        let previous = std::mem::replace(&mut size, dot(&residual, &residual));
        direction.iter_mut().zip(&residual).for_each(|(d, r)| *d = r + size / previous * *d);
    }
    x
}

impl Crowding {
    /// Starts from the coalescent without data.
    pub fn new(grid: &Grid, sample_size: usize) -> Crowding {
        let n = sample_size as f64;
        let older = grid.hazards.iter().map(|hazard| (n - 1.0) / (1.0 + n * hazard / 2.0)).collect();
        Crowding { older, gaps: n - 1.0 }
    }

    /// The share of the gaps that are open at each node.
    pub fn open_shares(&self) -> Vec<f64> {
        self.older.iter().map(|older| older / self.gaps).collect()
    }

    /// The log intensity with which any one gap closes at each node.
    pub fn log_gap(&self, grid: &Grid) -> Vec<f64> {
        let (mut waited, mut crowding) = (0.0, 0.0);
        let intensity = |node: usize| {
            let older = (self.older[node] + self.older[node.saturating_sub(1)]) / 2.0;
            crowding += (grid.hazards[node] - waited) * (0.5 + older).max(1.0);
            waited = grid.hazards[node];
            log_pair_rate(grid.growth, grid.times[node])
                - grid.mutation * grid.times[node]
                - crowding.min(1e6)
        };
        (0..grid.len()).map(intensity).collect()
    }

    /// Moves toward the field that reproduces itself, and returns how far off it was, as the variance that
    /// this adds to the log weights. `counts` holds each pilot draw's older coalescences at each node.
    ///
    /// More crowding hastens the closings, which lessens the crowding, so plain substitution oscillates.
    /// This takes a Newton step: the counts' response to the field is minus their covariance.
    pub fn refit(&mut self, grid: &Grid, mut counts: Vec<f64>, damping: f64) -> f64 {
        let (nodes, last) = (grid.len(), grid.len() - 1);
        let draws = (counts.len() / nodes) as f64;
        let mut mean = vec![0.0; nodes];
        counts.chunks(nodes).for_each(|row| mean.iter_mut().zip(row).for_each(|(sum, count)| *sum += count));
        mean.iter_mut().for_each(|sum| *sum /= draws);
        // Below one half, the field has no effect on the gaps.
        let root_width = |node: usize| match mean[node].max(self.older[node]) < 0.5 {
            true => 0.0,
            false => {
                ((grid.hazards[(node + 1).min(last)] - grid.hazards[node.saturating_sub(1)]) / 2.0).sqrt()
            }
        };
        let scales: Vec<f64> = (0..nodes).map(root_width).collect();
        let norm = draws.sqrt().recip();
        for row in counts.chunks_mut(nodes) {
            row.iter_mut()
                .zip(&mean)
                .zip(&scales)
                .for_each(|((x, mean), scale)| *x = (*x - mean) * scale * norm);
        }
        let wanted: Vec<f64> =
            (0..nodes).map(|node| (mean[node] - self.older[node]) * scales[node]).collect();
        let step = solve(&counts, &wanted);
        for node in 0..nodes {
            let target =
                if scales[node] > 0.0 { self.older[node] + step[node] / scales[node] } else { mean[node] };
            self.older[node] += damping * (target.clamp(0.0, self.gaps) - self.older[node]);
        }
        counts.chunks(nodes).map(|row| dot(row, &step).powi(2)).sum()
    }
}
