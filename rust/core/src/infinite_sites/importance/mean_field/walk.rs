//! Draws the events of a batch from the root down, one table at a time.
//!
//! All visits to a shape take each step together. Their look-ups are independent, so the processor overlaps
//! them, and the table is read from memory once per batch rather than once per draw.

use multiversion::multiversion;

use super::MeanField;
use super::batch::{Actor, Batch, Keys, LINEAGE, Visit};
use super::block::{CLOSING, Move};
use super::candidates::{Candidates, Choice, Step};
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
    let mut candidates = std::mem::take(&mut batch.candidates);
    for shape in model.eventful_shapes() {
        let all = std::mem::take(&mut batch.visits[shape]);
        let each = model.pools[model.uses[shape].0].candidates;
        for visits in all.chunks(WIDTH / each) {
            walker.begin(model, shape, visits, each, batch);
            candidates.steps.clear();
            walker.draw(model, shape, (each > 1).then_some(&mut candidates), batch);
            if each == 1 {
                for (visit, log_density) in visits.iter().zip(walker.front.log_densities()) {
                    log_weights[visit.draw as usize] -= log_density;
                }
                continue;
            }
            let choices = &mut [Choice::default(); WIDTH / 2][..visits.len()];
            candidates.choose(model, model.shapes.all[shape].samples, each, &mut walker.front, choices);
            walker.keep(&candidates, choices, batch);
            for (visit, choice) in visits.iter().zip(choices) {
                log_weights[visit.draw as usize] -= choice.log_density;
                batch.disagreements[shape] += choice.disagreement;
            }
        }
        batch.visits[shape] = all;
    }
    batch.candidates = candidates;
}

/// What the walk knows of each lane of the front.
#[repr(C)]
struct Walker {
    front: Front,
    finishes: [f64; WIDTH],
    moves: [Move; WIDTH],
    /// The shape that joined in the latest step, or [`CLOSING`].
    children: [u32; WIDTH],
    states: [u16; WIDTH],
    /// For each visit: its draw, the slot of its first event, and that event's row in the batch.
    draws: [u32; WIDTH],
    slots: [u32; WIDTH],
    rows: [u32; WIDTH],
    /// The number of the first visit, and the events that each visit has had.
    first_visit: u32,
    taken: u32,
    keys: Keys,
}

impl Walker {
    #[inline(always)]
    fn new(front: Front, keys: Keys) -> Walker {
        Walker {
            front,
            finishes: [0.0; WIDTH],
            moves: [Move::default(); WIDTH],
            children: [CLOSING; WIDTH],
            states: [0; WIDTH],
            draws: [0; WIDTH],
            slots: [0; WIDTH],
            rows: [0; WIDTH],
            first_visit: 0,
            taken: 0,
            keys,
        }
    }

    /// Makes room for the events of some visits to one shape, and gives `each` lanes to every visit.
    #[inline(always)]
    fn begin(&mut self, model: &MeanField, shape: usize, visits: &[Visit], each: usize, batch: &mut Batch) {
        let samples = model.shapes.all[shape].samples as u32;
        let events = model.shapes.all[shape].num_events();
        self.first_visit = batch.shapes.len() as u32;
        self.taken = 0;
        batch.shapes.resize(batch.shapes.len() + visits.len(), shape as u32);
        batch.running.resize(batch.shapes.len(), samples * LINEAGE + samples.min(1));
        self.front.begin(visits.len() * each);
        for (index, visit) in (0..WIDTH).zip(visits) {
            let used = &mut batch.used[visit.draw as usize];
            self.finishes[index] = visit.finish;
            self.draws[index] = visit.draw;
            self.slots[index] = *used;
            self.rows[index] = visit.draw / LANES as u32 * batch.rows as u32 + *used;
            *used += events as u32;
        }
        if each > 1 {
            for (finishes, visit) in self.finishes.chunks_mut(each).zip(visits) {
                finishes.fill(visit.finish);
            }
        }
    }

    /// Draws a history in every lane: into `candidates` if they are given, and else into the batch.
    #[inline(always)]
    fn draw(
        &mut self,
        model: &MeanField,
        shape: usize,
        mut candidates: Option<&mut Candidates>,
        batch: &mut Batch,
    ) {
        let (pool, without) = model.uses[shape];
        for (index, Part { block, copies, end }) in model.pools[pool].parts(without).enumerate() {
            let is_forced = block.forced(end).is_some();
            for _ in 0..copies {
                self.front.place(&self.finishes);
                let mut state = end;
                if !is_forced {
                    self.states = [end as u16; WIDTH];
                }
                for _ in 0..block.events(end) {
                    let forced = block.forced(state);
                    if let Some(step) = forced {
                        block.tables.draw_below(|_| state, &mut self.front);
                        state = step.from as usize;
                        for lane in self.front.vectors() {
                            self.front.densities[lane] /= f64::from(step.ways);
                            self.children[lane] = step.child;
                        }
                    } else {
                        block.tables.draw_below(|lane| self.states[lane] as usize, &mut self.front);
                        block.pick(&self.states, &mut self.front, &mut self.moves);
                        for lane in self.front.lanes() {
                            self.states[lane] = self.moves[lane].from;
                            self.children[lane] = self.moves[lane].child;
                        }
                    }
                    if let Some(candidates) = &mut candidates {
                        let (positions, children) = (self.front.positions, self.children);
                        candidates.steps.push(Step { positions, children, block: index });
                        continue;
                    }
                    self.record(index, batch);
                    if forced.is_none_or(|step| step.child != CLOSING) {
                        self.descend(batch);
                    }
                    self.taken += 1;
                }
            }
        }
    }

    /// Takes the chosen candidates' steps again, with a lane for each visit.
    #[inline(always)]
    fn keep(&mut self, candidates: &Candidates, choices: &[Choice], batch: &mut Batch) {
        self.front.begin(choices.len());
        for step in &candidates.steps {
            for (lane, choice) in self.front.lanes().zip(choices) {
                self.front.positions[lane] = step.positions[choice.lane % WIDTH];
                self.children[lane] = step.children[choice.lane % WIDTH];
            }
            self.record(step.block, batch);
            self.descend(batch);
            self.taken += 1;
        }
    }

    /// Writes down the step that the front has just taken.
    #[inline(always)]
    fn record(&self, block: usize, batch: &mut Batch) {
        let join = LINEAGE as i16 + i16::from(block == 0);
        let (mut keys, mut actors) = ([0.0; WIDTH], [Actor::default(); WIDTH]);
        for lane in self.front.vectors() {
            let is_join = self.children[lane] != CLOSING;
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

    /// Starts a visit to each child that has just joined.
    #[inline(always)]
    fn descend(&self, batch: &mut Batch) {
        // The joins are listed without a branch, which would be mispredicted half the time.
        let (mut joins, mut count) = ([0_u8; WIDTH], 0);
        for lane in self.front.lanes() {
            joins[count % WIDTH] = lane as u8;
            count += usize::from(self.children[lane] != CLOSING);
        }
        for lane in joins[..count].iter().map(|&lane| lane as usize % WIDTH) {
            batch.visits[self.children[lane] as usize].push(Visit {
                draw: self.draws[lane],
                mutation: self.slots[lane] + self.taken,
                finish: self.front.positions[lane],
            });
        }
    }
}
