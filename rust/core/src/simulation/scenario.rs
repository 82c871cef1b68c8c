//! A command with all of its numbers filled in and checked.

use std::iter::repeat_n;

use crate::ms::command::{Action, Command, Flag, MAX_DEMES};
use crate::support::error::{Result, require};

/// A dated sequence, as it joins its deme on the way back in time.
#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    pub time: f64,
    pub deme: usize,
    pub sequence: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Scenario {
    pub numbers: Vec<f64>,
    /// The changes to the demography, in order. Those without a time come first, at time −1.
    pub changes: Vec<(f64, Flag)>,
    /// The sequences from each deme.
    pub samples: Vec<u32>,
    /// Every sequence, newest first, if the sample is dated.
    pub arrivals: Vec<Arrival>,
    /// With those that splits add.
    pub all_demes: usize,
    pub theta: Option<f64>,
    pub fixed_sites: Option<usize>,
    pub minor_count: u32,
    pub precision: usize,
    pub trees: bool,
    pub times: bool,
    pub sites: u32,
    /// The rates at each link of a crossover and of the start of a conversion tract, and the mean tract.
    pub crossover: f64,
    pub conversion: f64,
    pub tract: f64,
}

impl Scenario {
    pub fn recombines(&self) -> bool {
        self.crossover + self.conversion > 0.0
    }

    /// The share of the locus that so many sites make.
    pub fn share(&self, sites: u32) -> f64 {
        f64::from(sites) / f64::from(self.sites)
    }

    /// Whether `-F` rules out a mutation that so many of the sequences carry.
    pub fn is_rare(&self, carriers: u32, sample_size: u32) -> bool {
        carriers.min(sample_size - carriers) < self.minor_count
    }

    pub fn has_mutations(&self) -> bool {
        self.theta.is_some() || self.fixed_sites.is_some()
    }

    /// Takes one replicate's parameters. The memory is that of an earlier call with the same command, if any.
    pub fn set(&mut self, command: &Command, parameters: &[f64]) -> Result<()> {
        if self.samples.is_empty() {
            self.numbers.clone_from(&command.numbers);
            self.samples.resize(command.demes, command.sample_size as u32);
            (self.sites, self.precision, self.tract) = (2, 4, 1.0);
        }
        command.fill(parameters, &mut self.numbers)?;
        self.changes.clear();
        let (mut rho, mut ratio, mut sampling_times) = (0.0, 0.0, &[][..]);
        for flag in &command.flags {
            let values = &self.numbers[flag.start..flag.end];
            match flag.action {
                Action::Theta => self.theta = Some(values[0]),
                Action::FixedSites => self.fixed_sites = Some(values[0] as usize),
                Action::Trees => self.trees = true,
                Action::Times => self.times = true,
                Action::Precision => self.precision = values[0] as usize,
                Action::MinorCount => self.minor_count = values[0] as u32,
                Action::Recombination => (rho, self.sites) = (values[0], values[1] as u32),
                Action::Conversion => (ratio, self.tract) = (values[0], values[1]),
                Action::SamplingTimes => sampling_times = values,
                _ => self.changes.push((flag.time.map_or(-1.0, |time| self.numbers[time]), *flag)),
            }
            if flag.action == Action::Islands {
                self.samples.iter_mut().zip(values).for_each(|(size, &value)| *size = value as u32);
            }
        }
        // As in ms, `-s 0` beside `-t` counts as not given.
        self.fixed_sites = self.fixed_sites.filter(|&sites| sites > 0 || self.theta.is_none());
        let links = f64::from(self.sites - 1);
        (self.crossover, self.conversion) = (rho / links, ratio * if rho > 0.0 { rho } else { 1.0 } / links);
        if !self.changes.is_sorted_by(|a, b| a.0 <= b.0) {
            self.changes.sort_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)));
        }

        let (sampled, n) =
            (self.samples.iter().map(|&size| size as usize).sum::<usize>(), command.sample_size);
        require!(sampled == n, "the sample sizes in -I add up to {sampled}, not {n}");
        require!(self.minor_count as usize <= n / 2, "-F must be at most half the sample size");
        if !sampling_times.is_empty() {
            let demes =
                self.samples.iter().enumerate().flat_map(|(deme, &size)| repeat_n(deme, size as usize));
            let arrivals = (0..).zip(demes).zip(sampling_times);
            self.arrivals.clear();
            self.arrivals.extend(arrivals.map(|((sequence, deme), &time)| Arrival { time, deme, sequence }));
            self.arrivals.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
        self.check_demes(command.demes)
    }

    fn check_demes(&mut self, mut demes: usize) -> Result<()> {
        for &(time, Flag { name, action, start, end, .. }) in &self.changes {
            let named = match action {
                Action::DemeGrowth | Action::DemeSize | Action::Split => &self.numbers[start..start + 1],
                Action::OneMigration | Action::Join => &self.numbers[start..start + 2],
                _ => &[],
            };
            let (time, size) = (time.max(0.0), end - start);
            for &deme in named {
                require!(
                    deme <= demes as f64,
                    "{name} names deme {deme}, but at time {time} there are only {demes}"
                );
            }
            require!(named.len() < 2 || named[0] != named[1], "{name} needs two different demes");
            let fits = action != Action::Matrix || size == demes * demes;
            require!(
                fits,
                "{name} has a matrix for {} demes, but at time {time} there are {demes}",
                size.isqrt()
            );
            demes += usize::from(action == Action::Split);
        }
        require!(demes <= MAX_DEMES, "there may be {MAX_DEMES} demes at most");
        self.all_demes = demes;
        Ok(())
    }
}
