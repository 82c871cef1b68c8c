//! Steps under a process whose moves are listed. A particle's moves fill the rows of its column from the top.

use super::{Move, Sd, StepRule, Stepping, Taken, View};
use crate::Result;
use crate::infinite_sites::importance::sampler::Event;
use crate::infinite_sites::moves::{Batch, Listed, Model, Offer};

impl View<'_, Listed> {
    /// Sets `weights` from one weight for each of the batch's offers.
    #[inline(always)]
    pub fn spread(&self, weights: &mut [f64], given: impl Iterator<Item = f64>) {
        spread(self.particles, weights, given);
    }
}

#[inline(always)]
fn spread(batch: &Batch, weights: &mut [f64], given: impl Iterator<Item = f64>) {
    weights.fill(0.0);
    for (index, (offer, weight)) in batch.offers.iter().zip(given).enumerate() {
        let particle = offer.particle as usize;
        weights[(index - batch.starts[particle]) * batch.lineages.len() + particle] = weight;
    }
}

#[inline(always)]
fn copies(model: &Listed, batch: &Batch, offer: &Offer) -> f64 {
    let by_deme = model.by_deme(&batch.counts, offer.particle as usize, offer.haplotype as usize);
    by_deme[model.kind(offer).deme as usize].into()
}

impl Stepping for Listed {
    type Particles = Batch;

    const HAS_FIXED_LENGTH: bool = false;

    fn least_width(&self) -> usize {
        self.batch_size()
    }

    fn work(&self) -> usize {
        4 * self.top_level() * self.most_moves()
    }

    fn start(&self, batch: &mut Batch, width: usize) {
        batch.counts.clear();
        (0..width).for_each(|_| batch.counts.extend_from_slice(self.counts()));
        batch.lineages.clear();
        batch.lineages.resize(width, self.sample_size());
    }

    fn update(&self, batch: &mut Batch, _: f64) -> Result<usize> {
        self.list(batch)?;
        Ok(batch.starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0))
    }

    #[inline(always)]
    fn weigh(&self, batch: &Batch, weights: &mut [f64], weight: impl Fn(Move) -> f64) {
        let seen =
            |offer: &Offer| Move { copies: copies(self, batch, offer), coefficient: offer.coefficient };
        spread(batch, weights, batch.offers.iter().map(seen).map(weight));
    }

    #[inline(always)]
    fn take(&self, batch: &mut Batch, chosen: &[u32], _: f64, mut report: impl FnMut(usize, Taken)) {
        let (slots, labels) = (self.counts().len(), &self.haplotypes().labels);
        for (particle, &row) in chosen.iter().enumerate() {
            let Some(&offer) = batch.offers_of(particle).get(row as usize) else { continue };
            let (kind, lineages) = (self.kind(&offer), batch.lineages[particle]);
            let (source, result) = self.ends(offer.haplotype, kind);
            batch.counts[particle * slots + source] -= kind.taken;
            batch.counts[particle * slots + result] += 1;
            batch.lineages[particle] -= kind.taken - 1;
            let (node, into) = (labels[offer.haplotype as usize], labels[result / self.num_demes()]);
            let (event, total_rate) = (Event { node, into, time: 0.0 }, batch.total_rates[particle]);
            report(
                particle,
                Taken { event, kind: offer.kind, coefficient: offer.coefficient, lineages, total_rate },
            );
        }
    }

    fn has_arrived(&self, batch: &Batch, particle: usize) -> bool {
        batch.lineages[particle] == 1
    }
}

/// Any lineage that can move is as likely as any other, and its moves are in proportion to their coefficients.
impl StepRule<Listed> for Sd {
    type Memory = ();

    fn weigh(&self, view: &View<Listed>, (): &mut (), weights: &mut [f64]) -> Result<()> {
        let (model, batch) = (view.model, view.particles);
        let slot = |offer: &Offer| (offer.particle, offer.haplotype, model.kind(offer).deme);
        let of_slot = |offers: &[Offer]| {
            copies(model, batch, &offers[0]) / offers.iter().map(|offer| offer.coefficient).sum::<f64>()
        };
        let given = batch.offers.chunk_by(|a, b| slot(a) == slot(b)).flat_map(|offers| {
            let scale = of_slot(offers);
            offers.iter().map(move |offer| scale * offer.coefficient)
        });
        view.spread(weights, given);
        Ok(())
    }
}
