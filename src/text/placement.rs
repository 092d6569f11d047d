//! Features of what a text says where. Someone who invents a review opens it differently from someone who was there.

use super::features::{self, Feature};
use super::outline::Outliner;
use super::tokens::{Kind, Token, mix};

/// A token that is among the first so many has a feature that says so. These and the number of parts gave the best
/// accuracy on op-spam's hotels left out, among halves, thirds, the first sentence, the last words and others.
const FIRST_WORDS: usize = 12;
const FIRST_LINES: usize = 50;
const PARTS: usize = 5;

/// Keeps each sort of feature apart from the others.
const IN_PART: u64 = 1 << 32;
const IN_FIRST_WORDS: u64 = 2 << 32;
const IN_FIRST_LINES: u64 = 3 << 32;
const PREFIX_PAIR: u64 = 4 << 32;
const AFTER_OUTLINE: u64 = 5 << 32;

/// For each token: its wording, where it stands, the pair of prefixes that it ends, and unless it is a function word
/// the outline of the token before it.
#[inline(always)]
pub(super) fn each_token(tokens: &[Token], mut visit: impl FnMut(usize, &[Feature])) {
    let tokens_per_part = tokens.len().div_ceil(PARTS);
    let mut outliner = Outliner::new();
    let mut previous = Previous::default();
    features::each_wording(
        tokens,
        #[inline(always)]
        |position, token, [own, pair, wider, spelling]| {
            let tagged = |tag: u64| Feature::other(mix(tag, token.hash.into()));
            let is_long = token.prefix != 0;
            let stem = std::hint::select_unpredictable(is_long, token.prefix, token.hash);
            let outline = outliner.next(token);
            // A pair with a gap adds nothing here, and the prefixes of two short words only repeat their pair.
            let prefix = wider.only_if(is_long | (token.kind == Kind::Character));
            let prefixes = Feature::other(mix(PREFIX_PAIR | previous.stem, stem.into()))
                .only_if(is_long | previous.is_long);
            let framed = tagged(AFTER_OUTLINE | previous.outline).only_if(outline.is_blanked);
            let part = tagged(IN_PART | (position / tokens_per_part) as u64);
            visit(
                position,
                &[own, pair, prefix, spelling, prefixes, framed, part],
            );
            if position < FIRST_LINES {
                visit(position, &[tagged(IN_FIRST_LINES)]);
            }
            if position < FIRST_WORDS {
                visit(position, &[tagged(IN_FIRST_WORDS)]);
            }
            previous = Previous {
                stem: stem.into(),
                is_long,
                outline: outline.hash.into(),
            };
        },
    );
}

#[derive(Default)]
struct Previous {
    stem: u64,
    is_long: bool,
    outline: u64,
}
