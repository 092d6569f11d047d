//! Small values that the writer keeps for itself and for `status`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Store, StoreError};

#[derive(Clone, Copy, Debug)]
pub enum Key {
    /// Which models and weights every published verdict reflects. Absent while any is out of date.
    Settled,
    Tally,
    /// What the last training run saw.
    LastRun,
    /// The run whose signal weights are in use.
    WeightsFrom,
    /// What is left to do before `forget` has left no trace.
    Scrub,
    /// The definitions of indexes that are dropped while most verdicts are rewritten.
    IndexesAside,
}

pub(super) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| StoreError::Damaged(error.to_string()))
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have only plain fields")
}

impl Store {
    pub async fn get<T: DeserializeOwned>(&mut self, key: Key) -> Result<Option<T>> {
        let query = sqlx::query_scalar::<_, String>("SELECT value FROM meta WHERE key = ?")
            .bind(format!("{key:?}"));
        Ok(query
            .fetch_optional(&mut self.db)
            .await?
            .as_deref()
            .map(from_json::<Option<T>>)
            .transpose()?
            .flatten())
    }

    pub async fn set<T: Serialize>(&mut self, key: Key, value: Option<T>) -> Result<()> {
        self.begin().await?;
        let query = sqlx::query("REPLACE INTO meta VALUES (?, ?)")
            .bind(format!("{key:?}"))
            .bind(to_json(&value));
        query.execute(&mut self.db).await?;
        Ok(())
    }
}
