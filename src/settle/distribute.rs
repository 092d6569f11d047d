//! The first stage: takes changed reviews out of the groups they were in, and sends them to their new ones.

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::{ItemWork, Round};
use crate::index::Changes;
use crate::review::ReviewId;
use crate::signals::authors::{self, Post};
use crate::signals::bands::{Filed, filings};
use crate::signals::{Fact, Member, Part, SignalSet, Tally, Traits};
use crate::store::{Index, Result};
use crate::work::in_chunks;

pub(super) struct Sent {
    pub bands: Changes<Filed>,
    pub posts: Changes<Post>,
    /// The reviews that were filed before, and whose copies must be looked at again.
    pub refiled: RoaringBitmap,
    /// What the tally is about to be, as far as new reviews go.
    pub forecast: Tally,
    calibrated_up_to: u32,
}

impl Sent {
    fn retract(
        &mut self,
        review: ReviewId,
        old: &Fact,
        new: &Fact,
        members: &mut Changes<Member>,
    ) -> Result<()> {
        self.refiled.insert(review.0);
        for filed in filings(review, old) {
            self.bands.remove(filed)?;
        }
        if let Some(post) = Post::of(review, old) {
            self.posts.remove(post)?;
        }
        // A member that stays in its item keeps what was published of it.
        if !new.has(Traits::LIVE) || new.item != old.item {
            members.remove(Member::update(old.item, review, Part::Whole))?;
        }
        Ok(())
    }

    fn file(&mut self, reviews: &[(ReviewId, &Fact)], members: &mut Changes<Member>) -> Result<()> {
        let file_texts = || {
            let mut all = reviews
                .iter()
                .flat_map(|&(review, fact)| filings(review, fact));
            all.try_for_each(|filed| self.bands.put(filed))
        };
        let file_the_rest = || {
            reviews.iter().try_for_each(|&(review, fact)| {
                if let Some(post) = Post::of(review, fact) {
                    self.posts.put(post)?;
                }
                let member = Member::of(review, fact, Part::Whole);
                self.forecast.add(&[member], self.calibrated_up_to);
                members.put(member)
            })
        };
        let (texts, rest) = rayon::join(file_texts, file_the_rest);
        Ok(texts.and(rest)?)
    }
}

impl Round<'_> {
    /// `unfiled` are those of `reviews` that are not in the indexes as they are now.
    pub(super) async fn distribute(
        &mut self,
        reviews: &RoaringBitmap,
        unfiled: &RoaringBitmap,
        work: &mut ItemWork,
    ) -> Result<Sent> {
        let members = &mut work.members;
        let mut sent = Sent {
            bands: Changes::new(self.folder, u32::MAX),
            posts: Changes::new(self.folder, u32::MAX),
            refiled: RoaringBitmap::new(),
            forecast: work.tally,
            calibrated_up_to: work.figures.calibrated_up_to,
        };
        if self.is_most(unfiled.len()) {
            self.store.set_aside(Index::VerdictsByListing).await?;
        }
        let last_published = self.store.last_verdict().await?;
        let has_retractions = self.store.has_retractions().await?;
        let mut left = reviews.len();
        for reviews in in_chunks(reviews) {
            (self.progress)("Filing reviews", left);
            left -= reviews.len() as u64;
            let facts = self.ledger.facts().gather(self.store, &reviews).await?;
            let mut retractions = HashMap::default();
            if has_retractions {
                retractions.extend(self.store.take_retractions(&reviews).await?);
            }
            let mut to_file = Vec::new();
            let mut relisted = Vec::new();
            let mut withdrawn = Vec::new();
            for (&review, fact) in reviews.iter().zip(&facts) {
                if let Some(old) = retractions.get(&review) {
                    sent.retract(review, old, fact, members)?;
                }
                if !fact.has(Traits::LIVE) {
                    withdrawn.push(review);
                } else if unfiled.contains(review.0) {
                    to_file.push((review, fact));
                    relisted.extend((review <= last_published).then_some((review, fact.listing)));
                } else {
                    members.put(Member::of(review, fact, Part::Revised))?;
                }
            }
            sent.file(&to_file, members)?;
            let retracted: Vec<ReviewId> = retractions.into_keys().collect();
            self.store
                .replace_findings(&retracted, authors::SIGNALS, Vec::new())
                .await?;
            self.store
                .replace_findings(&withdrawn, SignalSet(u32::MAX), Vec::new())
                .await?;
            self.store.drop_verdicts(&withdrawn).await?;
            self.store.relist(relisted).await?;
        }
        Ok(sent)
    }
}
