//! Finds texts that may be copies of each other, without comparing all pairs.
//!
//! A text is filed in one bucket for each band of its MinHash. Texts that share a bucket, and most
//! of the rest of their MinHash, are linked; `overlap` then confirms each link against the texts.

use bytemuck::{Pod, Zeroable};

use super::Fact;
use crate::review::ReviewId;
use crate::text::{Digest, Sketch};

/// Honest guests write shorter texts alike by chance.
const MIN_WORDS: u16 = 15;
/// Identical texts share every bucket, so they are linked in these first bands only.
const BANDS_FOR_TWINS: usize = 2;
/// Each distinct text is compared with this many others, so a flood of copies stays linear.
const NEIGHBOURS: usize = 8;
const LINKS_EACH: usize = 2;
/// Agreeing places, of a digest's 32, for a link. Texts with two thirds of their word pairs in
/// common pass 99 times in 100, and unrelated ones fewer than once.
const NEAR: u32 = 17;
/// The same by the whole sketches, in percent. Texts with half their pairs in common pass 9 times in 10.
pub const MIN_OVERLAP: u8 = 46;
/// In a bucket with so many distinct texts, most of them unlike each other, the shared wording is
/// only common on the site. There it takes [`ALMOST_SAME`] to link two texts.
const CROWD: usize = 12;
const ALMOST_SAME: u32 = 25;

/// One review in one bucket. Stored as its bytes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Filed {
    /// The lowest bit says that identical texts are linked here.
    pub bucket: u32,
    pub review: ReviewId,
    digest: Digest,
}

pub fn filings(review: ReviewId, fact: &Fact) -> impl Iterator<Item = Filed> {
    let count = if fact.words >= MIN_WORDS {
        Sketch::BANDS
    } else {
        0
    };
    let bands = fact.sketch.bands(fact.text as u8).take(count).enumerate();
    bands.map(move |(number, band)| Filed {
        bucket: band.bucket & !1 | u32::from(number < BANDS_FOR_TWINS),
        review,
        digest: band.digest,
    })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    /// The higher id first.
    pub reviews: [ReviewId; 2],
    pub bucket: u32,
}

impl Link {
    fn between(a: &Filed, b: &Filed) -> Self {
        Self {
            reviews: [a.review.max(b.review), a.review.min(b.review)],
            bucket: a.bucket,
        }
    }
}

/// The links within one bucket, in order. Which texts they join does not depend on the ids.
pub fn links(bucket: &[Filed]) -> Vec<Link> {
    match bucket {
        [] | [_] => return Vec::new(),
        [a, b] if a.digest.agreeing(b.digest) < NEAR => return Vec::new(),
        _ => {}
    }
    let mut bucket = bucket.to_vec();
    bucket.sort_unstable_by_key(|filed| (filed.digest, filed.review));
    let mut links = Vec::new();
    let mut distinct = Vec::new();
    for twins in bucket.chunk_by(|a, b| a.digest == b.digest) {
        if twins[0].bucket & 1 == 1 {
            links.extend(twins[1..].iter().map(|twin| Link::between(&twins[0], twin)));
        }
        distinct.push(&twins[0]);
    }
    let needed = if is_crowd(&distinct) {
        ALMOST_SAME
    } else {
        NEAR
    };
    for (at, text) in distinct.iter().enumerate() {
        let before = distinct[..at].iter().rev().take(NEIGHBOURS);
        let near = before.filter(|other| other.digest.agreeing(text.digest) >= needed);
        links.extend(
            near.take(LINKS_EACH)
                .map(|other| Link::between(text, other)),
        );
    }
    links.sort_unstable();
    links
}

fn is_crowd(distinct: &[&Filed]) -> bool {
    // Far apart in the order, so that sorting has not made the pairs alike.
    let (first, second) = distinct.split_at(distinct.len() / 2);
    let pairs = first.iter().zip(second);
    let near = pairs.filter(|(a, b)| a.digest.agreeing(b.digest) >= NEAR);
    distinct.len() >= CROWD && near.count() * 2 < first.len()
}
