//! The mutation models.

use coalescent_core::infinite_sites::moves::{InfiniteAlleles, InfiniteSites};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::job::to_python;
use crate::tree::Tree;

pub enum Kind {
    Sites(InfiniteSites),
    Alleles(InfiniteAlleles),
}

#[pyclass(frozen)]
pub struct Model(pub Kind);

/// Evaluates an expression that is generic over the model.
macro_rules! with_model {
    ($wrapped:expr, $model:ident => $body:expr) => {
        match &$wrapped.0 {
            $crate::infinite_sites::model::Kind::Sites($model) => $body,
            $crate::infinite_sites::model::Kind::Alleles($model) => $body,
        }
    };
}
pub(crate) use with_model;

#[pymethods]
impl Model {
    #[staticmethod]
    fn infinite_sites(tree: Tree, root: usize) -> PyResult<Model> {
        if root > tree.0.num_mutations() {
            return Err(PyIndexError::new_err("no such node"));
        }
        Ok(Model(Kind::Sites(InfiniteSites::new(&tree.0, root))))
    }

    #[staticmethod]
    fn infinite_alleles(copies: Vec<usize>) -> PyResult<Model> {
        InfiniteAlleles::new(&copies).map(|model| Model(Kind::Alleles(model))).map_err(to_python)
    }
}
