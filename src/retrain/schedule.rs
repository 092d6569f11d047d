//! When a retrain is due, and what would make the next one better.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::learn::MIN_CLASS;
use crate::settings::RetrainOptions;
use crate::signals::{Figures, Tally};

const NEW_LABELS: u64 = 10;
/// While a model is adrift, so many new reviews make a retrain due at once.
const NEW_REVIEWS_ADRIFT: u64 = 200;
const LARGE_BATCH_OF_LABELS: u64 = 100;

/// Kept whether the run was promoted, held back or failed, so that none is repeated until new data comes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LastRun {
    /// Seconds since 1970.
    pub at: i64,
    pub saw: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Due,
    SwitchedOff,
    Data { reviews: u64, labels: u64 },
    Interval(Duration),
}

impl LastRun {
    /// Unlabelled reviews with a text that have come since.
    pub fn new_unlabelled(&self, tally: &Tally) -> u64 {
        (tally.unlabelled - self.saw.unlabelled).max(0) as u64
    }

    pub fn wait(&self, tally: &Tally, figures: &Figures, options: &RetrainOptions) -> Wait {
        let labels = tally.labels_changed_since(&self.saw);
        let reviews = self.new_unlabelled(tally);
        let since = Duration::from_secs(jiff::Timestamp::now().as_second().abs_diff(self.at));
        if !options.auto {
            Wait::SwitchedOff
        } else if figures.kinds_adrift().count() > 0 && reviews >= NEW_REVIEWS_ADRIFT {
            Wait::Due
        } else if labels < NEW_LABELS && reviews < options.min_new_reviews {
            Wait::Data {
                reviews: options.min_new_reviews - reviews,
                labels: NEW_LABELS - labels,
            }
        } else if labels < LARGE_BATCH_OF_LABELS && since < options.min_interval {
            Wait::Interval(options.min_interval - since)
        } else {
            Wait::Due
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Due => write!(f, "due, once the inbox is quiet"),
            Self::SwitchedOff => write!(f, "only by `shillwatch train`, as retrain.auto is off"),
            Self::Data { reviews, labels } => {
                write!(
                    f,
                    "waits for {reviews} more unlabelled reviews, or {labels} more labels"
                )
            }
            Self::Interval(left) => {
                write!(
                    f,
                    "in {} min, when retrain.min_interval has passed",
                    left.as_secs().div_ceil(60)
                )
            }
        }
    }
}

/// Which labels would teach the model most, and where they go.
pub fn advice(tally: &Tally) -> Option<String> {
    const PLENTY: u64 = 200;
    let fakes = "known fakes in inbox/fake/";
    let genuine = "reviews from verified stays in inbox/genuine/";
    match (tally.fake as u64, tally.genuine as u64) {
        (fake, _) if fake < MIN_CLASS as u64 => Some(format!(
            "labels teach far more than unlabelled reviews: put {MIN_CLASS} or more {fakes} ({PLENTY} is better), and {genuine}"
        )),
        (_, ..PLENTY) => Some(format!(
            "{PLENTY} or more {genuine} would make the false alarm rate exact"
        )),
        (..PLENTY, _) => Some(format!(
            "more {fakes} would raise the catch; aim for {PLENTY}"
        )),
        _ => None,
    }
}
