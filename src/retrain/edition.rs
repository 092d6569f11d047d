//! Everything that decides a verdict, loaded together so that it is swapped together.

use crate::ledger::Weighing;
use crate::model::{HeldOut, ModelKind, Scorer, builtin, builtin_digest};
use crate::settings::Settings;
use crate::signals::{Fact, SignalWeights};
use crate::store::{NewRun, Result, RunState, Store, StoredModel};

pub struct Edition {
    pub scorer: Scorer,
    /// The row in `models` of the model that gives `text_score`.
    pub model: Option<u32>,
    pub weighing: Weighing,
    /// Differs whenever a text could be judged differently.
    pub stamp: u32,
}

impl Edition {
    /// Without a store, the built-in model alone.
    pub async fn load(store: Option<&mut Store>, settings: &Settings) -> Result<Self> {
        let (stored, weights) = match store {
            Some(store) => (store.model(None).await?, store.signal_weights().await?),
            None => (None, SignalWeights::default()),
        };
        Ok(Self::new(stored, weights, settings))
    }

    pub fn new(stored: Option<StoredModel>, weights: SignalWeights, settings: &Settings) -> Self {
        let builtin = settings.model.builtin.then(builtin).flatten();
        let (id, model) = stored.map_or((None, None), |stored| (Some(stored.id), stored.model));
        // An adapted model is the built-in one in all but name, so the same setting turns it off.
        let model =
            model.filter(|(model, _)| settings.model.builtin || model.kind == ModelKind::Trained);
        let identity = (
            id,
            builtin.as_ref().and(builtin_digest()),
            model.is_some(),
            settings.verdict.false_alarm_rate,
        );
        let scorer = Scorer::new(model, builtin, settings.verdict);
        let share = scorer
            .model()
            .map_or(crate::learn::USUAL_FAKE_SHARE, |model| model.fake_share);
        Self {
            model: scorer.model().and(id),
            scorer,
            weighing: Weighing {
                weights,
                prior_log_odds: (share / (1.0 - share)).ln(),
            },
            stamp: xxhash_rust::xxh3::xxh3_64(format!("{identity:?}").as_bytes()) as u32,
        }
    }

    /// Marks a fact's opinion as this edition's.
    pub fn sign(&self, fact: &mut Fact) {
        (fact.edition, fact.model) = (self.stamp, self.model.unwrap_or(0));
    }

    /// Differs whenever a verdict could.
    pub fn signature(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(format!("{} {:?}", self.stamp, self.weighing.weights).as_bytes())
    }
}

/// Gives this release's built-in model a row in `models`, and makes it active unless the user has a model of their own.
pub async fn register_builtin(store: &mut Store, settings: &Settings) -> Result<()> {
    let Some((model, digest)) = settings
        .model
        .builtin
        .then(builtin)
        .flatten()
        .zip(builtin_digest())
    else {
        return Ok(());
    };
    if store.builtin_row(digest).await?.is_none() {
        let in_use = store
            .active_run()
            .await?
            .is_none_or(|(_, kind, _)| kind == ModelKind::BuiltIn);
        let state = if in_use {
            RunState::Active
        } else {
            RunState::Retired
        };
        let (reason, model) = (
            "ships with shillwatch",
            Some((&*model, &HeldOut::default())),
        );
        store
            .add_run(NewRun {
                state,
                reason,
                model,
                signal_weights: None,
                builtin_digest: Some(digest),
            })
            .await?;
    }
    store.commit().await
}
