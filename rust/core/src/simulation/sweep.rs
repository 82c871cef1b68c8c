//! Walks along a recombining locus, from one tree to the next.

use std::ops::Range;

use crate::tree::Genealogy;

/// Two nodes coalesced over `left..right`. The record's number, after the sample's, is the new node.
#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub left: u32,
    pub right: u32,
    pub children: [u32; 2],
    pub time: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Sweep {
    /// In order of time, which is the order that a genealogy needs.
    pub records: Vec<Record>,
    /// The ends of the trees.
    pub breakpoints: Vec<u32>,
    /// Site and record, wherever a record begins or ends.
    changes: Vec<u64>,
    /// The trees and the changes that have been passed.
    passed: (usize, usize),
    /// A bit for each record in the present tree, and the sum of their times.
    present: Vec<u64>,
    times: f64,
    /// Each node's number in the present tree.
    names: Vec<u32>,
}

impl Sweep {
    pub fn clear(&mut self, sites: u32) {
        self.records.clear();
        self.breakpoints.clear();
        self.breakpoints.extend([0, sites]);
    }

    /// Goes to before the first tree.
    pub fn rewind(&mut self, sample_size: usize) {
        self.breakpoints.sort_unstable();
        self.breakpoints.dedup();
        self.changes.clear();
        let end = self.breakpoints[self.breakpoints.len() - 1];
        for (number, record) in (0..).zip(&self.records) {
            let sites = [record.left, record.right].into_iter().filter(|&site| site < end);
            self.changes.extend(sites.map(|site| u64::from(site) << 32 | number));
        }
        self.changes.sort_unstable();
        self.present.clear();
        self.present.resize(self.records.len().div_ceil(64), 0);
        self.names.clear();
        self.names.extend(0..(sample_size + self.records.len()) as u32);
        (self.passed, self.times) = ((0, 0), 0.0);
    }

    /// Moves to the next tree, and gives its sites.
    pub fn advance(&mut self) -> Option<Range<u32>> {
        let sites = self.breakpoints[self.passed.0]..*self.breakpoints.get(self.passed.0 + 1)?;
        self.passed.0 += 1;
        while let Some(&change) =
            self.changes.get(self.passed.1).filter(|&&change| change >> 32 <= sites.start.into())
        {
            let (number, record) = (change as u32 as usize, self.records[change as u32 as usize]);
            self.present[number / 64] ^= 1 << (number % 64);
            self.times += if record.left == sites.start { record.time } else { -record.time };
            self.passed.1 += 1;
        }
        Some(sites)
    }

    /// The present tree's branch length, without building it: each ancestor's time counts once, the root's twice.
    pub fn length(&self) -> f64 {
        let word = self.present.iter().rposition(|&bits| bits != 0).unwrap_or(0);
        self.times + self.records[64 * word + self.present[word].ilog2() as usize].time
    }

    pub fn build(&mut self, sample_size: usize, tree: &mut Genealogy) {
        tree.reset(sample_size);
        for (word, mut bits) in self.present.iter().copied().enumerate() {
            while bits != 0 {
                let number = 64 * word + bits.trailing_zeros() as usize;
                let Record { children: [a, b], time, .. } = self.records[number];
                self.names[sample_size + number] =
                    tree.add(self.names[a as usize], self.names[b as usize], time);
                bits &= bits - 1;
            }
        }
    }
}
