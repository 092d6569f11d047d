//! Two file locks: one that the writer holds, be it the daemon or a command, and one that only the daemon does.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use crate::inbox::DataFolder;

const DAEMON: &str = ".daemon.lock";
const WRITER: &str = ".writer.lock";
/// Between two tries for a lock.
pub const RETRY: Duration = Duration::from_millis(50);

/// Held until it is dropped, or the process dies.
pub struct Lock(#[expect(dead_code, reason = "only held")] File);

impl Lock {
    fn take(folder: &DataFolder, name: &str) -> io::Result<Option<Self>> {
        let file = folder.create_file(&folder.root().join(name))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn writer(folder: &DataFolder) -> io::Result<Option<Self>> {
        Self::take(folder, WRITER)
    }

    pub async fn wait_for_writer(folder: &DataFolder) -> io::Result<Self> {
        loop {
            match Self::writer(folder)? {
                Some(lock) => return Ok(lock),
                None => tokio::time::sleep(RETRY).await,
            }
        }
    }

    /// Tries a few times, because [`is_running`] holds the lock for an instant.
    pub async fn daemon(folder: &DataFolder) -> io::Result<Option<Self>> {
        for _ in 0..5 {
            if let Some(lock) = Self::take(folder, DAEMON)? {
                return Ok(Some(lock));
            }
            tokio::time::sleep(RETRY).await;
        }
        Ok(None)
    }
}

/// Needs only read access.
pub fn is_running(folder: &DataFolder) -> bool {
    File::open(folder.root().join(DAEMON))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Why the daemon is paused, kept in its lock file for `status`, since the database cannot be written
/// just then. The note has a fixed size, so that it can be written on a full disk too.
pub struct PauseNote(File);

impl PauseNote {
    const BYTES: usize = 512;

    pub fn open(folder: &DataFolder) -> io::Result<Self> {
        let note = Self(folder.create_file(&folder.root().join(DAEMON))?);
        note.write("");
        Ok(note)
    }

    pub fn write(&self, why: &str) {
        let mut bytes = why.as_bytes().to_vec();
        bytes.resize(Self::BYTES, b' ');
        if let Err(error) = self.0.write_all_at(&bytes, 0) {
            tracing::debug!(%error, "cannot leave a note for `status`");
        }
    }
}

/// Means something only while the daemon runs.
pub fn why_paused(folder: &DataFolder) -> Option<String> {
    let note = std::fs::read(folder.root().join(DAEMON)).ok()?;
    Some(String::from_utf8_lossy(&note).trim().to_owned()).filter(|why| !why.is_empty())
}
