//! One pass through one file: where it starts, what earlier passes saw, and what it leaves behind.

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::Ledger;
use super::identity::Guests;
use super::recognise::Bearings;
use crate::review::{ItemId, ReviewId, SourceId};
use crate::store::{Index, Listed, Result, Sighting, Source, Store};
use crate::work::in_chunks;

/// A file with no item joins an earlier one's group once it repeats so many of its reviews, or half
/// its own records, or has its name. One review may be a spammer's, posted for two businesses.
const REPEATS_TO_JOIN: u64 = 3;
/// A file is large if it has so many bytes to read, and one for each of a third of the stored
/// reviews, at this many bytes a review.
const LARGE_BYTES: u64 = 8 << 20;
const BYTES_PER_REVIEW: u64 = 500;

/// The records that an earlier pass, or an earlier version of the file, gave.
pub(super) struct Earlier {
    pub kind: EarlierKind,
    by_record: Vec<Sighting>,
    by_review: Vec<Sighting>,
    /// The record after the last one that this pass has met again, and how far it had moved.
    next: u64,
    shift: i64,
    /// Its last record, if that may have been cut off.
    pub open_end: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EarlierKind {
    /// The end of this very file, before it grew.
    Tail,
    /// The same bytes, under other settings or another reader.
    Reading,
    Version,
}

impl Earlier {
    fn new(kind: EarlierKind, by_record: Vec<Sighting>, ends_open: bool) -> Option<Self> {
        let last = by_record.last()?;
        let mut by_review = by_record.clone();
        by_review.sort_unstable_by_key(|sighting| sighting.review);
        Some(Self {
            kind,
            next: by_record[0].record,
            shift: 0,
            open_end: ends_open.then(|| last.record + u64::from(last.count) - 1),
            by_record,
            by_review,
        })
    }

    fn review_at(&self, record: u64) -> Option<ReviewId> {
        let sighting =
            self.by_record[..self.by_record.partition_point(|s| s.record <= record)].last()?;
        sighting
            .reviews()
            .nth((record - sighting.record) as usize)
            .map(ReviewId)
    }

    /// The earlier records that a new one may have taken the place of, with their reviews.
    pub fn in_place_of(&self, record: u64) -> impl Iterator<Item = (u64, ReviewId)> {
        let aligned = record.saturating_add_signed(self.shift);
        let places = [Some(aligned), (self.next != aligned).then_some(self.next)];
        places
            .into_iter()
            .flatten()
            .filter_map(|place| Some((place, self.review_at(place)?)))
    }

    pub fn count(&self) -> usize {
        self.by_record
            .iter()
            .map(|sighting| sighting.count as usize)
            .sum()
    }

    /// Follows this pass through the earlier records. False if the review is not among them.
    pub fn met(&mut self, review: ReviewId, record: u64) -> bool {
        let sighting =
            self.by_review[..self.by_review.partition_point(|s| s.review <= review)].last();
        let sighting = sighting.filter(|sighting| sighting.reviews().contains(&review.0));
        if let Some(sighting) = sighting {
            let then = sighting.record + u64::from(review.0 - sighting.review.0);
            self.next = then + 1;
            // The same bytes keep their numbers, whatever repeats they hold.
            if self.kind != EarlierKind::Tail {
                self.shift = then as i64 - record as i64;
            }
        }
        sighting.is_some()
    }
}

pub struct Reading {
    pub(super) source: SourceId,
    /// When the file was written, in seconds since 1970.
    pub(super) written: i64,
    pub(super) labelled: bool,
    pub(super) earlier: Vec<Earlier>,
    /// The reviews that this file has shown so far.
    pub(super) seen: RoaringBitmap,
    /// Those that an earlier pass saw and this one has not, and those of them that this file added.
    pub(super) unconfirmed: RoaringBitmap,
    pub(super) own: RoaringBitmap,
    /// Those whose standing this pass may change.
    pub(super) doubted: RoaringBitmap,
    pub(super) bearings: Bearings,
    pub(super) guests: Guests,
    /// The listing of its reviews that name no item, once it has one.
    pub(super) group: Option<Listed>,
    /// How many reviews it repeats from each other file's group.
    pub(super) repeats_of_groups: HashMap<ItemId, u64>,
    /// It has shown a review that another file added.
    pub has_repeats: bool,
    /// The indexes to set aside when a review first needs them.
    pub(super) costly_indexes: Vec<Index>,
}

impl Reading {
    /// Whether it is a scrape that repeats an earlier one.
    pub fn is_rescrape(&self) -> bool {
        self.has_repeats && !self.labelled
    }

    pub fn has_guests(&self) -> bool {
        !self.guests.is_empty()
    }
}

/// Whether a finished pass gave fewer reviews than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lost {
    Nothing,
    Reviews,
}

impl Ledger {
    /// Starts a pass from the source's stored position. What the file gave beyond that is stale until
    /// it is seen again. `versions` are the files that had its path before.
    pub async fn begin(
        &mut self,
        store: &mut Store,
        source: &Source,
        is_new: bool,
        versions: &[&Source],
    ) -> Result<Reading> {
        let position = &source.tracking.position;
        let bytes = source
            .tracking
            .stamp
            .size
            .saturating_sub(position.offset.unwrap_or(0));
        let is_large =
            bytes >= LARGE_BYTES.max(u64::from(self.last_review().0) / 3 * BYTES_PER_REVIEW);
        let mut reading = Reading {
            source: source.id,
            written: if source.written == 0 {
                jiff::Timestamp::now().as_second()
            } else {
                source.written
            },
            labelled: source.labelled,
            earlier: Vec::new(),
            seen: RoaringBitmap::new(),
            unconfirmed: RoaringBitmap::new(),
            own: RoaringBitmap::new(),
            doubted: RoaringBitmap::new(),
            bearings: Bearings::default(),
            guests: Guests::default(),
            group: None,
            repeats_of_groups: HashMap::default(),
            has_repeats: false,
            costly_indexes: Vec::new(),
        };
        if is_large {
            reading.costly_indexes = vec![Index::ReviewsByAuthor, Index::ReviewsByAuthorId];
        }
        if !is_new {
            self.reopen(store, source, &mut reading).await?;
        }
        for version in versions {
            let sightings = store.sightings(version.id).await?;
            reading.earlier.extend(Earlier::new(
                EarlierKind::Version,
                sightings,
                version.tracking.ends_open,
            ));
        }
        Ok(reading)
    }

    async fn reopen(
        &mut self,
        store: &mut Store,
        source: &Source,
        reading: &mut Reading,
    ) -> Result<()> {
        let kept = source.tracking.position.records;
        self.write_rows(store).await?;
        store.reopen_records(source.id, kept).await?;
        let (stale, fresh): (Vec<Sighting>, Vec<Sighting>) = store
            .sightings(source.id)
            .await?
            .into_iter()
            .partition(|sighting| sighting.stale);
        reading.seen = Sighting::reviews_of(&fresh);
        reading.doubted = Sighting::reviews_of(&stale);
        reading.unconfirmed = &reading.doubted - &reading.seen;
        reading.own = Sighting::reviews_of(stale.iter().filter(|sighting| sighting.first));
        let is_tail = kept > 0 && stale.len() == 1 && stale[0].count == 1;
        let kind = if is_tail {
            EarlierKind::Tail
        } else {
            EarlierKind::Reading
        };
        reading
            .earlier
            .extend(Earlier::new(kind, stale, source.tracking.ends_open));
        if source.tracking.has_guests {
            for reviews in in_chunks(&reading.seen) {
                let facts = self.facts().gather(store, &reviews).await?;
                facts.iter().for_each(|fact| reading.guests.recall(fact));
            }
        }
        Ok(())
    }

    /// Ends a pass that reached the end of its file. A review that only earlier passes saw leaves the
    /// views, unless another file or a ruling holds it, and comes back with its id if it is seen again.
    pub async fn finish(&mut self, store: &mut Store, mut reading: Reading) -> Result<Lost> {
        if !reading.doubted.is_empty() {
            store.drop_stale_sightings(reading.source).await?;
        }
        for (&item, &repeats) in &reading.repeats_of_groups {
            let has_versions = reading
                .earlier
                .iter()
                .any(|earlier| earlier.kind == EarlierKind::Version);
            let joins =
                has_versions || repeats >= REPEATS_TO_JOIN || repeats * 2 >= reading.seen.len();
            if joins {
                let group = self.listings.group(store, reading.source).await?;
                self.merge_items(store, group.item, item).await?;
            }
        }
        let lost = if reading.unconfirmed.is_empty() {
            Lost::Nothing
        } else {
            Lost::Reviews
        };
        reading.doubted |= &reading.unconfirmed;
        self.abandon(reading);
        Ok(lost)
    }

    /// Ends a pass early. What it and earlier passes stored stays.
    pub fn abandon(&mut self, reading: Reading) {
        self.backlog.doubt(&reading.doubted);
        self.backlog.release(&reading.seen);
    }

    pub(super) async fn merge_items(
        &mut self,
        store: &mut Store,
        a: ItemId,
        b: ItemId,
    ) -> Result<()> {
        let moved = self.listings.merge(store, a, b).await?;
        self.backlog.doubt(&moved);
        Ok(())
    }
}
