//! Whether a routine retrain changes enough to be worth rewriting every verdict.

use rayon::prelude::*;

use crate::learn::Document;
use crate::model::{Alarm, Scorer};
use crate::signals::SignalWeights;
use crate::work::with_analyzer;

/// A model changes little if it raises or drops a strong alarm on under this share of the sample.
const FEW_ALARMS: f32 = 0.002;
/// And if each kind's share of fakes moves by under this much, or by under this part of itself.
const SMALL_SHARE: f32 = 0.003;
const SMALL_PART_OF_SHARE: f32 = 0.3;
/// In log-odds.
const SMALL_WEIGHT: f32 = 0.15;

pub fn model_changes_little(old: &Scorer, new: &Scorer, documents: &[Document]) -> bool {
    let kind = |scorer: &Scorer| scorer.model().map(|model| model.kind);
    let is_close =
        |(old, new): (f32, f32)| (old - new).abs() < SMALL_SHARE.max(SMALL_PART_OF_SHARE * old);
    if kind(old) != kind(new) || !old.shares().into_iter().zip(new.shares()).all(is_close) {
        return false;
    }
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
