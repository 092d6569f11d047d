//! Tells whether a review or an item is about lodging, the only subject of the paid fakes that the built-in model saw.

use std::sync::LazyLock;

use super::tokens::{Tokens, hash_word};

/// Words for a place to stay, as they stand in its name.
const PLACES: &str = "hotel hotels hôtel hostel hostal motel inn resort resorts suites lodge guesthouse aparthotel \
    albergo pension pensión pousada ryokan otel oteli отель гостиница хостел";
const PLACES_UNSPACED: [&str; 8] = [
    "酒店",
    "宾馆",
    "飯店",
    "旅館",
    "ホテル",
    "호텔",
    "모텔",
    "리조트",
];

/// The expert for paid fakes reads only English. One of the first kind of word is enough; of the second, two are.
const SURE: &str = "hotel hotels motel hostel resort concierge housekeeping bellman doorman";
const HINTS: &str = "room rooms suite stay stayed staying bed beds lobby desk reception checkin inn bathroom \
    nights accommodations accommodation guests";

/// Enough that no two of the words share a slot, as a test shows.
const SLOTS: usize = 1021;

/// A word's hash and its points.
static POINTS: LazyLock<[(u32, u32); SLOTS]> = LazyLock::new(|| {
    let mut table = [(0, 0); SLOTS];
    for (words, points) in [(SURE, 2), (HINTS, 1)] {
        for hash in words.split_whitespace().map(hash_word) {
            table[hash as usize % SLOTS] = (hash, points);
        }
    }
    table
});

/// Whether a name such as "Harbour Inn" or "Hotel 3" is that of a place to stay.
pub fn names_lodging(item_name: &str) -> bool {
    let lower = item_name.to_lowercase();
    let is_place = |word| PLACES.split_whitespace().any(|place| place == word);
    lower.split(|c: char| !c.is_alphabetic()).any(is_place)
        || PLACES_UNSPACED.iter().any(|word| lower.contains(word))
}

pub(super) fn is_about_lodging(tokens: &Tokens) -> bool {
    let table = &*POINTS;
    let mut first_hint = None;
    for token in tokens.list() {
        let (hash, points) = table[token.hash as usize % SLOTS];
        if hash == token.hash && (points > 1 || *first_hint.get_or_insert(hash) != hash) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Analyzer;

    fn about_lodging(text: &str) -> bool {
        let mut analyzer = Analyzer::default();
        analyzer.read(text);
        analyzer.is_about_lodging()
    }

    #[test]
    fn every_listed_word_is_found() {
        for word in SURE.split_whitespace().chain(HINTS.split_whitespace()) {
            assert!(about_lodging(&format!("{word} lobby reception")), "{word}");
            assert_eq!(POINTS[hash_word(word) as usize % SLOTS].0, hash_word(word));
        }
    }

    #[test]
    fn a_camera_or_one_room_is_no_lodging() {
        assert!(!about_lodging(
            "This camera works in a dark room, or any room"
        ));
        assert!(about_lodging("We stayed in a dark room"));
        assert!(names_lodging("Harbour Inn") && names_lodging("HOTEL 3"));
        assert!(!names_lodging("Dinner at Finn's"));
    }
}
