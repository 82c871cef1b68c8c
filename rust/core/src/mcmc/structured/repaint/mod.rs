//! Redraws the demes of all lineages on a fixed tree.
//!
//! Cuts at which nothing happens are scattered among the migrations (Rao and Teh 2013). Together they divide
//! the tree into cells, each in one deme, and given the cuts the cells' demes form a Markov tree but for one
//! thing: cells that are in one deme at one time must not have merged. So small blocks of cells are drawn by
//! pruning, in the exact hazard of all others, and only their hazard for each other needs a correction.

mod blocks;

use blocks::draw_blocks;

use super::model::{Demography, MOST_DEMES};
use super::paths::{Migration, Paths, Ranking};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Tree;
use crate::support::lanes;
use crate::support::random::{Rng, exponential};

const NONE: u32 = u32::MAX;
/// From a tip to the root. Lineages leave a tiny deme so fast that cuts at their pace would fill the memory.
const MOST_IDLE_CUTS: f64 = 1000.0;

#[derive(Debug, Clone, Copy, Default)]
struct Cell {
    deme: u8,
    proposed: u8,
    /// A cell with a tip keeps its deme, and is in no block.
    has_tip: bool,
    /// The cell above, the branch and the age at which it begins, and the rate of idle cuts there.
    parent: u32,
    node: u32,
    age: f64,
    idle_rate: f64,
    first_child: u32,
    sibling: u32,
    /// The oldest cell of its block, and the block's next cell from the youngest.
    block: u32,
    next: u32,
    /// For the oldest cell of a block: its size, and its youngest cell and mark.
    size: u32,
    first_cell: u32,
    first_mark: u32,
    mergers: f64,
    length: f64,
    pair_time: f64,
    lineages: f64,
}

/// An age at which a cell loses a lineage, going back. At a cut the cell above gains it.
#[derive(Debug, Clone, Copy)]
struct Point {
    age: f64,
    cell: u32,
    is_cut: bool,
}

/// A point as one cell sees it, in a list for each block.
#[derive(Debug, Clone, Copy)]
struct Mark {
    age: f64,
    gain: f64,
    rank: u32,
    cell: u32,
    next: u32,
}

#[derive(Default)]
pub struct Repaint {
    /// Each comes after its parent.
    cells: Vec<Cell>,
    node_cells: Vec<u32>,
    points: Vec<Point>,
    ranking: Ranking,
    marks: Vec<Mark>,
    /// A Fenwick tree over the points' ranks: the lineages gained in each deme, and those times their ages.
    sums: Vec<f64>,
    /// For each cell and deme: first its company there, and then the chance of all below it.
    partials: Vec<f64>,
    members: Vec<usize>,
}

/// How pairs grow when a deme or a cell with so many lineages gains some.
#[inline(always)]
fn pairs_gained(lineages: f64, gain: f64) -> f64 {
    gain * (lineages + 0.5 * (gain - 1.0))
}

impl Repaint {
    /// Ancestors must be numbered from the youngest.
    pub fn update(&mut self, tree: &Tree, paths: &mut Paths, demography: &Demography, rng: &mut Rng) {
        if demography.exits.iter().all(|&exit| exit == 0.0) {
            return;
        }
        self.cut(tree, paths, demography, rng);
        self.form_blocks(4 << rng.below(3));
        let draw = match demography.demes {
            2 => draw_blocks::<2>,
            3..=4 => draw_blocks::<4>,
            5..=8 => draw_blocks::<8>,
            9..=16 => draw_blocks::<16>,
            _ => draw_blocks::<MOST_DEMES>,
        };
        draw(self, &paths.sampled, demography, rng);
        paths.migrations.iter_mut().for_each(Vec::clear);
        for cell in self.cells.iter().rev() {
            if let Some(above) = self.cells.get(cell.parent as usize).filter(|above| above.deme != cell.deme)
            {
                paths.migrations[cell.node as usize].push(Migration { age: cell.age, to: above.deme.into() });
            }
        }
        for (deme, &cell) in paths.demes.iter_mut().zip(&self.node_cells) {
            *deme = self.cells.get(cell as usize).map_or(*deme, |cell| cell.deme.into());
        }
    }

    #[inline(always)]
    fn add_cell(&mut self, parent: u32, node: usize, age: f64, deme: usize, idle_rate: f64) -> u32 {
        let (cell, node, deme) = (self.cells.len() as u32, node as u32, deme as u8);
        let above = self.cells.get_mut(parent as usize);
        let sibling = above.map_or(NONE, |above| std::mem::replace(&mut above.first_child, cell));
        let links =
            Cell { first_child: NONE, first_cell: NONE, first_mark: NONE, size: 1, ..Cell::default() };
        self.cells.push(Cell { deme, parent, node, age, idle_rate, sibling, ..links });
        self.points.push(Point { age, cell, is_cut: parent != NONE });
        cell
    }

    fn cut(&mut self, tree: &Tree, paths: &Paths, demography: &Demography, rng: &mut Rng) {
        let Demography { exits, split, .. } = demography;
        // Idle cuts should be about as common as real ones, and not too rare on any branch.
        let open = exits.iter().filter(|&&exit| exit > 0.0);
        let typical = (open.clone().map(|exit| exit.ln()).sum::<f64>() / open.count() as f64).exp();
        let height = split.min(tree.ages[tree.root]);
        let steady = (0.6 * typical).min(MOST_IDLE_CUTS / height) + 2.0 / height;
        let each_branch = 0.5 * rng.uniform().powi(2);
        self.cells.clear();
        self.points.clear();
        self.node_cells.clear();
        self.node_cells.resize(tree.nodes(), NONE);
        let mut wait = exponential(rng);
        for node in (0..tree.nodes()).rev().filter(|&node| !paths.is_ancestral(node)) {
            let (parent, bottom) = (tree.parents[node], tree.ages[node]);
            let (mut cell, mut age) = if node == tree.root {
                (self.add_cell(NONE, node, bottom, paths.demes[node], 0.0), bottom)
            } else if paths.is_ancestral(parent) {
                (self.add_cell(NONE, node, *split, paths.top(node), 0.0), *split)
            } else {
                (self.node_cells[parent], tree.ages[parent])
            };
            let rate = steady + each_branch / lanes::max(age - bottom, 1e-100);
            for left in (0..=paths.migrations[node].len()).rev() {
                let end = left.checked_sub(1).map_or(bottom, |last| paths.migrations[node][last].age);
                while wait < rate * (age - end) {
                    age = lanes::max(age - wait / rate, end);
                    cell = self.add_cell(cell, node, age, paths.after(node, left), rate);
                    wait = exponential(rng);
                }
                (wait, age) = (wait - rate * (age - end), end);
                if left > 0 {
                    cell = self.add_cell(cell, node, age, paths.after(node, left - 1), rate);
                }
            }
            self.node_cells[node] = cell;
            if node < tree.tips {
                self.cells[cell as usize].has_tip = true;
            } else {
                self.cells[cell as usize].mergers += 1.0;
                self.points.push(Point { age: bottom, cell, is_cut: false });
            }
        }
        self.ranking.sort(self.points.iter().map(|point| (point.age, false)));
    }

    /// Groups neighbouring cells, whatever their demes, into blocks of at most `most`.
    fn form_blocks(&mut self, most: u32) {
        let cells = &mut self.cells;
        for index in (0..cells.len()).rev() {
            let Cell { parent, size, has_tip, .. } = cells[index];
            let above = cells.get_mut(parent as usize);
            cells[index].block = match above {
                _ if has_tip => NONE,
                Some(above) if !above.has_tip && above.size + size <= most => {
                    above.size += size;
                    parent
                }
                _ => index as u32,
            };
        }
        for index in 0..cells.len() {
            if let Some(&Cell { block, .. }) = cells.get(cells[index].block as usize) {
                cells[index].block = block;
                cells[index].next = std::mem::replace(&mut cells[block as usize].first_cell, index as u32);
            }
        }
        self.marks.clear();
        for (rank, index) in self.ranking.indices().enumerate().rev() {
            let Point { age, cell, is_cut } = self.points[index];
            let above = if is_cut { cells[cell as usize].parent } else { NONE };
            for (cell, gain) in [(above, 1.0), (cell, -1.0)] {
                let Some(own) = cells.get_mut(cell as usize).filter(|own| !own.has_tip) else { continue };
                // This walk goes forwards in time, from where the cell has no lineage.
                own.lineages -= gain;
                own.pair_time -= age * pairs_gained(own.lineages, gain);
                own.length -= age * gain;
                let block = own.block as usize;
                let next = std::mem::replace(&mut cells[block].first_mark, self.marks.len() as u32);
                self.marks.push(Mark { age, gain, rank: rank as u32, cell, next });
            }
        }
    }
}
