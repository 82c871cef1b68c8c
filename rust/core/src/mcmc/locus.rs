//! The chain's state at one locus.

use std::sync::Arc;

use super::data::Data;
use super::sites::Sites;
use crate::model::Hky;

pub const NONE: usize = usize::MAX;

#[derive(Debug, Clone, Copy)]
pub struct Mutation {
    /// From 0 at the old end of the branch to 1 at its young end.
    pub place: f64,
    pub slot: u32,
    pub from: u8,
    pub to: u8,
}

pub fn sort_by_place(mutations: &mut [Mutation]) {
    if mutations.len() > 1 {
        mutations.sort_unstable_by_key(|mutation| mutation.place.to_bits());
    }
}

/// A timed binary tree whose first nodes are the tips.
#[derive(Debug, Clone)]
pub struct Tree {
    pub tips: usize,
    pub root: usize,
    pub parents: Vec<usize>,
    /// A tip's entry means nothing.
    pub children: Vec<[usize; 2]>,
    pub ages: Vec<f64>,
    /// On the branch above each node, in order of place.
    pub mutations: Vec<Vec<Mutation>>,
}

impl Tree {
    /// Tips that are yet to be joined.
    pub fn new(mut ages: Vec<f64>) -> Self {
        let (tips, nodes) = (ages.len(), 2 * ages.len() - 1);
        ages.resize(nodes, 0.0);
        let (parents, children) = (vec![NONE; nodes], vec![[NONE; 2]; nodes]);
        Tree { tips, root: nodes - 1, parents, children, ages, mutations: vec![vec![]; nodes] }
    }

    #[inline]
    pub fn join(&mut self, node: usize, children: [usize; 2], age: f64) {
        (self.children[node], self.ages[node]) = (children, age);
        (self.parents[children[0]], self.parents[children[1]]) = (node, node);
    }

    pub fn nodes(&self) -> usize {
        self.ages.len()
    }

    /// The length of the branch above a node.
    #[inline]
    pub fn span(&self, node: usize) -> f64 {
        self.ages[self.parents[node]] - self.ages[node]
    }

    #[inline]
    pub fn sibling(&self, node: usize) -> usize {
        let [a, b] = self.children[self.parents[node]];
        a + b - node
    }

    #[inline]
    pub fn replace_child(&mut self, parent: usize, old: usize, new: usize) {
        let side = usize::from(self.children[parent][1] == old);
        self.children[parent][side] = new;
        self.parents[new] = parent;
    }

    /// Lists the root and the children of every ancestor older than `floor`, each after its parent. The order
    /// does not depend on ages otherwise, so moves of ages may follow it.
    pub fn list_from_root(&self, floor: f64, order: &mut Vec<usize>) {
        order.resize(self.nodes() + 2, 0);
        order[0] = self.root;
        let (mut done, mut listed) = (0, 1);
        while done < listed {
            let node = order[done];
            // Always writing, and only sometimes keeping, avoids a branch that cannot be predicted.
            order[listed..listed + 2].copy_from_slice(&self.children[node]);
            listed += 2 * usize::from((node >= self.tips) & (self.ages[node] > floor));
            done += 1;
        }
        order.truncate(listed);
    }

    pub fn count_mutations(&self) -> usize {
        self.mutations.iter().map(Vec::len).sum()
    }
}

#[derive(Debug, Clone)]
pub struct Locus {
    pub data: Arc<Data>,
    pub tree: Tree,
    pub sites: Sites,
    pub hky: Hky,
    pub alpha: f64,
    /// The mutations at this locus in unit time.
    pub clock: f64,
    /// The mutations on the way from the root to the outgroup, and how many are expected there.
    pub stem: Vec<Mutation>,
    pub stem_length: f64,
}

impl Locus {
    /// By how much a mutation raises the rate of its lineage, relative to the clock.
    #[inline]
    pub fn gain(&self, mutation: &Mutation) -> f64 {
        let exit = |base: u8| self.hky.exits[usize::from(base & 3)];
        self.sites.slots[mutation.slot as usize].share * (exit(mutation.to) - exit(mutation.from))
    }
}

/// The total rate of mutation, relative to the clock, of the sequence at each node, and its mean on each
/// branch.
#[derive(Debug, Default)]
pub struct Rates {
    pub at_node: Vec<f64>,
    pub on_branch: Vec<f64>,
}

impl Rates {
    /// For the nodes in `order`, which begins with the root.
    pub fn fill(&mut self, locus: &Locus, order: &[usize], root_rate: f64) {
        let tree = &locus.tree;
        self.at_node.resize(tree.nodes(), 0.0);
        self.on_branch.resize(tree.nodes(), 0.0);
        (self.at_node[tree.root], self.on_branch[tree.root]) = (root_rate, 0.0);
        for &node in &order[1..] {
            let start = self.at_node[tree.parents[node]];
            let (mut end, mut mean) = (start, start);
            for mutation in &tree.mutations[node] {
                let gain = locus.gain(mutation);
                end += gain;
                mean += gain * (1.0 - mutation.place);
            }
            (self.at_node[node], self.on_branch[node]) = (end, mean);
        }
    }
}
