//! What a training run gave, and its row in `models`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::schedule::LastRun;
use crate::learn::{Decision, Retrained};
use crate::model::{HeldOut, Model};
use crate::signals::{SignalWeights, Tally};
use crate::store::{Key, NewRun, Result, RunState, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Outcome {
    #[strum(to_string = "promoted")]
    Promoted,
    #[strum(to_string = "held back")]
    HeldBack,
    #[strum(to_string = "failed")]
    Failed,
}

/// What a command is told of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: u32,
    pub outcome: Outcome,
    pub reason: String,
}

pub struct FinishedRun {
    /// The model's. New weights are used whatever it is.
    pub(super) outcome: Outcome,
    pub(super) reason: String,
    pub(super) model: Option<(Arc<Model>, HeldOut)>,
    pub(super) weights: Option<SignalWeights>,
    /// The highest review id that it could see.
    pub(super) calibrated_up_to: u32,
    saw: Tally,
}

impl FinishedRun {
    pub(super) fn of(retrained: Retrained, saw: Tally) -> Self {
        Self {
            outcome: match retrained.decision {
                Decision::Promote => Outcome::Promoted,
                Decision::HoldBack => Outcome::HeldBack,
            },
            model: retrained.model,
            ..Self::failed(retrained.reason, saw)
        }
    }

    pub(super) fn failed(reason: String, saw: Tally) -> Self {
        Self {
            outcome: Outcome::Failed,
            reason,
            model: None,
            weights: None,
            calibrated_up_to: 0,
            saw,
        }
    }

    /// The user has chosen a model since the run began, and that choice stands.
    pub fn overrule(&mut self) {
        self.weights = None;
        if self.outcome == Outcome::Promoted {
            self.outcome = Outcome::HeldBack;
            self.reason = format!(
                "you chose another model while it was trained; {}",
                self.reason
            );
        }
    }

    /// Records the run and swaps in what it promoted, in one transaction.
    pub async fn save(&self, store: &mut Store) -> Result<RunSummary> {
        let run = NewRun {
            state: match self.outcome {
                Outcome::Promoted => RunState::Active,
                Outcome::HeldBack => RunState::HeldBack,
                Outcome::Failed => RunState::Failed,
            },
            reason: &self.reason,
            model: self
                .model
                .as_ref()
                .map(|(model, held_out)| (&**model, held_out)),
            signal_weights: self.weights.as_ref(),
            builtin_digest: None,
            calibrated_up_to: self.calibrated_up_to,
        };
        let id = store.add_run(run).await?;
        let last_run = LastRun {
            at: jiff::Timestamp::now().as_second(),
            saw: self.saw,
        };
        store.set(Key::LastRun, &last_run).await?;
        store.commit().await?;
        Ok(RunSummary {
            id,
            outcome: self.outcome,
            reason: self.reason.clone(),
        })
    }
}
