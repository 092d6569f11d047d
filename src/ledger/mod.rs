//! What the writer knows of each review: which record is which review, and what has changed since
//! verdicts were last published.
//!
//! All of it is a cache of the database, of bounded size. Changes are queued in the store's open
//! transaction, and if that fails the ledger is dropped and opened again.

mod admit;
mod backlog;
mod erase;
mod facts;
mod format_1;
mod identity;
mod keys;
mod likeness;
mod listings;
mod lookup;
mod reading;
mod recognise;
mod register;
mod repeat;
mod standing;
mod succession;
mod upgrade;

use std::path::Path;

pub use admit::Records;
pub use backlog::Backlog;
pub use erase::Selection;
pub use facts::FactPages;
pub use identity::Prepared;
pub use lookup::Lookup;
pub use reading::{Lost, Reading};
pub use succession::{predecessors, successor_exists};
pub use upgrade::upgrade;

use crate::review::{Label, ReviewId, SourceId};
use crate::signals::{Fact, Traits, Wording};
use crate::store::{Event, Result, ReviewRow, Rewrite, Sighting, Store};
use listings::Listings;
use register::Register;

/// Rows that have yet to be queued, so that many go into one statement.
#[derive(Default)]
struct Unwritten {
    added: Vec<ReviewRow>,
    corrected: Vec<ReviewRow>,
    refreshed: Vec<ReviewRow>,
    phrases: Vec<(ReviewId, Option<String>)>,
    retractions: Vec<(ReviewId, Fact)>,
    sightings: Vec<Sighting>,
    skips: Vec<(SourceId, u64, String)>,
    events: Vec<Event>,
}

pub struct Ledger {
    register: Register,
    listings: Listings,
    pub backlog: Backlog,
    unwritten: Unwritten,
    has_tombstones: bool,
}

impl Ledger {
    /// Large sorts spill into `folder`.
    pub async fn open(store: &mut Store, folder: &Path) -> Result<Self> {
        let mut ledger = Self {
            register: Register::open(store, folder).await?,
            listings: Listings::open(store).await?,
            backlog: Backlog::load(store).await?,
            unwritten: Unwritten::default(),
            has_tombstones: store.has_tombstones().await?,
        };
        ledger
            .register
            .recall(store, &ledger.backlog.unfiled)
            .await?;
        Ok(ledger)
    }

    pub fn facts(&mut self) -> &mut FactPages {
        &mut self.register.facts
    }

    /// The highest review id given out.
    pub fn last_review(&self) -> ReviewId {
        self.register.facts.last()
    }

    /// The highest item id given out.
    pub fn last_item(&self) -> crate::review::ItemId {
        self.listings.last_item()
    }

    /// The one place where a stored fact changes, so that the keys and the backlog follow. Its page
    /// must be loaded.
    fn update(&mut self, review: ReviewId, old: &Fact, new: Fact) {
        if bytemuck::bytes_of(old) == bytemuck::bytes_of(&new) {
            return;
        }
        let refiled = bytemuck::bytes_of(&as_filed(old)) != bytemuck::bytes_of(&as_filed(&new));
        if self.backlog.note(review, refiled) && old.has(Traits::LIVE) {
            self.unwritten.retractions.push((review, *old));
        }
        self.register.replace(review, old, new);
    }

    /// Gives a review the wording of other models, and the phrases behind it.
    pub fn reword(
        &mut self,
        review: ReviewId,
        old: &Fact,
        wording: Wording,
        models: u32,
        phrases: Option<String>,
    ) {
        self.set_phrases(review, old, phrases);
        self.update(
            review,
            old,
            Fact {
                wording,
                models,
                ..*old
            },
        );
    }

    fn set_phrases(&mut self, review: ReviewId, old: &Fact, phrases: Option<String>) {
        if phrases.is_some() || old.wording.has_alarm() {
            self.unwritten.phrases.push((review, phrases));
        }
    }

    /// Stores the user's rulings. If one names no review, returns its id and stores none.
    pub async fn rule(
        &mut self,
        store: &mut Store,
        rulings: &[(ReviewId, Option<Label>)],
    ) -> Result<Option<ReviewId>> {
        for &(review, _) in rulings {
            let exists = (1..=self.last_review().0).contains(&review.0);
            if !exists || !self.facts().get(store, review).await?.has(Traits::LIVE) {
                return Ok(Some(review));
            }
            self.facts().trim(store).await?;
        }
        store.write_rulings(rulings).await?;
        let ruled = rulings.iter().map(|(review, _)| review.0).collect();
        self.backlog.doubt(&ruled);
        self.backlog.release(&ruled);
        Ok(None)
    }

    /// Notes that a newer scrape lacks these reviews, or holds them again.
    pub async fn set_removed(
        &mut self,
        store: &mut Store,
        reviews: &[ReviewId],
        removed: bool,
    ) -> Result<()> {
        for &review in reviews {
            let old = self.facts().get(store, review).await?;
            let mut new = old;
            new.traits.set(Traits::REMOVED, removed);
            self.update(review, &old, new);
        }
        store.set_removed(reviews, removed).await
    }

    /// Queues the rows made so far.
    async fn write_rows(&mut self, store: &mut Store) -> Result<()> {
        let rows = std::mem::take(&mut self.unwritten);
        store.add_reviews(rows.added).await?;
        store
            .rewrite_reviews(Rewrite::Correct, rows.corrected)
            .await?;
        store
            .rewrite_reviews(Rewrite::Refresh, rows.refreshed)
            .await?;
        store.write_phrases(rows.phrases).await?;
        store.write_retractions(rows.retractions).await?;
        store.add_sightings(&rows.sightings).await?;
        store.add_skips(rows.skips).await?;
        store.add_events(rows.events).await?;
        self.listings.write(store).await
    }

    /// Queues the rows made so far, and lets go of what has outgrown its cache.
    pub async fn make_room(&mut self, store: &mut Store) -> Result<()> {
        self.write_rows(store).await?;
        self.register.trim(store).await
    }

    /// Queues everything, so that the transaction can be committed.
    pub async fn save(&mut self, store: &mut Store) -> Result<()> {
        self.write_rows(store).await?;
        self.register.facts.write(store).await?;
        if self.listings.take_merged() {
            let unsettled = self.backlog.unsettled().clone();
            self.backlog.doubt(&unsettled);
        }
        self.backlog.save(store).await
    }

    /// Moves the keys of new reviews into the stored index. Until then they are recalled from the
    /// facts at each start.
    pub async fn file_keys(&mut self, store: &mut Store) -> Result<()> {
        self.register.file_keys(store).await
    }
}

/// A fact without the parts that can change while it stays filed where it is.
fn as_filed(fact: &Fact) -> Fact {
    let unfiled = (Traits::STANDING - Traits::LIVE) | Traits::REMOVED;
    Fact {
        wording: Wording::default(),
        models: 0,
        traits: fact.traits - unfiled,
        ..*fact
    }
}
