//! The writer's working copy of what the database knows about each review, apart from its text.
//!
//! Every change is also queued in [`Changes`], which the store writes in one transaction. If that fails, the ledger is
//! dropped and loaded again, so the two never disagree.

mod identity;
mod labels;
mod outlook;
mod reading;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

pub use identity::Prepared;
pub use labels::LabelScope;
pub use outlook::{ItemTotals, Outlook, Tally, Weighing};
pub use reading::Reading;

use crate::review::{Label, Review, ReviewId};
use crate::signals::{Fact, Trait};
use crate::text::Sketch;

/// Facts and sketches on one stored page, which then just fits a database page.
pub const FACTS_PER_PAGE: usize = 150;
pub const DIGESTS_PER_PAGE: usize = 4000;

/// One version of one input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId(pub u32);

/// Consecutive records of a file that are consecutive reviews. A new file needs only a few.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub record: u64,
    pub review: ReviewId,
    pub count: u32,
    pub label: Option<Label>,
    /// These records added their reviews.
    pub first: bool,
    /// From an earlier reading, and dropped when the present one finishes.
    pub stale: bool,
}

impl Sighting {
    pub fn positions(&self) -> std::ops::Range<usize> {
        self.review.index()..self.review.index() + self.count as usize
    }
}

pub struct ReviewRow {
    pub id: ReviewId,
    pub source: SourceId,
    pub record: u64,
    pub review: Review,
}

/// What the store has yet to write, in the order of these fields.
#[derive(Default)]
pub struct Changes {
    pub added: Vec<ReviewRow>,
    /// A record of zero keeps the row's file and record.
    pub rewritten: Vec<ReviewRow>,
    pub rehomed: Vec<(ReviewId, SourceId, u64)>,
    pub phrases: Vec<(ReviewId, String)>,
    pub phrases_dropped: Vec<ReviewId>,
    pub removed: Vec<ReviewId>,
    pub items: Vec<(u32, String)>,
    pub skips: Vec<(SourceId, u64, String)>,
    /// A source, and how many of its first sightings are unchanged in the store.
    pub sightings: HashMap<SourceId, usize>,
    /// The sources that have fewer sightings than are stored.
    pub shortened: Vec<SourceId>,
    pub rulings: Vec<(ReviewId, Option<Label>)>,
    pub erased: Vec<u64>,
    pub fact_pages: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Ledger {
    /// By [`ReviewId::index`], like the sketches and the digests.
    pub facts: Vec<Fact>,
    pub sketches: Vec<Sketch>,
    /// Of each review's published verdict; zero for none.
    pub digests: Vec<u32>,
    /// In the order they were stored.
    pub sightings: HashMap<SourceId, Vec<Sighting>>,
    pub rulings: HashMap<ReviewId, Label>,
    pub erased: HashSet<u64>,
    pub items: HashMap<String, u32>,
    pub item_digests: HashMap<u32, u32>,
    pub changes: Changes,
    /// The live reviews by key, built when first needed.
    keys: Option<hashbrown::HashTable<u32>>,
}

impl Ledger {
    /// Reserves address space only, so that growing never holds two copies at once.
    pub fn with_room_for(reviews: usize) -> Self {
        let room = (reviews * 2).max(1 << 22);
        Self {
            facts: Vec::with_capacity(room),
            sketches: Vec::with_capacity(room),
            ..Self::default()
        }
    }

    pub fn is_live(&self, id: ReviewId) -> bool {
        id.0 > 0
            && self
                .facts
                .get(id.index())
                .is_some_and(|fact| fact.has(Trait::Live))
    }

    fn keys(&mut self) -> (&mut hashbrown::HashTable<u32>, &[Fact]) {
        let facts = &self.facts[..];
        let keys = self.keys.get_or_insert_with(|| {
            let mut keys = hashbrown::HashTable::with_capacity(facts.len());
            for (fact, at) in facts
                .iter()
                .zip(0..)
                .filter(|(fact, _)| fact.has(Trait::Live))
            {
                keys.insert_unique(fact.key, at, |&at| facts[at as usize].key);
            }
            keys
        });
        (keys, facts)
    }

    fn find(&mut self, key: u64) -> Option<ReviewId> {
        let (keys, facts) = self.keys();
        keys.find(key, |&at| facts[at as usize].key == key)
            .map(|&at| ReviewId::at(at as usize))
    }

    /// The one place where a fact changes, so that the keys and the stored pages follow.
    fn put(&mut self, id: ReviewId, fact: Fact) {
        let at = id.index();
        if at == self.facts.len() {
            self.facts.push(Fact::default());
            self.sketches.push(Sketch::default());
            self.digests.push(0);
        }
        let key_of = |fact: &Fact| fact.has(Trait::Live).then_some(fact.key);
        let (old, new) = (key_of(&self.facts[at]), key_of(&fact));
        self.facts[at] = fact;
        self.changes.fact_pages.insert(at / FACTS_PER_PAGE);
        if let Some(keys) = self.keys.as_mut().filter(|_| old != new) {
            if let Some(entry) =
                old.and_then(|key| keys.find_entry(key, |&found| found as usize == at).ok())
            {
                entry.remove();
            }
            if let Some(key) = new {
                keys.insert_unique(key, at as u32, |&at| self.facts[at as usize].key);
            }
        }
    }

    /// Takes a review's new opinion, and the phrases behind it.
    pub fn rescore(&mut self, id: ReviewId, fact: Fact, phrases: Option<String>) {
        match phrases {
            Some(phrases) => self.changes.phrases.push((id, phrases)),
            None if self.facts.get(id.index()).is_some_and(Fact::is_flagged) => {
                self.changes.phrases_dropped.push(id)
            }
            None => {}
        }
        self.put(id, fact);
    }

    pub fn rule(&mut self, id: ReviewId, label: Option<Label>) {
        match label {
            Some(label) => self.rulings.insert(id, label),
            None => self.rulings.remove(&id),
        };
        self.changes.rulings.push((id, label));
    }

    fn remove(&mut self, id: ReviewId) {
        self.rule(id, None);
        self.rescore(id, Fact::default(), None);
        self.sketches[id.index()] = Sketch::default();
        self.changes.removed.push(id);
    }

    /// Removes a review and refuses it from now on.
    pub fn erase(&mut self, id: ReviewId) {
        for key in identity::tombstones(&self.facts[id.index()]) {
            self.erased.insert(key);
            self.changes.erased.push(key);
        }
        self.remove(id);
    }

    pub fn reviews_of(&self, source: SourceId) -> impl Iterator<Item = ReviewId> {
        self.sightings
            .get(&source)
            .into_iter()
            .flatten()
            .flat_map(Sighting::positions)
            .map(ReviewId::at)
    }
}
