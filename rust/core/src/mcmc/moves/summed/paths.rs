//! Draws the history of one site along one branch, by uniformisation (Hobolth and Stone 2009).

use std::array::from_fn;

use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Mutation;
use crate::model::Hky;
use crate::support::lanes;
use crate::support::random::{Rng, exponential};

/// With more events expected than this the start is all but forgotten, and rejection is the faster way.
const SATURATED: f64 = 30.0;

#[derive(Default)]
pub struct Paths {
    jumps: [[f64; 4]; 4],
    fastest_exit: f64,
    /// For each number of events still to come, the probability of the data below given each base.
    ahead: Vec<[f64; 4]>,
}

/// One site on one branch.
pub struct Stretch {
    pub slot: u32,
    pub start: u8,
    /// In substitutions at this site.
    pub length: f64,
    /// The probability of the data below, given each base at the young end.
    pub below: [f64; 4],
    /// The same given `start` at the old end.
    pub total: f64,
}

impl Paths {
    pub fn prepare(&mut self, hky: &Hky) {
        (self.jumps, self.fastest_exit) = (hky.jumps(), hky.fastest_exit());
    }

    /// Adds the mutations, and returns the base at the young end. `uniform` decides the number of events.
    #[inline]
    pub fn draw(
        &mut self,
        stretch: &Stretch,
        uniform: f64,
        mutations: &mut Vec<Mutation>,
        rng: &mut Rng,
    ) -> u8 {
        let expected = self.fastest_exit * stretch.length;
        if expected > SATURATED {
            return self.draw_by_rejection(stretch, expected, mutations, rng);
        }
        let events = self.count_events(stretch, expected, uniform * stretch.total, rng);
        let (mut from, mut place) = (stretch.start, 0.0);
        for left in (0..events).rev() {
            // The first of so many even places in the rest of the branch.
            let first = match left {
                0 => rng.uniform(),
                _ => 1.0 - lanes::exp(-exponential(rng) / (left + 1) as f64),
            };
            place += (1.0 - place) * first;
            let weights: [f64; 4] =
                from_fn(|to| self.jumps[usize::from(from & 3)][to] * self.ahead[left][to]);
            let to = rng.choose(&weights) as u8;
            if to != from {
                mutations.push(Mutation { place, slot: stretch.slot, from, to });
            }
            from = to;
        }
        from
    }

    #[inline]
    fn count_events(&mut self, stretch: &Stretch, expected: f64, mut point: f64, rng: &mut Rng) -> usize {
        let (start, none) = (usize::from(stretch.start & 3), lanes::exp(-expected));
        loop {
            let (mut ahead, mut poisson, mut sum) = (stretch.below, none, 0.0);
            self.ahead.clear();
            for events in 0.. {
                sum += poisson * ahead[start];
                if sum > point {
                    return events;
                }
                if poisson < 1e-9 * sum && events as f64 > expected {
                    break;
                }
                self.ahead.push(ahead);
                let before = ahead;
                for (ahead, row) in ahead.iter_mut().zip(&self.jumps) {
                    *ahead =
                        (row[0] * before[0] + row[1] * before[1]) + (row[2] * before[2] + row[3] * before[3]);
                }
                poisson *= expected / (events + 1) as f64;
            }
            // In single precision the total was a little above the true sum.
            point = sum * rng.uniform();
        }
    }

    #[cold]
    fn draw_by_rejection(
        &self,
        stretch: &Stretch,
        expected: f64,
        mutations: &mut Vec<Mutation>,
        rng: &mut Rng,
    ) -> u8 {
        let (kept, best) = (mutations.len(), stretch.below.into_iter().fold(0.0, f64::max));
        loop {
            let (mut from, mut place) = (stretch.start, exponential(rng) / expected);
            while place < 1.0 {
                let to = rng.choose(&self.jumps[usize::from(from)]) as u8;
                if to != from {
                    mutations.push(Mutation { place, slot: stretch.slot, from, to });
                }
                (from, place) = (to, place + exponential(rng) / expected);
            }
            if rng.uniform() * best < stretch.below[usize::from(from)] {
                return from;
            }
            mutations.truncate(kept);
        }
    }
}
