//! The mismatch distribution: how many pairs of sequences differ at 0, 1, 2, … sites.

use crate::tree::Genealogy;

#[derive(Debug, Clone, Default)]
pub struct Mismatch {
    /// The pairs with each number of differences. The last entry is not 0.
    pub pairs: Vec<f64>,
    /// For each node, the mutations between it and each sequence below, as (mutations, sequences).
    depths: Vec<Vec<(u32, u32)>>,
    /// The differences of each pair so far, where several trees add to them.
    differences: Vec<u32>,
}

impl Mismatch {
    pub fn clear(&mut self) {
        self.pairs.clear();
        self.differences.clear();
    }

    pub fn add(&mut self, differences: u32, pairs: f64) {
        add_to(&mut self.pairs, differences, pairs);
    }

    /// Takes a locus's only tree. Sequences at equal depths are counted together, so the work is nearly linear.
    pub fn add_only_tree(&mut self, tree: &Genealogy, mutations: &[u32]) {
        self.climb(
            tree,
            mutations,
            |_| 1,
            |mismatch, left, right| {
                for (&(a, from_left), &(b, from_right)) in cross(left, right) {
                    add_to(&mut mismatch.pairs, a + b, f64::from(from_left) * f64::from(from_right));
                }
                for &(depth, sequences) in right {
                    match left.iter_mut().find(|entry| entry.0 == depth) {
                        Some(entry) => entry.1 += sequences,
                        None => left.push((depth, sequences)),
                    }
                }
            },
        );
    }

    /// Takes one of a recombining locus's trees. Each pair must be followed, so `depths` names the sequences.
    pub fn add_one_of_many_trees(&mut self, tree: &Genealogy, mutations: &[u32]) {
        let place = |i: usize, j: usize| i.max(j) * (i.max(j) - 1) / 2 + i.min(j);
        self.differences.resize(place(tree.sample_size(), 0), 0);
        self.climb(
            tree,
            mutations,
            |tip| tip,
            |mismatch, left, right| {
                for (&(a, i), &(b, j)) in cross(left, right) {
                    mismatch.differences[place(i as usize, j as usize)] += a + b;
                }
                left.extend(right);
            },
        );
    }

    /// Carries the lists of depths from the tips to the root. `join` adds a node's right list to its left.
    fn climb(
        &mut self,
        tree: &Genealogy,
        mutations: &[u32],
        tip_value: impl Fn(u32) -> u32,
        join: impl Fn(&mut Mismatch, &mut Vec<(u32, u32)>, &[(u32, u32)]),
    ) {
        let (n, mut depths) = (tree.sample_size(), std::mem::take(&mut self.depths));
        depths.resize_with(n, Vec::new);
        for (tip, list) in depths.iter_mut().enumerate() {
            list.clear();
            list.push((mutations[tip], tip_value(tip as u32)));
        }
        // A node takes over the list of its first child.
        let mut owners: Vec<usize> = (0..n).collect();
        for (node, &[a, b]) in (n..).zip(&tree.children) {
            let (a, b) = (owners[a as usize], owners[b as usize]);
            let [left, right] = depths.get_disjoint_mut([a, b]).expect("two children share no sequence");
            join(self, left, right);
            let above = mutations.get(node).copied().unwrap_or(0);
            left.iter_mut().for_each(|entry| entry.0 += above);
            owners.push(a);
        }
        self.depths = depths;
    }

    /// Harpending's (1994) sum of the squared steps between neighbouring shares, down to 0 after the last.
    pub fn raggedness(&self) -> f64 {
        let mut pairs = self.pairs.clone();
        self.differences.iter().for_each(|&differences| add_to(&mut pairs, differences, 1.0));
        pairs.push(0.0);
        let steps: f64 = pairs.windows(2).map(|two| (two[1] - two[0]).powi(2)).sum();
        steps / pairs.iter().sum::<f64>().powi(2)
    }
}

fn add_to(histogram: &mut Vec<f64>, differences: u32, pairs: f64) {
    let place = differences as usize;
    if histogram.len() <= place {
        histogram.resize(place + 1, 0.0);
    }
    histogram[place] += pairs;
}

fn cross<'a, T>(left: &'a [T], right: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
    left.iter().flat_map(move |a| right.iter().map(move |b| (a, b)))
}
