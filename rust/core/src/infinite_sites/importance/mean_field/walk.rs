//! Draws the events of a batch from the root down, one table at a time.
//!
//! All visits to a shape take each step together. Their look-ups are independent, so the processor overlaps
//! them, and the table is read from memory once per batch rather than once per draw.

use multiversion::multiversion;

use super::MeanField;
use super::batch::{Actor, Batch, Keys, LINEAGE, Visit};
use super::block::{CLOSING, Move};
use super::front::{Front, WIDTH};
use super::pool::Part;
use crate::support::lanes::{LANES, exp};
use crate::support::random::Rng;

/// Fills `batch` with a genealogy for each root, and sets `log_weights` to minus its proposal density over
/// positions, plus the target's factor for the virtual mutation above the root.
#[multiversion(targets = "simd")]
pub fn walk(model: &MeanField, roots: &[u32], rng: &mut Rng, batch: &mut Batch, log_weights: &mut [f64]) {
    batch.reset(roots.len(), model.events, model.shapes.all.len());
    let (grid, mut front) = (&model.grid, Front::new(rng));
    for (first, roots) in (0..).step_by(WIDTH).zip(roots.chunks(WIDTH)) {
        let shape_of = |lane: usize| model.shapes.roots[roots[lane] as usize];
        front.begin(roots.len());
        front.place(&[grid.len() as f64 - 1.5; WIDTH]);
        model.origins.draw_below(|lane| model.origin_of[shape_of(lane)] as usize, &mut front);
        let log_densities = *front.log_densities();
        for lane in front.lanes() {
            let (finish, log_time) = (front.positions[lane], grid.log_time(front.positions[lane]));
            log_weights[first + lane] = log_time - grid.mutation * exp(log_time) - log_densities[lane];
            batch.visits[shape_of(lane)].push(Visit {
                draw: (first + lane) as u32,
                mutation: Visit::ROOT,
                finish,
            });
        }
    }

    let mut walker = Walker::new(front, Keys::new(grid));
    for shape in model.eventful_shapes() {
        let all = std::mem::take(&mut batch.visits[shape]);
        for visits in all.chunks(WIDTH) {
            walker.visit(model, shape, visits, batch);
            for (visit, log_density) in visits.iter().zip(walker.front.log_densities()) {
                log_weights[visit.draw as usize] -= log_density;
            }
        }
        batch.visits[shape] = all;
    }
}

/// What the walk knows of each lane of the front.
#[repr(C)]
struct Walker {
    front: Front,
    finishes: [f64; WIDTH],
    moves: [Move; WIDTH],
    states: [u16; WIDTH],
    draws: [u32; WIDTH],
    /// The slot of the visit's first event, and its row in the batch.
    slots: [u32; WIDTH],
    rows: [u32; WIDTH],
    /// The number of the visit in lane 0, and the events that each visit has had.
    first_visit: u32,
    taken: u32,
    keys: Keys,
}

impl Walker {
    #[inline(always)]
    fn new(front: Front, keys: Keys) -> Walker {
        let (finishes, moves, zeros) = ([0.0; WIDTH], [Move::default(); WIDTH], [0; WIDTH]);
        let states = [0; WIDTH];
        Walker {
            front,
            finishes,
            moves,
            states,
            draws: zeros,
            slots: zeros,
            rows: zeros,
            first_visit: 0,
            taken: 0,
            keys,
        }
    }

    /// Draws all the events of some visits to one shape.
    #[inline(always)]
    fn visit(&mut self, model: &MeanField, shape: usize, visits: &[Visit], batch: &mut Batch) {
        let (samples, events) =
            (model.shapes.all[shape].samples as u32, model.shapes.all[shape].num_events());
        (self.first_visit, self.taken) = (batch.shapes.len() as u32, 0);
        batch.shapes.resize(batch.shapes.len() + visits.len(), shape as u32);
        batch.running.resize(batch.shapes.len(), samples * LINEAGE + samples.min(1));
        self.front.begin(visits.len());
        for (lane, visit) in self.front.lanes().zip(visits) {
            let used = &mut batch.used[visit.draw as usize];
            (self.finishes[lane], self.draws[lane], self.slots[lane]) = (visit.finish, visit.draw, *used);
            self.rows[lane] = visit.draw / LANES as u32 * batch.rows as u32 + *used;
            *used += events as u32;
        }
        let (pool, without) = model.uses[shape];
        for (index, Part { block, copies, end }) in model.pools[pool].parts(without).enumerate() {
            for _ in 0..copies {
                self.front.place(&self.finishes);
                if block.forced(end).is_some() {
                    let mut state = end;
                    while let Some(step) = block.forced(state) {
                        block.tables.draw_below(|_| state, &mut self.front);
                        state = step.from as usize;
                        self.front
                            .vectors()
                            .for_each(|lane| self.front.densities[lane] /= f64::from(step.ways));
                        self.record(index, |_| step.child, batch);
                        self.descend(
                            self.front.lanes().filter(|_| step.child != CLOSING),
                            |_| step.child,
                            batch,
                        );
                    }
                    continue;
                }
                self.states = [end as u16; WIDTH];
                for _ in 0..block.events(end) {
                    block.tables.draw_below(|lane| self.states[lane] as usize, &mut self.front);
                    block.pick(&self.states, &mut self.front, &mut self.moves);
                    // The joins are listed without a branch, which would be mispredicted half the time.
                    let (mut joins, mut count) = ([0_u8; WIDTH], 0);
                    for lane in self.front.lanes() {
                        self.states[lane] = self.moves[lane].from;
                        joins[count % WIDTH] = lane as u8;
                        count += usize::from(self.moves[lane].child != CLOSING);
                    }
                    let children: [u32; WIDTH] = std::array::from_fn(|lane| self.moves[lane].child);
                    self.record(index, |lane| children[lane], batch);
                    self.descend(
                        joins[..count].iter().map(|&lane| lane as usize % WIDTH),
                        |lane| children[lane],
                        batch,
                    );
                }
            }
        }
    }

    /// Writes down the step that the front has just taken.
    #[inline(always)]
    fn record(&self, block: usize, child: impl Fn(usize) -> u32, batch: &mut Batch) {
        let join = LINEAGE as i16 + i16::from(block == 0);
        let (mut keys, mut actors) = ([0.0; WIDTH], [Actor::default(); WIDTH]);
        for lane in self.front.vectors() {
            let is_join = child(lane) != CLOSING;
            keys[lane] = self.keys.pack(self.front.positions[lane], self.slots[lane] + self.taken, is_join);
            let change = if is_join { join } else { -(LINEAGE as i16) };
            actors[lane] = Actor::new(self.first_visit + lane as u32, block, change);
        }
        let length = batch.keys.len();
        let (all_keys, all_actors) = (&mut batch.keys[..], &mut batch.actors[..length]);
        for lane in self.front.lanes() {
            let (row, column) = ((self.rows[lane] + self.taken) as usize, self.draws[lane] as usize % LANES);
            (all_keys[row].0[column], all_actors[row][column]) = (keys[lane], actors[lane]);
        }
    }

    /// Starts a visit to the child that joined in each of these lanes, and ends the step.
    #[inline(always)]
    fn descend(
        &mut self,
        lanes: impl Iterator<Item = usize>,
        child: impl Fn(usize) -> u32,
        batch: &mut Batch,
    ) {
        for lane in lanes {
            let (draw, mutation) = (self.draws[lane], self.slots[lane] + self.taken);
            batch.visits[child(lane) as usize].push(Visit {
                draw,
                mutation,
                finish: self.front.positions[lane],
            });
        }
        self.taken += 1;
    }
}
