//! What the files that hold a review, and the user's ruling, make of it: whether it is in the views,
//! its label, and whether it is only there to teach. This is always worked out afresh from those.

use roaring::RoaringBitmap;

use super::{FactPages, Ledger};
use crate::review::{Label, ReviewId};
use crate::signals::Traits;
use crate::store::{Claim, Location, Result, Store};

/// A ruling outranks the label folders. Files that are there, or in the archive, must agree. Failing
/// those, the newest file that has gone still speaks, unless it was moved or edited into another.
fn standing(claims: &[&Claim], ruling: Option<Label>) -> Traits {
    let speaking = || claims.iter().filter(|claim| !claim.superseded);
    let labelling = || speaking().filter(|claim| claim.sighting.label.is_some());
    let is_present =
        |claim: &&&Claim| matches!(claim.location, Location::Inbox | Location::Archive);
    let newest = labelling().map(|claim| claim.sighting.source).max();
    let deciding: Vec<&&Claim> = match labelling().any(|claim| is_present(&claim)) {
        true => labelling().filter(is_present).collect(),
        false => labelling()
            .filter(|claim| Some(claim.sighting.source) == newest)
            .collect(),
    };
    let first = deciding.first().and_then(|claim| claim.sighting.label);
    let agreed = first.filter(|_| deciding.iter().all(|claim| claim.sighting.label == first));

    let mut traits = Traits::of_label(ruling.or(agreed));
    traits.set(Traits::UNHELD, claims.is_empty());
    traits.set(Traits::RULED, ruling.is_some());
    traits.set(Traits::LIVE, ruling.is_some() || !claims.is_empty());
    traits.set(
        Traits::TEACHING,
        !claims.is_empty() && claims.iter().all(|claim| claim.labelled),
    );
    traits
}

impl Ledger {
    /// Works out the standing of those of `reviews` for which it is in doubt.
    pub async fn resolve_doubts(
        &mut self,
        store: &mut Store,
        reviews: &RoaringBitmap,
    ) -> Result<()> {
        let doubted = &self.backlog.unsure & reviews;
        for reviews in FactPages::in_loadable_chunks(&doubted) {
            self.resolve(store, &reviews).await?;
            self.make_room(store).await?;
        }
        Ok(())
    }

    async fn resolve(&mut self, store: &mut Store, reviews: &[ReviewId]) -> Result<()> {
        self.facts().load(store, reviews.iter().copied()).await?;
        let rulings = store
            .rulings(reviews[0], reviews[reviews.len() - 1])
            .await?;
        let claims = store.claims(reviews).await?;
        let mut claims_of = vec![Vec::new(); reviews.len()];
        for claim in &claims {
            let held = claim.sighting.reviews();
            let first = reviews.partition_point(|review| review.0 < held.start);
            for at in (first..reviews.len()).take_while(|&at| reviews[at].0 < held.end) {
                claims_of[at].push(claim);
            }
        }
        for (&review, claims) in reviews.iter().zip(claims_of) {
            let old = self.register.facts.loaded(review)?;
            if !old.has(Traits::STORED) {
                continue;
            }
            let mut new = old;
            new.traits.copy(
                Traits::STANDING,
                standing(&claims, rulings.get(&review).copied()),
            );
            new.item = self.listings.survivor(old.item);
            self.update(review, &old, new);
            // The file that added it may no longer hold it.
            let earliest = claims
                .iter()
                .map(|claim| claim.sighting)
                .min_by_key(|s| (!s.first, s.source, s.record));
            if let Some(sighting) = earliest.filter(|sighting| !sighting.first) {
                let record = sighting.record + u64::from(review.0 - sighting.review.0);
                store.rehome(review, sighting.source, record).await?;
            }
        }
        Ok(())
    }
}
