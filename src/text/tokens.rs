//! Splits text into hashed words and punctuation marks, keeping their places for highlighting.
//!
//! ASCII words are found 64 bytes at a time with vector compares; anything else takes the character path.

use std::ops::Range;

use rust_stemmers::Stemmer;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};
use wide::u8x16;

/// Only this much of a text is read: about 2,000 words, far more than a verdict needs.
pub(super) const MAX_BYTES: usize = 12_000;
const BLOCK: usize = 64;
const PADDING: &str =
    "                                                                                ";
const STEM_CHARS: usize = 4;
const LOWER_CASE: u128 = u128::from_le_bytes([0x20; 16]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Mark = 0,
    /// One character of a script that does not mark its word ends.
    Character = 1,
    Word = 2,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    /// Of the lower-cased token. Numbers hash by their length alone.
    pub hash: u32,
    /// Of the first four letters of a longer word, else 0.
    pub prefix: u32,
    start: u16,
    end: u16,
    pub kind: Kind,
    /// 1 for a capital first letter, 2 for any later capital, 4 for an optional accent. A character has 1 after a space.
    pub spelling: u8,
}

impl Token {
    pub fn span(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

#[derive(Default)]
pub(super) struct Tokens {
    /// The text, then spaces, so that wide loads never run off the end.
    padded: String,
    list: Vec<Token>,
    word: String,
}

pub(super) fn mix(a: u64, b: u64) -> u32 {
    let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x1319_8a2e_0370_7345);
    ((product as u64 ^ (product >> 64) as u64) >> 16) as u32
}

fn hash_packed(packed: u128) -> u32 {
    mix(packed as u64, (packed >> 64) as u64)
}

/// The hash of a lower-case token; the vector path computes the same for short ASCII words.
pub(super) fn hash_word(word: &str) -> u32 {
    let mut packed = [0; 16];
    match packed.get_mut(..word.len()) {
        Some(head) => head.copy_from_slice(word.as_bytes()),
        None => return xxhash_rust::xxh3::xxh3_64(word.as_bytes()) as u32,
    }
    hash_packed(u128::from_le_bytes(packed))
}

fn number(length: usize) -> u128 {
    0x30 | (length.min(4) as u128) << 8
}

fn load(bytes: &[u8], at: usize) -> [u8; 16] {
    bytes[at..at + 16].try_into().expect("sixteen bytes")
}

fn within(bytes: u8x16, low: u8, high: u8) -> u32 {
    let shifted = bytes - u8x16::splat(low);
    shifted
        .min(u8x16::splat(high - low))
        .simd_eq(shifted)
        .to_bitmask()
}

/// One bit for each byte that is a letter, a digit or not ASCII.
fn word_bits(bytes: u8x16) -> u32 {
    within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9') | bytes.to_bitmask()
}

impl Tokens {
    pub fn list(&self) -> &[Token] {
        &self.list
    }

    pub fn text(&self) -> &str {
        &self.padded[..self.padded.len().saturating_sub(PADDING.len())]
    }

    pub fn read(&mut self, text: &str) {
        self.list.clear();
        self.fold(text);
        let mut carry = 0;
        for base in (0..self.text().len()).step_by(BLOCK) {
            let (mut words, mut visible) = (0u64, 0u64);
            for lane in (0..BLOCK).step_by(16) {
                let bytes = u8x16::from(load(self.padded.as_bytes(), base + lane));
                words |= u64::from(word_bits(bytes)) << lane;
                visible |= u64::from(within(bytes, b'!', 0xff)) << lane;
            }
            let mut starts = visible & !(words & (words << 1 | carry));
            carry = words >> 63;
            while starts != 0 {
                self.push_run(base + starts.trailing_zeros() as usize);
                starts &= starts - 1;
            }
        }
    }

    /// Copies the text in compatibility form, with runs of white space closed up if it is too long as it is.
    fn fold(&mut self, text: &str) {
        self.padded.clear();
        let rare = || text.chars().filter(|&c| !is_always_normal(c));
        if text.len() > MAX_BYTES {
            for word in text.split_whitespace() {
                self.padded.extend(word.nfkc().take(MAX_BYTES).chain([' ']));
                if self.padded.len() > MAX_BYTES {
                    break;
                }
            }
        } else if text.is_ascii() || is_nfkc_quick(rare()) == IsNormalized::Yes {
            self.padded.push_str(text);
        } else {
            self.padded.extend(text.nfkc());
        }
        self.padded
            .truncate(self.padded.floor_char_boundary(MAX_BYTES));
        self.padded.push_str(PADDING);
    }

    #[inline(always)]
    fn push_run(&mut self, start: usize) {
        let raw = load(self.padded.as_bytes(), start);
        let bytes = u8x16::from(raw);
        let run = word_bits(bytes).trailing_ones() as usize;
        let inside = (1u32 << run) - 1;
        if run == 16 || bytes.to_bitmask() & inside != 0 {
            return self.push_characters(start);
        }
        let length = run.max(1);
        let packed = (u128::from_le_bytes(raw) | LOWER_CASE) & KEEP[length];
        let packed = if raw[0].is_ascii_digit() {
            number(length)
        } else {
            packed
        };
        let upper = within(bytes, b'A', b'Z') & inside;
        self.list.push(Token {
            hash: hash_packed(packed),
            prefix: hash_packed(packed & KEEP[STEM_CHARS]) * u32::from(length > STEM_CHARS),
            start: start as u16,
            end: (start + length) as u16,
            kind: if run == 0 { Kind::Mark } else { Kind::Word },
            spelling: (upper & 1) as u8 | u8::from(upper > 1) << 1,
        });
    }

    /// Reads one run of letters, digits and non-ASCII characters.
    #[cold]
    fn push_characters(&mut self, start: usize) {
        let Self { padded, list, word } = self;
        let (mut from, mut letters, mut prefix_end, mut spelling) = (start, 0, 0, 0);
        word.clear();
        for (offset, c) in padded[start..].char_indices() {
            let at = start + offset;
            let class = classify(c);
            if class == Some(Kind::Word) {
                let lower = lower_case(c);
                spelling |= u8::from(lower != c) << u8::from(letters > 0);
                let bare = without_optional_accent(lower);
                spelling |= u8::from(bare != lower) << 2;
                word.push(bare);
                letters += 1;
                prefix_end = if letters == STEM_CHARS {
                    word.len()
                } else {
                    prefix_end
                };
                continue;
            }
            if letters > 0 {
                let numeric = word
                    .starts_with(|c: char| c.is_ascii_digit())
                    .then(|| hash_packed(number(letters)));
                let hash_of = |part| numeric.unwrap_or_else(|| hash_word(part));
                let prefix = if letters > STEM_CHARS {
                    hash_of(&word[..prefix_end])
                } else {
                    0
                };
                let (start, end) = (from as u16, at as u16);
                list.push(Token {
                    hash: hash_of(word),
                    prefix,
                    start,
                    end,
                    kind: Kind::Word,
                    spelling,
                });
                word.clear();
                (letters, spelling) = (0, 0);
            }
            if c.is_ascii() {
                return;
            }
            from = at + c.len_utf8();
            if let Some(kind) = class {
                let hash = hash_word(plain_mark(c).encode_utf8(&mut [0; 4]));
                let spaced = kind == Kind::Character
                    && list.last().is_some_and(|last| usize::from(last.end) != at);
                list.push(Token {
                    hash,
                    prefix: 0,
                    start: at as u16,
                    end: from as u16,
                    kind,
                    spelling: spaced.into(),
                });
            }
        }
    }

    pub fn stem(&mut self, stemmer: &Stemmer) {
        for token in self
            .list
            .iter_mut()
            .filter(|token| token.kind == Kind::Word)
        {
            let word = &self.padded[token.span()];
            if !word.starts_with(|c: char| c.is_ascii_digit()) {
                token.hash = hash_word(&stemmer.stem(&word.to_lowercase()));
            }
        }
    }
}

/// The number of words, and a hash of the tokens in order.
pub(super) fn count_and_print(tokens: &[Token]) -> (u32, u64) {
    let (halves, print) = tokens.iter().fold((0, 0u64), |(halves, print), token| {
        let spread = u64::from(token.hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (
            halves + token.kind as u32,
            print.rotate_left(5).wrapping_add(spread),
        )
    });
    (halves / 2, print)
}

/// `KEEP[n]` masks the first `n` bytes.
const KEEP: [u128; 17] = {
    let mut masks = [u128::MAX; 17];
    let mut n = 0;
    while n < 16 {
        masks[n] = (1 << (8 * n)) - 1;
        n += 1;
    }
    masks
};

/// The common letters that no Unicode form changes, spared the table look-up.
fn is_always_normal(c: char) -> bool {
    matches!(c, '\0'..='\x7f' | 'À'..='ÿ' | 'Ѐ'..='џ' | '一'..='鿿' | '가'..='힣')
}

fn lower_case(c: char) -> char {
    match c {
        'а'..='я' | 'ß'..='ÿ' => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

/// Guests often leave these off, so a word is the same word without them.
fn without_optional_accent(c: char) -> char {
    match c {
        'ă' | 'â' => 'a',
        'î' => 'i',
        'ș' | 'ş' => 's',
        'ț' | 'ţ' => 't',
        _ => c,
    }
}

/// `None` for characters that only separate.
fn classify(c: char) -> Option<Kind> {
    match c {
        'a'..='z' | 'А'..='я' | 'à'..='ö' => Some(Kind::Word),
        '一'..='鿿' | '가'..='힣' | 'ぁ'..='ヿ' | 'ก'..='๛' => Some(Kind::Character),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' | '\u{ad}' => None,
        'ʼ' => Some(Kind::Mark),
        _ if c.is_alphanumeric() => Some(Kind::Word),
        _ if c.is_whitespace() || c.is_control() => None,
        _ => Some(Kind::Mark),
    }
}

/// Typographic quotes and dashes betray the site or the keyboard, not the writer.
fn plain_mark(c: char) -> char {
    match c {
        '‘' | '’' | '‚' | '‛' | '′' | 'ʼ' | '‹' | '›' => '\'',
        '“' | '”' | '„' | '‟' | '«' | '»' => '"',
        '‐'..='―' | '−' => '-',
        _ => c,
    }
}
