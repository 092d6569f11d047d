//! The stage for rings: looks again at each pair of authors who gained or lost a meeting.

use std::collections::BTreeSet;

use roaring::RoaringBitmap;

use super::{Round, ids};
use crate::index::Changes;
use crate::signals::rings::{self, Meeting};
use crate::signals::{Member, Part, Signal, SignalSet, Traits};
use crate::store::Result;

impl Round<'_> {
    pub(super) async fn settle_rings(
        &mut self,
        mut changes: Changes<Meeting>,
        members: &mut Changes<Member>,
    ) -> Result<()> {
        let mut authors = BTreeSet::new();
        let mut reviews = RoaringBitmap::new();
        while let Some(batch) = self
            .indexes
            .meetings
            .next_batch(self.store, &mut changes)
            .await?
        {
            (self.progress)("Looking for rings", changes.count() as u64);
            self.indexes.meetings.write(self.store, &batch).await?;
            let mut old = Vec::new();
            let mut new = Vec::new();
            for group in batch.groups() {
                old.extend(rings::ties(&batch.before[group.before]));
                new.extend(rings::ties(&batch.after[group.after]));
            }
            authors.extend(old.iter().chain(&new).map(|tie| tie.author));
            reviews.extend(old.iter().map(|tie| tie.review.0));
            self.store.replace_ties(&old, &new).await?;
        }
        if authors.is_empty() {
            return Ok(());
        }

        let ties = self
            .store
            .ties(&authors.into_iter().collect::<Vec<_>>())
            .await?;
        reviews.extend(ties.iter().map(|tie| tie.review.0));
        let reviews = ids(&reviews);
        let findings = rings::findings(&ties);
        let ring = SignalSet::of(&[Signal::Ring]);
        let were_in_rings = self.store.findings(&reviews, ring).await?;
        let facts = self.ledger.facts().gather(self.store, &reviews).await?;
        for (&review, fact) in reviews.iter().zip(facts) {
            let is_among = |findings: &[crate::signals::Finding]| {
                findings.binary_search_by_key(&review, |f| f.review).is_ok()
            };
            if fact.has(Traits::LIVE) && (is_among(&findings) || is_among(&were_in_rings)) {
                let mut update = Member::update(fact.item, review, Part::Ring);
                update.signals.set(Signal::Ring, is_among(&findings));
                members.put(update)?;
            }
        }
        self.store.replace_findings(&reviews, ring, findings).await
    }
}
