//! Rows of the views as plain cells, for listings and exports.

use futures_util::TryStreamExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, TypeInfo, ValueRef};

use super::{Filter, Result, Store, StoreError};

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
}

pub enum Listing<'a> {
    Results(&'a Filter),
    /// The unlabelled reviews of these files that have the highest risk.
    Riskiest(&'a [String], u32),
    Models,
}

impl Listing<'_> {
    pub fn columns(&self) -> &'static [&'static str] {
        match self {
            Self::Results(_) => &[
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
            ],
            Self::Riskiest(..) => &["id", "verdict", "risk", "item", "reason"],
            Self::Models => &[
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
            ],
        }
    }

    /// What follows `FROM`, and the values to bind in it.
    fn source(&self) -> (String, Vec<String>) {
        match self {
            Self::Results(filter) => {
                let (condition, values) = filter.condition();
                (format!("results WHERE {condition} ORDER BY id"), values)
            }
            Self::Riskiest(files, count) => (
                format!(
                    "(SELECT id, verdict, risk, item, substr(reason, 1, 110) || substr('…', 1, length(reason) > 110) AS reason \
                    FROM results WHERE label IS NULL AND file IN (SELECT value FROM json_each(?)) ORDER BY risk DESC LIMIT {count})"
                ),
                vec![super::meta::to_json(files)],
            ),
            Self::Models => ("models ORDER BY id".into(), Vec::new()),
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
        mut each: impl FnMut(Vec<Cell>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (source, values) = listing.source();
        let sql = AssertSqlSafe(format!(
            "SELECT {} FROM {source}",
            listing.columns().join(", ")
        ));
        let mut rows = values
            .into_iter()
            .fold(sqlx::query(sql), |query, value| query.bind(value))
            .fetch(self.db().await?);
        while let Some(row) = rows.try_next().await.map_err(StoreError::from)? {
            let cells: Result<Vec<Cell>> = (0..row.len()).map(|at| Ok(cell(&row, at)?)).collect();
            each(cells?)?;
        }
        Ok(())
    }
}
