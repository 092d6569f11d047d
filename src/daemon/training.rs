//! Starts a retrain when one is due, lets it run beside everything else, and takes in its result.

use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::commands::Waiter;
use super::engine::{Engine, Mode};
use super::request::Message;
use crate::retrain::{Finished, LastRun, Run, Wait};
use crate::store::{Result, Store};

/// More files of the same drop may be on their way.
const QUIET: Duration = Duration::from_secs(3);
/// An inbox that is never quiet still gets its retrain.
const MAX_PUT_OFF: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Trainer {
    pub last: LastRun,
    pub finished: Option<Finished>,
    running: bool,
    due_since: Option<Instant>,
}

impl Trainer {
    pub fn is_running(&self) -> bool {
        self.running
    }
}

impl Engine {
    /// When the next run should start, if one is wanted.
    pub(super) fn training_due(&self) -> Option<Instant> {
        let caught_up = !self.ingest.is_busy() && !self.publisher.is_due();
        let long_due = self.trainer.due_since.map(|since| since + MAX_PUT_OFF);
        match self
            .trainer
            .last
            .wait(&self.publisher.tally, &self.setup.settings.retrain)
        {
            _ if self.trainer.running => None,
            _ if self.waiters.iter().any(Waiter::wants_training) => caught_up.then(Instant::now),
            Wait::Due if self.waiters.iter().any(Waiter::wants_catch_up) => {
                caught_up.then(Instant::now)
            }
            _ if self.mode == Mode::Command => None,
            Wait::Due => [caught_up.then_some(self.last_read + QUIET), long_due]
                .into_iter()
                .flatten()
                .min(),
            Wait::Interval(left) => Some(Instant::now() + left),
            Wait::SwitchedOff | Wait::Data { .. } => None,
        }
    }

    pub(super) async fn start_training(&mut self) -> Result<bool> {
        let due = self
            .trainer
            .last
            .wait(&self.publisher.tally, &self.setup.settings.retrain)
            == Wait::Due;
        self.trainer.due_since = due.then(|| self.trainer.due_since.unwrap_or_else(Instant::now));
        if self.training_due().is_none_or(|due| due > Instant::now()) {
            return Ok(false);
        }
        self.load_ledger().await?;
        let ledger = self.ledger.as_ref().expect("just loaded");
        let (edition, settings) = (self.edition.clone(), self.setup.settings.clone());
        let run = block_in_place(|| {
            Run::new(
                ledger,
                &ledger.roles(&self.ingest.catalog.label_scopes()),
                edition,
                settings,
                self.publisher.tally,
            )
        });
        tracing::info!(reviews = run.sample.chosen.len(), "retraining");
        let (database, messages, runtime) = (
            self.folder.database(),
            self.sender.clone(),
            tokio::runtime::Handle::current(),
        );
        // A thread of its own, not the runtime's, so that stopping never waits for it.
        std::thread::Builder::new()
            .name("retrain".into())
            .spawn(move || {
                let documents = runtime.block_on(async {
                    run.sample
                        .documents(&mut Store::open_reader(&database).await?)
                        .await
                });
                let _ = messages.send(Message::Trained(Box::new(run.execute(documents))));
            })?;
        (self.trainer.running, self.trainer.due_since) = (true, None);
        self.waiters.iter_mut().for_each(Waiter::training_started);
        Ok(true)
    }

    pub(super) async fn save_training(&mut self) -> Result<bool> {
        let Some(finished) = &self.trainer.finished else {
            return Ok(false);
        };
        let summary = finished.save(&mut self.store).await?;
        (self.trainer.finished, self.trainer.running) = (None, false);
        let outcome = if summary.promoted {
            "promoted"
        } else {
            "not promoted"
        };
        tracing::info!(
            model = summary.id,
            outcome,
            reason = summary.reason,
            "retrained"
        );
        self.waiters
            .iter_mut()
            .for_each(|waiter| waiter.training_finished(&summary));
        self.trainer.last = self
            .store
            .get(crate::store::Key::LastRun)
            .await?
            .unwrap_or_default();
        self.publisher.tally.new_unlabelled = 0;
        self.load_edition().await.map(|()| true)
    }
}
