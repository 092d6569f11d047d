//! The settings of a training run. `config/shillwatch.toml` explains each and holds its default.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Options {
    pub features: FeatureOptions,
    pub bayes: BayesOptions,
    pub spy: SpyOptions,
    pub svm: SvmOptions,
    pub folds: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureOptions {
    pub min_count: u32,
    pub stemming: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventModel {
    Multinomial,
    Bernoulli,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct BayesOptions {
    pub event_model: EventModel,
    pub k: f32,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SpyOptions {
    pub enabled: bool,
    pub share: f32,
    pub noise: f32,
    pub rounds: usize,
    pub em_steps: usize,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SvmOptions {
    pub linear_c: f32,
    pub c: Vec<f64>,
    pub gamma: Vec<f64>,
}
