//! What the recursion can add up over the genealogies of each configuration.

use num_bigint::BigUint;

use super::{Edge, Level, cycles};
use crate::{Control, Error, Result};

/// A value for each configuration that follows from the values of those one event before it.
pub trait Quantity: Sync {
    type Value: Send + Sync;

    fn at_ancestor(&self) -> Self::Value;

    /// From each of a configuration's moves to a lower level, and the value of the configuration that it leads to.
    fn combine<'a>(
        &self,
        lineages: u32,
        moves: impl Iterator<Item = (Edge, &'a Self::Value)> + Clone,
    ) -> Self::Value
    where
        Self::Value: 'a;

    /// Completes a level's values where some moves stay within it.
    fn settle(&self, _: &Level, _: &mut [Self::Value], _: &Control) -> Result<()> {
        Err(Error::Input("with migration there is no end to the genealogies".into()))
    }
}

/// The log of a configuration's probability at this θ.
pub struct LogProbability(pub f64);

impl Quantity for LogProbability {
    type Value = f64;

    fn at_ancestor(&self) -> f64 {
        0.0
    }

    fn combine<'a>(&self, lineages: u32, moves: impl Iterator<Item = (Edge, &'a f64)> + Clone) -> f64 {
        let largest = moves.clone().fold(f64::MIN, |most, (_, &log)| most.max(log));
        largest
            + moves
                .map(|(edge, log)| edge.coefficient(lineages, self.0) * (log - largest).exp())
                .sum::<f64>()
                .ln()
    }

    fn settle(&self, level: &Level, logs: &mut [f64], control: &Control) -> Result<()> {
        cycles::settle(level, logs, control)
    }
}

/// The log of the probability of a configuration's most probable genealogy at this θ.
pub struct LogBest(pub f64);

impl Quantity for LogBest {
    type Value = f64;

    fn at_ancestor(&self) -> f64 {
        0.0
    }

    fn combine<'a>(&self, lineages: u32, moves: impl Iterator<Item = (Edge, &'a f64)> + Clone) -> f64 {
        moves
            .map(|(edge, log)| edge.coefficient(lineages, self.0).ln() + log)
            .fold(f64::NEG_INFINITY, f64::max)
    }
}

/// The number of sequences of configurations that lead to the ancestor.
pub struct Genealogies;

impl Quantity for Genealogies {
    type Value = BigUint;

    fn at_ancestor(&self) -> BigUint {
        BigUint::from(1_u8)
    }

    fn combine<'a>(&self, _: u32, moves: impl Iterator<Item = (Edge, &'a BigUint)> + Clone) -> BigUint {
        moves.map(|(_, count)| count).sum()
    }
}
