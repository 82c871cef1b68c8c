//! The engines for data in which no site mutates twice, and the treatment of sites that do.

pub mod conflicts;
pub mod exact;
pub mod importance;
pub mod moves;
