//! The features of a text, by presence.

use serde::{Deserialize, Serialize};

use super::style;
use super::tokens::{Kind, Token, mix};

/// Which features a model reads. Both have tokens, pairs, pairs with a gap, and four-letter prefixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FeatureKind {
    /// Adds capitals and accents. Best for a few thousand reviews of one subject.
    Wording,
    /// Adds sentence patterns and rhythm, which carry over from one subject to another.
    Style,
}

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

    pub(super) fn other(hash: u32) -> Self {
        Self::new(hash, OTHER)
    }

    fn pair(previous: u32, token: &Token) -> Self {
        Self::new(mix(previous.into(), token.hash.into()), PAIR)
    }

    fn token(token: &Token) -> Self {
        let is_mark = token.kind == Kind::Mark;
        Self::new(token.hash, if is_mark { OTHER } else { WORD })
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
pub(super) fn each_token(tokens: &[Token], mut visit: impl FnMut(&Token, [Feature; 4])) {
    let (mut before, mut previous) = (START, START);
    for token in tokens {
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
        visit(
            token,
            [
                Feature::token(token),
                Feature::pair(previous, token),
                Feature::new(wider, OTHER),
                Feature::new(spelling, OTHER).only_if(token.spelling != 0),
            ],
        );
        (before, previous) = (previous, token.hash);
    }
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

    pub fn collect(&mut self, tokens: &[Token], kind: FeatureKind) {
        self.clear(tokens.len());
        let (buffer, stamps) = (&mut self.buffer[..], &mut *self.stamps);
        let stamp = self.stamp;
        let mut count = 0;
        let mut add = |feature: Feature| {
            // Written always and kept sometimes: a branch here would be unpredictable.
            buffer[count] = feature;
            let last = std::mem::replace(&mut stamps[(feature.0 >> 16) as usize], stamp);
            count += usize::from(last != stamp);
        };
        match kind {
            FeatureKind::Wording => each_token(tokens, |_, all| all.into_iter().for_each(&mut add)),
            FeatureKind::Style => {
                style::each_token(tokens, |_, all| all.into_iter().for_each(&mut add));
                style::ending(tokens).into_iter().for_each(add);
            }
        }
        self.count = count;
    }

    fn clear(&mut self, tokens: usize) {
        if self.stamp == u8::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        self.stamps[0] = self.stamp;
        let room = (tokens + 1) * 5;
        if self.buffer.len() < room {
            self.buffer.resize(room, Feature::NONE);
        }
    }
}
