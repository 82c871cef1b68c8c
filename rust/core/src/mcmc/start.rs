//! A first genealogy: the sequences are added in random order, each where it needs the fewest changes.

use std::sync::Arc;

use super::data::{Data, MISSING, Root};
use super::draw::Draw;
use super::locus::{Locus, NONE, Tree};
use super::prior::Specification;
use super::sites::Sites;
use crate::model::Hky;
use crate::support::random::Rng;
use crate::{Control, Result};

/// At one of the variable sites, with bases as masks.
#[derive(Clone, Copy)]
struct Change {
    site: u32,
    from: u8,
    to: u8,
}

/// A tree of haplotypes. Node 0 holds the known root, or else the commonest bases.
struct Haplotypes {
    parents: Vec<usize>,
    changes: Vec<Vec<Change>>,
    row_nodes: Vec<usize>,
}

impl Haplotypes {
    fn new(data: &Data, rng: &mut Rng, control: &Control) -> Result<Self> {
        let columns: Vec<_> = data.variable.iter().map(|&site| data.column(site)).collect();
        let origin = columns.iter().map(|column| {
            let mut counts = [0; 16];
            (0..data.rows).for_each(|row| counts[usize::from(column.mask(row))] += 1);
            let allowed = [1, 2, 4, 8].into_iter().filter(|base| base & column.mask(data.rows) != 0);
            allowed.max_by_key(|&base| counts[usize::from(base)]).unwrap_or(1)
        });
        let origin: Vec<u8> = origin.collect();
        // Rows with many gaps come late, since the bases that they lack would mislead the others.
        let mut gaps = vec![0.0; data.rows];
        for column in &columns {
            (0..data.rows).for_each(|row| gaps[row] += f64::from(u8::from(column.mask(row) == MISSING)));
        }
        let keys: Vec<f64> =
            gaps.iter().map(|gaps| gaps + 0.1 * columns.len() as f64 * rng.uniform()).collect();
        let mut rows: Vec<usize> = (0..data.rows).collect();
        rows.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));

        let mut tree =
            Haplotypes { parents: vec![NONE], changes: vec![vec![]], row_nodes: vec![0; data.rows] };
        let (mut order, mut distances) = (Vec::<usize>::new(), vec![]);
        for row in rows {
            control.check()?;
            let masks: Vec<u8> = columns.iter().map(|column| column.mask(row)).collect();
            let lacks = |site: u32, base: u8| i32::from(masks[site as usize] & base == 0);
            let step = |change: &Change| lacks(change.site, change.to) - lacks(change.site, change.from);
            distances.resize(tree.parents.len(), 0);
            let (mut fewest, mut nearest) = (0, 0);
            for &node in &order {
                let above: i32 = distances[tree.parents[node]];
                let steps = tree.changes[node].iter().map(step);
                let (all, helpful) =
                    steps.fold((0, 0), |(all, helpful), step| (all + step, helpful + step.min(0)));
                distances[node] = above + all;
                if above + helpful < fewest {
                    (fewest, nearest) = (above + helpful, node);
                }
            }
            if tree.changes[nearest].iter().any(|change| step(change) > 0) {
                let (shared, own) = tree.changes[nearest].iter().partition(|change| step(change) < 0);
                let fork = tree.add(tree.parents[nearest], shared);
                (tree.parents[nearest], tree.changes[nearest]) = (fork, own);
                order.insert(order.iter().position(|&node| node == nearest).unwrap_or(0), fork);
                nearest = fork;
            }
            let own: Vec<Change> = (0..)
                .zip(tree.sequence(nearest, &origin))
                .filter(|&(site, base)| lacks(site, base) == 1)
                .map(|(site, from)| Change { site, from, to: 1 << masks[site as usize].trailing_zeros() })
                .collect();
            if !own.is_empty() {
                nearest = tree.add(nearest, own);
                order.push(nearest);
            }
            tree.row_nodes[row] = nearest;
        }
        Ok(tree)
    }

    fn add(&mut self, parent: usize, changes: Vec<Change>) -> usize {
        self.parents.push(parent);
        self.changes.push(changes);
        self.parents.len() - 1
    }

    fn sequence(&self, node: usize, origin: &[u8]) -> Vec<u8> {
        let path: Vec<usize> =
            std::iter::successors(Some(node), |&at| (at != 0).then(|| self.parents[at])).collect();
        let mut sequence = origin.to_vec();
        for change in path.iter().rev().flat_map(|&at| &self.changes[at]) {
            sequence[change.site as usize] = change.to;
        }
        sequence
    }

    /// Each node with the one before it on the way from `origin`, and its distance from there.
    fn walk(&self, origin: usize) -> Vec<(usize, usize, f64)> {
        let mut neighbours = vec![vec![]; self.parents.len()];
        for (node, &parent) in self.parents.iter().enumerate().skip(1) {
            let length = self.changes[node].len() as f64;
            neighbours[node].push((parent, length));
            neighbours[parent].push((node, length));
        }
        let mut walk = vec![(origin, NONE, 0.0)];
        for index in 0..self.parents.len() {
            let (node, before, distance) = walk[index];
            let onward = neighbours[node].iter().filter(|(next, _)| *next != before);
            walk.extend(onward.map(|&(next, length)| (next, node, distance + length)));
        }
        walk
    }

    /// The node nearest to the middle of the longest path, if each node reaches further by its `extra`.
    fn midpoint(&self, extra: &[f64]) -> usize {
        let mut reach = vec![0.0_f64; self.parents.len()];
        let mut end = 0;
        for turn in 0..3 {
            let (walk, start) = (self.walk(end), extra[end]);
            let farthest = walk.iter().max_by(|a, b| (a.2 + extra[a.0]).total_cmp(&(b.2 + extra[b.0])));
            end = farthest.map_or(0, |step| step.0);
            if turn > 0 {
                walk.iter().for_each(|&(node, _, distance)| reach[node] = reach[node].max(start + distance));
            }
        }
        (0..reach.len()).min_by(|&a, &b| reach[a].total_cmp(&reach[b])).unwrap_or(0)
    }
}

/// The changes at each variable site, on one such tree.
pub fn count_changes(data: &Data, rng: &mut Rng, control: &Control) -> Result<Vec<usize>> {
    let mut counts = vec![0; data.variable.len()];
    for change in Haplotypes::new(data, rng, control)?.changes.iter().flatten() {
        counts[change.site as usize] += 1;
    }
    Ok(counts)
}

/// A rough clock rate for a locus of relative rate 1, from the changes and the spread of the dates.
pub fn guess_clock(data: &Data) -> f64 {
    let oldest = data.ages.iter().map(|range| range[1]).fold(1e-9, f64::max);
    let changes = 1.0 + data.count_changes() as f64;
    changes / (data.rate * oldest * (data.tips() as f64).sqrt())
}

/// A state that still lacks its mutations. `clock` is for a locus of relative rate 1.
pub fn locus(
    data: &Arc<Data>,
    specification: &Specification,
    clock: f64,
    rng: &mut Rng,
    control: &Control,
) -> Result<Locus> {
    let (haplotypes, clock, tips) = (Haplotypes::new(data, rng, control)?, clock * data.rate, data.tips());
    let age = |tip: usize| data.ages.get(tip).map_or(0.0, |&[low, high]| low + (high - low) * rng.uniform());
    let mut tree = Tree::new((0..tips).map(age).collect());
    // At each haplotype wait subtrees, each with the age that it suggests for that haplotype, and its tips.
    let mut waiting = vec![vec![]; haplotypes.parents.len()];
    let mut extra = vec![0.0_f64; waiting.len()];
    for (tip, &row) in data.tip_rows.iter().enumerate() {
        let node = haplotypes.row_nodes[row];
        waiting[node].push((tip, tree.ages[tip], 1.0));
        extra[node] = extra[node].max(clock * tree.ages[tip]);
    }
    let walk = haplotypes.walk(if data.root == Root::Unknown { haplotypes.midpoint(&extra) } else { 0 });
    let mut distances = vec![0.0; waiting.len()];
    walk.iter().for_each(|&(node, _, distance)| distances[node] = distance);
    let (mut next, mut stem_length) = (tips, 1.0);
    for &(node, before, distance) in walk.iter().rev() {
        let mut here = std::mem::take(&mut waiting[node]);
        here.sort_by(|a, b| a.1.total_cmp(&b.1));
        let gap = 1.0 / (clock * here.len() as f64);
        let joined = here.into_iter().reduce(|(a, a_age, a_tips), (b, b_age, b_tips)| {
            let suggested = (a_age * a_tips + b_age * b_tips) / (a_tips + b_tips);
            let age = suggested.max(tree.ages[a].max(tree.ages[b]) + gap * (0.1 + rng.uniform()));
            tree.join(next, [a, b], age);
            (next, stem_length) = (next + 1, 1.0 + distance);
            (next - 1, suggested, a_tips + b_tips)
        });
        if let Some((subtree, age, below)) = joined.filter(|_| before != NONE) {
            waiting[before].push((subtree, age + (distance - distances[before]) / clock, below));
        }
    }
    let mut disperse = |typical: f64| typical.ln() + 2.0 * (rng.uniform() - 0.5);
    Ok(Locus {
        data: data.clone(),
        tree,
        sites: Sites::new(data),
        hky: Hky::new(data.frequencies, specification.log_kappa.nearest(disperse(8.0)).exp()),
        alpha: specification.log_alpha.nearest(disperse(0.4)).exp(),
        clock,
        stem: vec![],
        stem_length: if data.root == Root::Outgroup { stem_length } else { 0.0 },
    })
}
