//! Walks along a recombining locus, from one tree to the next.

use rand::RngExt;

use super::material::{Node, Store};
use super::mutations::Hit;
use super::sequences::require_room;
use super::{Scenario, Stretch};
use crate::support::random::Rng;
use crate::tree::Genealogy;
use crate::{Control, Result};

/// A site in the upper half of a word and a node in the lower, so that words sort by site.
fn at_site(site: u32, node: u32) -> u64 {
    u64::from(site) << 32 | u64::from(node)
}

/// Takes the nodes of the first words, which are those before the site `end`.
fn take_before<'a>(words: &mut &'a [u64], end: u32) -> impl Iterator<Item = usize> + use<'a> {
    let count = words.iter().take_while(|&&word| word < at_site(end, 0)).count();
    let (taken, rest) = words.split_at(count);
    *words = rest;
    taken.iter().map(|&word| word as u32 as usize)
}

#[derive(Debug, Clone, Default)]
pub struct Sweep {
    /// Where each ancestor begins and ends, and where each mutation lies.
    changes: Vec<u64>,
    mutations: Vec<u64>,
    /// A bit for each ancestor in the present tree.
    present: Vec<u64>,
    /// Each node's number in the present tree.
    names: Vec<u32>,
    tree: Genealogy,
    counts: Vec<u32>,
}

impl Sweep {
    /// Gives each mutation a site within its branch's stretch of the locus.
    pub fn place(&mut self, nodes: &[Node], hits: &[Hit], sample_size: usize, rng: &mut Rng) -> Result<()> {
        require_room(sample_size, hits.iter().map(|hit| hit.count as usize).sum(), 0)?;
        self.mutations.clear();
        for hit in hits {
            let Node { left, right, .. } = nodes[hit.parent as usize];
            self.mutations.extend((0..hit.count).map(|_| at_site(rng.random_range(left..right), hit.child)));
        }
        self.mutations.sort_unstable();
        Ok(())
    }

    /// Visits the trees in order. Those without mutations are passed over, unless they are to be printed.
    pub fn visit(
        &mut self,
        scenario: &Scenario,
        store: &mut Store,
        sample_size: usize,
        control: &Control,
        mut visit: impl FnMut(&Scenario, Stretch) -> Result<()>,
    ) -> Result<()> {
        store.breakpoints.sort_unstable();
        store.breakpoints.dedup();
        self.start(store.nodes(), sample_size, scenario.sites);
        let Sweep { changes, mutations, present, names, tree, counts } = self;
        let (mut changes, mut mutations, nodes) = (&changes[..], &mutations[..], store.nodes());
        for ends in store.breakpoints.windows(2) {
            control.check()?;
            take_before(&mut changes, ends[1]).for_each(|node| present[node / 64] ^= 1 << (node % 64));
            let mut mutated = take_before(&mut mutations, ends[1]).peekable();
            if mutated.peek().is_none() && !scenario.trees && !scenario.times {
                continue;
            }
            tree.reset(sample_size);
            for (word, mut bits) in present.iter().copied().enumerate() {
                while bits != 0 {
                    let node = 64 * word + bits.trailing_zeros() as usize;
                    let [a, b] = nodes[node].children.map(|child| names[child as usize]);
                    names[node] = tree.add(a, b, nodes[node].time);
                    bits &= bits - 1;
                }
            }
            counts.clear();
            counts.resize(tree.root(), 0);
            mutated.for_each(|node| counts[names[node] as usize] += 1);
            visit(scenario, Stretch { sites: ends[0]..ends[1], tree, mutations: counts })?;
        }
        Ok(())
    }

    fn start(&mut self, nodes: &[Node], sample_size: usize, sites: u32) {
        self.changes.clear();
        for (number, node) in (0..).zip(nodes).skip(sample_size) {
            self.changes.push(at_site(node.left, number));
            self.changes.extend((node.right < sites).then_some(at_site(node.right, number)));
        }
        self.changes.sort_unstable();
        self.present.clear();
        self.present.resize(nodes.len().div_ceil(64), 0);
        self.names.clear();
        self.names.extend(0..nodes.len() as u32);
        self.tree.reset(sample_size);
        self.tree.times.iter_mut().zip(&nodes[..sample_size]).for_each(|(time, tip)| *time = tip.time);
    }
}
