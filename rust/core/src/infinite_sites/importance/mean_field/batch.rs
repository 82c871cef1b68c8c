//! The events of a batch of draws, laid out so that each loop runs across draws.

use super::candidates::Candidates;
use super::grid::Grid;
use crate::support::lanes::{LANES, Lanes, max};

/// The low bits of a key that say which event it is. The sampler's limit on events follows from them.
pub const SLOT_BITS: u32 = 18;
const SLOT_MASK: u64 = (1 << SLOT_BITS) - 1;

/// A tally counts a pool's lineages in this unit, and below it the sources of its surviving lineage.
pub const LINEAGE: u32 = 1 << 10;

/// An event's position as a float that sorts by time, and carries the event's slot and kind.
///
/// Slots are filled from the root down, so even events at the same position sort into a legal order.
#[derive(Clone, Copy)]
pub struct Keys {
    offset: f64,
}

impl Keys {
    pub fn new(grid: &Grid) -> Keys {
        // Keys must be positive. Times e^60 times before the first node are as good as 0.
        Keys { offset: 60.0 / grid.step }
    }

    #[inline(always)]
    pub fn pack(self, position: f64, slot: u32, is_join: bool) -> f64 {
        let payload = (SLOT_MASK - u64::from(slot)) << 1 | u64::from(is_join);
        f64::from_bits(max(position + self.offset, 1.0).to_bits() & !(SLOT_MASK << 1 | 1) | payload)
    }

    #[inline(always)]
    pub fn position(self, key: f64) -> f64 {
        key - self.offset
    }
}

#[inline(always)]
pub fn slot(key: f64) -> usize {
    (!(key.to_bits() >> 1) & SLOT_MASK) as usize
}

#[inline(always)]
pub fn is_join(key: f64) -> bool {
    key.to_bits() & 1 == 1
}

/// Where an event happened, and what it adds to that pool's tally.
#[derive(Clone, Copy, Default)]
pub struct Actor(u64);

impl Actor {
    #[inline(always)]
    pub fn new(visit: u32, block: usize, change: i16) -> Actor {
        Actor(u64::from(visit) | (block as u64) << 32 | (change as u64) << 48)
    }

    #[inline(always)]
    pub fn visit(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub fn block(self) -> u16 {
        (self.0 >> 32) as u16
    }

    #[inline(always)]
    pub fn change(self) -> i32 {
        (self.0 as i64 >> 48) as i32
    }
}

/// One occurrence of a shape in one draw.
#[derive(Clone, Copy)]
pub struct Visit {
    pub draw: u32,
    /// The slot of its own mutation, or [`Visit::ROOT`].
    pub mutation: u32,
    /// The position of that mutation, before which the pool must be down to one lineage.
    pub finish: f64,
}

impl Visit {
    pub const ROOT: u32 = u32::MAX;
}

/// Draws are grouped in tiles of [`LANES`]. Each tile has `rows` rows, one event of each draw to a row.
#[derive(Default)]
pub struct Batch {
    pub rows: usize,
    /// By slot when drawn, and by time once sorted.
    pub keys: Vec<Lanes>,
    /// By slot.
    pub actors: Vec<[Actor; LANES]>,
    /// By time: the tally of the event's pool just after it.
    pub tallies: Vec<[u32; LANES]>,
    /// By time: when the event happened, once its wait has been changed to the model's pace.
    pub times: Vec<Lanes>,
    /// The slots that each draw has filled.
    pub used: Vec<u32>,
    /// The visits to each shape.
    pub visits: Vec<Vec<Visit>>,
    /// For each visit with events, numbered as in [`Actor::visit`]: its shape, and its running tally.
    pub shapes: Vec<u32>,
    pub running: Vec<u32>,
    /// For each shape, the sum over its visits of how far their candidates' weights disagreed.
    pub disagreements: Vec<f64>,
    /// Working space for the walk.
    pub candidates: Candidates,
}

impl Batch {
    pub fn reset(&mut self, draws: usize, events: usize, shapes: usize) {
        self.rows = events.next_multiple_of(8);
        let length = draws.div_ceil(LANES) * self.rows;
        self.keys.resize(length, Lanes::default());
        self.actors.resize(length, Default::default());
        self.tallies.resize(length, Default::default());
        self.times.resize(length, Lanes::default());
        for tile in self.keys.chunks_mut(self.rows) {
            tile[events..].fill(Lanes([f64::MAX; LANES]));
        }
        self.visits.resize_with(shapes, Vec::new);
        self.visits.iter_mut().for_each(Vec::clear);
        self.disagreements.clear();
        self.disagreements.resize(shapes, 0.0);
        self.used.clear();
        self.used.resize(draws, 0);
        self.shapes.clear();
        self.running.clear();
    }

    /// One draw's events once sorted, youngest first, as (key, actor, the pool's lineages after it).
    pub fn history(&self, draw: usize, events: usize) -> impl Iterator<Item = (f64, Actor, u32)> {
        let (first, lane) = (draw / LANES * self.rows, draw % LANES);
        let rows = self.keys[first..first + events].iter().zip(&self.tallies[first..]);
        rows.map(move |(keys, tallies)| {
            (keys.0[lane], self.actors[first + slot(keys.0[lane])][lane], tallies[lane] / LINEAGE)
        })
    }
}
