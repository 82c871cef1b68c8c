//! The ages of the mutations that the sample shows, where a site may have mutated many times.
//!
//! A site is given as many mutations as it has in the draw with fewest. In each draw those are the ones that
//! most sequences inherit unchanged, which leaves out hidden ones, and they are numbered from the oldest.

use std::cmp::Reverse;

use crate::tree::{Genealogy, Substitution};
use crate::{Control, Result};

pub struct MutationAges {
    /// The site of each mutation, in rising order.
    pub sites: Vec<u32>,
    /// For each, the change of base that it most often is.
    pub changes: Vec<[u8; 2]>,
    /// A row for each draw.
    pub ages: Vec<f64>,
}

/// There must be a draw. Within one, each mutation comes after those on its way to the root.
pub fn mutation_ages(
    draws: &[Genealogy],
    mutations_of: impl Fn(usize) -> Vec<Substitution>,
    control: &Control,
) -> Result<MutationAges> {
    let sorted_sites = |draw: usize| {
        let mut sites: Vec<u32> = mutations_of(draw).iter().map(|mutation| mutation.site).collect();
        sites.sort_unstable();
        sites
    };
    let mut sites = sorted_sites(0);
    for draw in 1..draws.len() {
        control.check()?;
        let mut others = sorted_sites(draw).into_iter().peekable();
        sites.retain(|site| {
            while others.next_if(|other| other < site).is_some() {}
            others.next_if_eq(site).is_some()
        });
    }
    let (mut ages, mut tallies) =
        (Vec::with_capacity(draws.len() * sites.len()), vec![[0_u32; 16]; sites.len()]);
    for (index, draw) in draws.iter().enumerate() {
        control.check()?;
        let (mut heirs, mut done) = (count_heirs(draw, &mutations_of(index)), 0);
        for at_site in heirs.chunk_by_mut(|a, b| a.0.site == b.0.site) {
            let wanted = sites[done..].iter().take_while(|&&site| site == at_site[0].0.site).count();
            at_site.sort_by_key(|&(_, heirs)| Reverse(heirs));
            at_site[..wanted].sort_by(|a, b| b.0.time.total_cmp(&a.0.time));
            for (mutation, _) in &at_site[..wanted] {
                ages.push(mutation.time);
                tallies[done][usize::from(4 * mutation.from + mutation.to)] += 1;
                done += 1;
            }
        }
    }
    let commonest = |tally: &[u32; 16]| (0..16).max_by_key(|&change| tally[usize::from(change)]).unwrap_or(0);
    let changes = tallies.iter().map(commonest).map(|change: u8| [change / 4, change % 4]).collect();
    Ok(MutationAges { sites, changes, ages })
}

/// The mutations in order of site, each with the number of tips that it reaches without a further change.
fn count_heirs(draw: &Genealogy, mutations: &[Substitution]) -> Vec<(Substitution, u32)> {
    let mut tips = vec![1_u32; draw.sample_size()];
    for &[a, b] in &draw.children {
        tips.push(tips[a as usize] + tips[b as usize]);
    }
    // The tips are ranked so that those below a node are a run, which begins at its `first`.
    let mut first = vec![0; tips.len()];
    for (index, &[a, b]) in draw.children.iter().enumerate().rev() {
        let start = first[draw.sample_size() + index];
        (first[a as usize], first[b as usize]) = (start, start + tips[a as usize]);
    }
    let mut heirs: Vec<_> =
        mutations.iter().map(|&mutation| (mutation, tips[mutation.node as usize])).collect();
    heirs.sort_by_key(|(mutation, _)| {
        u64::from(mutation.site) << 32 | u64::from(first[mutation.node as usize])
    });
    let mut enclosing: Vec<usize> = vec![];
    for index in 0..heirs.len() {
        let Substitution { site, node, .. } = heirs[index].0;
        while let Some(&outer) = enclosing.last() {
            let above = heirs[outer].0;
            if above.site == site
                && first[node as usize] < first[above.node as usize] + tips[above.node as usize]
            {
                heirs[outer].1 = heirs[outer].1.saturating_sub(tips[node as usize]);
                break;
            }
            enclosing.pop();
        }
        enclosing.push(index);
    }
    heirs
}
