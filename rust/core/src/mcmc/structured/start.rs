//! First demes for a genealogy: each pair of lineages takes the shortest way to meet.

use super::model::Model;
use super::paths::{Migration, Paths};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Tree;
use crate::support::random::Rng;

/// The fewest migrations that lead from each deme to each other one. It is infinite where none do.
pub struct Distances(Vec<Vec<f64>>);

impl Distances {
    pub fn new(model: &Model) -> Self {
        let demes = model.demes();
        let mut steps = vec![vec![f64::INFINITY; demes]; demes];
        (0..demes).for_each(|deme| steps[deme][deme] = 0.0);
        model.routes.iter().for_each(|&[from, to, _]| steps[from][to] = 1.0);
        for via in 0..demes {
            for from in 0..demes {
                for to in 0..demes {
                    steps[from][to] = steps[from][to].min(steps[from][via] + steps[via][to]);
                }
            }
        }
        Distances(steps)
    }

    /// Whether some deme can be reached from all.
    pub fn all_can_meet(&self) -> bool {
        (0..self.0.len()).any(|to| self.0.iter().all(|row| row[to].is_finite()))
    }

    /// Also returns the age of the first merger that no migration allows, from which on nodes are left
    /// ancestral. Ancestors must be numbered from the youngest.
    pub fn paint(&self, tree: &Tree, tips: &[usize], rng: &mut Rng) -> (Paths, f64) {
        let (steps, mut paths) = (&self.0, Paths::new(tips, self.0.len()));
        for node in tree.tips..tree.nodes() {
            let [a, b] = tree.children[node].map(|child| paths.demes[child]);
            let costs =
                (0..steps.len()).map(|deme| (steps[a][deme] + steps[b][deme] + 0.5 * rng.uniform(), deme));
            let cheapest = costs.filter(|(cost, _)| cost.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, goal)) = cheapest else { return (paths, tree.ages[node]) };
            paths.demes[node] = goal;
            for child in tree.children[node] {
                let (mut at, mut age) = (paths.demes[child], tree.ages[child]);
                let is_nearer =
                    |at: usize, to: usize| steps[at][to] == 1.0 && steps[to][goal] < steps[at][goal];
                while let Some(to) = (0..steps.len()).find(|&to| is_nearer(at, to)) {
                    (at, age) = (to, age + (tree.ages[node] - age) / (1.0 + steps[at][goal]));
                    paths.migrations[child].push(Migration { age, to });
                }
            }
        }
        (paths, f64::INFINITY)
    }
}
