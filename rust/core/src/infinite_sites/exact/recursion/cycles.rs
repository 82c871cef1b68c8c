//! Migration keeps a configuration at its level, so the values there are the solution of a linear system.

use rayon::prelude::*;

use super::Level;
use crate::support::error::require;
use crate::{Control, Error, Result};

/// The relative error that is allowed in each value.
const TOLERANCE: f64 = 1e-12;

/// Rates of decay that agree this closely differ only by rounding.
const ROUNDING: f64 = 1e-14;

/// Below 1, so that a ring of demes cannot make the terms oscillate.
const RELAXATION: f64 = 0.95;

const MAX_SWEEPS: usize = 200_000;

/// On entry `logs` hold the log of what each configuration gets from lower levels, and on return its whole value.
pub fn settle(level: &Level, logs: &mut [f64], control: &Control) -> Result<()> {
    let (blocks, places) = blocks(level);
    let solve_block = |members: &Vec<u32>| {
        let shift = members.iter().fold(f64::MIN, |most, &member| most.max(logs[member as usize]));
        let given = members.iter().map(|&member| (logs[member as usize] - shift).exp()).collect();
        let (mut ends, mut entries) = (vec![], vec![]);
        for &member in members {
            let within = level.edges(member as usize).filter(|edge| edge.descent == 0);
            entries.extend(within.filter_map(|edge| Some((places[edge.step.to as usize], edge.listed?))));
            ends.push(entries.len());
        }
        Ok(solve(&ends, &entries, given, control)?.into_iter().map(|value| shift + value.ln()).collect())
    };
    let solved: Vec<Vec<f64>> = blocks.par_iter().map(solve_block).collect::<Result<_>>()?;
    for (&member, log) in blocks.iter().flatten().zip(solved.into_iter().flatten()) {
        logs[member as usize] = log;
    }
    Ok(())
}

/// The sets of configurations that migration connects, and each configuration's place in its set.
fn blocks(level: &Level) -> (Vec<Vec<u32>>, Vec<u32>) {
    let count = level.num_configurations();
    let mut leaders: Vec<usize> = (0..count).collect();
    let find = |leaders: &mut [usize], mut member: usize| {
        while leaders[member] != member {
            leaders[member] = leaders[leaders[member]];
            member = leaders[member];
        }
        member
    };
    for from in 0..count {
        for edge in level.edges(from).filter(|edge| edge.descent == 0) {
            let (a, b) = (find(&mut leaders, from), find(&mut leaders, edge.step.to as usize));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let (mut blocks, mut block_of, mut places) = (Vec::<Vec<u32>>::new(), vec![0; count], vec![]);
    for member in 0..count {
        let leader = find(&mut leaders, member);
        if leader == member {
            block_of[leader] = blocks.len();
            blocks.push(vec![]);
        }
        let block = &mut blocks[block_of[leader]];
        places.push(block.len() as u32);
        block.push(member as u32);
    }
    (blocks, places)
}

/// Solves x = `given` + P x, where row i of P is the (column, value) `entries` up to `ends[i]`.
///
/// Each sweep of Gauss and Seidel's method adds a term to a series. Nothing is subtracted, so a tiny value is as
/// accurate as a large one. No later term decays faster or slower than the extremes of the latest, which bounds
/// the tail; and once those agree it is a geometric series, so fast migration takes no more sweeps than slow.
fn solve(ends: &[usize], entries: &[(u32, f64)], mut given: Vec<f64>, control: &Control) -> Result<Vec<f64>> {
    let (mut terms, mut sums) = (vec![0.0; ends.len()], vec![0.0; ends.len()]);
    for _ in 0..MAX_SWEEPS {
        control.check()?;
        let (mut least, mut most, mut start) = (f64::INFINITY, 0.0_f64, 0);
        for (row, &end) in ends.iter().enumerate() {
            let inflow: f64 = entries[start..end].iter().map(|&(to, value)| value * terms[to as usize]).sum();
            let term =
                RELAXATION * (inflow + std::mem::take(&mut given[row])) + (1.0 - RELAXATION) * terms[row];
            if term > f64::MIN_POSITIVE {
                let decay = term / terms[row];
                (least, most) = (least.min(decay), most.max(decay));
            }
            (terms[row], start) = (term, end);
            sums[row] += term;
        }
        if most == 0.0 {
            return Ok(sums);
        }
        require!(
            least < 1.0 || most.is_infinite(),
            "the moves' coefficients are too large: their sum has no end"
        );
        if most < 1.0 {
            let (short, long) = (least / (1.0 - least), most / (1.0 - most));
            let is_close =
                |(term, sum): (&f64, &f64)| term * (long - short) <= TOLERANCE * (sum + term * short);
            if most - least < ROUNDING || terms.iter().zip(&sums).all(is_close) {
                return Ok(terms
                    .iter()
                    .zip(&sums)
                    .map(|(term, sum)| sum + term * (short + long) / 2.0)
                    .collect());
            }
        }
    }
    Err(Error::Input(
        "the exact sum does not settle, as some rates of migration are many thousand times others; treat \
         populations that exchange migrants so freely as one"
            .into(),
    ))
}
