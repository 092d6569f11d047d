//! All the SQL. One process writes at a time; any number may read.

mod analyst;
mod bulk;
mod ledger;
mod meta;
mod models;
mod report;
mod sources;
mod table;
mod verdicts;

use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, SqliteConnection};

pub use analyst::{Filter, StoredReview};
pub use meta::Key;
pub use models::{NewRun, RunState, StoredModel};
pub use report::{Campaign, ItemRow, Period, Totals};
pub use sources::{FileRow, FileState, Location, Source, Tracking};
pub use table::{Cell, Listing};
pub use verdicts::rounded;

use crate::model::ModelFileError;

static MIGRATOR: Migrator = sqlx::migrate!();

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "there is no database at {0}; start with `shillwatch run`, or name the data folder with --data"
    )]
    Missing(PathBuf),
    #[error("{0} was written by a newer shillwatch, and is left untouched; upgrade shillwatch")]
    Newer(PathBuf),
    #[error("{0} is not a shillwatch database, and is left untouched")]
    Foreign(PathBuf),
    #[error(
        "model {0} cannot be used: {1}. Nothing was changed; choose another with `shillwatch models activate`"
    )]
    Model(u32, ModelFileError),
    #[error("the database is damaged ({0}); restore a backup")]
    Damaged(String),
    #[error("database: {0}")]
    Sql(#[from] sqlx::Error),
    #[error("cannot bring the database up to date: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, StoreError>;

impl StoreError {
    fn code(&self) -> Option<u32> {
        let Self::Sql(sqlx::Error::Database(error)) = self else {
            return None;
        };
        Some(error.code()?.parse::<u32>().ok()? & 0xff)
    }

    /// Someone else holds the write lock.
    pub fn is_busy(&self) -> bool {
        matches!(self.code(), Some(5 | 6))
    }

    /// A lock, a full disk or an I/O error: the work can be done later.
    pub fn may_pass(&self) -> bool {
        self.is_busy() || matches!(self.code(), Some(10 | 13 | 14)) || matches!(self, Self::Io(_))
    }
}

#[derive(PartialEq, serde::Serialize, serde::Deserialize)]
enum Scrub {
    Rewrite,
    EmptyLog,
}

pub struct Store {
    db: SqliteConnection,
    path: PathBuf,
    in_transaction: bool,
}

fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .foreign_keys(false)
        .row_buffer_size(512)
        .disable_statement_logging()
}

impl Store {
    /// Opens a database without ever changing it. `None` if there is none yet.
    pub async fn open_existing(path: &Path) -> Result<Option<Self>> {
        match path.metadata() {
            Ok(found) if found.len() > 0 => {}
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(std::io::Error::new(
                    error.kind(),
                    format!("cannot open {}: {error}", path.display()),
                )
                .into());
            }
            _ => return Ok(None),
        }
        let mut db = options(path)
            .read_only(true)
            .busy_timeout(Duration::from_secs(20))
            .connect()
            .await?;
        let tables: Vec<String> = sqlx::query_scalar("SELECT name FROM sqlite_master")
            .fetch_all(&mut db)
            .await?;
        let has = |name: &str| tables.iter().any(|table| table == name);
        let version: Option<i64> = match has("_sqlx_migrations") {
            true => {
                sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations")
                    .fetch_one(&mut db)
                    .await?
            }
            false if tables.is_empty() => None,
            false => return Err(StoreError::Foreign(path.into())),
        };
        match version {
            Some(version) if !MIGRATOR.version_exists(version) => {
                Err(StoreError::Newer(path.into()))
            }
            Some(_) if !has("results") => Err(StoreError::Foreign(path.into())),
            Some(_) => Ok(Some(Self {
                db,
                path: path.into(),
                in_transaction: false,
            })),
            None => Ok(None),
        }
    }

    pub async fn open_reader(path: &Path) -> Result<Self> {
        Self::open_existing(path)
            .await?
            .ok_or_else(|| StoreError::Missing(path.into()))
    }

    /// The caller holds the data folder's write lock, and has made the file with the right permissions.
    pub async fn open_writer(path: &Path) -> Result<Self> {
        let known = Self::open_existing(path).await?;
        let options = options(path)
            .page_size(16384)
            .journal_mode(sqlx::sqlite::SqliteJournalMode::Wal)
            // A power cut may lose the last commits, together with the progress that says they were made.
            .synchronous(sqlx::sqlite::SqliteSynchronous::Normal)
            .busy_timeout(Duration::from_millis(500))
            .pragma("cache_size", "-24576")
            .pragma("threads", "1")
            .pragma("wal_autocheckpoint", "4096")
            .pragma("journal_size_limit", "134217728");
        let mut db = options.connect().await?;
        MIGRATOR.run(&mut db).await?;
        if let Some(reader) = known {
            reader.db.close().await?;
        }
        Ok(Self {
            db,
            path: path.into(),
            in_transaction: false,
        })
    }

    async fn run(&mut self, sql: &'static str) -> Result<()> {
        sqlx::query(sql).execute(&mut self.db).await?;
        Ok(())
    }

    pub async fn begin(&mut self) -> Result<()> {
        if !self.in_transaction {
            self.run("BEGIN IMMEDIATE").await?;
            self.in_transaction = true;
        }
        Ok(())
    }

    /// Makes all later reads see one moment.
    pub async fn snapshot(&mut self) -> Result<()> {
        self.run("BEGIN").await
    }

    pub async fn commit(&mut self) -> Result<()> {
        if self.in_transaction {
            self.run("COMMIT").await?;
            self.in_transaction = false;
        }
        Ok(())
    }

    pub async fn rollback(&mut self) {
        self.in_transaction = false;
        // SQLite may have rolled back by itself, as it does on a full disk.
        let _ = self.run("ROLLBACK").await;
    }

    /// Commits so that a power cut cannot undo this or any earlier commit.
    pub async fn make_durable(&mut self) -> Result<()> {
        self.commit().await?;
        let log = self.path.with_extension("db-wal");
        Ok(std::fs::File::open(log)?.sync_data()?)
    }

    /// Moves the log into the database and empties it. False if a reader still needs it.
    async fn empty_log(&mut self) -> Result<bool> {
        let busy: i64 = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)")
            .fetch_one(&mut self.db)
            .await?;
        Ok(busy == 0)
    }

    /// Notes, with the deletions, that their traces must be overwritten.
    pub async fn ask_for_scrub(&mut self) -> Result<()> {
        self.set(Key::Scrub, Some(Scrub::Rewrite)).await
    }

    /// Overwrites those traces, if that is due. False if a reader keeps old pages alive for now.
    pub async fn finish_scrub(&mut self) -> Result<bool> {
        self.commit().await?;
        let Some(stage) = self.get(Key::Scrub).await? else {
            return Ok(true);
        };
        if Scrub::Rewrite == stage {
            self.run("VACUUM").await?;
            self.set(Key::Scrub, Some(Scrub::EmptyLog)).await?;
            self.commit().await?;
        }
        let emptied = self.empty_log().await?;
        if emptied {
            self.set(Key::Scrub, None::<Scrub>).await?;
        }
        self.commit().await.map(|()| emptied)
    }

    /// Writes a consistent copy into an empty file.
    pub async fn copy_into(&mut self, path: &str) -> Result<()> {
        sqlx::query("VACUUM INTO ?")
            .bind(path)
            .execute(&mut self.db)
            .await?;
        Ok(())
    }

    /// Closes a writer. A user who may only read cannot open a WAL database without its side files, and they survive
    /// only if a read-only connection is the last to close.
    pub async fn close(mut self) -> Result<()> {
        self.rollback().await;
        let last = Self::open_existing(&self.path).await?;
        // A failure here leaves the log in place, where the next start finds it.
        let _ = self.empty_log().await;
        self.db.close().await?;
        if let Some(last) = last {
            last.db.close().await?;
        }
        Ok(())
    }

    async fn run_built(&mut self, sql: String) -> Result<()> {
        sqlx::query(AssertSqlSafe(sql))
            .persistent(false)
            .execute(&mut self.db)
            .await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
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
