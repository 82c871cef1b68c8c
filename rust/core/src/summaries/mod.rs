//! What the weighted genealogies say about the past: the distributions of ages, and whole trees.

mod ages;
mod clades;
mod mutations;
mod resample;

pub use ages::{Ages, BIN_WIDTH, BINS};
pub use clades::{SummaryTree, summary_tree};
pub use mutations::{MutationAges, mutation_ages};
pub use resample::{LabelledTree, Resample};
