//! Logistic regression on a few weights, each drawn toward a prior value, by Newton steps on one weight at a time.

use crate::model::sigmoid;

const MAX_SWEEPS: usize = 200;

pub struct Observation {
    /// The weights that apply, with their inputs.
    pub inputs: Vec<(usize, f32)>,
    pub target: f32,
    pub weight: f32,
}

impl Observation {
    pub fn log_odds(&self, weights: &[f32]) -> f32 {
        self.inputs
            .iter()
            .map(|&(at, input)| weights[at] * input)
            .sum()
    }
}

/// An infinite `pull` holds a weight at its prior.
pub fn fit(observations: &[Observation], prior: &[f32], pull: &[f32]) -> Vec<f32> {
    let mut users = vec![Vec::new(); prior.len()];
    for (row, observation) in observations.iter().enumerate() {
        observation
            .inputs
            .iter()
            .for_each(|&(at, input)| users[at].push((row, input)));
    }
    let mut weights = prior.to_vec();
    let mut log_odds: Vec<f32> = observations
        .iter()
        .map(|observation| observation.log_odds(prior))
        .collect();
    for _ in 0..MAX_SWEEPS {
        let mut largest = 0.0f32;
        for at in (0..prior.len()).filter(|&at| pull[at].is_finite()) {
            let (mut slope, mut curve) = (pull[at] * (weights[at] - prior[at]), pull[at]);
            for &(row, input) in &users[at] {
                let (observation, chance) = (&observations[row], sigmoid(log_odds[row]));
                slope += observation.weight * (chance - observation.target) * input;
                curve += observation.weight * chance * (1.0 - chance) * input * input;
            }
            let step = (slope / curve).clamp(-1.0, 1.0);
            weights[at] -= step;
            users[at]
                .iter()
                .for_each(|&(row, input)| log_odds[row] -= step * input);
            largest = largest.max(step.abs());
        }
        if largest < 1e-3 {
            break;
        }
    }
    weights
}
