//! The scanner of VCF records.

use coalescent_core::io::{Columns, Scanner};
use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::job::to_python;

#[pyclass]
struct VcfScanner {
    scanner: Scanner,
    num_samples: usize,
}

#[pymethods]
impl VcfScanner {
    #[new]
    fn new(samples: Vec<String>, header_lines: usize, contig: Option<String>, region: (f64, f64)) -> Self {
        VcfScanner {
            num_samples: samples.len(),
            scanner: Scanner::new(samples, header_lines, contig, region),
        }
    }

    /// The fields of a `coalescent.io.vcf.records.Columns` for each contig in these lines.
    fn scan<'py>(
        &mut self,
        py: Python<'py>,
        text: &[u8],
        is_last: bool,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let contigs = py.detach(|| self.scanner.scan(text, is_last)).map_err(to_python)?;
        contigs.into_iter().map(|columns| fields(py, columns, self.num_samples)).collect()
    }
}

fn fields(py: Python<'_>, columns: Columns, num_samples: usize) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    let shape = [columns.positions.len(), num_samples, 2];
    fields.set_item("contig", columns.contig)?;
    fields.set_item("positions", columns.positions.into_pyarray(py))?;
    fields.set_item("widths", columns.widths.into_pyarray(py))?;
    fields.set_item("kinds", columns.kinds.into_pyarray(py))?;
    fields.set_item("references", columns.references.into_pyarray(py))?;
    fields.set_item("cells", columns.cells.into_pyarray(py).reshape(shape)?)?;
    fields.set_item("phase_sets", columns.phase_sets)?;
    fields.set_item("indel_heterozygote", columns.indel_heterozygote)?;
    fields.set_item("failed_records", columns.failed_records)?;
    fields.set_item("failed_calls", columns.failed_calls)?;
    Ok(fields)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<VcfScanner>()
}
