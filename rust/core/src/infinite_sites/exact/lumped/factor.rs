//! Part of a gene tree as a list of its skeletons and the moves between them, and ways to combine such lists.

use std::collections::HashMap;

use crate::{Control, Result};

/// What a move is, which decides its rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An explicit gap closes.
    Close,
    /// A child joins its pool. The anonymous gap that this singles out, if there is one, has closed.
    Mutate,
    /// A child joins its pool, and the anonymous gap that this singles out is open. It becomes explicit.
    Mark,
    /// A subtree's last lineage leaves for a pool that is not part of this factor.
    Leave,
}

#[derive(Debug, Clone, Copy)]
pub struct Move {
    pub to: u32,
    pub ways: u32,
    pub kind: Kind,
}

/// All that is tracked of a factor, apart from which of its anonymous gaps are open.
#[derive(Debug, Clone, Copy, Default)]
pub struct Skeleton {
    pub anonymous: u32,
    pub lineages: u32,
    /// Its subtrees that have left.
    pub left: u32,
}

impl std::ops::Add for Skeleton {
    type Output = Skeleton;

    fn add(self, other: Skeleton) -> Skeleton {
        let (anonymous, lineages) = (self.anonymous + other.anonymous, self.lineages + other.lineages);
        Skeleton { anonymous, lineages, left: self.left + other.left }
    }
}

/// The first skeleton is the sample's, and every move leads to a later one.
#[derive(Debug, Clone)]
pub struct Factor {
    pub skeletons: Vec<Skeleton>,
    starts: Vec<usize>,
    moves: Vec<Move>,
}

/// A pool's own sequences: those whose gaps are explicit, and the anonymous gaps of the rest.
#[derive(Debug, Clone, Copy)]
pub struct Own {
    pub lineages: u32,
    pub anonymous: u32,
}

/// With more children than this, a pool has so many states that long rows may cost more than lumping saves.
const POLYTOMY: usize = 24;

impl Own {
    pub fn new(samples: usize, children: usize) -> Own {
        let is_lumped = children <= POLYTOMY || samples > 2 * children;
        let lineages = if is_lumped { samples.min(1) } else { samples };
        Own { lineages: lineages as u32, anonymous: (samples - lineages) as u32 }
    }

    /// The gaps that are still anonymous after that many joins, each of which singles one out.
    pub fn anonymous_after(self, joined: u32) -> u32 {
        self.anonymous.saturating_sub(joined)
    }

    fn most_lineages(self, joined: u32) -> u32 {
        self.lineages + joined + joined.min(self.anonymous)
    }

    /// The explicit lineages that the pool may have after that many joins, in the order of time.
    pub fn states(self, joined: u32) -> impl ExactSizeIterator<Item = u32> {
        let most = self.most_lineages(joined);
        (most.min(1)..most + 1).rev()
    }

    /// The ways in which a child can join the pool: (the next state's place among [`Own::states`], ways, kind).
    ///
    /// A join has a way for each lineage and one more. The anonymous gaps are exchangeable, so the one that is
    /// singled out stands for them all: if it is open, it counts as many times as there are such gaps.
    pub fn joins(self, joined: u32, lineages: u32) -> impl Iterator<Item = (u32, u32, Kind)> {
        let (most, anonymous) = (self.most_lineages(joined + 1), self.anonymous_after(joined));
        let closed = (most - (lineages + 1), lineages + 1, Kind::Mutate);
        let open = || (most - (lineages + 2), lineages + 1 + anonymous, Kind::Mark);
        std::iter::once(closed).chain((anonymous > 0).then(open))
    }
}

impl Factor {
    fn empty() -> Factor {
        Factor { skeletons: vec![], starts: vec![0], moves: vec![] }
    }

    /// No subtrees at all.
    pub fn unit() -> Factor {
        let mut unit = Factor::empty();
        unit.push(Skeleton::default());
        unit
    }

    /// Stands for `count` subtrees that are tracked elsewhere: it has a skeleton for each number that have left.
    pub fn placeholder(count: u32) -> Factor {
        let mut factor = Factor::empty();
        for left in 0..=count {
            factor.moves.extend((left < count).then_some(Move { to: left + 1, ways: 1, kind: Kind::Leave }));
            factor.push(Skeleton { left, ..Skeleton::default() });
        }
        factor
    }

    pub fn len(&self) -> usize {
        self.skeletons.len()
    }

    pub fn moves(&self, skeleton: usize) -> &[Move] {
        &self.moves[self.starts[skeleton]..self.starts[skeleton + 1]]
    }

    /// Adds a skeleton, whose moves are those pushed since the last.
    fn push(&mut self, skeleton: Skeleton) {
        self.skeletons.push(skeleton);
        self.starts.push(self.moves.len());
    }

    /// The most moves from each skeleton to the end. Skeletons of one depth never depend on each other.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.len()];
        for skeleton in (0..self.len()).rev() {
            depths[skeleton] =
                self.moves(skeleton).iter().map(|step| depths[step.to as usize] + 1).max().unwrap_or(0);
        }
        depths
    }

    /// Two independent factors together, numbered in mixed radix with `self` as the higher digit.
    pub fn times(&self, low: &Factor, control: &Control) -> Result<Factor> {
        let (mut product, stride) = (Factor::empty(), low.len() as u32);
        product.moves.reserve_exact(self.moves.len() * low.len() + low.moves.len() * self.len());
        for (i, &a) in (0..).zip(&self.skeletons) {
            for (j, &b) in (0..).zip(&low.skeletons) {
                control.check()?;
                product
                    .moves
                    .extend(self.moves(i as usize).iter().map(|&m| Move { to: m.to * stride + j, ..m }));
                product
                    .moves
                    .extend(low.moves(j as usize).iter().map(|&m| Move { to: i * stride + m.to, ..m }));
                product.push(a + b);
            }
        }
        Ok(product)
    }

    /// Identical subtrees together, counted rather than told apart: a skeleton is a multiset of theirs.
    pub fn power(self, copies: usize, control: &Control) -> Result<Factor> {
        if copies == 1 {
            return Ok(self);
        }
        // Multisets are sorted runs of (skeleton, how many), in the order that their sorted lists would have.
        let last = self.len() as u32 - 1;
        let mut all = vec![vec![(0, copies as u32)]];
        loop {
            control.check()?;
            let mut next = all[all.len() - 1].clone();
            let finished = next.pop_if(|run| run.0 == last).map_or(0, |run| run.1);
            let Some((skeleton, count)) = next.pop() else { break };
            next.extend(
                [(skeleton, count - 1), (skeleton + 1, finished + 1)].into_iter().filter(|run| run.1 > 0),
            );
            all.push(next);
        }
        let numbers: HashMap<&[(u32, u32)], u32> = all.iter().map(Vec::as_slice).zip(0..).collect();
        let mut power = Factor::empty();
        for runs in &all {
            control.check()?;
            for (index, &(skeleton, count)) in runs.iter().enumerate() {
                for step in self.moves(skeleton as usize) {
                    let mut next = runs.clone();
                    next[index].1 -= 1;
                    match next.binary_search_by_key(&step.to, |run| run.0) {
                        Ok(found) => next[found].1 += 1,
                        Err(place) => next.insert(place, (step.to, 1)),
                    }
                    next.retain(|run| run.1 > 0);
                    power.moves.push(Move { to: numbers[&next[..]], ways: step.ways * count, ..*step });
                }
            }
            let members =
                runs.iter().flat_map(|&(skeleton, count)| (0..count).map(move |_| skeleton as usize));
            power.push(members.fold(Skeleton::default(), |sum, member| sum + self.skeletons[member]));
        }
        Ok(power)
    }

    /// The pool whose children are this factor. Each of the children's skeletons becomes a run of the pool's,
    /// and the list of where those runs begin is returned too.
    pub fn pool(&self, own: Own, control: &Control) -> Result<(Factor, Vec<u32>)> {
        let mut firsts = vec![0];
        for below in &self.skeletons {
            firsts.push(firsts[firsts.len() - 1] + own.states(below.left).len() as u32);
        }
        let mut pool = Factor::empty();
        for (index, &below) in self.skeletons.iter().enumerate() {
            control.check()?;
            for (place, lineages) in (0..).zip(own.states(below.left)) {
                if lineages > 1 {
                    pool.moves.push(Move {
                        to: firsts[index] + place + 1,
                        ways: lineages - 1,
                        kind: Kind::Close,
                    });
                }
                for &step in self.moves(index) {
                    let first = firsts[step.to as usize];
                    let join = |(place, ways, kind)| Move { to: first + place, ways: step.ways * ways, kind };
                    match step.kind {
                        Kind::Leave => pool.moves.extend(own.joins(below.left, lineages).map(join)),
                        _ => pool.moves.push(Move { to: first + place, ..step }),
                    }
                }
                pool.push(
                    Skeleton { left: 0, ..below }
                        + Skeleton { anonymous: own.anonymous_after(below.left), lineages, left: 0 },
                );
            }
        }
        Ok((pool, firsts))
    }

    /// Makes a pool a subtree that can leave. Only a pool that is down to one lineage has no other move.
    pub fn with_mutation(&self) -> Factor {
        let mut subtree = Factor::empty();
        for (index, &skeleton) in self.skeletons.iter().enumerate() {
            match self.moves(index) {
                [] => subtree.moves.push(Move { to: self.len() as u32, ways: 1, kind: Kind::Leave }),
                moves => subtree.moves.extend(moves),
            }
            subtree.push(skeleton);
        }
        subtree.push(Skeleton { left: 1, ..Skeleton::default() });
        subtree
    }
}
