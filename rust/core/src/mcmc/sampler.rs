//! One locus of one chain, with the working memory of its moves and the effort that each of them gets.

use super::draw::Draw;
use super::lineages::Lineages;
use super::locus::{Locus, Rates};
use super::moves::{Events, Places, Plan, Regraft, Substitution, Summed, Unseen, WIDTH, move_ages};
use super::outline::Outline;
use super::prior::Specification;
use crate::model::SizeHistory;
use crate::support::random::Rng;
use crate::{Control, Result};

/// The most blocks of sites that one pass sums out.
const BLOCKS: usize = 32;
/// The most ancestors in a pass over the top of the tree.
const TOP: usize = 12;

pub struct Sampler {
    pub locus: Locus,
    pub outline: Outline,
    pub events: Events,
    /// For the moves of the population: each merger's hazard, and the ages and steps that a move proposes.
    pub hazards: Vec<f64>,
    pub proposed: Vec<f64>,
    pub proposed_steps: Vec<(usize, f64)>,
    pub rng: Rng,
    order: Vec<usize>,
    rates: Rates,
    lineages: Lineages,
    places: Places,
    regraft: Regraft,
    substitution: Substitution,
    summed: Summed,
    unseen: Unseen,
    plan: Plan,
    regrafts: usize,
    attempted: usize,
}

impl Sampler {
    pub fn new(locus: Locus, mut rng: Rng) -> Self {
        Sampler {
            summed: Summed::new(&locus.data, &mut rng),
            regrafts: 8,
            attempted: 0,
            locus,
            rng,
            outline: Outline::default(),
            events: Events::default(),
            hazards: vec![],
            proposed: vec![],
            proposed_steps: vec![],
            order: vec![],
            rates: Rates::default(),
            lineages: Lineages::default(),
            places: Places::default(),
            regraft: Regraft::default(),
            substitution: Substitution::default(),
            unseen: Unseen::default(),
            plan: Plan::default(),
        }
    }

    fn blocks(&self) -> usize {
        self.locus.data.variable.len().div_ceil(WIDTH)
    }

    /// Draws the history of every variable site.
    pub fn draw_histories(&mut self, control: &Control) -> Result<()> {
        let (blocks, unused) = ((0..self.blocks()).collect::<Vec<_>>(), SizeHistory::constant(1.0));
        for blocks in blocks.chunks(2) {
            control.check()?;
            self.sum_out(
                &Plan { blocks: blocks.to_vec(), ancestors: usize::MAX, ..Plan::default() },
                &unused,
            );
        }
        Ok(())
    }

    /// Sets the number of regrafts by what they have cost. Counted work, unlike time, is the same in every
    /// run.
    pub fn adapt(&mut self) {
        let nodes = self.locus.tree.nodes() as f64;
        let cost = (1 + std::mem::take(&mut self.regraft.work)) as f64
            / (1 + std::mem::take(&mut self.attempted)) as f64;
        let affordable = 3.0 * (nodes + self.outline.mutations) / cost;
        self.regrafts = 1 + affordable.min(0.3 * nodes) as usize;
    }

    /// All moves that concern this locus alone. It ends with the events sorted.
    pub fn move_locally(&mut self, sweep: u64, specification: &Specification, history: &SizeHistory) {
        self.move_places();
        self.regraft(self.regrafts);
        let mut plan = std::mem::take(&mut self.plan);
        self.choose_blocks(BLOCKS, &mut plan.blocks);
        if sweep.is_multiple_of(2) {
            let tours = usize::from(plan.blocks.len() == self.blocks() && sweep.is_multiple_of(4));
            plan = Plan { with_constant: true, ancestors: usize::MAX, stretches: 0, tours, ..plan };
            self.sum_out(&plan, history);
        }
        plan =
            Plan { with_constant: true, ancestors: 1 + self.rng.below(TOP), stretches: 1, tours: 1, ..plan };
        self.sum_out(&plan, history);
        self.plan = plan;
        self.list_nodes();
        self.redraw_unseen();
        self.move_substitution(specification);
        self.fill_rates();
        self.move_ages(history);
        self.sort_events();
    }

    /// Up to `most` blocks. The first half are the most changeable, and the rest follow a random start.
    fn choose_blocks(&mut self, most: usize, blocks: &mut Vec<usize>) {
        let all = self.blocks();
        blocks.clear();
        if all <= most {
            return blocks.extend(0..all);
        }
        let (hot, start) = (most / 2, self.rng.below(all - most / 2));
        blocks.extend((0..hot).chain((start..start + most - hot).map(|rank| hot + rank % (all - hot))));
    }

    pub fn move_places(&mut self) {
        self.places.update(&mut self.locus, &mut self.rng);
    }

    pub fn regraft(&mut self, attempts: usize) {
        self.regraft.update(&mut self.locus, attempts, &mut self.rng);
        self.attempted += attempts;
    }

    pub fn sum_out(&mut self, plan: &Plan, history: &SizeHistory) {
        self.summed.update(&mut self.locus, plan, history, &mut self.rng);
    }

    /// The methods below need this after any change of topology.
    pub fn list_nodes(&mut self) {
        self.locus.tree.list_from_root(0.0, &mut self.order);
    }

    pub fn redraw_unseen(&mut self) {
        if self.locus.data.row_has_gaps.contains(&true) {
            self.unseen.update(&mut self.locus, &self.order, &mut self.rng);
        }
    }

    pub fn move_substitution(&mut self, specification: &Specification) {
        self.substitution.update(&mut self.locus, &self.order, specification, &mut self.rng);
    }

    /// The methods below need this after any change of mutations or of their rates.
    pub fn fill_rates(&mut self) {
        self.rates.fill(&self.locus, &self.order, self.locus.sites.root_rate(&self.locus.hky));
    }

    pub fn move_ages(&mut self, history: &SizeHistory) {
        self.lineages.fill(&self.locus.tree, &self.order, 0.0, history);
        move_ages(&mut self.locus, &self.order, &self.rates, &mut self.lineages, history, &mut self.rng);
    }

    pub fn sort_events(&mut self) {
        self.events.sort(&self.locus, &self.order, &self.rates);
    }

    /// Rebuilds the tree from the sorted events, with new waits if a constant size is given.
    pub fn pair_afresh(&mut self, constant_size: Option<f64>) {
        if let Some(size) = constant_size {
            self.events.redraw_waits(size, &mut self.rng);
        }
        self.events.pair_afresh(&mut self.locus, &mut self.rng);
        self.outline.fill(&self.locus, &mut self.rates);
    }
}
