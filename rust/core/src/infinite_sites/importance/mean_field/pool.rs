//! The lineages whose newest mutation is the same, split into blocks that each fit a table.

use rayon::prelude::*;

use super::block::{Block, Fields, MAX_KINDS, tabulate};
use super::grid::Grid;
use crate::tree::Shape;

/// With more children than this the base takes the lightest, which join first and crowd each other most.
const POLYTOMY: usize = 6;

/// Unless the pool has so many sequences for each child, since a field stands well for such a crowd.
const CROWD: usize = 5;

/// With up to this many sequences, the base takes the pool's own gaps before any child.
const FEW_SAMPLES: usize = 100;

#[derive(Debug, Clone)]
pub struct Pool {
    /// The base comes first. Each other block is one child or one gap, in some number of copies.
    pub blocks: Vec<Block>,
    /// How many histories are drawn at each visit, of which one is kept.
    pub candidates: usize,
}

/// A block as one shape uses it.
pub struct Part<'a> {
    pub block: &'a Block,
    pub copies: usize,
    pub end: usize,
}

/// A larger base block, and how many copies of each other block it takes in.
#[derive(Debug, Clone)]
pub struct Plan {
    own: usize,
    children: Vec<(usize, usize)>,
    taken: Vec<usize>,
}

impl Plan {
    pub fn states(&self) -> usize {
        let subsets: usize = self.children.iter().map(|&(_, members)| members + 1).product();
        subsets * (2 * self.own + self.children.iter().map(|&(_, members)| members).sum::<usize>()) / 2
    }

    fn with(&self, block: &Block, taken: usize) -> Plan {
        let mut plan = self.clone();
        plan.own += taken * block.own;
        plan.taken.push(taken);
        for &(child, _) in block.children.iter().filter(|_| taken > 0) {
            match plan.children.iter_mut().find(|(shape, _)| *shape == child) {
                Some((_, members)) => *members += taken,
                None => plan.children.push((child, taken)),
            }
        }
        plan
    }
}

/// About the memory that a pool of this shape takes for each node of the grid, before it grows.
pub fn bytes_per_node(shape: &Shape) -> usize {
    let kinds = if shape.part_of.is_some() { 0 } else { shape.children.len() };
    20 + 70 * kinds + if kinds > 1 { 400 } else { 0 }
}

impl Pool {
    /// A pool whose base holds only what it must: the lineage that survives.
    ///
    /// `open` is a first guess at the chance that a gap of the sample is still open at each node.
    pub fn new(shape: &Shape, open: &[f64]) -> Pool {
        let single = |is_base: bool, copies, own, child: Option<usize>| {
            let mut fields = Fields::at_start(own, open.len());
            if own > 0 && !is_base {
                fields.lineages.copy_from_slice(open);
            }
            Block::new(is_base, copies, own, Vec::from_iter(child.map(|c| (c, 1))), fields)
        };
        let mut waiting: Vec<_> =
            shape.children.iter().map(|&(child, members)| (Some(child), members)).collect();
        if shape.num_children() > POLYTOMY && shape.samples <= CROWD * shape.num_children() {
            waiting.reverse();
        }
        if shape.samples > 0 {
            let few = shape.samples <= FEW_SAMPLES;
            waiting.insert(if few { 0 } else { waiting.len() }, (None, shape.samples));
        }
        let survivor = waiting.iter().position(|&(child, _)| child.is_none()).unwrap_or(0);
        waiting[survivor].1 -= 1;
        let own = |child: Option<usize>| usize::from(child.is_none());
        let mut blocks = vec![single(true, 1, own(waiting[survivor].0), waiting[survivor].0)];
        waiting.retain(|&(_, copies)| copies > 0);
        blocks.extend(waiting.into_iter().map(|(child, copies)| single(false, copies, own(child), child)));
        Pool { blocks, candidates: 1 }
    }

    /// Whether the blocks see each other through fields. Gaps alone are independent as they are.
    pub fn has_fields(&self) -> bool {
        self.blocks.len() > 1 && self.blocks.iter().any(|block| !block.children.is_empty())
    }

    /// The base that results from taking in other blocks for as long as it stays within `budget` states.
    pub fn plan(&self, budget: usize) -> Plan {
        let base = &self.blocks[0];
        let mut plan = Plan { own: base.own, children: base.children.clone(), taken: vec![] };
        for block in self.blocks[1..].iter().filter(|_| self.has_fields()) {
            // Many gaps are nearly independent and quick to draw apart, so taking some of them gains nothing.
            let least = if block.own > 0 { block.copies } else { 1 };
            let fitting = (least..=block.copies)
                .map(|taken| plan.with(block, taken))
                .take_while(|larger| larger.children.len() <= MAX_KINDS && larger.states() <= budget);
            plan = fitting.last().unwrap_or_else(|| plan.with(block, 0));
        }
        plan
    }

    /// Carries out a plan. The base inherits the fields of what it takes in.
    pub fn grow(&mut self, plan: Plan) {
        if plan.taken.iter().all(|&taken| taken == 0) {
            return;
        }
        let mut fields = self.blocks[0].fields.clone();
        for (block, taken) in self.blocks[1..].iter_mut().zip(plan.taken) {
            fields.add(taken, &block.fields);
            block.copies -= taken;
        }
        self.blocks[0] = Block::new(true, 1, plan.own, plan.children, fields);
        self.blocks.retain(|block| block.copies > 0);
    }

    /// The blocks, less one child of the given shape. That lets one pool serve a node wherever the root lies.
    pub fn parts(&self, without: Option<usize>) -> impl Iterator<Item = Part<'_>> {
        let holds = |block: &Block| without.is_some_and(|child| block.children == [(child, 1)]);
        let holder = self.blocks.iter().skip(1).position(holds).map_or(0, |index| index + 1);
        self.blocks.iter().enumerate().map(move |(index, block)| match index {
            _ if index != holder => Part { block, copies: block.copies, end: block.end(None) },
            0 => Part { block, copies: 1, end: block.end(without) },
            _ => Part { block, copies: block.copies - 1, end: block.end(None) },
        })
    }

    /// Moves the fields toward their means over some visits, and returns the squared error of the pull.
    /// `steps` holds, for each block and node, the total change in lineages and in pull since the node before.
    pub fn refit(&mut self, steps: &[[f64; 2]], visits: f64, damping: f64) -> f64 {
        let nodes = steps.len() / self.blocks.len();
        let mut errors = vec![0.0; nodes];
        for (block, steps) in self.blocks.iter_mut().zip(steps.chunks(nodes)) {
            let (mut lineages, mut pull) = (block.own as f64, 0.0);
            let scale = 1.0 / (visits * block.copies as f64);
            for (node, step) in steps.iter().enumerate() {
                (lineages, pull) = (lineages + scale * step[0], pull + scale * step[1]);
                errors[node] += block.copies as f64 * (pull - block.fields.pull[node]);
                block.fields.lineages[node] += damping * (lineages - block.fields.lineages[node]);
                block.fields.pull[node] += damping * (pull - block.fields.pull[node]);
            }
        }
        errors.iter().map(|error| error * error).fold(0.0, f64::max)
    }

    pub fn tabulate(&mut self, grid: &Grid, log_gap: &[f64], done: &[Vec<f64>]) {
        let mut fields = Fields::at_start(0, grid.len());
        self.blocks.iter().for_each(|block| fields.add(block.copies, &block.fields));
        self.blocks
            .par_iter_mut()
            .with_min_len(8)
            .for_each(|block| tabulate(block, grid, &fields, log_gap, done));
    }

    /// The log mass of the histories that are done by each node.
    pub fn log_mass(&self, without: Option<usize>, nodes: usize) -> Vec<f64> {
        let mut log_mass = vec![0.0; nodes];
        for part in self.parts(without) {
            let terms = log_mass.iter_mut().zip(part.block.tables.log_mass(part.end));
            terms.for_each(|(sum, term)| *sum += part.copies as f64 * term);
        }
        log_mass
    }
}
