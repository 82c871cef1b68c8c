//! Observed sequences, which unlike simulated ones may lack values and have three or four alleles at a site.

use std::collections::BTreeMap;

use super::constants::harmonic_sums;
use super::mismatch::Mismatch;
use super::{Statistics, Tally};
use crate::{Control, Result};

/// A cell is one of so many alleles. Any greater value is missing.
const ALLELES: usize = 4;

/// Rows of cells as three planes of bits: the allele's two, and whether it is known.
pub struct Packed(Vec<Vec<[u64; 3]>>);

impl Packed {
    pub fn new(rows: &[Vec<u8>]) -> Packed {
        let pack = |cells: &[u8]| {
            let plane =
                |bit: fn(u8) -> bool| cells.iter().fold(0, |word, &cell| word << 1 | u64::from(bit(cell)));
            [
                plane(|cell| cell & 1 > 0),
                plane(|cell| cell & 2 > 0),
                plane(|cell| usize::from(cell) < ALLELES),
            ]
        };
        Packed(rows.iter().map(|row| row.chunks(64).map(pack).collect()).collect())
    }

    /// The sites at which two rows are both known, and differ.
    fn differences(&self, i: usize, j: usize) -> u32 {
        let differing = |(a, b): (&[u64; 3], &[u64; 3])| ((a[0] ^ b[0]) | (a[1] ^ b[1])) & a[2] & b[2];
        self.0[i].iter().zip(&self.0[j]).map(differing).map(u64::count_ones).sum()
    }

    /// The differences between every two rows, as a square matrix.
    pub fn all_differences(&self, control: &Control) -> Result<Vec<u32>> {
        let rows = self.0.len();
        let mut matrix = vec![0; rows * rows];
        for i in 0..rows {
            control.check()?;
            for j in 0..i {
                let differences = self.differences(i, j);
                (matrix[i * rows + j], matrix[j * rows + i]) = (differences, differences);
            }
        }
        Ok(matrix)
    }

    /// The mismatch distribution where each row stands for so many `copies`.
    pub fn mismatch(&self, copies: &[f64], control: &Control) -> Result<Mismatch> {
        let mut mismatch = Mismatch::default();
        for (i, &own) in copies.iter().enumerate() {
            control.check()?;
            mismatch.add(0, own * (own - 1.0) / 2.0);
            (0..i).for_each(|j| mismatch.add(self.differences(i, j), own * copies[j]));
        }
        Ok(mismatch)
    }
}

/// The statistics of `rows`, each of which stands for one sequence or more: so many `members` of each deme.
///
/// Every allele but the `ancestor`'s, or else the commonest, is one mutation. A column with a missing value
/// counts towards π, S and Watterson's θ by the sequences that it has, and towards nothing else.
pub fn observe(
    statistics: &Statistics,
    rows: &[Vec<u8>],
    members: &[Vec<u32>],
    ancestor: Option<&[u8]>,
    control: &Control,
) -> Result<Vec<f64>> {
    let (groups, sites) = (statistics.groups.len(), rows.first().map_or(0, Vec::len));
    let mut carriers = vec![0_u32; sites * ALLELES * groups];
    for (row, members) in rows.iter().zip(members) {
        control.check()?;
        for (deme, &count) in members.iter().enumerate().filter(|(_, count)| **count > 0) {
            let known = row.iter().enumerate().filter(|(_, cell)| usize::from(**cell) < ALLELES);
            for (site, &cell) in known {
                carriers[(site * ALLELES + usize::from(cell)) * groups + deme.min(groups - 1)] += count;
            }
        }
    }

    let mut tally = Tally::default();
    tally.reset(statistics);
    let (mut complete, mut totals_of_complete, mut by_size) = (vec![], vec![], BTreeMap::new());
    for (site, carriers) in carriers.chunks_exact(ALLELES * groups).enumerate() {
        let of = |allele: usize| &carriers[allele * groups..][..groups];
        let totals: [u32; ALLELES] = std::array::from_fn(|allele| of(allele).iter().sum());
        let known: u32 = totals.iter().sum();
        if totals.contains(&known) {
            continue;
        }
        if f64::from(known) < statistics.n {
            let (m, squares) = (f64::from(known), totals.map(|count| f64::from(count).powi(2)));
            tally.incomplete.pi += (m * m - squares.iter().sum::<f64>()) / (m * (m - 1.0));
            tally.incomplete.sites += 1.0;
            *by_size.entry(known).or_insert(0.0) += 1.0;
            continue;
        }
        let commonest = (0..ALLELES).rev().max_by_key(|&allele| totals[allele]);
        let root = ancestor.map(|alleles| usize::from(alleles[site])).or(commonest);
        let derived = (0..ALLELES).filter(|&allele| totals[allele] > 0 && Some(allele) != root);
        tally.add_site(statistics, &derived.map(of).collect::<Vec<_>>());
        complete.push(site);
        totals_of_complete.push(totals);
    }
    let watterson = |(&known, sites): (&u32, &f64)| sites / harmonic_sums(known as usize).0;
    tally.incomplete.theta = by_size.iter().map(watterson).sum();

    if statistics.has_haplotypes || statistics.has_singletons || statistics.has_mismatch {
        let mut distinct = BTreeMap::<Vec<u8>, f64>::new();
        for (row, members) in rows.iter().zip(members) {
            let haplotype = complete.iter().map(|&site| row[site]).collect();
            *distinct.entry(haplotype).or_default() += f64::from(members.iter().sum::<u32>());
        }
        let (haplotypes, copies): (Vec<_>, Vec<_>) = distinct.into_iter().unzip();
        tally.add_haplotypes(copies.iter().copied());
        let singletons = |haplotype: &Vec<u8>| {
            let cells = haplotype.iter().zip(&totals_of_complete);
            cells.filter(|(cell, totals)| totals[usize::from(**cell)] == 1).count() as f64
        };
        tally.singletons = haplotypes.iter().map(singletons).collect();
        if statistics.has_mismatch {
            tally.mismatch = Packed::new(&haplotypes).mismatch(&copies, control)?;
        }
    }
    let mut values = vec![0.0; statistics.names.len()];
    tally.write(statistics, &mut values);
    Ok(values)
}
