//! A sample under a model, with one root.

use coalescent_core::infinite_sites::moves::{InfiniteAlleles, InfiniteSites, Listed, SlotModel};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use super::process::Process;
use crate::job::to_python;
use crate::tree::Tree;

pub enum Kind {
    Sites(InfiniteSites),
    Alleles(InfiniteAlleles),
    Listed(Listed),
}

#[pyclass(frozen)]
pub struct Model(pub Kind);

/// Evaluates an expression that is generic over the model.
macro_rules! with_model {
    ($wrapped:expr, $model:ident => $body:expr) => {
        match &$wrapped.0 {
            $crate::infinite_sites::model::Kind::Sites($model) => $body,
            $crate::infinite_sites::model::Kind::Alleles($model) => $body,
            $crate::infinite_sites::model::Kind::Listed($model) => $body,
        }
    };
}
pub(crate) use with_model;

impl Model {
    /// What the user calls each slot. Those of one haplotype in several demes share its label.
    pub fn labels(&self) -> Vec<u32> {
        match &self.0 {
            Kind::Sites(model) => model.slots().labels.clone(),
            Kind::Alleles(model) => model.slots().labels.clone(),
            Kind::Listed(model) => {
                let labels = model.haplotypes().labels.iter();
                labels.flat_map(|&label| std::iter::repeat_n(label, model.num_demes())).collect()
            }
        }
    }
}

fn rooted(tree: &Tree, root: usize) -> PyResult<InfiniteSites> {
    if root > tree.0.num_mutations() {
        return Err(PyIndexError::new_err("no such node"));
    }
    Ok(InfiniteSites::new(&tree.0, root))
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn infinite_sites(tree: Tree, root: usize) -> PyResult<Model> {
        Ok(Model(Kind::Sites(rooted(&tree, root)?)))
    }

    /// `counts` has the sequences in each deme, node by node.
    #[staticmethod]
    fn listed(tree: Tree, root: usize, counts: Vec<u32>, process: &Process) -> PyResult<Model> {
        let model = Listed::new(rooted(&tree, root)?, &counts, process.law.clone()).map_err(to_python)?;
        Ok(Model(Kind::Listed(model)))
    }

    #[staticmethod]
    fn infinite_alleles(copies: Vec<usize>) -> PyResult<Model> {
        InfiniteAlleles::new(&copies).map(|model| Model(Kind::Alleles(model))).map_err(to_python)
    }
}
