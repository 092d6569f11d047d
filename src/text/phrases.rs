//! Cuts a text into phrases that mean something to a reader: "heart of the city", but neither "heart of" nor "and the".
//!
//! A term is a word that is no filler, or a few characters of a script without spaces. A phrase runs from one term to
//! the next in the same clause, or is a term that has a clause to itself. No score depends on this.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;

use super::features::{self, Feature};
use super::tokens::{Kind, Token, Tokens, hash_word};

/// Articles, prepositions, conjunctions, pronouns and auxiliaries, one line for each language.
const FILLERS: &str = include_str!("fillers.txt");
/// Terms with more words than this between them make no phrase.
const MAX_GAP: usize = 3;
/// Chinese marks no word ends. Two terms of this length hold most clauses.
const MAX_CHARACTERS: usize = 7;

static FILLER_HASHES: LazyLock<HashSet<u32>> =
    LazyLock::new(|| FILLERS.split_whitespace().map(hash_word).collect());

#[derive(Clone, Debug)]
pub struct Phrase {
    /// Positions among the text's tokens.
    pub tokens: Range<usize>,
    /// In [`super::Analyzer::text`].
    pub span: Range<usize>,
}

struct Term {
    tokens: Range<usize>,
    /// Counts the marks before it.
    clause: usize,
}

/// They overlap, as most terms end one phrase and begin the next.
pub(super) fn phrases(tokens: &Tokens) -> Vec<Phrase> {
    let list = tokens.list();
    let terms = terms(tokens);
    let mut phrases = Vec::with_capacity(terms.len());
    let mut add = |first: &Term, last: &Term| {
        let tokens = first.tokens.start..last.tokens.end;
        let span = span_of(&list[tokens.clone()]);
        phrases.push(Phrase { tokens, span });
    };
    let linked =
        |a: &Term, b: &Term| a.clause == b.clause && b.tokens.start - a.tokens.end <= MAX_GAP;
    for chain in terms.chunk_by(linked) {
        if let [alone] = chain {
            add(alone, alone);
        }
        for pair in chain.windows(2) {
            add(&pair[0], &pair[1]);
        }
    }
    phrases
}

/// The word or pair that has this feature, if it is made of whole terms. Numbers are left out, as all those of one
/// length are one feature, and so are single letters.
pub(super) fn spelling(tokens: &Tokens, feature: Feature) -> Option<String> {
    let list = tokens.list();
    let mut found = None;
    // Every kind of feature set has the same words and pairs.
    features::each_wording(list, |position, _, [word, pair, ..]| {
        if feature == word {
            found = Some(position..position + 1);
        } else if feature == pair && position > 0 {
            found = Some(position - 1..position + 1);
        }
    });
    let found = found?;
    let terms = terms(tokens);
    let is_whole = terms.iter().any(|it| it.tokens.start == found.start)
        && terms.iter().any(|it| it.tokens.end == found.end);
    let unspaced = list[found.clone()]
        .iter()
        .all(|it| it.kind == Kind::Character);
    let text = &tokens.text()[span_of(&list[found])];
    let words: Vec<String> = text.split_whitespace().map(str::to_lowercase).collect();
    let has_number = text.contains(|c: char| c.is_ascii_digit());
    let has_initial = words.iter().any(|word| word.len() == 1);
    ((is_whole || unspaced) && !has_number && !has_initial).then(|| words.join(" "))
}

fn span_of(tokens: &[Token]) -> Range<usize> {
    tokens[0].span().start..tokens[tokens.len() - 1].span().end
}

fn terms(tokens: &Tokens) -> Vec<Term> {
    let (list, text) = (tokens.list(), tokens.text());
    let fillers = &*FILLER_HASHES;
    let mut terms: Vec<Term> = Vec::with_capacity(list.len());
    let mut clause = 0;
    let mut at = 0;
    while at < list.len() {
        let rest = &list[at..];
        let length = match rest[0].kind {
            Kind::Mark => 1,
            Kind::Word => compound_length(rest, text),
            Kind::Character => character_run(rest, text),
        };
        let tokens = at..at + length;
        at += length;
        let is_empty = |it: &Token| it.kind == Kind::Mark || fillers.contains(&it.hash);
        if rest[0].kind == Kind::Mark {
            clause += 1;
        } else if !rest[..length].iter().all(is_empty) {
            terms.push(Term { tokens, clause });
        }
    }
    terms
}

/// The tokens of a word such as "can't", "top-notch" or "4.5", which begins the list.
fn compound_length(list: &[Token], text: &str) -> usize {
    let is_number = |it: &Token| text.as_bytes()[it.span().start].is_ascii_digit();
    let mut length = 1;
    while let Some([before, mark, after]) = list.get(length - 1..length + 2)
        && mark.kind == Kind::Mark
        && after.kind == Kind::Word
        && before.span().end == mark.span().start
        && mark.span().end == after.span().start
        && (matches!(&text[mark.span()], "'" | "’" | "-") || is_number(before) && is_number(after))
    {
        length += 2;
    }
    length
}

/// The characters that begin the list, up to a space, or to the end of a Japanese word's hiragana.
fn character_run(list: &[Token], text: &str) -> usize {
    let is_hiragana = |it: &Token| text[it.span()].starts_with(|c| matches!(c, 'ぁ'..='ゖ'));
    let is_han = |it: &Token| text[it.span()].starts_with(|c| matches!(c, '一'..='鿿'));
    let ends_after = |length: usize| {
        let (last, next) = (&list[length - 1], &list[length]);
        next.kind != Kind::Character
            || last.span().end != next.span().start
            || is_hiragana(last) && !is_hiragana(next)
            || length >= MAX_CHARACTERS && is_han(next)
            || length >= 2 * MAX_CHARACTERS
    };
    (1..list.len())
        .find(|&it| ends_after(it))
        .unwrap_or(list.len())
}
