//! The mean-field proposal's genealogies. Its likelihoods are tested from Python, against the recursion.

use coalescent_core::Control;
use coalescent_core::infinite_sites::importance::mean_field::MeanField;
use coalescent_core::infinite_sites::importance::sampler::{
    Detail, Draws, Event, Means, Proposal, Sampler, Scratch, Stop,
};
use coalescent_core::support::random::stream;
use coalescent_core::tree::GeneTree;

use crate::trees::{griffiths_tavare, simulated};

fn fit(tree: &GeneTree, theta: f64, growth: f64) -> impl Proposal + use<> {
    MeanField::fit(tree, theta, growth, 1, 1, &Control::default()).unwrap()
}

fn mean(proposal: &impl Proposal, function: impl Fn(&[Event]) -> f64 + Sync) -> (Sampler, (f64, f64)) {
    let mut sampler = crate::sampler::sampler_at(proposal, &[proposal.target().theta]);
    let mut means = Means::new(function);
    sampler.run(proposal, Stop::after(100_000), &mut means, &Control::default()).unwrap();
    (sampler, means.estimates()[0])
}

#[test]
fn every_genealogy_leads_from_the_sample_to_its_root() {
    for seed in 0..40 {
        let tree = simulated(2 + 7 * seed as usize, [0.5, 4.0, 30.0][seed as usize % 3], seed % 2 == 0, seed);
        let mut draws = Draws::default();
        let (proposal, mut scratch) = (fit(&tree, 3.0, 0.0), Scratch::default());
        proposal
            .draw(37, Detail::Events, &mut stream(seed, 0), &mut scratch, &mut draws, &Control::default())
            .unwrap();
        let weighted =
            draws.genealogies().enumerate().filter(|&(draw, _)| draws.log_weights[draw].is_finite());
        assert!(draws.log_weights.iter().filter(|weight| weight.is_finite()).count() > 18);
        for (draw, events) in weighted {
            let (mut counts, mut levels) = (tree.counts().to_vec(), vec![]);
            assert!(events.is_sorted_by(|a, b| a.time <= b.time));
            for event in events {
                let (node, into) = (event.node as usize, event.into as usize);
                if event.is_mutation() {
                    assert!(counts[node] == 1 && tree.neighbours(node).contains(&into));
                    levels.push(counts.iter().sum::<usize>() as u32);
                    counts[into] += 1;
                } else {
                    assert!(counts[node] >= 2);
                }
                counts[node] -= 1;
            }
            assert_eq!((counts[draws.roots[draw] as usize], counts.iter().sum()), (1, 1));
            assert_eq!(levels, draws.mutation_lineages[draw * levels.len()..][..tree.num_mutations()]);
        }
    }
}

#[test]
fn the_mean_tmrca_of_the_griffiths_tavare_data_is_the_published_one() {
    let (_, (tmrca, error)) =
        mean(&fit(&griffiths_tavare(true), 4.8, 0.0), |events| events[events.len() - 1].time);
    assert!((tmrca - 0.557).abs() < 4.0 * error.hypot(0.001), "{tmrca} ± {error}");
}

#[test]
fn identical_subtrees_are_told_apart_at_random() {
    let tree = GeneTree::new(&[0, 0, 0], &[2, 1, 1, 1], false).unwrap();
    let first =
        |events: &[Event]| events.iter().find(|event| event.is_mutation() && event.into == 0).unwrap().node;
    let (_, (share, error)) = mean(&fit(&tree, 2.0, 0.0), |events| f64::from(first(events) == 1));
    assert!((share - 1.0 / 3.0).abs() < 4.0 * error && error < 0.003);
}

#[test]
fn growth_gives_the_reference_likelihood() {
    let tree = GeneTree::new(&[0, 1, 2, 3], &[1, 2, 1, 0, 1], true).unwrap();
    let sums = mean(&fit(&tree, 2.0, 6.0), |_| 0.0).0.curve().points()[0].sums;
    assert!((sums.log_likelihood() + 10.3456).abs() < 4.0 * sums.standard_error().hypot(0.0003));
}

#[test]
fn impossible_input_is_an_error() {
    assert!(GeneTree::new(&[1], &[1, 1], true).is_err());
    assert!(GeneTree::new(&[0], &[0, 2], true).is_err());
    assert!(GeneTree::new(&[], &[1], true).is_err());
    let huge = GeneTree::new(&[], &[1 << 20], true).unwrap();
    for (tree, theta, growth) in
        [(griffiths_tavare(true), f64::NAN, 0.0), (griffiths_tavare(true), 1.0, -1.0), (huge, 1.0, 0.0)]
    {
        assert!(MeanField::fit(&tree, theta, growth, 1, 1, &Control::default()).is_err());
    }
}
