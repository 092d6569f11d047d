//! Loads the ledger, and writes its changes.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use futures_util::TryStreamExt;
use sqlx::Row;

use super::bulk::{Binder, id_list};
use super::{Result, Store, StoreError};
use crate::ledger::{FACTS_PER_PAGE, Ledger, ReviewRow, Sighting, SourceId};
use crate::review::{Label, ReviewId};
use crate::signals::Fact;
use crate::text::Sketch;

const PER_REVIEW: usize = size_of::<Fact>() + size_of::<Sketch>();

/// Pages hold the bytes of the structs as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little") && PER_REVIEW == 104);

fn append<T: Pod>(list: &mut Vec<T>, bytes: &[u8]) {
    let before = list.len();
    list.resize(before + bytes.len() / size_of::<T>(), T::zeroed());
    let added: &mut [u8] = cast_slice_mut(&mut list[before..]);
    added.copy_from_slice(&bytes[..added.len()]);
}

fn bind_review(
    binder: &mut Binder,
    ReviewRow {
        id,
        source,
        record,
        review,
    }: ReviewRow,
    now: i64,
) {
    binder
        .bind(id.0)
        .bind(source.0)
        .bind(record as i64)
        .bind(now)
        .bind(review.source_id)
        .bind(review.site);
    binder
        .bind(review.author)
        .bind(review.posted.map(|posted| posted.to_string()))
        .bind(review.rating);
    binder
        .bind(review.verified)
        .bind(review.author_reviews)
        .bind(review.url)
        .bind(review.title)
        .bind(review.text);
}

impl Store {
    pub async fn load_ledger(&mut self) -> Result<Ledger> {
        let db = &mut self.db;
        let pages: i64 = sqlx::query_scalar("SELECT coalesce(max(page) + 1, 0) FROM fact_pages")
            .fetch_one(&mut *db)
            .await?;
        let mut ledger = Ledger::with_room_for(pages as usize * FACTS_PER_PAGE);
        let mut rows = sqlx::query("SELECT data FROM fact_pages ORDER BY page").fetch(&mut *db);
        while let Some(row) = rows.try_next().await? {
            let data: &[u8] = row.try_get(0)?;
            let (facts, sketches) = data.split_at(data.len() / PER_REVIEW * size_of::<Fact>());
            append(&mut ledger.facts, facts);
            append(&mut ledger.sketches, sketches);
        }
        drop(rows);
        for (page, data) in
            sqlx::query_as::<_, (i64, Vec<u8>)>("SELECT * FROM digest_pages ORDER BY page")
                .fetch_all(&mut *db)
                .await?
        {
            ledger
                .digests
                .resize(page as usize * crate::ledger::DIGESTS_PER_PAGE, 0);
            append(&mut ledger.digests, &data);
        }
        ledger.digests.resize(ledger.facts.len(), 0);

        let mut rows = sqlx::query_as::<_, (u32, i64, u32, u32, Option<String>, bool, bool)>(
            "SELECT * FROM sightings ORDER BY rowid",
        )
        .fetch(&mut *db);
        while let Some((source, record, review, count, label, first, stale)) =
            rows.try_next().await?
        {
            let label = label.as_deref().and_then(Label::from_word);
            let sighting = Sighting {
                record: record as u64,
                review: ReviewId(review),
                count,
                label,
                first,
                stale,
            };
            if sighting.positions().end > ledger.facts.len().min(ledger.sketches.len()) {
                return Err(StoreError::Damaged(format!("review {review} has no facts")));
            }
            ledger
                .sightings
                .entry(SourceId(source))
                .or_default()
                .push(sighting);
        }
        drop(rows);
        let rulings: Vec<(u32, String)> = sqlx::query_as("SELECT * FROM rulings")
            .fetch_all(&mut *db)
            .await?;
        ledger.rulings.extend(
            rulings
                .iter()
                .filter_map(|(id, label)| Some((ReviewId(*id), Label::from_word(label)?))),
        );
        let erased: Vec<i64> = sqlx::query_scalar("SELECT key FROM erased")
            .fetch_all(&mut *db)
            .await?;
        ledger
            .erased
            .extend(erased.into_iter().map(|key| key as u64));
        let items =
            "SELECT id, name, coalesce(digest, 0) FROM item_names LEFT JOIN item_totals USING (id)";
        for (id, name, digest) in sqlx::query_as::<_, (u32, String, u32)>(items)
            .fetch_all(db)
            .await?
        {
            ledger.items.insert(name, id);
            ledger.item_digests.insert(id, digest);
        }
        Ok(ledger)
    }

    /// Writes the ledger's queued changes into the open transaction.
    pub async fn write_changes(&mut self, ledger: &mut Ledger) -> Result<()> {
        self.begin().await?;
        let (changes, now) = (
            std::mem::take(&mut ledger.changes),
            jiff::Timestamp::now().as_second(),
        );
        self.write_rows(
            ("INSERT OR FAIL INTO reviews", 14, ""),
            changes.added,
            |b, row| bind_review(b, row, now),
        )
        .await?;
        let items: Vec<_> = changes
            .rewritten
            .iter()
            .map(|row| (row.id.0, ledger.facts[row.id.index()].item))
            .collect();
        let moved = ") AS new WHERE id = new.column1 AND item IS NOT new.column2";
        let update = ("UPDATE verdicts SET item = new.column2 FROM (", 2, moved);
        self.write_rows(update, items, |b, (id, item)| {
            _ = b.bind(id).bind((item != 0).then_some(item))
        })
        .await?;
        let correct = "ON CONFLICT (id) DO UPDATE SET record = coalesce(nullif(excluded.record, 0), record), \
            (source_id, site, author, posted, rating, verified, author_reviews, url, title, text) = \
            (excluded.source_id, excluded.site, excluded.author, excluded.posted, excluded.rating, excluded.verified, \
            excluded.author_reviews, excluded.url, excluded.title, excluded.text)";
        self.write_rows(
            ("INSERT INTO reviews", 14, correct),
            changes.rewritten,
            |b, row| bind_review(b, row, now),
        )
        .await?;
        let rehome = (
            "INSERT INTO reviews (id, source, record)",
            3,
            "ON CONFLICT (id) DO UPDATE SET source = excluded.source, record = excluded.record",
        );
        self.write_rows(rehome, changes.rehomed, |b, (id, source, record)| {
            _ = b.bind(id.0).bind(source.0).bind(record as i64)
        })
        .await?;
        self.write_rows(
            ("REPLACE INTO phrases", 2, ""),
            changes.phrases,
            |b, (id, text)| _ = b.bind(id.0).bind(text),
        )
        .await?;
        let unflagged = changes
            .phrases_dropped
            .iter()
            .filter(|id| !ledger.facts[id.index()].is_flagged())
            .map(|id| id.0);
        self.for_ids(
            "DELETE FROM phrases WHERE review IN (SELECT value FROM json_each(?))",
            unflagged,
        )
        .await?;
        let removed: Vec<u32> = changes.removed.iter().map(|id| id.0).collect();
        self.for_ids(
            "DELETE FROM reviews WHERE id IN (SELECT value FROM json_each(?))",
            removed.clone(),
        )
        .await?;
        self.delete_verdicts(removed).await?;
        self.write_rows(
            ("INSERT INTO item_names", 2, ""),
            changes.items,
            |b, (id, name)| _ = b.bind(id).bind(name),
        )
        .await?;
        let skip = |b: &mut Binder, (source, record, cause): (SourceId, u64, String)| {
            _ = b.bind(source.0).bind(record as i64).bind(cause)
        };
        self.write_rows(("REPLACE INTO skips", 3, ""), changes.skips, skip)
            .await?;
        self.write_sightings(ledger, changes.sightings, &changes.shortened)
            .await?;
        let ruling = |b: &mut Binder, (id, label): (ReviewId, Option<Label>)| {
            _ = b.bind(id.0).bind(label.map(Label::as_str))
        };
        if !changes.rulings.is_empty() {
            self.write_rows(("REPLACE INTO rulings", 2, ""), changes.rulings, ruling)
                .await?;
            self.run("DELETE FROM rulings WHERE label IS NULL").await?;
        }
        self.write_rows(("REPLACE INTO erased", 1, ""), changes.erased, |b, key| {
            _ = b.bind(key as i64)
        })
        .await?;
        let page = |b: &mut Binder, page: usize| {
            let range = page * FACTS_PER_PAGE..ledger.facts.len().min((page + 1) * FACTS_PER_PAGE);
            let parts: [&[u8]; 2] = [
                cast_slice(&ledger.facts[range.clone()]),
                cast_slice(&ledger.sketches[range]),
            ];
            b.bind(page as i64).bind(parts.concat());
        };
        self.write_rows(("REPLACE INTO fact_pages", 2, ""), changes.fact_pages, page)
            .await
    }

    /// A sighting's rowid is its source and its place in that source's list, so a changed tail is one range.
    async fn write_sightings(
        &mut self,
        ledger: &Ledger,
        changed: foldhash::HashMap<SourceId, usize>,
        shortened: &[SourceId],
    ) -> Result<()> {
        let rowid = |source: SourceId, at: usize| i64::from(source.0) << 32 | at as i64;
        let mut rows = Vec::new();
        for (source, unchanged) in changed {
            let sightings = &ledger.sightings[&source];
            rows.extend(
                sightings
                    .iter()
                    .enumerate()
                    .skip(unchanged)
                    .map(|(at, sighting)| (source, at, sighting)),
            );
            if shortened.contains(&source) {
                let tail = sqlx::query("DELETE FROM sightings WHERE rowid >= ? AND rowid < ?");
                tail.bind(rowid(source, sightings.len()))
                    .bind(rowid(SourceId(source.0 + 1), 0))
                    .execute(&mut self.db)
                    .await?;
            }
        }
        rows.sort_unstable_by_key(|&(source, at, _)| (source, at));
        let into = (
            "REPLACE INTO sightings (rowid, source, record, review, count, label, first, stale)",
            8,
            "",
        );
        self.write_rows(into, rows, |b, (source, at, sighting)| {
            b.bind(rowid(source, at))
                .bind(source.0)
                .bind(sighting.record as i64)
                .bind(sighting.review.0);
            b.bind(sighting.count)
                .bind(sighting.label.map(Label::as_str))
                .bind(sighting.first)
                .bind(sighting.stale);
        })
        .await
    }

    /// The first `limit` characters of each review's text, in the order of `ids`; empty where there is none.
    pub async fn texts(&mut self, ids: &[ReviewId], limit: u32) -> Result<Vec<String>> {
        let mut texts = Vec::with_capacity(ids.len());
        // One row for many reviews, because each row crosses a thread. No stored text holds a NUL.
        let sql = "SELECT CAST(group_concat(CASE WHEN octet_length(text) > ?2 THEN substr(text, 1, ?2) ELSE coalesce(text, '') END \
            || char(0), '') AS BLOB) FROM json_each(?1) j LEFT JOIN reviews r ON r.id = j.value";
        for chunk in ids.chunks(2000) {
            let list = id_list(&chunk.iter().map(|id| id.0).collect::<Vec<_>>());
            let row = sqlx::query(sql)
                .bind(list)
                .bind(limit)
                .fetch_one(&mut self.db)
                .await?;
            let joined = std::str::from_utf8(row.try_get(0)?)
                .map_err(|error| StoreError::Damaged(error.to_string()))?;
            texts.extend(joined.split_terminator('\0').map(String::from));
        }
        if texts.len() == ids.len() {
            Ok(texts)
        } else {
            Err(StoreError::Damaged("a text holds a NUL".into()))
        }
    }
}
