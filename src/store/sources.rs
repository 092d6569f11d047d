//! What is known of each input file.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sqlx::sqlite::SqliteRow;
use sqlx::{FromRow, Row};

use super::bulk::Rows;
use super::meta::{from_json, to_json};
use super::{Result, Store, now};
use crate::formats::{FileOptions, Position, Witness};
use crate::inbox::Stamp;
use crate::review::SourceId;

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
    /// When the file was created, where the file system and the format say.
    pub born: Option<SystemTime>,
    /// Of both ends of the file.
    pub fingerprint: u64,
    /// Of the whole file. Format 1 kept none.
    pub hash: Option<u64>,
    /// A digest of the reader, the settings and the label folder it was read under.
    pub plan: u64,
    /// Those settings. Format 1 kept none, unless they were the defaults.
    pub options: Option<FileOptions>,
    /// It failed under them, or gave fewer reviews than before.
    pub options_lost_reviews: bool,
    pub position: Position,
    pub witnesses: Vec<Witness>,
    /// It changed while it was read, so that reading may have missed its end.
    pub disturbed: bool,
    /// Its last record has no line end, and may be only the beginning of one.
    pub ends_open: bool,
    /// It has come to its path since it was last read to the end, and may be a label file moved there.
    pub has_arrived: bool,
    /// Some of its records are short and anonymous.
    pub has_guests: bool,
    /// It repeated reviews from other files, and has yet to be searched for those that it lacks.
    pub is_rescrape: bool,
    /// It failed for a reason outside itself, such as permissions, and is tried again unchanged.
    pub unreadable: bool,
    /// Seconds since 1970; zero until a reading has come to its end.
    pub finished: i64,
}

/// One version of one input file.
#[derive(Clone, Debug, Default)]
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
    /// Its reviews have their verdicts.
    pub published: bool,
    /// When the file was, in seconds since 1970; zero if its date lay in the future.
    pub written: i64,
    /// It lies in one of the label folders.
    pub labelled: bool,
    /// It was moved or edited into another source, whose labels count instead.
    pub superseded: bool,
    pub tracking: Tracking,
}

impl Source {
    /// The path as the views show it, with bytes that are not UTF-8 spelled `\xE9`.
    pub fn display(path: &Path) -> String {
        let mut text = String::new();
        for chunk in path.as_os_str().as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
        }
        text
    }
}

impl FromRow<'_, SqliteRow> for Source {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        let tracking = serde_json::from_str(row.try_get("tracking")?);
        let mut tracking: Tracking = tracking.map_err(|error| sqlx::Error::ColumnDecode {
            index: "tracking".into(),
            source: error.into(),
        })?;
        let path = match tracking.raw_path.take() {
            Some(raw) => OsString::from_vec(raw).into(),
            None => row.try_get::<String, _>("path")?.into(),
        };
        Ok(Self {
            id: SourceId(row.try_get("id")?),
            path,
            state: row.try_get("state")?,
            error: row.try_get("error")?,
            note: row.try_get("note")?,
            location: row.try_get("location")?,
            archived: row.try_get("archived")?,
            published: row.try_get("published")?,
            written: row.try_get("written")?,
            labelled: row.try_get("labelled")?,
            superseded: row.try_get("superseded")?,
            tracking,
        })
    }
}

/// A row of the `files` view, and what was found among its reviews.
#[derive(Clone, Debug, Serialize, Deserialize, FromRow)]
pub struct FileRow {
    pub path: String,
    pub state: FileState,
    pub added: i64,
    pub repeated: i64,
    pub skipped: i64,
    pub error: Option<String>,
    #[sqlx(default)]
    pub likely_fake: i64,
    #[sqlx(default)]
    pub suspicious: i64,
    #[sqlx(default)]
    pub incidents: i64,
}

impl Store {
    async fn sources_where(&mut self, sql: &'static str, list: String) -> Result<Vec<Source>> {
        Ok(sqlx::query_as(sql)
            .bind(list)
            .fetch_all(self.db().await?)
            .await?)
    }

    /// Those in the inbox, and those that left it before their reviews had verdicts.
    pub async fn open_sources(&mut self) -> Result<Vec<Source>> {
        let query =
            sqlx::query_as("SELECT * FROM sources WHERE location = 'inbox' OR published = 0");
        Ok(query.fetch_all(self.db().await?).await?)
    }

    pub async fn last_source(&mut self) -> Result<SourceId> {
        let last = sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM sources");
        Ok(SourceId(last.fetch_one(self.db().await?).await?))
    }

    pub async fn sources(&mut self, ids: &[SourceId]) -> Result<Vec<Source>> {
        let sql = "SELECT * FROM sources WHERE id IN (SELECT value FROM json_each(?))";
        self.sources_where(sql, to_json(&ids)).await
    }

    /// Every version of the file at a path, as the views spell it.
    pub async fn versions_at(&mut self, path: &str) -> Result<Vec<Source>> {
        self.sources_where("SELECT * FROM sources WHERE path = ?", path.into())
            .await
    }

    /// The newest few versions that have left one of these paths, or had one of these inodes.
    pub async fn departed_sources(
        &mut self,
        paths: &[String],
        inodes: &[i64],
    ) -> Result<Vec<Source>> {
        let sql = "SELECT * FROM sources WHERE +location <> 'inbox' AND id IN ( \
            SELECT s.id FROM json_each(?1, '$[0]') j CROSS JOIN sources s \
            WHERE s.id IN (SELECT id FROM sources WHERE path = j.value ORDER BY id DESC LIMIT 3) \
            UNION SELECT (SELECT max(id) FROM sources WHERE inode = j.value) FROM json_each(?1, '$[1]') j)";
        self.sources_where(sql, to_json(&(paths, inodes))).await
    }

    pub async fn has_departed_label_files(&mut self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sources \
                   WHERE location IN ('archive', 'gone', 'replaced') AND labelled = 1 AND superseded = 0)";
        Ok(sqlx::query_scalar(sql).fetch_one(self.db().await?).await?)
    }

    pub async fn write_sources(&mut self, sources: Vec<&Source>) -> Result<()> {
        let statement = Rows::new(
            "REPLACE INTO sources (id, path, state, error, note, location, archived, published, updated, \
             inode, written, labelled, superseded, tracking)",
        );
        let updated = now();
        self.write_rows(statement, sources, |row, source| {
            let mut tracking = source.tracking.clone();
            if source.path.to_str().is_none() {
                tracking.raw_path = Some(source.path.as_os_str().as_bytes().to_vec());
            }
            row.bind(source.id.0)
                .bind(Source::display(&source.path))
                .bind(source.state)
                .bind(&source.error)
                .bind(&source.note)
                .bind(source.location)
                .bind(&source.archived)
                .bind(source.published)
                .bind(&updated)
                .bind(tracking.stamp.inode as i64)
                .bind(source.written)
                .bind(source.labelled)
                .bind(source.superseded)
                .bind(to_json(&tracking))
        })
        .await
    }

    /// The rows of these paths, in order of path. Labelled reviews count as no flags.
    pub async fn files(&mut self, paths: &[String]) -> Result<Vec<FileRow>> {
        let sql = "SELECT path, state, added, repeated, skipped, error FROM files \
                   WHERE path IN (SELECT value FROM json_each(?)) ORDER BY path";
        let mut files: Vec<FileRow> = sqlx::query_as(sql)
            .bind(to_json(&paths))
            .fetch_all(self.db().await?)
            .await?;
        let sql = "SELECT s.path, sum(v.verdict = 3), sum(v.verdict = 2), count(DISTINCT v.incident) \
                   FROM sources s CROSS JOIN sightings g ON g.source = s.id \
                   CROSS JOIN verdicts v ON v.id BETWEEN g.review AND g.review + g.count - 1 \
                   WHERE s.path IN (SELECT value FROM json_each(?)) AND s.location <> 'replaced' AND g.stale = 0 \
                   AND v.verdict >= 2 AND v.label IS NULL GROUP BY s.path";
        let flags = sqlx::query_as::<_, (String, i64, i64, i64)>(sql).bind(to_json(&paths));
        for (path, likely_fake, suspicious, incidents) in flags.fetch_all(self.db().await?).await? {
            if let Ok(at) = files.binary_search_by(|file| file.path.cmp(&path)) {
                files[at].likely_fake = likely_fake;
                files[at].suspicious = suspicious;
                files[at].incidents = incidents;
            }
        }
        Ok(files)
    }

    /// The failed files that are still in the inbox, each with its message.
    pub async fn failed_files(&mut self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT path, error FROM sources WHERE state = 'failed' AND location = 'inbox' ORDER BY path";
        Ok(sqlx::query_as(sql).fetch_all(self.db().await?).await?)
    }

    /// The size of each finished file of the inbox, by path. It is fetched as one row, for speed.
    pub async fn finished_sizes(&mut self) -> Result<foldhash::HashMap<String, u64>> {
        let sql = "SELECT json_group_object(path, tracking ->> '$.stamp.size') FROM sources \
                   WHERE location = 'inbox' AND published AND state <> 'reading'";
        from_json(
            &sqlx::query_scalar::<_, String>(sql)
                .fetch_one(self.db().await?)
                .await?,
        )
    }
}
