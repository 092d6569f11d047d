use linfa::prelude::*;
use ndarray::{Array1, Array2};

use super::bayes::Counts;
use super::metrics::{Metrics, Outcome};
use super::svm::{Case, Column, Input, Loss, Svm};
use super::*;
use crate::model::Surface;
use crate::review::Label;
use crate::settings::Settings;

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
fn the_sparse_solver_agrees_with_linfa_on_the_hinge_loss() {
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
    let mut ours = Svm {
        columns: vec![
            Column {
                weight: 0.0,
                squared_idf: 1.0
            };
            WIDTH as usize
        ],
        bias: 0.0,
    };
    let cases: Vec<_> = rows
        .iter()
        .map(|(row, fake)| Case {
            input: Input::Present(row),
            fake: *fake,
            cost: 1.0,
        })
        .collect();
    ours.fit(&cases, Loss::Hinge, 1);

    let unit = |(row, column): (usize, usize)| {
        f64::from(rows[row].0.contains(&(column as u32))) / (rows[row].0.len() as f64).sqrt()
    };
    let dense = Array2::from_shape_fn((rows.len(), WIDTH as usize), unit);
    let data = Dataset::new(
        dense.clone(),
        rows.iter().map(|row| row.1).collect::<Array1<bool>>(),
    );
    let theirs = linfa_svm::Svm::<f64, bool>::params()
        .pos_neg_weights(1.0, 1.0)
        .linear_kernel()
        .fit(&data)
        .unwrap();
    for ((row, _), dense) in rows.iter().zip(dense.rows()) {
        let margin = ours.sum(row) / (row.len() as f32).sqrt() + ours.bias;
        assert_close(
            margin,
            (theirs.weighted_sum(&dense) - theirs.rho) as f32,
            0.08,
        );
    }
}

fn fitted_svc(gamma: f64) -> (Vec<rbf::Point>, linfa_svm::Svm<f64, bool>) {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut point = |n: usize| {
        let centre = if n.is_multiple_of(2) { 0.7 } else { -0.7 };
        rbf::Point {
            at: [(); 2].map(|()| centre + (rng.f32() + rng.f32() - 1.0) * 1.6),
            fake: centre > 0.0,
            fold: 0,
        }
    };
    let points: Vec<_> = (0..300).map(&mut point).collect();
    let svc = rbf::svc(&points.iter().collect::<Vec<_>>(), 0.3, gamma).unwrap();
    (points, svc)
}

#[test]
fn the_table_gives_linfas_own_answers_where_the_data_lie() {
    let (points, svc) = fitted_svc(0.05);
    let surface = Surface::tabulate([0.0; 2], [1.0; 2], |at| rbf::decide(&svc, at));
    for point in points {
        assert_close(
            surface.interpolate(point.at),
            rbf::decide(&svc, point.at),
            0.02,
        );
    }
}

#[test]
fn more_evidence_never_lowers_the_score() {
    let (_, svc) = fitted_svc(2.0);
    assert!(
        rbf::decide(&svc, [4.0, 4.0]) < rbf::decide(&svc, [1.0, 1.0]),
        "the SVC alone falls back to its bias"
    );
    let surface = Surface::tabulate([0.0; 2], [1.0; 2], |at| rbf::decide(&svc, at));
    let steps = || (-60..60).map(|step| step as f32 / 10.0);
    for (x, y) in steps().flat_map(|x| steps().map(move |y| (x, y))) {
        assert!(surface.at([x + 0.1, y]).min(surface.at([x, y + 0.1])) > surface.at([x, y]));
    }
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
