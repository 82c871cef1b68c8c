//! The joint test of Geweke (2004), for each move alone and for whole sweeps.
//!
//! Parameters, genealogy, mutations and data are drawn from the model, so the state is an exact draw from the
//! posterior of those data. A right move leaves it one. So no statistic may drift, and the replicates are
//! independent, which makes the standard error exact.

use std::sync::Arc;

use super::chain::Chain;
use super::data::{Alignment, Data, MISSING, Root};
use super::draw::Draw;
use super::locus::{Locus, Mutation, Tree};
use super::moves::{Plan, STEM_PRIOR_MEAN};
use super::outline::{sort_steps, total_hazard};
use super::population::{Parameters, Population};
use super::prior::{History, Prior, Specification};
use super::sampler::Sampler;
use super::sites::Sites;
use crate::Control;
use crate::model::{Epoch, Hky, SizeHistory};
use crate::support::random::{Rng, Streams, exponential};

const FREQUENCIES: [f64; 4] = [0.1, 0.2, 0.15, 0.55];

#[derive(Clone)]
pub struct Case {
    pub specification: Specification,
    tips: usize,
    sites: usize,
    root: Root,
    is_dated: bool,
    missing: f64,
    rates: Vec<f64>,
}

/// A normal law, cut off at 2.5 standard deviations.
pub fn normal(mean: f64, sd: f64) -> Prior {
    let table = (-10..=10).map(|step| -0.5 * (0.25 * f64::from(step)).powi(2));
    Prior::new(mean - 2.5 * sd, mean + 2.5 * sd, table.collect()).unwrap()
}

pub fn draw(prior: &Prior, rng: &mut Rng) -> f64 {
    let &Prior::Table { low, high, .. } = prior else { return prior.nearest(0.0) };
    loop {
        let value = low + (high - low) * rng.uniform();
        if rng.accept(prior.log_density(value)) {
            return value;
        }
    }
}

impl Case {
    pub fn constant() -> Self {
        let specification = Specification {
            log_theta: normal(1.2, 0.6),
            history: History::Known(SizeHistory::constant(1.0)),
            log_clock: Prior::Fixed(0.0),
            log_kappa: normal(1.0, 0.8),
            log_alpha: normal(-1.0, 0.8),
        };
        Case {
            specification,
            tips: 6,
            sites: 10,
            root: Root::Unknown,
            is_dated: false,
            missing: 0.25,
            rates: vec![1.0],
        }
    }

    fn with(mut self, history: History) -> Self {
        self.specification.history = history;
        self
    }

    fn growing() -> Self {
        Case::constant().with(History::Growth(normal(1.5, 0.6)))
    }

    fn skyline() -> Self {
        let starts = vec![0.0, 0.1, 0.3, 0.7, 1.5];
        Case::constant().with(History::Skyline {
            starts,
            log_step: normal(-0.9, 0.4),
            jump: super::prior::Jump { chance: 0.25, sd: 0.8 },
        })
    }

    fn piecewise() -> Self {
        let epochs = [(0.0, 1.0, 3.0), (0.1, 0.2, 0.0), (0.15, 2.0, 0.5)];
        let history =
            SizeHistory::piecewise(&epochs.map(|(start, size, growth)| Epoch { start, size, growth }));
        Case::constant().with(History::Known(history.unwrap()))
    }

    fn dated(mut self) -> Self {
        self.specification.log_clock = normal(0.3, 0.4);
        Case { is_dated: true, ..self }
    }

    fn fixed_theta(mut self) -> Self {
        self.specification.log_theta = Prior::Fixed(1.2);
        self
    }

    fn rooted(self, root: Root) -> Self {
        Case { root, ..self }
    }

    fn two_loci(self) -> Self {
        Case { rates: vec![1.0, 0.4], tips: 4, ..self }
    }

    fn simulate(&self, mut rng: Rng, streams: Streams) -> Chain {
        let specification = &self.specification;
        let log_clock = draw(&specification.log_clock, &mut rng);
        let log_sizes = vec![draw(&specification.log_theta, &mut rng) - log_clock];
        let mut parameters =
            Parameters { log_sizes, log_clock, log_growth: 0.0, log_step: 0.0, jumps: vec![] };
        match &specification.history {
            History::Known(_) => {}
            History::Growth(prior) => parameters.log_growth = draw(prior, &mut rng),
            History::Skyline { starts, log_step, jump } => {
                parameters.log_step = draw(log_step, &mut rng);
                for cell in 1..starts.len() {
                    let jumps = rng.uniform() < jump.chance;
                    let sd = jump.variances(parameters.log_step)[usize::from(jumps)].sqrt();
                    parameters.log_sizes.push(parameters.log_sizes[cell - 1] + sd * rng.normal());
                    parameters.jumps.push(jumps);
                }
            }
        }
        let mut population = Population::new(parameters, specification, rng);
        population.is_adapting = false;
        let locus = |(index, &rate): (usize, &f64)| {
            let mut rng = streams.at(index as u64);
            let mut sampler = Sampler::new(self.simulate_locus(&population, rate, &mut rng), rng);
            sampler.outline.fill(&sampler.locus, &mut Default::default());
            sampler
        };
        Chain {
            loci: self.rates.iter().enumerate().map(locus).collect(),
            population,
            sweeps: 0,
            shares_loci: false,
        }
    }

    fn simulate_locus(&self, population: &Population, rate: f64, rng: &mut Rng) -> Locus {
        let range = |tip: usize| {
            [0.15 * (tip / 2) as f64, 0.15 * (tip / 2) as f64 + if tip % 3 == 2 { 0.5 } else { 0.0 }]
        };
        let ranges: Vec<[f64; 2]> = (0..self.tips).filter(|_| self.is_dated).map(range).collect();
        let age = |tip: usize| ranges.get(tip).map_or(0.0, |[low, high]| low + (high - low) * rng.uniform());
        let tree = coalesce((0..self.tips).map(age).collect(), &population.history, rng);
        self.mutate(tree, &ranges, rate, population.parameters.log_clock, rng)
    }

    /// Draws the substitution model, the mutations and the data on a tree.
    pub fn mutate(
        &self,
        mut tree: Tree,
        ranges: &[[f64; 2]],
        rate: f64,
        log_clock: f64,
        rng: &mut Rng,
    ) -> Locus {
        let hky = Hky::new(FREQUENCIES, draw(&self.specification.log_kappa, rng).exp());
        let (alpha, clock) = (draw(&self.specification.log_alpha, rng).exp(), rate * log_clock.exp());
        let mut shares: Vec<f64> = (0..self.sites).map(|_| rng.gamma(alpha)).collect();
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);

        let mut sequences = vec![vec![]; tree.nodes()];
        let origin: Vec<u8> = (0..self.sites).map(|_| rng.choose(&FREQUENCIES) as u8).collect();
        sequences[tree.root] = origin.clone();
        for node in (0..tree.root).rev() {
            sequences[node] = sequences[tree.parents[node]].clone();
            tree.mutations[node] = evolve(&mut sequences[node], &shares, &hky, clock * tree.span(node), rng);
        }
        let mean_stem = if self.root == Root::Outgroup { STEM_PRIOR_MEAN * self.sites as f64 } else { 0.0 };
        let (stem_length, mut outgroup) = (mean_stem * exponential(rng), origin.clone());
        let mut stem = evolve(&mut outgroup, &shares, &hky, stem_length, rng);
        let mut observe = |base: &u8| match rng.uniform() {
            chance if chance < self.missing => MISSING,
            chance if chance < 1.2 * self.missing => [5, 10][usize::from(base & 1)],
            _ => 1 << base,
        };
        let cells: Vec<u8> = sequences[..self.tips].iter().flatten().map(&mut observe).collect();
        let root_cells: Vec<u8> =
            outgroup.iter().filter(|_| self.root != Root::Unknown).map(observe).collect();
        let alignment = Alignment {
            cells: &cells,
            counts: &vec![1; self.tips],
            root: self.root,
            root_cells: &root_cells,
            unlisted: [0; 4],
            frequencies: FREQUENCIES,
            rate,
            ages: ranges,
        };
        let data = Arc::new(Data::new(&alignment, &Control::default()).unwrap());

        let (mut sites, mut is_mutated) = (Sites::new(&data), vec![false; self.sites]);
        sites.pools.iter_mut().for_each(|pool| pool.share = 0.0);
        let mut slot_of = |site: usize| {
            let variable = data.variable.iter().position(|&other| other as usize == site);
            let base =
                (0..=self.tips).fold(MISSING, |shared, row| shared & data.column(site as u32).mask(row));
            let slot = variable
                .unwrap_or_else(|| sites.take_out(site as u32, base.trailing_zeros() as usize) as usize);
            (sites.slots[slot].share, sites.slots[slot].root) = (shares[site], origin[site]);
            slot as u32
        };
        let slots: Vec<u32> = (0..self.sites).map(&mut slot_of).collect();
        for mutation in tree.mutations.iter_mut().flatten().chain(&mut stem) {
            mutation.slot = slots[mutation.slot as usize];
            is_mutated[mutation.slot as usize] = true;
        }
        sites.pool_unmutated(|slot| is_mutated[slot]);
        Locus { data, tree, sites, hky, alpha, clock, stem, stem_length }
    }

    /// The statistic that `step` moves furthest, in standard errors.
    fn worst_drift(&self, replicates: u64, step: impl Fn(&mut Chain, &Specification)) -> (f64, usize) {
        let (mut sums, mut squares, streams) = (vec![0.0; 64], vec![0.0; 64], Streams::new(1, 0));
        for replicate in 0..replicates {
            let mut chain = self.simulate(streams.at(replicate), Streams::new(2, replicate));
            let before = statistics(&chain);
            for _ in 0..6 {
                step(&mut chain, &self.specification);
            }
            chain.loci.iter().for_each(|each| check_consistency(&each.locus));
            for (index, (after, before)) in statistics(&chain).into_iter().zip(before).enumerate() {
                sums[index] += after - before;
                // The small term keeps mere rounding from counting as drift.
                squares[index] += (after - before).powi(2) + 1e-14;
            }
        }
        assert!(squares.iter().any(|&square| square > 1.0), "the move changes nothing");
        let scores = sums.iter().zip(squares).map(|(sum, square)| sum.abs() / (square + 1e-99).sqrt());
        scores.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }

    #[track_caller]
    fn check(&self, step: impl Fn(&mut Chain, &Specification)) {
        let replicates = std::env::var("JOINT_REPLICATES").map_or(12_000, |text| text.parse().unwrap());
        let (score, index) = self.worst_drift(replicates, step);
        assert!(score < 4.5, "statistic {index} drifts by {score} standard errors");
    }

    #[track_caller]
    fn check_locally(&self, step: impl Fn(&mut Sampler, &Specification, &SizeHistory)) {
        self.check(|chain, specification| {
            let sampler = &mut chain.loci[0];
            sampler.list_nodes();
            sampler.fill_rates();
            step(sampler, specification, &chain.population.history);
        });
    }
}

fn coalesce(ages: Vec<f64>, history: &SizeHistory, rng: &mut Rng) -> Tree {
    let mut waiting: Vec<usize> = (0..ages.len()).collect();
    waiting.sort_by(|&a, &b| ages[b].total_cmp(&ages[a]));
    let (mut tree, mut lineages, mut age) = (Tree::new(ages), vec![], 0.0);
    let mut next = tree.tips;
    while next < tree.nodes() {
        let pairs = (lineages.len() * lineages.len().saturating_sub(1) / 2) as f64;
        let merger = history.inverse_hazard(history.hazard(age) + exponential(rng) / pairs);
        if let Some(tip) = waiting.pop_if(|tip| tree.ages[*tip] < merger) {
            age = tree.ages[tip];
            lineages.push(tip);
        } else {
            age = merger;
            tree.join(next, [0, 1].map(|_| lineages.swap_remove(rng.below(lineages.len()))), age);
            lineages.push(next);
            next += 1;
        }
    }
    tree
}

/// The mutations name sites, not slots.
fn evolve(sequence: &mut [u8], shares: &[f64], hky: &Hky, length: f64, rng: &mut Rng) -> Vec<Mutation> {
    let mut mutations = vec![];
    for (site, (base, share)) in sequence.iter_mut().zip(shares).enumerate() {
        let mut place = 0.0;
        loop {
            place += exponential(rng) / (length * share * hky.exits[usize::from(*base)]);
            if place >= 1.0 {
                break;
            }
            let to = rng.choose(&hky.rates[usize::from(*base)]) as u8;
            mutations.push(Mutation { place, slot: site as u32, from: std::mem::replace(base, to), to });
        }
    }
    super::locus::sort_by_place(&mut mutations);
    mutations
}

/// The mutations must lead from the root's sequence to the data.
pub fn check_consistency(locus: &Locus) {
    let (tree, slots, data, mut order) = (&locus.tree, &locus.sites.slots, &locus.data, vec![]);
    tree.list_from_root(0.0, &mut order);
    assert_eq!(order.len(), tree.nodes());
    let follow = |start: &[u8], mutations: &[Mutation], row: Option<usize>| {
        let mut bases = start.to_vec();
        assert!(mutations.is_sorted_by_key(|mutation| mutation.place));
        for mutation in mutations {
            assert!((0.0..=1.0).contains(&mutation.place) && mutation.from != mutation.to);
            assert_eq!(std::mem::replace(&mut bases[mutation.slot as usize], mutation.to), mutation.from);
        }
        for (slot, base) in slots.iter().zip(&bases).filter(|(slot, _)| slot.share > 0.0) {
            assert!(row.is_none_or(|row| data.root == Root::Unknown && row == data.rows
                || data.column(slot.site).mask(row) >> base & 1 == 1));
        }
        bases
    };
    let mut sequences = vec![slots.iter().map(|slot| slot.root).collect::<Vec<u8>>(); tree.nodes()];
    follow(&sequences[tree.root], &locus.stem, Some(data.rows));
    for &node in &order[1..] {
        assert!(tree.span(node) > 0.0);
        sequences[node] =
            follow(&sequences[tree.parents[node]], &tree.mutations[node], data.tip_rows.get(node).copied());
    }
    let shares = slots.iter().map(|slot| slot.share).chain(locus.sites.pools.map(|pool| pool.share));
    assert!((shares.sum::<f64>() - 1.0).abs() < 1e-9);
}

fn statistics(chain: &Chain) -> Vec<f64> {
    let parameters = &chain.population.parameters;
    let (locus, last_size) = (&chain.loci[0].locus, parameters.log_sizes[parameters.log_sizes.len() - 1]);
    let (tree, slots) = (&locus.tree, &locus.sites.slots);
    let branches = || (0..tree.nodes()).filter(|&node| node != tree.root);
    let over_mutations = |value: &dyn Fn(usize, &Mutation) -> f64| -> f64 {
        branches()
            .map(|node| tree.mutations[node].iter().map(|mutation| value(node, mutation)).sum::<f64>())
            .sum()
    };
    let flag = |condition: bool| f64::from(u8::from(condition));
    let (length, count) =
        (branches().map(|node| tree.span(node)).sum::<f64>(), tree.count_mutations() as f64);
    let youngest = tree.ages[tree.tips..].iter().copied().fold(f64::INFINITY, f64::min);
    let mut steps = vec![];
    sort_steps(tree, &tree.ages, &mut steps);
    let variable = &slots[..locus.data.variable.len()];
    let mut values = vec![
        parameters.log_theta(),
        parameters.log_clock,
        parameters.log_growth,
        parameters.log_step,
        last_size,
        (last_size - parameters.log_sizes[0]).abs(),
        locus.hky.kappa.ln(),
        locus.alpha.ln(),
        locus.stem_length,
        locus.stem.len() as f64,
        tree.ages[tree.root].ln(),
        length.ln(),
        total_hazard(&steps, &tree.ages, &chain.population.history),
        chain.population.parameters.log_clock + length.ln() - (count + 1.0).ln(),
        youngest.ln(),
        chain.population.history.hazard(tree.ages[tree.root]).ln(),
        chain.population.history.hazard(youngest).ln(),
        tree.ages[..tree.tips].iter().sum(),
        (0..tree.tips).map(|tip| tree.span(tip)).sum::<f64>() / length,
        (0..tree.tips).map(|tip| flag(tree.sibling(tip) < tree.tips)).sum(),
        tree.children[tree.root].iter().map(|&child| flag(child < tree.tips)).sum(),
        count.sqrt(),
        ((count + 1.0) / (locus.clock * length + 1.0)).ln().powi(2),
        over_mutations(&|_, mutation| mutation.place - 0.5),
        over_mutations(&|_, mutation| locus.gain(mutation) * (mutation.place - 0.5)),
        over_mutations(&|node, _| flag(node < tree.tips)) / (count + 1.0),
        over_mutations(&|node, _| tree.span(node) / length) / (count + 1.0),
        over_mutations(&|_, mutation| flag(mutation.from ^ mutation.to == 2)) / (count + 1.0),
        over_mutations(&|_, mutation| slots[mutation.slot as usize].share) / (count + 1.0),
        over_mutations(&|_, mutation| flag(mutation.slot as usize >= variable.len())).sqrt(),
        variable.iter().map(|slot| slot.share).sum(),
        variable.iter().map(|slot| slot.share.powi(2)).sum(),
        variable.iter().map(|slot| flag(slot.root == 3)).sum(),
        locus.sites.root_rate(&locus.hky),
    ];
    values.extend([0, 2, 7].map(|index| values[index].powi(2)));
    values
}

fn plan(sampler: &mut Sampler, stretches: usize, tours: usize) -> Plan {
    let blocks =
        (0..sampler.locus.data.variable.len().div_ceil(16)).filter(|_| sampler.rng.below(4) > 0).collect();
    Plan {
        blocks,
        with_constant: sampler.rng.below(2) == 0,
        moves_shares: false,
        ancestors: 1 + sampler.rng.below(7),
        stretches,
        tours,
    }
}

/// Ages move in short steps, so an error needs more of them to show.
fn move_ages_thrice(sampler: &mut Sampler, history: &SizeHistory) {
    (0..3).for_each(|_| sampler.move_ages(history));
}

#[test]
fn the_test_sees_a_size_that_is_wrong_by_five_percent() {
    let (score, _) = Case::constant().worst_drift(12_000, |chain, _| {
        let sampler = &mut chain.loci[0];
        sampler.list_nodes();
        sampler.fill_rates();
        move_ages_thrice(sampler, &chain.population.history.scaled(1.05));
    });
    assert!(score > 4.5, "{score}");
}

#[test]
fn places() {
    for root in [Root::Unknown, Root::Ancestor] {
        Case::constant().rooted(root).check_locally(|sampler, _, _| sampler.move_places());
    }
}

#[test]
fn regrafts() {
    for case in [Case::constant(), Case::constant().dated()] {
        case.check_locally(|sampler, _, _| sampler.regraft(12));
    }
}

#[test]
fn ages() {
    for case in [Case::constant(), Case::piecewise().dated()] {
        case.check_locally(|sampler, _, history| move_ages_thrice(sampler, history));
    }
}

#[test]
fn unseen_mutations() {
    Case { missing: 0.5, ..Case::constant() }.check_locally(|sampler, _, _| sampler.redraw_unseen());
}

#[test]
fn site_rates_and_kappa() {
    for root in [Root::Unknown, Root::Outgroup] {
        Case::constant()
            .rooted(root)
            .check_locally(|sampler, specification, _| sampler.move_substitution(specification));
    }
}

#[test]
fn histories_of_sites() {
    let mut saturated = Case::constant();
    saturated.specification.log_theta = normal(3.5, 0.5);
    for case in [Case::constant().rooted(Root::Ancestor), Case::constant().rooted(Root::Outgroup), saturated]
    {
        case.check_locally(|sampler, _, _| {
            let plan = plan(sampler, 0, 0);
            sampler.sum_out(&plan, None);
        });
    }
}

#[test]
fn site_rates_with_histories_summed_out() {
    let mut saturated = Case { sites: 24, ..Case::constant() };
    saturated.specification.log_theta = normal(3.0, 0.5);
    for case in [Case::constant().rooted(Root::Outgroup), saturated] {
        case.check_locally(|sampler, _, _| {
            let blocks = (0..sampler.locus.data.variable.len().min(1)).collect();
            sampler.sum_out(
                &Plan { blocks, moves_shares: true, ancestors: usize::MAX, ..Plan::default() },
                None,
            );
        });
    }
}

#[test]
fn stretches_and_tours_with_histories_summed_out() {
    for (stretches, tours) in [(2, 0), (0, 2)] {
        for case in [Case { sites: 24, ..Case::constant() }, Case::growing().dated().rooted(Root::Outgroup)] {
            case.check_locally(|sampler, _, history| {
                let plan = plan(sampler, stretches, tours);
                sampler.sum_out(&plan, Some(history));
            });
        }
    }
}

#[test]
fn pairing_afresh_among_haplotypes() {
    for case in [Case::constant().dated(), Case { tips: 12, sites: 4, ..Case::growing() }] {
        case.check_locally(|sampler, _, _| {
            sampler.sort_events();
            sampler.pair_afresh(None);
        });
    }
}

#[test]
fn theta_with_the_waits_integrated_out() {
    Case::constant().two_loci().check(|chain, specification| {
        for each in &mut chain.loci {
            each.list_nodes();
            each.fill_rates();
            each.sort_events();
            each.events.list_waits(&each.locus);
        }
        chain.population.move_size_given_orders(&chain.loci, specification, &SizeHistory::constant(1.0));
        let size = chain.population.parameters.log_theta().exp();
        chain.loci.iter_mut().for_each(|each| each.pair_afresh(Some(size)));
    });
}

#[test]
fn sizes_given_the_trees() {
    let growing = Case::growing;
    for case in [
        Case::piecewise(),
        growing().two_loci(),
        growing().fixed_theta(),
        Case::skyline().two_loci(),
        Case::skyline().dated(),
    ] {
        case.check(|chain, specification| chain.population.move_given_trees(&chain.loci, specification));
    }
}

#[test]
fn sizes_with_the_trees() {
    for case in [
        Case::piecewise(),
        Case::growing().two_loci(),
        Case::growing().fixed_theta(),
        Case::skyline().two_loci(),
    ] {
        case.check(|chain, specification| chain.population.move_with_trees(&mut chain.loci, specification));
    }
}

#[test]
fn the_clock_alone_and_with_the_trees() {
    for case in
        [Case::growing().two_loci().dated(), Case::constant().fixed_theta().dated(), Case::skyline().dated()]
    {
        case.check(|chain, specification| chain.population.move_clock(&mut chain.loci, specification));
        case.check(|chain, specification| chain.population.scale_gaps(&mut chain.loci, specification));
        case.check(|chain, specification| chain.population.scale_crown(&mut chain.loci, specification));
    }
}

#[test]
fn whole_sweeps() {
    for case in [
        Case::constant().rooted(Root::Outgroup),
        Case::growing(),
        Case::skyline(),
        Case::skyline().two_loci().dated(),
    ] {
        case.check(|chain, specification| chain.sweep(specification));
    }
}
