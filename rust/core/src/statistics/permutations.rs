//! Permutation tests of whether populations differ.
//!
//! The sum of all distances is the same in every permutation. So Φ_ST, F_ST, d_xy and d_a each rise as some
//! weighted sum of the distances within populations falls, and one loop tests them all.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::RngExt;

use crate::support::random::{Rng, Streams};
use crate::support::workers::Workers;
use crate::{Control, Result};

/// The permutations that share a random stream.
const BLOCK: usize = 500;
/// Sums of the same distances in another order may differ by this share, and are still ties.
const ROUNDING: f64 = 1e-11;

/// A symmetric matrix with two measures of distance in each cell, which cost no more to sum than one.
pub struct Distances<'a> {
    pub cells: &'a [[f32; 2]],
    pub rows: usize,
}

/// Populations to be compared.
pub struct Comparison {
    /// The row of the distances for each unit that is permuted, population after population.
    pub units: Vec<u32>,
    /// The units in each population, and in each run of populations within which they are permuted.
    pub sizes: Vec<usize>,
    pub strata: Vec<usize>,
    /// For each statistic: which measure it uses, and the weight of each population's sum.
    pub scores: Vec<(usize, Vec<f64>)>,
}

#[derive(Default)]
struct Scratch {
    units: Vec<u32>,
    /// By row of the distances; all 0 between uses.
    copies: Vec<u32>,
    present: Vec<u32>,
    weights: Vec<f64>,
    within: Vec<[f64; 2]>,
}

impl Scratch {
    /// Lists the distinct rows among `units[range]`, and the copies of each.
    fn gather(&mut self, range: std::ops::Range<usize>) {
        self.present.resize(range.len(), 0);
        let mut distinct = 0;
        for &row in &self.units[range] {
            // There is no branch here, since none could be predicted.
            self.present[distinct] = row;
            distinct += usize::from(self.copies[row as usize] == 0);
            self.copies[row as usize] += 1;
        }
        self.present.truncate(distinct);
        self.weights.clear();
        let take = |&row: &u32| f64::from(std::mem::take(&mut self.copies[row as usize]));
        self.weights.extend(self.present.iter().map(take));
    }

    /// The distances from `row` to the first `count` gathered rows, summed over their copies.
    #[inline(always)]
    fn sum_from(&self, row: u32, count: usize, distances: &Distances) -> [f64; 2] {
        let cells = &distances.cells[row as usize * distances.rows..][..distances.rows];
        let others = self.present[..count].iter().zip(&self.weights);
        others.fold([0.0; 2], |sum, (&other, &copies)| plus(sum, copies, widened(cells[other as usize])))
    }

    /// The sum over the pairs of gathered units. Two units of one row are at distance 0.
    fn sum_of_pairs(&self, distances: &Distances) -> [f64; 2] {
        let rows = self.present.iter().zip(&self.weights).enumerate();
        rows.fold([0.0; 2], |sum, (place, (&row, &copies))| {
            plus(sum, copies, self.sum_from(row, place, distances))
        })
    }
}

/// Unlike `array::map`, this is inlined in every build.
#[inline(always)]
fn widened([a, b]: [f32; 2]) -> [f64; 2] {
    [f64::from(a), f64::from(b)]
}

#[inline(always)]
fn plus(sum: [f64; 2], factor: f64, more: [f64; 2]) -> [f64; 2] {
    [sum[0] + factor * more[0], sum[1] + factor * more[1]]
}

/// With two populations only the first need be drawn and summed: the other's sum follows from these.
struct Margins {
    /// From each row to all units, and over all pairs.
    to_all: Vec<[f64; 2]>,
    total: [f64; 2],
}

impl Comparison {
    fn margins(&self, distances: &Distances, scratch: &mut Scratch) -> Option<Margins> {
        if self.sizes.len() != 2 || self.strata.len() != 1 {
            return None;
        }
        scratch.gather(0..self.units.len());
        let mut to_all = vec![[0.0; 2]; distances.rows];
        for &row in &scratch.present {
            to_all[row as usize] = scratch.sum_from(row, scratch.present.len(), distances);
        }
        Some(Margins { to_all, total: scratch.sum_of_pairs(distances) })
    }

    fn sum_within(&self, distances: &Distances, margins: Option<&Margins>, scratch: &mut Scratch) {
        scratch.within.clear();
        let mut start = 0;
        for &size in &self.sizes {
            scratch.gather(start..start + size);
            let own = scratch.sum_of_pairs(distances);
            scratch.within.push(own);
            if let Some(Margins { to_all, total }) = margins {
                let rows = scratch.present.iter().zip(&scratch.weights);
                let less = |sum, (&row, &copies): (&u32, &f64)| plus(sum, -copies, to_all[row as usize]);
                scratch.within.push(rows.fold(plus(*total, 1.0, own), less));
                return;
            }
            start += size;
        }
    }

    fn shuffle(&self, units: &mut [u32], rng: &mut Rng) {
        let mut start = 0;
        for &size in &self.strata {
            let end = start + size;
            // The order of what is left for the very last population does not matter.
            let drawn = end.min(units.len() - self.sizes[self.sizes.len() - 1]);
            for place in start..drawn {
                units.swap(place, rng.random_range(place as u32..end as u32) as usize);
            }
            start = end;
        }
    }

    fn count_block(
        &self,
        distances: &Distances,
        count: usize,
        rng: &mut Rng,
        scratch: &mut Scratch,
        control: &Control,
    ) -> Result<Vec<u64>> {
        let score = |(measure, weights): &(usize, Vec<f64>), within: &[[f64; 2]]| -> f64 {
            weights.iter().zip(within).map(|(weight, sum)| weight * sum[*measure]).sum()
        };
        scratch.units.clone_from(&self.units);
        scratch.copies.resize(distances.rows, 0);
        let margins = self.margins(distances, scratch);
        self.sum_within(distances, margins.as_ref(), scratch);
        // A sum that is found by subtraction has the rounding error of the total.
        let scale = margins.as_ref().map_or(scratch.within.clone(), |margins| vec![margins.total; 2]);
        let bar = |each| score(each, &scratch.within) + ROUNDING * score(each, &scale);
        let bars: Vec<f64> = self.scores.iter().map(bar).collect();
        let mut as_low = vec![0; bars.len()];
        for _ in 0..count {
            control.check()?;
            self.shuffle(&mut scratch.units, rng);
            self.sum_within(distances, margins.as_ref(), scratch);
            for ((found, each), &bar) in as_low.iter_mut().zip(&self.scores).zip(&bars) {
                *found += u64::from(score(each, &scratch.within) <= bar);
            }
        }
        Ok(as_low)
    }
}

/// For each comparison and each of its scores, the permutations in which the score is no higher than observed.
pub fn count_as_extreme(
    distances: &Distances,
    comparisons: &[Comparison],
    permutations: usize,
    seed: u64,
    control: &Control,
) -> Result<Vec<Vec<u64>>> {
    let (blocks, done) = (permutations.div_ceil(BLOCK), AtomicUsize::new(0));
    let pieces = blocks * comparisons.len();
    let counts = Workers::<Scratch>::default().map(
        pieces,
        control,
        || true,
        |piece, scratch| {
            let (comparison, block) = (piece / blocks, piece % blocks);
            let mut rng = Streams::new(seed, comparison as u64).at(block as u64);
            let count = BLOCK.min(permutations - block * BLOCK);
            control.report(done.fetch_add(1, Relaxed) as f64 / pieces as f64);
            comparisons[comparison].count_block(distances, count, &mut rng, scratch, control)
        },
    )?;
    let total = |(index, comparison): (usize, &Comparison)| {
        let own = &counts[index * blocks..][..blocks];
        (0..comparison.scores.len()).map(|score| own.iter().map(|block| block[score]).sum()).collect()
    };
    Ok(comparisons.iter().enumerate().map(total).collect())
}
