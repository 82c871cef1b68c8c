//! A step rule that is written in Python.

use coalescent_core::infinite_sites::importance::sequential::{Particles, StepRule, View};
use coalescent_core::infinite_sites::moves::{Model, Place, Slots, Step};
use coalescent_core::{Error, Result};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::job;

/// The legal moves of many particles. Each array has an entry for each move, and is made when it is asked for.
#[pyclass(frozen)]
pub struct Moves {
    particles: Particles,
    slots: Slots,
    /// (slot, particle)
    legal: Vec<(u32, u32)>,
    step: fn(Place) -> Step,
    lineages_in_slot: fn(u32, u32) -> u32,
    #[pyo3(get)]
    theta: f64,
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;

impl Moves {
    fn each<'py, T: numpy::Element>(
        &self,
        py: Python<'py>,
        value: impl Fn(usize, usize) -> T,
    ) -> Array<'py, T> {
        Vec::from_iter(self.legal.iter().map(|&(slot, particle)| value(slot as usize, particle as usize)))
            .into_pyarray(py)
    }

    fn step(&self, slot: usize, particle: usize) -> Step {
        (self.step)(self.particles.place(&self.slots, slot, particle))
    }

    fn count(&self, slot: usize, particle: usize) -> u32 {
        self.particles.counts[slot * self.particles.width + particle]
    }
}

#[pymethods]
impl Moves {
    fn __len__(&self) -> usize {
        self.legal.len()
    }

    #[getter]
    fn copies<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        match (self.lineages_in_slot)(2, 1) {
            1 => self.each(py, |slot, particle| self.count(slot, particle).into()),
            _ => self.each(py, |slot, particle| {
                (self.lineages_in_slot)(slot as u32, self.count(slot, particle)).into()
            }),
        }
    }

    #[getter]
    fn next_copies<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        let copies =
            |slot: usize, particle| (self.lineages_in_slot)(slot as u32, self.count(slot, particle)).into();
        self.each(py, |slot, particle| copies(self.slots.toward[slot], particle))
    }

    #[getter]
    fn carriers<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        self.each(py, |slot, p| {
            (self.count(slot, p) + self.particles.beyond[slot * self.particles.width + p]).into()
        })
    }

    #[getter]
    fn lineages<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        self.each(py, |_, particle| self.particles.lineages[particle].into())
    }

    #[getter]
    fn coefficient<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        self.each(py, |slot, particle| self.particles.coefficient(self.step(slot, particle), particle))
    }

    #[getter]
    fn is_mutation<'py>(&self, py: Python<'py>) -> Array<'py, bool> {
        self.each(py, |slot, particle| self.step(slot, particle).is_mutation)
    }

    #[getter]
    fn label<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        self.each(py, |slot, _| self.slots.labels[slot].into())
    }

    #[getter]
    fn particle<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        self.each(py, |_, particle| particle as i64)
    }
}

/// Calls a function from `Moves` to an array of floats.
pub struct InPython {
    pub function: Py<PyAny>,
    pub theta: f64,
}

impl<M: Model> StepRule<M> for InPython {
    type Memory = Vec<f64>;

    fn width(&self) -> usize {
        1024
    }

    #[inline(always)]
    fn weigh(&self, view: &View<M>, given: &mut Vec<f64>, weights: &mut [f64]) -> Result<()> {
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
        let (particles, slots) = (view.particles.clone(), view.slots.clone());
        let moves = Moves {
            particles,
            slots,
            legal,
            step: M::step,
            lineages_in_slot: M::lineages,
            theta: self.theta,
        };
        let moves = job::call_back(|py| {
            let moves = Py::new(py, moves)?;
            let result: PyReadonlyArray1<f64> = self.function.bind(py).call1((&moves,))?.extract()?;
            result.as_slice()?.clone_into(given);
            Ok(moves)
        })?;
        let moves = moves.get();
        let is_fit = |weight: f64| (weight > 0.0) & (weight <= f64::MAX);
        if !given.iter().fold(true, |all, &weight| all & is_fit(weight)) {
            let index = given.iter().position(|&weight| !is_fit(weight)).unwrap_or(0);
            let (slot, particle) = (moves.legal[index].0 as usize, moves.legal[index].1 as usize);
            let kind = if moves.step(slot, particle).is_mutation { "mutation" } else { "coalescence" };
            let (label, count, lineages) =
                (view.slots.labels[slot], moves.count(slot, particle), view.particles.lineages[particle]);
            return Err(Error::Input(format!(
                "the proposal gave the weight {} to the {kind} at label {label} (count {count}, {lineages} lineages in \
                 all); every legal move needs a finite weight above zero",
                given[index]
            )));
        }
        // Scaled so that no sum of them overflows.
        let scale = if given.iter().fold(false, |any, &weight| any | (weight > 1e300)) { 1e-9 } else { 1.0 };
        for (&(slot, particle), weight) in moves.legal.iter().zip(&*given) {
            weights[slot as usize * width + particle as usize] = scale * weight;
        }
        Ok(())
    }
}
