//! A Markov chain over genealogies with explicit mutations, under HKY with a gamma rate for each site.
//!
//! The state of a locus is a timed binary tree, the root's sequence, and the mutations on each branch. Its
//! density has one factor for each mutation, times exp(−Σ rate × time), so a local move costs the same for
//! any length of locus. `docs/chain.md` describes the moves.
//!
//! Without dates, time is counted in mutations per locus of relative rate 1, and the present size equals θ.
//! With dates, time is in their unit, and θ is the size times the clock rate of such a locus.
//!
//! The prior of the tree enters in three places only. `lineages` prices the move of one node, `moves::events`
//! treats lineages of one haplotype as exchangeable, and `outline` holds what the moves of `population` need.
//! `moves::regraft` and the exchanges of `moves::summed` assume that it does not depend on the topology.

mod chain;
mod data;
mod draw;
mod effort;
#[cfg(test)]
mod joint;
mod lineages;
mod locus;
mod moves;
mod outline;
mod population;
mod prior;
mod record;
mod run;
mod sampler;
mod sites;
mod start;
pub mod structured;

pub use data::{Alignment, Data, Root};
pub use prior::{History, Jump, Prior, Specification};
pub use record::{COLUMNS, Record, Snapshot, Wanted};
pub use run::Run;
