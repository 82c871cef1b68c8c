//! Redraws the demes of all lineages on a fixed tree.
//!
//! Cuts at which nothing happens are scattered among the migrations (Rao and Teh 2013). Together they divide
//! the tree into cells, each in one deme, and given the cuts the cells' demes form a Markov tree but for one
//! thing: cells that are in one deme at one time must not have merged. So small blocks of cells are drawn by
//! pruning, in the exact hazard of all others, and only their hazard for each other needs a correction.

use std::array::from_fn;

use multiversion::multiversion;

use super::model::{Demography, MOST_DEMES};
use super::paths::{Migration, Paths, Ranking};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Tree;
use crate::support::lanes;
use crate::support::random::{Rng, exponential};

const NONE: u32 = u32::MAX;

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
    members: Vec<u32>,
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
        self.form_blocks(2 << rng.below(4));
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
        let Demography { mergers, exits, demes, split, .. } = demography;
        // Idle cuts should be about as common as real ones, and not too rare on any branch.
        let sizes = mergers[..*demes].iter().map(|rate| 1.0 / rate);
        let mean = sizes.clone().zip(exits).map(|(size, exit)| size * exit).sum::<f64>() / sizes.sum::<f64>();
        let fastest = exits.iter().copied().fold(0.0, f64::max);
        let steady = (mean * fastest).sqrt() + 2.0 / split.min(tree.ages[tree.root]);
        let each_branch = rng.uniform().powi(2);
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

/// The lineages of each deme through time.
struct Company<'a, const N: usize> {
    sampled: [f64; N],
    sums: &'a mut [[[f64; N]; 2]],
}

impl<const N: usize> Company<'_, N> {
    #[inline(always)]
    fn add(&mut self, mark: &Mark, deme: u8, sign: f64) {
        let (mut at, deme) = (mark.rank as usize + 1, usize::from(deme) % N);
        while let Some([gains, moments]) = self.sums.get_mut(at) {
            gains[deme] += sign * mark.gain;
            moments[deme] += sign * mark.gain * mark.age;
            at += 1 << at.trailing_zeros();
        }
    }

    /// The time that lineages have spent in each deme, from the present back to a mark.
    #[inline(always)]
    fn until(&self, mark: &Mark) -> [f64; N] {
        let (mut at, mut lineages, mut moment) = (mark.rank as usize + 1, self.sampled, [0.0; N]);
        while at > 0 {
            let [gains, moments] = &self.sums[at];
            lineages = from_fn(|deme| lineages[deme] + gains[deme]);
            moment = from_fn(|deme| moment[deme] + moments[deme]);
            at &= at - 1;
        }
        from_fn(|deme| lineages[deme] * mark.age - moment[deme])
    }
}

#[inline(always)]
fn padded<const N: usize>(values: &[f64]) -> [f64; N] {
    from_fn(|index| values.get(index).copied().unwrap_or(0.0))
}

#[inline(always)]
fn times<const N: usize>(a: &[f64; N], b: &[f64; N]) -> [f64; N] {
    let product: [f64; N] = from_fn(|deme| a[deme] * b[deme]);
    let unit = 1.0 / product.iter().sum::<f64>();
    product.map(|value| value * unit)
}

/// `N` is at least the number of demes.
#[multiversion(targets = "simd")]
fn draw_blocks<const N: usize>(
    repaint: &mut Repaint,
    sampled: &[f64],
    demography: &Demography,
    rng: &mut Rng,
) {
    let Repaint { cells, points, ranking, marks, sums, partials, members, .. } = repaint;
    let demes = demography.demes;
    let (mergers, exits) = (padded::<N>(&demography.mergers[..demes]), padded::<N>(&demography.exits));
    let log_mergers = mergers.map(|rate| if rate > 0.0 { rate.ln() } else { 0.0 });
    let exists: [f64; N] = from_fn(|deme| f64::from(u8::from(deme < demes)));
    let migration: [[f64; N]; N] = from_fn(|from| padded(&demography.migration[from.min(demes)]));

    sums.clear();
    sums.resize(2 * N * (points.len() + 1), 0.0);
    let sums = sums.as_chunks_mut::<N>().0.as_chunks_mut::<2>().0;
    for (at, index) in (1_usize..).zip(ranking.indices()) {
        let Point { age, cell, is_cut } = points[index];
        let cell = &cells[cell as usize];
        let above = if is_cut { cells[cell.parent as usize].deme } else { cell.deme };
        for (deme, gain) in [(cell.deme, -1.0), (above, f64::from(u8::from(is_cut)))] {
            sums[at][0][usize::from(deme) % N] += gain;
            sums[at][1][usize::from(deme) % N] += gain * age;
        }
        let own = sums[at];
        if let Some(wider) = sums.get_mut(at + (1 << at.trailing_zeros())) {
            *wider = from_fn(|side| from_fn(|deme| wider[side][deme] + own[side][deme]));
        }
    }
    let mut company = Company { sampled: padded(sampled), sums };
    partials.clear();
    partials.resize(N * cells.len(), 0.0);
    let partials = partials.as_chunks_mut::<N>().0;

    for block in 0..cells.len() {
        if cells[block].block != block as u32 {
            continue;
        }
        let first_mark = marks.get(cells[block].first_mark as usize);
        let marks = || std::iter::successors(first_mark, |mark| marks.get(mark.next as usize));
        let (mut own, mut own_moments) = ([0.0; N], [0.0; N]);
        for mark in marks() {
            let (all, partial) = (company.until(mark), &mut partials[mark.cell as usize]);
            *partial = from_fn(|deme| {
                partial[deme] - mark.gain * (all[deme] - (own[deme] * mark.age - own_moments[deme]))
            });
            let deme = usize::from(cells[mark.cell as usize].deme) % N;
            own[deme] += mark.gain;
            own_moments[deme] += mark.gain * mark.age;
        }

        members.clear();
        let mut index = cells[block].first_cell;
        while let Some(cell) = cells.get(index as usize) {
            let costs: [f64; N] = from_fn(|deme| {
                mergers[deme] * (partials[index as usize][deme] + cell.pair_time) + exits[deme] * cell.length
                    - cell.mergers * log_mergers[deme]
            });
            let present = costs[usize::from(cell.deme) % N];
            let mut partial =
                from_fn(|deme| exists[deme] * lanes::exp(lanes::min(present - costs[deme], 200.0)));
            let mut child = cell.first_child;
            while let Some(below) = cells.get(child as usize) {
                let mut carried;
                if below.block == cell.block {
                    let inside = &partials[child as usize];
                    carried = inside.map(|chance| chance * below.idle_rate);
                    for (chance, rates) in inside.iter().zip(&migration).take(demes) {
                        carried = from_fn(|deme| carried[deme] + chance * rates[deme]);
                    }
                } else {
                    carried = migration[usize::from(below.deme) % N];
                    carried[usize::from(below.deme) % N] = below.idle_rate;
                }
                (partial, child) = (times(&partial, &carried), below.sibling);
            }
            partials[index as usize] = partial;
            members.push(index);
            index = cell.next;
        }

        let (mut log_ratio, mut is_changed) = (0.0, false);
        for &index in members.iter().rev() {
            let (cell, mut weights) = (&cells[index as usize], partials[index as usize]);
            if let Some(above) = cells.get(cell.parent as usize) {
                let to = usize::from(if above.block == cell.block { above.proposed } else { above.deme }) % N;
                weights = from_fn(|deme| {
                    weights[deme] * if deme == to { cell.idle_rate } else { migration[deme][to] }
                });
            }
            let new = rng.choose(&weights[..demes]);
            log_ratio += (mergers[new] - mergers[usize::from(cell.deme)]) * cell.pair_time;
            is_changed |= new != usize::from(cell.deme);
            cells[index as usize].proposed = new as u8;
        }
        if !is_changed {
            continue;
        }
        let (mut before, mut after) = ([0.0; N], [0.0; N]);
        for mark in marks() {
            let cell = &cells[mark.cell as usize];
            let (old, new) = (usize::from(cell.deme) % N, usize::from(cell.proposed) % N);
            log_ratio += mark.age
                * (mergers[new] * pairs_gained(after[new], mark.gain)
                    - mergers[old] * pairs_gained(before[old], mark.gain));
            before[old] += mark.gain;
            after[new] += mark.gain;
        }
        if rng.accept(log_ratio) {
            for mark in marks() {
                let Cell { deme, proposed, .. } = cells[mark.cell as usize];
                if deme != proposed {
                    company.add(mark, deme, -1.0);
                    company.add(mark, proposed, 1.0);
                }
            }
            members.iter().for_each(|&index| cells[index as usize].deme = cells[index as usize].proposed);
        }
    }
}
