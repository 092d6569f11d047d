//! Learns how much each signal, and the words, should add to `risk`. It has a gate of its own.

use strum::{EnumCount, VariantArray};

use super::MIN_CLASS;
use super::logistic::{self, Observation};
use super::metrics::auc;
use crate::signals::{Field, Graded, Signal, SignalSet, SignalWeights};

const FOLDS: u64 = 5;
/// How strongly each weight is drawn to its default, in reviews.
const PULL: f32 = 3.0;
/// The intercept is all but free. It takes up the labels' share of fakes, and is then thrown away.
const INTERCEPT_PULL: f32 = 0.01;
/// A field that one class has this much more often than the other is a shortcut to the label.
const MAX_IMBALANCE: f32 = 0.25;
/// The weights in use may have been fitted to these very reviews, which flatters their AUC by about
/// this much.
const TOLERANCE: f32 = 0.01;
/// A few copies among the genuine reviews must not set the mean of them all.
const OUTLYING_LOG_ODDS: f32 = 3.0;

/// Where each kind of weight lies in the flat list that is fitted. The signals come first.
const FIELDS: usize = Signal::COUNT;
const WORDS: usize = FIELDS + Field::COUNT;
const INTERCEPT: usize = WORDS + 1;

/// A review with a label from its folder.
pub struct Labelled {
    pub fake: bool,
    pub signals: SignalSet,
    pub graded: Graded,
    /// By [`Field`].
    pub fields: [bool; Field::COUNT],
    /// What its words add, by a model that did not train on it.
    pub words: f32,
    /// Reviews that share this are kept in one fold.
    pub group: u64,
}

impl Labelled {
    fn fold(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.group.to_le_bytes()) % FOLDS
    }
}

fn flat(weights: &SignalWeights) -> Vec<f32> {
    [&weights.signals[..], &weights.fields, &[weights.text, 0.0]].concat()
}

/// The fit, with what it needs of each review worked out once.
struct Problem<'a> {
    reviews: &'a [Labelled],
    /// Of genuine, and of fake reviews.
    class_sizes: [usize; 2],
    /// For each signal and field.
    learnable: Vec<bool>,
}

struct Figures {
    loss: f32,
    auc: f32,
}

impl<'a> Problem<'a> {
    fn new(reviews: &'a [Labelled]) -> Self {
        let count = |fake: bool, needed: &[Field]| {
            let has_all =
                |review: &Labelled| needed.iter().all(|&field| review.fields[field as usize]);
            reviews
                .iter()
                .filter(|review| review.fake == fake && has_all(review))
                .count()
        };
        let class_sizes = [count(false, &[]), count(true, &[])];
        let is_balanced = |needed: &[Field]| {
            let (genuine, fake) = (count(false, needed), count(true, needed));
            let gap = genuine as f32 / class_sizes[0] as f32 - fake as f32 / class_sizes[1] as f32;
            genuine.min(fake) >= MIN_CLASS && gap.abs() <= MAX_IMBALANCE
        };
        let signals = Signal::VARIANTS
            .iter()
            .map(|signal| signal.describe().needs);
        Self {
            reviews,
            class_sizes,
            learnable: signals
                .chain(Field::VARIANTS.chunks(1))
                .map(is_balanced)
                .collect(),
        }
    }

    fn observe(&self, review: &Labelled) -> Observation {
        let signals = review
            .signals
            .iter()
            .map(|signal| (signal as usize, review.graded.of(signal)));
        let fields = (0..Field::COUNT)
            .filter(|&field| review.fields[field])
            .map(|field| (FIELDS + field, 1.0));
        let learnable = signals.chain(fields).filter(|&(at, _)| self.learnable[at]);
        Observation {
            inputs: learnable
                .chain([(WORDS, review.words), (INTERCEPT, 1.0)])
                .collect(),
            target: f32::from(review.fake),
            weight: self.reviews.len() as f32
                / 2.0
                / self.class_sizes[usize::from(review.fake)] as f32,
        }
    }

    /// Fits the reviews outside a fold. With an infinite `pull`, only the intercept moves from `prior`.
    fn fit(&self, without: Option<u64>, prior: &SignalWeights, pull: f32) -> Vec<f32> {
        let pulls = self
            .learnable
            .iter()
            .map(|&free| if free { pull } else { f32::INFINITY });
        let pulls: Vec<f32> = pulls.chain([pull, INTERCEPT_PULL]).collect();
        let used = self
            .reviews
            .iter()
            .filter(|review| Some(review.fold()) != without);
        let observations: Vec<Observation> = used.map(|review| self.observe(review)).collect();
        logistic::fit(&observations, &flat(prior), &pulls)
    }

    /// The fields and the intercept stand in for each other in the fit. This moves the commonest field
    /// so that the signals' odds average one over the genuine reviews, as a likelihood ratio's must.
    fn centre(&self, fitted: &mut [f32]) {
        let genuine = || self.reviews.iter().filter(|review| !review.fake);
        let odds = genuine().map(|review| {
            let signals = self
                .observe(review)
                .inputs
                .into_iter()
                .filter(|&(at, _)| at < WORDS);
            signals
                .map(|(at, input)| fitted[at] * input)
                .sum::<f32>()
                .min(OUTLYING_LOG_ODDS)
                .exp()
        });
        let mean = odds.sum::<f32>() / self.class_sizes[0] as f32;
        let learnt = (0..Field::COUNT).filter(|field| self.learnable[FIELDS + field]);
        if let Some(field) =
            learnt.max_by_key(|&field| genuine().filter(|review| review.fields[field]).count())
        {
            fitted[FIELDS + field] -= mean.ln();
        }
    }

    /// Out of fold.
    fn measure(&self, prior: &SignalWeights, pull: f32) -> Option<Figures> {
        let fits: Vec<Vec<f32>> = (0..FOLDS)
            .map(|fold| self.fit(Some(fold), prior, pull))
            .collect();
        let mut loss = 0.0;
        let mut scored = Vec::new();
        for review in self.reviews {
            let observation = self.observe(review);
            let log_odds = observation.log_odds(&fits[review.fold() as usize]);
            let against_truth = if review.fake { -log_odds } else { log_odds };
            loss += observation.weight * against_truth.exp().ln_1p();
            scored.push((log_odds, review.fake));
        }
        Some(Figures {
            loss,
            auc: auc(&scored)?,
        })
    }
}

/// New weights and the reason, if out of fold they beat the defaults and are no worse than the
/// current ones. `risk` is a probability, so it is judged by its log loss, and must not rank worse.
pub fn learn(reviews: &[Labelled], current: &SignalWeights) -> Option<(SignalWeights, String)> {
    let problem = Problem::new(reviews);
    if !problem.learnable[..FIELDS].contains(&true) {
        return None;
    }
    let defaults = SignalWeights::default();
    let learnt = problem.measure(&defaults, PULL)?;
    let by_default = problem.measure(&defaults, f32::INFINITY)?;
    let now = problem.measure(current, f32::INFINITY)?;
    if learnt.loss >= by_default.loss || learnt.auc < by_default.auc.max(now.auc) - TOLERANCE {
        return None;
    }
    let mut fitted = problem.fit(None, &defaults, PULL);
    problem.centre(&mut fitted);
    let weights = SignalWeights {
        signals: std::array::from_fn(|signal| fitted[signal]),
        fields: std::array::from_fn(|field| fitted[FIELDS + field]),
        text: fitted[WORDS].max(0.0),
    };
    let reason = format!(
        "signal weights learnt: held-out AUC {:.3}, against {:.3} with the defaults",
        learnt.auc, by_default.auc
    );
    Some((weights, reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A hundred genuine reviews and sixty fakes, of which fifty are verified.
    fn reviews(group_of_fake: fn(u64) -> u64) -> Vec<Labelled> {
        let review = |at: u64| Labelled {
            fake: at < 60,
            signals: SignalSet::of(if at < 50 { &[Signal::Verified] } else { &[] }),
            graded: Graded::default(),
            fields: [true; Field::COUNT],
            words: 0.0,
            group: if at < 50 { group_of_fake(at) } else { at },
        };
        (0..160).map(review).collect()
    }

    #[test]
    fn one_campaign_cannot_vouch_for_its_own_signal() {
        let held_out_auc = |reviews: &[Labelled]| {
            Problem::new(reviews)
                .measure(&SignalWeights::default(), PULL)
                .unwrap()
                .auc
        };
        assert!(held_out_auc(&reviews(|at| at)) > 0.8);
        assert!(held_out_auc(&reviews(|_| 0)) < 0.5);
    }
}
