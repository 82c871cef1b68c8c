//! The module `coalescent._core`: each binding converts, calls the core, and converts back.

mod infinite_sites;
mod io;
mod job;
mod mcmc;
mod simulation;
mod statistics;
mod tree;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    infinite_sites::register(module)?;
    io::register(module)?;
    mcmc::register(module)?;
    simulation::register(module)?;
    statistics::register(module)?;
    // PyO3 lists every name here, which the stub would have to repeat.
    module.delattr("__all__")
}
