//! The sampler, on a proposal whose answers are known.

use coalescent_core::infinite_sites::importance::sampler::{
    Detail, Draws, Event, Means, Parameters, Proposal, Sampler, Scratch, Stop, Target,
};
use coalescent_core::support::random::Rng;
use coalescent_core::{Control, Error, Result};
use rand::RngExt;

/// Draws a uniform time, with the weight e^-1000 · 2·time: the mean weight is e^-1000, the mean time 2/3.
struct Ramp;

impl Proposal for Ramp {
    fn target(&self) -> Target {
        Target { theta: 1.0, growth: 0.0, sample_size: 2, mutations: 0 }
    }

    fn block_size(&self) -> usize {
        50
    }

    fn draw(
        &self,
        count: usize,
        _: Detail,
        rng: &mut Rng,
        _: &mut Scratch,
        draws: &mut Draws,
        _: &Control,
    ) -> Result<()> {
        for _ in 0..count {
            let time: f64 = rng.random();
            draws.log_weights.push((2.0 * time).ln() - 1000.0);
            draws.events.push(Event { node: 0, into: 0, time });
        }
        Ok(())
    }
}

pub fn sampler_at(proposal: &dyn Proposal, thetas: &[f64]) -> Sampler {
    let points: Vec<_> =
        thetas.iter().map(|&theta| Parameters { theta, growth: proposal.target().growth }).collect();
    Sampler::new(proposal, &points, 1, &Control::default()).unwrap()
}

fn run(stop: Stop, threads: usize) -> (Sampler, (f64, f64)) {
    let mut sampler = sampler_at(&Ramp, &[1.0, 3.0]);
    let mut means = Means::new(|events: &[Event]| 1e9 + events[0].time);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| sampler.run(&Ramp, stop, &mut means, &Control::default())).unwrap();
    (sampler, means.estimates()[0])
}

#[test]
fn estimates_and_their_errors_match_the_closed_forms() {
    let draws = 400_003;
    let (sampler, (mean, error)) = run(Stop::after(draws), 2);
    let [own, other] = sampler.curve().points() else { panic!() };
    let root = (draws as f64).sqrt();
    assert_eq!(sampler.draws(), draws);
    assert!((own.sums.log_likelihood() + 1000.0).abs() < 4.0 * own.sums.standard_error());
    assert!((own.sums.standard_error() * root - (1.0_f64 / 3.0).sqrt()).abs() < 0.005);
    assert!((own.sums.ess() / draws as f64 - 0.75).abs() < 0.005);
    assert!((other.sums.log_likelihood() - own.sums.log_likelihood() - 0.5_f64.ln()).abs() < 1e-9);
    assert!(sampler.curve().step_errors()[0] < 1e-7);
    // The variance of the weighted mean is ∫ (2t)² (t - 2/3)² dt = 8/135 per draw.
    assert!((error * root - (8.0_f64 / 135.0).sqrt()).abs() < 0.003);
    assert!((mean - 1e9 - 2.0 / 3.0).abs() < 4.0 * error);
    let largest = own.tail.largest();
    assert!(largest.is_sorted_by(|a, b| a >= b));
    let beyond = (1.0 - (largest[largest.len() - 1] + 1000.0).exp() / 2.0) * draws as f64;
    assert!((beyond - largest.len() as f64).abs() < 4.0 * (largest.len() as f64).sqrt());
}

#[test]
fn the_error_rule_stops_at_the_same_bits_on_any_threads() {
    let stop = Stop { standard_error: Some(0.002), ..Stop::NEVER };
    let outcome = |threads| {
        let (sampler, mean) = run(stop, threads);
        let point = &sampler.curve().points()[0];
        (point.sums.standard_error(), point.sums.log_likelihood(), point.tail.largest(), mean)
    };
    let one = outcome(1);
    assert!((0.0019..=0.002).contains(&one.0));
    assert_eq!(one, outcome(2));
    assert_eq!(one, outcome(7));
}

#[test]
fn a_run_out_of_time_still_has_a_block() {
    assert_eq!(run(Stop { seconds: 0.0, ..Stop::NEVER }, 1).0.draws(), 50);
}

#[test]
fn a_cancelled_run_ends() {
    let (control, mut sampler) = (Control::default(), sampler_at(&Ramp, &[1.0]));
    control.cancel();
    assert!(matches!(sampler.run(&Ramp, Stop::NEVER, &mut (), &control), Err(Error::Cancelled)));
}
