//! Drops SQL indexes while most of their table is written. Sorting once afterwards is far quicker
//! than keeping them in order row by row.

use std::collections::BTreeMap;

use super::{Key, Result, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Index {
    ReviewsByAuthor,
    ReviewsByAuthorId,
    VerdictsByRisk,
    VerdictsByListing,
}

/// Each index's definition, by name.
type Aside = BTreeMap<String, String>;

impl Store {
    /// Queries that need the index are slow, never wrong, until it is restored. A round restores those
    /// on `verdicts` in the same transaction, so no reader is ever without them.
    pub async fn set_aside(&mut self, index: Index) -> Result<()> {
        let name: &str = index.into();
        let find = sqlx::query_scalar("SELECT sql FROM sqlite_master WHERE name = ?").bind(name);
        if let Some(definition) = find.fetch_optional(self.db().await?).await? {
            let mut aside = self.aside().await?;
            aside.insert(name.into(), definition);
            self.set(Key::IndexesAside, &aside).await?;
            self.write(format!("DROP INDEX {name}"), |none| none)
                .await?;
        }
        Ok(())
    }

    async fn aside(&mut self) -> Result<Aside> {
        Ok(self.get(Key::IndexesAside).await?.unwrap_or_default())
    }

    pub async fn has_indexes_aside(&mut self) -> Result<bool> {
        Ok(!self.aside().await?.is_empty())
    }

    pub async fn restore_indexes(&mut self, indexes: &[Index]) -> Result<()> {
        let mut aside = self.aside().await?;
        for &index in indexes {
            if let Some(definition) = aside.remove(<&str>::from(index)) {
                self.set(Key::IndexesAside, &aside).await?;
                self.write(definition, |none| none).await?;
            }
        }
        Ok(())
    }
}
