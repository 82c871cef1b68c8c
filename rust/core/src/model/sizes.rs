//! One population's size through time.

use crate::support::error::{Result, require};

/// From `start` back to the next epoch, the size at time t is `size` × exp(−`growth` × (t − `start`)).
///
/// A size is 4N generations in the unit of time, so that a pair of lineages coalesces at rate 2 / size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Epoch {
    pub start: f64,
    pub size: f64,
    pub growth: f64,
}

#[derive(Debug, Clone, Copy)]
struct Piece {
    start: f64,
    growth: f64,
    /// These three hold at `start`.
    pair_rate: f64,
    log_pair_rate: f64,
    hazard: f64,
}

impl Piece {
    #[inline]
    fn hazard_at(&self, time: f64) -> f64 {
        let elapsed = time - self.start;
        let stretched =
            if self.growth == 0.0 { elapsed } else { (self.growth * elapsed).exp_m1() / self.growth };
        self.hazard + self.pair_rate * stretched
    }

    #[inline]
    fn time_at(&self, hazard: f64) -> f64 {
        let stretched = (hazard - self.hazard) / self.pair_rate;
        self.start
            + if self.growth == 0.0 { stretched } else { (self.growth * stretched).ln_1p() / self.growth }
    }
}

/// A constant size, exponential growth, or epochs of either.
#[derive(Debug, Clone)]
pub struct SizeHistory {
    pieces: Vec<Piece>,
}

impl SizeHistory {
    pub fn constant(size: f64) -> Self {
        Self::exponential(size, 0.0)
    }

    pub fn exponential(size: f64, growth: f64) -> Self {
        Self::of([Epoch { start: 0.0, size, growth }])
    }

    pub fn piecewise(epochs: &[Epoch]) -> Result<Self> {
        require!(
            epochs.first().is_some_and(|first| first.start == 0.0)
                && epochs.windows(2).all(|pair| pair[0].start < pair[1].start),
            "the epochs of a history must start at 0 and go back in time"
        );
        require!(
            epochs
                .iter()
                .all(|epoch| epoch.size > 0.0 && (epoch.start + epoch.size + epoch.growth).is_finite()),
            "the sizes of a history must be positive and finite"
        );
        require!(
            epochs[epochs.len() - 1].growth >= 0.0,
            "in a population that was ever larger, lineages may never meet"
        );
        Ok(Self::of(epochs.iter().copied()))
    }

    /// For epochs that are known to be valid.
    pub(crate) fn of(epochs: impl IntoIterator<Item = Epoch>) -> Self {
        let logs = epochs.into_iter().map(|epoch| (epoch.start, epoch.size.ln(), epoch.growth));
        Self::of_log_sizes(logs)
    }

    /// From each epoch's start, log size and growth.
    pub(crate) fn of_log_sizes(epochs: impl Iterator<Item = (f64, f64, f64)>) -> Self {
        let mut pieces: Vec<Piece> = Vec::with_capacity(epochs.size_hint().0);
        for (start, log_size, growth) in epochs {
            let hazard = pieces.last().map_or(0.0, |last| last.hazard_at(start));
            let log_pair_rate = std::f64::consts::LN_2 - log_size;
            pieces.push(Piece { start, growth, pair_rate: log_pair_rate.exp(), log_pair_rate, hazard });
        }
        SizeHistory { pieces }
    }

    /// The same history in a unit of time that is `factor` times shorter.
    pub fn scaled(&self, factor: f64) -> Self {
        let log_factor = factor.ln();
        let scale = |piece: &Piece| Piece {
            start: piece.start * factor,
            growth: piece.growth / factor,
            pair_rate: piece.pair_rate / factor,
            log_pair_rate: piece.log_pair_rate - log_factor,
            hazard: piece.hazard,
        };
        SizeHistory { pieces: self.pieces.iter().map(scale).collect() }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.pieces[..], [only] if only.growth == 0.0)
    }

    #[inline]
    fn piece(&self, is_past: impl Fn(&Piece) -> bool) -> &Piece {
        &self.pieces[self.pieces[1..].partition_point(is_past)]
    }

    /// The logarithm of the rate at which one pair coalesces.
    #[inline]
    pub fn log_pair_rate(&self, time: f64) -> f64 {
        let piece = self.piece(|piece| piece.start <= time);
        piece.log_pair_rate + piece.growth * (time - piece.start)
    }

    /// The integral of a pair's rate from the present back to `time`.
    #[inline]
    pub fn hazard(&self, time: f64) -> f64 {
        self.piece(|piece| piece.start <= time).hazard_at(time)
    }

    /// The time by which a pair has met this hazard.
    #[inline]
    pub fn inverse_hazard(&self, hazard: f64) -> f64 {
        self.piece(|piece| piece.hazard <= hazard).time_at(hazard)
    }

    /// The same for hazards in rising order.
    pub fn inverse_hazards(&self, hazards: &[f64], times: &mut [f64]) {
        let mut done = 0;
        for (index, piece) in self.pieces.iter().enumerate() {
            let end = self.pieces.get(index + 1).map_or(f64::INFINITY, |next| next.hazard);
            while let Some(&hazard) = hazards.get(done).filter(|&&hazard| hazard < end) {
                times[done] = piece.time_at(hazard);
                done += 1;
            }
        }
        times[done..].fill(f64::NAN);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hazard_is_the_integral_of_the_rate_and_can_be_inverted() {
        let epochs = [(0.0, 2.0, 1.5), (0.5, 0.1, 0.0), (0.75, 3.0, -2.0), (1.0, 1.0, 0.3)];
        let history =
            SizeHistory::piecewise(&epochs.map(|(start, size, growth)| Epoch { start, size, growth }));
        let (history, mut integral) = (history.unwrap().scaled(2.0), 0.0);
        for step in 0..30_000 {
            let time = 1e-4 * f64::from(step + 1);
            integral += 1e-4 * history.log_pair_rate(time - 5e-5).exp();
            assert!((history.hazard(time) - integral).abs() < 1e-7);
            assert!((history.inverse_hazard(history.hazard(time)) - time).abs() < 1e-12);
        }
        assert!((history.log_pair_rate(1.2).exp() - 10.0).abs() < 1e-12);
    }
}
