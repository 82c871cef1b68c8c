//! Moves the sizes and the rates of migration, with the genealogies held.

use super::model::Model;
use super::tally::Tally;
use crate::mcmc::draw::Draw;
use crate::support::random::Rng;

/// A kind of event. Its rate is inverse to a size and, for a migration, in proportion to a 4Nm.
struct Term {
    demes: [usize; 2],
    size: usize,
    flow: Option<usize>,
    count: f64,
    expected: f64,
}

/// Parameters that are multiplied by one factor, with the terms whose rates rise by it and those that fall.
struct Direction {
    parameters: Vec<usize>,
    rising: Vec<usize>,
    falling: Vec<usize>,
}

pub struct Parameters {
    pub logs: Vec<f64>,
    terms: Vec<Term>,
    directions: Vec<Direction>,
}

impl Parameters {
    pub fn new(model: &Model, logs: Vec<f64>) -> Self {
        let term = |from: usize, to, flow| Term {
            demes: [from, to],
            size: model.sizes[from],
            flow,
            count: 0.0,
            expected: 0.0,
        };
        let mergers = (0..model.sizes.len()).map(|deme| term(deme, deme, None));
        let migrations = model.routes.iter().map(|&[from, to, flow]| term(from, to, Some(flow)));
        let terms: Vec<Term> = mergers.chain(migrations).collect();
        // Where migrations outnumber mergers they pin 4Nm/θ, so a size also moves with the flows into it.
        let with_flows = |sizes: &[usize]| {
            let flows = terms.iter().filter(|term| sizes.contains(&term.size)).filter_map(|term| term.flow);
            let mut parameters: Vec<usize> = sizes.iter().copied().chain(flows).collect();
            parameters.sort_unstable();
            parameters.dedup();
            parameters
        };
        let present = &model.sizes[..model.demes()];
        let mut sets: Vec<Vec<usize>> =
            terms.iter().map(|term| vec![term.flow.unwrap_or(term.size)]).collect();
        sets.extend(present.chunks(1).map(with_flows).filter(|set| {
            terms
                .iter()
                .all(|term| set.contains(&term.size) || term.flow.is_none_or(|flow| !set.contains(&flow)))
        }));
        sets.push(with_flows(present));
        sets.sort_unstable();
        sets.dedup();
        let direction = |parameters: Vec<usize>| {
            let power = |term: &Term| {
                let has = |parameter: usize| i32::from(parameters.contains(&parameter));
                term.flow.map_or(0, has) - has(term.size)
            };
            let [rising, falling] =
                [1, -1].map(|sign| (0..terms.len()).filter(|&index| power(&terms[index]) == sign).collect());
            Direction { parameters, rising, falling }
        };
        let directions = sets.into_iter().map(direction).collect();
        Parameters { logs, terms, directions }
    }

    pub fn update(&mut self, model: &Model, tally: &Tally, rng: &mut Rng) {
        let Parameters { logs, terms, directions } = self;
        for term in terms.iter_mut() {
            let [from, to] = term.demes;
            term.count = tally.count(from, to);
            let exposure =
                term.flow.map_or(2.0 * tally.pair_times[from], |flow| logs[flow].exp() * tally.lengths[from]);
            term.expected = exposure.max(0.0) * (-logs[term.size]).exp();
        }
        for Direction { parameters, rising, falling } in directions.iter() {
            let [[up_count, up], [down_count, down]] = [rising, falling].map(|indices| {
                indices
                    .iter()
                    .map(|&index| &terms[index])
                    .fold([0.0; 2], |[count, expected], term| [count + term.count, expected + term.expected])
            });
            let (power, events) = (up_count - down_count, up_count + down_count);
            let density = |shift: f64| {
                let priors =
                    parameters.iter().map(|&index| model.priors[index].log_density(logs[index] + shift));
                let factor = shift.exp();
                priors.sum::<f64>() + power * shift - up * factor - down / factor
            };
            // A jump to the far side of the mode goes twice as far as an independent draw would.
            let shift = if events > 8.0 && rng.below(8) > 0 {
                let root = (power * power + 4.0 * up * down).sqrt();
                let mode =
                    if power > 0.0 { (power + root) / (2.0 * up) } else { 2.0 * down / (root - power) };
                let mirrored = 2.0 * mode.ln();
                if rng.accept(density(mirrored) - density(0.0)) { mirrored } else { 0.0 }
            } else {
                rng.slice(0.0, 10.0 / (1.0 + events).sqrt(), density)
            };
            parameters.iter().for_each(|&index| logs[index] += shift);
            let factor = shift.exp();
            rising.iter().for_each(|&index| terms[index].expected *= factor);
            falling.iter().for_each(|&index| terms[index].expected /= factor);
        }
    }
}
