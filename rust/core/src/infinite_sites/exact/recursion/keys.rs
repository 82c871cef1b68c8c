//! Configurations packed into a few words, and the table that finds them again.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

/// Where a slot's count lies in a key.
#[derive(Debug, Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
}

#[derive(Debug, Clone)]
pub struct Packing {
    fields: Vec<Field>,
    pub words: usize,
}

impl Packing {
    /// From the most that each slot can hold.
    pub fn new(capacities: &[u32]) -> Packing {
        let (mut word, mut used) = (0, 0);
        let field = |&capacity: &u32| {
            let bits = capacity.max(1).ilog2() + 1;
            if used + bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            used += bits;
            Field { word, shift: used - bits, mask: (1 << bits) - 1 }
        };
        let fields = capacities.iter().map(field).collect();
        Packing { fields, words: word + 1 }
    }

    /// Packs many configurations, whose counts have a row for each slot. The keys have a row for each word.
    #[inline(always)]
    pub fn pack_all(&self, counts: &[u32], keys: &mut Vec<u64>) {
        let width = counts.len() / self.fields.len();
        keys.clear();
        keys.resize(self.words * width, 0);
        for (field, counts) in self.fields.iter().zip(counts.chunks(width)) {
            keys[field.word * width..]
                .iter_mut()
                .zip(counts)
                .for_each(|(word, &count)| *word |= u64::from(count) << field.shift);
        }
    }

    /// About the memory of one configuration without its moves, with one number for it.
    pub fn bytes_each(&self) -> usize {
        8 * self.words + 40
    }

    pub fn num_slots(&self) -> usize {
        self.fields.len()
    }

    #[inline]
    pub fn unpack(&self, key: &[u64], counts: &mut [u32]) {
        for (field, count) in self.fields.iter().zip(counts) {
            *count = (key[field.word] >> field.shift & field.mask) as u32;
        }
    }

    /// Adds `change` to a slot's count.
    #[inline]
    pub fn add(&self, key: &mut [u64], slot: usize, change: i64) {
        let field = self.fields[slot];
        key[field.word] = key[field.word].wrapping_add_signed(change << field.shift);
    }
}

/// Distinct keys, numbered in the order in which they were first met.
#[derive(Debug, Clone)]
pub struct KeySet {
    words: usize,
    keys: Vec<u64>,
    index: HashTable<u32>,
}

fn hash(key: &[u64]) -> u64 {
    key.iter().fold(0, |hash, &word| FxBuildHasher.hash_one(hash ^ word))
}

/// Keys are so short that a loop beats a call to `memcmp`.
fn same(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

impl KeySet {
    pub fn new(words: usize, capacity: usize) -> KeySet {
        KeySet { words, keys: vec![], index: HashTable::with_capacity(capacity) }
    }

    /// The set of one configuration.
    pub fn of(packing: &Packing, counts: &[u32]) -> KeySet {
        let (mut set, mut key) = (KeySet::new(packing.words, 1), vec![]);
        packing.pack_all(counts, &mut key);
        set.number(&key);
        set
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    #[inline]
    pub fn get(&self, number: usize) -> &[u64] {
        &self.keys[number * self.words..][..self.words]
    }

    pub fn find(&self, key: &[u64]) -> Option<u32> {
        self.index.find(hash(key), |&number| same(self.get(number as usize), key)).copied()
    }

    /// The number of a key, which is added if it is new.
    #[inline]
    pub fn number(&mut self, key: &[u64]) -> u32 {
        let (next, keys) = (self.len() as u32, &self.keys);
        let stored = |number: &u32| &keys[*number as usize * key.len()..][..key.len()];
        match self.index.entry(hash(key), |number| same(stored(number), key), |number| hash(stored(number))) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                entry.insert(next);
                self.keys.extend_from_slice(key);
                next
            }
        }
    }

    pub fn shrink(&mut self) {
        self.keys.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        8 * self.keys.capacity() + self.index.allocation_size()
    }
}
