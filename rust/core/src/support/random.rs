//! Random streams that belong to a piece of work, never to a thread.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The stream numbered `index` of a seed. ChaCha keeps neighbouring seeds and indices unrelated.
pub fn stream(seed: u64, index: u64) -> Rng {
    let mut source = ChaCha8Rng::seed_from_u64(seed);
    source.set_stream(index);
    Rng::from_rng(&mut source)
}

/// Streams that are cheap enough to start for every small simulation.
#[derive(Debug, Clone, Copy)]
pub struct Streams([u64; 4]);

/// SplitMix64's finaliser: a one-to-one scramble, in which every input bit affects every output bit.
pub fn scramble(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58476d1ce4e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d049bb133111eb);
    word ^ (word >> 31)
}

impl Streams {
    pub fn new(seed: u64, family: u64) -> Streams {
        Streams(stream(seed, family).random())
    }

    pub fn at(&self, index: u64) -> Rng {
        let words = self
            .0
            .map(|key| scramble(key.wrapping_add(index.wrapping_mul(0x9e3779b97f4a7c15))).to_le_bytes());
        let mut state = [0; 32];
        state.copy_from_slice(words.as_flattened());
        Rng::from_seed(state)
    }
}

#[inline(always)]
pub fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(rand_distr::Exp1)
}
