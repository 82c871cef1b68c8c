//! What a sampler gathers besides the likelihood.

use coalescent_core::Result;
use coalescent_core::infinite_sites::importance::sampler::{Draws, Event, LogWeights, MeanFunction, Means};
use coalescent_core::summaries::{Ages, LabelledTree, Resample};
use coalescent_core::support::random::stream;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::job;
use crate::tree::Tree;

/// A mean function in Python. It takes flat arrays of roots and of each event's node, result, time and kind.
pub struct InPython(Py<PyAny>);

impl MeanFunction for InPython {
    fn evaluate(&self, draws: &Draws) -> Result<Vec<f64>> {
        job::call_back(|py| {
            let column = |field: fn(&Event) -> u32| {
                PyArray1::from_iter(py, draws.events.iter().map(|event| i64::from(field(event))))
            };
            let times = PyArray1::from_iter(py, draws.events.iter().map(|event| event.time));
            let weighted = PyArray1::from_iter(py, draws.log_weights.iter().map(|weight| weight.is_finite()));
            let arrays = (
                weighted,
                PyArray1::from_slice(py, &draws.roots),
                column(|e| e.node),
                column(|e| e.into),
                times,
                PyArray1::from_slice(py, &draws.kinds),
            );
            Ok(self.0.bind(py).call1(arrays)?.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
        })
    }
}

#[derive(FromPyObject)]
pub enum Request {
    /// The tree, the levels, the groups and the first bin's log time.
    Ages(Tree, Vec<u32>, Vec<Vec<u32>>, f64),
    Trees(Tree, usize),
    /// A request without fields, which Python sends as an empty tuple.
    LogWeights([u8; 0]),
    Means(Py<PyAny>),
}

pub enum Gathered {
    Nothing,
    Ages(Ages),
    Trees(Resample, u64),
    LogWeights(LogWeights),
    Means(Means<InPython>),
}

impl Gathered {
    pub fn new(request: Option<Request>, seed: u64) -> Gathered {
        match request {
            None => Gathered::Nothing,
            Some(Request::Ages(tree, levels, groups, origin)) => {
                Gathered::Ages(Ages::new(&tree.0, levels, groups, origin))
            }
            Some(Request::Trees(tree, count)) => Gathered::Trees(Resample::new(&tree.0, count), seed),
            Some(Request::LogWeights([])) => Gathered::LogWeights(LogWeights::default()),
            Some(Request::Means(function)) => Gathered::Means(Means::new(InPython(function))),
        }
    }

    /// Histograms and roots' probabilities; trees as (children, times, mutations); log weights; or (mean, error) pairs.
    pub fn to_python(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match self {
            Gathered::Nothing => Ok(py.None()),
            Gathered::Ages(ages) => {
                let (histograms, roots) = ages.shares();
                (histograms.into_pyarray(py), roots.into_pyarray(py)).into_py_any(py)
            }
            Gathered::Trees(resample, seed) => {
                let parts = |LabelledTree { genealogy, mutations }| {
                    let mutations: Vec<_> =
                        mutations.iter().map(|(e, below)| (e.node, e.into, e.time, *below)).collect();
                    (
                        genealogy.children.into_flattened().into_pyarray(py),
                        genealogy.times.into_pyarray(py),
                        mutations,
                    )
                };
                resample
                    .trees(&mut stream(*seed, u64::MAX - 1))
                    .into_iter()
                    .map(parts)
                    .collect::<Vec<_>>()
                    .into_py_any(py)
            }
            Gathered::LogWeights(kept) => PyArray1::from_slice(py, &kept.0).into_py_any(py),
            Gathered::Means(means) => means.estimates().into_py_any(py),
        }
    }
}
