//! Carries out requests. Each is applied at once, and answered when the verdicts show it.

use std::collections::BTreeSet;

use foldhash::HashSet;
use tokio::sync::oneshot;

use super::engine::{Engine, Mode};
use super::request::{Answer, Erasure, Forget, Reply, Request};
use crate::model::{HeldOut, Model};
use crate::retrain::RunSummary;
use crate::review::{Label, ReviewId};
use crate::store::{FileRow, Location, NewRun, Result, RunState, Source};

pub struct Waiter {
    request: Request,
    reply: oneshot::Sender<Answer>,
    /// The answer of a request that has been applied.
    applied: Option<Reply>,
    scanned: bool,
    trained: Training,
    files: BTreeSet<String>,
}

enum Training {
    NotYet,
    Started,
    Finished(RunSummary),
}

impl Waiter {
    pub fn needs_inbox(&self) -> bool {
        matches!(
            self.request,
            Request::CatchUp | Request::Read(_) | Request::Train
        )
    }

    pub fn needs_scan(&self) -> bool {
        self.needs_inbox() && !self.scanned
    }

    pub fn wants_training(&self) -> bool {
        matches!(
            (&self.request, &self.trained),
            (Request::Train, Training::NotYet)
        )
    }

    pub fn wants_catch_up(&self) -> bool {
        matches!(self.request, Request::CatchUp)
    }

    pub fn scanned(&mut self) {
        self.scanned = true;
    }

    pub fn file_finished(&mut self, file: &FileRow) {
        self.files.insert(file.path.clone());
    }

    pub fn training_started(&mut self) {
        self.trained = Training::Started;
    }

    pub fn training_finished(&mut self, summary: &RunSummary) {
        if matches!(self.trained, Training::Started) {
            self.trained = Training::Finished(summary.clone());
        }
    }
}

impl Engine {
    pub(super) fn accept(&mut self, request: Request, reply: oneshot::Sender<Answer>) {
        self.waiters.push_back(Waiter {
            request,
            reply,
            applied: None,
            scanned: false,
            trained: Training::NotYet,
            files: BTreeSet::new(),
        });
    }

    /// A command that replaces the active model must work even if that model is damaged.
    pub(super) fn is_repairing(&self) -> bool {
        self.mode == Mode::Command
            && self
                .waiters
                .iter()
                .any(|waiter| matches!(waiter.request, Request::Activate(_) | Request::Import(_)))
    }

    /// Applies one request that changes something, or answers one whose files have been read.
    pub(super) async fn answer(&mut self) -> Result<bool> {
        let ready = |waiter: &Waiter| match &waiter.request {
            Request::Read(paths) => {
                waiter.scanned && !self.ingest.rescan && self.ingest.has_finished(paths)
            }
            Request::CatchUp | Request::Train => false,
            _ => waiter.applied.is_none(),
        };
        let Some(at) = self.waiters.iter().position(ready) else {
            return Ok(false);
        };
        // It stays in the queue until it has worked, so that a pause does not lose it.
        let (answer, at_once) = match self.waiters[at].request.clone() {
            Request::Read(paths) => (
                Ok(Reply::Files(self.store.files(&paths).await?, None)),
                true,
            ),
            Request::Label(rulings) => (self.label(rulings).await?, false),
            Request::Activate(id) => (self.activate(id).await?, false),
            Request::Import(bytes) => (self.import(&bytes).await?, false),
            Request::Forget(forget) => (self.forget(forget).await?, true),
            Request::CatchUp | Request::Train => return Ok(false),
        };
        match answer {
            Ok(reply) if !at_once => self.waiters[at].applied = Some(reply),
            answer => drop(
                self.waiters
                    .remove(at)
                    .map(|waiter| waiter.reply.send(answer)),
            ),
        }
        Ok(true)
    }

    /// Called when nothing is left to read, rescore or publish.
    pub(super) async fn reply_when_done(&mut self) -> Result<bool> {
        self.store.finish_scrub().await?;
        let idle = !self.trainer.is_running() && !self.ingest.rescan;
        let done = |waiter: &Waiter| match waiter.request {
            Request::CatchUp => idle && waiter.scanned,
            Request::Train => matches!(waiter.trained, Training::Finished(_)),
            _ => waiter.applied.is_some(),
        };
        let Some(at) = self.waiters.iter().position(done) else {
            return Ok(false);
        };
        let mut files = Vec::new();
        if self.waiters[at].wants_catch_up() {
            let failed = self
                .store
                .failed_files()
                .await?
                .into_iter()
                .map(|(path, _)| path);
            files = self
                .store
                .files(
                    &self.waiters[at]
                        .files
                        .iter()
                        .cloned()
                        .chain(failed)
                        .collect::<Vec<_>>(),
                )
                .await?;
        }
        let Some(Waiter {
            request,
            reply,
            applied,
            trained,
            ..
        }) = self.waiters.remove(at)
        else {
            return Ok(false);
        };
        let _ = reply.send(Ok(match (request, trained) {
            (Request::Train, Training::Finished(summary)) => Reply::Trained(summary),
            (Request::CatchUp, Training::Finished(summary)) => Reply::Files(files, Some(summary)),
            _ => applied.unwrap_or(Reply::Files(files, None)),
        }));
        Ok(true)
    }

    async fn label(&mut self, rulings: Vec<(ReviewId, Option<Label>)>) -> Result<Answer> {
        self.unsettle().await?;
        let ledger = self.ledger.as_mut().expect("just loaded");
        let unknown = rulings
            .iter()
            .find(|(id, _)| !ledger.is_live(*id))
            .map(|(id, _)| format!("there is no review {id}; nothing was labelled"));
        if unknown.is_none() {
            rulings
                .into_iter()
                .for_each(|(id, label)| ledger.rule(id, label));
        }
        self.store.write_changes(ledger).await?;
        self.store.make_durable().await?;
        Ok(unknown.map_or(Ok(Reply::Done), Err))
    }

    async fn activate(&mut self, id: u32) -> Result<Answer> {
        match self.store.model(Some(id)).await {
            Ok(Some(_)) => self.store.activate(id).await?,
            Ok(None) => {
                return Ok(Err(format!(
                    "model {id} does not exist, or has no file; see `shillwatch models`"
                )));
            }
            Err(error @ crate::store::StoreError::Model(..)) => return Ok(Err(error.to_string())),
            Err(error) => return Err(error),
        }
        self.store.commit().await?;
        self.load_edition().await.map(|()| Ok(Reply::Activated(id)))
    }

    async fn import(&mut self, bytes: &[u8]) -> Result<Answer> {
        let model = match Model::from_bytes(bytes) {
            Ok(model) => model,
            Err(error) => return Ok(Err(format!("cannot import the model: {error}"))),
        };
        let model = Some((&model, &HeldOut::default()));
        let id = self
            .store
            .add_run(NewRun {
                state: RunState::Active,
                reason: "imported",
                model,
                signal_weights: None,
                builtin_digest: None,
            })
            .await?;
        self.store.commit().await?;
        self.load_edition().await.map(|()| Ok(Reply::Activated(id)))
    }

    async fn forget(
        &mut self,
        Forget {
            filter,
            file,
            dry_run,
        }: Forget,
    ) -> Result<Answer> {
        // Reviews that are stored but have no verdict yet must be found too.
        self.publish_all().await?;
        let mut ids: HashSet<ReviewId> = self.store.ids(&filter).await?.into_iter().collect();
        let (ledger, sources) = (
            self.ledger.as_ref().expect("just loaded"),
            self.ingest.catalog.all(),
        );
        if let Some(file) = file {
            let versions: Vec<_> = sources
                .iter()
                .filter(|source| Source::display(&source.path) == file)
                .collect();
            if versions.is_empty() {
                return Ok(Err(format!(
                    "no file {file} was ever read; give its path as the `files` view shows it"
                )));
            }
            ids = versions
                .iter()
                .flat_map(|source| ledger.reviews_of(source.id))
                .filter(|id| ids.contains(id))
                .collect();
        }
        let place = |source: &Source| match (source.location, &source.archived) {
            (Location::Inbox, _) => Some(format!("inbox/{}", Source::display(&source.path))),
            (_, archived) => archived.as_ref().map(|place| format!("archive/{place}")),
        };
        let holders = sources
            .iter()
            .filter(|source| ledger.reviews_of(source.id).any(|id| ids.contains(&id)));
        let mut erasure = Erasure {
            reviews: ids.len(),
            held_by: holders.filter_map(place).collect(),
            scrubbed: true,
        };
        if !dry_run && !ids.is_empty() {
            self.unsettle().await?;
            let ledger = self.ledger.as_mut().expect("just loaded");
            ids.into_iter().for_each(|id| ledger.erase(id));
            self.store.write_changes(ledger).await?;
            self.store.ask_for_scrub().await?;
            self.publish_all().await?;
            self.show("Rewriting the database", 0, None);
            erasure.scrubbed = self.store.finish_scrub().await?;
        }
        Ok(Ok(Reply::Forgotten(erasure)))
    }
}
