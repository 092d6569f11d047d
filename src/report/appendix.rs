//! The text model's curves and phrases, for a reader who wants to check it.

use askama::Template;

use super::charts::{Chart, ceiling};
use super::words;
use crate::learn::Card;
use crate::model::{Model, ModelKind, builtin};

const PHRASES_EACH_WAY: usize = 15;
const QUARTERS: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

#[derive(Template)]
#[template(path = "appendix.html")]
pub struct Appendix {
    origin: &'static str,
    card: Card,
    roc: Option<String>,
    histogram: String,
    fake_phrases: Vec<String>,
    genuine_phrases: Vec<String>,
}

impl Appendix {
    pub fn new(model: &Model, false_alarm_rate: f32) -> Self {
        let mut card = Card::of(model);
        // An adapted model has no labelled reviews of its own to be measured on.
        if let Some(builtin) = builtin().filter(|_| model.kind == ModelKind::Adapted) {
            let [.., unlabelled] = card.histograms;
            card = Card::of(&builtin);
            card.histograms[2] = unlabelled;
        }
        Self {
            origin: origin(model.kind),
            roc: card.metrics.as_ref().map(|metrics| roc(&metrics.roc)),
            histogram: histogram(&card.histograms, model.typical_thresholds(false_alarm_rate)),
            fake_phrases: phrases(model, true),
            genuine_phrases: phrases(model, false),
            card,
        }
    }

    fn has_unknown(&self) -> bool {
        self.card.histograms[2].iter().any(|&count| count > 0)
    }
}

fn origin(kind: ModelKind) -> &'static str {
    match kind {
        ModelKind::BuiltIn => {
            "The wording was judged by the model that comes with shillwatch. Its figures come from \
             other reviews than those in this report, and may not hold for them."
        }
        ModelKind::Adapted => {
            "The wording was judged by the model that comes with shillwatch, adapted to the reviews \
             collected. Its figures come from other reviews, and may not hold for these."
        }
        ModelKind::Trained => {
            "The wording was judged by a model that learnt from the analyst’s own examples. The \
             figures for known reviews come from examples that were kept from it while it learnt."
        }
    }
}

/// Only for a model taught on the client's own reviews. The built-in one's are scraps of many
/// languages, which tell a client nothing.
fn phrases(model: &Model, fake: bool) -> Vec<String> {
    if model.kind != ModelKind::Trained {
        return Vec::new();
    }
    let terms = model
        .terms
        .iter()
        .filter(|term| (term.weight > 0.0) == fake);
    terms
        .take(PHRASES_EACH_WAY)
        .map(|term| term.text.clone())
        .collect()
}

fn percent(share: f32) -> String {
    format!("{:.0}%", share * 100.0)
}

fn roc(curve: &[[f32; 2]]) -> String {
    let mut chart = Chart::default();
    chart.levels(percent);
    chart.line("dashed", &[[0.0, 0.0], [1.0, 1.0]]);
    chart.line("curve", curve);
    for x in QUARTERS {
        chart.tick(x, &percent(x));
    }
    chart.svg("ROC curve")
}

fn shares(counts: &[u32]) -> Vec<f32> {
    let total = counts.iter().sum::<u32>().max(1) as f32;
    counts.iter().map(|&count| count as f32 / total).collect()
}

/// The scores of known fakes, known genuine and unlabelled reviews, each as shares of its own group.
fn histogram(groups: &[Vec<u32>; 3], thresholds: [f32; 2]) -> String {
    const CLASSES: [&str; 3] = ["likely_fake", "likely_genuine", "all"];
    /// Of a bin's width.
    const BAR: f32 = 0.3;
    let groups = groups.each_ref().map(|counts| shares(counts));
    let highest = groups.iter().flatten().copied().fold(0.0, f32::max);
    let top = ceiling(100.0 * highest) / 100.0;
    let mut chart = Chart::default();
    chart.levels(|y| percent(y * top));
    for (group, shares) in groups.iter().enumerate() {
        let bins = shares.len() as f32;
        for (bin, share) in shares.iter().enumerate() {
            let left = bin as f32 + BAR * group as f32;
            chart.bar(
                CLASSES[group],
                left / bins..(left + BAR) / bins,
                share / top,
            );
        }
    }
    for x in thresholds {
        chart.line("dashed", &[[x, 0.0], [x, 1.0]]);
    }
    for x in QUARTERS {
        chart.tick(x, &x.to_string());
    }
    chart.svg("Scores of known and unlabelled reviews")
}
