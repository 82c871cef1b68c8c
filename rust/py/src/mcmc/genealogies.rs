//! Many genealogies as flat arrays, and their summaries.

use coalescent_core::mcmc::Snapshot;
use coalescent_core::summaries;
use coalescent_core::tree::{Genealogy, MutatedGenealogy, Substitution};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::job;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[derive(Default)]
pub struct Flat {
    children: Vec<u32>,
    times: Vec<f64>,
    root_bases: Vec<u8>,
    offsets: Vec<i64>,
    sites: Vec<u32>,
    nodes: Vec<u32>,
    mutation_times: Vec<f64>,
    changes: Vec<u8>,
}

/// Python gets a dictionary of these.
#[derive(IntoPyObject)]
pub struct Arrays<'py> {
    children: Array<'py, u32>,
    times: Array<'py, f64>,
    root_bases: Array<'py, u8>,
    offsets: Array<'py, i64>,
    sites: Array<'py, u32>,
    nodes: Array<'py, u32>,
    mutation_times: Array<'py, f64>,
    changes: Array<'py, u8>,
}

impl Flat {
    /// With room for just the mutations to come, which take most of the memory.
    pub fn for_locus(snapshots: &[Snapshot], locus: usize) -> Self {
        let mutations = snapshots.iter().map(|snapshot| snapshot.genealogies[locus].mutations.len()).sum();
        Flat {
            offsets: vec![0],
            sites: Vec::with_capacity(mutations),
            nodes: Vec::with_capacity(mutations),
            mutation_times: Vec::with_capacity(mutations),
            changes: Vec::with_capacity(2 * mutations),
            ..Flat::default()
        }
    }

    pub fn push(&mut self, draw: MutatedGenealogy) {
        self.children.extend(draw.genealogy.children.as_flattened());
        self.times.extend(draw.genealogy.times);
        self.root_bases.extend(draw.root_bases);
        for mutation in draw.mutations {
            self.sites.push(mutation.site);
            self.nodes.push(mutation.node);
            self.mutation_times.push(mutation.time);
            self.changes.extend([mutation.from, mutation.to]);
        }
        self.offsets.push(self.sites.len() as i64);
    }

    pub fn into_arrays(self, py: Python<'_>) -> Arrays<'_> {
        Arrays {
            children: PyArray1::from_vec(py, self.children),
            times: PyArray1::from_vec(py, self.times),
            root_bases: PyArray1::from_vec(py, self.root_bases),
            offsets: PyArray1::from_vec(py, self.offsets),
            sites: PyArray1::from_vec(py, self.sites),
            nodes: PyArray1::from_vec(py, self.nodes),
            mutation_times: PyArray1::from_vec(py, self.mutation_times),
            changes: PyArray1::from_vec(py, self.changes),
        }
    }
}

/// A `Genealogies` of `coalescent.engines.mcmc`.
#[derive(FromPyObject)]
pub struct Given<'py> {
    children: PyReadonlyArray3<'py, u32>,
    times: PyReadonlyArray2<'py, f64>,
    offsets: PyReadonlyArray1<'py, i64>,
    sites: PyReadonlyArray1<'py, u32>,
    nodes: PyReadonlyArray1<'py, u32>,
    mutation_times: PyReadonlyArray1<'py, f64>,
    changes: PyReadonlyArray2<'py, u8>,
}

fn trees(children: &PyReadonlyArray3<u32>, times: &PyReadonlyArray2<f64>) -> PyResult<Vec<Genealogy>> {
    let (nodes, children) = (times.shape()[1], children.as_slice()?.as_chunks::<2>().0);
    let tree = |(times, children): (&[f64], &[[u32; 2]])| {
        let mut tree = Genealogy::default();
        tree.reset(children.len() + 1);
        tree.times.copy_from_slice(times);
        for (&[a, b], &time) in children.iter().zip(&times[children.len() + 1..]) {
            tree.add(a, b, time);
        }
        tree
    };
    Ok(times.as_slice()?.chunks(nodes).zip(children.chunks(nodes / 2)).map(tree).collect())
}

/// The sites, their changes of base, and a row of ages for each draw.
#[pyfunction]
pub fn mutation_ages<'py>(
    py: Python<'py>,
    given: Given<'py>,
) -> PyResult<(Array<'py, u32>, Array<'py, u8>, Array<'py, f64>)> {
    let (trees, offsets) = (trees(&given.children, &given.times)?, given.offsets.as_slice()?);
    let (sites, nodes, times) =
        (given.sites.as_slice()?, given.nodes.as_slice()?, given.mutation_times.as_slice()?);
    let changes = given.changes.as_slice()?.as_chunks::<2>().0;
    let mutations = |draw: usize| {
        let one = |at: usize| Substitution {
            time: times[at],
            site: sites[at],
            node: nodes[at],
            from: changes[at][0],
            to: changes[at][1],
        };
        (offsets[draw] as usize..offsets[draw + 1] as usize).map(one).collect()
    };
    let found = job::run(py, 1, None, |control| summaries::mutation_ages(&trees, mutations, control))?;
    Ok((
        PyArray1::from_vec(py, found.sites),
        PyArray1::from_vec(py, found.changes.into_flattened()),
        PyArray1::from_vec(py, found.ages),
    ))
}

/// The chosen draw, the support of its clades, and a row of their ages for each draw.
#[pyfunction]
pub fn summary_tree<'py>(
    py: Python<'py>,
    children: PyReadonlyArray3<u32>,
    times: PyReadonlyArray2<f64>,
) -> PyResult<(usize, Array<'py, f64>, Array<'py, f64>)> {
    let trees = trees(&children, &times)?;
    let found = job::run(py, 1, None, |control| summaries::summary_tree(&trees, control))?;
    Ok((found.chosen, PyArray1::from_vec(py, found.support), PyArray1::from_vec(py, found.ages)))
}
