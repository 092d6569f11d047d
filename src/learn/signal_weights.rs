//! Learns how much each signal, and the text, should add to `risk`. It has a gate of its own.

use super::MIN_CLASS;
use super::logistic::{self, Observation};
use super::metrics::auc;
use crate::signals::{Fields, Signal, SignalSet, SignalWeights};

const FOLDS: usize = 5;
/// How strongly each weight is drawn to its default, in reviews.
const PULL: f32 = 3.0;
/// A field that one class has this much more often than the other is a shortcut to the label, not evidence.
const MAX_IMBALANCE: f32 = 0.25;
/// The weights in use may have been fitted to these very reviews, which flatters their AUC by about this much.
const TOLERANCE: f32 = 0.01;
/// Where each kind of weight starts in the flat list: signals, then fields, then the text.
const FIELDS: usize = Signal::ALL.len();
const TEXT: usize = FIELDS + Fields::KINDS;

/// A review with a label from its folder.
pub struct Labelled {
    pub fake: bool,
    pub signals: SignalSet,
    pub fields: Fields,
    /// From a model that did not train on it.
    pub text_evidence: f32,
}

/// New weights and the reason, if out of fold they beat the defaults and are no worse than the current ones.
pub fn learn(reviews: &[Labelled], current: &SignalWeights) -> Option<(SignalWeights, String)> {
    let class = |fake| reviews.iter().filter(move |review| review.fake == fake);
    let sizes = [false, true].map(|fake| class(fake).count());
    let balanced = |needed: Fields| {
        let having = [false, true].map(|fake| {
            class(fake)
                .filter(|review| review.fields.cover(needed))
                .count()
        });
        let [genuine, fake] = [0, 1].map(|side| having[side] as f32 / sizes[side] as f32);
        having[0].min(having[1]) >= MIN_CLASS && (genuine - fake).abs() <= MAX_IMBALANCE
    };
    let needs = Signal::ALL
        .map(Signal::needs)
        .into_iter()
        .chain((0..Fields::KINDS).map(|bit| Fields(1 << bit)));
    let learnable: Vec<bool> = needs.map(balanced).collect();
    if !learnable[..FIELDS].contains(&true) {
        return None;
    }
    let observe = |review: &Labelled| Observation {
        inputs: (review.signals.iter().map(|signal| signal as usize))
            .chain(review.fields.iter().map(|field| FIELDS + field))
            .filter(|&at| learnable[at])
            .map(|at| (at, 1.0))
            .chain([(TEXT, review.text_evidence)])
            .collect(),
        target: f32::from(review.fake),
        weight: reviews.len() as f32 / 2.0 / sizes[usize::from(review.fake)] as f32,
    };
    let flat = |weights: &SignalWeights| {
        [
            &Signal::ALL.map(|signal| weights.of(signal))[..],
            &weights.fields,
            &[weights.text],
        ]
        .concat()
    };
    let defaults = flat(&SignalWeights::default());
    let pull: Vec<f32> = learnable
        .iter()
        .map(|&free| if free { PULL } else { f32::INFINITY })
        .chain([PULL])
        .collect();
    let fit = |without: Option<usize>| {
        let used = reviews
            .iter()
            .enumerate()
            .filter(|(at, _)| Some(at % FOLDS) != without);
        logistic::fit(
            &used.map(|(_, review)| observe(review)).collect::<Vec<_>>(),
            &defaults,
            &pull,
        )
    };
    // `risk` is a probability, so it is judged by its log loss, and must not rank worse either.
    let measure = |fits: &[Vec<f32>]| {
        let (mut loss, mut scored) = (0.0, Vec::new());
        for (review, fit) in reviews.iter().zip(fits.iter().cycle()) {
            let (observation, sign) = (observe(review), if review.fake { 1.0 } else { -1.0 });
            let log_odds = observation.log_odds(fit);
            loss += observation.weight * (-sign * log_odds).exp().ln_1p() / reviews.len() as f32;
            scored.push((log_odds, review.fake));
        }
        Some((loss, auc(&scored)?))
    };
    let (loss, learnt) = measure(&(0..FOLDS).map(|fold| fit(Some(fold))).collect::<Vec<_>>())?;
    let ((default_loss, by_default), (_, now)) = (
        measure(std::slice::from_ref(&defaults))?,
        measure(&[flat(current)])?,
    );
    if loss >= default_loss || learnt < by_default.max(now) - TOLERANCE {
        return None;
    }
    let fitted = fit(None);
    let weights = SignalWeights {
        signals: fitted[..FIELDS].to_vec(),
        fields: std::array::from_fn(|field| fitted[FIELDS + field]),
        text: fitted[TEXT].max(0.0),
    };
    Some((
        weights,
        format!(
            "signal weights learnt: held-out AUC {learnt:.3}, against {by_default:.3} with the defaults"
        ),
    ))
}
