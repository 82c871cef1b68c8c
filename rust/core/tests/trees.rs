//! Gene trees for tests and benchmarks.

use coalescent_core::support::random::stream;
use coalescent_core::tree::GeneTree;
use rand::RngExt;

pub fn griffiths_tavare(rooted: bool) -> GeneTree {
    let parents = [0, 1, 2, 3, 4, 3, 0, 7, 7, 9, 10, 7, 12, 0, 14, 0, 0, 17];
    let counts = [5, 0, 0, 19, 2, 2, 1, 4, 1, 0, 1, 1, 8, 4, 0, 3, 3, 0, 1];
    GeneTree::new(&parents, &counts, rooted).unwrap()
}

/// A sample from the coalescent, by the urn of Ethier and Griffiths: lineages split or mutate, forwards in time.
pub fn simulated(n: usize, theta: f64, rooted: bool, seed: u64) -> GeneTree {
    let (mut rng, mut parents, mut lineages) = (stream(seed, 0), vec![], vec![0, 0]);
    loop {
        let chosen = rng.random_range(0..lineages.len());
        if rng.random::<f64>() < theta / (theta + lineages.len() as f64 - 1.0) {
            parents.push(lineages[chosen]);
            lineages[chosen] = parents.len();
        } else if lineages.len() < n {
            lineages.push(lineages[chosen]);
        } else {
            let mut counts = vec![0; parents.len() + 1];
            lineages.iter().for_each(|&node| counts[node] += 1);
            return GeneTree::new(&parents, &counts, rooted).unwrap();
        }
    }
}
