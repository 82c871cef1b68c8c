//! Finds the moves of a level's configurations, and so the configurations that come before them.

use super::keys::{KeySet, Packing};
use super::{Level, Move, STRETCH};
use crate::infinite_sites::moves::{Batch, Listed, Model, Place, SlotModel};
use crate::{Control, Result};

/// A model whose graph of configurations can be built.
pub trait Linking: Model {
    /// The memory of one edge.
    const MOVE_BYTES: usize;

    /// Finds the moves of these configurations, and adds their results where they are new. `below` ends with
    /// the next level down.
    fn link(&self, packing: &Packing, keys: KeySet, below: &mut [KeySet], control: &Control)
    -> Result<Level>;
}

impl<M: SlotModel> Linking for M {
    const MOVE_BYTES: usize = size_of::<Move>();

    fn link(
        &self,
        packing: &Packing,
        keys: KeySet,
        below: &mut [KeySet],
        control: &Control,
    ) -> Result<Level> {
        let slots = self.slots();
        let (mut counts, mut beyond, mut key) =
            (slots.counts.clone(), slots.counts.clone(), vec![0; packing.words]);
        let (mut all_lineages, mut starts, mut moves) = (vec![], vec![0], vec![]);
        let mut none = KeySet::new(packing.words, 0);
        let below = below.last_mut().unwrap_or(&mut none);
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
        Ok(Level { keys, lineages: all_lineages, starts, moves, coefficients: vec![] }.shrunk())
    }
}

impl Linking for Listed {
    const MOVE_BYTES: usize = size_of::<Move>() + size_of::<f64>();

    /// A migration adds to this very level, so the list grows while it is read.
    fn link(
        &self,
        packing: &Packing,
        keys: KeySet,
        below: &mut [KeySet],
        control: &Control,
    ) -> Result<Level> {
        let (slots, mut batch, mut key) = (self.counts().len(), Batch::default(), vec![0; packing.words]);
        let mut level = Level::new(keys);
        while level.lineages.len() < level.keys.len() {
            control.check()?;
            let stretch = level.lineages.len()..level.keys.len().min(level.lineages.len() + STRETCH / 4);
            batch.counts.resize(stretch.len() * slots, 0);
            batch.lineages.clear();
            for (configuration, counts) in stretch.clone().zip(batch.counts.chunks_exact_mut(slots)) {
                packing.unpack(level.keys.get(configuration), counts);
                batch.lineages.push(counts.iter().sum());
            }
            self.list(&mut batch)?;
            for (particle, configuration) in stretch.enumerate() {
                for offer in batch.offers_of(particle) {
                    let kind = self.kind(offer);
                    let (source, result) = self.ends(offer.haplotype, kind);
                    key.iter_mut()
                        .zip(level.keys.get(configuration))
                        .for_each(|(word, stored)| *word = *stored);
                    packing.add(&mut key, source, -i64::from(kind.taken));
                    packing.add(&mut key, result, 1);
                    let to = match kind.descent() as usize {
                        0 => level.keys.number(&key),
                        descent => below[below.len() - descent].number(&key),
                    };
                    let packed = kind.descent() << 1 | u32::from(kind.is_mutation());
                    level.moves.push(Move { to, slot: source as u32, packed });
                    level.coefficients.push(offer.coefficient);
                }
                level.starts.push(level.moves.len());
            }
            level.lineages.extend(&batch.lineages);
        }
        Ok(level.shrunk())
    }
}
