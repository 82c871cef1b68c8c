//! Turns a replicate's mutations into positions and rows of 0 and 1.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::{Scenario, Stretch};
use crate::support::error::{Result, require};
use crate::support::random::{Rng, exponential};

/// Sequences times sites in one replicate.
const MAX_CELLS: usize = 2_000_000_000;

/// Refuses sequences that are too large. A site's position and links, and the trees' nodes, take room as well.
pub fn require_room(sample_size: usize, sites: usize, nodes: usize) -> Result<()> {
    let cells = sites * (sample_size + 32) + 8 * nodes;
    require!(
        cells <= MAX_CELLS,
        "one replicate's sequences would take over {} GB",
        MAX_CELLS / 1_000_000_000
    );
    Ok(())
}

/// One replicate's sites, gathered tree by tree.
#[derive(Debug, Default)]
pub struct Sequences {
    /// In rising order, from 0 to 1, once placed.
    pub positions: Vec<f64>,
    /// The node above which each site mutated.
    nodes: Vec<u32>,
    /// The trees that have mutations: their part of the locus, their sites, and their ancestors' children.
    trees: Vec<(Range<f64>, Range<usize>)>,
    children: Vec<[u32; 2]>,
    /// The first tip below each node, and the first of the sites on each node's branch with a link to the next.
    tips: Vec<u32>,
    heads: Vec<u32>,
    links: Vec<u32>,
}

impl Sequences {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.trees.clear();
        self.children.clear();
    }

    pub fn num_sites(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, scenario: &Scenario, stretch: &Stretch) -> Result<()> {
        let (first, n) = (self.nodes.len(), stretch.tree.sample_size());
        let end = first + stretch.mutations.iter().map(|&count| count as usize).sum::<usize>();
        if end == first {
            return Ok(());
        }
        require_room(n, end, self.children.len())?;
        // Most branches have few mutations, so writing four whatever the count avoids a mispredicted loop.
        self.nodes.resize(end + 4, 0);
        let mut next = first;
        for (node, &count) in (0..).zip(stretch.mutations) {
            self.nodes[next..next + 4].fill(node);
            if count > 4 {
                self.nodes[next..next + count as usize].fill(node);
            }
            next += count as usize;
        }
        self.nodes.truncate(end);
        self.trees.push((scenario.share(stretch.sites.start)..scenario.share(stretch.sites.end), first..end));
        self.children.extend(&stretch.tree.children);
        Ok(())
    }

    /// Gives each site a uniform position within its tree. Sums of exponentials come sorted, unlike uniforms.
    pub fn place(&mut self, rng: &mut Rng) {
        self.positions.clear();
        for (part, sites) in &self.trees {
            self.nodes[sites.clone()].shuffle(rng);
            let mut sum = 0.0;
            self.positions.extend(sites.clone().map(|_| {
                sum += exponential(rng);
                sum
            }));
            let scale = (part.end - part.start) / (sum + exponential(rng));
            self.positions[sites.clone()]
                .iter_mut()
                .for_each(|position| *position = part.start + scale * *position);
        }
    }

    /// Writes a row for each sequence, `stride` apart, into memory that is filled with `zero`.
    ///
    /// Going down a tree, a node borrows the row of its first tip: one child keeps it, and the other copies it.
    pub fn write_rows(&mut self, sample_size: usize, rows: &mut [u8], stride: usize, zero: u8) {
        const NONE: u32 = u32::MAX;
        self.links.resize(self.nodes.len(), NONE);
        for ((_, sites), children) in self.trees.iter().zip(self.children.chunks(sample_size - 1)) {
            self.tips.clear();
            self.tips.extend(0..sample_size as u32);
            children.iter().for_each(|&[first, _]| self.tips.push(self.tips[first as usize]));
            self.heads.clear();
            self.heads.resize(self.tips.len(), NONE);
            for site in sites.clone() {
                self.links[site] = std::mem::replace(&mut self.heads[self.nodes[site] as usize], site as u32);
            }
            for &pair in children.iter().rev() {
                let [kept, copy] = pair.map(|child| self.tips[child as usize] as usize * stride);
                rows.copy_within(kept + sites.start..kept + sites.end, copy + sites.start);
                for (child, row) in pair.into_iter().zip([kept, copy]) {
                    let mut site = self.heads[child as usize];
                    while site != NONE {
                        rows[row + site as usize] = zero + 1;
                        site = self.links[site as usize];
                    }
                }
            }
        }
    }
}
