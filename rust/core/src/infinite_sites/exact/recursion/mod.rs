//! The memoised recursion: the plain statement of the likelihood, for small data and for inspection.
//!
//! No move raises the *level*, the lineages and mutations that must still go. So the configurations are found a
//! level at a time from the sample, and any [`Quantity`] is added up a level at a time from the ancestor, with no
//! use of the machine's stack.

mod cycles;
mod keys;
mod linking;
mod quantities;

use rayon::prelude::*;

pub use linking::Linking;
pub use quantities::{Genealogies, LogBest, LogProbability, Quantity};

use crate::infinite_sites::moves::{SlotModel, rates};
use crate::{Control, Result};
use keys::{KeySet, Packing};

/// Configurations between looks at the [`Control`].
const STRETCH: usize = 4096;

/// An edge of the graph of configurations, as it is stored.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    /// The configuration that results, by its number in its level.
    pub to: u32,
    pub slot: u32,
    /// Twice the step's ways, or twice its descent if its coefficient is stored; plus one for a mutation.
    packed: u32,
}

impl Move {
    pub fn is_mutation(self) -> bool {
        self.packed & 1 == 1
    }
}

/// A move, with what its level knows of it.
#[derive(Debug, Clone, Copy)]
pub struct Edge {
    pub step: Move,
    /// The levels that it goes down.
    pub descent: usize,
    listed: Option<f64>,
}

impl Edge {
    /// Its coefficient in the recursion, from a configuration with that many lineages. That of a listed move is
    /// at its process's own θ.
    #[inline(always)]
    pub fn coefficient(self, lineages: u32, theta: f64) -> f64 {
        let ways = f64::from(self.step.packed >> 1);
        self.listed.unwrap_or_else(|| ways * rates(lineages, theta)[usize::from(self.step.is_mutation())])
    }
}

#[derive(Debug, Clone)]
pub struct Level {
    keys: KeySet,
    pub lineages: Vec<u32>,
    /// Where each configuration's moves begin, and where the last one's end.
    starts: Vec<usize>,
    moves: Vec<Move>,
    /// Those of listed moves. Other moves' follow from their ways, at any θ.
    coefficients: Vec<f64>,
}

impl Level {
    fn new(keys: KeySet) -> Level {
        Level { keys, lineages: vec![], starts: vec![0], moves: vec![], coefficients: vec![] }
    }

    fn shrunk(mut self) -> Level {
        self.keys.shrink();
        self.moves.shrink_to_fit();
        self.coefficients.shrink_to_fit();
        self
    }

    pub fn num_configurations(&self) -> usize {
        self.keys.len()
    }

    /// The place of a configuration's first move among those of the level.
    pub fn first_move(&self, configuration: usize) -> usize {
        self.starts[configuration]
    }

    pub fn moves(&self, configuration: usize) -> &[Move] {
        &self.moves[self.starts[configuration]..self.starts[configuration + 1]]
    }

    #[inline(always)]
    pub fn edges(&self, configuration: usize) -> impl Iterator<Item = Edge> + Clone {
        (self.starts[configuration]..).zip(self.moves(configuration)).map(move |(index, &step)| {
            let listed = self.coefficients.get(index).copied();
            let descent = if listed.is_some() { step.packed as usize >> 1 } else { 1 };
            Edge { step, descent, listed }
        })
    }

    /// The levels that each listed move goes down.
    fn listed_descents(&self) -> impl Iterator<Item = usize> {
        self.moves[..self.coefficients.len()].iter().map(|step| step.packed as usize >> 1)
    }

    pub fn bytes(&self) -> usize {
        self.keys.bytes()
            + size_of_val(&self.lineages[..])
            + size_of_val(&self.starts[..])
            + size_of_val(&self.moves[..])
            + size_of_val(&self.coefficients[..])
    }
}

/// Some configurations together with all of their ancestors: those that are ancestral to the sample once its
/// counts are capped at `copies`, and that have at most so many `lineages`.
#[derive(Debug, Clone, Copy)]
pub struct Subgraph {
    pub copies: u32,
    pub lineages: u32,
    pub bytes: usize,
}

/// Ancestral configurations of a sample, and the moves between them.
#[derive(Debug, Clone)]
pub struct Graph {
    packing: Packing,
    /// The ancestor's level first, and the sample's last.
    pub levels: Vec<Level>,
}

impl Graph {
    /// An upper bound on the memory that the graph and one number for each configuration take.
    pub fn bytes_needed<M: Linking>(model: &M) -> f64 {
        let each = Packing::new(&model.capacities()).bytes_each() + M::MOVE_BYTES * model.most_moves();
        model.num_configurations() * each as f64
    }

    /// The caller judges [`Graph::bytes_needed`] first.
    pub fn new(model: &impl Linking, control: &Control) -> Result<Graph> {
        let packing = Packing::new(&model.capacities());
        let (mut levels, mut found, total) = (vec![], 0.0, model.num_configurations());
        let mut waiting = vec![KeySet::new(packing.words, 0); model.top_level()];
        waiting.push(KeySet::of(&packing, model.counts()));
        while let Some(keys) = waiting.pop() {
            if let Some(next) = waiting.last_mut().filter(|next| next.is_empty()) {
                *next = KeySet::new(packing.words, keys.len());
            }
            let level = model.link(&packing, keys, &mut waiting, control)?;
            found += level.num_configurations() as f64;
            control.report(found / total);
            levels.push(level);
        }
        levels.reverse();
        Ok(Graph { packing, levels })
    }

    /// A subgraph, found from the ancestor up. It ends with the last whole level that fits its memory.
    pub fn near_ancestor<M: SlotModel>(model: &M, subgraph: Subgraph, control: &Control) -> Result<Graph> {
        let (slots, packing) = (model.slots(), Packing::new(&model.capacities()));
        let (mut counts, mut spare, mut key) = (model.ancestor(), vec![], vec![0; packing.words]);
        let mut keys = KeySet::of(&packing, &counts);
        let (mut levels, mut bytes) = (Vec::<Level>::new(), 0);
        while !keys.is_empty() && (bytes <= subgraph.bytes || levels.is_empty()) {
            let below = levels.last_mut().map_or(&mut [][..], |level| std::slice::from_mut(&mut level.keys));
            let level = model.link(&packing, keys, below, control)?;
            keys = KeySet::new(packing.words, level.num_configurations());
            for (configuration, &lineages) in level.lineages.iter().enumerate() {
                control.check()?;
                packing.unpack(level.keys.get(configuration), &mut counts);
                model.origins(subgraph.copies, &counts, &mut spare, |slot, passed_on| {
                    let next = slots.toward[slot];
                    if lineages + M::lineages(slot as u32, 1) - M::lineages(next as u32, passed_on.into())
                        <= subgraph.lineages
                    {
                        key.copy_from_slice(level.keys.get(configuration));
                        packing.add(&mut key, slot, 1);
                        packing.add(&mut key, next, -i64::from(passed_on));
                        let known = keys.len();
                        // Each move also has its chance stored.
                        bytes += size_of::<Move>()
                            + 8
                            + usize::from(keys.number(&key) as usize == known) * packing.bytes_each();
                    }
                });
                if bytes > subgraph.bytes {
                    break;
                }
            }
            levels.push(level);
        }
        Ok(Graph { packing, levels })
    }

    /// Looks up those of many configurations that have no number yet. `counts` has a row for each slot.
    #[inline(always)]
    pub fn find_all(&self, level: usize, counts: &[u32], keys: &mut Vec<u64>, numbers: &mut [Option<u32>]) {
        self.packing.pack_all(counts, keys);
        let (width, end) = (numbers.len(), keys.len());
        keys.resize(end + self.packing.words, 0);
        let (keys, key) = keys.split_at_mut(end);
        for (column, number) in numbers.iter_mut().enumerate().filter(|(_, number)| number.is_none()) {
            key.iter_mut()
                .zip(keys[column..].iter().step_by(width))
                .for_each(|(word, packed)| *word = *packed);
            *number = self.levels[level].keys.find(key);
        }
    }

    /// The number of moves that lead to each level.
    pub fn arrivals(&self) -> Vec<usize> {
        let mut arrivals = vec![0; self.levels.len()];
        for (height, level) in self.levels.iter().enumerate().skip(1) {
            arrivals[height - 1] += level.moves.len() - level.coefficients.len();
            level.listed_descents().for_each(|descent| arrivals[height - descent] += 1);
        }
        arrivals
    }

    /// The count in each slot of a configuration.
    pub fn counts(&self, level: usize, configuration: usize) -> Vec<u32> {
        let mut counts = vec![0; self.packing.num_slots()];
        self.packing.unpack(self.levels[level].keys.get(configuration), &mut counts);
        counts
    }

    /// The sample's value. Only the levels that a move can still reach are held.
    pub fn total<Q: Quantity>(&self, quantity: &Q, control: &Control) -> Result<Q::Value> {
        let reach = self.levels.iter().flat_map(Level::listed_descents).fold(1, usize::max);
        Ok(self.climb(quantity, reach, control)?.swap_remove(self.levels.len() - 1).swap_remove(0))
    }

    /// Every configuration's value, by level.
    pub fn values<Q: Quantity>(&self, quantity: &Q, control: &Control) -> Result<Vec<Vec<Q::Value>>> {
        self.climb(quantity, usize::MAX, control)
    }

    /// Works up from the ancestor, and keeps the values of the latest `kept` levels.
    fn climb<Q: Quantity>(&self, quantity: &Q, kept: usize, control: &Control) -> Result<Vec<Vec<Q::Value>>> {
        // The ancestor may be in any deme.
        let ancestors = (0..self.levels[0].num_configurations()).map(|_| quantity.at_ancestor());
        let mut values = vec![ancestors.collect::<Vec<_>>()];
        for (height, level) in self.levels.iter().enumerate().skip(1) {
            control.check()?;
            let below = &values[height - 1][..];
            let value = |configuration: usize| {
                let lineages = level.lineages[configuration];
                // Unless moves are listed each goes down one level, and the loop is quicker for not asking.
                if level.coefficients.is_empty() {
                    let edge =
                        |&step: &Move| (Edge { step, descent: 1, listed: None }, &below[step.to as usize]);
                    return quantity.combine(lineages, level.moves(configuration).iter().map(edge));
                }
                let down = level.edges(configuration).filter(|edge| edge.descent > 0);
                quantity.combine(
                    lineages,
                    down.map(|edge| (edge, &values[height - edge.descent][edge.step.to as usize])),
                )
            };
            let all = (0..level.num_configurations()).into_par_iter().with_min_len(STRETCH / 4);
            let mut own: Vec<_> = all.map(value).collect();
            if level.listed_descents().any(|descent| descent == 0) {
                quantity.settle(level, &mut own, control)?;
            }
            values.push(own);
            if let Some(old) = height.checked_sub(kept) {
                values[old] = vec![];
            }
        }
        Ok(values)
    }
}
