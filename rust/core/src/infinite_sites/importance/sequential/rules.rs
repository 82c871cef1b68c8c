//! The three standard proposals. Each weighs the move of every haplotype that can move.

use super::{StepRule, Stepping, View};
use crate::infinite_sites::moves::{InfiniteSites, SlotModel};
use crate::support::error::{Result, require};
use crate::support::lanes::max;

/// Ethier, Griffiths and Tavaré: in proportion to the move's term in the recursion. With several demes it
/// is Bahlo and Griffiths' proposal.
pub struct Egt;

impl<M: Stepping> StepRule<M> for Egt {
    type Memory = ();

    #[inline(always)]
    fn weigh(&self, view: &View<M>, (): &mut (), weights: &mut [f64]) -> Result<()> {
        view.weigh(weights, |step| step.coefficient);
        Ok(())
    }
}

/// Stephens and Donnelly: any lineage that can move is as likely as any other.
pub struct Sd;

impl<M: SlotModel> StepRule<M> for Sd {
    type Memory = ();

    #[inline(always)]
    fn weigh(&self, view: &View<M>, (): &mut (), weights: &mut [f64]) -> Result<()> {
        view.weigh(weights, |step| step.copies);
        Ok(())
    }
}

/// Hobolth, Uyenoyama and Wiuf: ν times the sum over sites of p(d)/d where the haplotype is one of the d that
/// carry the site, and of (1 − p(d))/(n − d) where it is not.
pub struct Huw {
    /// For each n and d < n: what a site adds for a non-carrier, and what for a carrier.
    terms: Vec<[f32; 2]>,
}

impl Huw {
    const MAX_SEQUENCES: usize = 10_000;

    /// p(d) is the chance that the latest event involved a carrier, if that site were the only one. With A(n, d)
    /// the sum over k of C(n − d − 1, k − 2) / C(n − 1, k − 1) / (k − 1 + θ), it is (d − 1)/(n − 1) times
    /// A(n − 1, d − 1)/A(n, d). Only the sample's own row is summed; each smaller n follows from
    /// (n − 1 + θ) A(n − 1, d − 1) = (n − 1) (A(n, d) + 1/(d(d − 1))), which is stable in that direction.
    pub fn new(sample_size: usize, theta: f64) -> Result<Huw> {
        require!(sample_size <= Self::MAX_SEQUENCES, "HUW takes at most {} sequences", Self::MAX_SEQUENCES);
        let summed = |carriers: usize| {
            let (n, d) = (sample_size as f64, carriers as f64);
            let (mut sum, mut ratio, mut k) = (0.0, 1.0 / (n - 1.0), 2.0);
            while ratio > 1e-25 {
                sum += ratio / (k - 1.0 + theta);
                ratio *= (n - d - k + 1.0) / (k - 1.0) * k / (n - k).max(1.0);
                k += 1.0;
            }
            sum
        };
        let mut sums: Vec<f64> = (0..sample_size).map(summed).collect();
        let mut terms = vec![[0.0; 2]; sample_size * (sample_size + 1) / 2];
        for size in (2..=sample_size).rev() {
            for carriers in 1..size {
                let (n, d, sum) = (size as f64, carriers as f64, sums[carriers]);
                sums[carriers - 1] = (n - 1.0) / (n - 1.0 + theta) * (sum + 1.0 / (d * (d - 1.0)));
                let latest = if carriers == 1 {
                    1.0 / (n - 1.0 + theta)
                } else {
                    (d - 1.0) / (n - 1.0) * sums[carriers - 1]
                };
                let p = (latest / sum).min(1.0);
                terms[size * (size - 1) / 2 + carriers] = [((1.0 - p) / (n - d)) as f32, (p / d) as f32];
            }
        }
        Ok(Huw { terms })
    }
}

#[derive(Default)]
pub struct HuwMemory {
    /// For each particle, the sum over sites for a haplotype that carries none.
    bare: Vec<f32>,
    /// For each haplotype and particle, what its own sites add to that.
    gains: Vec<f32>,
    places: Vec<u32>,
    terms: Vec<[f32; 2]>,
}

impl StepRule<InfiniteSites> for Huw {
    type Memory = HuwMemory;

    #[inline(always)]
    fn weigh(&self, view: &View<InfiniteSites>, memory: &mut HuwMemory, weights: &mut [f64]) -> Result<()> {
        let (all, width, table) = (view.particles, view.particles.width, &self.terms[..]);
        let HuwMemory { bare, gains, places, terms } = memory;
        let (cells, slots) = (weights.len(), view.model.slots());
        places.resize(cells, 0);
        terms.resize(cells, [0.0; 2]);
        gains.resize(cells, 0.0);
        for (row, places) in places.chunks_exact_mut(width).enumerate().skip(1) {
            let carriers = all.counts[row * width..].iter().zip(&all.beyond[row * width..]);
            for ((place, (count, beyond)), n) in places.iter_mut().zip(carriers).zip(&all.lineages) {
                *place = n * (n - 1) / 2 + count + beyond;
            }
        }
        terms[width..]
            .iter_mut()
            .zip(&places[width..])
            .for_each(|(term, &place)| *term = table[place as usize]);
        bare.clear();
        bare.resize(width, 0.0);
        gains[..width].fill(0.0);
        for site in 1..slots.counts.len() {
            let (earlier, own) = gains.split_at_mut(site * width);
            let rows = own.iter_mut().zip(&earlier[slots.toward[site] * width..]).zip(bare.iter_mut());
            for (((own, parent), bare), [other, carrier]) in rows.zip(&terms[site * width..]) {
                (*own, *bare) = (parent + (carrier - other), *bare + other);
            }
        }
        // With no site left every sum is zero, and the floor leaves ν.
        let (gains, bare) = (&gains[..], &bare[..]);
        let sums = |slot: usize| {
            gains[slot * width..][..width].iter().zip(bare).map(|(gain, bare)| f64::from(gain + bare))
        };
        all.weigh::<InfiniteSites, _, _>(slots, weights, sums, |step, sum| step.copies * max(sum, 1e-12));
        Ok(())
    }
}
