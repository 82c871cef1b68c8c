//! The flags and text formats of `ms`, `sample_stats` and msSS.pl.

pub mod command;
mod numbers;
mod sample_stats;
mod writer;

pub use sample_stats::{Layout, SampleStats};
pub use writer::Writer;
