//! Summary statistics, the same for simulated and observed samples.
//!
//! Each is a function of the sums that a [`Tally`] keeps, whether trees or observed sequences fill it.

mod constants;
mod mismatch;
pub mod observed;
pub mod permutations;
mod tally;

pub use tally::Tally;

use crate::support::error::{Error, Result, require};
use constants::{AlleleNumbers, Constants};

const MAX_COLUMNS: usize = 1_000_000;

/// One column of output. Demes count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Column {
    Pi,
    Sites,
    TajimasD,
    ThetaH,
    FayWuH,
    Watterson,
    Haplotypes,
    HaplotypeDiversity,
    FusFs,
    FuLiDStar,
    FuLiFStar,
    R2,
    Raggedness,
    Within(usize),
    Between(usize, usize),
    Fst(usize, usize),
    /// Of two demes: the sites that vary in the first alone, the second alone or both, or are fixed differences.
    SiteClass(usize, usize, usize),
    Spectrum(usize),
    Folded(usize),
    Joint(usize),
}

/// A choice of statistics, for given sample sizes.
#[derive(Debug, Clone)]
pub struct Statistics {
    samples: Vec<u32>,
    /// The sample sizes, or their sum where no statistic tells demes apart.
    groups: Vec<u32>,
    columns: Vec<Column>,
    pub names: Vec<String>,
    n: f64,
    constants: Constants,
    allele_numbers: AlleleNumbers,
    has_singletons: bool,
    has_mismatch: bool,
    has_classes: bool,
    has_spectrum: bool,
    has_haplotypes: bool,
    joint_cells: usize,
}

impl Statistics {
    pub const KINDS: [&str; 20] = [
        "pi",
        "ss",
        "D",
        "thetaH",
        "H",
        "pi_within",
        "pi_between",
        "thetaW",
        "haplotypes",
        "haplotype_diversity",
        "fst",
        "site_classes",
        "sfs",
        "folded_sfs",
        "joint_sfs",
        "Fs",
        "Dstar",
        "Fstar",
        "R2",
        "raggedness",
    ];

    /// Each of `kinds` gives its columns. Those for demes with too few sequences to define them are left out.
    pub fn new(samples: &[u32], kinds: &[&str]) -> Result<Statistics> {
        let size: usize = samples.iter().map(|&size| size as usize).sum();
        require!((2..1 << 31).contains(&size), "statistics need 2 to 2^31 sequences");
        let demes =
            |least: u32| (0..samples.len()).filter(move |&deme| samples.len() > 1 && samples[deme] >= least);
        let pairs =
            |least| demes(least).flat_map(move |a| demes(least).filter(move |&b| a < b).map(move |b| (a, b)));
        let cells = samples.iter().fold(1_usize, |cells, &size| cells.saturating_mul(size as usize + 1));
        let joint_name = |cell: usize| {
            let digit = |rest: &mut usize, &size: &u32| {
                Some(std::mem::replace(rest, *rest / (size as usize + 1)) % (size as usize + 1))
            };
            let digits: Vec<usize> = samples.iter().rev().scan(cell, digit).collect();
            digits.iter().rev().fold("joint_sfs".to_owned(), |name, count| format!("{name}_{count}"))
        };
        let mut all: Vec<(Column, String)> = vec![];
        for &kind in kinds {
            let wanted = if kind == "joint_sfs" {
                cells
            } else if kind.ends_with("sfs") {
                size
            } else {
                0
            };
            require!(wanted <= MAX_COLUMNS, "{kind} would have more than {MAX_COLUMNS} entries");
            let single = |column| vec![(column, kind.to_owned())];
            all.extend(match kind {
                "pi" => single(Column::Pi),
                "ss" => single(Column::Sites),
                "D" => single(Column::TajimasD),
                "thetaH" => single(Column::ThetaH),
                "H" => single(Column::FayWuH),
                "thetaW" => single(Column::Watterson),
                "haplotypes" => single(Column::Haplotypes),
                "haplotype_diversity" => single(Column::HaplotypeDiversity),
                "Fs" => single(Column::FusFs),
                "Dstar" => single(Column::FuLiDStar),
                "Fstar" => single(Column::FuLiFStar),
                "R2" => single(Column::R2),
                "raggedness" => single(Column::Raggedness),
                "pi_within" => demes(2).map(|a| (Column::Within(a), format!("pi_{}", a + 1))).collect(),
                "pi_between" => pairs(1)
                    .map(|(a, b)| (Column::Between(a, b), format!("pi_{}_{}", a + 1, b + 1)))
                    .collect(),
                "fst" => {
                    pairs(2).map(|(a, b)| (Column::Fst(a, b), format!("fst_{}_{}", a + 1, b + 1))).collect()
                }
                "site_classes" => pairs(2)
                    .flat_map(|(a, b)| {
                        let classes =
                            [("private", a, b), ("private", b, a), ("shared", a, b), ("fixed", a, b)];
                        classes.into_iter().enumerate().map(move |(class, (name, i, j))| {
                            (Column::SiteClass(a, b, class), format!("{name}_{}_{}", i + 1, j + 1))
                        })
                    })
                    .collect(),
                "sfs" => (1..size).map(|i| (Column::Spectrum(i), format!("sfs_{i}"))).collect(),
                "folded_sfs" => {
                    (1..=size / 2).map(|i| (Column::Folded(i), format!("folded_sfs_{i}"))).collect()
                }
                "joint_sfs" => (1..cells - 1).map(|cell| (Column::Joint(cell), joint_name(cell))).collect(),
                _ => {
                    return Err(Error::Input(format!(
                        "'{kind}' is not a statistic; there are {}",
                        Self::KINDS.join(", ")
                    )));
                }
            });
        }
        let (columns, names): (Vec<_>, _) = all.into_iter().unzip();
        let has = |test: fn(&Column) -> bool| columns.iter().any(test);
        let has_classes = has(|c| matches!(c, Column::SiteClass(..)));
        let by_deme = has_classes
            || has(|c| {
                matches!(c, Column::Within(_) | Column::Between(..) | Column::Fst(..) | Column::Joint(_))
            });
        let (has_fs, most) = (columns.contains(&Column::FusFs), AlleleNumbers::MAX_SEQUENCES);
        require!(!has_fs || size <= most, "Fs takes at most {most} sequences, not {size}");
        Ok(Statistics {
            samples: samples.to_vec(),
            groups: if by_deme { samples.to_vec() } else { vec![size as u32] },
            n: size as f64,
            constants: Constants::new(size),
            allele_numbers: if has_fs { AlleleNumbers::new(size) } else { AlleleNumbers::default() },
            has_singletons: has(|c| matches!(c, Column::FuLiDStar | Column::FuLiFStar | Column::R2)),
            has_mismatch: columns.contains(&Column::Raggedness),
            has_classes,
            has_spectrum: has(|c| matches!(c, Column::Spectrum(_) | Column::Folded(_))),
            has_haplotypes: has_fs || has(|c| matches!(c, Column::Haplotypes | Column::HaplotypeDiversity)),
            joint_cells: if has(|c| matches!(c, Column::Joint(_))) { cells } else { 0 },
            columns,
            names,
        })
    }

    pub fn samples(&self) -> &[u32] {
        &self.samples
    }

    /// The sizes of the groups of consecutive sequences by which [`Tally::add`] wants derived counts.
    pub fn groups(&self) -> &[u32] {
        &self.groups
    }

    /// Whether [`Tally::add_tree`] has anything to add.
    pub fn needs_trees(&self) -> bool {
        self.has_singletons || self.has_mismatch
    }

    pub fn needs_haplotypes(&self) -> bool {
        self.has_haplotypes
    }
}
