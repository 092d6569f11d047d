//! Gives older reviews the wording of the models in use, a step at a time. Their verdicts wait until
//! all have it, and then change together.

use std::sync::Arc;

use rayon::prelude::*;
use roaring::RoaringBitmap;
use tokio::task::JoinHandle;

use crate::active_models::ActiveModels;
use crate::ledger::Ledger;
use crate::review::ReviewId;
use crate::signals::{Fact, Traits, Wording};
use crate::store::{Result, Store};
use crate::text::{Analyzer, MAX_CHARS};
use crate::work::{contained, with_analyzer};

/// So many texts are fetched at once.
const BATCH: usize = 2000;
/// A fraction of a second's work, after which a new file gets its turn.
const REVIEWS_PER_STEP: u32 = 32_000;
/// Bounds a step's time and memory when the reviews are long.
const WORDS_PER_STEP: usize = 4_000_000;

/// It needs no saving: each fact says which models gave its wording.
pub struct Rescoring {
    /// All reviews up to here have the wording.
    done: u32,
    /// Later ones come with it.
    last: u32,
    /// Those that are kept out of rounds until all are done.
    held: RoaringBitmap,
}

/// A review whose wording is by other models.
#[derive(Clone, Copy)]
struct Stale {
    review: ReviewId,
    fact: Fact,
}

struct Reworded {
    review: ReviewId,
    fact: Fact,
    phrases: Option<String>,
}

impl Rescoring {
    pub fn new(ledger: &Ledger) -> Self {
        Self {
            done: 0,
            last: ledger.last_review().0,
            held: RoaringBitmap::new(),
        }
    }

    /// How many reviews it has been through, and of how many.
    pub fn progress(&self) -> (u32, u32) {
        (self.done, self.last)
    }

    /// Starts again, for yet other models.
    pub fn restart(&mut self, ledger: &Ledger) {
        self.done = 0;
        self.last = ledger.last_review().0;
    }

    /// Rescores some reviews, in one transaction. True once all have been.
    pub async fn step(
        &mut self,
        store: &mut Store,
        ledger: &mut Ledger,
        models: &Arc<ActiveModels>,
    ) -> Result<bool> {
        let due = self.next_due(store, ledger, models.stamp).await?;
        // Each batch is scored while the next is fetched.
        let mut scoring = Vec::new();
        for batch in due.chunks(BATCH) {
            let reviews: Vec<ReviewId> = batch.iter().map(|stale| stale.review).collect();
            let texts = store.texts(&reviews, MAX_CHARS).await?;
            scoring.push(spawn_scoring(batch.to_vec(), texts, models.clone()));
        }
        for scored in scoring {
            for new in scored.await.map_err(std::io::Error::other)? {
                let old = ledger.facts().get(store, new.review).await?;
                ledger.reword(
                    new.review,
                    &old,
                    new.fact.wording,
                    new.fact.models,
                    new.phrases,
                );
            }
        }
        let rescored = due.iter().map(|stale| stale.review.0).collect();
        ledger.backlog.hold(&rescored);
        self.held |= rescored;
        ledger.save(store).await?;
        ledger.make_room(store).await?;
        store.commit().await?;
        let is_finished = self.done == self.last;
        if is_finished {
            ledger.backlog.release(&self.held);
        }
        Ok(is_finished)
    }

    async fn next_due(
        &mut self,
        store: &mut Store,
        ledger: &mut Ledger,
        stamp: u32,
    ) -> Result<Vec<Stale>> {
        let reviews = (self.done + 1..=self.last.min(self.done + REVIEWS_PER_STEP)).map(ReviewId);
        ledger.facts().load(store, reviews.clone()).await?;
        let mut due = Vec::new();
        let mut words = 0;
        for review in reviews {
            let fact = ledger.facts().get(store, review).await?;
            self.done = review.0;
            if fact.has(Traits::STORED) && fact.models != stamp {
                due.push(Stale { review, fact });
                words += usize::from(fact.words);
            }
            if words >= WORDS_PER_STEP {
                break;
            }
        }
        Ok(due)
    }
}

fn spawn_scoring(
    batch: Vec<Stale>,
    texts: Vec<String>,
    models: Arc<ActiveModels>,
) -> JoinHandle<Vec<Reworded>> {
    tokio::task::spawn_blocking(move || {
        let judge = |analyzer: &mut Analyzer, fact: &mut Fact| models.judge(analyzer, fact);
        let batch = batch.into_par_iter().zip(texts);
        batch
            .map(|(stale, text)| reword(stale.review, stale.fact, &text, models.stamp, judge))
            .collect()
    })
}

/// A text that meets a bug in a model is left unscored, as trying again would only meet it again.
fn reword(
    review: ReviewId,
    mut fact: Fact,
    text: &str,
    stamp: u32,
    judge: impl FnOnce(&mut Analyzer, &mut Fact) -> Option<String>,
) -> Reworded {
    let judged = contained(|| {
        with_analyzer(|analyzer| {
            analyzer.read(text);
            judge(analyzer, &mut fact)
        })
    });
    let phrases = judged.unwrap_or_else(|error| {
        tracing::error!(%review, error, "cannot rescore");
        fact.wording = Wording::unjudged();
        fact.models = stamp;
        None
    });
    Reworded {
        review,
        fact,
        phrases,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_model_leaves_one_review_unscored_and_is_not_met_again() {
        let reworded = reword(ReviewId(1), Fact::default(), "A fine stay", 7, |_, _| {
            panic!("a bug in a model")
        });
        assert_eq!(
            (reworded.fact.models, reworded.fact.wording.score()),
            (7, None)
        );
    }
}
