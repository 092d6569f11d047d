//! When two records are one review.

use super::format_1;
use super::identity::Prepared;
use crate::model::MIN_WORDS;
use crate::signals::{Fact, Traits};

/// Two texts are related when their sketches put the word pairs they share at this percentage.
const RELATED: u8 = 35;

/// Why a record is taken for a stored review, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Content,
    /// The same author and text, though a field was added, dropped, respelt or renumbered.
    Restated,
    Id,
    /// Nothing but an id agrees, and that one may only number the rows of its file.
    RowNumber,
    /// A review of format 1 has the same text, and a field that it was read with differs.
    Text,
    /// It stands where the review stood in this file before, and resembles it.
    Position,
    /// It is the whole of a record that was cut off at the end of this file before.
    Completion,
}

/// Whether a field agrees; `None` if either lacks it.
type Agrees = Option<bool>;

pub struct Likeness {
    pub place: Agrees,
    pub author: Agrees,
    pub day: Agrees,
    /// The same, or related.
    text: Agrees,
    /// The texts are long enough that their agreeing is no accident.
    is_telling: bool,
}

impl Likeness {
    pub fn of(new: &Fact, old: &Fact) -> Self {
        let both = new.traits & old.traits;
        let is_telling = u32::from(new.words.min(old.words)) >= MIN_WORDS;
        let related =
            new.text == old.text || (is_telling && new.sketch.overlap(&old.sketch) >= RELATED);
        let author = if both.contains(Traits::AUTHOR_HAS_ID) && new.site == old.site {
            new.author == old.author
        } else {
            new.may_share_author(old)
        };
        Self {
            place: place_agrees(new, old),
            author: (new.author != 0 && old.author != 0).then_some(author),
            day: (new.day != 0 && old.day != 0).then_some(new.day == old.day),
            text: both.contains(Traits::HAS_TEXT).then_some(related),
            is_telling,
        }
    }

    fn has_telling_text(&self) -> bool {
        self.is_telling && self.text == Some(true)
    }

    /// Something agrees that two different reviews would not share by chance.
    pub fn is_identifying(&self) -> bool {
        self.author == Some(true) || self.has_telling_text()
    }

    pub fn differences(&self) -> usize {
        let fields = [self.place, self.author, self.day, self.text];
        fields
            .into_iter()
            .filter(|&agrees| agrees == Some(false))
            .count()
    }
}

/// Where only one of them knows the site or the item's id, the item's name is all there is to go by.
fn place_agrees(new: &Fact, old: &Fact) -> Agrees {
    if !(new.traits & old.traits).contains(Traits::HAS_ITEM) {
        None
    } else if new.site == old.site && new.has(Traits::ITEM_HAS_ID) == old.has(Traits::ITEM_HAS_ID) {
        Some(new.place == old.place)
    } else {
        (new.item_name != 0 && old.item_name != 0).then_some(new.item_name == old.item_name)
    }
}

fn have_other_ids(new: &Fact, old: &Fact) -> bool {
    new.id_key != 0 && old.id_key != 0 && new.id_key != old.id_key
}

pub fn by_keys(record: &Prepared, old: &Fact) -> Option<Match> {
    let new = &record.fact;
    let on_other_sites = new.site != 0 && old.site != 0 && new.site != old.site;
    if !old.has(Traits::STORED) || on_other_sites {
        return None;
    }
    let likeness = Likeness::of(new, old);
    let same_old_key = old.has(Traits::FORMAT_1) && record.format_1_key == old.content_key;
    let same_content = (new.content_key, new.guest) == (old.content_key, old.guest)
        && likeness.author != Some(false);
    if (same_content && !have_other_ids(new, old))
        || (same_old_key && record.review.source_id.is_none())
    {
        return Some(Match::Content);
    }
    let same_id = same_old_key || (new.id_key != 0 && new.id_key == old.id_key);
    let told_apart =
        have_other_ids(new, old) && (new.traits & old.traits).contains(Traits::UNIQUE_ID);
    if !same_id && !told_apart && is_restated(new, old, &likeness, same_content) {
        return Some(Match::Restated);
    }
    if same_id {
        return by_id(record, old, &likeness);
    }
    let same_text = old.has(Traits::FORMAT_1) && format_1::text_key(new) == Some(old.text);
    same_text.then_some(Match::Text)
}

fn is_restated(new: &Fact, old: &Fact, likeness: &Likeness, same_content: bool) -> bool {
    if same_content {
        return likeness.is_identifying();
    }
    if (new.author == 0) != (old.author == 0) {
        return differs_only_in_author(new, old, likeness);
    }
    let is_signed_alike = likeness.author == Some(true) && new.text == old.text;
    if !(is_signed_alike && likeness.is_telling) {
        return differs_only_in_item_id(new, old, likeness);
    }
    // A date worked out from "a month ago" moves from scrape to scrape, but then the item must agree.
    likeness.place.or(likeness.day) != Some(false)
}

/// One scraper saves the author's name, and another does not.
fn differs_only_in_author(new: &Fact, old: &Fact, likeness: &Likeness) -> bool {
    let ratings = new.rating.stars().zip(old.rating.stars());
    likeness.is_telling
        && (new.text, new.day) == (old.text, old.day)
        && likeness.place.or(likeness.day) == Some(true)
        && ratings.is_none_or(|(new, old)| new == old)
}

/// Where only one of two records knows the item's id, their content keys differ though all else agrees.
fn differs_only_in_item_id(new: &Fact, old: &Fact, likeness: &Likeness) -> bool {
    let is_same_place = likeness.place.or(likeness.day) == Some(true);
    new.has(Traits::ITEM_HAS_ID) != old.has(Traits::ITEM_HAS_ID)
        && (new.traits & old.traits).contains(Traits::HAS_ITEM)
        && is_same_place
        && (new.name, new.text, new.day) == (old.name, old.text, old.day)
        && new.rating.stars() == old.rating.stars()
        && likeness.author != Some(false)
        && likeness.is_identifying()
}

/// Whether two records that share an id are one review.
fn by_id(record: &Prepared, old: &Fact, likeness: &Likeness) -> Option<Match> {
    let new = &record.fact;
    let same_text = new.text == old.text;
    let is_cut_off = (new.traits | old.traits).contains(Traits::CUT_OFF);
    let begins_alike = is_cut_off && (new.opening == old.opening || old.opening == 0);
    if record.has_url_key
        || likeness.has_telling_text()
        || (same_text && likeness.differences() == 0)
    {
        return Some(Match::Id);
    }
    if likeness.place == Some(false) {
        // One review, shown under several variants of a product.
        let is_variant = likeness.author != Some(false) && (same_text || likeness.is_identifying());
        return is_variant.then_some(Match::Id);
    }
    let is_placed = likeness.place.is_some() || new.site != 0;
    match likeness.author {
        Some(true) => Some(Match::Id),
        // An author may change their name, or their text and with it the date, but hardly all three.
        Some(false) if !is_placed || likeness.day != Some(true) => None,
        _ if begins_alike || (is_placed && new.has(Traits::UNIQUE_ID)) => Some(Match::Id),
        _ => (is_placed || likeness.day == Some(true)).then_some(Match::RowNumber),
    }
}

/// Whether a record is the review that stood in its place in an earlier version of the file, edited.
/// Unless the rows around it recur, the name may simply have been used for another scrape.
pub fn is_edited_in_place(new: &Fact, old: &Fact, rows_recur: bool) -> bool {
    let likeness = Likeness::of(new, old);
    let speaks_for_itself = likeness.has_telling_text() && likeness.differences() == 0;
    let fits_its_place = rows_recur && likeness.is_identifying() && likeness.differences() <= 1;
    (speaks_for_itself || fits_its_place) && !have_other_ids(new, old)
}

/// Whether a record is the review that an earlier reading of the very same bytes made in its place.
pub fn is_reread(new: &Fact, old: &Fact) -> bool {
    let same_id = new.has(Traits::UNIQUE_ID) && new.id_key == old.id_key;
    Likeness::of(new, old).is_identifying() || new.text == old.text || same_id
}

/// Whether `part` is `whole`, broken off somewhere, perhaps within a character or a piece of markup.
pub fn is_broken_off(part: &str, whole: &str) -> bool {
    let last_word = part.rfind(char::is_whitespace).unwrap_or(0);
    let garbled = part[last_word..].find(['&', '<', char::REPLACEMENT_CHARACTER]);
    whole.starts_with(part[..garbled.map_or(part.len(), |at| last_word + at)].trim_end())
}

/// Whether a record may be the whole of `stub`, the last of a half-written file. The break may have
/// spoilt one field, which shows only where a long text vouches for the rest.
pub fn may_complete(new: &Fact, stub: &Fact) -> bool {
    let likeness = Likeness::of(new, stub);
    let fields = [likeness.place, likeness.author, likeness.day];
    let spoilt = fields
        .into_iter()
        .filter(|&agrees| agrees == Some(false))
        .count();
    let has_no_text_yet =
        !stub.has(Traits::HAS_TEXT) && new.has(Traits::HAS_TEXT) && stub.rating == new.rating;
    spoilt <= usize::from(likeness.is_telling || has_no_text_yet)
        && (stub.has(Traits::HAS_TEXT) || has_no_text_yet)
}
