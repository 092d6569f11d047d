//! A sparse linear SVM with the squared hinge loss, by dual coordinate descent (Hsieh et al. 2008, algorithms 1 and 3).
//!
//! Minimises ½‖w‖² + ½b² + Σ Cᵢ max(0, 1 − yᵢ(sᵢ + w·xᵢ + b))², where xᵢ is a row's IDF vector at unit length, and sᵢ is
//! the margin that it starts from. Weights are returned times their IDF, so that a margin needs only sums.

use crate::model::Linear;

/// The solver stops when no coordinate's projected gradient exceeds this.
const TOLERANCE: f32 = 0.03;
const MAX_EPOCHS: usize = 200;
/// A row this far outside the margin is skipped until the others have converged.
const SAFELY_OUTSIDE: f32 = 0.2;

pub struct Case<'a> {
    pub columns: &'a [u32],
    pub fake: bool,
    pub cost: f32,
    pub start: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bias {
    Learnt,
    Zero,
}

pub fn sum(values: &[f32], columns: &[u32]) -> f32 {
    // Four running sums, because one would wait on each addition in turn.
    let mut sums = [0.0; 4];
    let (fours, rest) = columns.as_chunks::<4>();
    for four in fours {
        for (sum, &column) in sums.iter_mut().zip(four) {
            *sum += values[column as usize];
        }
    }
    let rest = rest.iter().map(|&column| values[column as usize]);
    sums.into_iter().chain(rest).sum()
}

/// The factor that brings a row to unit length.
pub fn unit_scale(squared_idf: &[f32], columns: &[u32]) -> f32 {
    sum(squared_idf, columns).max(1.0).sqrt().recip()
}

pub fn fit(cases: &[Case], squared_idf: &[f32], bias: Bias, seed: u64) -> Linear {
    let scale = |case: &Case| unit_scale(squared_idf, case.columns);
    let scales: Vec<f32> = cases.iter().map(scale).collect();
    let bias_input = f32::from(bias == Bias::Learnt);
    let mut linear = Linear {
        weights: vec![0.0; squared_idf.len()],
        ..Linear::default()
    };
    let mut alphas = vec![0.0f32; cases.len()];
    let mut active: Vec<usize> = (0..cases.len()).collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..MAX_EPOCHS {
        rng.shuffle(&mut active);
        let all_active = active.len() == cases.len();
        let mut worst = 0.0f32;
        active.retain(|&at| {
            let (case, alpha) = (&cases[at], alphas[at]);
            let ridge = 0.5 / case.cost;
            let sign = if case.fake { 1.0 } else { -1.0 };
            let margin = case.start + sum(&linear.weights, case.columns) * scales[at] + linear.bias;
            let gradient = sign * margin - 1.0 + ridge * alpha;
            alphas[at] = (alpha - gradient / (1.0 + bias_input + ridge)).max(0.0);
            if alphas[at] == alpha {
                return gradient < SAFELY_OUTSIDE;
            }
            worst = worst.max(gradient.abs());
            let step = (alphas[at] - alpha) * sign;
            linear.bias += step * bias_input;
            let step = step * scales[at];
            for &column in case.columns {
                linear.weights[column as usize] += step * squared_idf[column as usize];
            }
            true
        });
        if worst < TOLERANCE {
            if all_active {
                break;
            }
            active = (0..cases.len()).collect();
        }
    }
    linear
}
