//! Chooses the reviews that one run learns from. Their number is bounded, so memory stays flat as the
//! database grows.

use std::collections::BinaryHeap;

use crate::learn::{Document, Role};
use crate::ledger::FactPages;
use crate::model::MIN_WORDS;
use crate::review::{Label, ReviewId};
use crate::signals::{Fact, Traits};
use crate::store::{Result, Store};
use crate::text::MAX_CHARS;
use crate::work::in_chunks;

#[derive(Clone, Copy)]
pub struct Chosen {
    pub review: ReviewId,
    pub role: Role,
    pub fact: Fact,
}

pub struct Sample {
    /// In order of id.
    pub chosen: Vec<Chosen>,
    /// The highest review id that it was drawn from.
    pub last_review: ReviewId,
}

/// The lowest are drawn: rulings, and then by a hash of the content, so that a review in one sample
/// is likely to be in the next.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    is_unruled: bool,
    key: u64,
    review: ReviewId,
}

/// The lowest candidates of one class so far.
struct Draw {
    limit: usize,
    lowest: BinaryHeap<Candidate>,
}

impl Draw {
    fn new(limit: usize) -> Self {
        Self {
            limit,
            lowest: BinaryHeap::new(),
        }
    }

    fn offer(&mut self, review: ReviewId, fact: &Fact) {
        let candidate = Candidate {
            is_unruled: !fact.has(Traits::RULED),
            key: fact.content_key,
            review,
        };
        if self.lowest.len() < self.limit {
            self.lowest.push(candidate);
        } else if let Some(mut highest) = self.lowest.peek_mut()
            && candidate < *highest
        {
            *highest = candidate;
        }
    }
}

fn role(fact: &Fact) -> Role {
    match fact.traits.label() {
        Some(label) if fact.has(Traits::RULED) => Role::Ruled(label),
        Some(label) => Role::Known(label),
        None => Role::Unlabelled,
    }
}

fn has_words(fact: &Fact) -> bool {
    u32::from(fact.words) >= MIN_WORDS && !fact.has(Traits::TRANSLATED)
}

impl Sample {
    /// At most `limit` each of fake, genuine and unlabelled reviews. The store holds a snapshot.
    pub async fn draw(store: &mut Store, limit: usize) -> Result<Self> {
        let mut facts = FactPages::open(store).await?;
        let mut fake = Draw::new(limit);
        let mut genuine = Draw::new(limit);
        let mut unlabelled = Draw::new(limit);
        for reviews in in_chunks(&(1..=facts.last().0).collect()) {
            for (fact, review) in facts.gather(store, &reviews).await?.iter().zip(reviews) {
                match fact.traits.label() {
                    _ if !fact.has(Traits::LIVE) => {}
                    Some(Label::Fake) => fake.offer(review, fact),
                    Some(Label::Genuine) => genuine.offer(review, fact),
                    None if has_words(fact) => unlabelled.offer(review, fact),
                    None => {}
                }
            }
        }
        let drawn = [fake, genuine, unlabelled]
            .into_iter()
            .flat_map(|draw| draw.lowest);
        let mut reviews: Vec<ReviewId> = drawn.map(|candidate| candidate.review).collect();
        reviews.sort_unstable();
        let mut chosen = Vec::new();
        for (fact, review) in facts
            .gather(store, &reviews)
            .await?
            .into_iter()
            .zip(reviews)
        {
            let role = role(&fact);
            chosen.push(Chosen { review, role, fact });
        }
        Ok(Self {
            chosen,
            last_review: facts.last(),
        })
    }

    /// The share of its unlabelled reviews that have a higher id.
    pub fn share_newer_than(&self, id: u32) -> f32 {
        let unlabelled = self.chosen.iter().filter(|it| it.role.label().is_none());
        let newer = unlabelled.clone().filter(|it| it.review.0 > id);
        newer.count() as f32 / unlabelled.count().max(1) as f32
    }

    /// One for each chosen review, in order. A text that must not be learnt from is left empty.
    pub async fn documents(&self, store: &mut Store) -> Result<Vec<Document>> {
        let reviews: Vec<ReviewId> = self.chosen.iter().map(|chosen| chosen.review).collect();
        let texts = store.texts(&reviews, MAX_CHARS).await?;
        let document = |(Chosen { role, fact, .. }, text): (&Chosen, String)| Document {
            text: if has_words(fact) { text } else { String::new() },
            role: *role,
            provenance: fact.provenance(),
            item: if fact.has(Traits::HAS_ITEM) {
                fact.item.0
            } else {
                0
            },
            teaching_only: fact.has(Traits::TEACHING),
        };
        Ok(self.chosen.iter().zip(texts).map(document).collect())
    }
}
