//! Importance sampling, and its proposals.

pub mod mean_field;
pub mod sampler;
pub mod sequential;
