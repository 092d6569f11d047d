//! Retraining without known fakes: the built-in model learns what the user's stream sounds like.
//!
//! It starts from the built-in weights every time, so repeated runs cannot drift.

use super::lengths::{Example, unweighted};
use super::metrics::quantile;
use super::recipe::{enough, finish};
use super::spy::Inferred;
use super::svm::{Case, Input, Loss};
use super::views::{Linear, out_of_fold};
use super::{Card, Corpus, Document, LearnError, Options, Role, Trained};
use crate::model::{Model, ModelKind, Views};
use crate::review::Label;

const GENUINE_COST: f32 = 0.1;
const FAKE_COST: f32 = 0.5;
/// A review is reliably fake if no more than this share of the built-in model's genuine spies scored as high.
const RELIABLY_FAKE: f32 = 0.005;
/// The rate at which the adapted model is made to flag as much of the stream as the built-in one.
const MATCHED_RATE: f32 = 0.01;

pub fn adapt<'a>(
    builtin: &Model,
    documents: &'a [Document],
    options: &Options,
) -> Result<(Corpus<'a>, Trained), LearnError> {
    let anchor = builtin
        .anchor
        .as_ref()
        .ok_or_else(|| LearnError::TooFew("this model cannot be adapted".into()))?;
    let corpus = Corpus::over(documents, options, builtin);
    let start = Linear::from_weights(&builtin.weights);
    let before: Vec<Views> = corpus
        .rows
        .iter()
        .map(|row| start.views(&row.columns))
        .collect();
    let stream = corpus.select(|role| role == Role::Unlabelled);
    let excess = |row: usize, views| {
        builtin
            .calibration
            .excess(builtin.log_odds(views), corpus.rows[row].shape)
    };

    let mut inferred = Inferred::default();
    for &row in stream.iter().filter(|_| options.spy.enabled) {
        if excess(row, before[row]) > builtin.calibration.threshold(RELIABLY_FAKE) {
            inferred.fake.push(row);
        } else if builtin.log_odds(before[row]) < anchor.genuine_below {
            inferred.genuine.push(row);
        }
    }
    let genuine = [corpus.labelled(Label::Genuine), inferred.genuine.clone()].concat();
    enough(genuine.len(), "known or reliably genuine hotel reviews")?;
    let examples = unweighted(
        &[corpus.labelled(Label::Fake), inferred.fake.clone()].concat(),
        &genuine,
    );
    let fit = |examples: &[Example]| {
        let case = |example: &Example| Case {
            input: Input::Present(&corpus.rows[example.row].columns),
            fake: example.fake,
            cost: if example.fake {
                FAKE_COST
            } else {
                GENUINE_COST
            },
        };
        let mut cases: Vec<Case> = examples.iter().map(case).collect();
        let cost = GENUINE_COST
            * examples
                .iter()
                .filter(|example| !example.fake)
                .count()
                .max(1) as f32;
        cases.push(Case {
            input: Input::Dense(&anchor.mean_fake),
            fake: true,
            cost,
        });
        let mut linear = Linear::from_weights(&builtin.weights);
        linear.svm.fit(&cases, Loss::SquaredHinge, options.seed);
        linear
    };
    let (after, mut linear) = rayon::join(
        || out_of_fold(&corpus, |_| examples.clone(), fit),
        || fit(&examples),
    );

    // Learning from genuine reviews pushes every score down. Shift them back until as many are flagged as before.
    let threshold = builtin.calibration.threshold(MATCHED_RATE);
    let watched = if stream.len() >= genuine.len() / 2 {
        &stream
    } else {
        &genuine
    };
    let flagged = watched
        .iter()
        .filter(|&&row| excess(row, before[row]) > threshold)
        .count();
    let shift_to_flag = |&row: &usize| {
        root(|shift| excess(row, [after[row][0] + shift, after[row][1]]) - threshold)
    };
    let shift = quantile(
        watched.iter().map(shift_to_flag),
        flagged as f32 / watched.len() as f32,
    );
    linear.svm.bias += shift;

    let weights = linear.to_weights(&corpus);
    let model = Model {
        kind: ModelKind::Adapted,
        weights,
        anchor: None,
        ..builtin.clone()
    };
    let log_odds = after
        .iter()
        .map(|views| builtin.log_odds([views[0] + shift, views[1]]))
        .collect();
    let trained = finish(
        &corpus,
        options,
        model,
        Card {
            spy: Some(inferred.figures()),
            ..Card::default()
        },
        log_odds,
    );
    Ok((corpus, trained))
}

/// Where a rising function of the SVM's margin crosses zero, by bisection.
fn root(function: impl Fn(f32) -> f32) -> f32 {
    (0..16).fold(0.0, |at, halving| {
        at - function(at).signum() * 4.0 / (1 << halving) as f32
    })
}
