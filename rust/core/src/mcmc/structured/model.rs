//! Which parameter sets each rate, and the rates that follow from their values.

use crate::mcmc::prior::{Prior, Specification};
use crate::support::error::{Result, require};

pub const MOST_DEMES: usize = 32;

/// Parameters are named by their place in `priors`. Several demes, or several routes, may share one.
#[derive(Debug, Clone)]
pub struct Model {
    pub priors: Vec<Prior>,
    /// The θ of each deme and then, with a split, that of their ancestor.
    pub sizes: Vec<usize>,
    /// The deme that a lineage leaves going back, the one that it enters, and the 4Nm of that route.
    pub routes: Vec<[usize; 3]>,
    pub split: Option<usize>,
    /// For the priors of κ and α, and for the first genealogies.
    pub specification: Specification,
}

impl Model {
    /// Without the ancestral one, whose index this is.
    pub fn demes(&self) -> usize {
        self.sizes.len() - usize::from(self.split.is_some())
    }

    pub fn log_prior(&self, logs: &[f64]) -> f64 {
        self.priors.iter().zip(logs).map(|(prior, &log)| prior.log_density(log)).sum()
    }

    pub fn check(&self) -> Result<()> {
        require!(
            self.sizes.len() > 1 && (2..=MOST_DEMES).contains(&self.demes()),
            "the chain takes from 2 to {MOST_DEMES} populations"
        );
        require!(
            self.routes.iter().all(|&[from, to, _]| from != to && from.max(to) < self.demes()),
            "a route must join two populations"
        );
        require!(self.split.is_none() || self.demes() == 2, "a split is between two populations");
        let mut named = self.sizes.iter().chain(self.routes.iter().map(|route| &route[2])).chain(&self.split);
        require!(
            named.all(|&index| self.priors.get(index).is_some_and(Prior::is_free)),
            "each parameter needs a prior with a range"
        );
        Ok(())
    }
}

/// The rates of one lineage or pair. Each list has an entry for the ancestral deme, with or without a split.
#[derive(Debug, Clone)]
pub struct Demography {
    pub demes: usize,
    /// Infinite if there is none.
    pub split: f64,
    pub mergers: Vec<f64>,
    /// From the deme of the row to that of the column, going back.
    pub migration: Vec<Vec<f64>>,
    pub exits: Vec<f64>,
}

impl Demography {
    pub fn new(model: &Model, logs: &[f64]) -> Self {
        let demes = model.demes();
        let mut demography = Demography {
            demes,
            split: f64::INFINITY,
            mergers: vec![0.0; demes + 1],
            migration: vec![vec![0.0; demes]; demes + 1],
            exits: vec![0.0; demes + 1],
        };
        demography.set(model, logs);
        demography
    }

    pub fn set(&mut self, model: &Model, logs: &[f64]) {
        self.split = model.split.map_or(f64::INFINITY, |index| logs[index].exp());
        for (rate, &size) in self.mergers.iter_mut().zip(&model.sizes) {
            *rate = 2.0 * (-logs[size]).exp();
        }
        self.exits.fill(0.0);
        for &[from, to, index] in &model.routes {
            self.migration[from][to] = 0.5 * self.mergers[from] * logs[index].exp();
            self.exits[from] += self.migration[from][to];
        }
    }
}
