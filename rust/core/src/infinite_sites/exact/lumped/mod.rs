//! The exact likelihood by a programme that lumps configurations together.
//!
//! A history's weight is a product of 1/(k − 1 + θ) for each coalescence, θ/(k(k − 1 + θ)) for each mutation and
//! ν + 1 for each join, summed over the gap that each coalescence closes. So the gaps that exist in the sample
//! are exchangeable across pools, and only the number O of open ones matters. A *skeleton* is the rest of the
//! state, and has a row of cells, one for each O.
//!
//! Skeletons are a product over the root's children. The largest children make the *outer* factor; the root's
//! pool and the other children make the *inner* one. Each outer skeleton has a slab of rows. Slabs that are
//! equally far from the end are filled in parallel, and each is dropped once nothing more will read it.

mod factor;
mod size;
mod slab;

use std::ops::Range;

use rayon::prelude::*;

use crate::support::error::require;
use crate::support::lanes::{LANES, Lanes, log_add};
use crate::tree::{GeneTree, Shapes};
use crate::{Control, Result};
use factor::Factor;
use size::{Size, Sizes};
use slab::{Rates, Slab};

const MAX_SEQUENCES: usize = 1 << 20;

/// Rather more than the usual share of the cells that are held at once.
const WINDOW: f64 = 0.25;

/// Below this many cells, threads share out the θ rather than the slabs.
const SMALL: f64 = 1e6;

/// What the exact likelihood will take, summed over the roots. Memory is that of the largest.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    pub skeletons: f64,
    pub cells: f64,
    /// Skeletons that are listed once, however many θ follow.
    pub listed: f64,
    pub bytes: f64,
}

/// One root's children, largest first, of which so many are outer.
struct Split {
    children: Vec<(usize, usize)>,
    outer: usize,
    cost: Cost,
}

/// The programmes of a gene tree, one for each distinct rooting.
pub struct Lumped {
    shapes: Shapes,
    sizes: Vec<Size>,
    sample_size: usize,
    /// (shape, how many roots have it)
    roots: Vec<(usize, usize)>,
}

impl Lumped {
    /// Only measures the work.
    pub fn new(tree: &GeneTree) -> Lumped {
        let shapes = Shapes::new(tree);
        let roots = shapes.root_classes().iter().map(|class| (shapes.roots[class[0]], class.len())).collect();
        Lumped { sizes: size::of_shapes(&shapes), shapes, sample_size: tree.sample_size(), roots }
    }

    pub fn cost(&self) -> Cost {
        let mut listed = vec![];
        for shape in &self.shapes.all {
            let below = shape.children.iter().map(|&(child, _)| self.sizes[child].skeletons + listed[child]);
            listed.push(below.sum::<f64>());
        }
        self.roots.iter().fold(Cost::default(), |sum, &(root, _)| {
            let cost = self.split(root).cost;
            let (skeletons, cells) = (sum.skeletons + cost.skeletons, sum.cells + cost.cells);
            Cost {
                skeletons,
                cells,
                listed: sum.listed + cost.listed + listed[root],
                bytes: sum.bytes.max(cost.bytes),
            }
        })
    }

    /// The log-likelihood at each θ. It refuses to hold more than `max_bytes`.
    pub fn log_likelihoods(&self, thetas: &[f64], max_bytes: f64, control: &Control) -> Result<Vec<f64>> {
        require!(
            self.sample_size <= MAX_SEQUENCES,
            "the exact method takes at most {MAX_SEQUENCES} sequences"
        );
        require!(thetas.iter().all(|theta| theta.is_finite() && *theta > 0.0), "θ must be positive");
        let cost = self.cost();
        require!(
            cost.bytes <= max_bytes,
            "the exact sum needs about {:.2e} bytes, over the limit",
            cost.bytes
        );
        let (mut totals, mut done) = (vec![f64::NEG_INFINITY; thetas.len()], 0.0);
        for &(root, copies) in &self.roots {
            let split = self.split(root);
            let programme = self.programme(root, &split, control)?;
            let bytes = programme.peak_bytes() as f64;
            require!(
                bytes <= max_bytes,
                "the exact sum needs {:.1} GB of memory, over the limit",
                bytes / 1e9
            );
            let (start, share) = (done, split.cost.cells / cost.cells / thetas.len() as f64);
            let at = |(index, &theta): (usize, &f64)| {
                programme.log_likelihood(theta, control, |part| {
                    control.report(start + share * (index as f64 + part))
                })
            };
            let values: Vec<f64> = match split.cost.cells < SMALL {
                true => thetas.par_iter().enumerate().map(at).collect::<Result<_>>()?,
                false => thetas.iter().enumerate().map(at).collect::<Result<_>>()?,
            };
            require!(
                values.iter().all(|value| value.is_finite()),
                "the exact sum is out of floating-point range"
            );
            for (total, value) in totals.iter_mut().zip(values) {
                *total = log_add(*total, value + (copies as f64).ln());
            }
            done += split.cost.cells / cost.cells;
        }
        Ok(totals)
    }

    fn split(&self, root: usize) -> Split {
        let (whole, own) = (self.sizes[root], size::own(&self.shapes.all[root]));
        let mut children = self.shapes.all[root].children.clone();
        let size =
            |&(child, copies): &(usize, usize)| Sizes::power(self.sizes[child], copies).total().skeletons;
        children.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let parts = |outer: usize| {
            let outside = Sizes::placeholder(children[..outer].iter().map(|&(_, copies)| copies).sum());
            let inside = outside.times(&size::of_children(&children[outer..], &self.sizes)).pool(own);
            (size::of_children(&children[..outer], &self.sizes).total(), inside)
        };
        // The outer factor grows until slabs are a few MB, or until the inner factor has few skeletons.
        let is_enough = |&outer: &usize| {
            let ((_, inside), (larger, _)) = (parts(outer), parts(outer + 1));
            inside.cells() < 5e5 || inside.skeletons < larger.skeletons.min(1e4) || whole.skeletons > 1e15
        };
        let outer = (0..children.len()).find(is_enough).unwrap_or(children.len());
        let (outside, inside) = parts(outer);
        let held =
            8.0 * (whole.cells() + 8.0 * whole.skeletons) * WINDOW.max(3.0 / outside.skeletons).min(1.0);
        let (listed, bytes) = (outside.skeletons + inside.skeletons, outside.bytes() + inside.bytes() + held);
        Split {
            children,
            outer,
            cost: Cost { skeletons: whole.skeletons, cells: whole.cells(), listed, bytes },
        }
    }

    /// The factor of some children together.
    fn product(&self, children: &[(usize, usize)], control: &Control) -> Result<Factor> {
        // A stack of (children still to take in, their product so far) stands in for recursion down the tree.
        let mut stack = vec![(children, None::<Factor>)];
        loop {
            let (waiting, _) = stack[stack.len() - 1];
            if let Some(&(child, _)) = waiting.first() {
                stack.push((&self.shapes.all[child].children, None));
                continue;
            }
            let below = stack.pop().and_then(|(_, product)| product).unwrap_or_else(Factor::unit);
            let Some((waiting, product)) = stack.last_mut() else { return Ok(below) };
            let ((child, copies), rest) = (waiting[0], &waiting[1..]);
            let subtree = below.pool(size::own(&self.shapes.all[child]), control)?.0.with_mutation();
            let factor = subtree.power(copies, control)?;
            *product = Some(match product.take() {
                Some(earlier) => earlier.times(&factor, control)?,
                None => factor,
            });
            *waiting = rest;
        }
    }

    fn programme(&self, root: usize, split: &Split, control: &Control) -> Result<Programme> {
        let (outside, inside) = split.children.split_at(split.outer);
        let (outer, within) = (self.product(outside, control)?, self.product(inside, control)?);
        let placeholder = Factor::placeholder(outside.iter().map(|&(_, copies)| copies as u32).sum());
        let (inner, firsts) =
            placeholder.times(&within, control)?.pool(size::own(&self.shapes.all[root]), control)?;
        let firsts: Vec<usize> =
            firsts.into_iter().step_by(within.len()).map(|first| first as usize).collect();
        let layer = |ends: &[usize]| {
            let rows = ends[0]..ends[1];
            let anonymous =
                inner.skeletons[rows.clone()].iter().map(|skeleton| skeleton.anonymous as usize).sum();
            Layer { rows, anonymous }
        };
        let layers = firsts.windows(2).map(layer).collect();

        let (stage_of, mut last_read) = (outer.depths(), vec![0; outer.len()]);
        for (skeleton, &stage) in stage_of.iter().enumerate() {
            outer
                .moves(skeleton)
                .iter()
                .for_each(|step| last_read[step.to as usize] = stage.max(last_read[step.to as usize]));
        }
        let mut stages = vec![Stage::default(); stage_of[0] + 1];
        (0..outer.len()).for_each(|skeleton| stages[stage_of[skeleton]].fills.push(skeleton));
        (1..outer.len()).for_each(|skeleton| stages[last_read[skeleton]].drops.push(skeleton));
        Ok(Programme { outer, inner, layers, stages, sample_size: self.sample_size })
    }
}

/// Outer skeletons whose slabs can be filled at once, and those whose slabs are not read after that.
#[derive(Clone, Default)]
struct Stage {
    fills: Vec<usize>,
    drops: Vec<usize>,
}

/// The inner skeletons for one number of outer children that have joined the root.
struct Layer {
    rows: Range<usize>,
    /// Their anonymous gaps in all.
    anonymous: usize,
}

struct Programme {
    outer: Factor,
    inner: Factor,
    layers: Vec<Layer>,
    stages: Vec<Stage>,
    sample_size: usize,
}

impl Programme {
    /// The most vectors in an outer skeleton's slab.
    fn vectors(&self, outer: usize) -> usize {
        let around = self.outer.skeletons[outer];
        let layer = &self.layers[around.left as usize];
        (layer.anonymous + layer.rows.len() * (around.anonymous as usize + LANES)) / LANES
    }

    fn slab_bytes(&self, skeletons: &[usize]) -> usize {
        skeletons.iter().map(|&outer| (size_of::<Lanes>() + 4) * self.vectors(outer)).sum()
    }

    fn peak_bytes(&self) -> usize {
        let hold = |held: &mut usize, stage: &Stage| {
            let peak = *held + self.slab_bytes(&stage.fills);
            *held = peak - self.slab_bytes(&stage.drops);
            Some(peak)
        };
        self.stages.iter().scan(0, hold).max().unwrap_or(0)
    }

    fn log_likelihood(&self, theta: f64, control: &Control, report: impl Fn(f64)) -> Result<f64> {
        let (rows, gaps) = (
            self.layers[0].rows.len(),
            (self.outer.skeletons[0] + self.inner.skeletons[0]).anonymous as usize,
        );
        let (rates, mut done) = (Rates::new(theta, self.sample_size, gaps), 0);
        let mut slabs: Vec<Slab> = std::iter::repeat_with(Slab::default).take(self.outer.len()).collect();
        let mut spare: Vec<Slab> = vec![];
        for stage in &self.stages {
            let mut filling: Vec<_> =
                stage.fills.iter().map(|&outer| (outer, spare.pop().unwrap_or_default())).collect();
            filling.par_iter_mut().with_min_len(1 + 500 / rows).try_for_each(|(outer, slab)| {
                control.check().map(|()| slab::fill(self, &rates, *outer, &slabs, slab))
            })?;
            filling.into_iter().for_each(|(outer, slab)| slabs[outer] = slab);
            spare.extend(stage.drops.iter().map(|&outer| std::mem::take(&mut slabs[outer])));
            done += stage.fills.len();
            report(done as f64 / self.outer.len() as f64);
        }
        Ok(slabs[0].log_value(gaps) + rates.log_scale())
    }
}
