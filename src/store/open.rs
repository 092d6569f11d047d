//! Opening and closing the database, and telling which format it is in.

use std::io;
use std::path::Path;
use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use super::checkpoints::Checkpoints;
use super::pipe::Pipe;
use super::{LONGEST_LOG_BYTES, Result, Store, StoreError};

static MIGRATOR: Migrator = sqlx::migrate!();

const PAGE_BYTES: u32 = 16_384;
pub(super) const CACHE_KILOBYTES: i32 = 24_576;
/// A longer log is emptied once the writer is idle.
const USUAL_LOG_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Earlier,
    Current,
}

fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .foreign_keys(false)
        .row_buffer_size(512)
        .statement_cache_capacity(256)
        .disable_statement_logging()
}

/// `None` for a database with nothing in it yet.
async fn format_of(db: &mut SqliteConnection, path: &Path) -> Result<Option<Format>> {
    let names: Vec<String> = sqlx::query_scalar("SELECT name FROM sqlite_master")
        .fetch_all(&mut *db)
        .await?;
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    if !has("_sqlx_migrations") {
        return if names.is_empty() {
            Ok(None)
        } else {
            Err(StoreError::Foreign(path.into()))
        };
    }
    let newest = "SELECT max(version) FROM _sqlx_migrations";
    match sqlx::query_scalar::<_, Option<i64>>(newest)
        .fetch_one(db)
        .await?
    {
        None => Ok(None),
        Some(version) if !MIGRATOR.version_exists(version) => Err(StoreError::Newer(path.into())),
        Some(_) if !has("results") => Err(StoreError::Foreign(path.into())),
        Some(version) if MIGRATOR.version_exists(version + 1) || has("old_fact_pages") => {
            Ok(Some(Format::Earlier))
        }
        Some(_) => Ok(Some(Format::Current)),
    }
}

/// A kill while a new or restored database is switched to WAL leaves a rollback journal. Only a
/// connection that may write can undo it, which SQLite does at the first read.
async fn undo_interrupted_switch(path: &Path) -> Result<()> {
    if path.with_extension("db-journal").exists() {
        let mut db = options(path).connect().await?;
        format_of(&mut db, path).await?;
        db.close().await?;
    }
    Ok(())
}

impl Store {
    fn new(connection: SqliteConnection, path: &Path) -> Self {
        Self {
            pipe: Pipe::new(connection),
            path: path.into(),
            transaction: None,
            checkpoints: None,
        }
    }

    async fn open_in_any_format(path: &Path) -> Result<Option<(Self, Format)>> {
        match path.metadata() {
            Ok(found) if found.len() > 0 => {}
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                let message = format!("cannot open {}: {error}", path.display());
                return Err(io::Error::new(error.kind(), message).into());
            }
            _ => return Ok(None),
        }
        let opened = async {
            let options = options(path)
                .read_only(true)
                .busy_timeout(Duration::from_secs(20));
            let mut db = options.connect().await?;
            let format = format_of(&mut db, path).await?;
            Ok(format.map(|format| (Self::new(db, path), format)))
        };
        opened.await.map_err(|error: StoreError| {
            let lost = error.is_refused_access() && !path.with_extension("db-shm").exists();
            if lost {
                StoreError::NoSideFiles(path.into())
            } else {
                error
            }
        })
    }

    /// Opens a database without ever changing it. `None` if there is none yet.
    pub async fn open_existing(path: &Path) -> Result<Option<Self>> {
        match Self::open_in_any_format(path).await? {
            Some((_, Format::Earlier)) => Err(StoreError::Outdated(path.into())),
            opened => Ok(opened.map(|(store, _)| store)),
        }
    }

    pub async fn open_reader(path: &Path) -> Result<Self> {
        let store = Self::open_existing(path).await?;
        store.ok_or_else(|| StoreError::Missing(path.into()))
    }

    /// The caller holds the data folder's write lock, and has made the file with the right
    /// permissions. [`Self::migrate`] comes next.
    pub async fn open_writer(path: &Path) -> Result<Self> {
        undo_interrupted_switch(path).await?;
        let known = Self::open_in_any_format(path).await?;
        // Sorting and rewriting copy users' text, which must not leave the data folder.
        let folder = std::path::absolute(path)?.with_file_name("");
        let folder = folder.to_string_lossy().replace('\'', "''");
        let options = options(path)
            .page_size(PAGE_BYTES)
            .journal_mode(SqliteJournalMode::Wal)
            // A power cut may lose the last commits, with the progress that says they were made.
            .synchronous(SqliteSynchronous::Normal)
            .busy_timeout(Duration::from_millis(500))
            .pragma("cache_size", (-CACHE_KILOBYTES).to_string())
            .pragma("threads", "2")
            .pragma("temp_store_directory", format!("'{folder}'"))
            .pragma("wal_autocheckpoint", "0")
            .pragma("journal_size_limit", LONGEST_LOG_BYTES.to_string());
        let mut store = Self::new(options.connect().await?, path);
        store.checkpoints = Some(Checkpoints::new(options.connect().await?, store.log_path()));
        if let Some((reader, _)) = known {
            reader.pipe.close().await?;
        }
        Ok(store)
    }

    /// Each migration is one transaction, so a kill leaves the database in one format or the next.
    pub async fn migrate(&mut self) -> Result<()> {
        Ok(MIGRATOR.run(self.db().await?).await?)
    }

    /// Closes a writer. A user who may only read cannot open a WAL database without its side files,
    /// and they survive only if a read-only connection is the last to close.
    pub async fn close(mut self) -> Result<()> {
        self.rollback().await;
        let last = Self::open_in_any_format(&self.path).await?;
        if let Some(checkpoints) = self.checkpoints.take() {
            checkpoints.close().await;
        }
        // A failure here leaves the log in place, where the next start finds it.
        let _ = self.empty_log().await;
        self.pipe.close().await?;
        if let Some((last, _)) = last {
            last.pipe.close().await?;
        }
        Ok(())
    }

    /// Moves the log into the database and empties it. False if a reader still needs it.
    pub(super) async fn empty_log(&mut self) -> Result<bool> {
        self.wait_for_checkpoint().await;
        let checkpoint = sqlx::query_scalar::<_, i64>("PRAGMA wal_checkpoint(TRUNCATE)");
        Ok(checkpoint.fetch_one(self.db().await?).await? == 0)
    }

    /// The same, if the log has outgrown its usual size, as after a large load or a long reader.
    pub async fn trim_log(&mut self) -> Result<()> {
        if self.log_bytes() > USUAL_LOG_BYTES {
            self.empty_log().await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sqlx::Connection;

    use super::*;

    #[tokio::test]
    async fn the_bundled_sqlite_has_the_wal_reset_fix() {
        let mut db = SqliteConnection::connect("sqlite::memory:").await.unwrap();
        let version: String = sqlx::query_scalar("SELECT sqlite_version()")
            .fetch_one(&mut db)
            .await
            .unwrap();
        let parts: Vec<u32> = version
            .split('.')
            .map(|part| part.parse().unwrap())
            .collect();
        assert!(parts >= vec![3, 51, 3], "{version}");
    }
}
