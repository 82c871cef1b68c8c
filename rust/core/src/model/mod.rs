//! The parts of a model, as plain data: the population's size through time, and how bases change.

mod sizes;
mod substitution;

pub use sizes::{Epoch, SizeHistory};
pub use substitution::Hky;
