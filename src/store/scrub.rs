//! Overwrites the traces of erased reviews. SQLite leaves copies of rows in free pages, in the slack
//! of pages in use and in the log, so only rewriting the whole database is sure.

use serde::{Deserialize, Serialize};

use super::{Key, Result, Store};

/// The rewrite is made in a temporary file beside the database, and then copied back through the log.
const COPIES: u64 = 2;
/// Left free, so that the disk does not fill.
const MARGIN_BYTES: u64 = 2 << 20;

#[derive(PartialEq, Serialize, Deserialize)]
enum Stage {
    Rewrite,
    EmptyLog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scrubbed {
    Wholly,
    /// An open query keeps the old pages alive.
    HeldByReader,
    /// So many more bytes must be free first.
    ShortOfSpace(u64),
}

impl Store {
    /// How many more bytes a rewrite needs than the disk has free.
    pub async fn space_lacking_for_scrub(&mut self) -> Result<u64> {
        let size = "SELECT page_size * (page_count - freelist_count) \
                    FROM pragma_page_size, pragma_page_count, pragma_freelist_count";
        let size: i64 = sqlx::query_scalar(size).fetch_one(self.db().await?).await?;
        let disk = rustix::fs::statvfs(&self.path).map_err(std::io::Error::from)?;
        let free = disk.f_bavail * disk.f_frsize + self.log_bytes();
        Ok((COPIES * size as u64 + MARGIN_BYTES).saturating_sub(free))
    }

    /// Notes, in the transaction of the deletions, that their traces must be overwritten.
    pub async fn ask_for_scrub(&mut self) -> Result<()> {
        self.set(Key::Scrub, &Stage::Rewrite).await
    }

    pub async fn is_scrub_due(&mut self) -> Result<bool> {
        Ok(self.get::<Stage>(Key::Scrub).await?.is_some())
    }

    /// Overwrites those traces, if that is due.
    pub async fn scrub(&mut self) -> Result<Scrubbed> {
        self.commit().await?;
        let Some(stage) = self.get(Key::Scrub).await? else {
            return Ok(Scrubbed::Wholly);
        };
        if Stage::Rewrite == stage {
            if !self.empty_log().await? {
                return Ok(Scrubbed::HeldByReader);
            }
            match self.space_lacking_for_scrub().await? {
                0 => self.run("VACUUM").await?,
                bytes => return Ok(Scrubbed::ShortOfSpace(bytes)),
            }
            self.set(Key::Scrub, &Stage::EmptyLog).await?;
            self.commit().await?;
        }
        if !self.empty_log().await? {
            return Ok(Scrubbed::HeldByReader);
        }
        self.unset(Key::Scrub).await?;
        self.make_durable().await?;
        Ok(Scrubbed::Wholly)
    }
}
