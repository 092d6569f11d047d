//! Turns a text into everything the models and the copy finder need, in one pass.
//!
//! Stored models and sketches depend on every hash here. The golden tests pin them: a change needs a new model
//! format version and a migration.

mod features;
mod language;
mod outline;
mod phrases;
mod placement;
mod printable;
mod sketch;
mod style;
mod tokens;
mod topic;

pub use features::{Feature, FeatureKind};
pub use language::Language;
pub use phrases::Phrase;
pub use printable::{one_line, printable, shortened};
pub use sketch::{Digest, Sketch};
pub use topic::names_lodging;

use features::FeatureSet;
use tokens::Tokens;

/// No text is judged by more than its first so many characters, unless they are mostly white space.
pub const MAX_CHARS: u32 = 2 * tokens::MAX_BYTES as u32;

/// About a thousand characters, well within what training reads.
const OPENING_TOKENS: usize = 200;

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
    /// What `features` holds, if it belongs to the last text.
    collected: Option<FeatureKind>,
    shape: Shape,
}

impl Analyzer {
    pub fn read(&mut self, text: &str) {
        self.tokens.read(text);
        let (words, print) = tokens::count_and_print(self.tokens.list());
        self.shape = Shape {
            language: Language::of(&self.tokens),
            words,
            print,
        };
        self.collected = None;
    }

    /// Replaces the words of the last text with their Snowball stems.
    pub fn stem(&mut self) {
        if let Some(stemmer) = self.shape.language.stemmer() {
            self.tokens.stem(&stemmer);
            self.collected = None;
        }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Each feature of the last text, once.
    pub fn features(&mut self, kind: FeatureKind) -> &[Feature] {
        self.features_announced(kind, |_| {})
    }

    /// The same. If they are not yet known, `announce` hears of each as it is found, and can send for its weights.
    pub fn features_announced(
        &mut self,
        kind: FeatureKind,
        announce: impl Fn(Feature),
    ) -> &[Feature] {
        if self.collected.replace(kind) != Some(kind) {
            self.features.collect(self.tokens.list(), kind, announce);
        }
        self.features.list()
    }

    /// The print of the first tokens alone. Training reads only the start of a long text, and knows it by this.
    pub fn opening(&self) -> u64 {
        match self.tokens.list().get(..OPENING_TOKENS) {
            Some(opening) => tokens::count_and_print(opening).1,
            None => self.shape.print,
        }
    }

    pub fn is_about_lodging(&self) -> bool {
        topic::is_about_lodging(&self.tokens)
    }

    pub fn phrases(&self) -> Vec<Phrase> {
        phrases::phrases(&self.tokens)
    }

    pub fn sketch(&self) -> Sketch {
        Sketch::of(self.tokens.list())
    }

    /// The last text in the Unicode form that spans refer to.
    pub fn text(&self) -> &str {
        self.tokens.text()
    }

    pub fn token_count(&self) -> usize {
        self.tokens.list().len()
    }

    /// Visits the features that end at each token, with its position. A token may be visited more than once.
    pub fn each_token(&self, kind: FeatureKind, visit: impl FnMut(usize, &[Feature])) {
        kind.each_token(self.tokens.list(), visit);
    }

    /// A word or pair of the last text in lower case, if it would mean something to a reader.
    pub fn spelling(&self, feature: Feature) -> Option<String> {
        phrases::spelling(&self.tokens, feature)
    }
}

#[cfg(test)]
mod tests;
