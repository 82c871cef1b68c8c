//! The two exact engines.

use coalescent_core::infinite_sites::exact::lumped;
use coalescent_core::infinite_sites::exact::recursion::{self, Genealogies, LogBest, LogProbability};
use coalescent_core::infinite_sites::moves::Model as _;
use num_bigint::BigUint;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use super::model::{Model, with_model};
use crate::job;
use crate::tree::Tree;

#[pyclass(frozen)]
struct Lumped(lumped::Lumped);

#[pymethods]
impl Lumped {
    #[new]
    fn new(tree: Tree) -> Lumped {
        Lumped(lumped::Lumped::new(&tree.0))
    }

    /// Skeletons, cells, listed skeletons and bytes.
    fn cost(&self) -> (f64, f64, f64, f64) {
        let cost = self.0.cost();
        (cost.skeletons, cost.cells, cost.listed, cost.bytes)
    }

    fn log_likelihoods(
        &self,
        py: Python<'_>,
        thetas: Vec<f64>,
        max_bytes: f64,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<f64>> {
        job::run(py, threads, progress.as_ref(), |control| {
            self.0.log_likelihoods(&thetas, max_bytes, control)
        })
    }
}

/// The number of a model's configurations, and the bytes that their graph needs.
#[pyfunction]
fn graph_size(model: &Model) -> (f64, f64) {
    with_model!(model, model => (model.num_configurations(), recursion::Graph::bytes_needed(model)))
}

type Described = (usize, u32, u32, bool, f64);

/// With each slot's label.
#[pyclass(frozen)]
struct Graph(recursion::Graph, Vec<u32>);

impl Graph {
    fn level(&self, level: usize, number: usize) -> PyResult<&recursion::Level> {
        let found = self.0.levels.get(level).filter(|level| number < level.num_configurations());
        found.ok_or_else(|| PyIndexError::new_err("no such configuration"))
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(py: Python<'_>, model: &Model, progress: Option<Py<PyAny>>) -> PyResult<Graph> {
        job::run(
            py,
            1,
            progress.as_ref(),
            |control| with_model!(model, model => recursion::Graph::new(model, control)),
        )
        .map(|graph| Graph(graph, model.labels()))
    }

    /// For each level: its configurations, the moves that lead to them, and its bytes.
    fn profile(&self) -> Vec<(usize, usize, usize)> {
        let levels = self.0.levels.iter().zip(self.0.arrivals());
        levels.map(|(level, arrivals)| (level.num_configurations(), arrivals, level.bytes())).collect()
    }

    fn num_genealogies(&self, py: Python<'_>, threads: usize) -> PyResult<BigUint> {
        job::run(py, threads, None, |control| self.0.total(&Genealogies, control))
    }

    fn log_likelihood(&self, py: Python<'_>, theta: f64, threads: usize) -> PyResult<f64> {
        job::run(py, threads, None, |control| self.0.total(&LogProbability(theta), control))
    }

    /// By level, the log probability of each configuration; or with `best`, that of its best genealogy.
    fn log_probabilities<'py>(
        &self,
        py: Python<'py>,
        theta: f64,
        best: bool,
        threads: usize,
    ) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
        let levels = job::run(py, threads, None, |control| match best {
            true => self.0.values(&LogBest(theta), control),
            false => self.0.values(&LogProbability(theta), control),
        })?;
        Ok(levels.into_iter().map(|values| values.into_pyarray(py)).collect())
    }

    /// (label, count) for each slot that is not empty.
    fn counts(&self, level: usize, number: usize) -> PyResult<Vec<(u32, u32)>> {
        self.level(level, number)?;
        let pairs = self.1.iter().copied().zip(self.0.counts(level, number));
        Ok(pairs.filter(|&(_, count)| count > 0).collect())
    }

    /// (level and number of the result, label, is a mutation, coefficient) for each move.
    fn moves(&self, level: usize, number: usize, theta: f64) -> PyResult<Vec<Described>> {
        let found = self.level(level, number)?;
        let describe = |edge: recursion::Edge| {
            let (step, label) = (edge.step, self.1[edge.step.slot as usize]);
            (
                level - edge.descent,
                step.to,
                label,
                step.is_mutation(),
                edge.coefficient(found.lineages[number], theta),
            )
        };
        Ok(found.edges(number).map(describe).collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Lumped>()?;
    module.add_class::<Graph>()?;
    module.add_function(wrap_pyfunction!(graph_size, module)?)
}
