//! What a record does to the review that it repeats: nothing, fill in a field, edit it, or correct an
//! earlier reading of it.

use std::cmp::Ordering;

use super::Ledger;
use super::identity::Prepared;
use super::likeness::{self, Likeness, Match};
use super::reading::Reading;
use super::register::Known;
use crate::review::Review;
use crate::signals::{Fact, Traits};
use crate::store::{Event, EventKind, Result, ReviewRow, Rewrite, Sighting, Store};

/// How a record comes to show a stored review.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occurrence {
    /// An earlier pass through this very file saw it.
    Correction,
    /// It is a whole record of a file that was saved again, and whatever differs in it was meant.
    Revision,
    Repeat,
}

impl Ledger {
    pub(super) async fn repeat(
        &mut self,
        store: &mut Store,
        reading: &mut Reading,
        sighting: &Sighting,
        mut record: Prepared,
        mut known: Known,
        occurrence: Occurrence,
    ) -> Result<()> {
        let is_correction = occurrence == Occurrence::Correction;
        if known.fact.has(Traits::REMOVED) && !is_correction && !reading.labelled {
            self.set_removed(store, &[known.review], false).await?;
            known.fact.traits.remove(Traits::REMOVED);
        }
        let takes_listing = self
            .relate_items(store, reading, &mut record, &known, occurrence)
            .await?;
        let rewrite = if !says_otherwise(&record.fact, &known.fact, is_correction) {
            let tells_more = takes_listing || tells_more(&record.fact, &known, occurrence);
            let is_authority = is_correction && (sighting.first || known.by >= Match::Text);
            if is_authority {
                Some(Rewrite::Correct)
            } else {
                tells_more.then_some(Rewrite::Refresh)
            }
        } else if self
            .replaces(store, reading, &record, &known, occurrence)
            .await?
        {
            Some(if is_correction {
                Rewrite::Correct
            } else {
                Rewrite::Refresh
            })
        } else {
            None
        };
        if let Some(rewrite) = rewrite {
            let number = if sighting.first { sighting.record } else { 0 };
            self.rewrite(reading, number, record, &known, rewrite, takes_listing);
        }
        Ok(())
    }

    /// Joins the items that the two records name, or returns true if the review moves to the record's.
    async fn relate_items(
        &mut self,
        store: &mut Store,
        reading: &mut Reading,
        record: &mut Prepared,
        known: &Known,
        occurrence: Occurrence,
    ) -> Result<bool> {
        let (new, old) = (&record.fact, &known.fact);
        let is_correction = occurrence == Occurrence::Correction;
        let likeness = Likeness::of(new, old);
        let is_elsewhere = likeness.place == Some(false);
        let is_variant = is_elsewhere
            && !is_correction
            && known.by == Match::Id
            && (new.traits & old.traits).contains(Traits::ITEM_HAS_ID);
        let takes_listing = match (new.has(Traits::HAS_ITEM), old.has(Traits::HAS_ITEM)) {
            (true, true) => {
                let knows_better = (new.traits - old.traits).contains(Traits::ITEM_HAS_ID)
                    || (old.site == 0 && new.site != 0);
                let was_moved = is_elsewhere
                    && (occurrence == Occurrence::Revision || known.by == Match::Position);
                !is_variant
                    && (is_correction || old.has(Traits::FORMAT_1) || knows_better || was_moved)
            }
            (true, false) => true,
            (false, true) => is_correction,
            // A label folder is no place for a scraped review to be grouped by.
            (false, false) => old.has(Traits::TEACHING) && !reading.labelled,
        };
        if takes_listing || is_variant {
            self.list(store, reading, record).await?;
        }
        if is_variant {
            self.merge_items(store, record.fact.item, old.item).await?;
        }
        let is_grouped = !(record.fact.traits | old.traits).contains(Traits::HAS_ITEM);
        let is_sure = known.by == Match::Id || likeness.is_identifying();
        if is_grouped && is_sure && !takes_listing && !reading.labelled && !is_correction {
            *reading.repeats_of_groups.entry(old.item).or_default() += 1;
        }
        Ok(takes_listing)
    }

    /// Whether a record that says otherwise becomes the review. The newest whole form does, and
    /// whichever loses is kept as an earlier form, unless it is only a part or a misreading.
    async fn replaces(
        &mut self,
        store: &mut Store,
        reading: &Reading,
        record: &Prepared,
        known: &Known,
        occurrence: Occurrence,
    ) -> Result<bool> {
        let is_correction = occurrence == Occurrence::Correction;
        // A label file says what a scraped review is, not what it says.
        if reading.labelled && !known.fact.has(Traits::TEACHING) && !is_correction {
            return Ok(false);
        }
        let wholeness = wholeness(&record.fact).cmp(&wholeness(&known.fact));
        if known.by == Match::Completion || (wholeness != Ordering::Equal && !is_correction) {
            return Ok(wholeness == Ordering::Greater || known.by == Match::Completion);
        }
        let stored = self.form(store, known.review).await?;
        let claims = store.claims(&[known.review]).await?;
        let others = claims
            .iter()
            .filter(|claim| claim.sighting.source != reading.source);
        let newest_other = others.map(|claim| claim.written).max();
        let is_newest = newest_other.is_none_or(|written| written <= reading.written);
        if is_correction {
            return Ok(newest_other.is_none() || (is_newest && wholeness != Ordering::Less));
        }
        let offered = &record.review;
        // A copy of an old scrape has a new date.
        if occurrence == Occurrence::Repeat
            && (is_only_part(offered, &stored)
                || store.is_earlier_form(known.review, offered).await?)
        {
            return Ok(false);
        }
        if !is_newest {
            let form = Review {
                rating: offered.rating,
                title: offered.title.clone(),
                text: offered.text.clone(),
                ..Review::default()
            };
            return store
                .add_earlier_form(known.review, form)
                .await
                .map(|()| false);
        }
        if !is_only_part(&stored, offered) {
            if !known.fact.has(Traits::TEACHING) {
                self.unwritten.events.push(Event {
                    kind: EventKind::Edited,
                    review: Some(known.review),
                    item: Some(self.listings.survivor(known.fact.item)),
                    detail: describe_edit(&known.fact, &record.fact),
                });
            }
            store.add_earlier_form(known.review, stored).await?;
        }
        Ok(true)
    }

    fn rewrite(
        &mut self,
        reading: &Reading,
        number: u64,
        record: Prepared,
        known: &Known,
        rewrite: Rewrite,
        takes_listing: bool,
    ) {
        let old = &known.fact;
        let mut fact = record.fact;
        if rewrite == Rewrite::Refresh {
            inherit(&mut fact, old);
        }
        if !takes_listing {
            fact.listing = old.listing;
            fact.item = old.item;
            fact.place = old.place;
            fact.item_name = old.item_name;
            fact.traits.copy(
                Traits::HAS_ITEM | Traits::ITEM_HAS_ID | Traits::LODGING_NAME,
                old.traits,
            );
        }
        fact.traits
            .copy(Traits::STANDING | Traits::REMOVED, old.traits);
        if fact.text == record.fact.text {
            self.set_phrases(known.review, old, record.phrases);
        }
        self.update(known.review, old, fact);
        let rows = match rewrite {
            Rewrite::Correct => &mut self.unwritten.corrected,
            Rewrite::Refresh => &mut self.unwritten.refreshed,
        };
        rows.push(ReviewRow {
            id: known.review,
            source: reading.source,
            record: number,
            review: record.review,
        });
    }
}

/// Whether the text, title or rating differs. Only a correction says so by lacking one.
fn says_otherwise(new: &Fact, old: &Fact, is_correction: bool) -> bool {
    let differs = |new: u16, old: u16| new != old && new != 0 && old != 0;
    let text_differs = new.text != old.text && (is_correction || new.has(Traits::HAS_TEXT));
    text_differs || differs(new.rating.0, old.rating.0) || differs(new.title, old.title)
}

fn tells_more(new: &Fact, known: &Known, occurrence: Occurrence) -> bool {
    let old = &known.fact;
    let fields = Traits::DATED
        | Traits::AUTHOR_HAS_ID
        | Traits::HAS_PROFILE
        | Traits::VERIFIED
        | Traits::UNVERIFIED;
    let fills = |new: u64, old: u64| new != 0 && old == 0;
    let is_revised = occurrence == Occurrence::Revision || known.by == Match::Position;
    let is_renamed = new.author != 0 && new.name != old.name && !new.has(Traits::MASKED);
    (is_revised && Likeness::of(new, old).differences() > 0)
        || (is_renamed && (is_revised || known.by == Match::Id))
        || old.has(Traits::FORMAT_1)
        || (new.traits - old.traits).intersects(fields)
        || fills(new.author, old.author)
        || fills(new.id_key, old.id_key)
        || fills(new.rating.0.into(), old.rating.0.into())
        || fills(new.title.into(), old.title.into())
}

/// Ordered from a bare rating to the author's own whole text.
fn wholeness(fact: &Fact) -> impl Ord + use<> {
    (
        fact.has(Traits::HAS_TEXT),
        !fact.has(Traits::CUT_OFF),
        !fact.has(Traits::TRANSLATED),
    )
}

/// Whether one form is the other broken off in mid-sentence, as by a scraper or a half-written file.
fn is_only_part(part: &Review, whole: &Review) -> bool {
    let (Some(beginning), Some(text)) = (&part.text, &whole.text) else {
        return false;
    };
    let same_rating = part.rating.zip(whole.rating).is_none_or(|(a, b)| a == b);
    let in_mid_sentence = !beginning.ends_with(['.', '!', '?', '。']);
    same_rating
        && in_mid_sentence
        && beginning.len() < text.len()
        && likeness::is_broken_off(beginning, text)
}

fn describe_edit(old: &Fact, new: &Fact) -> String {
    let mut changes = Vec::new();
    if let Some((before, after)) = old
        .rating
        .stars()
        .zip(new.rating.stars())
        .filter(|(a, b)| a != b)
    {
        changes.push(format!("the rating went from {before} to {after}"));
    }
    let is_turned = old.rating.is_thumb() && new.rating.is_thumb() && old.rating != new.rating;
    changes.extend(is_turned.then(|| "the recommendation changed".into()));
    changes.extend((new.title != old.title).then(|| "the title changed".into()));
    changes.extend((new.text != old.text).then(|| "the text changed".into()));
    changes.join("; ")
}

/// Keeps what the stored review has and a newer record lacks, as [`Rewrite::Refresh`] does in its row.
fn inherit(new: &mut Fact, old: &Fact) {
    if !new.has(Traits::HAS_TEXT) {
        new.text = old.text;
        new.opening = old.opening;
        new.words = old.words;
        new.sketch = old.sketch;
        new.wording = old.wording;
        new.models = old.models;
        new.traits.copy(
            Traits::HAS_TEXT | Traits::CUT_OFF | Traits::TRANSLATED,
            old.traits,
        );
    }
    let lacks_site = new.site == 0 && old.site != 0;
    if lacks_site {
        new.site = old.site;
    }
    if new.author == 0
        || lacks_site
        || (old.has(Traits::AUTHOR_HAS_ID) && !new.has(Traits::AUTHOR_HAS_ID))
    {
        new.author = old.author;
        new.name = old.name;
        new.initials = old.initials;
        new.traits.copy(
            Traits::AUTHOR_HAS_ID | Traits::DISTINCTIVE | Traits::MASKED,
            old.traits,
        );
    }
    if new.day == 0 && (old.day != 0 || old.has(Traits::BEFORE_CHAT_MODELS)) {
        new.day = old.day;
        new.traits
            .copy(Traits::DATED | Traits::BEFORE_CHAT_MODELS, old.traits);
    }
    if !new.has(Traits::HAS_PROFILE) {
        new.profile = old.profile;
        new.traits.copy(Traits::HAS_PROFILE, old.traits);
    }
    if !new.traits.intersects(Traits::VERIFIED | Traits::UNVERIFIED) {
        new.traits
            .copy(Traits::VERIFIED | Traits::UNVERIFIED, old.traits);
    }
    if !new.rating.is_given() {
        new.rating = old.rating;
    }
    if new.title == 0 {
        new.title = old.title;
    }
    if new.id_key == 0 {
        new.id_key = old.id_key;
        new.traits.copy(Traits::UNIQUE_ID, old.traits);
    }
}
