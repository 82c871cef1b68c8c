//! Kimura and Crow's (1964) model: every mutation makes a new allele, and only the alleles' counts are seen.

use super::{Model, Place, SlotModel, Slots, Step};
use crate::support::error::{Result, require};

const MAX_SEQUENCES: usize = 1 << 20;

/// Slot j holds the number of alleles that are seen j times. Slot 0 stays empty.
#[derive(Debug, Clone)]
pub struct InfiniteAlleles(Slots);

impl InfiniteAlleles {
    /// From the number of copies of each allele.
    pub fn new(copies: &[usize]) -> Result<InfiniteAlleles> {
        let size = copies.iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
        require!(
            size >= 2 && !copies.contains(&0),
            "a sample has 2 sequences or more, and an allele 1 or more"
        );
        require!(size <= MAX_SEQUENCES, "only Ewens' formula takes more than {MAX_SEQUENCES} sequences");
        let classes = 0..copies.iter().max().map_or(0, |most| most + 1);
        let mut counts = vec![0; classes.len()];
        copies.iter().for_each(|&count| counts[count] += 1);
        let toward = classes.clone().map(|slot| slot.saturating_sub(1)).collect();
        Ok(InfiniteAlleles(Slots { counts, toward, labels: classes.map(|slot| slot as u32).collect() }))
    }

    fn num_alleles(&self) -> usize {
        self.0.counts.iter().sum::<u32>() as usize
    }
}

impl Model for InfiniteAlleles {
    fn counts(&self) -> &[u32] {
        &self.0.counts
    }

    fn capacities(&self) -> Vec<u32> {
        self.0.capacities()
    }

    fn sample_size(&self) -> u32 {
        Self::lineages_in(&self.0.counts)
    }

    fn num_mutations(&self) -> usize {
        self.num_alleles() - 1
    }

    fn top_level(&self) -> usize {
        self.sample_size() as usize - 1
    }

    /// They are the Young diagrams that fit inside the sample's, counted column by column.
    fn num_configurations(&self) -> f64 {
        let mut height = self.num_alleles();
        // By the height of the latest column, which the next cannot pass.
        let mut diagrams = vec![0.0; height + 1];
        diagrams[height] = 1.0;
        for &count in &self.0.counts[1..] {
            (1..diagrams.len()).rev().for_each(|column| diagrams[column - 1] += diagrams[column]);
            diagrams.truncate(height + 1);
            height -= count as usize;
        }
        diagrams.iter().sum::<f64>() - 1.0
    }

    /// One for each distinct count, and those sum to n at most.
    fn most_moves(&self) -> usize {
        (2 * (self.top_level() + 1)).isqrt().min(self.num_alleles()).min(self.0.counts.len() - 1)
    }
}

impl SlotModel for InfiniteAlleles {
    fn slots(&self) -> &Slots {
        &self.0
    }

    #[inline(always)]
    fn lineages(slot: u32, count: u32) -> u32 {
        slot * count
    }

    /// An allele loses a copy to a coalescence, or one that is seen once goes with its mutation.
    #[inline(always)]
    fn step(place: Place) -> Step {
        let is_mutation = place.slot == 1;
        let ways = if is_mutation { place.lineages } else { place.slot.saturating_sub(1) * (place.next + 1) };
        Step { ways: ways * place.count.min(1), is_mutation, passes_on: !is_mutation }
    }

    fn ancestor(&self) -> Vec<u32> {
        (0..self.0.counts.len()).map(|slot| u32::from(slot == 1)).collect()
    }

    /// For every j, no more alleles may have j copies or more than in the sample.
    fn origins(&self, copies: u32, counts: &[u32], _: &mut Vec<u32>, mut visit: impl FnMut(usize, bool)) {
        let (mut here, mut sampled) = (0, 0);
        for slot in (1..counts.len()).rev() {
            (here, sampled) = (here + counts[slot], sampled + self.0.counts[slot]);
            if here < sampled && slot as u32 <= copies && (slot == 1 || counts[slot - 1] > 0) {
                visit(slot, slot > 1);
            }
        }
    }
}
