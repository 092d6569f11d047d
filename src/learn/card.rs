//! The record of one training run, which the `models` view and the report show.

use serde::{Deserialize, Serialize};

use super::calibrate::Scored;
use super::metrics::{Metrics, Outcome, histogram};
use super::{Options, SpyFigures};
use crate::model::{Calibration, Model, sigmoid};

/// The false alarm rate at which a card reports what its model catches.
pub(super) const CARD_RATE: f32 = 0.01;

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
    pub metrics: Option<Metrics>,
    /// Out-of-fold scores in twenty bins: fake spies, genuine spies, unlabelled.
    pub histograms: [Vec<u32>; 3],
    pub options: Option<Options>,
    /// How far its AUC lies below the best of the models that it succeeded, summed over their promotions.
    pub auc_given_up: f32,
}

impl Card {
    /// From the out-of-fold log-odds of reviews with true labels, and of the stream.
    pub(super) fn new(
        calibration: &Calibration,
        fake: &[Scored],
        genuine: &[Scored],
        stream: &[Scored],
        options: &Options,
    ) -> Self {
        let threshold = calibration.threshold(CARD_RATE);
        let outcome = |it: &Scored, fake| Outcome {
            fake,
            score: sigmoid(it.score),
            flagged: it.excess(calibration) > threshold,
        };
        let mut outcomes: Vec<_> = fake.iter().map(|it| outcome(it, true)).collect();
        outcomes.extend(genuine.iter().map(|it| outcome(it, false)));
        let bins = |group: &[Scored]| histogram(group.iter().map(|it| sigmoid(it.score)));
        Self {
            known_fake: fake.len(),
            known_genuine: genuine.len(),
            unlabelled: stream.len(),
            metrics: Metrics::of(&outcomes),
            histograms: [fake, genuine, stream].map(bins),
            options: Some(options.clone()),
            ..Self::default()
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a card has only plain fields")
    }

    pub fn of(model: &Model) -> Self {
        serde_json::from_str(&model.card).unwrap_or_default()
    }
}
