//! The pairwise homoplasy index (Bruen, Philippe & Bryant 2006), as a permutation test for recombination.
//!
//! Recombination makes distant sites conflict more than neighbours; recurrent mutation does not.

use multiversion::multiversion;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::sites::{ALLELES, Carriers, Sites};
use crate::support::error::require;
use crate::support::random::stream;
use crate::{Control, Result};

/// Orders of the sites that are scored together, one in each SIMD lane.
const LANES: usize = 32;

/// For each site, the earlier sites with which its score is not 0, and those scores.
type Scores = Vec<Vec<(u16, u8)>>;

/// The extra changes that two sites need on their best tree: the independent cycles in the bipartite graph
/// of the allele combinations seen, which is edges − vertices + components.
fn score(a: &Carriers, b: &Carriers) -> u8 {
    if a.alleles() == 2 && b.alleles() == 2 {
        return a.conflicts(b).into();
    }
    let mut component: [usize; 2 * ALLELES] = std::array::from_fn(|vertex| vertex);
    let mut cycles = 0;
    for i in 0..a.alleles() {
        for j in (0..b.alleles()).filter(|&j| a.meets(i, b, j)) {
            let (from, to) = (component[i], component[ALLELES + j]);
            cycles += u8::from(from == to);
            component = component.map(|label| if label == from { to } else { label });
        }
    }
    cycles
}

/// In each lane, the sum of the scores of pairs whose places are at most `window` apart.
#[multiversion(targets("x86_64+avx2"))]
fn nearby_scores(scores: &Scores, places: &[[i16; LANES]], window: i16) -> [u64; LANES] {
    let mut totals = [0; LANES];
    for (earlier, here) in scores.iter().zip(places) {
        // A score is at most 9, so 16 bits hold the sum of this many.
        for part in earlier.chunks(4096) {
            let mut sums = [0u16; LANES];
            for &(other, score) in part {
                let there = &places[usize::from(other)];
                for lane in 0..LANES {
                    sums[lane] += u16::from((here[lane] - there[lane]).abs() <= window) * u16::from(score);
                }
            }
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += u64::from(sum));
        }
    }
    totals
}

/// The p-value of the sites' order among random ones, or `None` if no pair conflicts.
/// `sites` are the informative ones, and neighbours lie within a tenth of their number.
pub fn p_value(sites: &Sites, shuffles: usize, seed: u64, control: &Control) -> Result<Option<f64>> {
    let carriers: Vec<_> = sites.iter().map(Carriers::new).collect();
    let m = carriers.len();
    require!(m <= i16::MAX as usize, "the test for recombination takes at most {} sites", i16::MAX);
    let score_earlier = |(i, site): (usize, &Carriers)| {
        control.check()?;
        let all = carriers[..i].iter().enumerate().map(|(j, other)| (j as u16, score(site, other)));
        Ok(all.filter(|&(_, score)| score > 0).collect())
    };
    let scores: Scores = carriers.par_iter().enumerate().map(score_earlier).collect::<Result<_>>()?;
    if scores.iter().all(Vec::is_empty) {
        return Ok(None);
    }

    let window = (m as f64 / 10.0).round().max(1.0) as i16;
    let in_order: Vec<_> = (0..m as i16).map(|place| [place; LANES]).collect();
    let observed = nearby_scores(&scores, &in_order, window)[0];
    let count_as_low = |batch: usize| {
        control.check()?;
        let mut rng = stream(seed, batch as u64);
        let (mut places, mut order) = (in_order.clone(), Vec::from_iter(0..m as i16));
        for lane in 0..LANES {
            order.shuffle(&mut rng);
            places.iter_mut().zip(&order).for_each(|(lanes, &place)| lanes[lane] = place);
        }
        let totals = nearby_scores(&scores, &places, window);
        Ok(totals.iter().take(shuffles - batch * LANES).filter(|&&total| total <= observed).count())
    };
    let as_low = (0..shuffles.div_ceil(LANES)).into_par_iter().map(count_as_low).sum::<Result<usize>>()?;
    Ok(Some((1 + as_low) as f64 / (1 + shuffles) as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_counts_cycles() {
        for (a, b, cycles) in [
            ("0011", "0101", 1),
            ("0011", "0001", 0),
            ("001122", "011220", 1),
            ("000111222", "012012012", 4),
            ("00112233", "01012323", 2),
        ] {
            let sites: Vec<_> = Sites::parse(&[a, b]).iter().map(Carriers::new).collect();
            assert_eq!(score(&sites[0], &sites[1]), cycles, "{a} {b}");
        }
    }

    #[test]
    fn two_blocks_of_sites_give_the_exact_p_value() {
        // Of the 20 arrangements of three sites from each tree, only 2 have a single conflicting neighbour.
        let sites = Sites::parse(&["0011", "0011", "0011", "0101", "0101", "0101"]);
        let p = p_value(&sites, 99_999, 1, &Control::default()).unwrap().unwrap();
        assert!((p - 0.1).abs() < 4.0 * (0.1 * 0.9 / 1e5f64).sqrt(), "{p}");
    }

    #[test]
    fn the_worst_order_gives_one_and_compatible_sites_give_nothing() {
        let p = |sites: &[&str]| p_value(&Sites::parse(sites), 99, 1, &Control::default()).unwrap();
        assert_eq!(p(&["0011", "0101", "0011", "0101"]), Some(1.0));
        assert_eq!(p(&["0011", "1100"]), None);
    }
}
