//! Moves each mutation along its branch, and those on the root's two branches from one to the other.

use crate::mcmc::data::{MISSING, Root};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Mutation, sort_by_place};
use crate::support::random::Rng;

#[derive(Default)]
pub struct Places {
    /// The mutations of each slot on the branches at hand. One that is not alone must keep its turn.
    counts: Vec<u32>,
    at_root: Vec<(usize, Mutation)>,
}

impl Places {
    pub fn update(&mut self, locus: &mut Locus, rng: &mut Rng) {
        self.counts.resize(locus.sites.slots.len(), 0);
        self.cross_root(locus, rng);
        for node in 0..locus.tree.nodes() {
            if locus.tree.mutations[node].is_empty() {
                continue;
            }
            let exposure = locus.clock * locus.tree.span(node);
            let mut mutations = std::mem::take(&mut locus.tree.mutations[node]);
            mutations.iter().for_each(|mutation| self.counts[mutation.slot as usize] += 1);
            for mutation in mutations.iter_mut().filter(|mutation| self.counts[mutation.slot as usize] == 1) {
                let place = rng.uniform();
                if rng.accept(locus.gain(mutation) * exposure * (place - mutation.place)) {
                    mutation.place = place;
                }
            }
            mutations.iter().for_each(|mutation| self.counts[mutation.slot as usize] = 0);
            sort_by_place(&mut mutations);
            locus.tree.mutations[node] = mutations;
        }
    }

    /// The model is reversible, so only the time spent in each base changes. The branches are left unsorted.
    fn cross_root(&mut self, locus: &mut Locus, rng: &mut Rng) {
        if locus.data.root == Root::Outgroup {
            return;
        }
        let sides = locus.tree.children[locus.tree.root];
        let spans = sides.map(|node| locus.clock * locus.tree.span(node));
        self.at_root.clear();
        for (side, &node) in sides.iter().enumerate() {
            self.at_root.extend(locus.tree.mutations[node].drain(..).map(|mutation| (side, mutation)));
        }
        self.at_root.iter().for_each(|(_, mutation)| self.counts[mutation.slot as usize] += 1);
        for &(side, mutation) in &self.at_root {
            let (slot, data) = (mutation.slot as usize, &locus.data);
            let is_free = data.root == Root::Unknown
                || data.column(locus.sites.slots[slot].site).mask(data.rows) == MISSING;
            let (here, there, place) = (spans[side], spans[1 - side], rng.uniform());
            let log_ratio =
                (there / here).ln() - locus.gain(&mutation) * (here * mutation.place + there * place);
            if is_free && self.counts[slot] == 1 && rng.below(4) > 0 && rng.accept(log_ratio) {
                let reversed = Mutation { place, slot: mutation.slot, from: mutation.to, to: mutation.from };
                locus.tree.mutations[sides[1 - side]].push(reversed);
                locus.sites.slots[slot].root = mutation.to;
            } else {
                locus.tree.mutations[sides[side]].push(mutation);
            }
        }
        self.at_root.iter().for_each(|(_, mutation)| self.counts[mutation.slot as usize] = 0);
    }
}
