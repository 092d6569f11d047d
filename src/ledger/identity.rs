//! The hashes by which a review, its author and its item are known. They are stored, so they are
//! part of the database format.

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::format_1;
use crate::model::MIN_WORDS;
use crate::review::{Posted, Review};
use crate::signals::{Fact, Initials, Rating, Traits};
use crate::text::{Analyzer, Sketch, names_lodging};

/// An id with so many characters, apart from a leading word and zeros, is unique on its whole site.
/// A shorter one may only number the rows of one item's file.
const UNIQUE_ID_CHARS: usize = 8;

/// No scraper cuts a text shorter than this.
const OPENING_BYTES: usize = 10;

/// Nearly every text has more than [`MIN_WORDS`] words in its first so many bytes.
const SKIMMED_BYTES: usize = 96;

/// Seeds that keep apart the hashes of names, ids and URLs.
const NAME: u64 = 0;
const ID: u64 = 1;
const URL: u64 = 2;

/// A review with everything computed that needs no other review. Making one, and giving it its
/// wording, is the work that runs in parallel.
pub struct Prepared {
    pub review: Review,
    pub fact: Fact,
    pub phrases: Option<String>,
    /// Its `id_key` is of its own URL.
    pub(super) has_url_key: bool,
    /// The key that format 1 would have given it.
    pub(super) format_1_key: u64,
    /// Of its site and item as the file names them.
    pub(super) listing_key: u64,
}

/// What identity needs of a text.
pub(super) struct TextPrint {
    pub hash: u64,
    /// Zero if unknown.
    pub opening: u32,
    pub words: u16,
    pub sketch: Sketch,
}

pub(super) fn chain(seed: u64, part: Option<&str>) -> u64 {
    xxh3_64_with_seed(part.unwrap_or_default().as_bytes(), seed)
}

pub(super) fn combine<const N: usize>(parts: [u64; N]) -> u64 {
    xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
}

fn folded(name: Option<&str>) -> Option<u64> {
    name.map(|name| chain(NAME, Some(&name.to_lowercase())))
}

pub(super) fn site_hash(site: Option<&str>) -> u64 {
    folded(site).unwrap_or(0)
}

pub(super) fn item_id_key(site: u64, id: &str) -> u64 {
    chain(site ^ ID, Some(id))
}

pub(super) fn item_name_key(site: u64, name: Option<&str>) -> u64 {
    chain(site, name.map(str::to_lowercase).as_deref())
}

/// The key of the item: its parent's id, else its own, else its name.
pub(super) fn item_key(site: u64, review: &Review) -> u64 {
    match review.item_parent.as_ref().or(review.item_id.as_ref()) {
        Some(id) => item_id_key(site, id),
        None => item_name_key(site, review.item.as_deref()),
    }
}

/// Never zero, which means absent.
fn short_hash(text: Option<&str>) -> u16 {
    text.map_or(0, |text| (chain(NAME, Some(text)) as u16).max(1))
}

/// Ignores all ASCII white space, since sites and spreadsheets add and drop it.
fn text_hash(text: &str, scratch: &mut Vec<u8>) -> u64 {
    let spaced;
    let bytes = if text.contains('\u{a0}') {
        spaced = text.replace('\u{a0}', " ");
        spaced.as_bytes()
    } else {
        text.as_bytes()
    };
    scratch.resize(bytes.len() + 1, 0);
    let mut length = 0;
    for &byte in bytes {
        scratch[length] = byte;
        length += usize::from(byte > b' ');
    }
    xxh3_64(&scratch[..length])
}

fn is_masked(name: &str) -> bool {
    name.contains("**")
}

/// A handle or a full name is probably one person; "John", "Maria S." and "Amazon Customer" are many.
fn is_distinctive(name: &str) -> bool {
    const PLACEHOLDERS: [&str; 8] = [
        "customer",
        "user",
        "member",
        "guest",
        "traveler",
        "traveller",
        "cliente",
        "kunde",
    ];
    let is_placeholder = |word: &str| {
        PLACEHOLDERS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
    };
    let is_word = |part: &&str| part.chars().filter(|c| c.is_alphabetic()).count() > 1;
    let handle = name.contains(|c: char| c.is_ascii_digit() || c == '_')
        || (!name.contains(' ') && name.chars().count() > 11);
    let full_name = || {
        name.split_whitespace().filter(is_word).count() > 1 && !name.split(' ').any(is_placeholder)
    };
    !is_masked(name) && (handle || full_name())
}

fn is_unique_on_its_site(id: &str) -> bool {
    let after_word = id.trim_start_matches(|c: char| !c.is_ascii_digit());
    let is_counter =
        after_word.bytes().all(|byte| byte.is_ascii_hexdigit()) && !after_word.is_empty();
    let telling = if is_counter {
        after_word.trim_start_matches('0')
    } else {
        id
    };
    telling.len() >= UNIQUE_ID_CHARS
}

fn traits(review: &Review) -> Traits {
    let provenance = review.provenance;
    let author = review.author.as_deref();
    let has_author_id = review.author_id.is_some();
    let mut traits = Traits::STORED | Traits::LIVE | Traits::of_label(review.label);
    traits.set(Traits::HAS_TEXT, review.text.is_some());
    traits.set(Traits::CUT_OFF, provenance.cut_off);
    traits.set(Traits::TRANSLATED, provenance.translated);
    traits.set(Traits::BEFORE_CHAT_MODELS, provenance.before_chat_models);
    traits.set(
        Traits::DATED,
        matches!(review.posted, Some(Posted::Day(_) | Posted::Moment(..))),
    );
    traits.set(Traits::AUTHOR_HAS_ID, has_author_id);
    traits.set(
        Traits::DISTINCTIVE,
        has_author_id || author.is_some_and(is_distinctive),
    );
    traits.set(Traits::MASKED, author.is_some_and(is_masked));
    traits.set(Traits::VERIFIED, review.verified == Some(true));
    traits.set(Traits::UNVERIFIED, review.verified == Some(false));
    traits.set(Traits::HAS_PROFILE, review.author_reviews.is_some());
    traits.set(
        Traits::ITEM_HAS_ID,
        review.item_id.is_some() || review.item_parent.is_some(),
    );
    traits.set(
        Traits::HAS_ITEM,
        review.item.is_some() || traits.contains(Traits::ITEM_HAS_ID),
    );
    traits.set(
        Traits::LODGING_NAME,
        review.item.as_deref().is_some_and(names_lodging),
    );
    traits
}

impl Prepared {
    /// Leaves the analyzer on the review's text. The fact has no wording, listing or item yet.
    pub fn new(review: Review, analyzer: &mut Analyzer, scratch: &mut Vec<u8>) -> Self {
        analyzer.read(review.text.as_deref().unwrap_or_default());
        Self::as_analysed(review, analyzer, scratch)
    }

    /// The same at less cost, for finding a stored review that has this very text. Its sketch, and its
    /// count of words beyond the few that identity asks for, are of the text's beginning only.
    pub(super) fn skimmed(review: Review, analyzer: &mut Analyzer, scratch: &mut Vec<u8>) -> Self {
        let text = review.text.as_deref().unwrap_or_default();
        analyzer.read(&text[..text.floor_char_boundary(SKIMMED_BYTES)]);
        if analyzer.shape().words <= MIN_WORDS {
            analyzer.read(text);
        }
        Self::as_analysed(review, analyzer, scratch)
    }

    fn as_analysed(review: Review, analyzer: &Analyzer, scratch: &mut Vec<u8>) -> Self {
        let text = review.text.as_deref().unwrap_or_default();
        let print = TextPrint {
            hash: text_hash(text, scratch),
            opening: xxh3_64(&text.as_bytes()[..text.len().min(OPENING_BYTES)]) as u32,
            words: analyzer.shape().words.try_into().unwrap_or(u16::MAX),
            sketch: analyzer.sketch(),
        };
        Self::with_print(review, &print)
    }

    pub(super) fn with_print(review: Review, text: &TextPrint) -> Self {
        let site = site_hash(review.site.as_deref());
        let place = item_key(site, &review);
        let name = folded(review.author.as_deref());
        let by_id = review.author_id.as_deref().map(|id| chain(ID, Some(id)));
        let author = by_id.or(name).map_or(0, |who| who ^ site);
        let name = name.unwrap_or(author);
        let is_only_an_id = review.item == review.item_id || review.item == review.item_parent;
        let item_name = review
            .item
            .as_deref()
            .filter(|_| !is_only_an_id)
            .map(str::to_lowercase);
        let mut fact = Fact {
            author,
            name: name as u32,
            text: text.hash as u32,
            site: site as u32,
            place: place as u32,
            day: review.posted.map_or(0, Posted::day_number),
            traits: traits(&review),
            rating: Rating::of(&review),
            words: text.words,
            profile: review
                .author_reviews
                .map_or(0, |count| count.try_into().unwrap_or(u16::MAX)),
            title: short_hash(review.title.as_deref()),
            item_name: short_hash(item_name.as_deref()),
            initials: Initials::of(review.author.as_deref().unwrap_or_default()),
            opening: text.opening,
            sketch: text.sketch,
            ..Fact::default()
        };

        // "Great", by no one, twice in one file, is two guests, unless a title and a day agree too.
        let is_faceless = author == 0 && u32::from(text.words) < MIN_WORDS;
        let is_told_apart =
            review.source_id.is_some() || review.url_is_own || (fact.title != 0 && fact.day != 0);
        fact.traits
            .set(Traits::GUEST, is_faceless && !is_told_apart);
        let title = if is_faceless { fact.title } else { 0 };
        let details = u64::from(Rating::new(review.rating).0) << 16 | u64::from(title);
        fact.content_key = combine([place, name, fact.day as u64, details, text.hash]);

        let own_url = review
            .url
            .as_deref()
            .filter(|_| review.url_is_own && review.source_id.is_none());
        let has_unique_id = review
            .source_id
            .as_deref()
            .map_or(own_url.is_some(), is_unique_on_its_site);
        fact.traits.set(Traits::UNIQUE_ID, has_unique_id);
        fact.id_key = match (review.source_id.as_deref(), own_url) {
            (Some(id), _) if has_unique_id => chain(ID, Some(id)),
            (Some(id), _) => chain(!place, Some(id)),
            (None, Some(url)) => chain(URL, Some(url)),
            (None, None) => 0,
        };
        let named = chain(place, review.item.as_deref());
        Self {
            has_url_key: own_url.is_some(),
            format_1_key: format_1::key(&review, &fact, name, text.hash),
            listing_key: chain(named, review.item_id.as_deref()),
            phrases: None,
            review,
            fact,
        }
    }

    /// The hashes by which it would be known as erased.
    pub(super) fn tombstones(&self) -> impl Iterator<Item = u64> + use<> {
        let format_1 = [self.format_1_key, words_key(self.fact.name, self.fact.text)];
        tombstones(&self.fact).chain(format_1)
    }
}

fn guest_key(fact: &Fact) -> u64 {
    match fact.guest {
        0 => fact.content_key,
        guest => combine([fact.content_key, guest.into()]),
    }
}

fn own_keys(fact: &Fact) -> impl Iterator<Item = u32> + use<> {
    let own = [guest_key(fact), fact.id_key]
        .into_iter()
        .filter(|&key| key != 0);
    let by_text = format_1::text_key(fact).filter(|_| fact.has(Traits::FORMAT_1));
    // It takes an author and a day to tell short texts apart.
    let is_short = u32::from(fact.words) < MIN_WORDS;
    let day = if is_short { fact.day as u32 } else { 0 };
    let is_telling = !is_short || (fact.author != 0 && day != 0);
    let by_author_and_text = is_telling.then_some(fact.name.rotate_left(16) ^ fact.text ^ day);
    own.map(|key| key as u32)
        .chain(by_text)
        .chain(by_author_and_text)
}

/// The keys under which a review is filed.
pub(super) fn stored_keys(fact: &Fact) -> impl Iterator<Item = u32> + use<> {
    own_keys(fact).chain(unsigned_key(fact, fact.author != 0))
}

/// The keys under which the review that a record repeats may be filed.
pub(super) fn sought_keys(fact: &Fact) -> impl Iterator<Item = u32> + use<> {
    own_keys(fact).chain(unsigned_key(fact, fact.author == 0))
}

/// Joins a long text that has an author to the same text with none. Each seeks only the other kind,
/// so that a flood of copies under many names stays cheap.
fn unsigned_key(fact: &Fact, is_signed: bool) -> Option<u32> {
    let key = combine([fact.text.into(), fact.day as u64, is_signed.into()]);
    (u32::from(fact.words) >= MIN_WORDS).then_some(key as u32)
}

fn words_key(name: u32, text: u32) -> u64 {
    u64::from(name) << 32 | u64::from(text)
}

/// What identifies an earlier form of an erased review that has an author.
pub(super) fn earlier_form_tombstone(fact: &Fact, text: &str) -> Option<u64> {
    (fact.author != 0).then(|| words_key(fact.name, text_hash(text, &mut Vec::new()) as u32))
}

/// What identifies an erased review: its keys and, as other settings would change those, its author
/// with its text. An id with no site or item counts only with its author and day, as other files may use it too.
pub(super) fn tombstones(fact: &Fact) -> impl Iterator<Item = u64> + use<> {
    let is_placed = fact.site != 0 || fact.has(Traits::HAS_ITEM);
    let id = (fact.id_key != 0).then(|| {
        if is_placed {
            fact.id_key
        } else {
            combine([fact.id_key, fact.author, fact.day as u64])
        }
    });
    let has_face = is_placed || fact.author != 0 || fact.day != 0;
    // With no author, the same words on another day are someone else's.
    let signature = if fact.author == 0 {
        !(fact.day as u32)
    } else {
        fact.name
    };
    let words = (u32::from(fact.words) >= MIN_WORDS).then_some(words_key(signature, fact.text));
    [Some(guest_key(fact)), id.filter(|_| has_face), words]
        .into_iter()
        .flatten()
}

/// Numbers the identical short, anonymous records of one file.
#[derive(Default)]
pub(super) struct Guests(HashMap<u64, Seen>);

struct Seen {
    count: u32,
    last_format_1_key: Option<u64>,
}

impl Guests {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes note of a guest from an earlier part of the file.
    pub fn recall(&mut self, fact: &Fact) {
        if fact.has(Traits::GUEST) {
            let seen = self.seen(fact);
            seen.count = seen.count.max(fact.guest + 1);
        }
    }

    fn seen(&mut self, fact: &Fact) -> &mut Seen {
        self.0.entry(fact.content_key).or_insert(Seen {
            count: 0,
            last_format_1_key: None,
        })
    }

    pub fn number(&mut self, record: &mut Prepared) {
        if record.fact.has(Traits::GUEST) {
            let seen = self.seen(&record.fact);
            record.fact.guest = seen.count;
            record.format_1_key = seen
                .last_format_1_key
                .map_or(record.format_1_key, format_1::next_guest);
            seen.count += 1;
            seen.last_format_1_key = Some(record.format_1_key);
        }
    }
}
