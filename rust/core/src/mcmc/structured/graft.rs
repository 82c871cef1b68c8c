//! Carries the demes through a regraft.
//!
//! Joining another lineage of the same deme, at the same age, leaves every count of lineages as it was, and so
//! costs nothing. To join one elsewhere, the moving branch gains, loses or redirects its last migration.

use super::census::Census;
use super::model::Demography;
use super::paths::{Migration, Paths};
use crate::mcmc::draw::Draw;
use crate::mcmc::locus::Tree;
use crate::support::random::Rng;

pub struct Graft<'a> {
    pub paths: &'a mut Paths,
    pub census: &'a mut Census,
    pub demography: &'a Demography,
}

impl Graft<'_> {
    /// A `Decide`, which brings the paths up to date if it accepts.
    pub fn decide(&mut self, tree: &Tree, nodes: [usize; 3], log_ratio: f64, rng: &mut Rng) -> bool {
        let [node, sibling, target] = nodes;
        let parent = tree.parents[node];
        let younger = self.paths.migrations[target].partition_point(|each| each.age < tree.ages[parent]);
        let deme = self.paths.after(target, younger);
        let is_accepted = if self.paths.is_ancestral(parent) || deme == self.paths.demes[parent] {
            rng.accept(log_ratio)
        } else {
            self.reroute(tree, node, deme, log_ratio, rng)
        };
        if is_accepted {
            let migrations = &mut self.paths.migrations;
            let mut moving = std::mem::take(&mut migrations[parent]);
            migrations[sibling].append(&mut moving);
            moving.extend(migrations[target].drain(younger..));
            migrations[parent] = moving;
        }
        is_accepted
    }

    /// Proposes that the branch above a node ends in the deme `new`.
    fn reroute(&mut self, tree: &Tree, node: usize, new: usize, mut log_ratio: f64, rng: &mut Rng) -> bool {
        let Graft { paths, census, demography } = self;
        let (parent, rates) = (tree.parents[node], &demography.migration);
        let (old, top, count) = (paths.demes[parent], tree.ages[parent], paths.migrations[node].len());
        let settled = paths.settled(&tree.ages, node);
        let (kept, age) = if rng.below(2) == 0 {
            log_ratio += (rates[old][new] * (top - settled)).ln();
            (count, settled + (top - settled) * rng.uniform())
        } else if count == 0 {
            return false;
        } else {
            let before = paths.after(node, count - 1);
            let start = paths.migrations[node][..count - 1].last().map_or(tree.ages[node], |each| each.age);
            let gained = if before == new { 1.0 / (top - start) } else { rates[before][new] };
            log_ratio += (gained / rates[before][old]).ln();
            (count - 1, settled)
        };
        log_ratio += (demography.mergers[new] / demography.mergers[old]).ln();
        log_ratio += census.hazard(old, [age, top], true, demography);
        log_ratio -= census.hazard(new, [age, top], false, demography);
        if !rng.accept(log_ratio) {
            return false;
        }
        paths.migrations[node].truncate(kept);
        if paths.top(node) != new {
            paths.migrations[node].push(Migration { age, to: new });
        }
        paths.demes[parent] = new;
        census.transfer([old, new], [age, top]);
        true
    }
}
