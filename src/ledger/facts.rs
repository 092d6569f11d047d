//! The stored facts by review id, behind a cache of whole pages.

use std::collections::BTreeSet;

use foldhash::HashMap;
use roaring::RoaringBitmap;

use crate::review::ReviewId;
use crate::signals::Fact;
use crate::store::{FACTS_PER_PAGE, Result, Store, StoreError};

/// 16 MB.
const PAGES_CACHED: usize = 1000;

pub struct FactPages {
    pages: HashMap<u32, Vec<Fact>>,
    changed: BTreeSet<u32>,
    count: u32,
}

fn page_of(review: ReviewId) -> u32 {
    (review.index() / FACTS_PER_PAGE) as u32
}

fn fact_in(page: &[Fact], review: ReviewId) -> Option<Fact> {
    page.get(review.index() % FACTS_PER_PAGE).copied()
}

fn missing(review: ReviewId) -> StoreError {
    StoreError::Damaged(format!("review {review} has no facts"))
}

impl FactPages {
    pub async fn open(store: &mut Store) -> Result<Self> {
        Ok(Self {
            pages: HashMap::default(),
            changed: BTreeSet::new(),
            count: store.last_review().await?,
        })
    }

    /// Ascending chunks whose pages fit in the cache, however far apart their reviews are.
    pub fn in_loadable_chunks(reviews: &RoaringBitmap) -> impl Iterator<Item = Vec<ReviewId>> {
        crate::work::in_chunks_of(PAGES_CACHED, reviews)
    }

    /// The highest review id given out.
    pub fn last(&self) -> ReviewId {
        ReviewId(self.count)
    }

    fn check(&self, review: ReviewId) -> Result<()> {
        if (1..=self.count).contains(&review.0) {
            Ok(())
        } else {
            Err(missing(review))
        }
    }

    /// Brings the pages of these reviews into the cache, in one query.
    pub async fn load(
        &mut self,
        store: &mut Store,
        reviews: impl IntoIterator<Item = ReviewId>,
    ) -> Result<()> {
        let mut wanted = Vec::new();
        for review in reviews {
            self.check(review)?;
            wanted.extend(Some(page_of(review)).filter(|page| !self.pages.contains_key(page)));
        }
        wanted.sort_unstable();
        wanted.dedup();
        store
            .for_fact_pages(&wanted, |page, facts| drop(self.pages.insert(page, facts)))
            .await
    }

    /// Its page stays in the cache until the next [`Self::trim`].
    pub async fn get(&mut self, store: &mut Store, review: ReviewId) -> Result<Fact> {
        self.load(store, [review]).await?;
        self.loaded(review)
    }

    pub(super) fn loaded(&self, review: ReviewId) -> Result<Fact> {
        self.check(review)?;
        self.cached(review).ok_or_else(|| missing(review))
    }

    fn cached(&self, review: ReviewId) -> Option<Fact> {
        fact_in(self.pages.get(&page_of(review))?, review)
    }

    /// The facts of ascending reviews, without filling the cache.
    pub async fn gather(&mut self, store: &mut Store, reviews: &[ReviewId]) -> Result<Vec<Fact>> {
        reviews.iter().try_for_each(|&review| self.check(review))?;
        let mut facts: Vec<Option<Fact>> =
            reviews.iter().map(|&review| self.cached(review)).collect();
        let mut wanted: Vec<u32> = reviews.iter().map(|&review| page_of(review)).collect();
        wanted.dedup();
        wanted.retain(|page| !self.pages.contains_key(page));
        store
            .for_fact_pages(&wanted, |page, stored| {
                let first = reviews.partition_point(|&review| page_of(review) < page);
                for at in (first..reviews.len()).take_while(|&at| page_of(reviews[at]) == page) {
                    facts[at] = fact_in(&stored, reviews[at]);
                }
            })
            .await?;
        let found = facts.into_iter().zip(reviews);
        found
            .map(|(fact, &review)| fact.ok_or_else(|| missing(review)))
            .collect()
    }

    /// Must come before [`Self::push`].
    pub(super) async fn load_last_page(&mut self, store: &mut Store) -> Result<()> {
        self.load(store, (self.count > 0).then_some(self.last()))
            .await
    }

    pub(super) fn push(&mut self, fact: Fact) -> ReviewId {
        self.count += 1;
        let page = page_of(self.last());
        self.pages
            .entry(page)
            .or_insert_with(|| Vec::with_capacity(FACTS_PER_PAGE))
            .push(fact);
        self.changed.insert(page);
        self.last()
    }

    /// Its page must be loaded.
    pub(super) fn set(&mut self, review: ReviewId, fact: Fact) {
        let page = self
            .pages
            .get_mut(&page_of(review))
            .expect("a fact is read before it is changed");
        page[review.index() % FACTS_PER_PAGE] = fact;
        self.changed.insert(page_of(review));
    }

    pub(super) async fn write(&mut self, store: &mut Store) -> Result<()> {
        let changed = std::mem::take(&mut self.changed);
        let pages = changed
            .into_iter()
            .map(|page| (page, &self.pages[&page][..]));
        store.write_fact_pages(pages.collect()).await
    }

    /// Empties the cache if it is full, but for the page that new facts go into.
    pub async fn trim(&mut self, store: &mut Store) -> Result<()> {
        if self.pages.len() > PAGES_CACHED {
            self.write(store).await?;
            let last = page_of(self.last());
            self.pages.retain(|&page, _| page == last);
        }
        Ok(())
    }
}
