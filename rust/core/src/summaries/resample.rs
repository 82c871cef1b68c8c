//! Whole genealogies, drawn with replacement in proportion to their weights.

use std::sync::Arc;

use rand::RngExt;

use crate::Result;
use crate::infinite_sites::importance::sampler::{Collector, Detail, Draws, Event, WeightSums};
use crate::support::random::{Rng, exponential};
use crate::tree::GeneTree;
use crate::tree::Genealogy;

/// A binary tree whose tips are the sequences of the gene tree's nodes, in order of node.
#[derive(Debug, Clone)]
pub struct LabelledTree {
    pub genealogy: Genealogy,
    /// For each mutation, oldest last: its event, and the node of the genealogy below it.
    pub mutations: Vec<(Event, u32)>,
}

/// Each place goes to the draw with the least exponential over weight, which picks it by weight.
pub struct Resample {
    counts: Vec<usize>,
    places: Vec<(f64, Option<Arc<[Event]>>)>,
}

impl Resample {
    pub fn new(tree: &GeneTree, count: usize) -> Resample {
        Resample { counts: tree.counts().to_vec(), places: vec![(f64::INFINITY, None); count] }
    }

    pub fn trees(&self, rng: &mut Rng) -> Vec<LabelledTree> {
        self.places.iter().filter_map(|(_, events)| Some(self.label(events.as_ref()?, rng))).collect()
    }

    /// Any two lineages of a haplotype are equally likely to be the ones that coalesce.
    fn label(&self, events: &[Event], rng: &mut Rng) -> LabelledTree {
        let mut tips = 0..;
        let mut pools: Vec<Vec<u32>> =
            self.counts.iter().map(|&count| tips.by_ref().take(count).collect()).collect();
        let mut tree = LabelledTree { genealogy: Genealogy::default(), mutations: vec![] };
        tree.genealogy.reset(self.counts.iter().sum());
        for event in events {
            let pool = &mut pools[event.node as usize];
            let mut take = || pool.swap_remove(rng.random_range(0..pool.len()));
            let lineage = take();
            let result =
                if event.is_mutation() { lineage } else { tree.genealogy.add(lineage, take(), event.time) };
            tree.mutations.extend(event.is_mutation().then_some((*event, lineage)));
            pools[event.into as usize].push(result);
        }
        tree
    }
}

impl Collector for Resample {
    type Part = Vec<(usize, f64, Arc<[Event]>)>;

    fn detail(&self) -> Detail {
        Detail::Events
    }

    fn observe(&self, draws: &Draws, rng: &mut Rng) -> Result<Self::Part> {
        let mut running = vec![];
        let sums = WeightSums::of(&draws.log_weights, &mut running);
        (1..running.len()).for_each(|draw| running[draw] += running[draw - 1]);
        let (genealogies, mut winners): (Vec<_>, _) = (draws.genealogies().collect(), vec![]);
        let mut copies: Vec<Option<Arc<[Event]>>> = vec![None; running.len()];
        for (place, (best, _)) in self.places.iter().enumerate() {
            let key = exponential(rng).ln() - sums.shift - sums.sum.ln();
            if key < *best {
                let point = rng.random::<f64>() * running[running.len() - 1];
                let draw = running.partition_point(|&sum| sum <= point);
                winners.push((
                    place,
                    key,
                    copies[draw].get_or_insert_with(|| genealogies[draw].into()).clone(),
                ));
            }
        }
        Ok(winners)
    }

    fn absorb(&mut self, part: Self::Part) {
        for (place, key, events) in part {
            if key < self.places[place].0 {
                self.places[place] = (key, Some(events));
            }
        }
    }
}
