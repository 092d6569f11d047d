//! Turns a text into everything the models and the copy finder need, in one pass.
//!
//! Stored models and sketches depend on every hash here. The golden tests pin them: a change needs a new model
//! format version and a migration.

mod features;
mod language;
mod printable;
mod sketch;
mod tokens;
mod topic;

use std::ops::Range;

pub use features::Feature;
pub use language::Language;
pub use printable::{one_line, printable, shortened};
pub use sketch::{Digest, Sketch};
pub use topic::names_lodging;

use features::FeatureSet;
use tokens::Tokens;

/// No text is judged by more than its first so many characters, unless they are mostly white space.
pub const MAX_CHARS: u32 = 2 * tokens::MAX_BYTES as u32;

/// What a model needs to know about a text besides its features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub language: Language,
    /// In scripts without spaces, two characters count as a word.
    pub words: u32,
    /// Equal for texts that differ only in case, spacing, quote style or Unicode form.
    pub print: u64,
}

/// Reusable scratch space: reading a text allocates nothing once it is warm.
#[derive(Default)]
pub struct Analyzer {
    tokens: Tokens,
    features: FeatureSet,
    shape: Shape,
}

impl Analyzer {
    pub fn read(&mut self, text: &str) {
        self.tokens.read(text);
        let (words, print) = self.tokens.count_and_print();
        self.shape = Shape {
            language: Language::of(&self.tokens),
            words,
            print,
        };
        self.features.collect(self.tokens.list());
    }

    /// Replaces the words of the last text with their Snowball stems.
    pub fn stem(&mut self) {
        if let Some(stemmer) = self.shape.language.stemmer() {
            self.tokens.stem(&stemmer);
            self.features.collect(self.tokens.list());
        }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Each feature of the last text, once.
    pub fn features(&self) -> &[Feature] {
        self.features.list()
    }

    pub fn is_about_lodging(&self) -> bool {
        topic::is_about_lodging(&self.tokens)
    }

    pub fn sketch(&self) -> Sketch {
        Sketch::of(self.tokens.list())
    }

    /// The last text in the Unicode form that spans refer to.
    pub fn text(&self) -> &str {
        self.tokens.text()
    }

    /// For each token: its span, and the features that end at it. The second feature reaches back one token.
    pub fn features_by_token(&self) -> impl Iterator<Item = (Range<usize>, [Feature; 4])> {
        let list = self.tokens.list();
        list.iter()
            .map(|token| token.span())
            .zip(features::by_token(list))
    }
}

#[cfg(test)]
mod tests;
