//! The verdicts that `annotate` puts beside a file's rows.

use foldhash::HashMap;
use serde::Deserialize;

use super::meta::to_json;
use super::{Result, Store};
use crate::review::ReviewId;

#[derive(Deserialize)]
pub struct Annotation {
    pub id: ReviewId,
    pub verdict: String,
    pub risk: Option<f64>,
    pub reason: Option<String>,
}

impl Store {
    /// Those of these reviews that are in `results`.
    pub async fn annotations(
        &mut self,
        ids: impl Iterator<Item = ReviewId>,
    ) -> Result<HashMap<ReviewId, Annotation>> {
        // One row for them all, since each row of a result crosses a thread.
        let query = "SELECT json_group_array(json_array(id, verdict, risk, reason)) FROM results \
                     WHERE id IN (SELECT value FROM json_each(?))";
        let json: String = sqlx::query_scalar(query)
            .bind(to_json(&ids.collect::<Vec<_>>()))
            .fetch_one(self.db().await?)
            .await?;
        let annotations: Vec<Annotation> =
            serde_json::from_str(&json).map_err(|error| sqlx::Error::Decode(error.into()))?;
        Ok(annotations
            .into_iter()
            .map(|annotation| (annotation.id, annotation))
            .collect())
    }
}
