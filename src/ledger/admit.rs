//! Takes in records: each adds a review, or is found to repeat one.

use roaring::RoaringBitmap;

use super::Ledger;
use super::identity::Prepared;
use super::likeness::{self, Match};
use super::reading::{EarlierKind, Reading};
use super::register::Known;
use crate::review::{Review, ReviewId};
use crate::signals::{Fact, Traits};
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

        let first_new = self.last_review().0 + 1;
        let mut doubted = RoaringBitmap::new();
        for (number, record) in records {
            match record {
                Ok(record) => doubted.extend(
                    self.admit_one(store, reading, number, record)
                        .await?
                        .map(|id| id.0),
                ),
                Err(cause) => self.unwritten.skips.push((reading.source, number, cause)),
            }
        }
        let added = first_new..self.last_review().0 + 1;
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
        let known = match self.register.find(&record)? {
            None if !reading.earlier.is_empty() => {
                self.find_by_position(store, reading, number, &record)
                    .await?
            }
            found => found,
        };
        let Some(known) = known else {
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
        reading
            .earlier
            .iter_mut()
            .for_each(|earlier| earlier.met(known.review, number));
        if was_unheld && sighting.first {
            store.rehome(known.review, reading.source, number).await?;
        }
        // Boxed, so that a new review does not pay for the state of this rarer path.
        Box::pin(self.repeat(store, reading, &sighting, record, known, is_reread)).await?;
        self.sight(sighting);
        let is_doubted =
            is_reread || was_unheld || reading.labelled || known.fact.has(Traits::TEACHING);
        Ok(is_doubted.then_some(known.review))
    }

    /// The review that stood in this record's place in the file, if the record is that review
    /// completed, edited or read better. Taking its place keeps its id and its ruling.
    async fn find_by_position(
        &mut self,
        store: &mut Store,
        reading: &Reading,
        number: u64,
        record: &Prepared,
    ) -> Result<Option<Known>> {
        for earlier in &reading.earlier {
            for (place, review) in earlier.in_place_of(number) {
                let fact = self.facts().get(store, review).await?;
                if reading.seen.contains(review.0) || !fact.has(Traits::STORED) {
                    continue;
                }
                let was_open = earlier.open_end == Some(place) && place == number;
                let by = match earlier.kind {
                    EarlierKind::Tail if place == number => Match::Completion,
                    _ if was_open && self.completes(store, review, &fact, record).await? => {
                        Match::Completion
                    }
                    EarlierKind::Reading if likeness::is_reread(&record.fact, &fact) => {
                        Match::Position
                    }
                    EarlierKind::Version if likeness::is_edited_in_place(&record.fact, &fact) => {
                        Match::Position
                    }
                    _ => continue,
                };
                return Ok(Some(Known { review, fact, by }));
            }
        }
        Ok(None)
    }

    async fn completes(
        &mut self,
        store: &mut Store,
        review: ReviewId,
        stub: &Fact,
        record: &Prepared,
    ) -> Result<bool> {
        if !likeness::may_complete(&record.fact, stub) {
            return Ok(false);
        }
        let part = self.form(store, review).await?.text.unwrap_or_default();
        Ok(likeness::is_broken_off(
            &part,
            record.review.text.as_deref().unwrap_or_default(),
        ))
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
