//! Assembles the settings: defaults, then the TOML file, then the environment, then flags.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{Config, Environment, File, FileFormat};
use serde::Deserialize;

use crate::formats::Rules;
use crate::learn::{self, BayesOptions, FeatureOptions, SpyOptions, SvmOptions};
use crate::model::VerdictOptions;

const DEFAULTS: &str = include_str!("../config/shillwatch.toml");
const SHORTEST_SCAN: Duration = Duration::from_millis(50);
const YEAR: Duration = Duration::from_secs(366 * 24 * 3600);
const SYSTEM_FILE: &str = "/etc/shillwatch/config.toml";

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("bad settings: {0}")]
    Parse(#[from] config::ConfigError),
    #[error("bad settings: `{key}` must be {allowed}")]
    Range { key: &'static str, allowed: String },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub data: PathBuf,
    pub inbox: InboxOptions,
    pub log: LogOptions,
    pub verdict: VerdictOptions,
    pub model: ModelOptions,
    pub retrain: RetrainOptions,
    features: FeatureOptions,
    bayes: BayesOptions,
    spy: SpyOptions,
    svm: SvmOptions,
    #[serde(default)]
    pub files: Rules,
    /// False when no settings file was named or found.
    #[serde(skip)]
    pub has_file: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InboxOptions {
    #[serde(with = "humantime_serde")]
    pub scan_interval: Duration,
    #[serde(with = "humantime_serde")]
    pub archive_after: Duration,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogOptions {
    pub level: String,
    pub format: LogFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelOptions {
    pub builtin: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RetrainOptions {
    pub auto: bool,
    pub min_new_reviews: Option<u64>,
    #[serde(with = "humantime_serde")]
    pub min_interval: Duration,
    pub max_reviews: usize,
    folds: usize,
    seed: u64,
}

/// Where the settings come from, kept so that the daemon can load them again.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub file: Option<PathBuf>,
    pub data: Option<PathBuf>,
}

impl Origin {
    pub fn load(&self) -> Result<Settings, SettingsError> {
        let path = self.file.as_deref().unwrap_or(Path::new(SYSTEM_FILE));
        let variables = Environment::with_prefix("SHILLWATCH")
            .prefix_separator("_")
            .separator("__");
        let mut settings: Settings = Config::builder()
            .add_source(File::from_str(DEFAULTS, FileFormat::Toml))
            .add_source(
                File::from(path)
                    .format(FileFormat::Toml)
                    .required(self.file.is_some()),
            )
            .add_source(variables)
            .build()?
            .try_deserialize()?;
        if let Some(data) = &self.data {
            settings.data.clone_from(data);
        }
        settings.has_file = path.exists();
        settings.validate()?;
        Ok(settings)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let defaults = Config::builder()
            .add_source(File::from_str(DEFAULTS, FileFormat::Toml))
            .build();
        defaults
            .and_then(Config::try_deserialize)
            .expect("the shipped settings parse")
    }
}

impl Settings {
    pub fn learning(&self) -> learn::Options {
        let RetrainOptions { folds, seed, .. } = self.retrain;
        learn::Options {
            features: self.features,
            bayes: self.bayes,
            spy: self.spy,
            svm: self.svm.clone(),
            folds,
            seed,
        }
    }

    /// The config crate turns a negative number into zero, so every count has a lower bound here.
    #[rustfmt::skip]
    fn validate(&self) -> Result<(), SettingsError> {
        let Self { verdict, inbox, log, retrain, features, bayes, spy, svm, .. } = self;
        within("verdict.false_alarm_rate", verdict.false_alarm_rate, 1e-5..=0.1)?;
        require("inbox.scan_interval", (SHORTEST_SCAN..=YEAR).contains(&inbox.scan_interval), "from 50ms to a year")?;
        require("retrain.min_interval", retrain.min_interval <= 100 * YEAR, "at most 100 years")?;
        require("log.level", log.level.parse::<tracing::Level>().is_ok(), "error, warn, info or debug")?;
        require("retrain.min_new_reviews", retrain.min_new_reviews != Some(0), "at least 1")?;
        require("retrain.max_reviews", retrain.max_reviews >= 100, "at least 100")?;
        within("retrain.folds", retrain.folds, 3..=20)?;
        require("features.min_count", features.min_count >= 1, "at least 1")?;
        within("bayes.k", bayes.k, 1e-3..=1e3)?;
        within("spy.share", spy.share, 0.01..=0.5)?;
        within("spy.noise", spy.noise, 0.0..=0.5)?;
        within("spy.rounds", spy.rounds, 1..=100)?;
        require("spy.em_steps", spy.em_steps <= 50, "at most 50")?;
        grid("svm.linear_c", &svm.linear_c)?;
        grid("svm.c", &svm.c)?;
        grid("svm.gamma", &svm.gamma)
    }
}

fn require(key: &'static str, holds: bool, allowed: &str) -> Result<(), SettingsError> {
    if holds {
        return Ok(());
    }
    Err(SettingsError::Range {
        key,
        allowed: allowed.into(),
    })
}

fn within<T: PartialOrd + Display>(
    key: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), SettingsError> {
    let allowed = format!("from {} to {}", range.start(), range.end());
    require(key, range.contains(&value), &allowed)
}

fn grid(key: &'static str, values: &[f64]) -> Result<(), SettingsError> {
    let are_in_range = values.iter().all(|value| (1e-4..=1e3).contains(value));
    require(
        key,
        are_in_range && !values.is_empty(),
        "a list of numbers from 0.0001 to 1000",
    )
}
