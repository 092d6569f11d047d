//! Confirms, against the texts themselves, that two reviews are copies.

use xxhash_rust::xxh3::xxh3_64;

/// The shared word pairs, as a share of all that either text has.
const MIN_SHARE: f32 = 0.5;
/// A text that says the same few words over and over has too little in it to copy.
const MIN_SHARED_PAIRS: usize = 10;
/// A text with so many empty tick boxes is a form, which a whole community may fill in.
const FORM_BOXES: usize = 4;
const EMPTY_BOXES: [char; 7] = ['☐', '□', '⬜', '🔲', '◻', '○', '⚪'];

/// A site's disclaimer, or a reviewer's disclosure, is a block of at most so many words, beside at
/// least so many of the reviewer's own.
const MAX_BOILERPLATE_WORDS: usize = 35;
const MIN_OWN_WORDS: usize = 4;

/// A text as it is compared.
#[derive(Default)]
pub struct WordPairs {
    words: Vec<u64>,
    /// Each pair of neighbouring words once, in order of hash.
    pairs: Vec<u64>,
}

impl WordPairs {
    pub fn of(text: &str) -> Self {
        let drawn_boxes = if text.is_ascii() {
            0
        } else {
            text.matches(EMPTY_BOXES).count()
        };
        if drawn_boxes + text.matches("[ ]").count() >= FORM_BOXES {
            return Self::default();
        }
        let words = words(&text.to_lowercase());
        let mut pairs: Vec<u64> = words
            .windows(2)
            .map(|pair| pair[0].rotate_left(1) ^ pair[1])
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        Self { words, pairs }
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        let in_other = |pair: &&u64| other.pairs.binary_search(pair).is_ok();
        let shared = self.pairs.iter().filter(in_other).count();
        let either = self.pairs.len() + other.pairs.len() - shared;
        shared >= MIN_SHARED_PAIRS
            && shared as f32 >= MIN_SHARE * either as f32
            && !self.shares_only_boilerplate(other, shared)
    }

    /// Whether all that two texts share is a short block at one end, and the rest of each is its own.
    fn shares_only_boilerplate(&self, other: &Self, shared_pairs: usize) -> bool {
        let opening = self
            .words
            .iter()
            .zip(&other.words)
            .take_while(|(a, b)| a == b)
            .count();
        let ending = self
            .words
            .iter()
            .rev()
            .zip(other.words.iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let block = opening.max(ending);
        let own = self.words.len().min(other.words.len()) - block;
        let shared_beyond = (shared_pairs + 1).saturating_sub(block);
        block <= MAX_BOILERPLATE_WORDS && own >= MIN_OWN_WORDS && shared_beyond * 3 <= own
    }
}

/// Words end at spaces only, and keep their odd characters, so that a garbled text has as many
/// different words as it had before. In scripts without spaces each character is a word.
fn words(text: &str) -> Vec<u64> {
    let is_mark = |c: char| c.is_ascii_punctuation() || matches!(c, '\u{2010}'..='\u{2027}');
    let is_unspaced = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    let mut words = Vec::new();
    for word in text.split(|c: char| c.is_ascii_whitespace() || is_mark(c)) {
        if !word.is_ascii() && word.contains(is_unspaced) {
            let letters = word.matches(char::is_alphanumeric);
            words.extend(letters.map(|letter| xxh3_64(letter.as_bytes())));
        } else if !word.is_empty() {
            words.push(xxh3_64(word.as_bytes()));
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_copies(a: &str, b: &str) -> bool {
        WordPairs::of(a).is_copy_of(&WordPairs::of(b))
    }

    #[test]
    fn case_marks_and_a_changed_word_hide_no_copy() {
        let text = "We came back for the soup, and the owner's son remembered our table from last \
                    spring, which made the whole evening.";
        assert!(are_copies(
            text,
            &text
                .to_uppercase()
                .replace("SOUP,", "stew")
                .replace('\'', "’")
        ));
        let chinese = "房间很干净，前台的服务也很热情，离地铁站只有五分钟的路程，下次还会再来。";
        assert!(are_copies(chinese, &chinese.replace("五", "十")));
    }

    #[test]
    fn a_disclosure_beside_words_of_ones_own_is_no_copy() {
        let disclosure = "I received this product for free in exchange for my honest and unbiased review, \
                          and all opinions here are my own.";
        let with = |own: &str| format!("{own} {disclosure}");
        assert!(!are_copies(
            &with("The lid fits rather well."),
            &with("Too small for our kitchen.")
        ));
        assert!(are_copies(
            &with("The lid fits rather well."),
            &with("The lid fits really well.")
        ));
    }

    #[test]
    fn forms_and_chants_are_no_copies() {
        let form = "Looks ☐ very good indeed ☑ fair enough ☐ rather poor Sound ☐ loud and clear \
                    ☑ good enough for me ☐ hard to hear at all";
        assert!(!are_copies(form, form));
        assert!(!are_copies(&"so good ".repeat(20), &"so good ".repeat(20)));
    }
}
