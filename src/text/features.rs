//! The features of a text, by presence: tokens, pairs, pairs with a gap, four-letter prefixes and spellings.

use super::tokens::{Kind, Token, mix};

/// A 30-bit hash above a two-bit kind. Zero is no feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub u32);

const WORD: u32 = 1;
const PAIR: u32 = 2;
const OTHER: u32 = 3;
const START: u32 = 0;

impl Feature {
    pub const NONE: Self = Self(0);

    fn new(hash: u32, kind: u32) -> Self {
        Self(hash & !3 | kind)
    }

    fn only_if(self, present: bool) -> Self {
        Self(self.0 * u32::from(present))
    }

    pub fn is_word(self) -> bool {
        self.0 & 3 == WORD
    }
}

/// For each token: itself, the pair it ends, a wider view of it, and its spelling where that is marked.
#[inline(always)]
pub(super) fn by_token(tokens: &[Token]) -> impl Iterator<Item = [Feature; 4]> {
    tokens.iter().scan([START; 2], |earlier, token| {
        let [before, previous] = std::mem::replace(earlier, [earlier[1], token.hash]);
        let pair = mix(previous.into(), token.hash.into());
        // A long word's prefix; a character's triple; else the pair that skips one token.
        let reach = mix(
            u64::from(before) << 32,
            if token.kind == Kind::Character {
                pair
            } else {
                token.hash
            }
            .into(),
        );
        let wider =
            std::hint::select_unpredictable(token.prefix == 0, reach, token.prefix.rotate_left(16));
        let spelling = token
            .hash
            .wrapping_mul(0x9e37_79b1)
            .rotate_left(token.spelling.into());
        Some([
            Feature::new(
                token.hash,
                if token.kind == Kind::Mark {
                    OTHER
                } else {
                    WORD
                },
            ),
            Feature::new(pair, PAIR),
            Feature::new(wider, OTHER),
            Feature::new(spelling, OTHER).only_if(token.spelling != 0),
        ])
    })
}

/// Drops repeats with a table of stamps that is cleared once in 255 texts. About one feature in 500 is taken for a
/// repeat of another, always the same one for the same text.
pub(super) struct FeatureSet {
    buffer: Vec<Feature>,
    count: usize,
    stamps: Box<[u8; 1 << 16]>,
    stamp: u8,
}

impl Default for FeatureSet {
    fn default() -> Self {
        Self {
            buffer: Vec::new(),
            count: 0,
            stamps: Box::new([0; 1 << 16]),
            stamp: 0,
        }
    }
}

impl FeatureSet {
    pub fn list(&self) -> &[Feature] {
        &self.buffer[..self.count]
    }

    pub fn collect(&mut self, tokens: &[Token]) {
        if self.stamp == u8::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        if self.buffer.len() <= tokens.len() * 4 {
            self.buffer.resize(tokens.len() * 4 + 1, Feature::NONE);
        }
        let (buffer, stamps, stamp) = (&mut self.buffer[..], &mut *self.stamps, self.stamp);
        stamps[0] = stamp;
        let mut count = 0;
        for features in by_token(tokens) {
            for feature in features {
                // Written always and kept sometimes: a branch here would be unpredictable.
                buffer[count] = feature;
                count += usize::from(
                    std::mem::replace(&mut stamps[(feature.0 >> 16) as usize], stamp) != stamp,
                );
            }
        }
        self.count = count;
    }
}
