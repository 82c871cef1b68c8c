//! The structured coalescent: demes, their changes through time, and the loop over events.

use rand::RngExt;

use super::scenario::Scenario;
use crate::Control;
use crate::ms::command::{Action, Flag};
use crate::support::error::{Error, Result, require};
use crate::support::lanes;
use crate::support::random::{Rng, exponential};
use crate::tree::Genealogy;

/// Events between looks at the [`Control`], and at whether the lineages can still meet.
const PATIENCE: u32 = 1 << 14;
const MAX_EVENTS: u32 = 1_000_000_000;

/// What lineages are, and what becomes of them.
pub trait Lineages {
    /// Starts the lineage of a sequence, which takes the sequence's number.
    fn sample(&mut self, sequence: u32, deme: usize, time: f64);

    /// The parent of two lineages, unless nothing is left to follow in it.
    fn coalesce(&mut self, a: u32, b: u32, time: f64) -> Option<u32>;

    /// The total rate at which lineages split in two.
    fn splitting_rate(&self) -> f64 {
        0.0
    }

    /// Splits a lineage, picked by a point within that rate. Returns the deme and the new lineage, if one arose.
    fn split(&mut self, _point: f64, _rng: &mut Rng) -> Result<Option<(usize, u32)>> {
        Ok(None)
    }

    fn moved(&mut self, _lineage: u32, _deme: usize) {}
}

/// Without recombination, a lineage is just a node.
impl Lineages for Genealogy {
    #[inline(always)]
    fn sample(&mut self, sequence: u32, _deme: usize, time: f64) {
        self.times[sequence as usize] = time;
    }

    #[inline(always)]
    fn coalesce(&mut self, a: u32, b: u32, time: f64) -> Option<u32> {
        Some(self.add(a, b, time))
    }
}

#[derive(Debug, Clone, Default)]
struct Deme {
    lineages: Vec<u32>,
    /// One over the size at the time `since`.
    inverse_size: f64,
    since: f64,
    growth: f64,
    /// The rate at which one lineage leaves.
    emigration: f64,
    /// The rate of the events that do not change with time: coalescences, and then with migrations too.
    steady: [f64; 2],
}

impl Deme {
    fn inverse_size_at(&self, time: f64) -> f64 {
        match self.growth {
            0.0 => self.inverse_size,
            growth => self.inverse_size * (growth * (time - self.since)).exp(),
        }
    }

    fn set_growth(&mut self, growth: f64, time: f64) {
        (self.inverse_size, self.since, self.growth) = (self.inverse_size_at(time), time, growth);
    }

    fn pairs(&self) -> f64 {
        let lineages = self.lineages.len() as i32 as f64;
        lineages * (lineages - 1.0)
    }

    /// The time of the next coalescence under growth, which may be never.
    fn growing_wait(&self, time: f64, rng: &mut Rng) -> f64 {
        // In logs, since the size may have passed the range of a float.
        let log_rate = self.growth * (time - self.since);
        let scaled = self.growth * exponential(rng) / (self.pairs() * self.inverse_size);
        if log_rate.abs() < 200.0 {
            let scaled = scaled * lanes::exp(-log_rate);
            return if scaled > -1.0 { time + scaled.ln_1p() / self.growth } else { f64::INFINITY };
        }
        if self.growth > 0.0 { time } else { f64::INFINITY }
    }

    fn update(&mut self) {
        let coalescence = if self.growth == 0.0 { self.pairs() * self.inverse_size } else { 0.0 };
        self.steady = [coalescence, coalescence + self.lineages.len() as i32 as f64 * self.emigration];
    }
}

/// An index below `count`, from 32 random bits. Chances are uneven by `count` / 2^32 at most.
fn pick(bits: u32, count: usize) -> usize {
    ((u64::from(bits) * count as u64) >> 32) as usize
}

#[derive(Debug, Clone, Default)]
pub struct Demography {
    demes: Vec<Deme>,
    /// The demes so far; the rest await their split.
    count: usize,
    /// Backwards rates, from the row's deme to the column's.
    migration: Vec<f64>,
    /// With those that are yet to be sampled.
    lineages: usize,
    any_growth: bool,
}

impl Demography {
    /// Follows the sample back until no lineage is left to coalesce.
    pub fn run(
        &mut self,
        scenario: &Scenario,
        all: &mut impl Lineages,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<()> {
        self.start(scenario, all);
        let (mut time, mut changes, mut events) = (0.0_f64, &scenario.changes[..], 0_u32);
        let mut arrivals = &scenario.arrivals[..];
        while self.lineages > 1 {
            // A sequence is sampled before any change at the same time, which then acts on it too.
            while let Some((arrival, rest)) = arrivals.split_first().filter(|(first, _)| first.time <= time) {
                self.demes[arrival.deme].lineages.push(arrival.sequence);
                all.sample(arrival.sequence, arrival.deme, time);
                arrivals = rest;
            }
            while let Some(((_, flag), rest)) = changes.split_first().filter(|(change, _)| change.0 <= time) {
                self.change(flag, &scenario.numbers[flag.start..flag.end], time, all, rng);
                changes = rest;
            }
            self.refresh();
            let end = changes.first().map_or(f64::INFINITY, |change| change.0);
            let end = arrivals.first().map_or(end, |arrival| end.min(arrival.time));
            while self.lineages > 1 && time < end {
                time = self.event(time, end, all, rng)?;
                events += 1;
                if events % PATIENCE == 0 {
                    control.check()?;
                    require!(
                        events < MAX_EVENTS,
                        "one replicate has over {MAX_EVENTS} events; lower the rates"
                    );
                    time = if end == f64::INFINITY && !self.can_meet(time) { f64::INFINITY } else { time };
                }
            }
            if time == f64::INFINITY {
                return Err(self.never());
            }
        }
        Ok(())
    }

    fn start(&mut self, scenario: &Scenario, all: &mut impl Lineages) {
        self.demes.resize_with(scenario.all_demes, Deme::default);
        self.migration.clear();
        self.migration.resize(scenario.all_demes.pow(2), 0.0);
        (self.count, self.lineages) = (scenario.samples.len(), 0);
        for (index, deme) in self.demes.iter_mut().enumerate() {
            let (first, size) = (self.lineages as u32, scenario.samples.get(index).copied().unwrap_or(0));
            deme.lineages.clear();
            if scenario.arrivals.is_empty() {
                deme.lineages.extend(first..first + size);
                (first..first + size).for_each(|sequence| all.sample(sequence, index, 0.0));
            }
            (deme.inverse_size, deme.since, deme.growth) = (1.0, 0.0, 0.0);
            self.lineages += size as usize;
        }
    }

    fn change(&mut self, flag: &Flag, values: &[f64], time: f64, all: &mut impl Lineages, rng: &mut Rng) {
        let (count, stride) = (self.count, self.demes.len());
        let (deme, last) = (|place: usize| values[place] as usize - 1, values[values.len() - 1]);
        let chosen = match flag.action {
            Action::DemeGrowth | Action::DemeSize => deme(0)..deme(0) + 1,
            _ => 0..count,
        };
        match flag.action {
            Action::Growth | Action::DemeGrowth => {
                self.demes[chosen].iter_mut().for_each(|deme| deme.set_growth(last, time))
            }
            Action::Size | Action::DemeSize => {
                for deme in &mut self.demes[chosen] {
                    // A size that is set at the start keeps its growth.
                    (deme.inverse_size, deme.growth) =
                        (1.0 / last, if flag.time.is_some() { 0.0 } else { deme.growth });
                }
            }
            Action::Islands | Action::Migration | Action::Matrix => {
                let even = last / (count - 1).max(1) as f64;
                for (from, row) in self.migration.chunks_mut(stride).take(count).enumerate() {
                    for (to, rate) in row[..count].iter_mut().enumerate().filter(|&(to, _)| to != from) {
                        *rate = if flag.action == Action::Matrix { values[from * count + to] } else { even };
                    }
                }
            }
            Action::OneMigration => self.migration[deme(0) * stride + deme(1)] = last,
            Action::Split => {
                self.count += 1;
                self.transfer(deme(0), count, all, || rng.random::<f64>() >= last);
            }
            Action::Join => {
                self.transfer(deme(0), deme(1), all, || true);
                self.migration[deme(0)..].iter_mut().step_by(stride).for_each(|rate| *rate = 0.0);
            }
            _ => unreachable!("{} does not change the demography", flag.name),
        }
    }

    fn transfer(&mut self, from: usize, to: usize, all: &mut impl Lineages, mut goes: impl FnMut() -> bool) {
        let mut lineages = std::mem::take(&mut self.demes[from].lineages);
        for lineage in lineages.extract_if(.., |_| goes()) {
            self.demes[to].lineages.push(lineage);
            all.moved(lineage, to);
        }
        self.demes[from].lineages = lineages;
    }

    fn refresh(&mut self) {
        let stride = self.demes.len();
        self.any_growth = false;
        for (index, deme) in self.demes[..self.count].iter_mut().enumerate() {
            deme.emigration = self.migration[index * stride..][..stride].iter().sum();
            self.any_growth |= deme.growth != 0.0;
            deme.update();
        }
    }

    /// Carries out the next event and returns its time, or returns `end` if that comes first.
    #[inline(always)]
    fn event(&mut self, now: f64, end: f64, all: &mut impl Lineages, rng: &mut Rng) -> Result<f64> {
        let demes = &self.demes[..self.count];
        let (steady, splitting) =
            (demes.iter().map(|deme| deme.steady[1]).sum::<f64>(), all.splitting_rate());
        let total = steady + splitting;
        let mut time = if total > 0.0 { now + exponential(rng) / total } else { f64::INFINITY };
        let mut growing = None;
        for (index, deme) in demes.iter().enumerate().take(if self.any_growth { self.count } else { 0 }) {
            let own =
                if deme.growth != 0.0 && deme.lineages.len() > 1 { deme.growing_wait(now, rng) } else { end };
            if own < time.min(end) {
                (time, growing) = (own, Some(index));
            }
        }
        if time >= end {
            return Ok(end);
        }
        if let Some(deme) = growing {
            self.coalesce(deme, time, all, rng);
            return Ok(time);
        }
        if !total.is_finite() {
            return Err(Error::Input(
                "a deme has shrunk, or a rate has grown, beyond the range of a float".into(),
            ));
        }
        let point = if self.count == 1 && splitting == 0.0 { 0.0 } else { rng.random::<f64>() * total };
        if point >= steady {
            if let Some((deme, lineage)) = all.split(point - steady, rng)? {
                self.demes[deme].lineages.push(lineage);
                self.demes[deme].update();
                self.lineages += 1;
            }
            return Ok(time);
        }
        // The same sums as in `steady`, so rounding cannot pick a deme without events. No branch depends on them.
        let (mut sum, mut before, mut deme) = (0.0, 0.0, 0);
        for each in demes {
            sum += each.steady[1];
            deme += usize::from(sum <= point);
            before = if sum <= point { sum } else { before };
        }
        let [coalescence, both] = demes[deme].steady;
        if point - before < coalescence || coalescence == both {
            self.coalesce(deme, time, all, rng);
        } else {
            self.migrate(deme, all, rng);
        }
        Ok(time)
    }

    #[inline(always)]
    fn coalesce(&mut self, index: usize, time: f64, all: &mut impl Lineages, rng: &mut Rng) {
        let (deme, bits) = (&mut self.demes[index], rng.random::<u64>());
        let a = deme.lineages.swap_remove(pick(bits as u32, deme.lineages.len()));
        let place = pick((bits >> 32) as u32, deme.lineages.len());
        self.lineages -= 1;
        match all.coalesce(a, deme.lineages[place], time) {
            Some(parent) => {
                deme.lineages[place] = parent;
                all.moved(parent, index);
            }
            None => {
                deme.lineages.swap_remove(place);
                self.lineages -= 1;
            }
        }
        deme.update();
    }

    #[inline(always)]
    fn migrate(&mut self, from: usize, all: &mut impl Lineages, rng: &mut Rng) {
        let stride = self.demes.len();
        let deme = &mut self.demes[from];
        let lineage = deme.lineages.swap_remove(pick(rng.random(), deme.lineages.len()));
        deme.update();
        let (point, mut sum, mut to) = (rng.random::<f64>() * deme.emigration, 0.0, 0);
        for rate in &self.migration[from * stride..][..stride - 1] {
            sum += rate;
            to += usize::from(sum <= point);
        }
        self.demes[to].lineages.push(lineage);
        self.demes[to].update();
        all.moved(lineage, to);
    }

    /// Whether, with no change to come, there is a deme that all lineages can reach and coalesce in.
    fn can_meet(&self, time: f64) -> bool {
        let stride = self.demes.len();
        let hopeful = |deme: &Deme| deme.growth >= 0.0 || deme.inverse_size_at(time) / -deme.growth > 1e-20;
        let mut common: Vec<bool> = self.demes.iter().map(hopeful).collect();
        let mut seen_from = vec![usize::MAX; stride];
        for start in (0..stride).filter(|&deme| !self.demes[deme].lineages.is_empty()) {
            // Once a deme that can meet the others is reached, so is all that lies beyond it.
            let (mut stack, mut joins_earlier) = (vec![start], false);
            seen_from[start] = start;
            while let Some(from) = stack.pop().filter(|_| !joins_earlier) {
                for to in (0..stride).filter(|&to| self.migration[from * stride + to] > 0.0) {
                    joins_earlier |= to < start && !self.demes[to].lineages.is_empty();
                    stack.extend((std::mem::replace(&mut seen_from[to], start) != start).then_some(to));
                }
            }
            common.iter_mut().zip(&seen_from).for_each(|(all, &seen)| *all &= joins_earlier || seen == start);
        }
        common.contains(&true)
    }

    fn never(&self) -> Error {
        Error::Input(if self.demes[..self.count].iter().any(|deme| deme.growth < 0.0) {
            "lineages can never meet, as a deme grows without bound into the past; end its negative growth"
                .into()
        } else {
            "lineages can never meet: no migration or join (-ej) brings their demes together".into()
        })
    }
}
