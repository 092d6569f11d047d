//! Takes in records: each adds a review, or is found to repeat one.

use roaring::RoaringBitmap;

use super::Ledger;
use super::identity::Prepared;
use super::likeness::Match;
use super::reading::Reading;
use super::repeat::Occurrence;
use crate::review::{Review, ReviewId};
use crate::signals::Traits;
use crate::store::{Index, Result, ReviewRow, Sighting, Store};

/// Records by number, each a review or the reason why it is skipped.
pub type Records = Vec<(u64, std::result::Result<Prepared, String>)>;

impl Ledger {
    pub async fn admit(
        &mut self,
        store: &mut Store,
        reading: &mut Reading,
        mut records: Records,
    ) -> Result<()> {
        for (_, record) in &mut records {
            record
                .iter_mut()
                .for_each(|record| reading.guests.number(record));
        }
        self.refuse_erased(store, &mut records).await?;
        let reviews = || {
            records
                .iter()
                .filter_map(|(_, record)| record.as_ref().ok())
        };
        set_costly_indexes_aside(store, reading, reviews()).await?;
        self.register.prepare(store, reviews()).await?;
        self.listings.prepare(store, reviews()).await?;

        self.take_bearings(reading, reviews())?;

        let last_number = records.last().map(|(number, _)| *number);
        let mut doubted = RoaringBitmap::new();
        for (number, record) in records {
            match record {
                Ok(record) => doubted.extend(
                    self.admit_one(store, reading, number, record, Some(number) == last_number)
                        .await?
                        .map(|id| id.0),
                ),
                Err(cause) => self.unwritten.skips.push((reading.source, number, cause)),
            }
        }
        let added = reading.bearings.first_new..self.last_review().0 + 1;
        reading.seen.insert_range(added.clone());
        self.backlog.note_new(added);
        self.backlog.doubt(&doubted);
        Ok(())
    }

    async fn refuse_erased(&mut self, store: &mut Store, records: &mut Records) -> Result<()> {
        if !self.has_tombstones {
            return Ok(());
        }
        let keys = records
            .iter()
            .flat_map(|(_, record)| record.iter().flat_map(Prepared::tombstones));
        let erased = store.tombstones_among(keys).await?;
        for (_, record) in records {
            if record
                .iter()
                .flat_map(Prepared::tombstones)
                .any(|key| erased.contains(&key))
            {
                *record = Err("it was erased with `forget`".into());
            }
        }
        Ok(())
    }

    /// Returns the review if its standing must be worked out again.
    async fn admit_one(
        &mut self,
        store: &mut Store,
        reading: &mut Reading,
        number: u64,
        mut record: Prepared,
        is_last: bool,
    ) -> Result<Option<ReviewId>> {
        record.fact.traits.set(Traits::TEACHING, reading.labelled);
        let mut sighting = Sighting {
            source: reading.source,
            record: number,
            review: ReviewId::default(),
            count: 1,
            label: record.review.label,
            first: true,
            stale: false,
        };
        let Some(known) = self.recognise(store, reading, number, &record).await? else {
            self.list(store, reading, &mut record).await?;
            sighting.review = self.add(reading, number, record);
            self.sight(sighting);
            return Ok(None);
        };

        sighting.review = known.review;
        let is_reread = reading.unconfirmed.remove(known.review.0);
        let was_unheld = known.fact.has(Traits::UNHELD);
        let is_first_here = reading.seen.insert(known.review.0);
        sighting.first = reading.own.remove(known.review.0) || (was_unheld && is_first_here);
        reading.has_repeats |= !sighting.first && is_first_here;
        let mut was_in_this_file = false;
        for earlier in &mut reading.earlier {
            was_in_this_file |= earlier.met(known.review, number);
        }
        let occurrence = if is_reread || known.by == Match::Completion {
            Occurrence::Correction
        } else if was_in_this_file && reading.bearings.rows_recur && !is_last {
            Occurrence::Revision
        } else {
            Occurrence::Repeat
        };
        if was_unheld && sighting.first {
            store.rehome(known.review, reading.source, number).await?;
        }
        // Boxed, so that a new review does not pay for the state of this rarer path.
        Box::pin(self.repeat(store, reading, &sighting, record, known, occurrence)).await?;
        self.sight(sighting);
        let is_doubted =
            is_reread || was_unheld || reading.labelled || known.fact.has(Traits::TEACHING);
        Ok(is_doubted.then_some(known.review))
    }

    pub(super) async fn form(&mut self, store: &mut Store, review: ReviewId) -> Result<Review> {
        self.write_rows(store).await?;
        store.form(review).await
    }

    /// Gives a record its listing and item.
    pub(super) async fn list(
        &mut self,
        store: &mut Store,
        reading: &mut Reading,
        record: &mut Prepared,
    ) -> Result<()> {
        let listed = match reading.group {
            _ if record.fact.has(Traits::HAS_ITEM) => {
                self.listings.of(store, record, &mut self.backlog).await?
            }
            Some(group) => group,
            None => *reading
                .group
                .insert(self.listings.group(store, reading.source).await?),
        };
        record.fact.listing = listed.listing;
        record.fact.item = self.listings.survivor(listed.item);
        Ok(())
    }

    fn add(&mut self, reading: &Reading, number: u64, record: Prepared) -> ReviewId {
        let id = self.register.add(record.fact);
        if record.phrases.is_some() {
            self.unwritten.phrases.push((id, record.phrases));
        }
        self.unwritten.added.push(ReviewRow {
            id,
            source: reading.source,
            record: number,
            review: record.review,
        });
        id
    }

    fn sight(&mut self, new: Sighting) {
        if let Some(last) = self.unwritten.sightings.last_mut() {
            let next = Sighting {
                record: last.record + u64::from(last.count),
                review: ReviewId(last.review.0 + last.count),
                count: 1,
                ..*last
            };
            if next == new && last.count < Sighting::MAX_COUNT {
                last.count += 1;
                return;
            }
        }
        self.unwritten.sightings.push(new);
    }
}

async fn set_costly_indexes_aside<'a>(
    store: &mut Store,
    reading: &mut Reading,
    records: impl Iterator<Item = &'a Prepared> + Clone,
) -> Result<()> {
    for index in std::mem::take(&mut reading.costly_indexes) {
        let is_used = records.clone().any(|record| match index {
            Index::ReviewsByAuthorId => record.review.author_id.is_some(),
            _ => record.review.author.is_some(),
        });
        if is_used {
            store.set_aside(index).await?;
        } else {
            reading.costly_indexes.push(index);
        }
    }
    Ok(())
}
