//! The joint test of `mcmc::joint`, for each move of the structured chain and for whole sweeps.

use super::chain::{Chain, Placed};
use super::model::{Demography, Model};
use super::paths::{Migration, Paths};
use crate::mcmc::joint::{Case, check_consistency, draw, normal};
use crate::mcmc::locus::Tree;
use crate::mcmc::sampler::Sampler;
use crate::support::random::{Rng, Streams, exponential};

struct Design {
    model: Model,
    loci: Vec<Vec<usize>>,
}

impl Design {
    /// The first parameters are sizes, then come flows, and the last is the time of any split.
    fn new(sizes: &[usize], routes: &[[usize; 3]], has_split: bool, loci: &[&[usize]]) -> Self {
        let mut priors = vec![normal(0.8, 0.6); sizes.iter().max().unwrap() + 1];
        priors
            .resize(routes.iter().map(|route| route[2] + 1).max().unwrap_or(priors.len()), normal(0.2, 0.7));
        let split = has_split.then_some(priors.len());
        priors.extend(split.map(|_| normal(-0.2, 0.6)));
        let specification = Case::constant().specification;
        let model = Model { priors, sizes: sizes.to_vec(), routes: routes.to_vec(), split, specification };
        Design { model, loci: loci.iter().map(|tips| tips.to_vec()).collect() }
    }

    fn two() -> Self {
        Design::new(&[0, 1], &[[0, 1, 2], [1, 0, 3]], false, &[&[0, 1, 0, 0, 1, 0]])
    }

    /// A ring that runs one way but for one link, with a shared size, a shared flow and an unsampled deme.
    fn ring() -> Self {
        Design::new(&[0, 1, 0], &[[0, 1, 2], [1, 2, 3], [2, 0, 2], [1, 0, 4]], false, &[&[0, 1, 1, 0, 1, 1]])
    }

    fn split() -> Self {
        Design::new(&[0, 1, 2], &[[0, 1, 3], [1, 0, 4]], true, &[&[0, 1, 0, 0, 1, 0], &[1, 0, 1, 1, 0, 0]])
    }

    fn isolated() -> Self {
        Design::new(&[0, 1, 2], &[], true, &[&[0, 1, 0, 0, 1, 0]])
    }

    fn simulate(&self, replicate: u64) -> Chain {
        let streams = Streams::new(3, replicate);
        let mut rng = streams.at(0);
        let logs: Vec<f64> = self.model.priors.iter().map(|prior| draw(prior, &mut rng)).collect();
        let demography = Demography::new(&self.model, &logs);
        let locus = |(index, tips): (u64, &Vec<usize>)| {
            let mut rng = streams.at(index);
            let (tree, paths) = coalesce(tips, &demography, &mut rng);
            let locus = Case::constant().mutate(tree, &[], 1.0 / index as f64, 0.0, &mut rng);
            let mut sampler = Sampler::new(locus, rng);
            sampler.outline.fill(&sampler.locus, &mut sampler.rates);
            Placed::new(sampler, paths)
        };
        let mut chain = Chain::new((1..).zip(&self.loci).map(locus).collect(), &self.model, logs, rng);
        chain.is_adapting = false;
        chain
    }

    /// The statistic that `step` moves furthest, in standard errors.
    fn worst_drift(&self, step: impl Fn(&mut Chain, &Model)) -> (f64, usize) {
        let replicates = std::env::var("JOINT_REPLICATES").map_or(8_000, |text| text.parse().unwrap());
        let mut moments = vec![[0.0, 1e-9]; 64];
        for mut chain in (0..replicates).map(|replicate| self.simulate(replicate)) {
            let before = statistics(&mut chain);
            (0..5).for_each(|_| step(&mut chain, &self.model));
            chain.loci.iter().for_each(|each| check_paths(each, &chain.demography));
            for ((after, before), [sum, squares]) in
                statistics(&mut chain).iter().zip(before).zip(&mut moments)
            {
                (*sum, *squares) = (*sum + (after - before), *squares + (after - before).powi(2));
            }
        }
        assert!(moments.iter().any(|[_, squares]| *squares > 1.0), "the move changes nothing");
        let scores = moments.iter().map(|[sum, squares]| sum.abs() / squares.sqrt());
        scores.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }

    #[track_caller]
    fn check(&self, step: impl Fn(&mut Chain, &Model)) {
        let (score, index) = self.worst_drift(step);
        assert!(score < 4.5, "statistic {index} drifts by {score} standard errors");
    }
}

fn check_locally(step: impl Fn(&mut Placed, &Model, &Demography)) {
    for design in [Design::two(), Design::ring(), Design::split()] {
        design.check(|chain, model| {
            chain.loci[0].sampler.list_nodes();
            chain.loci[0].sampler.fill_rates();
            step(&mut chain.loci[0], model, &chain.demography);
        });
    }
}

/// Each pair and each lineage has a clock for each of its events, and the first to ring wins.
fn coalesce(tips: &[usize], demography: &Demography, rng: &mut Rng) -> (Tree, Paths) {
    let (mut tree, mut paths) = (Tree::new(vec![0.0; tips.len()]), Paths::new(tips, demography.demes));
    let mut lineages: Vec<(usize, usize)> = tips.iter().copied().enumerate().collect();
    let (mut age, mut next) = (0.0, tips.len());
    while lineages.len() > 1 {
        let mut first = (if age < demography.split { demography.split } else { f64::INFINITY }, None);
        let mut race = |rate: f64, event: (usize, Result<usize, usize>)| {
            let time = age + exponential(rng) / rate;
            first = if time < first.0 { (time, Some(event)) } else { first };
        };
        for (a, &(_, deme)) in lineages.iter().enumerate() {
            (0..a)
                .filter(|&b| lineages[b].1 == deme)
                .for_each(|b| race(demography.mergers[deme], (a, Ok(b))));
            (0..demography.demes).for_each(|to| race(demography.migration[deme][to], (a, Err(to))));
        }
        age = first.0;
        match first.1 {
            None => lineages.iter_mut().for_each(|lineage| lineage.1 = demography.demes),
            Some((a, Err(to))) => {
                lineages[a].1 = to;
                paths.migrations[lineages[a].0].push(Migration { age, to });
            }
            Some((a, Ok(b))) => {
                tree.join(next, [lineages.remove(a).0, lineages[b].0], age);
                (lineages[b].0, paths.demes[next]) = (next, lineages[b].1);
                next += 1;
            }
        }
    }
    (tree, paths)
}

fn check_paths(each: &Placed, demography: &Demography) {
    let (tree, paths) = (&each.sampler.locus.tree, &each.paths);
    check_consistency(&each.sampler.locus);
    assert!(paths.migrations[tree.root].is_empty());
    for node in 0..tree.nodes() {
        assert_eq!(paths.is_ancestral(node), tree.ages[node] >= demography.split);
        if node != tree.root {
            let (parent, mut deme, mut age) = (tree.parents[node], paths.demes[node], tree.ages[node]);
            for migration in &paths.migrations[node] {
                assert!(migration.age >= age && demography.migration[deme][migration.to] > 0.0);
                (deme, age) = (migration.to, migration.age);
            }
            assert!(age <= tree.ages[parent] && (paths.is_ancestral(node) || age <= demography.split));
            assert!(paths.is_ancestral(parent) || deme == paths.demes[parent]);
        }
    }
}

fn statistics(chain: &mut Chain) -> Vec<f64> {
    chain
        .loci
        .iter_mut()
        .for_each(|each| each.paths.list_steps(&each.sampler.locus.tree.ages, &mut each.steps));
    chain.count_events();
    let (Chain { tally, demography, .. }, first) = (&*chain, &chain.loci[0]);
    let (tree, paths) = (&first.sampler.locus.tree, &first.paths);
    let branches = || (0..tree.nodes()).filter(|&node| node != tree.root);
    let flag = |condition: bool| f64::from(u8::from(condition));
    let (length, mutations) =
        (branches().map(|node| tree.span(node)).sum::<f64>(), tree.count_mutations() as f64);
    let (migrations, expected) = (tally.count_migrations(), tally.expected_migrations(demography));
    let place = |node: usize| {
        let places = paths.migrations[node].iter().map(|each| (each.age - tree.ages[node]) / tree.span(node));
        places.map(|place| place - 0.5).sum::<f64>()
    };
    let is_cherry = |tip: usize| tree.sibling(tip) < tree.tips;
    let mut values = vec![
        tree.ages[tree.root].ln(),
        first.steps[0].age.ln(),
        length.ln(),
        mutations.sqrt(),
        ((mutations + 1.0) / (length + 1.0)).ln().powi(2),
        migrations.sqrt(),
        flag(migrations == 0.0),
        (migrations - expected) / (1.0 + expected).sqrt(),
        (migrations - expected).powi(2) / (1.0 + expected),
        branches().map(place).sum(),
        (0..tree.tips).map(|tip| paths.migrations[tip].len() as f64).sum::<f64>().sqrt(),
        (0..tree.tips).map(|tip| tree.span(tip)).sum::<f64>() / length,
        (0..tree.tips).map(|tip| flag(is_cherry(tip))).sum(),
        (0..tree.tips)
            .map(|tip| flag(is_cherry(tip) && paths.demes[tree.sibling(tip)] == paths.demes[tip]))
            .sum(),
        tree.mutations.iter().flatten().map(|mutation| mutation.place - 0.5).sum(),
    ];
    for (deme, rate) in demography.mergers.iter().enumerate() {
        let (mergers, hazard) = (tally.count(deme, deme), rate * tally.pair_times[deme]);
        let is_root = flag(paths.demes[tree.root] == deme);
        values.extend([mergers, hazard, (mergers - hazard).powi(2), tally.lengths[deme].ln_1p(), is_root]);
    }
    values.extend(chain.parameters.logs.iter().flat_map(|&log| [log, log * log]));
    values
}

#[test]
fn the_test_sees_migration_that_is_wrong_by_five_percent() {
    let (score, _) = Design::two().worst_drift(|chain, _| {
        let mut demography = chain.demography.clone();
        demography.migration.iter_mut().flatten().chain(&mut demography.exits).for_each(|rate| *rate *= 1.05);
        chain.loci[0].repaint(&demography);
    });
    assert!(score > 4.5, "{score}");
}

#[test]
fn regrafts_within_and_between_demes() {
    check_locally(|each, model, demography| each.move_mutations(model, demography));
}

#[test]
fn ages() {
    check_locally(|each, _, demography| each.move_ages(demography));
}

#[test]
fn waits_and_pairing() {
    check_locally(|each, _, demography| each.pair_afresh(demography));
}

#[test]
fn repainting() {
    check_locally(|each, _, demography| each.repaint(demography));
}

#[test]
fn parameters_alone_and_with_the_trees() {
    for design in [Design::ring(), Design::split()] {
        design.check(Chain::move_parameters);
        design.check(Chain::scale);
    }
}

#[test]
fn sizes_with_the_stays() {
    for design in [Design::two(), Design::ring()] {
        design.check(|chain, model| (0..2).for_each(|size| chain.scale_stays(model, size)));
    }
}

#[test]
fn the_split() {
    for design in [Design::split(), Design::isolated()] {
        design.check(|chain, model| chain.warp_split(model, model.priors.len() - 1));
        design.check(|chain, model| chain.slide_split(model, model.priors.len() - 1));
    }
}

#[test]
fn whole_sweeps() {
    for design in [Design::two(), Design::ring(), Design::split(), Design::isolated()] {
        design.check(Chain::sweep);
    }
}
