//! Features of how a text is built, whatever it is about.
//!
//! A pattern is a run of four tokens in which all but function words and marks are blanked: ", and the _".

use std::sync::LazyLock;

use super::features::{self, Feature};
use super::tokens::{Kind, Token, hash_word, mix};

/// One line for each language. Changing a word needs a new model format version.
const FUNCTION_WORDS: &str = include_str!("function_words.txt");
/// One other word in a hundred shares a bit with a function word, and is kept as if it were one.
const BITS: usize = 1 << 17;
const SENTENCE_ENDS: [&str; 4] = [".", "!", "?", "。"];

/// Keeps each sort of feature apart from the others.
const PATTERN: u64 = 1;
const RHYTHM: u64 = 2;
const LAST_MARK: u64 = 3;
const LAST_WORD: u64 = 4;

struct Lists {
    function_words: Box<[u8; BITS / 8]>,
    sentence_ends: [u32; 4],
}

static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    let mut function_words = Box::new([0; BITS / 8]);
    for hash in FUNCTION_WORDS.split_whitespace().map(hash_word) {
        function_words[hash as usize % BITS / 8] |= 1 << (hash % 8);
    }
    Lists {
        function_words,
        sentence_ends: SENTENCE_ENDS.map(hash_word),
    }
});

impl Lists {
    /// The token as a pattern sees it.
    #[inline(always)]
    fn outline(&self, token: &Token, spaced: bool) -> u32 {
        let listed = self.function_words[token.hash as usize % BITS / 8] >> (token.hash % 8) & 1;
        let kept = (listed == 1) | (token.kind == Kind::Mark);
        let word = std::hint::select_unpredictable(kept, token.hash, token.kind as u32);
        word ^ u32::from(token.spelling & 3) << 4 ^ u32::from(spaced) << 8
    }
}

/// For each token: the first three features of its wording, the pattern that it ends, and at a full stop the last two
/// sentences' lengths.
#[inline(always)]
pub(super) fn each_token(tokens: &[Token], mut visit: impl FnMut(&Token, [Feature; 5])) {
    let lists = &*LISTS;
    let mut previous_end = 0;
    // Each token shifts it by a quarter, so it forgets the fifth.
    let mut pattern = 0u64;
    let (mut length, mut last_length) = (0u32, 0);
    features::each_token(tokens, |token, [own, pair, wider, _]| {
        let spaced = token.span().start != previous_end;
        previous_end = token.span().end;
        pattern = pattern << 16 ^ u64::from(lists.outline(token, spaced));
        length += 1;
        let mut rhythm = Feature::NONE;
        if lists
            .sentence_ends
            .iter()
            .fold(false, |any, &it| any | (it == token.hash))
        {
            // In steps of about 40%.
            let rounded = u64::from(length.pow(2).ilog2());
            let lengths = last_length << 16 | rounded << 8 | RHYTHM;
            rhythm = Feature::other(mix(lengths, token.hash.into()));
            (length, last_length) = (0, rounded);
        }
        let pattern = Feature::other(mix(pattern, PATTERN));
        visit(token, [own, pair, wider, pattern, rhythm]);
    });
}

/// The mark that the text ends with, or the lack of one, and its last word.
pub(super) fn ending(tokens: &[Token]) -> [Feature; 2] {
    let mark = tokens.last().filter(|token| token.kind == Kind::Mark);
    let word = tokens.iter().rfind(|token| token.kind != Kind::Mark);
    [(LAST_MARK, mark), (LAST_WORD, word)]
        .map(|(sort, token)| Feature::other(mix(sort, token.map_or(0, |it| it.hash).into())))
}
