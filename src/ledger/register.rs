//! The facts and their keys together: tells whether a record is a review that is already stored.

use std::path::Path;

use roaring::RoaringBitmap;

use super::identity::{Prepared, sought_keys, stored_keys};
use super::keys::KeyIndex;
use super::likeness::{self, Match};
use super::{FactPages, format_1};
use crate::review::ReviewId;
use crate::signals::{Fact, Traits};
use crate::store::{Key, Result, Store};

pub struct Register {
    pub facts: FactPages,
    keys: KeyIndex,
    has_format_1: bool,
}

#[derive(Clone, Copy)]
pub struct Known {
    pub review: ReviewId,
    pub fact: Fact,
    pub by: Match,
}

impl Register {
    pub async fn open(store: &mut Store, folder: &Path) -> Result<Self> {
        Ok(Self {
            facts: FactPages::open(store).await?,
            keys: KeyIndex::new(folder),
            has_format_1: store.get::<bool>(Key::HasFormat1).await?.is_some(),
        })
    }

    /// Takes up the keys of reviews that may not have been filed when the last writer stopped.
    pub async fn recall(&mut self, store: &mut Store, reviews: &RoaringBitmap) -> Result<()> {
        for reviews in crate::work::in_chunks(reviews) {
            for (fact, review) in self
                .facts
                .gather(store, &reviews)
                .await?
                .iter()
                .zip(reviews)
            {
                stored_keys(fact).for_each(|key| self.keys.insert(key, review));
            }
            self.trim(store).await?;
        }
        Ok(())
    }

    fn keys_of(&self, record: &Prepared) -> impl Iterator<Item = u32> + use<> {
        let old = self.has_format_1.then(|| format_1::lookup_keys(record));
        sought_keys(&record.fact).chain(old.into_iter().flatten())
    }

    /// Loads all that [`Self::find`] and [`Self::add`] need for these records.
    pub async fn prepare<'a>(
        &mut self,
        store: &mut Store,
        records: impl Iterator<Item = &'a Prepared>,
    ) -> Result<()> {
        let keys: Vec<u32> = records.flat_map(|record| self.keys_of(record)).collect();
        self.keys
            .fetch(store, keys.clone(), self.facts.last().0)
            .await?;
        let candidates = keys.into_iter().flat_map(|key| self.keys.candidates(key));
        self.facts.load(store, candidates).await?;
        self.facts.load_last_page(store).await
    }

    /// Of the stored reviews that `accept` lets pass, the one that matches best, and then the oldest.
    pub fn find(
        &self,
        record: &Prepared,
        accept: impl Fn(&Known) -> bool,
    ) -> Result<Option<Known>> {
        let mut best: Option<Known> = None;
        for review in self
            .keys_of(record)
            .flat_map(|key| self.keys.candidates(key))
        {
            let fact = self.facts.loaded(review)?;
            let Some(by) = likeness::by_keys(record, &fact) else {
                continue;
            };
            let order = |known: &Known| (known.by, !known.fact.has(Traits::LIVE), known.review);
            let known = Known { review, fact, by };
            if accept(&known) && best.is_none_or(|best| order(&known) < order(&best)) {
                best = Some(known);
            }
        }
        Ok(best)
    }

    pub fn add(&mut self, fact: Fact) -> ReviewId {
        let review = self.facts.push(fact);
        stored_keys(&fact).for_each(|key| self.keys.insert(key, review));
        review
    }

    pub fn replace(&mut self, review: ReviewId, old: &Fact, new: Fact) {
        for key in stored_keys(&new).filter(|&key| stored_keys(old).all(|known| known != key)) {
            self.keys.insert(key, review);
        }
        self.facts.set(review, new);
    }

    pub async fn trim(&mut self, store: &mut Store) -> Result<()> {
        if self.keys.is_full() {
            self.file_keys(store).await?;
        }
        self.facts.trim(store).await
    }

    pub async fn file_keys(&mut self, store: &mut Store) -> Result<()> {
        self.keys.file(store).await
    }
}
