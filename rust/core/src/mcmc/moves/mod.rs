//! The moves within one locus. Each type holds the working memory of its move.

mod ages;
mod events;
mod haplotypes;
mod places;
mod regraft;
mod substitution;
mod summed;
mod unseen;

pub use ages::{move_ages, step_within, stretch_branch};
pub use events::Events;
pub use places::Places;
pub use regraft::{Decide, Regraft};
#[cfg(test)]
pub use substitution::STEM_PRIOR_MEAN;
pub use substitution::Substitution;
pub use summed::{Plan, Summed, WIDTH};
pub use unseen::Unseen;
