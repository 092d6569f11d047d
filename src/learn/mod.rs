//! Learning a text model. Everything here is pure and seeded: the same reviews and options give the same bytes.

mod adapt;
mod bayes;
pub mod built_in;
mod calibrate;
mod card;
pub mod classic;
mod corpus;
mod cross_validate;
mod experts;
mod families;
mod gate;
mod lengths;
mod logistic;
pub mod metrics;
mod options;
mod rbf;
mod reference;
mod retrain;
mod shares;
pub mod signal_weights;
mod spy;
mod svm;
mod teach;
mod terms;

pub use card::Card;
pub use corpus::{Corpus, Document, Role};
pub use cross_validate::cross_validate;
pub use options::{BayesOptions, EventModel, FeatureOptions, Options, SpyOptions, SvmOptions};
pub use retrain::{Decision, Retrained, retrain};
pub use spy::SpyFigures;
pub use teach::{Learnt, teach};

/// The fewest reviews of a class that a model is learnt from.
pub const MIN_CLASS: usize = 20;
/// The share of fakes that `evaluate` supposes of a site that has some.
pub const USUAL_FAKE_SHARE: f32 = 0.05;

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// Says what is lacking.
    #[error("{0}")]
    TooFew(String),
    #[error("the SVC could not be fitted: {0}")]
    Svc(#[from] linfa_svm::SvmError),
}

#[cfg(test)]
mod tests;
