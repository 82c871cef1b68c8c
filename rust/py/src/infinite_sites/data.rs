//! Bindings for the bundled data sets and for conflicting sites. A matrix has a row for each haplotype.

use coalescent_core::infinite_sites::conflicts::{Sites, pairs, parsimony, phi};
use coalescent_core::support::datasets::FILES;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::job;

type Alleles<'py> = PyReadonlyArray2<'py, u8>;

fn sites(alleles: &Alleles<'_>) -> PyResult<Sites> {
    let matrix = alleles.as_array();
    Sites::new(matrix.nrows(), matrix.t().iter().copied().collect()).map_err(job::to_python)
}

#[pyfunction]
fn datasets() -> Vec<(&'static str, &'static str)> {
    FILES.to_vec()
}

#[pyfunction]
fn conflicts_per_site(alleles: Alleles<'_>, threads: usize) -> PyResult<Vec<usize>> {
    let sites = sites(&alleles)?;
    job::run(alleles.py(), threads, None, |control| pairs::conflicts_per_site(&sites, control))
}

#[pyfunction]
fn sites_to_drop(alleles: Alleles<'_>, threads: usize) -> PyResult<Vec<usize>> {
    let sites = sites(&alleles)?;
    job::run(alleles.py(), threads, None, |control| pairs::sites_to_drop(&sites, control))
}

#[pyfunction]
fn phi_p_value(alleles: Alleles<'_>, shuffles: usize, seed: u64, threads: usize) -> PyResult<Option<f64>> {
    let sites = sites(&alleles)?;
    job::run(alleles.py(), threads, None, |control| phi::p_value(&sites, shuffles, seed, control))
}

/// Each haplotype's rank, and for each change its site, first rank, end rank, old allele and new allele.
#[pyfunction]
fn parsimony_search<'py>(
    alleles: Alleles<'py>,
    root: usize,
    starts: u64,
    seed: u64,
    threads: usize,
) -> PyResult<(Vec<usize>, Bound<'py, PyArray2<i64>>)> {
    let (py, sites) = (alleles.py(), sites(&alleles)?);
    let found =
        job::run(py, threads, None, |control| parsimony::search(&sites, root, starts, seed, control))?;
    let rows = found.changes.iter().map(|change| {
        [change.site, change.carriers.start, change.carriers.end, change.from.into(), change.to.into()]
            .map(|value| value as i64)
    });
    let changes = Array2::from(rows.collect::<Vec<_>>());
    Ok((found.ranks, changes.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(datasets, module)?)?;
    module.add_function(wrap_pyfunction!(conflicts_per_site, module)?)?;
    module.add_function(wrap_pyfunction!(sites_to_drop, module)?)?;
    module.add_function(wrap_pyfunction!(phi_p_value, module)?)?;
    module.add_function(wrap_pyfunction!(parsimony_search, module)?)
}
