//! The reviews themselves, their earlier forms, and what the user has said of them.

use futures_util::TryStreamExt;
use sqlx::Row;

use super::bulk::{Binder, Rows};
use super::meta::to_json;
use super::{Result, Store, StoreError, now};
use crate::review::{Label, Review, ReviewId, SourceId};

const INSERT: Rows = Rows::new(
    "INSERT OR FAIL INTO reviews (id, source, record, ingested, source_id, site, author, author_id, \
     posted, rating, verified, author_reviews, url, title, text)",
);
const CORRECT: &str = "ON CONFLICT (id) DO UPDATE SET \
    record = CASE WHEN source = excluded.source AND excluded.record > 0 THEN excluded.record ELSE record END, \
    (source_id, site, author, author_id, posted, rating, verified, author_reviews, url, title, text) = \
    (excluded.source_id, excluded.site, excluded.author, excluded.author_id, excluded.posted, excluded.rating, \
     excluded.verified, excluded.author_reviews, excluded.url, excluded.title, excluded.text)";
const REFRESH: &str = "ON CONFLICT (id) DO UPDATE SET \
    source_id = coalesce(excluded.source_id, source_id), site = coalesce(excluded.site, site), \
    author = coalesce(excluded.author, author), author_id = coalesce(excluded.author_id, author_id), \
    posted = coalesce(excluded.posted, posted), rating = coalesce(excluded.rating, rating), \
    verified = coalesce(excluded.verified, verified), author_reviews = coalesce(excluded.author_reviews, author_reviews), \
    url = coalesce(excluded.url, url), title = coalesce(excluded.title, title), text = coalesce(excluded.text, text)";

/// Every table that holds something of a review, apart from its verdict.
const ERASE: [&str; 6] = [
    "DELETE FROM reviews WHERE id IN (SELECT value FROM json_each(?))",
    "DELETE FROM earlier_forms WHERE review IN (SELECT value FROM json_each(?))",
    "DELETE FROM notices WHERE review IN (SELECT value FROM json_each(?))",
    "DELETE FROM phrases WHERE review IN (SELECT value FROM json_each(?))",
    "DELETE FROM rulings WHERE review IN (SELECT value FROM json_each(?))",
    "DELETE FROM event_log WHERE review IN (SELECT value FROM json_each(?))",
];

pub struct ReviewRow {
    pub id: ReviewId,
    pub source: SourceId,
    /// In a correction, zero keeps the row's own.
    pub record: u64,
    pub review: Review,
}

/// How a record changes the row of a stored review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// The same file, read better: every field is replaced.
    Correct,
    /// Another record: a field that it lacks is kept.
    Refresh,
}

/// Who wrote a review, as read.
#[derive(sqlx::FromRow)]
pub struct Byline {
    pub id: u32,
    pub site: Option<String>,
    pub author: Option<String>,
    pub author_id: Option<String>,
}

fn bind(binder: &mut Binder, row: ReviewRow, ingested: i64) -> &mut Binder {
    let review = row.review;
    binder
        .bind(row.id.0)
        .bind(row.source.0)
        .bind(row.record as i64)
        .bind(ingested)
        .bind(review.source_id)
        .bind(review.site)
        .bind(review.author)
        .bind(review.author_id)
        .bind(review.posted.map(|posted| posted.to_string()))
        .bind(review.rating)
        .bind(review.verified)
        .bind(review.author_reviews)
        .bind(review.url)
        .bind(review.title)
        .bind(review.text)
}

impl Store {
    pub async fn add_reviews(&mut self, rows: Vec<ReviewRow>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let second = jiff::Timestamp::now().as_second();
        let moment = "INSERT OR IGNORE INTO moments VALUES (?1, strftime('%Y-%m-%dT%H:%M:%SZ', ?1, 'unixepoch'))";
        self.write(moment, |row| row.bind(second)).await?;
        self.write_rows(INSERT, rows, |binder, row| bind(binder, row, second))
            .await
    }

    pub async fn rewrite_reviews(&mut self, rewrite: Rewrite, rows: Vec<ReviewRow>) -> Result<()> {
        let statement = INSERT.then(match rewrite {
            Rewrite::Correct => CORRECT,
            Rewrite::Refresh => REFRESH,
        });
        self.write_rows(statement, rows, |binder, row| bind(binder, row, 0))
            .await
    }

    /// Names another file as the one where a review was first seen.
    pub async fn rehome(&mut self, review: ReviewId, source: SourceId, record: u64) -> Result<()> {
        let sql = "UPDATE reviews SET source = ?, record = ? WHERE id = ?";
        self.write(sql, |row| {
            row.bind(source.0).bind(record as i64).bind(review.0)
        })
        .await
    }

    /// The rating, title and text that a review has now.
    pub async fn form(&mut self, review: ReviewId) -> Result<Review> {
        let query =
            sqlx::query_as("SELECT rating, title, text FROM reviews WHERE id = ?").bind(review.0);
        let form = query.fetch_optional(self.db().await?).await?;
        let (rating, title, text) =
            form.ok_or_else(|| StoreError::Damaged(format!("review {review} is missing")))?;
        Ok(Review {
            rating,
            title,
            text,
            ..Review::default()
        })
    }

    /// Keeps an earlier form, once, and notes that the review was edited.
    pub async fn add_earlier_form(&mut self, review: ReviewId, form: Review) -> Result<()> {
        let keep = "INSERT INTO earlier_forms SELECT ?1, ?2, ?3, ?4, ?5 WHERE NOT EXISTS \
                    (SELECT 1 FROM earlier_forms WHERE review = ?1 AND (rating, title, text) IS (?3, ?4, ?5))";
        self.write(keep, |row| {
            row.bind(review.0)
                .bind(now())
                .bind(form.rating)
                .bind(form.title)
                .bind(form.text)
        })
        .await?;
        let note = "INSERT INTO notices (review, edited) VALUES (?, ?) \
                    ON CONFLICT (review) DO UPDATE SET edited = coalesce(edited, excluded.edited)";
        self.write(note, |row| row.bind(review.0).bind(now())).await
    }

    pub async fn is_earlier_form(&mut self, review: ReviewId, form: &Review) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM earlier_forms WHERE review = ? AND (rating, title, text) IS (?, ?, ?))";
        let query = sqlx::query_scalar(sql)
            .bind(review.0)
            .bind(form.rating)
            .bind(&form.title)
            .bind(&form.text);
        Ok(query.fetch_one(self.db().await?).await?)
    }

    pub async fn earlier_texts(&mut self, reviews: &[ReviewId]) -> Result<Vec<(ReviewId, String)>> {
        let sql = "SELECT review, text FROM earlier_forms WHERE review IN (SELECT value FROM json_each(?)) AND text NOT NULL";
        let rows: Vec<(u32, String)> = sqlx::query_as(sql)
            .bind(to_json(&reviews))
            .fetch_all(self.db().await?)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(review, text)| (ReviewId(review), text))
            .collect())
    }

    pub async fn set_removed(&mut self, reviews: &[ReviewId], removed: bool) -> Result<()> {
        let statement = Rows::new("INSERT INTO notices (review, removed)")
            .then("ON CONFLICT (review) DO UPDATE SET removed = excluded.removed");
        self.write_rows(statement, reviews, |row, review| {
            row.bind(review.0).bind(removed.then(now))
        })
        .await
    }

    /// `None` drops a review's phrases. Of several entries for one review, the last counts.
    pub async fn write_phrases(&mut self, phrases: Vec<(ReviewId, Option<String>)>) -> Result<()> {
        let statement = Rows::new("REPLACE INTO phrases (review, phrases)");
        let dropped = phrases.iter().filter(|(_, phrases)| phrases.is_none());
        let dropped: Vec<ReviewId> = dropped.map(|&(review, _)| review).collect();
        self.write_rows(statement, phrases, |row, (review, phrases)| {
            row.bind(review.0).bind(phrases)
        })
        .await?;
        let delete = "DELETE FROM phrases WHERE review IN (SELECT value FROM json_each(?)) AND phrases IS NULL";
        self.write_for(delete, &dropped).await
    }

    pub async fn write_rulings(&mut self, rulings: &[(ReviewId, Option<Label>)]) -> Result<()> {
        let statement = Rows::new("REPLACE INTO rulings (review, label)");
        self.write_rows(statement, rulings, |row, (review, label)| {
            row.bind(review.0).bind(label.map(Label::as_str))
        })
        .await?;
        self.write("DELETE FROM rulings WHERE label IS NULL", |none| none)
            .await
    }

    /// Those of the reviews from `first` to `last`.
    pub async fn rulings(
        &mut self,
        first: ReviewId,
        last: ReviewId,
    ) -> Result<foldhash::HashMap<ReviewId, Label>> {
        let query =
            sqlx::query_as("SELECT review, label FROM rulings WHERE review BETWEEN ? AND ?");
        let rows: Vec<(u32, String)> = query
            .bind(first.0)
            .bind(last.0)
            .fetch_all(self.db().await?)
            .await?;
        let ruling =
            |(review, label): &(u32, String)| Some((ReviewId(*review), Label::from_word(label)?));
        Ok(rows.iter().filter_map(ruling).collect())
    }

    /// Hands over every stored review, shown in the views or not, that was posted before a day or,
    /// having no date, arrived before it.
    pub async fn for_bylines(
        &mut self,
        before: Option<&str>,
        mut each: impl FnMut(Byline),
    ) -> Result<()> {
        let sql = "SELECT id, site, author, author_id FROM reviews WHERE ?1 IS NULL \
                   OR substr(coalesce(posted || '-31', date(ingested, 'unixepoch')), 1, 10) < ?1";
        let mut rows = sqlx::query_as(sql).bind(before).fetch(self.db().await?);
        while let Some(byline) = rows.try_next().await? {
            each(byline);
        }
        Ok(())
    }

    /// Those that a file added and that are in no view, as it has since stopped giving them.
    pub async fn hidden_reviews_of(&mut self, source: SourceId) -> Result<Vec<u32>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM reviews WHERE source = ? AND id NOT IN (SELECT id FROM verdicts)",
        );
        Ok(query.bind(source.0).fetch_all(self.db().await?).await?)
    }

    /// Deletes reviews, and keeps hashes by which they are refused from now on.
    pub async fn erase_reviews(
        &mut self,
        reviews: &[ReviewId],
        tombstones: Vec<u64>,
    ) -> Result<()> {
        for sql in ERASE {
            self.write_for(sql, reviews).await?;
        }
        let statement = Rows::new("REPLACE INTO erased (key)");
        self.write_rows(statement, tombstones, |row, key| row.bind(key as i64))
            .await
    }

    pub async fn has_tombstones(&mut self) -> Result<bool> {
        let any = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM erased)");
        Ok(any.fetch_one(self.db().await?).await?)
    }

    /// Those of `keys` that belong to erased reviews.
    pub async fn tombstones_among(
        &mut self,
        keys: impl Iterator<Item = u64>,
    ) -> Result<foldhash::HashSet<u64>> {
        let keys: Vec<i64> = keys.map(|key| key as i64).collect();
        let sql = "SELECT key FROM erased WHERE key IN (SELECT value FROM json_each(?))";
        let found: Vec<i64> = sqlx::query_scalar(sql)
            .bind(to_json(&keys))
            .fetch_all(self.db().await?)
            .await?;
        Ok(found.into_iter().map(|key| key as u64).collect())
    }

    /// The first `limit` characters of each review's text, in the order of `ids`; empty for none.
    pub async fn texts(&mut self, ids: &[ReviewId], limit: u32) -> Result<Vec<String>> {
        const PER_ROW: usize = 2000;
        let damaged = |why: &str| StoreError::Damaged(format!("a text {why}"));
        let mut texts = Vec::with_capacity(ids.len());
        // One row for many reviews, because each row crosses a thread. No stored text holds a NUL.
        let sql = "SELECT CAST(group_concat(CASE WHEN octet_length(text) > ?2 THEN substr(text, 1, ?2) \
                   ELSE coalesce(text, '') END || char(0), '') AS BLOB) \
                   FROM json_each(?1) j LEFT JOIN reviews r ON r.id = j.value";
        for chunk in ids.chunks(PER_ROW) {
            let row = sqlx::query(sql)
                .bind(to_json(&chunk))
                .bind(limit)
                .fetch_one(self.db().await?)
                .await?;
            let joined =
                std::str::from_utf8(row.try_get(0)?).map_err(|_| damaged("is not UTF-8"))?;
            texts.extend(joined.split_terminator('\0').map(String::from));
        }
        if texts.len() == ids.len() {
            Ok(texts)
        } else {
            Err(damaged("holds a NUL"))
        }
    }
}
