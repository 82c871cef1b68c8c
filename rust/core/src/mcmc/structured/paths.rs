//! Where each lineage of a genealogy lived.

use crate::mcmc::locus::Tree;

#[derive(Debug, Clone, Copy)]
pub struct Migration {
    pub age: f64,
    /// Going back.
    pub to: usize,
}

/// A merger if the two demes are equal, and otherwise a migration.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub age: f64,
    pub from: u8,
    pub to: u8,
}

#[derive(Debug, Clone, Default)]
pub struct Paths {
    /// The number of tips in each deme. Its length is the index of the ancestral deme.
    pub sampled: Vec<f64>,
    /// At each node.
    pub demes: Vec<usize>,
    /// On the branch above each node, from the youngest. The entry to the ancestral deme is not listed.
    pub migrations: Vec<Vec<Migration>>,
}

impl Paths {
    /// The ancestors' demes are yet to be set.
    pub fn new(tips: &[usize], demes: usize) -> Self {
        let (mut sampled, nodes, mut at_nodes) = (vec![0.0; demes], 2 * tips.len() - 1, tips.to_vec());
        tips.iter().for_each(|&deme| sampled[deme] += 1.0);
        at_nodes.resize(nodes, demes);
        Paths { sampled, demes: at_nodes, migrations: vec![vec![]; nodes] }
    }

    /// Unlike `clone_from`, it keeps this one's memory.
    pub fn copy(&mut self, other: &Paths) {
        self.sampled.clone_from(&other.sampled);
        self.demes.clone_from(&other.demes);
        self.migrations.clone_from(&other.migrations);
    }

    #[inline(always)]
    pub fn ancestral(&self) -> usize {
        self.sampled.len()
    }

    #[inline(always)]
    pub fn is_ancestral(&self, node: usize) -> bool {
        self.demes[node] == self.ancestral()
    }

    /// The deme on the branch above a node, after its first so many migrations.
    #[inline(always)]
    pub fn after(&self, node: usize, migrations: usize) -> usize {
        migrations.checked_sub(1).map_or(self.demes[node], |last| self.migrations[node][last].to)
    }

    /// The deme at the old end of the branch above a node, or where the split cuts it.
    #[inline(always)]
    pub fn top(&self, node: usize) -> usize {
        self.after(node, self.migrations[node].len())
    }

    /// The age from which the branch above a node stays in its top deme.
    #[inline(always)]
    pub fn settled(&self, ages: &[f64], node: usize) -> f64 {
        self.migrations[node].last().map_or(ages[node], |migration| migration.age)
    }

    /// Makes all that is older than an age ancestral.
    pub fn end_at(&mut self, tree: &Tree, age: f64) {
        for node in 0..tree.nodes() {
            self.migrations[node].retain(|migration| migration.age < age);
            if node >= tree.tips && tree.ages[node] >= age {
                self.demes[node] = self.ancestral();
            }
        }
    }

    /// Visits every migration.
    #[inline(always)]
    pub fn for_each_migration(&self, mut visit: impl FnMut(Step)) {
        for (migrations, &deme) in self.migrations.iter().zip(&self.demes) {
            let mut from = deme as u8;
            for &Migration { age, to } in migrations {
                visit(Step { age, from: std::mem::replace(&mut from, to as u8), to: to as u8 });
            }
        }
    }

    /// Lists the mergers and migrations from the youngest.
    pub fn list_steps(&self, ages: &[f64], steps: &mut Vec<Step>) {
        steps.clear();
        let ancestors = ages.iter().zip(&self.demes).skip(ages.len().div_ceil(2));
        steps.extend(ancestors.map(|(&age, &deme)| Step { age, from: deme as u8, to: deme as u8 }));
        self.for_each_migration(|step| steps.push(step));
        steps.sort_unstable_by_key(|step| step.age.to_bits());
    }
}

/// Sorts events that were listed from the root down, so that descendants come first if their ages tie.
#[derive(Debug, Default)]
pub struct Ranking {
    /// The leading bits of an age, followed by an index.
    keys: Vec<u64>,
}

impl Ranking {
    const INDEX: u64 = (1 << 26) - 1;

    /// Events that are marked come after all others.
    pub fn sort(&mut self, events: impl Iterator<Item = (f64, bool)>) {
        self.keys.clear();
        self.keys.extend((0..).zip(events).map(|(index, (age, is_marked))| {
            u64::from(is_marked) << 63 | age.to_bits() & !Self::INDEX | (Self::INDEX - index)
        }));
        self.keys.sort_unstable();
    }

    pub fn indices(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.keys.iter().map(|key| (Self::INDEX - (key & Self::INDEX)) as usize)
    }
}
