//! The chain under the structured coalescent: several demes, migration between them, and perhaps a split.
//!
//! The state adds to each genealogy the deme of every lineage at every time. Time runs backwards, in
//! mutations per locus. A pair in deme i merges at the rate 2/θᵢ, and a lineage there moves to j at the rate
//! 4Nmᵢⱼ/θᵢ. From the split on, all lineages are in one further deme, the ancestral one. The moves of
//! mutations are those of the chain for one population. `docs/migration.md` describes the rest.

mod ages;
mod census;
mod chain;
mod graft;
#[cfg(test)]
mod joint;
mod model;
mod pairing;
mod parameters;
mod paths;
mod repaint;
mod run;
mod split;
mod start;
mod stays;
mod tally;
mod window;

pub use model::{MOST_DEMES, Model};
pub use run::{COLUMNS, Run};
