//! Draws the demes of each block of cells. `N` is at least the number of demes, and fixes the vectors' width.

use multiversion::multiversion;

use super::{Cell, Mark, Repaint, pairs_gained};
use crate::mcmc::draw::Draw;
use crate::mcmc::structured::model::Demography;
use crate::support::lanes;
use crate::support::random::Rng;

/// Unlike `array::from_fn`, this is always inlined.
#[inline(always)]
fn by_deme<const N: usize>(value: impl Fn(usize) -> f64) -> [f64; N] {
    let mut values = [0.0; N];
    let mut deme = 0;
    while deme < N {
        values[deme] = value(deme);
        deme += 1;
    }
    values
}

fn padded<const N: usize>(values: &[f64]) -> [f64; N] {
    by_deme(|deme| values.get(deme).copied().unwrap_or(0.0))
}

/// The lineages of each deme through time.
struct Company<'a, const N: usize> {
    sampled: [f64; N],
    sums: &'a mut [[[f64; N]; 2]],
}

impl<const N: usize> Company<'_, N> {
    #[inline(always)]
    fn note(&mut self, at: usize, deme: u8, gain: f64, age: f64) {
        self.sums[at][0][usize::from(deme) % N] += gain;
        self.sums[at][1][usize::from(deme) % N] += gain * age;
    }

    /// While the tree is being built: adds a finished entry to the next one that spans it.
    #[inline(always)]
    fn pass_on(&mut self, at: usize) {
        let [gains, moments] = self.sums[at];
        if let Some(wider) = self.sums.get_mut(at + (1 << at.trailing_zeros())) {
            *wider = [
                by_deme(|deme| wider[0][deme] + gains[deme]),
                by_deme(|deme| wider[1][deme] + moments[deme]),
            ];
        }
    }

    #[inline(always)]
    fn transfer(&mut self, mark: &Mark, from: u8, to: u8) {
        let mut at = mark.rank as usize + 1;
        while at < self.sums.len() {
            self.note(at, from, -mark.gain, mark.age);
            self.note(at, to, mark.gain, mark.age);
            at += 1 << at.trailing_zeros();
        }
    }

    /// The time that lineages have spent in each deme, from the present back to a mark.
    #[inline(always)]
    fn until(&self, mark: &Mark) -> [f64; N] {
        let (mut at, mut lineages, mut moment) = (mark.rank as usize + 1, self.sampled, [0.0; N]);
        while at > 0 {
            let [gains, moments] = &self.sums[at];
            lineages = by_deme(|deme| lineages[deme] + gains[deme]);
            moment = by_deme(|deme| moment[deme] + moments[deme]);
            at &= at - 1;
        }
        by_deme(|deme| lineages[deme] * mark.age - moment[deme])
    }
}

struct Rates<const N: usize> {
    demes: usize,
    exists: [f64; N],
    mergers: [f64; N],
    log_mergers: [f64; N],
    exits: [f64; N],
    migration: [[f64; N]; N],
}

impl<const N: usize> Rates<N> {
    fn new(demography: &Demography) -> Self {
        let (demes, mergers) = (demography.demes, &demography.mergers);
        Rates {
            demes,
            exists: by_deme(|deme| f64::from(u8::from(deme < demes))),
            mergers: padded(&mergers[..demes]),
            log_mergers: by_deme(|deme| if deme < demes { mergers[deme].ln() } else { 0.0 }),
            exits: padded(&demography.exits),
            migration: std::array::from_fn(|from| padded(&demography.migration[from.min(demes)])),
        }
    }

    /// The chance of a cell and all below it, for each deme. Its partial must hold its company, and those of
    /// its children in the block their own chances.
    #[inline(always)]
    fn prune(&self, cells: &[Cell], partials: &[[f64; N]], index: usize) -> [f64; N] {
        let (cell, company) = (&cells[index], &partials[index]);
        let costs: [f64; N] = by_deme(|deme| {
            self.mergers[deme] * (company[deme] + cell.pair_time) + self.exits[deme] * cell.length
                - cell.mergers * self.log_mergers[deme]
        });
        let present = costs[usize::from(cell.deme) % N];
        let mut partial: [f64; N] =
            by_deme(|deme| self.exists[deme] * lanes::exp(lanes::min(present - costs[deme], 200.0)));
        let mut child = cell.first_child as usize;
        while let Some(below) = cells.get(child) {
            let mut carried: [f64; N];
            if below.block == cell.block {
                let inside = &partials[child];
                carried = by_deme(|deme| inside[deme] * below.idle_rate);
                for (chance, rates) in inside[..self.demes].iter().zip(&self.migration) {
                    carried = by_deme(|deme| carried[deme] + chance * rates[deme]);
                }
            } else {
                let from = usize::from(below.deme) % N;
                carried = by_deme(|deme| self.jump(below, from, deme));
            }
            partial = by_deme(|deme| partial[deme] * carried[deme]);
            let unit = 1.0 / partial.iter().sum::<f64>();
            (partial, child) = (by_deme(|deme| partial[deme] * unit), below.sibling as usize);
        }
        partial
    }

    /// The rate of the cut above a cell, if these are the demes below it and above it.
    #[inline(always)]
    fn jump(&self, cell: &Cell, from: usize, to: usize) -> f64 {
        self.migration[from][to] + if from == to { cell.idle_rate } else { 0.0 }
    }
}

#[multiversion(targets = "simd")]
pub fn draw_blocks<const N: usize>(
    repaint: &mut Repaint,
    sampled: &[f64],
    demography: &Demography,
    rng: &mut Rng,
) {
    let Repaint { cells, points, ranking, marks, sums, partials, members, .. } = repaint;
    let rates = Rates::<N>::new(demography);
    for (list, length) in [(&mut *sums, 2 * (points.len() + 1)), (&mut *partials, cells.len())] {
        list.clear();
        list.resize(N * length, 0.0);
    }
    let partials = partials.as_chunks_mut::<N>().0;
    let mut company =
        Company { sampled: padded(sampled), sums: sums.as_chunks_mut::<N>().0.as_chunks_mut().0 };
    for (rank, index) in ranking.indices().enumerate() {
        let (point, cell) = (&points[index], &cells[points[index].cell as usize]);
        company.note(rank + 1, cell.deme, -1.0, point.age);
        if point.is_cut {
            company.note(rank + 1, cells[cell.parent as usize].deme, 1.0, point.age);
        }
        company.pass_on(rank + 1);
    }

    for block in 0..cells.len() {
        if cells[block].block != block as u32 {
            continue;
        }
        let first_mark = marks.get(cells[block].first_mark as usize);
        let marks = || std::iter::successors(first_mark, |mark| marks.get(mark.next as usize));

        // A cell's company is that of all lineages, less the block's own.
        let (mut own, mut moments) = ([0.0; N], [0.0; N]);
        for mark in marks() {
            let (all, partial) = (company.until(mark), &mut partials[mark.cell as usize]);
            *partial = by_deme(|deme| {
                partial[deme] - mark.gain * (all[deme] - (own[deme] * mark.age - moments[deme]))
            });
            let home = usize::from(cells[mark.cell as usize].deme);
            let gains: [f64; N] = by_deme(|deme| if deme == home { mark.gain } else { 0.0 });
            own = by_deme(|deme| own[deme] + gains[deme]);
            moments = by_deme(|deme| moments[deme] + gains[deme] * mark.age);
        }

        members.clear();
        let mut index = cells[block].first_cell as usize;
        while let Some(cell) = cells.get(index) {
            partials[index] = rates.prune(cells, partials, index);
            members.push(index);
            index = cell.next as usize;
        }

        let (mut log_ratio, mut is_changed) = (0.0, false);
        for &index in members.iter().rev() {
            let (cell, mut weights) = (&cells[index], partials[index]);
            if let Some(above) = cells.get(cell.parent as usize) {
                let to = usize::from(if above.block == cell.block { above.proposed } else { above.deme }) % N;
                weights = by_deme(|deme| weights[deme] * rates.jump(cell, deme, to));
            }
            let (old, new) = (usize::from(cell.deme), rng.choose(&weights[..rates.demes]));
            log_ratio += (rates.mergers[new] - rates.mergers[old]) * cell.pair_time;
            is_changed |= new != old;
            cells[index].proposed = new as u8;
        }
        if !is_changed {
            continue;
        }

        // The draw knew the pairs within each cell, but not those between two cells of the block.
        let (mut before, mut after) = ([0.0; N], [0.0; N]);
        for mark in marks() {
            let cell = &cells[mark.cell as usize];
            let (old, new) = (usize::from(cell.deme) % N, usize::from(cell.proposed) % N);
            log_ratio += mark.age * rates.mergers[new] * pairs_gained(after[new], mark.gain);
            log_ratio -= mark.age * rates.mergers[old] * pairs_gained(before[old], mark.gain);
            before[old] += mark.gain;
            after[new] += mark.gain;
        }
        if rng.accept(log_ratio) {
            for mark in marks() {
                let Cell { deme, proposed, .. } = cells[mark.cell as usize];
                if deme != proposed {
                    company.transfer(mark, deme, proposed);
                }
            }
            members.iter().for_each(|&index| cells[index].deme = cells[index].proposed);
        }
    }
}
