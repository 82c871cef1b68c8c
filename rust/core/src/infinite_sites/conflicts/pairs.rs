//! The four-gamete test (Hudson & Kaplan 1985) on every pair of two-allele sites.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::sites::{Carriers, Sites};
use crate::{Control, Result};

/// The sites that can fail the test, with their indices.
fn candidates(sites: &Sites) -> Vec<(usize, Carriers)> {
    let carriers = sites.informative().map(|(index, site)| (index, Carriers::new(site)));
    carriers.filter(|(_, site)| site.alleles() == 2).collect()
}

/// For each site, the number of others with which it shows all four gametes; 0 unless it has two alleles.
pub fn conflicts_per_site(sites: &Sites, control: &Control) -> Result<Vec<usize>> {
    let candidates = candidates(sites);
    let none = || vec![0; sites.iter().len()];
    let with_earlier = |mut conflicts: Vec<usize>, (place, (index, site)): (usize, &(usize, Carriers))| {
        control.check()?;
        for (other, _) in candidates[..place].iter().filter(|(_, other)| site.conflicts(other)) {
            conflicts[*index] += 1;
            conflicts[*other] += 1;
        }
        Ok(conflicts)
    };
    let parts = candidates.par_iter().enumerate().with_max_len(256).try_fold(none, with_earlier);
    parts.try_reduce(none, |a, b| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect()))
}

/// Removes the site with most conflicts, the first of equals, until no pair conflicts. Returns those removed.
pub fn sites_to_drop(sites: &Sites, control: &Control) -> Result<Vec<usize>> {
    let mut conflicts = conflicts_per_site(sites, control)?;
    let (mut left, mut dropped) = (candidates(sites), Vec::new());
    loop {
        control.check()?;
        left.retain(|(index, _)| conflicts[*index] > 0);
        let Some(worst) = (0..left.len()).min_by_key(|&i| Reverse(conflicts[left[i].0])) else {
            return Ok(dropped);
        };
        let (index, site) = left.remove(worst);
        dropped.push(index);
        for (other, _) in left.iter().filter(|(_, other)| site.conflicts(other)) {
            conflicts[*other] -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_drops_the_site_that_conflicts_with_two() {
        let sites = Sites::parse(&["110000", "011010", "001100", "011022", "000001"]);
        assert_eq!(conflicts_per_site(&sites, &Control::default()).unwrap(), [1, 2, 1, 0, 0]);
        assert_eq!(sites_to_drop(&sites, &Control::default()).unwrap(), [1]);
    }
}
