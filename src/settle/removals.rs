//! After a round: finds the reviews that a newer scrape shows to be gone from the site.

use std::collections::BTreeSet;

use roaring::RoaringBitmap;

use super::{Rescrape, Round};
use crate::ledger::FactPages;
use crate::review::ReviewId;
use crate::signals::{Traits, removals};
use crate::store::{Event, EventKind, Result, Sighting};
use crate::work::in_chunks;

impl Round<'_> {
    pub(super) async fn find_removals(&mut self, rescrape: &Rescrape) -> Result<()> {
        let held = Sighting::reviews_of(&self.store.sightings(rescrape.source).await?);
        let mut items = BTreeSet::new();
        for reviews in in_chunks(&held) {
            let facts = self.ledger.facts().gather(self.store, &reviews).await?;
            items.extend(facts.iter().map(|fact| fact.item.0));
        }
        let items: Vec<u32> = items.into_iter().collect();
        let mut missing = RoaringBitmap::new();
        let search = |members: &[_]| {
            let found = removals::missing(members, |review| held.contains(review.0));
            missing.extend(found.into_iter().map(|review| review.0));
        };
        self.indexes
            .members
            .fetch(self.store, &items, search)
            .await?;
        for reviews in FactPages::in_loadable_chunks(&missing) {
            self.mark_removed(&reviews, rescrape).await?;
            self.ledger.make_room(self.store).await?;
        }
        Ok(())
    }

    /// Leaves alone a review that a file as new as this one holds, or that is marked already.
    async fn mark_removed(&mut self, reviews: &[ReviewId], rescrape: &Rescrape) -> Result<()> {
        let claims = self.store.claims(reviews).await?;
        let as_new = claims
            .iter()
            .filter(|claim| !claim.labelled && claim.written >= rescrape.written);
        let still_there = Sighting::reviews_of(as_new.map(|claim| &claim.sighting));
        let facts = self.ledger.facts().gather(self.store, reviews).await?;
        let mut removed = Vec::new();
        let mut events = Vec::new();
        for (&review, fact) in reviews.iter().zip(facts) {
            if !fact.has(Traits::REMOVED) && !still_there.contains(review.0) {
                removed.push(review);
                events.push(Event {
                    kind: EventKind::Removed,
                    review: Some(review),
                    item: Some(fact.item),
                    detail: format!(
                        "{} holds the other reviews of its time, but not this one",
                        rescrape.path
                    ),
                });
            }
        }
        self.ledger.set_removed(self.store, &removed, true).await?;
        self.store.add_events(events).await
    }
}
