//! Which item a record is about. An item is its site and the site's id, else its name.

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::Backlog;
use super::identity::{Prepared, combine, item_id_key, item_key, item_name_key, site_hash};
use crate::review::{ItemId, ListingId, SourceId};
use crate::signals::Traits;
use crate::store::{Listed, NewItem, NewListing, Result, Store};

/// The caches are emptied when they hold so many listings.
const CACHED: usize = 200_000;

#[derive(Default)]
pub struct Listings {
    last: Listed,
    listings: HashMap<u64, Listed>,
    items: HashMap<u64, ItemId>,
    /// The caches hold all that is stored, so that a key they lack is new.
    is_complete: bool,
    /// Each item that was merged into another, with that other.
    merged: HashMap<ItemId, ItemId>,
    has_merged: bool,
    new_items: Vec<NewItem>,
    new_keys: Vec<(u64, ItemId)>,
    new_listings: Vec<NewListing>,
}

/// The keys under which a record's item may be known.
struct ItemKeys {
    main: u64,
    /// Its own id, where `main` is its parent's.
    variant: Option<u64>,
    /// Its name, where `main` is an id.
    name: Option<u64>,
}

impl ItemKeys {
    fn of(record: &Prepared) -> Self {
        let review = &record.review;
        let site = site_hash(review.site.as_deref());
        let main = item_key(site, review);
        let other = |key: &u64| *key != main;
        Self {
            main,
            variant: review
                .item_id
                .as_deref()
                .map(|id| item_id_key(site, id))
                .filter(other),
            name: Some(item_name_key(site, review.item.as_deref())).filter(other),
        }
    }
}

impl Listings {
    pub async fn open(store: &mut Store) -> Result<Self> {
        let last = store.last_listed().await?;
        Ok(Self {
            last,
            is_complete: last.item.0 == 0,
            merged: store.merged_items().await?.into_iter().collect(),
            ..Self::default()
        })
    }

    pub fn last_item(&self) -> ItemId {
        self.last.item
    }

    /// The item itself, or the one that it was merged into.
    pub fn survivor(&self, item: ItemId) -> ItemId {
        self.merged.get(&item).copied().unwrap_or(item)
    }

    /// Loads all that [`Self::of`] needs for these records.
    pub async fn prepare<'a>(
        &mut self,
        store: &mut Store,
        records: impl Iterator<Item = &'a Prepared>,
    ) -> Result<()> {
        if self.listings.len() > CACHED {
            self.write(store).await?;
            self.listings.clear();
            self.items.clear();
            self.is_complete = false;
        }
        if self.is_complete {
            return Ok(());
        }
        let is_unknown = |listings: &HashMap<u64, Listed>, record: &Prepared| {
            record.fact.has(Traits::HAS_ITEM) && !listings.contains_key(&record.listing_key)
        };
        let mut unknown: Vec<&Prepared> = records
            .filter(|record| is_unknown(&self.listings, record))
            .collect();
        if !unknown.is_empty() {
            let keys: Vec<u64> = unknown.iter().map(|record| record.listing_key).collect();
            self.listings.extend(store.listings_by_key(&keys).await?);
            unknown.retain(|record| is_unknown(&self.listings, record));
        }
        if !unknown.is_empty() {
            let keys = unknown.into_iter().map(ItemKeys::of);
            let keys = keys.flat_map(|keys| [Some(keys.main), keys.variant, keys.name]);
            for (key, item) in store
                .items_by_key(&keys.flatten().collect::<Vec<_>>())
                .await?
            {
                self.items.entry(key).or_insert(item);
            }
        }
        Ok(())
    }

    /// The listing of a record that names an item, which is made if need be.
    pub async fn of(
        &mut self,
        store: &mut Store,
        record: &Prepared,
        backlog: &mut Backlog,
    ) -> Result<Listed> {
        if let Some(&listed) = self.listings.get(&record.listing_key) {
            return Ok(listed);
        }
        let review = &record.review;
        let keys = ItemKeys::of(record);
        let known = |key: Option<u64>| Some(self.survivor(*self.items.get(&key?)?));
        let source_id = review.item_parent.as_ref().or(review.item_id.as_ref());
        let name = review.item.as_ref().or(source_id);
        let item = match (
            known(Some(keys.main)),
            known(keys.variant),
            known(keys.name).zip(source_id),
        ) {
            (Some(item), Some(variant), _) => {
                backlog.doubt(&self.merge(store, item, variant).await?);
                self.survivor(item)
            }
            (Some(item), None, _) | (None, Some(item), _) => item,
            (None, None, Some((item, id))) if store.adopt_item(item, id).await? => item,
            (None, None, _) => self.add_item(NewItem {
                site: review.site.clone(),
                source_id: source_id.cloned(),
                name: name.cloned(),
                by_name: record.fact.has(Traits::FORMAT_1),
                ..NewItem::default()
            }),
        };
        for key in [Some(keys.main), keys.variant].into_iter().flatten() {
            if self.items.insert(key, item) != Some(item) {
                self.new_keys.push((key, item));
            }
        }
        Ok(self.add_listing(record.listing_key, item, name.cloned()))
    }

    /// The listing of a file's reviews that name no item, which is made if need be.
    pub async fn group(&mut self, store: &mut Store, source: SourceId) -> Result<Listed> {
        let key = combine([source.0.into()]);
        if !self.is_complete && !self.listings.contains_key(&key) {
            self.listings.extend(store.listings_by_key(&[key]).await?);
        }
        if let Some(&listed) = self.listings.get(&key) {
            return Ok(listed);
        }
        let item = self.add_item(NewItem {
            source: Some(source),
            ..NewItem::default()
        });
        Ok(self.add_listing(key, item, None))
    }

    fn add_item(&mut self, item: NewItem) -> ItemId {
        self.last.item = ItemId(self.last.item.0 + 1);
        self.new_items.push(NewItem {
            id: self.last.item,
            ..item
        });
        self.last.item
    }

    fn add_listing(&mut self, key: u64, item: ItemId, name: Option<String>) -> Listed {
        self.last.listing = ListingId(self.last.listing.0 + 1);
        let listed = Listed {
            listing: self.last.listing,
            item,
        };
        self.listings.insert(key, listed);
        self.new_listings.push(NewListing { key, listed, name });
        listed
    }

    /// Makes two items one, under the older id. Returns the published reviews that change item.
    pub async fn merge(
        &mut self,
        store: &mut Store,
        a: ItemId,
        b: ItemId,
    ) -> Result<RoaringBitmap> {
        let [a, b] = [a, b].map(|item| self.survivor(item));
        if a == b {
            return Ok(RoaringBitmap::new());
        }
        let (from, into) = (a.max(b), a.min(b));
        self.write(store).await?;
        for survivor in self
            .merged
            .values_mut()
            .filter(|survivor| **survivor == from)
        {
            *survivor = into;
        }
        self.merged.insert(from, into);
        self.has_merged = true;
        Ok(store.merge_items(from, into).await?.into_iter().collect())
    }

    /// Whether items were merged since the last call. Reviews that are not yet published may then be
    /// filed under an item that is gone.
    pub fn take_merged(&mut self) -> bool {
        std::mem::take(&mut self.has_merged)
    }

    pub async fn write(&mut self, store: &mut Store) -> Result<()> {
        store
            .add_items(
                std::mem::take(&mut self.new_items),
                std::mem::take(&mut self.new_keys),
            )
            .await?;
        store
            .add_listings(std::mem::take(&mut self.new_listings))
            .await
    }
}
