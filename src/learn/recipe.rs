//! The whole recipe for a model learnt from labels: spies, matched lengths, two views, an RBF SVC, calibration.

use super::lengths::{Example, matched};
use super::metrics::{Metrics, Outcome, auc, clear_winner, histogram, quantile};
use super::spy::{self, Inferred};
use super::views::{Linear, out_of_fold};
use super::{Card, Corpus, LearnError, Options, Role, Trained, calibrate, rbf, terms};
use crate::model::{Anchor, Model, ModelKind, Views, sigmoid};
use crate::review::Label;
use crate::text::Shape;

/// The fewest reviews of a class that a model is learnt from.
pub const MIN_CLASS: usize = 20;
/// The false alarm rate at which a model's card reports what it catches.
const CARD_RATE: f32 = 0.01;

/// Standard errors taken off the estimate of how many fakes the stream holds.
const THRESHOLD_CAUTION: f32 = 0.7;

/// `kind` is [`ModelKind::BuiltIn`] for a model that will be adapted later.
pub fn train(corpus: &Corpus, options: &Options, kind: ModelKind) -> Result<Trained, LearnError> {
    let (known_fake, known_genuine) = (
        corpus.labelled(Label::Fake),
        corpus.labelled(Label::Genuine),
    );
    let stream = corpus.select(|role| role == Role::Unlabelled);
    enough(known_fake.len(), "known fakes")?;
    let spying = options.spy.enabled && stream.len() >= MIN_CLASS;
    let inferred = if spying {
        spy::infer(corpus, options)
    } else {
        vec![Inferred::default(); corpus.folds + 1]
    };
    let classes = |fold: usize| {
        let outside = |rows: &[usize]| corpus.outside(fold, rows);
        (
            [outside(&known_fake), inferred[fold].fake.clone()].concat(),
            [outside(&known_genuine), inferred[fold].genuine.clone()].concat(),
        )
    };
    let (fake, genuine) = classes(corpus.folds);
    enough(genuine.len(), "known or reliably genuine reviews")?;

    let examples_without = |fold| {
        let (fake, genuine) = classes(fold);
        matched(corpus, &fake, &genuine)
    };
    let examples = examples_without(corpus.folds);
    // A fold's fit has fewer reviews, so each costs more. Otherwise its margins would be smaller than the final
    // model's, and thresholds set from them would accuse too many.
    let views_at = |cost| {
        out_of_fold(corpus, examples_without, |fewer| {
            Linear::fit(
                corpus,
                fewer,
                options,
                cost * examples.len() as f64 / fewer.len().max(1) as f64,
            )
        })
    };
    let mut tried: Vec<Vec<Views>> = options
        .svm
        .linear_c
        .iter()
        .map(|&cost| views_at(cost))
        .collect();
    let area = |views: &Vec<Views>| {
        auc(&examples
            .iter()
            .map(|example| (views[example.row][0], example.fake))
            .collect::<Vec<_>>())
    };
    let best = clear_winner(
        &tried
            .iter()
            .map(|views| area(views).unwrap_or(0.0))
            .collect::<Vec<_>>(),
    );
    let (views, linear_c) = (tried.swap_remove(best), options.svm.linear_c[best]);
    let linear = Linear::fit(corpus, &examples, options, linear_c);
    let rbf::Fitted { surface, c, gamma } = rbf::fit(corpus, &examples, &views, options)?;
    let decisions: Vec<f32> = views.iter().map(|&views| surface.at(views)).collect();

    let trusted_fake = trusted(corpus, Label::Fake).unwrap_or_else(|| known_fake.clone());
    let trusted_genuine = trusted(corpus, Label::Genuine);
    let reference = |caution| match &trusted_genuine {
        Some(rows) => rows.clone(),
        None if spying => stand_ins(&decisions, &trusted_fake, &stream, caution),
        None => known_genuine.clone(),
    };
    // The probability takes the best estimate. The thresholds take a cautious one, as an error there accuses guests.
    let (weighted, reference) = (
        matched(corpus, &trusted_fake, &reference(0.0)),
        reference(THRESHOLD_CAUTION),
    );
    enough(reference.len(), "genuine reviews to set thresholds from")?;
    let platt = calibrate::platt(
        &weighted
            .iter()
            .map(|e| (decisions[e.row], e.fake, e.weight))
            .collect::<Vec<_>>(),
    );
    let log_odds: Vec<f32> = decisions
        .iter()
        .map(|decision| platt[0] * decision + platt[1])
        .collect();
    let odds_of = |rows: &[usize]| rows.iter().map(|&row| log_odds[row]).collect::<Vec<_>>();
    let shapes = |rows: &[usize]| {
        rows.iter()
            .map(|&row| corpus.rows[row].shape)
            .collect::<Vec<Shape>>()
    };
    let calibration = calibrate::calibration(
        platt,
        &calibrate::languages(&shapes(&fake), &shapes(&genuine)),
        &odds_of(&reference)
            .into_iter()
            .zip(shapes(&reference))
            .collect::<Vec<_>>(),
    );
    let anchor = || Anchor {
        genuine_below: quantile(odds_of(&trusted_fake).into_iter(), 0.05),
        mean_fake: mean_row(
            corpus,
            &linear,
            examples.iter().filter(|example| example.fake),
        ),
    };
    let model = Model {
        kind,
        stemming: options.features.stemming,
        weights: linear.to_weights(corpus),
        surface,
        calibration,
        fake_share: match kind {
            ModelKind::BuiltIn => calibrate::USUAL_FAKE_SHARE,
            _ => calibrate::fake_share(
                &odds_of(&trusted_fake),
                &odds_of(&reference),
                &odds_of(&stream),
            ),
        },
        terms: Vec::new(),
        anchor: (kind == ModelKind::BuiltIn).then(anchor),
        card: String::new(),
    };
    let card = Card {
        spy: spying.then(|| inferred[corpus.folds].figures()),
        linear_c: Some(linear_c),
        c: Some(c),
        gamma: Some(gamma),
        ..Card::default()
    };
    Ok(finish(corpus, options, model, card, log_odds))
}

pub(super) fn enough(count: usize, what: &str) -> Result<(), LearnError> {
    if count < MIN_CLASS {
        return Err(LearnError::TooFew(format!(
            "training needs {MIN_CLASS} {what} long enough to judge, and has {count}"
        )));
    }
    Ok(())
}

/// The rows labelled by folder, if there are enough to measure with.
fn trusted(corpus: &Corpus, label: Label) -> Option<Vec<usize>> {
    Some(corpus.select(|role| role == Role::Known(label))).filter(|rows| rows.len() >= MIN_CLASS)
}

/// Stands in for known-genuine reviews: the stream, less one look-alike for each fake estimated to be in it.
///
/// The reliably genuine alone are the easy ones, and thresholds set from them would accuse far too many.
fn stand_ins(scores: &[f32], fake: &[usize], stream: &[usize], caution: f32) -> Vec<usize> {
    let of = |rows: &[usize]| rows.iter().map(|&row| scores[row]).collect::<Vec<_>>();
    let mut fake_scores = of(fake);
    fake_scores.sort_by(|a, b| b.total_cmp(a));
    let median = fake_scores[fake.len() / 2];
    let hidden = 2.0 * stream.iter().filter(|&&row| scores[row] > median).count() as f32;
    let hidden = hidden * (1.0 - caution / (fake.len() as f32).sqrt());
    let mut ranked = stream.to_vec();
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut removed = 0.0;
    ranked.retain(|&row| {
        let due = hidden * fake_scores.partition_point(|&score| score > scores[row]) as f32
            / fake.len() as f32;
        let taken_for_fake = scores[row] > median || removed < due;
        removed += f32::from(taken_for_fake);
        !taken_for_fake
    });
    ranked
}

fn mean_row<'a>(
    corpus: &Corpus,
    linear: &Linear,
    examples: impl Iterator<Item = &'a Example>,
) -> Vec<f32> {
    let (mut sums, mut total) = (vec![0.0; corpus.width()], 0.0);
    for example in examples {
        let columns = &corpus.rows[example.row].columns;
        let part = example.weight / linear.svm.squared_norm(columns).max(1.0).sqrt();
        columns
            .iter()
            .for_each(|&column| sums[column as usize] += part);
        total += example.weight;
    }
    let used = sums
        .into_iter()
        .zip(&linear.svm.columns)
        .filter(|(_, column)| column.squared_idf > 0.0);
    used.map(|(sum, _)| sum / total).collect()
}

/// Adds the terms and the card, which only describe the model.
pub(super) fn finish(
    corpus: &Corpus,
    options: &Options,
    mut model: Model,
    card: Card,
    log_odds: Vec<f32>,
) -> Trained {
    let threshold = model.calibration.threshold(CARD_RATE);
    let outcome = |row: usize| Outcome {
        fake: corpus.rows[row].role == Role::Known(Label::Fake),
        score: sigmoid(log_odds[row]),
        flagged: model
            .calibration
            .excess(log_odds[row], corpus.rows[row].shape)
            > threshold,
    };
    let known: Vec<_> = corpus
        .select(|role| matches!(role, Role::Known(_)))
        .into_iter()
        .map(outcome)
        .collect();
    let groups = [
        Role::Known(Label::Fake),
        Role::Known(Label::Genuine),
        Role::Unlabelled,
    ];
    let scores = |wanted| {
        corpus
            .select(|role| role == wanted)
            .into_iter()
            .map(|row| sigmoid(log_odds[row]))
    };
    let card = Card {
        known_fake: corpus.labelled(Label::Fake).len(),
        known_genuine: corpus.labelled(Label::Genuine).len(),
        unlabelled: scores(Role::Unlabelled).count(),
        // The built-in model may have trained on the user's labels, so its adaptation claims no figures.
        metrics: Metrics::of(&known).filter(|_| model.kind != ModelKind::Adapted),
        histograms: groups.map(|role| histogram(scores(role))),
        options: Some(options.clone()),
        ..card
    };
    model.terms = terms::telling(corpus, &model);
    model.card = card.to_json();
    Trained {
        model,
        card,
        out_of_fold: log_odds,
    }
}
