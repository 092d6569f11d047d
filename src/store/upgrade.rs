//! Reads what database format 1 left for `ledger::upgrade` to convert.

use std::ops::RangeInclusive;

use super::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct OldReview {
    pub id: u32,
    pub source_id: Option<String>,
    pub site: Option<String>,
    pub author: Option<String>,
    pub posted: Option<String>,
    pub title: Option<String>,
}

impl Store {
    /// `None` once the upgrade is done.
    pub async fn count_old_fact_pages(&mut self) -> Result<Option<u32>> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'old_fact_pages')";
        if !sqlx::query_scalar::<_, bool>(sql)
            .fetch_one(self.db().await?)
            .await?
        {
            return Ok(None);
        }
        let count = sqlx::query_scalar("SELECT coalesce(max(page) + 1, 0) FROM old_fact_pages");
        Ok(Some(count.fetch_one(self.db().await?).await?))
    }

    pub async fn old_fact_pages(&mut self, pages: RangeInclusive<u32>) -> Result<Vec<Vec<u8>>> {
        let query = sqlx::query_scalar(
            "SELECT data FROM old_fact_pages WHERE page BETWEEN ? AND ? ORDER BY page",
        );
        Ok(query
            .bind(pages.start())
            .bind(pages.end())
            .fetch_all(self.db().await?)
            .await?)
    }

    pub async fn old_reviews(&mut self, ids: RangeInclusive<u32>) -> Result<Vec<OldReview>> {
        let sql = "SELECT id, source_id, site, author, posted, title FROM reviews WHERE id BETWEEN ? AND ?";
        Ok(sqlx::query_as(sql)
            .bind(ids.start())
            .bind(ids.end())
            .fetch_all(self.db().await?)
            .await?)
    }

    pub async fn old_item_names(&mut self) -> Result<foldhash::HashMap<u32, String>> {
        let query =
            sqlx::query_as::<_, (u32, String)>("SELECT id, name FROM listings WHERE key IS NULL");
        Ok(query
            .fetch_all(self.db().await?)
            .await?
            .into_iter()
            .collect())
    }

    /// Each run's signal weights, as JSON.
    pub async fn old_signal_weights(&mut self) -> Result<Vec<(u32, String)>> {
        let query =
            sqlx::query_as("SELECT id, signal_weights FROM runs WHERE signal_weights IS NOT NULL");
        Ok(query.fetch_all(self.db().await?).await?)
    }

    pub async fn set_signal_weights(
        &mut self,
        run: u32,
        weights: &crate::signals::SignalWeights,
    ) -> Result<()> {
        let sql = "UPDATE runs SET signal_weights = ? WHERE id = ?";
        self.write(sql, |row| row.bind(super::meta::to_json(weights)).bind(run))
            .await
    }

    pub async fn finish_upgrade(&mut self) -> Result<()> {
        self.write("DELETE FROM listings WHERE key IS NULL", |none| none)
            .await?;
        self.write("DROP TABLE old_fact_pages", |none| none).await
    }
}
