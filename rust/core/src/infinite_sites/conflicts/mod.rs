//! Sites that break the infinite-sites model: finding them, splitting them, and what that misses.

mod fitch;
pub mod pairs;
pub mod parsimony;
pub mod phi;
pub mod replay;
mod sites;

pub use sites::Sites;
