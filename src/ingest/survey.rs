//! Opens a file and hashes all of it, which alone tells a file that grew from one that was edited.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::inbox::{self, OpenError, Stamp, WHOLLY_PRINTED, fingerprint, prefix_hashes};
use crate::store::Tracking;

/// File times move in ticks of up to this long, so a second write within one leaves no trace. Bytes
/// are trusted only if they are read later than that after the last change.
const TICK: Duration = Duration::from_millis(12);

/// What was known of a file that this one may be.
#[derive(Clone, Copy)]
pub struct Relative {
    stamp: Stamp,
    hash: Option<u64>,
}

impl Relative {
    pub fn of(tracking: &Tracking) -> Self {
        Self {
            stamp: tracking.stamp,
            hash: tracking.hash.filter(|_| !tracking.disturbed),
        }
    }
}

/// How a file's bytes stand to those of an earlier one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Same,
    Grown,
    /// Both ends agree, and format 1 kept no more than that.
    Alike,
    Other,
}

pub struct Survey {
    pub path: PathBuf,
    pub file: File,
    pub stamp: Stamp,
    pub born: Option<SystemTime>,
    pub fingerprint: u64,
    pub hash: u64,
    pub ends_open: bool,
    /// The sizes that its relatives had, with the hash of so many of its bytes.
    prefixes: Vec<(u64, u64)>,
}

impl Survey {
    pub fn take(inbox: &Path, path: &Path, relatives: &[Relative]) -> Result<Self, OpenError> {
        let file = inbox::open_regular(inbox, path)?;
        let metadata = file.metadata()?;
        let stamp = Stamp::of(&metadata);
        let age = (jiff::Timestamp::now().as_nanosecond() as i64).abs_diff(stamp.changed);
        std::thread::sleep(TICK.saturating_sub(Duration::from_nanos(age)));

        let untouched = relatives
            .iter()
            .find_map(|old| old.hash.filter(|_| old.stamp == stamp));
        let mut sizes: Vec<u64> = relatives.iter().map(|old| old.stamp.size).collect();
        sizes.retain(|&size| size < stamp.size && untouched.is_none());
        sizes.sort_unstable();
        sizes.push(stamp.size);
        // A file that has shrunk since its stamp was taken is not there any more.
        let hashes = match untouched {
            Some(hash) => vec![hash],
            None => prefix_hashes(&file, &sizes)?.ok_or(OpenError::Gone)?,
        };
        let mut last_byte = [b'\n'];
        file.read_at(&mut last_byte, stamp.size.saturating_sub(1))?;
        Ok(Self {
            path: path.into(),
            born: metadata
                .created()
                .ok()
                .filter(|&born| born > SystemTime::UNIX_EPOCH),
            fingerprint: fingerprint(&file, stamp.size)?.ok_or(OpenError::Gone)?,
            hash: hashes[hashes.len() - 1],
            ends_open: last_byte != [b'\n'],
            prefixes: sizes.into_iter().zip(hashes).collect(),
            file,
            stamp,
        })
    }

    /// Whether this is a new file that was given the inode number of a deleted one.
    pub fn reuses_inode_of(&self, old: &Tracking) -> bool {
        self.born.zip(old.born).is_some_and(|(new, old)| new != old)
    }

    pub fn relation_to(&self, old: &Tracking) -> Relation {
        let same_size = old.stamp.size == self.stamp.size;
        let Some(hash) = old.hash else {
            let untouched =
                (old.stamp.inode, old.stamp.modified) == (self.stamp.inode, self.stamp.modified);
            let ends_agree = fingerprint(&self.file, old.stamp.size)
                .is_ok_and(|print| print == Some(old.fingerprint));
            return match ends_agree || old.stamp.size == 0 {
                true if same_size && (untouched || old.stamp.size <= WHOLLY_PRINTED) => {
                    Relation::Same
                }
                true => Relation::Alike,
                false => Relation::Other,
            };
        };
        match self.prefixes.contains(&(old.stamp.size, hash)) {
            true if same_size => Relation::Same,
            true => Relation::Grown,
            false => Relation::Other,
        }
    }
}
