//! The values of all inner skeletons that go with one outer skeleton, and the loop that fills them.

use multiversion::multiversion;

use super::Programme;
use super::factor::{Kind, Skeleton};
use crate::support::lanes::{LANES, Lanes, row_by_row};

/// A row is rescaled when its first cell is this many powers of two from 1.
const MAX_DRIFT: i32 = 100;

/// The rates at one θ.
///
/// A cell holds a probability summed over the sets of O open gaps, which grows like a binomial coefficient. It
/// is stored over s(O) = Π_{j ≤ O} (R − j + 1)/(j + θ), with R the sample's anonymous gaps. As that is the same
/// for every skeleton, only moves that change O see it.
pub struct Rates {
    gaps: usize,
    /// By the number of lineages k: 1/(k − 1 + θ), and θ/k times that.
    closing: Vec<f64>,
    mutation: Vec<f64>,
    /// s(O − 1)/s(O), and O itself.
    rescale: Vec<f64>,
    open: Vec<f64>,
}

impl Rates {
    pub fn new(theta: f64, sample_size: usize, anonymous: usize) -> Rates {
        // Rows are read in whole vectors, and marks look one cell further.
        let table =
            |entry: &dyn Fn(f64) -> f64| (0..=sample_size + 2 * LANES).map(|i| entry(i as f64)).collect();
        let gaps = anonymous as f64;
        Rates {
            gaps: anonymous,
            closing: table(&|k| if k > 1.0 { 1.0 / (k - 1.0 + theta) } else { 0.0 }),
            mutation: table(&|k| if k > 1.0 { theta / (k * (k - 1.0 + theta)) } else { 0.0 }),
            rescale: table(&|open| if open <= gaps { (open + theta) / (gaps - open + 1.0) } else { 0.0 }),
            open: table(&|open| open),
        }
    }

    /// The log of s(R), which turns the sample's cell into its probability.
    pub fn log_scale(&self) -> f64 {
        -self.rescale[1..=self.gaps].iter().map(|ratio| ratio.ln()).sum::<f64>()
    }
}

/// A row for each inner skeleton of one layer, with a cell for each O.
///
/// The last skeleton comes first, so that memory is read and written in rising order, as prefetching expects.
#[derive(Default)]
pub struct Slab {
    cells: Vec<Lanes>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
struct Row {
    start: usize,
    vectors: u32,
    /// Its cells are to be multiplied by 2 to this power, against underflow and overflow.
    exponent: i32,
}

impl Slab {
    #[inline(always)]
    fn row(&self, row: usize) -> (&[Lanes], i32) {
        let row = self.rows[row];
        (&self.cells[row.start..][..row.vectors as usize], row.exponent)
    }

    /// The cell of the layer's first skeleton.
    pub fn log_value(&self, open: usize) -> f64 {
        let (cells, exponent) = self.row(self.rows.len() - 1);
        cells[open / LANES].0[open % LANES].ln() + f64::from(exponent) * std::f64::consts::LN_2
    }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1023, 1023) + 1023) as u64) << 52)
}

#[inline(always)]
fn vector_at(table: &[f64], start: usize) -> [f64; LANES] {
    let mut vector = [0.0; LANES];
    vector.copy_from_slice(&table[start..start + LANES]);
    vector
}

#[inline(always)]
fn scale(cells: &mut [Lanes], exponent: i32) {
    cells.iter_mut().flat_map(|cells| &mut cells.0).for_each(|cell| *cell *= power_of_two(exponent));
}

/// One row's sums over its moves, kept apart by their kind of rate.
struct Sums {
    /// For each vector of the row, a sum for each kind.
    vectors: Vec<[Lanes; 3]>,
    used: usize,
    exponent: i32,
}

impl Sums {
    /// The exponent until a move is added.
    const NONE: i32 = i32::MIN / 2;

    #[inline(always)]
    fn begin(&mut self, skeleton: Skeleton) {
        (self.used, self.exponent) = (skeleton.anonymous as usize / LANES + 1, Sums::NONE);
        for sums in &mut self.vectors[..self.used] {
            row_by_row();
            *sums = Default::default();
        }
    }

    #[inline(always)]
    fn add(&mut self, kind: Kind, ways: u32, (cells, exponent): (&[Lanes], i32)) {
        if exponent > self.exponent && self.exponent != Sums::NONE {
            scale(self.vectors.as_flattened_mut(), self.exponent - exponent);
        }
        self.exponent = self.exponent.max(exponent);
        let (ways, kind) = (f64::from(ways) * power_of_two(exponent - self.exponent), (kind as usize).min(2));
        for (sums, cells) in self.vectors[..self.used].iter_mut().zip(cells) {
            row_by_row();
            let (mut sum, cells) = (sums[kind].0, cells.0);
            (0..LANES).for_each(|lane| sum[lane] += ways * cells[lane]);
            sums[kind].0 = sum;
        }
    }

    /// Fills a row, and returns its exponent. A row without moves is the ancestor's.
    #[inline(always)]
    fn finish(&mut self, rates: &Rates, skeleton: Skeleton, row: &mut [Lanes]) -> i32 {
        let (gaps, is_ancestor) = (f64::from(skeleton.anonymous), self.exponent == Sums::NONE);
        for (vector, sums) in self.vectors[..self.used].iter_mut().enumerate() {
            row_by_row();
            let [Lanes(closing), Lanes(mutating), Lanes(marking)] = *sums;
            let (open, k) = (vector * LANES, vector * LANES + skeleton.lineages as usize);
            let (close, mutate) = (vector_at(&rates.closing, k), vector_at(&rates.mutation, k));
            let (next_close, next_mutate) =
                (vector_at(&rates.closing, k + 1), vector_at(&rates.mutation, k + 1));
            let (rescale, opens) = (vector_at(&rates.rescale, open + 1), vector_at(&rates.open, open));
            let [Lanes(own), Lanes(factors), Lanes(passed)] = sums;
            for lane in 0..LANES {
                own[lane] = closing[lane] * close[lane] + mutating[lane] * mutate[lane];
                factors[lane] = (gaps - opens[lane]) * next_close[lane] * rescale[lane];
                passed[lane] = marking[lane] * next_mutate[lane] * rescale[lane] + factors[lane] * own[lane];
            }
        }
        // Each cell passes on to the next: by the closing of an anonymous gap, and as the result of a mark.
        // Two cells to a step halve the chain of dependent operations.
        let mut carried = f64::from(u8::from(is_ancestor));
        for (Lanes(cells), [Lanes(own), Lanes(factors), Lanes(passed)]) in row.iter_mut().zip(&self.vectors) {
            for (a, b) in [(0, 1), (2, 3), (4, 5), (6, 7)] {
                row_by_row();
                (cells[a], cells[b]) = (own[a] + carried, own[b] + passed[a] + factors[a] * carried);
                carried = factors[b] * factors[a] * carried + (factors[b] * passed[a] + passed[b]);
            }
        }
        let (exponent, drift) =
            (if is_ancestor { 0 } else { self.exponent }, (row[0].0[0].to_bits() >> 52) as i32 - 1023);
        if drift.abs() < MAX_DRIFT {
            return exponent;
        }
        scale(row, -drift);
        exponent + drift
    }
}

/// Fills the slab of an outer skeleton, in whatever memory it has. `slabs` holds those that its moves lead to.
#[multiversion(targets = "simd")]
pub fn fill(programme: &Programme, rates: &Rates, outer: usize, slabs: &[Slab], slab: &mut Slab) {
    let (inner, around) = (&programme.inner, programme.outer.skeletons[outer]);
    let (layer, vectors) = (programme.layers[around.left as usize].rows.clone(), programme.vectors(outer));
    // Memory that is much too large is given up, or every slab would grow to the size of the largest.
    if !(vectors..3 * vectors).contains(&slab.cells.len()) {
        slab.cells = vec![Lanes::default(); vectors];
    }
    slab.rows.clear();
    let targets = programme.outer.moves(outer).iter().map(|&step| (step, &slabs[step.to as usize]));
    let (leaving, staying): (Vec<_>, Vec<_>) = targets.partition(|(step, _)| step.kind == Kind::Leave);

    let mut sums = Sums { vectors: vec![Default::default(); rates.gaps / LANES + 1], used: 0, exponent: 0 };
    let mut start = 0;
    for (row, index) in layer.clone().rev().enumerate() {
        let skeleton = around + inner.skeletons[index];
        sums.begin(skeleton);
        for (step, other) in &staying {
            sums.add(step.kind, step.ways, other.row(row));
        }
        for step in inner.moves(index) {
            let to = step.to as usize;
            if to < layer.end {
                sums.add(step.kind, step.ways, slab.row(layer.end - 1 - to));
            } else {
                for (leaver, other) in &leaving {
                    sums.add(
                        step.kind,
                        step.ways * leaver.ways,
                        other.row(other.rows.len() - 1 - (to - layer.end)),
                    );
                }
            }
        }
        let exponent = sums.finish(rates, skeleton, &mut slab.cells[start..][..sums.used]);
        slab.rows.push(Row { start, vectors: sums.used as u32, exponent });
        start += sums.used;
    }
}
