//! The core's kernels on one thread: `cargo bench`.

#[path = "../rust/core/tests/trees.rs"]
mod trees;

use coalescent_core::Control;
use coalescent_core::infinite_sites::exact::lumped::Lumped;
use coalescent_core::infinite_sites::exact::recursion::{Graph, LogProbability};
use coalescent_core::infinite_sites::importance::mean_field::MeanField;
use coalescent_core::infinite_sites::importance::sampler::{
    Detail, Draws, Proposal, RootChances, RootMixture, Scratch,
};
use coalescent_core::infinite_sites::importance::sequential::{Egt, Huw, Sd, Sequential, StepRule};
use coalescent_core::infinite_sites::moves::{InfiniteSites, Model};
use coalescent_core::ms::Writer;
use coalescent_core::ms::command::Command;
use coalescent_core::simulation::Simulator;
use coalescent_core::support::random::stream;
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main};

fn draw_blocks(group: &mut BenchmarkGroup<WallTime>, proposal: &impl Proposal, detail: Detail) {
    let (mut rng, mut scratch, mut draws) = (stream(1, 0), Scratch::default(), Draws::default());
    group.throughput(Throughput::Elements(proposal.block_size() as u64));
    group.bench_function(format!("{detail:?}"), |bencher| {
        bencher.iter(|| {
            draws.clear();
            proposal.draw(
                proposal.block_size(),
                detail,
                &mut rng,
                &mut scratch,
                &mut draws,
                &Control::default(),
            )
        })
    });
}

fn mean_field(criterion: &mut Criterion) {
    let cases = [
        ("griffiths-tavare", trees::griffiths_tavare(true), 4.8),
        ("griffiths-tavare-unrooted", trees::griffiths_tavare(false), 4.8),
        ("n100-theta100", trees::simulated(100, 100.0, true, 1), 100.0),
        ("n2000-theta10", trees::simulated(2000, 10.0, true, 1), 10.0),
    ];
    for (name, tree, theta) in cases {
        let fit = || MeanField::fit(&tree, theta, 0.0, 1, 1, &Control::default()).unwrap();
        let mut group = criterion.benchmark_group(format!("mean-field/{name}"));
        group.sample_size(10).bench_function("set-up", |bencher| bencher.iter(fit));
        for detail in [Detail::Weights, Detail::Lineages, Detail::Events] {
            draw_blocks(&mut group, &fit(), detail);
        }
    }
}

fn exact(criterion: &mut Criterion) {
    let (control, mut group) = (Control::default(), criterion.benchmark_group("exact"));
    let lumped = Lumped::new(&trees::griffiths_tavare(true));
    group.sample_size(10).bench_function("lumped/griffiths-tavare", |bencher| {
        bencher.iter(|| lumped.log_likelihoods(&[4.8], f64::MAX, &control))
    });
    let model = InfiniteSites::new(&trees::simulated(20, 5.0, true, 1), 0);
    group.throughput(Throughput::Elements(model.num_configurations() as u64));
    group.bench_function("recursion/n20-theta5", |bencher| {
        bencher.iter(|| Graph::new(&model, &control)?.total(&LogProbability(5.0), &control))
    });
}

fn step_rule(criterion: &mut Criterion, name: &str, rule: impl StepRule<InfiniteSites>) {
    let models = InfiniteSites::every_root(&trees::griffiths_tavare(true)).unwrap();
    let rooted = Sequential::new(models, 4.8, rule).unwrap().into();
    let proposal = RootMixture { rooted, chances: RootChances::new(vec![vec![0]]) };
    draw_blocks(&mut criterion.benchmark_group(name), &proposal, Detail::Weights);
}

fn step_rules(criterion: &mut Criterion) {
    step_rule(criterion, "egt", Egt);
    step_rule(criterion, "sd", Sd);
    step_rule(criterion, "huw", Huw::new(55, 4.8).unwrap());
}

fn simulation(criterion: &mut Criterion) {
    let tutorial = "-t 8 -I 2 3 5 -ma x 8 0 x -n 1 0.5 -n 2 0.25 -en 0.7 1 1 -ej 0.7 2 1";
    for (name, n, flags) in
        [("tutorial", 8, tutorial), ("n100", 100, "-t 20"), ("recombination", 20, "-t 10 -r 10 1000")]
    {
        let simulator =
            Simulator::new(Command::parse(n, &Vec::from_iter(flags.split(' '))).unwrap(), 1, 0).unwrap();
        let (mut writer, mut text, mut index, control) = (Writer::default(), vec![], 0, Control::default());
        criterion.bench_function(&format!("ms/{name}"), |bencher| {
            bencher.iter(|| {
                text.clear();
                index += 1;
                writer.write(&simulator, index, &[], &[], &mut text, &control)
            })
        });
    }
}

fn one_thread() -> Criterion {
    // A second call finds the pool already built, which is as good.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().ok();
    Criterion::default()
}

criterion_group! { name = kernels; config = one_thread(); targets = mean_field, exact, step_rules, simulation }
criterion_main!(kernels);
