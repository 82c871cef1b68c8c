//! Likelihoods and simulation under the coalescent.
//!
//! Public interfaces use the units of `ms`: θ = 4Nμ per locus, and time in 4N generations.

pub mod infinite_sites;
pub mod io;
pub mod mcmc;
pub mod model;
pub mod ms;
pub mod simulation;
pub mod statistics;
pub mod summaries;
pub mod support;
pub mod tree;

pub use support::control::Control;
pub use support::error::{Error, Result};
