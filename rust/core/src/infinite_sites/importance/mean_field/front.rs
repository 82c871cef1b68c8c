//! The visits that take their next step together, each in a lane of these arrays.

use std::ops::Range;

use rand::RngExt;

use crate::support::lanes::{LANES, floor, ln, max};
use crate::support::random::Rng;

/// The most lanes.
pub const WIDTH: usize = 128;

/// A step's density is at least 1e-37, so this many can be multiplied without underflow.
const STEPS_PER_LOG: u32 = 8;

#[repr(C, align(64))]
pub struct Front {
    /// The latest event, and the cell of the grid that holds it.
    pub positions: [f64; WIDTH],
    pub cells: [u32; WIDTH],
    /// The proposal's density so far is this times e^log_densities.
    pub densities: [f64; WIDTH],
    log_densities: [f64; WIDTH],
    /// This step's random numbers, for the time and for the move.
    pub fractions: [f64; WIDTH],
    pub uniforms: [f32; WIDTH],
    /// Working space within a step.
    pub low: [f64; WIDTH],
    pub high: [f64; WIDTH],
    pub targets: [f64; WIDTH],
    /// Eight xoshiro256++ generators, word by word, so that they advance as one vector.
    generators: [[u64; LANES]; 4],
    count: usize,
    steps: u32,
}

impl Front {
    #[inline(always)]
    pub fn new(rng: &mut Rng) -> Front {
        let zeros = [0.0; WIDTH];
        Front {
            positions: zeros,
            cells: [0; WIDTH],
            densities: zeros,
            log_densities: zeros,
            fractions: zeros,
            uniforms: [0.0; WIDTH],
            low: zeros,
            high: zeros,
            targets: zeros,
            generators: rng.random(),
            count: 0,
            steps: 0,
        }
    }

    #[inline(always)]
    pub fn lanes(&self) -> Range<usize> {
        0..self.count.min(WIDTH)
    }

    /// The lanes, rounded up to whole vectors. Arithmetic on the spare ones is harmless, and quicker than
    /// a loop over the remainder.
    #[inline(always)]
    pub fn vectors(&self) -> Range<usize> {
        0..((self.count + LANES - 1) & !(LANES - 1)).min(WIDTH)
    }

    /// Begins `count` new visits.
    #[inline(always)]
    pub fn begin(&mut self, count: usize) {
        (self.count, self.steps) = (count, 0);
        for lane in self.vectors() {
            (self.densities[lane], self.log_densities[lane]) = (1.0, 0.0);
        }
    }

    /// Sets the positions below which the next events fall.
    #[inline(always)]
    pub fn place(&mut self, positions: &[f64; WIDTH]) {
        for lane in self.vectors() {
            (self.positions[lane], self.cells[lane]) =
                (positions[lane], floor(max(positions[lane], 0.5)) as u32);
        }
    }

    /// Begins a step. One word gives 42 bits to the time and 22 to the move.
    #[inline(always)]
    pub fn roll(&mut self) {
        if self.steps == STEPS_PER_LOG {
            self.log_densities();
        }
        self.steps += 1;
        let [mut a, mut b, mut c, mut d] = self.generators;
        let mut words = [[0; LANES]; WIDTH / LANES];
        for words in &mut words[..self.vectors().end / LANES] {
            for lane in 0..LANES {
                words[lane] = a[lane].wrapping_add(d[lane]).rotate_left(23).wrapping_add(a[lane]);
                let shifted = b[lane] << 17;
                c[lane] ^= a[lane];
                d[lane] ^= b[lane];
                b[lane] ^= c[lane];
                a[lane] ^= d[lane];
                c[lane] ^= shifted;
                d[lane] = d[lane].rotate_left(45);
            }
        }
        self.generators = [a, b, c, d];
        for (lane, &word) in self.vectors().zip(words.as_flattened()) {
            self.fractions[lane] = f64::from_bits(1.0_f64.to_bits() | word >> 22 << 10 | 1 << 9) - 1.0;
            self.uniforms[lane] = f32::from_bits(1.0_f32.to_bits() | (word as u32) << 10 >> 9 | 1) - 1.0;
        }
    }

    /// The log of the proposal's density of each visit so far.
    #[inline(always)]
    pub fn log_densities(&mut self) -> &[f64; WIDTH] {
        for lane in self.vectors() {
            self.log_densities[lane] += ln(self.densities[lane]);
            self.densities[lane] = 1.0;
        }
        self.steps = 0;
        &self.log_densities
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng as _, SeedableRng};

    use super::*;
    use crate::support::random::stream;

    #[test]
    fn each_lane_is_the_library_generator() {
        let mut front = Front::new(&mut stream(1, 0));
        let seed: Vec<u8> = front.generators.iter().flat_map(|words| words[3].to_le_bytes()).collect();
        let mut library = Rng::from_seed(seed.try_into().unwrap());
        front.begin(WIDTH);
        front.roll();
        for &fraction in front.fractions[3..].iter().step_by(LANES) {
            assert_eq!(fraction, ((library.next_u64() >> 22) as f64 + 0.5) / 2_f64.powi(42));
        }
    }
}
