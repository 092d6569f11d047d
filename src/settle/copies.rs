//! The stage for copies: links look-alike texts in the buckets that changed, confirms new links
//! against the texts, and looks again at each family that gained or lost one.

use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::{Round, ids};
use crate::index::{Batch, Changes, Group, Sorter};
use crate::partition::Partition;
use crate::review::ReviewId;
use crate::signals::bands::{self, Filed, Link};
use crate::signals::copies::{self, Relative};
use crate::signals::overlap::WordPairs;
use crate::signals::{Finding, Member, Part, SignalSet, Traits};
use crate::store::Result;
use crate::text::MAX_CHARS;

/// Bound the texts, and the families, that are held at once.
const LINKS_PER_STEP: usize = 2000;
const SEEDS_PER_STEP: usize = 20_000;
/// Fewer are not worth waking a thread for.
const BUCKETS_PER_THREAD: usize = 256;

#[derive(Default)]
struct LinkChanges {
    lost: Vec<Link>,
    /// Not yet confirmed.
    gained: Vec<Link>,
}

/// A link to a review that was filed again is both lost and gained, as its text may have changed.
fn link_changes(batch: &Batch<Filed>, refiled: &RoaringBitmap) -> LinkChanges {
    let shared: Vec<Group> = batch
        .groups()
        .filter(|group| group.before.len() > 1 || group.after.len() > 1)
        .collect();
    let links: Vec<(Vec<Link>, Vec<Link>)> = shared
        .into_par_iter()
        .with_min_len(BUCKETS_PER_THREAD)
        .map(|group| {
            let before = bands::links(&batch.before[group.before]);
            (before, bands::links(&batch.after[group.after]))
        })
        .filter(|(before, after)| !before.is_empty() || !after.is_empty())
        .collect();
    let mut changes = LinkChanges::default();
    for (before, after) in links {
        let stands = |link: &Link, others: &[Link]| {
            others.binary_search(link).is_ok()
                && link
                    .reviews
                    .iter()
                    .all(|review| !refiled.contains(review.0))
        };
        changes
            .lost
            .extend(before.iter().filter(|link| !stands(link, &after)));
        changes
            .gained
            .extend(after.iter().filter(|link| !stands(link, &before)));
    }
    changes
}

/// The connected groups of `reviews`, which are in order, as positions among them.
fn families(reviews: &[ReviewId], pairs: &[[ReviewId; 2]]) -> Vec<Vec<u32>> {
    let mut partition = Partition::new(reviews.len());
    for pair in pairs {
        let [a, b] = pair.map(|review| reviews.partition_point(|&other| other < review) as u32);
        partition.join(a, b);
    }
    partition.groups()
}

/// Each once, in order.
fn linked(links: &[Link]) -> Vec<ReviewId> {
    let mut reviews: Vec<ReviewId> = links.iter().flat_map(|link| link.reviews).collect();
    reviews.sort_unstable();
    reviews.dedup();
    reviews
}

fn findings_of(findings: &[Finding], review: ReviewId) -> &[Finding] {
    let from = &findings[findings.partition_point(|finding| finding.review < review)..];
    &from[..from.partition_point(|finding| finding.review == review)]
}

impl Round<'_> {
    pub(super) async fn settle_copies(
        &mut self,
        mut changes: Changes<Filed>,
        refiled: RoaringBitmap,
        members: &mut Changes<Member>,
    ) -> Result<()> {
        let mut gained = Sorter::new(self.folder, self.ledger.last_review().0);
        let mut seeds = RoaringBitmap::new();
        while let Some(batch) = self
            .indexes
            .bands
            .next_batch(self.store, &mut changes)
            .await?
        {
            (self.progress)("Looking for copies", changes.count() as u64);
            self.indexes.bands.write(self.store, &batch).await?;
            let links = link_changes(&batch, &refiled);
            self.store.drop_links(&links.lost).await?;
            seeds.extend(
                links
                    .lost
                    .iter()
                    .flat_map(|link| link.reviews)
                    .map(|review| review.0),
            );
            links
                .gained
                .into_iter()
                .try_for_each(|link| gained.push(link))?;
        }
        while gained.count() > 0 {
            (self.progress)("Confirming copies", gained.count() as u64);
            for links in self
                .worth_confirming(gained.next_batch()?)
                .await?
                .chunks(LINKS_PER_STEP)
            {
                let confirmed = self.confirm(links).await?;
                self.store.add_links(&confirmed).await?;
                seeds.extend(
                    confirmed
                        .iter()
                        .flat_map(|link| link.reviews)
                        .map(|review| review.0),
                );
            }
        }
        while !seeds.is_empty() {
            (self.progress)("Weighing copies", seeds.len());
            let some = seeds.iter().take(SEEDS_PER_STEP).collect();
            seeds -= self.settle_families(some, &refiled, members).await?;
        }
        Ok(())
    }

    /// Reading texts is dear, and the whole sketches rule out most links that their digests let pass.
    async fn worth_confirming(&mut self, mut links: Vec<Link>) -> Result<Vec<Link>> {
        let reviews = linked(&links);
        let mut sketches = Vec::with_capacity(reviews.len());
        for reviews in reviews.chunks(SEEDS_PER_STEP) {
            let facts = self.ledger.facts().gather(self.store, reviews).await?;
            sketches.extend(facts.iter().map(|fact| fact.sketch));
        }
        let of = |review: ReviewId| &sketches[reviews.partition_point(|&other| other < review)];
        links.retain(|link| of(link.reviews[0]).overlap(of(link.reviews[1])) >= bands::MIN_OVERLAP);
        Ok(links)
    }

    async fn confirm(&mut self, links: &[Link]) -> Result<Vec<Link>> {
        let reviews = linked(links);
        let texts = self.store.texts(&reviews, MAX_CHARS).await?;
        let pairs: Vec<WordPairs> = texts.par_iter().map(|text| WordPairs::of(text)).collect();
        let of = |review: ReviewId| &pairs[reviews.partition_point(|&other| other < review)];
        let same_reviews = links.par_chunk_by(|a, b| a.reviews == b.reviews);
        let confirmed = same_reviews
            .filter(|links| of(links[0].reviews[0]).is_copy_of(of(links[0].reviews[1])));
        Ok(confirmed.flatten_iter().copied().collect())
    }

    /// Returns the seeds and all their relatives.
    async fn settle_families(
        &mut self,
        mut relatives: RoaringBitmap,
        refiled: &RoaringBitmap,
        members: &mut Changes<Member>,
    ) -> Result<RoaringBitmap> {
        let pairs = self.store.linked_pairs(&ids(&relatives)).await?;
        relatives.extend(pairs.iter().flatten().map(|review| review.0));
        let reviews = ids(&relatives);
        let facts = self.ledger.facts().gather(self.store, &reviews).await?;
        let mut findings = Vec::new();
        let mut campaigns = vec![ReviewId::default(); reviews.len()];
        for family in families(&reviews, &pairs) {
            let relative = |&at: &u32| Relative {
                review: reviews[at as usize],
                fact: facts[at as usize],
            };
            let found = copies::assess(&mut family.iter().map(relative).collect::<Vec<_>>());
            family
                .iter()
                .for_each(|&at| campaigns[at as usize] = found.campaign.unwrap_or_default());
            findings.extend(found.findings);
        }
        findings.sort_unstable();

        let stored = self.store.findings(&reviews, SignalSet::COPIES).await?;
        let mut changed = Vec::new();
        let mut new_findings = Vec::new();
        for (at, &review) in reviews.iter().enumerate() {
            let found = findings_of(&findings, review);
            if found == findings_of(&stored, review) && !refiled.contains(review.0) {
                continue;
            }
            changed.push(review);
            if facts[at].has(Traits::LIVE) {
                new_findings.extend_from_slice(found);
                let mut update = Member::update(facts[at].item, review, Part::Copies);
                found
                    .iter()
                    .for_each(|finding| update.signals.set(finding.signal, true));
                if update.signals.meets(SignalSet::IN_CAMPAIGN) {
                    update.campaign = campaigns[at];
                }
                members.put(update)?;
            }
        }
        self.store
            .replace_findings(&changed, SignalSet::COPIES, new_findings)
            .await?;
        Ok(relatives)
    }
}
