//! Vector arithmetic, ordered parallel work, random streams, cancelling, errors and the bundled files.

pub mod control;
pub mod datasets;
pub mod error;
pub(crate) mod lanes;
pub mod random;
pub mod workers;
