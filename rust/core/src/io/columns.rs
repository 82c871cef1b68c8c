//! The columns that records give. Several records may speak of one position, and are merged there.

use super::{GAP, MISSING, UNPHASED};

/// What a column tells. Where records share a position, the later kind prevails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Its record failed a filter.
    Failed,
    /// Its record has no genotypes.
    Untyped,
    /// Its record has no alternative allele, and may stand for a block of sites.
    Invariant,
    Substitution,
    /// Some sample has an indel or a structural variant there.
    Indel,
}

#[derive(Clone)]
pub(super) struct Column {
    pub kind: Kind,
    pub width: i64,
    pub reference: u8,
    /// Two for each sample.
    pub cells: Vec<u8>,
}

impl Column {
    /// Adds what another record says of the same site.
    pub fn merge(&mut self, other: Column) {
        // A record without variants adds nothing to one that has them.
        if self.kind.min(other.kind) <= Kind::Invariant {
            if other.kind > self.kind {
                *self = other;
            }
            return;
        }
        self.kind = self.kind.max(other.kind);
        let reference = self.reference;
        for (own, new) in self.cells.chunks_exact_mut(2).zip(other.cells.chunks_exact(2)) {
            let (old, mut added) = ([own[0] & GAP, own[1]], [new[0] & GAP, new[1]]);
            let lacks_phase = |call: &[u8]| call[0] & UNPHASED != 0 && call[0] & GAP != call[1];
            let unphased = lacks_phase(own) || lacks_phase(new);
            // A split record writes the genotype 1/2 as 0/1 twice, so its alleles belong on different copies.
            if unphased && (old[0] == reference) == (added[0] == reference) {
                added.reverse();
            }
            own[0] = merged(old[0], added[0], reference) | if unphased { UNPHASED } else { 0 };
            own[1] = merged(old[1], added[1], reference);
        }
    }
}

/// A record calls the reference wherever its own alternatives are absent, so any other call prevails.
fn merged(one: u8, other: u8, reference: u8) -> u8 {
    match (one, other) {
        (GAP, _) | (_, GAP) => GAP,
        _ if one == reference => other,
        _ if other == reference || other == one => one,
        (MISSING, cell) | (cell, MISSING) => cell,
        _ => MISSING,
    }
}

/// The columns of successive records of one contig.
#[derive(Default)]
pub struct Columns {
    pub contig: String,
    pub positions: Vec<i64>,
    pub widths: Vec<i64>,
    pub kinds: Vec<u8>,
    pub references: Vec<u8>,
    /// Column by column, two for each sample.
    pub cells: Vec<u8>,
    /// The position, sample and name of each phase set that differs from the sample's last one.
    pub phase_sets: Vec<(i64, usize, String)>,
    /// The position and sample of the first heterozygote whose alleles differ in length.
    pub indel_heterozygote: Option<(i64, usize)>,
    pub failed_records: usize,
    pub failed_calls: usize,
}

impl Columns {
    pub(super) fn push(&mut self, position: i64, column: Column) {
        self.positions.push(position);
        self.widths.push(column.width);
        self.kinds.push(column.kind as u8);
        self.references.push(column.reference);
        self.cells.extend(column.cells);
    }
}
