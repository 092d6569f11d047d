//! Measures of a classifier against true labels.

use serde::{Deserialize, Serialize};

use crate::model::Opinion;
use crate::review::{Label, Verdict};

const CALIBRATION_BINS: usize = 10;
const HISTOGRAM_BINS: usize = 20;

/// The smallest value that at least this share of the values does not exceed; 0 if there are none.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.collect();
    if values.is_empty() {
        return 0.0;
    }
    let at = ((values.len() as f32 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}

/// False and true positive rates at each distinct score, from the highest. `None` without both classes.
fn roc(scored: &[(f32, bool)]) -> Option<Vec<[f64; 2]>> {
    let fakes = scored.iter().filter(|(_, fake)| *fake).count();
    let totals = [scored.len() - fakes, fakes];
    let mut sorted = scored.to_vec();
    sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let steps = sorted
        .chunk_by(|a, b| a.0 == b.0)
        .scan([0, 0], |passed, ties| {
            ties.iter()
                .for_each(|&(_, fake)| passed[usize::from(fake)] += 1);
            Some([0, 1].map(|side| f64::from(passed[side]) / totals[side] as f64))
        });
    (!totals.contains(&0)).then(|| std::iter::once([0.0; 2]).chain(steps).collect())
}

pub fn auc(scored: &[(f32, bool)]) -> Option<f32> {
    Some(
        roc(scored)?
            .windows(2)
            .map(|step| (step[1][0] - step[0][0]) * (step[0][1] + step[1][1]) / 2.0)
            .sum::<f64>() as f32,
    )
}

/// The AUC of two groups of scores; one half without both.
pub fn auc_between(fake: impl Iterator<Item = f32>, others: impl Iterator<Item = f32>) -> f32 {
    let scored = fake
        .map(|it| (it, true))
        .chain(others.map(|it| (it, false)));
    auc(&scored.collect::<Vec<_>>()).unwrap_or(0.5)
}

/// The position of the best AUC in a grid search. A later choice must win by more than another split would change.
pub fn clear_winner(areas: &[f32]) -> usize {
    (0..areas.len()).fold(0, |best, next| {
        if areas[next] > areas[best] + 0.003 {
            next
        } else {
            best
        }
    })
}

fn bin(score: f32, bins: usize) -> usize {
    ((score * bins as f32) as usize).min(bins - 1)
}

pub fn histogram(scores: impl Iterator<Item = f32>) -> Vec<u32> {
    let mut counts = vec![0; HISTOGRAM_BINS];
    scores.for_each(|score| counts[bin(score, HISTOGRAM_BINS)] += 1);
    counts
}

/// One review's true class and what a model said of it.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub fake: bool,
    /// An unscored review counts as a coin toss.
    pub score: f32,
    pub flagged: bool,
}

impl Outcome {
    pub fn of(opinion: &Opinion, label: Label) -> Self {
        Self {
            fake: label == Label::Fake,
            score: opinion.score.unwrap_or(0.5),
            flagged: opinion.verdict() == Verdict::LikelyFake,
        }
    }
}

/// Accuracy, precision, recall and the confusion matrix are at a score of one half; `caught` and `accused` are at
/// the `likely_fake` threshold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metrics {
    pub accuracy: f32,
    pub precision: f32,
    pub recall: f32,
    pub f1: f32,
    pub auc: f32,
    /// By true class, then by predicted class; genuine first.
    pub confusion: [[u32; 2]; 2],
    /// Expected calibration error in ten bins, with the classes weighted equally as the score assumes.
    pub calibration_error: f32,
    pub caught: f32,
    pub accused: f32,
    pub roc: Vec<[f32; 2]>,
}

impl Metrics {
    /// `None` without both classes.
    pub fn of(outcomes: &[Outcome]) -> Option<Self> {
        let scored: Vec<_> = outcomes
            .iter()
            .map(|outcome| (outcome.score, outcome.fake))
            .collect();
        let (curve, auc) = (roc(&scored)?, auc(&scored)?);
        let (mut confusion, mut flagged) = ([[0u32; 2]; 2], [0.0f32; 2]);
        for outcome in outcomes {
            confusion[usize::from(outcome.fake)][usize::from(outcome.score > 0.5)] += 1;
            flagged[usize::from(outcome.fake)] += f32::from(outcome.flagged);
        }
        let [[cleared, wronged], [missed, found]] =
            confusion.map(|row| row.map(|count| count as f32));
        let totals = [cleared + wronged, missed + found];
        let mut gaps = [0.0f32; CALIBRATION_BINS];
        for &(score, fake) in &scored {
            gaps[bin(score, CALIBRATION_BINS)] +=
                (score - f32::from(fake)) / totals[usize::from(fake)] / 2.0;
        }
        let thinned = curve
            .iter()
            .step_by(curve.len().div_ceil(200))
            .chain(curve.last());
        Some(Self {
            accuracy: (cleared + found) / outcomes.len() as f32,
            precision: found / (found + wronged).max(1.0),
            recall: found / totals[1],
            f1: 2.0 * found / (2.0 * found + wronged + missed),
            auc,
            confusion,
            calibration_error: gaps.iter().map(|gap| gap.abs()).sum(),
            caught: flagged[1] / totals[1],
            accused: flagged[0] / totals[0],
            roc: thinned.map(|point| point.map(|rate| rate as f32)).collect(),
        })
    }

    /// The share of flags that would be right if this share of reviews were fake. `None` if nothing is flagged.
    pub fn flags_right(&self, fake_share: f32) -> Option<f32> {
        let (right, wrong) = (self.caught * fake_share, self.accused * (1.0 - fake_share));
        (right + wrong > 0.0).then(|| right / (right + wrong))
    }
}
