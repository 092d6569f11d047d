//! Which record of which file is which review, and which records were skipped.

use roaring::RoaringBitmap;
use sqlx::sqlite::SqliteRow;
use sqlx::{FromRow, Row};

use super::bulk::{Rows, id_runs};
use super::{Location, Result, Store};
use crate::review::{Label, ReviewId, SourceId};

/// Consecutive records of a file that are consecutive reviews.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub source: SourceId,
    pub record: u64,
    pub review: ReviewId,
    pub count: u32,
    pub label: Option<Label>,
    /// These records added their reviews.
    pub first: bool,
    /// From an earlier reading of the file, and dropped when the present one finishes.
    pub stale: bool,
}

impl Sighting {
    /// The `records` view and [`Store::claims`] rely on this bound.
    pub const MAX_COUNT: u32 = 256;

    pub fn reviews(&self) -> std::ops::Range<u32> {
        self.review.0..self.review.0 + self.count
    }

    pub fn reviews_of<'a>(sightings: impl IntoIterator<Item = &'a Self>) -> RoaringBitmap {
        let mut reviews = RoaringBitmap::new();
        for sighting in sightings {
            reviews.insert_range(sighting.reviews());
        }
        reviews
    }
}

impl FromRow<'_, SqliteRow> for Sighting {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        Ok(Self {
            source: SourceId(row.try_get("source")?),
            record: row.try_get("record")?,
            review: ReviewId(row.try_get("review")?),
            count: row.try_get("count")?,
            label: row
                .try_get::<Option<&str>, _>("label")?
                .and_then(Label::from_word),
            first: row.try_get("first")?,
            stale: row.try_get("stale")?,
        })
    }
}

/// A sighting, and what matters of its file.
#[derive(Clone, Copy, Debug, FromRow)]
pub struct Claim {
    #[sqlx(flatten)]
    pub sighting: Sighting,
    pub location: Location,
    pub labelled: bool,
    pub superseded: bool,
    pub written: i64,
}

impl Store {
    pub async fn add_sightings(&mut self, sightings: &[Sighting]) -> Result<()> {
        let statement =
            Rows::new("INSERT INTO sightings (source, record, review, count, label, first, stale)");
        self.write_rows(statement, sightings, |row, sighting| {
            row.bind(sighting.source.0)
                .bind(sighting.record as i64)
                .bind(sighting.review.0)
                .bind(sighting.count)
                .bind(sighting.label.map(Label::as_str))
                .bind(sighting.first)
                .bind(sighting.stale)
        })
        .await
    }

    /// In order of record.
    pub async fn sightings(&mut self, source: SourceId) -> Result<Vec<Sighting>> {
        let query = sqlx::query_as("SELECT * FROM sightings WHERE source = ? ORDER BY record")
            .bind(source.0);
        Ok(query.fetch_all(self.db().await?).await?)
    }

    /// The records after `kept` are about to be read again: their sightings go stale, and their
    /// skips are forgotten.
    pub async fn reopen_records(&mut self, source: SourceId, kept: u64) -> Result<()> {
        const STEPS: [&str; 4] = [
            "INSERT INTO sightings SELECT source, ?2 + 1, review + ?2 + 1 - record, record + count - ?2 - 1, label, first, 1 \
             FROM sightings WHERE source = ?1 AND record BETWEEN ?2 - 255 AND ?2 AND record + count > ?2 + 1 AND stale = 0",
            "UPDATE sightings SET count = ?2 + 1 - record \
             WHERE source = ?1 AND record BETWEEN ?2 - 255 AND ?2 AND record + count > ?2 + 1 AND stale = 0",
            "UPDATE sightings SET stale = 1 WHERE source = ?1 AND record > ?2",
            "DELETE FROM skips WHERE source = ?1 AND record > ?2",
        ];
        for sql in STEPS {
            self.write(sql, |row| row.bind(source.0).bind(kept as i64))
                .await?;
        }
        Ok(())
    }

    pub async fn drop_stale_sightings(&mut self, source: SourceId) -> Result<()> {
        let sql = "DELETE FROM sightings WHERE source = ? AND stale = 1";
        self.write(sql, |row| row.bind(source.0)).await
    }

    pub async fn add_skips(&mut self, skips: Vec<(SourceId, u64, String)>) -> Result<()> {
        let statement = Rows::new("REPLACE INTO skips (source, record, cause)");
        self.write_rows(statement, skips, |row, (source, record, cause)| {
            row.bind(source.0).bind(record as i64).bind(cause)
        })
        .await
    }

    /// Every sighting that holds one of these reviews, which are in order.
    pub async fn claims(&mut self, reviews: &[ReviewId]) -> Result<Vec<Claim>> {
        let sql = "SELECT g.*, location, labelled, superseded, written FROM sightings g JOIN sources s ON s.id = g.source \
                   WHERE g.rowid IN (SELECT h.rowid FROM json_each(?) j CROSS JOIN sightings h \
                   WHERE h.review BETWEEN (j.value ->> 0) - 255 AND j.value ->> 1 AND h.review + h.count > j.value ->> 0)";
        Ok(sqlx::query_as(sql)
            .bind(id_runs(reviews))
            .fetch_all(self.db().await?)
            .await?)
    }
}
