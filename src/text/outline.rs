//! A text with all but its function words and marks blanked: ", and the _".

use std::sync::LazyLock;

use super::tokens::{Kind, Token, hash_word};

/// One line for each language. Changing a word needs a new model format version.
const FUNCTION_WORDS: &str = include_str!("function_words.txt");
/// Fewer than one other word in a hundred shares a bit with a function word, and is kept as if it were one.
const BITS: usize = 1 << 17;

static LISTED: LazyLock<Box<[u8; BITS / 8]>> = LazyLock::new(|| {
    let mut listed = Box::new([0; BITS / 8]);
    for hash in FUNCTION_WORDS.split_whitespace().map(hash_word) {
        listed[hash as usize % BITS / 8] |= 1 << (hash % 8);
    }
    listed
});

pub(super) struct Outline {
    /// Of the token or its blank, its capitals, and whether a space comes before it.
    pub hash: u32,
    pub is_blanked: bool,
}

/// Takes a text's tokens in order.
pub(super) struct Outliner {
    listed: &'static [u8; BITS / 8],
    previous_end: usize,
}

impl Outliner {
    pub fn new() -> Self {
        Self {
            listed: &LISTED,
            previous_end: 0,
        }
    }

    #[inline(always)]
    pub fn next(&mut self, token: &Token) -> Outline {
        let spaced = token.span().start != self.previous_end;
        self.previous_end = token.span().end;
        let listed = self.listed[token.hash as usize % BITS / 8] >> (token.hash % 8) & 1;
        let kept = (listed == 1) | (token.kind == Kind::Mark);
        let word = std::hint::select_unpredictable(kept, token.hash, token.kind as u32);
        Outline {
            hash: word ^ u32::from(token.spelling & 3) << 4 ^ u32::from(spaced) << 8,
            is_blanked: !kept,
        }
    }
}
