//! Which stored review a record is, judged by its keys, by its place in the file, and by how the records
//! around it fare.

use foldhash::HashSet;

use super::Ledger;
use super::identity::Prepared;
use super::likeness::{self, Likeness, Match};
use super::reading::{EarlierKind, Reading};
use super::register::Known;
use crate::model::MIN_WORDS;
use crate::review::{ItemId, ReviewId};
use crate::signals::{Fact, Traits};
use crate::store::{Result, Store};

/// An edit or two can leave nothing but an id in common. So many, and most of a batch, cannot.
const ROW_NUMBERS_FROM: usize = 3;

/// What a file's records have shown together.
#[derive(Default)]
pub(super) struct Bearings {
    /// Its ids only number its rows.
    has_row_numbers: bool,
    /// Half the records of a batch, or of the earlier version, were stored already.
    pub rows_recur: bool,
    /// The first id given out in the batch in hand. Those from it on are not yet in `Reading::seen`.
    pub first_new: u32,
    /// Once it has shown a long text with no item: the groups whose long texts it repeats.
    kindred_groups: Option<HashSet<ItemId>>,
}

fn is_long(fact: &Fact) -> bool {
    u32::from(fact.words) >= MIN_WORDS
}

/// Whether all that it says, such as "Great" by John, may as well stand in another business's file.
fn is_commonplace(fact: &Fact) -> bool {
    let is_particular = fact
        .traits
        .intersects(Traits::HAS_ITEM | Traits::DISTINCTIVE);
    !is_long(fact) && !is_particular && fact.id_key == 0
}

impl Ledger {
    /// Looks over a batch before any of it is admitted.
    pub(super) fn take_bearings<'a>(
        &self,
        reading: &mut Reading,
        records: impl Iterator<Item = &'a Prepared> + Clone,
    ) -> Result<()> {
        for record in records.clone() {
            if is_long(&record.fact) && !record.fact.has(Traits::HAS_ITEM) {
                let known = self.register.find(record, |known| known.by <= Match::Id)?;
                let groups = reading.bearings.kindred_groups.get_or_insert_default();
                groups.extend(known.map(|known| self.listings.survivor(known.fact.item)));
            }
        }
        let mut count = 0;
        let mut sure = 0;
        let mut by_row_number = 0;
        let has_earlier = !reading.earlier.is_empty();
        for record in records.filter(|record| has_earlier || record.fact.id_key != 0) {
            let by = self.register.find(record, |_| true)?.map(|known| known.by);
            count += 1;
            sure += usize::from(by.is_some_and(|by| by <= Match::Id));
            by_row_number += usize::from(by == Some(Match::RowNumber));
        }
        let earlier_count = reading.earlier.iter().map(|earlier| earlier.count()).min();
        let bearings = &mut reading.bearings;
        bearings.has_row_numbers |= by_row_number >= ROW_NUMBERS_FROM && by_row_number > sure;
        bearings.rows_recur |= sure > 0 && sure * 2 >= count.min(earlier_count.unwrap_or(count));
        bearings.first_new = self.last_review().0 + 1;
        Ok(())
    }

    pub(super) async fn recognise(
        &mut self,
        store: &mut Store,
        reading: &Reading,
        number: u64,
        record: &Prepared,
    ) -> Result<Option<Known>> {
        let accept = |known: &Known| {
            let is_taken = known.review.0 >= reading.bearings.first_new
                || reading.seen.contains(known.review.0);
            match known.by {
                // Within one file, a difference in any field is meant.
                Match::Restated => !is_taken,
                Match::RowNumber => !is_taken && !reading.bearings.has_row_numbers,
                // In another file, the same words under another name or on another day are a copy.
                Match::Text => {
                    let is_reread = reading.unconfirmed.contains(known.review.0);
                    !is_taken
                        && (is_reread || Likeness::of(&record.fact, &known.fact).differences() == 0)
                }
                Match::Content if is_commonplace(&record.fact) => {
                    let group = self.listings.survivor(known.fact.item);
                    let kindred = reading.bearings.kindred_groups.as_ref();
                    is_taken
                        || reading.unconfirmed.contains(known.review.0)
                        || kindred.is_none_or(|groups| groups.contains(&group))
                }
                _ => true,
            }
        };
        match self.register.find(record, accept)? {
            None if !reading.earlier.is_empty() => {
                self.find_by_position(store, reading, number, record).await
            }
            found => Ok(found),
        }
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
                    EarlierKind::Version
                        if likeness::is_edited_in_place(
                            &record.fact,
                            &fact,
                            reading.bearings.rows_recur,
                        ) =>
                    {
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
}
