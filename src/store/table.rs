//! Rows of the views as plain cells, for listings and exports.

use futures_util::TryStreamExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, TypeInfo, ValueRef};

use super::filter::Condition;
use super::meta::to_json;
use super::{Filter, Result, Store, StoreError};
use crate::review::ReviewId;

/// An order of `items`: the most concerning first.
pub(super) const BY_CONCERN: &str =
    "concern = 'high' DESC, concern = 'some' DESC, fake_share DESC, id";

/// Programs read exports by position, so new columns go at the end.
const RESULTS: &[&str] = &[
    "id",
    "label",
    "verdict",
    "risk",
    "reason",
    "text_score",
    "item",
    "author",
    "posted",
    "rating",
    "title",
    "text",
    "site",
    "url",
    "source_id",
    "file",
    "record",
    "campaign",
    "model",
    "verified",
    "author_reviews",
    "ingested",
    "item_id",
    "author_id",
    "incident",
    "edited",
    "removed",
    "teaching",
];
const TO_LABEL: &[&str] = &[
    "id", "label", "text", "title", "rating", "item", "author", "posted", "verdict", "risk",
    "reason", "url",
];
const RISKIEST: &[&str] = &["id", "verdict", "risk", "item", "reason"];
const MODELS: &[&str] = &[
    "id",
    "trained",
    "kind",
    "state",
    "known_fake",
    "known_genuine",
    "unlabelled",
    "reliably_fake",
    "reliably_genuine",
    "spies_accused",
    "accuracy",
    "auc",
    "reason",
];
const ITEMS: &[&str] = &[
    "id",
    "item",
    "concern",
    "reviews",
    "likely_fake",
    "suspicious",
    "incidents",
    "rating",
    "adjusted_rating",
    "reason",
    "fake_share",
    "likely_fake_share",
    "suspicious_share",
    "flagged_praise",
    "flagged_attacks",
    "site",
    "source_id",
];
const INCIDENTS: &[&str] = &[
    "id",
    "item",
    "kind",
    "first_posted",
    "last_posted",
    "summary",
    "item_id",
    "reviews",
    "expected",
    "new_authors",
    "rating_before",
    "rating_after",
    "surprise",
    "teaching",
];
const AUTHORS: &[&str] = &[
    "author",
    "site",
    "reviews",
    "items",
    "likely_fake",
    "suspicious",
    "risk",
    "first_posted",
    "last_posted",
    "author_id",
];
const EVENTS: &[&str] = &["id", "at", "kind", "review_id", "item_id", "item", "detail"];

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
}

/// An empty list of concerns or kinds allows all of them.
pub enum Listing<'a> {
    Results(&'a Filter),
    /// These reviews in this order, with what it takes to rule on them.
    ToLabel(&'a [ReviewId]),
    /// The unlabelled reviews of these files that have the highest risk.
    Riskiest(&'a [String], u32),
    Models,
    Items {
        filter: &'a Filter,
        concerns: &'a [String],
    },
    Incidents {
        filter: &'a Filter,
        kinds: &'a [String],
    },
    Authors {
        site: Option<&'a str>,
        min_reviews: u32,
    },
    /// Those with an id above `after` and no higher than `up_to`.
    Events {
        filter: &'a Filter,
        kinds: &'a [String],
        after: i64,
        up_to: i64,
    },
}

/// The parts of a listing's query.
struct Source {
    from: String,
    condition: Condition,
    order: &'static str,
}

impl Listing<'_> {
    pub fn columns(&self) -> &'static [&'static str] {
        match self {
            Self::Results(_) => RESULTS,
            Self::ToLabel(_) => TO_LABEL,
            Self::Riskiest(..) => RISKIEST,
            Self::Models => MODELS,
            Self::Items { .. } => ITEMS,
            Self::Incidents { .. } => INCIDENTS,
            Self::Authors { .. } => AUTHORS,
            Self::Events { .. } => EVENTS,
        }
    }

    fn source(&self) -> Source {
        let all = Condition::default();
        match *self {
            Self::Results(filter) => Source {
                from: "results".into(),
                condition: filter.on_results(),
                order: "id",
            },
            Self::ToLabel(reviews) => Source {
                from: format!(
                    "(SELECT key AS place, value AS chosen FROM json_each('{}')) CROSS JOIN results",
                    to_json(&reviews)
                ),
                condition: all.and("id = chosen"),
                order: "place",
            },
            Self::Riskiest(files, _) => Source {
                from: "(SELECT id, verdict, risk, item, label, file, \
                       substr(reason, 1, 110) || substr('…', 1, length(reason) > 110) AS reason FROM results)"
                    .into(),
                condition: all.and("label IS NULL").and_among("file", files),
                order: "risk DESC",
            },
            Self::Models => Source {
                from: "models".into(),
                condition: all,
                order: "id",
            },
            Self::Items { filter, concerns } => Source {
                from: filter.items_view().into(),
                condition: filter.on_item_column("id").and_among("concern", concerns),
                order: BY_CONCERN,
            },
            Self::Incidents { filter, kinds } => Source {
                from: "incidents".into(),
                condition: filter.on_incidents().and_among("kind", kinds),
                order: "surprise DESC, id",
            },
            Self::Authors { site, min_reviews } => Source {
                from: "authors".into(),
                condition: all
                    .and(format!("reviews >= {min_reviews}"))
                    .and_given("site = ? COLLATE NOCASE", site),
                order: "likely_fake DESC, suspicious DESC, risk DESC, author",
            },
            Self::Events { filter, kinds, after, up_to } => Source {
                from: "(SELECT *, (SELECT coalesce(i.name, s.path) FROM item_list i \
                       LEFT JOIN sources s ON s.id = i.source WHERE i.id = item_id) AS item FROM events)"
                    .into(),
                condition: filter
                    .on_item_column("item_id")
                    .and(format!("id > {after} AND id <= {up_to}"))
                    .and_among("kind", kinds)
                    .and_given("at >= ?", filter.since),
                order: "id",
            },
        }
    }
}

fn cell(row: &SqliteRow, at: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(at)?;
    Ok(match value.type_info().name() {
        _ if value.is_null() => Cell::Null,
        "INTEGER" => Cell::Integer(row.try_get_unchecked(at)?),
        "REAL" => Cell::Real(row.try_get_unchecked(at)?),
        _ => Cell::Text(row.try_get_unchecked(at)?),
    })
}

impl Store {
    /// Streams the rows, so that memory stays flat however many there are.
    pub async fn list<E: From<StoreError>>(
        &mut self,
        listing: &Listing<'_>,
        limit: Option<u32>,
        mut each: impl FnMut(Vec<Cell>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let Source {
            from,
            condition,
            order,
        } = listing.source();
        let limit = match listing {
            Listing::Riskiest(_, count) => Some(*count),
            _ => limit,
        };
        let sql = format!(
            "SELECT {} FROM {from} WHERE {} ORDER BY {order} LIMIT {}",
            listing.columns().join(", "),
            condition.sql(),
            limit.map_or(-1, i64::from),
        );
        // Numbers are written into these statements, so there is no use in keeping them.
        let mut query = sqlx::query(AssertSqlSafe(sql)).persistent(false);
        for value in condition.values {
            query = query.bind(value);
        }
        let mut rows = query.fetch(self.db().await?);
        while let Some(row) = rows.try_next().await.map_err(StoreError::from)? {
            let cells: sqlx::Result<_> = (0..row.len()).map(|at| cell(&row, at)).collect();
            each(cells.map_err(StoreError::from)?)?;
        }
        Ok(())
    }

    /// The rows of a short listing. The read has ended by the time they are returned.
    pub async fn rows(
        &mut self,
        listing: &Listing<'_>,
        limit: Option<u32>,
    ) -> Result<Vec<Vec<Cell>>> {
        let mut rows = Vec::new();
        let keep = |row| {
            rows.push(row);
            Ok::<_, StoreError>(())
        };
        self.list(listing, limit, keep).await?;
        Ok(rows)
    }

    /// Zero if nothing has happened yet.
    pub async fn last_event(&mut self) -> Result<i64> {
        let sql = "SELECT coalesce(max(id), 0) FROM event_log";
        Ok(sqlx::query_scalar(sql).fetch_one(self.db().await?).await?)
    }
}
