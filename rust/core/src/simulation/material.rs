//! The stretches of a recombining locus that lineages carry, and the nodes at which they coalesce.
//!
//! A new node is made for each stretch over which two lineages overlap. So a node has the same descendants
//! wherever it is found, and the statistics of a sample need no trees.

use std::hint::select_unpredictable;
use std::ops::Range;

/// Stands for the node of sites that are ancestral to no sequence, or to all.
const GAP: u32 = u32::MAX;
/// Pieces that are copied at once. Most lineages have no more, so the copy is not a loop of unknown length.
const BATCH: usize = 8;
/// Pieces that may be written before those that are no longer in use are first cleared out.
const FIRST_TIDYING: usize = 1 << 14;

/// The sites from the end of the piece before up to `end` are ancestral to the `tips` sequences below `node`.
#[derive(Debug, Clone, Copy, Default)]
struct Piece {
    end: u32,
    node: u32,
    tips: u32,
}

impl Piece {
    fn gap(end: u32) -> Piece {
        Piece { end, node: GAP, tips: 0 }
    }
}

/// A sampled sequence, or the ancestor of two nodes over the sites `left..right`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub left: u32,
    pub right: u32,
    pub children: [u32; 2],
    pub tips: u32,
    pub time: f64,
}

/// What one lineage carries: a run of pieces in the [`Store`]. It starts with a gap, which may have no sites,
/// and ends with one that runs to `u32::MAX`. No two gaps are neighbours.
#[derive(Debug, Clone, Copy, Default)]
pub struct Material {
    start: u32,
    length: u32,
    /// The first ancestral site, and the one after the last.
    pub left: u32,
    pub right: u32,
}

impl Material {
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Links run from the first ancestral site to the last, gaps included.
    pub fn links(self) -> u32 {
        (self.right - self.left).saturating_sub(1)
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// Both lists are longer than the part in use, so that the next entry can be written before it is known to be needed.
#[derive(Debug, Clone, Default)]
pub struct Store {
    pieces: Vec<Piece>,
    num_pieces: usize,
    nodes: Vec<Node>,
    num_nodes: usize,
    /// The sites at which trees start or end, in no order and with repeats.
    pub breakpoints: Vec<u32>,
    sample_size: u32,
    sites: u32,
    next_tidying: usize,
    spare: Vec<Piece>,
}

#[inline(always)]
fn lengthen<T: Clone + Default>(list: &mut Vec<T>, least: usize) {
    if list.len() < least {
        list.resize(least + least / 4, T::default());
    }
}

impl Store {
    pub fn reset(&mut self, sample_size: usize, sites: u32) {
        (self.num_pieces, self.num_nodes, self.next_tidying) = (0, sample_size, FIRST_TIDYING);
        (self.sample_size, self.sites) = (sample_size as u32, sites);
        lengthen(&mut self.nodes, sample_size);
        self.breakpoints.clear();
        self.breakpoints.extend([0, sites]);
    }

    /// The sample's sequences, and then their ancestors, youngest first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes[..self.num_nodes]
    }

    /// The whole locus of a sequence.
    #[inline(always)]
    pub fn sample(&mut self, sequence: u32, time: f64) -> Material {
        self.nodes[sequence as usize] = Node { left: 0, right: self.sites, children: [0; 2], tips: 1, time };
        let start = self.num_pieces;
        self.num_pieces += 3;
        lengthen(&mut self.pieces, self.num_pieces);
        let whole = Piece { end: self.sites, node: sequence, tips: 1 };
        self.pieces[start..start + 3].copy_from_slice(&[Piece::gap(0), whole, Piece::gap(u32::MAX)]);
        Material { start: start as u32, length: 3, left: 0, right: self.sites }
    }

    /// Whether none of these sites is ancestral.
    pub fn is_bare(&self, material: Material, sites: Range<u32>) -> bool {
        let pieces = &self.pieces[material.range()];
        let first = pieces[pieces.partition_point(|piece| piece.end <= sites.start)];
        first.node == GAP && first.end >= sites.end
    }

    /// The material before a site, and that from the site on. Both sides must have some.
    #[inline(always)]
    pub fn cut(&mut self, whole: Material, site: u32) -> (Material, Material) {
        let (first, copy) = (whole.start as usize, self.num_pieces);
        lengthen(&mut self.pieces, copy + whole.length as usize + 2 * BATCH);
        // The piece that holds the site, and the one that holds the site before it.
        let holder = self.pieces[whole.range()].partition_point(|piece| piece.end <= site);
        let last = holder - usize::from(self.pieces[first + holder - 1].end == site);
        let (before, after) = (self.pieces[first + last], self.pieces[first + holder]);
        if after.node != GAP {
            self.breakpoints.push(site);
        }

        // The left side is a copy.
        if last < BATCH {
            self.pieces.copy_within(first..first + BATCH, copy);
        } else {
            self.pieces.copy_within(first..=first + last, copy);
        }
        let closing = last + usize::from(before.node != GAP);
        let right = select_unpredictable(before.node == GAP, self.pieces[first + last - 1].end, site);
        self.pieces[copy + last].end = site;
        self.pieces[copy + closing] = Piece::gap(u32::MAX);
        self.num_pieces += closing + 1;

        // The right side stays where it is, behind a gap.
        let opening = holder - usize::from(after.node != GAP);
        let left = select_unpredictable(after.node == GAP, after.end, site);
        self.pieces[first + opening] = Piece::gap(left);
        (
            Material { start: copy as u32, length: closing as u32 + 1, right, ..whole },
            Material {
                start: (first + opening) as u32,
                length: whole.length - opening as u32,
                left,
                ..whole
            },
        )
    }

    /// The material of two lineages' parent, less the sites that have found the ancestor of the whole sample.
    /// Which way each step goes cannot be foreseen, so no step has a branch.
    #[inline(always)]
    pub fn merge(&mut self, one: Material, other: Material, time: f64) -> Material {
        let (start, most) = (self.num_pieces, (one.length + other.length) as usize);
        lengthen(&mut self.pieces, start + most);
        lengthen(&mut self.nodes, self.num_nodes + most);
        let (earlier, merged) = self.pieces.split_at_mut(start);
        let (nodes, mut num_nodes, sample_size) = (&mut self.nodes[..], self.num_nodes, self.sample_size);
        let mut left = one.left.min(other.left);
        let mut i = one.start as usize + usize::from(one.left == left);
        let mut j = other.start as usize + usize::from(other.left == left);
        let (stop, mut last, mut previous) = (one.right.max(other.right), 0, GAP);
        merged[0] = Piece::gap(left);
        while left < stop {
            let (a, b) = (earlier[i], earlier[j]);
            let (end, tips, overlap) = (a.end.min(b.end), a.tips + b.tips, a.node.max(b.node) != GAP);
            nodes[num_nodes] = Node { left, right: end, children: [a.node, b.node], tips, time };
            let node = select_unpredictable(overlap, num_nodes as u32, a.node.min(b.node));
            let (node, tips) = select_unpredictable(tips == sample_size, (GAP, 0), (node, tips));
            num_nodes += usize::from(overlap);
            last += usize::from(node != previous);
            merged[last] = Piece { end, node, tips };
            i += usize::from(a.end <= b.end);
            j += usize::from(b.end <= a.end);
            (left, previous) = (end, node);
        }
        self.num_nodes = num_nodes;
        last += usize::from(previous != GAP);
        if last == 0 {
            return Material::default();
        }
        merged[last] = Piece::gap(u32::MAX);
        self.num_pieces += last + 1;
        Material {
            start: start as u32,
            length: last as u32 + 1,
            left: merged[0].end,
            right: merged[last - 1].end,
        }
    }

    pub fn is_cluttered(&self) -> bool {
        self.num_pieces > self.next_tidying
    }

    /// Clears out every piece but those of this material.
    #[cold]
    pub fn tidy<'a>(&mut self, in_use: impl ExactSizeIterator<Item = &'a mut Material>) {
        let lineages = in_use.len();
        self.spare.clear();
        for material in in_use {
            let start = self.spare.len() as u32;
            self.spare.extend(&self.pieces[material.range()]);
            material.start = start;
        }
        self.num_pieces = self.spare.len();
        self.pieces[..self.num_pieces].copy_from_slice(&self.spare);
        self.next_tidying = FIRST_TIDYING + 3 * self.num_pieces + lineages;
    }
}
