//! Sorts any number of records in bounded memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use rayon::prelude::*;

/// The range of keys is cut into so many parts, each of which is sorted in memory.
const PARTS: usize = 256;
/// Records are spilled once they fill so many bytes, and handed out in batches of about so many.
const HELD_BYTES: usize = if cfg!(test) { 1 << 12 } else { 16 << 20 };
const BATCH_BYTES: usize = if cfg!(test) { 1 << 10 } else { 2 << 20 };

pub trait Keyed: Pod + Send + Sync {
    /// Records that share a key form a group, which is never split between batches.
    fn key(&self) -> u32;
    /// Orders a group. Records that share this too stay in the order in which they came.
    fn rank(&self) -> u64;
}

struct Spilled {
    offset: u64,
    count: usize,
}

struct Part<T> {
    spilled: Vec<Spilled>,
    held: Vec<T>,
}

pub struct Sorter<T> {
    parts: Vec<Part<T>>,
    /// A key times this, over 2^32, is its part.
    scale: u64,
    held: usize,
    count: usize,
    folder: PathBuf,
    /// It has no name, so nothing is left of it after a crash.
    spill: Option<File>,
    spill_bytes: u64,
}

/// Both sorts are stable. Groups are small, or came in order.
fn sort<T: Keyed>(records: &mut [T]) {
    radsort::sort_by_key(records, T::key);
    for group in records.chunk_by_mut(|a, b| a.key() == b.key()) {
        group.sort_by_key(T::rank);
    }
}

impl<T: Keyed> Sorter<T> {
    /// Keys should be spread evenly from zero to `last_key`. Any spill goes into `folder`.
    pub fn new(folder: &Path, last_key: u32) -> Self {
        let part = |_| Part {
            spilled: Vec::new(),
            held: Vec::new(),
        };
        Self {
            parts: (0..PARTS).map(part).collect(),
            scale: ((PARTS as u64) << 32) / (u64::from(last_key) + 1),
            held: 0,
            count: 0,
            folder: folder.into(),
            spill: None,
            spill_bytes: 0,
        }
    }

    /// How many records are waiting.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, record: T) -> io::Result<()> {
        let part = (u64::from(record.key()).saturating_mul(self.scale) >> 32) as usize;
        self.parts[part.min(PARTS - 1)].held.push(record);
        self.held += 1;
        self.count += 1;
        if self.held * size_of::<T>() >= HELD_BYTES {
            self.spill()
        } else {
            Ok(())
        }
    }

    #[cold]
    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.spill {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let usual = 2 * self.held / PARTS;
        for part in self.parts.iter_mut().filter(|part| !part.held.is_empty()) {
            let bytes: &[u8] = bytemuck::cast_slice(&part.held);
            file.write_all(bytes)?;
            part.spilled.push(Spilled {
                offset: self.spill_bytes,
                count: part.held.len(),
            });
            self.spill_bytes += bytes.len() as u64;
            part.held.clear();
            part.held.shrink_to(usual);
        }
        self.held = 0;
        Ok(())
    }

    /// The records with the lowest keys, in order. Empty once all have been handed out.
    pub fn next_batch(&mut self) -> io::Result<Vec<T>> {
        let mut parts: Vec<Vec<T>> = Vec::new();
        let mut count = 0;
        for at in 0..PARTS {
            if count * size_of::<T>() >= BATCH_BYTES || count == self.count {
                break;
            }
            let part = self.take_part(at)?;
            count += part.len();
            parts.push(part);
        }
        self.count -= count;
        // Waking the other threads costs more than sorting a few records.
        if count < 4 * PARTS {
            parts.iter_mut().for_each(|part| sort(part));
        } else {
            parts.par_iter_mut().for_each(|part| sort(part));
        }
        Ok(parts.concat())
    }

    fn take_part(&mut self, at: usize) -> io::Result<Vec<T>> {
        let held = std::mem::take(&mut self.parts[at].held);
        let spilled = std::mem::take(&mut self.parts[at].spilled);
        self.held -= held.len();
        let Some(file) = self.spill.as_ref().filter(|_| !spilled.is_empty()) else {
            return Ok(held);
        };
        let count = spilled.iter().map(|run| run.count).sum::<usize>();
        let mut records = Vec::with_capacity(count + held.len());
        for run in spilled {
            let before = records.len();
            records.resize(before + run.count, T::zeroed());
            file.read_exact_at(bytemuck::cast_slice_mut(&mut records[before..]), run.offset)?;
        }
        records.extend(held);
        Ok(records)
    }
}
