//! All the SQL. One process writes at a time; any number may read.
//!
//! Writes are queued in the open transaction, and begin one if there is none. A read sees every
//! write queued before it.

mod analyst;
mod annotations;
mod blob;
mod bulk;
mod checkpoints;
mod error;
mod events;
mod evidence;
mod filter;
mod indexes;
mod items;
mod listings;
mod meta;
mod models;
mod open;
mod pages;
mod pipe;
mod queue;
mod report;
mod reviews;
mod scrub;
mod sightings;
mod sources;
mod table;
mod upgrade;
mod verdicts;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use sqlx::SqliteConnection;

pub use analyst::{StoredReview, StoredSignal};
pub use annotations::Annotation;
pub use error::{Result, StoreError};
pub use events::{Event, EventKind};
pub use filter::Filter;
pub use indexes::Index;
pub use items::StoredIncident;
pub use listings::{Listed, NewItem, NewListing};
pub use meta::Key;
pub use models::{NewRun, RunState, StoredModel};
pub use pages::FACTS_PER_PAGE;
pub use queue::FlagCounts;
pub use report::{CopyRow, DayRow, IncidentRow, ItemRow, Totals};
pub use reviews::{Byline, ReviewRow, Rewrite};
pub use scrub::Scrubbed;
pub use sightings::{Claim, Sighting};
pub use sources::{FileRow, FileState, Location, Source, Tracking};
pub use table::{Cell, Listing};
pub use upgrade::OldReview;
pub use verdicts::{Weighed, rounded};

/// A transaction that has lasted this long is sent to the disk as it grows.
const LONG_WRITE: Duration = Duration::from_millis(100);
/// A writer that never pauses keeps the log from starting over, so past this size it waits for that.
const LONGEST_LOG_BYTES: u64 = 96 << 20;

pub struct Store {
    pipe: pipe::Pipe,
    path: PathBuf,
    /// When the open transaction began.
    transaction: Option<Instant>,
    /// Only a writer has them.
    checkpoints: Option<checkpoints::Checkpoints>,
}

/// The present time as the views show it.
fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

impl Store {
    /// Waits for the queued writes. What a slow one has written goes to the disk meanwhile.
    async fn db(&mut self) -> Result<&mut SqliteConnection> {
        if let Some(checkpoints) = &mut self.checkpoints {
            loop {
                match tokio::time::timeout(checkpoints::APART, self.pipe.connection()).await {
                    Ok(drained) => break drained.map(drop)?,
                    Err(_) => checkpoints.nudge(true).await,
                }
            }
        }
        self.pipe.connection().await
    }

    async fn run(&mut self, sql: &'static str) -> Result<()> {
        sqlx::query(sql).execute(self.db().await?).await?;
        Ok(())
    }

    pub async fn begin(&mut self) -> Result<()> {
        match (self.transaction, &mut self.checkpoints) {
            (None, _) => {
                self.run("BEGIN IMMEDIATE").await?;
                self.transaction = Some(Instant::now());
            }
            (Some(began), Some(checkpoints)) if began.elapsed() > LONG_WRITE => {
                checkpoints.nudge(true).await
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes all later reads see one moment.
    pub async fn snapshot(&mut self) -> Result<()> {
        self.run("BEGIN").await
    }

    pub async fn commit(&mut self) -> Result<()> {
        if self.transaction.is_none() {
            return Ok(());
        }
        self.end_transaction().await?;
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.nudge(false).await;
        }
        if self.log_bytes() > LONGEST_LOG_BYTES {
            self.wait_for_checkpoint().await;
            self.run("PRAGMA wal_checkpoint(PASSIVE)").await?;
        }
        Ok(())
    }

    /// Commits, and has the log moved while the next transaction runs, however long the log is.
    pub async fn commit_and_go_on(&mut self) -> Result<()> {
        self.end_transaction().await?;
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.start(false).await;
        }
        Ok(())
    }

    async fn end_transaction(&mut self) -> Result<()> {
        if self.transaction.is_some() {
            self.run("COMMIT").await?;
            self.transaction = None;
        }
        Ok(())
    }

    async fn wait_for_checkpoint(&mut self) {
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.wait().await;
        }
    }

    pub async fn rollback(&mut self) {
        self.transaction = None;
        // A queued write may have failed, and SQLite may have rolled back by itself, as on a full disk.
        let _ = self.db().await;
        let _ = self.run("ROLLBACK").await;
    }

    /// Commits so that a power cut cannot undo this or any earlier commit.
    pub async fn make_durable(&mut self) -> Result<()> {
        self.commit().await?;
        Ok(std::fs::File::open(self.log_path())?.sync_data()?)
    }

    fn log_path(&self) -> PathBuf {
        self.path.with_extension("db-wal")
    }

    /// The size of the write-ahead log, which cannot shrink while a reader holds an old snapshot.
    pub fn log_bytes(&self) -> u64 {
        self.log_path().metadata().map_or(0, |log| log.len())
    }

    /// Writes a consistent copy into an empty file.
    pub async fn copy_into(&mut self, path: &str) -> Result<()> {
        sqlx::query("VACUUM INTO ?")
            .bind(path)
            .execute(self.db().await?)
            .await?;
        Ok(())
    }
}
