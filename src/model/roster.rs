//! Tells whether a model trained on a text, without holding anything of any one text: a Bloom filter.

use serde::{Deserialize, Serialize};

/// With these, one other text in about 2,000 is taken for a member.
const BITS_PER_TEXT: usize = 16;
const PROBES: u64 = 11;

#[derive(Clone, Serialize, Deserialize)]
pub struct Roster(#[serde(with = "serde_bytes")] Vec<u8>);

impl Roster {
    /// Texts are known by their [`crate::text::Analyzer::opening`].
    pub fn new(openings: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut roster = Self(vec![0; openings.len().max(1) * BITS_PER_TEXT / 8]);
        roster.extend(openings);
        roster
    }

    pub fn extend(&mut self, openings: impl Iterator<Item = u64>) {
        for opening in openings {
            for bit in self.bits(opening) {
                self.0[bit / 8] |= 1 << (bit % 8);
            }
        }
    }

    pub fn contains(&self, opening: u64) -> bool {
        !self.0.is_empty()
            && self
                .bits(opening)
                .all(|bit| self.0[bit / 8] >> (bit % 8) & 1 == 1)
    }

    fn bits(&self, opening: u64) -> impl Iterator<Item = usize> + use<> {
        let size = self.0.len() as u64 * 8;
        (0..PROBES).map(move |seed| {
            (xxhash_rust::xxh3::xxh3_64_with_seed(&opening.to_le_bytes(), seed) % size) as usize
        })
    }
}
