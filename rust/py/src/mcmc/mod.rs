//! The Markov chain over genealogies.

mod genealogies;
mod structured;

use std::sync::Arc;

use coalescent_core::mcmc::{
    Alignment, COLUMNS, Data, History, Jump, Prior, Root, Run, Specification, Wanted,
};
use coalescent_core::model::{Epoch, SizeHistory};
use coalescent_core::{Error, Result};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::job::{self, to_python};

/// One locus, ready for any number of runs.
#[pyclass(frozen)]
struct ChainData(Arc<Data>);

#[pymethods]
impl ChainData {
    /// `root` is a row with whether it is the ancestor itself.
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are the fields of an alignment")]
    fn new(
        py: Python<'_>,
        cells: PyReadonlyArray2<u8>,
        counts: Vec<usize>,
        root: Option<(Vec<u8>, bool)>,
        unlisted: [usize; 4],
        frequencies: [f64; 4],
        rate: f64,
        ages: Vec<[f64; 2]>,
    ) -> PyResult<Self> {
        let (root, root_cells) = match &root {
            None => (Root::Unknown, &[][..]),
            Some((cells, is_ancestor)) => {
                (if *is_ancestor { Root::Ancestor } else { Root::Outgroup }, &cells[..])
            }
        };
        let (cells, counts, ages) = (cells.as_slice()?, &counts, &ages);
        let alignment = Alignment { cells, counts, root, root_cells, unlisted, frequencies, rate, ages };
        Ok(ChainData(Arc::new(job::run(py, 1, None, |control| Data::new(&alignment, control))?)))
    }

    #[getter]
    fn variable_sites<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_slice(py, self.0.variable_sites())
    }

    #[getter]
    fn changes(&self) -> usize {
        self.0.count_changes()
    }
}

#[derive(FromPyObject)]
struct LogPrior {
    low: f64,
    high: f64,
    log_densities: Vec<f64>,
}

impl LogPrior {
    fn checked(self) -> Result<Prior> {
        Prior::new(self.low, self.high, self.log_densities)
    }
}

#[derive(FromPyObject)]
enum GivenHistory {
    Skyline { starts: Vec<f64>, step: LogPrior, jump: (f64, f64) },
    Growth(LogPrior),
    Epochs(Vec<[f64; 3]>),
}

impl GivenHistory {
    fn checked(self) -> Result<History> {
        Ok(match self {
            GivenHistory::Skyline { starts, step, jump: (chance, sd) } => {
                History::Skyline { starts, log_step: step.checked()?, jump: Jump { chance, sd } }
            }
            GivenHistory::Growth(prior) => History::Growth(prior.checked()?),
            GivenHistory::Epochs(rows) => {
                let epochs: Vec<_> =
                    rows.into_iter().map(|[start, size, growth]| Epoch { start, size, growth }).collect();
                History::Known(SizeHistory::piecewise(&epochs)?)
            }
        })
    }
}

#[pyclass]
struct Chains {
    run: Run,
    threads: usize,
}

#[pymethods]
impl Chains {
    /// `priors` are those of θ, the clock, κ and α. `wanted` is the groups, lineages and number of
    /// genealogies.
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are the arguments of a run")]
    fn new(
        py: Python<'_>,
        loci: Vec<PyRef<ChainData>>,
        history: GivenHistory,
        priors: [LogPrior; 4],
        wanted: (Vec<Vec<usize>>, Vec<usize>, usize),
        chains: u64,
        seed: u64,
        threads: usize,
    ) -> PyResult<Self> {
        let data: Vec<_> = loci.iter().map(|locus| locus.0.clone()).collect();
        let ([theta, clock, kappa, alpha], (groups, lineages, genealogies)) = (priors, wanted);
        let run = job::run(py, threads, None, |control| {
            let specification = Specification {
                log_theta: theta.checked()?,
                history: history.checked()?,
                log_clock: clock.checked()?,
                log_kappa: kappa.checked()?,
                log_alpha: alpha.checked()?,
            };
            Run::new(&data, specification, Wanted { groups, lineages, genealogies }, chains, seed, control)
        })?;
        Ok(Chains { run, threads })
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
        let (mut stride, mut values) = (1, vec![]);
        for record in self.run.records() {
            let rows = record.trace.kept.iter().skip(first.div_ceil(record.trace.stride) as usize);
            let step = rows.len().div_ceil(most.max(1)).max(1);
            stride = record.trace.stride * step as u64;
            values.extend(rows.step_by(step).flatten());
        }
        (stride, PyArray1::from_vec(py, values))
    }

    /// Hands over the genealogies from the recorded sweep `first` on: the trace's row for each, and each
    /// locus's arrays.
    fn take_genealogies<'py>(
        &mut self,
        py: Python<'py>,
        first: u64,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, Vec<genealogies::Arrays<'py>>)> {
        let snapshots = self.run.take_snapshots(first);
        let rows = snapshots.iter().flat_map(|snapshot| snapshot.row.iter().copied()).collect();
        let loci = snapshots
            .first()
            .ok_or_else(|| to_python(Error::Input("no genealogy was kept".into())))?
            .genealogies
            .len();
        let mut flat: Vec<genealogies::Flat> =
            (0..loci).map(|locus| genealogies::Flat::for_locus(&snapshots, locus)).collect();
        for snapshot in snapshots {
            flat.iter_mut().zip(snapshot.genealogies).for_each(|(flat, genealogy)| flat.push(genealogy));
        }
        Ok((PyArray1::from_vec(py, rows), flat.into_iter().map(|flat| flat.into_arrays(py)).collect()))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("TRACE_COLUMNS", COLUMNS)?;
    module.add_class::<ChainData>()?;
    module.add_class::<Chains>()?;
    structured::register(module)?;
    module.add_function(wrap_pyfunction!(genealogies::mutation_ages, module)?)?;
    module.add_function(wrap_pyfunction!(genealogies::summary_tree, module)?)
}
