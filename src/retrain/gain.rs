//! Whether a routine retrain changes enough to be worth rewriting every verdict.

use rayon::prelude::*;

use super::sample::Sample;
use crate::active_models::ActiveModels;
use crate::learn::Document;
use crate::model::{Alarm, Scorer};
use crate::signals::SignalWeights;
use crate::work::with_analyzer;

/// A kind's share of fakes has moved if it changed by this much, and by this part of itself.
const SMALL_SHARE: f32 = 0.003;
const SMALL_PART_OF_SHARE: f32 = 0.3;
/// Two runs on nearly the same reviews differ by chance. With the same labels, and 30,000 reviews
/// of which 4% were new, each run turned 2% of the verdicts and none was better. So under this
/// share of new reviews, turned alarms are no gain. It also bounds the rescoring that a growing
/// site gets to five times its size.
const FEW_NEW_REVIEWS: f32 = 0.2;
/// The share of the unlabelled sample on which a strong alarm may be raised or dropped.
const FEW_ALARMS: f32 = 0.002;
/// In log-odds.
const SMALL_WEIGHT: f32 = 0.15;

pub fn model_changes_little(
    current: &ActiveModels,
    new: &Scorer,
    sample: &Sample,
    documents: &[Document],
) -> bool {
    let old = &current.scorer;
    let kind = |scorer: &Scorer| scorer.model().map(|model| model.kind);
    if kind(old) != kind(new) || has_a_share_moved(old, new) {
        return false;
    }
    sample.share_newer_than(current.figures.calibrated_up_to) < FEW_NEW_REVIEWS
        || turns_few_alarms(old, new, documents)
}

fn has_a_share_moved(old: &Scorer, new: &Scorer) -> bool {
    let mut shares = old.shares().into_iter().zip(new.shares());
    shares.any(|(old, new)| (old - new).abs() >= SMALL_SHARE.max(SMALL_PART_OF_SHARE * old))
}

fn turns_few_alarms(old: &Scorer, new: &Scorer, documents: &[Document]) -> bool {
    let unlabelled = documents
        .par_iter()
        .filter(|document| document.role.label().is_none());
    let turned = unlabelled
        .clone()
        .filter(|document| alarm_turns(old, new, document))
        .count();
    (turned as f32) < FEW_ALARMS * unlabelled.count() as f32
}

/// Whether one scorer raises a strong alarm and the other does not.
fn alarm_turns(old: &Scorer, new: &Scorer, document: &Document) -> bool {
    with_analyzer(|analyzer| {
        analyzer.read(&document.text);
        let mut is_strong = |scorer: &Scorer| {
            let (opinion, _) = scorer.judge(analyzer, document.provenance);
            opinion
                .loudest()
                .is_some_and(|(_, evidence)| evidence.alarm == Alarm::Strong)
        };
        is_strong(old) != is_strong(new)
    })
}

pub fn weights_change_little(old: &SignalWeights, new: &SignalWeights) -> bool {
    let all =
        |weights: &SignalWeights| [&weights.signals[..], &weights.fields, &[weights.text]].concat();
    all(old)
        .into_iter()
        .zip(all(new))
        .all(|(old, new)| (old - new).abs() < SMALL_WEIGHT)
}
