//! Likelihoods without Monte Carlo error.

pub mod lumped;
pub mod recursion;
