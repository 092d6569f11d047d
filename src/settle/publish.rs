//! The last stage: writes the verdicts that changed, in order of id, and logs what is news.

use roaring::RoaringBitmap;

use super::Round;
use crate::index::Sorter;
use crate::review::{ReviewId, Verdict};
use crate::signals::{Assessment, Traits};
use crate::store::{Event, EventKind, Index, Result};
use crate::work::in_chunks;

/// Under so many rows, an index is always kept in order row by row.
const MANY_ROWS: u64 = 40_000;
/// New site-wide figures may turn so many earlier verdicts before they are summed up, not listed.
const TURNS_LISTED: u64 = 20;

/// How turned verdicts of earlier reviews are logged. New and edited reviews are always listed.
pub(super) enum News {
    None,
    Each,
    SummedIfMany,
    /// The same, and with an event that names the new models in any case.
    Summed(String),
}

#[derive(Default)]
struct Turns {
    flagged: RoaringBitmap,
    cleared: RoaringBitmap,
}

impl Round<'_> {
    /// Whether so many rows are most of all the verdicts.
    pub(super) fn is_most(&self, rows: u64) -> bool {
        rows > MANY_ROWS && rows * 3 > u64::from(self.ledger.last_review().0)
    }

    /// `fresh` are the reviews that are new or edited.
    pub(super) async fn publish(
        &mut self,
        mut verdicts: Sorter<Assessment>,
        fresh: &RoaringBitmap,
        news: News,
    ) -> Result<()> {
        if self.is_most(verdicts.count() as u64) {
            self.store.set_aside(Index::VerdictsByRisk).await?;
        }
        let last_published = self.store.last_verdict().await?;
        let mut turns = Turns::default();
        while verdicts.count() > 0 {
            (self.progress)("Publishing verdicts", verdicts.count() as u64);
            let batch = verdicts.next_batch()?;
            // An item may have been assessed twice, and its last word counts.
            let latest = batch
                .chunk_by(|a, b| a.review == b.review)
                .map(|all| all[all.len() - 1]);
            let batch: Vec<Assessment> = latest.collect();
            let reviews = batch.iter().map(|assessment| assessment.review);
            let published: Vec<ReviewId> = reviews
                .take_while(|&review| review <= last_published)
                .collect();
            let flags = self.store.flags(&published).await?;
            // What the user labelled is no news to them.
            for new in batch.iter().filter(|new| {
                new.traits.label().is_none() && !new.traits.contains(Traits::TEACHING)
            }) {
                match flags.get(&new.review) {
                    old if new.verdict() >= Verdict::Suspicious && old < Some(&new.verdict()) => {
                        turns.flagged.insert(new.review.0)
                    }
                    Some(_) if new.verdict() < Verdict::Suspicious => {
                        turns.cleared.insert(new.review.0)
                    }
                    _ => false,
                };
            }
            self.store.write_verdicts(&batch).await?;
        }
        // No reader has yet been relying on a new database's, so they can be built after the commit.
        // A rebuild, which is no news, only looks like one.
        if last_published.0 > 0 || matches!(news, News::None) {
            self.store.restore_indexes(&Index::ON_VERDICTS).await?;
        }
        let news = match news {
            // The first models of a new database replace none.
            News::Summed(_) if last_published.0 == 0 => News::Each,
            news => news,
        };
        self.log(turns, fresh, news).await
    }

    async fn log(&mut self, mut turns: Turns, fresh: &RoaringBitmap, news: News) -> Result<()> {
        let flagged = turns.flagged.difference_len(fresh);
        let cleared = turns.cleared.difference_len(fresh);
        let are_many = flagged + cleared > TURNS_LISTED;
        let cause = match news {
            News::None => return Ok(()),
            News::Summed(models) => Some(format!("{models} is in use")),
            News::SummedIfMany if are_many => Some("the site-wide figures changed".into()),
            News::SummedIfMany | News::Each => None,
        };
        if let Some(cause) = cause {
            let detail =
                format!("{cause}: {flagged} earlier reviews newly flagged, {cleared} cleared");
            self.store
                .add_events(vec![Event::general(EventKind::Model, detail)])
                .await?;
            if are_many {
                turns.flagged &= fresh;
                turns.cleared &= fresh;
            }
        }
        for (kind, reviews) in [
            (EventKind::Flagged, turns.flagged),
            (EventKind::Cleared, turns.cleared),
        ] {
            for reviews in in_chunks(&reviews) {
                self.store.add_verdict_events(kind, &reviews).await?;
            }
        }
        Ok(())
    }
}
