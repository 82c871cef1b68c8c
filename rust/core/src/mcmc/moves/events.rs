//! The genealogy as a list of events in order of age.
//!
//! Going back, lineages of one haplotype are exchangeable, so each event may take any of them: that redraws
//! the whole topology within every polytomy. And at constant size, without dates, each wait between events is
//! exponential, so θ can move with the waits integrated out.

use super::haplotypes::{Haplotype, Haplotypes};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Rates};
use crate::support::lanes::{self, LANES};
use crate::support::random::{Rng, exponential};

/// An event's key is the leading bits of its age, followed by these many bits for its index.
const INDEX_BITS: u32 = 24;
const INDEX: u64 = (1 << INDEX_BITS) - 1;

#[derive(Debug, Clone, Copy)]
enum Kind {
    Tip(u32),
    Merger,
    /// The lineage goes on, back in time, in the bag above.
    Mutation,
}

#[derive(Debug, Clone, Copy)]
struct Event {
    age: f64,
    /// By how much it changes the total rate of all lineages, going back.
    rate_change: f64,
    /// One bag holds the lineages in a part of the tree that no mutation divides.
    bag: u32,
    kind: Kind,
}

#[derive(Default)]
pub struct Events {
    unsorted: Vec<Event>,
    keys: Vec<u64>,
    sorted: Vec<Event>,
    node_bags: Vec<u32>,
    haplotypes: Haplotypes,
    lineages: Vec<u32>,
    /// Before each event: twice the number of pairs, and the total rate of mutation.
    pairs: Vec<f64>,
    mutation_rates: Vec<f64>,
    present_rate: f64,
}

impl Events {
    /// The most events that a tree may have.
    pub const MOST: usize = INDEX as usize;

    /// `order` lists every node, and `rates` must be up to date.
    pub fn sort(&mut self, locus: &Locus, order: &[usize], rates: &Rates) {
        let (tree, is_dated) = (&locus.tree, locus.data.is_dated());
        self.unsorted.clear();
        self.node_bags.resize(tree.nodes(), 0);
        self.node_bags[tree.root] = 0;
        // For now each bag counts the lineages that will ever enter it.
        self.haplotypes.clear();
        for &node in order {
            let (mut bag, bottom) = (0, tree.ages[node]);
            if node != tree.root {
                let top = tree.ages[tree.parents[node]];
                bag = self.node_bags[tree.parents[node]];
                for mutation in &tree.mutations[node] {
                    let age = lanes::max(top - mutation.place * (top - bottom), bottom);
                    self.haplotypes.all[bag as usize].count += 1;
                    bag = self.haplotypes.add(bag, mutation);
                    self.unsorted.push(Event {
                        age,
                        rate_change: -locus.gain(mutation),
                        bag,
                        kind: Kind::Mutation,
                    });
                }
                self.node_bags[node] = bag;
            }
            let rate = rates.at_node[node];
            if node >= tree.tips {
                self.unsorted.push(Event { age: bottom, rate_change: -rate, bag, kind: Kind::Merger });
            } else {
                self.haplotypes.all[bag as usize].count += 1;
                if is_dated {
                    self.unsorted.push(Event {
                        age: bottom,
                        rate_change: rate,
                        bag,
                        kind: Kind::Tip(node as u32),
                    });
                }
            }
        }
        self.present_rate = rates.at_node[..tree.tips].iter().sum();
        // Descendants were listed later, and must come first if their ages tie.
        let key = |(index, event): (usize, &Event)| event.age.to_bits() & !INDEX | (INDEX - index as u64);
        self.keys.clear();
        self.keys.extend(self.unsorted.iter().enumerate().map(key));
        self.keys.sort_unstable();
        self.sorted.clear();
        self.sorted.extend(self.keys.iter().map(|key| self.unsorted[(INDEX - (key & INDEX)) as usize]));
    }

    /// Prepares for `log_chance` and `redraw_waits`, which are only for tips of the present.
    pub fn list_waits(&mut self, locus: &Locus) {
        let (mut lineages, mut rate) = (locus.tree.tips as f64, self.present_rate);
        self.pairs.resize(self.sorted.len(), 0.0);
        self.mutation_rates.resize(self.sorted.len(), 0.0);
        for ((event, pairs), mutation_rate) in
            self.sorted.iter().zip(&mut self.pairs).zip(&mut self.mutation_rates)
        {
            (*pairs, *mutation_rate) = (lineages * (lineages - 1.0), locus.clock * rate);
            lineages -= f64::from(u8::from(matches!(event.kind, Kind::Merger)));
            rate += event.rate_change;
        }
    }

    /// The log probability of this order of events at a constant size, up to a constant.
    pub fn log_chance(&self, log_size: f64) -> f64 {
        let (size, mutations) = (log_size.exp(), self.haplotypes.all.len() - 1);
        let mut sum = 0.0;
        // Eight factors in each lane stay within the range of a number.
        for (pairs, rates) in self.pairs.chunks(8 * LANES).zip(self.mutation_rates.chunks(8 * LANES)) {
            let mut products = [1.0; LANES];
            for (pairs, rates) in pairs.chunks(LANES).zip(rates.chunks(LANES)) {
                for ((product, pairs), rate) in products.iter_mut().zip(pairs).zip(rates) {
                    *product *= pairs + rate * size;
                }
            }
            sum += products.chunks(2).map(|two| lanes::ln(two[0] * two[1])).sum::<f64>();
        }
        mutations as f64 * log_size - sum
    }

    pub fn redraw_waits(&mut self, size: f64, rng: &mut Rng) {
        let mut age = 0.0;
        for ((event, pairs), rate) in self.sorted.iter_mut().zip(&self.pairs).zip(&self.mutation_rates) {
            age += exponential(rng) * size / (pairs + rate * size);
            event.age = age;
        }
    }

    /// Builds the tree anew, with its ancestors numbered from the youngest. A merger may change its haplotype.
    pub fn pair_afresh(&mut self, locus: &mut Locus, rng: &mut Rng) {
        let (haplotypes, lineages, mut room) = (&mut self.haplotypes, &mut self.lineages, 0);
        haplotypes.index();
        for bag in &mut haplotypes.all {
            (bag.start, bag.count, room) = (room, 0, room + bag.count);
        }
        lineages.resize(room as usize, 0);
        if !locus.data.is_dated() {
            for (tip, &bag) in self.node_bags[..locus.tree.tips].iter().enumerate() {
                put(&mut haplotypes.all[bag as usize], lineages, tip);
            }
        }
        locus.tree.mutations.iter_mut().for_each(Vec::clear);
        let (mut next, mut age) = (locus.tree.tips, 0.0);
        for event in &self.sorted {
            let bag = &mut haplotypes.all[event.bag as usize];
            // Keys are rounded, so two ages may be out of order in their last digits.
            age = lanes::max(event.age, age);
            match event.kind {
                Kind::Tip(tip) => put(bag, lineages, tip as usize),
                Kind::Mutation => {
                    let (node, above) = (lineages[bag.start as usize] as usize, bag.above as usize);
                    bag.count = 0;
                    locus.tree.mutations[node].push(bag.mutation(age));
                    put(&mut haplotypes.all[above], lineages, node);
                }
                Kind::Merger => {
                    age = age.next_up();
                    let node = take_any(bag, lineages, rng);
                    let chosen = haplotypes.choose(locus, node, event.bag as usize, age, rng);
                    let bag = &mut haplotypes.all[chosen];
                    locus.tree.join(next, [node, take_any(bag, lineages, rng)], age);
                    put(bag, lineages, next);
                    next += 1;
                }
            }
        }
        let tree = &mut locus.tree;
        tree.root = next - 1;
        for (node, mutations) in tree.mutations.iter_mut().enumerate().filter(|(_, list)| !list.is_empty()) {
            let top = tree.ages[tree.parents[node]];
            let inverse_span = 1.0 / (top - tree.ages[node]);
            mutations.reverse();
            mutations.iter_mut().for_each(|mutation| mutation.place = (top - mutation.place) * inverse_span);
        }
    }
}

#[inline(always)]
fn put(bag: &mut Haplotype, lineages: &mut [u32], node: usize) {
    lineages[(bag.start + bag.count) as usize] = node as u32;
    bag.count += 1;
}

#[inline(always)]
fn take_any(bag: &mut Haplotype, lineages: &mut [u32], rng: &mut Rng) -> usize {
    let pick = bag.start as usize + rng.below(bag.count as usize);
    bag.count -= 1;
    let last = lineages[(bag.start + bag.count) as usize];
    std::mem::replace(&mut lineages[pick], last) as usize
}
