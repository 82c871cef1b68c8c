//! What the weighted genealogies say about the past: the distributions of ages, and whole trees.

mod ages;
mod resample;

pub use ages::{Ages, BIN_WIDTH, BINS};
pub use resample::{LabelledTree, Resample};
