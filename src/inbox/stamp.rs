//! Tells whether a file has changed, and whether it has only grown.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use serde::{Deserialize, Serialize};

const SAMPLE: u64 = 256 * 1024;
/// A file up to this size is fingerprinted whole.
pub const WHOLLY_PRINTED: u64 = 2 * SAMPLE;

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    /// Also moves when permissions do.
    pub changed: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds =
            |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Self {
            inode: metadata.ino(),
            size: metadata.size(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// A hash of both ends of the file's first `size` bytes; `None` if the file is shorter than that.
pub fn fingerprint(file: &File, size: u64) -> io::Result<Option<u64>> {
    let mut bytes = vec![0; size.min(WHOLLY_PRINTED) as usize];
    let (head, tail) = bytes.split_at_mut(size.min(SAMPLE) as usize);
    let tail_start = size - tail.len() as u64;
    match file
        .read_exact_at(head, 0)
        .and_then(|()| file.read_exact_at(tail, tail_start))
    {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        read => read.map(|()| Some(xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, size))),
    }
}

/// The hashes of the file's first so many bytes, for each of the ascending `sizes`; `None` if the
/// file is shorter than the last.
pub fn prefix_hashes(file: &File, sizes: &[u64]) -> io::Result<Option<Vec<u64>>> {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    let mut buffer = vec![0; sizes.last().map_or(0, |&size| size.min(SAMPLE)) as usize];
    let mut hashes = Vec::with_capacity(sizes.len());
    let mut done = 0;
    for &size in sizes {
        while done < size {
            let bytes = &mut buffer[..(size - done).min(SAMPLE) as usize];
            match file.read_exact_at(bytes, done) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
                read => read?,
            }
            hasher.update(bytes);
            done += bytes.len() as u64;
        }
        hashes.push(hasher.digest());
    }
    Ok(Some(hashes))
}
