//! Looks up one review, with its evidence, for a person to read.

use sqlx::FromRow;

use super::{FACTS_PER_PAGE, Result, Store};
use crate::review::{Provenance, ReviewId};
use crate::text::shortened;

/// A name in a byline is cut to so many characters.
const NAME_CHARS: usize = 80;

/// A row of `results`, with its signals.
#[derive(Clone, Debug, FromRow)]
pub struct StoredReview {
    pub id: u32,
    pub source_id: Option<String>,
    pub item: Option<String>,
    pub item_id: Option<u32>,
    pub author: Option<String>,
    pub posted: Option<String>,
    pub rating: Option<f64>,
    pub title: Option<String>,
    pub text: Option<String>,
    pub url: Option<String>,
    pub label: Option<String>,
    pub text_score: Option<f64>,
    pub risk: f64,
    pub verdict: String,
    pub reason: Option<String>,
    pub campaign: Option<u32>,
    pub incident: Option<u32>,
    pub edited: Option<String>,
    pub removed: Option<String>,
    /// The weightiest first.
    #[sqlx(skip)]
    pub signals: Vec<StoredSignal>,
    #[sqlx(skip)]
    pub provenance: Provenance,
}

/// A row of `signals`.
#[derive(Clone, Debug, FromRow)]
pub struct StoredSignal {
    pub signal: String,
    pub weight: f64,
    pub detail: String,
}

impl StoredSignal {
    /// Whether it is worth a person's reading: it moves the odds by about a third or more.
    pub fn is_telling(&self) -> bool {
        self.weight.abs() >= 0.3
    }
}

impl StoredReview {
    /// Whichever of the item, the author, the date and the rating it has.
    pub fn byline(&self) -> String {
        let brief = |name: &String| shortened(name, NAME_CHARS).into_owned();
        let day = |posted: &String| format!("{posted:.10}");
        let parts = [
            self.item.as_ref().map(brief),
            self.author.as_ref().map(brief),
            self.posted.as_ref().map(day),
            self.rating.map(|rating| format!("{rating} of 5")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Store {
    pub async fn review(&mut self, id: ReviewId) -> Result<Option<StoredReview>> {
        let query = sqlx::query_as("SELECT * FROM results WHERE id = ?").bind(id.0);
        let found: Option<StoredReview> = query.fetch_optional(self.db().await?).await?;
        let Some(mut review) = found else {
            return Ok(None);
        };
        let signals = "SELECT signal, weight, coalesce(detail, '') AS detail FROM signals \
                       WHERE review_id = ? ORDER BY weight DESC";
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
