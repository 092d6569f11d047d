//! The stage for authors: looks again at each author who gained or lost a review, or a place
//! in an incident.

use super::{ItemWork, Round};
use crate::index::Changes;
use crate::signals::authors::{self, Post, Standing};
use crate::signals::{Member, Part, Signal, Turnover};
use crate::store::Result;

fn standings(posts: &[Post], standings: &mut Vec<Standing>) -> Turnover {
    standings.clear();
    authors::assess(posts, standings);
    standings.sort_unstable_by_key(|standing| standing.review);
    let alone = standings
        .iter()
        .filter(|standing| standing.signals.has(Signal::OneReviewAuthor));
    Turnover {
        reviews: standings.len() as i64,
        alone: alone.count() as i64,
    }
}

impl Round<'_> {
    pub(super) async fn settle_authors(
        &mut self,
        mut changes: Changes<Post>,
        work: &mut ItemWork,
    ) -> Result<()> {
        let mut before = Vec::new();
        let mut after = Vec::new();
        while let Some(batch) = self
            .indexes
            .posts
            .next_batch(self.store, &mut changes)
            .await?
        {
            (self.progress)("Weighing authors", changes.count() as u64);
            self.indexes.posts.write(self.store, &batch).await?;
            let mut outdated = Vec::new();
            let mut findings = Vec::new();
            for group in batch.groups() {
                let lost = standings(&batch.before[group.before], &mut before);
                let gained = standings(&batch.after[group.after], &mut after);
                work.turnover.reviews += gained.reviews - lost.reviews;
                work.turnover.alone += gained.alone - lost.alone;
                let changed = &batch.changes[group.changes];
                for standing in &after {
                    let review = standing.review;
                    let is_refiled = changed
                        .binary_search_by_key(&review, |change| change.entry().review)
                        .is_ok_and(|at| !changed[at].entry().is_note());
                    let old = before
                        .binary_search_by_key(&review, |old| old.review)
                        .map(|at| before[at]);
                    if !is_refiled && old == Ok(*standing) {
                        continue;
                    }
                    outdated.extend(
                        old.is_ok_and(|old| old.signals.has(Signal::BusyDay))
                            .then_some(review),
                    );
                    findings.extend(standing.finding());
                    let mut update = Member::update(standing.item, review, Part::History);
                    update.history = standing.history;
                    update.signals = standing.signals;
                    work.members.put(update)?;
                }
            }
            self.store
                .replace_findings(&outdated, authors::SIGNALS, findings)
                .await?;
        }
        Ok(())
    }
}
