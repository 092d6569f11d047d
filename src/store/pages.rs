//! The tables of blobs: pages of facts, the facts that changed reviews are still filed under, and the
//! leaves of the sorted indexes.

use std::ops::RangeInclusive;

use bytemuck::Pod;
use futures_util::TryStreamExt;
use sqlx::Row;

use super::bulk::Rows;
use super::meta::{from_json, to_json};
use super::{Result, Store, StoreError, blob};
use crate::review::ReviewId;
use crate::signals::Fact;

/// So many facts just fit a page of the database.
pub const FACTS_PER_PAGE: usize = 126;

const _: () = assert!(size_of::<Fact>() == 128);

impl Store {
    /// Runs a query for a key and a blob, and hands each blob over unopened.
    async fn for_blobs(
        &mut self,
        sql: &'static str,
        keys: String,
        mut each: impl FnMut(i64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut rows = sqlx::query(sql).bind(keys).fetch(self.db().await?);
        while let Some(row) = rows.try_next().await? {
            each(row.try_get(0)?, row.try_get(1)?)?;
        }
        Ok(())
    }

    /// Hands over each of these pages, in the order given.
    pub async fn for_fact_pages(
        &mut self,
        pages: &[u32],
        mut each: impl FnMut(u32, Vec<Fact>),
    ) -> Result<()> {
        if pages.is_empty() {
            return Ok(());
        }
        let sql = "SELECT j.value, coalesce(data, x'') FROM json_each(?) j LEFT JOIN fact_pages ON page = j.value";
        self.for_blobs(sql, to_json(&pages), |page, sealed| {
            let mut facts = Vec::with_capacity(FACTS_PER_PAGE);
            blob::open(sealed, &mut facts)?;
            each(page as u32, facts);
            Ok(())
        })
        .await
    }

    /// The highest review id given out.
    pub async fn last_review(&mut self) -> Result<u32> {
        let last = sqlx::query_scalar("SELECT max(page) FROM fact_pages");
        let page: Option<u32> = last.fetch_one(self.db().await?).await?;
        let mut count = 0;
        self.for_fact_pages(page.as_slice(), |page, facts| {
            count = page as usize * FACTS_PER_PAGE + facts.len()
        })
        .await?;
        Ok(count as u32)
    }

    pub async fn write_fact_pages(&mut self, pages: Vec<(u32, &[Fact])>) -> Result<()> {
        let statement = Rows::new("REPLACE INTO fact_pages (page, data)").large();
        self.write_rows(statement, pages, |row, (page, facts)| {
            row.bind(page).bind(blob::seal(facts))
        })
        .await
    }

    pub async fn write_retractions(&mut self, facts: Vec<(ReviewId, Fact)>) -> Result<()> {
        let statement = Rows::new("REPLACE INTO retractions (review, data)");
        self.write_rows(statement, facts, |row, (review, fact)| {
            row.bind(review.0).bind(blob::seal(&[fact]))
        })
        .await
    }

    /// Returns and deletes the retractions of these reviews, in the order given.
    pub async fn take_retractions(
        &mut self,
        reviews: &[ReviewId],
    ) -> Result<Vec<(ReviewId, Fact)>> {
        let mut found = Vec::new();
        let sql =
            "SELECT review, data FROM json_each(?) j CROSS JOIN retractions ON review = j.value";
        self.for_blobs(sql, to_json(&reviews), |review, sealed| {
            let mut facts = Vec::new();
            blob::open(sealed, &mut facts)?;
            found.extend(facts.pop().map(|fact| (ReviewId(review as u32), fact)));
            Ok(())
        })
        .await?;
        let taken: Vec<ReviewId> = found.iter().map(|&(review, _)| review).collect();
        let delete = "DELETE FROM retractions WHERE review IN (SELECT value FROM json_each(?))";
        self.write_for(delete, &taken).await.map(|()| found)
    }

    pub async fn has_retractions(&mut self) -> Result<bool> {
        let any = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM retractions)");
        Ok(any.fetch_one(self.db().await?).await?)
    }

    /// In order.
    pub async fn leaf_ids(&mut self, range: RangeInclusive<i64>) -> Result<Vec<i64>> {
        let sql =
            "SELECT json_group_array(id) FROM leaves INDEXED BY leaf_ids WHERE id BETWEEN ? AND ?";
        let query = sqlx::query_scalar::<_, String>(sql)
            .bind(range.start())
            .bind(range.end());
        let mut ids: Vec<i64> = from_json(&query.fetch_one(self.db().await?).await?)?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// The entries of these leaves, one after another in the order given.
    pub async fn read_leaves<T: Pod>(&mut self, ids: &[i64]) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        if ids.is_empty() {
            return Ok(entries);
        }
        let mut count = 0;
        let sql = "SELECT l.id, data FROM json_each(?) j CROSS JOIN leaves l NOT INDEXED ON l.id = j.value";
        self.for_blobs(sql, to_json(&ids), |_, sealed| {
            count += 1;
            blob::open(sealed, &mut entries)
        })
        .await?;
        if count < ids.len() {
            return Err(StoreError::Damaged("a page of an index is missing".into()));
        }
        Ok(entries)
    }

    pub async fn drop_leaves(&mut self, range: RangeInclusive<i64>) -> Result<()> {
        let sql = "DELETE FROM leaves WHERE id BETWEEN ? AND ?";
        self.write(sql, |row| row.bind(range.start()).bind(range.end()))
            .await
    }

    pub async fn write_leaves<T: Pod>(
        &mut self,
        leaves: Vec<(i64, &[T])>,
        dropped: &[i64],
    ) -> Result<()> {
        let delete = "DELETE FROM leaves WHERE id IN (SELECT value FROM json_each(?))";
        self.write_for(delete, dropped).await?;
        let statement = Rows::new("INSERT OR FAIL INTO leaves (id, data)")
            .then("ON CONFLICT (id) DO UPDATE SET data = excluded.data")
            .large();
        self.write_rows(statement, leaves, |row, (id, entries)| {
            row.bind(id).bind(blob::seal(entries))
        })
        .await
    }
}
