//! The sums over sites from which every statistic follows.

use super::mismatch::Mismatch;
use super::{Column, Statistics};
use crate::tree::Genealogy;

/// What the columns with a missing value add to S, π and Watterson's θ.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Incomplete {
    pub sites: f64,
    pub pi: f64,
    pub theta: f64,
}

/// The sums are of whole numbers, so they are exact, and equal samples give equal bits in any order of sites.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    mutations: f64,
    /// The mutations at sites that already had one, and the pairs of sequences with two different ones there.
    repeats: f64,
    overlaps: f64,
    /// Σ c and Σ c² over mutations, with c the derived count in the whole sample.
    derived: f64,
    squares: f64,
    /// Σ cᵢ for each group, and Σ cᵢcⱼ for each pair with j ≤ i.
    by_group: Vec<f64>,
    products: Vec<f64>,
    /// The four classes of site, for each pair of groups.
    classes: Vec<f64>,
    spectrum: Vec<f64>,
    joint: Vec<f64>,
    haplotypes: f64,
    /// The ordered pairs of sequences that have the same haplotype.
    matches: f64,
    /// For each sequence, the alleles that no other has. Sequences without any may be left out.
    pub(super) singletons: Vec<f64>,
    pub(super) mismatch: Mismatch,
    pub(super) incomplete: Incomplete,
}

impl Tally {
    pub fn reset(&mut self, statistics: &Statistics) {
        (self.mutations, self.derived, self.squares, self.haplotypes, self.matches) = Default::default();
        (self.repeats, self.overlaps, self.incomplete) = Default::default();
        self.singletons.clear();
        self.mismatch.clear();
        let groups = if statistics.groups.len() > 1 { statistics.groups.len() } else { 0 };
        let spectrum = if statistics.has_spectrum { statistics.n as usize + 1 } else { 0 };
        for (sums, length) in [
            (&mut self.by_group, groups),
            (&mut self.products, groups * groups),
            (&mut self.classes, if statistics.has_classes { 4 * groups * groups } else { 0 }),
            (&mut self.spectrum, spectrum),
            (&mut self.joint, statistics.joint_cells),
        ] {
            sums.clear();
            sums.resize(length, 0.0);
        }
    }

    /// Adds kinds of site: for each, a row of `derived` counts by group, and how many `sites` have it.
    /// Every one of those sites varies in the sample.
    pub fn add(&mut self, statistics: &Statistics, derived: &[u32], sites: &[u32]) {
        // With one or two groups, sums of a known number stay in registers.
        match statistics.groups.len() {
            1 => self.add_rows(statistics, derived, sites, 1, &mut [], &mut []),
            2 => {
                let (mut by_group, mut products) = ([0.0; 2], [0.0; 4]);
                self.add_rows(statistics, derived, sites, 2, &mut by_group, &mut products);
                self.by_group.iter_mut().zip(by_group).for_each(|(sum, more)| *sum += more);
                self.products.iter_mut().zip(products).for_each(|(sum, more)| *sum += more);
            }
            groups => {
                let (mut by_group, mut products) =
                    (std::mem::take(&mut self.by_group), std::mem::take(&mut self.products));
                self.add_rows(statistics, derived, sites, groups, &mut by_group, &mut products);
                (self.by_group, self.products) = (by_group, products);
            }
        }
    }

    #[inline(always)]
    fn add_rows(
        &mut self,
        statistics: &Statistics,
        derived: &[u32],
        sites: &[u32],
        groups: usize,
        by_group: &mut [f64],
        products: &mut [f64],
    ) {
        let rows = || derived.chunks_exact(groups).zip(sites);
        let (mut all, mut counts, mut squares) = (0.0, 0.0, 0.0);
        for (row, &sites) in rows() {
            // Skipping zeros pays only where there are many groups.
            if groups > 2 && sites == 0 {
                continue;
            }
            let (count, sites) = (f64::from(row.iter().sum::<u32>()), f64::from(sites));
            (all, counts, squares) = (all + sites, counts + sites * count, squares + sites * count * count);
            for i in 0..by_group.len() {
                let weight = sites * f64::from(row[i]);
                by_group[i] += weight;
                for j in 0..if groups > 2 && row[i] == 0 { 0 } else { i + 1 } {
                    products[i * groups + j] += weight * f64::from(row[j]);
                }
            }
        }
        (self.mutations, self.derived, self.squares) =
            (self.mutations + all, self.derived + counts, self.squares + squares);
        if !self.classes.is_empty() {
            for (row, &sites) in rows().filter(|&(_, &sites)| sites > 0) {
                let varies = |deme: usize| 0 < row[deme] && row[deme] < statistics.groups[deme];
                for (a, b) in (0..groups).flat_map(|b| (0..b).map(move |a| (a, b))) {
                    let class = match (varies(a), varies(b)) {
                        (true, false) => 0,
                        (false, true) => 1,
                        (true, true) => 2,
                        (false, false) if (row[a] == 0) != (row[b] == 0) => 3,
                        (false, false) => continue,
                    };
                    self.classes[4 * (a * groups + b) + class] += f64::from(sites);
                }
            }
        }
        if !self.spectrum.is_empty() {
            rows().for_each(|(row, &sites)| {
                self.spectrum[row.iter().sum::<u32>() as usize] += f64::from(sites)
            });
        }
        if !self.joint.is_empty() {
            let digit = |cell: usize, (&own, &size): (&u32, &u32)| cell * (size as usize + 1) + own as usize;
            for (row, &sites) in rows() {
                self.joint[row.iter().zip(&statistics.groups).fold(0, digit)] += f64::from(sites);
            }
        }
    }

    /// Adds one site, with a row of counts by group for each of its `derived` alleles.
    pub(super) fn add_site(&mut self, statistics: &Statistics, derived: &[&[u32]]) {
        let (groups, total) = (self.by_group.len(), |row: &[u32]| f64::from(row.iter().sum::<u32>()));
        self.repeats += derived.len() as f64 - 1.0;
        for (place, own) in derived.iter().enumerate() {
            self.add(statistics, own, &[1]);
            // Sequences with two different derived alleles differ once here, but have been counted twice.
            for other in &derived[..place] {
                self.overlaps += total(own) * total(other);
                let both = |i: usize, j: usize| f64::from(own[i]) * f64::from(other[j]);
                for (i, j) in (0..groups).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                    self.products[i * groups + j] += (both(i, j) + both(j, i)) / 2.0;
                }
            }
        }
    }

    /// Adds what counts by group do not tell of a tree with so many `mutations` above each node.
    #[inline]
    pub fn add_tree(
        &mut self,
        statistics: &Statistics,
        tree: &Genealogy,
        mutations: &[u32],
        recombines: bool,
    ) {
        if statistics.has_singletons {
            let n = tree.sample_size();
            self.singletons.resize(n, 0.0);
            self.singletons.iter_mut().zip(mutations).for_each(|(sum, &own)| *sum += f64::from(own));
            // A sequence that hangs from the root alone lacks the mutations on the root's other branch.
            let [a, b] = tree.children[n - 2].map(|child| child as usize);
            for (tip, other) in [(a, b), (b, a)].into_iter().filter(|&(tip, _)| tip < n) {
                self.singletons[tip] += f64::from(mutations[other]);
            }
        }
        if statistics.has_mismatch && recombines {
            self.mismatch.add_one_of_many_trees(tree, mutations);
        } else if statistics.has_mismatch {
            self.mismatch.add_only_tree(tree, mutations);
        }
    }

    /// Adds the number of copies of each haplotype.
    pub fn add_haplotypes(&mut self, copies: impl Iterator<Item = f64>) {
        for copies in copies {
            self.haplotypes += 1.0;
            self.matches += copies * (copies - 1.0);
        }
    }

    pub fn write(&self, statistics: &Statistics, row: &mut [f64]) {
        let (n, constants, groups) = (statistics.n, &statistics.constants, &statistics.groups);
        let (a1, [e1, e2]) = (constants.a1, constants.tajima);
        let (mutations, sites) = (self.mutations, self.mutations - self.repeats);
        let singletons: f64 = self.singletons.iter().sum();
        let (pairs, size) = (n * (n - 1.0) / 2.0, |deme: usize| f64::from(groups[deme]));
        let pi = (n * self.derived - self.squares - self.overlaps) / pairs;
        let product = |a: usize, b: usize| self.products[b * groups.len() + a];
        let within =
            |a: usize| (size(a) * self.by_group[a] - product(a, a)) / (size(a) * (size(a) - 1.0) / 2.0);
        let between = |a: usize, b: usize| {
            (size(b) * self.by_group[a] + size(a) * self.by_group[b] - 2.0 * product(a, b))
                / (size(a) * size(b))
        };
        for (value, &column) in row.iter_mut().zip(&statistics.columns) {
            *value = match column {
                Column::Pi => pi + self.incomplete.pi,
                Column::Sites => sites + self.incomplete.sites,
                // With no site or under four sequences, π always equals Watterson's estimate.
                Column::TajimasD if sites == 0.0 || n < 4.0 => 0.0,
                Column::TajimasD => (pi - sites / a1) / (sites * (e1 + e2 * (sites - 1.0))).sqrt(),
                Column::ThetaH => self.squares / pairs,
                Column::FayWuH => (n * self.derived - 2.0 * self.squares - self.overlaps) / pairs,
                Column::Watterson => sites / a1 + self.incomplete.theta,
                Column::Haplotypes => self.haplotypes,
                Column::HaplotypeDiversity => 1.0 - self.matches / (2.0 * pairs),
                Column::FusFs | Column::R2 | Column::Raggedness if sites == 0.0 => f64::NAN,
                Column::FuLiDStar | Column::FuLiFStar if sites == 0.0 || n < 4.0 => f64::NAN,
                Column::FusFs => statistics.allele_numbers.log_odds(self.haplotypes as usize, pi),
                Column::FuLiDStar => {
                    (n / (n - 1.0) * mutations - a1 * singletons) / constants.d_star.deviation(mutations)
                }
                Column::FuLiFStar => {
                    (pi - (n - 1.0) / n * singletons) / constants.f_star.deviation(mutations)
                }
                Column::R2 => {
                    // Σ (U − π/2)² over the sequences, from sums that do not depend on their order.
                    let squares: f64 = self.singletons.iter().map(|own| own * own).sum();
                    ((squares - pi * singletons) / n + pi * pi / 4.0).max(0.0).sqrt() / sites
                }
                Column::Raggedness => self.mismatch.raggedness(),
                Column::Within(a) => within(a),
                Column::Between(a, b) => between(a, b),
                Column::Fst(a, b) if between(a, b) == 0.0 => 0.0,
                Column::Fst(a, b) => 1.0 - (within(a) + within(b)) / (2.0 * between(a, b)),
                Column::SiteClass(a, b, class) => self.classes[4 * (a * groups.len() + b) + class],
                Column::Spectrum(i) => self.spectrum[i],
                Column::Folded(i) if 2 * i == n as usize => self.spectrum[i],
                Column::Folded(i) => self.spectrum[i] + self.spectrum[n as usize - i],
                Column::Joint(cell) => self.joint[cell],
            };
        }
    }
}
