//! Chooses reviews to erase, and erases them.

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use super::identity::{earlier_form_tombstone, tombstones};
use super::{FactPages, Ledger};
use crate::signals::Fact;
use crate::store::{Byline, Result, Sighting, Source, Store};

/// Each part that is set narrows the reviews.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// A name, in any case, or the site's id.
    pub author: Option<String>,
    pub site: Option<String>,
    /// An ISO day: posted before it or, with no date, stored before it.
    pub before: Option<String>,
    /// A path under the inbox, in any of its versions.
    pub file: Option<String>,
}

fn is_same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    // Turkish pairs its dotted and dotless i otherwise than Unicode's folding does.
    let plain_i = |name: &str| name.replace(['İ', 'ı'], "i");
    caseless::compatibility_caseless_match_str(&plain_i(a), &plain_i(b))
}

impl Selection {
    fn holds_for(&self, byline: &Byline) -> bool {
        let is_named = |wanted: &str, found: &Option<String>| {
            found
                .as_ref()
                .is_some_and(|found| is_same_name(wanted, found))
        };
        let by_author = |author: &str| {
            is_named(author, &byline.author) || byline.author_id.as_deref() == Some(author)
        };
        self.author.as_deref().is_none_or(by_author)
            && self
                .site
                .as_deref()
                .is_none_or(|site| is_named(site, &byline.site))
    }

    /// Among all stored reviews, in the views or not. `None` if no such file was ever read.
    pub async fn reviews(&self, store: &mut Store) -> Result<Option<RoaringBitmap>> {
        let mut reviews = RoaringBitmap::new();
        let keep = |byline: Byline| reviews.extend(self.holds_for(&byline).then_some(byline.id));
        store.for_bylines(self.before.as_deref(), keep).await?;
        let Some(path) = &self.file else {
            return Ok(Some(reviews));
        };
        let versions = store.versions_at(path).await?;
        let mut in_file = RoaringBitmap::new();
        for version in &versions {
            in_file |= Sighting::reviews_of(&store.sightings(version.id).await?);
            in_file.extend(store.hidden_reviews_of(version.id).await?);
        }
        Ok((!versions.is_empty()).then(|| reviews & in_file))
    }
}

impl Ledger {
    /// The files that hold any of these reviews.
    pub async fn holders(store: &mut Store, reviews: &RoaringBitmap) -> Result<Vec<Source>> {
        let mut sources = std::collections::BTreeSet::new();
        for reviews in crate::work::in_chunks(reviews) {
            sources.extend(
                store
                    .claims(&reviews)
                    .await?
                    .iter()
                    .map(|claim| claim.sighting.source),
            );
        }
        store
            .sources(&sources.into_iter().collect::<Vec<_>>())
            .await
    }

    /// Deletes reviews, and refuses them from now on. Their verdicts go when the backlog is settled.
    pub async fn erase(&mut self, store: &mut Store, reviews: &RoaringBitmap) -> Result<()> {
        self.has_tombstones = true;
        for reviews in FactPages::in_loadable_chunks(reviews) {
            self.facts().load(store, reviews.iter().copied()).await?;
            let mut keys = Vec::new();
            let mut facts = Vec::new();
            for &review in &reviews {
                let old = self.register.facts.loaded(review)?;
                keys.extend(tombstones(&old));
                facts.push(old);
                self.update(review, &old, Fact::default());
            }
            for (review, text) in store.earlier_texts(&reviews).await? {
                let at = reviews.partition_point(|&other| other < review);
                keys.extend(earlier_form_tombstone(&facts[at], &text));
            }
            store.erase_reviews(&reviews, keys).await?;
            self.make_room(store).await?;
        }
        self.backlog.release(reviews);
        Ok(())
    }
}
