//! Finds the reviews that may have a key. Keys are cut to 32 bits and never removed, so each answer
//! must be checked against the review's fact.

use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use fixedbitset::FixedBitSet;
use hashbrown::HashTable;

use crate::index::{Changes, Entry, Keyed, SortedTable, Table};
use crate::review::ReviewId;
use crate::store::{Result, Store};

/// So many recent keys fill a table of 18 MB, and are then filed.
const RECENT_KEYS: usize = 1_800_000;
/// After so many look-ups in the stored index, it pays to read it once into a filter.
const FILTER_AFTER: usize = 20_000;
/// In a small database it pays sooner: after one look-up for so many reviews.
const REVIEWS_PER_LOOK_UP: usize = 20;
/// About one absent key in eight then passes, at three keys for each review.
const FILTER_BITS_PER_REVIEW: usize = 24;
/// Only the newest reviews of one key are offered, so that an id which every file uses stays cheap.
const CANDIDATES: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KeyEntry {
    key: u32,
    review: ReviewId,
}

impl Keyed for KeyEntry {
    fn key(&self) -> u32 {
        self.key
    }

    fn rank(&self) -> u64 {
        self.review.0.into()
    }
}

impl Entry for KeyEntry {
    const TABLE: Table = Table::Keys;
}

fn spread(key: u32) -> u64 {
    u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn bit(filter: &FixedBitSet, key: u32) -> usize {
    ((u64::from(key) * filter.len() as u64) >> 32) as usize
}

pub struct KeyIndex {
    folder: PathBuf,
    stored: SortedTable<KeyEntry>,
    recent: HashTable<KeyEntry>,
    /// The stored entries of the keys last asked for, in order.
    fetched: Vec<KeyEntry>,
    /// A bit is set for every stored key.
    filter: Option<FixedBitSet>,
    looked_up: usize,
}

impl KeyIndex {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            stored: SortedTable::default(),
            recent: HashTable::new(),
            fetched: Vec::new(),
            filter: None,
            looked_up: 0,
        }
    }

    pub fn insert(&mut self, key: u32, review: ReviewId) {
        let entry = KeyEntry { key, review };
        self.recent
            .insert_unique(spread(key), entry, |entry| spread(entry.key));
    }

    /// Makes [`Self::candidates`] complete for these keys, among so many reviews.
    pub async fn fetch(
        &mut self,
        store: &mut Store,
        mut keys: Vec<u32>,
        reviews: u32,
    ) -> Result<()> {
        self.looked_up += keys.len();
        let pays_after = FILTER_AFTER.min(reviews as usize / REVIEWS_PER_LOOK_UP);
        if self.looked_up > pays_after && self.filter.is_none() {
            let bits = (reviews as usize * FILTER_BITS_PER_REVIEW).clamp(1, u32::MAX as usize);
            let mut filter = FixedBitSet::with_capacity(bits);
            self.stored
                .scan(store, |entry| filter.insert(bit(&filter, entry.key)))
                .await?;
            self.filter = Some(filter);
        }
        if let Some(filter) = &self.filter {
            keys.retain(|&key| filter.contains(bit(filter, key)));
        }
        keys.sort_unstable();
        keys.dedup();
        self.fetched.clear();
        let newest = |group: &[KeyEntry]| {
            self.fetched
                .extend(&group[group.len().saturating_sub(CANDIDATES)..])
        };
        self.stored.fetch(store, &keys, newest).await
    }

    /// Newest first.
    pub fn candidates(&self, key: u32) -> Vec<ReviewId> {
        let stored = &self.fetched[self.fetched.partition_point(|entry| entry.key < key)..];
        let stored = stored.iter().take_while(|entry| entry.key == key);
        let recent = self
            .recent
            .iter_hash(spread(key))
            .filter(|entry| entry.key == key);
        let mut reviews: Vec<ReviewId> = stored.chain(recent).map(|entry| entry.review).collect();
        reviews.sort_unstable_by(|a, b| b.cmp(a));
        reviews.truncate(CANDIDATES);
        reviews
    }

    pub fn is_full(&self) -> bool {
        self.recent.len() >= RECENT_KEYS
    }

    /// Moves the recent keys into the stored index.
    pub async fn file(&mut self, store: &mut Store) -> Result<()> {
        if self.recent.is_empty() {
            return Ok(());
        }
        let mut changes = Changes::new(&self.folder, u32::MAX);
        for entry in std::mem::take(&mut self.recent) {
            changes.put(entry)?;
        }
        self.filter = None;
        self.looked_up = 0;
        self.stored.apply(store, changes).await
    }
}
