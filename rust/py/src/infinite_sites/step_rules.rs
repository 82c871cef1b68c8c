//! The sequential proposals.

use std::sync::Arc;

use coalescent_core::infinite_sites::exact::recursion::Subgraph;
use coalescent_core::infinite_sites::importance::sampler::{RootChances, RootMixture, RootedProposal};
use coalescent_core::infinite_sites::importance::sequential::{
    DeIorioGriffiths, Egt, Exact, Huw, Sd, Sequential, StepRule,
};
use coalescent_core::infinite_sites::moves::{InfiniteAlleles, InfiniteSites, Listed, SlotModel};
use coalescent_core::tree::Shapes;
use coalescent_core::{Control, Error, Result};
use pyo3::prelude::*;

use super::process::Process;
use super::python_rule::InPython;
use super::sampling::Proposal;
use crate::job;
use crate::tree::Tree;

#[derive(FromPyObject)]
enum Rule {
    Named(String),
    Function(Py<PyAny>),
}

#[derive(FromPyObject)]
enum Data {
    Alleles(Vec<usize>),
    Sites(Tree),
}

/// An engine of any model and rule.
trait Engine: RootedProposal {
    fn score(&self, root: usize, labels: &[u32], control: &Control) -> Result<f64>;
}

impl<M: SlotModel, R: StepRule<M>> Engine for Sequential<M, R> {
    fn score(&self, root: usize, labels: &[u32], control: &Control) -> Result<f64> {
        Sequential::score(self, root, labels, control)
    }
}

struct Builder<'a, M> {
    models: Vec<M>,
    subgraph: Option<Subgraph>,
    theta: f64,
    control: &'a Control,
}

impl<M: SlotModel + 'static> Builder<'_, M>
where
    InPython: StepRule<M>,
{
    fn with_any(self, rule: Rule) -> Result<Arc<dyn Engine>> {
        let theta = self.theta;
        match rule {
            Rule::Function(function) => self.with(InPython { function, theta }),
            Rule::Named(name) if name == "egt" => self.with(Egt),
            Rule::Named(name) if name == "sd" => self.with(Sd),
            Rule::Named(name) => {
                Err(Error::Input(format!("'{name}' is for infinite sites; use 'egt' or 'sd'")))
            }
        }
    }

    fn with(self, rule: impl StepRule<M> + 'static) -> Result<Arc<dyn Engine>> {
        let Some(subgraph) = self.subgraph else {
            return Ok(Arc::new(Sequential::new(self.models, self.theta, rule)?));
        };
        let rule = Exact::new(&self.models, subgraph, self.theta, rule, self.control)?;
        Ok(Arc::new(Sequential::new(self.models, self.theta, rule)?))
    }
}

fn over_roots(
    rooted: Arc<dyn RootedProposal>,
    classes: Vec<Vec<usize>>,
    seed: u64,
    control: &Control,
) -> Result<Proposal> {
    let chances = RootChances::fit(classes, &*rooted, seed, control)?;
    Ok(Proposal(Arc::new(RootMixture { rooted, chances })))
}

/// A proposal under a process, for a tree and the sequences in each deme, node by node.
#[pyfunction]
fn process_proposal(
    py: Python<'_>,
    data: (Tree, Vec<u32>),
    process: &Process,
    rule: Rule,
    theta: f64,
    seed: u64,
    threads: usize,
) -> PyResult<Proposal> {
    job::run(py, threads, None, |control| {
        let (Tree(tree), counts) = data;
        let models = Listed::every_root(&tree, &counts, &process.law)?;
        // Roots that look alike with the demes pooled may differ with them apart.
        let classes = (0..models.len()).map(|root| vec![root]).collect();
        let rooted: Arc<dyn RootedProposal> = match (rule, process.structured.clone()) {
            (Rule::Function(function), _) => {
                Arc::new(Sequential::new(models, theta, InPython { function, theta })?)
            }
            (Rule::Named(name), _) if name == "egt" => Arc::new(Sequential::new(models, theta, Egt)?),
            (Rule::Named(name), _) if name != "sd" => {
                return Err(Error::Input(format!("no rule is called '{name}'")));
            }
            (_, Some(structured)) => Arc::new(Sequential::new(models, theta, DeIorioGriffiths(structured))?),
            (_, None) => Arc::new(Sequential::new(models, theta, Sd)?),
        };
        over_roots(rooted, classes, seed, control)
    })
}

#[pyclass(frozen)]
struct Stepper {
    engine: Arc<dyn Engine>,
    root_classes: Vec<Vec<usize>>,
}

#[pymethods]
impl Stepper {
    /// `exact` gives the most copies, lineages and bytes of the subgraph that is sampled exactly.
    #[new]
    fn new(
        py: Python<'_>,
        data: Data,
        rule: Rule,
        exact: Option<(u32, u32, usize)>,
        theta: f64,
        threads: usize,
    ) -> PyResult<Stepper> {
        let subgraph = exact.map(|(copies, lineages, bytes)| Subgraph { copies, lineages, bytes });
        job::run(py, threads, None, |control| match data {
            Data::Alleles(copies) => {
                let engine =
                    Builder { models: vec![InfiniteAlleles::new(&copies)?], subgraph, theta, control }
                        .with_any(rule)?;
                Ok(Stepper { engine, root_classes: vec![vec![0]] })
            }
            Data::Sites(Tree(tree)) => {
                let builder = Builder { models: InfiniteSites::every_root(&tree)?, subgraph, theta, control };
                let engine = match rule {
                    Rule::Named(name) if name == "huw" => builder.with(Huw::new(tree.sample_size(), theta)?),
                    rule => builder.with_any(rule),
                };
                Ok(Stepper { engine: engine?, root_classes: Shapes::new(&tree).root_classes() })
            }
        })
    }

    fn proposal(&self, py: Python<'_>, seed: u64, threads: usize) -> PyResult<Proposal> {
        job::run(py, threads, None, |control| {
            over_roots(self.engine.clone(), self.root_classes.clone(), seed, control)
        })
    }

    fn score(&self, py: Python<'_>, root: usize, labels: Vec<u32>) -> PyResult<f64> {
        job::run(py, 1, None, |control| self.engine.score(root, &labels, control))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Stepper>()?;
    module.add_function(wrap_pyfunction!(process_proposal, module)?)
}
