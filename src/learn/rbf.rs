//! Joins experts with linfa-svm's RBF SVC on their standardised margins, and compiles it for scoring.
//!
//! Any one kind of evidence must be enough to call a review fake, which no weighted sum of the margins can express.

use linfa::prelude::*;
use linfa_svm::{Svm, SvmError};
use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use super::lengths::Example;
use super::metrics::{auc, clear_winner};
use super::{Corpus, SvmOptions};
use crate::model::{Margins, Planes};

const SEARCH_FOLDS: usize = 3;
/// Planes touch the boundary where rays toward at most this many fakes cross it.
const RAYS: usize = 200;
const RAY_STEP: f32 = 0.25;
const RAY_STEPS: usize = 24;
const MAX_PLANES: usize = 16;
/// Another plane must lower the mean squared error on the boundary by this much.
const WORTH_A_PLANE: f32 = 2e-5;

pub type Svc = Svm<f64, bool>;

pub struct Point {
    pub at: Margins,
    pub fake: bool,
    pub fold: usize,
}

pub struct Joined {
    pub planes: Planes,
    pub c: f64,
    pub gamma: f64,
}

/// linfa-svm builds the whole kernel matrix and takes no row weights, so it gets a weighted sample. Each example is
/// drawn in proportion to its weight, with no luck involved. `standardised` is by row.
pub fn sample(
    corpus: &Corpus,
    examples: &[Example],
    standardised: &[Margins],
    size: usize,
) -> Vec<Point> {
    let total: f64 = examples.iter().map(|it| f64::from(it.weight)).sum();
    let step = total / size.min(examples.len()) as f64;
    let (mut drawn, mut passed) = (Vec::new(), 0.0);
    for example in examples {
        passed += f64::from(example.weight);
        while (drawn.len() as f64 + 0.5) * step < passed {
            drawn.push(Point {
                at: standardised[example.row].clone(),
                fake: example.fake,
                fold: corpus.rows[example.row].fold % SEARCH_FOLDS,
            });
        }
    }
    drawn
}

pub fn join(points: &[Point], options: &SvmOptions) -> Result<Joined, SvmError> {
    let with_gamma = |&gamma: &f64| options.c.iter().map(move |&c| (c, gamma));
    let grid: Vec<_> = options.gamma.iter().flat_map(with_gamma).collect();
    let areas: Vec<f32> = grid
        .par_iter()
        .map(|&(c, gamma)| held_out_auc(points, c, gamma))
        .collect();
    let (c, gamma) = grid[clear_winner(&areas)];
    let svc = svc(&points.iter().collect::<Vec<_>>(), c, gamma)?;
    Ok(Joined {
        planes: compile(&svc, points),
        c,
        gamma,
    })
}

fn held_out_auc(points: &[Point], c: f64, gamma: f64) -> f32 {
    let in_fold = |fold| {
        let (held, used): (Vec<&Point>, Vec<&Point>) =
            points.iter().partition(|it| it.fold == fold);
        let svc = svc(&used, c, gamma).ok()?;
        let scored = held.iter().map(|it| (decide(&svc, &it.at), it.fake));
        auc(&scored.collect::<Vec<_>>())
    };
    (0..SEARCH_FOLDS).filter_map(in_fold).sum::<f32>() / SEARCH_FOLDS as f32
}

pub fn svc(points: &[&Point], c: f64, gamma: f64) -> Result<Svc, SvmError> {
    let shape = (points.len(), points.first().map_or(0, |it| it.at.len()));
    let records = Array2::from_shape_fn(shape, |(row, expert)| f64::from(points[row].at[expert]));
    let targets: Array1<bool> = points.iter().map(|point| point.fake).collect();
    // linfa's kernel is exp(-d²/e).
    let params = Svc::params()
        .pos_neg_weights(c, c)
        .gaussian_kernel(1.0 / gamma)
        .eps(1e-3);
    params.fit(&Dataset::new(records, targets))
}

pub fn decide(svc: &Svc, at: &[f32]) -> f32 {
    (svc.weighted_sum(&aview1(at).mapv(f64::from)) - svc.rho) as f32
}

/// Chooses greedily among the planes that touch the boundary. The origin, the typical person, lies inside it.
pub fn compile(svc: &Svc, points: &[Point]) -> Planes {
    let fakes: Vec<&Point> = points.iter().filter(|it| it.fake).collect();
    let rays = fakes.iter().step_by(fakes.len().div_ceil(RAYS).max(1));
    let boundary: Vec<Margins> = rays.filter_map(|fake| crossing(svc, &fake.at)).collect();
    let candidates: Vec<Vec<f32>> = boundary.iter().filter_map(|it| tangent(svc, it)).collect();
    let mut planes = Vec::new();
    // Over the boundary, where it should be one, the height of the highest plane so far.
    let mut heights = vec![0.0f32; boundary.len()];
    let error = |heights: &[f32]| {
        heights.iter().map(|it| (it - 1.0).powi(2)).sum::<f32>() / heights.len() as f32
    };
    while planes.len() < MAX_PLANES {
        let raised = |plane| -> Vec<f32> {
            let both = boundary.iter().zip(&heights);
            both.map(|(at, it)| it.max(Planes::height(plane, at)))
                .collect()
        };
        let tried = candidates
            .iter()
            .map(|plane| (plane, error(&raised(plane))));
        match tried.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((plane, left)) if left < error(&heights) - WORTH_A_PLANE => {
                heights = raised(plane);
                planes.push(plane.clone());
            }
            _ => break,
        }
    }
    if planes.is_empty() {
        // Labels that are noise give no boundary. The gate needs a model to measure all the same.
        let experts = points[0].at.len();
        planes.push(vec![1.0 / experts as f32; experts]);
    }
    Planes(planes)
}

/// Where the ray from the origin through `toward` first passes from genuine to fake.
fn crossing(svc: &Svc, toward: &[f32]) -> Option<Margins> {
    let length = Planes::height(toward, toward).sqrt();
    let at = |steps: f32| -> Margins {
        let scale = steps * RAY_STEP / length.max(1e-6);
        toward.iter().map(|it| it * scale).collect()
    };
    let mut inside = decide(svc, &at(0.0));
    for steps in (1..=RAY_STEPS).map(|steps| steps as f32) {
        let next = decide(svc, &at(steps));
        if next > 0.0 {
            return (inside <= 0.0).then(|| at(steps - next / (next - inside)));
        }
        inside = next;
    }
    None
}

/// The plane through a point of the boundary that follows its slope, leaving out any expert that counts against fake.
fn tangent(svc: &Svc, point: &Margins) -> Option<Vec<f32>> {
    const NUDGE: f32 = 0.01;
    let here = decide(svc, point);
    let slope = |expert: usize| {
        let mut beside = point.clone();
        beside[expert] += NUDGE;
        (decide(svc, &beside) - here).max(0.0)
    };
    let slopes: Vec<f32> = (0..point.len()).map(slope).collect();
    let height = Planes::height(&slopes, point);
    (height > 0.0).then(|| slopes.iter().map(|it| it / height).collect())
}
