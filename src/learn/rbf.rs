//! The final classifier: linfa-svm's RBF SVC on the two standardised views, with C and gamma from a grid search.

use linfa::prelude::*;
use linfa_svm::{Svm, SvmError};
use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use super::lengths::Example;
use super::metrics::{auc, clear_winner};
use super::{Corpus, Options};
use crate::model::{Surface, Views};

/// linfa-svm builds the whole kernel matrix and takes no row weights, so it gets a weighted sample.
const SAMPLE: usize = 1000;
const SEARCH_FOLDS: usize = 3;

pub struct Point {
    pub at: Views,
    pub fake: bool,
    pub fold: usize,
}

pub struct Fitted {
    pub surface: Surface,
    pub c: f64,
    pub gamma: f64,
}

pub fn standardisation(views: &[Views]) -> (Views, Views) {
    let table = Array2::from_shape_fn((views.len(), 2), |(row, view)| f64::from(views[row][view]));
    let of = |statistic: &dyn Fn(ndarray::ArrayView1<f64>) -> f64| {
        [0, 1].map(|n| statistic(table.column(n)) as f32)
    };
    (
        of(&|view| view.mean().unwrap_or(0.0)),
        of(&|view| view.std(0.0).max(1e-6)),
    )
}

pub fn fit(
    corpus: &Corpus,
    examples: &[Example],
    views: &[Views],
    options: &Options,
) -> Result<Fitted, SvmError> {
    let drawn = sample(examples);
    let (mean, spread) = standardisation(
        &drawn
            .iter()
            .map(|example| views[example.row])
            .collect::<Vec<_>>(),
    );
    let point = |example: &&Example| Point {
        at: Surface::standardise(mean, spread, views[example.row]),
        fake: example.fake,
        fold: corpus.rows[example.row].fold % SEARCH_FOLDS,
    };
    let points: Vec<Point> = drawn.iter().map(point).collect();
    let grid: Vec<_> = options
        .svm
        .gamma
        .iter()
        .flat_map(|&gamma| options.svm.c.iter().map(move |&c| (c, gamma)))
        .collect();
    let scores: Vec<f32> = grid
        .par_iter()
        .map(|&(c, gamma)| held_out_auc(&points, c, gamma))
        .collect();
    let (c, gamma) = grid[clear_winner(&scores)];
    let svc = svc(&points.iter().collect::<Vec<_>>(), c, gamma)?;
    Ok(Fitted {
        surface: Surface::tabulate(mean, spread, |at| decide(&svc, at)),
        c,
        gamma,
    })
}

/// Systematic sampling: each example is drawn in proportion to its weight, with no luck involved.
fn sample(examples: &[Example]) -> Vec<&Example> {
    let total: f64 = examples
        .iter()
        .map(|example| f64::from(example.weight))
        .sum();
    let step = total / SAMPLE.min(examples.len()) as f64;
    let (mut drawn, mut passed) = (Vec::new(), 0.0);
    for example in examples {
        passed += f64::from(example.weight);
        while (drawn.len() as f64 + 0.5) * step < passed {
            drawn.push(example);
        }
    }
    drawn
}

fn held_out_auc(points: &[Point], c: f64, gamma: f64) -> f32 {
    let in_fold = |fold| {
        let (held, used): (Vec<&Point>, Vec<&Point>) =
            points.iter().partition(|point| point.fold == fold);
        let svc = svc(&used, c, gamma).ok()?;
        auc(&held
            .iter()
            .map(|point| (decide(&svc, point.at), point.fake))
            .collect::<Vec<_>>())
    };
    (0..SEARCH_FOLDS).filter_map(in_fold).sum::<f32>() / SEARCH_FOLDS as f32
}

pub fn svc(points: &[&Point], c: f64, gamma: f64) -> Result<Svm<f64, bool>, SvmError> {
    let records = Array2::from_shape_fn((points.len(), 2), |(row, view)| {
        f64::from(points[row].at[view])
    });
    let targets: Array1<bool> = points.iter().map(|point| point.fake).collect();
    // linfa's kernel is exp(-d²/e).
    let params = Svm::<f64, bool>::params()
        .pos_neg_weights(c, c)
        .gaussian_kernel(1.0 / gamma)
        .eps(1e-3);
    params.fit(&Dataset::new(records, targets))
}

pub fn decide(svc: &Svm<f64, bool>, at: Views) -> f32 {
    (svc.weighted_sum(&aview1(&at.map(f64::from))) - svc.rho) as f32
}
