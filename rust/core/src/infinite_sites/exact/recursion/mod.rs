//! The memoised recursion: the plain statement of the likelihood, for small data and for inspection.
//!
//! Every move lowers the *level*, the number of events left to the ancestor, by one. So the configurations are
//! found a level at a time from the sample, and any [`Quantity`] is added up a level at a time from the
//! ancestor, with no use of the machine's stack.

mod keys;
mod quantities;

use rayon::prelude::*;

pub use quantities::{Genealogies, LogBest, LogProbability, Quantity};

use crate::infinite_sites::moves::{Model, Place, Slots, rates};
use crate::{Control, Result};
use keys::{KeySet, Packing};

/// Configurations between looks at the [`Control`].
const STRETCH: usize = 4096;

/// An edge of the graph of configurations.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    /// The configuration that results, by its number in the level below.
    pub to: u32,
    pub slot: u32,
    /// Twice the step's ways, plus one for a mutation.
    packed: u32,
}

impl Move {
    pub fn is_mutation(self) -> bool {
        self.packed & 1 == 1
    }

    /// Its coefficient in the recursion, from a configuration with that many lineages.
    pub fn coefficient(self, lineages: u32, theta: f64) -> f64 {
        f64::from(self.packed >> 1) * rates(lineages, theta)[usize::from(self.is_mutation())]
    }
}

#[derive(Debug, Clone)]
pub struct Level {
    keys: KeySet,
    pub lineages: Vec<u32>,
    /// Where each configuration's moves begin, and where the last one's end.
    starts: Vec<usize>,
    moves: Vec<Move>,
}

impl Level {
    /// Finds the moves of these configurations, and adds their results to `below` where they are new.
    fn link<M: Model>(
        slots: &Slots,
        packing: &Packing,
        mut keys: KeySet,
        below: &mut KeySet,
        control: &Control,
    ) -> Result<Level> {
        let (mut counts, mut beyond, mut key) =
            (slots.counts.clone(), slots.counts.clone(), vec![0; packing.words]);
        let (mut all_lineages, mut starts, mut moves) = (vec![], vec![0], vec![]);
        for configuration in 0..keys.len() {
            if configuration % STRETCH == 0 {
                control.check()?;
            }
            packing.unpack(keys.get(configuration), &mut counts);
            slots.beyond(&counts, &mut beyond);
            let lineages = M::lineages_in(&counts);
            for (slot, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0 && lineages > 1) {
                let (next, beyond) = (counts[slots.toward[slot]], beyond[slot]);
                let step = M::step(Place { slot: slot as u32, count, next, beyond, lineages });
                if step.ways > 0 {
                    key.iter_mut().zip(keys.get(configuration)).for_each(|(word, stored)| *word = *stored);
                    packing.add(&mut key, slot, -1);
                    packing.add(&mut key, slots.toward[slot], step.passes_on.into());
                    let packed = step.ways << 1 | u32::from(step.is_mutation);
                    moves.push(Move { to: below.number(&key), slot: slot as u32, packed });
                }
            }
            all_lineages.push(lineages);
            starts.push(moves.len());
        }

        keys.shrink();
        moves.shrink_to_fit();
        Ok(Level { keys, lineages: all_lineages, starts, moves })
    }

    pub fn num_configurations(&self) -> usize {
        self.keys.len()
    }

    pub fn num_moves(&self) -> usize {
        self.moves.len()
    }

    /// The place of a configuration's first move among those of the level.
    pub fn first_move(&self, configuration: usize) -> usize {
        self.starts[configuration]
    }

    pub fn moves(&self, configuration: usize) -> &[Move] {
        &self.moves[self.starts[configuration]..self.starts[configuration + 1]]
    }

    pub fn bytes(&self) -> usize {
        self.keys.bytes()
            + size_of_val(&self.lineages[..])
            + size_of_val(&self.starts[..])
            + size_of_val(&self.moves[..])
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
    pub slots: Slots,
    packing: Packing,
    /// The ancestor's level first, and the sample's last.
    pub levels: Vec<Level>,
}

impl Graph {
    /// An upper bound on the memory that the graph and one number for each configuration take.
    pub fn bytes_needed(model: &impl Model) -> f64 {
        let each = Packing::new(model.slots()).bytes_each() + size_of::<Move>() * model.most_moves();
        model.num_configurations() * each as f64
    }

    /// The caller judges [`Graph::bytes_needed`] first.
    pub fn new<M: Model>(model: &M, control: &Control) -> Result<Graph> {
        let (slots, packing) = (model.slots(), Packing::new(model.slots()));
        let (mut levels, mut found, total) = (vec![], 0.0, model.num_configurations());
        let mut keys = KeySet::of(&packing, &slots.counts);
        while keys.len() > 0 {
            found += keys.len() as f64;
            let mut below = KeySet::new(packing.words, keys.len());
            levels.push(Level::link::<M>(slots, &packing, keys, &mut below, control)?);
            control.report(found / total);
            keys = below;
        }
        levels.reverse();
        Ok(Graph { slots: slots.clone(), packing, levels })
    }

    /// A subgraph, found from the ancestor up. It ends with the last whole level that fits its memory.
    pub fn near_ancestor<M: Model>(model: &M, subgraph: Subgraph, control: &Control) -> Result<Graph> {
        let (slots, packing) = (model.slots(), Packing::new(model.slots()));
        let (mut counts, mut spare, mut key) = (model.ancestor(), vec![], vec![0; packing.words]);
        let (mut keys, mut none) = (KeySet::of(&packing, &counts), KeySet::new(packing.words, 0));
        let (mut levels, mut bytes) = (Vec::<Level>::new(), 0);
        while keys.len() > 0 && (bytes <= subgraph.bytes || levels.is_empty()) {
            let below = levels.last_mut().map_or(&mut none, |level| &mut level.keys);
            let level = Level::link::<M>(slots, &packing, keys, below, control)?;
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
        Ok(Graph { slots: slots.clone(), packing, levels })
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

    /// The count in each slot of a configuration.
    pub fn counts(&self, level: usize, configuration: usize) -> Vec<u32> {
        let mut counts = vec![0; self.slots.counts.len()];
        self.packing.unpack(self.levels[level].keys.get(configuration), &mut counts);
        counts
    }

    /// The sample's value. Only two levels of values are held at a time.
    pub fn total<Q: Quantity>(&self, quantity: &Q, control: &Control) -> Result<Q::Value> {
        let mut values = vec![quantity.at_ancestor()];
        for level in &self.levels[1..] {
            values = step_up(level, quantity, &values, control)?;
        }
        Ok(values.swap_remove(0))
    }

    /// Every configuration's value, by level.
    pub fn values<Q: Quantity>(&self, quantity: &Q, control: &Control) -> Result<Vec<Vec<Q::Value>>> {
        let mut values = vec![vec![quantity.at_ancestor()]];
        for (below, level) in self.levels[1..].iter().enumerate() {
            values.push(step_up(level, quantity, &values[below], control)?);
        }
        Ok(values)
    }
}

fn step_up<Q: Quantity>(
    level: &Level,
    quantity: &Q,
    below: &[Q::Value],
    control: &Control,
) -> Result<Vec<Q::Value>> {
    control.check()?;
    let value = |configuration: usize| {
        let moves = level.moves(configuration).iter().map(|&step| (step, &below[step.to as usize]));
        quantity.combine(level.lineages[configuration], moves)
    };
    Ok((0..level.num_configurations()).into_par_iter().with_min_len(STRETCH / 4).map(value).collect())
}
