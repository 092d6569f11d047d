//! Chooses the reviews that one run learns from. Their number is bounded, so memory stays flat as the database grows.

use std::collections::BinaryHeap;

use crate::learn::{Document, Role};
use crate::ledger::Ledger;
use crate::model::MIN_WORDS;
use crate::review::ReviewId;
use crate::signals::{Fact, Trait};
use crate::store::{Result, Store};

/// About 700 words. Training reads no more of a review.
const CHARS: u32 = 4000;

pub struct Sample {
    pub chosen: Vec<(ReviewId, Role, Fact)>,
}

impl Sample {
    /// At most `limit` each of fake, genuine and unlabelled reviews. Rulings go first; the rest are drawn by their
    /// key, so a review that is in one sample is likely to be in the next.
    pub fn draw(ledger: &Ledger, roles: &[Role], limit: usize) -> Self {
        let mut heaps: [BinaryHeap<(bool, u64, usize)>; 3] = Default::default();
        for (at, (fact, role)) in ledger.facts.iter().zip(roles).enumerate() {
            if fact.has(Trait::Live) && (role.label().is_some() || Self::has_words(fact)) {
                let heap = &mut heaps[role.label().map_or(2, |label| label as usize)];
                let entry = (!matches!(role, Role::Ruled(_)), fact.key, at);
                if heap.len() < limit {
                    heap.push(entry);
                } else if let Some(mut worst) = heap.peek_mut().filter(|worst| entry < **worst) {
                    *worst = entry;
                }
            }
        }
        let mut positions: Vec<usize> = heaps.into_iter().flatten().map(|(.., at)| at).collect();
        positions.sort_unstable();
        Self {
            chosen: positions
                .into_iter()
                .map(|at| (ReviewId::at(at), roles[at], ledger.facts[at]))
                .collect(),
        }
    }

    fn has_words(fact: &Fact) -> bool {
        u32::from(fact.words) >= MIN_WORDS && !fact.has(Trait::Translated)
    }

    /// One for each chosen review, in order. A text that must not be learnt from is left empty.
    pub async fn documents(&self, store: &mut Store) -> Result<Vec<Document>> {
        let texts = store
            .texts(
                &self
                    .chosen
                    .iter()
                    .map(|chosen| chosen.0)
                    .collect::<Vec<_>>(),
                CHARS,
            )
            .await?;
        let document = |((_, role, fact), text): (&(ReviewId, Role, Fact), String)| Document {
            text: if Self::has_words(fact) {
                text
            } else {
                String::new()
            },
            role: *role,
            provenance: fact.provenance(),
            item: fact.item,
            teaching_only: matches!(role, Role::Known(_)),
        };
        Ok(self.chosen.iter().zip(texts).map(document).collect())
    }
}
