//! Turns any proposal for a given root into one for the sum over all roots.

use std::sync::Arc;

use rand::RngExt;

use super::{Detail, Draws, Proposal, Scratch, Target};
use crate::support::lanes::log_add;
use crate::support::random::{Rng, stream};
use crate::support::workers::Workers;
use crate::{Control, Result};

/// The part of the draws that is spread evenly, so that a root which looked unlikely is still found.
const EVEN_SHARE: f64 = 0.03;

/// A [`Proposal`] that must be told each genealogy's root.
pub trait RootedProposal: Send + Sync {
    fn target(&self) -> Target;

    fn block_size(&self) -> usize;

    /// Completes `draws`, which holds only the roots. Each weight averages to its own root's likelihood.
    fn draw(
        &self,
        detail: Detail,
        rng: &mut Rng,
        scratch: &mut Scratch,
        draws: &mut Draws,
        control: &Control,
    ) -> Result<()>;
}

/// Roots that give identical trees, and so have one likelihood.
#[derive(Debug, Clone)]
struct Class {
    nodes: Vec<usize>,
    chance: f64,
    /// The sum of the pilot weights, and their number.
    log_total: f64,
    draws: f64,
}

impl Class {
    /// The estimated likelihood of all its roots together.
    fn log_mean(&self) -> f64 {
        self.log_total + (self.nodes.len() as f64 / self.draws.max(1e-9)).ln()
    }
}

/// The chance with which each root is drawn, learnt from pilot draws.
#[derive(Debug, Clone)]
pub struct RootChances {
    classes: Vec<Class>,
    class_of: Vec<usize>,
    cumulative: Vec<f64>,
}

impl RootChances {
    /// Starts with even chances for the classes of [`crate::tree::Shapes::root_classes`].
    pub fn new(classes: Vec<Vec<usize>>) -> RootChances {
        let mut class_of = vec![0; classes.iter().map(Vec::len).sum()];
        for (class, nodes) in classes.iter().enumerate() {
            nodes.iter().for_each(|&node| class_of[node] = class);
        }
        let unseen = |nodes| Class { nodes, chance: 0.0, log_total: -1e300, draws: 0.0 };
        let classes = classes.into_iter().map(unseen).collect();
        let mut chances = RootChances { classes, class_of, cumulative: vec![] };
        chances.update(0.0);
        chances
    }

    /// Learns the chances from pilot draws of a proposal that needs no other fitting.
    pub fn fit(
        classes: Vec<Vec<usize>>,
        proposal: &(impl RootedProposal + ?Sized),
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let (mut chances, workers) = (RootChances::new(classes), Workers::<Scratch>::default());
        for round in 0..if chances.is_known() { 0 } else { 2 } {
            let mut streams = (0..).map(|index: u64| stream(seed, !(index << 1 | round)));
            let roots = streams
                .next()
                .map_or(vec![], |mut rng| chances.pilot_roots(1024, 32, f64::INFINITY, &mut rng));
            let blocks: Vec<(&[u32], Rng)> = roots.chunks(proposal.block_size()).zip(streams).collect();
            let pilots = workers.map(
                blocks.len(),
                control,
                || true,
                |block, scratch| {
                    let mut draws = Draws { roots: blocks[block].0.to_vec(), ..Draws::default() };
                    proposal
                        .draw(Detail::Weights, &mut blocks[block].1.clone(), scratch, &mut draws, control)
                        .map(|()| draws)
                },
            )?;
            pilots.iter().for_each(|draws| chances.observe(draws));
            chances.update(0.6);
        }
        Ok(chances)
    }

    pub fn is_known(&self) -> bool {
        self.classes.len() == 1
    }

    /// Roots for a pilot round: `count` by their chances, then `each` more of every class whose log-likelihood
    /// so far is `within` that of the best.
    pub fn pilot_roots(&self, count: usize, each: usize, within: f64, rng: &mut Rng) -> Vec<u32> {
        let least = self.best() - within;
        let near = self.classes.iter().filter(|class| !self.is_known() && class.log_mean() >= least);
        let every = near.flat_map(|class| std::iter::repeat_n(class.nodes[0] as u32, each));
        (0..count).map(|_| self.pick(rng)).chain(every).collect()
    }

    fn best(&self) -> f64 {
        self.classes.iter().map(Class::log_mean).fold(f64::MIN, f64::max)
    }

    /// Takes note of pilot draws, whose weights are those for their own roots.
    pub fn observe(&mut self, draws: &Draws) {
        for (&root, &log_weight) in draws.roots.iter().zip(&draws.log_weights) {
            let class = &mut self.classes[self.class_of[root as usize]];
            class.log_total = log_add(class.log_total, log_weight);
            class.draws += 1.0;
        }
    }

    /// Counts the draws so far for less, as the proposal has since improved.
    pub fn discount(&mut self, factor: f64) {
        for class in &mut self.classes {
            class.log_total += factor.ln();
            class.draws *= factor;
        }
    }

    /// Makes the chances follow the estimated likelihoods to the given power. A power below 1 guards against
    /// the estimates' noise, which mostly makes them too low.
    pub fn update(&mut self, power: f64) {
        let best = self.best();
        let mass = |class: &Class| (power * (class.log_mean() - best)).exp();
        let (total, count) = (self.classes.iter().map(mass).sum::<f64>(), self.classes.len() as f64);
        let mut sum = 0.0;
        self.cumulative.clear();
        for class in &mut self.classes {
            class.chance = (1.0 - EVEN_SHARE) * mass(class) / total + EVEN_SHARE / count;
            sum += class.chance;
            self.cumulative.push(sum);
        }
    }

    /// The chance that a draw has this root.
    pub fn of(&self, root: usize) -> f64 {
        let class = &self.classes[self.class_of[root]];
        class.chance / class.nodes.len() as f64
    }

    fn pick(&self, rng: &mut Rng) -> u32 {
        let fraction: f64 = rng.random();
        let class = self.cumulative[..self.classes.len() - 1].partition_point(|&sum| sum <= fraction);
        match self.classes[class].nodes[..] {
            [only] => only as u32,
            ref nodes => nodes[rng.random_range(0..nodes.len())] as u32,
        }
    }
}

/// Picks a root, then a genealogy with that root.
pub struct RootMixture<P: ?Sized> {
    pub rooted: Arc<P>,
    pub chances: RootChances,
}

impl<P: RootedProposal + ?Sized> Proposal for RootMixture<P> {
    fn target(&self) -> Target {
        self.rooted.target()
    }

    fn block_size(&self) -> usize {
        self.rooted.block_size()
    }

    fn draw(
        &self,
        count: usize,
        detail: Detail,
        rng: &mut Rng,
        scratch: &mut Scratch,
        draws: &mut Draws,
        control: &Control,
    ) -> Result<()> {
        if self.chances.class_of.len() == 1 {
            draws.roots.resize(count, 0);
            return self.rooted.draw(detail, rng, scratch, draws, control);
        }
        draws.roots.extend((0..count).map(|_| self.chances.pick(rng)));
        self.rooted.draw(detail, rng, scratch, draws, control)?;
        for (log_weight, &root) in draws.log_weights.iter_mut().zip(&draws.roots) {
            *log_weight -= self.chances.of(root as usize).ln();
        }
        Ok(())
    }
}
