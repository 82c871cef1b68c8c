//! Turns the records of a VCF into columns of bases, a piece of the file at a time.
//!
//! A cell has a bit for each base that it may be: A is 1, C 2, G 4 and T 8.

mod columns;
mod vcf;

pub use columns::{Columns, Kind};
pub use vcf::Scanner;

/// The second cell of a haploid call.
pub const NO_COPY: u8 = 0;
pub const MISSING: u8 = 15;
pub const GAP: u8 = 31;
/// Added to the first cell of a call that has no phase.
pub const UNPHASED: u8 = 32;
