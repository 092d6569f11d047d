//! Features of how a text is built, whatever it is about.
//!
//! A pattern is a run of four tokens of the text's outline.

use std::sync::LazyLock;

use wide::u32x4;

use super::features::{self, Feature};
use super::outline::Outliner;
use super::tokens::{Kind, Token, hash_word, mix};

static SENTENCE_ENDS: LazyLock<[u32; 4]> = LazyLock::new(|| [".", "!", "?", "。"].map(hash_word));

/// Keeps each sort of feature apart from the others.
const PATTERN: u64 = 1;
const RHYTHM: u64 = 2;
const LAST_MARK: u64 = 3;
const LAST_WORD: u64 = 4;

/// For each token: the first three features of its wording, the pattern that it ends, and at a full stop the last two
/// sentences' lengths. The last token also has the text's ending.
#[inline(always)]
pub(super) fn each_token(tokens: &[Token], mut visit: impl FnMut(usize, &[Feature])) {
    let sentence_ends = u32x4::from_array(*SENTENCE_ENDS);
    let mut outliner = Outliner::new();
    // Each token shifts it by a quarter, so it forgets the fifth.
    let mut pattern = 0u64;
    let mut rhythm = Rhythm::default();
    features::each_wording(
        tokens,
        #[inline(always)]
        |position, token, [own, pair, wider, _]| {
            pattern = pattern << 16 ^ u64::from(outliner.next(token).hash);
            let pattern = Feature::other(mix(pattern, PATTERN));
            visit(position, &[own, pair, wider, pattern]);
            if sentence_ends.simd_eq(u32x4::splat(token.hash)).any() {
                visit(position, &[rhythm.end_sentence(position, token)]);
            }
        },
    );
    if let Some(last) = tokens.len().checked_sub(1) {
        visit(last, &ending(tokens));
    }
}

#[derive(Default)]
struct Rhythm {
    sentence_start: usize,
    last_length: u64,
}

impl Rhythm {
    /// The lengths of the sentence that this mark ends and of the one before it, in steps of about 40%.
    fn end_sentence(&mut self, position: usize, mark: &Token) -> Feature {
        let tokens = position + 1 - self.sentence_start;
        let length = u64::from(tokens.pow(2).ilog2());
        let lengths = self.last_length << 16 | length << 8 | RHYTHM;
        self.sentence_start = position + 1;
        self.last_length = length;
        Feature::other(mix(lengths, mark.hash.into()))
    }
}

/// The mark that the text ends with, or the lack of one, and its last word.
fn ending(tokens: &[Token]) -> [Feature; 2] {
    let mark = tokens.last().filter(|token| token.kind == Kind::Mark);
    let word = tokens.iter().rfind(|token| token.kind != Kind::Mark);
    [(LAST_MARK, mark), (LAST_WORD, word)]
        .map(|(sort, token)| Feature::other(mix(sort, token.map_or(0, |it| it.hash).into())))
}
