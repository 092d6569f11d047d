//! The models and weights in use: all that decides a verdict, loaded together so that it is swapped
//! together.

use xxhash_rust::xxh3::xxh3_64;

use crate::model::{HeldOut, ModelKind, Scorer, builtin, builtin_digest};
use crate::settings::Settings;
use crate::signals::{Fact, Figures, Wording};
use crate::store::{NewRun, Result, RunState, Store, StoredModel};
use crate::text::Analyzer;

pub struct ActiveModels {
    pub scorer: Scorer,
    /// The row in `models` of the model that gives `text_score`.
    pub model: Option<u32>,
    /// Those that come from the models and the settings. A round adds the rest.
    pub figures: Figures,
    /// Differs whenever a text could be judged differently.
    pub stamp: u32,
}

impl ActiveModels {
    /// Without a store, the built-in model alone.
    pub async fn load(store: Option<&mut Store>, settings: &Settings) -> Result<Self> {
        let Some(store) = store else {
            return Ok(Self::new(None, settings));
        };
        let mut models = Self::new(store.model(None).await?, settings);
        models.figures.weights = store.signal_weights().await?;
        models.figures.calibrated_up_to = store.calibrated_up_to().await?;
        Ok(models)
    }

    pub fn new(stored: Option<StoredModel>, settings: &Settings) -> Self {
        let builtin = settings.model.builtin.then(builtin).flatten();
        let id = stored.as_ref().map(|stored| stored.id);
        let model = stored.and_then(|stored| stored.model);
        // An adapted model is the built-in one in all but name, so the same setting turns it off.
        let model =
            model.filter(|(model, _)| settings.model.builtin || model.kind == ModelKind::Trained);
        let false_alarm_rate = settings.verdict.false_alarm_rate;
        let identity = (
            id,
            builtin.as_ref().and(builtin_digest()),
            model.is_some(),
            false_alarm_rate,
        );
        let scorer = Scorer::new(model, builtin, settings.verdict);
        Self {
            model: scorer.model().and(id),
            figures: Figures {
                shares: scorer.shares(),
                false_alarm_rate,
                ..Figures::default()
            },
            scorer,
            // Never zero, which is the stamp of a fact that has no wording yet.
            stamp: (xxh3_64(format!("{identity:?}").as_bytes()) as u32).max(1),
        }
    }

    /// Gives a fact the wording of the text that the analyzer has just read. Returns the phrases
    /// behind any alarm.
    pub fn judge(&self, analyzer: &mut Analyzer, fact: &mut Fact) -> Option<String> {
        let (opinion, phrases) = self.scorer.judge(analyzer, fact.provenance());
        fact.wording = Wording::new(&opinion, self.model);
        fact.models = self.stamp;
        phrases
    }

    /// As the `events` view calls them.
    pub fn name(&self) -> String {
        match self.model {
            Some(id) => format!("model {id}"),
            None => "no model".into(),
        }
    }

    /// Differs whenever a verdict could, also between releases.
    pub fn signature(&self) -> u64 {
        let version = env!("CARGO_PKG_VERSION");
        xxh3_64(format!("{version} {} {:?}", self.stamp, self.figures).as_bytes())
    }
}

/// Gives this release's built-in model a row in `models`, and makes it active unless the user has a
/// model of their own. False if it had one.
pub async fn register_builtin(store: &mut Store, settings: &Settings) -> Result<bool> {
    let Some(digest) = builtin_digest().filter(|_| settings.model.builtin) else {
        return Ok(false);
    };
    if store.builtin_row(digest).await?.is_some() {
        return Ok(false);
    }
    let in_use = store
        .active_run()
        .await?
        .is_none_or(|(_, kind, _)| kind == ModelKind::BuiltIn);
    let model = builtin();
    let held_out = HeldOut::default();
    let run = NewRun {
        state: if in_use {
            RunState::Active
        } else {
            RunState::Retired
        },
        reason: "ships with shillwatch",
        model: model.as_deref().map(|model| (model, &held_out)),
        signal_weights: None,
        builtin_digest: Some(digest),
        calibrated_up_to: 0,
    };
    store.add_run(run).await?;
    store.commit().await?;
    Ok(true)
}
