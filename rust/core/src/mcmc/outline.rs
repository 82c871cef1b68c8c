//! What the moves of the whole tree need to know of one locus, with topology and mutations held.

use super::locus::{Locus, Rates, Tree};
use crate::model::SizeHistory;
use crate::support::lanes;

#[derive(Debug, Default)]
pub struct Outline {
    /// Nodes from the youngest, each with the fall in the number of pairs as one goes back past it.
    /// Tips of the present are left out.
    pub steps: Vec<(usize, f64)>,
    /// How the expected number of mutations grows with each node's age, relative to the clock.
    slopes: Vec<f64>,
    /// Each branch that has mutations: its two ends, and their number.
    mutated: Vec<(usize, usize, f64)>,
    pub mutations: f64,
    order: Vec<usize>,
}

impl Outline {
    /// Ancestors must be numbered from the youngest.
    pub fn fill(&mut self, locus: &Locus, rates: &mut Rates) {
        let tree = &locus.tree;
        self.order.clear();
        self.order.extend((0..tree.nodes()).rev());
        rates.fill(locus, &self.order, locus.sites.root_rate(&locus.hky));
        self.slopes.clear();
        self.slopes.extend(rates.on_branch.iter().map(|rate| -rate));
        self.mutated.resize(tree.nodes(), (0, 0, 0.0));
        let (mut branches, mut mutations) = (0, 0);
        for (node, &parent) in tree.parents[..tree.root].iter().enumerate() {
            let count = tree.mutations[node].len();
            self.slopes[parent] += rates.on_branch[node];
            self.mutated[branches] = (node, parent, count as f64);
            branches += usize::from(count > 0);
            mutations += count;
        }
        self.mutated.truncate(branches);
        self.mutations = mutations as f64;
        if locus.data.is_dated() {
            sort_steps(tree, &tree.ages, &mut self.steps);
        } else if self.steps.is_empty() {
            self.steps.extend((tree.tips..tree.nodes()).map(|node| (node, (tree.nodes() - node) as f64)));
        }
    }

    /// The number of mutations that these ages lead one to expect, relative to the clock.
    pub fn exposure(&self, ages: &[f64]) -> f64 {
        let (mut sums, (ages, last_ages), (slopes, last_slopes)) =
            ([0.0; 4], ages.as_chunks::<4>(), self.slopes.as_chunks::<4>());
        for (ages, slopes) in ages.iter().zip(slopes) {
            sums = std::array::from_fn(|lane| sums[lane] + ages[lane] * slopes[lane]);
        }
        sums.iter().sum::<f64>()
            + last_ages.iter().zip(last_slopes).map(|(age, slope)| age * slope).sum::<f64>()
    }

    /// The sum, over all mutations, of the log length of their branch. A length below zero gives no number.
    pub fn log_spans(&self, ages: &[f64]) -> f64 {
        let term = |&(node, parent, count): &(usize, usize, f64)| {
            let span = ages[parent] - ages[node];
            if span > 0.0 { count * lanes::ln(span) } else { f64::NAN }
        };
        self.mutated.iter().map(term).sum()
    }
}

/// Puts all nodes in order of these ages. It is quick if `steps` was nearly in order.
pub fn sort_steps(tree: &Tree, ages: &[f64], steps: &mut Vec<(usize, f64)>) {
    if steps.is_empty() {
        steps.extend((0..tree.nodes()).map(|node| (node, 0.0)));
    }
    steps.sort_unstable_by_key(|&(node, _)| ages[node].to_bits());
    let mut lineages = 0.0;
    for (node, fall) in steps {
        let is_tip = *node < tree.tips;
        *fall = if is_tip { -lineages } else { lineages - 1.0 };
        lineages += if is_tip { 1.0 } else { -1.0 };
    }
}

/// The time that pairs of lineages have spent apart.
pub fn pair_time(steps: &[(usize, f64)], ages: &[f64]) -> f64 {
    steps.iter().map(|&(node, fall)| fall * ages[node]).sum()
}

/// The coalescent's exponent: the hazard that all pairs have met.
pub fn total_hazard(steps: &[(usize, f64)], ages: &[f64], history: &SizeHistory) -> f64 {
    steps.iter().map(|&(node, fall)| fall * history.hazard(ages[node])).sum()
}

pub fn log_coalescent(tips: usize, steps: &[(usize, f64)], ages: &[f64], history: &SizeHistory) -> f64 {
    ages[tips..].iter().map(|&age| history.log_pair_rate(age)).sum::<f64>()
        - total_hazard(steps, ages, history)
}
