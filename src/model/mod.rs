//! Trained text models: scoring, explanations and the model file.
//!
//! A [`Model`] has one [`Panel`] for the built-in experts and one for those learnt from the user's labels. A panel
//! reads a text once, which gives each of its linear experts a margin. For each kind of fake a [`Detector`] joins some of
//! those margins into log-odds, and its [`Calibration`] says how unusual they are for a person on the site.

mod builtin;
mod calibration;
mod detector;
mod explain;
mod file;
mod format1;
mod opinion;
mod panel;
mod roster;
mod scorer;
mod table;

use serde::{Deserialize, Serialize};

pub use builtin::{builtin, builtin_digest};
pub use calibration::{Calibration, Cell, Cells, LENGTH_BINS, length_bin, sigmoid};
pub use detector::{Detector, Expert, Joiner, Planes, USUAL_SHARE};
pub use explain::Explanation;
pub use file::ModelFileError;
pub use opinion::{Abstention, Alarm, FakeKind, KindEvidence, Opinion};
pub use panel::{Anchor, Panel, Weights};
pub use roster::Roster;
pub use scorer::{Acquaintance, HeldOut, Scorer, VerdictOptions, held_out_key};
pub use table::{Linear, Margins, Table};

/// Shorter texts are not judged, and not learnt from.
pub const MIN_WORDS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModelKind {
    BuiltIn,
    /// The built-in model, adjusted to the site's reviews.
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

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub kind: ModelKind,
    /// Never empty. One learnt from labels comes first.
    pub panels: Vec<Panel>,
    /// The estimated share of fakes of all kinds in the stream it was trained beside.
    pub fake_share: f32,
    pub terms: Vec<Term>,
    /// How it was trained and how well it did, as JSON. Never used in scoring.
    pub card: String,
}

impl Model {
    /// The `text_score` at which a typical review is `suspicious`, and that at which it is `likely_fake`.
    pub fn typical_thresholds(&self, rate: f32) -> [f32; 2] {
        let leading = &self.panels[0].detectors[0];
        leading.calibration.typical_thresholds(rate)
    }

    fn is_whole(&self) -> bool {
        !self.panels.is_empty() && self.panels.iter().all(Panel::is_whole)
    }
}
