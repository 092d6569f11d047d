//! Decides whether a new model may replace the one in use, on reviews that neither trained on.

use rayon::prelude::*;

use super::metrics::auc;
use super::{Corpus, MIN_CLASS, Role, Trained};
use crate::model::{Model, ModelKind, Scorer};
use crate::review::Label;
use crate::text::Analyzer;

/// Another split alone moves the AUC by about this much.
const TOLERANCE: f32 = 0.005;
/// The stream holds fakes of its own, which makes its AUC noisier.
const STREAM_TOLERANCE: f32 = 0.01;
/// Standard errors above one half that count as clearly better than chance.
const CLEARLY: f32 = 3.0;
/// The largest rise in the share of known-genuine reviews flagged that an adaptation may cause.
const MAX_MORE_ACCUSED: f32 = 0.005;

/// Both say why, in words for the `models` view.
#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    Promote(String),
    HoldBack(String),
}

/// One review under both models.
struct Pair {
    role: Role,
    new: f32,
    old: Option<f32>,
    /// The model in use trained on it, and scores it out of fold.
    familiar: bool,
}

pub fn decide(corpus: &Corpus, candidate: &Trained, current: &Scorer, rate: f32) -> Decision {
    let pair = |analyzer: &mut Analyzer, (row, &new): (&super::corpus::Row, &f32)| Pair {
        role: row.role,
        new,
        old: current.log_odds(analyzer, corpus.text(row)),
        familiar: current.held_out(row.shape.print),
    };
    let pairs = || -> Vec<Pair> {
        corpus
            .rows
            .par_iter()
            .zip(&candidate.out_of_fold)
            .map_init(Analyzer::default, pair)
            .collect()
    };
    let incumbent = current.model();
    let learnt_from_labels = incumbent.is_some_and(|model| model.kind == ModelKind::Trained);
    let outcome = match (candidate.model.kind, incumbent) {
        (ModelKind::Adapted, _) if learnt_from_labels => Err(
            "the model in use was learnt from labels, and too few are left to learn another".into(),
        ),
        (ModelKind::Adapted, Some(old)) => {
            accuses_no_more(corpus, &pairs(), old, &candidate.model, rate)
        }
        _ if learnt_from_labels => {
            beats_chance(corpus, candidate).and_then(|_| is_no_worse(&pairs()))
        }
        _ => beats_chance(corpus, candidate),
    };
    outcome.map_or_else(Decision::HoldBack, Decision::Promote)
}

fn beats_chance(corpus: &Corpus, candidate: &Trained) -> Result<String, String> {
    let (fake, genuine) = (
        corpus.labelled(Label::Fake),
        corpus.select(|role| role == Role::Known(Label::Genuine)),
    );
    let (others, name) = match genuine.len() {
        MIN_CLASS.. => (genuine, "known-genuine reviews"),
        _ => (
            corpus.select(|role| role.label() != Some(Label::Fake)),
            "the other reviews",
        ),
    };
    let side = |rows: &[usize], fake| {
        rows.iter()
            .map(|&row| (candidate.out_of_fold[row], fake))
            .collect::<Vec<_>>()
    };
    let area = auc(&[side(&fake, true), side(&others, false)].concat()).unwrap_or(0.5);
    let error = ((1.0 / fake.len() as f32 + 1.0 / others.len() as f32) / 12.0).sqrt();
    let figure = format!("held-out fakes against {name} give AUC {area:.3}");
    if area > 0.5 + (CLEARLY * error).max(0.05) {
        Ok(format!("clearly better than chance: {figure}"))
    } else {
        Err(format!(
            "not clearly better than chance: {figure}; check the labels"
        ))
    }
}

fn is_no_worse(pairs: &[Pair]) -> Result<String, String> {
    let genuine = Role::Known(Label::Genuine);
    // Noisy new labels blur both models alike, so the labels that the model in use knew are a test of their own.
    let tests = [
        ("the known labels", genuine, false, TOLERANCE),
        (
            "the labels that the model in use learnt from",
            genuine,
            true,
            TOLERANCE,
        ),
        (
            "held-out fakes against the unlabelled stream",
            Role::Unlabelled,
            false,
            STREAM_TOLERANCE,
        ),
    ];
    let mut passed = Vec::new();
    for (name, against, familiar_only, tolerance) in tests {
        let both = |role| {
            let chosen = pairs
                .iter()
                .filter(|pair| pair.role == role && (pair.familiar || !familiar_only));
            chosen
                .filter_map(|pair| Some([pair.new, pair.old?]))
                .collect::<Vec<_>>()
        };
        let (fake, others) = (both(Role::Known(Label::Fake)), both(against));
        if fake.len().min(others.len()) < MIN_CLASS {
            continue;
        }
        let [new, old] = [0, 1].map(|model| {
            let scored = fake
                .iter()
                .map(|s| (s[model], true))
                .chain(others.iter().map(|s| (s[model], false)));
            auc(&scored.collect::<Vec<_>>()).unwrap_or(0.5)
        });
        let figure = format!("AUC {new:.3} against {old:.3} on {name}");
        if new < old - tolerance {
            return Err(format!("worse than the model in use: {figure}"));
        }
        passed.push(figure);
    }
    Ok(match passed.first() {
        Some(figure) => format!("no worse than the model in use: {figure}"),
        None => {
            "clearly better than chance, on reviews that the model in use cannot be compared on"
                .into()
        }
    })
}

fn accuses_no_more(
    corpus: &Corpus,
    pairs: &[Pair],
    old: &Model,
    new: &Model,
    rate: f32,
) -> Result<String, String> {
    let genuine = corpus.select(|role| role == Role::Known(Label::Genuine));
    if genuine.len() < MIN_CLASS {
        return Ok(
            "the built-in model adapted to the stream, flagging the same share of it".into(),
        );
    }
    let accused = |model: &Model, score: &dyn Fn(&Pair) -> Option<f32>| {
        let threshold = model.calibration.threshold(rate);
        let over =
            |row: usize, score| model.calibration.excess(score, corpus.rows[row].shape) > threshold;
        let flagged = genuine
            .iter()
            .filter(|&&row| score(&pairs[row]).is_some_and(|score| over(row, score)));
        flagged.count() as f32 / genuine.len() as f32
    };
    let (now, before) = (
        accused(new, &|pair| Some(pair.new)),
        accused(old, &|pair| pair.old),
    );
    let figure = format!(
        "flags {:.1}% of the known-genuine reviews, against {:.1}% before",
        now * 100.0,
        before * 100.0
    );
    if now > rate.max(before + MAX_MORE_ACCUSED) {
        Err(format!("it {figure}"))
    } else {
        Ok(format!("adapted to the stream; it {figure}"))
    }
}
