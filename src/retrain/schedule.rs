//! When a retrain is due.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::settings::RetrainOptions;
use crate::signals::{Figures, Tally};

/// Unless the user has set a number, so many new unlabelled reviews make a retrain due.
const NEW_REVIEWS: u64 = 1000;
/// The built-in model must allow for the politest site there is, and so accuses little until it has
/// been adapted. A smaller site is therefore retrained at so many, and each time that it has doubled.
const FIRST_REVIEWS: u64 = 50;
/// So many labels added, changed or taken away make a retrain due.
const NEW_LABELS: u64 = 10;
/// While a model is adrift, so many new reviews make a retrain due at once.
const NEW_REVIEWS_ADRIFT: u64 = 200;
/// So many do not wait for `retrain.min_interval` either.
const LARGE_BATCH_OF_LABELS: u64 = 100;

/// Kept whether the run was promoted, held back or failed, so that none is repeated until new data comes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LastRun {
    /// Seconds since 1970.
    pub at: i64,
    /// The counts of reviews and labels when it began.
    pub saw: Tally,
}

/// What the next automatic retrain waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Due,
    SwitchedOff,
    /// Either so many more unlabelled reviews, or so many more labels.
    Data {
        reviews: u64,
        labels: u64,
    },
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
        let known = self.saw.unlabelled.max(0) as u64;
        let is_young = options.min_new_reviews.is_none() && known < NEW_REVIEWS;
        let needed = (options.min_new_reviews).unwrap_or(known.clamp(FIRST_REVIEWS, NEW_REVIEWS));
        let is_urgent = labels >= LARGE_BATCH_OF_LABELS || (is_young && reviews >= needed);
        if !options.auto {
            Wait::SwitchedOff
        } else if figures.kinds_adrift().count() > 0 && reviews >= NEW_REVIEWS_ADRIFT {
            Wait::Due
        } else if labels < NEW_LABELS && reviews < needed {
            Wait::Data {
                reviews: needed - reviews,
                labels: NEW_LABELS - labels,
            }
        } else if !is_urgent && since < options.min_interval {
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
