//! The alleles of distinct haplotypes, stored site by site.

use crate::Result;
use crate::support::error::require;

pub(super) const ALLELES: usize = 4;

#[derive(Debug, Clone)]
pub struct Sites {
    haplotypes: usize,
    alleles: Vec<u8>,
}

impl Sites {
    /// `alleles` holds a number from 0 to 3 for each haplotype at the first site, then at the second, and so on.
    pub fn new(haplotypes: usize, alleles: Vec<u8>) -> Result<Self> {
        require!(haplotypes > 0 && alleles.len().is_multiple_of(haplotypes), "the haplotypes form no matrix");
        require!(alleles.iter().all(|&a| usize::from(a) < ALLELES), "alleles must be numbered from 0 to 3");
        Ok(Self { haplotypes, alleles })
    }

    pub fn haplotypes(&self) -> usize {
        self.haplotypes
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.alleles.chunks_exact(self.haplotypes)
    }

    /// The sites, with their indices, where two alleles are each on two haplotypes or more.
    /// No other site can conflict, or prefer one tree to another.
    pub fn informative(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.iter().enumerate().filter(|(_, site)| {
            let mut carriers = [0usize; ALLELES];
            site.iter().for_each(|&allele| carriers[usize::from(allele)] += 1);
            carriers.iter().filter(|&&count| count > 1).count() > 1
        })
    }
}

/// One site, as the bit set of the haplotypes that carry each allele found there.
pub(super) struct Carriers {
    /// Rarest first, and padded to whole chunks.
    sets: Vec<Vec<u64>>,
    rarest: u32,
}

/// Words that are compared without a branch.
const CHUNK: usize = 8;

impl Carriers {
    pub fn new(site: &[u8]) -> Self {
        let mut sets = vec![vec![0u64; site.len().div_ceil(64).next_multiple_of(CHUNK)]; ALLELES];
        for (haplotype, &allele) in site.iter().enumerate() {
            sets[usize::from(allele)][haplotype / 64] |= 1 << (haplotype % 64);
        }
        sets.retain(|set| set.iter().any(|&word| word != 0));
        let size = |set: &Vec<u64>| set.iter().map(|word| word.count_ones()).sum::<u32>();
        sets.sort_by_cached_key(size);
        Self { rarest: size(&sets[0]), sets }
    }

    pub fn alleles(&self) -> usize {
        self.sets.len()
    }

    /// Whether some haplotype has allele `mine` here and allele `theirs` at the other site.
    pub fn meets(&self, mine: usize, other: &Self, theirs: usize) -> bool {
        self.sets[mine].iter().zip(&other.sets[theirs]).any(|(a, b)| a & b != 0)
    }

    /// The four-gamete test, for two sites of two alleles. Of their rarer alleles, the rarer must occur both
    /// with the other and without it; the other two gametes then follow by counting.
    pub fn conflicts(&self, other: &Self) -> bool {
        let (few, more) = if self.rarest <= other.rarest { (self, other) } else { (other, self) };
        let (mut with, mut without) = (0, 0);
        let mut chunks = few.sets[0].as_chunks::<CHUNK>().0.iter().zip(more.sets[0].as_chunks::<CHUNK>().0);
        chunks.any(|(a, b)| {
            for (a, b) in a.iter().zip(b) {
                (with, without) = (with | (a & b), without | (a & !b));
            }
            with != 0 && without != 0
        })
    }
}

#[cfg(test)]
impl Sites {
    /// From one string of digits for each site.
    pub(super) fn parse(sites: &[&str]) -> Self {
        Self::new(sites[0].len(), sites.concat().bytes().map(|digit| digit - b'0').collect()).unwrap()
    }

    pub(super) fn random(haplotypes: usize, sites: usize, alleles: u8, seed: u64) -> Self {
        use rand::RngExt;
        let mut rng = crate::support::random::stream(seed, 0);
        Self::new(haplotypes, (0..haplotypes * sites).map(|_| rng.random_range(0..alleles)).collect())
            .unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_what_is_no_matrix_of_alleles() {
        assert!(Sites::new(0, vec![]).is_err());
        assert!(Sites::new(2, vec![0, 1, 0]).is_err());
        assert!(Sites::new(2, vec![0, 4]).is_err());
    }

    #[test]
    fn informative_sites_have_two_shared_alleles() {
        let sites = Sites::parse(&["00001", "00110", "00123", "33221"]);
        assert_eq!(sites.informative().map(|(index, _)| index).collect::<Vec<_>>(), [1, 3]);
    }
}
