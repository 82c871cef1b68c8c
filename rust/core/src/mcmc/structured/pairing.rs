//! Redraws the waits between events given their order, and then the lineages that each event takes.
//!
//! Going back, lineages of one haplotype in one deme are exchangeable. So one pass redraws the topology within
//! every polytomy, and with it which lineages were the migrants.

use super::model::Demography;
use super::paths::{Migration, Paths, Ranking};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Mutation};
use crate::mcmc::sampler::Sampler;
use crate::support::lanes;
use crate::support::random::{Rng, exponential};

#[derive(Debug, Clone, Copy)]
enum Kind {
    Merger,
    Migration { to: u8 },
    Mutation { slot: u32, from: u8, to: u8, above: u32 },
}

#[derive(Debug, Clone, Copy)]
struct Event {
    age: f64,
    /// By how much it changes the total rate of mutation, going back.
    rate_change: f64,
    /// A part of the tree that no mutation divides.
    haplotype: u32,
    deme: u8,
    kind: Kind,
}

#[derive(Default)]
pub struct Pairing {
    unsorted: Vec<Event>,
    ranking: Ranking,
    sorted: Vec<Event>,
    /// The events before the split.
    recent: usize,
    haplotypes: Vec<u32>,
    /// The lineages of each haplotype in each deme. All are empty between passes.
    bags: Vec<Vec<u32>>,
    lineages: Vec<f64>,
    /// Of all events, in the wait before each recent one and then before the split.
    totals: Vec<f64>,
    proposed: Vec<f64>,
}

impl Pairing {
    /// The sampler's nodes must be listed and its rates filled. Ancestors end up numbered from the youngest.
    pub fn update(&mut self, sampler: &mut Sampler, paths: &mut Paths, demography: &Demography) {
        self.sort(sampler, paths, demography.split);
        self.redraw_waits(sampler, paths, demography);
        self.pair_afresh(&mut sampler.locus, paths, &mut sampler.rng);
        sampler.outline.fill(&sampler.locus, &mut sampler.rates);
    }

    fn sort(&mut self, sampler: &Sampler, paths: &Paths, split: f64) {
        let (locus, ancestral) = (&sampler.locus, paths.ancestral() as u8);
        let (tree, events, mut count) = (&locus.tree, &mut self.unsorted, 1);
        events.clear();
        self.haplotypes.resize(tree.nodes(), 0);
        for &node in &sampler.order {
            let (mut haplotype, bottom, deme) = (0, tree.ages[node], paths.demes[node] as u8);
            if node != tree.root {
                let (parent, migrations) = (tree.parents[node], &paths.migrations[node]);
                let (top, mut left) = (tree.ages[parent], migrations.len());
                let is_cut = paths.is_ancestral(parent);
                // Lists the migrations that are older than an age, and returns the deme there.
                let mut descend = |events: &mut Vec<Event>, age: f64, haplotype: u32| {
                    while left > 0 && migrations[left - 1].age > age {
                        left -= 1;
                        let (Migration { age, to }, deme) = (migrations[left], paths.after(node, left) as u8);
                        let kind = Kind::Migration { to: to as u8 };
                        events.push(Event { age, rate_change: 0.0, haplotype, deme, kind });
                    }
                    paths.after(node, left) as u8
                };
                haplotype = self.haplotypes[parent];
                for mutation @ &Mutation { place, slot, from, to } in &tree.mutations[node] {
                    let age = lanes::max(top - place * (top - bottom), bottom);
                    let deme =
                        if is_cut && age >= split { ancestral } else { descend(events, age, haplotype) };
                    let kind = Kind::Mutation { slot, from, to, above: haplotype };
                    (haplotype, count) = (count, count + 1);
                    events.push(Event { age, rate_change: -locus.gain(mutation), haplotype, deme, kind });
                }
                descend(events, -1.0, haplotype);
            }
            self.haplotypes[node] = haplotype;
            if node >= tree.tips {
                let rate_change = -sampler.rates.at_node[node];
                events.push(Event { age: bottom, rate_change, haplotype, deme, kind: Kind::Merger });
            }
        }
        self.ranking.sort(events.iter().map(|event| (event.age, event.deme == ancestral)));
        self.sorted.clear();
        self.sorted.extend(self.ranking.indices().map(|index| events[index]));
        self.recent = self.sorted.partition_point(|event| event.deme != ancestral);
        self.bags.resize_with(self.bags.len().max(count as usize * (paths.ancestral() + 1)), Vec::new);
    }

    /// Each wait is exponential. Those before a split must also fill the time up to it, so they are scaled to
    /// do so, and are then only a proposal.
    fn redraw_waits(&mut self, sampler: &mut Sampler, paths: &Paths, demography: &Demography) {
        let Sampler { locus, rates, rng, .. } = sampler;
        let Demography { mergers, exits, split, .. } = demography;
        let (recent, ancient) = self.sorted.split_at_mut(self.recent);
        let lineages = &mut self.lineages;
        lineages.clone_from(&paths.sampled);
        let mut mutation = locus.clock * rates.at_node[..locus.tree.tips].iter().sum::<f64>();
        let of_deme =
            |(deme, &count): (usize, &f64)| count * (0.5 * (count - 1.0) * mergers[deme] + exits[deme]);
        let mut others: f64 = lineages.iter().enumerate().map(of_deme).sum();
        self.totals.clear();
        for event in &*recent {
            self.totals.push(mutation + others);
            mutation += locus.clock * event.rate_change;
            if !matches!(event.kind, Kind::Mutation { .. }) {
                let deme = usize::from(event.deme);
                lineages[deme] -= 1.0;
                others -= lineages[deme] * mergers[deme] + exits[deme];
            }
            if let Kind::Migration { to } = event.kind {
                let deme = usize::from(to);
                others += lineages[deme] * mergers[deme] + exits[deme];
                lineages[deme] += 1.0;
            }
        }
        self.totals.extend(ancient.first().map(|_| mutation + others));
        let (mut age, mut hazard) = (0.0, 0.0);
        self.proposed.clear();
        self.proposed.extend(self.totals.iter().map(|total| {
            let draw = exponential(rng);
            (age, hazard) = (age + draw / total, hazard + draw);
            age
        }));
        let (factor, is_accepted) = if ancient.is_empty() {
            (1.0, age < *split)
        } else {
            let (mut before, mut start) = (0.0, 0.0);
            for (total, end) in self.totals.iter().zip(recent.iter().map(|event| event.age).chain([*split])) {
                before += total * (end - std::mem::replace(&mut start, end));
            }
            let (factor, waits) = (split / age, self.totals.len() as f64);
            (factor, rng.accept(waits * (factor * hazard / before).ln() - (factor * hazard - before)))
        };
        if is_accepted {
            recent.iter_mut().zip(&self.proposed).for_each(|(event, age)| event.age = age * factor);
        }
        let (mut count, mut age, merger) = (lineages.iter().sum::<f64>(), *split, mergers[paths.ancestral()]);
        for event in ancient {
            age += exponential(rng) / (mutation + 0.5 * count * (count - 1.0) * merger);
            event.age = age;
            mutation += locus.clock * event.rate_change;
            count -= f64::from(u8::from(matches!(event.kind, Kind::Merger)));
        }
    }

    fn pair_afresh(&mut self, locus: &mut Locus, paths: &mut Paths, rng: &mut Rng) {
        let (tree, bags, width) = (&mut locus.tree, &mut self.bags, paths.ancestral() + 1);
        for tip in 0..tree.tips {
            bags[self.haplotypes[tip] as usize * width + paths.demes[tip]].push(tip as u32);
        }
        tree.mutations.iter_mut().for_each(Vec::clear);
        paths.migrations.iter_mut().for_each(Vec::clear);
        let (mut next, mut age) = (tree.tips, 0.0);
        for (index, event) in self.sorted.iter().enumerate() {
            if index == self.recent {
                for (ancestral, others) in bags.chunks_mut(width).filter_map(<[_]>::split_last_mut) {
                    others.iter_mut().filter(|bag| !bag.is_empty()).for_each(|bag| ancestral.append(bag));
                }
            }
            let (row, deme) = (event.haplotype as usize * width, usize::from(event.deme));
            let mut take = || {
                let bag = &mut bags[row + deme];
                bag.swap_remove(rng.below(bag.len())) as usize
            };
            // Keys are rounded, so two ages may be out of order in their last digits.
            age = lanes::max(event.age, f64::next_up(age));
            let node = take();
            let (node, bag) = match event.kind {
                Kind::Mutation { slot, from, to, above } => {
                    tree.mutations[node].push(Mutation { place: age, slot, from, to });
                    (node, above as usize * width + deme)
                }
                Kind::Migration { to } => {
                    paths.migrations[node].push(Migration { age, to: usize::from(to) });
                    (node, row + usize::from(to))
                }
                Kind::Merger => {
                    tree.join(next, [node, take()], age);
                    paths.demes[next] = deme;
                    next += 1;
                    (next - 1, row + deme)
                }
            };
            bags[bag].push(node as u32);
        }
        tree.root = next - 1;
        bags[paths.demes[tree.root]].clear();
        for node in 0..tree.root {
            let (top, span) = (tree.ages[tree.parents[node]], tree.span(node));
            tree.mutations[node].reverse();
            tree.mutations[node]
                .iter_mut()
                .for_each(|mutation| mutation.place = (top - mutation.place) / span);
        }
    }
}
