//! How often each costly move is made. Warm-up sets that from counts, which unlike times are the same in
//! every run, and it is then frozen.
//!
//! Let a move redraw a number of mutations whose variance is v, out of m that inform the tree. Made with
//! chance p, it adds about 2v/(mp) sweeps to the tree's autocorrelation time, and p times its cost to a sweep.
//! The product of time and cost is then least if p is in proportion to the root of v/(m × cost).

use super::draw::Draw;
use crate::support::random::Rng;

/// What one move has been changing.
#[derive(Debug, Clone, Copy)]
pub struct Need {
    squares: f64,
    visits: f64,
    chance: f64,
}

impl Need {
    pub fn new(chance: f64) -> Self {
        Need { squares: 0.0, visits: 0.0, chance }
    }

    pub fn is_due(&self, rng: &mut Rng) -> bool {
        rng.uniform() < self.chance
    }

    /// Notes by how much a visit changed the number of mutations.
    pub fn note(&mut self, change: i32) {
        self.squares += f64::from(change).powi(2);
        self.visits += 1.0;
    }

    /// `worth` is a sweep's cost over that of the move, for each mutation that informs the tree.
    pub fn adapt(&mut self, worth: f64) {
        // A move that has changed nothing yet may still do so. Old visits fade, as the start was untypical.
        self.chance = (worth * (self.squares + 0.1) / (self.visits + 1.0)).sqrt().min(1.0);
        (self.squares, self.visits) = (0.85 * self.squares, 0.85 * self.visits);
    }
}

/// The need of each block of variable sites to be summed out, and last that of the constant sites.
pub struct Blocks(Vec<Need>);

impl Blocks {
    pub fn new(variable: usize) -> Self {
        Blocks(vec![Need::new(4.0 / (1 + variable) as f64); 1 + variable])
    }

    /// Lists the variable blocks that are due, and tells whether the constant sites are.
    pub fn choose(&self, blocks: &mut Vec<usize>, rng: &mut Rng) -> bool {
        let constant = self.0.len() - 1;
        blocks.clear();
        blocks.extend((0..constant).filter(|&block| self.0[block].is_due(rng)));
        self.0[constant].is_due(rng)
    }

    pub fn note(&mut self, changes: impl Iterator<Item = (usize, i32)>) {
        changes.for_each(|(block, change)| self.0[block].note(change));
    }

    /// On average no more than `most` blocks are due, which keeps a sweep's cost linear in the tree's size.
    pub fn adapt(&mut self, worth: f64, most: f64) {
        self.0.iter_mut().for_each(|need| need.adapt(worth));
        let factor = (most / self.0.iter().map(|need| need.chance).sum::<f64>()).min(1.0);
        self.0.iter_mut().for_each(|need| need.chance *= factor);
    }
}
