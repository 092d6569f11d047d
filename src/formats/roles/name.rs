//! What the words of a field's name mean.

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::meaning::{HARMLESS, Meaning, Meanings};
use super::vocabulary::{ENDINGS, WORDS};

/// Starts the name of a field that a review has from the object it is listed in.
pub const INHERITED: char = '^';
/// The field for a key that reviews are listed under, if the key is a name, a day or a site.
pub const ITEM_KEY: &str = "^item";
pub const DAY_KEY: &str = "^day listed";
pub const SITE_KEY: &str = "^site";

/// Under these, converters from XML and document databases keep the value of the field itself.
const VALUE_KEYS: &[&str] = &[
    ".label",
    ".#text",
    ".$t",
    ".$date",
    ".$numberLong",
    ".$numberInt",
    ".$numberDouble",
    ".$oid",
    "._",
    ".S",
    ".N",
    ".stringValue",
    ".integerValue",
    ".doubleValue",
    ".timestampValue",
    ".rendered",
];
/// Elasticsearch's exports keep the whole record under this.
const RECORD_KEY: &str = "_source.";
const ARABIC_ARTICLE: &str = "ال";
/// A longer name is a sentence, and its start tells enough.
const CHARS_READ: usize = 200;
/// No word in the vocabulary is longer.
const LONGEST_WORD: usize = 18;
/// Bounds the memory of names, since the keys of a JSON object may be ids.
const NAMES_REMEMBERED: usize = 4096;

static VOCABULARY: LazyLock<HashMap<String, Meanings>> = LazyLock::new(|| {
    let mut vocabulary: HashMap<String, Meanings> = HashMap::default();
    for &(meaning, list) in WORDS {
        for word in list.split_whitespace() {
            *vocabulary.entry(without_accents(word)).or_default() |= meaning;
        }
    }
    vocabulary
});

/// A field's name, or a path such as `user.name`, as a bag of meanings.
#[derive(Clone, Copy, Debug, Default)]
pub struct FieldName {
    pub meanings: Meanings,
    /// The meanings of the last word that names a party: `Author` in `review_author_id`.
    pub party: Meanings,
    /// How many of its words mean nothing here.
    pub unknown: u8,
    /// The last step of the path has such a word, so the field is something unknown about what precedes it.
    pub ends_unknown: bool,
    /// A number among the words, as in `score_out_of_10` or `photos/0`.
    pub number: Option<u32>,
    pub is_inherited: bool,
    pub is_path: bool,
}

impl FieldName {
    /// Parses a name once: the same ones come in every record, and often in every file.
    pub fn of(title: &str) -> Self {
        thread_local! {
            static KNOWN: RefCell<HashMap<String, FieldName>> = RefCell::default();
        }
        if title.len() > CHARS_READ {
            return Self::parse(title);
        }
        KNOWN.with_borrow_mut(|known| {
            if let Some(&name) = known.get(title) {
                return name;
            }
            if known.len() == NAMES_REMEMBERED {
                known.clear();
            }
            *known.entry(title.to_owned()).or_insert(Self::parse(title))
        })
    }

    pub fn parse(title: &str) -> Self {
        let title = VALUE_KEYS
            .iter()
            .fold(title, |title, key| title.strip_suffix(key).unwrap_or(title));
        let title = title.strip_prefix(RECORD_KEY).unwrap_or(title);
        let mut name = Self {
            is_inherited: title.starts_with(INHERITED),
            ..Self::default()
        };
        let (path, leaf) = title.rsplit_once(['.', '/']).unwrap_or(("", title));
        name.is_path = !path.is_empty();
        name.add_words(&words(path));
        // An envelope names the item among its `search_parameters`.
        if name.is_inherited
            && name.has(Meaning::Noise)
            && Self::parse_leaf(leaf).has(Meaning::Item)
        {
            name.meanings -= Meaning::Noise;
            name.unknown = name.unknown.max(1);
        }
        let unknown_in_path = name.unknown;
        name.add_words(&words(leaf));
        name.ends_unknown = name.unknown > unknown_in_path;
        // "Which branch did you visit?" asks for the branch.
        if title.ends_with('?') && !name.has(Meaning::Date) {
            name.meanings -= Meaning::OtherEvent;
        }
        // A "product review" is a review, though a "product review score" may be the product's.
        let is_of_review = name.party.contains(Meaning::Review)
            && name.party.is_disjoint(Meaning::Item | Meaning::Seller);
        if is_of_review && !name.has(Meaning::Rating) {
            if name.has(Meaning::Seller) {
                name.meanings -= Meaning::Origin;
            }
            name.meanings -= Meaning::Item | Meaning::Seller;
        }
        name
    }

    fn parse_leaf(leaf: &str) -> Self {
        let mut name = Self::default();
        name.add_words(&words(leaf));
        name
    }

    pub fn has(&self, any: impl Into<Meanings>) -> bool {
        !self.meanings.is_disjoint(any.into())
    }

    /// True if it has no meanings but these.
    pub fn is_only(&self, allowed: impl Into<Meanings>) -> bool {
        self.meanings.is_subset(allowed.into() | HARMLESS)
    }

    /// True of CSS classes, of languages and trades that the vocabulary lacks, and of no name at all.
    pub fn is_meaningless(&self) -> bool {
        self.is_only(Meanings::empty())
    }

    /// As `is_meaningless`, and also true of `review_dttm`, where "review" could stand before any field.
    pub fn says_nothing_of_role(&self) -> bool {
        self.is_meaningless()
            || (self.ends_unknown
                && self.is_only(Meaning::Review | Meaning::Plural | Meaning::List))
    }

    fn add(&mut self, meanings: Meanings) {
        self.meanings |= meanings;
        if !meanings
            .is_disjoint(Meaning::Item | Meaning::Seller | Meaning::Review | Meaning::Author)
        {
            self.party = meanings;
        }
    }

    fn add_words(&mut self, mut words: &[String]) {
        while let [word, rest @ ..] = words {
            let pair = rest.first().map(|next| format!("{word}{next}"));
            if let Some(&meanings) = pair.and_then(|pair| VOCABULARY.get(&pair)) {
                self.add(meanings);
                words = &rest[1..];
            } else {
                self.add_word(word);
                words = rest;
            }
        }
    }

    fn add_word(&mut self, word: &str) {
        if let Ok(number) = word.parse() {
            self.number = Some(number);
        } else if let Some(meanings) = compound(word) {
            self.add(meanings);
        } else if word.starts_with(is_written_unspaced) {
            self.add_unspaced(word);
        } else {
            self.meanings |= telling_end(word);
            self.unknown = self.unknown.saturating_add(1);
        }
    }

    /// Takes the longest known word at each place. Whatever is left over counts as one unknown word.
    fn add_unspaced(&mut self, mut text: &str) {
        let mut has_unknown = false;
        while let Some(first) = text.chars().next() {
            let longest = prefixes(text)
                .filter_map(|prefix| Some((prefix.len(), *VOCABULARY.get(prefix)?)))
                .last();
            let (length, meanings) = longest.unwrap_or((first.len_utf8(), Meanings::empty()));
            has_unknown |= meanings.is_empty();
            self.add(meanings);
            text = &text[length..];
        }
        self.unknown = self.unknown.saturating_add(u8::from(has_unknown));
    }
}

/// Thai, Japanese, Chinese and Korean, whose names of fields have no spaces between words.
fn is_written_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn without_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let plain_letter = |c| match c {
        'ı' => 'i',
        'ł' | 'Ł' => 'l',
        'đ' | 'Đ' => 'd',
        other => other,
    };
    let letters = text.nfkd().filter(|&c| !is_combining_mark(c));
    letters.map(plain_letter).nfc().collect()
}

/// Splits at punctuation, at digits, at a change of script and at the humps of camel case, and folds case and accents.
fn words(text: &str) -> Vec<String> {
    let start: String = text.chars().take(CHARS_READ).collect();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut previous = ' ';
    for c in without_accents(&start).chars() {
        let starts_word = !c.is_alphanumeric()
            || (c.is_uppercase() && previous.is_lowercase())
            || c.is_ascii_digit() != previous.is_ascii_digit()
            || is_written_unspaced(c) != is_written_unspaced(previous);
        if starts_word && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
        previous = c;
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

/// The beginnings of a text that could be a word, shortest first.
fn prefixes(text: &str) -> impl Iterator<Item = &str> {
    let ends = text.char_indices().map(|(at, c)| at + c.len_utf8());
    ends.take(LONGEST_WORD).map(|end| &text[..end])
}

/// A word of the vocabulary, with or without an ending.
fn inflected(word: &str) -> Option<Meanings> {
    let without = |ending: &&str| {
        // A short stem and a short ending make too many other words: "cone", "date".
        let shortest_stem = if ending.len() == 1 && *ending != "s" {
            5
        } else {
            2
        };
        let stem = word.strip_suffix(ending)?;
        (stem.len() >= shortest_stem).then(|| VOCABULARY.get(stem))?
    };
    VOCABULARY
        .get(word)
        .or_else(|| ENDINGS.iter().find_map(without))
        .or_else(|| VOCABULARY.get(word.strip_prefix(ARABIC_ARTICLE)?))
        .copied()
}

/// Also reads words run together, as in `reviewtext` or `HOTELNAME`.
fn compound(word: &str) -> Option<Meanings> {
    let is_piece = |piece: &str| piece.len() >= 3 || ["id", "at", "by"].contains(&piece);
    if word.len() > 2 * LONGEST_WORD || word.starts_with(is_written_unspaced) {
        return VOCABULARY.get(word).copied();
    }
    inflected(word).or_else(|| {
        prefixes(word).find_map(|head| {
            let tail = &word[head.len()..];
            (is_piece(head) && is_piece(tail)).then(|| Some(inflected(head)? | compound(tail)?))?
        })
    })
}

/// What an unknown word ends in, as in `winename` or `evalid`.
fn telling_end(word: &str) -> Meanings {
    match word {
        _ if word.len() < 5 => Meanings::empty(),
        _ if word.ends_with("name") => Meaning::Name.into(),
        _ if word.ends_with("id") => Meaning::Id.into(),
        _ => Meanings::empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Meaning::*;

    #[test]
    fn words_are_found_however_they_are_joined_and_inflected() {
        let cases = [
            ("HOTELNAME", Item | Name),
            ("Bewertungsdatum", Rating | Date),
            ("Tarihler", Date.into()),
            ("time_zone", Noise.into()),
            ("Ngày đánh giá", Date | Review),
            ("レビュー本文", Review | Text),
            ("用户ID", Author | Id),
            ("Дата отзыва", Date | Review),
        ];
        for (title, meanings) in cases {
            let name = FieldName::parse(title);
            assert_eq!((name.meanings, name.unknown), (meanings, 0), "{title}");
        }
    }
}
