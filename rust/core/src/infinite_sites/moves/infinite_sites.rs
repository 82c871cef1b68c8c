//! Kimura's (1969) model: every mutation hits a new site.

use super::{Model, Place, SlotModel, Slots, Step};
use crate::support::error::{Result, require};
use crate::tree::GeneTree;

/// A slot is a haplotype, labelled by its node in the gene tree. Slot 0 is the root.
#[derive(Debug, Clone)]
pub struct InfiniteSites(Slots);

impl InfiniteSites {
    /// The model for each node that may be the root.
    pub fn every_root(tree: &GeneTree) -> Result<Vec<InfiniteSites>> {
        require!(
            tree.is_rooted() || tree.num_mutations() <= 5000,
            "with an unknown root, the limit is 5,000 mutations"
        );
        Ok((0..if tree.is_rooted() { 1 } else { tree.counts().len() })
            .map(|root| InfiniteSites::new(tree, root))
            .collect())
    }

    pub fn new(tree: &GeneTree, root: usize) -> InfiniteSites {
        let (mut nodes, mut toward) = (vec![root], vec![0]);
        for slot in 0..tree.counts().len() {
            let above = nodes[toward[slot]];
            nodes.extend(tree.neighbours(nodes[slot]).iter().filter(|&&other| other != above));
            toward.resize(nodes.len(), slot);
        }
        let counts = nodes.iter().map(|&node| tree.counts()[node] as u32).collect();
        InfiniteSites(Slots { counts, toward, labels: nodes.into_iter().map(|node| node as u32).collect() })
    }
}

impl Model for InfiniteSites {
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
        self.0.counts.len() - 1
    }

    fn top_level(&self) -> usize {
        self.sample_size() as usize - 1 + self.num_mutations()
    }

    /// A haplotype that j of its children have joined has from 1 to count + j lineages, or none if that is 0.
    fn num_configurations(&self) -> f64 {
        let Slots { counts, toward, .. } = &self.0;
        // For each slot, over its children's configurations: their number, the sum of j, and those with j = 0.
        let mut sums = vec![(1.0, 0.0, 1.0); counts.len()];
        let total = |slot: usize, (all, joined, none): (f64, f64, f64)| match counts[slot] {
            0 => joined + none,
            count => f64::from(count) * all + joined,
        };
        for slot in (1..counts.len()).rev() {
            let (own, (all, joined, none)) = (total(slot, sums[slot]), sums[toward[slot]]);
            sums[toward[slot]] = (all * (own + 1.0), joined * (own + 1.0) + all, none * own);
        }
        total(0, sums[0]).min(f64::MAX)
    }

    fn most_moves(&self) -> usize {
        self.0.counts.iter().filter(|&&count| count > 0).count()
    }
}

impl SlotModel for InfiniteSites {
    fn slots(&self) -> &Slots {
        &self.0
    }

    #[inline(always)]
    fn lineages(_: u32, count: u32) -> u32 {
        count
    }

    /// Two copies coalesce, or a single copy loses a mutation that no other sequence carries.
    #[inline(always)]
    fn step(place: Place) -> Step {
        let is_mutation = (place.count == 1) & (place.beyond == 0);
        let ways = if is_mutation { place.next + 1 } else { place.count.saturating_sub(1) };
        Step { ways, is_mutation, passes_on: is_mutation }
    }

    fn ancestor(&self) -> Vec<u32> {
        (0..self.0.counts.len()).map(|slot| u32::from(slot == 0)).collect()
    }

    /// A haplotype has at most its own copies and those of the children that have joined it, and unless that
    /// is none it has one at least.
    fn origins(&self, copies: u32, counts: &[u32], spare: &mut Vec<u32>, mut visit: impl FnMut(usize, bool)) {
        spare.resize(2 * counts.len(), 0);
        let (beyond, most) = spare.split_at_mut(counts.len());
        self.0.beyond(counts, beyond);
        most.iter_mut().zip(&self.0.counts).for_each(|(most, &own)| *most = own.min(copies));
        let has_joined = |slot: usize| counts[slot] + beyond[slot] == 0;
        (1..counts.len()).for_each(|slot| most[self.0.toward[slot]] += u32::from(has_joined(slot)));
        for (slot, (&count, &next)) in counts.iter().zip(&self.0.toward).enumerate() {
            if count > 0 && count < most[slot] {
                visit(slot, false);
            } else if has_joined(slot) && counts[next] > u32::from(most[next] > 1) {
                visit(slot, true);
            }
        }
    }
}
