//! The ancestral processes: several demes, or one that is written in Python.

use std::sync::Arc;

use coalescent_core::infinite_sites::moves::{self, Batch, Kind, Listed, Structured};
use coalescent_core::{Error, Result};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::moves::{ListedMoves, Moves, Source};
use super::python_rule::WIDTH;
use crate::job;

#[pyclass(frozen)]
pub struct Process {
    pub law: Arc<dyn moves::Process>,
    /// The same, if it is the structured coalescent, which has a proposal of its own.
    pub structured: Option<Structured>,
}

#[pymethods]
impl Process {
    #[staticmethod]
    fn structured(theta: f64, sizes: Vec<f64>, migration: Vec<Vec<f64>>) -> PyResult<Process> {
        let structured = Structured::new(theta, sizes, migration).map_err(job::to_python)?;
        Ok(Process { law: Arc::new(structured.clone()), structured: Some(structured) })
    }

    /// Each kind is (deme, destination, copies taken). `function` takes `Moves`, and returns the coefficient of each,
    /// and the total rate in its configuration.
    #[staticmethod]
    fn in_python(theta: f64, demes: usize, kinds: Vec<(u32, u32, u32)>, function: Py<PyAny>) -> Process {
        let kinds =
            kinds.into_iter().map(|(deme, destination, taken)| Kind { deme, destination, taken }).collect();
        Process { law: Arc::new(InPython { theta, demes, kinds, function }), structured: None }
    }

    #[getter]
    fn kinds(&self) -> Vec<(u32, u32, u32)> {
        self.law.kinds().iter().map(|kind| (kind.deme, kind.destination, kind.taken)).collect()
    }
}

struct InPython {
    theta: f64,
    demes: usize,
    kinds: Vec<Kind>,
    function: Py<PyAny>,
}

impl moves::Process for InPython {
    fn num_demes(&self) -> usize {
        self.demes
    }

    fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    fn batch_size(&self) -> usize {
        WIDTH
    }

    fn assess(&self, model: &Listed, batch: &mut Batch) -> Result<()> {
        let source = Source::Listed(ListedMoves { model: model.clone(), batch: batch.clone() });
        let (moves, coefficients, totals) = job::call_back(|py| {
            let moves = Py::new(py, Moves { source, theta: self.theta })?;
            let (coefficients, totals): (PyReadonlyArray1<f64>, PyReadonlyArray1<f64>) =
                self.function.bind(py).call1((&moves,))?.extract()?;
            Ok((moves, coefficients.as_array().to_vec(), totals.as_array().to_vec()))
        })?;
        for (index, ((offer, coefficient), total)) in
            batch.offers.iter_mut().zip(coefficients).zip(totals).enumerate()
        {
            if !(coefficient >= 0.0 && total > 0.0 && (coefficient + total).is_finite()) {
                return Err(Error::Input(format!(
                    "the process gave the coefficient {coefficient} and the total rate {total} for {}; both must \
                     be finite, the rate above zero and the coefficient not below",
                    moves.get().describe(index)
                )));
            }
            offer.coefficient = coefficient;
            batch.total_rates[offer.particle as usize] = total;
        }
        Ok(())
    }
}
