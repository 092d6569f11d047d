//! Small values that the writer keeps for itself and for `status`.

use roaring::RoaringBitmap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Store, StoreError, blob};

/// Stored by name.
#[derive(Clone, Copy, Debug)]
pub enum Key {
    /// Which models, weights and settings every published verdict reflects. Absent during a rescore.
    Scored,
    /// The site-wide figures that the published verdicts rest on.
    Figures,
    Turnover,
    Tally,
    /// What the last training run saw.
    LastRun,
    /// The run whose signal weights are in use.
    WeightsFrom,
    /// What is left to do before `forget` has left no trace.
    Scrub,
    /// The definitions of indexes that are dropped while most of their table is written.
    IndexesAside,
    /// Present if any review was stored in database format 1.
    HasFormat1,
    /// Present from an upgrade until its verdicts are published.
    Upgrading,
    /// The three sets of `ledger::Backlog`.
    Unsettled,
    Unfiled,
    Unsure,
}

pub(super) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| StoreError::Damaged(error.to_string()))
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have only plain fields")
}

const GET: &str = "SELECT value FROM meta WHERE key = ?";
const SET: &str = "REPLACE INTO meta (key, value) VALUES (?, ?)";

impl Store {
    pub async fn get<T: DeserializeOwned>(&mut self, key: Key) -> Result<Option<T>> {
        let query = sqlx::query_scalar::<_, String>(GET).bind(format!("{key:?}"));
        match query.fetch_optional(self.db().await?).await? {
            Some(json) => from_json(&json),
            None => Ok(None),
        }
    }

    pub async fn set(&mut self, key: Key, value: &impl Serialize) -> Result<()> {
        self.write(SET, |row| row.bind(format!("{key:?}")).bind(to_json(value)))
            .await
    }

    pub async fn unset(&mut self, key: Key) -> Result<()> {
        self.write("DELETE FROM meta WHERE key = ?", |row| {
            row.bind(format!("{key:?}"))
        })
        .await
    }

    pub async fn get_ids(&mut self, key: Key) -> Result<RoaringBitmap> {
        let query = sqlx::query_scalar::<_, Vec<u8>>(GET).bind(format!("{key:?}"));
        let Some(sealed) = query.fetch_optional(self.db().await?).await? else {
            return Ok(RoaringBitmap::new());
        };
        let mut bytes: Vec<u8> = Vec::new();
        blob::open(&sealed, &mut bytes)?;
        RoaringBitmap::deserialize_from(&bytes[..])
            .map_err(|error| StoreError::Damaged(error.to_string()))
    }

    pub async fn set_ids(&mut self, key: Key, ids: &mut RoaringBitmap) -> Result<()> {
        ids.optimize();
        let mut bytes = Vec::with_capacity(ids.serialized_size());
        ids.serialize_into(&mut bytes)?;
        self.write(SET, |row| {
            row.bind(format!("{key:?}")).bind(blob::seal(&bytes))
        })
        .await
    }
}
