//! One locus as it was observed.

use super::start;
use crate::Control;
use crate::support::error::{Result, require};
use crate::support::random::stream;

/// The mask of a cell that may be any base.
pub const MISSING: u8 = 15;

/// What a further row of the alignment says about the root.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Root {
    Unknown,
    /// The row is the root's own sequence.
    Ancestor,
    /// The row hangs from the root by a branch of free length, which is no part of the coalescent.
    Outgroup,
}

/// A cell has a bit for each base that it may be: A is 1, C 2, G 4 and T 8.
pub struct Alignment<'a> {
    /// Row after row.
    pub cells: &'a [u8],
    /// The sequences that each row stands for. They become consecutive tips.
    pub counts: &'a [usize],
    pub root: Root,
    /// Empty if the root is unknown.
    pub root_cells: &'a [u8],
    /// The further sites that hold only A, C, G or T. They are numbered after the columns, in that order.
    pub unlisted: [usize; 4],
    pub frequencies: [f64; 4],
    /// Of mutation at the whole locus, relative to the rate in θ.
    pub rate: f64,
    /// The least and the greatest age of each tip, or nothing if all are of the present.
    pub ages: &'a [[f64; 2]],
}

/// The cells of one site: a mask for each row and then one for the root's row, or one mask for them all.
#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    Mixed(&'a [u8]),
    Uniform(u8),
}

impl Column<'_> {
    #[inline]
    pub fn mask(self, row: usize) -> u8 {
        match self {
            Column::Mixed(masks) => masks[row],
            Column::Uniform(mask) => mask,
        }
    }
}

#[derive(Debug, Clone, Copy)]
enum Stored {
    At(usize),
    Uniform(u8),
}

#[derive(Debug)]
pub struct Data {
    pub(super) tip_rows: Vec<usize>,
    /// Their number is also the row of the outgroup or ancestor.
    pub(super) rows: usize,
    pub(super) root: Root,
    pub(super) frequencies: [f64; 4],
    pub(super) rate: f64,
    pub(super) ages: Vec<[f64; 2]>,
    pub(super) length: usize,
    /// The sites that cannot be pooled, since no one base fits all their cells. The most changeable come
    /// first.
    pub(super) variable: Vec<u32>,
    /// The changes that a rough parsimony tree needs at each of those.
    pub(super) changes: Vec<usize>,
    pub(super) row_has_gaps: Vec<bool>,
    /// The columns that only A, C, G or T fits.
    constant: [Vec<u32>; 4],
    unlisted: [usize; 4],
    columns: Vec<Stored>,
    masks: Vec<u8>,
}

impl Data {
    pub fn new(alignment: &Alignment, control: &Control) -> Result<Self> {
        let &Alignment { cells, counts, root, root_cells, unlisted, frequencies, rate, ages } = alignment;
        let (rows, tips) = (counts.len(), counts.iter().sum::<usize>());
        require!(tips >= 2 && counts.iter().all(|&count| count > 0), "the chain needs two sequences or more");
        let width = cells.len() / rows;
        let length = width + unlisted.iter().sum::<usize>();
        require!((1..1 << 32).contains(&length), "the chain takes from 1 to 4 billion sites");
        require!(
            cells.len() == rows * width && root_cells.len() == if root == Root::Unknown { 0 } else { width },
            "the rows differ in length"
        );
        require!(
            cells.iter().chain(root_cells).all(|cell| (1..=MISSING).contains(cell)),
            "a cell holds no base"
        );
        require!(
            frequencies.iter().all(|&share| share > 0.0)
                && (frequencies.iter().sum::<f64>() - 1.0).abs() < 1e-9,
            "base frequencies must be positive and add up to 1"
        );
        require!(rate > 0.0 && rate.is_finite(), "a locus's rate must be positive");
        require!(
            ages.is_empty()
                || ages.len() == tips
                    && ages.iter().all(|&[low, high]| 0.0 <= low && low <= high && high.is_finite()),
            "each sequence needs a range of ages, none of them negative"
        );
        let mut data = Data {
            tip_rows: (0..rows).flat_map(|row| std::iter::repeat_n(row, counts[row])).collect(),
            rows,
            root,
            frequencies,
            rate,
            ages: ages.to_vec(),
            length,
            variable: vec![],
            changes: vec![],
            row_has_gaps: (0..rows).map(|row| cells[row * width..][..width].contains(&MISSING)).collect(),
            constant: Default::default(),
            unlisted,
            columns: vec![],
            masks: vec![],
        };
        data.store_columns(cells, root_cells, width);
        let changes = start::count_changes(&data, &mut stream(0, 0), control)?;
        let mut ranked: Vec<(usize, u32)> = changes.into_iter().zip(data.variable.iter().copied()).collect();
        ranked.sort_by_key(|&(changes, _)| std::cmp::Reverse(changes));
        (data.changes, data.variable) = ranked.into_iter().unzip();
        Ok(data)
    }

    fn store_columns(&mut self, cells: &[u8], root_cells: &[u8], width: usize) {
        let (mut shared, mut any) = (vec![MISSING; width], vec![0; width]);
        for row in cells.chunks(width.max(1)).chain([root_cells]) {
            for ((shared, any), cell) in shared.iter_mut().zip(&mut any).zip(row) {
                *shared &= cell;
                *any |= cell;
            }
        }
        for (site, (shared, any)) in shared.into_iter().zip(any).enumerate() {
            if shared.count_ones() == 1 {
                self.constant[shared.trailing_zeros() as usize].push(site as u32);
            } else {
                self.variable.push(site as u32);
            }
            if shared == any {
                self.columns.push(Stored::Uniform(shared));
            } else {
                self.columns.push(Stored::At(self.masks.len()));
                self.masks.extend(cells[site..].iter().step_by(width));
                self.masks.push(root_cells.get(site).copied().unwrap_or(MISSING));
            }
        }
    }

    pub fn tips(&self) -> usize {
        self.tip_rows.len()
    }

    /// The sites at which a genealogy states the root's base, in that order.
    pub fn variable_sites(&self) -> &[u32] {
        &self.variable
    }

    /// The changes that a rough parsimony tree needs.
    pub fn count_changes(&self) -> usize {
        self.changes.iter().sum()
    }

    pub(super) fn is_dated(&self) -> bool {
        !self.ages.is_empty()
    }

    #[inline]
    pub(super) fn column(&self, site: u32) -> Column<'_> {
        match self.columns.get(site as usize) {
            Some(&Stored::At(start)) => Column::Mixed(&self.masks[start..=start + self.rows]),
            Some(&Stored::Uniform(mask)) => Column::Uniform(mask),
            None => {
                let (mut base, mut rank) = (0, site as usize - self.columns.len());
                while rank >= self.unlisted[base] {
                    rank -= self.unlisted[base];
                    base += 1;
                }
                Column::Uniform(1 << base)
            }
        }
    }

    pub(super) fn is_missing(&self, tip: usize, site: u32) -> bool {
        let row = self.tip_rows[tip];
        self.row_has_gaps[row] && self.column(site).mask(row) == MISSING
    }

    /// The number of sites that only this base fits.
    pub(super) fn constant_sites(&self, base: usize) -> usize {
        self.constant[base].len() + self.unlisted[base]
    }

    /// One of those, by its rank among them.
    pub(super) fn constant_site(&self, base: usize, rank: usize) -> u32 {
        let listed = &self.constant[base];
        let first_unlisted = || self.columns.len() + self.unlisted[..base].iter().sum::<usize>();
        listed.get(rank).copied().unwrap_or_else(|| (first_unlisted() + rank - listed.len()) as u32)
    }
}
