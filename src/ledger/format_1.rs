//! How database format 1 knew a review. It kept no ids of authors or items, so a review of that
//! format is recognised by these keys until a file shows it again.

use xxhash_rust::xxh3::xxh3_64;

use super::identity::{Prepared, chain, combine, site_hash};
use crate::model::MIN_WORDS;
use crate::review::Review;
use crate::signals::Fact;

pub fn key(review: &Review, fact: &Fact, name: u64, text: u64) -> u64 {
    let place = chain(site_hash(review.site.as_deref()), review.item.as_deref());
    match &review.source_id {
        Some(id) => chain(!place, Some(id)),
        None => {
            let stars = fact.rating.stars().map_or(0, f32::to_bits);
            combine([place, name, fact.day as u64, stars.into(), text])
        }
    }
}

/// The key of the next guest who wrote the same.
pub fn next_guest(key: u64) -> u64 {
    xxh3_64(&key.to_le_bytes())
}

/// Today's reader may find another item, author or date in the same record, but a text of some
/// length is still itself.
pub fn text_key(fact: &Fact) -> Option<u32> {
    (u32::from(fact.words) >= MIN_WORDS).then_some(fact.text)
}

pub fn lookup_keys(record: &Prepared) -> impl Iterator<Item = u32> + use<> {
    [record.format_1_key as u32]
        .into_iter()
        .chain(text_key(&record.fact))
}
