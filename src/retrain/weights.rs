//! Gathers what the signals' weights are learnt from: the reviews that have a folder's label.

use rayon::prelude::*;
use strum::VariantArray;

use super::sample::{Chosen, Sample};
use crate::learn::signal_weights::{self, Labelled};
use crate::learn::{Document, MIN_CLASS, Role};
use crate::model::{FakeKind, Scorer};
use crate::review::Label;
use crate::signals::{Field, Member, Part, SignalWeights, Traits, ratio, words_log_odds};
use crate::store::{Result, Store, Weighed};
use crate::work::with_analyzer;

pub struct Example {
    /// Its place in the sample.
    position: usize,
    chosen: Chosen,
    weighed: Weighed,
}

/// Rulings are left out: they are on the reviews that signals pointed to, and would only confirm
/// those signals.
pub async fn examples(store: &mut Store, sample: &Sample) -> Result<Vec<Example>> {
    let chosen = sample.chosen.iter().copied().enumerate();
    let known = chosen.filter(|(_, chosen)| matches!(chosen.role, Role::Known(_)));
    let reviews: Vec<_> = known.clone().map(|(_, chosen)| chosen.review).collect();
    let mut examples = Vec::new();
    for ((position, chosen), weighed) in known.zip(store.weighed(&reviews).await?) {
        examples.push(Example {
            position,
            chosen,
            weighed,
        });
    }
    Ok(examples)
}

/// New weights, and a phrase on how they did. `documents` are the whole sample's.
pub fn learn(
    examples: &[Example],
    documents: &[Document],
    scorer: &Scorer,
    current: &SignalWeights,
) -> Option<(SignalWeights, String)> {
    let with_signals = examples.iter().filter(|it| it.weighed.signals.0 != 0);
    if with_signals.count() < MIN_CLASS {
        return None;
    }
    let labelled: Vec<Labelled> = examples
        .par_iter()
        .map(|example| example.labelled(scorer, &documents[example.position].text))
        .collect();
    signal_weights::learn(&labelled, current)
}

impl Example {
    fn labelled(&self, scorer: &Scorer, text: &str) -> Labelled {
        let Self {
            chosen, weighed, ..
        } = self;
        let member = Member::of(chosen.review, &chosen.fact, Part::Whole);
        Labelled {
            fake: chosen.role.label() == Some(Label::Fake),
            signals: weighed.signals,
            graded: weighed.graded,
            fields: std::array::from_fn(|field| member.has_field(Field::VARIANTS[field])),
            words: words_evidence(scorer, chosen, text),
            group: group(chosen, weighed),
        }
    }
}

/// What the words would add to the log-odds at an item that has the site's shares.
fn words_evidence(scorer: &Scorer, chosen: &Chosen, text: &str) -> f32 {
    let (opinion, _) = with_analyzer(|analyzer| {
        analyzer.read(text);
        scorer.judge(analyzer, chosen.fact.provenance())
    });
    let is_lodging = opinion.about_lodging || chosen.fact.has(Traits::LODGING_NAME);
    let kinds = FakeKind::ALL
        .into_iter()
        .filter(|&kind| kind != FakeKind::Paid || is_lodging);
    let odds = kinds.filter_map(|kind| {
        let share = scorer.shares()[kind as usize];
        Some(share / (1.0 - share) * ratio(kind, opinion.evidence[kind as usize]?.log_ratio))
    });
    words_log_odds(odds.sum())
}

/// The members of a campaign, of an incident, and an author's reviews, each share their signals, so
/// none of them may be split between the folds.
fn group(chosen: &Chosen, weighed: &Weighed) -> u64 {
    let author = Some(chosen.fact.author).filter(|_| chosen.fact.has(Traits::DISTINCTIVE));
    let shared = weighed.campaign.or(weighed.incident).map(u64::from);
    shared.or(author).unwrap_or(chosen.review.0.into())
}
