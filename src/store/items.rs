//! What is published of each item: its totals and its incidents.

use super::bulk::Rows;
use super::meta::to_json;
use super::{Result, Store};
use crate::review::ItemId;
use crate::signals::Side;
use crate::signals::concern::{ItemTotals, Scope};
use crate::signals::incidents::Incident;

/// Enough of an incident to know it again.
#[derive(Clone, Copy)]
pub struct StoredIncident {
    pub id: u32,
    pub item: ItemId,
    pub side: Side,
    pub first_day: i32,
    pub last_day: i32,
}

fn kind(side: Side) -> &'static str {
    match side {
        Side::Attack => "attack",
        Side::Boost => "boost",
    }
}

impl Store {
    /// Those of these items, in order of item and then of time.
    pub async fn incidents_of(&mut self, items: &[ItemId]) -> Result<Vec<StoredIncident>> {
        let sql = "SELECT id, item, kind, first_day, last_day FROM incident_list \
                   WHERE item IN (SELECT value FROM json_each(?)) ORDER BY item, first_day";
        let rows = sqlx::query_as(sql)
            .bind(to_json(&items))
            .fetch_all(self.db().await?)
            .await?;
        let incident =
            |(id, item, stored_kind, first_day, last_day): (u32, u32, String, i32, i32)| {
                StoredIncident {
                    id,
                    item: ItemId(item),
                    side: if stored_kind == kind(Side::Attack) {
                        Side::Attack
                    } else {
                        Side::Boost
                    },
                    first_day,
                    last_day,
                }
            };
        Ok(rows.into_iter().map(incident).collect())
    }

    /// The highest id ever given to an incident.
    pub async fn last_incident(&mut self) -> Result<u32> {
        let sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'incident_list'";
        Ok(sqlx::query_scalar(sql).fetch_one(self.db().await?).await?)
    }

    /// Replaces all that is published of these items.
    pub async fn replace_items(
        &mut self,
        items: &[ItemId],
        totals: Vec<(ItemId, Scope, ItemTotals)>,
        incidents: Vec<(ItemId, &Incident)>,
    ) -> Result<()> {
        for table in ["item_totals", "incident_list"] {
            let sql = format!("DELETE FROM {table} WHERE item IN (SELECT value FROM json_each(?))");
            self.write(sql, |row| row.bind(to_json(&items))).await?;
        }
        self.add_item_totals(totals).await?;
        self.add_incidents(incidents).await
    }

    async fn add_item_totals(&mut self, totals: Vec<(ItemId, Scope, ItemTotals)>) -> Result<()> {
        let statement = Rows::new(
            "INSERT INTO item_totals (item, teaching, reviews, likely_fake, suspicious, flagged_praise, \
             flagged_attacks, incidents, rating, adjusted_rating, fake_share, some_up_to, high_up_to, reason)",
        );
        self.write_rows(statement, totals, |row, (item, scope, totals)| {
            row.bind(item.0)
                .bind(scope == Scope::WithTeaching)
                .bind(totals.reviews)
                .bind(totals.likely_fake)
                .bind(totals.suspicious)
                .bind(totals.flagged_praise)
                .bind(totals.flagged_attacks)
                .bind(totals.incidents)
                .bind(totals.rating)
                .bind(totals.adjusted_rating)
                .bind(totals.fake_share)
                .bind(totals.concern.some_up_to)
                .bind(totals.concern.high_up_to)
                .bind(totals.concern.reason)
        })
        .await
    }

    async fn add_incidents(&mut self, incidents: Vec<(ItemId, &Incident)>) -> Result<()> {
        let statement = Rows::new(
            "INSERT INTO incident_list (id, item, kind, first_day, last_day, first_posted, last_posted, reviews, \
             expected, new_authors, rating_before, rating_after, surprise, summary, teaching)",
        );
        self.write_rows(statement, incidents, |row, (item, incident)| {
            row.bind(incident.id)
                .bind(item.0)
                .bind(kind(incident.side))
                .bind(incident.first_day)
                .bind(incident.last_day)
                .bind(incident.first_posted().to_string())
                .bind(incident.last_posted().to_string())
                .bind(incident.members.len() as u32)
                .bind(incident.expected)
                .bind(incident.new_authors)
                .bind(incident.rating_before)
                .bind(incident.rating_after)
                .bind(incident.surprise)
                .bind(&incident.summary)
                .bind(incident.teaching)
        })
        .await
    }
}
