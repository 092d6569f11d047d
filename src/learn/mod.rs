//! Learning a text model. Everything here is pure and seeded: the same reviews and options give the same bytes.

mod adapt;
mod bayes;
mod calibrate;
pub mod classic;
mod corpus;
mod cross_validate;
mod families;
pub mod gate;
mod lengths;
mod logistic;
pub mod metrics;
mod options;
mod rbf;
mod recipe;
pub mod signal_weights;
mod spy;
mod svm;
mod terms;
mod views;

use serde::{Deserialize, Serialize};

pub use adapt::adapt;
pub use calibrate::USUAL_FAKE_SHARE;
pub use corpus::{Corpus, Document, Role};
pub use cross_validate::cross_validate;
pub use families::families;
pub use options::{BayesOptions, EventModel, FeatureOptions, Options, SpyOptions, SvmOptions};
pub use recipe::{MIN_CLASS, train};
pub use spy::SpyFigures;

use crate::model::Model;

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error("{0}")]
    TooFew(String),
    #[error("the SVC could not be fitted: {0}")]
    Svc(#[from] linfa_svm::SvmError),
}

pub struct Trained {
    pub model: Model,
    pub card: Card,
    /// For each row of the corpus, its log-odds from models that did not train on it.
    pub out_of_fold: Vec<f32>,
}

/// The record of one training run, which the `models` view and the report show.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub known_fake: usize,
    pub known_genuine: usize,
    pub unlabelled: usize,
    pub spy: Option<SpyFigures>,
    pub linear_c: Option<f64>,
    pub c: Option<f64>,
    pub gamma: Option<f64>,
    /// Out of fold, against the user's labels only.
    pub metrics: Option<metrics::Metrics>,
    /// Out-of-fold scores in twenty bins: fake spies, genuine spies, unlabelled.
    pub histograms: [Vec<u32>; 3],
    pub options: Option<Options>,
}

impl Card {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a card has only plain fields")
    }

    pub fn of(model: &Model) -> Self {
        serde_json::from_str(&model.card).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
