//! One locus of one chain, with the working memory of its moves and the effort that each of them gets.

use super::draw::Draw;
use super::effort::{Blocks, Need};
use super::lineages::Lineages;
use super::locus::{Locus, Rates};
use super::moves::{Decide, Events, Places, Plan, Regraft, Substitution, Summed, Unseen, WIDTH, move_ages};
use super::outline::Outline;
use super::prior::Specification;
use crate::model::SizeHistory;
use crate::support::random::Rng;
use crate::{Control, Result};

/// The most ancestors in a pass over the crown of the tree.
const CROWN: usize = 14;

pub struct Sampler {
    pub locus: Locus,
    pub outline: Outline,
    pub events: Events,
    /// For the moves of the population: each merger's hazard, and the ages and steps that a move proposes.
    pub hazards: Vec<f64>,
    pub proposed: Vec<f64>,
    pub proposed_steps: Vec<(usize, f64)>,
    pub rng: Rng,
    pub order: Vec<usize>,
    pub rates: Rates,
    lineages: Lineages,
    places: Places,
    regraft: Regraft,
    substitution: Substitution,
    summed: Summed,
    unseen: Unseen,
    plan: Plan,
    regrafts: usize,
    attempted: usize,
    whole_tree: Blocks,
    crown: Blocks,
    gaps: Need,
}

impl Sampler {
    pub fn new(locus: Locus, mut rng: Rng) -> Self {
        let blocks = locus.data.variable.len().div_ceil(WIDTH);
        Sampler {
            whole_tree: Blocks::new(blocks),
            crown: Blocks::new(blocks),
            gaps: Need::new(0.5),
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

    /// Draws the history of every variable site.
    pub fn draw_histories(&mut self, control: &Control) -> Result<()> {
        let blocks: Vec<usize> = (0..self.locus.data.variable.len().div_ceil(WIDTH)).collect();
        for blocks in blocks.chunks(2) {
            control.check()?;
            self.sum_out(&Plan { blocks: blocks.to_vec(), ancestors: usize::MAX, ..Plan::default() }, None);
        }
        Ok(())
    }

    /// Sets each move's effort by what it has cost and changed. Ancestors must be numbered from the youngest.
    pub fn adapt(&mut self) {
        let (tree, mutations) = (&self.locus.tree, 1.0 + self.outline.mutations);
        let (nodes, size) = (tree.nodes() as f64, tree.nodes() as f64 + mutations);
        let cost = (1 + std::mem::take(&mut self.regraft.work)) as f64
            / (1 + std::mem::take(&mut self.attempted)) as f64;
        self.regrafts = 1 + (3.0 * size / cost).min(0.3 * nodes) as usize;
        self.whole_tree.adapt(2.0 * size / (nodes * mutations), 2.0 * size / nodes);
        let oldest = &tree.children[tree.tips.max(tree.nodes().saturating_sub(CROWN / 2))..];
        let in_crown: usize = oldest.as_flattened().iter().map(|&node| tree.mutations[node].len()).sum();
        self.crown.adapt(0.04 * size / (1 + in_crown) as f64, 2.0 + 0.015 * size);
        self.gaps.adapt(2.0 / mutations);
    }

    /// All moves that concern this locus alone. It ends with the events sorted.
    pub fn move_locally(&mut self, specification: &Specification, history: &SizeHistory) {
        self.move_places();
        self.regraft(self.regrafts);
        self.move_sites(specification, Some(history));
        self.move_ages(history);
        self.sort_events();
    }

    /// The moves that hold every age, and so serve any prior of the tree, if `decide` knows it. It ends with
    /// the nodes listed and the rates filled.
    pub fn move_mutations(&mut self, specification: &Specification, decide: Decide) {
        self.move_places();
        self.regraft_if(self.regrafts, decide);
        self.move_sites(specification, None);
    }

    /// Moves the sites' histories and rates. Given the history of sizes, the crown's ages move with them.
    fn move_sites(&mut self, specification: &Specification, history: Option<&SizeHistory>) {
        let mut plan = std::mem::take(&mut self.plan);
        plan.with_constant = self.whole_tree.choose(&mut plan.blocks, &mut self.rng);
        plan.ancestors = usize::MAX;
        if plan.blocks.first() == Some(&0) && self.rng.below(4) == 0 {
            let fastest = vec![plan.blocks.remove(0)];
            self.sum_out(&Plan { blocks: fastest, moves_shares: true, with_constant: false, ..plan }, None);
            self.whole_tree.note(self.summed.changes());
        }
        self.sum_out(&plan, None);
        self.whole_tree.note(self.summed.changes());
        plan.with_constant = self.crown.choose(&mut plan.blocks, &mut self.rng);
        plan = Plan { ancestors: 1 + self.rng.below(CROWN), stretches: 1, tours: 1, ..plan };
        self.sum_out(&plan, history);
        self.crown.note(self.summed.changes());
        self.plan = plan;
        self.list_nodes();
        if self.gaps.is_due(&mut self.rng) {
            let before = self.locus.tree.count_mutations();
            self.redraw_unseen();
            self.gaps.note(self.locus.tree.count_mutations() as i32 - before as i32);
        }
        self.move_substitution(specification);
        self.fill_rates();
    }

    pub fn move_places(&mut self) {
        self.places.update(&mut self.locus, &mut self.rng);
    }

    pub fn regraft(&mut self, attempts: usize) {
        self.regraft_if(attempts, &mut |_, _, log_ratio, rng| rng.accept(log_ratio));
    }

    pub fn regraft_if(&mut self, attempts: usize, decide: Decide) {
        self.regraft.update(&mut self.locus, attempts, decide, &mut self.rng);
        self.attempted += attempts;
    }

    pub fn sum_out(&mut self, plan: &Plan, history: Option<&SizeHistory>) {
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
