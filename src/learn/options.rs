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
    #[serde(deserialize_with = "one_or_more")]
    pub linear_c: Vec<f64>,
    #[serde(deserialize_with = "one_or_more")]
    pub c: Vec<f64>,
    #[serde(deserialize_with = "one_or_more")]
    pub gamma: Vec<f64>,
}

/// A variable such as `SHILLWATCH_SVM__C=1` gives a bare number, and `0.3,3` gives text.
fn one_or_more<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a number or a list of numbers")]
    enum Grid {
        One(f64),
        List(Vec<f64>),
        Text(String),
    }
    match Grid::deserialize(deserializer)? {
        Grid::One(value) => Ok(vec![value]),
        Grid::List(values) => Ok(values),
        Grid::Text(text) => text
            .split(',')
            .map(|value| value.trim().parse().map_err(serde::de::Error::custom))
            .collect(),
    }
}
