//! A step rule that is written in Python.

use coalescent_core::infinite_sites::importance::sequential::{StepRule, View};
use coalescent_core::infinite_sites::moves::{InfiniteAlleles, InfiniteSites, Listed, SlotModel};
use coalescent_core::{Error, Result};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::moves::{ListedMoves, Moves, SlotMoves, Source};
use crate::job;

/// So many particles make the cost of a call into Python slight.
pub const WIDTH: usize = 1024;

/// Calls a function from `Moves` to an array of floats.
pub struct InPython {
    pub function: Py<PyAny>,
    pub theta: f64,
}

impl InPython {
    /// Leaves a finite, positive weight for each move in `given`, and hands the moves back.
    #[inline(always)]
    fn ask(&self, source: Source, given: &mut Vec<f64>) -> Result<Py<Moves>> {
        let moves = job::call_back(|py| {
            let moves = Py::new(py, Moves { source, theta: self.theta })?;
            let result: PyReadonlyArray1<f64> = self.function.bind(py).call1((&moves,))?.extract()?;
            result.as_slice()?.clone_into(given);
            Ok(moves)
        })?;
        let is_fit = |weight: f64| (weight > 0.0) & (weight <= f64::MAX);
        if !given.iter().fold(true, |all, &weight| all & is_fit(weight)) {
            let index = given.iter().position(|&weight| !is_fit(weight)).unwrap_or(0);
            return Err(Error::Input(format!(
                "the proposal gave the weight {} to {}; every legal move needs a finite weight above zero",
                given[index],
                moves.get().describe(index)
            )));
        }
        // Scaled so that no sum of them overflows.
        if given.iter().fold(false, |any, &weight| any | (weight > 1e300)) {
            given.iter_mut().for_each(|weight| *weight *= 1e-9);
        }
        Ok(moves)
    }

    #[inline(always)]
    fn weigh_slots<M: SlotModel>(
        &self,
        view: &View<M>,
        has_sites: bool,
        given: &mut Vec<f64>,
        weights: &mut [f64],
    ) -> Result<()> {
        view.weigh(weights, |_| 1.0);
        let (width, mut count) = (view.particles.width, 0);
        let mut legal = vec![(0, 0); weights.iter().filter(|&&weight| weight > 0.0).count() + 1];
        for (slot, row) in (0..).zip(weights.chunks(width)).filter(|(_, row)| row.contains(&1.0)) {
            for (particle, &weight) in (0..).zip(row) {
                legal[count] = (slot, particle);
                count += usize::from(weight > 0.0);
            }
        }
        legal.pop();
        let (particles, slots) = (view.particles.clone(), view.model.slots().clone());
        let moves =
            self.ask(Source::Slots(SlotMoves { particles, slots, legal, step: M::step, has_sites }), given)?;
        if let Source::Slots(SlotMoves { legal, .. }) = &moves.get().source {
            for (&(slot, particle), &weight) in legal.iter().zip(&*given) {
                weights[slot as usize * width + particle as usize] = weight;
            }
        }
        Ok(())
    }
}

impl StepRule<InfiniteSites> for InPython {
    type Memory = Vec<f64>;

    fn width(&self) -> usize {
        WIDTH
    }

    #[inline(always)]
    fn weigh(&self, view: &View<InfiniteSites>, given: &mut Vec<f64>, weights: &mut [f64]) -> Result<()> {
        self.weigh_slots(view, true, given, weights)
    }
}

impl StepRule<InfiniteAlleles> for InPython {
    type Memory = Vec<f64>;

    fn width(&self) -> usize {
        WIDTH
    }

    #[inline(always)]
    fn weigh(&self, view: &View<InfiniteAlleles>, given: &mut Vec<f64>, weights: &mut [f64]) -> Result<()> {
        self.weigh_slots(view, false, given, weights)
    }
}

impl StepRule<Listed> for InPython {
    type Memory = Vec<f64>;

    fn width(&self) -> usize {
        WIDTH
    }

    fn weigh(&self, view: &View<Listed>, given: &mut Vec<f64>, weights: &mut [f64]) -> Result<()> {
        self.ask(
            Source::Listed(ListedMoves { model: view.model.clone(), batch: view.particles.clone() }),
            given,
        )?;
        view.spread(weights, given.iter().copied());
        Ok(())
    }
}
