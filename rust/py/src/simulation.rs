//! The simulator, and the statistics of simulated samples.

use std::io::Write;
use std::sync::Mutex;

use coalescent_core::ms::command::{Action, Command};
use coalescent_core::ms::{self, Layout, Writer};
use coalescent_core::simulation::{self, Sequences, Summariser, Workspace};
use coalescent_core::statistics;
use coalescent_core::support::workers::Workers;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use crate::job::{self, to_python};

fn words(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

#[pyclass(frozen)]
struct Statistics(statistics::Statistics);

#[pymethods]
impl Statistics {
    #[new]
    fn new(samples: Vec<u32>, kinds: Vec<String>) -> PyResult<Statistics> {
        statistics::Statistics::new(&samples, &words(&kinds)).map(Statistics).map_err(to_python)
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        self.0.names.clone()
    }
}

/// A sample's rows, and the positions of its sites.
type Simulated<'py> = (Bound<'py, PyArray2<u8>>, Bound<'py, PyArray1<f64>>);

#[pyclass(frozen)]
struct Simulator {
    simulator: simulation::Simulator,
    writers: Workers<Writer>,
    /// Pieces of text that are done with. Fresh memory would cost more than filling it does.
    spare: Mutex<Vec<Vec<u8>>>,
}

#[pymethods]
impl Simulator {
    #[new]
    fn new(sample_size: usize, flags: Vec<String>, seed: u64, family: u64) -> PyResult<Simulator> {
        let command = Command::parse(sample_size, &words(&flags));
        let simulator = command.and_then(|command| simulation::Simulator::new(command, seed, family));
        Ok(Simulator {
            simulator: simulator.map_err(to_python)?,
            writers: Workers::default(),
            spare: Mutex::default(),
        })
    }

    #[getter]
    fn parameters(&self) -> Vec<String> {
        self.simulator.command.parameters.clone()
    }

    /// The sequences from each deme; NaN for a parameter.
    #[getter]
    fn samples(&self) -> Vec<f64> {
        let command = &self.simulator.command;
        let islands =
            command.find(Action::Islands).map(|flag| command.numbers[flag.start..flag.end - 1].to_vec());
        islands.unwrap_or_else(|| vec![command.sample_size as f64])
    }

    /// Writes replicates to the start of `text`, and returns their length.
    /// `tokens` holds the `tbs` values of them all, with white space between.
    /// The `settled` columns are only echoed.
    fn text<'py>(
        &self,
        py: Python<'py>,
        rows: (u64, usize),
        tokens: &[u8],
        settled: Vec<usize>,
        threads: usize,
        text: &Bound<'py, PyByteArray>,
    ) -> PyResult<usize> {
        let (first, count) = rows;
        let spare = || self.spare.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let pieces = job::run(py, threads, None, |control| {
            let tokens: Vec<&[u8]> =
                tokens.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()).collect();
            let width = self.simulator.command.parameters.len() + settled.len();
            self.writers.map_ranges(count, control, |rows, writer| {
                let mut out = spare().pop().unwrap_or_default();
                out.clear();
                for row in rows {
                    writer.write(
                        &self.simulator,
                        first + row as u64,
                        &tokens[row * width..][..width],
                        &settled,
                        &mut out,
                        control,
                    )?;
                }
                Ok(out)
            })
        })?;
        let length = pieces.iter().map(Vec::len).sum();
        text.resize(text.len().max(length))?;
        // SAFETY: the GIL is held, and no Python code runs while the slice lives.
        let mut rest = unsafe { text.as_bytes_mut() };
        pieces.iter().try_for_each(|piece| rest.write_all(piece))?;
        spare().extend(pieces);
        Ok(length)
    }

    /// A row of statistics for each row of parameters, the first of which is replicate `first`.
    fn statistics<'py>(
        &self,
        py: Python<'py>,
        first: u64,
        parameters: PyReadonlyArray2<f64>,
        statistics: &Statistics,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (parameters, width) =
            (parameters.as_array().as_standard_layout().into_owned(), statistics.0.names.len());
        let (count, given) = parameters.dim();
        let parameters = parameters.into_raw_vec_and_offset().0;
        let pieces = job::run(py, threads, None, |control| {
            Workers::<Summariser>::default().map_ranges(count, control, |rows, summariser| {
                let mut values = vec![0.0; rows.len() * width];
                for (place, row) in rows.enumerate() {
                    let (own, out) =
                        (&parameters[row * given..][..given], &mut values[place * width..][..width]);
                    summariser.summarise(
                        &self.simulator,
                        first + row as u64,
                        own,
                        &statistics.0,
                        out,
                        control,
                    )?;
                }
                Ok(values)
            })
        })?;
        pieces.concat().into_pyarray(py).reshape([count, width])
    }

    /// The sample for each row of parameters.
    fn sequences<'py>(
        &self,
        py: Python<'py>,
        first: u64,
        parameters: Vec<Vec<f64>>,
        threads: usize,
    ) -> PyResult<Vec<Simulated<'py>>> {
        let (simulator, n) = (&self.simulator, self.simulator.command.sample_size);
        let samples = job::run(py, threads, None, |control| {
            Workers::<(Workspace, Sequences)>::default().map(
                parameters.len(),
                control,
                || true,
                |row, (space, sequences)| {
                    simulator.prepare(&parameters[row], space)?;
                    sequences.clear();
                    let add = |scenario: &_, stretch: simulation::Stretch| sequences.add(scenario, &stretch);
                    let mut replicate = simulator.replicate(first + row as u64, space, control, add)?;
                    sequences.place(&mut replicate.rng);
                    let mut rows = Array2::zeros((n, sequences.num_sites()));
                    sequences.write_rows(
                        n,
                        rows.as_slice_mut().unwrap_or_default(),
                        sequences.num_sites(),
                        0,
                    );
                    Ok((rows, sequences.positions.clone()))
                },
            )
        })?;
        Ok(samples
            .into_iter()
            .map(|(rows, positions)| (rows.into_pyarray(py), positions.into_pyarray(py)))
            .collect())
    }
}

#[pyclass]
struct SampleStats(ms::SampleStats);

#[pymethods]
impl SampleStats {
    #[new]
    fn new(table: bool, subsample: Option<usize>) -> SampleStats {
        let layout =
            if table { Layout::Table } else { subsample.map_or(Layout::Labelled, Layout::Subsample) };
        SampleStats(ms::SampleStats::new(layout))
    }

    /// The lines that these bytes complete, and the fault that stopped it if any. No bytes mean the end.
    fn feed<'py>(&mut self, py: Python<'py>, bytes: &[u8]) -> (Bound<'py, PyBytes>, Option<String>) {
        let mut out = vec![];
        let fault = self.0.feed(bytes, &mut out).err().map(|error| error.to_string());
        (PyBytes::new(py, &out), fault)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("STATISTICS", statistics::Statistics::KINDS)?;
    module.add_class::<Statistics>()?;
    module.add_class::<Simulator>()?;
    module.add_class::<SampleStats>()
}
