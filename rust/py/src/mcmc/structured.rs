//! The Markov chain under migration.

use coalescent_core::Result;
use coalescent_core::mcmc::structured::{COLUMNS, MOST_DEMES, Model, Run};
use coalescent_core::mcmc::{History, Prior, Specification};
use coalescent_core::model::SizeHistory;
use numpy::PyArray1;
use pyo3::prelude::*;

use super::{ChainData, LogPrior};
use crate::job;

/// The fields of the core's `Model`, with the priors of κ and α.
#[derive(FromPyObject)]
struct Layout {
    priors: Vec<LogPrior>,
    sizes: Vec<usize>,
    routes: Vec<[usize; 3]>,
    split: Option<usize>,
    kappa: LogPrior,
    alpha: LogPrior,
}

impl Layout {
    fn checked(self) -> Result<Model> {
        let Layout { priors, sizes, routes, split, kappa, alpha } = self;
        let specification = Specification {
            log_theta: Prior::Fixed(0.0),
            history: History::Known(SizeHistory::constant(1e9)),
            log_clock: Prior::Fixed(0.0),
            log_kappa: kappa.checked()?,
            log_alpha: alpha.checked()?,
        };
        let priors = priors.into_iter().map(LogPrior::checked).collect::<Result<_>>()?;
        Ok(Model { priors, sizes, routes, split, specification })
    }
}

#[pyclass]
struct StructuredChains {
    run: Run,
    threads: usize,
}

#[pymethods]
impl StructuredChains {
    /// `demes` has that of each tip of each locus.
    #[new]
    fn new(
        py: Python<'_>,
        loci: Vec<PyRef<ChainData>>,
        demes: Vec<Vec<usize>>,
        layout: Layout,
        chains: u64,
        seed: u64,
        threads: usize,
    ) -> PyResult<Self> {
        let data: Vec<_> = loci.iter().map(|locus| locus.0.clone()).collect();
        let start = |control: &_| Run::new(&data, &demes, layout.checked()?, chains, seed, control);
        Ok(StructuredChains { run: job::run(py, threads, None, start)?, threads })
    }

    fn advance(
        &mut self,
        py: Python<'_>,
        sweeps: u64,
        is_recorded: bool,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        job::run(py, self.threads, progress.as_ref(), |control| {
            self.run.advance(sweeps, is_recorded, control)
        })
    }

    #[getter]
    fn is_saturated(&self) -> bool {
        self.run.is_saturated()
    }

    /// The sweeps between rows, and up to `most` evenly spaced rows of each chain from the recorded sweep
    /// `first` on.
    fn trace<'py>(&self, py: Python<'py>, first: u64, most: usize) -> (u64, Bound<'py, PyArray1<f64>>) {
        let (stride, values) = self.run.gather(|record| &record.trace, first, most);
        (stride, PyArray1::from_vec(py, values))
    }

    /// The tree of a locus in the last state of each chain.
    fn children<'py>(&self, py: Python<'py>, locus: usize) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_vec(py, self.run.children(locus))
    }

    /// The deme of each locus's root, in evenly spaced draws from the recorded sweep `first` on.
    fn roots<'py>(&self, py: Python<'py>, first: u64) -> Bound<'py, PyArray1<u8>> {
        PyArray1::from_vec(py, self.run.gather(|record| &record.roots, first, usize::MAX).1)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("STRUCTURED_COLUMNS", COLUMNS)?;
    module.add("MOST_DEMES", MOST_DEMES)?;
    module.add_class::<StructuredChains>()
}
