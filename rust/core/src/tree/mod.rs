//! The gene tree of a sample that obeys the infinite-sites model, and the timed genealogy.

mod genealogy;
mod shapes;

pub use genealogy::{Genealogy, MutatedGenealogy, Substitution};
pub use shapes::{Shape, Shapes};

use crate::support::error::{Result, require};

/// Each node is a haplotype, sampled or not, and each edge is one mutation.
///
/// Parents come before their children, and the mutation on the edge above node `v` is called `v` too.
/// Node 0 is the ancestor if the tree is rooted; otherwise any node may be.
#[derive(Debug, Clone)]
pub struct GeneTree {
    counts: Vec<usize>,
    /// For every node but 0, the first is its parent.
    neighbours: Vec<Vec<usize>>,
    rooted: bool,
}

impl GeneTree {
    /// `parents[v - 1]` is the parent of node `v`, and `counts[v]` the number of sequences at it.
    pub fn new(parents: &[usize], counts: &[usize], rooted: bool) -> Result<GeneTree> {
        require!(counts.len() == parents.len() + 1, "a gene tree has one node more than it has mutations");
        let mut neighbours = vec![vec![]; counts.len()];
        for (node, &parent) in (1..).zip(parents) {
            require!(parent < node, "node {node} of the gene tree comes before its parent");
            neighbours[node].push(parent);
            neighbours[parent].push(node);
        }
        let varies = |node: usize| counts[node] > 0 || neighbours[node].len() > 1;
        require!((0..counts.len()).all(varies), "a site of the gene tree does not vary in the sample");
        let size = counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count));
        require!(size.is_some_and(|n| (2..1 << 31).contains(&n)), "a sample has 2 to 2^31 sequences");
        Ok(GeneTree { counts: counts.to_vec(), neighbours, rooted })
    }

    pub fn sample_size(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn num_mutations(&self) -> usize {
        self.counts.len() - 1
    }

    /// The coalescences and mutations in any genealogy of the sample.
    pub fn num_events(&self) -> usize {
        self.sample_size() - 1 + self.num_mutations()
    }

    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    pub fn neighbours(&self, node: usize) -> &[usize] {
        &self.neighbours[node]
    }

    /// The neighbours of a node that lie further from node 0.
    pub fn children(&self, node: usize) -> &[usize] {
        &self.neighbours[node][node.min(1)..]
    }

    pub fn is_rooted(&self) -> bool {
        self.rooted
    }
}
