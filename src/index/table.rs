//! Fixed-size entries in order of key, stored as blobs of a few kilobytes.
//!
//! A leaf holds all the entries from its first key up to the next leaf's. The entries of one key are
//! never split between leaves, so a leaf that holds a very large group is stored in several parts.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{Batch, Changes, Entry};
use crate::store::{Result, Store};

/// Three parts of this size just fit a page of the database.
const PART_BYTES: usize = if cfg!(test) { 256 } else { 5400 };
/// A leaf that is cut leaves this much room, in percent, for later entries.
const ROOM: usize = 8;
/// Bounds the memory of a batch whose changes are spread thinly over many leaves.
const PARTS_PER_BATCH: u32 = if cfg!(test) { 8 } else { 600 };

#[derive(Clone, Copy)]
pub(super) struct Leaf {
    first_key: u32,
    last_key: u32,
    parts: u32,
}

pub struct SortedTable<T> {
    /// The parts of each leaf, by first key. Loaded when first needed.
    fences: Option<BTreeMap<u32, u32>>,
    /// The first key and the entries of the last leaf written. The next batch often begins in it, and
    /// reading it back would wait for every queued write.
    last_written: Option<(u32, Vec<T>)>,
}

impl<T> Default for SortedTable<T> {
    fn default() -> Self {
        Self {
            fences: None,
            last_written: None,
        }
    }
}

impl<T: Entry> SortedTable<T> {
    const PER_PART: usize = PART_BYTES / size_of::<T>();
    const PART_BITS: u32 = 24;

    fn id(first_key: u32, part: u32) -> i64 {
        ((T::TABLE as i64) << 32 | i64::from(first_key)) << Self::PART_BITS | i64::from(part)
    }

    fn all_ids() -> RangeInclusive<i64> {
        Self::id(0, 0)..=Self::id(u32::MAX, (1 << Self::PART_BITS) - 1)
    }

    pub async fn clear(&mut self, store: &mut Store) -> Result<()> {
        *self = Self::default();
        store.drop_leaves(Self::all_ids()).await
    }

    async fn fences(&mut self, store: &mut Store) -> Result<&mut BTreeMap<u32, u32>> {
        let fences = match self.fences.take() {
            Some(fences) => fences,
            None => {
                let first_key = |id: &i64| (id >> Self::PART_BITS) as u32;
                let ids = store.leaf_ids(Self::all_ids()).await?;
                let leaves = ids.chunk_by(|a, b| first_key(a) == first_key(b));
                let stored = leaves.map(|parts| (first_key(&parts[0]), parts.len() as u32));
                // An empty table has one leaf, with no parts.
                [(0, 0)].into_iter().chain(stored).collect()
            }
        };
        Ok(self.fences.insert(fences))
    }

    /// The leaves of the first of these ascending keys, as many as make a batch.
    async fn leaves_of(
        &mut self,
        store: &mut Store,
        keys: impl Iterator<Item = u32>,
    ) -> Result<Vec<Leaf>> {
        let fences = self.fences(store).await?;
        let mut leaves: Vec<Leaf> = Vec::new();
        let mut total_parts = 0;
        for key in keys {
            if leaves.last().is_some_and(|leaf| key <= leaf.last_key) {
                continue;
            }
            if total_parts >= PARTS_PER_BATCH {
                break;
            }
            let (&first_key, &parts) = fences.range(..=key).next_back().unwrap_or((&0, &0));
            let next = fences.range(key..).find(|&(&next, _)| next > key);
            leaves.push(Leaf {
                first_key,
                last_key: next.map_or(u32::MAX, |(next, _)| next - 1),
                parts,
            });
            total_parts += parts;
        }
        Ok(leaves)
    }

    async fn read(store: &mut Store, leaves: &[Leaf]) -> Result<Vec<T>> {
        let parts = |&leaf: &Leaf| (0..leaf.parts).map(move |part| Self::id(leaf.first_key, part));
        store
            .read_leaves(&leaves.iter().flat_map(parts).collect::<Vec<_>>())
            .await
    }

    /// Hands over the entries of these ascending keys, a batch of whole groups at a time.
    pub async fn fetch(
        &mut self,
        store: &mut Store,
        mut keys: &[u32],
        mut each: impl FnMut(&[T]),
    ) -> Result<()> {
        while !keys.is_empty() {
            let leaves = self.leaves_of(store, keys.iter().copied()).await?;
            let last_key = leaves[leaves.len() - 1].last_key;
            let entries = Self::read(store, &leaves).await?;
            for &key in keys.iter().take_while(|&&key| key <= last_key) {
                let from = &entries[entries.partition_point(|entry| entry.key() < key)..];
                each(&from[..from.partition_point(|entry| entry.key() == key)]);
            }
            keys = &keys[keys.partition_point(|&key| key <= last_key)..];
        }
        Ok(())
    }

    /// Hands over every entry.
    pub async fn scan(&mut self, store: &mut Store, mut each: impl FnMut(&T)) -> Result<()> {
        let first_keys: Vec<u32> = self.fences(store).await?.keys().copied().collect();
        let mut done = 0;
        while done < first_keys.len() {
            let leaves = self
                .leaves_of(store, first_keys[done..].iter().copied())
                .await?;
            Self::read(store, &leaves).await?.iter().for_each(&mut each);
            done += leaves.len();
        }
        Ok(())
    }

    /// Merges the changes with the lowest keys into their leaves. [`Self::write`] must come next.
    pub async fn next_batch(
        &mut self,
        store: &mut Store,
        changes: &mut Changes<T>,
    ) -> Result<Option<Batch<T>>> {
        use super::Keyed;
        changes.make_ready()?;
        let leaves = self
            .leaves_of(store, changes.ready.iter().map(Keyed::key))
            .await?;
        let Some(last) = leaves.last() else {
            return Ok(None);
        };
        let count = changes
            .ready
            .partition_point(|change| change.key() <= last.last_key);
        let rest = changes.ready.split_off(count);
        let these = std::mem::replace(&mut changes.ready, rest);
        let before = match self.last_written.take() {
            Some((first_key, entries)) if leaves.len() == 1 && leaves[0].first_key == first_key => {
                entries
            }
            _ => Self::read(store, &leaves).await?,
        };
        Ok(Some(Batch::new(leaves, before, these)))
    }

    /// Stores the parts that differ.
    pub async fn write(&mut self, store: &mut Store, batch: &Batch<T>) -> Result<()> {
        let fences = self.fences(store).await?;
        let mut written = Vec::new();
        let mut dropped = Vec::new();
        let mut last = None;
        for leaf in &batch.leaves {
            let old_parts: Vec<&[T]> = within(&batch.before, leaf).chunks(Self::PER_PART).collect();
            for (at, entries) in Self::cut(within(&batch.after, leaf))
                .into_iter()
                .enumerate()
            {
                let first_key = if at == 0 {
                    leaf.first_key
                } else {
                    entries[0].key()
                };
                let parts = entries.len().div_ceil(Self::PER_PART) as u32;
                for (part, entries) in entries.chunks(Self::PER_PART).enumerate() {
                    let is_same = |old: &&[T]| bytes(old) == bytes(entries);
                    if at > 0 || !old_parts.get(part).is_some_and(is_same) {
                        written.push((Self::id(first_key, part as u32), entries));
                    }
                }
                if at == 0 {
                    dropped.extend((parts..leaf.parts).map(|part| Self::id(first_key, part)));
                }
                fences.insert(first_key, parts);
                last = Some((first_key, entries));
            }
        }
        let small = last.filter(|(_, entries)| entries.len() <= 8 * Self::PER_PART);
        self.last_written = small.map(|(first_key, entries)| (first_key, entries.to_vec()));
        store.write_leaves(written, &dropped).await
    }

    /// Applies changes that need no looking at.
    pub async fn apply(&mut self, store: &mut Store, mut changes: Changes<T>) -> Result<()> {
        while let Some(batch) = self.next_batch(store, &mut changes).await? {
            self.write(store, &batch).await?;
        }
        Ok(())
    }

    /// One leaf if they fit in one, or else several of about equal size.
    fn cut(mut entries: &[T]) -> Vec<&[T]> {
        if entries.len() <= Self::PER_PART {
            return vec![entries];
        }
        let leaves = entries.len().div_ceil(Self::PER_PART * (100 - ROOM) / 100);
        let size = entries.len().div_ceil(leaves);
        let mut cuts = Vec::with_capacity(leaves);
        while let Some(first_beyond) = entries.get(size).map(|entry| entry.key()) {
            let end = match entries.partition_point(|entry| entry.key() < first_beyond) {
                0 => entries.partition_point(|entry| entry.key() <= first_beyond),
                end => end,
            };
            cuts.push(&entries[..end]);
            entries = &entries[end..];
        }
        cuts.extend((!entries.is_empty()).then_some(entries));
        cuts
    }
}

fn bytes<T: Entry>(entries: &[T]) -> &[u8] {
    bytemuck::cast_slice(entries)
}

fn within<'a, T: Entry>(entries: &'a [T], leaf: &Leaf) -> &'a [T] {
    let start = entries.partition_point(|entry| entry.key() < leaf.first_key);
    &entries[start..entries.partition_point(|entry| entry.key() <= leaf.last_key)]
}
