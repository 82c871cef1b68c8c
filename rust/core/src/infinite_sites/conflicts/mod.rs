//! Sites that break the infinite-sites model: finding them, and splitting them.

mod fitch;
pub mod pairs;
pub mod parsimony;
pub mod phi;
mod sites;

pub use sites::Sites;
