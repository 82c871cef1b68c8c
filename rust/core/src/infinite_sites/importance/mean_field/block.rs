//! A part of a pool whose events are drawn exactly, given fields that stand for the pool's other blocks.

use multiversion::multiversion;

use super::front::{Front, WIDTH};
use super::grid::Grid;
use super::tables::Tables;
use crate::support::lanes::{exp, ln, max};

/// The most kinds of child in a block. With a closing, that makes eight ways into a state.
pub const MAX_KINDS: usize = 7;

/// The `child` of a move that closes a gap.
pub const CLOSING: u32 = u32::MAX;

/// A way into a state: a gap closes, or a child of the given shape joins.
#[derive(Debug, Clone, Copy, Default)]
pub struct Move {
    pub child: u32,
    pub from: u16,
    pub ways: u16,
}

/// Which children have joined, and how many lineages are left.
#[derive(Debug, Clone, Default)]
struct State {
    lineages: usize,
    moves: Vec<Move>,
    /// The events since the start, and whether they could have come in one order only.
    events: usize,
    is_forced: bool,
}

/// What one copy of a block is expected to add to its pool by each node.
#[derive(Debug, Clone)]
pub struct Fields {
    pub lineages: Vec<f64>,
    /// The sum over its joins so far of 1 / (the pool's lineages after the join).
    pub pull: Vec<f64>,
}

impl Fields {
    pub fn at_start(lineages: usize, nodes: usize) -> Fields {
        Fields { lineages: vec![lineages as f64; nodes], pull: vec![0.0; nodes] }
    }

    pub fn add(&mut self, copies: usize, other: &Fields) {
        for (sums, terms) in [(&mut self.lineages, &other.lineages), (&mut self.pull, &other.pull)] {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += copies as f64 * term);
        }
    }
}

#[derive(Debug, Clone)]
pub struct Block {
    pub copies: usize,
    /// The sampled sequences in one copy.
    pub own: usize,
    /// (shape, how many children have it), in one copy.
    pub children: Vec<(usize, usize)>,
    pub fields: Fields,
    /// In the order of time: the first is the start, and the last the end.
    states: Vec<State>,
    /// Each state's moves, padded to `width`.
    moves: Vec<Move>,
    width: usize,
    /// When each state is entered.
    pub tables: Tables,
    /// For each state and node, the cumulative chances of the moves.
    chances: Vec<f32>,
}

impl Block {
    /// The pool's base block ends with one lineage. Any other closes a gap for each of its lineages.
    pub fn new(
        is_base: bool,
        copies: usize,
        own: usize,
        children: Vec<(usize, usize)>,
        fields: Fields,
    ) -> Block {
        let survivors = usize::from(is_base);
        let mut states: Vec<State> = vec![];
        // Sets of joined children are numbered in mixed radix. Within one, lineages count down from the most.
        let mut firsts = vec![];
        for subset in 0..children.iter().map(|&(_, members)| members + 1).product() {
            let digit = |stride: &mut usize, &(shape, members): &(usize, usize)| {
                let place = std::mem::replace(stride, *stride * (members + 1));
                Some((shape, subset / place % (members + 1), place))
            };
            let joined: Vec<_> = children.iter().scan(1, digit).filter(|&(_, count, _)| count > 0).collect();
            let most = own + joined.iter().map(|&(_, count, _)| count).sum::<usize>();
            firsts.push(states.len());
            for lineages in (survivors.min(most)..=most).rev() {
                let mut moves = vec![];
                if lineages < most {
                    let ways = (lineages + 1 - survivors) as u16;
                    moves.push(Move { from: states.len() as u16 - 1, child: CLOSING, ways });
                }
                for &(shape, count, place) in joined.iter().filter(|_| lineages > survivors.min(most - 1)) {
                    let from = firsts[subset - place] + most - lineages;
                    moves.push(Move { from: from as u16, child: shape as u32, ways: count as u16 });
                }
                let before = moves.first().map(|step| &states[step.from as usize]);
                let events = before.map_or(0, |before| before.events + 1);
                let is_forced = moves.len() <= 1 && before.is_none_or(|before| before.is_forced);
                states.push(State { lineages, moves, events, is_forced });
            }
        }
        let width = states.iter().map(|state| state.moves.len().next_power_of_two()).max().unwrap_or(1);
        let padded = |state: &State| state.moves.clone().into_iter().chain([Move::default(); 8]).take(width);
        let nodes = fields.pull.len();
        Block {
            copies,
            own,
            children,
            fields,
            moves: states.iter().flat_map(padded).collect(),
            width,
            tables: Tables::new(states.len(), nodes),
            chances: vec![1.0; if width > 1 { states.len() * nodes * width } else { 0 }],
            states,
        }
    }

    /// The state in which the block is done; or done but for one child of the given shape.
    pub fn end(&self, without: Option<usize>) -> usize {
        let last = self.states.len() - 1;
        // The state before the last has two lineages, so a join into it comes from a finished state.
        let join = |child| self.states[last - 1].moves.iter().find(|step| step.child as usize == child);
        without.and_then(join).map_or(last, |step| step.from as usize)
    }

    pub fn events(&self, end: usize) -> usize {
        self.states[end].events
    }

    /// The only way into a state, if there is only one path to it from the start.
    #[inline(always)]
    pub fn forced(&self, state: usize) -> Option<Move> {
        self.states[state].moves.first().copied().filter(|_| self.states[state].is_forced)
    }

    /// Picks the move by which each state was entered at its position in the front.
    #[inline(always)]
    pub fn pick(&self, states: &[u16; WIDTH], front: &mut Front, moves: &mut [Move; WIDTH]) {
        match self.width {
            2 => self.pick_among::<2>(states, front, moves),
            4 => self.pick_among::<4>(states, front, moves),
            _ => self.pick_among::<8>(states, front, moves),
        }
        for lane in front.vectors() {
            front.densities[lane] *= front.low[lane] / f64::from(moves[lane].ways);
        }
    }

    /// Leaves the chance of each choice in `front.low`.
    #[inline(always)]
    fn pick_among<const N: usize>(
        &self,
        states: &[u16; WIDTH],
        front: &mut Front,
        moves: &mut [Move; WIDTH],
    ) {
        let (nodes, rows, all) = (self.fields.pull.len(), self.chances.as_chunks::<N>().0, &self.moves[..]);
        let mut mixes = [0.0; WIDTH];
        for lane in front.vectors() {
            mixes[lane] = max(front.positions[lane] - front.cells[lane] as i32 as f64, 0.0) as f32;
        }
        let mut cumulative = [0.0; 16];
        for lane in front.lanes() {
            let (state, mix) = (states[lane] as usize, mixes[lane]);
            let ends = &rows[state * nodes + front.cells[lane] as usize..][..2];
            let mut chosen = 0;
            for index in 0..N {
                // This form of interpolation keeps the order of the chances under rounding.
                cumulative[index + 1] = ends[0][index] * (1.0 - mix) + ends[1][index] * mix;
                chosen += usize::from(cumulative[index + 1] <= front.uniforms[lane]);
            }
            moves[lane] = all[state * N + chosen];
            front.low[lane] = f64::from(cumulative[chosen + 1] - cumulative[chosen]);
        }
    }
}

/// Fills a block's tables. `pool` holds the fields of all the pool's blocks, this one included, `log_gap` the
/// intensity of one gap's closing, and `done` each child shape's log mass.
#[multiversion(targets = "simd")]
pub fn tabulate(block: &mut Block, grid: &Grid, pool: &Fields, log_gap: &[f64], done: &[Vec<f64>]) {
    let (nodes, width) = (grid.len(), block.width);
    let tilt: Vec<f64> = pool.pull.iter().zip(&block.fields.pull).map(|(all, own)| all - own).collect();
    let log_closing: Vec<f64> = log_gap.iter().zip(&tilt).map(|(gap, tilt)| gap + tilt).collect();
    let most = block.states.iter().map(|state| state.lineages).max().unwrap_or(0);
    let mut log_joins = vec![0.0; (most + 1) * nodes];
    for (lineages, row) in log_joins.chunks_mut(nodes).enumerate().skip(1) {
        for (((log_join, all), own), tilt) in
            row.iter_mut().zip(&pool.lineages).zip(&block.fields.lineages).zip(&tilt)
        {
            *log_join = ln(lineages as f64 + max(all - own, 0.0)) - tilt;
        }
    }

    let (mut terms, mut largest, mut total) = (vec![0.0; width * nodes], vec![0.0; nodes], vec![0.0; nodes]);
    for (index, state) in block.states.iter().enumerate().skip(1) {
        let terms = &mut terms[..state.moves.len() * nodes];
        largest.fill(f64::MIN);
        for (step, terms) in state.moves.iter().zip(terms.chunks_mut(nodes)) {
            if step.child == CLOSING {
                terms.copy_from_slice(&log_closing);
            } else {
                let factors = done[step.child as usize].iter().zip(&log_joins[state.lineages * nodes..]);
                for (term, (child, join)) in terms.iter_mut().zip(factors) {
                    *term = child + join;
                }
            }
            let (before, log_ways) = (block.tables.log_mass(step.from as usize), f64::from(step.ways).ln());
            for ((term, largest), before) in terms.iter_mut().zip(&mut largest).zip(before) {
                *term += before + log_ways;
                *largest = max(*term, *largest);
            }
        }
        if state.moves.len() > 1 {
            total.fill(0.0);
            for terms in terms.chunks_mut(nodes) {
                for ((term, total), largest) in terms.iter_mut().zip(&mut total).zip(&largest) {
                    *total += exp(*term - largest);
                    *term = *total;
                }
            }
            for (largest, total) in largest.iter_mut().zip(&mut total) {
                *largest += ln(*total);
                *total = 1.0 / *total;
            }
            let rows = &mut block.chances[index * nodes * width..][..nodes * width];
            for (step, terms) in terms.chunks(nodes).enumerate().take(state.moves.len() - 1) {
                for ((row, term), scale) in rows.chunks_exact_mut(width).zip(terms).zip(&total) {
                    row[step] = (term * scale) as f32;
                }
            }
        }
        block.tables.integrate(index, grid, &mut largest, &mut total);
    }
}
