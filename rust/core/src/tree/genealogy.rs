//! One binary tree.

/// The sample's sequences are the first nodes. Then come their ancestors, youngest first.
#[derive(Debug, Clone, Default)]
pub struct Genealogy {
    pub times: Vec<f64>,
    /// The root's entry means nothing.
    pub parents: Vec<u32>,
    /// Of each ancestor.
    pub children: Vec<[u32; 2]>,
}

impl Genealogy {
    pub fn reset(&mut self, sample_size: usize) {
        self.times.resize(2 * sample_size - 1, 0.0);
        self.parents.resize(2 * sample_size - 1, 0);
        self.children.clear();
    }

    pub fn sample_size(&self) -> usize {
        self.times.len().div_ceil(2)
    }

    pub fn root(&self) -> usize {
        self.times.len() - 1
    }

    /// The branch above each node but the root.
    pub fn lengths(&self) -> impl Iterator<Item = f64> {
        self.parents[..self.root()]
            .iter()
            .zip(&self.times)
            .map(|(&parent, time)| self.times[parent as usize] - time)
    }

    #[inline(always)]
    pub fn add(&mut self, a: u32, b: u32, time: f64) -> u32 {
        let node = self.sample_size() + self.children.len();
        (self.parents[a as usize], self.parents[b as usize], self.times[node]) =
            (node as u32, node as u32, time);
        self.children.push([a.min(b), a.max(b)]);
        node as u32
    }

    /// Sets `below` to a row for each node: its descendants from each group of consecutive sequences.
    pub fn count_below(&self, groups: &[u32], below: &mut Vec<u32>) {
        let width = groups.len();
        below.clear();
        below.resize(self.times.len() * width, 0);
        let mut node = 0;
        for (group, &size) in groups.iter().enumerate() {
            (node..node + size as usize).for_each(|tip| below[tip * width + group] = 1);
            node += size as usize;
        }
        for (node, &[a, b]) in (node..).zip(&self.children) {
            for group in 0..width {
                crate::support::lanes::row_by_row();
                below[node * width + group] =
                    below[a as usize * width + group] + below[b as usize * width + group];
            }
        }
    }
}

/// It lies on the branch above `node`, and going forwards turns one base into another. A is 0, C 1, G 2 and T 3.
#[derive(Debug, Clone, Copy)]
pub struct Substitution {
    pub time: f64,
    pub site: u32,
    pub node: u32,
    pub from: u8,
    pub to: u8,
}

/// A genealogy with the whole history of its sequences.
#[derive(Debug, Clone)]
pub struct MutatedGenealogy {
    pub genealogy: Genealogy,
    /// Each comes after those on its way to the root.
    pub mutations: Vec<Substitution>,
    /// At the sites that vary in the sample.
    pub root_bases: Vec<u8>,
}
