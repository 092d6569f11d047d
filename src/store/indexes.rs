//! Drops SQL indexes while most of their table is written. Sorting once afterwards is far quicker
//! than keeping them in order row by row.

use std::collections::BTreeMap;

use super::open::CACHE_KILOBYTES;
use super::{Key, Result, Store};

/// SQLite sorts in runs as large as its cache. Runs that fit the processor's are sorted twice as fast.
const SORTING_KILOBYTES: i32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Index {
    ReviewsByAuthor,
    ReviewsByAuthorId,
    VerdictsByRisk,
    VerdictsByListing,
}

impl Index {
    pub const ON_VERDICTS: [Self; 2] = [Self::VerdictsByRisk, Self::VerdictsByListing];
    pub const ON_REVIEWS: [Self; 2] = [Self::ReviewsByAuthor, Self::ReviewsByAuthorId];
}

/// Each index's definition, by name.
type Aside = BTreeMap<String, String>;

fn while_sorting(sql: &str) -> String {
    format!(
        "PRAGMA cache_size = -{SORTING_KILOBYTES}; {sql}; PRAGMA cache_size = -{CACHE_KILOBYTES}"
    )
}

impl Store {
    /// Queries that need the index are slow, never wrong, until it is restored.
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

    pub async fn indexes_aside(&mut self) -> Result<Vec<Index>> {
        let aside = self.aside().await?;
        let all = Index::ON_VERDICTS.into_iter().chain(Index::ON_REVIEWS);
        Ok(all
            .filter(|index| aside.contains_key(<&str>::from(index)))
            .collect())
    }

    pub async fn restore_indexes(&mut self, indexes: &[Index]) -> Result<()> {
        let mut aside = self.aside().await?;
        for &index in indexes {
            if let Some(definition) = aside.remove(<&str>::from(index)) {
                self.set(Key::IndexesAside, &aside).await?;
                self.write(while_sorting(&definition), |none| none).await?;
            }
        }
        Ok(())
    }
}
