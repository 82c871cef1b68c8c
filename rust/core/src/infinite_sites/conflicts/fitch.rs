//! An unrooted binary tree that keeps its Fitch (1971) sets up to date as subtrees move.
//!
//! An edge joins two ports. A leaf has one port, numbered as its haplotype, and an inner node has three.
//! Each port holds the Fitch sets of the subtree on its own side of its edge, so the cost of grafting
//! onto an edge needs only that edge's two ports.

use std::array::from_fn;

use multiversion::multiversion;

use super::sites::{ALLELES, Sites};

pub type Port = usize;

const WORDS: usize = 4;
const BLOCK_SITES: usize = 64 * WORDS;

/// The sets of 256 sites: for each allele, a bit for each site.
type Block = [[u64; WORDS]; ALLELES];

#[inline(always)]
fn shared(a: &Block, b: &Block) -> [u64; WORDS] {
    from_fn(|word| (0..ALLELES).fold(0, |any, allele| any | (a[allele][word] & b[allele][word])))
}

/// At each site the intersection of two sets or, where that is empty, their union.
#[inline(always)]
fn join(a: &Block, b: &Block) -> Block {
    let shared = shared(a, b);
    from_fn(|allele| {
        from_fn(|word| {
            let (a, b) = (a[allele][word], b[allele][word]);
            (a & b) | ((a | b) & !shared[word])
        })
    })
}

/// The changes added by grafting `subtree` between `a` and `b`. Counting stops once it reaches `bound`.
#[multiversion(targets("x86_64+avx2+popcnt"))]
fn graft_cost(subtree: &[Block], a: &[Block], b: &[Block], bound: u32) -> u32 {
    let mut cost = 0;
    for ((subtree, a), b) in subtree.iter().zip(a).zip(b) {
        cost += shared(subtree, &join(a, b)).iter().map(|word| word.count_zeros()).sum::<u32>();
        if cost >= bound {
            break;
        }
    }
    cost
}

#[derive(Clone)]
pub struct FitchTree {
    leaves: usize,
    blocks: usize,
    mates: Vec<Port>,
    sets: Vec<Block>,
    /// The stack of whichever walk is under way, kept for its allocation.
    pending: Vec<Port>,
}

impl FitchTree {
    /// The nodes for two haplotypes or more, not yet linked. Only informative sites are kept.
    pub fn new(sites: &Sites) -> Self {
        let informative: Vec<_> = sites.informative().map(|(_, site)| site).collect();
        let (leaves, blocks) = (sites.haplotypes(), informative.len().div_ceil(BLOCK_SITES));
        let ports = leaves + 3 * (leaves - 2);
        // Bits beyond the last site keep every allele, and so never cost a change.
        let mut sets = vec![[[u64::MAX; WORDS]; ALLELES]; ports * blocks];
        for (index, site) in informative.iter().enumerate() {
            for (leaf, &allele) in site.iter().enumerate() {
                let block = &mut sets[leaf * blocks + index / BLOCK_SITES];
                for other in (0..ALLELES).filter(|&other| other != usize::from(allele)) {
                    block[other][index / 64 % WORDS] &= !(1 << (index % 64));
                }
            }
        }
        Self { leaves, blocks, mates: vec![0; ports], sets, pending: Vec::new() }
    }

    /// The ports of the inner nodes, three to a node.
    pub fn inner_ports(&self) -> std::ops::Range<Port> {
        self.leaves..self.mates.len()
    }

    pub fn mate(&self, port: Port) -> Port {
        self.mates[port]
    }

    /// The other two ports of an inner node, or `None` at a leaf.
    pub fn siblings(&self, port: Port) -> Option<[Port; 2]> {
        let slot = port.checked_sub(self.leaves)? % 3;
        Some([1, 2].map(|step| port - slot + (slot + step) % 3))
    }

    pub fn link(&mut self, a: Port, b: Port) {
        (self.mates[a], self.mates[b]) = (b, a);
    }

    /// Cuts out the inner node of `stem`, with the subtree that hangs from that port.
    /// Returns a port of the edge that closes the gap.
    pub fn prune(&mut self, stem: Port) -> Port {
        let [a, b] = self.forks(stem).map(|port| self.mates[port]);
        self.link(a, b);
        self.spread(&[a, b]);
        a
    }

    /// Puts the inner node of `stem`, with its subtree, into the edge of the port `edge`.
    pub fn graft(&mut self, stem: Port, edge: Port) {
        let [left, right] = self.forks(stem);
        self.link(right, self.mates[edge]);
        self.link(left, edge);
        for port in [stem, left, right] {
            self.refresh(port);
        }
        self.spread(&[stem, left, right]);
    }

    /// The edge, of the tree that holds `start`, where the subtree of `stem` adds the fewest changes.
    /// That is `start` itself unless another is strictly better.
    pub fn best_edge(&mut self, stem: Port, start: Port) -> Port {
        let mut pending = std::mem::take(&mut self.pending);
        let subtree = self.sets(self.mates[stem]);
        let cost = |edge, bound| graft_cost(subtree, self.sets(edge), self.sets(self.mates[edge]), bound);
        let (mut best, mut least) = (start, cost(start, u32::MAX));
        pending.extend([start, self.mates[start]]);
        while let Some(port) = pending.pop().filter(|_| least > 0) {
            for edge in self.siblings(port).into_iter().flatten() {
                let changes = cost(edge, least);
                if changes < least {
                    (best, least) = (edge, changes);
                }
                pending.push(self.mates[edge]);
            }
        }
        pending.clear();
        self.pending = pending;
        best
    }

    fn sets(&self, port: Port) -> &[Block] {
        &self.sets[port * self.blocks..][..self.blocks]
    }

    fn forks(&self, port: Port) -> [Port; 2] {
        self.siblings(port).expect("the port of an inner node")
    }

    /// Recomputes the sets of an inner port, and says whether they changed.
    fn refresh(&mut self, port: Port) -> bool {
        let [a, b] = self.forks(port).map(|fork| self.mates[fork] * self.blocks);
        let mut changed = false;
        for block in 0..self.blocks {
            let joined = join(&self.sets[a + block], &self.sets[b + block]);
            changed |= std::mem::replace(&mut self.sets[port * self.blocks + block], joined) != joined;
        }
        changed
    }

    /// Carries the sets of these ports across their edges, and on for as long as they make a difference.
    fn spread(&mut self, from: &[Port]) {
        self.pending.extend(from);
        while let Some(port) = self.pending.pop() {
            for next in self.siblings(self.mates[port]).into_iter().flatten() {
                if self.refresh(next) {
                    self.pending.push(next);
                }
            }
        }
    }
}
