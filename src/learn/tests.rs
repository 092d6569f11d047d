use linfa::prelude::*;
use ndarray::{Array1, Array2};

use super::bayes::Counts;
use super::metrics::{Metrics, Outcome};
use super::svm::{Bias, Case, Problem};
use super::*;
use crate::model::{Calibration, Margins, Planes};
use crate::review::Label;
use crate::settings::Settings;
use crate::text::{Language, Shape};

fn assert_close(got: f32, want: f32, tolerance: f32) {
    assert!((got - want).abs() <= tolerance, "{got} is not {want}");
}

/// Fakes: {0, 1} and {0}. Genuine: {1, 2}.
fn bayes(event_model: EventModel) -> bayes::Bayes {
    let mut counts = Counts::new(3);
    [(&[0, 1][..], 1.0), (&[0], 1.0), (&[1, 2], 0.0)]
        .iter()
        .for_each(|(row, fake)| counts.add(row, 1.0, *fake));
    counts.fit(
        BayesOptions {
            event_model,
            k: 1.0,
        },
        |_| true,
    )
}

#[test]
fn multinomial_bayes_gives_the_values_worked_out_by_hand() {
    // Fake: (3, 2, 1) / 6. Genuine: (1, 2, 2) / 5.
    let bayes = bayes(EventModel::Multinomial);
    assert_close(bayes.log_odds(&[0]), (2.5f32).ln(), 1e-5);
    assert_close(
        bayes.log_odds(&[1, 2]),
        (2.0f32 / 36.0 / (4.0 / 25.0)).ln(),
        1e-5,
    );
}

#[test]
fn bernoulli_bayes_also_counts_absent_words() {
    // Fake: (3, 2, 1) / 4. Genuine: (1, 2, 2) / 3.
    let bayes = bayes(EventModel::Bernoulli);
    assert_close(
        bayes.log_odds(&[0]),
        (0.75f32 * 0.5 * 0.75 * 27.0).ln(),
        1e-5,
    );
    assert_close(
        bayes.log_odds(&[]),
        (0.25f32 * 0.5 * 0.75 / (2.0 / 27.0)).ln(),
        1e-5,
    );
}

#[test]
fn the_sparse_solver_agrees_with_linfa_on_the_squared_hinge_loss() {
    const WIDTH: u32 = 12;
    let mut rng = fastrand::Rng::with_seed(3);
    // Each fake has a genuine mirror image. The best bias is then zero, so that regularising it, as ours does and
    // linfa's does not, makes no difference.
    let mut rows: Vec<(Vec<u32>, bool)> = Vec::new();
    for _ in 0..30 {
        let row: Vec<u32> = (0..WIDTH)
            .filter(|&column| column == 0 || rng.f32() < if column < 6 { 0.5 } else { 0.3 })
            .collect();
        rows.push((row.iter().map(|column| WIDTH - 1 - column).collect(), false));
        rows.push((row, true));
    }
    const COST: f32 = 1.0;
    let columns: Vec<&[u32]> = rows.iter().map(|row| &row.0[..]).collect();
    let problem = |cost: f32, step: usize| {
        let case = |row: usize| Case {
            row,
            fake: rows[row].1,
            cost,
            start: 0.0,
        };
        Problem {
            cases: (0..rows.len()).step_by(step).map(case).collect(),
            squared_idf: &[1.0; WIDTH as usize],
        }
    };
    // The problems beside it must make no difference.
    let problems = [problem(5.0, 3), problem(COST, 1), problem(0.1, 2)];
    let ours = &svm::fit(&columns, &problems, Bias::Learnt, 1)[1];

    // The squared hinge loss is a hard margin where each row also has a column of its own.
    let width = WIDTH as usize;
    let value = |(row, column): (usize, usize)| match column.checked_sub(width) {
        None => {
            f64::from(rows[row].0.contains(&(column as u32))) / (rows[row].0.len() as f64).sqrt()
        }
        Some(own) => f64::from(own == row) * f64::from(0.5 / COST).sqrt(),
    };
    let mut dense = Array2::from_shape_fn((rows.len(), width + rows.len()), value);
    let targets: Array1<bool> = rows.iter().map(|row| row.1).collect();
    let theirs = rbf::Svc::params()
        .pos_neg_weights(1e4, 1e4)
        .linear_kernel()
        .fit(&Dataset::new(dense.clone(), targets))
        .unwrap();
    dense
        .slice_axis_mut(ndarray::Axis(1), (width..).into())
        .fill(0.0);
    for ((row, _), dense) in rows.iter().zip(dense.rows()) {
        let margin = ours.margin(svm::sum(&ours.weights, row), row.len() as f32);
        assert_close(
            margin,
            (theirs.weighted_sum(&dense) - theirs.rho) as f32,
            0.03,
        );
    }
}

/// People lie around the origin. A fake stands out to one of three experts, and looks all the more human to the others.
fn three_voices() -> (Vec<rbf::Point>, rbf::Svc, Planes) {
    let mut rng = fastrand::Rng::with_seed(5);
    let point = |n: usize| {
        let fake = n.is_multiple_of(2);
        let centre = |expert| match fake {
            true if expert == n % 3 => 2.0,
            true => -1.0,
            false => 0.0,
        };
        let at: Margins = (0..3)
            .map(|it| centre(it) + rng.f32() + rng.f32() - 1.0)
            .collect();
        rbf::Point { at, fake, fold: 0 }
    };
    let points: Vec<_> = (0..600).map(point).collect();
    let svc = rbf::svc(&points.iter().collect::<Vec<_>>(), 1.0, 0.15).unwrap();
    let planes = rbf::compile(&svc, &points);
    (points, svc, planes)
}

#[test]
fn the_compiled_svc_finds_fakes_that_no_sum_of_margins_could() {
    let (points, svc, planes) = three_voices();
    let count = |test: &dyn Fn(&rbf::Point) -> bool| points.iter().filter(|it| test(it)).count();
    let is_fake = |it: &rbf::Point| planes.decide(&it.at) > 0.0;
    assert!(count(&|it| is_fake(it) == it.fake) > 580);
    assert!(count(&|it| is_fake(it) == (rbf::decide(&svc, &it.at) > 0.0)) > 580);
    let sums: Vec<_> = points
        .iter()
        .map(|it| (it.at.iter().sum(), it.fake))
        .collect();
    assert!(metrics::auc(&sums).unwrap() < 0.6);
}

#[test]
fn more_evidence_never_lowers_the_score() {
    let (points, svc, planes) = three_voices();
    // The SVC alone falls back to its bias.
    assert_close(rbf::decide(&svc, &[20.0, 0.0, 0.0]), -svc.rho as f32, 1e-3);
    assert!(planes.decide(&[9.0, 0.0, 0.0]) > planes.decide(&[3.0, 0.0, 0.0]));
    for (n, point) in points.iter().enumerate() {
        let mut raised = point.at.clone();
        raised[n % 3] += n as f32 / 50.0;
        assert!(planes.decide(&raised) >= planes.decide(&point.at));
    }
}

#[test]
fn em_recovers_the_share_of_fakes_and_finds_none_in_an_honest_stream() {
    // A fake raises the alarm eight times in ten, and a person once in a hundred.
    let stream = |fakes: usize| {
        let alarms = fakes * 8 / 10 + (10_000 - fakes) / 100;
        let ratio = |n| {
            if n < alarms {
                0.8f32 / 0.01
            } else {
                0.2 / 0.99
            }
        };
        (0..10_000)
            .map(|n| [Some(ratio(n).ln()), None])
            .collect::<Vec<_>>()
    };
    let [some, unspoken] = shares::estimate(&stream(1000));
    assert_close(some, 0.1, 0.002);
    assert_close(unspoken, crate::model::USUAL_SHARE, 1e-6);
    assert!(shares::estimate(&stream(0))[0] < 0.002);
}

#[test]
fn near_copies_share_a_fold_and_a_flood_is_cut_down() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut word = || (0..5).map(|_| rng.lowercase()).collect::<String>();
    let mut documents = Vec::new();
    for _ in 0..30 {
        let original = (0..60).map(|_| word()).collect::<Vec<_>>().join(" ");
        documents.extend((0..10).map(|_| Document {
            text: format!("{original} {}", word()),
            role: Role::Known(Label::Fake),
            ..Document::default()
        }));
    }
    let corpus = Corpus::new(&documents, &Settings::default().learning());
    assert_eq!(corpus.rows.len(), 90);
    for row in &corpus.rows {
        assert!(
            corpus
                .rows
                .iter()
                .all(|other| other.document / 10 != row.document / 10 || other.fold == row.fold)
        );
    }
    assert!(
        corpus
            .rows
            .iter()
            .any(|row| row.fold != corpus.rows[0].fold)
    );
}

#[test]
fn metrics_match_a_count_by_hand() {
    let outcomes = [
        (true, 0.9),
        (true, 0.6),
        (true, 0.3),
        (false, 0.6),
        (false, 0.1),
    ];
    let metrics = Metrics::of(&outcomes.map(|(fake, score)| Outcome {
        fake,
        score,
        flagged: score > 0.8,
    }))
    .unwrap();
    assert_eq!(metrics.confusion, [[1, 1], [1, 2]]);
    assert_close(metrics.auc, 4.5 / 6.0, 1e-6);
    assert_close(metrics.f1, 2.0 / 3.0, 1e-6);
    assert_eq!(metrics.flags_right(0.05), Some(1.0));
}

/// Scores with a logistic distribution, the same each time.
fn scores_around(centre: f32, count: usize) -> Vec<calibrate::Scored> {
    let score = |n: usize| calibrate::Scored {
        score: centre + ((n as f32 + 0.5) / (count as f32 - n as f32 - 0.5)).ln(),
        shape: Shape::default(),
    };
    (0..count).map(score).collect()
}

fn usual_calibration() -> Calibration {
    let (people, fakes) = (scores_around(0.0, 5000), scores_around(5.0, 5000));
    calibrate::calibration([1.0, 0.0], &[Language::Undetermined], &people, &fakes, 1.0)
}

fn share_flagged(calibration: &Calibration, scored: &[calibrate::Scored]) -> f32 {
    let flagged = scored
        .iter()
        .filter(|it| it.excess(calibration) > calibration.threshold(0.01));
    flagged.count() as f32 / scored.len() as f32
}

#[test]
fn thresholds_follow_a_sites_people_but_not_a_stream_that_is_mostly_fake() {
    let (usual, polite) = (usual_calibration(), scores_around(1.2, 3000));
    assert!(share_flagged(&usual, &polite) > 0.03);
    assert_close(
        share_flagged(&calibrate::follow_people(&usual, &polite), &polite),
        0.01,
        0.002,
    );
    assert!(share_flagged(&calibrate::follow_bulk(&usual, &polite), &polite) < 0.02);
    let fakes = scores_around(10.0, 3000);
    let overrun = [fakes.clone(), scores_around(0.0, 1000)].concat();
    assert!(share_flagged(&calibrate::follow_bulk(&usual, &overrun), &fakes) > 0.8);
}

#[test]
fn plain_fakes_are_not_taken_as_a_sign_of_hidden_ones() {
    let stream = [scores_around(0.0, 3800), scores_around(10.0, 200)].concat();
    let share = |calibration: &Calibration| {
        let ratio = |it: &calibrate::Scored| [Some(calibration.log_ratio(it.excess(calibration)))];
        shares::estimate(&stream.iter().map(ratio).collect::<Vec<_>>())[0]
    };
    let mut calibration = usual_calibration();
    let before = share(&calibration);
    calibrate::follow_fakes(&mut calibration, &stream, 1.0);
    assert!(share(&calibration) < before);
    assert_close(share(&calibration), 0.05, 0.008);
}
