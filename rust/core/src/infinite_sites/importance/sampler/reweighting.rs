//! Turns a draw's weight at the proposal's parameters into its weights at others.

use multiversion::multiversion;

use super::{Detail, Draws, Proposal, Scratch, Target};
use crate::support::error::require;
use crate::support::lanes::{LANES, Lanes, exp, min, row_by_row};
use crate::support::random::stream;
use crate::{Control, Result};

/// Draws from which the stretch for each point is chosen.
const PILOT_DRAWS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Parameters {
    pub theta: f64,
    pub growth: f64,
}

/// Points are handled in groups of [`LANES`].
pub enum Reweighting {
    /// The proposal's own point is the only one.
    None,
    /// At constant size the order of events has probability θ^mutations · Π 1/(k − 1 + θ), over events with k
    /// lineages, times factors free of θ. Times drop out, which keeps far more of the ESS. For each group, this
    /// holds the change in log weight from an event with k lineages, and at k = 0 what all draws share.
    ByOrder(Vec<Vec<Lanes>>),
    /// With growth, times matter. All of a genealogy's times are stretched by one factor, chosen to suit the point.
    ByTime { own: Box<Stretched>, groups: Vec<Stretched> },
}

/// For each lane, the log density of a stretched genealogy, as a function of the unstretched times.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stretched {
    constant: [f64; LANES],
    theta: [f64; LANES],
    growth: [f64; LANES],
    stretch: [f64; LANES],
}

impl Stretched {
    fn new(target: Target, points: &[Parameters], log_stretches: [f64; LANES]) -> Stretched {
        let (mut all, events) = (Stretched::default(), (target.sample_size - 1 + target.mutations) as f64);
        for (lane, log_stretch) in log_stretches.into_iter().enumerate() {
            let (point, stretch) = (points[lane.min(points.len() - 1)], log_stretch.exp());
            all.constant[lane] = events * log_stretch + target.mutations as f64 * point.theta.ln();
            // So slight a growth changes nothing, and spares a special case.
            (all.theta[lane], all.growth[lane], all.stretch[lane]) =
                (point.theta * stretch, point.growth * stretch + 1e-200, stretch);
        }
        all
    }
}

/// From the coalescence times, youngest first. The branches' length is their sum with the oldest twice, and the
/// i-th oldest ends 2i pairs.
#[multiversion(targets = "simd")]
fn log_density(at: &Stretched, times: &[f64]) -> Lanes {
    let (mut waits, sum) = ([0.0; LANES], times.iter().sum::<f64>());
    let inverses = at.growth.map(f64::recip);
    for (rank, &time) in (1..).zip(times.iter().rev()) {
        row_by_row();
        for lane in 0..LANES {
            let x = min(at.growth[lane] * time, 200.0);
            let (series, exact) =
                (time * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x / 24.0))), (exp(x) - 1.0) * inverses[lane]);
            waits[lane] += f64::from(2 * rank) * if x < 0.01 { series } else { exact };
        }
    }
    let length = sum + times[times.len() - 1];
    Lanes(std::array::from_fn(|i| {
        at.constant[i] - at.theta[i] * length + at.growth[i] * sum - at.stretch[i] * waits[i]
    }))
}

impl Reweighting {
    pub fn new(
        proposal: &dyn Proposal,
        points: &[Parameters],
        seed: u64,
        control: &Control,
    ) -> Result<Reweighting> {
        let target = proposal.target();
        let own = Parameters { theta: target.theta, growth: target.growth };
        require!(!points.is_empty(), "no θ was given");
        let is_legal = |point: &Parameters| {
            point.theta > 0.0 && point.growth >= 0.0 && (point.theta + point.growth).is_finite()
        };
        require!(points.iter().all(is_legal), "θ must be positive, and growth not negative");
        if points == [own] {
            return Ok(Reweighting::None);
        }
        if target.growth == 0.0 && points.iter().all(|point| point.growth == 0.0) {
            return Ok(Reweighting::ByOrder(
                points.chunks(LANES).map(|group| by_order(target, group)).collect(),
            ));
        }
        let mut pilot = Draws::default();
        proposal.draw(
            PILOT_DRAWS,
            Detail::Times,
            &mut stream(seed, u64::MAX),
            &mut Scratch::default(),
            &mut pilot,
            control,
        )?;
        require!(!pilot.coalescence_times.is_empty(), "this proposal cannot handle growth");
        let groups =
            points.chunks(LANES).map(|group| best_stretch(target, group, &pilot.coalescence_times)).collect();
        Ok(Reweighting::ByTime { own: Box::new(Stretched::new(target, &[own], [0.0; LANES])), groups })
    }

    pub fn detail(&self) -> Detail {
        match self {
            Reweighting::None => Detail::Weights,
            Reweighting::ByOrder(_) => Detail::Lineages,
            Reweighting::ByTime { .. } => Detail::Times,
        }
    }

    /// For each group of points and each draw, the change in log weight.
    #[inline(always)]
    pub fn changes(&self, draws: &Draws) -> Vec<Lanes> {
        let count = draws.log_weights.len();
        match self {
            Reweighting::None => vec![Lanes::default(); count],
            Reweighting::ByOrder(tables) => {
                let (mutations, mut changes) =
                    (draws.mutation_lineages.len() / count, Vec::with_capacity(tables.len() * count));
                for (table, draw) in tables.iter().flat_map(|table| (0..count).map(move |draw| (table, draw)))
                {
                    let mut sum = table[0].0;
                    for &k in &draws.mutation_lineages[draw * mutations..][..mutations] {
                        row_by_row();
                        sum.iter_mut().zip(&table[k as usize].0).for_each(|(sum, term)| *sum += term);
                    }
                    changes.push(Lanes(sum));
                }
                changes
            }
            Reweighting::ByTime { own, groups } => {
                let each = || draws.coalescence_times.chunks(draws.coalescence_times.len() / count);
                let before: Vec<f64> = each().map(|times| log_density(own, times).0[0]).collect();
                let change = |group, (times, before): (&[f64], &f64)| {
                    Lanes(log_density(group, times).0.map(|after| after - before))
                };
                groups
                    .iter()
                    .flat_map(|group| each().zip(&before).map(move |draw| change(group, draw)))
                    .collect()
            }
        }
    }
}

fn by_order(target: Target, group: &[Parameters]) -> Vec<Lanes> {
    let mut rows = vec![Lanes::default(); target.sample_size + 1];
    for (lane, point) in group.iter().enumerate() {
        rows[0].0[lane] = target.mutations as f64 * (point.theta / target.theta).ln();
        for k in 2..rows.len() {
            let others = k as f64 - 1.0;
            rows[k].0[lane] = ((others + target.theta) / (others + point.theta)).ln();
            rows[0].0[lane] += rows[k].0[lane];
        }
    }
    rows
}

/// The stretch under which the pilot's genealogies are most probable, by bisection on the slope of a concave sum.
fn best_stretch(target: Target, group: &[Parameters], pilot: &[f64]) -> Stretched {
    let total = |log_stretches: [f64; LANES]| {
        let at = Stretched::new(target, group, log_stretches);
        let densities = pilot.chunks(target.sample_size - 1).map(|times| log_density(&at, times).0);
        densities.fold([0.0; LANES], |sum, each| std::array::from_fn(|lane| sum[lane] + each[lane]))
    };
    let (mut best, mut step) = ([0.0; LANES], 8.0);
    while step > 2e-4 {
        let (here, beyond) = (total(best), total(best.map(|x| x + 1e-4)));
        // Where the rate of coalescence has hit its cap, the slope is only rounding.
        let rises = |lane: usize| beyond[lane] > here[lane] && here[lane] > -1e30;
        best = std::array::from_fn(|lane| best[lane] + if rises(lane) { step } else { -step });
        step /= 2.0;
    }
    Stretched::new(target, group, best)
}
