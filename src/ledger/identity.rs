//! When two records are one review. The hashes made here are stored, so they are part of the database format.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::{MIN_WORDS, Scorer};
use crate::review::{Posted, Provenance, Review};
use crate::signals::{Fact, Trait};
use crate::text::{Analyzer, Sketch};

/// A review with everything computed that needs no other review. Making one is the work that runs in parallel.
pub struct Prepared {
    pub review: Review,
    pub fact: Fact,
    pub sketch: Sketch,
    pub phrases: Option<String>,
}

fn chain(seed: u64, part: Option<&str>) -> u64 {
    xxh3_64_with_seed(part.unwrap_or_default().as_bytes(), seed)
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

/// A handle or a full name is probably one person; "John" and "Maria S." are many.
fn is_distinctive(name: &str) -> bool {
    let parts = name
        .split_whitespace()
        .filter(|part| part.chars().filter(|c| c.is_alphabetic()).count() > 1);
    let handle = name.contains(|c: char| c.is_ascii_digit() || c == '_')
        || (!name.contains(' ') && name.chars().count() > 11);
    handle || parts.count() > 1
}

impl Prepared {
    pub fn new(
        review: Review,
        scorer: &Scorer,
        analyzer: &mut Analyzer,
        scratch: &mut Vec<u8>,
    ) -> Self {
        let text = review.text.as_deref().unwrap_or_default();
        analyzer.read(text);
        let (sketch, text_hash) = (analyzer.sketch(), text_hash(text, scratch));
        let site = review
            .site
            .as_deref()
            .map_or(0, |site| chain(0, Some(&site.to_lowercase())));
        let name = review
            .author
            .as_deref()
            .map(|name| chain(0, Some(&name.to_lowercase())));
        let mut fact = Fact::default();
        fact.text = text_hash as u32;
        fact.site = site as u32;
        fact.author = review
            .author_id
            .as_deref()
            .map(|id| chain(1, Some(id)))
            .or(name)
            .map_or(0, |who| who ^ site);
        fact.name = name.unwrap_or(fact.author) as u32;
        fact.day = review.posted.map_or(0, Posted::day_number);
        fact.words = analyzer.shape().words as u16;
        fact.author_reviews = review.author_reviews.unwrap_or(0);
        fact.set_rating(review.rating);
        let place = chain(site, review.item.as_deref());
        fact.key = match &review.source_id {
            Some(id) => chain(!place, Some(id)),
            None => {
                let stars = fact.rating().map_or(0, f32::to_bits);
                let parts = [
                    place,
                    name.unwrap_or(fact.author),
                    fact.day as u64,
                    stars.into(),
                    text_hash,
                ];
                xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
            }
        };
        let Provenance {
            cut_off,
            translated,
            ..
        } = review.provenance;
        let traits = [
            (Trait::Live, true),
            (Trait::HasText, review.text.is_some()),
            (Trait::CutOff, cut_off),
            (Trait::Translated, translated),
            (
                Trait::Dated,
                matches!(review.posted, Some(Posted::Day(_) | Posted::Moment(..))),
            ),
            (
                Trait::Distinctive,
                review.author_id.is_some() || review.author.as_deref().is_some_and(is_distinctive),
            ),
            (Trait::Verified, review.verified == Some(true)),
            (Trait::Unverified, review.verified == Some(false)),
            (Trait::HasCount, review.author_reviews.is_some()),
        ];
        traits
            .into_iter()
            .for_each(|(which, on)| fact.set(which, on));
        let (opinion, phrases) = scorer.judge(analyzer, review.provenance);
        fact.set_opinion(opinion);
        Self {
            review,
            fact,
            sketch,
            phrases,
        }
    }

    /// "Great", by no one, twice in one file, is two guests.
    pub(super) fn may_be_several(&self) -> bool {
        self.review.source_id.is_none() && is_short_and_anonymous(&self.fact)
    }
}

pub(super) fn is_short_and_anonymous(fact: &Fact) -> bool {
    fact.author == 0 && u32::from(fact.words) < MIN_WORDS
}

/// The key of the next guest who wrote the same.
pub(super) fn next_guest(key: u64) -> u64 {
    xxh3_64(&key.to_le_bytes())
}

/// What identifies an erased review: its key and, as other settings would change that, its author with its text.
pub(super) fn tombstones(fact: &Fact) -> impl Iterator<Item = u64> + use<> {
    let words = (u32::from(fact.words) >= MIN_WORDS)
        .then_some(u64::from(fact.name) << 32 | u64::from(fact.text));
    std::iter::once(fact.key).chain(words)
}
