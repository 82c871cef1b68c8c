//! A short tree of the haplotypes, and the changes that each site needs on it.

use std::ops::Range;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::fitch::{FitchTree, Port};
use super::sites::Sites;
use crate::support::error::require;
use crate::support::random::{Rng, stream};
use crate::{Control, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub site: usize,
    /// The ranks of the haplotypes that descend from the change.
    pub carriers: Range<usize>,
    pub from: u8,
    pub to: u8,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reconstruction {
    /// Each haplotype's place among the leaves, in an order that keeps every clade together.
    pub ranks: Vec<usize>,
    /// In order of site. Their number is the tree's length.
    pub changes: Vec<Change>,
}

/// The shortest tree from `starts` random-order stepwise additions, each improved by subtree pruning and
/// regrafting (SPR) until no move shortens it. Changes are directed away from the haplotype `root`.
pub fn search(
    sites: &Sites,
    root: usize,
    starts: u64,
    seed: u64,
    control: &Control,
) -> Result<Reconstruction> {
    require!(sites.haplotypes() >= 2, "a parsimony search needs two haplotypes");
    require!(root < sites.haplotypes() && starts > 0, "a parsimony search needs a root and a start");
    let unlinked = FitchTree::new(sites);
    let run = |start| {
        let mut tree = unlinked.clone();
        add_stepwise(&mut tree, sites.haplotypes(), &mut stream(seed, start), control)?;
        rearrange(&mut tree, control)?;
        reconstruct(&tree, sites, root, control)
    };
    let found = (0..starts).into_par_iter().map(run).collect::<Result<Vec<_>>>()?;
    Ok(found.into_iter().min_by_key(|tree| tree.changes.len()).expect("at least one start"))
}

fn add_stepwise(tree: &mut FitchTree, leaves: usize, rng: &mut Rng, control: &Control) -> Result<()> {
    let mut order = Vec::from_iter(0..leaves);
    order.shuffle(rng);
    tree.link(order[0], order[1]);
    for (&leaf, stem) in order[2..].iter().zip(tree.inner_ports().step_by(3)) {
        control.check()?;
        tree.link(leaf, stem);
        let edge = tree.best_edge(stem, order[0]);
        tree.graft(stem, edge);
    }
    Ok(())
}

fn rearrange(tree: &mut FitchTree, control: &Control) -> Result<()> {
    let ports = tree.inner_ports();
    let mut since_move = 0;
    for stem in ports.clone().cycle() {
        control.check()?;
        let home = tree.prune(stem);
        let edge = tree.best_edge(stem, home);
        tree.graft(stem, edge);
        since_move = if edge == home { since_move + 1 } else { 0 };
        if since_move == ports.len() {
            break;
        }
    }
    Ok(())
}

/// A node of the tree as rooted at a leaf.
struct Node {
    /// The port that faces the root.
    port: Port,
    parent: usize,
    leaves: Range<usize>,
}

/// Every node in preorder, from the leaf `root`.
fn preorder(tree: &FitchTree, root: usize) -> Vec<Node> {
    let mut nodes = vec![Node { port: root, parent: 0, leaves: 0..1 }];
    let (mut pending, mut rank) = (vec![(tree.mate(root), 0)], 1);
    while let Some((port, parent)) = pending.pop() {
        let first = rank;
        match tree.siblings(port) {
            Some(forks) => pending.extend(forks.map(|fork| (tree.mate(fork), nodes.len()))),
            None => rank += 1,
        }
        nodes.push(Node { port, parent, leaves: first..rank });
    }
    for index in (2..nodes.len()).rev() {
        let (parent, end) = (nodes[index].parent, nodes[index].leaves.end);
        nodes[parent].leaves.end = nodes[parent].leaves.end.max(end);
    }
    nodes
}

/// Fitch's two passes. A node keeps its parent's allele if its set allows, and else takes the lowest.
fn reconstruct(tree: &FitchTree, sites: &Sites, root: usize, control: &Control) -> Result<Reconstruction> {
    const ANY: u8 = 0b1111;
    let nodes = preorder(tree, root);
    let (mut sets, mut changes) = (vec![0u8; nodes.len()], Vec::new());
    for (site, alleles) in sites.iter().enumerate() {
        control.check()?;
        for (set, node) in sets.iter_mut().zip(&nodes) {
            *set = alleles.get(node.port).map_or(ANY, |allele| 1 << allele);
        }
        for (index, node) in nodes.iter().enumerate().skip(2).rev() {
            let (a, b) = (sets[node.parent], sets[index]);
            sets[node.parent] = if a & b != 0 { a & b } else { a | b };
        }
        for (index, node) in nodes.iter().enumerate().skip(1) {
            let inherited = sets[node.parent];
            if sets[index] & inherited != 0 {
                sets[index] = inherited;
            } else {
                let (from, to) = (inherited.trailing_zeros() as u8, sets[index].trailing_zeros() as u8);
                sets[index] = 1 << to;
                changes.push(Change { site, carriers: node.leaves.clone(), from, to });
            }
        }
    }
    let mut ranks = vec![0; sites.haplotypes()];
    for node in nodes.iter().filter(|node| node.port < sites.haplotypes()) {
        ranks[node.port] = node.leaves.start;
    }
    Ok(Reconstruction { ranks, changes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    fn length(tree: &FitchTree, sites: &Sites) -> usize {
        reconstruct(tree, sites, 0, &Control::default()).unwrap().changes.len()
    }

    /// The least length over every way of adding the leaves from `leaf` on.
    fn exhaustive(tree: &FitchTree, sites: &Sites, leaf: usize) -> usize {
        if leaf == sites.haplotypes() {
            return length(tree, sites);
        }
        let stem = sites.haplotypes() + 3 * (leaf - 2);
        let edges = (0..leaf).chain(sites.haplotypes()..stem).filter(|&port| port < tree.mate(port));
        let grown = edges.map(|edge| {
            let mut tree = tree.clone();
            tree.link(leaf, stem);
            tree.graft(stem, edge);
            exhaustive(&tree, sites, leaf + 1)
        });
        grown.min().unwrap()
    }

    #[test]
    fn finds_the_shortest_of_all_small_trees() {
        for seed in 0..30 {
            let sites = Sites::random(2 + seed as usize % 6, 12, 2 + seed as u8 % 3, seed);
            let mut tree = FitchTree::new(&sites);
            tree.link(0, 1);
            let found = search(&sites, 0, 10, 1, &Control::default()).unwrap();
            assert_eq!(found.changes.len(), exhaustive(&tree, &sites, 2), "seed {seed}");
        }
    }

    #[test]
    fn no_single_move_shortens_the_result() {
        // More sites than one block holds, and lengths from the plain passes, not from the kept sets.
        let (sites, control) = (Sites::random(14, 300, 4, 3), Control::default());
        let mut tree = FitchTree::new(&sites);
        add_stepwise(&mut tree, 14, &mut stream(1, 0), &control).unwrap();
        let before = length(&tree, &sites);
        rearrange(&mut tree, &control).unwrap();
        let after = length(&tree, &sites);
        assert!(after < before);
        for stem in tree.inner_ports() {
            let mut pruned = tree.clone();
            let home = pruned.prune(stem);
            let mut pending = vec![home, pruned.mate(home)];
            while let Some(port) = pending.pop() {
                for edge in pruned.siblings(port).into_iter().flatten() {
                    let mut moved = pruned.clone();
                    moved.graft(stem, edge);
                    assert!(length(&moved, &sites) >= after);
                    pending.push(pruned.mate(edge));
                }
            }
        }
    }

    #[test]
    fn the_changes_give_back_the_haplotypes() {
        let (sites, root) = (Sites::random(40, 30, 4, 5), 7);
        let found = search(&sites, root, 2, 1, &Control::default()).unwrap();
        for (site, alleles) in sites.iter().enumerate() {
            for (rank, &expected) in found.ranks.iter().zip(alleles) {
                let path = found.changes.iter().filter(|c| c.site == site && c.carriers.contains(rank));
                let reached = path.fold(alleles[root], |allele, change| {
                    assert_eq!(change.from, allele);
                    change.to
                });
                assert_eq!(reached, expected);
            }
        }
    }

    #[test]
    fn stops_when_cancelled() {
        let control = Control::default();
        control.cancel();
        assert!(matches!(search(&Sites::random(9, 9, 2, 1), 0, 1, 1, &control), Err(Error::Cancelled)));
    }
}
