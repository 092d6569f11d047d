//! Weighs the words, the signals and the user's label into `risk`, `verdict` and `reason`.

use super::{Fact, Finding, Signal, SignalSet, SignalWeights};
use crate::model::{Opinion, sigmoid};
use crate::review::{Label, Verdict};

#[derive(Clone, Copy, Debug)]
pub struct Assessment<'a> {
    pub opinion: Opinion,
    pub signals: SignalSet,
    pub findings: &'a [Finding],
    pub label: Option<Label>,
    pub risk: f32,
    pub verdict: Verdict,
}

impl<'a> Assessment<'a> {
    /// Only copies make a review `likely_fake` without its words. A burst or a ring does so beside suspicious words,
    /// which honest reviews meet together too rarely to move the false alarm rate. Being new, brief or angry never does.
    pub fn new(
        fact: &Fact,
        (signals, findings): (SignalSet, &'a [Finding]),
        label: Option<Label>,
        weights: &SignalWeights,
        prior_log_odds: f32,
    ) -> Self {
        let from_signals: f32 = signals.iter().map(|signal| weights.of(signal)).sum();
        let (opinion, bias) = (
            fact.opinion(),
            fact.fields()
                .iter()
                .map(|field| weights.fields[field])
                .sum::<f32>(),
        );
        let ratio = opinion.loudest().map_or(0.0, |(_, it)| it.log_ratio);
        let evidence = (0.5 + 0.5 * ratio.min(12.0).exp()).ln();
        let risk = sigmoid(prior_log_odds + weights.text * evidence + from_signals + bias);
        let copied = findings.iter().any(|finding| {
            matches!(
                finding,
                Finding::Copy {
                    earliest: false,
                    ..
                }
            )
        });
        let concerted = signals.has(Signal::Burst) || signals.has(Signal::Ring);
        let strong =
            concerted || signals.has(Signal::NearDuplicate) || signals.has(Signal::SameText);
        let doubtful_words = opinion.verdict() == Verdict::Suspicious;
        let (risk, verdict) = match label {
            Some(Label::Fake) => (1.0, Verdict::LikelyFake),
            Some(Label::Genuine) => (0.0, Verdict::LikelyGenuine),
            None if copied || (concerted && doubtful_words) => (risk, Verdict::LikelyFake),
            None if strong => (risk, opinion.verdict().max(Verdict::Suspicious)),
            None => (risk, opinion.verdict()),
        };
        Self {
            opinion,
            signals,
            findings,
            label,
            risk,
            verdict,
        }
    }

    /// The words come last, because their telling phrases are appended.
    pub fn reason(&self) -> Option<String> {
        match self.label {
            Some(Label::Fake) => return Some("you labelled it fake".into()),
            Some(Label::Genuine) => return None,
            None if self.findings.is_empty() => return self.opinion.reason(),
            None => {}
        }
        let strong = self
            .findings
            .iter()
            .filter(|finding| finding.signal() != Signal::BusyDay);
        let named =
            strong.map(|finding| format!("{}: {}", finding.signal().name(), finding.detail()));
        Some(
            named
                .chain(self.opinion.reason())
                .collect::<Vec<_>>()
                .join("; "),
        )
        .filter(|reason| !reason.is_empty())
    }

    pub fn campaign(&self) -> Option<crate::review::ReviewId> {
        self.findings.iter().find_map(|finding| match finding {
            Finding::Copy { campaign, .. } => Some(*campaign),
            _ => None,
        })
    }
}
