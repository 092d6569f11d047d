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
    Id,
    /// A review of format 1 has the same text, though another field was read differently.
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
            place: both
                .contains(Traits::HAS_ITEM)
                .then_some(new.place == old.place),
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

fn have_other_ids(new: &Fact, old: &Fact) -> bool {
    new.id_key != 0 && old.id_key != 0 && new.id_key != old.id_key
}

pub fn by_keys(record: &Prepared, old: &Fact) -> Option<Match> {
    let new = &record.fact;
    let likeness = Likeness::of(new, old);
    let same_content = (new.content_key, new.guest) == (old.content_key, old.guest);
    let same_old_key = old.has(Traits::FORMAT_1) && record.format_1_key == old.content_key;
    let same_id = new.id_key != 0 && new.id_key == old.id_key;
    if !old.has(Traits::STORED) {
        None
    } else if same_content && likeness.author != Some(false) && !have_other_ids(new, old) {
        Some(Match::Content)
    } else if same_old_key && record.review.source_id.is_none() {
        Some(Match::Content)
    } else if same_id || same_old_key {
        (record.has_url_key || id_holds(new, old, &likeness)).then_some(Match::Id)
    } else {
        let same_text = old.has(Traits::FORMAT_1) && format_1::text_key(new) == Some(old.text);
        // Both differing makes it someone else's copy; so does either, where the other is unknown.
        let same_posting =
            likeness.author.or(likeness.day) != Some(false) || likeness.day == Some(true);
        let elsewhere = likeness.place == Some(false) && likeness.day == Some(false);
        (same_text && same_posting && !elsewhere).then_some(Match::Text)
    }
}

/// Whether two records that share an id are one review.
fn id_holds(new: &Fact, old: &Fact, likeness: &Likeness) -> bool {
    let same_text = new.text == old.text;
    if likeness.place == Some(false) {
        // One review, shown under several variants of a product.
        return likeness.author != Some(false) && (same_text || likeness.is_identifying());
    }
    if likeness.has_telling_text() || (same_text && likeness.differences() == 0) {
        return true;
    }
    if likeness.place.is_some() || new.site != 0 {
        // An author may change their name, or their text and with it the date, but hardly all three.
        likeness.author != Some(false) || likeness.day == Some(true)
    } else {
        // With no site or item, the id may only number the rows of its file.
        let is_cut_off = (new.traits | old.traits).contains(Traits::CUT_OFF);
        let begins_alike = is_cut_off && (new.opening == old.opening || old.opening == 0);
        likeness.author.or(likeness.day).unwrap_or(begins_alike)
    }
}

/// Whether a record is the review that stood in its place in an earlier version of the file, edited.
pub fn is_edited_in_place(new: &Fact, old: &Fact) -> bool {
    let likeness = Likeness::of(new, old);
    likeness.is_identifying() && likeness.differences() <= 1 && !have_other_ids(new, old)
}

/// Whether a record is the review that an earlier reading of the very same bytes made in its place.
pub fn is_reread(new: &Fact, old: &Fact) -> bool {
    let likeness = Likeness::of(new, old);
    likeness.is_identifying()
        || new.text == old.text
        || (new.id_key != 0 && new.id_key == old.id_key)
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
