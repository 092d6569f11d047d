//! Naive Bayes over present features, in log space, from weighted and possibly soft labels.

use super::{BayesOptions, EventModel, svm};

/// Feature counts and row totals of the two classes: genuine, then fake.
#[derive(Clone)]
pub struct Counts {
    features: Vec<[f32; 2]>,
    rows: [f32; 2],
}

/// The log-odds of fake, at even priors, is `bias` plus the weights of the features present.
pub struct Bayes {
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Counts {
    pub fn new(width: usize) -> Self {
        Self {
            features: vec![[0.0; 2]; width],
            rows: [0.0; 2],
        }
    }

    pub fn add(&mut self, columns: &[u32], weight: f32, fake_share: f32) {
        let parts = [weight * (1.0 - fake_share), weight * fake_share];
        let add = |to: &mut [f32; 2]| *to = [to[0] + parts[0], to[1] + parts[1]];
        add(&mut self.rows);
        columns
            .iter()
            .for_each(|&column| add(&mut self.features[column as usize]));
    }

    /// Columns for which `used` is false are outside the vocabulary.
    pub fn fit(&self, options: BayesOptions, used: impl Fn(usize) -> bool) -> Bayes {
        let k = options.k;
        let vocabulary = || {
            self.features
                .iter()
                .enumerate()
                .filter(|(column, _)| used(*column))
        };
        let mut weights = vec![0.0; self.features.len()];
        let mut bias = 0.0f64;
        match options.event_model {
            EventModel::Multinomial => {
                let totals = [0, 1].map(|side| {
                    vocabulary()
                        .map(|(_, counts)| f64::from(counts[side] + k))
                        .sum::<f64>()
                });
                let ratio = (totals[0] / totals[1]) as f32;
                for (column, [genuine, fake]) in vocabulary() {
                    weights[column] = ((fake + k) / (genuine + k) * ratio).ln();
                }
            }
            EventModel::Bernoulli => {
                for (column, counts) in vocabulary() {
                    let p = |side: usize| {
                        f64::from(counts[side] + k) / f64::from(self.rows[side] + 2.0 * k)
                    };
                    let absent = ((1.0 - p(1)).max(1e-9) / (1.0 - p(0)).max(1e-9)).ln();
                    bias += absent;
                    weights[column] = ((p(1) / p(0)).ln() - absent) as f32;
                }
            }
        }
        Bayes {
            weights,
            bias: bias as f32,
        }
    }
}

impl Bayes {
    pub fn log_odds(&self, columns: &[u32]) -> f32 {
        self.bias + svm::sum(&self.weights, columns)
    }
}
