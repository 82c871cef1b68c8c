//! Conflicts, exact sums and importance sampling.

mod collectors;
mod data;
mod exact;
mod model;
mod moves;
mod process;
mod python_rule;
mod sampling;
mod step_rules;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    data::register(module)?;
    exact::register(module)?;
    module.add_class::<model::Model>()?;
    module.add_class::<moves::Moves>()?;
    module.add_class::<process::Process>()?;
    step_rules::register(module)?;
    sampling::register(module)
}
