//! Sums out the histories of some sites in the oldest part of the tree, moves that part, and draws them anew.
//!
//! A fast site's hidden mutations and the lengths of the old branches hold each other in place. With the
//! mutations summed out by pruning, ages and topology move freely. Other sites keep their explicit mutations.

mod paths;
mod shares;
mod tour;
mod vectors;

use std::array::from_fn;

use multiversion::multiversion;
use paths::{Paths, Stretch};
pub use vectors::WIDTH;
use vectors::{Kernel, Partial, Product, SHORTEST, Shares, Uniforms};

use crate::mcmc::data::{Column, Data, MISSING, Root};
use crate::mcmc::lineages::Lineages;
use crate::mcmc::locus::{Locus, Mutation, Rates, sort_by_place};
use crate::model::SizeHistory;
use crate::support::random::Rng;

const UNUSED: u32 = u32::MAX;

/// What one pass does. None of it may depend on the chain's state.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// The blocks of sixteen variable sites to sum out, each named once.
    pub blocks: Vec<usize>,
    /// Whether to add a block of constant sites, chosen by their rates.
    pub with_constant: bool,
    /// Whether the sites' rates move. That needs a single block, and the whole tree.
    pub moves_shares: bool,
    /// How many of the oldest ancestors take part.
    pub ancestors: usize,
    /// How often to propose that they all grow older or younger together.
    pub stretches: usize,
    /// How often to visit each of them, with a move of its age or its neighbours.
    pub tours: usize,
}

pub struct Summed {
    /// For each block of variable sites, and then for the constant ones: the masks of each row.
    masks: Vec<Vec<[u8; WIDTH]>>,
    uniforms: Uniforms,
    paths: Paths,
    kernel: Kernel,

    /// The blocks of this pass, with the slot and the share of each lane.
    blocks: Vec<usize>,
    slots: Vec<[u32; WIDTH]>,
    shares: Vec<Shares>,
    /// By how much the pass has changed the number of mutations in each block.
    changes: Vec<i32>,
    /// Each slot's lane, counted through all blocks.
    lanes: Vec<u32>,

    /// Ancestors older than this take part. Their children that do not are held at their bases.
    floor: f64,
    /// Those that take part and their children, each after its parent.
    order: Vec<usize>,
    oldest: Vec<f64>,
    /// Where each node's blocks begin in the arrays below.
    starts: Vec<usize>,
    /// What the data below a node say at the node, and at the top of its branch.
    inside: Vec<Partial>,
    carried: Vec<Partial>,
    /// What all other data say at the node.
    outside: Vec<Partial>,
    held: Vec<[u8; WIDTH]>,
    bases: Vec<[u32; WIDTH]>,

    /// Of the sites that are not summed out.
    rates: Rates,
    lineages: Lineages,
    proposed: Vec<[Partial; 4]>,
}

impl Summed {
    pub fn new(data: &Data, rng: &mut Rng) -> Self {
        let mut masks = vec![vec![]; data.variable.len().div_ceil(WIDTH) + 1];
        for (masks, sites) in masks.iter_mut().zip(data.variable.chunks(WIDTH)) {
            gather_masks(data, sites.iter().copied(), masks);
        }
        Summed {
            masks,
            uniforms: Uniforms::new(rng),
            paths: Paths::default(),
            kernel: Kernel::default(),
            blocks: vec![],
            slots: vec![],
            shares: vec![],
            changes: vec![],
            lanes: vec![],
            floor: 0.0,
            order: vec![],
            oldest: vec![],
            starts: vec![0; 2 * data.tips() - 1],
            inside: vec![],
            carried: vec![],
            outside: vec![],
            held: vec![],
            bases: vec![],
            rates: Rates::default(),
            lineages: Lineages::default(),
            proposed: vec![],
        }
    }

    /// Without a history of sizes the tree is held.
    pub fn update(&mut self, locus: &mut Locus, plan: &Plan, history: Option<&SizeHistory>, rng: &mut Rng) {
        self.choose_sites(locus, plan, rng);
        if self.blocks.is_empty() {
            return;
        }
        self.kernel = Kernel::new(&locus.hky);
        self.paths.prepare(&locus.hky);
        self.choose_nodes(locus, plan.ancestors);
        self.strip(locus);
        let likelihood = prune(self, locus, true);
        if plan.moves_shares || history.is_some() {
            let slots =
                self.slots.as_flattened().iter().filter_map(|&slot| locus.sites.slots.get(slot as usize));
            let summed: f64 = slots.map(|slot| slot.share * locus.hky.exits[usize::from(slot.root)]).sum();
            self.rates.fill(locus, &self.order, locus.sites.root_rate(&locus.hky) - summed);
        }
        if plan.moves_shares {
            self.move_shares(locus, &likelihood, rng);
        } else if let Some(history) = history {
            self.stretch(locus, plan.stretches, likelihood.ln(), history, rng);
            self.lineages.fill(&locus.tree, &self.order, self.floor, history);
            tour::tour(self, locus, plan.tours, history, rng);
            locus.tree.list_from_root(self.floor, &mut self.order);
        }
        redraw(self, locus, rng);
        for &slot in self.slots.as_flattened().iter().filter(|&&slot| slot != UNUSED) {
            self.lanes[slot as usize] = UNUSED;
        }
    }

    /// Each block of the last pass, with the change in its number of mutations. Constant sites come last.
    pub fn changes(&self) -> impl Iterator<Item = (usize, i32)> {
        self.blocks.iter().copied().zip(self.changes.iter().copied())
    }

    fn choose_sites(&mut self, locus: &mut Locus, plan: &Plan, rng: &mut Rng) {
        let (data, variable) = (&locus.data, locus.data.variable.len());
        self.blocks.clone_from(&plan.blocks);
        self.slots.clear();
        for block in &plan.blocks {
            let slots = from_fn(|lane| WIDTH * block + lane);
            self.slots.push(slots.map(|slot| if slot < variable { slot as u32 } else { UNUSED }));
        }
        if plan.with_constant && data.length > variable {
            let mut slots = [UNUSED; WIDTH];
            let count = locus.sites.pick_constant(data, locus.alpha, &mut slots, rng);
            let block = self.masks.len() - 1;
            let sites = slots[..count].iter().map(|&slot| locus.sites.slots[slot as usize].site);
            gather_masks(data, sites, &mut self.masks[block]);
            self.blocks.push(block);
            self.slots.push(slots);
        }
        self.lanes.resize(locus.sites.slots.len(), UNUSED);
        for (lane, &slot) in (0..).zip(self.slots.as_flattened()).filter(|(_, slot)| **slot != UNUSED) {
            self.lanes[slot as usize] = lane;
        }
        self.gather_shares(locus);
    }

    fn gather_shares(&mut self, locus: &Locus) {
        let share = |slot: u32| locus.sites.slots.get(slot as usize).map_or(0.0, |slot| slot.share);
        self.shares.clear();
        self.shares.extend(self.slots.iter().map(|slots| Shares::new(|lane| share(slots[lane]))));
    }

    fn choose_nodes(&mut self, locus: &Locus, ancestors: usize) {
        let tree = &locus.tree;
        self.floor = 0.0;
        if ancestors < tree.tips - 1 {
            // The oldest ancestor that is left out is a child of one that is in, so a search from the root
            // finds it.
            self.order.clear();
            self.order.push(tree.root);
            for _ in 0..=ancestors {
                let ages = self.order.iter().map(|&node| tree.ages[node].to_bits());
                let oldest = ages.enumerate().max_by_key(|&(_, age)| age).map_or(0, |(index, _)| index);
                let node = self.order.swap_remove(oldest);
                self.floor = tree.ages[node];
                self.order.extend(tree.children[node].into_iter().filter(|&child| child >= tree.tips));
            }
            // Should ages tie, the root must still take part.
            self.floor = self.floor.min(tree.ages[tree.root].next_down());
        }
        tree.list_from_root(self.floor, &mut self.order);
        let width = self.blocks.len();
        self.order.iter().enumerate().for_each(|(index, &node)| self.starts[node] = index * width);
        let size = self.inside.len().max(self.order.len() * width);
        self.inside.resize(size, Partial::default());
        self.carried.resize(size, Partial::default());
        self.outside.resize(self.outside.len().max(width), Partial::default());
        self.held.resize(size, [0; WIDTH]);
        self.bases.resize(size, [0; WIDTH]);
    }

    /// Removes the chosen sites' mutations, and notes the bases at which nodes are held.
    fn strip(&mut self, locus: &mut Locus) {
        let (tree, width) = (&mut locus.tree, self.blocks.len());
        locus.stem.retain(|mutation| self.lanes[mutation.slot as usize] == UNUSED);
        self.changes.clear();
        self.changes.resize(width, 0);
        if self.floor == 0.0 {
            for mutations in tree.mutations.iter_mut().filter(|mutations| !mutations.is_empty()) {
                mutations.retain(|mutation| {
                    let change = self.changes.get_mut(self.lanes[mutation.slot as usize] as usize / WIDTH);
                    change.map(|change| *change -= 1).is_none()
                });
            }
            return;
        }
        for (held, slots) in self.held.iter_mut().zip(&self.slots) {
            *held =
                slots.map(|slot| locus.sites.slots.get(slot as usize).map_or(MISSING, |slot| 1 << slot.root));
        }
        for &node in &self.order[1..] {
            let (start, above) = (self.starts[node], self.starts[tree.parents[node]]);
            self.held.copy_within(above..above + width, start);
            let held = self.held[start..start + width].as_flattened_mut();
            tree.mutations[node].retain(|mutation| {
                let lane = self.lanes[mutation.slot as usize] as usize;
                let Some(mask) = held.get_mut(lane) else { return true };
                *mask = 1 << mutation.to;
                self.changes[lane / WIDTH] -= 1;
                false
            });
        }
    }

    #[inline(always)]
    fn takes_part(&self, locus: &Locus, node: usize) -> bool {
        node >= locus.tree.tips && locus.tree.ages[node] > self.floor
    }

    /// Brings an ancestor's partials up to date with those of its children.
    #[inline(always)]
    fn combine(&mut self, locus: &Locus, node: usize, scale: &mut Product) {
        let tree = &locus.tree;
        let (start, [a, b]) = (self.starts[node], tree.children[node].map(|child| self.starts[child]));
        let length = if node == tree.root { 0.0 } else { (locus.clock * tree.span(node)) as f32 };
        for (block, shares) in self.shares.iter().enumerate() {
            let inside = self.carried[a + block].times(&self.carried[b + block]).rescaled(scale);
            self.carried[start + block] = self.kernel.carry(shares, length, &inside);
            self.inside[start + block] = inside;
        }
    }
}

fn gather_masks(data: &Data, sites: impl Iterator<Item = u32>, masks: &mut Vec<[u8; WIDTH]>) {
    let (mut uniform, mut mixed) = ([MISSING; WIDTH], [None; WIDTH]);
    for (lane, site) in sites.enumerate() {
        match data.column(site) {
            Column::Uniform(mask) => uniform[lane] = mask,
            Column::Mixed(column) => mixed[lane] = Some(column),
        }
    }
    masks.clear();
    masks.resize(data.rows + 1, uniform);
    for (lane, column) in mixed.into_iter().enumerate() {
        masks.iter_mut().zip(column.unwrap_or_default()).for_each(|(row, &mask)| row[lane] = mask);
    }
    if data.root == Root::Unknown {
        masks[data.rows] = [MISSING; WIDTH];
    }
}

/// Fills in the partials from the bottom up, and returns the likelihood. `is_first` sets those of the
/// leaves.
#[multiversion(targets = "simd")]
fn prune(summed: &mut Summed, locus: &Locus, is_first: bool) -> Product {
    let (tree, data, mut likelihood) = (&locus.tree, &locus.data, Product::ONE);
    for index in (0..summed.order.len()).rev() {
        let node = summed.order[index];
        if summed.takes_part(locus, node) {
            summed.combine(locus, node, &mut likelihood);
            continue;
        }
        let (start, length) = (summed.starts[node], (locus.clock * tree.span(node)) as f32);
        for (at, (shares, &block)) in (start..).zip(summed.shares.iter().zip(&summed.blocks)) {
            if is_first {
                let masks =
                    data.tip_rows.get(node).map_or(&summed.held[at], |&row| &summed.masks[block][row]);
                summed.inside[at] = Partial::of_masks(masks);
            }
            summed.carried[at] = summed.kernel.carry(shares, length, &summed.inside[at]);
        }
    }
    // The root's blocks come first.
    let anything = Partial::of_masks(&[MISSING; WIDTH]);
    for (at, (shares, &block)) in summed.shares.iter().zip(&summed.blocks).enumerate() {
        let mut outside = Partial::of_masks(&summed.masks[block][data.rows]);
        if data.root == Root::Outgroup {
            outside = summed.kernel.carry(shares, locus.stem_length as f32, &outside);
        }
        likelihood.multiply(&summed.kernel.meet(&outside, &summed.inside[at], &anything));
        summed.outside[at] = outside;
    }
    likelihood
}

/// Draws the bases from the root down, with the mutations between them.
#[multiversion(targets = "simd")]
fn redraw(summed: &mut Summed, locus: &mut Locus, rng: &mut Rng) {
    let Summed { kernel, uniforms, paths, slots, shares, starts, inside, carried, outside, bases, .. } =
        summed;
    for (block, slots) in slots.iter().enumerate() {
        bases[block] = kernel.draw_bases(&inside[block].times(&outside[block]), &uniforms.draw());
        for (&slot, &base) in slots.iter().zip(&bases[block]).filter(|(slot, _)| **slot != UNUSED) {
            locus.sites.slots[slot as usize].root = base as u8;
        }
    }
    let mut branch = Branch { kernel, uniforms, paths, rng };
    if locus.data.root == Root::Outgroup {
        for (at, &block) in summed.blocks.iter().enumerate() {
            let ends = [&outside[at], &Partial::of_masks(&summed.masks[block][locus.data.rows])];
            branch.draw(&slots[at], &shares[at], locus.stem_length as f32, ends, bases[at], &mut locus.stem);
        }
        sort_by_place(&mut locus.stem);
    }
    let tree = &mut locus.tree;
    for &node in &summed.order[1..] {
        let (start, above, length) =
            (starts[node], starts[tree.parents[node]], (locus.clock * tree.span(node)) as f32);
        let mutations = &mut tree.mutations[node];
        let before = mutations.len();
        for (block, (slots, shares)) in slots.iter().zip(&*shares).enumerate() {
            let ends = [&carried[start + block], &inside[start + block]];
            let so_far = mutations.len();
            bases[start + block] = branch.draw(slots, shares, length, ends, bases[above + block], mutations);
            summed.changes[block] += (mutations.len() - so_far) as i32;
        }
        if mutations.len() > before {
            sort_by_place(mutations);
        }
    }
}

struct Branch<'a> {
    kernel: &'a Kernel,
    uniforms: &'a mut Uniforms,
    paths: &'a mut Paths,
    rng: &'a mut Rng,
}

impl Branch<'_> {
    /// Draws a block's mutations on one branch, given its bases at the top. Returns those at the bottom.
    #[inline(always)]
    fn draw(
        &mut self,
        slots: &[u32; WIDTH],
        shares: &Shares,
        length: f32,
        [top, bottom]: [&Partial; 2],
        mut bases: [u32; WIDTH],
        mutations: &mut Vec<Mutation>,
    ) -> [u32; WIDTH] {
        let uniforms = self.uniforms.draw();
        let mut doubtful = self.kernel.doubtful(shares, length, [top, bottom], &bases, &uniforms);
        while doubtful != 0 {
            let lane = doubtful.trailing_zeros() as usize % WIDTH;
            doubtful &= doubtful - 1;
            if slots[lane] != UNUSED {
                let stretch = Stretch {
                    slot: slots[lane],
                    start: bases[lane] as u8,
                    length: f64::from((shares.of[lane] * length).max(SHORTEST)),
                    below: from_fn(|base| f64::from(bottom.0[base][lane])),
                    total: f64::from(top.0[bases[lane] as usize & 3][lane]),
                };
                bases[lane] =
                    u32::from(self.paths.draw(&stretch, f64::from(uniforms[lane]), mutations, self.rng));
            }
        }
        bases
    }
}
