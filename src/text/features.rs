//! The features of a text, by presence.

use serde::{Deserialize, Serialize};

use super::tokens::{Kind, Token, mix};
use super::{placement, style};

/// Which features a model reads. All have tokens, pairs and four-letter prefixes. Model files store
/// the position in this list: add at the end only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FeatureKind {
    /// Adds pairs with a gap, capitals and accents. The first model format has no other.
    Wording,
    /// Adds pairs with a gap, and sentence patterns and rhythm, which carry over from one subject to another.
    Style,
    /// Adds capitals, accents, and where in the text each word stands. Best for a few thousand reviews of one subject.
    Placement,
}

impl FeatureKind {
    /// Visits the features that end at each token, with its position. A token may be visited more than once.
    #[inline(always)]
    pub(super) fn each_token(self, tokens: &[Token], mut visit: impl FnMut(usize, &[Feature])) {
        match self {
            Self::Wording => each_wording(tokens, |position, _, all| visit(position, &all)),
            Self::Style => style::each_token(tokens, visit),
            Self::Placement => placement::each_token(tokens, visit),
        }
    }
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

    pub(super) fn only_if(self, present: bool) -> Self {
        Self(self.0 * u32::from(present))
    }

    pub fn is_word(self) -> bool {
        self.0 & 3 == WORD
    }

    pub fn is_word_or_pair(self) -> bool {
        matches!(self.0 & 3, WORD | PAIR)
    }
}

/// For each token: itself, the pair it ends, a wider view of it, and its spelling where that is marked.
#[inline(always)]
pub(super) fn each_wording(tokens: &[Token], mut visit: impl FnMut(usize, &Token, [Feature; 4])) {
    let (mut before, mut previous) = (START, START);
    for (position, token) in tokens.iter().enumerate() {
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
            position,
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

/// The most features that any kind gives for one token.
const MAX_PER_TOKEN: usize = 9;

/// Drops repeats by the upper half of their hashes. About one feature in 500 is taken for a repeat of another, always
/// the same one for the same text.
pub(super) struct FeatureSet {
    buffer: Vec<Feature>,
    count: usize,
    /// Bits, and not bytes, so that it stays in the fastest cache.
    seen: Box<[u64; (1 << 16) / 64]>,
}

impl Default for FeatureSet {
    fn default() -> Self {
        Self {
            buffer: Vec::new(),
            count: 0,
            seen: Box::new([0; _]),
        }
    }
}

impl FeatureSet {
    pub fn list(&self) -> &[Feature] {
        &self.buffer[..self.count]
    }

    pub fn collect(&mut self, tokens: &[Token], kind: FeatureKind, announce: impl Fn(Feature)) {
        self.clear(tokens.len());
        let (buffer, seen) = (&mut self.buffer[..], &mut *self.seen);
        let mut count = 0;
        kind.each_token(
            tokens,
            #[inline(always)]
            |_, features| {
                for &feature in features {
                    announce(feature);
                    // Written always and kept sometimes: a branch here would be unpredictable.
                    buffer[count] = feature;
                    let bit = feature.0 >> 16;
                    let word = &mut seen[bit as usize / 64];
                    count += usize::from(*word & 1 << (bit % 64) == 0);
                    *word |= 1 << (bit % 64);
                }
            },
        );
        self.count = count;
    }

    fn clear(&mut self, tokens: usize) {
        self.seen.fill(0);
        // `Feature::NONE` counts as a repeat.
        self.seen[0] = 1;
        let room = tokens * MAX_PER_TOKEN;
        if self.buffer.len() < room {
            self.buffer.resize(room, Feature::NONE);
        }
    }
}
