//! Looks up reviews for `explain`, `export` and `report`.

use serde::{Deserialize, Serialize};
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, FromRow};

use super::{FACTS_PER_PAGE, Result, Store};
use crate::review::{Provenance, ReviewId};
use crate::text::shortened;

/// Each part that is set narrows the reviews. Dates are ISO days.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    pub verdicts: Vec<String>,
    pub item: Option<String>,
    pub author: Option<String>,
    pub site: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
}

impl Filter {
    /// A condition on `results`, and the values to bind in it.
    pub(super) fn condition(&self) -> (String, Vec<String>) {
        let verdicts = (!self.verdicts.is_empty()).then(|| super::meta::to_json(&self.verdicts));
        let parts = [
            ("verdict IN (SELECT value FROM json_each(?))", &verdicts),
            ("item = ?", &self.item),
            ("author = ? COLLATE NOCASE", &self.author),
            ("site = ? COLLATE NOCASE", &self.site),
            // A review dated by month alone counts as posted on its first day.
            ("substr(posted || '-01', 1, 10) >= ?", &self.since),
            ("substr(posted || '-01', 1, 10) <= ?", &self.until),
        ];
        let (tests, values): (Vec<&str>, _) = parts
            .into_iter()
            .filter_map(|(test, value)| Some((test, value.clone()?)))
            .unzip();
        (
            if tests.is_empty() {
                "1".into()
            } else {
                tests.join(" AND ")
            },
            values,
        )
    }
}

/// A row of `results`, with its signals.
#[derive(Clone, Debug, FromRow)]
pub struct StoredReview {
    pub id: u32,
    pub item: Option<String>,
    pub author: Option<String>,
    pub posted: Option<String>,
    pub rating: Option<f64>,
    pub title: Option<String>,
    pub text: Option<String>,
    pub label: Option<String>,
    pub text_score: Option<f64>,
    pub risk: f64,
    pub verdict: String,
    pub reason: Option<String>,
    /// Name, weight and detail.
    #[sqlx(skip)]
    pub signals: Vec<(String, f64, String)>,
    #[sqlx(skip)]
    pub provenance: Provenance,
}

impl StoredReview {
    /// Whichever of the item, the author, the date and the rating it has.
    pub fn byline(&self) -> String {
        let names = [&self.item, &self.author]
            .map(|name| name.as_deref().map(|name| shortened(name, 80).into_owned()));
        let day = self
            .posted
            .as_ref()
            .map(|posted| posted.chars().take(10).collect());
        names
            .into_iter()
            .chain([day, self.rating.map(|rating| format!("{rating} of 5"))])
            .flatten()
            .collect::<Vec<_>>()
            .join(" · ")
    }
}

impl Store {
    /// Runs `select` with `{}` replaced by the filter's condition.
    pub(super) async fn filtered<T>(&mut self, select: &str, filter: &Filter) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin,
    {
        let (condition, values) = filter.condition();
        let query = sqlx::query_as(AssertSqlSafe(select.replace("{}", &condition)));
        Ok(values
            .into_iter()
            .fold(query, |query, value| query.bind(value))
            .fetch_all(self.db().await?)
            .await?)
    }

    pub async fn review(&mut self, id: ReviewId) -> Result<Option<StoredReview>> {
        let query =
            sqlx::query_as::<_, StoredReview>("SELECT * FROM results WHERE id = ?").bind(id.0);
        let Some(mut review) = query.fetch_optional(self.db().await?).await? else {
            return Ok(None);
        };
        let signals =
            "SELECT signal, weight, detail FROM signals WHERE review_id = ? ORDER BY weight DESC";
        review.signals = sqlx::query_as(signals)
            .bind(id.0)
            .fetch_all(self.db().await?)
            .await?;
        self.for_fact_pages(&[(id.index() / FACTS_PER_PAGE) as u32], |_, facts| {
            let fact = facts.get(id.index() % FACTS_PER_PAGE);
            review.provenance = fact.map(|fact| fact.provenance()).unwrap_or_default();
        })
        .await?;
        Ok(Some(review))
    }
}
