//! What is known of each input file.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::meta::{from_json, to_json};
use super::{Result, Store};
use crate::formats::{Position, Witness};
use crate::inbox::Stamp;
use crate::ledger::SourceId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[sqlx(rename_all = "lowercase")]
pub enum FileState {
    #[default]
    Reading,
    Done,
    Partial,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "lowercase")]
pub enum Location {
    #[default]
    Inbox,
    Archive,
    Gone,
    /// Another file has taken its path.
    Replaced,
}

/// Stored as JSON; a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracking {
    /// Only where the path is not UTF-8.
    raw_path: Option<Vec<u8>>,
    pub stamp: Stamp,
    pub fingerprint: u64,
    /// A digest of the settings and the label folder it was read under.
    pub plan: u64,
    /// It lies in one of the label folders.
    pub labelled: bool,
    pub position: Position,
    pub witnesses: Vec<Witness>,
    /// It failed for a reason outside itself, such as permissions, and is tried again unchanged.
    pub unreadable: bool,
    /// Seconds since 1970; zero until a reading has come to its end.
    pub finished: i64,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub id: SourceId,
    /// Under the inbox.
    pub path: PathBuf,
    pub state: FileState,
    pub error: Option<String>,
    pub note: Option<String>,
    pub location: Location,
    /// Under the archive.
    pub archived: Option<String>,
    pub published: bool,
    pub tracking: Tracking,
}

impl Source {
    pub fn new(id: SourceId, path: &Path) -> Self {
        let (state, location, tracking) = Default::default();
        Self {
            id,
            path: path.into(),
            state,
            error: None,
            note: None,
            location,
            archived: None,
            published: false,
            tracking,
        }
    }

    /// The path as the views show it, with bytes that are not UTF-8 spelled `\xE9`.
    pub fn display(path: &Path) -> String {
        let spell = |chunk: std::str::Utf8Chunk| {
            chunk
                .invalid()
                .iter()
                .fold(chunk.valid().to_owned(), |text, byte| {
                    format!("{text}\\x{byte:02X}")
                })
        };
        path.as_os_str()
            .as_bytes()
            .utf8_chunks()
            .map(spell)
            .collect()
    }
}

/// A row of the `files` view.
#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct FileRow {
    pub path: String,
    pub state: FileState,
    pub added: i64,
    pub repeated: i64,
    pub skipped: i64,
    pub error: Option<String>,
}

impl Store {
    pub async fn load_sources(&mut self) -> Result<Vec<Source>> {
        type Columns = (
            u32,
            String,
            FileState,
            Option<String>,
            Option<String>,
            Location,
            Option<String>,
            bool,
            String,
        );
        let sql = "SELECT id, path, state, error, note, location, archived, published, tracking FROM sources ORDER BY id";
        let source =
            |(id, path, state, error, note, location, archived, published, tracking): Columns| {
                let mut tracking: Tracking = from_json(&tracking)?;
                let path = tracking
                    .raw_path
                    .take()
                    .map_or(path.into(), |raw| OsString::from_vec(raw).into());
                Ok(Source {
                    id: SourceId(id),
                    path,
                    state,
                    error,
                    note,
                    location,
                    archived,
                    published,
                    tracking,
                })
            };
        sqlx::query_as(sql)
            .fetch_all(&mut self.db)
            .await?
            .into_iter()
            .map(source)
            .collect()
    }

    pub async fn write_sources(&mut self, sources: Vec<&Source>) -> Result<()> {
        self.begin().await?;
        let now = format!("{:.0}", jiff::Timestamp::now());
        self.write_rows(("REPLACE INTO sources", 10, ""), sources, |b, source| {
            let raw_path = source
                .path
                .to_str()
                .is_none()
                .then(|| source.path.as_os_str().as_bytes().to_vec());
            b.bind(source.id.0)
                .bind(Source::display(&source.path))
                .bind(source.state)
                .bind(&source.error)
                .bind(&source.note);
            b.bind(source.location)
                .bind(&source.archived)
                .bind(source.published)
                .bind(&now);
            b.bind(to_json(&Tracking {
                raw_path,
                ..source.tracking.clone()
            }));
        })
        .await
    }

    /// Forgets the skipped records after `kept`, which are about to be read again.
    pub async fn drop_skips(&mut self, source: SourceId, kept: u64) -> Result<()> {
        self.begin().await?;
        let query = sqlx::query("DELETE FROM skips WHERE source = ? AND record > ?")
            .bind(source.0)
            .bind(kept as i64);
        query.execute(&mut self.db).await?;
        Ok(())
    }

    /// The rows of these paths, in order of path.
    pub async fn files(&mut self, paths: &[String]) -> Result<Vec<FileRow>> {
        let sql = "SELECT path, state, added, repeated, skipped, error FROM files WHERE path IN (SELECT value FROM json_each(?)) ORDER BY path";
        Ok(sqlx::query_as(sql)
            .bind(to_json(&paths))
            .fetch_all(&mut self.db)
            .await?)
    }

    /// The failed files that are still in the inbox, each with its message.
    pub async fn failed_files(&mut self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT path, error FROM sources WHERE state = 'failed' AND location = 'inbox' ORDER BY path";
        Ok(sqlx::query_as(sql).fetch_all(&mut self.db).await?)
    }

    /// The finished files of the inbox, as JSON pairs of path and size, in one row for speed.
    pub async fn finished_sizes(&mut self) -> Result<foldhash::HashMap<String, u64>> {
        let sql = "SELECT json_group_object(path, tracking ->> '$.stamp.size') FROM sources \
            WHERE location = 'inbox' AND published AND state <> 'reading'";
        from_json(
            &sqlx::query_scalar::<_, String>(sql)
                .fetch_one(&mut self.db)
                .await?,
        )
    }
}
