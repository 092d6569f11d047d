//! Brings older reviews up to the model in use, a batch at a time.

use std::sync::Arc;

use rayon::prelude::*;

use super::Edition;
use crate::ledger::Ledger;
use crate::review::ReviewId;
use crate::signals::{Fact, Trait};
use crate::store::{Result, Store};
use crate::text::MAX_CHARS;
use crate::work::with_analyzer;

const BATCH: usize = 2000;
const BATCHES_PER_STEP: usize = 16;
/// Bounds a step's time and memory when the reviews are long.
const WORDS_PER_STEP: usize = 4_000_000;

/// Rescores some reviews at or after position `from`, in one transaction. Returns where to go on, if anywhere.
pub async fn rescore_some(
    store: &mut Store,
    ledger: &mut Ledger,
    edition: &Arc<Edition>,
    from: usize,
) -> Result<Option<usize>> {
    let outdated =
        |(_, fact): &(usize, &Fact)| fact.has(Trait::Live) && fact.edition != edition.stamp;
    let due = ledger
        .facts
        .iter()
        .enumerate()
        .skip(from)
        .filter(outdated)
        .take(BATCH * BATCHES_PER_STEP);
    let mut words = 0;
    let due = due.take_while(|(_, fact)| {
        words += usize::from(fact.words);
        words < WORDS_PER_STEP
    });
    let due: Vec<(ReviewId, Fact)> = due.map(|(at, fact)| (ReviewId::at(at), *fact)).collect();
    // Each batch is scored while the next is fetched.
    let mut scoring = Vec::new();
    for batch in due.chunks(BATCH) {
        let texts = store
            .texts(
                &batch.iter().map(|(id, _)| *id).collect::<Vec<_>>(),
                MAX_CHARS,
            )
            .await?;
        let (batch, edition) = (batch.to_vec(), edition.clone());
        let score = move |((id, mut fact), text): ((ReviewId, Fact), String)| {
            let (opinion, phrases) = with_analyzer(|analyzer| {
                analyzer.read(&text);
                edition.scorer.judge(analyzer, fact.provenance())
            });
            fact.set_opinion(opinion);
            edition.sign(&mut fact);
            (id, fact, phrases)
        };
        scoring.push(tokio::task::spawn_blocking(|| {
            batch
                .into_par_iter()
                .zip(texts)
                .map(score)
                .collect::<Vec<_>>()
        }));
    }
    for scored in scoring {
        for (id, fact, phrases) in scored.await.map_err(std::io::Error::other)? {
            ledger.rescore(id, fact, phrases);
        }
        store.write_changes(ledger).await?;
    }
    store.commit().await?;
    Ok(due.last().map(|(id, _)| id.index() + 1))
}
