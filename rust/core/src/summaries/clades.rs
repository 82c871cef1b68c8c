//! One tree to stand for many: the draw whose clades have the greatest product of frequencies.

use hashbrown::HashMap;
use rustc_hash::FxBuildHasher;

use crate::support::random::scramble;
use crate::tree::Genealogy;
use crate::{Control, Result};

pub struct SummaryTree {
    /// The index of the chosen draw.
    pub chosen: usize,
    /// For each of its ancestors, the share of the draws that have its clade.
    pub support: Vec<f64>,
    /// A row for each draw: the age there of the common ancestor of each clade (Heled and Bouckaert 2013).
    pub ages: Vec<f64>,
}

/// A clade is known by the sum of a random word for each of its tips.
fn clades(genealogy: &Genealogy) -> Vec<u64> {
    let mut words: Vec<u64> = (1..=genealogy.sample_size() as u64).map(scramble).collect();
    for &[a, b] in &genealogy.children {
        words.push(words[a as usize].wrapping_add(words[b as usize]));
    }
    words.split_off(genealogy.sample_size())
}

/// There must be a draw, and all must have the same tips.
pub fn summary_tree(draws: &[Genealogy], control: &Control) -> Result<SummaryTree> {
    let mut counts: HashMap<u64, u32, FxBuildHasher> = HashMap::default();
    for draw in draws {
        control.check()?;
        clades(draw).into_iter().for_each(|clade| *counts.entry(clade).or_default() += 1);
    }
    let support = |draw| clades(draw).into_iter().map(|clade| f64::from(counts[&clade]) / draws.len() as f64);
    let scores = draws.iter().map(|draw| support(draw).map(f64::ln).sum::<f64>());
    let chosen = scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
    let (tips, mut ages) = (draws[chosen].sample_size(), vec![]);
    let mut ancestors: Vec<u32> = (0..tips as u32).collect();
    for draw in draws {
        control.check()?;
        ancestors.truncate(tips);
        for children in &draws[chosen].children {
            let [mut a, mut b] = children.map(|child| ancestors[child as usize]);
            // A parent's number is above its children's, so the lower of the two is not yet the ancestor.
            while a != b {
                (a, b) = (draw.parents[a.min(b) as usize], a.max(b));
            }
            ancestors.push(a);
            ages.push(draw.times[a as usize]);
        }
    }
    Ok(SummaryTree { chosen, support: support(&draws[chosen]).collect(), ages })
}
