//! Items, and the listings under which files name them.

use super::bulk::Rows;
use super::meta::to_json;
use super::{Result, Store};
use crate::review::{ItemId, ListingId, SourceId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listed {
    pub listing: ListingId,
    pub item: ItemId,
}

#[derive(Default)]
pub struct NewItem {
    pub id: ItemId,
    pub site: Option<String>,
    pub source_id: Option<String>,
    pub name: Option<String>,
    /// For the reviews of a file that names no item.
    pub source: Option<SourceId>,
    /// From format 1, which knew items only by name.
    pub by_name: bool,
}

pub struct NewListing {
    pub key: u64,
    pub listed: Listed,
    pub name: Option<String>,
}

fn key_list(keys: &[u64]) -> String {
    to_json(&keys.iter().map(|&key| key as i64).collect::<Vec<_>>())
}

impl Store {
    /// The highest ids given out.
    pub async fn last_listed(&mut self) -> Result<Listed> {
        let sql = "SELECT (SELECT coalesce(max(id), 0) FROM listings), (SELECT coalesce(max(id), 0) FROM item_list)";
        let (listing, item) = sqlx::query_as(sql).fetch_one(self.db().await?).await?;
        Ok(Listed {
            listing: ListingId(listing),
            item: ItemId(item),
        })
    }

    pub async fn listings_by_key(&mut self, keys: &[u64]) -> Result<Vec<(u64, Listed)>> {
        let sql =
            "SELECT key, id, item FROM listings WHERE key IN (SELECT value FROM json_each(?))";
        let rows: Vec<(i64, u32, u32)> = sqlx::query_as(sql)
            .bind(key_list(keys))
            .fetch_all(self.db().await?)
            .await?;
        let listed = |(key, listing, item)| {
            let listed = Listed {
                listing: ListingId(listing),
                item: ItemId(item),
            };
            (key as u64, listed)
        };
        Ok(rows.into_iter().map(listed).collect())
    }

    pub async fn items_by_key(&mut self, keys: &[u64]) -> Result<Vec<(u64, ItemId)>> {
        let sql = "SELECT key, item FROM item_keys WHERE key IN (SELECT value FROM json_each(?))";
        let rows: Vec<(i64, u32)> = sqlx::query_as(sql)
            .bind(key_list(keys))
            .fetch_all(self.db().await?)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(key, item)| (key as u64, ItemId(item)))
            .collect())
    }

    /// Each item that was merged into another, with that other.
    pub async fn merged_items(&mut self) -> Result<Vec<(ItemId, ItemId)>> {
        let query =
            sqlx::query_as("SELECT id, merged_into FROM item_list WHERE merged_into IS NOT NULL");
        let rows: Vec<(u32, u32)> = query.fetch_all(self.db().await?).await?;
        Ok(rows
            .into_iter()
            .map(|(from, into)| (ItemId(from), ItemId(into)))
            .collect())
    }

    pub async fn add_items(&mut self, items: Vec<NewItem>, keys: Vec<(u64, ItemId)>) -> Result<()> {
        let statement =
            Rows::new("INSERT INTO item_list (id, site, source_id, name, source, by_name)");
        self.write_rows(statement, items, |row, item| {
            row.bind(item.id.0)
                .bind(item.site)
                .bind(item.source_id)
                .bind(item.name)
                .bind(item.source.map(|source| source.0))
                .bind(item.by_name)
        })
        .await?;
        let statement = Rows::new("REPLACE INTO item_keys (key, item)");
        self.write_rows(statement, keys, |row, (key, item)| {
            row.bind(key as i64).bind(item.0)
        })
        .await
    }

    pub async fn add_listings(&mut self, listings: Vec<NewListing>) -> Result<()> {
        let statement = Rows::new("INSERT INTO listings (id, key, item, name)");
        self.write_rows(
            statement,
            listings,
            |row, NewListing { key, listed, name }| {
                row.bind(listed.listing.0)
                    .bind(key as i64)
                    .bind(listed.item.0)
                    .bind(name)
            },
        )
        .await
    }

    /// Gives an item of format 1 the site's id, unless it has been given one. False if so.
    pub async fn adopt_item(&mut self, item: ItemId, source_id: &str) -> Result<bool> {
        self.begin().await?;
        let query = sqlx::query(
            "UPDATE item_list SET source_id = ?, by_name = 0 WHERE id = ? AND by_name = 1",
        );
        let done = query
            .bind(source_id)
            .bind(item.0)
            .execute(self.db().await?)
            .await?;
        Ok(done.rows_affected() == 1)
    }

    /// Returns the published reviews of `from`, which must be filed again.
    pub async fn merge_items(&mut self, from: ItemId, into: ItemId) -> Result<Vec<u32>> {
        const STEPS: [&str; 3] = [
            "UPDATE listings SET item = ?2 WHERE item = ?1",
            "UPDATE item_list SET merged_into = ?2 WHERE id = ?1 OR merged_into = ?1",
            "UPDATE event_log SET item = ?2 WHERE item = ?1",
        ];
        let sql = "SELECT v.id FROM listings l CROSS JOIN verdicts v ON v.listing = l.id WHERE l.item = ?";
        let reviews = sqlx::query_scalar(sql)
            .bind(from.0)
            .fetch_all(self.db().await?)
            .await?;
        for sql in STEPS {
            self.write(sql, |row| row.bind(from.0).bind(into.0)).await?;
        }
        Ok(reviews)
    }
}
