//! The reviews whose verdicts are out of date. It is stored with every change, so a crash loses none.

use std::ops::Range;

use roaring::RoaringBitmap;

use crate::review::ReviewId;
use crate::store::{Key, Result, Store};

#[derive(Default)]
pub struct Backlog {
    unsettled: RoaringBitmap,
    /// Those of them that are not in the indexes as they are now.
    pub(super) unfiled: RoaringBitmap,
    /// Those whose label, item or very place in the views must be worked out again.
    pub(super) unsure: RoaringBitmap,
    /// Those that wait for the rest of a large file or a rescore, so that a small file need not
    /// wait for them. This is not stored: publishing them early does no harm.
    held: RoaringBitmap,
    unsaved: bool,
}

impl Backlog {
    pub(super) async fn load(store: &mut Store) -> Result<Self> {
        Ok(Self {
            unsettled: store.get_ids(Key::Unsettled).await?,
            unfiled: store.get_ids(Key::Unfiled).await?,
            unsure: store.get_ids(Key::Unsure).await?,
            ..Self::default()
        })
    }

    pub(super) async fn save(&mut self, store: &mut Store) -> Result<()> {
        if std::mem::take(&mut self.unsaved) {
            store.set_ids(Key::Unsettled, &mut self.unsettled).await?;
            store.set_ids(Key::Unfiled, &mut self.unfiled).await?;
            store.set_ids(Key::Unsure, &mut self.unsure).await?;
        }
        Ok(())
    }

    pub fn unsettled(&self) -> &RoaringBitmap {
        &self.unsettled
    }

    /// Returns true if the review was in the indexes until now, and must be filed again.
    pub(super) fn note(&mut self, review: ReviewId, refiled: bool) -> bool {
        self.unsaved = true;
        self.unsettled.insert(review.0);
        refiled && self.unfiled.insert(review.0)
    }

    pub(super) fn note_new(&mut self, reviews: Range<u32>) {
        self.unsaved |= !reviews.is_empty();
        self.unsettled.insert_range(reviews.clone());
        self.unfiled.insert_range(reviews.clone());
        self.held.insert_range(reviews);
    }

    /// Has everything about these reviews worked out again, as they are in no index.
    pub fn unfile(&mut self, reviews: Range<u32>) {
        let mut all = RoaringBitmap::new();
        all.insert_range(reviews);
        self.unfiled |= &all;
        self.doubt(&all);
        self.release(&all);
    }

    /// Has the standing of these reviews worked out again.
    pub fn doubt(&mut self, reviews: &RoaringBitmap) {
        self.unsaved |= !reviews.is_empty();
        self.unsettled |= reviews;
        self.unsure |= reviews;
    }

    pub fn hold(&mut self, reviews: &RoaringBitmap) {
        self.held |= reviews;
    }

    pub fn release(&mut self, reviews: &RoaringBitmap) {
        self.held -= reviews;
    }

    pub fn has_ready(&self) -> bool {
        !self.unsettled.is_subset(&self.held)
    }

    /// The reviews that can be published now.
    pub fn ready(&self) -> RoaringBitmap {
        &self.unsettled - &self.held
    }

    /// Strikes reviews off, and returns those among them that must be filed.
    pub fn settle(&mut self, reviews: &RoaringBitmap) -> RoaringBitmap {
        self.unsaved |= !reviews.is_empty();
        let unfiled = &self.unfiled & reviews;
        self.unsettled -= reviews;
        self.unfiled -= reviews;
        self.unsure -= reviews;
        unfiled
    }
}
