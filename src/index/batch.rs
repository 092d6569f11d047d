//! Changes to a sorted table, and a batch of them merged with the entries that they touch.

use std::io;
use std::ops::Range;
use std::path::Path;

use bytemuck::{Pod, Zeroable};

use super::table::Leaf;
use super::{Keyed, Sorter};

/// Every sorted table. The number is part of the database format.
#[derive(Clone, Copy)]
pub enum Table {
    Keys = 1,
    Bands = 2,
    Posts = 3,
    Members = 4,
    Meetings = 5,
}

/// A table holds one entry for each key and rank.
pub trait Entry: Keyed {
    const TABLE: Table;

    /// What is stored after `update` is put.
    fn updated(_stored: Option<Self>, update: Self) -> Option<Self> {
        Some(update)
    }

    /// Whether `removal` means the stored entry of its key and rank.
    fn is_removed_by(&self, _removal: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Change<T> {
    entry: T,
    removes: u8,
}

impl<T: Copy> Change<T> {
    pub fn entry(self) -> T {
        self.entry
    }
}

impl<T: Keyed> Keyed for Change<T> {
    fn key(&self) -> u32 {
        self.entry().key()
    }

    fn rank(&self) -> u64 {
        self.entry().rank()
    }
}

/// Changes to one entry take effect in the order in which they were made.
pub struct Changes<T> {
    sorter: Sorter<Change<T>>,
    /// Sorted, and next in line.
    pub(super) ready: Vec<Change<T>>,
}

impl<T: Entry> Changes<T> {
    /// See [`Sorter::new`].
    pub fn new(folder: &Path, last_key: u32) -> Self {
        Self {
            sorter: Sorter::new(folder, last_key),
            ready: Vec::new(),
        }
    }

    pub fn put(&mut self, entry: T) -> io::Result<()> {
        self.sorter.push(Change { entry, removes: 0 })
    }

    /// Removing an entry that is not there still brings its group into a batch.
    pub fn remove(&mut self, entry: T) -> io::Result<()> {
        self.sorter.push(Change { entry, removes: 1 })
    }

    pub fn count(&self) -> usize {
        self.sorter.count() + self.ready.len()
    }

    pub(super) fn make_ready(&mut self) -> io::Result<()> {
        if self.ready.is_empty() {
            self.ready = self.sorter.next_batch()?;
        }
        Ok(())
    }
}

/// All the entries of some leaves, before and after their changes.
pub struct Batch<T> {
    pub(super) leaves: Vec<Leaf>,
    pub before: Vec<T>,
    /// May be altered, but for keys and ranks, before the batch is written.
    pub after: Vec<T>,
    pub changes: Vec<Change<T>>,
}

/// The entries of one key that has changes, as ranges of a batch's lists.
#[derive(Clone)]
pub struct Group {
    pub key: u32,
    pub before: Range<usize>,
    pub after: Range<usize>,
    pub changes: Range<usize>,
}

/// Moves `range` on to the records of `key`, which lie at or after its end.
fn advance<T: Keyed>(range: &mut Range<usize>, records: &[T], key: u32) {
    let count_while = |from: usize, test: &dyn Fn(u32) -> bool| {
        from + records[from..]
            .iter()
            .take_while(|record| test(record.key()))
            .count()
    };
    range.start = count_while(range.end, &|found| found < key);
    range.end = count_while(range.start, &|found| found == key);
}

impl<T: Entry> Batch<T> {
    pub(super) fn new(leaves: Vec<Leaf>, before: Vec<T>, changes: Vec<Change<T>>) -> Self {
        let place = |entry: &T| (entry.key(), entry.rank());
        let mut after = Vec::with_capacity(before.len() + changes.len());
        let mut kept = before.iter().copied().peekable();
        for changes in changes.chunk_by(|a, b| place(&a.entry()) == place(&b.entry())) {
            let changed = place(&changes[0].entry());
            after.extend(std::iter::from_fn(|| {
                kept.next_if(|entry| place(entry) < changed)
            }));
            let mut entry = kept.next_if(|entry| place(entry) == changed);
            for change in changes {
                entry = match change.removes {
                    0 => T::updated(entry, change.entry()),
                    _ => entry.filter(|stored| !stored.is_removed_by(&change.entry())),
                };
            }
            after.extend(entry);
        }
        after.extend(kept);
        Self {
            leaves,
            before,
            after,
            changes,
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = Group> {
        let mut group = Group {
            key: 0,
            before: 0..0,
            after: 0..0,
            changes: 0..0,
        };
        std::iter::from_fn(move || {
            group.key = self.changes.get(group.changes.end)?.key();
            advance(&mut group.changes, &self.changes, group.key);
            advance(&mut group.before, &self.before, group.key);
            advance(&mut group.after, &self.after, group.key);
            Some(group.clone())
        })
    }
}
