//! The legal moves of many particles, as a rule or a process in Python sees them.

use coalescent_core::Error;
use coalescent_core::infinite_sites::importance::sequential::Particles;
use coalescent_core::infinite_sites::moves::{Batch, Kind, Listed, Offer, Place, Slots, Step};
use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::job;

/// What can be asked of a move, which is given by its place in the list.
pub trait Legal {
    fn len(&self) -> usize;
    /// The tree of haplotypes, or of classes of alleles.
    fn slots(&self) -> &Slots;
    fn has_sites(&self) -> bool;
    fn num_demes(&self) -> usize;
    /// Its haplotype, and its particle.
    fn place(&self, index: usize) -> (usize, usize);
    fn kind(&self, index: usize) -> Kind;
    fn deme(&self, index: usize) -> usize;
    fn coefficient(&self, index: usize) -> f64;
    fn copies(&self, haplotype: usize, particle: usize, deme: usize) -> u32;
    fn carriers(&self, haplotype: usize, particle: usize) -> u32;
    fn lineages(&self, particle: usize) -> u32;
    fn deme_lineages(&self, particle: usize, deme: usize) -> u32;

    /// Names the move in a message.
    fn describe(&self, index: usize) -> String {
        let ((haplotype, particle), kind) = (self.place(index), self.kind(index));
        let event = match kind.taken {
            1 if kind.is_migration() => format!("migration to deme {}", kind.destination),
            1 => "mutation".into(),
            2 => "coalescence".into(),
            taken => format!("merger of {taken}"),
        };
        let deme = if self.num_demes() > 1 { format!(" in deme {}", kind.deme) } else { String::new() };
        let (label, count) =
            (self.slots().labels[haplotype], self.copies(haplotype, particle, kind.deme as usize));
        format!(
            "the {event} at label {label}{deme} (count {count}, {} lineages in all)",
            self.lineages(particle)
        )
    }
}

pub struct SlotMoves {
    pub particles: Particles,
    pub slots: Slots,
    /// (slot, particle)
    pub legal: Vec<(u32, u32)>,
    pub step: fn(Place) -> Step,
    /// Whether a slot is a haplotype, and not a class of alleles with as many copies as its number.
    pub has_sites: bool,
}

impl SlotMoves {
    fn step(&self, index: usize) -> Step {
        let (slot, particle) = self.place(index);
        (self.step)(self.particles.place(&self.slots, slot, particle))
    }
}

impl Legal for SlotMoves {
    fn len(&self) -> usize {
        self.legal.len()
    }

    fn slots(&self) -> &Slots {
        &self.slots
    }

    fn has_sites(&self) -> bool {
        self.has_sites
    }

    fn num_demes(&self) -> usize {
        1
    }

    fn place(&self, index: usize) -> (usize, usize) {
        (self.legal[index].0 as usize, self.legal[index].1 as usize)
    }

    fn kind(&self, index: usize) -> Kind {
        Kind { deme: 0, destination: 0, taken: if self.step(index).is_mutation { 1 } else { 2 } }
    }

    fn deme(&self, _: usize) -> usize {
        0
    }

    fn coefficient(&self, index: usize) -> f64 {
        self.particles.coefficient(self.step(index), self.place(index).1)
    }

    fn copies(&self, slot: usize, particle: usize, _: usize) -> u32 {
        let count = self.particles.counts[slot * self.particles.width + particle];
        if self.has_sites { count } else { count * slot as u32 }
    }

    fn carriers(&self, slot: usize, particle: usize) -> u32 {
        let index = slot * self.particles.width + particle;
        self.particles.counts[index] + self.particles.beyond[index]
    }

    fn lineages(&self, particle: usize) -> u32 {
        self.particles.lineages[particle]
    }

    fn deme_lineages(&self, particle: usize, _: usize) -> u32 {
        self.lineages(particle)
    }
}

pub struct ListedMoves {
    pub model: Listed,
    pub batch: Batch,
}

impl Legal for ListedMoves {
    fn len(&self) -> usize {
        self.batch.offers.len()
    }

    fn slots(&self) -> &Slots {
        self.model.haplotypes()
    }

    fn has_sites(&self) -> bool {
        true
    }

    fn num_demes(&self) -> usize {
        self.model.num_demes()
    }

    fn place(&self, index: usize) -> (usize, usize) {
        let Offer { haplotype, particle, .. } = self.batch.offers[index];
        (haplotype as usize, particle as usize)
    }

    fn kind(&self, index: usize) -> Kind {
        self.model.kind(&self.batch.offers[index])
    }

    fn deme(&self, index: usize) -> usize {
        self.kind(index).deme as usize
    }

    fn coefficient(&self, index: usize) -> f64 {
        self.batch.offers[index].coefficient
    }

    fn copies(&self, haplotype: usize, particle: usize, deme: usize) -> u32 {
        self.model.by_deme(&self.batch.counts, particle, haplotype)[deme]
    }

    fn carriers(&self, haplotype: usize, particle: usize) -> u32 {
        self.model.by_deme(&self.batch.carriers, particle, haplotype).iter().sum()
    }

    fn lineages(&self, particle: usize) -> u32 {
        self.batch.lineages[particle]
    }

    fn deme_lineages(&self, particle: usize, deme: usize) -> u32 {
        self.batch.deme_lineages[particle * self.num_demes() + deme]
    }
}

pub enum Source {
    Slots(SlotMoves),
    Listed(ListedMoves),
}

/// The legal moves of many particles. Each array has a row for each move, and is made when it is asked for.
#[pyclass(frozen)]
pub struct Moves {
    pub source: Source,
    #[pyo3(get)]
    pub theta: f64,
}

/// Evaluates an expression for whichever [`Legal`] the moves are, so that no loop has to ask.
macro_rules! with {
    ($moves:expr, $all:ident => $body:expr) => {
        match &$moves.source {
            Source::Slots($all) => $body,
            Source::Listed($all) => $body,
        }
    };
}

type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Table<'py, T> = Bound<'py, PyArray2<T>>;

/// From a function of a move's index, haplotype and particle.
fn column<'py, T: Element>(
    py: Python<'py>,
    all: &impl Legal,
    value: impl Fn(usize, usize, usize) -> T,
) -> Column<'py, T> {
    let of = |index| {
        let (haplotype, particle) = all.place(index);
        value(index, haplotype, particle)
    };
    Vec::from_iter((0..all.len()).map(of)).into_pyarray(py)
}

/// From a function of a move's haplotype and particle, and of the deme.
fn by_deme<'py>(
    py: Python<'py>,
    all: &impl Legal,
    value: impl Fn(usize, usize, usize) -> u32,
) -> Table<'py, f64> {
    let of = |(index, deme)| {
        let (haplotype, particle) = all.place(index);
        value(haplotype, particle, deme).into()
    };
    Array2::from_shape_fn((all.len(), all.num_demes()), of).into_pyarray(py)
}

/// The column of each haplotype's newest mutation. An edge of the gene tree is named for the later of its two
/// nodes, whichever is the root.
fn site_columns(all: &impl Legal) -> PyResult<Vec<usize>> {
    if !all.has_sites() {
        return Err(job::to_python(Error::Input("the infinite-alleles model has no sites".into())));
    }
    let Slots { toward, labels, .. } = all.slots();
    let site = |(&own, &parent): (&u32, &usize)| own.max(labels[parent]).saturating_sub(1) as usize;
    Ok(labels.iter().zip(toward).map(site).collect())
}

fn site_carriers(all: &impl Legal) -> PyResult<Array2<i64>> {
    let columns = site_columns(all)?;
    let mut table = Array2::zeros((all.len(), columns.len() - 1));
    for (index, mut row) in table.outer_iter_mut().enumerate() {
        let particle = all.place(index).1;
        (1..columns.len())
            .for_each(|haplotype| row[columns[haplotype]] = all.carriers(haplotype, particle).into());
    }
    Ok(table)
}

fn carries(all: &impl Legal) -> PyResult<Array2<bool>> {
    let columns = site_columns(all)?;
    let mut table = Array2::default((all.len(), columns.len() - 1));
    for (index, mut row) in table.outer_iter_mut().enumerate() {
        let mut haplotype = all.place(index).0;
        while haplotype > 0 {
            row[columns[haplotype]] = true;
            haplotype = all.slots().toward[haplotype];
        }
    }
    Ok(table)
}

impl Moves {
    pub fn describe(&self, index: usize) -> String {
        with!(self, all => all.describe(index))
    }

    fn of_kind<'py, T: Element>(&self, py: Python<'py>, value: impl Fn(Kind) -> T) -> Column<'py, T> {
        with!(self, all => column(py, all, |index, _, _| value(all.kind(index))))
    }
}

#[pymethods]
impl Moves {
    fn __len__(&self) -> usize {
        with!(self, all => all.len())
    }

    #[getter]
    fn copies<'py>(&self, py: Python<'py>) -> Column<'py, f64> {
        with!(self, all => column(py, all, |index, own, particle| all.copies(own, particle, all.deme(index)).into()))
    }

    #[getter]
    fn next_copies<'py>(&self, py: Python<'py>) -> Column<'py, f64> {
        with!(self, all => column(py, all, |index, own, particle| {
            all.copies(all.slots().toward[own], particle, all.deme(index)).into()
        }))
    }

    #[getter]
    fn carriers<'py>(&self, py: Python<'py>) -> Column<'py, f64> {
        with!(self, all => column(py, all, |_, own, particle| all.carriers(own, particle).into()))
    }

    #[getter]
    fn lineages<'py>(&self, py: Python<'py>) -> Column<'py, f64> {
        with!(self, all => column(py, all, |_, _, particle| all.lineages(particle).into()))
    }

    #[getter]
    fn coefficient<'py>(&self, py: Python<'py>) -> Column<'py, f64> {
        with!(self, all => column(py, all, |index, _, _| all.coefficient(index)))
    }

    #[getter]
    fn label<'py>(&self, py: Python<'py>) -> Column<'py, i64> {
        with!(self, all => column(py, all, |_, own, _| all.slots().labels[own].into()))
    }

    #[getter]
    fn particle<'py>(&self, py: Python<'py>) -> Column<'py, i64> {
        with!(self, all => column(py, all, |_, _, particle| particle as i64))
    }

    #[getter]
    fn is_mutation<'py>(&self, py: Python<'py>) -> Column<'py, bool> {
        self.of_kind(py, Kind::is_mutation)
    }

    #[getter]
    fn is_migration<'py>(&self, py: Python<'py>) -> Column<'py, bool> {
        self.of_kind(py, Kind::is_migration)
    }

    #[getter]
    fn size<'py>(&self, py: Python<'py>) -> Column<'py, i64> {
        self.of_kind(py, |kind| kind.taken.into())
    }

    #[getter]
    fn deme<'py>(&self, py: Python<'py>) -> Column<'py, i64> {
        self.of_kind(py, |kind| kind.deme.into())
    }

    #[getter]
    fn destination<'py>(&self, py: Python<'py>) -> Column<'py, i64> {
        self.of_kind(py, |kind| kind.destination.into())
    }

    #[getter]
    fn deme_copies<'py>(&self, py: Python<'py>) -> Table<'py, f64> {
        with!(self, all => by_deme(py, all, |own, particle, deme| all.copies(own, particle, deme)))
    }

    #[getter]
    fn deme_next_copies<'py>(&self, py: Python<'py>) -> Table<'py, f64> {
        with!(self, all => by_deme(py, all, |own, particle, deme| all.copies(all.slots().toward[own], particle, deme)))
    }

    #[getter]
    fn deme_lineages<'py>(&self, py: Python<'py>) -> Table<'py, f64> {
        with!(self, all => by_deme(py, all, |_, particle, deme| all.deme_lineages(particle, deme)))
    }

    #[getter]
    fn site_carriers<'py>(&self, py: Python<'py>) -> PyResult<Table<'py, i64>> {
        Ok(with!(self, all => site_carriers(all))?.into_pyarray(py))
    }

    #[getter]
    fn carries<'py>(&self, py: Python<'py>) -> PyResult<Table<'py, bool>> {
        Ok(with!(self, all => carries(all))?.into_pyarray(py))
    }
}
