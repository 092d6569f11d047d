//! Trained text models: scoring, explanations and the model file.

mod builtin;
mod calibration;
mod explain;
mod file;
mod opinion;
mod scorer;
mod surface;
mod weights;

use serde::{Deserialize, Serialize};

pub use builtin::{builtin, builtin_digest};
pub use calibration::{Calibration, Cell, LENGTH_BINS, length_bin, sigmoid};
pub use explain::Explanation;
pub use file::ModelFileError;
pub use opinion::{Abstention, Alarm, FakeKind, KindEvidence, Opinion};
pub use scorer::{HeldOut, Scorer, VerdictOptions};
pub use surface::Surface;
pub use weights::{Views, Weight, Weights};

use crate::text::{Analyzer, Shape};

/// Shorter texts are not judged, and not learnt from.
pub const MIN_WORDS: u32 = 8;
/// A model must know this share of a text's words to judge it.
const MIN_KNOWN_WORDS: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModelKind {
    BuiltIn,
    /// The built-in model, adjusted to an unlabelled stream.
    Adapted,
    /// Learnt from the user's labels.
    Trained,
}

impl ModelKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BuiltIn => "built_in",
            Self::Adapted => "adapted",
            Self::Trained => "trained",
        }
    }
}

/// A word or pair that many training reviews share. Positive weights point to fake.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    pub text: String,
    pub weight: f32,
}

/// What the built-in model carries so that it can be adapted without labels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    /// Log-odds below which few of its fakes fell.
    pub genuine_below: f32,
    /// The mean feature vector of its fakes, in the order of [`Weights::iter`].
    pub mean_fake: Vec<f32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub kind: ModelKind,
    pub stemming: bool,
    pub weights: Weights,
    pub surface: Surface,
    pub calibration: Calibration,
    /// The estimated share of fakes in the stream it was trained beside.
    pub fake_share: f32,
    pub terms: Vec<Term>,
    pub anchor: Option<Anchor>,
    /// How it was trained and how well it did, as JSON. Never used in scoring.
    pub card: String,
}

impl Model {
    /// The log-odds that the analyzer's text is fake, at even prior odds.
    pub fn judge(&self, analyzer: &Analyzer) -> Result<f32, Abstention> {
        self.accepts(analyzer.shape())?;
        let (views, known_words) = self.weights.views(analyzer.features());
        if known_words < MIN_KNOWN_WORDS {
            return Err(Abstention::UnknownWords);
        }
        Ok(self.log_odds(views))
    }

    pub fn accepts(&self, shape: Shape) -> Result<(), Abstention> {
        if shape.words < MIN_WORDS {
            return Err(Abstention::TooShort);
        }
        if self.calibration.knows(shape.language) {
            Ok(())
        } else {
            Err(Abstention::UnknownLanguage)
        }
    }

    pub fn log_odds(&self, views: Views) -> f32 {
        self.calibration.log_odds(self.surface.at(views))
    }
}
