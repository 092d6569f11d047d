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

/// Lower goes first: rulings, and then by key, so a review in one sample is likely to be in the next.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Lot {
    is_unruled: bool,
    key: u64,
    review: ReviewId,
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
        let mut fake = BinaryHeap::new();
        let mut genuine = BinaryHeap::new();
        let mut unlabelled = BinaryHeap::new();
        for reviews in in_chunks(&(1..=facts.last().0).collect()) {
            for (fact, review) in facts.gather(store, &reviews).await?.iter().zip(reviews) {
                let lots = match fact.traits.label() {
                    _ if !fact.has(Traits::LIVE) => continue,
                    Some(Label::Fake) => &mut fake,
                    Some(Label::Genuine) => &mut genuine,
                    None if has_words(fact) => &mut unlabelled,
                    None => continue,
                };
                let lot = Lot {
                    is_unruled: !fact.has(Traits::RULED),
                    key: fact.content_key,
                    review,
                };
                if lots.len() < limit {
                    lots.push(lot);
                } else if let Some(mut last) = lots.peek_mut().filter(|last| lot < **last) {
                    *last = lot;
                }
            }
        }
        let mut reviews: Vec<ReviewId> = [fake, genuine, unlabelled]
            .into_iter()
            .flatten()
            .map(|lot| lot.review)
            .collect();
        reviews.sort_unstable();
        let drawn = facts
            .gather(store, &reviews)
            .await?
            .into_iter()
            .zip(reviews);
        Ok(Self {
            chosen: drawn
                .map(|(fact, review)| Chosen {
                    review,
                    role: role(&fact),
                    fact,
                })
                .collect(),
            last_review: facts.last(),
        })
    }

    pub fn reviews(&self) -> Vec<ReviewId> {
        self.chosen.iter().map(|chosen| chosen.review).collect()
    }

    /// One for each chosen review, in order. A text that must not be learnt from is left empty.
    pub async fn documents(&self, store: &mut Store) -> Result<Vec<Document>> {
        let texts = store.texts(&self.reviews(), MAX_CHARS).await?;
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
