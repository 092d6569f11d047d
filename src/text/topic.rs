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

/// Each word's hash and its points, ascending.
static POINTS: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    let sure = SURE.split_whitespace().map(|word| (hash_word(word), 2));
    let hints = HINTS.split_whitespace().map(|word| (hash_word(word), 1));
    let mut points: Vec<_> = sure.chain(hints).collect();
    points.sort_unstable();
    points
});

/// Whether a name such as "Harbour Inn" or "Hotel 3" is that of a place to stay.
pub fn names_lodging(item_name: &str) -> bool {
    let lower = item_name.to_lowercase();
    let is_place = |word| PLACES.split_whitespace().any(|place| place == word);
    lower.split(|c: char| !c.is_alphabetic()).any(is_place)
        || PLACES_UNSPACED.iter().any(|word| lower.contains(word))
}

pub(super) fn is_about_lodging(tokens: &Tokens) -> bool {
    let points = tokens.list().iter().filter_map(|token| {
        let at = POINTS
            .binary_search_by_key(&token.hash, |word| word.0)
            .ok()?;
        Some(POINTS[at].1)
    });
    points.take(2).sum::<u32>() >= 2
}
