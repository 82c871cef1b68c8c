//! Moves a branch to another haplotype, at the same height. Moves within one are left to `events`.

use crate::mcmc::draw::Draw;
use crate::mcmc::locus::{Locus, Mutation, NONE, Tree, sort_by_place};
use crate::support::random::Rng;

/// What may happen to a site on the moving branch.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Role {
    /// It has the one mutation that it needs, or none.
    #[default]
    Minimal,
    /// The tip lacks it, so it takes any base.
    Free,
    /// Its history must stay as it is.
    Locked,
}

#[derive(Debug, Clone, Copy, Default)]
struct Seen {
    search: u64,
    role: Role,
    /// The base at the branch's young end or, if the site is locked, at its old end.
    base: u8,
}

/// A mutation that the search crossed, and the index of the one crossed before.
#[derive(Debug, Clone, Copy)]
struct Crossing {
    before: usize,
    slot: u32,
    old: u8,
    new: u8,
}

/// How the search came to a place: its last crossing, its weight, and the mutations that it may still cross.
#[derive(Debug, Clone, Copy)]
struct Way {
    last: usize,
    weight: f64,
    reach: usize,
}

/// Accepts or refuses a regraft. It is shown the new tree; the node that moved, its old sibling and its new
/// one; and the log ratio under a prior that does not depend on the topology.
pub type Decide<'a> = &'a mut dyn FnMut(&Tree, [usize; 3], f64, &mut Rng) -> bool;

#[derive(Default)]
pub struct Regraft {
    search: u64,
    seen: Vec<Seen>,
    crossings: Vec<Crossing>,
    /// The branches that could be joined, each with its last crossing.
    targets: Vec<(usize, usize)>,
    weights: Vec<f64>,
    pending: Vec<(usize, Way)>,
    changes: Vec<Crossing>,
    spare: Vec<Mutation>,
    /// The branches and mutations visited so far, as a measure of cost.
    pub work: usize,
}

impl Regraft {
    pub fn update(&mut self, locus: &mut Locus, attempts: usize, decide: Decide, rng: &mut Rng) {
        self.seen.resize(locus.sites.slots.len(), Seen::default());
        for _ in 0..attempts {
            // Old mergers cost little to move and matter most. A regraft changes no age, so it may favour them.
            let tree = &locus.tree;
            let tries = 0..1 << rng.below(4);
            let ancestors = tries.map(|_| tree.tips + rng.below(tree.tips - 1));
            let parent = ancestors.max_by_key(|&node| tree.ages[node].to_bits()).unwrap_or(tree.root);
            let reach = if rng.below(64) == 0 { 1000 } else { [1, 1, 2, 2, 2, 3, 4, 8][rng.below(8)] };
            if parent != tree.root {
                self.attempt(locus, tree.children[parent][rng.below(2)], reach, decide, rng);
            }
        }
    }

    #[inline]
    fn cross(
        &mut self,
        locus: &Locus,
        node: usize,
        exposure: f64,
        way: &mut Way,
        slot: u32,
        [old, new]: [u8; 2],
    ) {
        let (seen, site) = (&mut self.seen[slot as usize], &locus.sites.slots[slot as usize]);
        if seen.search != self.search {
            let is_free = node < locus.tree.tips && locus.data.is_missing(node, site.site);
            *seen = Seen {
                search: self.search,
                role: if is_free { Role::Free } else { Role::Minimal },
                base: old,
            };
        }
        let factor = |start: u8| match seen.role {
            Role::Minimal if start != seen.base => {
                site.share * exposure * locus.hky.rates[usize::from(start & 3)][usize::from(seen.base & 3)]
            }
            // Not zero, since a later crossing may undo this one.
            Role::Locked if start != seen.base => 1e-40,
            _ => 1.0,
        };
        way.weight *= factor(new) / factor(old);
        self.crossings.push(Crossing { before: way.last, slot, old, new });
        (way.last, way.reach) = (self.crossings.len() - 1, way.reach - 1);
    }

    /// Weighs every lineage at the height of the node's parent that is at most `reach` mutations away.
    fn explore(&mut self, locus: &Locus, node: usize, reach: usize) {
        let tree = &locus.tree;
        let (height, exposure) = (tree.ages[tree.parents[node]], locus.clock * tree.span(node));
        self.search += 1;
        for mutation in tree.mutations[node].iter().rev() {
            let (seen, site) =
                (&mut self.seen[mutation.slot as usize], locus.sites.slots[mutation.slot as usize].site);
            *seen = if seen.search == self.search || node < tree.tips && locus.data.is_missing(node, site) {
                Seen { search: self.search, role: Role::Locked, base: mutation.from }
            } else {
                Seen { search: self.search, role: Role::Minimal, base: mutation.to }
            };
        }
        self.crossings.clear();
        self.targets.clear();
        self.weights.clear();
        let (mut at, mut upward) = (tree.parents[node], Way { last: NONE, weight: 1.0, reach });
        self.targets.push((at, NONE));
        self.weights.push(1.0);
        while at != tree.root && tree.mutations[at].len() <= upward.reach {
            for mutation in tree.mutations[at].iter().rev() {
                self.cross(locus, node, exposure, &mut upward, mutation.slot, [mutation.to, mutation.from]);
            }
            self.pending.push((tree.sibling(at), upward));
            while let Some((branch, mut way)) = self.pending.pop() {
                self.work += 1;
                let (mut above, ends_above) = (&tree.mutations[branch][..], tree.ages[branch] > height);
                if !ends_above && !above.is_empty() {
                    let cut = (tree.ages[tree.parents[branch]] - height) / tree.span(branch);
                    above = &above[..above.partition_point(|mutation| mutation.place < cut)];
                }
                if above.len() > way.reach {
                    continue;
                }
                for mutation in above {
                    self.cross(locus, node, exposure, &mut way, mutation.slot, [mutation.from, mutation.to]);
                }
                if !ends_above {
                    self.targets.push((branch, way.last));
                    self.weights.push(way.weight);
                } else if branch >= tree.tips {
                    self.pending.extend(tree.children[branch].map(|child| (child, way)));
                }
            }
            at = tree.parents[at];
        }
        self.work += 2 + self.crossings.len();
    }

    fn attempt(&mut self, locus: &mut Locus, node: usize, reach: usize, decide: Decide, rng: &mut Rng) {
        self.explore(locus, node, reach);
        if self.crossings.is_empty() {
            return;
        }
        let pick = rng.choose(&self.weights);
        let ((target, mut last), weight) = (self.targets[pick], self.weights[pick]);
        if last == NONE {
            return;
        }
        let forward: f64 = self.weights.iter().sum();
        self.changes.clear();
        while let Some(&crossing) = self.crossings.get(last) {
            match self.changes.iter_mut().find(|change| change.slot == crossing.slot) {
                Some(change) => change.old = crossing.old,
                None => self.changes.push(crossing),
            }
            last = crossing.before;
        }
        let (mutations, mut log_ratio) = (&mut self.spare, 0.0);
        mutations.clone_from(&locus.tree.mutations[node]);
        for &Crossing { slot, old, new, .. } in self.changes.iter().filter(|change| change.old != change.new)
        {
            let Seen { role, base: end, .. } = self.seen[slot as usize];
            let exposure = locus.clock * locus.sites.slots[slot as usize].share * locus.tree.span(node);
            let waiting = |base: u8| exposure * locus.hky.exits[usize::from(base)];
            match role {
                Role::Locked => return,
                Role::Free => log_ratio -= waiting(new) - waiting(old),
                Role::Minimal => {
                    if let Some(index) = mutations.iter().position(|mutation| mutation.slot == slot) {
                        log_ratio += (waiting(old) - waiting(end)) * mutations.remove(index).place;
                    }
                    if new != end {
                        let place = rng.uniform();
                        log_ratio -= (waiting(new) - waiting(end)) * place;
                        mutations.push(Mutation { place, slot, from: new, to: end });
                    }
                }
            }
        }
        sort_by_place(mutations);
        let sibling = locus.tree.sibling(node);
        regraft(&mut locus.tree, node, target);
        std::mem::swap(&mut locus.tree.mutations[node], &mut self.spare);
        self.explore(locus, node, reach);
        let backward = weight * self.weights.iter().sum::<f64>();
        if !decide(&locus.tree, [node, sibling, target], log_ratio + (forward / backward).ln(), rng) {
            regraft(&mut locus.tree, node, sibling);
            std::mem::swap(&mut locus.tree.mutations[node], &mut self.spare);
        }
    }
}

/// Moves the node's parent, at its own height, onto the branch above `target`. Mutations keep their ages.
fn regraft(tree: &mut Tree, node: usize, target: usize) {
    let (parent, sibling) = (tree.parents[node], tree.sibling(node));
    let upper = tree.span(parent) / (tree.span(parent) + tree.span(sibling));
    let mut moving = std::mem::take(&mut tree.mutations[parent]);
    moving.iter_mut().for_each(|mutation| mutation.place *= upper);
    let lower = |mutation: Mutation| Mutation { place: upper + mutation.place * (1.0 - upper), ..mutation };
    moving.extend(tree.mutations[sibling].drain(..).map(lower));
    std::mem::swap(&mut moving, &mut tree.mutations[sibling]);
    tree.replace_child(tree.parents[parent], parent, sibling);

    let upper = (tree.ages[tree.parents[target]] - tree.ages[parent]) / tree.span(target);
    let below = &mut tree.mutations[target];
    let count = below.partition_point(|mutation| mutation.place < upper);
    moving
        .extend(below.drain(..count).map(|mutation| Mutation { place: mutation.place / upper, ..mutation }));
    below.iter_mut().for_each(|mutation| mutation.place = (mutation.place - upper) / (1.0 - upper));
    tree.mutations[parent] = moving;
    tree.replace_child(tree.parents[target], target, parent);
    tree.join(parent, [node, target], tree.ages[parent]);
}
