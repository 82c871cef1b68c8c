//! Proposals, and the sampler that runs them.

use std::sync::Arc;

use coalescent_core::infinite_sites::importance::mean_field::MeanField;
use coalescent_core::infinite_sites::importance::sampler::{self, Parameters, Point, Progress, Stop};
use coalescent_core::summaries::{BIN_WIDTH, BINS};
use pyo3::prelude::*;

use super::collectors::{Gathered, Request};
use crate::job;
use crate::tree::Tree;

#[pyclass(frozen)]
pub struct Proposal(pub Arc<dyn sampler::Proposal>);

#[pymethods]
impl Proposal {
    #[getter]
    fn theta(&self) -> f64 {
        self.0.target().theta
    }

    #[getter]
    fn growth(&self) -> f64 {
        self.0.target().growth
    }
}

#[pyfunction]
pub fn mean_field(
    py: Python<'_>,
    tree: Tree,
    theta: f64,
    growth: f64,
    effort: usize,
    seed: u64,
    threads: usize,
) -> PyResult<Proposal> {
    let fitted =
        job::run(py, threads, None, |control| MeanField::fit(&tree.0, theta, growth, effort, seed, control))?;
    Ok(Proposal(Arc::new(fitted)))
}

#[pyclass]
pub struct Sampler {
    gathered: Gathered,
    proposal: Arc<dyn sampler::Proposal>,
    sampler: sampler::Sampler,
    /// The θ that the rule for the standard error looks at, if not all.
    #[pyo3(get)]
    watched: Option<usize>,
}

impl Sampler {
    fn each<T>(&self, value: impl Fn(&Point) -> T) -> Vec<T> {
        self.sampler.curve().points().iter().map(value).collect()
    }
}

#[pymethods]
impl Sampler {
    #[new]
    fn new(
        py: Python<'_>,
        proposal: &Proposal,
        points: Vec<(f64, f64)>,
        seed: u64,
        watched: Option<usize>,
        request: Option<Request>,
        threads: usize,
    ) -> PyResult<Sampler> {
        let points: Vec<_> = points.into_iter().map(|(theta, growth)| Parameters { theta, growth }).collect();
        let sampler = job::run(py, threads, None, |control| {
            sampler::Sampler::new(&*proposal.0, &points, seed, control)
        })?;
        Ok(Sampler { proposal: proposal.0.clone(), sampler, watched, gathered: Gathered::new(request, seed) })
    }

    fn run(
        &mut self,
        py: Python<'_>,
        draws: u64,
        seconds: f64,
        standard_error: Option<f64>,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let stop = Stop { draws, seconds, standard_error, watched: self.watched };
        job::run(py, threads, progress.as_ref(), |control| match &mut self.gathered {
            Gathered::Nothing => self.sampler.run(&*self.proposal, stop, &mut (), control),
            Gathered::Ages(ages) => self.sampler.run(&*self.proposal, stop, ages, control),
            Gathered::Trees(trees, _) => self.sampler.run(&*self.proposal, stop, trees, control),
            Gathered::LogWeights(kept) => self.sampler.run(&*self.proposal, stop, kept, control),
            Gathered::Means(means) => self.sampler.run(&*self.proposal, stop, means, control),
        })
    }

    #[getter]
    fn draws(&self) -> u64 {
        self.sampler.draws()
    }

    #[getter]
    fn seconds(&self) -> f64 {
        self.sampler.seconds()
    }

    #[getter]
    fn log_likelihood(&self) -> Vec<f64> {
        self.each(|point| point.sums.log_likelihood())
    }

    #[getter]
    fn standard_error(&self) -> Vec<f64> {
        self.each(|point| point.sums.standard_error())
    }

    #[getter]
    fn ess(&self) -> Vec<f64> {
        self.each(|point| point.sums.ess())
    }

    #[getter]
    fn step_errors(&self) -> Vec<f64> {
        self.sampler.curve().step_errors()
    }

    fn gathered(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.gathered.to_python(py)
    }

    /// Draws, seconds, log-likelihood, standard error and ESS, as the run went.
    #[getter]
    fn trace(&self) -> Vec<(u64, f64, f64, f64, f64)> {
        let row = |Progress { sums, seconds }| {
            (sums.count, seconds, sums.log_likelihood(), sums.standard_error(), sums.ess())
        };
        self.sampler.trace().map(row).collect()
    }

    /// For each θ, the logs of the largest weights as shares of all weight, largest first.
    #[getter]
    fn tails(&self) -> Vec<Vec<f64>> {
        self.each(|point| {
            let log_total = point.sums.shift + point.sums.sum.ln();
            point.tail.largest().into_iter().map(|log_weight| log_weight - log_total).collect()
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BINS", BINS)?;
    module.add("BIN_WIDTH", BIN_WIDTH)?;
    module.add_class::<Proposal>()?;
    module.add_class::<Sampler>()?;
    module.add_function(wrap_pyfunction!(mean_field, module)?)
}
