//! The statistics of observed samples, their distances, and permutation tests.

use coalescent_core::statistics::Statistics;
use coalescent_core::statistics::observed::{Packed, observe};
use coalescent_core::statistics::permutations::{Comparison, Distances, count_as_extreme};
use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
};
use pyo3::prelude::*;

use crate::job::{self, to_python};

fn rows<T: Element + Copy>(matrix: &PyReadonlyArray2<T>) -> Vec<Vec<T>> {
    matrix.as_array().rows().into_iter().map(|row| row.to_vec()).collect()
}

/// The names and values of these `kinds` of statistic. `members` has a row of counts by deme for each of `cells`.
#[pyfunction]
fn observed_statistics(
    py: Python<'_>,
    kinds: Vec<String>,
    cells: PyReadonlyArray2<u8>,
    members: PyReadonlyArray2<u32>,
    ancestor: Option<PyReadonlyArray1<u8>>,
) -> PyResult<Vec<(String, f64)>> {
    let sizes: Vec<u32> = members.as_array().columns().into_iter().map(|deme| deme.sum()).collect();
    let kinds: Vec<&str> = kinds.iter().map(String::as_str).collect();
    let statistics = Statistics::new(&sizes, &kinds).map_err(to_python)?;
    let (cells, members, ancestor) =
        (rows(&cells), rows(&members), ancestor.map(|row| row.as_array().to_vec()));
    let values = job::run(py, 1, None, |control| {
        observe(&statistics, &cells, &members, ancestor.as_deref(), control)
    })?;
    Ok(statistics.names.into_iter().zip(values).collect())
}

/// For every two rows, the sites at which both are known and they differ.
#[pyfunction]
fn differences<'py>(py: Python<'py>, cells: PyReadonlyArray2<u8>) -> PyResult<Bound<'py, PyArray2<u32>>> {
    let cells = rows(&cells);
    let matrix = job::run(py, 1, None, |control| Packed::new(&cells).all_differences(control))?;
    matrix.into_pyarray(py).reshape([cells.len(); 2])
}

/// The pairs of sequences with 0, 1, 2, … differences, where each row stands for so many `copies`.
#[pyfunction]
fn mismatch(py: Python<'_>, cells: PyReadonlyArray2<u8>, copies: Vec<f64>) -> PyResult<Vec<f64>> {
    let cells = rows(&cells);
    job::run(py, 1, None, |control| Ok(Packed::new(&cells).mismatch(&copies, control)?.pairs))
}

/// The fields of a `Comparison`.
type Fields = (Vec<u32>, Vec<usize>, Vec<usize>, Vec<(usize, Vec<f64>)>);

/// For each comparison and each of its scores, the permutations that are as extreme as the data.
#[pyfunction]
fn permute(
    py: Python<'_>,
    distances: PyReadonlyArray3<f32>,
    comparisons: Vec<Fields>,
    permutations: usize,
    seed: u64,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Vec<u64>>> {
    let distances =
        Distances { cells: distances.as_slice()?.as_chunks().0, rows: distances.as_array().dim().0 };
    let comparison = |(units, sizes, strata, scores)| Comparison { units, sizes, strata, scores };
    let comparisons: Vec<_> = comparisons.into_iter().map(comparison).collect();
    job::run(py, threads, progress.as_ref(), |control| {
        count_as_extreme(&distances, &comparisons, permutations, seed, control)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(observed_statistics, module)?)?;
    module.add_function(wrap_pyfunction!(differences, module)?)?;
    module.add_function(wrap_pyfunction!(mismatch, module)?)?;
    module.add_function(wrap_pyfunction!(permute, module)?)
}
