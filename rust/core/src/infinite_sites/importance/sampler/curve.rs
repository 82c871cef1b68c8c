//! The running estimates at a set of points, from one set of draws.

use multiversion::multiversion;

use super::reweighting::Reweighting;
use super::weights::{Tail, WeightSums};
use super::{Detail, Draws};
use crate::support::lanes::LANES;

/// The running estimate at one θ.
#[derive(Debug, Clone, Default)]
pub struct Point {
    pub sums: WeightSums,
    pub tail: Tail,
    /// Σ of this θ's weight times the previous θ's, each shifted.
    cross: f64,
}

/// What one block adds to a [`Curve`].
pub struct CurvePart {
    sums: Vec<(WeightSums, f64)>,
    /// (which θ, log weight) for draws that may belong to its tail.
    large: Vec<(usize, f64)>,
}

pub struct Curve {
    points: Vec<Point>,
    reweighting: Reweighting,
}

impl Curve {
    pub(super) fn new(points: usize, reweighting: Reweighting) -> Curve {
        Curve { points: vec![Point::default(); points], reweighting }
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// The Monte Carlo error of each step from one θ's log-likelihood to the next. As they share their draws,
    /// it is far below the error of either.
    pub fn step_errors(&self) -> Vec<f64> {
        let error = |pair: &[Point]| {
            let (a, b) = (&pair[0].sums, &pair[1].sums);
            (1.0 / a.ess() + 1.0 / b.ess() - 2.0 * pair[1].cross / (a.sum * b.sum)).max(0.0).sqrt()
        };
        self.points.windows(2).map(error).collect()
    }

    pub(super) fn detail(&self) -> Detail {
        self.reweighting.detail()
    }

    pub(super) fn observe(&self, draws: &Draws) -> CurvePart {
        observe(self, draws)
    }

    pub(super) fn absorb(&mut self, part: CurvePart) {
        let mut previous = (0.0, 0.0);
        for (point, (sums, cross)) in self.points.iter_mut().zip(part.sums) {
            let scales = point.sums.merge(&sums);
            point.cross = point.cross * scales.0 * previous.0 + cross * scales.1 * previous.1;
            previous = scales;
        }
        part.large.into_iter().for_each(|(theta, log_weight)| self.points[theta].tail.add(log_weight));
    }
}

#[multiversion(targets = "simd")]
fn observe(curve: &Curve, draws: &Draws) -> CurvePart {
    let count = draws.log_weights.len();
    let mut part = CurvePart { sums: Vec::with_capacity(curve.points.len()), large: vec![] };
    let (changes, mut log_weights) = (curve.reweighting.changes(draws), draws.log_weights.clone());
    let (mut weights, mut previous) = (vec![], vec![]);
    for (theta, point) in curve.points.iter().enumerate() {
        let terms = draws.log_weights.iter().zip(&changes[theta / LANES * count..]);
        for (log_weight, (drawn, change)) in log_weights.iter_mut().zip(terms) {
            *log_weight = drawn + change.0[theta % LANES];
        }
        let sums = WeightSums::of(&log_weights, &mut weights);
        part.sums.push((sums, weights.iter().zip(&previous).map(|(a, b)| a * b).sum()));
        part.large.extend(log_weights.iter().filter(|&&log| log > point.tail.floor).map(|&log| (theta, log)));
        std::mem::swap(&mut weights, &mut previous);
    }
    part
}
