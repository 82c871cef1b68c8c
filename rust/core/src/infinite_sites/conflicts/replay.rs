//! What parsimony misses: a gene tree's mutations are dealt to sites that can repeat, and then sought again.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::parsimony::{Change, search};
use super::sites::Sites;
use crate::support::error::require;
use crate::support::random::{Rng, stream};
use crate::tree::GeneTree;
use crate::{Control, Result};

/// With bases numbered as in ACGT, a transition flips the higher bit alone.
const TRANSITION: u8 = 2;

/// How mutations fall on sites.
#[derive(Debug, Clone, Copy)]
pub struct Recurrence {
    /// Of Ewens' urn: after j mutations, the next is at a new site with odds of this to j.
    pub concentration: f64,
    /// The share of mutations that are transitions.
    pub transitions: f64,
}

/// Sums over replays. The vectors have an entry for each mutation of the tree, and mean its edge.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub dealt: Vec<usize>,
    pub found: Vec<usize>,
    /// Among the changes found, the pairs that share a site, and the transitions.
    pub pairs: usize,
    pub transitions: usize,
}

/// Replays the tree `count` times. Each edge gets one of the two whole numbers around its entry of `lengths`.
pub fn replay(
    tree: &GeneTree,
    lengths: &[f64],
    recurrence: Recurrence,
    count: u64,
    seed: u64,
    control: &Control,
) -> Result<Tally> {
    require!(lengths.len() == tree.num_mutations(), "a replay needs a length for each edge");
    let clades = clades(tree);
    let one = |index| once(&clades, lengths, recurrence, &mut stream(seed, index), control);
    let empty = || Tally { dealt: vec![0; lengths.len()], found: vec![0; lengths.len()], ..Tally::default() };
    (0..count).into_par_iter().map(one).try_reduce(empty, |mut sum, more| {
        sum.dealt.iter_mut().zip(more.dealt).for_each(|(sum, more)| *sum += more);
        sum.found.iter_mut().zip(more.found).for_each(|(sum, more)| *sum += more);
        Ok(Tally { pairs: sum.pairs + more.pairs, transitions: sum.transitions + more.transitions, ..sum })
    })
}

/// The haplotypes below each node, numbered in preorder. Node 0 is one, even where it is only a known root.
fn clades(tree: &GeneTree) -> Vec<Range<usize>> {
    let own = |node: usize| usize::from(node == 0 || tree.counts()[node] > 0);
    let mut sizes = vec![0; tree.counts().len()];
    for node in (0..sizes.len()).rev() {
        sizes[node] = own(node) + tree.children(node).iter().map(|&child| sizes[child]).sum::<usize>();
    }
    let mut clades = vec![0..sizes[0]; sizes.len()];
    for node in 0..sizes.len() {
        let mut start = clades[node].start + own(node);
        for &child in tree.children(node) {
            clades[child] = start..start + sizes[child];
            start += sizes[child];
        }
    }
    clades
}

fn once(
    clades: &[Range<usize>],
    lengths: &[f64],
    recurrence: Recurrence,
    rng: &mut Rng,
    control: &Control,
) -> Result<Tally> {
    let (haplotypes, clades) = (clades[0].len(), &clades[1..]);
    let dealt: Vec<usize> = lengths.iter().map(|length| (length + rng.random::<f64>()) as usize).collect();
    let hits = deal(&dealt, recurrence.concentration, rng);
    let mut alleles = vec![0u8; haplotypes * hits.len()];
    for (site, edges) in alleles.chunks_mut(haplotypes).zip(&hits) {
        for &edge in edges {
            let transition = rng.random::<f64>() < recurrence.transitions;
            let flip = if transition { TRANSITION } else { 1 + 2 * u8::from(rng.random::<bool>()) };
            site[clades[edge].clone()].iter_mut().for_each(|allele| *allele ^= flip);
        }
    }
    let tree = search(&Sites::new(haplotypes, alleles)?, 0, 1, rng.random(), control)?;
    let (mut found, mut pairs) = (vec![0; lengths.len()], 0);
    for changes in tree.changes.chunk_by(|a, b| a.site == b.site) {
        pairs += changes.len() * (changes.len() - 1) / 2;
        for change in changes {
            found[source(change, &hits[change.site], clades, &tree.ranks)] += 1;
        }
    }
    let transitions = tree.changes.iter().filter(|change| change.from ^ change.to == TRANSITION).count();
    Ok(Tally { dealt, found, pairs, transitions })
}

/// For each site, the edges of its mutations, in random order.
fn deal(dealt: &[usize], concentration: f64, rng: &mut Rng) -> Vec<Vec<usize>> {
    let mut edges: Vec<usize> = (0..).zip(dealt).flat_map(|(edge, &count)| vec![edge; count]).collect();
    edges.shuffle(rng);
    let (mut hits, mut sites): (Vec<Vec<usize>>, Vec<usize>) = (vec![], vec![]);
    for edge in edges {
        let earlier = (rng.random::<f64>() * (sites.len() as f64 + concentration)) as usize;
        let site = sites.get(earlier).copied().unwrap_or_else(|| {
            hits.push(vec![]);
            hits.len() - 1
        });
        hits[site].push(edge);
        sites.push(site);
    }
    hits
}

/// Of the edges on which a site mutated, the one whose haplotypes differ least from a found change's.
fn source(change: &Change, edges: &[usize], clades: &[Range<usize>], ranks: &[usize]) -> usize {
    if let [only] = edges {
        return *only;
    }
    let mut carriers = vec![0];
    for rank in ranks {
        carriers.push(carriers[carriers.len() - 1] + usize::from(change.carriers.contains(rank)));
    }
    let difference = |&edge: &usize| {
        let Range { start, end } = clades[edge];
        change.carriers.len() + (end - start) - 2 * (carriers[end] - carriers[start])
    };
    edges.iter().copied().min_by_key(difference).expect("a site that changed has mutated")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(tree: &GeneTree, lengths: &[f64], concentration: f64, count: u64) -> Tally {
        let recurrence = Recurrence { concentration, transitions: 1.0 };
        replay(tree, lengths, recurrence, count, 1, &Control::default()).unwrap()
    }

    #[test]
    fn nothing_is_lost_where_no_site_repeats() {
        let tree = GeneTree::new(&[0, 1, 1, 0, 4], &[3, 0, 1, 2, 0, 1], false).unwrap();
        let tally = run(&tree, &[2.0, 1.0, 3.0, 4.0, 0.0], 1e18, 10);
        assert_eq!((&tally.dealt[..], tally.pairs), (&[20, 10, 30, 40, 0][..], 0));
        assert_eq!(tally.found, tally.dealt);
    }

    #[test]
    fn two_transitions_on_one_edge_cancel_as_often_as_they_share_a_site() {
        let (count, same) = (40_000.0, 1.0 / (1.0 + 3.0));
        let tally = run(&GeneTree::new(&[0], &[1, 1], false).unwrap(), &[2.0], 3.0, count as u64);
        let lost = (tally.dealt[0] - tally.found[0]) as f64 / 2.0 / count;
        assert!((lost - same).abs() < 4.0 * (same * (1.0 - same) / count).sqrt(), "{lost}");
    }

    #[test]
    fn any_two_mutations_share_a_site_as_in_ewens_formula() {
        let (count, mutations, concentration) = (4_000, 30.0, 9.0);
        let pairs = |index| {
            let hits = deal(&[10, 20], concentration, &mut stream(2, index));
            hits.iter().map(|edges| (edges.len() * (edges.len() - 1)) as f64).sum::<f64>()
        };
        let pairs: Vec<f64> = (0..count).map(pairs).collect();
        let mean = pairs.iter().sum::<f64>() / count as f64;
        let error = pairs.iter().map(|each| (each - mean).powi(2)).sum::<f64>().sqrt() / count as f64;
        assert!((mean - mutations * (mutations - 1.0) / (1.0 + concentration)).abs() < 4.0 * error);
    }
}
