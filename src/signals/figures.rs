//! The few site-wide figures that every verdict rests on. They change seldom, and when one does,
//! every item is assessed again.

use serde::{Deserialize, Serialize};

use super::SignalWeights;
use crate::model::FakeKind;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub weights: SignalWeights,
    /// By [`FakeKind`], as the active model estimated them.
    pub shares: [f32; 3],
    pub false_alarm_rate: f32,
    /// The highest review id that the active model's calibration could see.
    pub calibrated_up_to: u32,
    /// See [`Turnover::newcomer_grade`].
    pub newcomer_grade: f32,
    /// By [`FakeKind`]: later reviews are unlike those that it was calibrated on, so it is not heard
    /// on them until a retrain.
    pub adrift: [bool; 3],
}

impl Figures {
    pub fn kinds_adrift(&self) -> impl Iterator<Item = FakeKind> {
        FakeKind::ALL
            .into_iter()
            .filter(|&kind| self.adrift[kind as usize])
    }
}

/// How usual it is for an author to be seen once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turnover {
    /// Reviews that have an author's history.
    pub reviews: i64,
    /// Those whose author has no other.
    pub alone: i64,
}

impl Turnover {
    /// Under the fitted weights, the odds of a review by a returning author on YelpNYC average this
    /// share of a newcomer's.
    const RETURNING_ODDS: f32 = 0.25;
    const STEP: f32 = 0.25;

    /// What being seen once adds to the log-odds, such that the average review gets nothing. In a
    /// scrape of one business, where every author is seen once, that is zero.
    pub fn newcomer_grade(self) -> f32 {
        let alone = (self.alone + 1) as f32 / (self.reviews + 1) as f32;
        let mean_odds = alone + (1.0 - alone) * Self::RETURNING_ODDS;
        (-mean_odds.ln() / Self::STEP).round() * Self::STEP
    }
}
