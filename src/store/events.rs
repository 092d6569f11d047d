//! The log of changes behind the `events` view.

use super::bulk::Rows;
use super::meta::to_json;
use super::{Result, Store, now};
use crate::review::{ItemId, ReviewId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "snake_case")]
pub enum EventKind {
    Flagged,
    Cleared,
    Edited,
    Removed,
    Incident,
    FileFailed,
    Model,
}

pub struct Event {
    pub kind: EventKind,
    pub review: Option<ReviewId>,
    pub item: Option<ItemId>,
    pub detail: String,
}

impl Event {
    /// One that is about no review or item.
    pub fn general(kind: EventKind, detail: String) -> Self {
        Self {
            kind,
            review: None,
            item: None,
            detail,
        }
    }
}

impl Store {
    pub async fn add_events(&mut self, events: Vec<Event>) -> Result<()> {
        let statement = Rows::new("INSERT INTO event_log (\"at\", kind, review, item, detail)");
        let at = now();
        self.write_rows(statement, events, |row, event| {
            row.bind(&at)
                .bind(event.kind)
                .bind(event.review.map(|review| review.0))
                .bind(event.item.map(|item| item.0))
                .bind(event.detail)
        })
        .await
    }

    /// Logs the incidents that have come since the one with this id.
    pub async fn add_incident_events(&mut self, after: u32) -> Result<()> {
        let sql = "INSERT INTO event_log (\"at\", kind, item, detail) \
                   SELECT ?, ?, item, 'incident ' || id || ', from ' || first_posted || ': ' || summary \
                   FROM incident_list WHERE id > ? AND teaching = 0 ORDER BY id";
        self.write(sql, |row| {
            row.bind(now()).bind(EventKind::Incident).bind(after)
        })
        .await
    }

    /// Logs that these reviews were flagged or cleared, with the verdict and reason they have now.
    pub async fn add_verdict_events(
        &mut self,
        kind: EventKind,
        reviews: &[ReviewId],
    ) -> Result<()> {
        if reviews.is_empty() {
            return Ok(());
        }
        let sql = "INSERT INTO event_log (\"at\", kind, review, item, detail) \
                   SELECT ?, ?, id, item_id, verdict || coalesce(': ' || reason, '') FROM results \
                   WHERE id IN (SELECT value FROM json_each(?))";
        self.write(sql, |row| {
            row.bind(now()).bind(kind).bind(to_json(&reviews))
        })
        .await
    }
}
