//! Brings the published verdicts up to date with the ledger's backlog, in one round.
//!
//! A round sends each changed review to the groups that it belongs to, and looks again at just those
//! groups: buckets of look-alike texts and their families, then authors, then items and the pairs of
//! authors who meet there. Each stage passes on only what came out differently. One review and ten
//! million take this same path, and all of a round is one transaction, so readers see it whole.

mod authors;
mod copies;
mod distribute;
mod entries;
mod items;
mod publish;
mod removals;
mod rings;

use std::path::Path;

use roaring::RoaringBitmap;

use crate::index::{Changes, SortedTable, Sorter};
use crate::ledger::Ledger;
use crate::review::{ItemId, ReviewId, SourceId};
use crate::signals::authors::Post;
use crate::signals::bands::Filed;
use crate::signals::rings::Meeting;
use crate::signals::{Assessment, Figures, Member, Part, Tally, Turnover};
use crate::store::{Index, Key, Result, Store};

/// Every review, filed in each of the ways that a signal groups reviews.
#[derive(Default)]
pub struct Indexes {
    bands: SortedTable<Filed>,
    posts: SortedTable<Post>,
    members: SortedTable<Member>,
    meetings: SortedTable<Meeting>,
}

/// A file that repeats earlier ones, and so may show which reviews have gone from the site.
pub struct Rescrape {
    pub source: SourceId,
    pub path: String,
    pub written: i64,
}

/// What a round is for, besides the backlog.
#[derive(Default)]
pub struct Occasion {
    pub rescrapes: Vec<Rescrape>,
    /// Set once every review has the wording of new models: what they say of the site, and their name
    /// for the `events` view.
    pub new_models: Option<(Figures, String)>,
    /// Everything is worked out from nothing, as after an upgrade, and none of it is news.
    pub is_rebuild: bool,
}

pub struct Round<'a> {
    pub store: &'a mut Store,
    pub ledger: &'a mut Ledger,
    pub indexes: &'a mut Indexes,
    /// Where large sorts spill.
    pub folder: &'a Path,
    /// Hears what is being done, and how much of it is left.
    pub progress: &'a dyn Fn(&str, u64),
}

/// What the items are yet to hear, and what they have given.
struct ItemWork {
    members: Changes<Member>,
    verdicts: Sorter<Assessment>,
    figures: Figures,
    tally: Tally,
    turnover: Turnover,
    /// The `calibrated_up_to` under which stored members were counted in the tally.
    tallied_up_to: u32,
    earlier_incidents: items::EarlierIncidents,
}

impl Round<'_> {
    /// Returns the tally of all published reviews. The caller commits.
    pub async fn run(mut self, occasion: Occasion) -> Result<Tally> {
        self.store.begin().await?;
        if occasion.is_rebuild {
            self.start_afresh().await?;
        }
        self.ledger.save(self.store).await?;
        let reviews = self.ledger.backlog.ready();
        self.ledger.resolve_doubts(self.store, &reviews).await?;
        let unfiled = self.ledger.backlog.settle(&reviews);
        self.ledger.save(self.store).await?;
        self.ledger.file_keys(self.store).await?;

        let before: Figures = self.store.get(Key::Figures).await?.unwrap_or_default();
        let mut work = ItemWork {
            members: Changes::new(self.folder, self.ledger.last_item().0),
            verdicts: Sorter::new(self.folder, self.ledger.last_review().0),
            figures: occasion
                .new_models
                .as_ref()
                .map_or(&before, |(figures, _)| figures)
                .clone(),
            tally: self.store.get(Key::Tally).await?.unwrap_or_default(),
            turnover: self.store.get(Key::Turnover).await?.unwrap_or_default(),
            tallied_up_to: before.calibrated_up_to,
            earlier_incidents: Default::default(),
        };
        let sent = self.distribute(&reviews, &unfiled, &mut work).await?;
        if self.is_most(unfiled.len()) {
            // A right guess saves assessing every item twice, and a wrong one is put right below.
            work.figures.adrift = sent.forecast.adrift(&work.figures);
        }
        self.settle_copies(sent.bands, sent.refiled, &mut work.members)
            .await?;
        self.settle_authors(sent.posts, &mut work).await?;
        work.figures.newcomer_grade = work.turnover.newcomer_grade();
        let last_incident = self.store.last_incident().await?;
        let refigured = self.settle_items_and_rings(&mut work, &before).await?;
        if !occasion.is_rebuild {
            self.store.add_incident_events(last_incident).await?;
        }

        let news = match occasion.new_models {
            _ if occasion.is_rebuild => publish::News::None,
            Some((_, name)) => publish::News::Summed(name),
            None if refigured => publish::News::SummedIfMany,
            None => publish::News::Each,
        };
        self.publish(work.verdicts, &unfiled, news).await?;
        for rescrape in occasion.rescrapes {
            self.store.restore_indexes(&Index::ON_VERDICTS).await?;
            self.find_removals(&rescrape).await?;
        }
        self.store.set(Key::Turnover, &work.turnover).await?;
        self.store.set(Key::Tally, &work.tally).await?;
        self.ledger.save(self.store).await?;
        Ok(work.tally)
    }

    async fn start_afresh(&mut self) -> Result<()> {
        self.ledger.save(self.store).await?;
        self.store.drop_derived().await?;
        self.indexes.bands.clear(self.store).await?;
        self.indexes.posts.clear(self.store).await?;
        self.indexes.members.clear(self.store).await?;
        self.indexes.meetings.clear(self.store).await?;
        let all = 1..self.ledger.last_review().0 + 1;
        self.ledger.backlog.unfile(all);
        Ok(())
    }

    /// Returns whether the site-wide figures changed.
    async fn settle_items_and_rings(
        &mut self,
        work: &mut ItemWork,
        before: &Figures,
    ) -> Result<bool> {
        let mut applied = before.clone();
        loop {
            if work.figures != applied {
                applied = work.figures.clone();
                self.store.set(Key::Figures, &applied).await?;
                self.store.write_signal_kinds(&applied.weights).await?;
                for item in (1..=self.ledger.last_item().0).map(ItemId) {
                    work.members
                        .remove(Member::update(item, ReviewId(0), Part::Whole))?;
                }
            }
            if work.members.count() == 0 {
                return Ok(applied != *before);
            }
            // This ends within a few passes: a ring changes no meeting, an incident elsewhere changes
            // no post, and drift changes no alarm.
            let news = self.settle_items(work).await?;
            self.settle_rings(news.meetings, &mut work.members).await?;
            self.settle_authors(news.posts, work).await?;
            work.tallied_up_to = work.figures.calibrated_up_to;
            work.figures.adrift = work.tally.adrift(&work.figures);
        }
    }
}

fn ids(reviews: &RoaringBitmap) -> Vec<ReviewId> {
    reviews.iter().map(ReviewId).collect()
}
