//! What is kept of a chain: a row of numbers for most sweeps, and whole genealogies for some.

use super::chain::Chain;
use super::locus::Locus;
use super::population::{count_mutations, total_pair_time};
use crate::tree::{Genealogy, MutatedGenealogy, Substitution};

/// A trace has these first, in the chain's unit of time. With several loci, `root_age`, `tree_length`,
/// `kappa` and `alpha` are means, and the last three are sums. Then come the groups' ages, the lineages', and
/// a skyline's sizes.
pub const COLUMNS: [&str; 13] = [
    "theta",
    "size",
    "growth",
    "clock",
    "step",
    "jumps",
    "root_age",
    "tree_length",
    "kappa",
    "alpha",
    "mutations",
    "expected_mutations",
    "pair_time",
];

/// A trace that reaches twice this many rows loses every second one.
pub const ROWS: usize = 20_000;

#[derive(Debug, Clone, Default)]
pub struct Wanted {
    /// Sets of the first locus's tips, for the age of their common ancestor.
    pub groups: Vec<Vec<usize>>,
    /// Numbers of lineages, for the age above which the first locus never has more.
    pub lineages: Vec<usize>,
    /// Each chain keeps from this many genealogies to twice as many, once it has made enough sweeps.
    pub genealogies: usize,
}

/// Keeps the draws whose number is a multiple of `stride`, which doubles whenever they grow too many.
pub struct Thinned<T> {
    pub stride: u64,
    pub kept: Vec<T>,
    least: usize,
}

impl<T> Thinned<T> {
    pub fn new(least: usize) -> Self {
        Thinned { stride: 1, kept: vec![], least }
    }

    pub fn offer(&mut self, number: u64, draw: impl FnOnce() -> T) {
        if self.least > 0 && number.is_multiple_of(self.stride) {
            self.kept.push(draw());
            if self.kept.len() == 2 * self.least {
                self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
                self.stride *= 2;
            }
        }
    }
}

/// The genealogy of each locus, with the trace's row for the same sweep.
pub struct Snapshot {
    pub row: Vec<f64>,
    pub genealogies: Vec<MutatedGenealogy>,
}

pub struct Record {
    pub trace: Thinned<Vec<f64>>,
    pub snapshots: Thinned<Snapshot>,
    draws: u64,
}

impl Record {
    pub fn new(wanted: &Wanted) -> Self {
        Record { trace: Thinned::new(ROWS), snapshots: Thinned::new(wanted.genealogies), draws: 0 }
    }

    pub fn add(&mut self, chain: &Chain, wanted: &Wanted) {
        self.trace.offer(self.draws, || row(chain, wanted));
        self.snapshots.offer(self.draws, || Snapshot {
            row: row(chain, wanted),
            genealogies: chain.loci.iter().map(|each| genealogy(&each.locus)).collect(),
        });
        self.draws += 1;
    }
}

fn row(chain: &Chain, wanted: &Wanted) -> Vec<f64> {
    let (parameters, first) = (&chain.population.parameters, &chain.loci[0]);
    let mean = |value: fn(&Locus) -> f64| {
        chain.loci.iter().map(|each| value(&each.locus)).sum::<f64>() / chain.loci.len() as f64
    };
    let (mutations, expected) = count_mutations(&chain.loci);
    let cells = if parameters.log_sizes.len() > 1 { &parameters.log_sizes[..] } else { &[] };
    let mut row =
        Vec::with_capacity(COLUMNS.len() + wanted.groups.len() + wanted.lineages.len() + cells.len());
    row.extend([
        parameters.log_theta().exp(),
        parameters.log_sizes[0].exp(),
        parameters.log_growth.exp_m1(),
        parameters.log_clock.exp(),
        parameters.log_step.exp(),
        parameters.jumps.iter().filter(|&&jumps| jumps).count() as f64,
        mean(|locus| locus.tree.ages[locus.tree.root]),
        mean(|locus| {
            let (tips, ancestors) = locus.tree.ages.split_at(locus.tree.tips);
            ancestors.iter().sum::<f64>() + locus.tree.ages[locus.tree.root] - tips.iter().sum::<f64>()
        }),
        mean(|locus| locus.hky.kappa),
        mean(|locus| locus.alpha),
        mutations,
        expected,
        total_pair_time(&chain.loci),
    ]);
    let tree = &first.locus.tree;
    let mut below = vec![];
    for group in &wanted.groups {
        below.clear();
        below.resize(tree.nodes(), 0);
        group.iter().for_each(|&tip| below[tip] = 1);
        let mut node = 0;
        while below[node] < group.len() {
            below[tree.parents[node]] += below[node];
            node += 1;
        }
        row.push(tree.ages[node]);
    }
    let mut steps = first.outline.steps.iter().rev();
    let (mut lineages, mut age) = (1, 0.0);
    for &level in &wanted.lineages {
        while lineages <= level {
            let Some(&(node, _)) = steps.next() else {
                // Dated tips may never have so many lineages at once.
                age = 0.0;
                break;
            };
            (lineages, age) = (if node < tree.tips { lineages - 1 } else { lineages + 1 }, tree.ages[node]);
        }
        row.push(age);
    }
    row.extend(cells.iter().map(|log_size| log_size.exp()));
    row
}

fn genealogy(locus: &Locus) -> MutatedGenealogy {
    let (tree, slots) = (&locus.tree, &locus.sites.slots);
    let mut genealogy = Genealogy::default();
    genealogy.reset(tree.tips);
    genealogy.times.copy_from_slice(&tree.ages);
    for (&[a, b], &age) in tree.children.iter().zip(&tree.ages).skip(tree.tips) {
        genealogy.add(a as u32, b as u32, age);
    }
    let mut mutations = Vec::with_capacity(tree.count_mutations());
    for node in (0..tree.root).rev() {
        mutations.extend(tree.mutations[node].iter().map(|mutation| Substitution {
            time: tree.ages[node] + (1.0 - mutation.place) * tree.span(node),
            site: slots[mutation.slot as usize].site,
            node: node as u32,
            from: mutation.from,
            to: mutation.to,
        }));
    }
    let root_bases = slots[..locus.data.variable.len()].iter().map(|slot| slot.root).collect();
    MutatedGenealogy { genealogy, mutations, root_bases }
}
